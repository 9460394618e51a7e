/* Lets a collective finish that was running when a member died. That member may have returned from it
 * already, and programs count on a barrier before a death succeeding at all ranks.
 *
 * So its messages are exempt from the closure. Instead, the rank asks each peer that it waits
 * for to say when it has stopped taking part, whether it has finished, failed or never begun. That answer
 * follows all that the peer has sent for the collective, so whatever is still awaited then will never come.
 */
#pragma once

#include "core/p2p/transfer.h"
#include "core/worker/failure.h"

/* It begins zeroed, and may be used again once it has stopped. */
struct vb_running_collective {
    struct vb_link link;
    struct vb_header key; /* of any of its messages */
    bool is_listed;
    enum {
        VB_NOT_ASKED,
        VB_ASKING,
        VB_HAS_ASKED
    } questions; /* about what it awaited when the context was closed */
    uint32_t asker_count;
    struct vb_peer **askers;
};

/* For a collective whose context is open. A job that is not fault-tolerant needs no list. */
VB_INLINE void vb_running_start(struct vb_worker *worker, struct vb_running_collective *running,
                                struct vb_header key)
{
    if (vb_worker_watches_failures(worker)) {
        *running = (struct vb_running_collective){.key = key, .is_listed = true};
        vb_list_append(&worker->failures.running, &running->link);
    }
}

void vb_running_unlist(struct vb_worker *worker, struct vb_running_collective *running);

/* When it has ended or has failed. In the latter case the next progress ends its other transfers. */
VB_INLINE void vb_running_stop(struct vb_worker *worker, struct vb_running_collective *running)
{
    if (vb_unlikely(running->is_listed))
        vb_running_unlist(worker, running);
}

/* The collective to which this message belongs, if a death has closed its context and it is exempt. Or NULL.
 */
struct vb_running_collective *vb_exempt_collective(struct vb_worker *worker, struct vb_header key);

static inline bool vb_is_same_collective(struct vb_header a, struct vb_header b)
{
    return a.context == b.context && a.label >> 32 == b.label >> 32;
}

/* The error with which a message ends whoever its peer is, as vb_context_error, unless it is exempt. */
VB_INLINE vb_status vb_message_error(struct vb_worker *worker, struct vb_header key,
                                     enum vb_traffic_class class)
{
    vb_status error = vb_context_error(worker, key.context, class);

    return error && class == VB_TRAFFIC_COLL && vb_exempt_collective(worker, key) ? VB_OK : error;
}

void vb_running_ask(struct vb_peer *peer, struct vb_header key);

/* For a message of a collective that is about to wait for the peer. */
VB_INLINE void vb_running_ask_if_exempt(struct vb_peer *peer, struct vb_header key)
{
    if (vb_worker_has_closures(peer->worker) && vb_exempt_collective(peer->worker, key))
        vb_running_ask(peer, key);
}

vb_packet_handler vb_running_on_question;
