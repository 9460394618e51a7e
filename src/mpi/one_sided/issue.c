/* The general path of every communication call: checks the epoch and the range, and chooses among loads and
 * stores, batches, CMA and RDMA. */
#include "mpi/one_sided/issue.h"

#include "core/worker/failure.h"
#include "mpi/one_sided/copied/cma.h"
#include "mpi/one_sided/dynamic.h"
#include "mpi/one_sided/epoch.h"
#include "mpi/one_sided/failure.h"
#include "mpi/one_sided/fragment.h"
#include "mpi/one_sided/served/order.h"
#include "mpi/one_sided/served/rdma.h"

enum {
    /* An operation is finely strided if its first RUNS_SAMPLED runs are short on average. Such runs cost less
     * in a batch than as one work request or system call each. */
    RUNS_SAMPLED = 8,
    SHORT_FOR_RDMA = 1024,
    /* In a fence epoch, so many short puts and gets to a target go by RDMA before batches take over. */
    ACCESSES_BEFORE_BATCHES = 4,
};

static const struct vb_request_type request_type = {.name = "one-sided operation"};

vb_status vb_win_bad_rank(const struct vb_win *win, const char *name, int rank)
{
    return vb_fail(MPI_ERR_RANK, "%s is %d, but the window has %d ranks", name, rank, win->size);
}

/* A datatype of absolute addresses may span several regions and the unattached memory between them, so if the
 * whole range is not attached, each run is checked. */
static vb_status check_attached(struct vb_win *win, struct vb_target *target,
                                const struct vb_win_op *operation)
{
    struct vb_cursor cursor = vb_cursor_at(&operation->target, 0, operation->length);

    if (vb_dynamic_covers(win, target, operation->range.start, operation->range.end - operation->range.start))
        return VB_OK;
    for (struct vb_run run; vb_cursor_next(&cursor, SIZE_MAX, &run);)
        if (!vb_dynamic_covers(win, target, run.address, run.length))
            return win->error
                       ? vb_win_fail(win, win->error)
                       : vb_fail(MPI_ERR_RMA_RANGE, "rank %d has not attached all of the %zu bytes at %p",
                                 target->rank, run.length, (void *)run.address);
    return VB_OK;
}

static void set_base(struct vb_win_op *operation, ptrdiff_t base, struct vb_span span)
{
    uint64_t start = (uint64_t)base + (uint64_t)span.start;

    operation->target.base = (void *)base;
    operation->range = (struct vb_byte_range){start, start + span.length};
}

static vb_status place(struct vb_win *win, struct vb_target *target, MPI_Aint displacement,
                       struct vb_win_op *operation)
{
    struct vb_span span = vb_datatype_span(operation->target.type, operation->target.count);
    ptrdiff_t offset = 0, start;

    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC) {
        set_base(operation, displacement, span);
        return check_attached(win, target, operation);
    }
    if (displacement < 0)
        return vb_fail(MPI_ERR_DISP, "target_disp is negative (%td)", (ptrdiff_t)displacement);
    vb_status status = vb_target_require_info(win, target);
    if (status != VB_OK)
        return status;
    if (__builtin_mul_overflow(displacement, target->info.unit, &offset) ||
        __builtin_add_overflow(offset, span.start, &start) || (size_t)start > target->info.key.length ||
        span.length > target->info.key.length - (size_t)start)
        return vb_fail(
            MPI_ERR_RMA_RANGE,
            "the access spans %zu bytes from byte %td of displacement %td (in units of %zu), but rank "
            "%d's window has %zu bytes",
            span.length, span.start, (ptrdiff_t)displacement, (size_t)target->info.unit, target->rank,
            (size_t)target->info.key.length);
    set_base(operation, offset, span);
    return VB_OK;
}

static bool is_finely_strided(const struct vb_win_op *operation, size_t short_run)
{
    struct vb_run run;

    if (vb_buffer_is_contiguous(&operation->target))
        return false;
    struct vb_cursor cursor =
        vb_cursor_at(&operation->target, 0, vb_min(operation->length, RUNS_SAMPLED * short_run));
    for (int runs = 0; runs < RUNS_SAMPLED; runs++)
        if (!vb_cursor_next(&cursor, SIZE_MAX, &run))
            return false;
    return true;
}

/* A copy would overtake the batches, so it waits for them. */
static vb_status issue_copied(struct vb_win *win, struct vb_target *target, const struct vb_win_op *operation)
{
    size_t limit = vb_settings.rma_batch_limit;

    if (operation->atomic || operation->length <= limit ||
        is_finely_strided(operation, vb_max(limit, SHORT_FOR_RDMA)))
        return vb_batch_add(win, target, operation);
    vb_status status = vb_target_complete(win, target, true);
    return status == VB_OK ? vb_win_op_copy(win, target, operation) : status;
}

/* A batch needs the target's CPU, which is at hand if the target must end the epoch with a fence, or would
 * have to move the data anyway. */
static bool goes_in_batch(const struct vb_win *win, struct vb_target *target,
                          const struct vb_win_op *operation)
{
    if (operation->atomic || is_finely_strided(operation, SHORT_FOR_RDMA))
        return true;
    if (operation->length > vb_settings.rma_batch_limit)
        return false;
    struct vb_peer *peer = vb_target_peer(win, target);
    if (vb_rma_uses_hca(peer))
        return win->epoch == VB_EPOCH_FENCE && operation->length <= SHORT_FOR_RDMA &&
               target->short_accesses++ >= ACCESSES_BEFORE_BATCHES;
    return win->epoch == VB_EPOCH_FENCE || !vb_rma_is_direct(peer, &target->info.key);
}

/* The first of a series of adjacent puts goes at once, so that a single one is not delayed. A dynamic
 * window's own key has no MR. */
static bool is_gathered(struct vb_win *win, struct vb_target *target, const struct vb_win_op *operation)
{
    bool is_short_put = !operation->in_packets && operation->effect == VB_RMA_REPLACE &&
                        operation->length <= vb_min(SHORT_FOR_RDMA, vb_settings.rma_batch_limit) &&
                        vb_buffer_is_contiguous(&operation->target) && target->info.key.has_mr;
    bool continues = is_short_put && target->short_put_end && target->short_put_end == operation->range.start;

    target->short_put_end = is_short_put ? operation->range.end : 0;
    if (continues && vb_batch_gather(win, target, operation))
        return true;
    vb_batch_end_gathering(win, target);
    return false;
}

static vb_status issue_served(struct vb_win *win, struct vb_target *target, struct vb_win_op *operation)
{
    operation->in_packets = goes_in_batch(win, target, operation);
    vb_status status = vb_order_enforce(win, target, operation);
    if (status != VB_OK)
        return status;
    if (!is_gathered(win, target, operation))
        status = (operation->in_packets ? vb_batch_add : vb_win_op_start_rdma)(win, target, operation);
    vb_order_record(win, target, operation);
    return status;
}

static vb_status admit(struct vb_win *win, struct vb_target *target, MPI_Aint displacement,
                       struct vb_win_op *operation)
{
    if (vb_unlikely(win->error))
        return vb_win_fail(win, win->error);
    vb_status status = target->open ? VB_OK : vb_target_open(win, target);

    return status == VB_OK && operation->length ? place(win, target, displacement, operation) : status;
}

static vb_status issue(struct vb_win *win, int rank, MPI_Aint displacement, struct vb_win_op *operation,
                       struct vb_request **request)
{
    struct vb_target *target = vb_win_has_rank(win, rank) ? vb_target_of(win, rank) : NULL;
    vb_status status = target                  ? admit(win, target, displacement, operation)
                       : rank == MPI_PROC_NULL ? VB_OK
                                               : vb_win_bad_rank(win, "target_rank", rank);

    if (status != VB_OK && !(request && vb_is_process_failure(status)))
        return status;
    if (request && !(*request = operation->request = vb_request_new(&request_type, &win->object)))
        return VB_ERR_NO_MEMORY;
    vb_win_request_count_up(operation->request);
    if (target && operation->length && status == VB_OK)
        status = target->local                ? vb_win_op_apply_mapped(win, target, operation)
                 : win->mode == VB_WIN_COPIED ? issue_copied(win, target, operation)
                                              : issue_served(win, target, operation);
    /* Fragments may refer to the request by now, so it reports a failure in place of the call. */
    vb_win_request_count_down(operation->request, status);
    return request ? VB_OK : status;
}

/* Waiting for a lock or for room makes progress, which may run a callback that frees a datatype. The
 * generated entries of the commonest calls hold no reference, so this does. */
vb_status vb_win_op_issue(struct vb_win *win, int rank, MPI_Aint displacement, struct vb_win_op *operation,
                          struct vb_request **request)
{
    struct vb_object *target = &operation->target.type->object;
    struct vb_datatype *local = operation->result.type ? operation->result.type : operation->origin.type;

    vb_object_retain(target);
    vb_object_retain(&local->object);
    vb_status status = issue(win, rank, displacement, operation, request);
    vb_object_release(&local->object);
    vb_object_release(target);
    return status;
}
