/* The table of nodes. A host becomes a node, and gets a daemon, when a job first needs it. Node ids are given
 * in that order, and fix the position in the tree. The id of a node whose daemon fails to start is reused. */
#include "mpirun/head/head.h"

#include "base/clock.h"
#include "base/message.h"
#include "mpirun/tree/numbering.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void *by_name;
static struct node *own_node;
static uint32_t ready_count, unused_count;
static uint32_t lowest_unused = 1; /* no lower id is unused */

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(((const struct node *)a)->name, ((const struct node *)b)->name);
}

/* Reuses the lowest unused id, if there is one: its parent has a lower id, and so is in use. */
static struct node *allocate_node(void)
{
    if (unused_count > 0) {
        while (node_at(lowest_unused)->state != NODE_UNUSED)
            lowest_unused++;
        unused_count--;
        return node_at(lowest_unused);
    }
    struct node *node = allocate(1, sizeof *node);
    head.nodes = grow(head.nodes, head.node_count, sizeof(struct node *));
    head.nodes[head.node_count++] = node;
    node->id = head.node_count;
    return node;
}

static struct node *add_node(const struct host *host, bool local)
{
    struct node *node = allocate_node();

    free(node->name);
    free(node->login);
    *node = (struct node){.id = node->id, .local = local || tree.simulated_hosts};
    node->name = copy_string(host->name);
    node->login = copy_string(host->login);
    if (!tsearch(node, &by_name, compare_names))
        vb_fatal("out of memory");
    if (local)
        own_node = node;
    if (tree.is_fault_tolerant) {
        uint32_t parent = tree_parent_of(node->id);

        numbering_open(node->id);
        if (parent != HEAD && node_at(parent)->state == NODE_LOST)
            tree_detach(node->id, false);
    }
    return node;
}

struct node *node_named(const char *name)
{
    struct node **found = tfind(&(struct node){.name = (char *)name}, &by_name, compare_names);

    return found ? *found : NULL;
}

void node_rename(struct node *node, const char *name)
{
    tdelete(node, &by_name, compare_names);
    free(node->name);
    node->name = copy_string(name);
}

struct node *node_of(const struct host *host, bool wanted)
{
    bool local = head.options->launcher == LAUNCHER_SSH && is_this_machine(host->name);
    struct node *node = local && own_node ? own_node : node_named(host->name);

    return node || !wanted ? node : add_node(host, local);
}

/* A node's children have the ids from first_child up to, and not including, children_end. */
static uint32_t first_child(const struct node *node)
{
    return (uint32_t)vb_min((uint64_t)node->id * tree.fanout, head.node_count) + 1;
}

static uint32_t children_end(const struct node *node)
{
    return (uint32_t)vb_min(first_child(node) + tree.fanout, head.node_count + 1);
}

static void forget_address(struct node *node)
{
    free(node->address);
    node->address = NULL;
}

/* Has the parent start the node's daemon, or under Slurm dial it, unless it is too early for that. */
static void start_node(struct node *node)
{
    bool under_slurm = head.options->launcher == LAUNCHER_SLURM;
    uint32_t parent = tree_parent_of(node->id);
    const char *login = node->local && (tree.simulated_hosts || parent == HEAD) ? "" : node->login;
    struct vb_writer body = {0};

    if (node->state != (under_slurm ? NODE_CALLED_BACK : NODE_WANTED) || head.ending ||
        (parent != HEAD && node_at(parent)->state != NODE_READY))
        return;
    node->state = NODE_STARTING;
    if (parent == HEAD) {
        tree_start_child(node->id, node->name, login);
        return;
    }
    vb_write_number(&body, node->id);
    vb_write_string(&body, node->name);
    if (under_slurm)
        vb_write_bytes(&body, node->address, sizeof *node->address);
    else
        vb_write_string(&body, login);
    forget_address(node);
    tree_send(under_slurm ? MESSAGE_DIAL_DAEMON : MESSAGE_START_DAEMON, parent, &body);
}

void node_called_back(struct node *node, const struct vb_listen_address *address)
{
    node->state = NODE_CALLED_BACK;
    node->address = memcpy(allocate(1, sizeof *address), address, sizeof *address);
    start_node(node);
}

char *nodes_describe_late(void)
{
    const struct node *first = NULL;
    struct vb_writer text = {0};
    uint32_t count = 0;

    for (uint32_t id = 1; id <= head.node_count; id++)
        if ((node_at(id)->state == NODE_REQUESTED || node_at(id)->state == NODE_STARTING) && count++ == 0)
            first = node_at(id);
    if (!first)
        return NULL;
    text_append(&text, "the daemon on %s has not started yet", first->name);
    if (count > 1)
        text_append(&text, ", nor have %u more", count - 1);
    if (first->step)
        slurm_append_stderr(first->step, &text);
    return (char *)text.bytes;
}

void nodes_start(void)
{
    if (head.options->launcher == LAUNCHER_SLURM)
        slurm_start_daemons();
    else
        for (uint32_t id = 1; id <= head.node_count; id++)
            start_node(node_at(id));
}

bool nodes_are_ready(void)
{
    return ready_count + unused_count == head.node_count;
}

bool nodes_handle_hello(struct tree_message *message)
{
    struct node *node = node_at(message->from);

    for (enum level level = 0; level < LEVELS; level++)
        node->resources.count[level] = (uint32_t)vb_max(vb_read_below(&message->body, UINT16_MAX), 1);
    if (tree.is_fault_tolerant)
        node->incarnation = vb_read_number(&message->body);
    if (message->body.failed || node->state != NODE_STARTING)
        return false;
    node->state = NODE_READY;
    ready_count++;
    if (node->step)
        slurm_joined(node->step);
    node->granted_at = vb_nanoseconds();
    output_open_window(node);
    if (tree.is_fault_tolerant) {
        tree_send_detached(node->id);
        deaths_send_log(node->id);
    }
    for (uint32_t id = first_child(node); id < children_end(node); id++)
        start_node(node_at(id));
    launch_advance();
    return true;
}

static void mark_unused(struct node *node)
{
    tdelete(node, &by_name, compare_names);
    forget_address(node);
    node->state = NODE_UNUSED;
    unused_count++;
    lowest_unused = (uint32_t)vb_min(lowest_unused, node->id);
    if (node == own_node)
        own_node = NULL;
}

/* The descendants of a node that did not start have no parent to start them. Those of each generation have
 * consecutive ids. */
static void mark_subtree_unused(const struct node *root)
{
    for (uint32_t first = root->id, end = first + 1; first < end;
         first = first_child(node_at(first)), end = children_end(node_at(end - 1)))
        for (uint32_t id = first; id < end; id++)
            if (node_at(id)->state != NODE_UNUSED)
                mark_unused(node_at(id));
}

void node_lose(struct node *node, char *text)
{
    int exit_status = head.signal ? 128 + head.signal : EXIT_FAILURE;

    if (node->state == NODE_READY || node->state == NODE_UNUSED || node->state == NODE_LOST) {
        if (tree.is_fault_tolerant)
            free(text);
        else
            head_end(exit_status, text);
        return;
    }
    mark_subtree_unused(node);
    launch_give_up(exit_status, text);
}

void nodes_give_up_children(const struct node *node)
{
    for (uint32_t id = first_child(node); id < children_end(node); id++)
        node_lose(node_at(id), format_string("cannot start a daemon on %s: its parent on %s has been lost",
                                             node_at(id)->name, node->name));
}
