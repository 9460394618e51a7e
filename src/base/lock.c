/* The lock's mutex, and the granting and revoking of its bias. */
#include "base/lock.h"

#include <sched.h>

#include "base/assert.h"
#include "base/thread.h"

enum {
    MUTEX_SPINS = 64,
    STREAK_FOR_BIAS = 256, /* a revocation costs about as much as taking the mutex this often */
};

_Thread_local struct vb_caller vb_caller = {.identity = "nobody", .hot_identity = "nobody"};
bool vb_instrumented;

/* A lock points at its owner's variables, so a thread gives up its biases when it ends. */
static struct {
    struct vb_lock *_Atomic locks; /* all that it could own; the list only grows */
    pthread_key_t key;             /* has a value in each thread that has been an owner */
    bool has_key;
} thread_exit;

/* While this thread is counted among the contenders, a waiter drops the lock at every poll. */
static void take_mutex(struct vb_lock *lock)
{
    if (pthread_mutex_trylock(&lock->mutex) == 0)
        return;
    bool taken = false;
    atomic_fetch_add_explicit(&lock->contenders, 1, memory_order_relaxed);
    for (int i = 0; i < MUTEX_SPINS && !taken; i++) {
        vb_cpu_relax();
        taken = pthread_mutex_trylock(&lock->mutex) == 0;
    }
    if (!taken)
        pthread_mutex_lock(&lock->mutex);
    atomic_fetch_sub_explicit(&lock->contenders, 1, memory_order_relaxed);
}

static struct vb_caller *owner_of(const struct vb_lock *lock)
{
    return atomic_load_explicit(&lock->owner, memory_order_relaxed);
}

static void give_up_biases(VB_UNUSED void *caller)
{
    for (struct vb_lock *lock = atomic_load(&thread_exit.locks); lock; lock = lock->next) {
        take_mutex(lock);
        if (owner_of(lock) == &vb_caller)
            atomic_store_explicit(&lock->owner, NULL, memory_order_relaxed);
        pthread_mutex_unlock(&lock->mutex);
    }
}

__attribute__((constructor)) static void create_key(void)
{
    thread_exit.has_key = pthread_key_create(&thread_exit.key, give_up_biases) == 0;
}

/* The library may be unloaded before its callers' threads end. */
__attribute__((destructor)) static void delete_key(void)
{
    if (thread_exit.has_key)
        pthread_key_delete(thread_exit.key);
}

static bool holds(const struct vb_caller *caller, const struct vb_lock *lock)
{
    return caller && atomic_load_explicit(&caller->held, memory_order_acquire) == lock;
}

/* For the mutex's holder. The owner stores `held` and then loads `owner`; this thread stores `owner` and then
 * loads `held`. One of them sees the other's store only if both have a barrier in between. This side supplies
 * both barriers, so that the owner needs none. */
static void revoke_bias(struct vb_lock *lock)
{
    const struct vb_caller *owner = owner_of(lock);

    if (!owner || owner == &vb_caller)
        return;
    atomic_store_explicit(&lock->owner, NULL, memory_order_relaxed);
    atomic_fetch_add_explicit(&lock->contenders, 1, memory_order_relaxed);
    vb_fence_all_threads();
    while (holds(owner, lock))
        sched_yield();
    atomic_fetch_sub_explicit(&lock->contenders, 1, memory_order_relaxed);
}

static void take_exclusively(struct vb_lock *lock)
{
    take_mutex(lock);
    revoke_bias(lock);
}

static void become_user(struct vb_lock *lock)
{
    if (vb_lock_is_mine(lock))
        return;
    atomic_store_explicit(&lock->user, &vb_caller, memory_order_relaxed);
    lock->streak = 0;
}

static bool earns_bias(struct vb_lock *lock)
{
    lock->streak += lock->streak < STREAK_FOR_BIAS;
    return lock->streak == STREAK_FOR_BIAS && lock->may_bias && !vb_lock_is_contended(lock) &&
           thread_exit.has_key && pthread_setspecific(thread_exit.key, &vb_caller) == 0;
}

void vb_lock_acquire_mutex(struct vb_lock *lock)
{
    vb_assert(!vb_caller.nested);
    take_exclusively(lock);
    become_user(lock);
    atomic_store_explicit(&vb_caller.held, lock, memory_order_release);
    if (earns_bias(lock)) {
        vb_caller.identity = &vb_caller;
        if (!vb_instrumented)
            vb_caller.hot_identity = &vb_caller;
        atomic_store_explicit(&lock->owner, &vb_caller, memory_order_relaxed);
        pthread_mutex_unlock(&lock->mutex);
    } else {
        lock->has_mutex = true;
    }
}

void vb_lock_release_mutex(struct vb_lock *lock)
{
    lock->has_mutex = false;
    atomic_store_explicit(&vb_caller.held, NULL, memory_order_release);
    pthread_mutex_unlock(&lock->mutex);
}

void vb_lock_allow_bias(struct vb_lock *lock)
{
    take_exclusively(lock);
    if (!lock->is_listed) {
        lock->next = atomic_load(&thread_exit.locks);
        while (!atomic_compare_exchange_weak(&thread_exit.locks, &lock->next, lock))
            continue;
    }
    lock->may_bias = lock->is_listed = true;
    become_user(lock);
    lock->streak = STREAK_FOR_BIAS;
    pthread_mutex_unlock(&lock->mutex);
}

void vb_lock_forbid_bias(struct vb_lock *lock)
{
    take_exclusively(lock);
    lock->may_bias = false;
    atomic_store_explicit(&lock->owner, NULL, memory_order_relaxed);
    pthread_mutex_unlock(&lock->mutex);
}

/* The owner's variables are read only under the mutex, which keeps its thread from ending. */
static bool take_mutex_unless_busy(struct vb_lock *lock)
{
    if (pthread_mutex_trylock(&lock->mutex) != 0)
        return false;
    if (!holds(owner_of(lock), lock))
        return true;
    pthread_mutex_unlock(&lock->mutex);
    return false;
}

bool vb_lock_is_busy(struct vb_lock *lock)
{
    if (!take_mutex_unless_busy(lock))
        return true;
    pthread_mutex_unlock(&lock->mutex);
    return false;
}

bool vb_lock_try_visit(struct vb_lock *lock)
{
    if (vb_lock_try_biased(lock))
        return true;
    if (!take_mutex_unless_busy(lock))
        return false;
    revoke_bias(lock);
    atomic_store_explicit(&vb_caller.held, lock, memory_order_release);
    lock->has_mutex = true;
    return true;
}

/* `held` goes on naming the outer lock, for whoever is revoking that. So this always takes the mutex. */
struct vb_lock *vb_lock_nest(void)
{
    const struct vb_lock *held = vb_held_lock();
    struct vb_lock *shared = held && !vb_caller.nested ? held->shared : NULL;

    if (!shared)
        return NULL;
    take_exclusively(shared);
    if (!vb_lock_is_mine(shared))
        shared->streak = 0;
    shared->has_mutex = true;
    return vb_caller.nested = shared;
}

void vb_lock_unnest(struct vb_lock *nested)
{
    if (!nested)
        return;
    vb_caller.nested = NULL;
    nested->has_mutex = false;
    pthread_mutex_unlock(&nested->mutex);
}
