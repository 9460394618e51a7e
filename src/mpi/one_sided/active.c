/* Active-target synchronisation: fence, and post, start, complete and wait. */
#include <stdlib.h>

#include "base/message.h"
#include "core/worker/failure.h"
#include "mpi/bodies.h"
#include "mpi/one_sided/control.h"
#include "mpi/one_sided/epoch.h"
#include "mpi/one_sided/failure.h"
#include "mpi/one_sided/targets.h"

static vb_status close_all(struct vb_win *win)
{
    vb_status status = vb_epoch_complete(win, true);

    vb_list_for_each (link, &win->opened)
        vb_target_close(win, vb_container_of(link, struct vb_target, link));
    return status;
}

/* The barrier is needed whatever the assertions: it either completes this epoch or keeps the next from
 * starting early. */
vb_status vb_mpi_win_fence(int assert, struct vb_win *win)
{
    vb_status status = vb_epoch_check_assertion(assert);

    if (status != VB_OK || (status = vb_win_check(win)) != VB_OK ||
        (win->epoch != VB_EPOCH_FENCE && (status = vb_epoch_require_none(win)) != VB_OK))
        return status;
    if ((status = close_all(win)) != VB_OK)
        return status;
    win->epoch = assert &MPI_MODE_NOSUCCEED ? VB_EPOCH_NONE : VB_EPOCH_FENCE;
    status = vb_team_barrier(&win->comm->team);
    return vb_is_process_failure(status) ? vb_win_fail(win, status) : status;
}

static int rank_in_window(const struct vb_win *win, const struct vb_group *group, int rank)
{
    return vb_group_rank_of(win->comm->team.group, vb_group_member(group, rank));
}

static struct vb_target *member(struct vb_win *win, const struct vb_group *group, int rank)
{
    return vb_target_of(win, rank_in_window(win, group, rank));
}

/* A packet's handler may not add a target, so a POST from a rank that has none waits for MPI_Win_start. */
struct early_post {
    struct vb_link link;
    int rank;
    struct vb_win_info info; /* zeroed if the POST had none */
};

static void count_post(struct vb_target *target, const struct vb_win_info *info)
{
    if (info && !target->info.unit)
        target->info = *info;
    target->posts++;
}

void vb_win_on_post(struct vb_win *win, int rank, const struct vb_win_info *info)
{
    struct vb_target *target = vb_target_find(win, rank);

    if (target) {
        count_post(target, info);
        return;
    }
    struct early_post *post = vb_allocate_or_die(sizeof *post, "a window's post");
    post->rank = rank;
    if (info)
        post->info = *info;
    vb_list_append(&win->early_posts, &post->link);
}

static void count_early_posts(struct vb_win *win)
{
    for (struct early_post *post; (post = (struct early_post *)vb_list_pop(&win->early_posts)); free(post))
        count_post(vb_target_of(win, post->rank), &post->info);
}

static vb_status check_group(struct vb_win *win, const struct vb_group *group, int assertion)
{
    int outsider = vb_group_find(group, win->comm->team.group, false);

    if (outsider != MPI_UNDEFINED)
        return vb_fail(MPI_ERR_GROUP, "rank %d of the group is not in the window's group", outsider);
    vb_status status = vb_epoch_check_assertion(assertion);
    return status == VB_OK ? vb_win_check(win) : status;
}

vb_status vb_mpi_win_post(struct vb_group *group, int assert, struct vb_win *win)
{
    vb_status status = check_group(win, group, assert);

    if (status != VB_OK)
        return status;
    if (win->posted)
        return vb_fail(MPI_ERR_RMA_SYNC, "the last MPI_Win_post has not been ended by MPI_Win_wait");
    win->posted = true;
    win->completions_due += group->size;
    atomic_thread_fence(memory_order_seq_cst);
    for (int i = 0; !(assert &MPI_MODE_NOCHECK) && i < group->size; i++)
        vb_win_send_with_info(win, rank_in_window(win, group, i), VB_WIN_PACKET_POST);
    return VB_OK;
}

/* The wait for a target's MPI_Win_post is left to the first access to it. In a shared window that access may
 * be a plain load or store, so there the wait is here. */
vb_status vb_mpi_win_start(struct vb_group *group, int assert, struct vb_win *win)
{
    vb_status status = check_group(win, group, assert);

    if (status != VB_OK || (status = vb_epoch_require_none(win)) != VB_OK)
        return status;
    win->epoch = VB_EPOCH_START;
    win->unchecked = assert &MPI_MODE_NOCHECK;
    win->access_group = vb_group_share(group);
    for (int i = 0; i < group->size; i++)
        member(win, group, i)->started = true;
    count_early_posts(win);
    for (int i = 0; win->flavor == MPI_WIN_FLAVOR_SHARED && i < group->size && status == VB_OK; i++)
        if (i != group->rank)
            status = vb_target_open(win, member(win, group, i));
    return status;
}

/* This waits for the post of every target, even one that was never accessed. Otherwise that target could
 * count our COMPLETE packet towards its previous exposure epoch. */
vb_status vb_mpi_win_complete(struct vb_win *win)
{
    struct vb_group *group = win->access_group;

    if (win->epoch != VB_EPOCH_START && !win->error)
        return vb_fail(MPI_ERR_RMA_SYNC, "MPI_Win_start has not been called");
    vb_status status = vb_epoch_complete(win, true);
    if (status != VB_OK)
        return status;
    for (int i = 0; i < group->size; i++) {
        struct vb_target *target = member(win, group, i);

        if ((status = vb_target_open(win, target)) != VB_OK)
            return status;
        vb_target_close(win, target);
        target->started = false;
        target->posts -= !win->unchecked;
        vb_win_send(win, target->rank, VB_WIN_PACKET_COMPLETE, NULL, 0);
    }
    win->epoch = VB_EPOCH_NONE;
    win->access_group = NULL;
    vb_group_release(group);
    return VB_OK;
}

static vb_status require_posted(struct vb_win *win)
{
    if (vb_unlikely(win->error))
        return vb_win_fail(win, win->error);
    return win->posted ? VB_OK : vb_fail(MPI_ERR_RMA_SYNC, "MPI_Win_post has not been called");
}

vb_status vb_mpi_win_wait(struct vb_win *win)
{
    vb_status status = require_posted(win);

    if (status != VB_OK)
        return status;
    if ((status = vb_wait_until(vb_for_window(win), win->completions_due <= 0)) != VB_OK)
        return vb_win_fail(win, status);
    win->posted = false;
    return VB_OK;
}

vb_status vb_mpi_win_test(struct vb_win *win, int *flag)
{
    vb_status status = require_posted(win);

    if (status != VB_OK)
        return status;
    if (win->completions_due > 0)
        vb_progress_or_yield(win->worker);
    *flag = win->completions_due <= 0;
    win->posted = !*flag;
    return VB_OK;
}
