/* Leaves a peer in three steps, none of which waits for the peer's CPU.
 *
 * 1. Once all that was sent has arrived, a write sets the peer's keepalive byte, and completes. The peer
 *    ignores errors on the channel from then on. Without an open channel, the CM thread tells it instead.
 * 2. The channels are aborted and retired, as for any peer that is gone.
 * 3. The CM thread, which may be using the connection, destroys it. */
#include "verbs/connection/disconnect.h"

#include <unistd.h>

#include "base/clock.h"
#include "verbs/channel/cm_events.h"
#include "verbs/channel/qp.h"
#include "verbs/cm/table.h"
#include "verbs/connection/keepalive.h"
#include "verbs/data/control.h"
#include "verbs/data/cq.h"
#include "verbs/data/receive.h"

/* For closing the whole interface. */
enum { DISCONNECT_MILLISECONDS = 3000, FLUSH_MILLISECONDS = 200, PAUSE_MICROSECONDS = 100 };

bool vb_verbs_has_left(struct vb_endpoint *base)
{
    return vb_verbs_is_gone(vb_verbs_endpoint_of(base));
}

static void say_goodbye(struct vb_verbs_endpoint *endpoint)
{
    struct vb_channel *channel = endpoint->channel;

    if (!vb_verbs_has_delivered(&endpoint->base))
        return;
    if (endpoint->has_said_goodbye || !channel || channel->phase != VB_CHANNEL_OPEN) {
        endpoint->must_notify = !endpoint->has_said_goodbye;
        vb_verbs_set_gone(endpoint);
    } else if (vb_control_post_disconnect(channel)) {
        endpoint->has_said_goodbye = true;
        vb_verbs_update_can_send(endpoint);
    }
}

bool vb_verbs_disconnect(struct vb_endpoint *base)
{
    struct vb_verbs_endpoint *endpoint = vb_verbs_endpoint_of(base);

    endpoint->is_disconnecting = true;
    if (!vb_verbs_is_gone(endpoint))
        say_goodbye(endpoint);
    if (!endpoint->gone || endpoint->channel || endpoint->is_scheduled || endpoint->striped_operations)
        return false;
    vb_verbs_drop_immediates(endpoint);
    vb_verbs_set_unconnected(endpoint, false);
    vb_cm_events_release_endpoint(endpoint);
    vb_cm_table_request(vb_cm_connection_of(endpoint),
                        VB_CM_DESTROY | (endpoint->must_notify ? VB_CM_NOTIFY : 0));
    return true;
}

static bool is_disconnected(struct vb_channel *channel)
{
    return vb_verbs_is_gone(channel->endpoint) || channel->phase != VB_CHANNEL_OPEN ||
           (!channel->pending_control && vb_qp_outstanding(&channel->qp) == 0);
}

/* An unsignalled WR that had finished makes no CQE, even on a QP in the error state. */
static bool is_flushed(struct vb_channel *channel)
{
    for (unsigned rail = 0; rail < VB_RAILS_MAX; rail++)
        if (channel->stripes[rail] && vb_qp_awaits_cqe(&channel->stripes[rail]->qp))
            return false;
    return !vb_qp_awaits_cqe(&channel->qp);
}

static void await_all(struct vb_verbs_interface *interface, bool (*condition)(struct vb_channel *),
                      uint64_t milliseconds)
{
    uint64_t deadline = vb_nanoseconds() + milliseconds * VB_MILLISECOND;

    vb_list_for_each (link, &interface->channels)
        while (!condition(vb_channel_at(link)) && vb_nanoseconds() < deadline)
            if (vb_cq_poll(interface) + vb_control_retry(interface) == 0)
                usleep(PAUSE_MICROSECONDS);
}

void vb_verbs_disconnect_all(struct vb_verbs_interface *interface)
{
    interface->closing = true;
    vb_cm_events_drain(interface);
    while (interface->control_pending.first)
        vb_control_cancel(vb_container_of(interface->control_pending.first, struct vb_channel, control_link));
    vb_list_for_each (link, &interface->channels) {
        struct vb_channel *channel = vb_channel_at(link);

        if (!vb_verbs_is_gone(channel->endpoint) && channel->phase == VB_CHANNEL_OPEN)
            vb_control_send(channel, VB_CONTROL_DISCONNECT);
    }
    await_all(interface, is_disconnected, DISCONNECT_MILLISECONDS);
    vb_list_for_each (link, &interface->channels)
        if (!is_flushed(vb_channel_at(link)))
            vb_channel_abort(vb_channel_at(link));
    await_all(interface, is_flushed, FLUSH_MILLISECONDS);
}
