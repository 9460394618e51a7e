/* In an active-target epoch, an origin describes each access to its target, which compares those of all
 * origins. A passive target need not call MPI, and nothing here knows what orders two origins' locks or
 * flushes. So in those epochs an origin compares only its own accesses. */
#include "mpi/instrument/check/window_log.h"

#include <stdlib.h>

#include "mpi/instrument/check/accesses.h"
#include "mpi/instrument/check/check.h"
#include "mpi/instrument/label.h"
#include "mpi/one_sided/targets.h"
#include "op/operator.h"

enum {
    PENDING_MAX = 4096, /* further operations' buffers are not watched */
    EPOCHS_KEPT = 4,    /* since descriptions may come a little before or after their epoch */
    PACKET_RUNS = 24,
};

struct epoch {
    uint64_t number;
    struct vb_window_accesses accesses;
};

/* What is kept for another rank of the window. */
struct partner {
    struct vb_link link;           /* listed while `own` is not empty */
    struct vb_window_accesses own; /* this rank's, under a lock, since they last completed */
    uint32_t starts, posts;        /* the calls of MPI_Win_start and MPI_Win_post that have named it */
    uint64_t exposure;             /* the epoch that the last such post has begun */
};

struct vb_window_log {
    struct vb_link link;
    struct vb_win *win;
    struct vb_list pending;
    size_t pending_count;
    uint64_t fences, exposures;
    struct epoch fence_epochs[EPOCHS_KEPT], exposure_epochs[EPOCHS_KEPT];
    struct vb_list used_partners;
    struct partner partners[]; /* only the pages that are used take memory */
};

/* The header is the window's context id, and the origin's count of fences or of starts. */
struct packet {
    bool is_in_fence_epoch;
    enum vb_access_kind kind;
    int origin;
    enum vb_function function;
    uint64_t offset;
    MPI_Aint displacement;
    size_t run_count;
    struct vb_run runs[PACKET_RUNS];
    char module[VB_PAYLOAD_MIN / 2];
};

_Static_assert(sizeof(struct packet) <= VB_PAYLOAD_MIN, "it fits any transport's packet");

static struct vb_list logs;

static struct vb_window_log *log_of(struct vb_win *win)
{
    if (!win->log) {
        win->log = vb_allocate_or_die(sizeof *win->log + (size_t)win->size * sizeof(struct partner),
                                      "a window's log");
        win->log->win = win;
        vb_list_append(&logs, &win->log->link);
    }
    return win->log;
}

/* NULL if a later epoch has taken its place. */
static struct vb_window_accesses *accesses_in(struct epoch *epochs, uint64_t number)
{
    struct epoch *epoch = &epochs[number % EPOCHS_KEPT];

    if (number > epoch->number) {
        vb_window_accesses_clear(&epoch->accesses);
        epoch->number = number;
    }
    return number == epoch->number ? &epoch->accesses : NULL;
}

static void add_run(struct vb_window_accesses *set, struct vb_window_access access, struct vb_run run,
                    uint64_t base, int target)
{
    access.range = (struct vb_address_range){base + run.address, base + run.address + run.length};
    vb_window_accesses_add(set, access, target);
}

static void add_described(struct vb_window_log *log, const struct packet *packet, uint64_t count)
{
    const struct partner *origin = &log->partners[packet->origin];
    struct vb_window_accesses *set = packet->is_in_fence_epoch ? accesses_in(log->fence_epochs, count)
                                     : count == origin->posts
                                         ? accesses_in(log->exposure_epochs, origin->exposure)
                                         : NULL;
    struct vb_window_access access = {
        .kind = packet->kind,
        .origin = packet->origin,
        .place = {packet->function, {vb_intern(packet->module), packet->offset}}};

    for (size_t i = 0; set && i < packet->run_count; i++)
        add_run(set, access, packet->runs[i], (uint64_t)packet->displacement * log->win->self->info.unit,
                log->win->rank);
}

static void on_access(VB_UNUSED struct vb_peer *peer, const struct vb_packet *packet)
{
    vb_list_for_each (link, &logs)
        if (((struct vb_window_log *)link)->win->comm->team.context == packet->header.context)
            add_described((struct vb_window_log *)link, packet->payload, packet->header.label);
}

void vb_window_logs_prepare(struct vb_worker *worker)
{
    vb_packet_set_handler(worker, VB_PACKET_ACCESS, on_access);
}

static enum vb_access_kind kind_of(const struct vb_mpi_call *call)
{
    enum vb_function function = call->site->function;

    if (function == VB_MPI_PUT || function == VB_MPI_RPUT)
        return VB_ACCESS_PUT;
    if (function == VB_MPI_GET || function == VB_MPI_RGET)
        return VB_ACCESS_GET;
    return call->op == vb_op_predefined(MPI_NO_OP) ? VB_ACCESS_ATOMIC_READ : VB_ACCESS_ATOMIC_UPDATE;
}

/* Nothing is added to a backlog, where it could grow without end. */
static void describe_to_target(const struct vb_mpi_call *call, struct vb_window_log *log)
{
    const struct vb_win *win = call->win;
    struct vb_peer *peer = vb_win_peer(win, call->dest);
    struct packet packet = {
        win->epoch == VB_EPOCH_FENCE, kind_of(call),           win->rank,
        call->site->function,         call->site->code.offset, .displacement = call->displacement};
    struct vb_cursor cursor = vb_cursor_at(&call->target, 0, vb_buffer_size(&call->target));
    struct vb_header header = {win->comm->team.context,
                               packet.is_in_fence_epoch ? log->fences : log->partners[call->dest].starts};

    while (packet.run_count < PACKET_RUNS &&
           vb_cursor_next(&cursor, SIZE_MAX, &packet.runs[packet.run_count]))
        packet.run_count++;
    strncpy(packet.module, call->site->code.module, sizeof packet.module - 1);
    if (!peer->backlogged)
        vb_packet_post(peer, header, VB_PACKET_ACCESS, &packet,
                       offsetof(struct packet, module) + strlen(packet.module) + 1);
}

static void add_own(const struct vb_mpi_call *call, struct vb_window_log *log)
{
    const struct vb_target *target = vb_target_find(call->win, call->dest);
    uint64_t unit = call->win->common_unit ? call->win->common_unit : target ? target->info.unit : 0;
    struct vb_window_access access = {
        .kind = kind_of(call), .origin = call->win->rank, .place = vb_place_of(call->site)};
    struct vb_cursor cursor = vb_cursor_at(&call->target, 0, vb_buffer_size(&call->target));
    struct vb_run run;

    struct partner *partner = &log->partners[call->dest];
    bool was_empty = !partner->own.count;

    for (int runs = 0; unit && runs < VB_CHECKED_RUNS_MAX && vb_cursor_next(&cursor, SIZE_MAX, &run); runs++)
        add_run(&partner->own, access, run, (uint64_t)call->displacement * unit, call->dest);
    if (was_empty && partner->own.count)
        vb_list_append(&log->used_partners, &partner->link);
}

static void keep_pending(struct vb_window_log *log, struct vb_pending_buffers *pending, int target,
                         bool has_request)
{
    if (log->pending_count == PENDING_MAX) {
        vb_pending_buffers_end(pending, false);
        return;
    }
    pending->log = log;
    pending->target = target;
    vb_list_append(&log->pending, &pending->link);
    log->pending_count++;
    if (!has_request)
        vb_check_buffers_forget(pending->owner);
}

/* A fetch with a request is complete at its target when that request is, which this log does not see. */
void vb_check_one_sided(const struct vb_mpi_call *call, const struct vb_request *request)
{
    struct vb_window_log *log = log_of(call->win);

    if (call->operation->pending)
        keep_pending(log, call->operation->pending, call->dest, request);
    if (call->dest == MPI_PROC_NULL || !vb_buffer_size(&call->target) || (request && call->output.type))
        return;
    if (!vb_win_is_in_active_epoch(call->win))
        add_own(call, log);
    else if (vb_job_rank_of(call->win->comm, call->dest) >= 0)
        describe_to_target(call, log);
}

static void end_pending(struct vb_pending_buffers *pending, bool is_compared)
{
    vb_list_remove(&pending->log->pending, &pending->link);
    pending->log->pending_count--;
    vb_pending_buffers_end(pending, is_compared);
}

void vb_window_log_end(struct vb_pending_buffers *pending)
{
    end_pending(pending, true);
}

static void forget_own(struct vb_window_log *log, struct partner *partner)
{
    vb_list_remove(&log->used_partners, &partner->link);
    vb_window_accesses_clear(&partner->own);
}

/* Ends the operations on one target, or with MPI_ANY_SOURCE on all. */
static void complete(struct vb_window_log *log, int target, bool is_compared)
{
    vb_list_for_each (link, &log->pending)
        if (target == MPI_ANY_SOURCE || ((struct vb_pending_buffers *)link)->target == target)
            end_pending((struct vb_pending_buffers *)link, is_compared);
    if (vb_win_has_rank(log->win, target) && log->partners[target].own.count)
        forget_own(log, &log->partners[target]);
    while (target == MPI_ANY_SOURCE && log->used_partners.first)
        forget_own(log, (struct partner *)log->used_partners.first);
}

static void free_log(struct vb_window_log *log)
{
    complete(log, MPI_ANY_SOURCE, false);
    for (int i = 0; i < EPOCHS_KEPT; i++) {
        vb_window_accesses_clear(&log->fence_epochs[i].accesses);
        vb_window_accesses_clear(&log->exposure_epochs[i].accesses);
    }
    vb_list_remove(&logs, &log->link);
    log->win->log = NULL;
    free(log);
}

void vb_window_log_fail(struct vb_win *win)
{
    if (win->log)
        complete(win->log, MPI_ANY_SOURCE, false);
}

static void count_group(struct vb_window_log *log, const struct vb_group *group, bool is_post)
{
    log->exposures += is_post;
    for (int i = 0; i < group->size; i++) {
        struct partner *partner =
            &log->partners[vb_group_rank_of(log->win->comm->team.group, vb_group_member(group, i))];

        ++*(is_post ? &partner->posts : &partner->starts);
        if (is_post)
            partner->exposure = log->exposures;
    }
}

/* The buffers are compared before the synchronisation, after which another rank may change one that lies in a
 * window. Some descriptions come only during MPI_Win_free, so the log outlasts that. */
void vb_window_log_call_begins(const struct vb_mpi_call *call)
{
    switch (call->site->function) {
    case VB_MPI_WIN_FENCE:
    case VB_MPI_WIN_COMPLETE:
    case VB_MPI_WIN_UNLOCK_ALL:
    case VB_MPI_WIN_FLUSH_ALL:
    case VB_MPI_WIN_FLUSH_LOCAL_ALL:
        complete(log_of(call->win), MPI_ANY_SOURCE, true);
        break;
    case VB_MPI_WIN_UNLOCK:
    case VB_MPI_WIN_FLUSH:
    case VB_MPI_WIN_FLUSH_LOCAL:
        complete(log_of(call->win), call->dest, true);
        break;
    default:
        break;
    }
}

void vb_window_log_call_ends(const struct vb_mpi_call *call)
{
    enum vb_function function = call->site->function;

    if (function == VB_MPI_WIN_FENCE)
        log_of(call->win)->fences++;
    else if (function == VB_MPI_WIN_POST || function == VB_MPI_WIN_START)
        count_group(log_of(call->win), call->group, function == VB_MPI_WIN_POST);
    else if (function == VB_MPI_WIN_FREE && call->win->log)
        free_log(call->win->log);
}
