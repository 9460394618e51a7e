/* Turns a failed WR or handshake into a new channel or a failed endpoint, with a message that says where to
 * look. */
#include "verbs/channel/error.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/message.h"
#include "base/settings.h"

/* A program may compute for any time between two faults, so time alone does not show that no path works. */
enum { FAULTS_BEFORE_GIVING_UP = 3 };

enum { CAUSE_MAX = 400 + VB_FAILURE_TEXT_MAX, MESSAGE_MAX = CAUSE_MAX + 1024 };

void vb_verbs_set_gone(struct vb_verbs_endpoint *endpoint)
{
    if (endpoint->gone)
        return;
    endpoint->gone = true;
    vb_verbs_update_can_send(endpoint);
    vb_verbs_schedule(endpoint);
}

bool vb_verbs_is_gone(struct vb_verbs_endpoint *endpoint)
{
    if (endpoint->channel && vb_channel_peer_has_left(endpoint->channel))
        vb_verbs_set_gone(endpoint);
    return endpoint->gone;
}

static void abort_one(struct vb_channel *channel)
{
    if (!channel || channel->phase == VB_CHANNEL_ABORTED)
        return;
    ibv_modify_qp(channel->qp.handle, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR}, IBV_QP_STATE);
    channel->deadline = 0;
    vb_channel_set_phase(channel, VB_CHANNEL_ABORTED);
}

void vb_channel_abort(struct vb_channel *channel)
{
    abort_one(channel);
    for (unsigned rail = 0; rail < VB_RAILS_MAX; rail++)
        abort_one(channel->stripes[rail]);
}

static const char *describe(const struct vb_verbs_endpoint *endpoint, struct vb_rail_pair rails,
                            const char *outcome, const char *cause, char text[MESSAGE_MAX])
{
    const struct vb_verbs_interface *interface = vb_verbs_endpoint_interface(endpoint);
    const struct vb_hca *hca = interface->rails[rails.own].hca;
    const struct vb_job *job = interface->base.device->job;
    const struct vb_process *peer = &endpoint->base.process;
    char here[VB_PORT_TEXT_MAX], there[VB_PORT_TEXT_MAX];

    snprintf(text, MESSAGE_MAX,
             "the connection from rank %u on %s to rank %u%s on %s %s: %s. It runs from %s port %u (%s%s) to "
             "%s.",
             job->self.rank, job->host, peer->rank, peer->job == job->self.job ? "" : " of another job",
             endpoint->host, outcome, cause, hca->port.device, hca->port.number,
             vb_port_address_text(&hca->port.address, here),
             vb_hca_port_is_down(hca) ? ", which is DOWN" : "",
             vb_port_address_text(&endpoint->peer_ports[rails.peer], there));
    return text;
}

static void fail_endpoint(struct vb_verbs_endpoint *endpoint, const char *cause)
{
    char text[MESSAGE_MAX];

    if (endpoint->failed)
        return;
    vb_verbs_set_gone(endpoint);
    endpoint->failed = true;
    endpoint->base.peekable = false;
    if (endpoint->channel)
        vb_channel_abort(endpoint->channel);
    endpoint->base.interface->upcalls->failed(&endpoint->base,
                                              describe(endpoint, endpoint->rails, "has failed", cause, text));
}

void vb_verbs_peer_is_dead(struct vb_verbs_endpoint *endpoint)
{
    fail_endpoint(endpoint, "that process has ended");
}

void vb_verbs_memory_is_gone(struct vb_verbs_endpoint *endpoint)
{
    fail_endpoint(endpoint, "it has ended, but its memory is still being used");
}

static bool is_ending(struct vb_verbs_endpoint *endpoint)
{
    return vb_verbs_is_gone(endpoint) || endpoint->has_said_goodbye ||
           vb_verbs_endpoint_interface(endpoint)->closing;
}

static bool is_needed(struct vb_verbs_endpoint *endpoint)
{
    return !is_ending(endpoint) && !endpoint->is_disconnecting &&
           endpoint->base.interface->upcalls->is_needed(&endpoint->base);
}

void vb_verbs_give_up(struct vb_verbs_endpoint *endpoint, const char *cause)
{
    if (is_needed(endpoint))
        fail_endpoint(endpoint, cause);
    vb_verbs_set_gone(endpoint);
}

static bool is_access_error(enum ibv_wc_status status)
{
    return status == IBV_WC_LOC_PROT_ERR || status == IBV_WC_REM_ACCESS_ERR;
}

static const char *explain(enum ibv_wc_status status, uint32_t vendor_code, char cause[CAUSE_MAX])
{
    const char *text = "the adapter reported an error; see the kernel's log on both hosts";

    if (status == IBV_WC_RETRY_EXC_ERR)
        text = "the peer does not answer, so its node or process has died or a link is down; on a congested "
               "fabric, raise VERBENA_VERBS_TIMEOUT";
    else if (is_access_error(status))
        text = "an adapter was refused access to memory, which may have been freed during a transfer";
    snprintf(cause, CAUSE_MAX, "%s (%s, vendor code 0x%x)", text, ibv_wc_status_str(status), vendor_code);
    return cause;
}

static void give_up_reconnecting(struct vb_verbs_endpoint *endpoint, const char *last_error)
{
    char cause[CAUSE_MAX];
    size_t length = strlen(explain(endpoint->fault.status, endpoint->fault.vendor_code, cause));

    snprintf(cause + length, sizeof cause - length,
             ", and no path has worked in the %d seconds of VERBENA_VERBS_RECONNECT_TIMEOUT%s%s",
             vb_settings.verbs_reconnect_timeout, last_error[0] ? "; " : "", last_error);
    vb_verbs_give_up(endpoint, cause);
}

void vb_verbs_handshake_timeout(struct vb_verbs_endpoint *endpoint, const char *last_error)
{
    char cause[CAUSE_MAX];

    if (endpoint->is_recovering) {
        give_up_reconnecting(endpoint, last_error);
        return;
    }
    snprintf(cause, sizeof cause,
             "it has not answered the handshake in %d seconds, so its node or process has ended, a link is "
             "down, or the two ports are on different fabrics (see VERBENA_VERBS_DEVICES and "
             "VERBENA_VERBS_CONNECT_TIMEOUT)%s%s",
             vb_settings.verbs_connect_timeout, last_error[0] ? "; " : "", last_error);
    vb_verbs_give_up(endpoint, cause);
}

static void warn_once(struct vb_channel *channel, const char *cause, const char *action)
{
    atomic_bool *has_warned = channel->interface->has_warned;
    char text[MESSAGE_MAX];

    if (*has_warned || !is_needed(channel->endpoint) || atomic_exchange(has_warned, true))
        return;
    vb_say("warning: %s %s; this rank only counts later faults, in verbs_faults.",
           describe(channel->endpoint, channel->rails, "was interrupted", cause, text), action);
}

/* A peer's death first looks like a fault, and the launcher reports deaths. So in a job that outlives its
 * ranks the warning waits until the peer has answered again. */
static bool warns_after_recovery(const struct vb_channel *channel)
{
    return channel->interface->base.device->job->outlives_ranks;
}

void vb_channel_note_recovery(struct vb_channel *channel)
{
    const struct vb_verbs_fault *fault = &channel->endpoint->fault;
    char cause[CAUSE_MAX];

    if (warns_after_recovery(channel))
        warn_once(channel, explain(fault->status, fault->vendor_code, cause), "Reconnected");
}

/* Returns whether channels have kept failing, with nothing getting through, for the time allowed. Handshakes
 * can succeed where data does not, as when a switch drops the longest packets. */
static bool count_fault(const struct vb_channel *channel, enum ibv_wc_status status, uint32_t vendor_code)
{
    struct vb_verbs_fault *fault = &channel->endpoint->fault;
    uint64_t now = vb_nanoseconds();

    if (fault->count == 0 || channel->qp.retired > channel->replayed_up_to)
        *fault = (struct vb_verbs_fault){.since = now};
    fault->status = (uint8_t)status;
    fault->vendor_code = vendor_code;
    fault->count = (uint8_t)vb_min(fault->count + 1, FAULTS_BEFORE_GIVING_UP);
    return fault->count == FAULTS_BEFORE_GIVING_UP &&
           now - fault->since >= (uint64_t)vb_settings.verbs_reconnect_timeout * VB_SECOND;
}

/* A flush is a fault unless this process has stopped the QP: Soft-RoCE reports nothing else when its link is
 * down. It is no news that a peer which has closed its end does not answer. */
void vb_channel_fault(struct vb_channel *channel, enum ibv_wc_status status, uint32_t vendor_code)
{
    struct vb_verbs_endpoint *endpoint = channel->endpoint;
    bool is_expected = channel->phase == VB_CHANNEL_ABORTED ||
                       (status == IBV_WC_WR_FLUSH_ERR && atomic_load(&channel->is_reset)) ||
                       (channel->peer_has_closed && status == IBV_WC_RETRY_EXC_ERR);
    char cause[CAUSE_MAX];

    channel->must_reconnect |= channel->phase == VB_CHANNEL_OPEN && !channel->peer_has_closed;
    vb_channel_abort(channel);
    if (is_ending(endpoint) || (is_expected && !is_access_error(status)))
        return;
    explain(status, vendor_code, cause);
    channel->interface->base.counters->verbs_faults++;
    if (is_access_error(status) || vb_settings.verbs_reconnect_timeout == 0) {
        endpoint->rails = channel->rails;
        vb_verbs_give_up(endpoint, cause);
    } else if (!channel->is_stripe && count_fault(channel, status, vendor_code)) {
        give_up_reconnecting(endpoint, "");
    } else {
        if (!warns_after_recovery(channel))
            warn_once(channel, cause, "Reconnecting");
        channel->must_reconnect = true;
        endpoint->is_recovering |= !channel->is_stripe;
    }
}

void vb_qp_post_error(struct vb_qp *qp, int error)
{
    struct vb_channel *channel = vb_channel_of(qp);
    char cause[CAUSE_MAX];

    qp->refused = true;
    vb_channel_abort(channel);
    snprintf(cause, sizeof cause, "the adapter refused a work request (%s)", strerror(error));
    vb_verbs_give_up(channel->endpoint, cause);
}
