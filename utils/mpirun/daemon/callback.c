/* Connects a daemon that srun has started to its parent in the tree (tree/callback.h). */
#include "mpirun/daemon/daemon.h"

#include "base/clock.h"
#include "base/message.h"
#include "base/settings.h"
#include "base/socket/dialer.h"
#include "mpirun/tree/callback.h"
#include "mpirun/tree/dial.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

static bool parse_callback(const char *callback, struct vb_handshake *handshake, uint16_t *port)
{
    char digits[6], request[TOKEN_DIGITS + 1], reply[TOKEN_DIGITS + 1];

    if (sscanf(callback, "%5[0-9]:%32[0-9a-f]:%32[0-9a-f]", digits, request, reply) != 3)
        return false;
    *port = htons((uint16_t)strtoul(digits, NULL, 10));
    return vb_hex_decode(handshake->request_token, request, handshake->token_size) &&
           vb_hex_decode(handshake->reply_token, reply, handshake->token_size);
}

static uint64_t milliseconds_since(uint64_t start)
{
    return (vb_nanoseconds() - start) / VB_MILLISECOND;
}

/* When thousands call at once, mpirun drops a connection whose request is slow to follow it. That is the only
 * failure that is worth another try. */
static bool may_yet_connect(const struct vb_dial_attempt *attempt)
{
    return attempt->error == 0 || attempt->error == ECONNRESET || attempt->error == EPIPE;
}

/* Returns the socket, or -1. */
static int dial(struct vb_dialer *dialer, uint64_t timeout)
{
    enum { RETRY_CHECK_MILLISECONDS = 100 };
    uint64_t started = vb_nanoseconds();
    int socket = -1;

    while (vb_dialer_advance(dialer, milliseconds_since(started), &socket) == VB_DIAL_PENDING &&
           may_yet_connect(dialer->attempts) && milliseconds_since(started) < timeout)
        vb_handshake_wait(dialer->epoll, RETRY_CHECK_MILLISECONDS);
    return socket;
}

/* mpirun answers a daemon that it expects, and hangs up on any other. */
static bool check_in(int socket, const struct daemon_identity *identity, uint64_t timeout, char *answer)
{
    return vb_handshake_send(socket, identity, sizeof *identity) == 0 &&
           poll(&(struct pollfd){socket, POLLIN, 0}, 1, (int)timeout) > 0 && recv(socket, answer, 1, 0) > 0;
}

/* A child of mpirun needs no listener, so a failure here only leaves the address empty. */
static void listen_for_parent(struct vb_acceptor *acceptor, struct vb_listen_address *address)
{
    struct vb_ip_interfaces interfaces = {0};

    if (vb_ip_interfaces_list(&interfaces) == VB_OK && vb_listen(&interfaces, acceptor, address) == VB_OK)
        acceptor->handshake = parent_handshake(address);
    free(interfaces.items);
}

static int accept_parent(struct vb_acceptor *acceptor, uint64_t timeout)
{
    uint64_t started = vb_nanoseconds();
    int socket, error;
    char identity;

    if (acceptor->listener_count == 0)
        vb_fatal("%s", vb_failure_text());
    while ((error = vb_acceptor_next(acceptor, milliseconds_since(started), &socket, &identity)) == EAGAIN &&
           milliseconds_since(started) < timeout)
        vb_handshake_wait(acceptor->epoll, 1000);
    if (error)
        vb_fatal("the daemon's parent has not connected: %s", strerror(error == EAGAIN ? ETIMEDOUT : error));
    return socket;
}

/* Slurm says by which address srun, and so mpirun, is known to the nodes: there is no interface to guess. */
static int call_mpirun(const char *callback, const struct daemon_identity *identity, int epoll, char *answer)
{
    const char *address = vb_foreign_variable("SLURM_LAUNCH_NODE_IPADDR");
    uint64_t timeout = (uint64_t)vb_settings.launch_timeout * 1000;
    struct vb_dialer dialer = {
        .handshake = callback_handshake(), .candidates.count = 1, .tries = UINT_MAX, .epoll = epoll};
    struct vb_ip_port *mpirun = &dialer.candidates.items[0];

    if (!address || !*identity->name || !parse_callback(callback, &dialer.handshake, &mpirun->port))
        vb_fatal("--daemon is for mpirun's own use");
    if (!vb_ip_parse(address, &mpirun->ip))
        vb_fatal("cannot reach mpirun at %s: that is not an IP address", address);
    int socket = dial(&dialer, timeout);
    if (!dialer.attempts[0].has_connected)
        vb_fatal("cannot reach mpirun at %s, port %u: %s. If a firewall is in the way, try --launcher ssh",
                 address, ntohs(mpirun->port), vb_dialer_explain(&dialer, 0));
    if (socket < 0 || !check_in(socket, identity, timeout, answer))
        vb_fatal("what answers at %s, port %u, is not this job's mpirun", address, ntohs(mpirun->port));
    return socket;
}

/* mpirun's listener for callbacks takes any of its host's addresses. */
static int call_attached_mpirun(const struct vb_attach_address *mpirun,
                                const struct daemon_identity *identity, char *answer)
{
    enum { TRIES = 8 };
    uint64_t timeout = (uint64_t)vb_settings.launch_timeout * 1000;
    struct vb_listen_address address = mpirun->listeners;
    struct vb_handshake handshake = callback_handshake();
    struct vb_dialer dialer;
    uint16_t port;

    if (!parse_callback(mpirun->callback, &handshake, &port))
        vb_fatal("rank 0 has given a wrong address for mpirun");
    for (uint32_t i = 0; i < address.listeners.count; i++)
        address.listeners.items[i].port = port;
    if (dial_prepare(&dialer, &address, handshake, NULL) != VB_OK)
        vb_fatal("cannot reach the node of rank 0: %s", vb_failure_text());
    dialer.tries = TRIES;
    int socket = dial_and_wait(&dialer, timeout);
    if (socket < 0 || !check_in(socket, identity, timeout, answer))
        vb_fatal(
            "the daemon on %s cannot reach the mpirun that rank 0 has started. That may have ended, or a "
            "firewall may be in the way",
            identity->new_name);
    return socket;
}

/* The daemon's ancestors have VERBENA_LAUNCH_TIMEOUT to call mpirun, and get as long again to connect. */
static int join_tree(const char *callback, const struct vb_attach_request *request)
{
    const char *host = vb_foreign_variable("SLURMD_NODENAME");
    struct daemon_identity identity = {0};
    struct vb_acceptor acceptor = {.timeout = (uint64_t)HANDSHAKE_SECONDS * 1000,
                                   .pending_max = UNAUTHENTICATED_MAX,
                                   .epoll = epoll_create1(EPOLL_CLOEXEC)};
    char answer;

    if (acceptor.epoll < 0)
        vb_fatal("cannot reach mpirun: %s", strerror(errno));
    if (request) {
        snprintf(identity.name, sizeof identity.name, VB_ATTACH_NODE_FORMAT, request->node);
        snprintf(identity.new_name, sizeof identity.new_name, "%s", host ? host : "?");
    } else {
        snprintf(identity.name, sizeof identity.name, "%s", host ? host : "");
    }
    listen_for_parent(&acceptor, &identity.address);
    int socket = request ? call_attached_mpirun(&request->mpirun, &identity, &answer)
                         : call_mpirun(callback, &identity, acceptor.epoll, &answer);
    if (answer == PARENT_WILL_DIAL) {
        close(socket);
        socket = accept_parent(&acceptor, 2 * (uint64_t)vb_settings.launch_timeout * 1000);
    }
    vb_acceptor_close(&acceptor, NULL, 0);
    close(acceptor.epoll);
    send_without_delay(socket);
    return socket;
}

int connect_to_parent(const char *callback)
{
    return join_tree(callback, NULL);
}

int connect_to_attached_parent(const struct vb_attach_request *request)
{
    return join_tree(NULL, request);
}
