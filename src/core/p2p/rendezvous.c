/* The handshake that all rendezvous protocols share: RTS, CTS, FIN and cancellation. */
#include "core/p2p/rendezvous.h"

#include "base/assert.h"
#include "core/p2p/match.h"
#include "core/p2p/pull.h"
#include "core/worker/failure.h"

void vb_rendezvous_free(struct vb_rendezvous *rendezvous)
{
    struct vb_peer *peer = rendezvous->transfer->peer;
    struct vb_endpoint *endpoint = peer->endpoint;

    if (rendezvous->rdma.mr)
        endpoint->transport->rdma->release_memory(endpoint->interface->device, rendezvous->rdma.mr);
    if (rendezvous->is_timed)
        endpoint->transport->cma->end_receive(endpoint);
    if (rendezvous->offered)
        peer->queues->offered_bytes -= rendezvous->offered;
    if (rendezvous->claims.counter && !rendezvous->sending)
        vb_pull_stop(rendezvous);
    if (!rendezvous->is_orphaned)
        vb_pending_remove(peer, &rendezvous->pending);
    vb_id_retire(&peer->worker->ids, &rendezvous->id);
    rendezvous->transfer->rendezvous = NULL;
    vb_small_block_free(&peer->worker->small_blocks, rendezvous);
}

void vb_rendezvous_end(struct vb_rendezvous *rendezvous)
{
    struct vb_transfer *transfer = rendezvous->transfer;
    bool sending = rendezvous->sending;

    vb_rendezvous_free(rendezvous);
    if (sending)
        vb_complete(&transfer->completion);
    else
        vb_transfer_end_receive(transfer);
}

static void fail(struct vb_peer *peer, struct vb_pending *pending)
{
    struct vb_rendezvous *rendezvous = vb_container_of(pending, struct vb_rendezvous, pending);
    struct vb_transfer *transfer = rendezvous->transfer;

    if (rendezvous->is_posted) { /* the HCA may still be using the buffer */
        vb_pending_remove(peer, pending);
        rendezvous->is_orphaned = true;
        return;
    }
    vb_rendezvous_free(rendezvous);
    vb_complete_with_error(&transfer->completion, peer->error);
}

const struct vb_transfer *vb_rendezvous_transfer_of(const struct vb_pending *pending)
{
    return pending->fail == fail ? vb_container_of(pending, struct vb_rendezvous, pending)->transfer : NULL;
}

static struct vb_rendezvous *begin(struct vb_transfer *transfer, bool sending)
{
    struct vb_worker *worker = transfer->peer->worker;
    struct vb_rendezvous *rendezvous = vb_small_block_new(&worker->small_blocks, sizeof *rendezvous);

    if (!rendezvous)
        vb_fatal("out of memory for the state of a long message");
    *rendezvous =
        (struct vb_rendezvous){.id.kind = VB_ID_RENDEZVOUS, .transfer = transfer, .sending = sending};
    vb_id_issue(&worker->ids, &rendezvous->id);
    vb_pending_add(transfer->peer, &rendezvous->pending, fail);
    return transfer->rendezvous = rendezvous;
}

static void propose(struct vb_rendezvous *rendezvous)
{
    if (rendezvous->transfer->length == 0 ||
        !(vb_rendezvous_eager_propose(rendezvous) || vb_rendezvous_cma_propose(rendezvous) ||
          vb_rendezvous_rdma_propose(rendezvous)))
        rendezvous->protocol = VB_RENDEZVOUS_COPY;
}

static bool send_rts(const struct vb_rendezvous *rendezvous)
{
    struct vb_transfer *transfer = rendezvous->transfer;
    struct vb_peer *peer = transfer->peer;
    struct vb_rts rts = {
        .length = transfer->length, .id = rendezvous->id.number, .protocol = rendezvous->protocol};

    if (rendezvous->protocol == VB_RENDEZVOUS_EAGER)
        return vb_rendezvous_eager_send(transfer, &rts);
    rts.invites_pull = vb_pull_is_invited(transfer);
    if (rendezvous->protocol == VB_RENDEZVOUS_RDMA_READ)
        rts.source =
            peer->endpoint->transport->rdma->locate(rendezvous->rdma.mr, vb_transfer_address(transfer));
    else if (rendezvous->protocol == VB_RENDEZVOUS_CMA || rts.invites_pull)
        rts.source.address = (uintptr_t)vb_transfer_address(transfer);
    return vb_peer_send(peer, transfer->entry.key, VB_PACKET_RTS + transfer->traffic_class, &rts, sizeof rts);
}

bool vb_rendezvous_push_rts(struct vb_transfer *transfer)
{
    struct vb_peer *peer = transfer->peer;

    if (!transfer->rendezvous)
        propose(begin(transfer, true));
    if (!send_rts(transfer->rendezvous))
        return false;
    peer->worker->counters.rendezvous++;
    transfer->state = VB_TRANSFER_RTS_SENT;
    vb_backlog_remove(peer, &transfer->outgoing);
    return true;
}

void vb_rendezvous_post_cts(const struct vb_rendezvous *rendezvous, struct vb_cts *cts)
{
    cts->length = rendezvous->length;
    cts->protocol = rendezvous->protocol;
    vb_packet_post(rendezvous->transfer->peer, (struct vb_header){rendezvous->peer_id, rendezvous->id.number},
                   VB_PACKET_CTS, cts, sizeof *cts);
}

static bool receive_directly(struct vb_rendezvous *rendezvous, const struct vb_rts *rts)
{
    if (rts->protocol == VB_RENDEZVOUS_COPY || rendezvous->transfer->absorb)
        return false;
    return rts->protocol == VB_RENDEZVOUS_CMA ? vb_rendezvous_cma_receive(rendezvous)
                                              : vb_rendezvous_rdma_receive(rendezvous, rts);
}

/* A rendezvous with a peer that has failed only waits for progress to end it. */
void vb_rendezvous_accept(struct vb_transfer *transfer, const struct vb_rts *rts)
{
    size_t length = vb_min(rts->length, transfer->limit);

    if (rts->protocol == VB_RENDEZVOUS_EAGER || length == 0) {
        vb_rendezvous_eager_receive(transfer, rts);
        return;
    }
    struct vb_rendezvous *rendezvous = begin(transfer, false);

    rendezvous->peer_id = rts->id;
    rendezvous->length = rendezvous->uncopied = length;
    rendezvous->protocol = rts->protocol;
    rendezvous->pull.source = rts->source.address;
    if (!transfer->peer->error && !receive_directly(rendezvous, rts))
        vb_rendezvous_copy_receive(rendezvous, rts);
}

void vb_rendezvous_on_cts(struct vb_peer *peer, const struct vb_packet *packet)
{
    const struct vb_cts *cts = packet->payload;
    struct vb_rendezvous *rendezvous = vb_rendezvous_find(peer, packet->header.context);
    struct vb_endpoint *endpoint = peer->endpoint;

    vb_assert(rendezvous->sending && cts->length <= rendezvous->transfer->length);
    vb_assert(!rendezvous->peer_id || (cts->protocol == VB_RENDEZVOUS_COPY && !cts->has_claims));
    vb_assert(cts->protocol == VB_RENDEZVOUS_COPY || cts->protocol == rendezvous->protocol);
    rendezvous->transfer->state = VB_TRANSFER_MOVING;
    rendezvous->peer_id = packet->header.label;
    rendezvous->length = rendezvous->uncopied = cts->length;
    rendezvous->protocol = cts->protocol;
    rendezvous->claims.counter = NULL;
    if (cts->has_claims)
        rendezvous->claims = (struct vb_claims){
            endpoint->transport->cma->counters(endpoint, true) + cts->counter, cts->claims_end};
    if (cts->protocol == VB_RENDEZVOUS_COPY)
        vb_rendezvous_copy_send(rendezvous, cts);
    else if (cts->protocol == VB_RENDEZVOUS_CMA)
        vb_rendezvous_cma_send(rendezvous, cts);
    else
        vb_rendezvous_rdma_send(rendezvous, cts);
}

/* Unless the two sides share a CMA copy, a FIN comes from the receiver and ends the send. */
void vb_rendezvous_on_fin(struct vb_peer *peer, const struct vb_packet *packet)
{
    if (vb_id_is_retired(&peer->worker->ids, packet->header.context)) /* by vb_rendezvous_copy_rest */
        return;
    struct vb_rendezvous *rendezvous = vb_rendezvous_find(peer, packet->header.context);
    size_t copied = packet->header.label;

    if (packet->header.label == VB_FIN_DENIED) {
        vb_rendezvous_copy_rest(rendezvous);
        return;
    }
    if (rendezvous->protocol == VB_RENDEZVOUS_CMA && rendezvous->peer_id) {
        vb_rendezvous_cma_count(rendezvous, copied);
        return;
    }
    vb_assert(rendezvous->sending);
    if (rendezvous->is_queued)
        vb_backlog_remove(peer, &rendezvous->transfer->outgoing);
    peer->worker->counters.direct_bytes += copied;
    vb_rendezvous_end(rendezvous);
}

/* The CANCEL may wait in the backlog until after this send has been matched and has ended; its id then names
 * nothing. */
static void post_cancel(struct vb_rendezvous *rendezvous, const struct vb_closure_report *reason)
{
    struct vb_transfer *transfer = rendezvous->transfer;

    transfer->state = VB_TRANSFER_MOVING;
    vb_packet_post(transfer->peer, (struct vb_header){rendezvous->id.number, transfer->traffic_class},
                   VB_PACKET_CANCEL, reason, reason ? sizeof *reason : 0);
}

void vb_rendezvous_withdraw(struct vb_rendezvous *rendezvous)
{
    struct vb_worker *worker = rendezvous->transfer->peer->worker;
    struct vb_closure_report reason = vb_closure_report(worker, rendezvous->transfer->entry.key.context);

    rendezvous->withdrawn_with = reason.closure.error;
    post_cancel(rendezvous, &reason);
}

/* A process answers its own CANCEL before returning, because programs take a send to themselves for not
 * cancelled if it is not done at once. */
void vb_rendezvous_cancel(struct vb_rendezvous *rendezvous)
{
    struct vb_peer *peer = rendezvous->transfer->peer;
    struct vb_interface *interface = peer->endpoint->interface;

    post_cancel(rendezvous, NULL);
    if (peer->is_self)
        vb_wait_until(vb_for_operations(peer->worker),
                      interface->transport->drained(interface) && vb_list_is_empty(&peer->queues->backlog));
}

static bool drop_rts(const struct vb_peer *peer, uint64_t id)
{
    struct vb_unexpected *message = vb_match_find_rts(peer, id);

    if (!message)
        return false;
    vb_match_remove(message);
    vb_unexpected_free(message);
    return true;
}

/* If the RTS has been matched, its sender gets a CTS or a FIN instead of an answer.
 *
 * A later message may have come behind one that a failure takes back, and must not be received in its place.
 * So the context is closed here too, even if the news of that failure is still on its way. */
void vb_rendezvous_on_cancel(struct vb_peer *peer, const struct vb_packet *packet)
{
    uint64_t id = packet->header.context;

    if (packet->length)
        vb_closure_follow(peer->worker, packet->payload);
    if (packet->header.label == VB_TRAFFIC_COLL
            ? vb_coll_message_drop_rts(peer, id)
            : drop_rts(peer, id) || (packet->length && vb_match_withdraw_taken(peer, id)))
        vb_packet_post(peer, packet->header, VB_PACKET_CANCEL_ACK, NULL, 0);
}

void vb_rendezvous_on_cancel_ack(struct vb_peer *peer, const struct vb_packet *packet)
{
    struct vb_rendezvous *rendezvous = vb_rendezvous_find(peer, packet->header.context);

    rendezvous->transfer->completion.cancelled = rendezvous->withdrawn_with == VB_OK;
    rendezvous->transfer->completion.error = rendezvous->withdrawn_with;
    vb_rendezvous_end(rendezvous);
}
