! The modules in which programs for Open MPI expect its extensions. Ours are in mpi and mpi_f08 already.
module mpi_ext
  use mpi
  implicit none
  integer, parameter :: OMPI_HAVE_MPI_EXT_FTMPI = 1
end module

module mpi_f08_ext
  use mpi_f08
  implicit none
  integer, parameter :: OMPI_HAVE_MPI_EXT_FTMPI = 1
end module
