/* Decides who carries out each batch of a copied window.
 *
 * The directory has a *turn* for each pair of ranks: the number of the origin's next batch. Whoever holds the
 * target's accumulate lock, and finds that it is a batch's turn, carries out that batch and advances the
 * turn. So each takes effect once, in order, and atomically with all others. The lock and the turn are in
 * cache lines that only the target touches for as long as it keeps up, so they cost an offer no cache miss.
 */
#include "mpi/one_sided/copied/offer.h"

#include "base/clock.h"
#include "mpi/one_sided/control.h"
#include "mpi/one_sided/copied/cma.h"
#include "mpi/one_sided/failure.h"

enum {
    /* Rough costs of CMA, in nanoseconds. The kernel pins a page for each run. */
    CALL_COST = 1000,
    RUN_COST = 250,
    BYTES_PER_NANOSECOND = 8,
    /* Where ranks outnumber CPUs, it takes about so long for a target to be scheduled. */
    SCHEDULING_TIME = 50 * VB_MICROSECOND,
    LOCK_WAIT_MAX = 50 * VB_MICROSECOND,
    SKIPS_MAX = 1023,
    PREFETCH_MAX = 2 * VB_KIB,
    /* Offers that are taken back stay in the ring until the target polls, and must leave room for messages.
     */
    OFFERED_BYTES_MAX = 48 * VB_KIB,
};

static uint64_t cost_by_cma(const struct vb_batch *batch)
{
    uint64_t cost = 0;

    vb_rma_for_each_record (record, batch->records, batch->size) {
        uint64_t runs = !record->segment_count;

        for (unsigned i = 0; i < record->segment_count; i++)
            runs += vb_rma_record_segments(record)[i].count;
        cost += runs * RUN_COST + record->length / BYTES_PER_NANOSECOND + (record->op ? CALL_COST : 0);
    }
    return batch->atomic ? 2 * cost : cost;
}

/* An origin waits for about as long as doing the work itself would take, so it loses at most half its speed.
 */
static uint64_t patience_for(const struct vb_batch *batch)
{
    return (uint64_t)vb_settings.rma_wait * VB_MICROSECOND + cost_by_cma(batch);
}

/* After a take-back, the offers that remain are taken back too. Offers start again once the target has
 * answered them all, which shows that it polls. So they never pile up at a target that computes. */
static bool is_worth_offering(const struct vb_win *win, struct vb_target *target,
                              const struct vb_batch *batch)
{
    struct vb_batch_queue *queue = &target->queue;

    if (vb_unlikely(queue->takes_back) && (queue->unanswered || vb_batch_oldest(target) != batch))
        return false;
    queue->takes_back = false;
    if (vb_unlikely(queue->skips) && cost_by_cma(batch) < SCHEDULING_TIME)
        return false;
    return vb_settings.rma_wait &&
           (!win->worker->job->oversubscribed || patience_for(batch) >= SCHEDULING_TIME);
}

/* An offer may not wait in the backlog, since the origin could no longer tell when it had left. */
bool vb_offer_send(struct vb_win *win, struct vb_target *target, const struct vb_batch *batch)
{
    struct vb_peer *peer = target->queue.peer;
    struct vb_header header =
        vb_win_header(win, batch->operand ? VB_WIN_PACKET_PULL : VB_WIN_PACKET_BATCH, batch->number);

    if (target->queue.sent_bytes >= OFFERED_BYTES_MAX || !is_worth_offering(win, target, batch) ||
        !vb_list_is_empty(&peer->queues->backlog) ||
        !vb_peer_send(peer, header, VB_PACKET_WINDOW, batch->records, batch->size))
        return false;
    win->worker->counters.rma_packets++;
    return true;
}

/* A target may be slow because it serves many origins. Taking batches back would then slow it down further,
 * so the origin waits for as long as the target's count of batches rises. It first reads that count when half
 * of its patience is gone, by which time most replies have come. */
static bool is_overdue(struct vb_target *target, const struct vb_batch *batch)
{
    struct vb_batch_queue *queue = &target->queue;
    uint64_t now = vb_nanoseconds();

    if (!queue->deadline) {
        queue->has_count = false;
    } else if (now < queue->deadline) {
        return false;
    } else {
        uint32_t count = atomic_load_explicit(&target->locks->batches_applied, memory_order_relaxed);

        if (queue->has_count && count == queue->applied_count)
            return true;
        queue->has_count = true;
        queue->applied_count = count;
    }
    queue->deadline = now + patience_for(batch) / 2;
    return false;
}

/* The target goes first. Otherwise origins that had once begun to take batches back would keep it from the
 * lock, it would decline their offers, and they would take those back too. */
static bool lock_as_origin(struct vb_win_locks *locks)
{
    return !atomic_load_explicit(&locks->wanted_by_target, memory_order_relaxed) &&
           vb_accumulate_lock_if_free(locks);
}

/* A target may poll often and yet never in time, as when it spins on its memory outside the library. So each
 * offer that it misses doubles the number of cheap batches that go by CMA at once, and each reply halves it.
 */
static void note_missed_offer(struct vb_batch_queue *queue)
{
    if (!queue->takes_back)
        queue->skips = queue->penalty = (uint16_t)vb_min(2 * (size_t)queue->penalty + 1, SKIPS_MAX);
    queue->takes_back = true;
}

bool vb_offer_take_back_if_due(struct vb_win *win, struct vb_target *target)
{
    struct vb_batch_queue *queue = &target->queue;
    struct vb_batch *batch = vb_batch_oldest(target);
    bool offered = batch->state == VB_BATCH_SENT, locks = offered || batch->atomic;
    uint32_t *turn = vb_win_turn(win, target->rank, win->rank);
    const char *results = NULL;
    vb_status status = VB_OK;

    if (offered && !queue->takes_back && !is_overdue(target, batch))
        return false;
    if (locks && !lock_as_origin(target->locks))
        return false;
    bool is_applied = offered && *turn != batch->number;
    if (!is_applied) {
        status = vb_win_apply_by_cma(win, target, batch, &results);
        win->worker->counters.rma_batches_by_cma++;
    }
    if (!is_applied && offered) {
        *turn = (batch->number + 1) % VB_BATCH_NUMBERS;
        note_missed_offer(queue);
    } else if (!offered && queue->skips) {
        queue->skips--;
    }
    if (locks)
        vb_accumulate_unlock(target->locks);
    if (is_applied && batch->fetched) /* its reply is in the ring */
        return false;
    if (vb_unlikely(status != VB_OK)) /* the window's task ends it, and those after it */
        vb_win_note_failure(win, status);
    else
        vb_batch_finish(win, target, batch, results, VB_OK);
    return true;
}

void vb_offer_on_declined(struct vb_target *target)
{
    target->queue.unanswered--;
    target->queue.takes_back = true;
}

/* A holder waits for nobody, but may have lost its CPU. */
static bool lock_as_target(struct vb_win_locks *locks)
{
    bool locked = vb_accumulate_trylock(locks);

    if (vb_likely(locked))
        return true;
    atomic_store_explicit(&locks->wanted_by_target, true, memory_order_relaxed);
    for (uint64_t end = vb_nanoseconds() + LOCK_WAIT_MAX; !locked && vb_nanoseconds() < end; vb_cpu_relax())
        locked = vb_accumulate_lock_if_free(locks);
    atomic_store_explicit(&locks->wanted_by_target, false, memory_order_relaxed);
    return locked;
}

/* Each record says where the next begins, so without this their cache misses would come one after the other.
 */
static size_t prefetch_and_count_results(const struct vb_packet *packet)
{
    size_t fetched = 0;

    for (size_t at = VB_CACHE_LINE; at < vb_min(packet->length, PREFETCH_MAX); at += VB_CACHE_LINE)
        __builtin_prefetch((const char *)packet->payload + at);
    vb_rma_for_each_record (record, packet->payload, packet->length)
        fetched += record->fetches ? record->length : 0;
    return fetched;
}

/* A reply with values must be in the ring before this rank goes back to computing, because nobody else could
 * supply them. So without room for it the batch is declined. */
static bool apply_and_reply(struct vb_win *win, struct vb_peer *origin, uint32_t number,
                            const struct vb_packet *packet, size_t fetched)
{
    char *results = vb_list_is_empty(&origin->queues->backlog) ? vb_peer_reserve(origin, fetched) : NULL;

    if (!results)
        return false;
    vb_rma_apply(origin, &win->region, packet->payload, packet->length, results);
    origin->endpoint->transport->commit(origin->endpoint, vb_win_header(win, VB_WIN_PACKET_APPLIED, number),
                                        VB_PACKET_WINDOW, fetched);
    return true;
}

static bool pull_and_reply(struct vb_win *win, struct vb_peer *origin, int rank, uint32_t number,
                           const struct vb_offer_pull *pull)
{
    if (!vb_win_pull_by_cma(win, origin, rank, &pull->record, pull->address))
        return false;
    vb_packet_post(origin, vb_win_header(win, VB_WIN_PACKET_APPLIED, number), VB_PACKET_WINDOW, NULL, 0);
    return true;
}

void vb_offer_on_arrival(struct vb_win *win, struct vb_peer *origin, int rank, uint32_t number,
                         const struct vb_packet *packet, bool pulls)
{
    struct vb_win_locks *locks = win->self->locks;
    uint32_t *turn = vb_win_turn(win, win->rank, rank);
    size_t fetched = prefetch_and_count_results(packet);
    bool applied = false;

    if (lock_as_target(locks)) {
        applied = *turn == number && (pulls ? pull_and_reply(win, origin, rank, number, packet->payload)
                                            : apply_and_reply(win, origin, number, packet, fetched));
        if (applied) {
            *turn = (number + 1) % VB_BATCH_NUMBERS;
            atomic_store_explicit(&locks->batches_applied,
                                  atomic_load_explicit(&locks->batches_applied, memory_order_relaxed) + 1,
                                  memory_order_relaxed);
        }
        vb_accumulate_unlock(locks);
    }
    if (applied)
        win->worker->counters.rma_packets++;
    else
        vb_win_send_numbered(win, rank, VB_WIN_PACKET_DECLINED, number, NULL, 0);
}
