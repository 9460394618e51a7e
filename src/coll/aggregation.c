/* Gathers a node's edges, and weighs one message for each pair of nodes against one for each edge. */
#include "coll/aggregation.h"

#include "base/message.h"
#include "coll/algorithms/circulant.h"
#include "coll/algorithms/neighbor.h"
#include "coll/plan/hash.h"

enum {
    EDGES_MAX = 1 << 16, /* of a node. Each of its ranks holds them all while it plans */
    BLOCK_MAX = 256,     /* a longer block takes longer to copy thrice more than its own message takes */
    FORCED_BLOCK_MAX = VB_MIB,
};

/* `data` has a segment for each rank of the node. */
static vb_status allgather_in_node(const struct vb_planner *of_call, const struct vb_coll_context *context,
                                   void *data, struct vb_partition partition)
{
    struct vb_coll_call call = {{partition.total, 1, .collective = VB_ALLGATHERV, .in_place = true},
                                vb_bytes(NULL, 0),
                                .output = vb_bytes(data, partition.total)};
    struct vb_coll_context own_context = vb_forwarding_context(context);
    struct vb_subgroup node = vb_subgroup_of_own_node(of_call, 0);
    struct vb_planner planner;

    vb_planner_init(&planner, &call.arguments, of_call->rank_map, of_call->rank);
    vb_circulant_allgather(&planner, &node, &(struct vb_shares){&partition, 0, 1, node.size, .radix = 2},
                           vb_location_in(VB_OUTPUT));
    vb_status status = vb_execute(&own_context, &planner.plan, &call, NULL, 0);
    vb_planner_destroy(&planner);
    return status;
}

/* `*edges` stays NULL if the node has too many. */
static vb_status gather_edges(const struct vb_planner *planner, const struct vb_coll_context *context,
                              struct vb_neighbor_edge **edges, size_t *count)
{
    struct vb_subgroup node = vb_subgroup_of_own_node(planner, 0);
    size_t blocks = (size_t)planner->blocks->sent + (size_t)planner->blocks->received;
    struct vb_neighbor_edge *own = vb_allocate_or_die((blocks + 1) * sizeof *own, "a rank's edges");
    size_t *offsets = vb_allocate_or_die(((size_t)node.size + 1) * sizeof *offsets, "a node's edges");
    size_t own_bytes = offsets[node.me + 1] = vb_edges_of_rank(planner, own) * sizeof *own;
    vb_status status =
        allgather_in_node(planner, context, offsets + 1,
                          (struct vb_partition){sizeof *offsets, node.size * sizeof *offsets, NULL});

    for (int i = 0; i < node.size; i++)
        offsets[i + 1] += offsets[i];
    if (status == VB_OK && offsets[node.size] <= EDGES_MAX * sizeof *own) {
        *count = offsets[node.size] / sizeof *own;
        *edges = vb_allocate_or_die(offsets[node.size] + 1, "a node's edges");
        memcpy((char *)*edges + offsets[node.me], own, own_bytes);
        status = allgather_in_node(planner, context, *edges,
                                   (struct vb_partition){.total = offsets[node.size], .offsets = offsets});
        vb_edges_sort(*edges, *count);
    }
    free(own);
    free(offsets);
    return status;
}

/* Sums up a node's messages as if they were the blocks of an alltoallv among nodes. Each hash covers the
 * order of a message's edges, so it also differs if two ranks list their repeated edges differently. */
static struct vb_block_sizes sizes_of_node(const struct vb_neighbor_edge *edge,
                                           const struct vb_neighbor_edge *end)
{
    struct vb_block_sizes sizes = {0};

    while (edge < end) {
        bool is_incoming = edge->is_incoming;
        uint64_t hash = 0, count = 0;

        for (const struct vb_neighbor_edge *last = vb_edges_message_end(edge, end); edge < last;
             edge++, count++) {
            hash = vb_mix(hash, vb_hash_of_block(edge->source, edge->destination, edge->length));
            sizes.total += is_incoming ? 0 : edge->length;
        }
        sizes.imbalance += is_incoming ? -hash : hash;
        sizes.nonempty += is_incoming ? 0 : count;
        sizes.longest = vb_max(sizes.longest, count);
    }
    return sizes;
}

vb_status vb_aggregation_plan(struct vb_planner *planner, const struct vb_coll_context *context,
                              struct vb_ruling ruling, bool *aggregates)
{
    const struct vb_coll_blocks *given = planner->blocks;
    const struct vb_coll_arguments arguments = planner->arguments;
    struct vb_coll_blocks blocks = *given;
    struct vb_block_sizes sizes = {0};
    struct vb_neighbor_edge *edges = NULL;

    planner->arguments.bytes = vb_min(ruling.longest, ruling.is_forced ? FORCED_BLOCK_MAX : BLOCK_MAX);
    vb_status status = gather_edges(planner, context, &edges, &blocks.edge_count);
    if (vb_rank_map_item_of(planner->rank_map, VB_LEVEL_NUMA, planner->rank) == 0)
        sizes = edges ? sizes_of_node(edges, edges + blocks.edge_count)
                      : (struct vb_block_sizes){.longest = EDGES_MAX + 1};
    if (status == VB_OK)
        status = vb_block_sizes_sum(context, &sizes);
    *aggregates = status == VB_OK && !sizes.imbalance && sizes.nonempty && sizes.longest <= EDGES_MAX &&
                  (ruling.is_forced ||
                   vb_aggregation_is_quicker(planner->rank_map, sizes.nonempty, sizes.total, sizes.longest));
    if (status == VB_OK && sizes.imbalance)
        vb_report_direct(planner, "node_aware", "a receive count differs from what is sent");
    if (*aggregates && !ruling.is_forced)
        vb_report_change(planner, "node_aware", "direct", "many short blocks go between nodes");
    if (*aggregates) {
        blocks.edges = edges;
        planner->blocks = &blocks;
        vb_neighbor_node_aware(planner);
        planner->blocks = given;
    }
    planner->arguments = arguments;
    free(edges);
    return status;
}
