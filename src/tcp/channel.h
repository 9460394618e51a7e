/* A channel is one socket to a peer. A process sends on the first of a peer's channels that it learns of, and
 * reads from all, so two that dial each other at once need not agree on anything. */
#pragma once

#include "tcp/endpoint.h"
#include "tcp/stream.h"

struct vb_tcp_channel {
    struct vb_link link, blocked_link, endpoint_link;
    struct vb_tcp_stream stream;
    struct vb_tcp_endpoint *endpoint;
    struct in6_addr ip; /* the peer's */
    bool blocked;       /* part of a frame waits for room in the socket */
    bool awaits_room;   /* epoll reports that room */
    bool disconnect_sent;
};

/* Takes over a socket whose handshake is complete. */
void vb_tcp_channel_add(struct vb_tcp_endpoint *endpoint, int socket);

void vb_tcp_channel_write(struct vb_tcp_channel *channel, struct vb_tcp_frame frame, const void *payload);

unsigned vb_tcp_channels_poll(struct vb_tcp_interface *interface);

/* Has the interface's epoll set report room in the sockets that are full now. */
void vb_tcp_channels_arm(struct vb_tcp_interface *interface);

bool vb_tcp_channels_are_drained(const struct vb_tcp_interface *interface);

/* Sends a disconnect on each of a peer's channels. Returns whether the peer has closed them all. */
bool vb_tcp_channels_disconnect(struct vb_tcp_endpoint *endpoint);

/* Closes a dead peer's channels at once. Not from inside a poll. */
void vb_tcp_channels_abandon(struct vb_tcp_endpoint *endpoint);

/* Sends a disconnect on every channel, waits a bounded time for that to arrive, and closes them. */
void vb_tcp_channels_close(struct vb_tcp_interface *interface);
