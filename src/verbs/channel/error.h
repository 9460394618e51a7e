/* Decides whether an error on a channel is recovered from or fails its endpoint, and tells the user. None of
 * this posts a WR or frees anything, so it is safe inside any operation. */
#pragma once

#include "verbs/channel/endpoint.h"

/* Whether the peer has left or the endpoint has failed. If so, it is closed for sending. */
bool vb_verbs_is_gone(struct vb_verbs_endpoint *endpoint);
void vb_verbs_set_gone(struct vb_verbs_endpoint *endpoint);

/* Whether it is gone without that being a failure. */
static inline bool vb_verbs_peer_has_left(struct vb_verbs_endpoint *endpoint)
{
    return vb_verbs_is_gone(endpoint) && !endpoint->failed;
}

/* Moves the QP to the error state, in which the HCA flushes its WRs and accepts nothing from the peer. A main
 * channel takes its stripes with it. Later polls retire them. */
void vb_channel_abort(struct vb_channel *channel);

/* Aborts a channel that the HCA has given up on, and has another made if that is worth trying. */
VB_COLD void vb_channel_fault(struct vb_channel *channel, enum ibv_wc_status status, uint32_t vendor_code);

/* These fail the endpoint, unless either end is disconnecting or the core does not need the peer. */
VB_COLD void vb_verbs_give_up(struct vb_verbs_endpoint *endpoint, const char *cause);
VB_COLD void vb_qp_post_error(struct vb_qp *qp, int error);
/* No handshake has succeeded in the time allowed. `last_error` may be empty. */
VB_COLD void vb_verbs_handshake_timeout(struct vb_verbs_endpoint *endpoint, const char *last_error);

/* A new main channel has opened after a fault. */
VB_COLD void vb_channel_note_recovery(struct vb_channel *channel);

/* Fails the endpoint, needed or not, unless it has failed. */
VB_COLD void vb_verbs_peer_is_dead(struct vb_verbs_endpoint *endpoint);

/* An RDMA operation needs the memory of a peer that is gone. Fails the endpoint, unless it has failed. */
VB_COLD void vb_verbs_memory_is_gone(struct vb_verbs_endpoint *endpoint);
