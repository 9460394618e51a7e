/* The lock of MPI_Win_lock, which is granted in the order of the requests. In shared memory it is
 * Mellor-Crummey and Scott's fair reader-writer ticket lock. Two words count the requests and the releases:
 * exclusive ones in the low half, shared ones in the high half. A shared request waits until the exclusive
 * ones ahead of it are released, and an exclusive request until all are. A served window's lock is in
 * served/. */
#include "base/events.h"
#include "mpi/one_sided/epoch.h"
#include "mpi/one_sided/failure.h"
#include "mpi/one_sided/served/hca_lock.h"
#include "mpi/one_sided/targets.h"

#define ONE_SHARED (UINT64_C(1) << 32)

static uint64_t weight_of(enum vb_win_lock_state lock)
{
    return lock == VB_WIN_LOCK_EXCLUSIVE ? 1 : ONE_SHARED;
}

static vb_status acquire_in_shared_memory(const struct vb_win *win, struct vb_win_locks *locks,
                                          enum vb_win_lock_state lock)
{
    uint64_t ahead = atomic_fetch_add(&locks->requests, weight_of(lock));
    uint64_t relevant = lock == VB_WIN_LOCK_EXCLUSIVE ? UINT64_MAX : ONE_SHARED - 1;

    return vb_wait_until(vb_for_window(win), ((atomic_load(&locks->releases) ^ ahead) & relevant) == 0);
}

vb_status vb_win_lock_acquire(struct vb_win *win, struct vb_target *target, enum vb_win_lock_state lock)
{
    vb_status status = VB_OK;

    target->lock = lock;
    if (lock != VB_WIN_LOCK_UNCHECKED && win->mode == VB_WIN_SERVED) {
        vb_hca_lock_request(win, target, lock == VB_WIN_LOCK_EXCLUSIVE);
        status = vb_wait_until(vb_for_window(win), target->granted);
    } else if (lock != VB_WIN_LOCK_UNCHECKED) {
        status = acquire_in_shared_memory(win, target->locks, lock);
    }
    if (status != VB_OK)
        return vb_win_fail(win, status);
    target->granted = true;
    vb_event_raise(VB_EVENT_WINDOW_LOCKED, target->rank, lock == VB_WIN_LOCK_EXCLUSIVE);
    return VB_OK;
}

void vb_win_lock_release(struct vb_win *win, struct vb_target *target)
{
    if (target->lock != VB_WIN_LOCK_UNCHECKED && win->mode == VB_WIN_SERVED)
        vb_hca_lock_give_up(win, target);
    else if (target->lock != VB_WIN_LOCK_UNCHECKED)
        atomic_fetch_add(&target->locks->releases, weight_of(target->lock));
    target->lock = VB_WIN_LOCK_NONE;
    target->granted = false;
}

vb_status vb_win_lock_acquire_all(struct vb_win *win)
{
    for (; win->locked_by_lock_all < win->size; win->locked_by_lock_all++) {
        struct vb_win_locks *locks = &vb_win_directory(win)[win->locked_by_lock_all].locks;
        vb_status status = acquire_in_shared_memory(win, locks, VB_WIN_LOCK_SHARED);

        if (status != VB_OK)
            return vb_win_fail(win, status);
    }
    return VB_OK;
}

void vb_win_lock_release_all(struct vb_win *win)
{
    while (win->locked_by_lock_all > 0)
        atomic_fetch_add(&vb_win_directory(win)[--win->locked_by_lock_all].locks.releases, ONE_SHARED);
}
