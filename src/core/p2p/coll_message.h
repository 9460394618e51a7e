/* The messages of collectives. Both ends name one exactly, by context, sequence number and step, so it needs
 * no tag matching and no request. A short one is a single packet, and a long one a rendezvous.
 *
 * Messages with equal keys between two processes keep their order. Any send may wait for its receiver: a long
 * one always does, and so does a short one from a sender that has run too far ahead. */
#pragma once

#include "core/p2p/short_path.h"
#include "core/p2p/transfer.h"
#include "core/worker/context.h"

static inline struct vb_header vb_coll_message_key(uint64_t context, uint32_t sequence, uint32_t step)
{
    return (struct vb_header){context, (uint64_t)sequence << 32 | step};
}

/* The context id of the operation that has this number among all on a context. The label has room for 32 bits
 * of it, so each further 2^32 operations take another context id. That lies an odd multiple of the variants
 * further on, and equals another id in use as rarely as two random numbers do. */
static inline uint64_t vb_context_counted(uint64_t context, uint64_t number)
{
    return vb_unlikely(number >> 32) ? context + (number >> 32) * 0x9e3779b97f4a7c15 * VB_CONTEXT_VARIANTS
                                     : context;
}

static inline struct vb_header vb_coll_message_key_counted(uint64_t context, uint64_t number, uint32_t step)
{
    return vb_coll_message_key(vb_context_counted(context, number), (uint32_t)number, step);
}

/* Either may be done on return. A receive that is sent more than it holds ends with MPI_ERR_TRUNCATE. */
void vb_coll_message_receive(struct vb_transfer *transfer, struct vb_peer *peer, struct vb_header key);

static inline void vb_coll_message_send(struct vb_transfer *transfer, struct vb_peer *peer,
                                        struct vb_header key)
{
    vb_send(transfer, peer, VB_TRAFFIC_COLL, key, false);
}

/* The short path of vb_coll_message_send. After false nothing has happened. */
VB_INLINE bool vb_coll_message_try_send(struct vb_peer *peer, struct vb_header key, const void *data,
                                        size_t length)
{
    if (!vb_try_send(peer, VB_TRAFFIC_COLL, key, data, length))
        return false;
    peer->worker->counters.edges_sent++;
    return true;
}

/* The short path of vb_coll_message_receive: polls the peer up to `spin_count` times, and gives the message
 * in place if it is one packet. The caller reads it and calls vb_consume, and nothing else in between. After
 * false nothing has happened. A blocking caller passes the worker's spin count. */
VB_INLINE bool vb_coll_message_peek(struct vb_peer *peer, struct vb_header key, unsigned spin_count,
                                    struct vb_packet *packet)
{
    return vb_likely(!vb_queue_find(&peer->queues->coll_unexpected, key) &&
                     !vb_queue_find(&peer->queues->coll_posted, key)) &&
           vb_peek_eager(peer, VB_TRAFFIC_COLL, key, spin_count, packet);
}
