/* Starts a node's child daemons, waits for them at shutdown, and reports to mpirun any that is lost before.
 */
#include "mpirun/tree/children.h"

#include "mpirun/tree/dial.h"
#include "mpirun/tree/helper.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { HELPER_EXIT_MILLISECONDS = 500 };

struct child {
    struct tree_link link;
    struct helper helper; /* unless srun has started it */
    struct dial dial;     /* if it has, and we are a daemon */
    uint32_t node;
    char *host;
    bool local, gone;
    const char *reason; /* why the link ended, if more is known than that it did */
};

static struct child **children; /* by position among our children; NULL for one not started */
static size_t child_limit;
static bool closing;

/* Iterates over the children that have not been removed. The argument is a name to declare, and so cannot be
 * in parentheses. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_CHILD(child)                            \
    for (size_t index = 0; index < child_limit; index++) \
        for (struct child *child = children[index]; child && !child->gone; child = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

/* mpirun may adopt any node. */
static size_t position_of(uint32_t node)
{
    return tree.self == HEAD ? node - 1 : (node - 1) % tree.fanout;
}

/* It may have been removed. */
static struct child *find_child(uint32_t node)
{
    struct child *child = position_of(node) < child_limit ? children[position_of(node)] : NULL;

    return child && child->node == node ? child : NULL;
}

struct tree_link *child_link(uint32_t node)
{
    struct child *child = find_child(node);

    return child ? &child->link : NULL;
}

void children_send(const struct tree_message *message)
{
    struct shared_frame *frame = frame_share(message);

    FOR_EACH_CHILD(child)
    link_send_shared(&child->link, frame);
    frame_release(frame);
}

void children_flush(int milliseconds)
{
    FOR_EACH_CHILD(child)
    if (child->link.marker_seen)
        link_flush(&child->link, milliseconds);
}

static void report_loss(struct child *child)
{
    struct vb_writer text = {0}, body = {0};

    text_append(&text, child->link.marker_seen ? "lost the daemon on %s" : "cannot start a daemon on %s",
                child->host);
    if (child->reason) {
        text_append(&text, ": %s", child->reason);
    } else if (child->helper.exited && !(child->local && child->link.marker_seen)) {
        char *ending = helper_describe_exit(&child->helper, child->local ? "it" : tree.agent.items[0]);
        text_append(&text, ": %s", ending);
        free(ending);
    }
    helper_append_stderr(&child->helper, &text);
    vb_write_number(&body, child->node);
    vb_write_string(&body, (char *)text.bytes);
    free(text.bytes);
    tree_send(MESSAGE_NODE_LOST, HEAD, &body);
}

/* In a fault-tolerant tree a daemon outlives its link, and only mpirun decides that it is dead. */
static void remove_child(struct child *child)
{
    if (child->gone)
        return;
    child->gone = true;
    link_close(&child->link);
    if (closing || !tree.is_fault_tolerant || !child->link.marker_seen)
        helper_terminate(&child->helper);
    if (closing)
        tree.on_child_gone();
    else
        report_loss(child);
}

void children_detach(uint32_t node, bool is_dead)
{
    struct child *child = find_child(node);

    if (!child)
        return;
    child->gone = true;
    link_close(&child->link);
    if (is_dead)
        helper_terminate(&child->helper);
    if (closing)
        tree.on_child_gone();
}

static void on_helper_exit_timeout(EVENT_PARAMETERS)
{
    struct child *child = argument;

    if (!link_is_open(&child->link)) /* unless it has been adopted meanwhile */
        remove_child(child);
}

/* Waits briefly for the helper to exit before removing the child. Its exit status explains why the link
 * ended, and a watchdog exits only once the node's ranks are dead. */
static void on_child_end(struct tree_link *link, const char *reason)
{
    struct child *child = vb_container_of(link, struct child, link);

    child->reason = reason;
    if (child->helper.pid)
        loop_after(HELPER_EXIT_MILLISECONDS, on_helper_exit_timeout, child);
    else
        remove_child(child);
}

bool tree_reaped(pid_t pid, int status)
{
    for (size_t i = 0; i < child_limit; i++)
        if (children[i] && helper_reaped(&children[i]->helper, pid, status)) {
            if (!link_is_open(&children[i]->link))
                remove_child(children[i]);
            return true;
        }
    return false;
}

static struct child *add_child(uint32_t node, const char *host)
{
    size_t position = position_of(node);
    struct child *child = allocate(1, sizeof *child);

    *child = (struct child){.link = {.on_message = tree_receive, .on_end = on_child_end}, .node = node};
    child->host = copy_string(host);
    for (; child_limit <= position; child_limit++) {
        children = grow(children, child_limit, sizeof(struct child *));
        children[child_limit] = NULL;
    }
    return children[position] = child;
}

static void open_link(struct child *child, int socket)
{
    link_open(&child->link, socket, socket);
    tree_send_setup(&child->link, child->node, child->host, !child->local);
}

void tree_adopt_child(uint32_t node, const char *host, int socket)
{
    send_without_delay(socket);
    open_link(add_child(node, host), socket);
}

void tree_adopt_orphan(uint32_t node, const char *host, int socket)
{
    struct child *child = find_child(node) ? find_child(node) : add_child(node, host);

    link_close(&child->link);
    child->gone = false;
    child->reason = NULL;
    child->link.marker_seen = true;
    child->link.silent_ticks = 0;
    send_without_delay(socket);
    link_open(&child->link, socket, socket);
}

static void give_up_dial(struct child *child)
{
    char *reason = dial_explain(&child->dial);

    dial_cancel(&child->dial);
    child->reason = reason;
    remove_child(child);
    free(reason);
}

static void on_dialled(struct dial *dial, int socket)
{
    struct child *child = vb_container_of(dial, struct child, dial);

    if (socket < 0) {
        give_up_dial(child);
        return;
    }
    send_without_delay(socket);
    open_link(child, socket);
}

void tree_dial_child(uint32_t node, const char *host, const struct vb_listen_address *address)
{
    struct child *child = add_child(node, host);

    child->dial.on_done = on_dialled;
    if (dial_start(&child->dial, address) != VB_OK) {
        child->reason = vb_failure_text();
        remove_child(child);
    }
}

/* ssh passes its arguments through a remote shell, while other agents execute them as they are. So a path is
 * quoted only if a shell would misread it. */
static char *quote_for_shell(const char *word)
{
    static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+,:@";
    struct vb_writer quoted = {0};

    if (word[strspn(word, harmless)] == '\0')
        return copy_string(word);
    text_append(&quoted, "'");
    for (; *word; word++)
        text_append(&quoted, *word == '\'' ? "'\\%c'" : "%c", *word);
    text_append(&quoted, "'");
    return (char *)quoted.bytes;
}

static struct strings daemon_command(const char *login)
{
    struct strings command = {0};

    if (*login) {
        strings_add_all(&command, &tree.agent);
        strings_add(&command, login);
    }
    strings_add_owned(&command, *login ? quote_for_shell(tree.executable) : copy_string(tree.executable));
    strings_add(&command, "--daemon");
    return command;
}

void tree_start_child(uint32_t node, const char *host, const char *login)
{
    struct child *child = add_child(node, host);
    struct strings command = daemon_command(login);
    int ends[2];

    child->local = !*login;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        child->reason = strerror(errno);
    } else {
        if (helper_start(&child->helper, command.items, environ, ends[1], ends[1]) != VB_OK)
            child->reason = vb_failure_text();
        close(ends[1]);
        open_link(child, ends[0]);
    }
    strings_free(&command);
    if (child->reason)
        remove_child(child);
}

void children_tick(void)
{
    FOR_EACH_CHILD(child)
    {
        if (++child->link.silent_ticks <= (child->link.marker_seen ? tree.node_timeout : tree.start_timeout))
            continue;
        if (child->dial.event) {
            give_up_dial(child);
            continue;
        }
        child->reason = child->link.marker_seen
                            ? "it has been silent for longer than VERBENA_NODE_TIMEOUT. The "
                              "host may be down or cut off"
                            : "no answer came within VERBENA_LAUNCH_TIMEOUT";
        remove_child(child);
    }
}

void tree_close(void)
{
    closing = true;
    FOR_EACH_CHILD(child)
    if (child->dial.event) {
        dial_cancel(&child->dial);
        child->gone = true;
    } else if (!child->link.marker_seen) {
        helper_terminate(&child->helper);
    }
}

bool tree_has_children(void)
{
    FOR_EACH_CHILD(child)
    return true;
    return false;
}

void tree_terminate_children(void)
{
    FOR_EACH_CHILD(child)
    helper_terminate(&child->helper);
}
