/* Opens, completes and closes access epochs, for both active-target and passive-target synchronisation. */
#include "mpi/one_sided/epoch.h"

#include "mpi/one_sided/batch.h"
#include "mpi/one_sided/failure.h"
#include "mpi/one_sided/fragment.h"

static bool awaits_post(const struct vb_win *win, const struct vb_target *target)
{
    return win->epoch == VB_EPOCH_START && !win->unchecked && !target->posts;
}

/* Waits for the target's post, or for its lock, which another thread may have requested. */
static vb_status await_access(struct vb_win *win, const struct vb_target *target)
{
    if (awaits_post(win, target))
        vb_target_peer(win, target); /* so that the transport notices if it is lost */
    vb_status status =
        vb_wait_until(vb_for_window(win),
                      !awaits_post(win, target) && (target->lock == VB_WIN_LOCK_NONE || target->granted));

    return status == VB_OK ? VB_OK : vb_win_fail(win, status);
}

vb_status vb_target_open(struct vb_win *win, struct vb_target *target)
{
    int rank = target->rank;

    if (win->epoch == VB_EPOCH_NONE)
        return vb_fail(MPI_ERR_RMA_SYNC, "no epoch is open on the window: first call MPI_Win_fence, "
                                         "MPI_Win_start, MPI_Win_lock or MPI_Win_lock_all");
    if (win->epoch == VB_EPOCH_START && !target->started)
        return vb_fail(MPI_ERR_RMA_SYNC, "rank %d is not in the group that MPI_Win_start was given", rank);
    if (win->epoch == VB_EPOCH_LOCK && target->lock == VB_WIN_LOCK_NONE)
        return vb_fail(MPI_ERR_RMA_SYNC, "rank %d is not locked", rank);

    vb_status status = VB_OK;
    if (win->epoch == VB_EPOCH_LOCK_ALL && target->lock == VB_WIN_LOCK_NONE)
        status = vb_win_lock_acquire(win, target,
                                     win->unchecked || target->rank < win->locked_by_lock_all
                                         ? VB_WIN_LOCK_UNCHECKED
                                         : VB_WIN_LOCK_SHARED);
    if (status != VB_OK || (status = await_access(win, target)) != VB_OK)
        return status;
    if (!target->open)
        vb_list_append(&win->opened, &target->link);
    target->open = true;
    target->is_locked_in_memory = target->local && target->granted;
    size_t limit = target->info.key.length ? target->info.key.length + 1 : 0;
    target->limit = target->local ? limit : 0;
    target->atomic_limit = win->mode != VB_WIN_SERVED ? target->limit : 0;
    target->batch_limit = win->mode == VB_WIN_COPIED && !target->local ? limit : 0;
    return VB_OK;
}

void vb_target_close(struct vb_win *win, struct vb_target *target)
{
    if (target->open)
        vb_list_remove(&win->opened, &target->link);
    target->open = target->is_locked_in_memory = false;
    target->limit = target->atomic_limit = target->batch_limit = 0;
    target->short_accesses = 0;
}

vb_status vb_epoch_require_none(const struct vb_win *win)
{
    static const char *const openers[] = {[VB_EPOCH_FENCE] = "MPI_Win_fence",
                                          [VB_EPOCH_START] = "MPI_Win_start",
                                          [VB_EPOCH_LOCK] = "MPI_Win_lock",
                                          [VB_EPOCH_LOCK_ALL] = "MPI_Win_lock_all"};

    if (win->epoch == VB_EPOCH_NONE || (win->epoch == VB_EPOCH_FENCE && vb_list_is_empty(&win->opened)))
        return VB_OK;
    return vb_fail(MPI_ERR_RMA_SYNC, "the epoch that %s began on the window has not ended",
                   openers[win->epoch]);
}

vb_status vb_epoch_check_assertion(int assertion)
{
    if (assertion &
        ~(MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED))
        return vb_fail(MPI_ERR_ASSERT, "assert is %d, which is not 0 or a sum of MPI_MODE_NO* constants",
                       assertion);
    return VB_OK;
}

static void start_completing(struct vb_win *win, struct vb_target *target, bool remotely)
{
    if (target->queue.open)
        vb_batch_close(win, target, remotely || target->queue.open->fetched);
    target->short_put_end = 0;
    if (remotely)
        vb_target_start_flush(win, target);
}

/* Whether the operations up to that serial number are. Later ones, from other threads, do not count. */
static bool is_complete(const struct vb_target *target, uint64_t last, bool remotely)
{
    const struct vb_batch *batch = vb_batch_oldest(target);

    return (!batch || batch->serial > (remotely ? last : vb_min(last, target->queue.last_awaited))) &&
           vb_target_has_reached(target, last);
}

static vb_status await_completion(struct vb_win *win, const struct vb_target *target, uint64_t last,
                                  bool remotely)
{
    if (!is_complete(target, last, remotely)) {
        vb_batch_poll_for_replies(win, target);
        vb_wait_until(vb_for_operations(win->worker), is_complete(target, last, remotely));
    }
    return vb_unlikely(target->error) ? vb_win_fail(win, target->error) : vb_win_check(win);
}

vb_status vb_target_complete(struct vb_win *win, struct vb_target *target, bool remotely)
{
    start_completing(win, target, remotely);
    return await_completion(win, target, win->fragments_issued, remotely);
}

/* During a wait, other threads may lock and unlock targets and so change the list. Where that is possible,
 * the walk starts again after each wait. */
vb_status vb_epoch_complete(struct vb_win *win, bool remotely)
{
    if (vb_unlikely(win->error))
        return vb_win_fail(win, win->error);
    vb_list_for_each (link, &win->opened)
        start_completing(win, vb_container_of(link, struct vb_target, link), remotely);

    uint64_t last = win->fragments_issued;
    for (struct vb_link *link = win->opened.first; link;) {
        struct vb_target *target = vb_container_of(link, struct vb_target, link);
        bool waits = !is_complete(target, last, remotely);
        vb_status status = await_completion(win, target, last, remotely);

        if (status != VB_OK)
            return status;
        link = waits && vb_runtime_admits_threads() && win->epoch == VB_EPOCH_LOCK ? win->opened.first
                                                                                   : link->next;
    }
    atomic_thread_fence(memory_order_seq_cst);
    return VB_OK;
}
