/* The binomial tree over a job's ranks, on which the tools merge their reports. Each subtree is a range of
 * ranks that begins at its root. Its messages have a context id of their own, so they are safe from a program
 * whose collectives do not match. */
#pragma once

#include "core/runtime.h"
#include "pmi/protocol/wire.h"

static inline bool vb_tree_is_root(void)
{
    return vb_runtime.job.self.rank == 0;
}

static inline uint32_t vb_tree_parent(void)
{
    return vb_runtime.job.self.rank & (vb_runtime.job.self.rank - 1);
}

/* One past the last rank of this rank's subtree. */
static inline uint32_t vb_tree_end_of(uint32_t rank)
{
    return rank ? (uint32_t)vb_min((size_t)rank + (rank & -rank), vb_runtime.job.size) : vb_runtime.job.size;
}

/* In ascending order. */
#define vb_tree_for_each_child(child)                                                                        \
    for (uint32_t(child) = vb_runtime.job.self.rank + 1; (child) < vb_tree_end_of(vb_runtime.job.self.rank); \
         (child) = vb_tree_end_of(child))

/* These block, in the default worker. The first two are for a length that both sides know. */
void vb_tree_send(uint32_t rank, const void *data, size_t length);
void vb_tree_receive(uint32_t rank, void *data, size_t length);
void vb_tree_send_written(uint32_t rank, const struct vb_writer *written);
void vb_tree_receive_written(uint32_t rank, struct vb_writer *written);

void vb_tree_barrier(void);
