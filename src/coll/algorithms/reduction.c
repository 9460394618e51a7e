/* The barrier, and the reductions that give every rank a result. */
#include "coll/algorithms/algorithms.h"
#include "coll/algorithms/circulant.h"
#include "coll/algorithms/exchange.h"

static const struct vb_location output = {.buffer_id = VB_OUTPUT};

void vb_barrier_dissemination(struct vb_planner *planner)
{
    for (int64_t span = 1; span < planner->size; span *= planner->parameters.radix) {
        int reach = vb_min_int(span * planner->parameters.radix, planner->size);

        for (int64_t distance = span; distance < reach; distance += span)
            vb_plan_send(planner, vb_modulo(planner->rank + distance, planner->size), output, 0);
        for (int64_t distance = span; distance < reach; distance += span)
            vb_plan_receive(planner, vb_modulo(planner->rank - distance, planner->size), output, 0);
        vb_plan_end_round(planner);
    }
}

static void build_knomial(struct vb_tree *tree, const struct vb_planner *planner)
{
    struct vb_subgroup subgroup = vb_subgroup_of_ranks(planner, 0);

    vb_tree_init(tree, planner);
    vb_tree_add_knomial(tree, &subgroup, planner->parameters.radix);
}

void vb_allreduce_knomial(struct vb_planner *planner)
{
    size_t bytes = planner->arguments.bytes;
    struct vb_tree tree;

    build_knomial(&tree, planner);
    struct vb_location sum = vb_tree_reduce(planner, &tree, vb_plan_input(planner), &output, bytes, 0);
    if (tree.parent == VB_NO_RANK)
        vb_plan_copy(planner, output, sum, bytes);
    vb_tree_bcast(planner, &tree, output, bytes, 0);
}

typedef void allreduce_function(struct vb_planner *, const struct vb_subgroup *, struct vb_location input);

static void by_doubling(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                        struct vb_location input)
{
    vb_exchange_doubling(planner, subgroup, input, output, planner->arguments.bytes,
                         planner->parameters.radix);
}

static void by_rabenseifner(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                            struct vb_location input)
{
    vb_exchange_rabenseifner(planner, subgroup, input, output, planner->arguments.bytes, false);
}

static void by_ring(struct vb_planner *planner, const struct vb_subgroup *subgroup, struct vb_location input)
{
    vb_exchange_ring_allreduce(planner, subgroup, input, output, planner->arguments.bytes);
}

void vb_allreduce_doubling(struct vb_planner *planner)
{
    struct vb_subgroup subgroup = vb_subgroup_of_ranks(planner, 0);

    by_doubling(planner, &subgroup, vb_plan_input(planner));
}

void vb_allreduce_rabenseifner(struct vb_planner *planner)
{
    struct vb_subgroup subgroup = vb_subgroup_of_ranks(planner, 0);

    by_rabenseifner(planner, &subgroup, vb_plan_input(planner));
}

void vb_allreduce_ring(struct vb_planner *planner)
{
    struct vb_subgroup subgroup = vb_subgroup_sorted_by_node(planner, 0);

    by_ring(planner, &subgroup, vb_plan_input(planner));
}

void vb_allreduce_circulant(struct vb_planner *planner)
{
    struct vb_subgroup subgroup = vb_subgroup_sorted_by_node(planner, 0);
    struct vb_partition partition =
        vb_plan_partition_evenly(planner, planner->arguments.bytes, planner->size);
    struct vb_shares shares = {&partition, 0, 1, planner->size, planner->parameters.radix};

    vb_circulant_reduce_scatter(planner, &subgroup, &shares, vb_plan_input(planner), output,
                                vb_location_after(output, vb_share_offset(&shares, subgroup.me)));
    vb_circulant_allgather(planner, &subgroup, &shares, output);
}

static void between_leaders(struct vb_planner *planner, allreduce_function *allreduce)
{
    size_t bytes = planner->arguments.bytes, segment_size = planner->parameters.segment_size;
    struct vb_subgroup nodes = vb_subgroup_of_nodes(planner, 0);
    struct vb_tree tree;

    vb_tree_init_in_node(&tree, planner, 0, vb_node_fan_in(planner->rank_map, bytes),
                         planner->arguments.noncommutative);
    struct vb_location sum =
        vb_tree_reduce(planner, &tree, vb_plan_input(planner), &output, bytes, segment_size);
    if (tree.parent == VB_NO_RANK)
        allreduce(planner, &nodes, sum);
    vb_tree_init_in_node(&tree, planner, 0, VB_NODE_FAN_OUT, false);
    vb_tree_bcast(planner, &tree, output, bytes, segment_size);
}

void vb_allreduce_hierarchical(struct vb_planner *planner)
{
    between_leaders(planner, by_doubling);
}

void vb_allreduce_hierarchical_rabenseifner(struct vb_planner *planner)
{
    between_leaders(planner, by_rabenseifner);
}

void vb_allreduce_hierarchical_ring(struct vb_planner *planner)
{
    between_leaders(planner, by_ring);
}

void vb_reduce_scatter_knomial(struct vb_planner *planner)
{
    struct vb_partition partition = vb_plan_partition_by_rank(planner);
    struct vb_tree tree;

    build_knomial(&tree, planner);
    struct vb_location sum = vb_tree_reduce(planner, &tree, vb_plan_input(planner), NULL, partition.total, 0);
    bool is_leaf = tree.count == 0 && tree.parent != VB_NO_RANK;
    vb_tree_scatter(planner, &tree, &partition, is_leaf ? output : sum, output);
}

void vb_reduce_scatter_halving(struct vb_planner *planner)
{
    struct vb_partition partition = vb_plan_partition_by_rank(planner);

    vb_exchange_halving(planner, &partition, vb_plan_input(planner), output);
}

void vb_reduce_scatter_ring(struct vb_planner *planner)
{
    struct vb_partition partition = vb_plan_partition_by_rank(planner);

    vb_exchange_ring_reduce_scatter(planner, &partition, vb_plan_input(planner), output);
}

/* In place, the result's place overlaps other blocks of the input, so the result gets there by a copy. */
void vb_reduce_scatter_circulant(struct vb_planner *planner)
{
    struct vb_subgroup subgroup = vb_subgroup_of_ranks(planner, 0);
    struct vb_partition partition = vb_plan_partition_by_rank(planner);
    struct vb_shares shares = {&partition, 0, 1, planner->size, planner->parameters.radix};
    size_t start = vb_share_offset(&shares, planner->rank), end = vb_share_offset(&shares, planner->rank + 1);
    bool in_place = planner->arguments.in_place;
    struct vb_location work = vb_plan_scratch(planner, planner->size > 2 || in_place ? partition.total : 0);
    struct vb_location result = in_place ? vb_location_after(work, start) : output;

    vb_circulant_reduce_scatter(planner, &subgroup, &shares, vb_plan_input(planner), work, result);
    vb_plan_copy(planner, output, result, end - start);
    vb_plan_end_round(planner);
}

/* After the round at `distance`, `sum` is the reduction over twice that many ranks, ending with this one. */
void vb_scan_doubling(struct vb_planner *planner)
{
    size_t bytes = planner->arguments.bytes;
    bool exclusive = planner->arguments.collective == VB_EXSCAN;
    int rank = planner->rank;
    struct vb_location sum = vb_plan_input(planner);
    struct vb_location earlier = vb_plan_scratch(planner, exclusive && rank > 0 ? 2 * bytes : 0);

    for (int64_t distance = 1; distance < planner->size; distance *= 2) {
        if (rank + distance < planner->size)
            vb_plan_send(planner, (int)(rank + distance), sum, bytes);
        if (distance <= rank && !exclusive) {
            vb_plan_combine(planner, (int)(rank - distance), output, sum, bytes, true);
            sum = output;
        } else if (distance <= rank) {
            vb_plan_receive(planner, (int)(rank - distance), earlier, bytes);
            if (rank + 2 * distance < planner->size)
                vb_plan_reduce(planner, vb_location_after(earlier, bytes), earlier, sum, bytes);
            sum = vb_location_after(earlier, bytes);
            if (distance == 1)
                vb_plan_copy(planner, output, earlier, bytes);
            else
                vb_plan_reduce(planner, output, earlier, output, bytes);
        }
        vb_plan_end_round(planner);
    }
    if (!exclusive)
        vb_plan_copy(planner, output, sum, bytes);
    vb_plan_end_round(planner);
}

static void exscan_chain_link(struct vb_planner *planner)
{
    struct vb_repeat pipeline =
        vb_plan_pipeline(planner, planner->arguments.bytes, planner->parameters.segment_size);
    struct vb_location earlier = vb_plan_scratch(planner, pipeline.partition.chunk);
    struct vb_location sums = vb_plan_scratch(planner, 2 * pipeline.partition.chunk);

    pipeline.iterations++;
    vb_plan_repeat(planner, pipeline);
    vb_plan_segment(planner, -1, 1);
    vb_plan_send(planner, planner->rank + 1, vb_location_addressed(sums, VB_IN_PREVIOUS_HALF), 0);
    vb_plan_segment(planner, 0, 1);
    vb_plan_receive(planner, planner->rank - 1, earlier, 0);
    vb_plan_reduce(planner, vb_location_addressed(sums, VB_IN_CURRENT_HALF), earlier,
                   vb_location_by_segment(vb_plan_input(planner)), 0);
    vb_plan_copy(planner, vb_location_by_segment(output), earlier, 0);
    vb_plan_end_repeat(planner);
}

void vb_scan_chain(struct vb_planner *planner)
{
    size_t bytes = planner->arguments.bytes, segment_size = planner->parameters.segment_size;
    bool exclusive = planner->arguments.collective == VB_EXSCAN, is_last = planner->rank == planner->size - 1;
    struct vb_tree tree;

    vb_tree_init(&tree, planner);
    if (exclusive && planner->rank > 0 && is_last) {
        tree.parent = planner->rank - 1;
        vb_tree_bcast(planner, &tree, output, bytes, segment_size);
    } else if (exclusive && planner->rank > 0) {
        exscan_chain_link(planner);
    } else {
        tree.parent = is_last ? VB_NO_RANK : planner->rank + 1;
        if (planner->rank > 0)
            tree.children[tree.count++] = (struct vb_subtree){.rank = planner->rank - 1, .precedes = true};
        struct vb_location sum =
            vb_tree_reduce(planner, &tree, vb_plan_input(planner), &output, bytes, segment_size);
        vb_plan_copy(planner, output, sum, exclusive ? 0 : bytes);
        vb_plan_end_round(planner);
    }
}
