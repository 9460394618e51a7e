/* Passive-target synchronisation: locks, flushes and MPI_Win_sync. */
#include "mpi/bodies.h"
#include "mpi/one_sided/epoch.h"
#include "mpi/one_sided/failure.h"
#include "mpi/one_sided/served/hca_lock.h"
#include "mpi/one_sided/targets.h"

enum { PROGRESS_INTERVAL = 256, SHORT_PROGRESS_INTERVAL = 8 };

/* A program may spin on a flush or on MPI_Win_sync until another rank writes. That rank may first need this
 * one's progress, or its CPU. So every PROGRESS_INTERVAL such calls make progress, and may yield. In a copied
 * window the writer is waiting for this rank to take its batch. */
static VB_NOINLINE vb_status make_progress(struct vb_win *win)
{
    win->progress_countdown = vb_runtime.job.oversubscribed || win->mode == VB_WIN_COPIED
                                  ? SHORT_PROGRESS_INTERVAL
                                  : PROGRESS_INTERVAL;
    vb_progress_or_yield(win->worker);
    return vb_win_check(win);
}

VB_INLINE vb_status progress_if_due(struct vb_win *win)
{
    return vb_likely(win->progress_countdown-- > 0) ? VB_OK : make_progress(win);
}

/* `target` is NULL for a rank that has never been used. */
static vb_status complete(struct vb_win *win, struct vb_target *target, bool remotely)
{
    vb_status status = target ? vb_target_complete(win, target, remotely) : vb_win_check(win);

    atomic_thread_fence(memory_order_seq_cst);
    return status;
}

vb_status vb_mpi_win_lock(int lock_type, int rank, int assert, struct vb_win *win)
{
    vb_status status = vb_epoch_check_assertion(assert);

    if (lock_type != MPI_LOCK_SHARED && lock_type != MPI_LOCK_EXCLUSIVE)
        return vb_fail(MPI_ERR_LOCKTYPE, "lock_type is %d, not MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE",
                       lock_type);
    if (status != VB_OK || rank == MPI_PROC_NULL)
        return status;
    if (!vb_win_has_rank(win, rank))
        return vb_win_bad_rank(win, "rank", rank);
    if (vb_unlikely(win->error))
        return vb_win_fail(win, win->error);
    if (win->epoch != VB_EPOCH_LOCK && (status = vb_epoch_require_none(win)) != VB_OK)
        return status;
    struct vb_target *target = vb_target_of(win, rank);
    if (target->lock != VB_WIN_LOCK_NONE)
        return vb_fail(MPI_ERR_RMA_SYNC, "this process has locked rank %d already", rank);

    win->epoch = VB_EPOCH_LOCK;
    win->lock_count++;
    status = vb_win_lock_acquire(win, target,
                                 assert &MPI_MODE_NOCHECK          ? VB_WIN_LOCK_UNCHECKED
                                 : lock_type == MPI_LOCK_EXCLUSIVE ? VB_WIN_LOCK_EXCLUSIVE
                                                                   : VB_WIN_LOCK_SHARED);
    return status == VB_OK ? vb_target_open(win, target) : status;
}

vb_status vb_mpi_win_unlock(int rank, struct vb_win *win)
{
    if (rank == MPI_PROC_NULL)
        return VB_OK;
    if (!vb_win_has_rank(win, rank))
        return vb_win_bad_rank(win, "rank", rank);
    if (vb_unlikely(win->error))
        return vb_win_fail(win, win->error);
    struct vb_target *target = vb_target_find(win, rank);
    if (win->epoch != VB_EPOCH_LOCK || !target || !target->open)
        return vb_fail(MPI_ERR_RMA_SYNC, "rank %d was not locked by MPI_Win_lock", rank);

    vb_status status = complete(win, target, true);
    if (status != VB_OK)
        return status;
    vb_target_close(win, target);
    vb_win_lock_release(win, target);
    if (--win->lock_count == 0)
        win->epoch = VB_EPOCH_NONE;
    if (win->working_visits)
        vb_hca_lock_await(win, false);
    return progress_if_due(win);
}

/* Memory that the program can reach with loads and stores must be locked on return. Any other target is
 * locked at the first access to it. A mapped window opens the targets that it has used before, so that its
 * first access to them is on the fast path too. */
vb_status vb_mpi_win_lock_all(int assert, struct vb_win *win)
{
    vb_status status = vb_epoch_check_assertion(assert);

    if (status != VB_OK || (status = vb_win_check(win)) != VB_OK ||
        (status = vb_epoch_require_none(win)) != VB_OK)
        return status;
    win->epoch = VB_EPOCH_LOCK_ALL;
    win->unchecked = assert &MPI_MODE_NOCHECK;
    if (win->mode != VB_WIN_MAPPED)
        return vb_target_open(win, win->self);
    status = win->unchecked ? VB_OK : vb_win_lock_acquire_all(win);
    for (struct vb_target *target = win->targets; target && status == VB_OK; target = target->next)
        status = vb_target_open(win, target);
    return status;
}

vb_status vb_mpi_win_unlock_all(struct vb_win *win)
{
    if (win->epoch != VB_EPOCH_LOCK_ALL && !win->error)
        return vb_fail(MPI_ERR_RMA_SYNC, "the window was not locked by MPI_Win_lock_all");
    vb_status status = vb_epoch_complete(win, true);
    if (status != VB_OK)
        return status;
    vb_list_for_each (link, &win->opened) {
        struct vb_target *target = vb_container_of(link, struct vb_target, link);
        vb_target_close(win, target);
        vb_win_lock_release(win, target);
    }
    vb_win_lock_release_all(win);
    win->epoch = VB_EPOCH_NONE;
    vb_hca_lock_await(win, false);
    return progress_if_due(win);
}

static vb_status flush(int rank, struct vb_win *win, bool remotely)
{
    if (rank == MPI_PROC_NULL)
        return VB_OK;
    if (!vb_win_has_rank(win, rank))
        return vb_win_bad_rank(win, "rank", rank);
    if (vb_unlikely(win->error))
        return vb_win_fail(win, win->error);
    struct vb_target *target = vb_target_find(win, rank);
    if (win->epoch != VB_EPOCH_LOCK_ALL && (!target || target->lock == VB_WIN_LOCK_NONE))
        return vb_fail(MPI_ERR_RMA_SYNC, "rank %d is not locked", rank);
    vb_status status = complete(win, target, remotely);
    return status == VB_OK ? progress_if_due(win) : status;
}

vb_status vb_mpi_win_flush(int rank, struct vb_win *win)
{
    return flush(rank, win, true);
}

vb_status vb_mpi_win_flush_local(int rank, struct vb_win *win)
{
    return flush(rank, win, false);
}

static vb_status flush_all(struct vb_win *win, bool remotely)
{
    if (vb_unlikely(win->error))
        return vb_win_fail(win, win->error);
    if (win->epoch != VB_EPOCH_LOCK && win->epoch != VB_EPOCH_LOCK_ALL)
        return vb_fail(MPI_ERR_RMA_SYNC, "no rank of the window is locked");
    vb_status status = VB_OK;
    if (win->mode == VB_WIN_MAPPED)
        atomic_thread_fence(memory_order_seq_cst);
    else
        status = vb_epoch_complete(win, remotely);
    return status == VB_OK ? progress_if_due(win) : status;
}

vb_status vb_mpi_win_flush_all(struct vb_win *win)
{
    return flush_all(win, true);
}

vb_status vb_mpi_win_flush_local_all(struct vb_win *win)
{
    return flush_all(win, false);
}

vb_status vb_mpi_win_sync(struct vb_win *win)
{
    atomic_thread_fence(memory_order_seq_cst);
    return progress_if_due(win);
}
