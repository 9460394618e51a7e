/* A peer as the data path sees it. The endpoint lasts until the core disconnects or releases it, while its
 * main channel may be closed to make room or lost to a fault, and replaced. It never has two. */
#pragma once

#include "verbs/channel/channel.h"

/* The latest fault of a main channel. */
struct vb_verbs_fault {
    uint64_t since; /* of the first after which nothing has got through */
    uint32_t vendor_code;
    uint8_t status; /* enum ibv_wc_status */
    uint8_t count;  /* since then; 0 if there has been none */
};

/* The CM thread may create an endpoint, but from then on only reads `base.process`. */
struct vb_verbs_endpoint {
    struct vb_endpoint base;
    struct vb_channel *channel; /* the main one, or NULL */
    bool can_send;              /* the channel is open, and nothing must be posted first */
    bool gone;                /* the peer has left, or the endpoint has failed: nothing more will be posted */
    bool failed;              /* the core has been told so */
    bool is_for_dead_process; /* which was abandoned before it was made; the next poll fails it */

    /* Messages, which are packets and the immediate data of the core's writes, counted over all channels.
     * The present channel's packets are added from its sequence numbers when it ends. */
    uint16_t departures, arrivals;
    struct vb_list unacknowledged; /* see unacknowledged.h */
    unsigned striped_operations;

    bool is_scheduled;
    bool wants_channel;    /* something could not be sent for lack of one */
    bool wants_stripes;    /* a long operation found that some were missing */
    bool has_requested;    /* the CM thread is making one */
    bool is_recovering;    /* from `fault` */
    bool is_forbidden;     /* the CM thread has been told that it is gone */
    bool is_disconnecting; /* see connection/disconnect.c */
    bool has_said_goodbye, must_notify;
    uint8_t forced_closes; /* in a row */
    bool is_unconnected;
    struct vb_link scheduled_link, unconnected_link;

    struct vb_verbs_fault fault;
    struct vb_rail_pair rails;                /* of the latest main channel */
    const struct vb_port_address *peer_ports; /* by the peer's rail */
    char host[VB_VERBS_HOST_MAX];
    bool released; /* under the lock of cm_events: the worker takes no more events */
};

static inline struct vb_verbs_endpoint *vb_verbs_endpoint_of(struct vb_endpoint *endpoint)
{
    return vb_container_of(endpoint, struct vb_verbs_endpoint, base);
}

static inline struct vb_verbs_interface *vb_verbs_endpoint_interface(const struct vb_verbs_endpoint *endpoint)
{
    return vb_verbs_interface_of(endpoint->base.interface);
}

/* Has the next poll open, close or replace the endpoint's channels, as their state calls for. */
static inline void vb_verbs_schedule(struct vb_verbs_endpoint *endpoint)
{
    if (!endpoint->is_scheduled)
        vb_list_append(&vb_verbs_endpoint_interface(endpoint)->scheduled, &endpoint->scheduled_link);
    endpoint->is_scheduled = true;
}

static inline void vb_verbs_set_unconnected(struct vb_verbs_endpoint *endpoint, bool is_unconnected)
{
    struct vb_verbs_interface *interface = vb_verbs_endpoint_interface(endpoint);

    if (is_unconnected == endpoint->is_unconnected)
        return;
    endpoint->is_unconnected = is_unconnected;
    (is_unconnected ? vb_list_append : vb_list_remove)(&interface->unconnected, &endpoint->unconnected_link);
    interface->unconnected_count += is_unconnected ? 1 : -1;
}

/* For an operation that must answer VB_AGAIN because there is no main channel. */
static inline void vb_verbs_want_channel(struct vb_verbs_endpoint *endpoint)
{
    if (!endpoint->has_requested) {
        endpoint->wants_channel = true;
        vb_verbs_schedule(endpoint);
    }
}

/* To be called whenever one of these conditions may have changed. */
static inline void vb_verbs_update_can_send(struct vb_verbs_endpoint *endpoint)
{
    endpoint->can_send = endpoint->channel && endpoint->channel->phase == VB_CHANNEL_OPEN &&
                         vb_list_is_empty(&endpoint->unacknowledged) && !endpoint->gone &&
                         !endpoint->has_said_goodbye;
}

/* Moves a channel to a later phase. The interface counts the main channels that are on their way out. */
static inline void vb_channel_set_phase(struct vb_channel *channel, enum vb_channel_phase phase)
{
    if (!channel->is_stripe && channel->phase < VB_CHANNEL_CLOSING && phase >= VB_CHANNEL_CLOSING)
        channel->interface->channels_closing++;
    channel->phase = phase;
    if (phase > VB_CHANNEL_CLOSING)
        vb_control_cancel(channel);
    vb_verbs_update_can_send(channel->endpoint);
    vb_verbs_schedule(channel->endpoint);
}
