/* Carries out a put or get as reads and writes of core/rma: one for each run of the target datatype. */
#include "mpi/one_sided/served/rdma.h"

#include "base/message.h"
#include "mpi/one_sided/dynamic.h"
#include "mpi/one_sided/failure.h"
#include "mpi/one_sided/fragment.h"
#include "mpi/one_sided/served/order.h"

enum { STAGED_FRAGMENT_MAX = 256 * VB_KIB };

/* The local side of an iteration over the target's runs. */
struct walk {
    enum vb_rdma_action action;
    struct vb_buffer local;
    size_t local_offset;
    struct vb_request *request;
};

static void start_fragment(struct vb_win *win, struct vb_target *target, struct walk *walk,
                           const struct vb_attached_region *region, struct vb_run run)
{
    struct vb_win_fragment *fragment = vb_win_fragment_new(win, target, walk->request);
    bool writing = walk->action == VB_RDMA_WRITE;
    struct vb_byte_range range = {run.address, run.address + run.length};

    if (!writing)
        fragment->read_range = range;
    fragment->rma.action = walk->action;
    fragment->rma.offset = run.address - region->start;
    fragment->rma.length = run.length;
    if (vb_buffer_is_contiguous(&walk->local)) {
        fragment->rma.local = (char *)vb_buffer_start(&walk->local) + walk->local_offset;
    } else {
        fragment->rma.local = vb_win_fragment_stage(fragment);
        if (writing)
            vb_pack(&walk->local, walk->local_offset, fragment->staging, run.length);
        else
            vb_win_fragment_set_result(fragment, &walk->local, walk->local_offset);
    }
    walk->local_offset += run.length;
    win->worker->counters.rma_copies++;
    if (!vb_rma_start(&fragment->rma, vb_target_peer(win, target), &region->key) && writing)
        vb_order_record_packets(target, range);
}

/* It is short enough to need no registration, and so cannot fall back to packets. */
void vb_win_write_copy(struct vb_win *win, struct vb_target *target, uint64_t offset, const void *data,
                       size_t length)
{
    struct vb_win_fragment *fragment = vb_win_fragment_new(win, target, NULL);

    fragment->rma.action = VB_RDMA_WRITE;
    fragment->rma.offset = offset;
    fragment->rma.length = length;
    fragment->rma.local = memcpy(vb_win_fragment_stage(fragment), data, length);
    win->worker->counters.rma_copies++;
    vb_rma_start(&fragment->rma, vb_target_peer(win, target), &target->info.key);
}

/* The range was found attached when the operation was issued, but the origin may have waited since. */
static vb_status find_region(struct vb_win *win, struct vb_target *target, uint64_t address,
                             struct vb_attached_region *region)
{
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC && !vb_dynamic_find(win, target, address, region) &&
        !win->error)
        vb_fatal("rank %d of a window has detached memory that is being accessed", target->rank);
    return vb_win_check(win);
}

/* In a dynamic window a run may span regions that were attached separately, and then takes a fragment for
 * each. */
vb_status vb_win_op_start_rdma(struct vb_win *win, struct vb_target *target,
                               const struct vb_win_op *operation)
{
    bool reading = operation->effect == VB_RMA_KEEP;
    struct walk walk = {.action = reading ? VB_RDMA_READ : VB_RDMA_WRITE,
                        .local = reading ? operation->result : operation->origin,
                        .request = operation->request};
    struct vb_cursor cursor = vb_cursor_at(&operation->target, 0, operation->length);
    size_t limit = vb_buffer_is_contiguous(&walk.local) ? SIZE_MAX : STAGED_FRAGMENT_MAX;
    struct vb_attached_region region = {.key = target->info.key};

    for (struct vb_run run; vb_cursor_next(&cursor, limit, &run);) {
        while (run.length > 0) {
            vb_win_throttle(win);
            vb_status status = find_region(win, target, run.address, &region);
            if (status != VB_OK)
                return status;
            size_t length = vb_min(run.length, region.start + region.key.length - run.address);
            start_fragment(win, target, &walk, &region, (struct vb_run){run.address, length});
            run = (struct vb_run){run.address + length, run.length - length};
        }
    }
    return VB_OK;
}
