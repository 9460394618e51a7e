! Two calls of MPI_Bcast by its MPI_ name and one by its PMPI_ name, in the interface that the build chooses.
program calls
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#else
  include 'mpif.h'
#endif
  integer :: values(4) = 0, ierror

  call MPI_Init(ierror)
  call MPI_Bcast(values, 4, MPI_INTEGER, 0, MPI_COMM_WORLD, ierror) ! bcast
  call PMPI_Bcast(values, 4, MPI_INTEGER, 0, MPI_COMM_WORLD, ierror) ! bcast
  call MPI_Bcast(values, 4, MPI_INTEGER, 0, MPI_COMM_WORLD, ierror) ! bcast
  call MPI_Barrier(MPI_COMM_WORLD, ierror)
  call PMPI_Barrier(MPI_COMM_WORLD, ierror)
  call MPI_Finalize(ierror)
end
