/* Drives the dialers and the acceptor from a thread that sleeps until a socket changes. */
#include "tcp/connector.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/message.h"
#include "base/secret.h"
#include "base/settings.h"
#include "base/socket/dialer.h"
#include "base/thread.h"

enum {
    TICK_MS = 50,      /* between looks at the timers, while a handshake is under way */
    STAGGER_MS = 250,  /* all that an address costs if it swallows packets or leads to another process */
    TRIES = 3,         /* since an acceptor that is flooded with connections drops some */
    PENDING_MAX = 256, /* so that silent connections cannot use up the process's descriptors */
};

struct dial {
    struct vb_link link;
    struct vb_process process;
    uint64_t started;
    struct vb_tcp_identity identity;
    struct vb_dialer dialer;
};

struct cancellation {
    struct vb_link link;
    struct vb_process process;
    unsigned index;
};

struct results {
    atomic_bool any; /* a hint, which is also read without the lock */
    int eventfd;     /* -1 until it is asked for */
    struct vb_list list;
};

struct vb_tcp_connector {
    const struct vb_job *job;
    uint64_t timeout;
    pthread_t thread;
    int epoll, wake_up;

    /* The thread's own. */
    uint64_t now; /* in milliseconds, not counting the time for which the job was suspended */
    struct vb_acceptor acceptor;
    struct vb_list dials;

    pthread_mutex_t lock; /* guards the rest */
    struct vb_list new_dials, cancellations;
    uint32_t last_epoch;
    bool stopping;
    struct results results[VB_WORKERS_MAX];
};

static struct vb_tcp_result *new_result(struct vb_process process, int socket)
{
    struct vb_tcp_result *result = vb_allocate_or_die(sizeof *result, "a TCP connection");

    result->process = process;
    result->socket = socket;
    return result;
}

/* Makes the hint and the eventfd say whether there are results. The lock is held. */
static void announce(struct results *results)
{
    bool any = !vb_list_is_empty(&results->list);
    eventfd_t unused;

    atomic_store_explicit(&results->any, any, memory_order_relaxed);
    if (results->eventfd >= 0 && any)
        eventfd_write(results->eventfd, 1);
    else if (results->eventfd >= 0)
        eventfd_read(results->eventfd, &unused);
}

static void post_result(struct vb_tcp_connector *connector, unsigned index, struct vb_tcp_result *result)
{
    pthread_mutex_lock(&connector->lock);
    vb_list_append(&connector->results[index].list, &result->link);
    announce(&connector->results[index]);
    pthread_mutex_unlock(&connector->lock);
}

struct vb_tcp_result *vb_tcp_connector_collect(struct vb_tcp_connector *connector, unsigned index)
{
    struct results *results = &connector->results[index];

    if (!atomic_load_explicit(&results->any, memory_order_relaxed))
        return NULL;
    pthread_mutex_lock(&connector->lock);
    struct vb_link *link = vb_list_pop(&results->list);
    announce(results);
    pthread_mutex_unlock(&connector->lock);
    return (struct vb_tcp_result *)link;
}

int vb_tcp_connector_descriptor(struct vb_tcp_connector *connector, unsigned index)
{
    struct results *results = &connector->results[index];

    pthread_mutex_lock(&connector->lock);
    if (results->eventfd < 0)
        results->eventfd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    announce(results);
    pthread_mutex_unlock(&connector->lock);
    return results->eventfd;
}

/* A dialer that lacks this process's secret is dropped silently. */
static void admit(struct vb_tcp_connector *connector, int socket, const struct vb_tcp_identity *identity)
{
    if (!vb_secrets_equal(identity->secret, connector->job->secret, sizeof identity->secret) ||
        identity->index >= VB_WORKERS_MAX) {
        close(socket);
        return;
    }
    struct vb_tcp_result *result = new_result((struct vb_process){identity->job, identity->rank}, socket);
    result->epoch = identity->epoch;
    memcpy(result->host, identity->host, sizeof result->host - 1);
    post_result(connector, identity->index, result);
}

static void accept_all(struct vb_tcp_connector *connector)
{
    struct vb_tcp_identity identity;
    int socket, error;

    while ((error = vb_acceptor_next(&connector->acceptor, connector->now, &socket, &identity)) == 0)
        admit(connector, socket, &identity);
    if (error == EBADF || error == ENOTSOCK || error == EINVAL)
        vb_fatal("the program has closed a socket that TCP was listening on");
    if (error != EAGAIN)
        vb_fatal("TCP cannot accept a connection: %s. Each peer takes up to two descriptors; see ulimit -n.",
                 strerror(error));
}

static void describe_failure(const struct vb_dialer *dialer, char *text, size_t size)
{
    char ip[INET6_ADDRSTRLEN];
    size_t used = 0;

    for (uint32_t i = 0; i < dialer->candidates.count && used < size; i++) {
        const struct vb_ip_port *candidate = &dialer->candidates.items[i];
        used += (size_t)snprintf(text + used, size - used, "%s%s port %u: %s", i ? "; " : "",
                                 vb_ip_text(&candidate->ip, ip), ntohs(candidate->port),
                                 vb_dialer_explain(dialer, i));
    }
}

static void end_dial(struct vb_tcp_connector *connector, struct dial *dial)
{
    vb_dialer_close(&dial->dialer);
    vb_list_remove(&connector->dials, &dial->link);
    free(dial);
}

static void advance_dial(struct vb_tcp_connector *connector, struct dial *dial)
{
    uint64_t age = connector->now - dial->started;
    int socket = -1;

    if (vb_dialer_advance(&dial->dialer, age, &socket) == VB_DIAL_PENDING && age < connector->timeout)
        return;
    struct vb_tcp_result *result = new_result(dial->process, socket);
    result->dialed = true;
    if (socket < 0)
        describe_failure(&dial->dialer, result->failure, sizeof result->failure);
    post_result(connector, dial->identity.index, result);
    end_dial(connector, dial);
}

static void cancel_dials(struct vb_tcp_connector *connector, const struct cancellation *cancellation)
{
    vb_list_for_each (link, &connector->dials) {
        struct dial *dial = (struct dial *)link;

        if (vb_process_equal(dial->process, cancellation->process) &&
            dial->identity.index == cancellation->index)
            end_dial(connector, dial);
    }
}

/* Returns false when it is time to stop. */
static bool take_requests(struct vb_tcp_connector *connector)
{
    pthread_mutex_lock(&connector->lock);
    for (struct vb_link *link; (link = vb_list_pop(&connector->new_dials));) {
        ((struct dial *)link)->started = connector->now;
        vb_list_append(&connector->dials, link);
    }
    for (struct vb_link *link; (link = vb_list_pop(&connector->cancellations)); free(link))
        cancel_dials(connector, (struct cancellation *)link);
    bool stopping = connector->stopping;
    pthread_mutex_unlock(&connector->lock);
    return !stopping;
}

/* A wait far longer than a tick was idle, or the job was suspended. Neither counts toward a timeout. */
static void wait_for_change(struct vb_tcp_connector *connector, uint64_t *last_woken)
{
    bool idle = vb_list_is_empty(&connector->dials) && connector->acceptor.pending_count == 0;

    vb_handshake_wait(connector->epoll, idle ? -1 : TICK_MS);
    uint64_t woken = vb_nanoseconds() / VB_MILLISECOND;
    connector->now += vb_min(woken - *last_woken, (size_t)4 * TICK_MS);
    *last_woken = woken;
}

static void *run(void *argument)
{
    struct vb_tcp_connector *connector = argument;
    uint64_t last_woken = vb_nanoseconds() / VB_MILLISECOND;

    while (take_requests(connector)) {
        accept_all(connector);
        vb_list_for_each (link, &connector->dials)
            advance_dial(connector, (struct dial *)link);
        wait_for_change(connector, &last_woken);
    }
    return NULL;
}

void vb_tcp_connector_dial(struct vb_tcp_connector *connector, const struct vb_tcp_target *target)
{
    const struct vb_job *job = connector->job;
    struct dial *dial = vb_allocate_or_die(sizeof *dial, "a TCP connection");

    dial->process = target->process;
    dial->identity =
        (struct vb_tcp_identity){.job = job->self.job, .rank = job->self.rank, .index = target->index};
    memcpy(dial->identity.secret, target->secret, sizeof target->secret);
    snprintf(dial->identity.host, sizeof dial->identity.host, "%s", job->host);
    dial->dialer = (struct vb_dialer){.handshake = target->handshake,
                                      .identity = &dial->identity,
                                      .candidates = target->candidates,
                                      .stagger = STAGGER_MS,
                                      .tries = TRIES,
                                      .epoll = connector->epoll};
    pthread_mutex_lock(&connector->lock);
    dial->identity.epoch = ++connector->last_epoch;
    vb_list_append(&connector->new_dials, &dial->link);
    pthread_mutex_unlock(&connector->lock);
    eventfd_write(connector->wake_up, 1);
}

void vb_tcp_connector_cancel(struct vb_tcp_connector *connector, struct vb_process process, unsigned index)
{
    struct cancellation *cancellation = vb_allocate_or_die(sizeof *cancellation, "a TCP connection");

    *cancellation = (struct cancellation){.process = process, .index = index};
    pthread_mutex_lock(&connector->lock);
    vb_list_append(&connector->cancellations, &cancellation->link);
    pthread_mutex_unlock(&connector->lock);
    eventfd_write(connector->wake_up, 1);
}

static vb_status fail_to_start(int error)
{
    return vb_fail(VB_ERR_OTHER, "TCP cannot start its connection thread: %s", strerror(error));
}

static vb_status start(struct vb_tcp_connector *connector, const struct vb_ip_interfaces *interfaces,
                       struct vb_listen_address *address)
{
    if ((connector->epoll = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
        (connector->wake_up = eventfd(0, EFD_CLOEXEC)) < 0 ||
        epoll_ctl(connector->epoll, EPOLL_CTL_ADD, connector->wake_up,
                  &(struct epoll_event){.events = EPOLLIN | EPOLLET}) != 0)
        return fail_to_start(errno);
    connector->acceptor = (struct vb_acceptor){
        .timeout = connector->timeout, .pending_max = PENDING_MAX, .epoll = connector->epoll};
    vb_status status = vb_listen(interfaces, &connector->acceptor, address);
    if (status != VB_OK)
        return status;
    connector->acceptor.handshake =
        vb_listen_address_handshake(address, VB_TCP_PROTOCOL, sizeof(struct vb_tcp_identity));
    int error = vb_thread_start(&connector->thread, "vb-tcp-connect", run, connector);
    if (!error)
        return VB_OK;
    vb_acceptor_close(&connector->acceptor, NULL, 0);
    return fail_to_start(error);
}

vb_status vb_tcp_connector_start(const struct vb_job *job, const struct vb_ip_interfaces *interfaces,
                                 struct vb_listen_address *address, struct vb_tcp_connector **connector)
{
    struct vb_tcp_connector *made = malloc(sizeof *made);

    if (!made)
        return vb_fail_no_memory("TCP");
    *made = (struct vb_tcp_connector){.job = job,
                                      .timeout = (uint64_t)vb_settings.tcp_timeout * 1000,
                                      .wake_up = -1,
                                      .lock = PTHREAD_MUTEX_INITIALIZER};
    for (unsigned i = 0; i < VB_WORKERS_MAX; i++)
        made->results[i].eventfd = -1;
    vb_status status = start(made, interfaces, address);
    if (status == VB_OK)
        *connector = made;
    else
        vb_tcp_connector_free(made);
    return status;
}

/* A peer that counts itself connected would take a bare end of the stream for this process's death. */
void vb_tcp_connector_stop(struct vb_tcp_connector *connector)
{
    const struct vb_tcp_frame disconnect = {.kind = VB_TCP_DISCONNECT};

    pthread_mutex_lock(&connector->lock);
    connector->stopping = true;
    pthread_mutex_unlock(&connector->lock);
    eventfd_write(connector->wake_up, 1);
    pthread_join(connector->thread, NULL);
    vb_list_for_each (link, &connector->dials)
        end_dial(connector, (struct dial *)link);
    vb_acceptor_close(&connector->acceptor, &disconnect, sizeof disconnect);
}

void vb_tcp_connector_free(struct vb_tcp_connector *connector)
{
    if (connector->epoll >= 0)
        close(connector->epoll);
    if (connector->wake_up >= 0)
        close(connector->wake_up);
    for (unsigned i = 0; i < VB_WORKERS_MAX; i++)
        if (connector->results[i].eventfd >= 0)
            close(connector->results[i].eventfd);
    free(connector);
}
