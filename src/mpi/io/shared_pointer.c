/* Allocates and advances the shared file pointer. It is in memory, so it needs no second file and no file
 * locks. */
#include "mpi/io/shared_pointer.h"

#include <stdlib.h>

#include "base/settings.h"
#include "core/progress_thread.h"
#include "mpi/io/file.h"
#include "op/operator.h"

/* It may outlive its file. */
struct vb_served_word {
    struct vb_region region;
    _Atomic uint64_t word;
};

/* Collective. Leaves `word` NULL at every rank unless all could map it. */
static vb_status try_shared_memory(struct vb_shared_pointer *pointer, struct vb_comm *comm)
{
    struct vb_segment *segment = &pointer->segment;
    struct vb_segment_name name = {0};

    if (comm->rank == 0 && vb_settings.transports & VB_ALLOW_SHM &&
        vb_segment_create(sizeof *pointer->word, segment) == VB_OK)
        name = segment->name;
    vb_status status = vb_team_bcast(&comm->team, &name, sizeof name, 0);
    if (status || !name.size)
        return status;

    bool mapped = comm->rank == 0 || vb_segment_attach(&name, segment) == VB_OK;
    status = vb_team_allreduce(&comm->team, vb_host_buffer(&mapped, 1, vb_datatype_predefined(MPI_C_BOOL)),
                               vb_op_predefined(MPI_LAND));
    vb_segment_seal(segment);
    if (status || !mapped)
        vb_segment_detach(segment);
    pointer->word = segment->base;
    return status;
}

static vb_status start_serving(struct vb_shared_pointer *pointer)
{
    struct vb_served_word *served = malloc(sizeof *served);

    if (!served)
        return vb_fail_no_memory("a file's shared pointer");
    vb_status status = vb_background_begin(vb_default_worker());
    if (status) {
        vb_background_end(vb_default_worker());
        free(served);
        return status;
    }
    atomic_init(&served->word, atomic_load(pointer->word));
    pointer->word = &served->word;
    vb_region_register(vb_default_worker(), &served->region, (void *)pointer->word, sizeof *pointer->word,
                       VB_ACCESS_LOCAL_WRITE);
    pointer->served = served;
    pointer->key = served->region.key;
    return VB_OK;
}

vb_status vb_shared_pointer_open(struct vb_file *file, MPI_Offset position)
{
    struct vb_shared_pointer *pointer = &file->shared_pointer;
    struct vb_comm *comm = file->comm;
    vb_status status = comm->size > 1 && file->node_count == 1 ? try_shared_memory(pointer, comm) : VB_OK;

    if (status)
        return status;
    bool served = comm->size > 1 && !pointer->word;
    if (comm->rank == 0) {
        if (!pointer->word)
            pointer->word = &pointer->private_word;
        vb_shared_pointer_set(pointer, position);
        status = served ? start_serving(pointer) : VB_OK;
    }
    status = vb_file_agree(comm, status);
    return status || !served ? status : vb_team_bcast(&comm->team, &pointer->key, sizeof pointer->key, 0);
}

/* A rank that has not heard of the file's failure may send a request at any later time, so the word then
 * stays for good. */
void vb_shared_pointer_close(struct vb_file *file)
{
    struct vb_shared_pointer *pointer = &file->shared_pointer;

    vb_segment_detach(&pointer->segment);
    if (!pointer->served)
        return;
    vb_background_end(vb_default_worker());
    if (file->comm->team.error)
        return;
    vb_region_deregister(&pointer->served->region);
    free(pointer->served);
}

/* Rank 0 carries out the update under the library's lock, which it also holds for its own use of the word. */
static vb_status fetch_and_add(struct vb_peer *peer, const struct vb_rkey *key, MPI_Offset etypes,
                               MPI_Offset *old)
{
    struct vb_datatype *type = vb_datatype_predefined(MPI_OFFSET);
    struct vb_buffer operand = vb_host_buffer(&etypes, 1, type), word = vb_host_buffer(NULL, 1, type),
                     result = vb_host_buffer(old, 1, type);
    struct vb_rma_update update = {.effect = VB_RMA_REDUCE,
                                   .op = vb_op_predefined(MPI_SUM),
                                   .operand = &operand,
                                   .target = &word,
                                   .result = &result,
                                   .length = type->size,
                                   .unit = type->size};
    struct vb_rma_op fetch = {0};

    vb_rma_send_update(&update, 0, peer, key, &fetch);
    vb_status status = vb_wait(peer->worker, &fetch.completion);
    return status ? vb_fail(status, "rank 0, which holds the shared file pointer, has failed") : VB_OK;
}

vb_status vb_shared_pointer_advance(struct vb_file *file, MPI_Offset etypes, MPI_Offset *old)
{
    struct vb_shared_pointer *pointer = &file->shared_pointer;

    /* A program may loop until the pointer has moved, and the other ranks' requests need progress. */
    if (pointer->word)
        vb_progress(vb_default_worker());
    if (file->comm->team.error)
        return vb_file_failure(file);
    if (!pointer->word)
        return fetch_and_add(vb_group_peer(file->comm->peers, 0), &pointer->key, etypes, old);
    *old = (MPI_Offset)atomic_fetch_add(pointer->word, (uint64_t)etypes);
    return VB_OK;
}

/* Rank 0 has the total only once every rank has entered the call, and so has ended its earlier accesses. */
vb_status vb_shared_pointer_advance_in_order(struct vb_file *file, MPI_Offset etypes, MPI_Offset *old)
{
    struct vb_team *team = &file->comm->team;
    struct vb_datatype *type = vb_datatype_predefined(MPI_UINT64_T);
    uint64_t so_far = (uint64_t)etypes, all = (uint64_t)etypes;
    vb_status status = vb_team_scan(team, vb_host_buffer(&so_far, 1, type), vb_op_predefined(MPI_SUM));

    if (status ||
        (status = vb_team_allreduce(team, vb_host_buffer(&all, 1, type), vb_op_predefined(MPI_SUM))))
        return status;
    uint64_t first = file->comm->rank == 0 ? atomic_fetch_add(file->shared_pointer.word, all) : 0;
    status = vb_team_bcast(team, &first, sizeof first, 0);
    *old = (MPI_Offset)(first + so_far - (uint64_t)etypes);
    return status;
}
