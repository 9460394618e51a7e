/* The listening end of a port. Dialers wait in the kernel's backlog until the process accepts. */
#include "mpi/dynamic/port.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/settings.h"
#include "mpi/object/lifetime.h"
#include "pmi/deaths.h"

/* Connections that have made no request yet. A new one displaces the oldest, so they cannot jam a port. */
enum { PENDING_MAX = 64 };

struct port {
    struct vb_link link;
    struct vb_listen_address address;
    struct vb_acceptor acceptor;
};

static struct vb_list ports;

uint64_t vb_deadline_after(int64_t seconds)
{
    return seconds > 0 && seconds <= INT32_MAX ? vb_nanoseconds() + (uint64_t)seconds * VB_SECOND : VB_NEVER;
}

static void destroy(struct port *port)
{
    vb_acceptor_close(&port->acceptor, NULL, 0);
    vb_list_remove(&ports, &port->link);
    free(port);
}

static vb_status close_all(void)
{
    vb_list_for_each (link, &ports)
        destroy((struct port *)link);
    return VB_OK;
}

static vb_status start_listening(struct port *port, const struct vb_ip_interfaces *interfaces)
{
    port->acceptor =
        (struct vb_acceptor){.timeout = UINT64_MAX, .pending_max = PENDING_MAX, .epoll = VB_NO_EPOLL};
    vb_status status = vb_listen(interfaces, &port->acceptor, &port->address);

    port->acceptor.handshake = vb_listen_address_handshake(&port->address, VB_PORT_PROTOCOL, 0);
    return status;
}

vb_status vb_port_open(char name[static VB_PORT_NAME_MAX])
{
    static struct vb_finalize_hook hook = {.run = close_all};
    struct vb_ip_interfaces interfaces;
    vb_status status = vb_ip_interfaces_list(&interfaces);

    if (status)
        return status;
    struct port *port = calloc(1, sizeof *port);
    status = port ? start_listening(port, &interfaces) : vb_fail_no_memory("a port");
    free(interfaces.items);
    if (status) {
        free(port);
        return status;
    }
    vb_list_append(&ports, &port->link);
    vb_finalize_hook_add(&hook);
    vb_port_name_write(&port->address, name);
    return VB_OK;
}

static vb_status find(const struct vb_listen_address *address, struct port **port)
{
    vb_list_for_each (link, &ports) {
        *port = (struct port *)link;
        if ((*port)->address.request_token == address->request_token)
            return VB_OK;
    }
    return vb_fail(MPI_ERR_PORT, "the port has been closed, or was opened by another process");
}

vb_status vb_port_close(const char *name)
{
    struct vb_listen_address address;
    struct port *port;
    vb_status status = vb_port_name_read(name, &address);

    if (!status)
        status = find(&address, &port);
    if (!status)
        destroy(port);
    return status;
}

/* A dialer that has given up meanwhile, or has had a reply at another address, is no failure of this end. */
static vb_status try_to_accept(const struct vb_listen_address *address, struct vb_leader_exchange *leaders,
                               bool *accepted)
{
    struct port *port;
    int socket;
    vb_status status = find(address, &port); /* each time, since another thread may close it */

    if (status)
        return status;
    int error = vb_acceptor_next(&port->acceptor, vb_nanoseconds() / VB_MILLISECOND, &socket, NULL);

    if (error == EMFILE || error == ENFILE)
        return vb_fail(MPI_ERR_OTHER, "too many open files to accept a connection; raise ulimit -n");
    if (error)
        return error == EAGAIN ? VB_OK
                               : vb_fail(MPI_ERR_OTHER, "cannot accept a connection: %s", strerror(error));
    *accepted =
        vb_exchange_addresses(socket, vb_deadline_after(vb_settings.connect_timeout), leaders) == VB_OK;
    close(socket);
    return VB_OK;
}

/* `*seen` is the length of the log that has been searched. */
static vb_status require_no_death_in(uint64_t job, uint32_t *seen)
{
    for (; job && *seen < vb_pmi_death_count(); ++*seen)
        if (vb_pmi_death(*seen).job == job)
            return vb_fail(MPI_ERR_PORT, "their rank %u has died", vb_pmi_death(*seen).rank);
    return VB_OK;
}

vb_status vb_port_accept_job(const char *name, int64_t seconds, uint64_t job,
                             struct vb_leader_exchange *leaders)
{
    uint32_t deaths_seen = 0;
    uint64_t deadline = vb_deadline_after(seconds);
    struct vb_listen_address address;
    bool accepted = false;
    vb_status status = vb_port_name_read(name, &address);

    if (!status)
        status = vb_runtime_open_networks();
    if (status)
        return status;
    vb_status failure =
        vb_wait_until(vb_for_socket(leaders),
                      (status = try_to_accept(&address, leaders, &accepted)) || accepted ||
                          (status = require_no_death_in(job, &deaths_seen)) || vb_nanoseconds() > deadline);
    if (failure)
        return vb_fail(failure, "the wait for a connection ended with %s", vb_error_name(failure));
    if (status || accepted)
        return status;
    return vb_fail(MPI_ERR_PORT, "nobody connected within %lld seconds", (long long)seconds);
}

vb_status vb_port_accept(const char *name, int64_t seconds, struct vb_leader_exchange *leaders)
{
    return vb_port_accept_job(name, seconds, 0, leaders);
}
