/* The shm broadcast's provider. The sender falls back to collective messages if its cell is in use, or if a
 * reader has not mapped its buffer yet. A receiver cannot know that, so it polls for the cell and for a
 * message. */
#include "coll/exec/shm_bcast.h"

#include "coll/exec/pending_step.h"
#include "coll/exec/shm_bcast_wakeup.h"

enum {
    WAIT_LENGTH_MIN = VB_KIB, /* shorter data is cheaper to send to each reader than to wait for a cell */
    WAITING_SENDS_MAX = VB_BCAST_CELLS, /* they cannot sleep, so each adds to the cost of a poll */
};

/* It outlives MPI_Finalize: a session may start the library again, and local peers keep using the buffers
 * that they have mapped. */
static struct state {
    _Alignas(VB_FALSE_SHARING) struct vb_bcast_buffers buffers;
    struct vb_bcast_waiters waiters;
    unsigned waiting_sends;
} states[VB_WORKERS_MAX];

static struct state *state_of(const struct vb_worker *worker)
{
    return &states[worker->index];
}

static struct vb_bcast_buffers *buffers_of(const struct vb_worker *worker)
{
    return &state_of(worker)->buffers;
}

static struct vb_bcast_waiters *waiters_of(struct vb_worker *worker)
{
    struct state *state = state_of(worker);

    state->waiters.worker = worker;
    state->waiters.buffers = &state->buffers;
    return &state->waiters;
}

/* A rank that cannot map the buffer does not answer, and goes on getting collective messages. */
static void on_invitation(struct vb_peer *peer, const struct vb_packet *packet)
{
    if (vb_bcast_can_reach(peer) && vb_bcast_map(buffers_of(peer->worker), peer, packet->payload))
        vb_packet_post(peer, packet->header, VB_PACKET_BCAST_ACCEPT, NULL, 0);
}

static void on_acceptance(struct vb_peer *peer, const struct vb_packet *packet)
{
    struct vb_bcast_buffers *buffers = buffers_of(peer->worker);

    if (packet->header.label == buffers->generation)
        vb_bcast_peer_of(buffers, peer)->has_mapped_ours = true;
}

void vb_shm_bcast_init(struct vb_worker *worker)
{
    vb_packet_set_handler(worker, VB_PACKET_BCAST_INVITE, on_invitation);
    vb_packet_set_handler(worker, VB_PACKET_BCAST_ACCEPT, on_acceptance);
}

static VB_NOINLINE void invite(struct vb_peer *peer)
{
    struct vb_bcast_buffers *buffers = buffers_of(peer->worker);

    if (vb_bcast_should_invite(buffers, peer))
        vb_packet_post(peer, (struct vb_header){0, buffers->generation}, VB_PACKET_BCAST_INVITE,
                       &buffers->own.name, sizeof buffers->own.name);
}

/* Whether all readers of a broadcast have mapped our buffer. Invites those that have not. `sends` points into
 * the plan, where the sends to the other readers follow it. */
static bool readers_are_ready(const struct vb_coll_context *context, const struct vb_step *sends)
{
    bool all = true;

    for (int i = 0; i < sends->reader_count; i++) {
        struct vb_peer *peer = vb_coll_context_peer(context, sends[i].peer);
        const struct vb_bcast_peer *reader = vb_bcast_peer_find(buffers_of(context->worker), peer);

        if (vb_unlikely(!reader || !reader->has_mapped_ours)) {
            invite(peer);
            all = false;
        }
    }
    return all;
}

static unsigned try_send(const struct vb_coll_context *context, const struct vb_step *step)
{
    if (!step->reader_count || step->length > VB_SHM_BCAST_MAX || !readers_are_ready(context, step))
        return 0;
    struct vb_step_key key = vb_coll_context_key(context, step);
    void *data;
    struct vb_bcast_cell *cell = vb_bcast_reserve(buffers_of(context->worker), &key, step->length, &data);
    if (!cell)
        return 0;
    vb_copy(data, vb_coll_context_address(context, step->from), step->length);
    vb_bcast_publish(cell, &key, step->length, step->reader_count);
    context->worker->counters.notices_posted++;
    return step->reader_count;
}

static unsigned try_step(const struct vb_coll_context *context, const struct vb_step *step, unsigned spins)
{
    if (step->action == VB_STEP_SEND)
        return try_send(context, step);
    struct vb_peer *peer = vb_coll_context_peer(context, step->peer);
    struct vb_step_key key = vb_coll_context_key(context, step);
    const void *data;
    struct vb_bcast_cell *cell = vb_bcast_find(buffers_of(peer->worker), peer, &key, spins, &data);
    if (!cell || cell->length != step->length)
        return 0;
    vb_coll_context_deliver(context, step, data);
    vb_bcast_release(cell);
    return 1;
}

/* Returns false if the cell is in use. */
static bool write_cell(struct vb_pending_step *pending)
{
    const struct vb_execution *execution = pending->execution;
    const struct vb_step *step = &pending->step;
    struct vb_step_key key = vb_coll_context_key(&execution->context, step);
    size_t length = vb_execution_withholds_data(execution) ? 0 : step->length;
    void *data;
    struct vb_bcast_cell *cell = vb_bcast_reserve(buffers_of(execution->context.worker), &key, length, &data);

    if (!cell)
        return false;
    if (length)
        vb_pack(&execution->buffers[step->from.buffer_id], step->from.offset, data, length);
    vb_bcast_publish(cell, &key, length, step->reader_count);
    execution->context.worker->counters.notices_posted++;
    return true;
}

static void read_cell(struct vb_pending_step *pending, struct vb_bcast_cell *cell, const void *data)
{
    struct vb_transfer *transfer = &pending->transfer;
    size_t length = vb_min(cell->length, pending->step.length);

    if (length && transfer->absorb)
        transfer->absorb(transfer, 0, data, length);
    else if (length)
        vb_unpack(&transfer->buffer, transfer->skip, data, length);
    vb_execution_check_length(pending->execution, &pending->step, cell->length);
    vb_bcast_release(cell);
}

/* The first send of a broadcast decides for all. If it declines, so do the others, whose `reader_count` is 0.
 */
static unsigned start_send(struct vb_pending_step *pending)
{
    const struct vb_coll_context *context = &pending->execution->context;
    const struct vb_step *step = &pending->step;

    if (!step->reader_count || !readers_are_ready(context, pending->in_plan))
        return 0;
    if (write_cell(pending))
        return step->reader_count;
    if (vb_worker_has_closures(context->worker) && !state_of(context->worker)->waiting_sends &&
        vb_bcast_discard_if_stuck(buffers_of(context->worker), context->worker))
        return 0;
    struct vb_step_key key = vb_coll_context_key(context, step);
    if (step->length < WAIT_LENGTH_MIN || state_of(context->worker)->waiting_sends == WAITING_SENDS_MAX ||
        !vb_bcast_may_wait_for_cell(buffers_of(context->worker), &key))
        return 0;
    state_of(context->worker)->waiting_sends++;
    vb_pending_step_begin_polling(pending, &vb_shm_bcast_provider, NULL);
    return step->reader_count;
}

static unsigned start(struct vb_pending_step *pending, struct vb_peer *peer)
{
    if (pending->step.length > VB_SHM_BCAST_MAX)
        return 0;
    if (pending->step.action == VB_STEP_SEND)
        return start_send(pending);
    if (!vb_bcast_can_reach(peer))
        return 0;
    vb_pending_step_prepare_receive(pending);
    vb_pending_step_begin_polling(pending, &vb_shm_bcast_provider, peer);
    if (!pending->execution->is_blocking)
        vb_bcast_waiters_add(waiters_of(peer->worker), pending, peer);
    return 1;
}

/* The readers of the cell that a send waits for are of its own team. If that has failed, they may never free
 * it. */
static bool poll_send(struct vb_pending_step *pending)
{
    struct vb_execution *execution = pending->execution;
    vb_status error = vb_coll_context_error(&execution->context);

    if (error)
        vb_execution_fail(execution, pending->step.peer, error);
    else if (!write_cell(pending))
        return false;
    state_of(execution->context.worker)->waiting_sends--;
    vb_pending_step_end_polling(pending);
    return true;
}

static bool poll_receive(struct vb_pending_step *pending)
{
    struct vb_execution *execution = pending->execution;
    struct vb_peer *peer = vb_coll_context_peer(&execution->context, pending->step.peer);
    struct vb_step_key key = vb_coll_context_key(&execution->context, &pending->step);
    const void *data;
    struct vb_bcast_cell *cell = vb_bcast_find(buffers_of(peer->worker), peer, &key, 1, &data);

    /* After a failure, the receive of a message is what reports that. */
    if (!cell && !vb_queue_find(&peer->queues->coll_unexpected, key.header) && !peer->error &&
        !pending->wait_record.must_end)
        return false;
    /* This frees the transfer's queue entry, so it must come before the message is received. */
    if (!execution->is_blocking)
        vb_bcast_waiters_remove(waiters_of(peer->worker), pending, peer);
    vb_pending_step_end_polling(pending);
    if (cell)
        read_cell(pending, cell, data);
    else
        vb_pending_step_receive_message(pending, peer);
    return true;
}

static bool poll_step(struct vb_pending_step *pending)
{
    return pending->step.action == VB_STEP_SEND ? poll_send(pending) : poll_receive(pending);
}

static void on_unexpected_message(struct vb_peer *peer, struct vb_header key)
{
    vb_bcast_waiters_wake(waiters_of(peer->worker), peer->index, key);
}

/* No transport has been polled since this step was. So if the sender has fallen back to a message, that has
 * yet to arrive, and the hook will see it. */
static bool request_wakeup(struct vb_pending_step *pending)
{
    if (pending->step.action == VB_STEP_SEND)
        return false;
    pending->execution->context.worker->on_coll_unexpected = on_unexpected_message;
    vb_bcast_waiters_start_scanning(waiters_of(pending->execution->context.worker));
    return true;
}

const struct vb_provider vb_shm_bcast_provider = {try_step, start, poll_step, request_wakeup};
