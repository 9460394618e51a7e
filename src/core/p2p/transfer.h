/* A transfer is one send or one receive in flight. It lives inside a request, inside a collective's
 * state or on a blocking call's stack, and stays in place until it is done. */
#pragma once

#include "core/worker/backlog.h"
#include "core/worker/progress.h"
#include "datatype/datatype.h"

/* Takes a receive's data in place of its buffer, straight from the transport's memory, which is aligned
 * to 8 bytes. Fragments come in order, and all but the last are multiples of 64 bytes. Runs inside progress.
 */
typedef void vb_absorb_function(struct vb_transfer *, size_t offset, const void *fragment, size_t length);

enum vb_transfer_state {
    VB_TRANSFER_QUEUED,   /* a send of which nothing has left */
    VB_TRANSFER_RTS_SENT, /* a send that awaits its match */
    VB_TRANSFER_POSTED,   /* a receive that awaits its message */
    VB_TRANSFER_MOVING,   /* past being cancelled */
};

struct vb_transfer {
    struct vb_completion completion;
    struct vb_buffer buffer; /* its owner keeps the datatype alive */
    size_t skip, limit;      /* the part of its packed form that takes part: by default, all */
    vb_absorb_function *absorb;
    bool is_blocking; /* its caller makes progress until it is done; by default, not */

    /* The rest is the core's, and needs no initialisation. */
    uint8_t traffic_class, state;
    bool synchronous;
    struct vb_peer *peer;
    size_t length; /* of the message */
    size_t moved;
    union {                               /* this keeps a request within four cache lines */
        uint64_t order;                   /* of a receive, while it is posted */
        struct vb_rendezvous *rendezvous; /* of a send, or of a receive that has matched an RTS */
    };
    struct vb_entry entry; /* its key is a send's header, or a receive's pattern */
    struct vb_outgoing outgoing;
};

static inline void vb_transfer_init(struct vb_transfer *transfer, struct vb_buffer buffer,
                                    void (*on_done)(struct vb_completion *))
{
    transfer->completion = (struct vb_completion){.on_done = on_done};
    transfer->buffer = buffer;
    transfer->skip = 0;
    transfer->limit = vb_buffer_size(&buffer);
    transfer->absorb = NULL;
    transfer->is_blocking = false;
}

/* Has a worker handle the packets of transfers. */
void vb_p2p_attach(struct vb_worker *worker);

/* Starts a send, which may be done on return. A synchronous one is not done until it has been matched. */
void vb_send(struct vb_transfer *transfer, struct vb_peer *peer, enum vb_traffic_class class,
             struct vb_header header, bool synchronous);

/* Takes back a point-to-point send or receive that has not been matched: it ends as cancelled, though a send
 * may first need its receiver's CANCEL_ACK. Any other goes on as if nothing had happened. */
void vb_transfer_cancel(struct vb_worker *worker, struct vb_transfer *transfer);

/* Discards the messages from a peer that nobody has received, before that peer is freed. */
void vb_p2p_forget_peer(struct vb_peer *peer);
