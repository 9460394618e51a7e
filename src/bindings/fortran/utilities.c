/* The procedures that only Fortran has. */
#include <string.h>

#include "bindings/fortran/wrapper.h"

/* It does nothing, but the compiler cannot know that, and so must assume that the buffer has changed. */
VB_EXPORT void pmpi_f_sync_reg_(VB_UNUSED void *buffer)
{
}

/* A status has one layout in all languages. */
VB_EXPORT void pmpi_status_f2f08_(void *from, void *to, int *ierror)
{
    int code = MPI_SUCCESS;

    if (vb_statuses(from) == VB_C_STATUS_IGNORE || vb_statuses(to) == VB_C_STATUS_IGNORE)
        code = verbena_fortran_fail("converting a status", MPI_ERR_ARG, "it is MPI_STATUS_IGNORE");
    else
        memmove(to, from, VB_STATUS_INTEGERS * sizeof(int));
    if (ierror)
        *ierror = code;
}

VB_SPELLINGS(mpi_f_sync_reg, MPI_F_SYNC_REG, pmpi_f_sync_reg_, pmpi_f_sync_reg_);
VB_SPELLINGS(mpi_status_f2f08, MPI_STATUS_F2F08, pmpi_status_f2f08_, pmpi_status_f2f08_);
VB_SPELLINGS(mpi_status_f082f, MPI_STATUS_F082F, pmpi_status_f2f08_, pmpi_status_f2f08_);
VB_NAME(pmpi_status_f082f_, pmpi_status_f2f08_);
