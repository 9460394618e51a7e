/* Defines the common blocks of Open MPI's mpif.h, which its modules share. */

/* The rest of mpi.h would make macros of the four variables below. */
#define VERBENA_TYPES_ONLY 1

#include "bindings/abi/ompi/fortran.h"

VB_COMMON_BLOCK int mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_errcodes_ignore_;
VB_COMMON_BLOCK int mpi_fortran_unweighted_, mpi_fortran_weights_empty_;
VB_COMMON_BLOCK char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;
VB_COMMON_BLOCK struct vb_fortran_status mpi_fortran_status_ignore_, mpi_fortran_statuses_ignore_;

/* They are in the C library, and let C code recognize Fortran's two addresses. */
extern int *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE, *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;

__attribute__((constructor)) static void set_c_variables(void)
{
    MPI_F08_STATUS_IGNORE = MPI_F_STATUS_IGNORE = VB_FORTRAN_STATUS_IGNORE;
    MPI_F08_STATUSES_IGNORE = MPI_F_STATUSES_IGNORE = VB_FORTRAN_STATUSES_IGNORE;
}
