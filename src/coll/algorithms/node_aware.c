/* An all-to-all in which a rank has one partner on each node. It sends the partner all its blocks for that
 * node in one message, and the partner forwards them through shared memory. So a rank needs a connection
 * for each node, not for each rank.
 *
 * A rank's partner has the same index on its node, modulo that node's size. The ranks whose partner a rank is
 * are its *clients*. Blocks travel in cells of the call's size, which in a v or w form is that of the longest
 * block of any rank. So a partner needs to know no rank's counts. */
#include "coll/algorithms/algorithms.h"
#include "coll/algorithms/tree.h"

struct exchange {
    struct vb_planner *planner;
    const struct vb_domains *nodes;
    struct vb_subgroup local;
    size_t cell;
    int node;
    bool is_in_order; /* the blocks lie end to end, and sorted by node */
};

static struct vb_location cell_at(const struct exchange *it, struct vb_location cells, size_t index)
{
    return vb_location_after(cells, index * it->cell);
}

/* Of the local rank with this index. */
static size_t count_clients(const struct exchange *it, int index)
{
    size_t count = 0;

    for (int node = 0; node < it->nodes->count; node++)
        count += (size_t)(vb_domain_size(it->nodes, node) - index + it->local.size - 1) / it->local.size;
    return count;
}

/* Returns where this rank's blocks lie, sorted by the node that they go to. */
static struct vb_location sort_blocks(const struct exchange *it)
{
    struct vb_planner *planner = it->planner;

    if (it->is_in_order)
        return vb_plan_input(planner);
    struct vb_location sorted = vb_plan_scratch(planner, (size_t)planner->size * it->cell);
    if (planner->blocks) /* so that the unused end of a cell is not stale memory */
        vb_plan_clear(planner, sorted, (size_t)planner->size * it->cell);
    vb_plan_end_round(planner);
    for (int position = 0; position < planner->size; position++) {
        int rank = vb_domains_item_at(it->nodes, position);
        struct vb_coll_block block = planner->arguments.in_place ? vb_plan_received_block(planner, rank)
                                                                 : vb_plan_sent_block(planner, rank);

        vb_plan_copy(planner, cell_at(it, sorted, position), block.location, block.length);
        vb_plan_end_round(planner);
    }
    return sorted;
}

static struct vb_location blocks_for(const struct exchange *it, struct vb_location sorted, int node)
{
    return cell_at(it, sorted, vb_domains_position_of(it->nodes, vb_domain_item(it->nodes, node, 0)));
}

static int node_ahead(const struct exchange *it, int64_t distance)
{
    return vb_modulo(it->node + distance, it->nodes->count);
}

/* Fills `rows` with a row for each client, of a cell for each local rank. The clients are in the order of
 * their nodes, from the own node downward and round. */
static void exchange_between_nodes(const struct exchange *it, struct vb_location sorted,
                                   struct vb_location rows)
{
    size_t row_length = (size_t)it->local.size * it->cell, row = 1;

    for (int first = 1; first == 1 || first < it->nodes->count; first += VB_WINDOW) {
        int end = vb_min_int((int64_t)first + VB_WINDOW, it->nodes->count);

        for (int distance = first; distance < end; distance++) {
            int node = node_ahead(it, distance), size = vb_domain_size(it->nodes, node);

            vb_plan_send(it->planner, vb_domain_item(it->nodes, node, it->local.me % size),
                         blocks_for(it, sorted, node), (size_t)size * it->cell);
        }
        if (first == 1)
            vb_plan_copy(it->planner, rows, blocks_for(it, sorted, it->node), row_length);
        for (int distance = first; distance < end; distance++) {
            int node = node_ahead(it, -distance), size = vb_domain_size(it->nodes, node);

            for (int index = it->local.me; index < size; index += it->local.size)
                vb_plan_receive(it->planner, vb_domain_item(it->nodes, node, index),
                                vb_location_after(rows, row++ * row_length), row_length);
        }
        vb_plan_end_round(it->planner);
    }
}

/* Where the blocks are in order on equal nodes, those from one index are a strided vector, in two parts. */
static void unpack_column(const struct exchange *it, struct vb_location column, int index)
{
    struct vb_planner *planner = it->planner;
    struct vb_strided_vector downward = {it->cell, -(ptrdiff_t)((size_t)it->local.size * it->cell)};
    size_t first_part = (size_t)it->node + 1, nodes = (size_t)it->nodes->count;

    vb_plan_strided_copy(planner, VB_STEP_UNPACK,
                         vb_plan_received_block(planner, it->node * it->local.size + index).location, column,
                         first_part * it->cell, downward);
    vb_plan_strided_copy(planner, VB_STEP_UNPACK,
                         vb_plan_received_block(planner, planner->size - it->local.size + index).location,
                         cell_at(it, column, first_part), (nodes - first_part) * it->cell, downward);
}

/* A column has the blocks for this rank from the clients of the local rank with this index. */
static void deliver_column(const struct exchange *it, struct vb_location column, int index)
{
    struct vb_planner *planner = it->planner;
    size_t client = 0;

    if (it->is_in_order && planner->rank_map->min_ranks_per_node == planner->rank_map->max_ranks_per_node) {
        unpack_column(it, column, index);
        return;
    }
    for (int distance = 0; distance < it->nodes->count; distance++) {
        int node = node_ahead(it, -distance), size = vb_domain_size(it->nodes, node);

        for (int i = index; i < size; i += it->local.size) {
            struct vb_coll_block block = vb_plan_received_block(planner, vb_domain_item(it->nodes, node, i));

            vb_plan_copy(planner, block.location, cell_at(it, column, client++), block.length);
            vb_plan_end_round(planner);
        }
    }
}

static int index_ahead(const struct exchange *it, int64_t distance)
{
    return vb_modulo(it->local.me + distance, it->local.size);
}

/* Sends each local rank its column of `rows`, a window at a time. */
static void exchange_in_node(const struct exchange *it, struct vb_location rows, size_t row_count)
{
    struct vb_planner *planner = it->planner;
    size_t length = row_count * it->cell, longest = count_clients(it, 0) * it->cell;
    int window = vb_min_int(VB_WINDOW, it->local.size);
    struct vb_location out = vb_plan_scratch(planner, window * length);
    struct vb_location in = vb_plan_scratch(planner, window * longest);
    struct vb_strided_vector column = {it->cell, (ptrdiff_t)((size_t)it->local.size * it->cell)};

    for (int first = 0; first < it->local.size; first += window) {
        int count = vb_min_int(window, it->local.size - first), own = first == 0;

        for (int i = 0; i < count; i++)
            vb_plan_strided_copy(planner, VB_STEP_PACK, vb_location_after(out, i * length),
                                 cell_at(it, rows, index_ahead(it, first + i)), length, column);
        vb_plan_end_round(planner);
        for (int i = own; i < count; i++)
            vb_plan_send(planner, vb_subgroup_neighbour(&it->local, first + i),
                         vb_location_after(out, i * length), length);
        for (int i = own; i < count; i++)
            vb_plan_receive(planner, vb_subgroup_neighbour(&it->local, -first - i),
                            vb_location_after(in, i * longest),
                            count_clients(it, index_ahead(it, -first - i)) * it->cell);
        vb_plan_end_round(planner);
        for (int i = 0; i < count; i++)
            deliver_column(it, i < own ? out : vb_location_after(in, i * longest),
                           index_ahead(it, -first - i));
        vb_plan_end_round(planner);
    }
}

void vb_alltoall_node_aware(struct vb_planner *planner)
{
    const struct vb_rank_map *rank_map = planner->rank_map;
    struct exchange it = {planner,
                          &rank_map->levels[VB_LEVEL_NODE],
                          vb_subgroup_of_own_node(planner, planner->rank),
                          planner->arguments.bytes,
                          rank_map->own[VB_LEVEL_NODE],
                          rank_map->block_mapped && !planner->blocks};
    size_t row_count = count_clients(&it, it.local.me);
    struct vb_location rows = vb_plan_scratch(planner, row_count * (size_t)it.local.size * it.cell);

    exchange_between_nodes(&it, sort_blocks(&it), rows);
    exchange_in_node(&it, rows, row_count);
}
