/* The table of algorithms, and look-ups in it. */
#include "coll/select/catalogue.h"

#include <stdio.h>
#include <string.h>

#define ONLY(name) (1U << VB_##name)

enum {
    ROOTED = ONLY(BCAST) | ONLY(REDUCE),
    SYMMETRIC = ONLY(BARRIER) | ONLY(ALLREDUCE),
    REDUCE_SCATTERS = ONLY(REDUCE_SCATTER_BLOCK) | ONLY(REDUCE_SCATTER),
    SCANS = ONLY(SCAN) | ONLY(EXSCAN),
    GATHERS = ONLY(GATHER) | ONLY(SCATTER) | ONLY(GATHERV) | ONLY(SCATTERV),
    ALLGATHERS = ONLY(ALLGATHER) | ONLY(ALLGATHERV),
    ALLTOALLS = ONLY(ALLTOALL) | ONLY(ALLTOALLV) | ONLY(ALLTOALLW),
    NEIGHBORS = ONLY(COLLECTIVES) - ONLY(NEIGHBOR_ALLGATHER),
    PIPELINE = VB_HAS_SEGMENT | VB_REORDERS,
};

/* Of two that cost the same, the earlier is chosen. */
const struct vb_algorithm vb_algorithms[] = {
    {ROOTED, "binomial", vb_rooted_knomial, vb_cost_knomial, VB_HAS_SEGMENT | VB_REPRODUCIBLE,
     "binomial tree"},
    {ROOTED, "knomial", vb_rooted_knomial, vb_cost_knomial, VB_HAS_RADIX | VB_HAS_SEGMENT | VB_REPRODUCIBLE,
     "k-nomial tree"},
    {ROOTED, "chain", vb_rooted_chain, vb_cost_chain, PIPELINE, "pipelined chain of all ranks"},
    {ROOTED, "binary_tree", vb_rooted_binary_tree, vb_cost_binary_tree, PIPELINE, "pipelined binary tree"},
    {ONLY(BCAST), "scatter_allgather", vb_bcast_scatter_allgather, vb_cost_scatter_allgather, 0,
     "binomial scatter, then bruck's allgather"},
    {ONLY(BCAST), "scatter_ring", vb_bcast_scatter_ring, vb_cost_scatter_ring, 0,
     "binomial scatter, then a ring"},
    {ONLY(REDUCE), "rabenseifner", vb_reduce_rabenseifner, vb_cost_rabenseifner, 0,
     "recursive halving, then a binomial gather"},
    {ROOTED, "hierarchical", vb_rooted_hierarchical, vb_cost_hierarchical_knomial,
     VB_HIERARCHICAL | VB_HAS_RADIX | VB_HAS_SEGMENT, "shared memory in a node, a k-nomial tree of leaders"},
    {ROOTED, "hierarchical_chain", vb_rooted_hierarchical_chain, vb_cost_hierarchical_chain,
     VB_HIERARCHICAL | PIPELINE, "shared memory in a node, a pipelined chain of leaders"},
    {ROOTED, "hierarchical_binary_tree", vb_rooted_hierarchical_binary_tree, vb_cost_hierarchical_binary_tree,
     VB_HIERARCHICAL | PIPELINE, "shared memory in a node, a pipelined binary tree of leaders"},
    {ONLY(REDUCE), "hierarchical_rabenseifner", vb_reduce_hierarchical_rabenseifner,
     vb_cost_hierarchical_rabenseifner, VB_HIERARCHICAL | VB_HAS_SEGMENT,
     "shared memory in a node, halving and a gather between leaders"},
    {ROOTED, "circulant", vb_rooted_circulant, vb_cost_circulant_flow, PIPELINE,
     "pipeline in which every rank sends and receives a segment in each round"},
    {ROOTED, "hierarchical_circulant", vb_rooted_hierarchical_circulant, vb_cost_hierarchical_circulant_flow,
     VB_HIERARCHICAL | PIPELINE, "shared memory in a node, a circulant pipeline of leaders"},

    {SYMMETRIC, "recursive_doubling", vb_allreduce_doubling, vb_cost_doubling, VB_HAS_RADIX | VB_REPRODUCIBLE,
     "exchanges within groups of radix ranks, at growing distances"},
    {ONLY(BARRIER), "dissemination", vb_barrier_dissemination, vb_cost_dissemination, VB_HAS_RADIX,
     "cyclic signals, at growing distances"},
    {SYMMETRIC, "knomial", vb_allreduce_knomial, vb_cost_knomial_both_ways, VB_HAS_RADIX,
     "up a k-nomial tree and down again"},
    {ONLY(ALLREDUCE), "rabenseifner", vb_allreduce_rabenseifner, vb_cost_rabenseifner, VB_REPRODUCIBLE,
     "recursive halving, then recursive doubling"},
    {ONLY(ALLREDUCE), "ring", vb_allreduce_ring, vb_cost_ring_allreduce, VB_REORDERS,
     "twice round a ring that enters each node once"},
    {SYMMETRIC, "hierarchical", vb_allreduce_hierarchical, vb_cost_hierarchical_doubling,
     VB_HIERARCHICAL | VB_HAS_RADIX | VB_HAS_SEGMENT,
     "shared memory in a node, recursive doubling of leaders"},
    {ONLY(ALLREDUCE), "hierarchical_rabenseifner", vb_allreduce_hierarchical_rabenseifner,
     vb_cost_hierarchical_rabenseifner, VB_HIERARCHICAL | VB_HAS_SEGMENT,
     "shared memory in a node, halving and doubling between leaders"},
    {ONLY(ALLREDUCE), "hierarchical_ring", vb_allreduce_hierarchical_ring, vb_cost_hierarchical_ring,
     VB_HIERARCHICAL | PIPELINE, "shared memory in a node, a ring of leaders"},
    {ONLY(ALLREDUCE), "circulant", vb_allreduce_circulant, vb_cost_circulant_allreduce,
     VB_HAS_RADIX | VB_REORDERS, "circulant reduce-scatter, then circulant allgather"},
    {ONLY(REDUCE) | ONLY(ALLREDUCE), "multileader", vb_allreduce_multileader, vb_cost_multileader,
     VB_HIERARCHICAL | VB_HAS_RADIX | VB_REORDERS,
     "each rank of a node reduces a share with its like on the other nodes"},

    {REDUCE_SCATTERS, "ring", vb_reduce_scatter_ring, vb_cost_ring, VB_REORDERS, "once round a ring"},
    {REDUCE_SCATTERS, "recursive_halving", vb_reduce_scatter_halving, vb_cost_halving, VB_REORDERS,
     "exchanges of half as much, at half the distance"},
    {REDUCE_SCATTERS, "knomial", vb_reduce_scatter_knomial, vb_cost_reduce_then_scatter,
     VB_HAS_RADIX | VB_REPRODUCIBLE, "reduce up a k-nomial tree, scatter down it"},
    {REDUCE_SCATTERS, "circulant", vb_reduce_scatter_circulant, vb_cost_circulant_reduce_scatter,
     VB_HAS_RADIX | VB_REORDERS, "half of what a rank holds, passed on at halving distances"},
    {REDUCE_SCATTERS, "multileader", vb_reduce_scatter_multileader, vb_cost_multileader,
     VB_HIERARCHICAL | VB_HAS_RADIX | VB_REORDERS,
     "each rank of a node reduces a share with its like on the other nodes"},

    {SCANS, "recursive_doubling", vb_scan_doubling, vb_cost_scan_doubling, VB_REPRODUCIBLE,
     "partial results passed on at doubling distances"},
    {SCANS, "chain", vb_scan_chain, vb_cost_chain, VB_HAS_SEGMENT, "pipelined chain in rank order"},

    {ONLY(GATHER) | ONLY(GATHERV), "linear", vb_gather_linear, vb_cost_linear, 0,
     "each rank straight to the root, a window at a time"},
    {ONLY(SCATTER) | ONLY(SCATTERV), "linear", vb_scatter_linear, vb_cost_linear, 0,
     "the root straight to each rank, a window at a time"},
    {GATHERS, "binomial", vb_gather_knomial, NULL, 0, "binomial tree"},
    {GATHERS, "knomial", vb_gather_knomial, vb_cost_gather_knomial, VB_HAS_RADIX, "k-nomial tree"},
    {GATHERS, "hierarchical", vb_gather_hierarchical, vb_cost_gather_hierarchical,
     VB_HIERARCHICAL | VB_NEEDS_BLOCK_MAPPING | VB_HAS_RADIX,
     "shared memory in a node, a k-nomial tree of leaders"},

    {ALLGATHERS, "ring", vb_allgather_ring, vb_cost_ring, 0, "once round a ring"},
    {ALLGATHERS, "bruck", vb_allgather_bruck, vb_cost_allgather_bruck, VB_HAS_RADIX,
     "all that a rank holds, passed on at growing distances"},
    {ALLGATHERS, "hierarchical", vb_allgather_hierarchical, vb_cost_allgather_hierarchical,
     VB_HIERARCHICAL | VB_NEEDS_BLOCK_MAPPING | VB_HAS_RADIX | VB_HAS_SEGMENT,
     "shared memory in a node, bruck's exchange between leaders"},
    {ALLGATHERS, "circulant", vb_allgather_circulant, vb_cost_circulant_allgather, VB_HAS_RADIX,
     "what a rank holds, passed on at the circulant graph's distances"},

    {ALLTOALLS, "pairwise", vb_alltoall_pairwise, vb_cost_pairwise, 0,
     "each block straight to its rank, staggered, a window at a time"},
    {ONLY(ALLTOALL), "bruck", vb_alltoall_bruck, vb_cost_alltoall_bruck, VB_HAS_RADIX,
     "blocks forwarded in bundles, one digit of their distance a round"},
    {ALLTOALLS, "node_aware", vb_alltoall_node_aware, vb_cost_node_aware, VB_HIERARCHICAL,
     "a node's blocks in one message to a partner there, which forwards them"},

    {NEIGHBORS, "direct", vb_neighbor_direct, NULL, 0, "each block straight to its neighbour, all at once"},
    {NEIGHBORS, "node_aware", vb_neighbor_node_aware, NULL, VB_HIERARCHICAL,
     "one message from a node to another; only in the persistent form"},
};

static const char *const collective_names[] = {
#define X(upper, lower) #lower,
    VB_COLLECTIVE_LIST(X)
#undef X
};

const char *vb_collective_name(enum vb_collective collective)
{
    return collective_names[collective];
}

const struct vb_algorithm *vb_algorithm_next(enum vb_collective collective,
                                             const struct vb_algorithm *previous)
{
    for (size_t i = previous ? (size_t)(previous - vb_algorithms) + 1 : 0; i < vb_length_of(vb_algorithms);
         i++)
        if (vb_algorithms[i].collectives >> collective & 1)
            return &vb_algorithms[i];
    return NULL;
}

bool vb_algorithm_summary_at(size_t index, struct vb_algorithm_summary *summary)
{
    for (enum vb_collective collective = 0; collective < VB_COLLECTIVES; collective++) {
        for (const struct vb_algorithm *it = NULL; (it = vb_algorithm_next(collective, it));) {
            if (index-- > 0)
                continue;
            *summary = (struct vb_algorithm_summary){collective_names[collective], it->name, it->description,
                                                     it->traits & VB_HAS_RADIX, it->traits & VB_HAS_SEGMENT};
            return true;
        }
    }
    return false;
}

/* The valid names that have been compared with what the user typed, for the error message. */
struct candidates {
    struct vb_suggestion suggestion;
    char list[320];
};

static bool try_candidate(struct candidates *candidates, struct vb_text typed, const char *name)
{
    size_t used = strlen(candidates->list);

    snprintf(candidates->list + used, sizeof candidates->list - used, "%s%s", used ? ", " : "", name);
    vb_suggest(&candidates->suggestion, typed, vb_text_of(name));
    return vb_text_is(typed, name);
}

static int shown_length(struct vb_text typed)
{
    return vb_min_int(typed.length, 40);
}

vb_status vb_collective_find(struct vb_text name, enum vb_collective *collective)
{
    struct candidates candidates = {0};

    for (*collective = 0; *collective < VB_COLLECTIVES; ++*collective)
        if (try_candidate(&candidates, name, collective_names[*collective]))
            return VB_OK;
    return vb_fail(VB_ERR_ARGUMENT, "\"%.*s\" is not a collective. Did you mean \"%s\"? They are %s",
                   shown_length(name), name.start, candidates.suggestion.nearest.start, candidates.list);
}

vb_status vb_algorithm_find(enum vb_collective collective, struct vb_text name,
                            const struct vb_algorithm **found)
{
    struct candidates candidates = {0};

    for (*found = NULL; (*found = vb_algorithm_next(collective, *found));)
        if (try_candidate(&candidates, name, (*found)->name))
            return VB_OK;
    if (try_candidate(&candidates, name, "auto"))
        return VB_OK;
    return vb_fail(VB_ERR_ARGUMENT,
                   "\"%.*s\" is not an algorithm for %s. Did you mean \"%s\"? The choices are %s",
                   shown_length(name), name.start, collective_names[collective],
                   candidates.suggestion.nearest.start, candidates.list);
}

const char *vb_algorithm_why_unusable(const struct vb_algorithm *algorithm,
                                      const struct vb_coll_arguments *arguments,
                                      const struct vb_rank_map *rank_map, bool reproducible)
{
    if (reproducible && vb_collective_reduces(arguments->collective) &&
        !(algorithm->traits & VB_REPRODUCIBLE))
        return "is not reproducible";
    if (arguments->noncommutative && algorithm->traits & VB_REORDERS)
        return "needs an operator that commutes";
    if (!rank_map->block_mapped &&
        algorithm->traits & (arguments->noncommutative ? VB_HIERARCHICAL : VB_NEEDS_BLOCK_MAPPING))
        return "needs each node to hold a run of ranks";
    return NULL;
}
