/* Progress, and the one way to wait for it. */
#pragma once

#include "core/worker/worker.h"

/* How an operation ended. */
struct vb_completion {
    bool done, cancelled;
    vb_status error;
    int source, tag;
    size_t bytes; /* received */
    /* If set, called when the operation ends: from inside progress, or from the call that started it. It
     * may start operations and free this one, but may not wait or run the user's code. */
    void (*on_done)(struct vb_completion *);
};

static inline void vb_complete(struct vb_completion *completion)
{
    completion->done = true;
    if (completion->on_done)
        completion->on_done(completion);
}

static inline void vb_complete_with_error(struct vb_completion *completion, vb_status error)
{
    completion->error = error;
    vb_complete(completion);
}

/* Has the task run once, soon. Does nothing if it is scheduled already. */
void vb_task_schedule(struct vb_worker *worker, struct vb_task *task);
void vb_task_cancel(struct vb_worker *worker, struct vb_task *task);

/* Polls each interface, retries the backlogs and runs the tasks, once; and now and then serves the other
 * workers. Returns whether anything happened. The lock may be dropped meanwhile. */
bool vb_progress(struct vb_worker *worker);

/* Only the first of those steps. Says how many things happened. */
unsigned vb_poll_interfaces(struct vb_worker *worker);

/* vb_progress for a thread that is serving this worker as one of the others, and for the progress thread. */
bool vb_progress_alone(struct vb_worker *worker);
bool vb_progress_in_background(struct vb_worker *worker);

/* vb_progress for a call that the user may spin on, such as MPI_Test: it yields the CPU when that helps. */
bool vb_progress_or_yield(struct vb_worker *worker);

/* For a call that can finish without polling. A rank that one peer keeps supplied would otherwise never serve
 * the rest, so after so many such calls this says true, and goes on doing so until vb_progress has run. */
VB_INLINE bool vb_progress_is_due(struct vb_worker *worker)
{
    return vb_unlikely(--worker->progress_countdown < 0);
}

/* Keeps the next receive off the short path. */
static inline void vb_progress_make_due(struct vb_worker *worker)
{
    worker->progress_countdown = 0;
}

/* The state of one wait. The functions below make one, according to whose failure should end the wait. */
struct vb_waiter {
    struct vb_worker *worker;
    const vb_status *error; /* NULL if no failure does */
    unsigned idle_steps;
    bool reported;
    uint64_t idle_since, started;
};

/* For operations of this worker, which a peer's failure completes by itself. */
static inline struct vb_waiter vb_for_operations(struct vb_worker *worker)
{
    return (struct vb_waiter){.worker = worker};
}

/* For something that this peer must do. */
static inline struct vb_waiter vb_for_peer(const struct vb_peer *peer)
{
    return (struct vb_waiter){.worker = peer->worker, .error = &peer->error};
}

/* For the work of another thread or of the kernel, which spinning would only delay. */
static inline struct vb_waiter vb_for_system(struct vb_worker *worker)
{
    return (struct vb_waiter){.worker = worker, .idle_steps = UINT32_MAX};
}

/* One step of vb_wait_until: makes progress or, when there is none to make, spins, yields or sleeps. */
void vb_wait_step(struct vb_waiter *waiter);

/* Makes progress until `condition` holds, and yields VB_OK; or until the failure that the waiter watches for,
 * and yields its error. The condition is evaluated before each step. Other threads may run meanwhile. */
#define vb_wait_until(waiter, condition)                                                \
    ({                                                                                  \
        vb_status outcome_ = VB_OK;                                                     \
        for (struct vb_waiter waiter_ = (waiter);                                       \
             !(condition) && (!waiter_.error || (outcome_ = *waiter_.error) == VB_OK);) \
            vb_wait_step(&waiter_);                                                     \
        outcome_;                                                                       \
    })

static inline vb_status vb_wait(struct vb_worker *worker, const struct vb_completion *completion)
{
    vb_wait_until(vb_for_operations(worker), completion->done);
    return completion->error;
}
