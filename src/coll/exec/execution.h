/* An execution runs one plan on one call's buffers, a round at a time. It serves blocking, nonblocking and
 * persistent collectives alike. */
#pragma once

#include "coll/exec/short_step.h"
#include "coll/plan/arguments.h"
#include "core/p2p/running.h"
#include "core/stall.h"

struct vb_coll_call {
    struct vb_coll_arguments arguments;
    struct vb_buffer input, output; /* one that the plan does not use is empty */
    struct vb_op *op;
    const struct vb_coll_blocks *blocks; /* NULL for a regular call */
    const struct vb_coll_error *error;   /* NULL unless this rank's block for itself has the wrong length */
};

/* A step of the current round that has not finished. */
struct vb_pending_step {
    struct vb_transfer transfer;
    struct vb_execution *execution;
    struct vb_step step;
    const struct vb_step *in_plan;     /* the original of `step`; inside a repeat, the two differ */
    const struct vb_provider *poller;  /* the provider that polls it, or NULL */
    struct vb_wait_record wait_record; /* listed while it is polled */
    bool applies_at_end;               /* it has local work to do at the end of the round */
    void *staging; /* scratch that holds the data on its way to or from the step's location, or NULL */
    struct vb_buffer staged; /* describes `staging` */
};

struct vb_execution {
    struct vb_coll_context context;
    struct vb_plan plan; /* the steps are borrowed */
    struct vb_plan_cursor cursor;
    struct vb_buffer *buffers;
    int buffer_count;
    struct vb_op *op;
    void *scratch;
    bool allows_short_blocks;
    bool lengths_may_differ; /* between the two ends of a transfer, without that being an error */
    bool contiguous;         /* the buffers and the operator suit the short path */
    bool reduces_on_arrival; /* a combine can apply the kernel to each fragment as it arrives */
    bool is_blocking;        /* its caller waits for it, and advances it */

    unsigned pending_count;
    unsigned in_flight; /* what the round still waits for: transfers, and steps that are polled */
    unsigned polled_count;
    struct vb_coll_error error;
    const struct vb_provider *provider; /* attached to the whole execution, or NULL */
    void *provider_state;
    struct vb_completion *completion; /* unless it is blocking */
    struct vb_running_collective running;
    struct vb_task task;
    struct vb_pending_step pending_steps[];
};

/* The groups, the datatypes, the operator and the plan's steps must outlive it. `scratch` is the memory that
 * the short path has used as VB_SCRATCH so far, or NULL. NULL: the failure has been described as
 * VB_ERR_NO_MEMORY. */
struct vb_execution *vb_execution_new(const struct vb_coll_context *context, const struct vb_plan *plan,
                                      const struct vb_coll_call *call, void *scratch);
void vb_execution_free(struct vb_execution *execution);

/* The array behind `context.starts`, which follows the buffers in the execution's allocation. */
static inline char **vb_execution_starts(const struct vb_execution *execution)
{
    return (char **)(execution->buffers + execution->buffer_count);
}

/* Before the start, replaces a buffer with another of the same size. That must be contiguous if the old one
 * is. */
static inline void vb_execution_rebind(struct vb_execution *execution, int buffer_id, struct vb_buffer buffer)
{
    execution->buffers[buffer_id] = buffer;
    vb_execution_starts(execution)[buffer_id] = vb_buffer_start(&buffer);
}

/* Runs the plan to its end, from step `first` on. */
vb_status vb_execution_run(struct vb_execution *execution, uint32_t first);

/* Makes an execution, runs it and frees it. */
vb_status vb_execute(const struct vb_coll_context *context, const struct vb_plan *plan,
                     const struct vb_coll_call *call, void *scratch, uint32_t first);

/* Starts the plan at step `first`. Progress carries it on, and completes `completion` at its end. With
 * `at_once` this runs the first steps itself, which may call the user's operator, so inside a transport's
 * poll it must be false.
 */
void vb_execution_start(struct vb_execution *execution, struct vb_completion *completion, uint32_t first,
                        bool at_once);

/* The status of an execution that has ended. Describes a failure. */
vb_status vb_execution_outcome(const struct vb_execution *execution);

/* Describes the error of a collective whose context is closed. */
VB_COLD vb_status vb_fail_closed_collective(vb_status error);

/* The rest is for the code that serves pending steps. */

/* Records an error if a receive got a length that it may not. The plan then runs on to its end, so that no
 * other rank hangs. */
void vb_execution_check_length(struct vb_execution *execution, const struct vb_step *step, size_t sent);

/* Records that a transfer with this rank has failed. That takes precedence over a wrong length. After the
 * failure of a process the plan stops, since the other ranks learn of that by themselves. */
VB_COLD void vb_execution_fail(struct vb_execution *execution, int peer, vb_status status);

static inline void vb_execution_check_transfer(struct vb_execution *execution, const struct vb_step *step,
                                               const struct vb_completion *completion)
{
    if (vb_unlikely(completion->error != VB_OK))
        vb_execution_fail(execution, step->peer, completion->error);
}

/* After an error this rank's data may be wrong, so it sends empty messages, which make their receivers fail
 * too. A collective that allows short blocks would accept those, but it forwards nothing, so its data is
 * sound. */
static inline bool vb_execution_withholds_data(const struct vb_execution *execution)
{
    return execution->error.status != VB_OK && !execution->allows_short_blocks;
}

/* Takes one off `in_flight`. This may advance the execution, complete it, and so free it. */
void vb_execution_transfer_done(struct vb_execution *execution);

/* Whether the kernel can reduce each fragment that a transport delivers. Fragments end at multiples of 64
 * bytes, so the size of the basic type must be a power of two. */
static inline bool vb_coll_call_reduces_on_arrival(const struct vb_coll_call *call, vb_kernel *kernel)
{
    const struct vb_datatype *type = call->output.type;

    return kernel && type->contiguous && vb_buffer_is_host(&call->input) &&
           vb_buffer_is_host(&call->output) && (type->basic->size & (type->basic->size - 1)) == 0;
}
