/* What becomes of operations when a peer fails or a context is closed.
 *
 * A transport may report a failure from the middle of a send, so that only marks the peer. The next progress
 * ends its operations with VB_ERR_PEER_FAILED, and so does the one after each operation that is started
 * later.
 *
 * A context is closed when its communicator has lost a member or has been revoked. Messages on it may then
 * wait for live peers that will never do their part, so those that have not been matched end with the
 * context's error. One that has been matched runs to its end: both sides are committed to it.
 * core/p2p/running.h makes an exception for the collectives that are running at a death. */
#pragma once

#include "core/worker/context.h"
#include "core/worker/worker.h"

/* Marks the peer, and applies the worker's policy. Only the first call for a peer does anything. */
VB_COLD void vb_peer_fail(struct vb_peer *peer, const char *cause);

struct vb_closure {
    uint64_t context; /* without a variant */
    vb_status error;
    bool is_total; /* otherwise it concerns only the collectives of the whole communicator */
};

/* A total closure replaces one that is not. */
void vb_worker_close_context(struct vb_worker *worker, struct vb_closure closure);

/* Tells a worker that its `learn_closures` hook has news. The caller need not hold its lock. */
static inline void vb_worker_expect_closures(struct vb_worker *worker)
{
    atomic_store_explicit(&worker->failures.has_closures, true, memory_order_relaxed);
    atomic_store_explicit(&worker->failures.is_watching, true, memory_order_relaxed);
}

VB_INLINE bool vb_worker_has_closures(const struct vb_worker *worker)
{
    return vb_unlikely(atomic_load_explicit(&worker->failures.has_closures, memory_order_relaxed));
}

/* Whether a failure has happened, or may be announced at any time. */
VB_INLINE bool vb_worker_watches_failures(const struct vb_worker *worker)
{
    return vb_unlikely(atomic_load_explicit(&worker->failures.is_watching, memory_order_relaxed));
}

/* Takes any variant of a context id. NULL if it is open. */
const struct vb_closure *vb_worker_closure_of(struct vb_worker *worker, uint64_t context);

/* For a packet that its receiver may act on only once it has closed the context too. */
struct vb_closure_report {
    struct vb_closure closure;
    uint32_t deaths;
};

static inline struct vb_closure_report vb_closure_report(struct vb_worker *worker, uint64_t closed_context)
{
    return (struct vb_closure_report){*vb_worker_closure_of(worker, closed_context),
                                      worker->failures.deaths_seen};
}

static inline void vb_closure_follow(struct vb_worker *worker, const struct vb_closure_report *report)
{
    worker->hooks->follow_closure(worker, &report->closure, report->deaths);
}

vb_status vb_closed_context_error(struct vb_worker *worker, uint64_t context, enum vb_traffic_class class);

/* The error with which a message of this class ends on this context, whoever its peer is. */
VB_INLINE vb_status vb_context_error(struct vb_worker *worker, uint64_t context, enum vb_traffic_class class)
{
    return vb_worker_has_closures(worker) ? vb_closed_context_error(worker, context, class) : VB_OK;
}

/* Whether an error is one that a fault-tolerant program recovers from. */
static inline bool vb_is_process_failure(vb_status status)
{
    return status >= VB_ERR_PEER_FAILED && status <= VB_ERR_REVOKED;
}

/* The part of progress that learns of failures and ends operations. Returns how many it has ended. */
unsigned vb_failures_poll(struct vb_worker *worker);
