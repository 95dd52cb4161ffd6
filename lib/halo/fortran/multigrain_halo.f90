! The halo library for Fortran 2018, over its C interface. Indices count from 1 and include both ends.
!
! Every procedure takes an optional `stat`: 0, or an error whose message halo_last_error() gives. Without it
! an error stops the program, as with ALLOCATE. A `stream` is a cudaStream_t.
!
! It is one file, because each user's build compiles it, or a copy of it, for that user's compiler.
module multigrain_halo
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  implicit none
  private
  public :: halo_view, halo_last_error
  public :: halo_value, halo_zero_gradient, halo_mirror, halo_odd_mirror, halo_function

  integer, parameter, public :: halo_failure = 1, halo_bad_input = 2
  integer, parameter, public :: halo_sync = 1, halo_async = 2, halo_persistent = 3
  integer, parameter, public :: halo_staged = 4, halo_direct = 5, halo_ipc = 6, halo_auto = 9
  integer, parameter, public :: halo_float32 = 20, halo_float64 = 21, halo_complex64 = 22, halo_complex128 = 23
  integer, parameter, public :: halo_int8 = 24, halo_int16 = 25, halo_int32 = 26, halo_int64 = 27

  type, public :: halo_box
    integer :: first(3) = 1, last(3) = 1
  end type

  integer, parameter :: most_dimensions = 15
  integer, parameter :: value_kind = 10, zero_gradient_kind = 11, mirror_kind = 12, odd_mirror_kind = 13
  integer, parameter :: function_kind = 14

  type, bind(c) :: c_fill
    integer(c_int) :: kind = 0, count = 0
    type(c_ptr) :: flipped = c_null_ptr
    real(c_double) :: value = 0
    type(c_ptr) :: values = c_null_ptr
    type(c_funptr) :: function = c_null_funptr
    type(c_ptr) :: context = c_null_ptr
  end type

  ! What is written beyond one non-periodic edge; made by halo_value, halo_zero_gradient, halo_mirror,
  ! halo_odd_mirror or halo_function. halo_fill() is none.
  type, public :: halo_fill
    private
    type(c_fill) :: c = c_fill()  ! without the lists
    integer(c_int), allocatable :: flipped(:)
    real(c_double), allocatable :: values(:)
  end type

  ! One number for all of a cell's, or a list with one for each.
  interface halo_value
    module procedure value_integer, value_real32, value_real64, value_list32, value_list64
  end interface

  abstract interface
    ! Gives the numbers of the cell with these global indices.
    subroutine cell_values(cell, values)
      import
      integer, intent(in) :: cell(3)
      real(real64), intent(out) :: values(:)
    end subroutine
  end interface

  type, bind(c) :: c_field
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: element_bytes = 0, width = 0, low(3) = 0, high(3) = 0, strides(3) = 0, extents(3) = 0
    integer(c_int) :: order(3) = 0, staggered(3) = 0
    integer(c_int64_t) :: array_width = 0, array_low(3) = 0, array_high(3) = 0, components = 0, component_stride = 0
    integer(c_int) :: number = 0
    type(c_fill) :: fills(7) = c_fill()  ! for every side, for the low ones, and for the high ones
  end type

  ! One of the caller's arrays; made by halo_view.
  type, public :: halo_field
    private
    type(c_field) :: c  ! without what depends on the grid
    integer :: rank = 0, shape(most_dimensions) = 1, axes(most_dimensions) = 0
    type(halo_fill) :: fills(7)
  end type

  type, public, bind(c) :: halo_statistics
    real(c_double) :: wait_s = 0, staging_s = 0
    integer(c_int64_t) :: intra_node_bytes = 0, inter_node_bytes = 0, messages = 0
  end type

  ! These four are handles: an assignment does not copy the object, and destroy() frees it.

  type, public :: halo_grid
    type(c_ptr), private :: handle = c_null_ptr
    integer, private :: dimensions = 0
    type(halo_box) :: owned  ! in global indices
  contains
    procedure :: create => grid_create, destroy => grid_destroy, split => grid_split, sum => grid_sum
    ! For modules on top of this one.
    procedure :: c_handle => grid_c_handle, c_words => grid_c_words
    procedure, nopass :: report
  end type

  type, public :: halo_exchange
    type(c_ptr), private :: handle = c_null_ptr
    type(halo_field), allocatable, private :: fields(:)
    integer :: variant = 0, transport = 0  ! as chosen; never halo_auto
  contains
    procedure :: create => exchange_create, destroy => exchange_destroy, run => exchange_run
    procedure :: start => exchange_start, progress => exchange_progress, finish => exchange_finish
    procedure :: rebind => exchange_rebind, statistics => exchange_statistics
  end type

  type, public :: halo_relay
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: create => relay_create, destroy => relay_destroy
    procedure :: publish => relay_publish, collect => relay_collect, drain => relay_drain
  end type

  type, public :: halo_vote
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: create => vote_create, destroy => vote_destroy, poll => vote_poll
  end type

  ! halo_view(array, ...) describes a whole contiguous array with the TARGET attribute, which begins at the
  ! first cell of its halo and may be padded at the end of any dimension.
  ! halo_view(address, element_bytes, shape, ...) does so for any other type, or for GPU memory.
  !   width      on every side; by default 1, or 0 if low or high is given
  !   low, high  by axis, added to width
  !   order      the grid axis of each array dimension: [1, 3, 2] for a(i, k, j). A dimension that has none
  !              holds components, which are all exchanged: n in q(i, j, k, n), or with [0, 1, 2] in q(n, i, j)
  !   staggered  by axis, whether the values lie on cell faces
  !   array_width, array_low, array_high
  !              the halo that the array was allocated with, where that is wider than the one to fill
  !   fill       on every side that has none of its own
  !   low_fill, high_fill
  !              by axis
  !   number     with an address: what the elements are made of, as halo_complex128, for fills and sums
  interface halo_view
    module procedure view_address, view_real32, view_real64, view_int32, view_int64
  end interface

  type, bind(c) :: c_box
    integer(c_int64_t) :: begin(3) = 0, end(3) = 0
  end type

  type, bind(c) :: c_grid_options
    integer(c_int64_t) :: cells(3) = 0
    integer(c_int) :: periodic(3) = 0, ranks(3) = 0
    type(c_ptr) :: blocks(3) = c_null_ptr, owned = c_null_ptr
  end type

  type, bind(c) :: c_options
    integer(c_int) :: variant = 0, transport = 0, skip_corners = 0, in_flight = 0
    integer(c_int64_t) :: max_message_bytes = 0
    integer(c_int) :: any_thread = 0, reverse = 0
  end type

  abstract interface
    integer(c_int) function c_create(grid, fields, count, options, handle) bind(c)
      import
      type(c_ptr), value :: grid
      type(c_field), intent(in) :: fields(*)
      integer(c_int), value :: count
      type(c_options), intent(in) :: options
      type(c_ptr), intent(out) :: handle
    end function
    integer(c_int) function c_on_stream(handle, stream) bind(c)
      import
      type(c_ptr), value :: handle, stream
    end function
    subroutine c_destroy(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine
  end interface
  procedure(c_create), bind(c) :: mg_halo_exchange_create, mg_halo_relay_create
  procedure(c_on_stream), bind(c) :: mg_halo_exchange_run, mg_halo_exchange_start
  procedure(c_on_stream), bind(c) :: mg_halo_relay_publish, mg_halo_relay_drain
  procedure(c_destroy), bind(c) :: mg_halo_grid_destroy, mg_halo_exchange_destroy
  procedure(c_destroy), bind(c) :: mg_halo_relay_destroy, mg_halo_vote_destroy

  interface
    type(c_ptr) function mg_halo_last_error() bind(c)
      import
    end function
    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
    integer(c_int) function mg_halo_grid_create_fortran(comm, options, grid) bind(c)
      import
      integer(c_int), value :: comm
      type(c_grid_options), intent(in) :: options
      type(c_ptr), intent(out) :: grid
    end function
    integer(c_int) function mg_halo_grid_owned(grid, owned) bind(c)
      import
      type(c_ptr), value :: grid
      type(c_box), intent(out) :: owned
    end function
    integer(c_int) function mg_halo_grid_split(grid, width, interior, rim, count) bind(c)
      import
      type(c_ptr), value :: grid
      integer(c_int64_t), value :: width
      type(c_box), intent(out) :: interior, rim(6)
      integer(c_int), intent(inout) :: count
    end function
    integer(c_int) function mg_halo_grid_sum(grid, terms, count, total) bind(c)
      import
      type(c_ptr), value :: grid, terms
      integer(c_int64_t), value :: count
      real(c_double), intent(out) :: total
    end function
    integer(c_int) function mg_halo_exchange_progress(exchange, arrived) bind(c)
      import
      type(c_ptr), value :: exchange
      integer(c_int), intent(inout) :: arrived
    end function
    integer(c_int) function mg_halo_exchange_finish(exchange) bind(c)
      import
      type(c_ptr), value :: exchange
    end function
    integer(c_int) function mg_halo_exchange_rebind(exchange, field, data) bind(c)
      import
      type(c_ptr), value :: exchange, data
      integer(c_int), value :: field
    end function
    integer(c_int) function mg_halo_exchange_choice(exchange, variant, transport) bind(c)
      import
      type(c_ptr), value :: exchange
      integer(c_int), intent(inout) :: variant, transport
    end function
    integer(c_int) function mg_halo_exchange_statistics(exchange, statistics) bind(c)
      import
      type(c_ptr), value :: exchange
      type(halo_statistics), intent(out) :: statistics
    end function
    integer(c_int) function mg_halo_relay_collect(relay, stream, news) bind(c)
      import
      type(c_ptr), value :: relay, stream
      integer(c_int), intent(inout) :: news
    end function
    integer(c_int) function mg_halo_vote_create(grid, vote) bind(c)
      import
      type(c_ptr), value :: grid
      type(c_ptr), intent(out) :: vote
    end function
    integer(c_int) function mg_halo_vote_poll(vote, yes, passed) bind(c)
      import
      type(c_ptr), value :: vote
      integer(c_int), value :: yes
      integer(c_int), intent(inout) :: passed
    end function
  end interface

contains

  function halo_last_error() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(mg_halo_last_error(), letters, [strlen(mg_halo_last_error())])
    message = transfer(letters, repeat(' ', size(letters)))
  end function

  subroutine report(status, stat)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    character(:), allocatable :: message
    if (present(stat)) stat = status
    if (status == 0 .or. present(stat)) return
    message = halo_last_error()
    error stop message
  end subroutine

  ! A list of up to three numbers by axis, filled up with 0.
  pure function by_axis(list)
    integer, intent(in), optional :: list(:)
    integer :: by_axis(3)
    by_axis = 0
    if (present(list)) by_axis = reshape(list, [3], pad=[0])
  end function

  pure function flags_by_axis(list)
    logical, intent(in), optional :: list(:)
    integer :: flags_by_axis(3)
    flags_by_axis = 0
    if (present(list)) flags_by_axis = by_axis(merge(1, 0, list))
  end function

  type(c_ptr) function or_null(stream)
    type(c_ptr), intent(in), optional :: stream
    or_null = c_null_ptr
    if (present(stream)) or_null = stream
  end function

  elemental type(halo_box) function from_c(box)
    type(c_box), intent(in) :: box
    from_c = halo_box(int(box%begin) + 1, int(box%end))
  end function

  ! `comm` is an integer handle: with mpi_f08, pass comm%mpi_val. `first` and `last` adopt a decomposition.
  subroutine grid_create(grid, comm, cells, periodic, ranks, first, last, stat)
    class(halo_grid), intent(out) :: grid
    integer, intent(in) :: comm, cells(:)
    logical, intent(in), optional :: periodic(:)
    integer, intent(in), optional :: ranks(:), first(:), last(:)
    integer, intent(out), optional :: stat
    type(c_grid_options) :: options
    type(c_box), target :: box
    integer(c_int) :: status
    if (size(cells) <= 3) options%cells = by_axis(cells)
    options%periodic = flags_by_axis(periodic)
    options%ranks = by_axis(ranks)
    box = c_box(by_axis(first) - 1, by_axis(last))
    if (present(first) .or. present(last)) options%owned = c_loc(box)
    status = mg_halo_grid_create_fortran(int(comm, c_int), options, grid%handle)
    if (status == 0) status = mg_halo_grid_owned(grid%handle, box)
    grid%owned = from_c(box)
    grid%dimensions = count(options%cells /= 0)
    call report(status, stat)
  end subroutine

  type(c_ptr) function grid_c_handle(grid)
    class(halo_grid), intent(in) :: grid
    grid_c_handle = grid%handle
  end function

  ! The field as an mg_halo_field, without its fills.
  function grid_c_words(grid, field) result(words)
    class(halo_grid), intent(in) :: grid
    type(halo_field), intent(in) :: field
    integer(c_int64_t), allocatable :: words(:)
    words = transfer(for_c(field, grid%dimensions), [0_c_int64_t])
  end function

  subroutine grid_destroy(grid)
    class(halo_grid), intent(inout) :: grid
    call mg_halo_grid_destroy(grid%handle)
    grid%handle = c_null_ptr
  end subroutine

  ! The owned cells that need no halo for a stencil of radius `width`, and the others. In global indices.
  subroutine grid_split(grid, width, interior, rim, stat)
    class(halo_grid), intent(in) :: grid
    integer, intent(in) :: width
    type(halo_box), intent(out) :: interior
    type(halo_box), allocatable, intent(out) :: rim(:)
    integer, intent(out), optional :: stat
    type(c_box) :: inner, sides(6)
    integer(c_int) :: count
    count = 0
    call report(mg_halo_grid_split(grid%handle, int(width, c_int64_t), inner, sides, count), stat)
    interior = global(inner)
    rim = global(sides(:count))
  contains
    elemental type(halo_box) function global(box)
      type(c_box), intent(in) :: box
      global = halo_box(int(box%begin) + grid%owned%first, int(box%end) + grid%owned%first - 1)
    end function
  end subroutine

  ! The sum of all ranks' terms, with bits that do not depend on how they are spread.
  real(real64) function grid_sum(grid, terms, stat)
    class(halo_grid), intent(in) :: grid
    real(real64), intent(in), contiguous, target :: terms(..)
    integer, intent(out), optional :: stat
    type(c_ptr) :: address
    address = c_null_ptr
    if (size(terms, kind=int64) > 0) address = c_loc(terms)
    call report(mg_halo_grid_sum(grid%handle, address, size(terms, kind=c_int64_t), grid_sum), stat)
  end function

  type(halo_fill) function value_real64(value) result(fill)
    real(real64), intent(in) :: value
    fill%c = c_fill(kind=value_kind, value=value)
  end function

  type(halo_fill) function value_real32(value) result(fill)
    real(real32), intent(in) :: value
    fill = value_real64(real(value, real64))
  end function

  type(halo_fill) function value_integer(value) result(fill)
    integer, intent(in) :: value
    fill = value_real64(real(value, real64))
  end function

  type(halo_fill) function value_list64(values) result(fill)
    real(real64), intent(in) :: values(:)
    fill%c = c_fill(kind=value_kind, count=size(values))
    allocate (fill%values, source=values)
  end function

  type(halo_fill) function value_list32(values) result(fill)
    real(real32), intent(in) :: values(:)
    fill = value_list64(real(values, real64))
  end function

  type(halo_fill) function halo_zero_gradient() result(fill)
    fill%c = c_fill(kind=zero_gradient_kind)
  end function

  ! `flipped` names the components whose sign changes. Several dimensions of them count in memory order.
  type(halo_fill) function halo_mirror(flipped) result(fill)
    integer, intent(in), optional :: flipped(:)
    fill%c = c_fill(kind=mirror_kind)
    if (.not. present(flipped)) return
    fill%c%count = size(flipped)
    allocate (fill%flipped, source=int(flipped - 1, c_int))
  end function

  type(halo_fill) function halo_odd_mirror() result(fill)
    fill%c = c_fill(kind=odd_mirror_kind)
  end function

  ! `at` is called at each exchange. If it is an internal procedure, its host must still be running.
  type(halo_fill) function halo_function(at) result(fill)
    procedure(cell_values) :: at
    fill%c = c_fill(kind=function_kind, function=c_funloc(call_fill), context=transfer(c_funloc(at), c_null_ptr))
  end function

  subroutine call_fill(cell, values, count, context) bind(c, name='mg_halo_call_fortran_fill')
    integer(c_int64_t), intent(in) :: cell(3)
    integer(c_int64_t), value :: count
    real(c_double), intent(out) :: values(count)
    type(c_ptr), value :: context
    procedure(cell_values), pointer :: at
    call c_f_procpointer(transfer(context, c_null_funptr), at)
    call at(int(cell) + 1, values)
  end subroutine

  type(halo_field) function view_address(address, element_bytes, shape, width, low, high, order, staggered, &
                                         array_width, array_low, array_high, fill, low_fill, high_fill, number) &
    result(field)
    type(c_ptr), intent(in) :: address
    integer, intent(in) :: element_bytes, shape(:)
    integer, intent(in), optional :: width, low(:), high(:), order(:), array_width, array_low(:), array_high(:)
    logical, intent(in), optional :: staggered(:)
    type(halo_fill), intent(in), optional :: fill, low_fill(:), high_fill(:)
    integer, intent(in), optional :: number
    integer :: i
    field%c%data = address
    field%c%element_bytes = element_bytes
    field%c%width = merge(0, 1, present(low) .or. present(high))
    if (present(width)) field%c%width = width
    field%c%low = by_axis(low)
    field%c%high = by_axis(high)
    if (present(array_width)) field%c%array_width = array_width
    field%c%array_low = by_axis(array_low)
    field%c%array_high = by_axis(array_high)
    field%c%staggered = flags_by_axis(staggered)
    field%rank = min(size(shape), most_dimensions)
    field%shape(:field%rank) = shape(:field%rank)
    field%axes = [(i, i=1, most_dimensions)]
    if (present(order)) field%axes = reshape(order, [most_dimensions], pad=[0])
    if (present(number)) field%c%number = number
    if (present(fill)) field%fills(1) = fill
    do i = 1, 3
      if (present(low_fill)) then
        if (i <= size(low_fill)) field%fills(1 + i) = low_fill(i)
      end if
      if (present(high_fill)) then
        if (i <= size(high_fill)) field%fills(4 + i) = high_fill(i)
      end if
    end do
  end function

  ! As for_c, with pointers into the fields' lists.
  function with_fills(fields, dimensions) result(c)
    type(halo_field), intent(in), target :: fields(:)
    integer, intent(in) :: dimensions
    type(c_field) :: c(size(fields))
    integer :: i, side
    c = for_c(fields, dimensions)
    do i = 1, size(fields)
      do side = 1, size(c(i)%fills)
        associate (fill => fields(i)%fills(side), to => c(i)%fills(side))
          to = fill%c
          if (allocated(fill%flipped) .and. to%count > 0) to%flipped = c_loc(fill%flipped)
          if (allocated(fill%values) .and. to%count > 0) to%values = c_loc(fill%values)
        end associate
      end do
    end do
  end function

  ! Dimensions that are not axes of the grid hold components. Those before the first axis make up the element.
  elemental type(c_field) function for_c(field, dimensions) result(c)
    type(halo_field), intent(in) :: field
    integer, intent(in) :: dimensions
    integer(c_int64_t) :: stride
    logical :: valid
    integer :: i
    c = field%c
    c%components = 1
    stride = 1
    valid = all(field%axes >= 0)
    do i = 1, field%rank
      associate (axis => field%axes(i), extent => field%shape(i))
        if (axis >= 1 .and. axis <= dimensions) then
          valid = valid .and. c%strides(axis) == 0
          c%strides(axis) = stride
          c%extents(axis) = extent
        else if (all(c%strides == 0)) then
          c%element_bytes = c%element_bytes*extent
          cycle
        else if (extent /= 1) then
          if (c%components == 1) c%component_stride = stride
          valid = valid .and. stride == c%component_stride*c%components
          c%components = c%components*extent
        end if
        stride = stride*extent
      end associate
    end do
    if (valid) return
    ! The exchange refuses this order, on all ranks together.
    c = field%c
    c%order = -1
  end function

  ! Null for an array with gaps, which the exchange then refuses.
  type(c_ptr) function address_of(array)
    type(*), intent(in), target :: array(..)
    address_of = c_null_ptr
    if (size(array, kind=int64) > 0 .and. is_contiguous(array)) address_of = c_loc(array)
  end function

  type(halo_field) function view_real32(array, width, low, high, order, staggered, array_width, array_low, &
                                        array_high, fill, low_fill, high_fill) result(field)
    real(real32), target :: array(..)
    integer, intent(in), optional :: width, low(:), high(:), order(:), array_width, array_low(:), array_high(:)
    logical, intent(in), optional :: staggered(:)
    type(halo_fill), intent(in), optional :: fill, low_fill(:), high_fill(:)
    field = view_address(address_of(array), 4, shape(array), width, low, high, order, staggered, &
                         array_width, array_low, array_high, fill, low_fill, high_fill, halo_float32)
  end function

  type(halo_field) function view_real64(array, width, low, high, order, staggered, array_width, array_low, &
                                        array_high, fill, low_fill, high_fill) result(field)
    real(real64), target :: array(..)
    integer, intent(in), optional :: width, low(:), high(:), order(:), array_width, array_low(:), array_high(:)
    logical, intent(in), optional :: staggered(:)
    type(halo_fill), intent(in), optional :: fill, low_fill(:), high_fill(:)
    field = view_address(address_of(array), 8, shape(array), width, low, high, order, staggered, &
                         array_width, array_low, array_high, fill, low_fill, high_fill, halo_float64)
  end function

  type(halo_field) function view_int32(array, width, low, high, order, staggered, array_width, array_low, &
                                       array_high, fill, low_fill, high_fill) result(field)
    integer(int32), target :: array(..)
    integer, intent(in), optional :: width, low(:), high(:), order(:), array_width, array_low(:), array_high(:)
    logical, intent(in), optional :: staggered(:)
    type(halo_fill), intent(in), optional :: fill, low_fill(:), high_fill(:)
    field = view_address(address_of(array), 4, shape(array), width, low, high, order, staggered, &
                         array_width, array_low, array_high, fill, low_fill, high_fill, halo_int32)
  end function

  type(halo_field) function view_int64(array, width, low, high, order, staggered, array_width, array_low, &
                                       array_high, fill, low_fill, high_fill) result(field)
    integer(int64), target :: array(..)
    integer, intent(in), optional :: width, low(:), high(:), order(:), array_width, array_low(:), array_high(:)
    logical, intent(in), optional :: staggered(:)
    type(halo_fill), intent(in), optional :: fill, low_fill(:), high_fill(:)
    field = view_address(address_of(array), 8, shape(array), width, low, high, order, staggered, &
                         array_width, array_low, array_high, fill, low_fill, high_fill, halo_int64)
  end function

  subroutine exchange_create(exchange, grid, fields, variant, transport, corners, stat, any_thread, reverse)
    class(halo_exchange), intent(out) :: exchange
    type(halo_grid), intent(in) :: grid
    type(halo_field), intent(in), target :: fields(:)
    integer, intent(in), optional :: variant, transport
    logical, intent(in), optional :: corners, any_thread, reverse
    integer, intent(out), optional :: stat
    type(c_options) :: options
    integer(c_int) :: status
    if (present(variant)) options%variant = variant
    if (present(transport)) options%transport = transport
    if (present(corners)) options%skip_corners = merge(0, 1, corners)
    if (present(any_thread)) options%any_thread = merge(1, 0, any_thread)
    if (present(reverse)) options%reverse = merge(1, 0, reverse)
    status = mg_halo_exchange_create(grid%handle, with_fills(fields, grid%dimensions), size(fields, kind=c_int), &
                                     options, exchange%handle)
    if (status == 0) exchange%fields = fields
    if (status == 0) status = mg_halo_exchange_choice(exchange%handle, options%variant, options%transport)
    exchange%variant = options%variant
    exchange%transport = options%transport
    call report(status, stat)
  end subroutine

  subroutine exchange_destroy(exchange)
    class(halo_exchange), intent(inout) :: exchange
    call mg_halo_exchange_destroy(exchange%handle)
    exchange%handle = c_null_ptr
    if (allocated(exchange%fields)) deallocate (exchange%fields)
  end subroutine

  subroutine exchange_run(exchange, stream, stat)
    class(halo_exchange), intent(inout) :: exchange
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    call report(mg_halo_exchange_run(exchange%handle, or_null(stream)), stat)
  end subroutine

  subroutine exchange_start(exchange, stream, stat)
    class(halo_exchange), intent(inout) :: exchange
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    call report(mg_halo_exchange_start(exchange%handle, or_null(stream)), stat)
  end subroutine

  subroutine exchange_progress(exchange, arrived, stat)
    class(halo_exchange), intent(inout) :: exchange
    logical, intent(out), optional :: arrived
    integer, intent(out), optional :: stat
    integer(c_int) :: flag
    flag = 0
    call report(mg_halo_exchange_progress(exchange%handle, flag), stat)
    if (present(arrived)) arrived = flag /= 0
  end subroutine

  subroutine exchange_finish(exchange, stat)
    class(halo_exchange), intent(inout) :: exchange
    integer, intent(out), optional :: stat
    call report(mg_halo_exchange_finish(exchange%handle), stat)
  end subroutine

  pure logical function same_shape(a, b)
    type(halo_field), intent(in) :: a, b
    same_shape = a%c%element_bytes == b%c%element_bytes .and. all(a%shape == b%shape)
  end function

  ! Points field `number` at the array of `field`, which must have the shape of the one that it replaces.
  subroutine exchange_rebind(exchange, number, field, stat)
    class(halo_exchange), intent(inout) :: exchange
    integer, intent(in) :: number
    type(halo_field), intent(in) :: field
    integer, intent(out), optional :: stat
    type(c_ptr) :: address
    address = c_null_ptr  ! which the exchange refuses
    if (allocated(exchange%fields)) then
      if (number >= 1 .and. number <= size(exchange%fields)) then
        if (same_shape(field, exchange%fields(number))) address = field%c%data
      end if
    end if
    call report(mg_halo_exchange_rebind(exchange%handle, int(number - 1, c_int), address), stat)
  end subroutine

  type(halo_statistics) function exchange_statistics(exchange, stat)
    class(halo_exchange), intent(in) :: exchange
    integer, intent(out), optional :: stat
    call report(mg_halo_exchange_statistics(exchange%handle, exchange_statistics), stat)
  end function

  subroutine relay_create(relay, grid, fields, in_flight, corners, stat)
    class(halo_relay), intent(out) :: relay
    type(halo_grid), intent(in) :: grid
    type(halo_field), intent(in), target :: fields(:)
    integer, intent(in), optional :: in_flight
    logical, intent(in), optional :: corners
    integer, intent(out), optional :: stat
    type(c_options) :: options
    if (present(in_flight)) options%in_flight = in_flight
    if (present(corners)) options%skip_corners = merge(0, 1, corners)
    call report(mg_halo_relay_create(grid%handle, with_fills(fields, grid%dimensions), size(fields, kind=c_int), &
                                     options, relay%handle), stat)
  end subroutine

  subroutine relay_destroy(relay)
    class(halo_relay), intent(inout) :: relay
    call mg_halo_relay_destroy(relay%handle)
    relay%handle = c_null_ptr
  end subroutine

  subroutine relay_publish(relay, stream, stat)
    class(halo_relay), intent(inout) :: relay
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    call report(mg_halo_relay_publish(relay%handle, or_null(stream)), stat)
  end subroutine

  subroutine relay_collect(relay, news, stream, stat)
    class(halo_relay), intent(inout) :: relay
    integer, intent(out), optional :: news, stat
    type(c_ptr), intent(in), optional :: stream
    integer(c_int) :: count
    count = 0
    call report(mg_halo_relay_collect(relay%handle, or_null(stream), count), stat)
    if (present(news)) news = count
  end subroutine

  subroutine relay_drain(relay, stream, stat)
    class(halo_relay), intent(inout) :: relay
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    call report(mg_halo_relay_drain(relay%handle, or_null(stream)), stat)
  end subroutine

  subroutine vote_create(vote, grid, stat)
    class(halo_vote), intent(out) :: vote
    type(halo_grid), intent(in) :: grid
    integer, intent(out), optional :: stat
    call report(mg_halo_vote_create(grid%handle, vote%handle), stat)
  end subroutine

  subroutine vote_destroy(vote)
    class(halo_vote), intent(inout) :: vote
    call mg_halo_vote_destroy(vote%handle)
    vote%handle = c_null_ptr
  end subroutine

  ! True when a round has ended with a yes from every rank.
  logical function vote_poll(vote, yes, stat)
    class(halo_vote), intent(inout) :: vote
    logical, intent(in) :: yes
    integer, intent(out), optional :: stat
    integer(c_int) :: passed
    passed = 0
    call report(mg_halo_vote_poll(vote%handle, merge(1_c_int, 0_c_int, yes), passed), stat)
    vote_poll = passed /= 0
  end function

end module
