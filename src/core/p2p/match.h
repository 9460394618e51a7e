/* Tag matching: pairs point-to-point messages with receives, in the standard's order and in constant time. */
#pragma once

#include "core/p2p/protocol.h"
#include "core/p2p/short_path.h"

/* What a message carries, or the pattern of a receive, where `source` and `tag` may be MPI's wildcards.
 * `source` is the sender's rank in its own group. Send with vb_send in VB_TRAFFIC_P2P. */
static inline struct vb_header vb_envelope(uint64_t context, int source, int tag)
{
    return (struct vb_header){context, (uint64_t)(uint32_t)source << 32 | (uint32_t)tag};
}

static inline int vb_envelope_source(struct vb_header envelope)
{
    return (int)(uint32_t)(envelope.label >> 32);
}

static inline int vb_envelope_tag(struct vb_header envelope)
{
    return (int)(uint32_t)envelope.label;
}

static inline unsigned vb_pattern_form(struct vb_header pattern)
{
    return (vb_envelope_tag(pattern) < 0 ? VB_FORM_ANY_TAG : 0) |
           (vb_envelope_source(pattern) < 0 ? VB_FORM_ANY_SOURCE : 0);
}

static inline struct vb_header vb_pattern_of(struct vb_header envelope, unsigned form)
{
    return vb_envelope(envelope.context,
                       form & VB_FORM_ANY_SOURCE ? MPI_ANY_SOURCE : vb_envelope_source(envelope),
                       form & VB_FORM_ANY_TAG ? MPI_ANY_TAG : vb_envelope_tag(envelope));
}

/* Starts a receive, which may be done on return. */
void vb_receive(struct vb_worker *worker, struct vb_transfer *transfer, struct vb_header pattern);

VB_INLINE bool vb_match_has_unexpected(const struct vb_worker *worker)
{
    return vb_queue_oldest(&worker->matching.unexpected);
}

/* All that vb_receive does, if the pattern has no wildcard, no message is waiting and nothing has failed. */
VB_INLINE void vb_match_post(struct vb_worker *worker, struct vb_transfer *transfer, struct vb_header pattern)
{
    transfer->traffic_class = VB_TRAFFIC_P2P;
    transfer->state = VB_TRANSFER_POSTED;
    transfer->order = worker->matching.next_order++;
    vb_queue_append(&worker->matching.posted, &transfer->entry, pattern);
}

/* Takes a receive that is still posted out of matching. */
void vb_match_withdraw(struct vb_worker *worker, struct vb_transfer *transfer);

void vb_match_add_unexpected(struct vb_unexpected *message, struct vb_header envelope);

/* The message that a receive with this pattern would get, or NULL. */
struct vb_unexpected *vb_match_probe(struct vb_worker *worker, struct vb_header pattern);

/* The unexpected RTS that a peer sent with this id, or NULL. */
struct vb_unexpected *vb_match_find_rts(const struct vb_peer *peer, uint64_t id);

/* Takes a message out of matching. */
void vb_match_remove(struct vb_unexpected *message);

/* The same for a matched probe, whose caller later passes the message to vb_receive_taken. The program may
 * never do that after a failure, so until then the sender can still withdraw an RTS. */
void vb_match_take(struct vb_unexpected *message);
bool vb_match_withdraw_taken(const struct vb_peer *peer, uint64_t id);
void vb_receive_taken(struct vb_transfer *transfer, struct vb_unexpected *message);

vb_packet_handler vb_match_on_eager, vb_match_on_envelope;

/* The first half of those handlers. It gives the receive on which to call vb_transfer_begin_receive, or else
 * makes the message the newest unexpected one and returns NULL. */
struct vb_transfer *vb_match_arrival(struct vb_peer *peer, const struct vb_packet *envelope);

/* The short path of a blocking receive from one of the worker's peers: polls that peer alone, and gives the
 * message in place if it is one packet and no other receive or message is queued. The caller then calls
 * vb_consume. */
VB_INLINE bool vb_match_peek(struct vb_worker *worker, struct vb_peer *peer, struct vb_header envelope,
                             struct vb_packet *packet)
{
    return vb_likely(!vb_queue_oldest(&worker->matching.posted) && !vb_match_has_unexpected(worker)) &&
           !vb_progress_is_due(worker) &&
           vb_peek_eager(peer, VB_TRAFFIC_P2P, envelope, worker->spin_count, packet);
}
