/* Ends the transfers that a failed peer or a closed context has left without a partner. */
#pragma once

#include "core/p2p/transfer.h"

/* The worker's `fail_receives` and `sweep_transfers`. */
unsigned vb_p2p_fail_receives(struct vb_peer *peer);
unsigned vb_p2p_sweep(struct vb_worker *worker);

/* Ends what a collective still awaits of a peer that has stopped taking part in it. */
vb_packet_handler vb_p2p_on_has_stopped;

/* The error that a receive or a probe with this pattern has, now that no message matches it.
 * VB_ERR_PEER_FAILED_PENDING means that it has MPI_ANY_SOURCE, and that the program has not acknowledged the
 * death of a rank that could have sent it. */
vb_status vb_pattern_error(struct vb_worker *worker, struct vb_header pattern);

/* Applies that to a receive that has just been posted. */
void vb_p2p_review_receive(struct vb_worker *worker, struct vb_transfer *transfer);

/* A receive that is not blocking gets VB_ERR_PEER_FAILED_PENDING as an interruption. It looks done, so that
 * every wait returns, but it stays posted, and its `on_done` is not called. It is resumed when a message
 * matches it, when the deaths are acknowledged, or before it is cancelled or abandoned. */
static inline bool vb_is_interrupted(const struct vb_completion *completion)
{
    return vb_unlikely(completion->error == VB_ERR_PEER_FAILED_PENDING);
}

static inline void vb_resume_if_interrupted(struct vb_completion *completion)
{
    if (vb_is_interrupted(completion)) {
        completion->error = VB_OK;
        completion->done = false;
    }
}
