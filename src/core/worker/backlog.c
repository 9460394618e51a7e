/* Keeps what a transport had no room for, and pushes it out in order. */
#include "core/worker/backlog.h"

#include <stdlib.h>

#include "base/assert.h"
#include "base/copy.h"

/* A sender polls at least once in this many bytes, and so hears when its receiver throttles it. */
enum { EAGER_BUDGET = 256 * VB_KIB };

struct queued_packet {
    struct vb_outgoing outgoing;
    struct vb_header header;
    unsigned kind;
    size_t length;
    char payload[];
};

/* rand() belongs to the program. */
bool vb_inject_draw(struct vb_worker *worker)
{
    return rand_r(&worker->random_state) % 100 < vb_settings.inject_again;
}

/* The short path has no test for injected faults. A budget that runs out early has the same effect. */
void vb_eager_budget_renew(struct vb_peer *peer)
{
    struct vb_worker *worker = peer->worker;
    int32_t budget = vb_inject_again(worker) ? rand_r(&worker->random_state) % VB_KIB : EAGER_BUDGET;

    vb_assert(vb_list_is_empty(&peer->queues->backlog));
    for (unsigned class = 0; class < VB_TRAFFIC_CLASSES; class ++)
        peer->eager_budget[class] =
            peer->throttled[class] || peer->error || !peer->is_connected ? -1 : budget;
}

static void mark_backlogged(struct vb_peer *peer)
{
    if (peer->backlogged)
        return;
    peer->backlogged = true;
    peer->eager_budget[VB_TRAFFIC_P2P] = peer->eager_budget[VB_TRAFFIC_COLL] = -1;
    vb_list_append(&peer->worker->backlogged_peers, &peer->queues->backlogged_link);
    if (peer->is_released && !peer->error)
        peer->worker->hooks->reconnect(peer);
}

static void unmark_backlogged(struct vb_peer *peer)
{
    peer->backlogged = false;
    vb_list_remove(&peer->worker->backlogged_peers, &peer->queues->backlogged_link);
    vb_eager_budget_renew(peer);
}

void vb_backlog_defer(struct vb_peer *peer, struct vb_outgoing *outgoing)
{
    vb_assert(vb_lock_is_held(&peer->worker->lock));
    vb_list_append(&vb_peer_queues(peer)->backlog, &outgoing->link);
    mark_backlogged(peer);
}

void vb_backlog_submit(struct vb_peer *peer, struct vb_outgoing *outgoing)
{
    bool first = vb_list_is_empty(&peer->queues->backlog);

    vb_assert(vb_lock_is_held(&peer->worker->lock));
    vb_list_append(&vb_peer_queues(peer)->backlog, &outgoing->link);
    if (first && !(peer->is_connected && outgoing->ops->push(peer, outgoing)))
        mark_backlogged(peer);
}

/* A fragment counts as progress, or the sender of a very long message would think itself idle and sleep. */
bool vb_backlogs_retry(struct vb_worker *worker)
{
    uint64_t fragments_before = worker->counters.pieces_sent;
    bool pushed = false;

    vb_list_for_each (link, &worker->backlogged_peers) {
        struct vb_peer *peer = vb_container_of(link, struct vb_peer_queues, backlogged_link)->peer;
        struct vb_outgoing *next;

        while ((next = (struct vb_outgoing *)peer->queues->backlog.first) && peer->is_connected &&
               next->ops->push(peer, next))
            pushed = true;
        if (!next)
            unmark_backlogged(peer);
    }
    return pushed || worker->counters.pieces_sent != fragments_before;
}

unsigned vb_backlog_fail(struct vb_peer *peer)
{
    unsigned count = 0;

    for (struct vb_outgoing *next; (next = (struct vb_outgoing *)vb_list_pop(&peer->queues->backlog));
         count++)
        if (next->ops->fail)
            next->ops->fail(peer, next);
    if (peer->backlogged)
        unmark_backlogged(peer);
    return count;
}

static void free_queued(struct vb_peer *peer, struct vb_outgoing *outgoing)
{
    if (peer->queues->last_urgent == &outgoing->link)
        peer->queues->last_urgent = NULL;
    free(outgoing);
}

static bool push_queued(struct vb_peer *peer, struct vb_outgoing *outgoing)
{
    const struct queued_packet *queued = (struct queued_packet *)outgoing;

    vb_assert(!peer->queues->last_urgent == !vb_packet_is_urgent(queued->kind));
    if (!vb_peer_send(peer, queued->header, queued->kind, queued->payload, queued->length))
        return false;
    vb_backlog_remove(peer, outgoing);
    free_queued(peer, outgoing);
    return true;
}

static const struct vb_outgoing_ops queued_ops = {push_queued, free_queued};

void vb_packet_post(struct vb_peer *peer, struct vb_header header, unsigned kind, const void *payload,
                    size_t length)
{
    bool urgent = vb_packet_is_urgent(kind);
    struct vb_link *previous = urgent ? peer->queues->last_urgent : peer->queues->backlog.last;

    vb_assert(vb_lock_is_held(&peer->worker->lock) && length <= peer->endpoint->limits->max_payload);
    if (!previous && vb_peer_send(peer, header, kind, payload, length))
        return;
    struct queued_packet *queued = vb_allocate_or_die(sizeof *queued + length, "a packet that must wait");

    *queued = (struct queued_packet){{.ops = &queued_ops}, header, kind, length};
    vb_copy(queued->payload, payload, length);
    vb_list_insert_after(&vb_peer_queues(peer)->backlog, previous, &queued->outgoing.link);
    if (urgent)
        peer->queues->last_urgent = &queued->outgoing.link;
    mark_backlogged(peer);
}
