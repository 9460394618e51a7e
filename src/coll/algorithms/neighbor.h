/* What the two algorithms of the neighbourhood collectives share, and what node_aware needs to be told. */
#pragma once

#include "coll/plan/block.h"

/* In a Cartesian topology, the block sent to the upper neighbour is received as the one from the lower, and
 * the reverse. Both neighbours can be one rank, whose messages match in order. So each dimension's two
 * receives are posted in reverse, which is the order of the sends. */
static inline int vb_neighbor_receive_index(const struct vb_coll_blocks *blocks, int order)
{
    return blocks->cartesian ? order ^ 1 : order;
}

/* Whether node_aware puts a block into the message between two nodes. The call's size is the limit. */
static inline bool vb_neighbor_aggregates(const struct vb_planner *planner, int peer, size_t length)
{
    const struct vb_rank_map *rank_map = planner->rank_map;

    return length > 0 && length <= planner->arguments.bytes && peer != MPI_PROC_NULL &&
           vb_domain_of(&rank_map->levels[VB_LEVEL_NODE], peer) != rank_map->own[VB_LEVEL_NODE];
}

/* Such a block, as the node of one of its ends sees it. */
struct vb_neighbor_edge {
    int32_t is_incoming;
    int32_t other_node;
    int32_t source, destination;
    int32_t order; /* among the sends, or the receives, of its rank on this node */
    uint32_t length;
};

/* Lists this rank's own edges, and returns their number. `edges` has room for all its blocks. */
size_t vb_edges_of_rank(const struct vb_planner *planner, struct vb_neighbor_edge *edges);

/* Puts a node's edges in the order that node_aware needs: the edges of one message are then adjacent, and in
 * the same order on both its nodes. */
void vb_edges_sort(struct vb_neighbor_edge *edges, size_t count);

/* The end of the message that starts with `first`. */
const struct vb_neighbor_edge *vb_edges_message_end(const struct vb_neighbor_edge *first,
                                                    const struct vb_neighbor_edge *end);

/* Appends the transfers and copies of the blocks that are not aggregated: the sends, or the rest. */
void vb_neighbor_send_directly(struct vb_planner *planner);
void vb_neighbor_receive_directly(struct vb_planner *planner);
