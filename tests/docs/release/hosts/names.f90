! The Fortran procedures that the pages of 0.1.0 list. It is only compiled.
subroutine use_every_procedure(comm, a, address)
  use, intrinsic :: iso_c_binding, only: c_ptr
  use multigrain_halo
  implicit none
  integer, intent(in) :: comm
  double precision, target, intent(inout) :: a(10, 10)
  type(c_ptr), intent(in) :: address
  type(halo_grid) :: grid
  type(halo_exchange) :: exchange
  type(halo_relay) :: relay
  type(halo_vote) :: vote
  type(halo_box) :: interior
  type(halo_box), allocatable :: rim(:)
  type(halo_statistics) :: statistics
  integer :: stat

  call grid%create(comm, [8, 8], stat=stat)
  if (stat /= 0) print *, halo_last_error()
  call grid%split(1, interior, rim)
  print *, grid%owned%first, grid%sum(a)

  call exchange%create(grid, [halo_view(a), halo_view(address, 16, [10, 10])], stat=stat)
  call exchange%run()
  call exchange%start()
  call exchange%progress()
  call exchange%finish()
  call exchange%rebind(1, halo_view(a))
  statistics = exchange%statistics()
  call exchange%destroy()

  call relay%create(grid, [halo_view(a)])
  call vote%create(grid)
  do while (.not. vote%poll(.true.))
    call relay%collect()
    call relay%publish()
  end do
  call relay%drain()
  call vote%destroy()
  call relay%destroy()
  call grid%destroy()
end subroutine
