/* Broadcast and reduce. Most of their algorithms are one tree, which the data goes down or up. */
#include "coll/algorithms/algorithms.h"
#include "coll/algorithms/circulant.h"
#include "coll/algorithms/exchange.h"

static void bcast_or_reduce(struct vb_planner *planner, const struct vb_tree *tree)
{
    const struct vb_coll_arguments *arguments = &planner->arguments;
    struct vb_location output = vb_location_in(VB_OUTPUT);
    bool is_root = planner->rank == arguments->root;

    if (arguments->collective == VB_BCAST) {
        vb_tree_bcast(planner, tree, output, arguments->bytes, planner->parameters.segment_size);
        return;
    }
    struct vb_location sum = vb_tree_reduce(planner, tree, vb_plan_input(planner), is_root ? &output : NULL,
                                            arguments->bytes, planner->parameters.segment_size);
    if (is_root)
        vb_plan_copy(planner, output, sum, arguments->bytes);
    vb_plan_end_round(planner);
}

void vb_rooted_knomial(struct vb_planner *planner)
{
    const struct vb_coll_arguments *arguments = &planner->arguments;
    struct vb_subgroup subgroup = arguments->collective == VB_BCAST
                                      ? vb_subgroup_sorted_by_node(planner, arguments->root)
                                      : vb_subgroup_of_ranks(planner, arguments->root);
    struct vb_tree tree;

    vb_tree_init(&tree, planner);
    vb_tree_add_knomial(&tree, &subgroup, planner->parameters.radix);
    bcast_or_reduce(planner, &tree);
}

static void over_ranks(struct vb_planner *planner, void (*add)(struct vb_tree *, const struct vb_subgroup *))
{
    struct vb_subgroup subgroup = vb_subgroup_sorted_by_node(planner, planner->arguments.root);
    struct vb_tree tree;

    vb_tree_init(&tree, planner);
    add(&tree, &subgroup);
    bcast_or_reduce(planner, &tree);
}

void vb_rooted_chain(struct vb_planner *planner)
{
    over_ranks(planner, vb_tree_add_chain);
}

void vb_rooted_binary_tree(struct vb_planner *planner)
{
    over_ranks(planner, vb_tree_add_binary);
}

/* Builds the tree inside this rank's node. Returns the subgroup of the node leaders, which have no parent
 * yet. */
static struct vb_subgroup build_node_tree(const struct vb_planner *planner, struct vb_tree *tree)
{
    const struct vb_coll_arguments *arguments = &planner->arguments;
    int radix = arguments->collective == VB_BCAST ? VB_NODE_FAN_OUT
                                                  : vb_node_fan_in(planner->rank_map, arguments->bytes);

    vb_tree_init_in_node(tree, planner, arguments->root, radix, arguments->noncommutative);
    return vb_subgroup_of_nodes_by_switch(planner, arguments->root);
}

void vb_rooted_hierarchical(struct vb_planner *planner)
{
    struct vb_tree tree;

    build_node_tree(planner, &tree);
    vb_tree_add_knomial_of_nodes(&tree, planner, planner->arguments.root, planner->arguments.noncommutative);
    bcast_or_reduce(planner, &tree);
}

void vb_rooted_hierarchical_chain(struct vb_planner *planner)
{
    struct vb_tree tree;
    struct vb_subgroup nodes = build_node_tree(planner, &tree);

    vb_tree_add_chain(&tree, &nodes);
    bcast_or_reduce(planner, &tree);
}

void vb_rooted_hierarchical_binary_tree(struct vb_planner *planner)
{
    struct vb_tree tree;
    struct vb_subgroup nodes = build_node_tree(planner, &tree);

    vb_tree_add_binary(&tree, &nodes);
    bcast_or_reduce(planner, &tree);
}

static void circulant_above(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                            const struct vb_tree *tree, int cells)
{
    if (subgroup->size > 1)
        vb_circulant_flow(planner, subgroup, tree, cells);
    else
        bcast_or_reduce(planner, tree);
}

void vb_rooted_circulant(struct vb_planner *planner)
{
    struct vb_subgroup subgroup = vb_subgroup_sorted_by_node(planner, planner->arguments.root);
    struct vb_tree tree;

    vb_tree_init(&tree, planner);
    circulant_above(planner, &subgroup, &tree, 1);
}

void vb_rooted_hierarchical_circulant(struct vb_planner *planner)
{
    struct vb_tree tree;
    struct vb_subgroup nodes = build_node_tree(planner, &tree);

    circulant_above(planner, &nodes, &tree,
                    vb_circulant_cells(planner->arguments.collective, planner->rank_map->max_ranks_per_node,
                                       planner->parameters.segment_size));
}

static void scatter_then_gather(struct vb_planner *planner, bool by_ring)
{
    int root = planner->arguments.root;
    struct vb_subgroup subgroup = vb_subgroup_of_ranks(planner, root);
    struct vb_partition partition =
        vb_plan_partition_evenly(planner, planner->arguments.bytes, subgroup.size);
    struct vb_location data = vb_location_in(VB_OUTPUT);
    struct vb_tree tree;

    vb_tree_init(&tree, planner);
    vb_tree_add_knomial(&tree, &subgroup, 2);
    vb_tree_scatter(planner, &tree, &partition,
                    vb_location_after(data, vb_partition_offset(&partition, tree.first)),
                    vb_location_after(data, vb_partition_offset(&partition, subgroup.me)));
    if (by_ring)
        vb_exchange_ring_allgather(planner, &subgroup, &partition, data, root, 0);
    else
        vb_exchange_bruck(planner, &subgroup, &partition, data, root, 2);
}

void vb_bcast_scatter_allgather(struct vb_planner *planner)
{
    scatter_then_gather(planner, false);
}

void vb_bcast_scatter_ring(struct vb_planner *planner)
{
    scatter_then_gather(planner, true);
}

static struct vb_location sum_location(struct vb_planner *planner)
{
    return planner->rank == planner->arguments.root ? vb_location_in(VB_OUTPUT)
                                                    : vb_plan_scratch(planner, planner->arguments.bytes);
}

void vb_reduce_rabenseifner(struct vb_planner *planner)
{
    struct vb_subgroup subgroup = vb_subgroup_of_ranks(planner, planner->arguments.root);

    vb_exchange_rabenseifner(planner, &subgroup, vb_plan_input(planner), sum_location(planner),
                             planner->arguments.bytes, true);
}

void vb_reduce_hierarchical_rabenseifner(struct vb_planner *planner)
{
    size_t bytes = planner->arguments.bytes, segment_size = planner->parameters.segment_size;
    struct vb_tree tree;
    struct vb_subgroup nodes = vb_subgroup_of_nodes(planner, planner->arguments.root);

    build_node_tree(planner, &tree);
    if (tree.parent != VB_NO_RANK) {
        vb_tree_reduce(planner, &tree, vb_plan_input(planner), NULL, bytes, segment_size);
        return;
    }
    struct vb_location sum = sum_location(planner);
    struct vb_location own =
        vb_tree_reduce(planner, &tree, vb_plan_input(planner), &sum, bytes, segment_size);
    vb_exchange_rabenseifner(planner, &nodes, own, sum, bytes, true);
}
