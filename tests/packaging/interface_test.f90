! Calls every procedure of the Fortran module, and through it the C interface. Stops at the first wrong result.
module walls
  use, intrinsic :: iso_fortran_env, only: real64
  implicit none
contains
  subroutine inflow(cell, values)
    integer, intent(in) :: cell(3)
    real(real64), intent(out) :: values(:)
    values = [cell(1), cell(2)]
  end subroutine
end module

program interface_test
  use, intrinsic :: iso_c_binding, only: c_loc
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use mpi_f08
  use multigrain_halo
  use walls
  implicit none
  type(halo_grid) :: grid
  integer :: rank, ranks, before, after

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  ! Blocks of 6 x 4 cells, in descending order of rank.
  call grid%create(MPI_COMM_WORLD%mpi_val, [6, 4*ranks], periodic=[.false., .true.], &
                   first=[1, 4*(ranks - rank) - 3], last=[6, 4*(ranks - rank)])
  before = modulo(rank + 1, ranks)
  after = modulo(rank - 1, ranks)
  call splits_the_block_in_global_indices()
  call exchanges_padded_and_swapped_arrays()
  call fills_part_of_a_wider_halo()
  call exchanges_every_component()
  call fills_the_walls()
  call adds_halos_into_their_owners()
  call refuses_arrays_that_do_not_fit()
  call refuses_different_decompositions()
  call relays_votes_and_sums()
  call grid%destroy()
  call MPI_Finalize()
  if (rank == 0) print '(a)', 'Fortran interface: the halos are right'

contains

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (.not. condition) error stop what
  end subroutine

  subroutine splits_the_block_in_global_indices()
    type(halo_box) :: interior
    type(halo_box), allocatable :: rim(:)
    call grid%split(1, interior, rim)
    call expect(all(interior%first == [1, 4*(ranks - rank) - 2, 1]), 'interior%first')
    call expect(all(interior%last == [6, 4*(ranks - rank) - 1, 1]), 'interior%last')
    call expect(size(rim) == 2 .and. all(rim(2)%first == [1, 4*(ranks - rank), 1]), 'rim')
  end subroutine

  subroutine exchanges_padded_and_swapped_arrays()
    integer, target :: a(0:10, 0:5), b(0:10, 0:5)
    complex, target :: z(0:4, 6)
    type(halo_exchange) :: exchange
    type(halo_statistics) :: totals
    logical :: arrived
    a = rank
    b = 100 + rank
    z = cmplx(0, rank)
    call exchange%create(grid, [halo_view(a), halo_view(c_loc(z), 8, shape(z), low=[0, 1], order=[2, 1])], &
                         variant=halo_async, transport=halo_direct, corners=.false.)
    call expect(exchange%variant == halo_async .and. exchange%transport == halo_direct, 'choice')
    call exchange%run()
    call expect(all(a(1:6, 0) == before) .and. all(a(1:6, 5) == after) .and. all(a(7:, :) == rank), 'a')
    call expect(all(nint(z(0, :)%im) == before) .and. all(nint(z(1:, :)%im) == rank), 'z')
    call exchange%rebind(1, halo_view(b))
    call exchange%start()
    arrived = .false.
    do while (.not. arrived)
      call exchange%progress(arrived)
    end do
    call exchange%finish()
    call expect(all(b(1:6, 0) == 100 + before), 'b')
    totals = exchange%statistics()
    call expect(totals%intra_node_bytes == merge(2*6*(2*4 + 8), 0, ranks > 1), 'statistics')
    call exchange%destroy()
  end subroutine

  subroutine fills_part_of_a_wider_halo()
    integer, target :: a(-1:8, -1:6), expected(-1:8, -1:6), narrow(0:7, 0:5)
    type(halo_exchange) :: exchange
    integer :: stat
    a = -1
    a(1:6, 1:4) = rank
    expected = a
    expected(1:6, 0) = before
    expected(1:6, 5) = after
    call exchange%create(grid, [halo_view(a, width=1)], stat=stat)
    call expect(stat == halo_bad_input .and. index(halo_last_error(), 'array_width') > 0, 'a wider halo')
    call exchange%create(grid, [halo_view(a, width=1, array_width=2)], any_thread=.true.)
    call exchange%run()
    call expect(all(a == expected), 'array_width')
    call exchange%rebind(1, halo_view(narrow), stat=stat)
    call expect(stat == halo_bad_input .and. index(halo_last_error(), 'same shape') > 0, 'rebind')
    call exchange%destroy()
    a = -1
    a(1:6, 1:4) = rank
    call exchange%create(grid, [halo_view(a, array_low=[2, 2], array_high=[2, 2])])
    call exchange%run()
    call expect(all(a == expected), 'array_low and array_high')
    call exchange%destroy()
  end subroutine

  subroutine exchanges_every_component()
    integer, target :: q(0:3, 0:4, 0:3, 2, 3), last(0:8, 0:5, 3), first(3, 0:7, 0:5), middle(0:7, 3, 0:5)
    type(halo_grid) :: cube
    type(halo_exchange) :: exchange
    integer :: n
    q = -1
    last = -1
    first = -1
    middle = -1
    do n = 1, 3
      q(1:2, 1:3, 1:2, 1, n) = 10*rank + n
      q(1:2, 1:3, 1:2, 2, n) = 10*rank + n + 5
      last(1:6, 1:4, n) = 10*rank + n
      first(n, 1:6, 1:4) = 10*rank + n
      middle(1:6, n, 1:4) = 10*rank + n
    end do
    call cube%create(MPI_COMM_WORLD%mpi_val, [2, 3, 2*ranks], periodic=[.true., .true., .true.], ranks=[1, 1, 0])
    call exchange%create(cube, [halo_view(q)])
    call exchange%run()
    call exchange%destroy()
    call cube%destroy()
    call exchange%create(grid, [halo_view(last), halo_view(first, order=[0, 1, 2]), halo_view(middle, order=[1, 3, 2])])
    call exchange%run()
    call exchange%destroy()
    do n = 1, 3
      call expect(all(q(:, :, 0, 1, n) == 10*after + n) .and. all(q(:, :, 1:2, 1, n) == 10*rank + n) &
                  .and. all(q(:, :, 3, 2, n) == 10*before + n + 5), 'q(i, j, k, m, n)')
      call expect(all(last(1:6, 0, n) == 10*before + n) .and. all(last(7:, :, n) == -1), 'q(i, j, n)')
      call expect(all(first(n, 1:6, 5) == 10*after + n) .and. all(first(n, 0, :) == -1), 'q(n, i, j)')
      call expect(all(middle(1:6, n, 5) == 10*after + n) .and. all(middle(7, n, :) == -1), 'q(i, n, j)')
    end do
  end subroutine

  subroutine fills_the_walls()
    real, target :: q(0:7, 0:5, 2), r(2, 0:7, 0:5)
    integer, target :: a(0:7, 0:5), b(0:7, 0:5)
    complex, target :: z(0:7, 0:5)
    type(halo_exchange) :: exchange
    integer :: stat
    q = 3
    r = 3
    a = 0
    a(6, :) = 4
    b = 5
    z = (1, 2)
    call exchange%create(grid, [halo_view(q, low_fill=[halo_mirror([2])], high_fill=[halo_function(inflow)]), &
                                halo_view(r, order=[0, 1, 2], fill=halo_value([0.5, 1.5]), high_fill=[halo_mirror([1])]), &
                                halo_view(a, fill=halo_zero_gradient(), low_fill=[halo_value(7)]), &
                                halo_view(b, low_fill=[halo_fill()], high_fill=[halo_odd_mirror()]), &
                                halo_view(c_loc(z), 8, shape(z), fill=halo_odd_mirror(), number=halo_complex64)])
    call exchange%run()
    call exchange%destroy()
    call expect(all(nint(q(0, :, 1)) == 3) .and. all(nint(q(0, :, 2)) == -3), 'a mirror')
    call expect(all(nint(q(7, 2, :)) == [7, grid%owned%first(2) + 1]), 'a function')
    call expect(all(nint(2*r(:, 0, 0)) == [1, 3]) .and. all(nint(r(:, 7, 5)) == [-3, 3]), 'q(n, i, j)')
    call expect(all(a(0, :) == 7) .and. all(a(7, :) == 4), 'a value and a zero gradient')
    call expect(all(b(0, :) == 5) .and. all(b(7, :) == -5) .and. all(nint(z(0, :)%im) == -2), 'odd mirrors')
    call exchange%create(grid, [halo_view(q, fill=halo_mirror([3]))], stat=stat)
    call expect(stat == halo_bad_input .and. index(halo_last_error(), 'a cell has 2') > 0, 'no such component')
  end subroutine

  subroutine adds_halos_into_their_owners()
    real(real64), target :: charge(0:7, 0:5)
    type(halo_exchange) :: exchange
    charge = 0
    charge(3, 5) = 10 + rank
    charge(0, 2) = 1
    call exchange%create(grid, [halo_view(charge, fill=halo_mirror())], reverse=.true.)
    call exchange%run()
    call exchange%destroy()
    call expect(nint(charge(3, 1)) == 10 + before .and. nint(charge(1, 2)) == 1, 'reverse')
  end subroutine

  subroutine refuses_different_decompositions()
    type(halo_grid) :: other
    integer :: stat
    if (ranks == 1) return
    if (rank == 0) call other%create(MPI_COMM_WORLD%mpi_val, [ranks], stat=stat)
    if (rank > 0) call other%create(MPI_COMM_WORLD%mpi_val, [ranks], first=[rank + 1], last=[rank + 1], stat=stat)
    call expect(stat == halo_bad_input .and. index(halo_last_error(), 'same on all ranks') > 0, 'constructors')
  end subroutine

  subroutine refuses_arrays_that_do_not_fit()
    real, target :: short(8, 5), wide(16, 6), apart(8, 2, 6, 2)
    type(halo_exchange) :: exchange
    integer :: stat
    call exchange%create(grid, [halo_view(short)], stat=stat)
    call expect(stat == halo_bad_input .and. index(halo_last_error(), '5 elements along y') > 0, 'short')
    call exchange%create(grid, [halo_view(wide(::2, :))], stat=stat)
    call expect(stat == halo_bad_input .and. index(halo_last_error(), 'gaps') > 0, 'gaps')
    call exchange%create(grid, [halo_view(apart, order=[1, 0, 2])], stat=stat)
    call expect(stat == halo_bad_input .and. index(halo_last_error(), 'side by side') > 0, 'components apart')
    call exchange%create(grid, [halo_view(wide, order=[1, 4])], stat=stat)
    call expect(stat == halo_bad_input, 'order')
    call exchange%create(grid, [halo_view(wide)], variant=halo_ipc, stat=stat)
    call expect(stat == halo_bad_input, 'a transport as the variant')
    call exchange%run(stat=stat)
    call expect(stat == halo_bad_input .and. index(halo_last_error(), 'never created') > 0, 'no handle')
  end subroutine

  subroutine relays_votes_and_sums()
    integer(int64), target :: a(0:7, 0:5)
    type(halo_relay) :: relay
    type(halo_vote) :: vote
    integer :: news
    a = -1
    a(1:6, 1:4) = rank
    call relay%create(grid, [halo_view(a)], in_flight=1)
    call vote%create(grid)
    do while (.not. vote%poll(a(1, 0) == before .and. a(1, 5) == after))
      call relay%publish()
      call relay%collect(news)
    end do
    call expect(all(a(1:6, 0) == before), 'collect')
    call MPI_Barrier(MPI_COMM_WORLD)  ! or a slow rank's last collect could take the values below
    a(1:6, 1:4) = 50 + rank
    call relay%drain()
    call expect(all(a(1:6, 5) == 50 + after), 'drain')
    call vote%destroy()
    call relay%destroy()
    call expect(nint(grid%sum([1e30_real64, 1.0_real64, -1e30_real64])) == ranks, 'sum')
  end subroutine
end program
