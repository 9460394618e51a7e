/* Moves many short runs with one vectored CMA call. The kernel still pins a page for each run, so runs that
 * lie close together are read as one span and then copied out of it. A write cannot do that, since it may not
 * touch the gaps.
 *
 * A rank whose window has failed may reuse its memory before the others know. So a rank announces each copy
 * in the directory and then reads its peer's error there, and the peer stores its error and then reads the
 * announcements. At least one of the two sees the other. */
#include "mpi/one_sided/copied/cma.h"

#include <sys/uio.h>

#include "core/deaths.h"
#include "core/rma/cma.h"
#include "mpi/one_sided/failure.h"

enum {
    RUNS_MAX = 512,
    SPAN_PER_RUN = VB_KIB, /* copying so much costs about as much as pinning a page */
    /* Stays in the L2 cache, and is a multiple of every predefined type's size, the pairs' 6, 12 and 20 too.
     */
    CHUNK = 60 * VB_KIB,
};

/* Too large for a thread's stack. Nothing here waits, so the library's lock guards it. */
static struct {
    struct iovec runs[RUNS_MAX];
    _Alignas(VB_CACHE_LINE) char chunk[CHUNK], values[VB_RMA_RECORDS_MAX], results[VB_RMA_RECORDS_MAX];
} scratch;

/* Collects runs that are all read, or all written, and whose local bytes follow one another. */
struct copier {
    struct vb_peer *peer;
    uint64_t base;      /* of the window, in its process */
    bool may_read_gaps; /* in a dynamic window they need not be mapped */
    bool failed;
    bool writing;
    char *local;
    size_t count, bytes;
    uint64_t low, high;
};

static bool is_in_reach(struct vb_peer *peer)
{
    const struct vb_cma_ops *cma = peer->endpoint->transport->cma;

    return !peer->error && cma && cma->is_allowed(peer->endpoint);
}

/* Returns the error with which that rank has closed its memory, if it has. */
static vb_status begin_copies(const struct vb_win *win, int rank)
{
    atomic_store(&win->self->locks->copying_with, rank + 1);
    return atomic_load(&vb_win_directory(win)[rank].error);
}

static void end_copies(const struct vb_win *win)
{
    atomic_store_explicit(&win->self->locks->copying_with, 0, memory_order_release);
}

bool vb_win_close_to_cma(struct vb_win *win)
{
    struct vb_win_directory_entry *directory = vb_win_directory(win);

    atomic_store(&directory[win->rank].error, win->error);
    for (int rank = 0; rank < win->size; rank++)
        if (atomic_load(&directory[rank].locks.copying_with) == win->rank + 1 &&
            !vb_is_dead(vb_group_member(win->comm->team.group, rank)))
            return false;
    return true;
}

/* The window's creation has tried only each rank's neighbour. */
static struct copier copier_for(const struct vb_win *win, const struct vb_target *target)
{
    struct vb_peer *peer = vb_target_peer(win, target);

    if (!is_in_reach(peer))
        vb_peer_fail(peer,
                     "a rank of a window on one node is out of reach of CMA, though others are not or it "
                     "was not earlier; set VERBENA_SHM_SINGLE_COPY=never");
    return (struct copier){.peer = peer,
                           .base = target->info.key.remote.address,
                           .may_read_gaps = win->flavor != MPI_WIN_FLAVOR_DYNAMIC,
                           .failed = peer->error != VB_OK};
}

static void give_up(struct copier *copier)
{
    copier->failed = true;
    vb_rma_fail_cma(copier->peer);
}

static void copy(struct copier *copier, bool writing, void *local, uint64_t offset, size_t length)
{
    struct vb_endpoint *endpoint = copier->peer->endpoint;

    copier->peer->worker->counters.rma_copies++;
    if (!copier->failed &&
        !endpoint->transport->cma->copy(endpoint, writing, local, copier->base + offset, length))
        give_up(copier);
}

static void read_as_span(struct copier *copier)
{
    char *next = copier->local;

    copy(copier, false, scratch.chunk, copier->low, copier->high - copier->low);
    for (const struct iovec *run = scratch.runs; run < scratch.runs + copier->count; next += run++->iov_len)
        vb_copy(next, scratch.chunk + ((uintptr_t)run->iov_base - copier->base - copier->low), run->iov_len);
}

static void copy_collected(struct copier *copier)
{
    if (copier->count > 1 && !copier->writing && copier->may_read_gaps &&
        copier->high - copier->low <= vb_min(CHUNK, copier->count * SPAN_PER_RUN)) {
        read_as_span(copier);
    } else if (copier->count > 0 && !copier->failed) {
        copier->peer->worker->counters.rma_copies++;
        if (!copier->peer->endpoint->transport->cma->copy_runs(copier->peer->endpoint, copier->writing,
                                                               copier->local, scratch.runs, copier->count))
            give_up(copier);
    }
    copier->count = 0;
}

static void collect_run(struct copier *copier, bool writing, char *local, uint64_t offset, size_t length)
{
    if (copier->count &&
        (copier->count == RUNS_MAX || writing != copier->writing || local != copier->local + copier->bytes))
        copy_collected(copier);
    if (copier->count == 0) {
        copier->writing = writing;
        copier->local = local;
        copier->bytes = copier->high = 0;
        copier->low = UINT64_MAX;
    }
    scratch.runs[copier->count++] = (struct iovec){(void *)(uintptr_t)(copier->base + offset), length};
    copier->bytes += length;
    copier->low = vb_min(copier->low, offset);
    copier->high = vb_max(copier->high, offset + length);
}

static void collect_record(struct copier *copier, bool writing, char *local,
                           const struct vb_rma_record *record)
{
    const struct vb_rma_segment *segment = vb_rma_record_segments(record);

    if (!record->segment_count)
        collect_run(copier, writing, local, record->offset, record->length);
    for (unsigned left = record->segment_count; left > 0; left--, segment++)
        for (uint32_t i = 0; i < segment->count; i++, local += segment->length)
            collect_run(copier, writing, local, segment->offset + i * (uint64_t)segment->stride,
                        segment->length);
}

/* The new values of all records go into `scratch.values` one after the other, so that one call can write
 * them. They fit because the operands fitted the batch. A read first has the collected writes made. */
static void apply_records(struct copier *copier, const struct vb_batch *batch)
{
    char *values = scratch.values, *results = scratch.results;

    vb_rma_for_each_record (record, batch->records, batch->size) {
        if (record->effect == VB_RMA_KEEP) {
            collect_record(copier, false, results, record);
        } else {
            if (record->fetches || record->effect != VB_RMA_REPLACE) {
                collect_record(copier, false, values, record);
                copy_collected(copier);
            }
            if (record->fetches)
                vb_copy(results, values, record->length);
            vb_rma_effect_apply(record->effect, vb_rma_record_kernel(record), values,
                                vb_rma_record_operand(record), record->length);
            collect_record(copier, true, values, record);
            values += record->length;
        }
        results += record->fetches ? record->length : 0;
    }
    copy_collected(copier);
}

static void apply_long_record(struct copier *copier, const struct vb_rma_record *record, const char *operand)
{
    vb_kernel *kernel = vb_rma_record_kernel(record);

    if (!kernel)
        copy(copier, true, (char *)operand, record->offset, record->length);
    for (size_t done = 0; kernel && done < record->length; done += CHUNK) {
        size_t length = vb_min(CHUNK, record->length - done);

        copy(copier, false, scratch.chunk, record->offset + done, length);
        kernel(scratch.chunk, operand + done, scratch.chunk, length);
        copy(copier, true, scratch.chunk, record->offset + done, length);
    }
}

vb_status vb_win_apply_by_cma(struct vb_win *win, struct vb_target *target, const struct vb_batch *batch,
                              const char **results)
{
    struct copier copier = copier_for(win, target);
    vb_status closed = begin_copies(win, target->rank);

    if (!closed && batch->operand)
        apply_long_record(&copier, vb_batch_first_record(batch), batch->operand);
    else if (!closed)
        apply_records(&copier, batch);
    end_copies(win);
    *results = scratch.results;
    return copier.failed ? VB_ERR_PEER_FAILED : closed;
}

bool vb_win_pull_by_cma(struct vb_win *win, struct vb_peer *origin, int rank,
                        const struct vb_rma_record *record, uint64_t address)
{
    char *values = vb_region_locate(&win->region, origin, record->offset, record->length);
    struct copier copier = {.peer = origin, .base = address, .failed = !is_in_reach(origin)};
    vb_kernel *kernel = vb_rma_record_kernel(record);

    if (begin_copies(win, rank))
        copier.failed = true;
    if (!kernel)
        copy(&copier, false, values, 0, record->length);
    for (size_t done = 0; kernel && done < record->length; done += CHUNK) {
        size_t length = vb_min(CHUNK, record->length - done);

        copy(&copier, false, scratch.chunk, done, length);
        if (!copier.failed)
            kernel(values + done, scratch.chunk, values + done, length);
    }
    end_copies(win);
    return !copier.failed;
}

vb_status vb_win_op_copy(struct vb_win *win, struct vb_target *target, const struct vb_win_op *operation)
{
    bool writing = operation->effect == VB_RMA_REPLACE;
    const struct vb_buffer *local = writing ? &operation->origin : &operation->result;
    bool staged = !vb_buffer_is_contiguous(local);
    struct vb_cursor cursor = vb_cursor_at(&operation->target, 0, operation->length);
    struct copier copier = copier_for(win, target);
    vb_status closed = begin_copies(win, target->rank);
    size_t offset = 0;

    for (struct vb_run run;
         !closed && !copier.failed && vb_cursor_next(&cursor, staged ? CHUNK : SIZE_MAX, &run);
         offset += run.length) {
        if (staged && writing)
            vb_pack(local, offset, scratch.chunk, run.length);
        copy(&copier, writing, staged ? scratch.chunk : (char *)vb_buffer_start(local) + offset, run.address,
             run.length);
        if (staged && !writing)
            vb_unpack(local, offset, scratch.chunk, run.length);
    }
    end_copies(win);
    return closed || copier.failed ? vb_win_fail(win, closed ? closed : VB_ERR_PEER_FAILED) : VB_OK;
}
