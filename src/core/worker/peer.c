/* Makes and frees peers. */
#include "core/worker/peer.h"

#include <stdlib.h>

#include "base/assert.h"
#include "base/events.h"
#include "base/settings.h"
#include "core/worker/backlog.h"

void vb_peer_set_throttled(struct vb_peer *peer, enum vb_traffic_class class, bool throttled)
{
    bool nothing_may_be_unexpected = class == VB_TRAFFIC_P2P && vb_settings.unexpected_limit == 0;

    peer->throttled[class] = throttled                   ? VB_THROTTLE_ALL
                             : nothing_may_be_unexpected ? VB_THROTTLE_UNLESS_EMPTY
                                                         : VB_THROTTLE_NONE;
    peer->eager_budget[class] = -1;
}

static enum vb_outcome refuse_packet(VB_UNUSED struct vb_endpoint *endpoint,
                                     VB_UNUSED struct vb_header header, VB_UNUSED unsigned kind,
                                     VB_UNUSED const void *payload, VB_UNUSED size_t length)
{
    return VB_AGAIN;
}

static bool is_over(VB_UNUSED struct vb_endpoint *endpoint)
{
    return true;
}

/* Its limits are those that every transport meets. Backlogs are not pushed to it, so of the data path it
 * needs only `send`. A process of another job keeps it only if it has died before its first use. */
static struct vb_endpoint stand_in = {
    .transport = &(const struct vb_transport){.name = "none",
                                              .has_left = is_over,
                                              .has_delivered = is_over,
                                              .disconnect = is_over,
                                              .send = refuse_packet},
    .limits = &(const struct vb_limits){.max_payload = VB_PAYLOAD_MIN, .ordered_limit = VB_ORDERED_RDMA_MIN},
};

struct vb_peer *vb_peer_new(struct vb_worker *worker, uint32_t index)
{
    struct vb_peer *peer = vb_allocate_or_die(sizeof *peer, "a peer");

    vb_assert(index < worker->peer_count && !worker->peers[index]);
    peer->endpoint = &stand_in;
    peer->rings = &worker->closed_rings;
    peer->worker = worker;
    peer->queues = &worker->idle_queues;
    peer->index = index;
    for (unsigned class = 0; class < VB_TRAFFIC_CLASSES; class ++)
        vb_peer_set_throttled(peer, class, false);
    return worker->peers[index] = peer;
}

void vb_peer_attach(struct vb_peer *peer, struct vb_endpoint *endpoint)
{
    const struct vb_limits *limits = endpoint->limits;
    struct vb_worker *worker = peer->worker;

    vb_assert(!peer->is_connected && endpoint->interface->worker == worker);
    endpoint->peer = peer;
    peer->endpoint = endpoint;
    if (endpoint->rings && limits->eager_limit >= VB_RING_INLINE && !peer->error)
        peer->rings = endpoint->rings;
    peer->is_connected = true;
    peer->is_self = vb_process_equal(endpoint->process, worker->job->self);
    peer->shares_memory = endpoint->rings;
    peer->short_limit = (uint32_t)vb_min(limits->max_payload, limits->eager_limit);
    if (!peer->backlogged)
        vb_eager_budget_renew(peer);
    if (!peer->is_released) {
        worker->counters.peers++;
        vb_event_raise(VB_EVENT_PEER_CONNECTED, (int)endpoint->process.rank, (int)peer->index);
    }
    peer->is_released = false;
}

/* A throttle is lifted by a packet, which needs both ends to know each other even if one is about to exit. */
static bool is_idle(const struct vb_peer *peer)
{
    const struct vb_peer_queues *queues = peer->queues;

    return !peer->backlogged && !peer->error && vb_list_is_empty(&queues->pending) &&
           !queues->partial_receive && !queues->partial_unexpected &&
           peer->throttled[VB_TRAFFIC_P2P] != VB_THROTTLE_ALL &&
           peer->throttled[VB_TRAFFIC_COLL] != VB_THROTTLE_ALL;
}

/* Windows and plans have drawn conclusions from the peer's transport and its limits, so the stand-in of a
 * released peer gives the same answers. Only one transport releases endpoints. */
bool vb_peer_release(struct vb_peer *peer)
{
    struct vb_worker *worker = peer->worker;
    const struct vb_endpoint *endpoint = peer->endpoint;

    if (!is_idle(peer))
        return false;
    vb_assert(peer->is_connected && !endpoint->rings &&
              (!worker->released.interface || worker->released.interface == endpoint->interface));
    worker->released_transport = (struct vb_transport){endpoint->transport->name, .send = refuse_packet,
                                                       .rdma = endpoint->transport->rdma};
    worker->released =
        (struct vb_endpoint){&worker->released_transport, endpoint->limits, .interface = endpoint->interface};
    peer->endpoint = &worker->released;
    peer->is_connected = false;
    peer->is_released = true;
    peer->eager_budget[VB_TRAFFIC_P2P] = peer->eager_budget[VB_TRAFFIC_COLL] = -1;
    return true;
}

void vb_peer_free(struct vb_peer *peer)
{
    struct vb_worker *worker = peer->worker;

    vb_assert(!peer->backlogged && !vb_queue_oldest(&peer->queues->coll_unexpected));
    worker->peers[peer->index] = NULL;
    if (peer->queues->peer)
        vb_peer_queues_free(peer);
    free(peer);
}
