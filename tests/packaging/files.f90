! Writes a restart file and records from Fortran, and reads them on one rank into another layout.
program files
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use mpi
  use multigrain_halo
  use multigrain_io
  implicit none
  integer :: error

  call MPI_Init(error)
  call write_files()
  call restart_alone()
  call MPI_Finalize(error)
  print '(a)', 'the files are right'

contains

  subroutine write_files()
    type(halo_grid) :: grid
    type(io_output) :: output
    type(io_variable), allocatable :: state(:)
    real(real64), allocatable, target :: q(:, :, :)
    real(real64), target :: t
    integer(int64), target :: step
    character(40) :: path = 'from-fortran.nc'
    integer :: i, j, n

    call grid%create(MPI_COMM_WORLD, [6, 4])
    associate (first => grid%owned%first, last => grid%owned%last)
      allocate (q(2, first(1) - 1:last(1) + 1, first(2) - 1:last(2) + 1), source=0.0_real64)
      do concurrent(n=1:2, i=first(1):last(1), j=first(2):last(2))
        q(n, i, j) = 100*n + 10*j + i
      end do
    end associate
    state = [io_variable('q', halo_view(q, order=[0, 1, 2])), io_variable('t', t), io_variable('step', step)]
    call output%create(path, grid, io_options(spacing=[2d0], y=[1d0, 2d0, 4d0, 8d0], axes=['x     ', 'height'], &
                                              attributes=[io_attribute('q:units', 'm'), io_attribute('gravity', 9.81d0)]))
    do n = 1, 3
      step = n
      t = 0.5d0*n
      call output%write(t, state)
    end do
    call output%destroy()
    call io_save('restart.nc', grid, state)
    call grid%destroy()
  end subroutine

  subroutine restart_alone()
    type(halo_grid) :: grid
    real(real64), target :: q(6, 4, 2), t
    integer(int64), target :: step
    integer, target :: short_step
    integer :: i, j, n, stat

    call grid%create(MPI_COMM_SELF, [6, 4])
    call io_load('restart.nc', grid, [io_variable('q', halo_view(q, width=0)), io_variable('t', t)])
    if (any(nint(q) /= reshape([(((100*n + 10*j + i, i=1, 6), j=1, 4), n=1, 2)], shape(q)))) error stop 'the field'
    if (nint(10*t) /= 15) error stop 'the time'
    call io_load('from-fortran.nc', grid, [io_variable('step', step)], io_options(record=2))
    if (step /= 2) error stop 'the record'
    call io_load('restart.nc', grid, [io_variable('step', short_step)], stat=stat)
    if (stat /= halo_bad_input .or. index(halo_last_error(), 'it has int64 step') == 0) error stop 'the refusal'
    call grid%destroy()
  end subroutine
end program
