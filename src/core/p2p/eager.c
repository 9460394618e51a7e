/* Chooses each message's protocol, and carries those that go eagerly: without waiting for their receive. */
#include "base/assert.h"
#include "core/p2p/rendezvous.h"
#include "core/p2p/running.h"
#include "core/p2p/short_path.h"

static bool send_fragment(const struct vb_transfer *transfer, struct vb_header header, unsigned kind,
                          size_t length)
{
    struct vb_peer *peer = transfer->peer;

    if (vb_buffer_is_cpu_copyable(&transfer->buffer) || length == 0) {
        uintptr_t fragment = (uintptr_t)vb_transfer_address(transfer) + transfer->moved;
        return vb_peer_send(peer, header, kind, (const void *)fragment, length);
    }
    void *place = vb_peer_reserve(peer, length);
    if (!place)
        return false;
    vb_pack(&transfer->buffer, transfer->skip + transfer->moved, place, length);
    peer->endpoint->transport->commit(peer->endpoint, header, kind, length);
    return true;
}

/* As few fragments as will do, and equal ones: a buffer that carried one is then in cache for any other. */
static size_t fragment_size(const struct vb_limits *limits, size_t length)
{
    size_t count = vb_max((length + limits->max_payload - 1) / limits->max_payload, 1);

    return vb_align_up((length + count - 1) / count, VB_CACHE_LINE);
}

bool vb_transfer_push_fragments(struct vb_transfer *transfer, struct vb_header header, unsigned kind,
                                size_t end)
{
    size_t size = fragment_size(transfer->peer->endpoint->limits, end);

    while (transfer->moved < end) {
        size_t length = vb_min(size, end - transfer->moved);
        if (!send_fragment(transfer, header, kind, length))
            return false;
        transfer->moved += length;
        transfer->peer->worker->counters.pieces_sent++;
    }
    return true;
}

static bool end_send(struct vb_peer *peer, struct vb_transfer *transfer)
{
    vb_eager_budget_spend(peer, transfer->traffic_class, transfer->length);
    transfer->state = VB_TRANSFER_MOVING;
    vb_backlog_remove(peer, &transfer->outgoing);
    vb_complete(&transfer->completion);
    return true;
}

static bool push_fragments(struct vb_peer *peer, struct vb_outgoing *outgoing)
{
    struct vb_transfer *transfer = vb_transfer_of_outgoing(outgoing);

    return vb_transfer_push_fragments(transfer, (struct vb_header){0}, VB_PACKET_EAGER_FRAGMENT,
                                      transfer->length) &&
           end_send(peer, transfer);
}

/* A send that has a rendezvous is on the peer's pending list, and is ended from there. */
static void fail_send(struct vb_peer *peer, struct vb_outgoing *outgoing)
{
    struct vb_transfer *transfer = vb_transfer_of_outgoing(outgoing);

    transfer->state = VB_TRANSFER_MOVING;
    if (!transfer->rendezvous)
        vb_complete_with_error(&transfer->completion, peer->error);
}

static const struct vb_outgoing_ops fragment_ops = {push_fragments, fail_send};

/* The protocol is chosen only at the head of the backlog, so that it heeds the latest THROTTLE. */
static bool push_envelope(struct vb_peer *peer, struct vb_outgoing *outgoing)
{
    struct vb_transfer *transfer = vb_transfer_of_outgoing(outgoing);
    enum vb_traffic_class class = transfer->traffic_class;
    struct vb_header header = transfer->entry.key;
    uint64_t length = transfer->length;

    if (transfer->synchronous || transfer->rendezvous || length > peer->endpoint->limits->eager_limit ||
        peer->throttled[class] >= (length ? VB_THROTTLE_UNLESS_EMPTY : VB_THROTTLE_ALL))
        return vb_rendezvous_push_rts(transfer);
    if (length <= peer->short_limit)
        return send_fragment(transfer, header, VB_PACKET_EAGER + class, length) && end_send(peer, transfer);
    if (!vb_peer_send(peer, header, VB_PACKET_EAGER_FIRST + class, &length, sizeof length))
        return false;
    transfer->state = VB_TRANSFER_MOVING;
    outgoing->ops = &fragment_ops;
    return push_fragments(peer, outgoing);
}

static const struct vb_outgoing_ops envelope_ops = {push_envelope, fail_send};

struct vb_transfer *vb_queued_send_of(struct vb_outgoing *outgoing)
{
    return outgoing->ops == &envelope_ops ? vb_transfer_of_outgoing(outgoing) : NULL;
}

void vb_queued_send_withdraw(struct vb_transfer *transfer)
{
    vb_backlog_remove(transfer->peer, &transfer->outgoing);
    if (transfer->rendezvous)
        vb_rendezvous_free(transfer->rendezvous);
}

VB_NOINLINE static bool ends_at_once(struct vb_transfer *transfer)
{
    vb_status error = vb_message_error(transfer->peer->worker, transfer->entry.key, transfer->traffic_class);

    if (error)
        vb_complete_with_error(&transfer->completion, error);
    else if (transfer->traffic_class == VB_TRAFFIC_COLL)
        vb_running_ask_if_exempt(transfer->peer, transfer->entry.key);
    return error;
}

void vb_send(struct vb_transfer *transfer, struct vb_peer *peer, enum vb_traffic_class class,
             struct vb_header header, bool synchronous)
{
    transfer->peer = peer;
    transfer->traffic_class = class;
    transfer->state = VB_TRANSFER_QUEUED;
    transfer->synchronous = synchronous;
    transfer->entry.key = header;
    transfer->length = transfer->limit;
    transfer->moved = 0;
    transfer->rendezvous = NULL;
    transfer->outgoing.ops = &envelope_ops;
    if (vb_worker_has_closures(peer->worker) && ends_at_once(transfer))
        return;
    peer->worker->counters.edges_sent += class == VB_TRAFFIC_COLL;
    if (peer->eager_budget[class] < 0) /* each try of the short path has lowered it, and it must not wrap */
        peer->eager_budget[class] = -1;
    /* Only a message that could go eagerly has to wait for a poll, which may bring a THROTTLE. */
    if (peer->eager_budget[class] < 0 && !peer->throttled[class] &&
        transfer->length <= peer->endpoint->limits->eager_limit)
        vb_backlog_defer(peer, &transfer->outgoing);
    else
        vb_backlog_submit(peer, &transfer->outgoing);
}

void vb_transfer_begin_receive(struct vb_transfer *transfer, struct vb_peer *peer,
                               const struct vb_packet *envelope)
{
    unsigned kind = envelope->kind - vb_envelope_class(envelope);

    vb_assert(!peer->queues->partial_receive && !peer->queues->partial_unexpected);
    if (kind == VB_PACKET_EAGER) {
        vb_transfer_take_eager(transfer, envelope->payload, envelope->length);
        return;
    }
    transfer->peer = peer;
    transfer->length = *(const uint64_t *)envelope->payload;
    transfer->moved = 0;
    if (kind == VB_PACKET_RTS)
        vb_rendezvous_accept(transfer, envelope->payload);
    else
        vb_peer_queues(peer)->partial_receive = transfer;
}

void vb_eager_on_fragment(struct vb_peer *peer, const struct vb_packet *packet)
{
    struct vb_transfer *transfer = peer->queues->partial_receive;
    struct vb_unexpected *message = peer->queues->partial_unexpected;

    if (transfer) {
        vb_transfer_store(transfer, packet->payload, packet->length);
        if (transfer->moved == transfer->length) {
            peer->queues->partial_receive = NULL;
            vb_transfer_end_receive(transfer);
        }
        return;
    }
    vb_assert(message && peer->queues->reassembled + packet->length <= message->length);
    memcpy(message->payload + peer->queues->reassembled, packet->payload, packet->length);
    peer->queues->reassembled += packet->length;
    if (peer->queues->reassembled == message->length)
        peer->queues->partial_unexpected = NULL;
}
