/* The binomial tree over a job's ranks, on which the tools merge their reports. Its messages have a context
 * id of their own, so they are safe from a program whose collectives do not match.
 *
 * A rank's position in it is its rank, until vb_tree_drop_the_dead. Each subtree is a range of positions that
 * begins at its root. */
#pragma once

#include "core/runtime.h"
#include "pmi/protocol/wire.h"

/* Collective over the survivors. A rank that dies later cuts off its subtree. */
void vb_tree_drop_the_dead(void);

uint32_t vb_tree_size(void);
uint32_t vb_tree_position(void);
uint32_t vb_tree_rank_at(uint32_t position);

static inline bool vb_tree_is_root(void)
{
    return vb_tree_position() == 0;
}

static inline uint32_t vb_tree_parent(void)
{
    return vb_tree_position() & (vb_tree_position() - 1);
}

/* One past the last position of a subtree. */
static inline uint32_t vb_tree_end_of(uint32_t root)
{
    return root ? (uint32_t)vb_min((size_t)root + (root & -root), vb_tree_size()) : vb_tree_size();
}

/* In ascending order. */
#define vb_tree_for_each_child(child)                                                            \
    for (uint32_t(child) = vb_tree_position() + 1; (child) < vb_tree_end_of(vb_tree_position()); \
         (child) = vb_tree_end_of(child))

/* These block, in the default worker, unless the other side has died. Then vb_tree_receive returns false, and
 * vb_tree_receive_written gives no bytes. The first two are for a length that both sides know. */
void vb_tree_send(uint32_t position, const void *data, size_t length);
bool vb_tree_receive(uint32_t position, void *data, size_t length);
void vb_tree_send_written(uint32_t position, const struct vb_writer *written);
void vb_tree_receive_written(uint32_t position, struct vb_writer *written);

void vb_tree_barrier(void);
