/* Runs a plan round by round. Each step takes the short path if it can, and otherwise becomes a pending step.
 */
#include "coll/exec/execution.h"

#include "base/assert.h"
#include "coll/exec/pending_step.h"
#include "coll/exec/scratch.h"

enum {
    POLLED_TASKS_MAX = 16
}; /* with more tasks than this, an execution sleeps if its providers can wake it */

static bool run_task(struct vb_task *task);

static bool bind_buffers(struct vb_execution *execution, const struct vb_coll_call *call, void *scratch)
{
    struct vb_buffer *buffers = execution->buffers;
    char **starts = vb_execution_starts(execution);
    struct vb_datatype *type = call->op ? call->output.type : &vb_byte_type;

    buffers[VB_INPUT] = call->input;
    buffers[VB_OUTPUT] = call->output;
    buffers[VB_SCRATCH] = vb_host_buffer(NULL, 0, type);
    if (execution->plan.scratch && scratch)
        buffers[VB_SCRATCH] = vb_host_buffer((char *)scratch - type->true_lower_bound,
                                             execution->plan.scratch / type->size, type);
    else if (execution->plan.scratch && !(execution->scratch = vb_scratch_get_typed(
                                              type, execution->plan.scratch, &buffers[VB_SCRATCH])))
        return false;
    for (int i = VB_BLOCKS; i < execution->buffer_count; i++)
        buffers[i] = call->blocks->buffers[i - VB_BLOCKS];

    execution->context.kernel = call->op ? vb_op_kernel(call->op, type) : NULL;
    execution->reduces_on_arrival = vb_coll_call_reduces_on_arrival(call, execution->context.kernel);
    execution->contiguous = !call->op || execution->reduces_on_arrival;
    for (int i = 0; i < execution->buffer_count; i++) {
        execution->contiguous &= vb_buffer_is_cpu_copyable(&buffers[i]);
        starts[i] = vb_buffer_start(&buffers[i]);
    }
    execution->context.starts = starts;
    return true;
}

struct vb_execution *vb_execution_new(const struct vb_coll_context *context, const struct vb_plan *plan,
                                      const struct vb_coll_call *call, void *scratch)
{
    int buffer_count = VB_BLOCKS + (call->blocks ? call->blocks->sent + call->blocks->received : 0);
    struct vb_execution *execution =
        vb_scratch_get(sizeof *execution + plan->max_round_steps * sizeof(struct vb_pending_step) +
                       (size_t)buffer_count * (sizeof(struct vb_buffer) + sizeof(char *)));

    if (!execution)
        return NULL;
    execution->context = *context;
    execution->plan = *plan;
    execution->buffers = (struct vb_buffer *)(execution->pending_steps + plan->max_round_steps);
    execution->buffer_count = buffer_count;
    execution->op = call->op;
    execution->scratch = NULL;
    execution->allows_short_blocks = call->arguments.allows_short_blocks;
    execution->lengths_may_differ =
        call->arguments.allows_short_blocks || call->arguments.collective == VB_GATHER;
    execution->pending_count = execution->in_flight = execution->polled_count = 0;
    execution->error = call->error ? *call->error : (struct vb_coll_error){0};
    execution->provider = NULL;
    execution->running.is_listed = false;
    execution->task = (struct vb_task){.run = run_task};
    if (bind_buffers(execution, call, scratch))
        return execution;
    vb_scratch_put(execution);
    return NULL;
}

void vb_execution_free(struct vb_execution *execution)
{
    vb_scratch_put(execution->scratch);
    vb_scratch_put(execution);
}

void vb_execution_check_length(struct vb_execution *execution, const struct vb_step *step, size_t sent)
{
    if (vb_likely(sent == step->length) || execution->error.status ||
        ((execution->allows_short_blocks || step->may_be_short) && sent < step->length))
        return;
    execution->error = vb_length_mismatch(step->peer, sent, step->length);
}

void vb_execution_fail(struct vb_execution *execution, int peer, vb_status status)
{
    if (!vb_coll_error_is_of_transfer(&execution->error))
        execution->error = (struct vb_coll_error){.status = status, .peer = peer};
    if (vb_is_process_failure(status))
        vb_running_stop(execution->context.worker, &execution->running);
}

vb_status vb_fail_closed_collective(vb_status error)
{
    return vb_fail(error, error == VB_ERR_REVOKED ? "the communicator has been revoked"
                                                  : "a rank of the communicator has died");
}

vb_status vb_execution_outcome(const struct vb_execution *execution)
{
    const struct vb_coll_error *error = &execution->error;
    const struct vb_group *group = execution->context.group;

    if (vb_likely(!error->status))
        return VB_OK;
    if (vb_is_process_failure(error->status))
        return vb_fail_closed_collective(error->status);
    const char *remote = error->peer >= group->size ? "remote " : "";
    int peer = error->peer >= group->size ? error->peer - group->size : error->peer;
    if (vb_coll_error_is_of_transfer(error))
        return vb_fail(
            error->status,
            "a transfer between rank %d and %srank %d failed, so the collective's result is undefined",
            group->rank, remote, peer);
    return vb_fail(
        error->status,
        "%srank %d sent %zu bytes where rank %d expected %zu: the ranks' counts or datatypes do not "
        "match%s",
        remote, peer, error->sent, group->rank, error->expected,
        error->sent ? "" : ", there or further up. VERBENA_CHECK=1 finds where");
}

static bool has_stopped(const struct vb_execution *execution)
{
    return vb_unlikely(vb_is_process_failure(execution->error.status));
}

static void begin_at(struct vb_execution *execution, uint32_t first)
{
    vb_status error = vb_coll_context_error(&execution->context);

    execution->cursor = (struct vb_plan_cursor){.next = first};
    if (vb_unlikely(error))
        vb_execution_fail(execution, 0, error);
    else
        vb_running_start(execution->context.worker, &execution->running, execution->context.key.header);
}

/* Returns how many steps it has taken care of. `step` may be a copy of `in_plan`, without the steps that
 * follow it, so one with a `reader_count` cannot take the short path. */
static unsigned start_step(struct vb_execution *execution, const struct vb_step *step,
                           const struct vb_step *in_plan, unsigned spins)
{
    bool is_first_unfinished = execution->pending_count == 0; /* so it need not be deferred */
    bool is_short =
        execution->contiguous && !execution->error.status && !execution->provider && !step->reader_count;

    if (step->action == VB_STEP_NOTHING || has_stopped(execution))
        return 1;
    if (is_short && (step->action == VB_STEP_SEND || (is_first_unfinished && spins)) &&
        vb_short_step(&execution->context, step, spins))
        return 1;
    if (!vb_step_is_transfer(step) && (is_first_unfinished || !step->deferred)) {
        vb_step_apply(execution, step);
        return 1;
    }
    vb_assert(execution->pending_count < execution->plan.max_round_steps);
    struct vb_pending_step *pending = &execution->pending_steps[execution->pending_count++];
    pending->execution = execution;
    pending->step = *step;
    pending->in_plan = in_plan;
    pending->poller = NULL;
    pending->staging = NULL;
    pending->applies_at_end = !vb_step_is_transfer(step);
    return pending->applies_at_end ? 1 : vb_pending_step_start(pending);
}

static void start_round(struct vb_execution *execution, unsigned spins)
{
    struct vb_plan_cursor *cursor = &execution->cursor;
    unsigned taken = 0;
    struct vb_step storage;
    const struct vb_step *step;

    do {
        const struct vb_step *in_plan = &execution->plan.steps[cursor->next];

        in_plan += in_plan->action == VB_STEP_REPEAT;
        step = vb_plan_next_step(cursor, &execution->plan, &storage);
        taken = (taken ? taken : start_step(execution, step, in_plan, spins)) - 1;
    } while (!step->ends_round);
}

/* Returns whether any step has ceased to need polling. */
static bool poll_steps(struct vb_execution *execution)
{
    bool any = false;

    execution->in_flight++; /* as in `advance` */
    for (unsigned i = 0; execution->polled_count && i < execution->pending_count; i++) {
        struct vb_pending_step *pending = &execution->pending_steps[i];

        any |= pending->poller && pending->poller->poll(pending);
    }
    execution->in_flight--;
    return any;
}

/* Runs rounds until one must wait, and returns whether the plan has ended. Inside a transport's poll `spins`
 * must be 0, which keeps the short path from looking into the transport for a receive's data. */
static bool advance(struct vb_execution *execution, unsigned spins)
{
    while (execution->in_flight == 0) {
        execution
            ->in_flight++; /* so that a transfer that completes meanwhile does not re-enter this function */
        for (unsigned i = 0; i < execution->pending_count; i++)
            vb_pending_step_finish(&execution->pending_steps[i]);
        execution->pending_count = 0;
        bool has_ended = vb_plan_has_ended(&execution->cursor, &execution->plan) || has_stopped(execution);
        if (!has_ended)
            start_round(execution, spins);
        execution->in_flight--;
        if (has_ended) {
            vb_running_stop(execution->context.worker, &execution->running);
            return true;
        }
        if (execution->polled_count)
            poll_steps(execution);
    }
    return false;
}

vb_status vb_execution_run(struct vb_execution *execution, uint32_t first)
{
    struct vb_worker *worker = execution->context.worker;

    execution->is_blocking = true;
    begin_at(execution, first);
    if (vb_progress_is_due(worker))
        vb_progress(worker);
    /* A caller that has taken the short path has already spun for the next step's data. */
    for (unsigned spins = first ? 1 : worker->spin_count; !advance(execution, spins);
         spins = worker->spin_count) {
        /* Each polled step that ends counts as progress, so the wait starts again with spinning. */
        while (execution->in_flight)
            vb_wait_until(vb_for_operations(worker),
                          !execution->in_flight || (execution->polled_count && poll_steps(execution)));
    }
    return vb_execution_outcome(execution);
}

vb_status vb_execute(const struct vb_coll_context *context, const struct vb_plan *plan,
                     const struct vb_coll_call *call, void *scratch, uint32_t first)
{
    struct vb_execution *execution = vb_execution_new(context, plan, call, scratch);

    if (!execution)
        return VB_ERR_NO_MEMORY;
    vb_status status = vb_execution_run(execution, first);
    vb_execution_free(execution);
    return status;
}

static bool request_wakeups(struct vb_execution *execution)
{
    for (unsigned i = 0; i < execution->pending_count; i++) {
        struct vb_pending_step *pending = &execution->pending_steps[i];

        if (pending->poller && !pending->poller->request_wakeup(pending))
            return false;
    }
    return true;
}

/* Has the polled steps polled again, at the latest when one of them can go on. Polling in every progress call
 * is quickest, but its cost grows with the number of collectives in flight. */
static void schedule_poll(struct vb_execution *execution)
{
    if (execution->context.worker->task_count < POLLED_TASKS_MAX || !request_wakeups(execution))
        vb_task_schedule(execution->context.worker, &execution->task);
}

static void advance_or_schedule(struct vb_execution *execution, unsigned spins)
{
    if (advance(execution, spins)) {
        vb_task_cancel(execution->context.worker, &execution->task);
        execution->completion->error = execution->error.status;
        vb_complete(execution->completion);
    } else if (execution->polled_count) {
        schedule_poll(execution);
    }
}

static bool run_task(struct vb_task *task)
{
    struct vb_execution *execution = vb_container_of(task, struct vb_execution, task);

    if (execution->polled_count && !poll_steps(execution)) {
        schedule_poll(execution);
        return false;
    }
    advance_or_schedule(execution, 1);
    return true;
}

static bool runs_user_operator(const struct vb_execution *execution)
{
    return execution->op && !execution->context.kernel;
}

void vb_execution_start(struct vb_execution *execution, struct vb_completion *completion, uint32_t first,
                        bool at_once)
{
    execution->is_blocking = false;
    execution->completion = completion;
    execution->task.suits_background = !runs_user_operator(execution) || vb_runtime_admits_threads();
    begin_at(execution, first);
    if (at_once)
        advance_or_schedule(execution, 1);
    else
        vb_task_schedule(execution->context.worker, &execution->task);
}

/* This may run inside a transport's poll, where the user's operator must not, so that is left to the task. */
void vb_execution_transfer_done(struct vb_execution *execution)
{
    vb_assert(execution->in_flight > 0);
    if (--execution->in_flight || execution->is_blocking)
        return;
    if (runs_user_operator(execution))
        vb_task_schedule(execution->context.worker, &execution->task);
    else
        advance_or_schedule(execution, 0);
}
