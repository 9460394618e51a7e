/* Closes contexts for the whole process. core/worker/failure.h says what that does. All of this is under the
 * library's lock, except where a worker is given. */
#pragma once

#include "core/worker/failure.h"

/* Each worker's next operation on the context fails, and its next progress ends those under way. */
void vb_context_close(struct vb_closure closure);

/* Has a peer close a context, totally, that only the two of them use. */
void vb_context_close_at(struct vb_peer *peer, uint64_t context, vb_status error);
vb_packet_handler vb_closures_on_packet;

/* A context that was minted for some operations of a communicator. It is closed with that one's context, if
 * that is closed totally. */
struct vb_derived_context {
    struct vb_link link;
    uint64_t context, parent;
};

void vb_derived_context_add(struct vb_derived_context *derived);
void vb_derived_context_remove(struct vb_derived_context *derived);

/* The worker's `learn_closures` hook. */
void vb_closures_learn(struct vb_worker *worker);
