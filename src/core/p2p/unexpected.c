/* Keeps messages that come before their receives, within a limit on memory. Every message is accepted, since
 * refusing one could deadlock a legal program. Past the limit its sender is throttled: asked to use the
 * rendezvous for later ones. The sender hears that before it has used up one eager budget. */
#include <stdlib.h>

#include "base/assert.h"
#include "core/p2p/rendezvous.h"
#include "core/worker/failure.h"

enum {
    COLL_LIMIT = 4 * VB_MIB,
    LIMIT_MIN = 64 * VB_KIB, /* so that a few empty messages never have to wait for their receives */
    /* Counted for each message and alias on top of its size: malloc's header and rounding, and its share of
     * a queue's hash table. */
    BOOKKEEPING = 16 + 2 * sizeof(struct vb_list),
    ALIAS_COST = sizeof(struct vb_alias) + BOOKKEEPING,
};

static size_t limit_of(enum vb_traffic_class class)
{
    return class == VB_TRAFFIC_P2P ? vb_max(vb_settings.unexpected_limit, LIMIT_MIN) : COLL_LIMIT;
}

static size_t size_of(bool is_rts, size_t length)
{
    return sizeof(struct vb_unexpected) + (is_rts ? sizeof(struct vb_unexpected_rts) : 0) + length;
}

static void set_throttle(struct vb_peer *peer, enum vb_traffic_class class, bool on)
{
    peer->throttling = (uint8_t)((peer->throttling & ~(1 << class)) | on << class);
    peer->worker->matching.memory[class].throttled_peers += on ? 1 : -1;
    vb_packet_post(peer, (struct vb_header){class, on}, VB_PACKET_THROTTLE, NULL, 0);
}

void vb_unexpected_on_throttle(struct vb_peer *peer, const struct vb_packet *packet)
{
    vb_peer_set_throttled(peer, packet->header.context % VB_TRAFFIC_CLASSES, packet->header.label);
}

/* A process does not throttle itself: its blocking send could never be matched. */
static void charge(const struct vb_unexpected *message)
{
    enum vb_traffic_class class = message->traffic_class;
    struct vb_peer *peer = message->peer;
    size_t *bytes = &peer->worker->matching.memory[class].bytes;

    *bytes += size_of(message->is_rts, message->length) + BOOKKEEPING;
    if (class == VB_TRAFFIC_P2P)
        peer->worker->counters.unexpected_bytes += message->length;
    if (*bytes > limit_of(class) && !vb_peer_is_throttling(peer, class) && !peer->is_self)
        set_throttle(peer, class, true);
}

/* Of the data that comes without being asked for. */
static size_t data_length(unsigned kind, const struct vb_packet *envelope)
{
    const struct vb_rts *rts = envelope->payload;

    if (kind == VB_PACKET_RTS)
        return rts->protocol == VB_RENDEZVOUS_EAGER ? rts->length : 0;
    return kind == VB_PACKET_EAGER ? envelope->length : *(const uint64_t *)envelope->payload;
}

struct vb_unexpected *vb_unexpected_new(struct vb_peer *peer, const struct vb_packet *envelope)
{
    enum vb_traffic_class class = vb_envelope_class(envelope);
    unsigned kind = envelope->kind - class;
    bool is_rts = kind == VB_PACKET_RTS;
    size_t length = data_length(kind, envelope);
    struct vb_unexpected *message = vb_small_block_new(&peer->worker->small_blocks, size_of(is_rts, length));

    vb_assert(!peer->queues->partial_receive && !peer->queues->partial_unexpected);
    if (!message)
        vb_fatal(
            "out of memory for a message of %zu bytes that came before its receive. Post receives earlier, "
            "or lower VERBENA_UNEXPECTED_LIMIT",
            length);
    message->peer = peer;
    message->aliases = NULL;
    message->length = (uint32_t)length;
    message->traffic_class = class;
    message->is_rts = is_rts;
    if (kind == VB_PACKET_EAGER) {
        vb_copy(message->payload, envelope->payload, length);
    } else if (is_rts) {
        vb_copy(message->payload + offsetof(struct vb_unexpected_rts, rts), envelope->payload,
                envelope->length);
    } else {
        vb_peer_queues(peer)->partial_unexpected = message;
        peer->queues->reassembled = 0;
    }
    charge(message);
    if (vb_context_error(peer->worker, envelope->header.context, class))
        peer->worker->failures.needs_sweep = true; /* which drops it */
    return message;
}

struct vb_alias *vb_unexpected_add_alias(struct vb_unexpected *message)
{
    struct vb_alias *alias = malloc(sizeof *alias);

    if (alias) {
        alias->message = message;
        alias->next = message->aliases;
        message->aliases = alias;
        message->peer->worker->matching.memory[message->traffic_class].bytes += ALIAS_COST;
    }
    return alias;
}

void vb_unexpected_free(struct vb_unexpected *message)
{
    enum vb_traffic_class class = message->traffic_class;
    struct vb_worker *worker = message->peer->worker;
    size_t *bytes = &worker->matching.memory[class].bytes;

    for (struct vb_alias *alias; (alias = message->aliases); free(alias)) {
        message->aliases = alias->next;
        *bytes -= ALIAS_COST;
    }
    *bytes -= size_of(message->is_rts, message->length) + BOOKKEEPING;
    if (class == VB_TRAFFIC_P2P)
        worker->counters.unexpected_bytes -= message->length;
    vb_small_block_free(&worker->small_blocks, message);
    if (vb_likely(!worker->matching.memory[class].throttled_peers) || *bytes > limit_of(class) / 2)
        return;
    for (uint32_t i = 0; i < worker->peer_count; i++)
        if (worker->peers[i] && vb_peer_is_throttling(worker->peers[i], class))
            set_throttle(worker->peers[i], class, false);
}

void vb_unexpected_deliver(struct vb_unexpected *message, struct vb_transfer *transfer)
{
    struct vb_peer *peer = message->peer;

    transfer->peer = peer;
    transfer->length = vb_unexpected_length(message);
    transfer->moved = 0;
    if (message->is_rts) {
        vb_rendezvous_accept(transfer, &vb_unexpected_rts(message)->rts);
        vb_unexpected_free(message);
    } else if (message == peer->queues->partial_unexpected) {
        vb_transfer_store(transfer, message->payload, peer->queues->reassembled);
        vb_unexpected_free(message);
        peer->queues->partial_unexpected = NULL;
        vb_peer_queues(peer)->partial_receive = transfer;
    } else {
        vb_transfer_store(transfer, message->payload, message->length);
        vb_unexpected_free(message);
        vb_transfer_end_receive(transfer);
    }
}
