/* Routes messages through the tree, and keeps a node's link to its parent. Timeouts count this process's own
 * one-second ticks, not the clock, so a job that is stopped and resumed as a whole does not time out. */
#include "mpirun/tree/tree.h"

#include "mpirun/job/hosts.h"
#include "mpirun/tree/children.h"
#include "mpirun/tree/modex.h"
#include "mpirun/tree/numbering.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { FLUSH_MILLISECONDS = 5000 };

struct tree tree;

static struct tree_link parent;

/* The parent's heartbeats are checked only if it is on another machine, and no lease serves instead. Between
 * SIGTSTP and the next signal, only the daemons of a fault-tolerant tree send heartbeats, and only to their
 * children. */
static bool parent_is_remote, job_is_stopped;

static bool is_detached[HOSTS_MAX + 1], is_dead_node[HOSTS_MAX + 1];
static struct vb_writer new_detachments; /* as in MESSAGE_DETACHED */

uint32_t tree_parent_of(uint32_t node)
{
    return node <= HOSTS_MAX && is_detached[node] ? HEAD : (node - 1) / tree.fanout;
}

bool tree_is_below(uint32_t node, uint32_t ancestor)
{
    while (node > ancestor)
        node = tree_parent_of(node);
    return node == ancestor;
}

bool tree_is_stopped(void)
{
    return job_is_stopped;
}

bool tree_is_dead(uint32_t node)
{
    return node <= HOSTS_MAX && is_dead_node[node];
}

static void announce_detachments(EVENT_PARAMETERS)
{
    struct vb_writer body = new_detachments;

    new_detachments = (struct vb_writer){0};
    tree_send(MESSAGE_DETACHED, EVERY_DAEMON, &body);
    modex_repeat_requests();
}

/* Each announcement makes every node repeat its requests, so those of one turn of the loop go out together.
 */
void tree_detach(uint32_t node, bool is_dead)
{
    is_detached[node] = true;
    is_dead_node[node] = is_dead;
    if (is_dead)
        children_detach(node, true);
    if (new_detachments.length == 0)
        loop_post(announce_detachments, NULL);
    vb_write_number(&new_detachments, node);
    vb_write_number(&new_detachments, is_dead);
}

void tree_send_detached(uint32_t node)
{
    struct vb_writer body = {0};

    for (uint32_t id = 1; id <= HOSTS_MAX; id++)
        if (is_detached[id]) {
            vb_write_number(&body, id);
            vb_write_number(&body, is_dead_node[id]);
        }
    if (body.length > 0)
        tree_send(MESSAGE_DETACHED, node, &body);
}

/* What we have sent through a node that has been adopted may have been lost above it. */
static bool handle_detached(struct vb_reader *body)
{
    bool has_moved = false;

    while (body->left > 0) {
        uint32_t node = vb_read_below(body, HOSTS_MAX + 1);
        bool is_dead = vb_read_number(body);

        if (body->failed || node == HEAD)
            return false;
        is_detached[node] = true;
        is_dead_node[node] |= is_dead;
        children_detach(node, is_dead);
        has_moved |= tree_is_below(tree.self, node);
    }
    if (has_moved)
        numbering_resend(HEAD);
    modex_repeat_requests();
    return true;
}

static struct tree_link *link_toward(uint32_t node)
{
    while (node != HEAD && tree_parent_of(node) != tree.self)
        node = tree_parent_of(node);
    return node == HEAD ? &parent : child_link(node);
}

static void note_signal(struct tree_message message)
{
    if (message.type == MESSAGE_SIGNAL)
        job_is_stopped = vb_read_number(&message.body) == SIGTSTP;
}

bool tree_deliver(struct tree_message *message)
{
    if (message->type == MESSAGE_DETACHED && tree.self != HEAD)
        return handle_detached(&message->body);
    note_signal(*message);
    return tree.deliver(message);
}

static bool receive(struct tree_message *message)
{
    return message->type == MESSAGE_NUMBERED ? numbering_receive(message) : tree_deliver(message);
}

bool tree_route(struct tree_message *message)
{
    if (message->to == EVERY_DAEMON) {
        children_send(message);
        return tree.self == HEAD || receive(message);
    }
    if (message->to == tree.self)
        return receive(message);
    struct tree_link *link = link_toward(message->to);
    if (link)
        link_send(link, message);
    return true;
}

void tree_send(enum message_type type, uint32_t to, struct vb_writer *body)
{
    struct vb_writer empty = {0};

    body = body ? body : &empty;
    struct tree_message message = {type, tree.self, to, vb_reader_of(body->bytes, body->length)};
    note_signal(message);
    if (numbering_applies(&message))
        numbering_send(&message);
    else
        tree_route(&message);
    free(body->bytes);
}

void tree_send_numbers(enum message_type type, uint32_t to, const uint32_t *numbers, size_t count)
{
    struct vb_writer body = {0};

    for (size_t i = 0; i < count; i++)
        vb_write_number(&body, numbers[i]);
    tree_send(type, to, &body);
}

void tree_notify_user(char *text)
{
    struct vb_writer body = {0};

    vb_write_string(&body, text);
    free(text);
    tree_send(MESSAGE_PRINT, HEAD, &body);
}

void tree_send_setup(struct tree_link *link, uint32_t node, const char *host, bool remote)
{
    struct vb_writer body = {0};

    vb_write_number(&body, node);
    vb_write_number(&body, tree.fanout);
    vb_write_number(&body, tree.start_timeout);
    vb_write_number(&body, tree.node_timeout);
    vb_write_number(&body, tree.simulated_hosts);
    vb_write_number(&body, tree.is_fault_tolerant);
    vb_write_number(&body, remote);
    vb_write_string(&body, host);
    vb_write_string(&body, tree.executable);
    vb_write_strings(&body, tree.agent.items);
    if (tree.is_fault_tolerant)
        vb_write_bytes(&body, &tree.head_address, sizeof tree.head_address);
    link_send(link, &(struct tree_message){MESSAGE_SETUP, tree.self, NEIGHBOUR,
                                           vb_reader_of(body.bytes, body.length)});
    free(body.bytes);
}

static bool read_head_address(struct vb_reader *body)
{
    size_t length;
    const void *bytes = vb_read_bytes(body, &length);

    if (length == sizeof tree.head_address)
        memcpy(&tree.head_address, bytes, length);
    return length == sizeof tree.head_address && tree.head_address.listeners.count <= VB_IP_PORTS_MAX;
}

static bool read_setup(struct vb_reader *body)
{
    tree.self = vb_read_number(body);
    tree.fanout = vb_read_number(body);
    tree.start_timeout = vb_read_number(body);
    tree.node_timeout = vb_read_number(body);
    tree.simulated_hosts = vb_read_number(body);
    tree.is_fault_tolerant = vb_read_number(body);
    parent_is_remote = vb_read_number(body);
    tree.host = copy_string(vb_read_string(body));
    tree.executable = copy_string(vb_read_string(body));
    tree.agent = strings_read(body);
    return (!tree.is_fault_tolerant || read_head_address(body)) && !body->failed && tree.self != HEAD &&
           tree.fanout > 0;
}

bool tree_receive(struct tree_link *link, struct tree_message *message)
{
    if (message->type == MESSAGE_SETUP)
        return link == &parent && !tree.host && read_setup(&message->body) && tree.deliver(message);
    if (link != &parent && message->to == EVERY_DAEMON)
        return false;
    return tree.fanout > 0 && (message->type == MESSAGE_HEARTBEAT || tree_route(message));
}

static void on_tick(EVENT_PARAMETERS)
{
    struct tree_message heartbeat = {MESSAGE_HEARTBEAT, tree.self, NEIGHBOUR, {0}};

    if (job_is_stopped && tree.is_fault_tolerant && tree.self != HEAD) {
        parent.silent_ticks += tree_parent_of(tree.self) != HEAD;
        children_send(&heartbeat);
    }
    if (job_is_stopped)
        return;
    link_send(&parent, &heartbeat);
    if (++parent.silent_ticks > tree.node_timeout && parent_is_remote && !tree.is_fault_tolerant)
        tree.on_parent_lost();
    children_send(&heartbeat);
    children_tick();
}

static void on_parent_end(VB_UNUSED struct tree_link *link, VB_UNUSED const char *reason)
{
    tree.on_parent_lost();
}

void tree_open(int input, int output)
{
    event_add(loop_watch(-1, 0, on_tick, NULL), &(struct timeval){.tv_sec = 1});
    if (input < 0)
        return;
    parent = (struct tree_link){
        .on_message = tree_receive, .on_end = on_parent_end, .marker_seen = true, .marker_due = true};
    link_open(&parent, input, output);
}

bool tree_parent_is_silent(void)
{
    return parent.silent_ticks > 1;
}

bool tree_parent_is_overdue(void)
{
    return parent.silent_ticks > tree.node_timeout;
}

void tree_replace_parent(int socket)
{
    link_close(&parent);
    parent.silent_ticks = 0;
    send_without_delay(socket);
    link_open(&parent, socket, socket);
}

void tree_flush(void)
{
    link_flush(&parent, FLUSH_MILLISECONDS);
    children_flush(FLUSH_MILLISECONDS);
}

void tree_leave(void)
{
    link_await_close(&parent, (int)tree.node_timeout * 1000);
}
