/* The blocking and nonblocking receives. */
#include "mpi/bodies.h"
#include "mpi/point_to_point/start.h"

const struct vb_request_type vb_receive_request = {
    .name = "receive",
    .cancel = vb_transfer_request_cancel,
    .report = vb_receive_request_report,
    .destroy = vb_transfer_request_destroy,
    .is_plain = true,
};

vb_status vb_fail_without_sender(vb_status error, int source)
{
    if (error == VB_ERR_REVOKED)
        return vb_fail(error, "the communicator has been revoked");
    if (source == MPI_ANY_SOURCE)
        return vb_fail(error,
                       "a rank that could have sent the message has died, and that is not acknowledged");
    return vb_fail(error, "rank %d has died", source);
}

vb_status vb_fail_receive(const struct vb_transfer *transfer)
{
    vb_status error = transfer->completion.error;

    if (vb_is_process_failure(error))
        return vb_fail_without_sender(error, transfer->completion.source);
    if (error != MPI_ERR_TRUNCATE)
        return vb_fail(error, "the receive ended with %s", vb_error_name(error));
    return vb_fail(MPI_ERR_TRUNCATE,
                   "the message from rank %d with tag %d has %zu bytes, but the receive holds only %zu",
                   transfer->completion.source, transfer->completion.tag, transfer->length, transfer->limit);
}

vb_status vb_receive_request_report(struct vb_request *request, MPI_Status *status)
{
    return vb_report_receive(&request->transfer, status);
}

VB_NOINLINE static vb_status post_and_wait(void *buf, MPI_Count count, struct vb_datatype *datatype,
                                           int source, int tag, struct vb_comm *comm, MPI_Status *status)
{
    struct vb_transfer transfer;

    vb_object_retain(&datatype->object); /* a callback may free either during the wait */
    vb_object_use(&comm->object);
    vb_transfer_init(&transfer, vb_user_buffer(buf, count, datatype), NULL);
    transfer.is_blocking = true;
    vb_start_receive(&transfer, source, tag, comm);
    if (transfer.completion.done && vb_progress_is_due(comm->worker))
        vb_progress(comm->worker);
    if (vb_unlikely(vb_wait(comm->worker, &transfer.completion) != VB_OK))
        vb_error_set_object(&comm->object);
    vb_object_end_use(&comm->object);
    vb_object_release(&datatype->object);
    return vb_report_receive(&transfer, status);
}

/* The short path: if the next packet from a named source is the whole message, copy it straight out of the
 * ring, without posting a receive. */
vb_status vb_mpi_recv(void *buf, MPI_Count count, struct vb_datatype *datatype, int source, int tag,
                      struct vb_comm *comm, MPI_Status *status)
{
    struct vb_peer *peer = vb_likely((unsigned)source < (unsigned)comm->hot_sources && tag >= 0)
                               ? comm->worker->peers[vb_group_member(comm->peers, source)]
                               : NULL;
    struct vb_buffer buffer = vb_user_buffer(buf, count, datatype);
    struct vb_packet packet;

    if (vb_unlikely(
            !peer || !vb_buffer_is_cpu_copyable(&buffer) ||
            !vb_match_peek(comm->worker, peer, vb_envelope(comm->team.context, source, tag), &packet) ||
            packet.length > vb_buffer_size(&buffer)))
        return post_and_wait(buf, count, datatype, source, tag, comm, status);
    vb_copy_payload(vb_buffer_start(&buffer), packet.payload, packet.length);
    vb_consume(peer);
    comm->worker->counters.tag_matches++;
    vb_status_fill(status, &(struct vb_completion){.source = source, .tag = tag, .bytes = packet.length});
    return VB_OK;
}

vb_status vb_mpi_irecv(void *buf, MPI_Count count, struct vb_datatype *datatype, int source, int tag,
                       struct vb_comm *comm, struct vb_request **request)
{
    *request = vb_transfer_request_new(&vb_receive_request, vb_user_buffer(buf, count, datatype), comm);
    if (vb_unlikely(!*request))
        return VB_ERR_NO_MEMORY;
    vb_start_receive(&(*request)->transfer, source, tag, comm);
    vb_receive_continue_in_background(*request, comm->worker);
    return VB_OK;
}
