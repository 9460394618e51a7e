/* The rendezvous by copying: the sender packs the data into DATA packets, and the receiver unpacks them.
 *
 * Inside a node the receiver may tire of waiting, and pull the rest (pull.h). It first claims the whole
 * message, and so does the sender after its last packet. If the sender gets it, all the data is on its way.
 * If the receiver does, the sender keeps its buffer until the FIN, and its late packets are dropped. */
#include "base/assert.h"
#include "core/p2p/prefault.h"
#include "core/p2p/pull.h"

static bool push_data(struct vb_peer *peer, struct vb_outgoing *outgoing)
{
    struct vb_transfer *transfer = vb_transfer_of_outgoing(outgoing);
    struct vb_rendezvous *rendezvous = transfer->rendezvous;

    if (!vb_transfer_push_fragments(transfer, (struct vb_header){rendezvous->peer_id, 0}, VB_PACKET_DATA,
                                    rendezvous->length))
        return false;
    vb_backlog_remove(peer, outgoing);
    rendezvous->is_queued = false;
    if (!rendezvous->claims.counter || vb_claim(&rendezvous->claims, rendezvous->length))
        vb_rendezvous_end(rendezvous);
    return true;
}

static const struct vb_outgoing_ops data_ops = {.push = push_data};

void vb_rendezvous_copy_send(struct vb_rendezvous *rendezvous, const struct vb_cts *cts)
{
    struct vb_transfer *transfer = rendezvous->transfer;

    if (rendezvous->is_queued) /* for an earlier CTS */
        vb_backlog_remove(transfer->peer, &transfer->outgoing);
    transfer->moved = cts->offset;
    if (rendezvous->claims.counter && !vb_claims_left(&rendezvous->claims))
        return;
    rendezvous->is_queued = true;
    transfer->outgoing.ops = &data_ops;
    vb_backlog_submit(transfer->peer, &transfer->outgoing);
}

void vb_rendezvous_copy_receive(struct vb_rendezvous *rendezvous, const struct vb_rts *rts)
{
    struct vb_cts cts = {0};

    rendezvous->protocol = VB_RENDEZVOUS_COPY;
    if (rts->invites_pull && vb_pull_is_allowed(rendezvous) && !vb_pull_later(rendezvous, &cts))
        vb_pull_rest(rendezvous);
    else
        vb_rendezvous_post_cts(rendezvous, &cts);
}

/* The sender is still there, since the bytes of the failed copy were claimed and nobody has reported them.
 * What it has sent for an earlier CTS, DATA or a FIN, is dropped because the id is new. */
void vb_rendezvous_copy_rest(struct vb_rendezvous *rendezvous)
{
    struct vb_peer *peer = rendezvous->transfer->peer;

    if (peer->error)
        return;
    if (rendezvous->claims.counter) {
        vb_claim(&rendezvous->claims, rendezvous->length);
        vb_pull_stop(rendezvous);
        rendezvous->claims.counter = NULL;
    }
    vb_id_retire(&peer->worker->ids, &rendezvous->id);
    vb_id_issue(&peer->worker->ids, &rendezvous->id);
    rendezvous->protocol = VB_RENDEZVOUS_COPY;
    vb_rendezvous_post_cts(rendezvous, &(struct vb_cts){.offset = rendezvous->transfer->moved});
}

void vb_rendezvous_on_data(struct vb_peer *peer, const struct vb_packet *packet)
{
    if (vb_id_is_retired(&peer->worker->ids, packet->header.context))
        return;
    struct vb_rendezvous *rendezvous = vb_rendezvous_find(peer, packet->header.context);

    vb_assert(!rendezvous->sending && rendezvous->transfer->moved + packet->length <= rendezvous->length);
    peer->queues->data_packets++;
    vb_prefault(rendezvous, packet->length);
    vb_transfer_store(rendezvous->transfer, packet->payload, packet->length);
    if (rendezvous->transfer->moved == rendezvous->length)
        vb_rendezvous_end(rendezvous);
}
