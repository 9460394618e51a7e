/* How a send or a receive on a communicator starts, whichever call asks for it. */
#pragma once

#include "core/p2p/match.h"
#include "core/p2p/sweep.h"
#include "core/request.h"
#include "core/worker/failure.h"
#include "mpi/communicator/comm.h"

/* A request whose own transfer is the operation, and which holds a reference to its datatype. */
extern VB_HIDDEN const struct vb_request_type vb_receive_request;

/* For a send that was complete when its call returned. The request's transfer is unused. */
extern VB_HIDDEN const struct vb_request_type vb_finished_send_request;

static inline struct vb_header vb_envelope_from(const struct vb_comm *comm, int tag)
{
    return vb_envelope(comm->team.context, comm->rank, tag);
}

VB_INLINE bool vb_send_short(struct vb_buffer buffer, int dest, int tag, const struct vb_comm *comm,
                             __typeof__(vb_try_send) *try_send)
{
    if (vb_unlikely((unsigned)dest >= (unsigned)comm->hot_destinations ||
                    !vb_buffer_is_cpu_copyable(&buffer)))
        return false;
    struct vb_peer *peer = comm->worker->peers[vb_group_member(comm->peers, dest)];
    size_t length = vb_buffer_size(&buffer);

    if (vb_unlikely(!peer || !try_send(peer, VB_TRAFFIC_P2P, vb_envelope_from(comm, tag),
                                       vb_buffer_start(&buffer), length)))
        return false;
    comm->worker->counters.messages_sent++;
    comm->worker->counters.bytes_sent += length;
    return true;
}

/* Sends a message in a single packet, or does nothing and returns false. */
VB_INLINE bool vb_send_at_once(struct vb_buffer buffer, int dest, int tag, const struct vb_comm *comm)
{
    return vb_send_short(buffer, dest, tag, comm, vb_try_send);
}

/* The outcome of any communication with MPI_PROC_NULL. */
static inline vb_status vb_null_process_error(const struct vb_comm *comm)
{
    return comm->team.error == VB_ERR_REVOKED ? VB_ERR_REVOKED : VB_OK;
}

/* These take an initialised transfer, which may be done on return. The rank may be MPI_PROC_NULL. */
void vb_start_send(struct vb_transfer *transfer, int dest, int tag, const struct vb_comm *comm,
                   bool synchronous);

VB_INLINE void vb_start_receive(struct vb_transfer *transfer, int source, int tag, const struct vb_comm *comm)
{
    if (vb_likely(source != MPI_PROC_NULL)) {
        vb_receive(comm->worker, transfer, vb_envelope(comm->team.context, source, tag));
        return;
    }
    transfer->completion.source = MPI_PROC_NULL;
    transfer->completion.tag = MPI_ANY_TAG;
    vb_complete_with_error(&transfer->completion, vb_null_process_error(comm));
}

/* Copies the message into the attached buffer that applies, and sends it from there. */
vb_status vb_send_buffered(struct vb_buffer buffer, int dest, int tag, struct vb_comm *comm);

/* These describe the error that a transfer has ended with, and return it. */
VB_COLD vb_status vb_fail_send(const struct vb_transfer *transfer);
VB_COLD vb_status vb_fail_receive(const struct vb_transfer *transfer);

/* The same for a receive or a probe that a process failure has ended. */
VB_COLD vb_status vb_fail_without_sender(vb_status error, int source);

/* Fills in the status of a completed receive, and returns its error. */
VB_INLINE vb_status vb_report_receive(const struct vb_transfer *transfer, MPI_Status *status)
{
    vb_status_fill(status, &transfer->completion);
    return vb_unlikely(transfer->completion.error) ? vb_fail_receive(transfer) : VB_OK;
}

/* Whether a receive of this size may hold its sender up until this rank makes progress. */
VB_INLINE bool vb_receive_is_long(const struct vb_worker *worker, size_t size)
{
    return size > worker->eager_limit;
}

/* For a request whose receive has just been started. */
VB_INLINE void vb_receive_continue_in_background(struct vb_request *request, const struct vb_worker *worker)
{
    if (vb_unlikely(vb_receive_is_long(worker, request->transfer.limit)))
        vb_request_continue_in_background(request);
}

VB_INLINE struct vb_request *vb_comm_request_new(const struct vb_request_type *type, struct vb_comm *comm)
{
    return vb_request_new_on(comm->worker, type, &comm->object);
}

/* A request whose transfer is ready to start. It holds a reference to the datatype. Returns NULL as
 * vb_object_allocate does. */
VB_INLINE struct vb_request *vb_transfer_request_new(const struct vb_request_type *type,
                                                     struct vb_buffer buffer, struct vb_comm *comm)
{
    struct vb_request *request = vb_comm_request_new(type, comm);

    if (vb_likely(request)) {
        vb_object_retain(&buffer.type->object);
        vb_transfer_init(&request->transfer, buffer, NULL);
    }
    return request;
}

vb_status vb_transfer_request_cancel(struct vb_request *request);
vb_status vb_transfer_request_destroy(struct vb_request *request);
vb_status vb_receive_request_report(struct vb_request *request, MPI_Status *status);
