/* What a peer needs only while something is under way with it. A rank may have talked to a hundred thousand
 * peers, so most of them do without: they point at the worker's `idle_queues`, which stay empty.
 *
 * Read through `peer->queues`, and write through vb_peer_queues(peer). Keep neither across a progress. */
#pragma once

#include "core/worker/queue.h"

/* What core/rma has sent to a peer that a flush may have to wait for. A peer's numbers never go down, but
 * they may skip. */
struct vb_rma_counts {
    uint64_t rdma_writes, requests;
};

struct vb_peer_queues {
    struct vb_peer *peer; /* NULL in `idle_queues` */
    struct vb_link link, backlogged_link, failed_link;

    struct vb_list backlog;      /* of struct vb_outgoing */
    struct vb_link *last_urgent; /* urgent packets wait at the front of the backlog; NULL if none does */
    struct vb_list pending;      /* of struct vb_pending */

    struct vb_queue coll_posted, coll_unexpected; /* the receives and the messages of collectives */

    /* An eager message whose fragments are still coming goes into a receive, or else into an unexpected
     * message, which has `reassembled` bytes so far. */
    struct vb_transfer *partial_receive;
    struct vb_unexpected *partial_unexpected;
    size_t reassembled;

    size_t offered_bytes;  /* of our sends under way that it may read by CMA */
    uint32_t data_packets; /* that have come from it; wraps */
    bool is_listed_as_failed;

    struct vb_rma_counts rma_issued, rma_confirmed; /* the latter are known to have taken effect */
};

/* Gives a peer queues of its own if it has none. If it has failed, has the next progress look at them. */
struct vb_peer_queues *vb_peer_queues_prepare(struct vb_peer *peer);

/* Takes them back. They hold no operation and no message. */
void vb_peer_queues_free(struct vb_peer *peer);
