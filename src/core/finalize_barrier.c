/* The ranks form a binary tree, so that a rank needs three connections at most. Packets go up it and then
 * down.
 */
#include "core/finalize_barrier.h"

#include "core/runtime.h"
#include "core/worker/backlog.h"
#include "core/worker/progress.h"

void vb_finalize_barrier_on_packet(VB_UNUSED struct vb_peer *peer, VB_UNUSED const struct vb_packet *packet)
{
    vb_runtime.barrier_packets++;
}

static void notify(struct vb_worker *worker, size_t rank)
{
    vb_packet_post(vb_peer_at(worker, (uint32_t)rank), (struct vb_header){0}, VB_PACKET_FINALIZE, NULL, 0);
}

static void await(struct vb_worker *worker, size_t packets)
{
    vb_wait_until(vb_for_operations(worker), vb_runtime.barrier_packets >= packets);
}

void vb_finalize_barrier(struct vb_worker *worker)
{
    size_t rank = worker->job->self.rank, size = worker->job->size;
    size_t first_child = vb_min(2 * rank + 1, size), children = vb_min(2, size - first_child);

    vb_assert(!worker->job->outlives_ranks);
    await(worker, children);
    if (rank > 0) {
        notify(worker, (rank - 1) / 2);
        await(worker, children + 1);
    }
    for (size_t i = 0; i < children; i++)
        notify(worker, first_child + i);
}
