/* The runtime: what the core keeps once for the whole process. That is its place in the job, and its workers.
 */
#pragma once

#include "base/assert.h"
#include "core/worker/context.h"
#include "core/worker/progress.h"

struct vb_runtime {
    struct vb_worker worker;

    /* The threads of all workers read these. */
    _Alignas(VB_FALSE_SHARING) struct vb_worker *_Atomic workers[VB_WORKERS_MAX]; /* see core/workers.h */
    _Atomic unsigned users;      /* MPI_Init and each open session */
    _Atomic bool admits_threads; /* a user or a tool has asked for MPI_THREAD_MULTIPLE */
    struct vb_job job;

    unsigned barrier_packets; /* see finalize_barrier.h */
    int started_by;           /* the id of the process that opened the transports, or 0 */
    bool announces_switch;    /* in its address; see coll/switch_exchange.c */
    uint64_t contexts_minted;
};

extern VB_HIDDEN struct vb_runtime vb_runtime;

/* The worker of windows, files and constructors, and of any communicator that has no other. Its lock is the
 * library's: the shared one, which guards the MPI objects and all else that belongs to no worker. */
VB_INLINE struct vb_worker *vb_default_worker(void)
{
    return &vb_runtime.worker;
}

/* NULL if it has not been made. */
VB_INLINE struct vb_worker *vb_worker_at(unsigned index)
{
    return atomic_load_explicit(&vb_runtime.workers[index], memory_order_acquire);
}

static inline struct vb_worker *vb_next_worker(unsigned index)
{
    while (++index < VB_WORKERS_MAX)
        if (vb_worker_at(index))
            return vb_worker_at(index);
    return NULL;
}

#define vb_for_each_worker(name) \
    for (struct vb_worker * (name) = vb_default_worker(); (name); (name) = vb_next_worker((name)->index))

/* The worker whose lock this thread holds. */
VB_INLINE struct vb_worker *vb_current_worker(void)
{
    return vb_container_of(vb_held_lock(), struct vb_worker, lock);
}

static inline bool vb_runtime_admits_threads(void)
{
    return atomic_load_explicit(&vb_runtime.admits_threads, memory_order_relaxed);
}

/* Starts the runtime, or adds a user to it. That `has_threads` if it asks for MPI_THREAD_MULTIPLE. */
vb_status vb_runtime_acquire(bool has_threads);

/* Drops a user. The last one waits until all that was sent is delivered. With `whole_job`, every rank
 * makes this call, and each serves its peers until all have. */
vb_status vb_runtime_release(bool whole_job);

/* A one-node job opens no network transport until this is called, as it must be before a process exports its
 * address to another job. */
vb_status vb_runtime_open_networks(void);

/* Names settings that all ranks must share. Two whose digests differ end the job when they first meet. Called
 * before the runtime starts. */
void vb_runtime_require_agreement(uint64_t digest, const char *what);

/* A context id that no process has used or will use. */
static inline uint64_t vb_context_mint(void)
{
    return vb_context_of(vb_runtime.job.self, VB_CONTEXT_FIXED_COUNT + vb_runtime.contexts_minted++);
}

static inline uint64_t vb_context_fixed(enum vb_fixed_context which)
{
    return vb_context_of((struct vb_process){vb_runtime.job.self.job, 0}, which);
}

/* Entering the library is acquiring the default worker's lock. */
VB_INLINE void vb_enter(const char *call)
{
    vb_lock_acquire(&vb_default_worker()->lock, call);
}

/* Acquires a worker's lock, in place of any other that this thread holds. */
VB_INLINE struct vb_worker *vb_enter_worker(struct vb_worker *worker)
{
    vb_lock_switch(&worker->lock);
    return worker;
}

/* Releases whichever worker's lock this thread holds. */
VB_INLINE void vb_leave(void)
{
    vb_lock_release(vb_held_lock());
}

/* Leaves the default worker for a while, to run the user's code or to block. Pass the result to vb_enter to
 * come back. */
static inline const char *vb_drop_lock(void)
{
    vb_assert(vb_current_worker() == vb_default_worker());
    return vb_lock_release(&vb_default_worker()->lock);
}
