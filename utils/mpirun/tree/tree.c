/* Keeps the links to a node's parent and children. Time is counted in ticks of this process's own, so a job
 * that has been stopped as a whole finds nobody late when it goes on. */
#include "mpirun/tree/tree.h"

#include "mpirun/tree/helper.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { FLUSH_MILLISECONDS = 5000, PARTING_MILLISECONDS = 500 };

struct child {
    struct link link;
    struct helper helper;
    uint32_t node;
    char *host;
    bool local, gone;
    const char *reason; /* why the link ended, if more is known than that it did */
};

struct tree tree;

static struct link parent;
static struct child **children; /* by position among our children; NULL for one not started */
static size_t child_limit;
static bool closing;

/* The parent is watched only from another machine, and not while mpirun has stopped itself. */
static bool parent_is_remote, job_is_stopped;

#define FOR(child)                                       \
    for (size_t index = 0; index < child_limit; index++) \
        for (struct child *child = children[index]; child && !child->gone; child = NULL)

static struct link *link_toward(uint32_t node)
{
    while (node != HEAD && tree_parent_of(node) != tree.self)
        node = tree_parent_of(node);
    if (node == HEAD)
        return &parent;
    size_t position = (node - 1) % tree.fanout;
    return position < child_limit && children[position] ? &children[position]->link : NULL;
}

static bool route(struct message *message)
{
    if (message->to == EVERY_DAEMON) {
        FOR (child)
            link_send(&child->link, message);
        if (message->type == MESSAGE_SIGNAL) {
            uint32_t number =
                vb_read_number(&(struct vb_reader){message->body.next, message->body.left, false});
            job_is_stopped = number == SIGTSTP;
        }
        return tree.self == HEAD || tree.deliver(message);
    }
    if (message->to == tree.self)
        return tree.deliver(message);
    struct link *link = link_toward(message->to);
    if (link)
        link_send(link, message);
    return true;
}

void tree_send(enum message_type type, uint32_t to, struct vb_writer *body)
{
    struct vb_writer empty = {0};

    body = body ? body : &empty;
    route(&(struct message){type, tree.self, to, vb_reader_of(body->bytes, body->length)});
    free(body->bytes);
}

void tree_send_numbers(enum message_type type, uint32_t to, const uint32_t *numbers, size_t count)
{
    struct vb_writer body = {0};

    for (size_t i = 0; i < count; i++)
        vb_write_number(&body, numbers[i]);
    tree_send(type, to, &body);
}

void tree_tell(enum message_type type, char *words)
{
    struct vb_writer body = {0};

    vb_write_string(&body, words);
    free(words);
    tree_send(type, HEAD, &body);
}

static void send_setup(struct child *child)
{
    struct vb_writer body = {0};

    vb_write_number(&body, child->node);
    vb_write_number(&body, tree.fanout);
    vb_write_number(&body, tree.start_timeout);
    vb_write_number(&body, tree.node_timeout);
    vb_write_number(&body, tree.pretend);
    vb_write_number(&body, !child->local);
    vb_write_string(&body, child->host);
    vb_write_string(&body, tree.executable);
    vb_write_strings(&body, tree.agent.items);
    link_send(&child->link,
              &(struct message){MESSAGE_SETUP, tree.self, NEIGHBOUR, vb_reader_of(body.bytes, body.length)});
    free(body.bytes);
}

static bool take_setup(struct vb_reader *body)
{
    tree.self = vb_read_number(body);
    tree.fanout = vb_read_number(body);
    tree.start_timeout = vb_read_number(body);
    tree.node_timeout = vb_read_number(body);
    tree.pretend = vb_read_number(body);
    parent_is_remote = vb_read_number(body);
    tree.host = copy_string(vb_read_string(body));
    tree.executable = copy_string(vb_read_string(body));
    tree.agent = strings_read(body);
    return !body->failed && tree.self != HEAD && tree.fanout > 0;
}

static bool on_message(struct link *link, struct message *message)
{
    if (message->type == MESSAGE_SETUP)
        return link == &parent && !tree.host && take_setup(&message->body) && tree.deliver(message);
    if (link != &parent && message->to == EVERY_DAEMON)
        return false;
    return tree.fanout > 0 && (message->type == MESSAGE_HEARTBEAT || route(message));
}

static void report_loss(struct child *child)
{
    struct vb_writer words = {0};

    text_append(&words, child->link.greeted ? "lost the daemon on %s" : "cannot start a daemon on %s",
                child->host);
    if (child->reason) {
        text_append(&words, ": %s", child->reason);
    } else if (child->helper.exited && !(child->local && child->link.greeted)) {
        char *ending = describe_exit(child->helper.status);
        text_append(&words, ": %s %s", child->local ? "it" : tree.agent.items[0], ending);
        free(ending);
    }
    helper_quote(&child->helper, &words);
    tree_tell(MESSAGE_LOST, (char *)words.bytes);
}

static void let_go(struct child *child)
{
    if (child->gone)
        return;
    child->gone = true;
    link_close(&child->link);
    helper_dismiss(&child->helper);
    if (closing)
        tree.on_child_gone();
    else
        report_loss(child);
}

static void on_parting_over(EVENT_PARAMETERS)
{
    let_go(argument);
}

/* The helper's exit says why the link has ended, and a keeper's says that the node is clean. */
static void on_child_end(struct link *link, const char *reason)
{
    struct child *child = vb_container_of(link, struct child, link);

    child->reason = reason;
    if (child->helper.pid)
        loop_after(PARTING_MILLISECONDS, on_parting_over, child);
    else
        let_go(child);
}

bool tree_reaped(pid_t pid, int status)
{
    FOR (child)
        if (helper_reaped(&child->helper, pid, status)) {
            if (!link_is_open(&child->link))
                let_go(child);
            return true;
        }
    return false;
}

static struct child *add_child(uint32_t node, const char *host)
{
    size_t position = (node - 1) % tree.fanout;
    struct child *child = allocate(1, sizeof *child);

    *child = (struct child){{.on_message = on_message, .on_end = on_child_end}, .node = node};
    child->host = copy_string(host);
    for (; child_limit <= position; child_limit++) {
        children = grow(children, child_limit, sizeof(struct child *));
        children[child_limit] = NULL;
    }
    return children[position] = child;
}

void tree_adopt_child(uint32_t node, const char *host, int socket)
{
    struct child *child = add_child(node, host);

    link_open(&child->link, socket, socket);
    send_setup(child);
}

/* ssh hands its words to a shell, while other agents run them as they are. An ordinary path suits both. */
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
    strings_take(&command, *login ? quote_for_shell(tree.executable) : copy_string(tree.executable));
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
        if (helper_start(&child->helper, command.items, environ, ends[1]) != VB_OK)
            child->reason = vb_failure_text();
        close(ends[1]);
        link_open(&child->link, ends[0], ends[0]);
        send_setup(child);
    }
    strings_free(&command);
    if (child->reason)
        let_go(child);
}

static void on_tick(EVENT_PARAMETERS)
{
    struct message heartbeat = {MESSAGE_HEARTBEAT, tree.self, NEIGHBOUR, {0}};

    if (job_is_stopped)
        return;
    link_send(&parent, &heartbeat);
    if (parent_is_remote && ++parent.silent_ticks > tree.node_timeout)
        tree.on_parent_lost();
    FOR (child) {
        link_send(&child->link, &heartbeat);
        if (++child->link.silent_ticks <= (child->link.greeted ? tree.node_timeout : tree.start_timeout))
            continue;
        child->reason = child->link.greeted ? "it has been silent for longer than VERBENA_NODE_TIMEOUT. The "
                                              "host may be down or cut off"
                                            : "no answer came within VERBENA_LAUNCH_TIMEOUT";
        let_go(child);
    }
}

static void on_parent_end(VB_UNUSED struct link *link, VB_UNUSED const char *reason)
{
    tree.on_parent_lost();
}

void tree_open(int input, int output)
{
    event_add(loop_watch(-1, 0, on_tick, NULL), &(struct timeval){.tv_sec = 1});
    if (input < 0)
        return;
    parent = (struct link){.on_message = on_message, .on_end = on_parent_end, .greeted = true};
    link_open(&parent, input, output);
    evbuffer_add(parent.output, PROTOCOL_MARKER, sizeof PROTOCOL_MARKER - 1);
}

void tree_close(void)
{
    closing = true;
    FOR (child)
        if (!child->link.greeted)
            helper_dismiss(&child->helper);
}

bool tree_has_children(void)
{
    FOR (child)
        return true;
    return false;
}

void tree_dismiss_children(void)
{
    FOR (child)
        helper_dismiss(&child->helper);
}

void tree_flush(void)
{
    link_flush(&parent, FLUSH_MILLISECONDS);
    FOR (child)
        if (child->link.greeted)
            link_flush(&child->link, FLUSH_MILLISECONDS);
}
