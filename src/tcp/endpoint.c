/* Keeps an interface's endpoints, and decides what the loss of a peer means. */
#include "tcp/endpoint.h"

#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/assert.h"

static int compare(const void *left, const void *right)
{
    struct vb_process a = ((const struct vb_endpoint *)left)->process;
    struct vb_process b = ((const struct vb_endpoint *)right)->process;

    return a.job != b.job ? (a.job > b.job) - (a.job < b.job) : (a.rank > b.rank) - (a.rank < b.rank);
}

struct vb_tcp_endpoint *vb_tcp_endpoint_find(struct vb_tcp_interface *interface, struct vb_process process)
{
    struct vb_tcp_endpoint **found =
        tfind(&(struct vb_endpoint){.process = process}, &interface->endpoints, compare);

    return found ? *found : NULL;
}

struct vb_tcp_endpoint *vb_tcp_endpoint_for(struct vb_tcp_interface *interface, struct vb_process process,
                                            const char *host)
{
    struct vb_tcp_endpoint *endpoint = vb_tcp_endpoint_find(interface, process);

    if (endpoint)
        return endpoint;
    endpoint = vb_allocate_or_die(sizeof *endpoint, "a TCP peer");
    endpoint->base = vb_endpoint_on(&interface->base, process);
    endpoint->host = strdup(host);
    if (!endpoint->host || !tsearch(endpoint, &interface->endpoints, compare))
        vb_fatal("out of memory for a TCP peer");
    return endpoint;
}

static void destroy(void *item)
{
    struct vb_tcp_endpoint *endpoint = item;

    vb_assert(vb_list_is_empty(&endpoint->channels));
    free(endpoint->target);
    free(endpoint->host);
    free(endpoint);
}

void vb_tcp_endpoint_free(struct vb_tcp_endpoint *endpoint)
{
    tdelete(endpoint, &vb_tcp_interface(endpoint->base.interface)->endpoints, compare);
    destroy(endpoint);
}

void vb_tcp_endpoints_free_all(struct vb_tcp_interface *interface)
{
    tdestroy(interface->endpoints, destroy);
    interface->endpoints = NULL;
}

static void fail(struct vb_tcp_endpoint *endpoint, const char *cause)
{
    endpoint->state = VB_TCP_FAILED;
    endpoint->sending = NULL;
    endpoint->base.interface->upcalls->failed(&endpoint->base, cause);
}

void vb_tcp_endpoint_fail_as_dead(struct vb_tcp_endpoint *endpoint)
{
    char cause[VB_FAILURE_TEXT_MAX];

    if (endpoint->state == VB_TCP_FAILED)
        return;
    snprintf(cause, sizeof cause, "rank %u on %s has ended", endpoint->base.process.rank, endpoint->host);
    fail(endpoint, cause);
}

void vb_tcp_endpoint_lose(struct vb_tcp_endpoint *endpoint, const char *format, ...)
{
    const struct vb_upcalls *upcalls = endpoint->base.interface->upcalls;
    char cause[2 * VB_FAILURE_TEXT_MAX];
    va_list arguments;

    vb_assert(endpoint->state == VB_TCP_ACTIVE);
    if (!upcalls->is_needed(&endpoint->base)) {
        endpoint->state = VB_TCP_LEFT;
        return;
    }
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fail(endpoint, cause);
}
