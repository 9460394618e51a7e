! Prints, on rank 0, which library it runs on and with how many ranks.
program hello
  use mpi_f08
  implicit none
  character(MPI_MAX_LIBRARY_VERSION_STRING) :: version
  integer :: rank, size, length

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, size)
  call MPI_Get_library_version(version, length)
  if (rank == 0) print '(a, 1x, i0)', version(:7), size
  call MPI_Finalize()
end program
