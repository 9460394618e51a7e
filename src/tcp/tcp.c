/* The TCP transport's table of operations, its device and its interfaces. */
#include "tcp/tcp.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/message.h"
#include "tcp/channel.h"

_Static_assert(sizeof(struct vb_listen_address) <= VB_ADDRESS_MAX, "it is this transport's address");

struct tcp_device {
    struct vb_device base;
    struct vb_ip_interfaces ip_interfaces;
    struct vb_network_stack stack;
    struct vb_tcp_connector *connector; /* while the first interface is open */
};

static struct tcp_device *tcp_device(struct vb_device *base)
{
    return vb_container_of(base, struct tcp_device, base);
}

/* A failed dial is no loss if the peer has dialled us meanwhile. */
static void on_dial_failed(struct vb_tcp_endpoint *endpoint, const char *why)
{
    if (!endpoint->sending && endpoint->state == VB_TCP_ACTIVE &&
        !vb_tcp_interface(endpoint->base.interface)->closing)
        vb_tcp_endpoint_lose(
            endpoint,
            "cannot connect to rank %u on %s over TCP (%s). Check that it is still running and "
            "that no firewall lies between, or name a shared network in VERBENA_TCP_INTERFACES.",
            endpoint->base.process.rank, endpoint->host, why);
}

static void on_connected(struct vb_tcp_endpoint *endpoint, const struct vb_tcp_result *result)
{
    bool stale = !result->dialed && result->epoch <= endpoint->accepted_epoch &&
                 !vb_tcp_interface(endpoint->base.interface)->closing;

    if (stale || endpoint->state == VB_TCP_FAILED) {
        close(result->socket);
        return;
    }
    if (!result->dialed)
        endpoint->accepted_epoch = result->epoch;
    vb_tcp_channel_add(endpoint, result->socket);
}

static void take_result(struct vb_tcp_interface *interface, const struct vb_tcp_result *result)
{
    if (vb_process_set_has(&interface->dead, result->process)) {
        if (result->socket >= 0)
            close(result->socket);
        return;
    }
    struct vb_tcp_endpoint *endpoint = vb_tcp_endpoint_for(interface, result->process, result->host);

    endpoint->dialing &= !result->dialed;
    if (result->socket >= 0)
        on_connected(endpoint, result);
    else
        on_dial_failed(endpoint, result->failure);
}

static unsigned collect_results(struct vb_tcp_interface *interface, unsigned index)
{
    unsigned count = 0;

    for (struct vb_tcp_result *result; (result = vb_tcp_connector_collect(interface->connector, index));
         count++) {
        take_result(interface, result);
        free(result);
    }
    return count;
}

static unsigned tcp_poll(struct vb_interface *base)
{
    struct vb_tcp_interface *interface = vb_tcp_interface(base);
    unsigned count = collect_results(interface, base->index);

    return count + vb_tcp_channels_poll(interface);
}

static int tcp_arm(struct vb_interface *base)
{
    struct vb_tcp_interface *interface = vb_tcp_interface(base);

    if (!interface->watches_connector &&
        epoll_ctl(interface->epoll, EPOLL_CTL_ADD,
                  vb_tcp_connector_descriptor(interface->connector, base->index),
                  &(struct epoll_event){.events = EPOLLIN}) != 0)
        return -1;
    interface->watches_connector = true;
    vb_tcp_channels_arm(interface);
    return interface->epoll;
}

static bool tcp_drained(struct vb_interface *base)
{
    return vb_tcp_channels_are_drained(vb_tcp_interface(base));
}

static void dial(struct vb_tcp_endpoint *endpoint)
{
    struct vb_tcp_interface *interface = vb_tcp_interface(endpoint->base.interface);

    endpoint->dialing = !vb_process_set_has(&interface->dead, endpoint->base.process);
    if (endpoint->dialing)
        vb_tcp_connector_dial(interface->connector, endpoint->target);
    else
        vb_tcp_endpoint_fail_as_dead(endpoint);
    free(endpoint->target);
    endpoint->target = NULL;
}

/* Whether a send can be accepted now; the first one starts the dial. A packet for a peer that has left is
 * accepted and dropped, as the peer would have dropped it. */
static bool can_send(struct vb_tcp_endpoint *endpoint)
{
    if (vb_likely(endpoint->sending))
        return !endpoint->sending->blocked;
    if (endpoint->target && endpoint->state == VB_TCP_ACTIVE)
        dial(endpoint);
    return endpoint->state == VB_TCP_LEFT;
}

static enum vb_outcome tcp_send(struct vb_endpoint *base, struct vb_header header, unsigned kind,
                                const void *payload, size_t length)
{
    struct vb_tcp_endpoint *endpoint = vb_tcp_endpoint(base);

    if (!can_send(endpoint))
        return VB_AGAIN;
    if (vb_likely(endpoint->sending))
        vb_tcp_channel_write(endpoint->sending, (struct vb_tcp_frame){header, (uint32_t)length, kind},
                             payload);
    return VB_DONE;
}

static void *tcp_reserve(struct vb_endpoint *base, VB_UNUSED size_t length)
{
    return can_send(vb_tcp_endpoint(base)) ? vb_tcp_interface(base->interface)->staging : NULL;
}

static void tcp_commit(struct vb_endpoint *base, struct vb_header header, unsigned kind, size_t length)
{
    tcp_send(base, header, kind, vb_tcp_interface(base->interface)->staging, length);
}

static vb_status tcp_connect(struct vb_interface *interface, const struct vb_connect_params *params,
                             struct vb_endpoint **connected)
{
    const struct tcp_device *device = tcp_device(interface->device);
    struct vb_listen_address address = {0};

    if (params->address_length == sizeof address)
        memcpy(&address, params->address, sizeof address);
    if (address.listeners.count == 0 || address.listeners.count > VB_IP_PORTS_MAX)
        return vb_fail(VB_ERR_UNSUPPORTED, "its TCP address is from another version of the library");

    struct vb_tcp_target target = {
        .process = params->process,
        .index = interface->index,
        .handshake = vb_listen_address_handshake(&address, VB_TCP_PROTOCOL, sizeof(struct vb_tcp_identity)),
        .candidates = vb_listen_address_candidates(&address, &device->ip_interfaces, device->stack),
    };
    if (target.candidates.count == 0)
        return vb_fail(VB_ERR_UNSUPPORTED, "it listens only on addresses that this machine has too; see "
                                           "VERBENA_TCP_INTERFACES");
    memcpy(target.secret, params->secret, sizeof target.secret);

    struct vb_tcp_endpoint *endpoint =
        vb_tcp_endpoint_for(vb_tcp_interface(interface), params->process, params->host);
    if (!endpoint->sending && !endpoint->target && !endpoint->dialing) {
        endpoint->target = vb_allocate_or_die(sizeof target, "a TCP peer");
        *endpoint->target = target;
    }
    *connected = &endpoint->base;
    return VB_OK;
}

static void tcp_abandon(struct vb_interface *base, struct vb_process process)
{
    struct vb_tcp_interface *interface = vb_tcp_interface(base);
    struct vb_tcp_endpoint *endpoint = vb_tcp_endpoint_find(interface, process);

    vb_process_set_add(&interface->dead, process);
    if (!endpoint)
        return;
    if (endpoint->dialing)
        vb_tcp_connector_cancel(interface->connector, process, base->index);
    endpoint->dialing = false;
    vb_tcp_channels_abandon(endpoint);
    vb_tcp_endpoint_fail_as_dead(endpoint);
}

static bool tcp_has_left(struct vb_endpoint *base)
{
    return vb_tcp_endpoint(base)->state != VB_TCP_ACTIVE ||
           vb_process_set_has(&vb_tcp_interface(base->interface)->dead, base->process);
}

static bool tcp_has_delivered(struct vb_endpoint *base)
{
    const struct vb_tcp_channel *sending = vb_tcp_endpoint(base)->sending;

    return !sending || vb_tcp_stream_is_drained(&sending->stream);
}

static bool tcp_disconnect(struct vb_endpoint *base)
{
    struct vb_tcp_endpoint *endpoint = vb_tcp_endpoint(base);

    if (!vb_tcp_channels_disconnect(endpoint) || endpoint->dialing)
        return false;
    vb_tcp_endpoint_free(endpoint);
    return true;
}

static void tcp_describe(const struct vb_endpoint *base, char *text, size_t size)
{
    const struct vb_tcp_endpoint *endpoint = (const struct vb_tcp_endpoint *)base;
    const struct in6_addr *ip = endpoint->sending  ? &endpoint->sending->ip
                                : endpoint->target ? &endpoint->target->candidates.items[0].ip
                                                   : NULL;
    char ip_text[INET6_ADDRSTRLEN];

    snprintf(text, size, "%s", ip ? vb_ip_text(ip, ip_text) : "not connected");
}

/* The usual soft limit of 1,024 descriptors is less than a large job's connections. */
static void raise_descriptor_limit(rlim_t endpoints)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && endpoints > limit.rlim_cur / 8) {
        limit.rlim_cur = vb_min(limit.rlim_max, limit.rlim_cur + 4 * endpoints);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static vb_status open_device(const struct vb_job *job, struct vb_device **opened)
{
    struct tcp_device *device = calloc(1, sizeof *device);

    if (!device)
        return vb_fail_no_memory("TCP");
    device->base =
        (struct vb_device){.transport = &vb_tcp_transport,
                           .job = job,
                           .limits = {.max_payload = VB_TCP_PAYLOAD_MAX, .eager_limit = VB_TCP_PAYLOAD_MAX}};
    device->stack = vb_network_stack_own();
    vb_status status = vb_ip_interfaces_list(&device->ip_interfaces);
    if (status == VB_OK)
        *opened = &device->base;
    else
        free(device);
    return status;
}

static void close_device(struct vb_device *base)
{
    free(tcp_device(base)->ip_interfaces.items);
    free(tcp_device(base));
}

static void free_interface(struct vb_tcp_interface *interface)
{
    if (interface->epoll >= 0)
        close(interface->epoll);
    vb_process_set_clear(&interface->dead);
    free(interface->spare_input);
    free(interface->staging);
    free(interface);
}

static vb_status start_interface(struct vb_tcp_interface *interface, struct vb_listen_address *address)
{
    struct tcp_device *device = tcp_device(interface->base.device);
    const struct vb_job *job = device->base.job;
    vb_status status = VB_OK;

    raise_descriptor_limit((rlim_t)job->size * (interface->base.index + 1));
    if ((interface->epoll = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return vb_fail(VB_ERR_OTHER, "TCP cannot start: %s", strerror(errno));
    if (!(interface->staging = malloc(VB_TCP_PAYLOAD_MAX)))
        return vb_fail_no_memory("TCP");
    if (interface->base.index == 0)
        status = vb_tcp_connector_start(job, &device->ip_interfaces, address, &device->connector);
    interface->connector = device->connector;
    return status;
}

static vb_status open_interface(const struct vb_interface *base, void *address, size_t *length,
                                struct vb_interface **opened)
{
    struct vb_tcp_interface *interface = aligned_alloc(_Alignof(struct vb_tcp_interface), sizeof *interface);
    struct vb_listen_address own;

    if (!interface)
        return vb_fail_no_memory("TCP");
    *interface = (struct vb_tcp_interface){.base = *base};
    vb_status status = start_interface(interface, &own);
    if (status != VB_OK) {
        free_interface(interface);
        return status;
    }
    if (base->index == 0) {
        memcpy(address, &own, sizeof own);
        *length = sizeof own;
    }
    *opened = &interface->base;
    return VB_OK;
}

/* The first interface takes every connection that is left as a channel, whatever its index, so that it gets a
 * disconnect. */
static void stop_connector(struct vb_tcp_interface *first)
{
    vb_tcp_connector_stop(first->connector);
    for (unsigned index = 0; index < VB_WORKERS_MAX; index++)
        collect_results(first, index);
    vb_tcp_connector_free(first->connector);
}

static void close_interface(struct vb_interface *base)
{
    struct vb_tcp_interface *interface = vb_tcp_interface(base);

    interface->closing = true;
    if (base->index == 0)
        stop_connector(interface);
    vb_tcp_channels_close(interface);
    vb_tcp_endpoints_free_all(interface);
    free_interface(interface);
}

const struct vb_transport vb_tcp_transport = {
    .name = "tcp",
    .open_device = open_device,
    .close_device = close_device,
    .open_interface = open_interface,
    .close_interface = close_interface,
    .poll = tcp_poll,
    .drained = tcp_drained,
    .arm = tcp_arm,
    .connect = tcp_connect,
    .describe = tcp_describe,
    .abandon = tcp_abandon,
    .has_left = tcp_has_left,
    .has_delivered = tcp_has_delivered,
    .disconnect = tcp_disconnect,
    .send = tcp_send,
    .reserve = tcp_reserve,
    .commit = tcp_commit,
};
