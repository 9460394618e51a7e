/* The neighbourhood collectives, with each block sent straight to its rank. */
#include "coll/algorithms/neighbor.h"

#include "coll/algorithms/algorithms.h"

static VB_NOINLINE void copy_to_self(struct vb_planner *planner)
{
    const struct vb_coll_blocks *blocks = planner->blocks;

    for (int sent = 0, received = 0; sent < blocks->sent && received < blocks->received;) {
        int index = vb_neighbor_receive_index(blocks, received);

        if (blocks->destinations[sent] != planner->rank) {
            sent++;
        } else if (blocks->sources[index] != planner->rank) {
            received++;
        } else {
            vb_plan_copy_block(planner, vb_plan_received_block(planner, index),
                               vb_plan_sent_block(planner, sent++));
            received++;
        }
    }
}

/* Returns whether this rank is its own neighbour. */
VB_INLINE bool send_blocks(struct vb_planner *planner, const struct vb_coll_blocks *blocks, bool aggregates)
{
    bool is_own_neighbor = false;

    for (int i = 0; i < blocks->sent; i++) {
        struct vb_coll_block block = vb_plan_listed_block(blocks->buffers, i);
        int peer = blocks->destinations[i];

        if (peer == planner->rank)
            is_own_neighbor = true;
        else if (peer != MPI_PROC_NULL &&
                 !(aggregates && vb_neighbor_aggregates(planner, peer, block.length)))
            vb_plan_send_block(planner, peer, block);
    }
    return is_own_neighbor;
}

VB_INLINE void receive_blocks(struct vb_planner *planner, const struct vb_coll_blocks *blocks,
                              bool aggregates)
{
    for (int i = 0; i < blocks->received; i++) {
        int index = vb_neighbor_receive_index(blocks, i), peer = blocks->sources[index];
        struct vb_coll_block block = vb_plan_listed_block(blocks->buffers, blocks->sent + index);

        if (peer != MPI_PROC_NULL && peer != planner->rank &&
            !(aggregates && vb_neighbor_aggregates(planner, peer, block.length)))
            vb_plan_receive_block(planner, peer, block);
    }
}

void vb_neighbor_direct(struct vb_planner *planner)
{
    const struct vb_coll_blocks blocks = *planner->blocks;

    if (send_blocks(planner, &blocks, false))
        copy_to_self(planner);
    receive_blocks(planner, &blocks, false);
    vb_plan_end_round(planner);
}

void vb_neighbor_send_directly(struct vb_planner *planner)
{
    send_blocks(planner, planner->blocks, true);
}

void vb_neighbor_receive_directly(struct vb_planner *planner)
{
    copy_to_self(planner);
    receive_blocks(planner, planner->blocks, true);
}
