/* Makes the ranks of a collective call on a file succeed or fail together. */
#include <inttypes.h>

#include "mpi/io/file.h"
#include "op/operator.h"

static vb_status find_least(struct vb_comm *comm, int64_t *values, size_t count)
{
    return vb_team_allreduce(&comm->team, vb_host_buffer(values, count, vb_datatype_predefined(MPI_INT64_T)),
                             vb_op_predefined(MPI_MIN));
}

vb_status vb_file_agree(struct vb_comm *comm, vb_status status)
{
    return vb_team_agree(&comm->team, status, NULL);
}

vb_status vb_file_require_same(struct vb_comm *comm, const char *name, int64_t value)
{
    int64_t ends[] = {value, ~value};
    vb_status status = find_least(comm, ends, 2);

    if (status || ends[0] == ~ends[1])
        return status;
    return vb_fail(MPI_ERR_NOT_SAME,
                   "%s must be the same at all ranks, but is %" PRId64 " at one and %" PRId64 " at another",
                   name, ends[0], ~ends[1]);
}

vb_status vb_file_failure(const struct vb_file *file)
{
    vb_status error = file->comm->team.error;

    return vb_fail(error, "the ranks can no longer use \"%.300s\" together, because %s", file->storage.name,
                   error == VB_ERR_REVOKED ? "its communicator has been revoked" : "one of them has failed");
}
