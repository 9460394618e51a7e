/* Finds the rank that a call waits for in the state of its transfers: a receive that has no message yet, or a
 * send that has no receive. */
#include "mpi/instrument/awaited.h"

#include "core/p2p/rendezvous.h"
#include "mpi/point_to_point/start.h"

enum { LOOKS_MAX = 64 }; /* at requests or peers, so that a look stays short */

static int rank_of(const struct vb_peer *peer)
{
    return peer && peer->index < vb_runtime.job.size ? (int)peer->index : VB_AWAITS_UNKNOWN_RANK;
}

static int rank_in(const struct vb_comm *comm, int source)
{
    int rank = vb_job_rank_of(comm, source);

    return rank >= 0 ? rank : VB_AWAITS_UNKNOWN_RANK;
}

static bool has_unmatched_send(const struct vb_peer *peer, enum vb_traffic_class class)
{
    const struct vb_link *link = peer->queues->pending.first;

    for (int i = 0; link && i < LOOKS_MAX; link = link->next, i++) {
        const struct vb_transfer *transfer = vb_rendezvous_transfer_of((const struct vb_pending *)link);

        if (transfer && transfer->traffic_class == class && transfer->state == VB_TRANSFER_RTS_SENT)
            return true;
    }
    return false;
}

static int awaited_by_collective(const struct vb_worker *worker)
{
    const struct vb_link *link = worker->all_queues.first;

    for (int i = 0; link && i < LOOKS_MAX * LOOKS_MAX; link = link->next, i++) {
        const struct vb_peer_queues *queues = vb_container_of(link, struct vb_peer_queues, link);

        if (vb_queue_oldest(&queues->coll_posted) || has_unmatched_send(queues->peer, VB_TRAFFIC_COLL))
            return rank_of(queues->peer);
    }
    if (worker->wait_records.first)
        return rank_of(((const struct vb_wait_record *)worker->wait_records.first)->peer);
    return VB_AWAITS_DATA;
}

static int awaited_by_request(const struct vb_request *request, const struct vb_worker *worker)
{
    const struct vb_transfer *transfer = &request->transfer;

    if (request->type->collective)
        return awaited_by_collective(worker);
    if (request->type->cancel != vb_transfer_request_cancel) /* it has no transfer of its own */
        return request->owner && request->owner->kind == VB_KIND_COMM ? VB_AWAITS_UNKNOWN_RANK
                                                                      : VB_AWAITS_DATA;
    if (transfer->state == VB_TRANSFER_POSTED)
        return rank_in((const struct vb_comm *)request->owner, vb_envelope_source(transfer->entry.key));
    return transfer->state == VB_TRANSFER_MOVING ? VB_AWAITS_DATA : rank_of(transfer->peer);
}

static int awaited_by_requests(struct vb_mpi_call *call, const struct vb_worker *worker)
{
    int awaited = VB_AWAITS_DATA;

    for (; call->request_count > 1 && !*call->requests; call->request_count--)
        call->requests++; /* MPI_Waitall has retired these */
    for (int i = 0; i < call->request_count && i < LOOKS_MAX && awaited == VB_AWAITS_DATA; i++) {
        const struct vb_request *request = call->requests[i];

        if (request && request->object.worker == worker->index && request->active &&
            !request->completion.done)
            awaited = awaited_by_request(request, worker);
    }
    return awaited;
}

/* A blocking receive is the newest posted one, and a probe has no buffer. */
static int awaited_by_message(const struct vb_mpi_call *call, const struct vb_worker *worker)
{
    const struct vb_entry *newest = (const struct vb_entry *)worker->matching.posted.entries.last;
    int dest = vb_job_rank_of(call->comm, call->dest);
    const struct vb_peer *peer = dest >= 0 ? worker->peers[dest] : NULL;

    if (call->source != MPI_PROC_NULL &&
        (!(call->traits & VB_CALL_RECEIVES) || (newest && newest->key.context == call->comm->team.context &&
                                                vb_envelope_source(newest->key) == call->source)))
        return rank_in(call->comm, call->source);
    if (peer && (has_unmatched_send(peer, VB_TRAFFIC_P2P) ||
                 (peer->backlogged && vb_list_is_empty(&peer->queues->pending))))
        return dest;
    return VB_AWAITS_DATA;
}

int vb_awaited_rank(struct vb_mpi_call *call, const struct vb_worker *worker)
{
    if (call->request_count)
        return awaited_by_requests(call, worker);
    if (call->comm && (call->source != MPI_PROC_NULL || call->dest != MPI_PROC_NULL))
        return awaited_by_message(call, worker);
    switch (call->site->function) {
    case VB_MPI_WIN_LOCK:
    case VB_MPI_WIN_LOCK_ALL:
    case VB_MPI_WIN_START:
    case VB_MPI_WIN_TEST:
    case VB_MPI_WIN_WAIT:
        return VB_AWAITS_UNKNOWN_RANK;
    default:
        return awaited_by_collective(worker);
    }
}
