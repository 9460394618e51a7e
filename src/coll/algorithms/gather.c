/* Gather, scatter and allgather. A rank's one block is its input, or in a scatter its output. */
#include "coll/algorithms/algorithms.h"
#include "coll/algorithms/exchange.h"

static const struct vb_place input = {.space = VB_INPUT}, output = {.space = VB_OUTPUT};

/* The root takes the others a window at a time, starting with the rank after it. */
void vb_gather_linear(struct vb_planner *planner)
{
    int root = planner->problem.root;

    if (planner->rank != root) {
        vb_plan_send_block(planner, root, vb_plan_sent_block(planner, 0));
    } else {
        if (!planner->problem.in_place)
            vb_plan_copy_block(planner, vb_plan_received_block(planner, root),
                               vb_plan_sent_block(planner, 0));
        for (int i = 1; i < planner->size; i++) {
            int peer = vb_modulo((int64_t)root + i, planner->size);

            vb_plan_receive_block(planner, peer, vb_plan_received_block(planner, peer));
            if (i % VB_WINDOW == 0)
                vb_plan_end_round(planner);
        }
    }
    vb_plan_end_round(planner);
}

void vb_scatter_linear(struct vb_planner *planner)
{
    int root = planner->problem.root;

    if (planner->rank != root) {
        vb_plan_receive_block(planner, root, vb_plan_received_block(planner, 0));
    } else {
        for (int i = 1; i < planner->size; i++) {
            int peer = vb_modulo((int64_t)root + i, planner->size);

            vb_plan_send_block(planner, peer, vb_plan_sent_block(planner, peer));
            if (i % VB_WINDOW == 0)
                vb_plan_end_round(planner);
        }
        if (!planner->problem.in_place)
            vb_plan_copy_block(planner, vb_plan_received_block(planner, 0),
                               vb_plan_sent_block(planner, root));
    }
    vb_plan_end_round(planner);
}

static void flow(struct vb_planner *planner, const struct vb_tree *tree)
{
    struct vb_cut cut = vb_plan_cut_by_rank(planner);
    bool gathers = planner->problem.collective == VB_GATHER;
    struct vb_place own = gathers ? input : output, held = own;

    if (tree->parent == VB_NO_RANK)
        held = gathers ? output : input;
    else if (tree->count > 0)
        held = vb_plan_scratch(planner, vb_tree_held_bytes(tree, &cut));
    if (planner->problem.in_place)
        own = vb_place_after(held, vb_cut_at(&cut, planner->rank));
    if (gathers)
        vb_tree_gather(planner, tree, &cut, own, held);
    else
        vb_tree_scatter(planner, tree, &cut, held, own);
}

void vb_gather_knomial(struct vb_planner *planner)
{
    struct vb_circle circle = vb_circle_of_ranks(planner, planner->problem.root);
    struct vb_tree tree;

    vb_tree_init(&tree, planner);
    vb_tree_add_knomial(&tree, &circle, planner->parameters.radix);
    flow(planner, &tree);
}

void vb_gather_hierarchical(struct vb_planner *planner)
{
    struct vb_circle nodes = vb_circle_of_nodes(planner, planner->problem.root);
    struct vb_tree tree;

    vb_tree_init_in_node(&tree, planner, planner->problem.root, VB_WINDOW, true);
    vb_tree_add_knomial(&tree, &nodes, planner->parameters.radix);
    flow(planner, &tree);
}

static struct vb_place own_block(const struct vb_planner *planner)
{
    return planner->problem.in_place ? vb_plan_received_block(planner, planner->rank).place
                                     : vb_plan_sent_block(planner, 0).place;
}

void vb_allgather_ring(struct vb_planner *planner)
{
    struct vb_circle circle = vb_circle_of_ranks(planner, 0);
    struct vb_cut cut = vb_plan_cut_by_rank(planner);
    struct vb_block mine = vb_plan_received_block(planner, circle.me);
    int left = vb_modulo(circle.me - 1, circle.size);
    struct vb_block first = vb_plan_received_block(planner, left);

    if (circle.size > 1)
        vb_plan_send(planner, (circle.me + 1) % circle.size, own_block(planner), mine.length);
    vb_plan_copy(planner, mine.place, own_block(planner), mine.length);
    if (circle.size > 1)
        vb_plan_receive(planner, left, first.place, first.length);
    vb_plan_end_round(planner);
    if (circle.size > 2)
        vb_exchange_around(planner, &circle, &cut,
                           vb_place_moving(vb_plan_received_block(planner, 0).place,
                                           planner->blocks ? VB_PER_PIECE : VB_ALONG),
                           VB_NO_RANK, 1);
}

/* Where all blocks lie end to end: irregular ones meet in scratch, and are dealt out at the end. */
static struct vb_place meeting_place(struct vb_planner *planner, const struct vb_cut *cut)
{
    return planner->blocks ? vb_plan_scratch(planner, cut->total) : output;
}

static void deal_out(struct vb_planner *planner, const struct vb_cut *cut, struct vb_place all)
{
    for (int rank = 0; planner->blocks && rank < planner->size; rank++) {
        struct vb_block block = vb_plan_received_block(planner, rank);

        vb_plan_copy(planner, block.place, vb_place_after(all, vb_cut_at(cut, rank)), block.length);
        vb_plan_end_round(planner);
    }
}

void vb_allgather_bruck(struct vb_planner *planner)
{
    struct vb_circle circle = vb_circle_of_ranks(planner, 0);
    struct vb_cut cut = vb_plan_cut_by_rank(planner);
    struct vb_place all = meeting_place(planner, &cut);

    vb_plan_copy(planner, vb_place_after(all, vb_cut_at(&cut, circle.me)), own_block(planner),
                 vb_plan_received_block(planner, circle.me).length);
    vb_plan_end_round(planner);
    vb_exchange_bruck(planner, &circle, &cut, all, VB_NO_RANK, planner->parameters.radix);
    deal_out(planner, &cut, all);
}

void vb_allgather_hierarchical(struct vb_planner *planner)
{
    struct vb_circle nodes = vb_circle_of_nodes(planner, 0);
    struct vb_cut cut = vb_plan_cut_by_rank(planner);
    struct vb_place all = meeting_place(planner, &cut);
    struct vb_tree tree;

    vb_tree_init_in_node(&tree, planner, 0, VB_WINDOW, true);
    bool is_leaf = tree.count == 0 && tree.parent != VB_NO_RANK;
    vb_tree_gather(planner, &tree, &cut, own_block(planner),
                   is_leaf ? own_block(planner) : vb_place_after(all, vb_cut_at(&cut, tree.first)));
    if (tree.parent == VB_NO_RANK)
        vb_exchange_bruck(planner, &nodes, &cut, all, VB_NO_RANK, planner->parameters.radix);
    vb_tree_init_in_node(&tree, planner, 0, VB_NODE_FAN_OUT, false);
    vb_tree_spread(planner, &tree, all, cut.total, planner->parameters.segment);
    deal_out(planner, &cut, all);
}
