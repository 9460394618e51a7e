/* What the protocols have in common: unexpected messages, and moving a transfer's bytes in fragments.
 *
 * A message that fits one packet is an EAGER packet. A longer one, up to the transport's eager limit, is an
 * EAGER_FIRST packet and then fragments. Anything else is a rendezvous: see rendezvous.h. */
#pragma once

#include "base/copy.h"
#include "core/p2p/transfer.h"

/* The payload of an RTS packet. That of an EAGER_FIRST packet is only the length. */
struct vb_rts {
    uint64_t length;
    uint64_t id : VB_ID_BITS;        /* the sender's */
    uint64_t protocol : 3;           /* the enum vb_rendezvous_protocol that the sender is ready for */
    uint64_t invites_pull : 1;       /* the sender may not answer soon, and `source` can be read by CMA */
    struct vb_remote_address source; /* an RTS that carries the data has that from here on instead */
};

enum { VB_RTS_DATA_OFFSET = offsetof(struct vb_rts, source) };

/* A message that came before its receive. A flood of short ones is mostly these headers, so what only some
 * messages need is kept elsewhere. */
struct vb_unexpected {
    struct vb_entry entry; /* keyed by its header */
    struct vb_peer *peer;
    struct vb_alias *aliases;
    uint32_t length; /* of the data that it holds */
    uint8_t traffic_class;
    bool is_rts;       /* `payload` is a struct vb_unexpected_rts */
    bool is_withdrawn; /* a matched probe has taken it, and then a failure has taken it back */
    _Alignas(16) char payload[];
};

struct vb_unexpected_rts {
    struct vb_entry entry; /* keyed by peer and id */
    struct vb_rts rts;     /* last, since its data may go on past it */
};

/* An unexpected message's entry under a pattern with wildcards that matches it. */
struct vb_alias {
    struct vb_entry entry;
    struct vb_unexpected *message;
    struct vb_alias *next; /* of the same message */
};

static inline struct vb_unexpected_rts *vb_unexpected_rts(const struct vb_unexpected *message)
{
    return (void *)message->payload;
}

static inline size_t vb_unexpected_length(const struct vb_unexpected *message)
{
    return message->is_rts ? vb_unexpected_rts(message)->rts.length : message->length;
}

/* An envelope is the packet that begins a message: EAGER, EAGER_FIRST or RTS. */
static inline enum vb_traffic_class vb_envelope_class(const struct vb_packet *envelope)
{
    return envelope->kind % VB_TRAFFIC_CLASSES;
}

/* Keeps a message that no receive wants yet. The caller queues the result. */
struct vb_unexpected *vb_unexpected_new(struct vb_peer *peer, const struct vb_packet *envelope);

/* An alias that the caller queues, and that is freed with the message. NULL if there is no memory. */
struct vb_alias *vb_unexpected_add_alias(struct vb_unexpected *message);

/* Hands a message that is in no queue to its receive, and frees it. */
void vb_unexpected_deliver(struct vb_unexpected *message, struct vb_transfer *transfer);
void vb_unexpected_free(struct vb_unexpected *message);

/* Hands a message that has just come to the receive that it matches. */
void vb_transfer_begin_receive(struct vb_transfer *transfer, struct vb_peer *peer,
                               const struct vb_packet *envelope);

/* Sends the bytes of a transfer from `moved` up to `end` as packets. Returns false if room ran out first. */
bool vb_transfer_push_fragments(struct vb_transfer *transfer, struct vb_header header, unsigned kind,
                                size_t end);

static inline struct vb_transfer *vb_transfer_of_outgoing(struct vb_outgoing *outgoing)
{
    return vb_container_of(outgoing, struct vb_transfer, outgoing);
}

/* The send that an entry of a backlog is, if nothing of it has left. Otherwise NULL. */
struct vb_transfer *vb_queued_send_of(struct vb_outgoing *outgoing);

/* Takes such a send out of the backlog, without ending it. */
void vb_queued_send_withdraw(struct vb_transfer *transfer);

/* The first byte of a transfer whose buffer is contiguous. */
static inline void *vb_transfer_address(const struct vb_transfer *transfer)
{
    return (void *)((uintptr_t)vb_buffer_start(&transfer->buffer) + transfer->skip);
}

/* Puts the next fragment of the message into a receive. What does not fit is dropped. */
VB_INLINE void vb_transfer_store(struct vb_transfer *transfer, const void *fragment, size_t length)
{
    size_t offset = transfer->moved;

    transfer->moved += length;
    if (vb_unlikely(transfer->moved > transfer->limit))
        length = offset < transfer->limit ? transfer->limit - offset : 0;
    if (vb_likely(!transfer->absorb && vb_buffer_is_cpu_copyable(&transfer->buffer)))
        vb_copy_payload((void *)((uintptr_t)vb_transfer_address(transfer) + offset), fragment, length);
    else if (length && transfer->absorb)
        transfer->absorb(transfer, offset, fragment, length);
    else if (length)
        vb_unpack(&transfer->buffer, transfer->skip + offset, fragment, length);
}

VB_INLINE void vb_transfer_end_receive(struct vb_transfer *transfer)
{
    transfer->completion.bytes = vb_min(transfer->length, transfer->limit);
    if (vb_unlikely(transfer->length > transfer->limit))
        transfer->completion.error = MPI_ERR_TRUNCATE;
    vb_complete(&transfer->completion);
}

VB_INLINE void vb_transfer_take_eager(struct vb_transfer *transfer, const void *payload, size_t length)
{
    transfer->length = length;
    transfer->moved = 0;
    vb_transfer_store(transfer, payload, length);
    vb_transfer_end_receive(transfer);
}

/* Discards the RTS of a collective that a peer sent with this id. False if it has been matched. */
bool vb_coll_message_drop_rts(struct vb_peer *peer, uint64_t id);

vb_packet_handler vb_eager_on_fragment, vb_coll_message_on_envelope, vb_unexpected_on_throttle;
