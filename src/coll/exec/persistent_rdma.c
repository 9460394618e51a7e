/* Registers a persistent collective's buffers, and writes into those of its peers with RDMA. */
#include "coll/exec/persistent_rdma.h"

#include <stdlib.h>

#include "base/assert.h"
#include "base/message.h"
#include "coll/exec/pending_step.h"
#include "core/rma/rma.h"

enum {
    EAGER_LENGTH_MAX = 16 * VB_KIB, /* up to here an eager message is quicker than waiting for the receiver */
    BACKWARD_TAG = 1 << 29,         /* marks the messages from a receiver to its sender */
    LENGTH_TAG = 1 << 28,           /* marks the message in which a sender gives its length */
};

/* Where the receiver wants a transfer's data. A length of 0 declines, because the transfer is short or a
 * combine, or its buffer is not contiguous or could not be registered. */
struct target {
    struct vb_rkey key;
    uint64_t offset, length;
};

/* One for each candidate transfer, in the plan's order. */
struct rdma_step {
    struct target target;
    struct vb_transfer from_receiver; /* carries `target` at init, and "ready" at each start */
    uint64_t sender_length;
    struct vb_transfer from_sender; /* carries `sender_length` at init */
    struct vb_rma_op write;
    struct vb_pending_step *pending;
    struct vb_peer *peer;
    int rank;
    /* While a receive waits for its write, it is in `awaited` and among the peer's pending operations. */
    struct vb_link link;
    struct vb_pending awaited_write;
};

struct registration {
    struct vb_region region;
    struct vb_persistent_rdma *rdma; /* NULL until the buffer is registered */
    bool is_written;
};

struct vb_persistent_rdma {
    struct vb_execution *execution;
    struct registration *registrations; /* by buffer id */
    struct vb_list awaited;
    size_t count, next;
    struct rdma_step steps[];
};

/* Both ends must give the same answer, so it may depend on the length only if both are sure to have the same.
 */
static bool is_candidate(const struct vb_execution *execution, const struct vb_step *step)
{
    if (step->length <= EAGER_LENGTH_MAX && !execution->lengths_may_differ)
        return false;
    return vb_rma_uses_hca(vb_coll_context_peer(&execution->context, step->peer));
}

static struct vb_header backward_key(const struct vb_execution *execution, const struct vb_step *step)
{
    struct vb_header key = vb_coll_context_key(&execution->context, step).header;

    key.label += BACKWARD_TAG;
    return key;
}

static void end_wait(struct vb_persistent_rdma *rdma, struct rdma_step *receive)
{
    vb_list_remove(&rdma->awaited, &receive->link);
    vb_pending_remove(receive->peer, &receive->awaited_write);
    vb_execution_transfer_done(rdma->execution);
}

/* A peer writes only after our ready message, so its write belongs to one of this round's receives. It does
 * not matter to which of that peer's, since the round waits for them all. */
static void end_one_wait(struct vb_persistent_rdma *rdma, const struct vb_peer *peer)
{
    vb_list_for_each (link, &rdma->awaited) {
        struct rdma_step *receive = vb_container_of(link, struct rdma_step, link);

        if (receive->peer == peer) {
            end_wait(rdma, receive);
            return;
        }
    }
}

static void on_sender_failed(struct vb_peer *peer, struct vb_pending *awaited_write)
{
    struct rdma_step *receive = vb_container_of(awaited_write, struct rdma_step, awaited_write);
    struct vb_execution *execution = receive->pending->execution;

    vb_execution_fail(execution, receive->rank, peer->error);
    end_wait(execution->provider_state, receive);
}

static void on_put(struct vb_region *region, struct vb_peer *peer)
{
    end_one_wait(vb_container_of(region, struct registration, region)->rdma, peer);
}

/* NULL for a buffer that is not contiguous. */
static struct vb_region *register_buffer(struct vb_persistent_rdma *rdma, uint32_t index)
{
    const struct vb_buffer *buffer = &rdma->execution->buffers[index];
    struct registration *registration = &rdma->registrations[index];

    if (!vb_buffer_is_contiguous(buffer))
        return NULL;
    if (!registration->rdma) {
        vb_region_register(rdma->execution->context.worker, &registration->region, vb_buffer_start(buffer),
                           vb_buffer_size(buffer),
                           registration->is_written ? VB_ACCESS_LOCAL_WRITE | VB_ACCESS_REMOTE_WRITE
                                                    : VB_ACCESS_SOURCE);
        registration->region.on_put = on_put;
        registration->rdma = rdma;
    }
    return &registration->region;
}

static void exchange_target(struct vb_persistent_rdma *rdma, const struct vb_step *step,
                            struct rdma_step *rdma_step)
{
    struct vb_header key = backward_key(rdma->execution, step);
    struct vb_header length_key = {key.context, key.label + LENGTH_TAG};
    bool is_long = step->length > EAGER_LENGTH_MAX;

    vb_transfer_init(&rdma_step->from_receiver, vb_bytes(&rdma_step->target, sizeof rdma_step->target), NULL);
    vb_transfer_init(&rdma_step->from_sender,
                     vb_bytes(&rdma_step->sender_length, sizeof rdma_step->sender_length), NULL);
    if (step->action == VB_STEP_SEND) {
        rdma_step->sender_length = step->length;
        rdma_step->write.within = is_long ? register_buffer(rdma, step->from.buffer_id) : NULL;
        vb_coll_message_send(&rdma_step->from_sender, rdma_step->peer, length_key);
        vb_coll_message_receive(&rdma_step->from_receiver, rdma_step->peer, key);
        return;
    }
    vb_coll_message_receive(&rdma_step->from_sender, rdma_step->peer, length_key);
    const struct vb_region *region =
        is_long && step->action == VB_STEP_RECEIVE ? register_buffer(rdma, step->to.buffer_id) : NULL;
    if (region && region->key.has_mr)
        rdma_step->target = (struct target){region->key, step->to.offset, step->length};
    vb_coll_message_send(&rdma_step->from_receiver, rdma_step->peer, key);
}

/* Takes the next transfer for which is_candidate holds, or NULL. */
static const struct vb_step *next_candidate(const struct vb_execution *execution,
                                            struct vb_plan_cursor *cursor, struct vb_step *storage)
{
    while (!vb_plan_has_ended(cursor, &execution->plan)) {
        const struct vb_step *step = vb_plan_next_step(cursor, &execution->plan, storage);

        if (vb_step_is_transfer(step) && is_candidate(execution, step))
            return step;
    }
    return NULL;
}

static void finish(const struct rdma_step *rdma_step, const struct vb_completion *completion)
{
    vb_execution_check_transfer(rdma_step->pending->execution, &rdma_step->pending->step, completion);
    vb_execution_transfer_done(rdma_step->pending->execution);
}

static void on_written(struct vb_completion *completion)
{
    finish(vb_container_of(completion, struct rdma_step, write.completion), completion);
}

static void on_ready_sent(struct vb_completion *completion)
{
    struct rdma_step *rdma_step = vb_container_of(completion, struct rdma_step, from_receiver.completion);

    if (vb_unlikely(completion->error != VB_OK)) /* the write will never come */
        end_one_wait(rdma_step->pending->execution->provider_state, rdma_step->peer);
    finish(rdma_step, completion);
}

static void on_ready_received(struct vb_completion *completion)
{
    struct rdma_step *rdma_step = vb_container_of(completion, struct rdma_step, from_receiver.completion);

    if (vb_unlikely(completion->error != VB_OK)) {
        finish(rdma_step, completion);
        return;
    }
    rdma_step->write = (struct vb_rma_op){.completion.on_done = on_written,
                                          .action = VB_RDMA_WRITE,
                                          .notify = true,
                                          .local = vb_pending_step_packed_source(rdma_step->pending),
                                          .within = rdma_step->write.within,
                                          .offset = rdma_step->target.offset,
                                          .length = rdma_step->target.length};
    rdma_step->peer->worker->counters.persistent_writes++;
    vb_rma_start(&rdma_step->write, rdma_step->peer, &rdma_step->target.key);
}

static unsigned start(struct vb_pending_step *pending, struct vb_peer *peer)
{
    struct vb_persistent_rdma *rdma = pending->execution->provider_state;

    if (!is_candidate(rdma->execution, &pending->step))
        return 0;
    vb_assert(rdma->next < rdma->count);
    struct rdma_step *rdma_step = &rdma->steps[rdma->next++];
    struct vb_header key = backward_key(rdma->execution, &pending->step);

    if (rdma_step->target.length == 0)
        return 0;
    rdma_step->pending = pending;
    if (pending->step.action == VB_STEP_SEND) {
        rdma->execution->in_flight++;
        vb_transfer_init(&rdma_step->from_receiver, vb_bytes(NULL, 0), on_ready_received);
        vb_coll_message_receive(&rdma_step->from_receiver, peer, key);
    } else {
        rdma->execution->in_flight += 2; /* the ready message, and the peer's write */
        vb_list_append(&rdma->awaited, &rdma_step->link);
        vb_pending_add(peer, &rdma_step->awaited_write, on_sender_failed);
        vb_transfer_init(&rdma_step->from_receiver, vb_bytes(NULL, 0), on_ready_sent);
        /* The sender writes if and only if it has matched this. So a fault-tolerant job pays for a
         * synchronous send, which a closed context takes back if it is unmatched. The buffer is then known to
         * be safe. */
        vb_send(&rdma_step->from_receiver, peer, VB_TRAFFIC_COLL, key, peer->worker->job->outlives_ranks);
    }
    return 1;
}

static const struct vb_provider provider = {.start = start};

static vb_status await_targets(struct vb_persistent_rdma *rdma)
{
    for (struct rdma_step *it = rdma->steps; it < rdma->steps + rdma->count; it++) {
        vb_status backward = vb_wait(rdma->execution->context.worker, &it->from_receiver.completion);
        vb_status forward = vb_wait(rdma->execution->context.worker, &it->from_sender.completion);

        if (backward != VB_OK || forward != VB_OK)
            vb_execution_fail(rdma->execution, it->rank, backward != VB_OK ? backward : forward);
        /* If the lengths differ, a message carries the data, and its receiver judges whether that is an
         * error. */
        if (it->sender_length != it->target.length)
            it->target.length = 0;
    }
    return vb_coll_error_is_of_transfer(&rdma->execution->error) ? vb_execution_outcome(rdma->execution)
                                                                 : VB_OK;
}

vb_status vb_persistent_rdma_attach(struct vb_execution *execution)
{
    const struct vb_step *step;
    struct vb_step storage;
    size_t count = 0;

    for (struct vb_plan_cursor cursor = {0}; next_candidate(execution, &cursor, &storage);)
        count++;
    if (count == 0)
        return VB_OK;
    struct vb_persistent_rdma *rdma =
        vb_allocate_or_die(sizeof *rdma + count * sizeof(struct rdma_step), "a collective");
    rdma->execution = execution;
    rdma->registrations =
        vb_allocate_or_die((size_t)execution->buffer_count * sizeof(struct registration), "a collective");
    for (struct vb_plan_cursor cursor = {0}; (step = next_candidate(execution, &cursor, &storage));)
        if (step->action == VB_STEP_RECEIVE)
            rdma->registrations[step->to.buffer_id].is_written = true;
    for (struct vb_plan_cursor cursor = {0}; (step = next_candidate(execution, &cursor, &storage));) {
        struct rdma_step *rdma_step = &rdma->steps[rdma->count++];

        rdma_step->rank = step->peer;
        rdma_step->peer = vb_coll_context_peer(&execution->context, step->peer);
        exchange_target(rdma, step, rdma_step);
    }
    execution->provider = &provider;
    execution->provider_state = rdma;
    return await_targets(rdma);
}

void vb_persistent_rdma_detach(struct vb_execution *execution)
{
    struct vb_persistent_rdma *rdma = execution->provider_state;

    vb_assert(execution->provider == &provider);
    for (int i = 0; i < execution->buffer_count; i++)
        if (rdma->registrations[i].rdma)
            vb_region_deregister(&rdma->registrations[i].region);
    free(rdma->registrations);
    free(rdma);
    execution->provider = NULL;
}

void vb_persistent_rdma_rewind(struct vb_execution *execution)
{
    struct vb_persistent_rdma *rdma = execution->provider_state;

    vb_assert(execution->provider == &provider);
    rdma->next = 0;
}
