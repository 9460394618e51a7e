/* Retransmits a handshake's messages until the peer answers. A request that stays unanswered moves to other
 * rails, until the connection's time is up. */
#include "verbs/cm/handshake.h"

#include "base/clock.h"
#include "base/counters.h"
#include "base/settings.h"
#include "verbs/cm/channel.h"
#include "verbs/cm/rail_choice.h"
#include "verbs/cm/table.h"

enum { FIRST_PAUSE = 20 * VB_MILLISECOND, LONGEST_PAUSE = VB_SECOND };

/* These take about 1.5 and 6.5 seconds. An offer outlasts the attempt that it answers. */
enum { TRANSMISSIONS = 6, TRANSMISSIONS_OF_AN_OFFER = 10 };

/* After so long, a peer that is busy loses its turn to others that wait to be requested. */
enum { BUSY_TURN = VB_SECOND };

void vb_handshake_count_stray(void)
{
    vb_count_from_any_thread(verbs_strays, 1);
}

bool vb_handshake_is_too_late(struct vb_cm *cm, const struct vb_cm_sender *sender)
{
    return atomic_load(&cm->stopping) || vb_handshake_owner(cm, sender)->has_left ||
           vb_process_set_has(&vb_handshake_owner(cm, sender)->dead, vb_handshake_process(sender)) ||
           (sender->to_endpoint_id &&
            sender->to_endpoint_id !=
                vb_cm_table_endpoint_id(cm, sender->index, vb_handshake_process(sender)));
}

bool vb_handshake_admits(struct vb_cm_connection *connection, const struct vb_cm_sender *sender)
{
    bool is_other = connection->peer_id && connection->peer_id != sender->endpoint_id;

    if (is_other && sender->channel_id > connection->newest_peer_channel)
        vb_cm_give_up(connection, VB_CM_PEER_LEFT, NULL);
    return !is_other && !connection->is_closed;
}

bool vb_handshake_wins_tie(const struct vb_cm_connection *connection)
{
    struct vb_process self = connection->cm->job->self, peer = connection->endpoint.base.process;

    return self.job != peer.job ? self.job < peer.job : self.rank < peer.rank;
}

void vb_handshake_note_busy(struct vb_cm_channel *channel)
{
    struct vb_cm_connection *connection = channel->connection;

    vb_rails_note_answer(connection, channel->channel.rails);
    channel->unanswered = 0;
    channel->was_refused = true;
    connection->waited = 0;
    if (connection->owner->to_request.length > 0 && vb_nanoseconds() - channel->started > BUSY_TURN)
        vb_cm_channel_end(channel, true);
}

void vb_handshake_note_crossing(struct vb_cm_channel *channel)
{
    if (channel->was_refused)
        channel->due = channel->pause = 0;
    channel->was_refused = false;
}

static void connect_to_itself(struct vb_cm_channel *channel)
{
    struct vb_cm_connection *connection = channel->connection;

    if (!vb_cm_channel_create_qp(channel))
        return;
    struct vb_cm_sender self = vb_cm_sender_for(connection, channel->channel.id);
    struct vb_cm_channel_info info = vb_cm_channel_info_of(channel);
    struct vb_path path = vb_cm_path(connection->cm, &connection->address, channel->channel.rails);
    path.dest_qpn = channel->channel.qp.handle->qp_num;
    path.sq_psn = path.rq_psn = channel->psn;
    if (vb_cm_channel_connect(channel, &self, &info, &path))
        vb_cm_channel_establish(channel, channel->ring);
}

/* Little more than the planned pause is counted. Otherwise a job that was suspended would find on resuming
 * that its handshakes had timed out. */
static bool has_timed_out(const struct vb_cm_channel *channel, uint64_t now)
{
    struct vb_cm_connection *connection = channel->connection;
    uint64_t seconds = (uint64_t)(connection->is_recovering ? vb_settings.verbs_reconnect_timeout
                                                            : vb_settings.verbs_connect_timeout);

    if (channel->channel.is_stripe || !connection->is_wanted || !channel->sent)
        return false;
    connection->waited += vb_min(now - channel->sent, 4ULL * LONGEST_PAUSE);
    return seconds && connection->waited >= seconds * VB_SECOND;
}

static bool is_silent(const struct vb_cm_channel *channel)
{
    return channel->connection->cm->method->is_prompt &&
           channel->unanswered >=
               (channel->state == VB_HANDSHAKE_OFFERING ? TRANSMISSIONS_OF_AN_OFFER : TRANSMISSIONS);
}

/* The clock's low digits serve as jitter, for when many ranks connect to one peer at the same moment. */
static void transmit(struct vb_cm_channel *channel, uint64_t now)
{
    struct vb_cm_connection *connection = channel->connection;

    if (vb_process_equal(connection->endpoint.base.process, connection->cm->job->self))
        connect_to_itself(channel);
    else
        connection->cm->method->send(channel);
    channel->unanswered++;
    channel->pause = channel->pause ? vb_min(2 * channel->pause, LONGEST_PAUSE) : FIRST_PAUSE;
    channel->sent = now;
    channel->due = vb_nanoseconds() + channel->pause + now % (channel->pause / 2);
}

/* The peer may only be slow. So a request keeps its id as it moves to other rails, and a late answer to it is
 * still good. It gives its room up only if other peers wait to be requested. */
static void on_silence(struct vb_cm_channel *channel, uint64_t now)
{
    struct vb_cm_connection *connection = channel->connection;
    struct vb_rail_pair tried = channel->channel.rails;
    bool is_request = channel->state == VB_HANDSHAKE_REQUESTING;

    vb_rails_note_silence(connection, tried);
    if (!is_request || channel->channel.is_stripe || connection->owner->to_request.length > 0) {
        vb_cm_channel_end(channel, !is_request);
        return;
    }
    struct vb_rail_pair next = vb_rails_for_main(connection);
    vb_cm_channel_set_rails(channel, next);
    channel->unanswered = 0;
    if (!vb_rails_equal(next, tried))
        channel->pause = 0;
    transmit(channel, now);
}

static void on_due(struct vb_cm_channel *channel, uint64_t now)
{
    struct vb_cm_connection *connection = channel->connection;

    if (has_timed_out(channel, now)) {
        vb_cm_give_up(connection, VB_CM_TIMED_OUT, connection->last_error);
        vb_cm_channel_end(channel, true);
    } else if (is_silent(channel)) {
        on_silence(channel, now);
    } else {
        transmit(channel, now);
    }
}

static bool is_over(const struct vb_cm_channel *channel)
{
    return channel->is_ended || channel->state == VB_HANDSHAKE_ESTABLISHED;
}

/* A main channel has no stripes before it is connected, so destroying one removes no other from the list. */
int vb_handshake_send_due(struct vb_cm *cm)
{
    uint64_t next = UINT64_MAX, now = vb_nanoseconds();

    vb_list_for_each (link, &cm->handshakes) {
        struct vb_cm_channel *channel = vb_container_of(link, struct vb_cm_channel, handshake_link);

        if (!is_over(channel) && channel->due <= now)
            on_due(channel, now);
        if (!is_over(channel)) {
            next = vb_min(next, channel->due - now);
        } else if (channel->state < VB_HANDSHAKE_CONNECTED) {
            vb_cm_channel_destroy(channel);
        } else {
            vb_list_remove(&cm->handshakes, link);
            channel->in_handshake = false;
        }
    }
    return next == UINT64_MAX ? -1 : (int)(next / VB_MILLISECOND) + 1;
}
