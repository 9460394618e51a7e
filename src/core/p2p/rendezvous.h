/* The rendezvous, in which a send waits for its receive. The sender's RTS proposes one of the protocols
 * below, and the receiver that matches it takes that or falls back to COPY. A receiver that needs the sender
 * to act answers with a CTS. One that has got the data by itself answers with a FIN alone.
 *
 * A sender that does not block may be computing when its RTS is matched. So wherever the transport allows,
 * the receiver can finish such a message without it. */
#pragma once

#include "core/p2p/claims.h"
#include "core/p2p/protocol.h"

enum vb_rendezvous_protocol {
    VB_RENDEZVOUS_COPY,       /* DATA packets; always possible */
    VB_RENDEZVOUS_EAGER,      /* the data is in the RTS, and the sender waits only to hear of the match */
    VB_RENDEZVOUS_RDMA_WRITE, /* the sender's HCA writes into the receiver's buffer */
    VB_RENDEZVOUS_RDMA_READ,  /* the receiver's HCA reads the sender's buffer */
    VB_RENDEZVOUS_CMA,        /* the receiver's CPU, or both, copy straight between the two buffers */
};

/* The payload of a CTS packet. Its header holds the sender's id and the receiver's. */
struct vb_cts {
    uint64_t length; /* less than the RTS said, if the receive is too small */
    uint8_t protocol;
    bool has_claims; /* the receiver may read the sender's buffer by CMA meanwhile */
    uint8_t counter; /* of those claims */
    union {
        struct vb_remote_address destination; /* for an RDMA write */
        struct {
            uint64_t address, claims_end;
        };
        uint64_t offset; /* where DATA begins */
    };
};

_Static_assert(sizeof(struct vb_rts) <= VB_RING_INLINE && sizeof(struct vb_cts) <= VB_RING_INLINE,
               "each fits a ring's cell");

/* One side's state. It is on the peer's pending list for as long as it exists, unless `is_orphaned`. */
struct vb_rendezvous {
    struct vb_id id;
    struct vb_pending pending;
    struct vb_transfer *transfer;
    uint64_t peer_id; /* at the sender, 0 until a CTS has come */
    size_t length;    /* as the receiver has agreed to it */
    size_t uncopied;  /* CMA: neither copied by this side nor reported in the other's FIN */
    size_t offered;   /* CMA: this send's part of the peer's `offered_bytes` */
    size_t populated; /* the receiver's bytes that need no more of vb_prefault */
    enum vb_rendezvous_protocol protocol;
    vb_status
        withdrawn_with; /* what the send ends with if its CANCEL succeeds; VB_OK if the user has asked */
    bool sending;
    bool is_timed;           /* CMA: the transport awaits end_receive */
    bool is_queued;          /* COPY: the sender's DATA is in the backlog */
    bool is_posted;          /* RDMA: the transport has the operation */
    bool is_orphaned;        /* the peer has failed, and only that operation's completion is awaited */
    struct vb_claims claims; /* its counter is NULL if there are none */
    struct {
        uint64_t source; /* the sender's buffer */
        struct vb_link link;
        bool is_listed;        /* in the worker's `pulls` */
        uint32_t data_packets; /* the peer's count, which has not changed since `silent_since` */
        uint64_t silent_since;
    } pull;
    struct vb_rdma rdma;
};

/* Sends the RTS, at the head of the backlog. Returns false if there was no room. */
bool vb_rendezvous_push_rts(struct vb_transfer *transfer);

/* Answers an RTS that a receive has matched. */
void vb_rendezvous_accept(struct vb_transfer *transfer, const struct vb_rts *rts);

/* Asks the receiver to give up an RTS. If it has matched that already, the send goes on. */
void vb_rendezvous_cancel(struct vb_rendezvous *rendezvous);

static inline bool vb_rendezvous_awaits_match(const struct vb_rendezvous *rendezvous)
{
    return rendezvous->sending && rendezvous->transfer->state == VB_TRANSFER_RTS_SENT;
}

/* As vb_rendezvous_cancel, for a send whose context is closed. It ends with that error, and not as cancelled.
 */
void vb_rendezvous_withdraw(struct vb_rendezvous *rendezvous);

/* Frees the state without ending the transfer. */
void vb_rendezvous_free(struct vb_rendezvous *rendezvous);

/* The transfer whose rendezvous this is, or NULL for another kind of pending operation. */
const struct vb_transfer *vb_rendezvous_transfer_of(const struct vb_pending *pending);

vb_packet_handler vb_rendezvous_on_cts, vb_rendezvous_on_data, vb_rendezvous_on_fin;
vb_packet_handler vb_rendezvous_on_cancel, vb_rendezvous_on_cancel_ack;

/* The rest is between rendezvous.c and the protocols. */

static inline struct vb_rendezvous *vb_rendezvous_find(const struct vb_peer *peer, uint64_t id)
{
    return (struct vb_rendezvous *)vb_id_find(&peer->worker->ids, peer, id, VB_ID_RENDEZVOUS);
}

/* Frees the state and ends the transfer. */
void vb_rendezvous_end(struct vb_rendezvous *rendezvous);

/* Completes a CTS from the receiver's state, and sends it. */
void vb_rendezvous_post_cts(const struct vb_rendezvous *rendezvous, struct vb_cts *cts);

/* Tells the peer that this side needs its buffer no more, and how many bytes it has copied directly. */
static inline void vb_rendezvous_post_fin(struct vb_peer *peer, uint64_t peer_id, size_t copied)
{
    vb_packet_post(peer, (struct vb_header){peer_id, copied}, VB_PACKET_FIN, NULL, 0);
}

/* In a FIN from the sender, in place of the bytes: the kernel has denied it a chunk that it had claimed. */
#define VB_FIN_DENIED UINT64_MAX

/* `propose` says whether the sender is ready for the protocol, and has then set `protocol`. `receive` follows
 * the match, and returns false if the receiver cannot take that protocol. `send` follows the CTS. */
void vb_rendezvous_copy_receive(struct vb_rendezvous *rendezvous, const struct vb_rts *rts);
void vb_rendezvous_copy_send(struct vb_rendezvous *rendezvous, const struct vb_cts *cts);

/* The receiver's answer to a CMA copy that has failed, on either side. Unless the peer has failed with it,
 * the rest of the message comes as DATA. */
void vb_rendezvous_copy_rest(struct vb_rendezvous *rendezvous);

bool vb_rendezvous_eager_propose(struct vb_rendezvous *rendezvous);
bool vb_rendezvous_eager_send(struct vb_transfer *transfer, const struct vb_rts *rts);
void vb_rendezvous_eager_receive(struct vb_transfer *transfer, const struct vb_rts *rts);

bool vb_rendezvous_rdma_propose(struct vb_rendezvous *rendezvous);
bool vb_rendezvous_rdma_receive(struct vb_rendezvous *rendezvous, const struct vb_rts *rts);
void vb_rendezvous_rdma_send(struct vb_rendezvous *rendezvous, const struct vb_cts *cts);

bool vb_rendezvous_cma_propose(struct vb_rendezvous *rendezvous);
bool vb_rendezvous_cma_receive(struct vb_rendezvous *rendezvous);
void vb_rendezvous_cma_send(struct vb_rendezvous *rendezvous, const struct vb_cts *cts);

/* How much either side claims at a time. */
size_t vb_rendezvous_cma_chunk(size_t length);

/* Counts bytes that one side has copied. The last ones end the rendezvous. */
void vb_rendezvous_cma_count(struct vb_rendezvous *rendezvous, size_t copied);
