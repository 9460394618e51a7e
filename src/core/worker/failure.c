/* Keeps a worker's failed peers and closed contexts, and ends the operations that they affect. */
#include "core/worker/failure.h"

#include "base/message.h"
#include "core/worker/backlog.h"

struct closed_context {
    struct vb_entry entry;
    struct vb_closure closure;
};

static void note_failure(struct vb_worker *worker, vb_status error)
{
    struct vb_failures *failures = &worker->failures;

    failures->latest = error;
    failures->count++;
    failures->needs_sweep = true;
    atomic_store_explicit(&failures->is_watching, true, memory_order_relaxed);
}

void vb_peer_fail(struct vb_peer *peer, const char *cause)
{
    struct vb_worker *worker = peer->worker;

    if (peer->error)
        return;
    peer->error = VB_ERR_PEER_FAILED;
    peer->rings = &worker->closed_rings;
    peer->eager_budget[VB_TRAFFIC_P2P] = peer->eager_budget[VB_TRAFFIC_COLL] = -1;
    vb_peer_queues_prepare(peer);
    note_failure(worker, peer->error);
    worker->hooks->peer_failed(peer, cause);
}

static struct closed_context *find(struct vb_worker *worker, uint64_t context)
{
    struct vb_header key = {vb_context_without_variant(context), 0};

    return (struct closed_context *)vb_queue_find(&worker->failures.closed_contexts, key);
}

void vb_worker_close_context(struct vb_worker *worker, struct vb_closure closure)
{
    struct closed_context *closed = find(worker, closure.context);

    if (!closed) {
        closed = vb_allocate_or_die(sizeof *closed, "a closed context");
        vb_queue_append(&worker->failures.closed_contexts, &closed->entry,
                        (struct vb_header){closure.context, 0});
    }
    if (closure.is_total || !closed->closure.is_total)
        closed->closure = closure;
    vb_worker_expect_closures(worker);
    note_failure(worker, closure.error);
}

const struct vb_closure *vb_worker_closure_of(struct vb_worker *worker, uint64_t context)
{
    worker->hooks->learn_closures(worker);
    const struct closed_context *closed = find(worker, context);

    return closed ? &closed->closure : NULL;
}

vb_status vb_closed_context_error(struct vb_worker *worker, uint64_t context, enum vb_traffic_class class)
{
    const struct vb_closure *closure = vb_worker_closure_of(worker, context);
    bool is_of_all_members = class == VB_TRAFFIC_COLL && context % VB_CONTEXT_VARIANTS != VB_CONTEXT_SUBGROUP;

    return closure && (closure->is_total || is_of_all_members) ? closure->error : VB_OK;
}

/* The backlog goes first, because a pending operation may have an entry there, which must not outlive it. */
static unsigned end_operations_of(struct vb_peer *peer)
{
    unsigned count = vb_backlog_fail(peer);

    for (struct vb_pending *pending; (pending = (struct vb_pending *)peer->queues->pending.first); count++) {
        pending->fail(peer, pending);
        count += vb_backlog_fail(peer); /* its callback may have started another operation */
    }
    return count + peer->worker->fail_receives(peer);
}

unsigned vb_failures_poll(struct vb_worker *worker)
{
    struct vb_failures *failures = &worker->failures;
    unsigned count = worker->hooks->learn_failures(worker);

    /* A callback that starts another operation with the peer puts it on the list again. */
    for (struct vb_link *link; (link = vb_list_pop(&failures->peers));) {
        struct vb_peer_queues *queues = vb_container_of(link, struct vb_peer_queues, failed_link);

        queues->is_listed_as_failed = false;
        count += end_operations_of(queues->peer);
    }
    if (failures->needs_sweep) {
        failures->needs_sweep = false;
        count += worker->sweep_transfers(worker);
    }
    return count;
}
