/* Pairs the messages of collectives with their receives. */
#include "core/p2p/coll_message.h"

#include "core/p2p/protocol.h"
#include "core/p2p/running.h"

void vb_coll_message_receive(struct vb_transfer *transfer, struct vb_peer *peer, struct vb_header key)
{
    struct vb_entry *unexpected = vb_queue_find(&peer->queues->coll_unexpected, key);
    vb_status error = vb_message_error(peer->worker, key, VB_TRAFFIC_COLL);

    transfer->traffic_class = VB_TRAFFIC_COLL;
    if (vb_unlikely(error)) {
        vb_complete_with_error(&transfer->completion, error);
    } else if (unexpected) {
        transfer->entry.key = key;
        vb_queue_remove(&peer->queues->coll_unexpected, unexpected);
        vb_unexpected_deliver((struct vb_unexpected *)unexpected, transfer);
    } else {
        vb_queue_append(&vb_peer_queues(peer)->coll_posted, &transfer->entry, key);
        vb_running_ask_if_exempt(peer, key);
    }
}

void vb_coll_message_on_envelope(struct vb_peer *peer, const struct vb_packet *packet)
{
    struct vb_entry *posted = vb_queue_find(&peer->queues->coll_posted, packet->header);
    struct vb_worker *worker = peer->worker;

    if (posted) {
        vb_queue_remove(&peer->queues->coll_posted, posted);
        vb_transfer_begin_receive(vb_container_of(posted, struct vb_transfer, entry), peer, packet);
    } else {
        worker->counters.edges_set_aside++;
        vb_queue_append(&vb_peer_queues(peer)->coll_unexpected, &vb_unexpected_new(peer, packet)->entry,
                        packet->header);
        if (worker->on_coll_unexpected)
            worker->on_coll_unexpected(peer, packet->header);
    }
}

/* Only a failure takes such an RTS back, so these have no index. */
bool vb_coll_message_drop_rts(struct vb_peer *peer, uint64_t id)
{
    vb_list_for_each (link, &peer->queues->coll_unexpected.entries) {
        struct vb_unexpected *message = (struct vb_unexpected *)link;

        if (message->is_rts && vb_unexpected_rts(message)->rts.id == id) {
            vb_queue_remove(&peer->queues->coll_unexpected, &message->entry);
            vb_unexpected_free(message);
            return true;
        }
    }
    return false;
}
