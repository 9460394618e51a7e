/* Enters a channel in the interface's tables and lists, and carries the endpoint's counts over it. */
#include "verbs/channel/attach.h"

#include "base/assert.h"
#include "base/clock.h"
#include "verbs/channel/qp.h"
#include "verbs/channel/qp_table.h"
#include "verbs/channel/ring.h"
#include "verbs/channel/unacknowledged.h"

static void attach_main(struct vb_channel *channel)
{
    struct vb_verbs_endpoint *endpoint = channel->endpoint;

    vb_assert(!endpoint->channel);
    endpoint->channel = channel;
    vb_verbs_set_unconnected(endpoint, false);
    endpoint->rails = channel->rails;
    endpoint->base.peekable = !endpoint->failed;
    vb_list_append(&channel->interface->channels, &channel->link);
    channel->credits = channel->out.mask + 1;
    if (channel->offered_ring)
        vb_verbs_ring_attach(channel, channel->offered_ring);
    channel->offered_ring = NULL;
    if (channel->must_send_host_name)
        vb_control_defer(channel, VB_CONTROL_HOST_NAME);
    if (!endpoint->gone && !vb_unacknowledged_trim(endpoint, channel->peer_arrivals))
        vb_verbs_give_up(endpoint, "messages that its adapter acknowledged did not reach it");
}

void vb_channel_attach(struct vb_channel *channel)
{
    struct vb_verbs_endpoint *endpoint = channel->endpoint;

    vb_qp_table_insert(&channel->qp);
    channel->interface->base.counters->verbs_queue_pairs++;
    if (channel->is_stripe)
        endpoint->channel->stripes[channel->rails.own] = channel;
    else
        attach_main(channel);
    if (endpoint->gone || endpoint->channel->phase == VB_CHANNEL_ABORTED)
        vb_channel_abort(channel);
}

void vb_channel_open(struct vb_channel *channel)
{
    if (channel->phase != VB_CHANNEL_CONNECTED)
        return;
    if (channel->granted_ring.address)
        vb_channel_use_ring(channel, channel->granted_ring);
    channel->opened_in = channel->used_in = channel->interface->polls;
    channel->opened_at = channel->used_at = vb_nanoseconds();
    if (!channel->is_stripe && channel->endpoint->is_recovering)
        vb_channel_note_recovery(channel);
    if (!channel->is_stripe)
        channel->endpoint->has_requested = channel->endpoint->is_recovering = false;
    vb_channel_set_phase(channel, VB_CHANNEL_OPEN);
}

static void detach_main(struct vb_channel *channel)
{
    struct vb_verbs_endpoint *endpoint = channel->endpoint;
    struct vb_verbs_interface *interface = channel->interface;

    vb_assert(vb_list_is_empty(&channel->srq_buffers) && channel->buffers_held == 0);
    if (channel->is_readable)
        vb_list_remove(&interface->readable, &channel->readable_link);
    if (channel->in.ring)
        vb_verbs_ring_detach(channel);
    vb_list_remove(&interface->channels, &channel->link);
    interface->channels_closing--;
    endpoint->departures += channel->send_sequence;
    endpoint->arrivals += channel->receive_sequence;
    endpoint->channel = NULL;
    vb_verbs_set_unconnected(endpoint, true);
    endpoint->base.peekable = endpoint->has_requested = false;
}

void vb_channel_detach(struct vb_channel *channel)
{
    struct vb_qp *qp = &channel->qp;

    vb_assert(qp->refused || vb_qp_outstanding(qp) == 0);
    vb_control_cancel(channel);
    qp->rail->free_cqes += (int)vb_qp_outstanding(qp);
    vb_qp_table_remove(qp);
    channel->interface->base.counters->verbs_queue_pairs--;
    if (channel->is_stripe)
        channel->endpoint->channel->stripes[channel->rails.own] = NULL;
    else
        detach_main(channel);
}
