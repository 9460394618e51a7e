/* Gives peers their queues, and takes them back from idle peers once many have them. */
#include "core/worker/peer_queues.h"

#include <stdlib.h>

#include "base/message.h"
#include "core/worker/backlog.h"
#include "core/worker/progress.h"

enum {
    QUEUES_KEPT = 1024, /* so that most programs allocate a peer's queues only once */
    BUSY_PER_ROUND = 4, /* how many that are in use one progress looks at */
};

/* Tests that inject faults also have all idle queues taken back. */
static bool has_too_many(const struct vb_worker *worker)
{
    return worker->queues_count > (vb_settings.inject_again ? 0 : QUEUES_KEPT);
}

static bool are_idle(const struct vb_peer_queues *queues)
{
    return !queues->peer->backlogged && !queues->is_listed_as_failed && vb_list_is_empty(&queues->backlog) &&
           vb_list_is_empty(&queues->pending) && !vb_queue_oldest(&queues->coll_posted) &&
           !vb_queue_oldest(&queues->coll_unexpected) && !queues->partial_receive &&
           !queues->partial_unexpected && queues->rma_confirmed.requests == queues->rma_issued.requests &&
           queues->rma_confirmed.rdma_writes == queues->rma_issued.rdma_writes;
}

/* As a task, this runs where no caller is in the middle of using a peer's queues. */
static bool free_idle_queues(struct vb_task *task)
{
    struct vb_worker *worker = vb_container_of(task, struct vb_worker, free_queues);

    for (unsigned busy = 0; busy < BUSY_PER_ROUND && has_too_many(worker);) {
        struct vb_peer_queues *oldest =
            vb_container_of(worker->all_queues.first, struct vb_peer_queues, link);

        if (are_idle(oldest)) {
            vb_peer_queues_free(oldest->peer);
        } else {
            vb_list_append(&worker->all_queues, vb_list_pop(&worker->all_queues));
            busy++;
        }
    }
    if (has_too_many(worker))
        vb_task_schedule(worker, task);
    return false;
}

static struct vb_peer_queues *make_queues(struct vb_peer *peer)
{
    struct vb_worker *worker = peer->worker;
    struct vb_peer_queues *queues = vb_allocate_or_die(sizeof *queues, "a peer's queues");

    queues->peer = peer;
    queues->rma_issued = queues->rma_confirmed = worker->idle_queues.rma_confirmed;
    vb_list_append(&worker->all_queues, &queues->link);
    worker->queues_count++;
    worker->free_queues.run = free_idle_queues;
    if (has_too_many(worker))
        vb_task_schedule(worker, &worker->free_queues);
    return peer->queues = queues;
}

struct vb_peer_queues *vb_peer_queues_prepare(struct vb_peer *peer)
{
    struct vb_peer_queues *queues = peer->queues->peer ? peer->queues : make_queues(peer);

    if (peer->error && !queues->is_listed_as_failed) {
        queues->is_listed_as_failed = true;
        vb_list_append(&peer->worker->failures.peers, &queues->failed_link);
    }
    return queues;
}

/* Windows remember the numbers of their RMA operations. Those go on reading as confirmed, because the counts
 * of `idle_queues` rise to cover them, and new queues start from there. */
void vb_peer_queues_free(struct vb_peer *peer)
{
    struct vb_worker *worker = peer->worker;
    struct vb_peer_queues *queues = peer->queues;
    struct vb_rma_counts *highest = &worker->idle_queues.rma_confirmed;

    highest->rdma_writes = vb_max(highest->rdma_writes, queues->rma_issued.rdma_writes);
    highest->requests = vb_max(highest->requests, queues->rma_issued.requests);
    if (queues->is_listed_as_failed)
        vb_list_remove(&worker->failures.peers, &queues->failed_link);
    vb_queue_clear(&queues->coll_unexpected);
    vb_queue_clear(&queues->coll_posted);
    vb_list_remove(&worker->all_queues, &queues->link);
    worker->queues_count--;
    free(queues);
    peer->queues = &worker->idle_queues;
}
