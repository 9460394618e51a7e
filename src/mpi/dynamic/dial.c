/* The connecting end of a port. It tries all the likely addresses at once, and takes the first that replies.
 */
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/settings.h"
#include "base/socket/dialer.h"
#include "mpi/dynamic/port.h"

static vb_status prepare(struct vb_dialer *dialer, const struct vb_listen_address *address)
{
    struct vb_ip_interfaces interfaces;
    vb_status status = vb_ip_interfaces_list(&interfaces);

    if (status)
        return status;
    *dialer = (struct vb_dialer){
        .handshake = vb_listen_address_handshake(address, VB_PORT_PROTOCOL, 0),
        .candidates = vb_listen_address_candidates(address, &interfaces, vb_network_stack_own()),
        .tries = 1,
        .epoll = VB_NO_EPOLL,
    };
    free(interfaces.items);
    if (dialer->candidates.count == 0)
        return vb_fail(MPI_ERR_PORT, "the port is on another machine, at no address that leads there from "
                                     "here; see VERBENA_TCP_INTERFACES");
    return VB_OK;
}

static vb_status fail_unreachable(const struct vb_dialer *dialer)
{
    const struct vb_ip_port *likeliest = &dialer->candidates.items[0];
    char ip[INET6_ADDRSTRLEN];

    return vb_fail(MPI_ERR_PORT, "the port is closed or out of reach (%s, TCP port %u: %s)",
                   vb_ip_text(&likeliest->ip, ip), ntohs(likeliest->port), vb_dialer_explain(dialer, 0));
}

/* The port's kernel takes the connection at once, but the reply comes only from MPI_Comm_accept. So there are
 * two deadlines. */
static bool is_overdue(const struct vb_dialer *dialer, uint64_t reached_by, uint64_t accepted_by)
{
    uint64_t now = vb_nanoseconds();

    return now > accepted_by || (now > reached_by && !vb_dialer_awaits_reply(dialer));
}

static vb_status await_reply(struct vb_dialer *dialer, struct vb_waiter waiter, int64_t seconds, int *socket)
{
    uint64_t started = vb_nanoseconds(), accepted_by = vb_deadline_after(seconds),
             reached_by = vb_deadline_after(vb_settings.tcp_timeout);
    enum vb_dial_result result;

    vb_status failure = vb_wait_until(
        waiter, (result = vb_dialer_advance(dialer, (vb_nanoseconds() - started) / VB_MILLISECOND, socket)) !=
                        VB_DIAL_PENDING ||
                    is_overdue(dialer, reached_by, accepted_by));
    if (failure)
        return vb_fail(failure, "the wait to be accepted ended with %s", vb_error_name(failure));
    if (result == VB_DIAL_CONNECTED)
        return VB_OK;
    if (!vb_dialer_awaits_reply(dialer))
        return fail_unreachable(dialer);
    return vb_fail(MPI_ERR_PORT,
                   "the port is open, but did not accept within %lld seconds; the info key \"timeout\" and "
                   "VERBENA_CONNECT_TIMEOUT set that time",
                   (long long)seconds);
}

vb_status vb_port_dial(const char *name, int64_t seconds, struct vb_leader_exchange *leaders)
{
    struct vb_listen_address address;
    struct vb_dialer dialer;
    int socket = -1;
    vb_status status = vb_port_name_read(name, &address);

    if (!status)
        status = prepare(&dialer, &address);
    if (status)
        return status;
    status = await_reply(&dialer, vb_for_socket(leaders), seconds, &socket);
    vb_dialer_close(&dialer);
    if (status)
        return status;
    status = vb_exchange_addresses(socket, vb_deadline_after(vb_settings.connect_timeout), leaders);
    close(socket);
    return status;
}
