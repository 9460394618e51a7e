/* Routes messages through the tree, and keeps a node's link to its parent. Timeouts count this process's own
 * one-second ticks, not the clock, so a job that is stopped and resumed as a whole does not time out. */
#include "mpirun/tree/tree.h"

#include "mpirun/tree/children.h"

#include <signal.h>
#include <stdlib.h>

enum { FLUSH_MILLISECONDS = 5000 };

struct tree tree;

static struct tree_link parent;

/* The parent's heartbeats are checked only if it is on another machine. No heartbeat is sent or checked
 * between SIGTSTP and the next signal. */
static bool parent_is_remote, job_is_stopped;

static struct tree_link *link_toward(uint32_t node)
{
    while (node != HEAD && tree_parent_of(node) != tree.self)
        node = tree_parent_of(node);
    return node == HEAD ? &parent : child_link(node);
}

static bool route(struct tree_message *message)
{
    if (message->to == EVERY_DAEMON) {
        children_send(message);
        if (message->type == MESSAGE_SIGNAL) {
            uint32_t number =
                vb_read_number(&(struct vb_reader){message->body.next, message->body.left, false});
            job_is_stopped = number == SIGTSTP;
        }
        return tree.self == HEAD || tree.deliver(message);
    }
    if (message->to == tree.self)
        return tree.deliver(message);
    struct tree_link *link = link_toward(message->to);
    if (link)
        link_send(link, message);
    return true;
}

void tree_send(enum message_type type, uint32_t to, struct vb_writer *body)
{
    struct vb_writer empty = {0};

    body = body ? body : &empty;
    route(&(struct tree_message){type, tree.self, to, vb_reader_of(body->bytes, body->length)});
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
    link_send(link, &(struct tree_message){MESSAGE_SETUP, tree.self, NEIGHBOUR,
                                           vb_reader_of(body.bytes, body.length)});
    free(body.bytes);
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
    return !body->failed && tree.self != HEAD && tree.fanout > 0;
}

bool tree_receive(struct tree_link *link, struct tree_message *message)
{
    if (message->type == MESSAGE_SETUP)
        return link == &parent && !tree.host && read_setup(&message->body) && tree.deliver(message);
    if (link != &parent && message->to == EVERY_DAEMON)
        return false;
    return tree.fanout > 0 && (message->type == MESSAGE_HEARTBEAT || route(message));
}

static void on_tick(EVENT_PARAMETERS)
{
    struct tree_message heartbeat = {MESSAGE_HEARTBEAT, tree.self, NEIGHBOUR, {0}};

    if (job_is_stopped)
        return;
    link_send(&parent, &heartbeat);
    if (parent_is_remote && ++parent.silent_ticks > tree.node_timeout)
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

void tree_flush(void)
{
    link_flush(&parent, FLUSH_MILLISECONDS);
    children_flush(FLUSH_MILLISECONDS);
}

void tree_leave(void)
{
    link_await_close(&parent, (int)tree.node_timeout * 1000);
}
