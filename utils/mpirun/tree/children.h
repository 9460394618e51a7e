/* The interface between tree.c, which routes, numbering.c, and children.c, which manages a node's children.
 * Private to this folder. */
#pragma once

#include "mpirun/tree/tree.h"

/* The link to a child of ours; NULL if it has not been started. */
struct tree_link *child_link(uint32_t node);
void children_send(const struct tree_message *message);
void children_flush(int milliseconds);

/* Called once a second. Removes each child that has been silent for longer than its timeout. */
void children_tick(void);

/* Closes the link to that node if it is our child, without reporting a loss. */
void children_detach(uint32_t node, bool is_dead);

/* The first passes a message on as it is, and the second handles one that has reached this node. */
bool tree_route(struct tree_message *message);
bool tree_deliver(struct tree_message *message);
bool tree_receive(struct tree_link *link, struct tree_message *message);
void tree_send_setup(struct tree_link *link, uint32_t node, const char *host, bool remote);
