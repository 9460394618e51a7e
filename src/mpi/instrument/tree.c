/* Messages between neighbours in the tree. They all have one key, and so keep their order. A failure ends the
 * job, as that of any peer does. */
#include "mpi/instrument/tree.h"

#include <stdlib.h>

#include "base/message.h"
#include "core/p2p/coll_message.h"

static void move(uint32_t rank, const void *data, size_t length,
                 void (*start)(struct vb_transfer *, struct vb_peer *, struct vb_header))
{
    struct vb_worker *worker = vb_default_worker();
    struct vb_transfer transfer;

    vb_transfer_init(&transfer, vb_bytes(data, length), NULL);
    start(&transfer, vb_peer_at(worker, rank),
          vb_coll_message_key(vb_context_fixed(VB_CONTEXT_REPORTS), 0, 0));
    vb_wait(worker, &transfer.completion);
}

void vb_tree_send(uint32_t rank, const void *data, size_t length)
{
    move(rank, data, length, vb_coll_message_send);
}

void vb_tree_receive(uint32_t rank, void *data, size_t length)
{
    move(rank, data, length, vb_coll_message_receive);
}

void vb_tree_send_written(uint32_t rank, const struct vb_writer *written)
{
    vb_tree_send(rank, &written->length, sizeof written->length);
    vb_tree_send(rank, written->bytes, written->length);
}

void vb_tree_receive_written(uint32_t rank, struct vb_writer *written)
{
    vb_tree_receive(rank, &written->length, sizeof written->length);
    free(written->bytes);
    written->capacity = written->length + 1;
    written->bytes = vb_allocate_or_die(written->capacity, "another rank's report");
    vb_tree_receive(rank, written->bytes, written->length);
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
