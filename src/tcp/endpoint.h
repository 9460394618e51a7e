/* The TCP transport's lasting objects: the interface, and an endpoint for each peer. The sockets beneath an
 * endpoint are its channels (channel.h). */
#pragma once

#include "tcp/connector.h"
#include "transport/process_set.h"

struct vb_tcp_interface {
    _Alignas(VB_CACHE_LINE) struct vb_interface base;
    struct vb_tcp_connector *connector; /* the device's */
    struct vb_list channels, blocked_channels;
    unsigned channel_count;
    int epoll; /* holds the channels' sockets and, without a channel, the connector's descriptor */
    bool watches_connector; /* since it was first armed */
    bool closing;
    uint64_t next_silence_check;
    char *spare_input; /* a receive buffer that the channels pass among themselves */
    void *staging;     /* holds the payload between reserve and commit */
    void *endpoints;   /* a tsearch tree, by process */
    struct vb_process_set dead;
};

struct vb_tcp_endpoint {
    struct vb_endpoint base;
    struct vb_tcp_channel *sending; /* NULL unless packets can be sent */
    struct vb_list channels;
    struct vb_tcp_target *target; /* until the first send dials it */
    uint32_t accepted_epoch;      /* of the latest channel that the peer has dialled */
    bool dialing;                 /* the connector has yet to give the result */
    enum {
        VB_TCP_ACTIVE,
        VB_TCP_LEFT,   /* one side has disconnected, so the end of a channel is no failure */
        VB_TCP_FAILED, /* reported to the core */
    } state;
    char *host;
};

static inline struct vb_tcp_interface *vb_tcp_interface(struct vb_interface *base)
{
    return vb_container_of(base, struct vb_tcp_interface, base);
}

static inline struct vb_tcp_endpoint *vb_tcp_endpoint(struct vb_endpoint *base)
{
    return vb_container_of(base, struct vb_tcp_endpoint, base);
}

struct vb_tcp_endpoint *vb_tcp_endpoint_find(struct vb_tcp_interface *interface, struct vb_process process);

/* Finds or makes the endpoint for a process. */
struct vb_tcp_endpoint *vb_tcp_endpoint_for(struct vb_tcp_interface *interface, struct vb_process process,
                                            const char *host);

/* These two are for endpoints that have no channels. */
void vb_tcp_endpoint_free(struct vb_tcp_endpoint *endpoint);
void vb_tcp_endpoints_free_all(struct vb_tcp_interface *interface);

/* An active peer cannot be reached. If the core needs it, the endpoint fails with this cause; if not, the
 * peer counts as having left. */
VB_COLD VB_PRINTF(2, 3) void vb_tcp_endpoint_lose(struct vb_tcp_endpoint *endpoint, const char *format, ...);

/* Fails the endpoint, needed or not, unless it has failed before. */
void vb_tcp_endpoint_fail_as_dead(struct vb_tcp_endpoint *endpoint);
