/* Accepts the daemons' calls with a fixed number of descriptors, however many call at once. Those beyond it
 * wait in the kernel's backlog. */
#include "mpirun/head/callbacks.h"

#include "base/clock.h"
#include "base/secret.h"
#include "mpirun/tree/tree.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { CALLERS_MAX = 64 };

struct caller {
    struct vb_link link;
    struct callbacks *callbacks;
    struct event *reading;
    struct daemon_identity identity;
    size_t received;
};

/* The timer is for the handshakes' timeout. The acceptor's sockets are edge-triggered, and some may have been
 * left unread, so it is also advanced at once. */
static void resume_accepting(struct callbacks *callbacks)
{
    event_add(callbacks->listener, &(struct timeval){.tv_sec = 1});
    event_active(callbacks->listener, EV_READ, 0);
}

/* Frees the caller, and returns its socket. */
static int take_socket(struct caller *caller)
{
    int socket = event_get_fd(caller->reading);

    vb_list_remove(&caller->callbacks->callers, &caller->link);
    caller->callbacks->caller_count--;
    event_free(caller->reading);
    free(caller);
    return socket;
}

static void on_identity(EVENT_PARAMETERS)
{
    struct caller *caller = argument;
    struct callbacks *callbacks = caller->callbacks;
    int error = vb_handshake_receive(file, &caller->identity, sizeof caller->identity, &caller->received);
    struct daemon_identity identity = caller->identity;

    if (error == EAGAIN && !(what & EV_TIMEOUT))
        return;
    if (callbacks->caller_count == CALLERS_MAX)
        resume_accepting(callbacks);
    int socket = take_socket(caller);
    identity.name[sizeof identity.name - 1] = '\0';
    identity.new_name[sizeof identity.new_name - 1] = '\0';
    if (error)
        close(socket);
    else
        callbacks->on_call(callbacks, &identity, socket);
}

static void add_caller(struct callbacks *callbacks, int socket)
{
    struct caller *caller = allocate(1, sizeof *caller);

    caller->callbacks = callbacks;
    caller->reading = loop_watch(socket, EV_READ, on_identity, caller);
    event_add(caller->reading, &(struct timeval){.tv_sec = HANDSHAKE_SECONDS});
    vb_list_append(&callbacks->callers, &caller->link);
    if (++callbacks->caller_count == CALLERS_MAX)
        event_del(callbacks->listener);
}

/* A shortage of descriptors may pass, as slow connections time out. If it does not, the step is overdue. */
static void on_acceptor(EVENT_PARAMETERS)
{
    struct callbacks *callbacks = argument;
    int socket;

    vb_handshake_wait(callbacks->acceptor.epoll, 0);
    while (callbacks->caller_count < CALLERS_MAX &&
           vb_acceptor_next(&callbacks->acceptor, vb_nanoseconds() / VB_MILLISECOND, &socket, NULL) == 0)
        add_caller(callbacks, socket);
}

/* The IPv6 wildcard takes IPv4 too, which is all that Slurm speaks before 20.11, and since then by default.
 */
char *callbacks_open(struct callbacks *callbacks)
{
    struct vb_acceptor *acceptor = &callbacks->acceptor;
    struct vb_ip_port any = {.ip = in6addr_any};
    char request[TOKEN_DIGITS + 1], reply[TOKEN_DIGITS + 1];

    *acceptor = (struct vb_acceptor){.handshake = callback_handshake(),
                                     .timeout = (uint64_t)HANDSHAKE_SECONDS * 1000,
                                     .pending_max = UNAUTHENTICATED_MAX,
                                     .epoll = epoll_create1(EPOLL_CLOEXEC)};
    if (acceptor->epoll < 0)
        return NULL;
    vb_random_bytes(acceptor->handshake.request_token, VB_TOKEN_MAX);
    vb_random_bytes(acceptor->handshake.reply_token, VB_TOKEN_MAX);
    int error = vb_acceptor_listen(acceptor, &any);
    if (error && vb_ip_parse("0.0.0.0", &any.ip))
        error = vb_acceptor_listen(acceptor, &any);
    if (error) {
        close(acceptor->epoll);
        errno = error;
        return NULL;
    }
    callbacks->listener = loop_watch(acceptor->epoll, EV_READ, on_acceptor, callbacks);
    resume_accepting(callbacks);
    vb_hex_encode(request, acceptor->handshake.request_token, VB_TOKEN_MAX);
    vb_hex_encode(reply, acceptor->handshake.reply_token, VB_TOKEN_MAX);
    return format_string("%u:%s:%s", ntohs(any.port), request, reply);
}

void callbacks_close(struct callbacks *callbacks)
{
    if (!callbacks_are_open(callbacks))
        return;
    vb_list_for_each (link, &callbacks->callers)
        close(take_socket(vb_container_of(link, struct caller, link)));
    event_free(callbacks->listener);
    callbacks->listener = NULL;
    vb_acceptor_close(&callbacks->acceptor, NULL, 0);
    close(callbacks->acceptor.epoll);
}
