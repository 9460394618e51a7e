/* Reading and writing the fields of a status. */
#include "core/request.h"
#include "mpi/bodies.h"

vb_status vb_mpi_get_count(const MPI_Status *status, struct vb_datatype *datatype, MPI_Count *count)
{
    size_t bytes = vb_status_bytes(status), size = datatype->size;

    if (size == 0)
        *count = bytes ? MPI_UNDEFINED : 0;
    else
        *count = bytes % size ? MPI_UNDEFINED : (MPI_Count)(bytes / size);
    return VB_OK;
}

vb_status vb_mpi_test_cancelled(const MPI_Status *status, int *flag)
{
    *flag = vb_status_is_cancelled(status);
    return VB_OK;
}

vb_status vb_mpi_status_set_cancelled(MPI_Status *status, int flag)
{
    vb_status_set_cancelled(status, flag);
    return VB_OK;
}

vb_status vb_mpi_status_get_source(const MPI_Status *status, int *source)
{
    *source = status->MPI_SOURCE;
    return VB_OK;
}

vb_status vb_mpi_status_set_source(MPI_Status *status, int source)
{
    status->MPI_SOURCE = source;
    return VB_OK;
}

vb_status vb_mpi_status_get_tag(const MPI_Status *status, int *tag)
{
    *tag = status->MPI_TAG;
    return VB_OK;
}

vb_status vb_mpi_status_set_tag(MPI_Status *status, int tag)
{
    status->MPI_TAG = tag;
    return VB_OK;
}

vb_status vb_mpi_status_get_error(const MPI_Status *status, int *error)
{
    *error = status->MPI_ERROR;
    return VB_OK;
}

vb_status vb_mpi_status_set_error(MPI_Status *status, int error)
{
    status->MPI_ERROR = error;
    return VB_OK;
}
