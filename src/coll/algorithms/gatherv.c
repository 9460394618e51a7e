/* Gatherv and scatterv along a tree. Only the root knows every block's length, so blocks travel in cells of
 * the call's size, on which the ranks have agreed; see coll/forwarding.h. A block that is longer than a cell
 * goes straight between its rank and the root. */
#include "coll/algorithms/algorithms.h"
#include "coll/algorithms/tree.h"

struct cells {
    struct vb_planner *planner;
    const struct vb_tree *tree;
    struct vb_partition partition;
    struct vb_location held; /* those of this rank's subtree */
    bool gathers;
};

static struct vb_location cell_of(const struct cells *cells, int rank)
{
    return vb_location_after(cells->held, (size_t)(rank - cells->tree->first) * cells->partition.chunk);
}

/* The ranks whose blocks are in this rank's own buffers: all at the root, and elsewhere its own. */
struct owners {
    int first, end;
    bool are_senders;
};

static struct owners owners_of(const struct cells *cells)
{
    const struct vb_planner *planner = cells->planner;

    return planner->rank == planner->arguments.root
               ? (struct owners){0, planner->size, !cells->gathers}
               : (struct owners){planner->rank, planner->rank + 1, cells->gathers};
}

static struct vb_coll_block block_of(const struct cells *cells, struct owners owners, int rank)
{
    return owners.are_senders ? vb_plan_sent_block(cells->planner, rank - owners.first)
                              : vb_plan_received_block(cells->planner, rank - owners.first);
}

/* Senders fill the cells, and receivers empty them. The unused end of a cell must not be stale memory. */
static void copy_short_blocks(const struct cells *cells, struct owners owners)
{
    struct vb_planner *planner = cells->planner;

    if (owners.are_senders)
        vb_plan_clear(planner, cell_of(cells, owners.first),
                      (size_t)(owners.end - owners.first) * cells->partition.chunk);
    vb_plan_end_round(planner);
    for (int rank = owners.first; rank < owners.end; rank++) {
        struct vb_coll_block block = block_of(cells, owners, rank);

        if (rank == planner->arguments.root || block.length > cells->partition.chunk)
            continue;
        if (owners.are_senders)
            vb_plan_copy(planner, cell_of(cells, rank), block.location, block.length);
        else
            vb_plan_copy(planner, block.location, cell_of(cells, rank), block.length);
        vb_plan_end_round(planner);
    }
}

static void transfer_long_blocks(const struct cells *cells, struct owners owners)
{
    struct vb_planner *planner = cells->planner;
    int root = planner->arguments.root, count = 0;

    for (int rank = owners.first; rank < owners.end; rank++) {
        struct vb_coll_block block = block_of(cells, owners, rank);

        if (rank == root || block.length <= cells->partition.chunk)
            continue;
        (owners.are_senders ? vb_plan_send_block
                            : vb_plan_receive_block)(planner, planner->rank == root ? rank : root, block);
        if (++count % VB_WINDOW == 0)
            vb_plan_end_round(planner);
    }
    if (planner->rank == root && !planner->arguments.in_place)
        vb_plan_copy_block(planner, vb_plan_received_block(planner, cells->gathers ? root : 0),
                           vb_plan_sent_block(planner, cells->gathers ? 0 : root));
    vb_plan_end_round(planner);
}

void vb_tree_gatherv_or_scatterv(struct vb_planner *planner, const struct vb_tree *tree)
{
    struct cells cells = {planner, tree, vb_plan_partition_by_rank(planner),
                          .gathers = planner->arguments.collective == VB_GATHERV};
    struct owners owners = owners_of(&cells);

    cells.held = vb_plan_scratch(planner, vb_tree_held_bytes(tree, &cells.partition));
    if (owners.are_senders)
        copy_short_blocks(&cells, owners);
    if (cells.gathers)
        vb_tree_gather(planner, tree, &cells.partition, cell_of(&cells, planner->rank), cells.held);
    else
        vb_tree_scatter(planner, tree, &cells.partition, cells.held, cell_of(&cells, planner->rank));
    if (!owners.are_senders)
        copy_short_blocks(&cells, owners);
    transfer_long_blocks(&cells, owners);
}
