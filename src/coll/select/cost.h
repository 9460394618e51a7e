/* The cost model estimates each algorithm's time, and the default algorithm is the one with the least.
 * docs/internals/collectives.md explains it. It uses only integers, so that all ranks get the same figures.
 */
#pragma once

#include "coll/plan/planner.h"
#include "coll/select/cost_constants.h"

struct vb_cost_input {
    enum vb_collective collective;
    int64_t ranks, nodes, ranks_per_node; /* the last is that of the fullest node */
    int64_t alignment;                    /* see vb_rank_map */
    bool block_mapped, oversubscribed, has_switches;
    /* The algorithm runs as a later phase, on the result of an earlier one. This is not the call's
     * MPI_IN_PLACE, on which ranks may differ. */
    bool in_place;
    bool is_reordered; /* the ranks of a circulant exchange are, as multileader's */
    int64_t bytes, radix, segment_size;
    int64_t fewest_ranks_per_node;
};

typedef vb_picoseconds vb_cost_function(const struct vb_cost_input *input);

/* Longer data is estimated as this long, so that the model's sums cannot overflow. */
#define VB_MODEL_BYTES_MAX ((size_t)1 << 30)

vb_cost_function vb_cost_knomial, vb_cost_chain, vb_cost_binary_tree, vb_cost_knomial_both_ways;
vb_cost_function vb_cost_hierarchical_knomial, vb_cost_hierarchical_chain, vb_cost_hierarchical_binary_tree;
vb_cost_function vb_cost_scatter_allgather, vb_cost_scatter_ring;
vb_cost_function vb_cost_dissemination, vb_cost_doubling, vb_cost_rabenseifner, vb_cost_ring_allreduce;
vb_cost_function vb_cost_hierarchical_doubling, vb_cost_hierarchical_rabenseifner, vb_cost_hierarchical_ring;
vb_cost_function vb_cost_ring, vb_cost_halving, vb_cost_reduce_then_scatter, vb_cost_scan_doubling;
vb_cost_function vb_cost_linear, vb_cost_gather_knomial, vb_cost_gather_hierarchical;
vb_cost_function vb_cost_allgather_bruck, vb_cost_allgather_hierarchical;
vb_cost_function vb_cost_pairwise, vb_cost_alltoall_bruck, vb_cost_node_aware;
vb_cost_function vb_cost_circulant_allreduce, vb_cost_circulant_reduce_scatter, vb_cost_circulant_allgather;
vb_cost_function vb_cost_circulant_flow, vb_cost_hierarchical_circulant_flow, vb_cost_multileader;

/* A neighbourhood collective in which so many edges of the input's size leave each node. */
vb_picoseconds vb_cost_direct_edges(const struct vb_cost_input *input, int64_t edges);
vb_picoseconds vb_cost_aggregated_edges(const struct vb_cost_input *input, int64_t edges, int64_t widest);
