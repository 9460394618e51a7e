/* Ends a failed window's operations, and makes its memory safe to reuse without the barrier of MPI_Win_free.
 *
 * A live rank that has not heard of the failure may still be accessing this one. In a mapped window that does
 * no harm, since it has a mapping of its own. A copied window has a flag in its directory; see copied/cma.c.
 * In a served one this rank sends LEAVING to each rank that has its rkeys, and waits for a LEAVING or a LEFT.
 * Both say that the sender has nothing in flight, and never will have. */
#include "mpi/one_sided/failure.h"

#include <stdlib.h>

#include "base/message.h"
#include "core/deaths.h"
#include "core/foreign.h"
#include "mpi/one_sided/batch.h"
#include "mpi/one_sided/control.h"
#include "mpi/one_sided/copied/cma.h"

/* Another rank of a served window. */
struct partner {
    struct vb_entry entry; /* keyed by its peer index */
    bool is_informed;      /* it has this rank's rkeys */
    bool has_left, is_told;
};

static uint32_t index_of(const struct partner *partner)
{
    return (uint32_t)partner->entry.key.context;
}

static struct partner *partner_at(struct vb_win *win, uint32_t index)
{
    struct vb_header key = {index, 0};
    struct partner *partner = (struct partner *)vb_queue_find(&win->partners, key);

    if (!partner) {
        partner = vb_allocate_or_die(sizeof *partner, "a window's partner");
        vb_queue_append(&win->partners, &partner->entry, key);
    }
    return partner;
}

void vb_win_note_informed(struct vb_win *win, int rank)
{
    if (rank != win->rank)
        partner_at(win, vb_group_member(win->comm->team.group, rank))->is_informed = true;
}

static void tell(struct vb_win *win, struct partner *partner, enum vb_win_packet_type type)
{
    if (!partner->is_told && !vb_is_dead(index_of(partner)))
        vb_win_send_notice(vb_peer_at(win->worker, index_of(partner)), win->comm->team.context, type,
                           win->error);
    partner->is_told = true;
}

static void answer_partners(struct vb_win *win)
{
    vb_list_for_each (link, &win->partners.entries)
        if (((struct partner *)link)->has_left)
            tell(win, (struct partner *)link, VB_WIN_PACKET_LEFT);
}

/* Returns whether none is left. Fragments and visits end by themselves. A write that is done here may not
 * have reached the target's memory yet, so it is flushed. */
static bool end_operations(struct vb_win *win)
{
    if (win->mode == VB_WIN_COPIED && win->self && !vb_win_close_to_cma(win))
        return false;
    vb_batch_fail_all(win);
    if (win->visits || win->fragment_count)
        return false;
    for (struct vb_target *target = win->targets; target; target = target->next)
        vb_target_start_flush(win, target);
    return !win->fragment_count;
}

static bool wind_down(struct vb_task *task)
{
    struct vb_win *win = vb_container_of(task, struct vb_win, failure_task);

    if (!end_operations(win)) {
        vb_task_schedule(win->worker, task);
        return false;
    }
    answer_partners(win);
    return true;
}

void vb_win_note_failure(struct vb_win *win, vb_status error)
{
    if (win->error != VB_ERR_REVOKED)
        win->error = error;
    win->failure_task.run = wind_down;
    win->failure_task.suits_background = true;
    vb_task_schedule(win->worker, &win->failure_task);
}

static void await_operations(struct vb_win *win)
{
    vb_wait_until(vb_for_operations(win->worker), end_operations(win));
}

vb_status vb_win_fail(struct vb_win *win, vb_status error)
{
    if (!win->error)
        vb_win_note_failure(win, error);
    await_operations(win);
    win->progress_countdown = 0; /* so that no flush takes its shortcut any more */
    return vb_fail(win->error, "the window can only be freed, because %s",
                   win->error == VB_ERR_REVOKED ? "its communicator has been revoked"
                                                : "one of its processes has failed");
}

/* The caller has noted the failure, so the task will answer. */
void vb_win_on_leave(struct vb_win *win, const struct vb_peer *peer, bool wants_answer)
{
    struct partner *partner = partner_at(win, peer->index);

    partner->has_left = true;
    partner->is_told |= !wants_answer;
}

/* Only once a dead peer has its error has the transport stopped what that process had in flight. */
static void await_partner(struct vb_win *win, const struct partner *partner)
{
    uint32_t index = index_of(partner);

    if (partner->is_informed && !partner->has_left)
        vb_wait_until(vb_for_peer(vb_peer_at(win->worker, index)),
                      partner->has_left || vb_foreign_has_left(index));
}

/* The targets are told too, so that none of them has to ask this rank after it has stopped answering in the
 * background. */
void vb_win_leave(struct vb_win *win)
{
    await_operations(win);
    if (win->mode != VB_WIN_SERVED)
        return;
    for (int rank = 0; win->size <= VB_WIN_INFOS_EXCHANGED_MAX && rank < win->size; rank++)
        vb_win_note_informed(win, rank);
    for (const struct vb_target *target = win->targets; target; target = target->next)
        if (!target->local)
            partner_at(win, target->peer_index);
    answer_partners(win);
    vb_list_for_each (link, &win->partners.entries)
        tell(win, (struct partner *)link, VB_WIN_PACKET_LEAVING);
    vb_list_for_each (link, &win->partners.entries)
        await_partner(win, (struct partner *)link);
}

void vb_win_release_partners(struct vb_win *win)
{
    vb_task_cancel(win->worker, &win->failure_task);
    answer_partners(win);
    vb_list_for_each (link, &win->partners.entries)
        free(link);
    vb_queue_clear(&win->partners);
}
