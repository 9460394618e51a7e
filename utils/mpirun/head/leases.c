/* mpirun's side of tree/lease.h: it grants the leases, adopts the daemons that call, and says when a node is
 * dead. */
#include "mpirun/head/head.h"

#include "base/message.h"
#include "mpirun/tree/callback.h"
#include "mpirun/tree/lease.h"
#include "mpirun/tree/numbering.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

static struct vb_acceptor acceptor;
static struct event *listener;
static uint64_t resumed_at;

/* In the worst case all daemons become our children. */
static void allow_many_links(void)
{
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static void adopt(const struct node *node, int socket)
{
    allow_many_links();
    tree_adopt_orphan(node->id, node->name, socket);
    tree_detach(node->id, false);
    for (uint32_t id = node->id; id <= head.node_count; id++)
        if (tree_is_below(id, node->id))
            numbering_resend(id);
}

static void answer_call(const struct lease_holder *caller, int socket)
{
    struct node *node =
        caller->node != HEAD && caller->node <= head.node_count ? node_at(caller->node) : NULL;
    bool is_known = node && node->state == NODE_READY && node->incarnation == caller->incarnation;

    if (is_known && !caller->is_gone) {
        adopt(node, socket);
        return;
    }
    close(socket);
    if (is_known)
        lost_node_declare(node, "its daemon has ended");
}

static void on_calls(EVENT_PARAMETERS)
{
    struct lease_holder caller;
    int socket;

    vb_handshake_wait(acceptor.epoll, 0);
    while (listener && vb_acceptor_next(&acceptor, vb_nanoseconds() / VB_MILLISECOND, &socket, &caller) == 0)
        answer_call(&caller, socket);
}

static void on_interval(EVENT_PARAMETERS)
{
    uint64_t now = vb_nanoseconds();

    numbering_trim_broadcasts();
    for (uint32_t id = 1; id <= head.node_count && !head.ending && !tree_is_stopped(); id++)
        if (node_at(id)->state == NODE_READY &&
            now > vb_max(node_at(id)->granted_at, resumed_at) + timeout_quarters(4)) {
            head.has_silent_node = true;
            lost_node_declare(node_at(id), "it has been silent for longer than VERBENA_NODE_TIMEOUT");
        }
}

void leases_note_resumption(void)
{
    resumed_at = vb_nanoseconds();
}

bool leases_handle_renewal(struct tree_message *message)
{
    struct vb_reader *body = &message->body;
    struct node *node = node_at(message->from);
    uint32_t messages = vb_read_number(body), broadcasts = vb_read_number(body);
    uint32_t low = vb_read_number(body), high = vb_read_number(body);

    if (body->failed || !tree.is_fault_tolerant)
        return false;
    if (node->state != NODE_READY)
        return true;
    numbering_take_acknowledgement(node->id, (struct acknowledgement){messages, broadcasts});
    node->granted_at = vb_nanoseconds();
    TREE_SEND(MESSAGE_LEASE, node->id, numbering_acknowledge(node->id).messages, low, high);
    return true;
}

/* Without a network there is no address to call. A node is then lost with all those below it. */
void leases_open(void)
{
    struct vb_ip_interfaces interfaces = {0};
    struct timeval interval = lease_interval();

    event_add(loop_watch(-1, 0, on_interval, NULL), &interval);
    acceptor = (struct vb_acceptor){.timeout = (uint64_t)HANDSHAKE_SECONDS * 1000,
                                    .pending_max = UNAUTHENTICATED_MAX,
                                    .epoll = epoll_create1(EPOLL_CLOEXEC)};
    if (acceptor.epoll < 0)
        vb_fatal("cannot listen for its daemons: %s", strerror(errno));
    if (vb_ip_interfaces_list(&interfaces) != VB_OK ||
        vb_listen(&interfaces, &acceptor, &tree.head_address) != VB_OK)
        tree.head_address = (struct vb_listen_address){0};
    free(interfaces.items);
    acceptor.handshake = lease_handshake(&tree.head_address);
    listener = loop_watch(acceptor.epoll, EV_READ, on_calls, NULL);
    event_add(listener, &(struct timeval){.tv_sec = 1});
}

void leases_stop_adopting(void)
{
    if (!listener)
        return;
    event_free(listener);
    listener = NULL;
    vb_acceptor_close(&acceptor, NULL, 0);
}
