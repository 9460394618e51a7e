/* Long reductions with several leaders on each node. A reduce-scatter inside each node leaves every leader a
 * share of the vector. The leaders with the same index on all nodes then reduce that share among themselves.
 * So every CPU reduces, every HCA carries a part, and a byte crosses a node's link only as often as it would
 * with one leader. A node has as many leaders as the smallest node has ranks. The radix is that between
 * nodes. */
#include "coll/algorithms/algorithms.h"
#include "coll/algorithms/circulant.h"

struct leaders {
    struct vb_subgroup in_node, across; /* `across` is valid only at a leader */
    struct vb_shares of_node, of_leaders;
    size_t cell_size; /* what one shm broadcast takes, in whole elements */
    bool is_leader;
};

static int divide_up(int64_t a, int64_t b)
{
    return (int)((a + b - 1) / b);
}

/* The circulant exchange has its longest messages between the members that are furthest apart. Reversing the
 * digits of a member's number makes those neighbouring nodes, which are likely to share a switch. That works
 * for as many rounds as divide the members evenly. */
static int node_of_member(int member, int members, int radix)
{
    int skip = divide_up(members, radix);

    return skip == 1 || members % skip
               ? member
               : node_of_member(member % skip, skip, radix) * (members / skip) + member / skip;
}

static int member_of_node(int node, int members, int radix)
{
    int skip = divide_up(members, radix), count = members / skip;

    return skip == 1 || members % skip ? node
                                       : member_of_node(node / count, skip, radix) + node % count * skip;
}

static int leader_of_member(const struct vb_subgroup *across, int member)
{
    return vb_domain_item(&across->rank_map->levels[VB_LEVEL_NODE],
                          node_of_member(member, across->size, across->radix), across->index);
}

/* The leaders with one index. */
static struct vb_subgroup across_nodes(const struct vb_planner *planner, int index)
{
    struct vb_subgroup across = vb_subgroup_of_nodes(planner, planner->arguments.root);

    across.leader = leader_of_member;
    across.index = index;
    across.radix = planner->parameters.radix;
    across.me = member_of_node(across.me, across.size, across.radix);
    across.root = member_of_node(across.root, across.size, across.radix);
    across.root_rank = leader_of_member(&across, across.root);
    return across;
}

/* The shares of the leaders with one index, within the share that the index has on each node. */
static struct vb_shares shares_across(const struct vb_shares *of_node, int index,
                                      const struct vb_planner *planner)
{
    return (struct vb_shares){of_node->partition, vb_share_first_segment(of_node, index),
                              divide_up(of_node->width, planner->rank_map->nodes),
                              vb_share_first_segment(of_node, index + 1), planner->parameters.radix};
}

static struct leaders leaders_of(const struct vb_planner *planner, const struct vb_partition *partition,
                                 int segments)
{
    const struct vb_rank_map *rank_map = planner->rank_map;
    size_t element_size = planner->arguments.element_size;
    struct leaders leaders = {
        .in_node = vb_subgroup_of_own_node(planner, planner->arguments.root),
        .of_node = {partition, 0, divide_up(segments, rank_map->min_ranks_per_node), segments, .radix = 2}};

    leaders.cell_size = vb_max(VB_SHM_BCAST_MAX / element_size, 1) * element_size;
    leaders.is_leader = leaders.in_node.me < rank_map->min_ranks_per_node;
    leaders.of_leaders = shares_across(&leaders.of_node, leaders.in_node.me, planner);
    if (leaders.is_leader)
        leaders.across = across_nodes(planner, leaders.in_node.me);
    return leaders;
}

/* Leaves each leader its share of the whole reduction, in `work`. */
static void reduce_scatter(struct vb_planner *planner, const struct leaders *leaders, struct vb_location work)
{
    struct vb_location input = vb_plan_input(planner);

    if (leaders->in_node.size > 1) {
        vb_circulant_reduce_scatter(
            planner, &leaders->in_node, &leaders->of_node, input, work,
            vb_location_after(work, vb_share_offset(&leaders->of_node, leaders->in_node.me)));
        input = work;
    }
    if (leaders->is_leader)
        vb_circulant_reduce_scatter(
            planner, &leaders->across, &leaders->of_leaders, input, work,
            vb_location_after(work, vb_share_offset(&leaders->of_leaders, leaders->across.me)));
}

static struct vb_coll_block cell_of(const struct leaders *leaders, struct vb_location data, int index,
                                    int cell)
{
    size_t end = vb_share_offset(&leaders->of_node, index + 1);
    size_t start = vb_share_offset(&leaders->of_node, index) + (size_t)cell * leaders->cell_size;

    return (struct vb_coll_block){vb_location_after(data, start),
                                  start < end ? vb_min(end - start, leaders->cell_size) : 0};
}

/* The allgather in a node, by a shm broadcast from each leader. So a rank copies each byte once, not twice.
 */
static void bcast_shares(struct vb_planner *planner, const struct leaders *leaders, struct vb_location data)
{
    const struct vb_subgroup *node = &leaders->in_node;

    for (int cell = 0; cell_of(leaders, data, 0, cell).length; cell++) {
        struct vb_coll_block block = cell_of(leaders, data, node->me, cell);

        for (int i = 1; block.length && i < node->size; i++)
            vb_plan_send(planner, vb_subgroup_neighbour(node, i), block.location, block.length);
        vb_plan_use_shm_bcast(planner, block.length ? node->size - 1 : 0, (uint32_t)cell);
        for (int i = 1; i < node->size; i++) {
            block = cell_of(leaders, data, vb_modulo(node->me - i, node->size), cell);
            if (block.length)
                vb_step_use_shm_bcast(
                    vb_plan_receive(planner, vb_subgroup_neighbour(node, -i), block.location, block.length),
                    (uint32_t)cell);
        }
        vb_plan_end_round(planner);
    }
}

/* Also the reduce, in which the shares are gathered at the root's node and then at the root. */
void vb_allreduce_multileader(struct vb_planner *planner)
{
    const struct vb_coll_arguments *arguments = &planner->arguments;
    int segments = planner->rank_map->min_ranks_per_node * planner->rank_map->nodes;
    struct vb_partition partition = vb_plan_partition_evenly(planner, arguments->bytes, segments);
    struct leaders leaders = leaders_of(planner, &partition, segments);
    bool to_all = arguments->collective == VB_ALLREDUCE;
    __typeof__(vb_circulant_gather) *gather = to_all ? vb_circulant_allgather : vb_circulant_gather;
    struct vb_location work = to_all || planner->rank == arguments->root
                                  ? vb_location_in(VB_OUTPUT)
                                  : vb_plan_scratch(planner, arguments->bytes);

    reduce_scatter(planner, &leaders, work);
    if (leaders.is_leader)
        gather(planner, &leaders.across, &leaders.of_leaders, work);
    if (to_all && vb_multileader_uses_shm_bcast(leaders.in_node.size, vb_share_offset(&leaders.of_node, 1)))
        bcast_shares(planner, &leaders, work);
    else if (to_all || leaders.in_node.root_rank == arguments->root)
        gather(planner, &leaders.in_node, &leaders.of_node, work);
}

static int leader_with_block(const struct vb_planner *planner, const struct leaders *leaders, int rank)
{
    int index = rank / leaders->of_node.width;
    struct vb_shares shares = shares_across(&leaders->of_node, index, planner);
    struct vb_subgroup across = across_nodes(planner, index);

    return leader_of_member(&across, (rank - shares.first) / shares.width);
}

static struct vb_coll_block block_in(const struct vb_partition *partition, struct vb_location all, int rank)
{
    size_t offset = vb_partition_offset(partition, rank);

    return (struct vb_coll_block){vb_location_after(all, offset),
                                  vb_partition_offset(partition, rank + 1) - offset};
}

/* Shares are consecutive blocks, so that they need no packing. A last round takes each block to its rank. */
void vb_multileader_reduce_scatter(struct vb_planner *planner, struct vb_partition partition,
                                   struct vb_location result)
{
    struct leaders leaders = leaders_of(planner, &partition, planner->size);
    struct vb_location work = vb_plan_scratch(planner, partition.total);
    struct vb_coll_block mine = block_in(&partition, work, planner->rank);
    int source = leader_with_block(planner, &leaders, planner->rank);

    reduce_scatter(planner, &leaders, work);
    for (int rank = vb_share_first_segment(&leaders.of_leaders, leaders.across.me);
         rank < vb_share_first_segment(&leaders.of_leaders, leaders.across.me + 1); rank++)
        if (rank != planner->rank)
            vb_plan_send_block(planner, rank, block_in(&partition, work, rank));
    if (source == planner->rank)
        vb_plan_copy(planner, result, mine.location, mine.length);
    else
        vb_plan_receive_block(planner, source, (struct vb_coll_block){result, mine.length});
    vb_plan_end_round(planner);
}

void vb_reduce_scatter_multileader(struct vb_planner *planner)
{
    vb_multileader_reduce_scatter(planner, vb_plan_partition_by_rank(planner), vb_location_in(VB_OUTPUT));
}
