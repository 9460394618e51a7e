/* The file pointers. The shared one is a word in rank 0's memory, so it needs no second file and no locks. */
#include <inttypes.h>
#include <stdlib.h>

#include "mpi/bodies.h"
#include "mpi/io/access.h"

vb_status vb_shared_pointer_open(struct vb_file *file, MPI_Offset position)
{
    if (file->shared_exposure) {
        file->shared_position = (uint64_t)position;
        vb_memory_expose(file->shared_exposure, &file->shared_position, sizeof file->shared_position,
                         VB_ACCESS_LOCAL_WRITE);
        file->shared_key = file->shared_exposure->key;
        file->shared_key.registered =
            false; /* an adapter's atomics would not mix with those of rank 0's CPU */
    }
    return vb_team_bcast(&file->comm->team, &file->shared_key, sizeof file->shared_key, 0);
}

vb_status vb_shared_pointer_advance(struct vb_file *file, MPI_Offset etypes, MPI_Offset *old)
{
    if (file->comm->rank == 0) {
        vb_progress(); /* a rank 0 that only ever writes still lets the others have their turns */
        *old = (MPI_Offset)file->shared_position;
        file->shared_position += (uint64_t)etypes;
        return VB_OK;
    }
    struct vb_memory_access access = {.action = VB_RDMA_FETCH_ADD, .local = old, .operand = (uint64_t)etypes};
    vb_memory_start(&access, vb_group_peer(file->comm->peers, 0), &file->shared_key);
    return vb_wait(&access.completion);
}

vb_status vb_shared_pointer_advance_in_order(struct vb_file *file, MPI_Offset etypes, MPI_Offset *old)
{
    struct vb_comm *comm = file->comm;
    struct vb_claim claim = {.length = (uint64_t)etypes};
    uint64_t before = 0, all = 0;
    vb_status status = vb_team_allgather(&comm->team, &claim, file->claims, sizeof claim);

    if (status)
        return status;
    for (int rank = 0; rank < comm->size; rank++) {
        before += rank < comm->rank ? file->claims[rank].length : 0;
        all += file->claims[rank].length;
    }
    uint64_t first = file->shared_position;
    if (comm->rank == 0)
        file->shared_position += all;
    status = vb_team_bcast(&comm->team, &first, sizeof first, 0);
    *old = (MPI_Offset)(first + before);
    return status;
}

static vb_status find_end(struct vb_file *file, MPI_Offset *end)
{
    MPI_Offset size = 0;
    vb_status status = vb_mpi_file_get_size(file, &size);

    *end = vb_view_end(&file->view, (uint64_t)size);
    return status;
}

static vb_status seek(struct vb_file *file, MPI_Offset offset, int whence, MPI_Offset *position)
{
    MPI_Offset from = whence == MPI_SEEK_CUR ? *position : 0, to = 0;
    vb_status status = vb_file_require_random_access(file);

    if (status || (whence == MPI_SEEK_END && (status = find_end(file, &from))))
        return status;
    if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR && whence != MPI_SEEK_END)
        return vb_fail(MPI_ERR_ARG, "whence is %d, but must be MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END",
                       whence);
    if (__builtin_add_overflow(from, offset, &to) || to < 0)
        return vb_fail(MPI_ERR_ARG,
                       "offset is %" PRId64 ", which from position %" PRId64 " leads out of the view", offset,
                       from);
    *position = to;
    return VB_OK;
}

vb_status vb_mpi_file_seek(struct vb_file *fh, MPI_Offset offset, int whence)
{
    return seek(fh, offset, whence, &fh->position);
}

vb_status vb_mpi_file_seek_shared(struct vb_file *fh, MPI_Offset offset, int whence)
{
    vb_status status = vb_file_require_same(fh->comm, "offset", offset);

    if (status || (status = vb_file_require_same(fh->comm, "whence", whence)))
        return status;
    if (fh->comm->rank == 0)
        status = seek(fh, offset, whence, (MPI_Offset *)&fh->shared_position);
    return vb_file_agree(fh->comm, status);
}

vb_status vb_mpi_file_get_position(struct vb_file *fh, MPI_Offset *offset)
{
    *offset = fh->position;
    return vb_file_require_random_access(fh);
}

vb_status vb_mpi_file_get_position_shared(struct vb_file *fh, MPI_Offset *offset)
{
    return vb_shared_pointer_advance(fh, 0, offset);
}
