! The header in which programs for Open MPI expect its extensions.
! The constants for fault tolerance (ULFM) are in mpif.h already.
! It is valid in fixed and in free form.

      integer, parameter :: OMPI_HAVE_MPI_EXT_FTMPI = 1

! These name that constant, so that -Wextra does not report it.
      integer VERBENA_EXT_AT(OMPI_HAVE_MPI_EXT_FTMPI), VERBENA_EXT
      equivalence (VERBENA_EXT, VERBENA_EXT_AT)
