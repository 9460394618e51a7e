/* Gather, scatter and allgather. A rank's own block is its input, or in a scatter its output. */
#include "coll/algorithms/algorithms.h"
#include "coll/algorithms/circulant.h"
#include "coll/algorithms/exchange.h"

static const struct vb_location input = {.buffer_id = VB_INPUT}, output = {.buffer_id = VB_OUTPUT};

/* Copies this rank's block into its receive block. It may be shorter than that, except under VERBENA_CHECK,
 * which is when empty blocks are sent. */
static void keep_own_block(struct vb_planner *planner)
{
    struct vb_coll_block to = vb_plan_received_block(planner, planner->rank),
                         from = vb_plan_sent_block(planner, 0);

    if (!planner->sends_empty_blocks)
        to.length = vb_min(to.length, from.length);
    vb_plan_copy_block(planner, to, from);
}

/* A block that goes straight from its rank to the root may be short in the same way. */
VB_INLINE void receive_at_root(struct vb_planner *planner, int peer)
{
    struct vb_coll_block block = vb_plan_received_block(planner, peer);

    if (block.length || planner->sends_empty_blocks)
        vb_plan_receive(planner, peer, block.location, block.length)->may_be_short =
            !planner->sends_empty_blocks;
}

/* The root receives a window of blocks at a time, starting with the rank after it. */
void vb_gather_linear(struct vb_planner *planner)
{
    int root = planner->arguments.root;

    if (planner->rank != root) {
        vb_plan_send_block(planner, root, vb_plan_sent_block(planner, 0));
    } else {
        if (!planner->arguments.in_place)
            keep_own_block(planner);
        for (int i = 1; i < planner->size; i++) {
            receive_at_root(planner, vb_modulo((int64_t)root + i, planner->size));
            if (i % VB_WINDOW == 0)
                vb_plan_end_round(planner);
        }
    }
    vb_plan_end_round(planner);
}

/* The ranks after the root are likely to share its node, and their blocks have the shortest way, so they are
 * last. */
void vb_scatter_linear(struct vb_planner *planner)
{
    int root = planner->arguments.root;

    if (planner->rank != root) {
        vb_plan_receive_block(planner, root, vb_plan_received_block(planner, 0));
    } else {
        for (int i = 1; i < planner->size; i++) {
            int peer = vb_modulo((int64_t)root - i, planner->size);

            vb_plan_send_block(planner, peer, vb_plan_sent_block(planner, peer));
            if (i % VB_WINDOW == 0)
                vb_plan_end_round(planner);
        }
        if (!planner->arguments.in_place)
            vb_plan_copy_block(planner, vb_plan_received_block(planner, 0),
                               vb_plan_sent_block(planner, root));
    }
    vb_plan_end_round(planner);
}

/* A subtree's blocks arrive end to end, each of the size that the call's arguments give. If the root's
 * receive blocks are longer than that, it has listed them, and the data passes through scratch. */
static void gather_at_root(struct vb_planner *planner, const struct vb_tree *tree)
{
    const struct vb_subtree *end = tree->children + tree->count;
    struct vb_partition partition = vb_plan_partition_by_rank(planner);
    struct vb_location all = planner->blocks ? vb_plan_scratch(planner, partition.total) : output;

    if (!planner->arguments.in_place)
        keep_own_block(planner);
    for (const struct vb_subtree *child = tree->children; child < end; child++) {
        size_t start = vb_partition_offset(&partition, child->first);

        if (child->end - child->first == 1)
            receive_at_root(planner, child->rank);
        else
            vb_plan_receive(planner, child->rank, vb_location_after(all, start),
                            vb_partition_offset(&partition, child->end) - start);
    }
    vb_plan_end_round(planner);
    for (const struct vb_subtree *child = tree->children; planner->blocks && child < end; child++) {
        for (int rank = child->first; rank < child->end && child->end - child->first > 1; rank++) {
            vb_plan_copy(planner, vb_plan_received_block(planner, rank).location,
                         vb_location_after(all, vb_partition_offset(&partition, rank)), partition.chunk);
            vb_plan_end_round(planner);
        }
    }
}

static void gather_or_scatter(struct vb_planner *planner, const struct vb_tree *tree)
{
    struct vb_partition partition = vb_plan_partition_by_rank(planner);
    bool gathers = planner->arguments.collective == VB_GATHER;
    struct vb_location own = gathers ? input : output, held = own;

    if (planner->arguments.collective == VB_GATHERV || planner->arguments.collective == VB_SCATTERV) {
        vb_tree_gatherv_or_scatterv(planner, tree);
        return;
    }
    if (tree->parent == VB_NO_RANK && gathers) {
        gather_at_root(planner, tree);
        return;
    }
    if (tree->parent == VB_NO_RANK)
        held = input;
    else if (tree->count > 0)
        held = vb_plan_scratch(planner, vb_tree_held_bytes(tree, &partition));
    if (planner->arguments.in_place)
        own = vb_location_after(held, vb_partition_offset(&partition, planner->rank));
    if (gathers)
        vb_tree_gather(planner, tree, &partition, own, held);
    else
        vb_tree_scatter(planner, tree, &partition, held, own);
}

void vb_gather_knomial(struct vb_planner *planner)
{
    struct vb_subgroup subgroup = vb_subgroup_of_ranks(planner, planner->arguments.root);
    struct vb_tree tree;

    vb_tree_init(&tree, planner);
    vb_tree_add_knomial(&tree, &subgroup, planner->parameters.radix);
    gather_or_scatter(planner, &tree);
}

void vb_gather_hierarchical(struct vb_planner *planner)
{
    struct vb_tree tree;

    vb_tree_init_in_node(&tree, planner, planner->arguments.root, VB_WINDOW, true);
    vb_tree_add_knomial_of_nodes(&tree, planner, planner->arguments.root, true);
    gather_or_scatter(planner, &tree);
}

/* Where an allgather finds this rank's block. The other ranks expect its full length. So a block that is too
 * short is first copied into its receive block, and the whole of that is sent. */
static struct vb_location own_block(struct vb_planner *planner)
{
    struct vb_coll_block received = vb_plan_received_block(planner, planner->rank);

    if (planner->arguments.in_place)
        return received.location;
    if (vb_plan_sent_block(planner, 0).length == received.length)
        return vb_plan_sent_block(planner, 0).location;
    keep_own_block(planner);
    vb_plan_end_round(planner);
    return received.location;
}

void vb_allgather_ring(struct vb_planner *planner)
{
    struct vb_subgroup subgroup = vb_subgroup_of_ranks(planner, 0);
    struct vb_partition partition = vb_plan_partition_by_rank(planner);
    struct vb_coll_block mine = vb_plan_received_block(planner, subgroup.me);
    int left = vb_modulo(subgroup.me - 1, subgroup.size);
    struct vb_coll_block first = vb_plan_received_block(planner, left);
    struct vb_location own = own_block(planner);

    if (subgroup.size > 1)
        vb_plan_send(planner, (subgroup.me + 1) % subgroup.size, own, mine.length);
    vb_plan_copy(planner, mine.location, own, mine.length);
    if (subgroup.size > 1)
        vb_plan_receive(planner, left, first.location, first.length);
    vb_plan_end_round(planner);
    if (subgroup.size > 2)
        vb_exchange_ring_allgather(
            planner, &subgroup, &partition,
            vb_location_addressed(vb_plan_received_block(planner, 0).location, vb_plan_lists_blocks(planner)
                                                                                   ? VB_IN_SEGMENT_BUFFER
                                                                                   : VB_AT_SEGMENT_OFFSET),
            VB_NO_RANK, 1);
}

/* Where all blocks are gathered end to end. A call that lists its blocks uses scratch, and copies them out at
 * the end. */
static struct vb_location gathered_location(struct vb_planner *planner, const struct vb_partition *partition)
{
    return vb_plan_lists_blocks(planner) ? vb_plan_scratch(planner, partition->total) : output;
}

static void copy_to_blocks(struct vb_planner *planner, const struct vb_partition *partition,
                           struct vb_location all)
{
    for (int rank = 0; vb_plan_lists_blocks(planner) && rank < planner->size; rank++) {
        struct vb_coll_block block = vb_plan_received_block(planner, rank);

        vb_plan_copy(planner, block.location, vb_location_after(all, vb_partition_offset(partition, rank)),
                     block.length);
        vb_plan_end_round(planner);
    }
}

static void allgather_by_doubling(struct vb_planner *planner, bool is_circulant)
{
    struct vb_subgroup subgroup = vb_subgroup_of_ranks(planner, 0);
    struct vb_partition partition = vb_plan_partition_by_rank(planner);
    struct vb_location all = gathered_location(planner, &partition), own = own_block(planner);

    vb_plan_copy(planner, vb_location_after(all, vb_partition_offset(&partition, subgroup.me)), own,
                 vb_plan_received_block(planner, subgroup.me).length);
    vb_plan_end_round(planner);
    if (is_circulant)
        vb_circulant_allgather(
            planner, &subgroup,
            &(struct vb_shares){&partition, 0, 1, planner->size, planner->parameters.radix}, all);
    else
        vb_exchange_bruck(planner, &subgroup, &partition, all, VB_NO_RANK, planner->parameters.radix);
    copy_to_blocks(planner, &partition, all);
}

void vb_allgather_bruck(struct vb_planner *planner)
{
    allgather_by_doubling(planner, false);
}

void vb_allgather_circulant(struct vb_planner *planner)
{
    allgather_by_doubling(planner, true);
}

void vb_exchange_through_leaders(struct vb_planner *planner, const struct vb_partition *partition,
                                 struct vb_location own, struct vb_location data)
{
    struct vb_subgroup nodes = vb_subgroup_of_nodes(planner, 0);
    struct vb_tree tree;

    vb_tree_init_in_node(&tree, planner, 0, VB_WINDOW, true);
    bool is_leaf = tree.count == 0 && tree.parent != VB_NO_RANK;
    vb_tree_gather(planner, &tree, partition, own,
                   is_leaf ? own : vb_location_after(data, vb_partition_offset(partition, tree.first)));
    if (tree.parent == VB_NO_RANK)
        vb_exchange_bruck(planner, &nodes, partition, data, VB_NO_RANK, planner->parameters.radix);
    vb_tree_init_in_node(&tree, planner, 0, VB_NODE_FAN_OUT, false);
    vb_tree_bcast(planner, &tree, data, partition->total, planner->parameters.segment_size);
}

void vb_allgather_hierarchical(struct vb_planner *planner)
{
    struct vb_partition partition = vb_plan_partition_by_rank(planner);
    struct vb_location all = gathered_location(planner, &partition);

    vb_exchange_through_leaders(planner, &partition, own_block(planner), all);
    copy_to_blocks(planner, &partition, all);
}
