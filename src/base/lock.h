/* A worker's lock, which is biased towards the thread that keeps taking it.
 *
 * That thread, the owner, takes no mutex and executes no atomic instruction. It stores the lock's address in
 * a variable of its own, and checks that it is still the owner. Any other thread takes the mutex, revokes the
 * bias, and waits for the owner to leave. All threads then use the mutex until one has taken it many times in
 * a row. So the cost follows what the threads do, and not the thread level that the program has asked for.
 *
 * A thread holds one lock at a time, and drops it in waits and around the user's code. The exception is that
 * the holder of any other lock may take the shared one as well, for a moment: see vb_lock_nest. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/compiler.h"

/* One thread's state. */
struct vb_caller {
    struct vb_lock *_Atomic held; /* in either way; or one whose owner it is about to check */
    const void
        *identity; /* its own address once it has been an owner; loading that is cheaper than computing it */
    const void *hot_identity; /* the same, unless calls are instrumented */
    struct vb_lock *nested;
    const char *call; /* the MPI function that it is in, for messages */
    uint64_t history; /* see base/debug/call_history.h */

    /* For mpi/instrument: the return addresses of the entry and of the Fortran procedure that has called it,
     * and the innermost call that has not returned. */
    const void *site, *fortran_site;
    struct vb_mpi_call *current;
    struct vb_thread_records *records;
};

/* Whether calls go through mpi/instrument. Set, for good, before any lock has a bias. */
extern VB_HIDDEN bool vb_instrumented;

/* This model makes an access a load instead of a call. But it puts all the library's thread-local variables
 * into a reserve of about 1.6 KiB that all dynamically loaded libraries share, so those must stay few. */
extern VB_HIDDEN _Thread_local struct vb_caller vb_caller __attribute__((tls_model("initial-exec")));

struct vb_lock {
    /* These change rarely, so any thread may read them without slowing the owner down. */
    _Alignas(VB_FALSE_SHARING) struct vb_caller *_Atomic owner;
    struct vb_caller *_Atomic user; /* the latest thread to take the mutex, visitors aside */
    struct vb_lock *shared;         /* NULL in the shared lock itself */
    struct vb_lock *next;           /* among those that have ever been allowed a bias */

    _Alignas(VB_CACHE_LINE) bool has_mutex; /* the holder holds the lock by the mutex */
    bool may_bias, is_listed;
    unsigned streak;             /* how often in a row `user` has taken the mutex */
    _Atomic unsigned contenders; /* threads that wait for the lock */
    pthread_mutex_t mutex;
};

#define VB_LOCK_INITIALIZER                \
    {                                      \
        .mutex = PTHREAD_MUTEX_INITIALIZER \
    }

/* A lock starts without a bias. These are for a thread that does not hold it. The first favours the caller.
 */
void vb_lock_allow_bias(struct vb_lock *lock);
void vb_lock_forbid_bias(struct vb_lock *lock);

/* The lock that this thread holds, or NULL. */
VB_INLINE struct vb_lock *vb_held_lock(void)
{
    return atomic_load_explicit(&vb_caller.held, memory_order_relaxed);
}

/* For assertions. It cannot tell which thread holds the mutex. */
static inline bool vb_lock_is_held(const struct vb_lock *lock)
{
    return vb_held_lock() == lock || lock->has_mutex;
}

static inline bool vb_lock_is_contended(const struct vb_lock *lock)
{
    return atomic_load_explicit(&lock->contenders, memory_order_relaxed);
}

/* Whether no other thread has taken the lock since this one did, visitors aside. */
static inline bool vb_lock_is_mine(const struct vb_lock *lock)
{
    return atomic_load_explicit(&lock->user, memory_order_relaxed) == &vb_caller;
}

/* The slow halves of vb_lock_acquire and vb_lock_release. */
void vb_lock_acquire_mutex(struct vb_lock *lock);
void vb_lock_release_mutex(struct vb_lock *lock);

VB_INLINE void vb_lock_release_biased(void)
{
    atomic_store_explicit(&vb_caller.held, NULL, memory_order_release);
}

/* The compiler must keep the store before the loads. The CPU need not: see revoke_bias. */
VB_INLINE bool vb_lock_try_as(struct vb_lock *lock, const void *const *identity)
{
    atomic_store_explicit(&vb_caller.held, lock, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    if (vb_likely(atomic_load_explicit(&lock->owner, memory_order_acquire) == *identity))
        return true;
    vb_lock_release_biased();
    return false;
}

/* Acquires the lock if this thread is its owner. */
VB_INLINE bool vb_lock_try_biased(struct vb_lock *lock)
{
    return vb_lock_try_as(lock, &vb_caller.identity);
}

/* The same for a hot entry. It fails while calls are instrumented, so those entries need no test for that. */
VB_INLINE bool vb_lock_try_hot(struct vb_lock *lock)
{
    return vb_lock_try_as(lock, &vb_caller.hot_identity);
}

VB_INLINE void vb_lock_acquire(struct vb_lock *lock, const char *call)
{
    if (!vb_lock_try_biased(lock))
        vb_lock_acquire_mutex(lock);
    vb_caller.call = call;
}

/* Returns the name to acquire it under again. */
VB_INLINE const char *vb_lock_release(struct vb_lock *lock)
{
    if (vb_unlikely(lock->has_mutex))
        vb_lock_release_mutex(lock);
    else
        vb_lock_release_biased();
    return vb_caller.call;
}

/* Leaves this thread holding `lock`, whether it held that one, another or none. */
VB_INLINE void vb_lock_switch(struct vb_lock *lock)
{
    struct vb_lock *held = vb_held_lock();

    if (held == lock)
        return;
    if (vb_unlikely(held))
        vb_lock_release(held);
    if (!vb_lock_try_biased(lock))
        vb_lock_acquire_mutex(lock);
}

/* Whether some thread holds the lock at this moment. */
bool vb_lock_is_busy(struct vb_lock *lock);

/* Acquires the lock unless it is busy, for a thread that only makes progress in another's place. The owner
 * has its bias back at its next call. */
bool vb_lock_try_visit(struct vb_lock *lock);

/* Between these two a thread holds the shared lock, in addition to whichever it holds already. It may not
 * wait or run the user's code meanwhile. A pair may lie inside another. */
struct vb_lock *vb_lock_nest(void);
void vb_lock_unnest(struct vb_lock *nested);
