/* A main channel ends in one of two ways.
 *
 * It is closed when each end has finished its WRs and has sent VB_IMMEDIATE_CLOSE after them. Nothing is in
 * doubt then. Or it is aborted: its QP goes to the error state, and what that had not completed is kept for
 * the next channel. That is for faults, and for a peer that is too slow to close, perhaps because it
 * computes.
 *
 * Either way, what has arrived is delivered before the CM thread gets the channel back to destroy it. */
#include "verbs/connection/lifecycle.h"

#include "base/clock.h"
#include "verbs/channel/attach.h"
#include "verbs/channel/cm_events.h"
#include "verbs/channel/qp.h"
#include "verbs/channel/unacknowledged.h"
#include "verbs/cm/table.h"
#include "verbs/data/control.h"
#include "verbs/data/cq.h"
#include "verbs/data/receive.h"
#include "verbs/data/replay.h"

/* How long IBV_EVENT_QP_LAST_WQE_REACHED is waited for. Soft-RoCE never raises it. */
enum { LAST_WQE_TIME = 100 * VB_MILLISECOND };

/* How long a close may take while other peers wait for room. It doubles each time, so that a transfer of any
 * length ends before it is aborted once more. */
enum { CLOSE_TIME = 250 * VB_MILLISECOND, CLOSE_TIME_DOUBLINGS_MAX = 16 };

static bool is_past_deadline(struct vb_channel *channel, uint64_t span)
{
    uint64_t now = vb_nanoseconds();

    if (!channel->deadline)
        channel->deadline = now + span;
    return now > channel->deadline;
}

/* A QP that was destroyed sooner could take an SRQ buffer with it, or leave a CQE that points at freed
 * memory. Its last receive CQE is in the CQ before the event is raised, so the event is looked for first. An
 * unsignalled WR that had succeeded makes no CQE, so a signalled one follows it. */
static bool is_drained(struct vb_channel *channel)
{
    struct vb_qp *qp = &channel->qp;

    if (qp->unsignalled && vb_qp_outstanding(qp) && !qp->refused)
        vb_control_post_keepalive(channel);
    bool no_more_receives = channel->is_stripe || channel->peer_has_closed ||
                            atomic_load(&channel->has_last_wqe) || is_past_deadline(channel, LAST_WQE_TIME);
    return no_more_receives && vb_cq_poll_empties(channel) && (vb_qp_outstanding(qp) == 0 || qp->refused);
}

static void retire(struct vb_channel *channel)
{
    bool was_aborted = channel->phase == VB_CHANNEL_ABORTED;

    vb_unacknowledged_take_over(channel);
    vb_channel_drop_packets(channel);
    vb_channel_detach(channel);
    vb_cm_events_release_channel(channel);
    vb_cm_table_retire(vb_cm_channel_of(channel), was_aborted && !channel->endpoint->gone);
}

static bool is_closed(const struct vb_channel *channel)
{
    return channel->phase == VB_CHANNEL_CLOSE_SENT && channel->peer_has_closed && vb_channel_is_idle(channel);
}

enum stripes { NO_STRIPES, IDLE_STRIPES, BUSY_STRIPES, DRAINING_STRIPES };

/* Returns the state of the least finished. */
static enum stripes retire_stripes(struct vb_channel *channel)
{
    enum stripes state = NO_STRIPES;

    for (unsigned rail = 0; rail < VB_RAILS_MAX; rail++) {
        struct vb_channel *stripe = channel->stripes[rail];

        if (!stripe)
            continue;
        if (stripe->phase == VB_CHANNEL_ABORTED ? is_drained(stripe) : is_closed(channel))
            retire(stripe);
        else if (stripe->phase == VB_CHANNEL_ABORTED)
            state = DRAINING_STRIPES;
        else
            state = vb_max(state, vb_channel_is_idle(stripe) ? IDLE_STRIPES : BUSY_STRIPES);
    }
    return state;
}

static void go_on_closing(struct vb_channel *channel, enum stripes stripes)
{
    struct vb_verbs_endpoint *endpoint = channel->endpoint;

    if (channel->phase == VB_CHANNEL_CLOSING && stripes <= IDLE_STRIPES &&
        vb_list_is_empty(&channel->operations) && vb_control_post_close(channel) && !channel->qp.refused)
        vb_channel_set_phase(channel, VB_CHANNEL_CLOSE_SENT);
    if (channel->phase != VB_CHANNEL_ABORTED && channel->interface->channels_wanted && !is_closed(channel) &&
        is_past_deadline(channel, (uint64_t)CLOSE_TIME << endpoint->forced_closes)) {
        endpoint->forced_closes = (uint8_t)vb_min(endpoint->forced_closes + 1, CLOSE_TIME_DOUBLINGS_MAX);
        vb_channel_abort(channel);
    }
}

/* Polling the CQ for one of these may attach a stripe or abort a channel, so they are asked in this order. */
static bool has_ended(struct vb_channel *channel)
{
    if (!(channel->phase == VB_CHANNEL_ABORTED ? is_drained(channel) : is_closed(channel)))
        return false;
    for (unsigned rail = 0; rail < VB_RAILS_MAX; rail++)
        if (channel->stripes[rail])
            return false;
    return channel->endpoint->failed || !vb_channel_has_packet(channel);
}

/* Returns whether it needs another step even if nothing else happens. */
static bool advance_channel(struct vb_channel *channel, unsigned *events)
{
    struct vb_verbs_endpoint *endpoint = channel->endpoint;

    if (vb_verbs_is_gone(endpoint))
        vb_channel_abort(channel);
    enum stripes stripes = retire_stripes(channel);
    *events += vb_verbs_replay(endpoint);
    if (channel->peer_has_closed && vb_channel_may_close(channel))
        vb_channel_close(channel);
    if (channel->phase == VB_CHANNEL_CLOSING || channel->phase == VB_CHANNEL_CLOSE_SENT)
        go_on_closing(channel, stripes);
    if (!has_ended(channel))
        return channel->phase > VB_CHANNEL_OPEN || stripes == DRAINING_STRIPES ||
               (channel->phase == VB_CHANNEL_OPEN &&
                (channel->peer_has_closed || !vb_list_is_empty(&endpoint->unacknowledged)));
    if (channel->phase != VB_CHANNEL_ABORTED)
        endpoint->forced_closes = 0;
    endpoint->wants_channel |= channel->must_reconnect && !endpoint->has_said_goodbye;
    retire(channel);
    ++*events;
    return false;
}

/* Returns bits of enum vb_cm_request. */
static unsigned requests_of(struct vb_verbs_endpoint *endpoint)
{
    bool lacks_channel = !endpoint->channel && !endpoint->has_requested &&
                         (endpoint->wants_channel || !vb_list_is_empty(&endpoint->unacknowledged));
    unsigned requests = endpoint->wants_stripes ? VB_CM_ADD_STRIPES : 0;

    endpoint->wants_channel = endpoint->wants_stripes = false;
    if (endpoint->gone) {
        requests = endpoint->is_forbidden ? 0 : VB_CM_FORBID;
        endpoint->is_forbidden = true;
    } else if (lacks_channel) {
        requests = VB_CM_OPEN | (endpoint->is_recovering ? VB_CM_RECOVER : 0);
        endpoint->has_requested = true;
    }
    return requests;
}

static bool advance(struct vb_verbs_endpoint *endpoint, unsigned *events)
{
    if (endpoint->is_for_dead_process)
        vb_verbs_peer_is_dead(endpoint);
    bool again = endpoint->channel && advance_channel(endpoint->channel, events);

    if (endpoint->gone)
        vb_unacknowledged_discard(endpoint);
    unsigned requests = requests_of(endpoint);
    if (requests)
        vb_cm_table_request(vb_cm_connection_of(endpoint), requests);
    return again;
}

/* Each endpoint that was scheduled at the start gets one step. */
unsigned vb_lifecycle_advance(struct vb_verbs_interface *interface)
{
    const struct vb_link *last = interface->scheduled.last;
    unsigned events = 0;

    for (struct vb_link *link = NULL; link != last;) {
        link = vb_list_pop(&interface->scheduled);
        struct vb_verbs_endpoint *endpoint = vb_container_of(link, struct vb_verbs_endpoint, scheduled_link);

        endpoint->is_scheduled = false;
        if (advance(endpoint, &events))
            vb_verbs_schedule(endpoint);
    }
    return events;
}
