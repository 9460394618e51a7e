/* The algorithms. Each is a pure function that reads a call from the planner and writes one rank's plan.
 * coll/select/catalogue.c gives each its name, its preconditions and its cost. */
#pragma once

#include "coll/plan/block.h"

typedef void vb_algorithm_function(struct vb_planner *planner);

/* rooted.c. One that serves several collectives finds which in the planner's arguments. */
vb_algorithm_function vb_rooted_knomial, vb_rooted_chain, vb_rooted_binary_tree;
vb_algorithm_function vb_rooted_hierarchical, vb_rooted_hierarchical_chain,
    vb_rooted_hierarchical_binary_tree;
vb_algorithm_function vb_rooted_circulant, vb_rooted_hierarchical_circulant;
vb_algorithm_function vb_bcast_scatter_allgather, vb_bcast_scatter_ring;
vb_algorithm_function vb_reduce_rabenseifner, vb_reduce_hierarchical_rabenseifner;

/* reduction.c. A barrier is an allreduce of zero bytes. */
vb_algorithm_function vb_barrier_dissemination;
vb_algorithm_function vb_allreduce_knomial, vb_allreduce_doubling, vb_allreduce_rabenseifner,
    vb_allreduce_ring;
vb_algorithm_function vb_allreduce_hierarchical, vb_allreduce_hierarchical_rabenseifner;
vb_algorithm_function vb_allreduce_hierarchical_ring;
vb_algorithm_function vb_reduce_scatter_knomial, vb_reduce_scatter_halving, vb_reduce_scatter_ring;
vb_algorithm_function vb_allreduce_circulant, vb_reduce_scatter_circulant;
vb_algorithm_function vb_scan_doubling, vb_scan_chain;

/* multileader.c */
vb_algorithm_function vb_allreduce_multileader, vb_reduce_scatter_multileader;

/* Whether an allreduce's leaders give their node their shares by shm broadcasts. The plan has steps for each
 * of those, so longer shares go as messages. */
static inline bool vb_multileader_uses_shm_bcast(int64_t ranks_on_node, size_t share)
{
    return ranks_on_node > 2 && share <= 16 * (size_t)VB_SHM_BCAST_MAX;
}

/* Leaves this rank's segment of the reduced input at `result`. The partition has one for each rank. */
void vb_multileader_reduce_scatter(struct vb_planner *planner, struct vb_partition partition,
                                   struct vb_location result);

/* gather.c */
vb_algorithm_function vb_gather_linear, vb_gather_knomial, vb_gather_hierarchical;
vb_algorithm_function vb_scatter_linear; /* the trees above also scatter */
vb_algorithm_function vb_allgather_ring, vb_allgather_bruck, vb_allgather_circulant,
    vb_allgather_hierarchical;

/* alltoall.c */
vb_algorithm_function vb_alltoall_pairwise, vb_alltoall_bruck;

/* neighbor.c and neighbor_node_aware.c */
vb_algorithm_function vb_neighbor_direct, vb_neighbor_node_aware;

/* node_aware.c */
vb_algorithm_function vb_alltoall_node_aware;

/* intercomm.c: every collective on an intercommunicator. */
vb_algorithm_function vb_plan_intercomm;

/* A rank with many peers keeps at most this many sends, and this many receives, in flight. */
enum { VB_WINDOW = 16 };

/* The radix of the tree inside a node. On the way down it is wide, since one shm broadcast serves all
 * children. */
enum { VB_NODE_FAN_OUT = VB_RADIX_MAX };

/* On the way up, a parent reduces its children's data one by one, so longer data gets a narrower tree. Both
 * limits are powers of two, where size classes end, so a plan stays proportional. */
static inline int vb_node_fan_in(const struct vb_rank_map *rank_map, size_t bytes)
{
    return bytes > 4 * (size_t)VB_KIB ? 2 : rank_map->oversubscribed ? VB_RADIX_MAX : bytes > 256 ? 4 : 8;
}
