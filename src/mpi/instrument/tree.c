/* Messages between neighbours in the tree. They all have one key, and so keep their order. */
#include "mpi/instrument/tree.h"

#include <stdlib.h>

#include "base/message.h"
#include "core/p2p/coll_message.h"
#include "mpi/bodies.h"
#include "mpi/communicator/comm.h"

static struct vb_group *survivors; /* NULL while the tree has all ranks */

void vb_tree_drop_the_dead(void)
{
    struct vb_comm *shrunk = NULL;

    if (!vb_runtime.job.outlives_ranks)
        return;
    if (vb_mpi_comm_shrink(&vb_comm_world, &shrunk) != VB_OK)
        vb_fatal("%s", vb_failure_text());
    if (shrunk->size < vb_comm_world.size)
        survivors = vb_group_share(shrunk->team.group);
    vb_object_release(&shrunk->object);
}

uint32_t vb_tree_size(void)
{
    return survivors ? (uint32_t)survivors->size : vb_runtime.job.size;
}

uint32_t vb_tree_position(void)
{
    return survivors ? (uint32_t)survivors->rank : vb_runtime.job.self.rank;
}

uint32_t vb_tree_rank_at(uint32_t position)
{
    return survivors ? vb_group_member(survivors, (int)position) : position;
}

static bool move(uint32_t position, const void *data, size_t length,
                 void (*start)(struct vb_transfer *, struct vb_peer *, struct vb_header))
{
    struct vb_worker *worker = vb_default_worker();
    struct vb_transfer transfer;

    vb_transfer_init(&transfer, vb_bytes(data, length), NULL);
    start(&transfer, vb_peer_at(worker, vb_tree_rank_at(position)),
          vb_coll_message_key(vb_context_fixed(VB_CONTEXT_REPORTS), 0, 0));
    return vb_wait(worker, &transfer.completion) == VB_OK;
}

void vb_tree_send(uint32_t position, const void *data, size_t length)
{
    move(position, data, length, vb_coll_message_send);
}

bool vb_tree_receive(uint32_t position, void *data, size_t length)
{
    return move(position, data, length, vb_coll_message_receive);
}

void vb_tree_send_written(uint32_t position, const struct vb_writer *written)
{
    vb_tree_send(position, &written->length, sizeof written->length);
    vb_tree_send(position, written->bytes, written->length);
}

void vb_tree_receive_written(uint32_t position, struct vb_writer *written)
{
    if (!vb_tree_receive(position, &written->length, sizeof written->length))
        written->length = 0;
    free(written->bytes);
    written->capacity = written->length + 1;
    written->bytes = vb_allocate_or_die(written->capacity, "another rank's report");
    if (!vb_tree_receive(position, written->bytes, written->length))
        written->length = 0;
}

void vb_tree_barrier(void)
{
    vb_tree_for_each_child (child)
        vb_tree_receive(child, NULL, 0);
    if (!vb_tree_is_root()) {
        vb_tree_send(vb_tree_parent(), NULL, 0);
        vb_tree_receive(vb_tree_parent(), NULL, 0);
    }
    vb_tree_for_each_child (child)
        vb_tree_send(child, NULL, 0);
}
