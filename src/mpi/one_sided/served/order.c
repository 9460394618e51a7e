/* Tracks which bytes of a target the unfinished operations touch, and holds back an operation that could
 * overtake one of them. Batches keep their order, and an RDMA write within the transport's `ordered_limit`
 * takes effect before whatever follows it. That leaves three hazards:
 *
 * - A batch or another packet takes effect only when the target polls, and a batch perhaps later still. So a
 *   later read or write can overtake it.
 * - A read, by RDMA or by packets, can fetch its bytes after a later write has changed them.
 * - RDMA that is striped over several rails is not ordered with anything.
 *
 * The ranges may cover more than was touched, which at worst costs a needless flush. They are cleared when
 * the next operation finds that the operations which they stand for have completed. */
#include "mpi/one_sided/served/order.h"

#include "base/message.h"
#include "mpi/one_sided/epoch.h"
#include "mpi/one_sided/fragment.h"

/* Up to PACKETS_MAX bytes, sending a put or get as packets costs less than a flush. */
enum { RANGES_MAX = 8, PACKETS_MAX = 64 * VB_KIB };

struct range_set {
    unsigned count;
    struct vb_byte_range ranges[RANGES_MAX];
};

/* Allocated on first need: a target that only sees short puts and gets has none. */
struct vb_order_hazards {
    struct range_set packets, striped_writes;
};

static bool overlap(struct vb_byte_range a, struct vb_byte_range b)
{
    return a.start < b.end && b.start < a.end;
}

static void widen(struct vb_byte_range *range, struct vb_byte_range by)
{
    range->start = range->end ? vb_min(range->start, by.start) : by.start;
    range->end = vb_max(range->end, by.end);
}

static uint64_t gap_between(struct vb_byte_range a, struct vb_byte_range b)
{
    uint64_t first_end = vb_min(a.end, b.end), last_start = vb_max(a.start, b.start);

    return last_start > first_end ? last_start - first_end : 0;
}

static bool set_overlaps(const struct range_set *set, struct vb_byte_range range)
{
    for (unsigned i = 0; i < set->count; i++)
        if (overlap(set->ranges[i], range))
            return true;
    return false;
}

/* A full set widens its nearest range. */
static void set_add(struct range_set *set, struct vb_byte_range range)
{
    struct vb_byte_range *nearest = set->ranges;
    uint64_t least = UINT64_MAX;

    for (unsigned i = 0; i < set->count && least > 0; i++) {
        uint64_t gap = gap_between(set->ranges[i], range);
        if (gap < least) {
            least = gap;
            nearest = &set->ranges[i];
        }
    }
    if (least > 0 && set->count < RANGES_MAX)
        set->ranges[set->count++] = range;
    else
        widen(nearest, range);
}

static struct vb_order_hazards *hazards_of(struct vb_target *target)
{
    if (!target->hazards) {
        target->hazards = vb_allocate_or_die(sizeof *target->hazards, "a one-sided operation");
        *target->hazards = (struct vb_order_hazards){0};
    }
    return target->hazards;
}

static void forget_completed(struct vb_target *target, const struct vb_peer *peer)
{
    if (!vb_list_is_empty(&target->queue.batches))
        return;
    bool idle = vb_list_is_empty(&target->fragments),
         flushed = idle && !vb_rma_needs_flush(&target->scope, peer);

    if (idle)
        target->read_range = (struct vb_byte_range){0};
    if (flushed)
        target->written_range = (struct vb_byte_range){0};
    if (target->hazards && flushed)
        target->hazards->striped_writes.count = 0;
    if (target->hazards && vb_rma_requests_are_done(&target->scope, peer))
        target->hazards->packets.count = 0;
}

static bool may_be_striped(const struct vb_win *win, const struct vb_target *target,
                           const struct vb_win_op *operation)
{
    if (operation->in_packets || operation->length <= VB_ORDERED_RDMA_MIN)
        return false;
    size_t limit = vb_target_peer(win, target)->endpoint->limits->ordered_limit;
    return limit && operation->length > limit;
}

static vb_status await_reads(struct vb_win *win, const struct vb_target *target, struct vb_byte_range range)
{
    for (const struct vb_link *link = target->fragments.last; link; link = link->previous) {
        const struct vb_win_fragment *fragment = (const struct vb_win_fragment *)link;
        if (overlap(fragment->read_range, range))
            return vb_target_await(win, target, fragment->number);
    }
    return VB_OK;
}

/* In an active-target epoch the target polls when it ends the epoch, and a flush would interrupt it. */
static bool prefers_packets_to_waiting(const struct vb_win *win, const struct vb_win_op *operation)
{
    return operation->length <= PACKETS_MAX || vb_win_is_in_active_epoch(win);
}

vb_status vb_order_enforce(struct vb_win *win, struct vb_target *target, struct vb_win_op *operation)
{
    struct vb_byte_range range = operation->range;
    const struct vb_peer *peer = vb_target_peer(win, target);
    vb_status status = VB_OK;
    bool flush = false;

    forget_completed(target, peer);
    if (target->hazards) {
        if (!operation->in_packets && set_overlaps(&target->hazards->packets, range)) {
            operation->in_packets = prefers_packets_to_waiting(win, operation);
            flush = !operation->in_packets;
        }
        flush |= set_overlaps(&target->hazards->striped_writes, range);
    }
    if (flush || (may_be_striped(win, target, operation) && overlap(target->written_range, range))) {
        status = vb_target_complete(win, target, true);
        forget_completed(target, peer);
    } else if (operation->effect != VB_RMA_KEEP && overlap(target->read_range, range)) {
        status = await_reads(win, target, range);
    }
    return status;
}

void vb_order_record_packets(struct vb_target *target, struct vb_byte_range range)
{
    set_add(&hazards_of(target)->packets, range);
}

void vb_order_record(struct vb_win *win, struct vb_target *target, const struct vb_win_op *operation)
{
    if (operation->in_packets) {
        vb_order_record_packets(target, operation->range);
    } else if (operation->effect == VB_RMA_KEEP) {
        widen(&target->read_range, operation->range);
    } else {
        widen(&target->written_range, operation->range);
        if (may_be_striped(win, target, operation))
            set_add(&hazards_of(target)->striped_writes, operation->range);
    }
}
