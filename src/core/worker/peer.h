/* A peer: what one worker knows of one process that it communicates with. Every operation that waits for
 * that process can be found from here, so that all can be ended if it fails. */
#pragma once

#include "core/worker/packet.h"
#include "core/worker/peer_queues.h"
#include "transport/ring.h"

/* Which messages must use the rendezvous, however short they are. */
enum vb_throttle { VB_THROTTLE_NONE, VB_THROTTLE_UNLESS_EMPTY, VB_THROTTLE_ALL };

/* One stays for every process that a rank has ever talked to, so it is kept within 64 bytes of the heap. */
struct vb_peer {
    struct vb_endpoint *endpoint; /* until the peer is connected, a stand-in that has no room */
    struct vb_ring_pair *rings;   /* the endpoint's, or a pair that stays closed */
    /* Bytes that may be sent eagerly before the sender must poll for THROTTLE packets. It is negative while
     * the peer is not connected, has a backlog, has throttled us or has failed, so one test guards the short
     * path. */
    int32_t eager_budget[VB_TRAFFIC_CLASSES];
    struct vb_worker *worker;
    struct vb_peer_queues *queues;
    uint32_t short_limit; /* the longest message that goes as one packet */
    uint32_t index;
    vb_status error;                       /* VB_ERR_PEER_FAILED once it has failed */
    uint8_t throttled[VB_TRAFFIC_CLASSES]; /* enum vb_throttle, for our sends */
    uint8_t throttling;    /* a bit for each class in which we have asked it to stop sending eagerly */
    bool is_connected : 1; /* its address has come, or it has connected to us */
    bool is_released : 1;  /* it has been connected, and is connected again when something is sent to it */
    bool is_self : 1;
    bool shares_memory : 1; /* it is on this node, and is reached through shared memory */
    bool backlogged : 1;    /* it is on the worker's list of such peers */
};

_Static_assert(sizeof(struct vb_peer) + sizeof(size_t) <= 64, "a peer and malloc's header fit 64 bytes");

VB_INLINE struct vb_peer_queues *vb_peer_queues(struct vb_peer *peer)
{
    return vb_likely(peer->queues->peer && !peer->error) ? peer->queues : vb_peer_queues_prepare(peer);
}

static inline bool vb_peer_is_throttling(const struct vb_peer *peer, enum vb_traffic_class class)
{
    return peer->throttling >> class & 1;
}

/* An operation that cannot end until the peer does something, such as a rendezvous or an emulated read. */
struct vb_pending {
    struct vb_link link;
    /* Called when the peer has failed. Takes the operation off the list and ends it with the peer's error,
     * or leaves that to a transport that has yet to hand back its buffer. */
    void (*fail)(struct vb_peer *, struct vb_pending *);
};

static inline void vb_pending_add(struct vb_peer *peer, struct vb_pending *pending,
                                  void (*fail)(struct vb_peer *, struct vb_pending *))
{
    pending->fail = fail;
    vb_list_append(&vb_peer_queues(peer)->pending, &pending->link);
}

static inline void vb_pending_remove(struct vb_peer *peer, struct vb_pending *pending)
{
    vb_list_remove(&peer->queues->pending, &pending->link);
}

/* Enters a peer in the worker's table, under an index that has none. What is sent to it waits in its backlog
 * until vb_peer_attach. */
struct vb_peer *vb_peer_new(struct vb_worker *worker, uint32_t index);
void vb_peer_attach(struct vb_peer *peer, struct vb_endpoint *endpoint);

/* Takes an idle peer's endpoint away, so that its transport can free it. False if the peer is not idle. */
bool vb_peer_release(struct vb_peer *peer);

/* For a peer whose endpoint is gone, and that has no operation and no unexpected message left. */
void vb_peer_free(struct vb_peer *peer);

/* Obeys a peer that has asked us to stop sending eagerly, or has taken that back. */
void vb_peer_set_throttled(struct vb_peer *peer, enum vb_traffic_class class, bool throttled);
