/* Moves frames on the open channels, and tells a peer that has left from one that has died. */
#include "tcp/channel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/assert.h"
#include "base/clock.h"

/* Reading a socket costs as much as asking epoll, so epoll pays only past a few sockets. */
enum { DIRECT_READS_MAX = 2, EVENTS_MAX = 16, CLOSE_WAIT_MS = 2000 };

static struct vb_tcp_channel *channel_of(struct vb_link *link)
{
    return vb_container_of(link, struct vb_tcp_channel, link);
}

static struct vb_tcp_interface *interface_of(const struct vb_tcp_channel *channel)
{
    return vb_tcp_interface(channel->endpoint->base.interface);
}

void vb_tcp_channel_add(struct vb_tcp_endpoint *endpoint, int socket)
{
    struct vb_tcp_interface *interface = vb_tcp_interface(endpoint->base.interface);
    struct vb_tcp_channel *channel = vb_allocate_or_die(sizeof *channel, "a TCP connection");
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = channel};
    union vb_sockaddr peer = {0};
    socklen_t length = sizeof peer;

    vb_tcp_stream_open(&channel->stream, socket, &interface->spare_input);
    channel->endpoint = endpoint;
    if (getpeername(socket, &peer.any, &length) == 0)
        channel->ip = vb_ip_of(&peer.any);
    if (epoll_ctl(interface->epoll, EPOLL_CTL_ADD, socket, &event) != 0)
        vb_fatal("TCP cannot watch a socket: %s", strerror(errno));
    vb_list_append(&interface->channels, &channel->link);
    vb_list_append(&endpoint->channels, &channel->endpoint_link);
    interface->channel_count++;
    if (!endpoint->sending && endpoint->state == VB_TCP_ACTIVE)
        endpoint->sending = channel;
}

/* A forked child may hold the socket open, so closing alone would not take it out of epoll. */
static void remove_channel(struct vb_tcp_channel *channel)
{
    struct vb_tcp_interface *interface = interface_of(channel);

    if (channel->endpoint->sending == channel)
        channel->endpoint->sending = NULL;
    if (channel->blocked)
        vb_list_remove(&interface->blocked_channels, &channel->blocked_link);
    vb_list_remove(&interface->channels, &channel->link);
    vb_list_remove(&channel->endpoint->channels, &channel->endpoint_link);
    interface->channel_count--;
    epoll_ctl(interface->epoll, EPOLL_CTL_DEL, channel->stream.socket, NULL);
    vb_tcp_stream_close(&channel->stream);
    free(channel);
}

static const char *explain(int error)
{
    if (error == ECONNRESET || error == EPIPE)
        return "that process ended without finalizing MPI";
    return error == ETIMEDOUT ? "no reply within VERBENA_TCP_TIMEOUT; that node or its link is down"
                              : strerror(error);
}

/* The callers' loops may hold pointers to a failed endpoint's other channels, so those cannot be freed here.
 * Shutting them down makes them readable, and `receive` then removes them. */
static void lose_channel(struct vb_tcp_channel *channel, int error)
{
    struct vb_tcp_endpoint *endpoint = channel->endpoint;
    char ip[INET6_ADDRSTRLEN];

    if (endpoint->state == VB_TCP_ACTIVE)
        vb_tcp_endpoint_lose(endpoint, "lost the TCP connection to rank %u on %s (%s): %s",
                             endpoint->base.process.rank, endpoint->host, vb_ip_text(&channel->ip, ip),
                             explain(error));
    remove_channel(channel);
    if (endpoint->state == VB_TCP_FAILED)
        vb_list_for_each (link, &endpoint->channels)
            shutdown(vb_container_of(link, struct vb_tcp_channel, endpoint_link)->stream.socket, SHUT_RDWR);
}

/* A peer may connect and disconnect without sending a packet. The core learns of such an endpoint through
 * `is_needed`, and can then free it. */
static void on_disconnect(struct vb_tcp_channel *channel)
{
    struct vb_tcp_endpoint *endpoint = channel->endpoint;

    if (!interface_of(channel)->closing && !endpoint->base.peer)
        endpoint->base.interface->upcalls->is_needed(&endpoint->base);
    endpoint->state = VB_TCP_LEFT;
    remove_channel(channel);
}

static unsigned receive(struct vb_tcp_channel *channel)
{
    struct vb_tcp_endpoint *endpoint = channel->endpoint;
    const struct vb_tcp_interface *interface = interface_of(channel);
    int error = endpoint->state == VB_TCP_FAILED ? ECONNABORTED : vb_tcp_stream_read(&channel->stream);

    if (error != 0 && error != EAGAIN) {
        lose_channel(channel, error);
        return 1;
    }
    for (const struct vb_tcp_frame *frame; (frame = vb_tcp_stream_next(&channel->stream));) {
        if (frame->kind == VB_TCP_DISCONNECT) {
            on_disconnect(channel);
            break;
        }
        if (!interface->closing)
            interface->base.upcalls->deliver(
                &endpoint->base, &(struct vb_packet){frame->header, frame + 1, frame->length, frame->kind});
    }
    return error == 0;
}

static unsigned receive_all(struct vb_tcp_interface *interface)
{
    struct epoll_event events[EVENTS_MAX];
    unsigned count = 0;

    if (interface->channel_count <= DIRECT_READS_MAX) {
        vb_list_for_each (link, &interface->channels)
            count += receive(channel_of(link));
        return count;
    }
    for (int i = 0, ready = epoll_wait(interface->epoll, events, EVENTS_MAX, 0); i < ready; i++)
        count += events[i].data.ptr ? receive(events[i].data.ptr) : 0;
    return count;
}

static void set_awaits_room(struct vb_tcp_channel *channel, bool awaits_room)
{
    struct epoll_event event = {.events = EPOLLIN | (awaits_room ? EPOLLOUT : 0), .data.ptr = channel};

    if (channel->awaits_room != awaits_room &&
        epoll_ctl(interface_of(channel)->epoll, EPOLL_CTL_MOD, channel->stream.socket, &event) == 0)
        channel->awaits_room = awaits_room;
}

void vb_tcp_channels_arm(struct vb_tcp_interface *interface)
{
    vb_list_for_each (link, &interface->blocked_channels)
        set_awaits_room(vb_container_of(link, struct vb_tcp_channel, blocked_link), true);
}

static unsigned flush_all(struct vb_tcp_interface *interface)
{
    unsigned count = 0;

    vb_list_for_each (link, &interface->blocked_channels) {
        struct vb_tcp_channel *channel = vb_container_of(link, struct vb_tcp_channel, blocked_link);
        if (vb_tcp_stream_flush(&channel->stream)) {
            vb_list_remove(&interface->blocked_channels, link);
            channel->blocked = false;
            set_awaits_room(channel, false);
            count++;
        }
    }
    return count;
}

static void check_for_silence(struct vb_tcp_interface *interface)
{
    uint64_t now = vb_nanoseconds();

    if (now < interface->next_silence_check)
        return;
    interface->next_silence_check = now + VB_SECOND;
    vb_list_for_each (link, &interface->channels)
        if (vb_tcp_stream_is_silent(&channel_of(link)->stream))
            lose_channel(channel_of(link), ETIMEDOUT);
}

unsigned vb_tcp_channels_poll(struct vb_tcp_interface *interface)
{
    if (interface->channel_count == 0)
        return 0;
    unsigned count = receive_all(interface) + flush_all(interface);
    check_for_silence(interface);
    return count;
}

void vb_tcp_channel_write(struct vb_tcp_channel *channel, struct vb_tcp_frame frame, const void *payload)
{
    vb_assert(!channel->blocked);
    if (!vb_tcp_stream_write(&channel->stream, frame, payload)) {
        channel->blocked = true;
        vb_list_append(&interface_of(channel)->blocked_channels, &channel->blocked_link);
    }
}

bool vb_tcp_channels_are_drained(const struct vb_tcp_interface *interface)
{
    vb_list_for_each (link, &interface->channels)
        if (channel_of(link)->endpoint->state != VB_TCP_FAILED &&
            !vb_tcp_stream_is_drained(&channel_of(link)->stream))
            return false;
    return true;
}

static void mark_left(struct vb_tcp_endpoint *endpoint)
{
    if (endpoint->state == VB_TCP_ACTIVE)
        endpoint->state = VB_TCP_LEFT;
}

static void send_disconnect(struct vb_tcp_channel *channel)
{
    if (channel->blocked || channel->disconnect_sent)
        return;
    channel->disconnect_sent = true;
    vb_tcp_channel_write(channel, (struct vb_tcp_frame){.kind = VB_TCP_DISCONNECT}, NULL);
}

/* The peer closes a socket when it reads the disconnect. Waiting for that makes sure that it will not find an
 * old disconnect after the two have connected again. */
bool vb_tcp_channels_disconnect(struct vb_tcp_endpoint *endpoint)
{
    mark_left(endpoint);
    endpoint->sending = NULL;
    vb_list_for_each (link, &endpoint->channels)
        send_disconnect(vb_container_of(link, struct vb_tcp_channel, endpoint_link));
    return vb_list_is_empty(&endpoint->channels);
}

/* A linger time of 0 has the kernel discard what is unsent, and not go on sending it to a dead node. */
void vb_tcp_channels_abandon(struct vb_tcp_endpoint *endpoint)
{
    const struct linger reset = {.l_onoff = 1};

    vb_list_for_each (link, &endpoint->channels) {
        struct vb_tcp_channel *channel = vb_container_of(link, struct vb_tcp_channel, endpoint_link);

        setsockopt(channel->stream.socket, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
        remove_channel(channel);
    }
}

static void close_when_drained(struct vb_tcp_channel *channel)
{
    send_disconnect(channel);
    if (channel->disconnect_sent && vb_tcp_stream_is_drained(&channel->stream))
        remove_channel(channel);
}

/* Closing a socket with unread input resets it and discards its output, so each stays open until the peer's
 * kernel has the disconnect. Input is read and dropped, since the peer may be waiting likewise. */
void vb_tcp_channels_close(struct vb_tcp_interface *interface)
{
    uint64_t deadline = vb_nanoseconds() + (uint64_t)CLOSE_WAIT_MS * VB_MILLISECOND;

    vb_assert(interface->closing);
    vb_list_for_each (link, &interface->channels)
        mark_left(channel_of(link)->endpoint);
    while (interface->channel_count > 0 && vb_nanoseconds() < deadline) {
        vb_list_for_each (link, &interface->channels)
            close_when_drained(channel_of(link));
        if (receive_all(interface) + flush_all(interface) == 0 && interface->channel_count > 0)
            usleep(200);
    }
    vb_list_for_each (link, &interface->channels)
        remove_channel(channel_of(link));
}
