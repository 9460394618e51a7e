/* Ties an execution to a request, and holds references to everything that the execution borrows. */
#include "coll/request.h"

#include "base/message.h"
#include "base/settings.h"
#include "coll/call.h"
#include "coll/check/check.h"
#include "coll/exec/persistent_rdma.h"
#include "coll/exec/scratch.h"
#include "coll/exec/send_copy.h"

struct request_state {
    struct vb_execution *execution;
    struct vb_cached_plan *plan;
    struct vb_request *request;
    struct vb_coll_error error;   /* an error in the call's own arguments, with which each start begins */
    bool is_checked, may_forward; /* at most one of them */
    union {
        struct vb_coll_check check;
        struct vb_forwarding forwarding;
    };
    _Alignas(VB_CACHE_LINE) char send_copy[];
};

/* The request's owner keeps the groups alive. */
static void for_each_borrowed(struct request_state *state, void (*apply)(struct vb_object *))
{
    struct vb_execution *execution = state->execution;

    for (int i = 0; i < execution->buffer_count; i++)
        apply(&execution->buffers[i].type->object);
    if (execution->op)
        apply(&execution->op->object);
}

static vb_status report(struct vb_request *request, MPI_Status *status)
{
    struct request_state *state = request->state;

    vb_status_fill(status, &request->completion);
    if (vb_likely(request->completion.error == VB_OK))
        return VB_OK;
    if (state->is_checked && !vb_coll_check_has_passed(&state->check))
        return vb_coll_check_outcome(&state->check);
    return vb_execution_outcome(state->execution);
}

static vb_status destroy(struct vb_request *request)
{
    struct request_state *state = request->state;

    if (state->execution->provider)
        vb_persistent_rdma_detach(state->execution);
    if (state->is_checked)
        vb_coll_check_destroy(&state->check);
    if (state->may_forward)
        vb_forwarding_destroy(&state->forwarding);
    for_each_borrowed(state, vb_object_release);
    vb_execution_free(state->execution);
    vb_cached_plan_release(state->plan);
    vb_scratch_put(state);
    return VB_OK;
}

static vb_status start(struct vb_request *request)
{
    struct request_state *state = request->state;
    struct vb_execution *execution = state->execution;

    execution->context.key.start = execution->context.key.start % UINT32_MAX + 1;
    execution->error = state->error;
    if (execution->provider)
        vb_persistent_rdma_rewind(execution);
    vb_execution_start(execution, &request->completion, 0, true);
    vb_request_continue_in_background(request);
    return VB_OK;
}

static const struct vb_request_type nonblocking = {"nonblocking collective", .report = report,
                                                   .is_plain = true, .destroy = destroy, .collective = true};
static const struct vb_request_type persistent = {"persistent collective", start,
                                                  .report = report,        .is_plain = true,
                                                  .destroy = destroy,      .collective = true};

static void on_checked(struct vb_completion *completion)
{
    struct request_state *state = vb_container_of(completion, struct request_state, check.completion);

    if (vb_coll_check_has_passed(&state->check)) {
        vb_execution_start(state->execution, &state->request->completion, 0, false);
    } else {
        state->request->completion.error = vb_coll_check_outcome(&state->check);
        vb_complete(&state->request->completion);
    }
}

/* The new execution takes over the old one's buffers, and with them the references to their types. The other
 * ranks are committed to the new plan and would hang without it, so a lack of memory is fatal. */
static void replace_if_forwarding(struct request_state *state)
{
    struct vb_execution *direct = state->execution;
    const struct vb_forwarding *forwarding = &state->forwarding;
    struct vb_coll_blocks blocks = {direct->buffers + VB_BLOCKS, forwarding->sent,
                                    .received = forwarding->received};
    struct vb_planner planner;

    vb_planner_init(&planner, &state->plan->arguments, &forwarding->cache->rank_map, forwarding->cache->rank);
    planner.blocks = &blocks;
    if (!vb_forwarding_plan(forwarding, &planner))
        return;
    struct vb_coll_call call = {planner.arguments, direct->buffers[VB_INPUT], direct->buffers[VB_OUTPUT],
                                .blocks = &blocks};
    vb_cached_plan_release(state->plan);
    state->plan = vb_cached_plan_new(&planner, &vb_job_tuning);
    vb_planner_destroy(&planner);
    state->execution = vb_execution_new(&direct->context, &state->plan->plan, &call, NULL);
    if (!state->execution)
        vb_fatal("%s", vb_failure_text());
    vb_execution_free(direct);
}

static void on_block_sizes(struct vb_completion *completion)
{
    struct request_state *state = vb_container_of(completion, struct request_state, forwarding.completion);

    if (completion->error != VB_OK) {
        state->execution->error = state->forwarding.execution->error;
        state->request->completion.error = completion->error;
        vb_complete(&state->request->completion);
        return;
    }
    replace_if_forwarding(state);
    vb_execution_start(state->execution, &state->request->completion, 0, false);
}

static vb_status begin(struct request_state *state, const struct vb_team *team,
                       const struct vb_coll_call *call, enum vb_coll_mode mode,
                       const struct vb_forwarding_option *option, uint32_t first)
{
    struct vb_execution *execution = state->execution;

    if (mode == VB_COLL_PERSISTENT) {
        execution->context.key.header.context += VB_CONTEXT_PERSISTENT;
        return vb_persistent_rdma_attach(execution);
    }
    if (vb_unlikely(vb_settings.check)) {
        state->is_checked = true;
        return vb_coll_check_start(&state->check, &execution->context, vb_team_tuning(team)->digest, call,
                                   mode, on_checked);
    }
    if (vb_unlikely(option)) {
        state->may_forward = true;
        return vb_forwarding_start(&state->forwarding, &execution->context, call, option, on_block_sizes);
    }
    vb_execution_start(execution, &state->request->completion, first, true);
    return VB_OK;
}

/* Does the short sends that a plan begins with, so that they travel while the request is being set up.
 * Returns how many steps that has finished. */
VB_INLINE uint32_t send_ahead(struct vb_coll_context context, const struct vb_plan *plan,
                              const struct vb_coll_call *call)
{
    char *starts[] = {vb_buffer_start(&call->input), vb_buffer_start(&call->output)};
    const struct vb_step *step = plan->steps, *end = step + plan->count;

    if (vb_settings.check || call->blocks || vb_coll_context_error(&context) ||
        !vb_coll_call_fits_short_path(call, plan, &context.kernel))
        return 0;
    context.starts = starts;
    while (step < end && step->action == VB_STEP_SEND && step->from.buffer_id < vb_length_of(starts) &&
           !step->provider && vb_short_step(&context, step, 1))
        step++;
    return (uint32_t)(step - plan->steps);
}

vb_status vb_coll_request_new(const struct vb_team *team, const struct vb_coll_context *context,
                              struct vb_cached_plan *plan, const struct vb_coll_call *call,
                              enum vb_coll_mode mode, const struct vb_forwarding_option *option,
                              struct vb_object *owner, struct vb_request **request)
{
    uint32_t sent = mode == VB_COLL_NONBLOCKING ? send_ahead(*context, &plan->plan, call) : 0;
    size_t copy_size = mode == VB_COLL_NONBLOCKING ? vb_send_copy_size(call, context) : 0;
    struct request_state *state = vb_scratch_get(sizeof *state + copy_size);
    struct vb_execution *execution = state ? vb_execution_new(context, &plan->plan, call, NULL) : NULL;
    struct vb_request *made =
        execution ? vb_request_new_on(context->worker,
                                      mode == VB_COLL_PERSISTENT ? &persistent : &nonblocking, owner)
                  : NULL;

    if (vb_unlikely(!made)) {
        if (execution)
            vb_execution_free(execution);
        vb_scratch_put(state);
        vb_cached_plan_release(plan);
        return VB_ERR_NO_MEMORY;
    }
    state->execution = execution;
    state->plan = plan;
    state->request = made;
    state->error = execution->error;
    state->is_checked = state->may_forward = false;
    if (copy_size)
        vb_send_copy_make(execution, call, state->send_copy);
    for_each_borrowed(state, vb_object_retain);
    made->state = state;
    vb_status status = begin(state, team, call, mode, option, sent);
    if (status != VB_OK) {
        vb_request_free(made);
        return status;
    }
    if (mode == VB_COLL_NONBLOCKING)
        vb_request_continue_in_background(made);
    *request = made;
    return VB_OK;
}
