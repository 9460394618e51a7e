/* The tree of daemons under mpirun: it starts children, routes messages, and notices when a node is lost. */
#pragma once

#include "base/socket/address.h"
#include "mpirun/support.h"
#include "mpirun/tree/link.h"
#include "mpirun/tree/loop.h"

struct tree {
    /* mpirun sets these, and each daemon gets them from its parent. */
    uint32_t self, fanout;
    uint32_t start_timeout, node_timeout; /* seconds */
    bool simulated_hosts;                 /* every node is on this machine */
    bool is_fault_tolerant;               /* all jobs outlive their ranks and nodes */
    char *host, *executable;
    struct strings agent;
    struct vb_listen_address head_address; /* in a fault-tolerant tree; see lease.h */

    /* Handles a message addressed to this node. Returns false if it is malformed. */
    bool (*deliver)(struct tree_message *message);
    void (*on_parent_lost)(void);
    void (*on_child_gone)(void); /* called only after tree_close */
};

extern struct tree tree;

/* It follows from the node's id, unless the node has been detached. Then it is mpirun. */
uint32_t tree_parent_of(uint32_t node);

/* Whether the path from mpirun to the node leads through that one, or ends there. */
bool tree_is_below(uint32_t node, uint32_t ancestor);

/* For mpirun: tells all daemons that the node is its own child from now on, or is dead. */
void tree_detach(uint32_t node, bool is_dead);

bool tree_is_dead(uint32_t node);

/* Tells a new daemon which nodes have been detached. */
void tree_send_detached(uint32_t node);

/* Between SIGTSTP and the next signal that mpirun passes on. */
bool tree_is_stopped(void);

/* After this long, mpirun says what a job's start waits for. */
static inline uint32_t tree_slow_start_seconds(void)
{
    enum { SLOW_START_SECONDS_MAX = 10 };

    return (uint32_t)vb_min(tree.node_timeout / 2, SLOW_START_SECONDS_MAX);
}

/* A daemon passes the files that lead to its parent, and mpirun -1. */
void tree_open(int input, int output);

/* Sends and frees `body`, which may be NULL. A message to oneself is delivered at once. */
void tree_send(enum message_type type, uint32_t to, struct vb_writer *body);
void tree_send_numbers(enum message_type type, uint32_t to, const uint32_t *numbers, size_t count);

#define TREE_SEND(type, to, ...)                           \
    tree_send_numbers(type, to, (uint32_t[]){__VA_ARGS__}, \
                      sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

/* Has mpirun print the text on its standard error, and frees it. */
void tree_notify_user(char *text);

/* Starts a daemon through the launch agent, or on this machine if `login` is "". */
void tree_start_child(uint32_t node, const char *host, const char *login);

/* Two ways to make a child of a daemon that srun has started (callback.h): by the connection on which it has
 * called mpirun, and by dialling it. */
void tree_adopt_child(uint32_t node, const char *host, int socket);
void tree_dial_child(uint32_t node, const char *host, const struct vb_listen_address *address);

/* The two ends of the connection by which a daemon has called mpirun to become its child (lease.h). Each
 * closes the link that it had before. */
void tree_adopt_orphan(uint32_t node, const char *host, int socket);
void tree_replace_parent(int socket);

/* Whether the parent has missed a heartbeat. */
bool tree_parent_is_silent(void);

/* Whether it has sent none for VERBENA_NODE_TIMEOUT. */
bool tree_parent_is_overdue(void);

/* Returns whether the process was one of the tree's. */
bool tree_reaped(pid_t pid, int status);

/* Begins the shutdown: from now on a child that exits is not reported as lost. Children that have not
 * answered yet are terminated. */
void tree_close(void);
bool tree_has_children(void);
void tree_terminate_children(void);

/* Blocks until the queued messages have been written, or a link has made no progress for some seconds. */
void tree_flush(void);

/* A daemon's last use of the tree, after tree_flush: blocks until its parent has read all that it has sent.
 */
void tree_leave(void);
