! The files for Fortran 2018, over their C interface. `stat` and `stream` are as in multigrain_halo, and
! halo_last_error() gives a failure's message. Trailing blanks in paths and names are ignored.
module multigrain_io
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use multigrain_halo
  implicit none
  private
  public :: io_save, io_load

  ! io_variable(name, halo_view(...)), or io_variable(name, number) for a number that is the same on all ranks.
  ! It refers to the array or the number, which needs the TARGET attribute.
  type, public :: io_variable
    private
    character(:), allocatable :: name
    type(halo_field), allocatable :: field
    type(c_ptr) :: value = c_null_ptr
    integer :: number = 0
  end type
  interface io_variable
    module procedure of_field, of_real32, of_real64, of_int32, of_int64
  end interface

  ! io_attribute('title', text) is the file's, and io_attribute('h:units', text) belongs to the variable h.
  type, public :: io_attribute
    private
    character(:), allocatable :: name, text
    real(real64) :: value = 0
  end type
  interface io_attribute
    module procedure with_text, with_real32, with_real64, with_integer
  end interface

  ! Made by io_options(...), whose arguments are all optional:
  !   spacing, origin   by axis. Cell i is centred at origin + (i - 1/2) spacing
  !   x, y, z           in their place, the positions of an axis's centres or faces
  !   axes              the dimensions' names
  !   attributes, single_precision, append
  !   record            to load, counted from 1; by default the last
  type, public :: io_options
    private
    real(real64) :: spacing(3) = 0, origin(3) = 0
    real(real64), allocatable :: x(:), y(:), z(:)
    character(257) :: axes(3) = ['x' // c_null_char, 'y' // c_null_char, 'z' // c_null_char]
    type(io_attribute), allocatable :: attributes(:)
    logical :: single_precision = .false., append = .false.
    integer :: record = 0
  end type
  interface io_options
    module procedure options_of
  end interface

  ! A handle: an assignment does not copy the object, and destroy() frees it.
  type, public :: io_output
    private
    type(c_ptr) :: handle = c_null_ptr
    type(halo_grid) :: grid
  contains
    procedure :: create => output_create, write => output_write, destroy => output_destroy
  end type

  type, bind(c) :: c_variable
    type(c_ptr) :: name = c_null_ptr, field = c_null_ptr, value = c_null_ptr
    integer(c_int) :: number = 0
  end type

  type, bind(c) :: c_attribute
    type(c_ptr) :: name = c_null_ptr, text = c_null_ptr
    real(c_double) :: value = 0
  end type

  type, bind(c) :: c_options
    real(c_double) :: spacing(3) = 0, origin(3) = 0
    type(c_ptr) :: coordinates(3) = c_null_ptr
    integer(c_int64_t) :: coordinate_counts(3) = 0
    type(c_ptr) :: axes(3) = c_null_ptr, attributes = c_null_ptr
    integer(c_int) :: attribute_count = 0, single_precision = 0, append = 0
    integer(c_int64_t) :: record = 0
  end type

  ! The words of an mg_halo_field.
  type :: field_words
    integer(c_int64_t), allocatable :: words(:)
  end type

  ! A call's arguments as C takes them. They point into this, and into the caller's.
  type :: c_arguments
    type(c_variable), allocatable :: variables(:)
    type(field_words), allocatable :: fields(:)
    type(c_attribute), allocatable :: attributes(:)
    type(c_options) :: options
    type(c_ptr) :: stream = c_null_ptr
  end type

  abstract interface
    integer(c_int) function c_with_file(path, grid, variables, count, options, stream) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), value :: grid, stream
      type(c_variable), intent(in) :: variables(*)
      integer(c_int), value :: count
      type(c_options), intent(in) :: options
    end function
  end interface
  procedure(c_with_file), bind(c) :: mg_io_save, mg_io_load

  interface
    integer(c_int) function mg_io_output_create(path, grid, options, output) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), value :: grid
      type(c_options), intent(in) :: options
      type(c_ptr), intent(out) :: output
    end function
    integer(c_int) function mg_io_output_write(output, time, variables, count, stream) bind(c)
      import
      type(c_ptr), value :: output, stream
      real(c_double), value :: time
      type(c_variable), intent(in) :: variables(*)
      integer(c_int), value :: count
    end function
    subroutine mg_io_output_destroy(output) bind(c)
      import
      type(c_ptr), value :: output
    end subroutine
  end interface

contains

  type(io_variable) function of_field(name, field) result(variable)
    character(*), intent(in) :: name
    type(halo_field), intent(in) :: field
    variable%name = trim(name) // c_null_char
    allocate (variable%field, source=field)
  end function

  type(io_variable) function of_value(name, address, number) result(variable)
    character(*), intent(in) :: name
    type(c_ptr), intent(in) :: address
    integer, intent(in) :: number
    variable%name = trim(name) // c_null_char
    variable%value = address
    variable%number = number
  end function

  ! INTENT(INOUT) keeps out expressions, whose values would be gone by the time of the call.

  type(io_variable) function of_real32(name, value) result(variable)
    character(*), intent(in) :: name
    real(real32), intent(inout), target :: value
    variable = of_value(name, c_loc(value), halo_float32)
  end function

  type(io_variable) function of_real64(name, value) result(variable)
    character(*), intent(in) :: name
    real(real64), intent(inout), target :: value
    variable = of_value(name, c_loc(value), halo_float64)
  end function

  type(io_variable) function of_int32(name, value) result(variable)
    character(*), intent(in) :: name
    integer(int32), intent(inout), target :: value
    variable = of_value(name, c_loc(value), halo_int32)
  end function

  type(io_variable) function of_int64(name, value) result(variable)
    character(*), intent(in) :: name
    integer(int64), intent(inout), target :: value
    variable = of_value(name, c_loc(value), halo_int64)
  end function

  type(io_attribute) function with_text(name, text) result(attribute)
    character(*), intent(in) :: name, text
    attribute%name = trim(name) // c_null_char
    attribute%text = trim(text) // c_null_char
  end function

  type(io_attribute) function with_real64(name, value) result(attribute)
    character(*), intent(in) :: name
    real(real64), intent(in) :: value
    attribute%name = trim(name) // c_null_char
    attribute%value = value
  end function

  type(io_attribute) function with_real32(name, value) result(attribute)
    character(*), intent(in) :: name
    real(real32), intent(in) :: value
    attribute = with_real64(name, real(value, real64))
  end function

  type(io_attribute) function with_integer(name, value) result(attribute)
    character(*), intent(in) :: name
    integer, intent(in) :: value
    attribute = with_real64(name, real(value, real64))
  end function

  type(io_options) function options_of(spacing, origin, x, y, z, axes, attributes, single_precision, append, record) &
    result(options)
    real(real64), intent(in), optional :: spacing(:), origin(:), x(:), y(:), z(:)
    character(*), intent(in), optional :: axes(:)
    type(io_attribute), intent(in), optional :: attributes(:)
    logical, intent(in), optional :: single_precision, append
    integer, intent(in), optional :: record
    integer :: i
    if (present(spacing)) options%spacing = reshape(spacing, [3], pad=[0.0_real64])
    if (present(origin)) options%origin = reshape(origin, [3], pad=[0.0_real64])
    if (present(x)) allocate (options%x, source=x)
    if (present(y)) allocate (options%y, source=y)
    if (present(z)) allocate (options%z, source=z)
    if (present(axes)) then
      do i = 1, min(size(axes), 3)
        options%axes(i) = axes(i)(:min(len_trim(axes(i)), len(options%axes) - 1)) // c_null_char
      end do
    end if
    if (present(attributes)) allocate (options%attributes, source=attributes)
    if (present(single_precision)) options%single_precision = single_precision
    if (present(append)) options%append = append
    if (present(record)) options%record = record
  end function

  subroutine take_variables(c, grid, variables, stream)
    type(c_arguments), intent(inout), target :: c
    type(halo_grid), intent(in) :: grid
    type(io_variable), intent(in), target :: variables(:)
    type(c_ptr), intent(in), optional :: stream
    integer :: i
    allocate (c%variables(size(variables)), c%fields(size(variables)))
    do i = 1, size(variables)
      if (allocated(variables(i)%name)) c%variables(i)%name = c_loc(variables(i)%name)
      c%variables(i)%value = variables(i)%value
      c%variables(i)%number = variables(i)%number
      if (.not. allocated(variables(i)%field)) cycle
      c%fields(i)%words = grid%c_words(variables(i)%field)
      c%variables(i)%field = c_loc(c%fields(i)%words)
    end do
    if (present(stream)) c%stream = stream
  end subroutine

  subroutine take_options(c, options)
    type(c_arguments), intent(inout), target :: c
    type(io_options), intent(in), target, optional :: options
    integer :: i
    if (.not. present(options)) return
    c%options = c_options(spacing=options%spacing, origin=options%origin, record=options%record, &
                          single_precision=merge(1, 0, options%single_precision), append=merge(1, 0, options%append))
    call take_coordinates(1, options%x)
    call take_coordinates(2, options%y)
    call take_coordinates(3, options%z)
    do i = 1, 3
      c%options%axes(i) = c_loc(options%axes(i))
    end do
    if (.not. allocated(options%attributes)) return
    allocate (c%attributes(size(options%attributes)))
    do i = 1, size(c%attributes)
      if (allocated(options%attributes(i)%name)) c%attributes(i)%name = c_loc(options%attributes(i)%name)
      if (allocated(options%attributes(i)%text)) c%attributes(i)%text = c_loc(options%attributes(i)%text)
      c%attributes(i)%value = options%attributes(i)%value
    end do
    c%options%attribute_count = size(c%attributes)
    if (size(c%attributes) > 0) c%options%attributes = c_loc(c%attributes)
  contains
    subroutine take_coordinates(axis, positions)
      integer, intent(in) :: axis
      real(real64), allocatable, intent(in), target :: positions(:)
      if (.not. allocated(positions)) return
      c%options%coordinate_counts(axis) = size(positions, kind=c_int64_t)
      if (size(positions) > 0) c%options%coordinates(axis) = c_loc(positions)
    end subroutine
  end subroutine

  subroutine with_file(use, path, grid, variables, options, stream, stat)
    procedure(c_with_file) :: use
    character(*), intent(in) :: path
    type(halo_grid), intent(in) :: grid
    type(io_variable), intent(in), target :: variables(:)
    type(io_options), intent(in), target, optional :: options
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    type(c_arguments), target :: c
    call take_variables(c, grid, variables, stream)
    call take_options(c, options)
    call grid%report(use(trim(path) // c_null_char, grid%c_handle(), c%variables, size(variables, kind=c_int), &
                         c%options, c%stream), stat)
  end subroutine

  subroutine io_save(path, grid, variables, options, stream, stat)
    character(*), intent(in) :: path
    type(halo_grid), intent(in) :: grid
    type(io_variable), intent(in) :: variables(:)
    type(io_options), intent(in), optional :: options
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    call with_file(mg_io_save, path, grid, variables, options, stream, stat)
  end subroutine

  subroutine io_load(path, grid, variables, options, stream, stat)
    character(*), intent(in) :: path
    type(halo_grid), intent(in) :: grid
    type(io_variable), intent(in) :: variables(:)
    type(io_options), intent(in), optional :: options
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    call with_file(mg_io_load, path, grid, variables, options, stream, stat)
  end subroutine

  subroutine output_create(output, path, grid, options, stat)
    class(io_output), intent(out) :: output
    character(*), intent(in) :: path
    type(halo_grid), intent(in) :: grid
    type(io_options), intent(in), target, optional :: options
    integer, intent(out), optional :: stat
    type(c_arguments), target :: c
    output%grid = grid
    call take_options(c, options)
    call grid%report(mg_io_output_create(trim(path) // c_null_char, grid%c_handle(), c%options, output%handle), stat)
  end subroutine

  subroutine output_write(output, time, variables, stream, stat)
    class(io_output), intent(inout) :: output
    real(real64), intent(in) :: time
    type(io_variable), intent(in), target :: variables(:)
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    type(c_arguments), target :: c
    call take_variables(c, output%grid, variables, stream)
    call output%grid%report(mg_io_output_write(output%handle, time, c%variables, size(variables, kind=c_int), &
                                               c%stream), stat)
  end subroutine

  subroutine output_destroy(output)
    class(io_output), intent(inout) :: output
    call mg_io_output_destroy(output%handle)
    output%handle = c_null_ptr
  end subroutine
end module
