/* Keeps messages that come before their receives, within a limit. Every message is accepted, since refusing
 * one could deadlock a legal program. Past the limit its sender is asked to offer later ones instead, and it
 * hears that within one allowance. */
#include <stdlib.h>

#include "base/counters.h"
#include "base/message.h"
#include "base/settings.h"
#include "core/protocol.h"

/* A collective's root can run ahead for ever with no payload at all, so its edges count with their overhead.
 */
enum { EARLY_EDGES_LIMIT = 4 * VB_MIB };

static struct {
    size_t bytes;
    uint32_t throttled_peers;
} kept[VB_LANES];

static size_t limit_of(enum vb_lane lane)
{
    return lane == VB_LANE_TAGGED ? vb_settings.unexpected_limit : EARLY_EDGES_LIMIT;
}

static size_t cost_of(const struct vb_arrival *arrival)
{
    if (arrival->offer.ticket)
        return 0;
    return arrival->offer.length + (arrival->lane == VB_LANE_EDGE ? sizeof *arrival : 0);
}

static void set_throttle(struct vb_peer *peer, enum vb_lane lane, bool on)
{
    peer->throttling[lane] = on;
    kept[lane].throttled_peers += on ? 1 : -1;
    vb_packet_post(peer, (struct vb_header){lane, on}, VB_PACKET_THROTTLE, NULL, 0);
}

void vb_arrival_on_throttle(struct vb_peer *peer, const struct vb_packet *packet)
{
    enum vb_lane lane = packet->header.context % VB_LANES;

    peer->throttled[lane] = packet->header.label || limit_of(lane) == 0;
    peer->allowance[lane] = -1;
}

struct vb_arrival *vb_arrival_keep(struct vb_peer *peer, const struct vb_packet *packet)
{
    enum vb_lane lane = vb_packet_lane(packet);
    bool whole = packet->kind == VB_PACKET_WHOLE + lane;
    struct vb_offer offer = {.length = packet->length};

    if (!whole)
        memcpy(&offer, packet->payload, vb_min(packet->length, sizeof offer));
    struct vb_arrival *arrival = malloc(sizeof *arrival + (offer.ticket ? 0 : offer.length));
    if (!arrival)
        vb_fatal(
            "out of memory for a message of %zu bytes that came before its receive. Post receives earlier, "
            "or lower VERBENA_UNEXPECTED_LIMIT",
            (size_t)offer.length);
    arrival->peer = peer;
    arrival->lane = lane;
    arrival->offer = offer;
    arrival->gathered = whole ? packet->length : 0;
    vb_copy(arrival->payload, packet->payload, arrival->gathered);
    if (packet->kind == VB_PACKET_FIRST + lane)
        peer->gathering = arrival;

    kept[lane].bytes += cost_of(arrival);
    vb_counters.unexpected_bytes = kept[VB_LANE_TAGGED].bytes;
    if (kept[lane].bytes > limit_of(lane) && !peer->throttling[lane])
        set_throttle(peer, lane, true);
    return arrival;
}

void vb_arrival_free(struct vb_arrival *arrival)
{
    enum vb_lane lane = arrival->lane;

    kept[lane].bytes -= cost_of(arrival);
    vb_counters.unexpected_bytes = kept[VB_LANE_TAGGED].bytes;
    free(arrival);
    if (vb_likely(!kept[lane].throttled_peers) || kept[lane].bytes > limit_of(lane) / 2)
        return;
    for (uint32_t i = 0; i < vb_engine.peer_count; i++)
        if (vb_engine.peers[i] && vb_engine.peers[i]->throttling[lane])
            set_throttle(vb_engine.peers[i], lane, false);
}

void vb_arrival_deliver(struct vb_arrival *arrival, struct vb_transfer *transfer)
{
    struct vb_peer *peer = arrival->peer;
    struct vb_offer offer = arrival->offer;

    transfer->peer = peer;
    transfer->length = offer.length;
    transfer->moved = 0;
    vb_transfer_store(transfer, arrival->payload, arrival->gathered);
    vb_arrival_free(arrival);
    if (offer.ticket) {
        vb_rendezvous_accept(transfer, &offer);
    } else if (transfer->moved < offer.length) {
        peer->gathering = NULL;
        peer->filling = transfer;
    } else {
        vb_transfer_end_receive(transfer);
    }
}
