/* Drives a vb_dialer from the event loop. */
#include "mpirun/tree/dial.h"

#include "base/clock.h"
#include "mpirun/tree/callback.h"
#include "mpirun/tree/tree.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { STAGGER_MILLISECONDS = 100, TRIES = 2 };

static const char *own_name(void)
{
    return tree.host ? tree.host : "mpirun";
}

void dial_cancel(struct dial *dial)
{
    if (!dial->event)
        return;
    event_free(dial->event);
    dial->event = NULL;
    vb_dialer_close(&dial->dialer);
    close(dial->dialer.epoll);
}

static void on_progress(EVENT_PARAMETERS)
{
    struct dial *dial = argument;
    uint64_t age = (vb_nanoseconds() - dial->started) / VB_MILLISECOND;
    int socket = -1;

    vb_handshake_wait(dial->dialer.epoll, 0);
    if (vb_dialer_advance(&dial->dialer, age, &socket) == VB_DIAL_PENDING)
        return;
    dial_cancel(dial);
    dial->on_done(dial, socket);
}

vb_status dial_prepare(struct vb_dialer *dialer, const struct vb_listen_address *address,
                       struct vb_handshake handshake, const void *identity)
{
    static struct vb_ip_interfaces interfaces;

    if (!interfaces.items && vb_ip_interfaces_list(&interfaces) != VB_OK)
        return vb_failure_status();
    *dialer = (struct vb_dialer){
        .handshake = handshake,
        .identity = identity,
        .candidates = vb_listen_address_candidates(address, &interfaces, vb_network_stack_own()),
        .stagger = STAGGER_MILLISECONDS,
        .tries = TRIES};
    if (address->listeners.count == 0 || dialer->candidates.count == 0)
        return vb_fail(VB_ERR_OTHER, "it has no address that %s can reach. See VERBENA_TCP_INTERFACES",
                       own_name());
    if ((dialer->epoll = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return vb_fail(VB_ERR_OTHER, "%s cannot connect to it: %s", own_name(), strerror(errno));
    return VB_OK;
}

int dial_and_wait(struct vb_dialer *dialer, uint64_t milliseconds)
{
    uint64_t started = vb_nanoseconds(), age = 0;
    int socket = -1;

    for (; age < milliseconds && vb_dialer_advance(dialer, age, &socket) == VB_DIAL_PENDING;
         age = (vb_nanoseconds() - started) / VB_MILLISECOND)
        vb_handshake_wait(dialer->epoll, STAGGER_MILLISECONDS);
    vb_dialer_close(dialer);
    close(dialer->epoll);
    return socket;
}

vb_status dial_start_as(struct dial *dial, const struct vb_listen_address *address,
                        struct vb_handshake handshake, const void *identity)
{
    if (dial_prepare(&dial->dialer, address, handshake, identity) != VB_OK)
        return vb_failure_status();
    dial->started = vb_nanoseconds();
    dial->event = loop_watch(dial->dialer.epoll, EV_READ, on_progress, dial);
    event_add(dial->event, &(struct timeval){.tv_usec = STAGGER_MILLISECONDS * (suseconds_t)1000});
    event_active(dial->event, EV_TIMEOUT, 0);
    return VB_OK;
}

vb_status dial_start(struct dial *dial, const struct vb_listen_address *address)
{
    return dial_start_as(dial, address, parent_handshake(address), "");
}

char *dial_explain(const struct dial *dial)
{
    struct vb_writer text = {0};
    char ip[INET6_ADDRSTRLEN];

    text_append(&text, "%s cannot connect to it:", own_name());
    for (uint32_t i = 0; i < dial->dialer.candidates.count; i++)
        text_append(&text, "%s %s (%s)", i ? "," : "", vb_ip_text(&dial->dialer.candidates.items[i].ip, ip),
                    vb_dialer_explain(&dial->dialer, i));
    text_append(&text, ". If a firewall is in the way, try --launcher ssh");
    return (char *)text.bytes;
}
