/* What concerns all protocols: their packet handlers, and ending transfers early. */
#include "core/p2p/match.h"
#include "core/p2p/pull.h"
#include "core/p2p/running.h"
#include "core/p2p/sweep.h"

void vb_transfer_cancel(struct vb_worker *worker, struct vb_transfer *transfer)
{
    vb_resume_if_interrupted(&transfer->completion);
    if (transfer->completion.done || transfer->state == VB_TRANSFER_MOVING)
        return;
    if (transfer->state == VB_TRANSFER_RTS_SENT) {
        vb_rendezvous_cancel(transfer->rendezvous);
        return;
    }
    if (transfer->state == VB_TRANSFER_POSTED)
        vb_match_withdraw(worker, transfer);
    else
        vb_queued_send_withdraw(transfer);
    transfer->completion.cancelled = true;
    vb_complete(&transfer->completion);
}

void vb_p2p_forget_peer(struct vb_peer *peer)
{
    struct vb_matching *matching = &peer->worker->matching;

    for (unsigned class = 0; class < VB_TRAFFIC_CLASSES; class ++)
        matching->memory[class].throttled_peers -= vb_peer_is_throttling(peer, class);
    peer->throttling = 0;
    vb_list_for_each (link, &matching->unexpected.entries) {
        struct vb_unexpected *message = (struct vb_unexpected *)link;

        if (message->peer == peer) {
            vb_match_remove(message);
            vb_unexpected_free(message);
        }
    }
    for (struct vb_entry *entry; (entry = vb_queue_oldest(&peer->queues->coll_unexpected));) {
        vb_queue_remove(&peer->queues->coll_unexpected, entry);
        vb_unexpected_free((struct vb_unexpected *)entry);
    }
}

void vb_p2p_attach(struct vb_worker *worker)
{
    static vb_packet_handler *const handlers[] = {
        [VB_PACKET_EAGER + VB_TRAFFIC_P2P] = vb_match_on_eager,
        [VB_PACKET_EAGER_FIRST + VB_TRAFFIC_P2P] = vb_match_on_envelope,
        [VB_PACKET_RTS + VB_TRAFFIC_P2P] = vb_match_on_envelope,
        [VB_PACKET_EAGER + VB_TRAFFIC_COLL] = vb_coll_message_on_envelope,
        [VB_PACKET_EAGER_FIRST + VB_TRAFFIC_COLL] = vb_coll_message_on_envelope,
        [VB_PACKET_RTS + VB_TRAFFIC_COLL] = vb_coll_message_on_envelope,
        [VB_PACKET_EAGER_FRAGMENT] = vb_eager_on_fragment,
        [VB_PACKET_CTS] = vb_rendezvous_on_cts,
        [VB_PACKET_DATA] = vb_rendezvous_on_data,
        [VB_PACKET_FIN] = vb_rendezvous_on_fin,
        [VB_PACKET_CANCEL] = vb_rendezvous_on_cancel,
        [VB_PACKET_CANCEL_ACK] = vb_rendezvous_on_cancel_ack,
        [VB_PACKET_THROTTLE] = vb_unexpected_on_throttle,
        [VB_PACKET_TELL_WHEN_STOPPED] = vb_running_on_question,
        [VB_PACKET_HAS_STOPPED] = vb_p2p_on_has_stopped,
    };

    for (unsigned kind = 0; kind < vb_length_of(handlers); kind++)
        vb_packet_set_handler(worker, kind, handlers[kind]);
    worker->fail_receives = vb_p2p_fail_receives;
    worker->sweep_transfers = vb_p2p_sweep;
    worker->pulls.task = (struct vb_task){.run = vb_pull_run, .suits_background = true};
}
