/* The blocking and nonblocking sends. A ready send is a standard one. */
#include "mpi/bodies.h"
#include "mpi/point_to_point/start.h"

const struct vb_request_type vb_finished_send_request = {.name = "send", .is_plain = true};

static const struct vb_request_type send_request = {
    .name = "send",
    .cancel = vb_transfer_request_cancel,
    .destroy = vb_transfer_request_destroy,
    .is_plain = true,
    .sends = true,
};

vb_status vb_fail_send(const struct vb_transfer *transfer)
{
    vb_status error = transfer->completion.error;

    if (vb_is_process_failure(error))
        return vb_fail(error, error == VB_ERR_REVOKED ? "the communicator has been revoked"
                                                      : "the receiver has died");
    return vb_fail(error, "the send ended with %s", vb_error_name(error));
}

vb_status vb_transfer_request_cancel(struct vb_request *request)
{
    vb_transfer_cancel(vb_request_worker(request), &request->transfer);
    return VB_OK;
}

vb_status vb_transfer_request_destroy(struct vb_request *request)
{
    vb_object_release(&request->transfer.buffer.type->object);
    return VB_OK;
}

void vb_start_send(struct vb_transfer *transfer, int dest, int tag, const struct vb_comm *comm,
                   bool synchronous)
{
    if (dest == MPI_PROC_NULL) {
        vb_complete_with_error(&transfer->completion, vb_null_process_error(comm));
        return;
    }
    struct vb_peer *peer = vb_group_peer_on(comm->worker, comm->peers, dest);

    peer->worker->counters.messages_sent++;
    peer->worker->counters.bytes_sent += transfer->limit;
    vb_send(transfer, peer, VB_TRAFFIC_P2P, vb_envelope_from(comm, tag), synchronous);
    if (peer->backlogged) /* the caller may compute next, so try now to send what is waiting */
        vb_progress(peer->worker);
}

VB_NOINLINE static vb_status send_and_wait(const void *buf, MPI_Count count, struct vb_datatype *datatype,
                                           int dest, int tag, struct vb_comm *comm, bool synchronous)
{
    struct vb_transfer transfer;

    vb_object_retain(&datatype->object); /* a callback may free either during the wait */
    vb_object_use(&comm->object);
    vb_transfer_init(&transfer, vb_user_buffer(buf, count, datatype), NULL);
    transfer.is_blocking = true;
    vb_start_send(&transfer, dest, tag, comm, synchronous);
    if (vb_unlikely(vb_wait(comm->worker, &transfer.completion) != VB_OK))
        vb_error_set_object(&comm->object);
    vb_object_end_use(&comm->object);
    vb_object_release(&datatype->object);
    return vb_unlikely(transfer.completion.error) ? vb_fail_send(&transfer) : VB_OK;
}

/* The entry has usually tried the inline shortcut already, so this asks the transport instead. */
vb_status vb_mpi_send(const void *buf, MPI_Count count, struct vb_datatype *datatype, int dest, int tag,
                      struct vb_comm *comm)
{
    struct vb_buffer buffer = vb_user_buffer(buf, count, datatype);

    if (vb_likely(vb_send_short(buffer, dest, tag, comm, vb_try_send_by_transport)))
        return VB_OK;
    return send_and_wait(buf, count, datatype, dest, tag, comm, false);
}

vb_status vb_mpi_ssend(const void *buf, MPI_Count count, struct vb_datatype *datatype, int dest, int tag,
                       struct vb_comm *comm)
{
    return send_and_wait(buf, count, datatype, dest, tag, comm, true);
}

vb_status vb_mpi_bsend(const void *buf, MPI_Count count, struct vb_datatype *datatype, int dest, int tag,
                       struct vb_comm *comm)
{
    return vb_send_buffered(vb_user_buffer(buf, count, datatype), dest, tag, comm);
}

VB_NOINLINE static void start_in_request(struct vb_request *request, struct vb_buffer buffer, int dest,
                                         int tag, bool synchronous)
{
    request->type = &send_request;
    vb_object_retain(&buffer.type->object);
    vb_transfer_init(&request->transfer, buffer, NULL);
    vb_start_send(&request->transfer, dest, tag, (struct vb_comm *)request->owner, synchronous);
    vb_request_continue_in_background(request);
}

vb_status vb_mpi_isend(const void *buf, MPI_Count count, struct vb_datatype *datatype, int dest, int tag,
                       struct vb_comm *comm, struct vb_request **request)
{
    struct vb_buffer buffer = vb_user_buffer(buf, count, datatype);
    struct vb_request *made = *request = vb_comm_request_new(&vb_finished_send_request, comm);

    if (vb_unlikely(!made))
        return VB_ERR_NO_MEMORY;
    if (vb_likely(vb_send_at_once(buffer, dest, tag, comm)))
        made->completion.done = true;
    else
        start_in_request(made, buffer, dest, tag, false);
    return VB_OK;
}

vb_status vb_mpi_issend(const void *buf, MPI_Count count, struct vb_datatype *datatype, int dest, int tag,
                        struct vb_comm *comm, struct vb_request **request)
{
    if (!(*request = vb_comm_request_new(&vb_finished_send_request, comm)))
        return VB_ERR_NO_MEMORY;
    start_in_request(*request, vb_user_buffer(buf, count, datatype), dest, tag, true);
    return VB_OK;
}

vb_status vb_mpi_ibsend(const void *buf, MPI_Count count, struct vb_datatype *datatype, int dest, int tag,
                        struct vb_comm *comm, struct vb_request **request)
{
    struct vb_request *made = vb_comm_request_new(&vb_finished_send_request, comm);

    if (!made)
        return VB_ERR_NO_MEMORY;
    vb_status status = vb_mpi_bsend(buf, count, datatype, dest, tag, comm);
    made->completion.done = true;
    if (status == VB_OK)
        *request = made;
    else
        vb_request_free(made);
    return status;
}
