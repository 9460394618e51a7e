/* Patterns on Träff's circulant graph, in which each member of a subgroup sends to those that are a *skip*
 * ahead. The skips come from halving the subgroup's size again and again, rounding up. So there are
 * ceil(log2 size) of them whatever the size is, and no member has to be folded away. Their reductions
 * reorder the operands. */
#pragma once

#include "coll/algorithms/tree.h"

/* The shares of a subgroup's members in a vector. Member i has `width` segments of the partition, from
 * `first` + i * `width` on, but none from `end` on. */
struct vb_shares {
    const struct vb_partition *partition;
    int first, width, end;
    int radix; /* above 2, the size is divided by this in place of halved, and a round has several peers */
};

static inline int vb_share_first_segment(const struct vb_shares *shares, int member)
{
    return vb_min_int(shares->first + (int64_t)member * shares->width, shares->end);
}

static inline size_t vb_share_offset(const struct vb_shares *shares, int member)
{
    return vb_partition_offset(shares->partition, vb_share_first_segment(shares, member));
}

/* circulant.c. Each member sends and receives at most size - 1 shares. `input`, `work` and `data` are the
 * start of the whole vector. */

/* Leaves this member's share of the reduction at `result`, which is that share of `work` or lies apart from
 * both vectors. `work` may be the input, and two members do not use it. */
void vb_circulant_reduce_scatter(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                                 const struct vb_shares *shares, struct vb_location input,
                                 struct vb_location work, struct vb_location result);
void vb_circulant_allgather(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                            const struct vb_shares *shares, struct vb_location data);

/* To the subgroup's root. */
void vb_circulant_gather(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                         const struct vb_shares *shares, struct vb_location data);

/* circulant_schedule.c. A broadcast of n segments from member 0 takes n - 1 + `skip_count` rounds, which is
 * the least possible. The rounds form *phases*, each of which uses every skip once. */

enum { VB_SKIPS_MAX = 32 };

struct vb_circulant_graph {
    int skip_count;
    int skips[VB_SKIPS_MAX + 1]; /* ascending from 1, and then the size */
};

struct vb_circulant_graph vb_circulant_graph_of(int size);

/* The segment that a member receives in each round of a phase, counted from the phase's first segment. A
 * negative one is that of the previous phase. */
void vb_circulant_schedule(const struct vb_circulant_graph *graph, int member, int segments[VB_SKIPS_MAX]);

/* circulant_flow.c. The call's bcast or reduce, as such a pipeline among the members. Each member passes the
 * data on to `below`, a tree of which it is the root. The other ranks of that tree call this too. A bcast may
 * move each segment as several `cells`. */
void vb_circulant_flow(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                       const struct vb_tree *below, int cells);

enum { VB_CIRCULANT_CELLS_MAX = 8 };

/* A link is kept busy only by long segments, but the shm broadcast takes only short ones. */
static inline int vb_circulant_cells(enum vb_collective collective, int64_t ranks_per_node,
                                     size_t segment_size)
{
    size_t cells = (segment_size + VB_SHM_BCAST_MAX - 1) / VB_SHM_BCAST_MAX;

    return collective == VB_BCAST && ranks_per_node > 2 && cells > 1 && cells <= VB_CIRCULANT_CELLS_MAX
               ? (int)cells
               : 1;
}
