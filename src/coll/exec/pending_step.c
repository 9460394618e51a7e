/* Turns steps into collective messages, unless a provider takes them, and into copies and reductions in the
 * layout of the user's datatype. */
#include "coll/exec/pending_step.h"

#include "base/message.h"

#include "coll/exec/scratch.h"

static struct vb_buffer elements_at(const struct vb_execution *execution, struct vb_location location,
                                    size_t length)
{
    const struct vb_buffer *buffer = &execution->buffers[location.buffer_id];
    ptrdiff_t skipped = (ptrdiff_t)(location.offset / buffer->type->size) * buffer->type->extent;

    return vb_buffer_slice(buffer, skipped, length / buffer->type->size);
}

/* Points the transfer at the step's length of bytes at `location`. */
static void init_transfer(struct vb_pending_step *pending, struct vb_location location,
                          void (*on_done)(struct vb_completion *))
{
    const struct vb_buffer *buffer = &pending->execution->buffers[location.buffer_id];

    vb_transfer_init(&pending->transfer, *buffer, on_done);
    if (vb_buffer_is_cpu_copyable(buffer))
        pending->transfer.buffer =
            vb_bytes(vb_coll_context_address(&pending->execution->context, location), pending->step.length);
    else
        pending->transfer.skip = location.offset;
    pending->transfer.limit = pending->step.length;
}

/* The peers are already committed to this transfer and would hang without it, so a lack of memory is fatal.
 */
static void stage(struct vb_pending_step *pending, struct vb_datatype *type)
{
    pending->staging = vb_scratch_get_typed(type, pending->step.length, &pending->staged);
    if (!pending->staging)
        vb_fatal("%s", vb_failure_text());
}

static void reduce(struct vb_execution *execution, const struct vb_step *step, const void *left,
                   const void *right)
{
    struct vb_buffer to = elements_at(execution, step->to, step->length);

    if (vb_reduce_into(execution->op, to.type, to.base, left, right, to.count) != VB_OK)
        vb_fatal("%s", vb_failure_text());
}

static void copy_strided(struct vb_execution *execution, const struct vb_step *step)
{
    size_t block_length = step->vector.block_length, to = step->to.offset, from = step->from.offset;

    for (size_t done = 0; done < step->length; done += block_length) {
        size_t length = vb_min(block_length, step->length - done);

        if (execution->contiguous)
            vb_copy(execution->context.starts[step->to.buffer_id] + to,
                    execution->context.starts[step->from.buffer_id] + from, length);
        else
            vb_buffer_copy_range(&execution->buffers[step->to.buffer_id], to,
                                 &execution->buffers[step->from.buffer_id], from, length);
        to += step->action == VB_STEP_UNPACK ? (size_t)step->vector.stride : block_length;
        from += step->action == VB_STEP_PACK ? (size_t)step->vector.stride : block_length;
    }
}

void vb_step_apply(struct vb_execution *execution, const struct vb_step *step)
{
    if (step->length == 0 || step->action == VB_STEP_NOTHING)
        return;
    if (step->action == VB_STEP_REDUCE)
        reduce(execution, step, elements_at(execution, step->from, 0).base,
               elements_at(execution, step->other, 0).base);
    else if (step->action == VB_STEP_COPY)
        vb_buffer_copy_range(&execution->buffers[step->to.buffer_id], step->to.offset,
                             &execution->buffers[step->from.buffer_id], step->from.offset, step->length);
    else if (step->action == VB_STEP_CLEAR)
        memset(vb_coll_context_address(&execution->context, step->to), 0, step->length);
    else
        copy_strided(execution, step);
}

static struct vb_pending_step *pending_step_of(struct vb_completion *completion)
{
    return vb_container_of(completion, struct vb_pending_step, transfer.completion);
}

static void on_sent(struct vb_completion *completion)
{
    struct vb_pending_step *pending = pending_step_of(completion);

    vb_execution_check_transfer(pending->execution, &pending->step, completion);
    vb_execution_transfer_done(pending->execution);
}

static void on_received(struct vb_completion *completion)
{
    struct vb_pending_step *pending = pending_step_of(completion);

    if (vb_likely(completion->error == VB_OK))
        vb_execution_check_length(pending->execution, &pending->step, completion->bytes);
    else if (completion->error == MPI_ERR_TRUNCATE)
        vb_execution_check_length(pending->execution, &pending->step, pending->transfer.length);
    else
        vb_execution_fail(pending->execution, pending->step.peer, completion->error);
    vb_execution_transfer_done(pending->execution);
}

void *vb_pending_step_packed_source(struct vb_pending_step *pending)
{
    const struct vb_step *step = &pending->step;
    const struct vb_buffer *buffer = &pending->execution->buffers[step->from.buffer_id];

    if (vb_buffer_is_cpu_copyable(buffer))
        return vb_coll_context_address(&pending->execution->context, step->from);
    stage(pending, &vb_byte_type);
    vb_pack(buffer, step->from.offset, pending->staged.base, step->length);
    return pending->staged.base;
}

static void send_message(struct vb_pending_step *pending, struct vb_peer *peer)
{
    struct vb_execution *execution = pending->execution;

    execution->in_flight++;
    init_transfer(pending, pending->step.from, on_sent);
    pending->transfer.is_blocking = execution->is_blocking;
    if (vb_execution_withholds_data(execution))
        pending->transfer.limit = 0;
    vb_coll_message_send(&pending->transfer, peer,
                         vb_coll_context_key(&execution->context, &pending->step).header);
}

static void absorb_by_kernel(struct vb_transfer *transfer, size_t offset, const void *fragment, size_t length)
{
    const struct vb_pending_step *pending = pending_step_of(&transfer->completion);
    const struct vb_coll_context *context = &pending->execution->context;
    const char *own = vb_coll_context_address(context, pending->step.from) + offset;

    context->kernel(vb_coll_context_address(context, pending->step.to) + offset,
                    pending->step.received_first ? fragment : own,
                    pending->step.received_first ? own : fragment, length);
}

/* A deferred combine can still reduce on arrival if it is its round's first pending step, since everything
 * that it was to wait for has then finished. */
void vb_pending_step_prepare_receive(struct vb_pending_step *pending)
{
    struct vb_execution *execution = pending->execution;
    const struct vb_step *step = &pending->step;
    struct vb_transfer *transfer = &pending->transfer;

    init_transfer(pending, step->to, on_received);
    if (step->action == VB_STEP_RECEIVE)
        return;
    if (execution->reduces_on_arrival && !(step->deferred && pending > execution->pending_steps)) {
        transfer->absorb = absorb_by_kernel;
    } else {
        stage(pending, execution->buffers[step->to.buffer_id].type);
        vb_transfer_init(transfer, pending->staged, on_received);
        pending->applies_at_end = true;
    }
}

void vb_pending_step_receive_message(struct vb_pending_step *pending, struct vb_peer *peer)
{
    struct vb_execution *execution = pending->execution;

    execution->in_flight++;
    vb_coll_message_receive(&pending->transfer, peer,
                            vb_coll_context_key(&execution->context, &pending->step).header);
}

unsigned vb_pending_step_start(struct vb_pending_step *pending)
{
    struct vb_execution *execution = pending->execution;
    const struct vb_step *step = &pending->step;
    struct vb_peer *peer = vb_coll_context_peer(&execution->context, step->peer);
    unsigned taken;

    if (execution->provider && (taken = execution->provider->start(pending, peer)))
        return taken;
    if (step->provider && (taken = vb_providers[step->provider]->start(pending, peer)))
        return taken;
    if (step->action == VB_STEP_SEND) {
        send_message(pending, peer);
    } else {
        vb_pending_step_prepare_receive(pending);
        vb_pending_step_receive_message(pending, peer);
    }
    return 1;
}

void vb_pending_step_finish(struct vb_pending_step *pending)
{
    struct vb_execution *execution = pending->execution;
    const struct vb_step *step = &pending->step;

    if (vb_is_process_failure(execution->error.status))
        pending->applies_at_end = false; /* the user's operator must not see what has never arrived */
    if (pending->applies_at_end && step->action != VB_STEP_COMBINE) {
        vb_step_apply(execution, step);
    } else if (pending->applies_at_end && !execution->error.status) {
        const void *own = elements_at(execution, step->from, 0).base, *received = pending->staged.base;

        reduce(execution, step, step->received_first ? received : own, step->received_first ? own : received);
    }
    vb_scratch_put(pending->staging);
}
