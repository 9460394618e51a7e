/* MPI_Sendrecv and its nonblocking and replacing forms. */
#include <stdlib.h>

#include "mpi/bodies.h"
#include "mpi/point_to_point/start.h"

struct sendrecv {
    struct vb_transfer send, receive;
    struct vb_request *request; /* NULL in a blocking call */
    void *copy;                 /* of the data to send, when the receive replaces it */
    unsigned unfinished;
};

struct side {
    struct vb_buffer buffer;
    int rank, tag;
};

static void finish_side(struct sendrecv *sendrecv)
{
    if (--sendrecv->unfinished == 0 && sendrecv->request)
        vb_complete(&sendrecv->request->completion);
}

static void on_sent(struct vb_completion *completion)
{
    finish_side(vb_container_of(completion, struct sendrecv, send.completion));
}

static void on_received(struct vb_completion *completion)
{
    finish_side(vb_container_of(completion, struct sendrecv, receive.completion));
}

/* The receive is posted first, so that its message cannot become unexpected while the send makes progress. */
static vb_status begin(struct sendrecv *sendrecv, struct side out, struct side in, bool replace,
                       struct vb_comm *comm)
{
    size_t length = vb_buffer_size(&out.buffer);

    sendrecv->copy = NULL;
    if (replace && length && out.rank != MPI_PROC_NULL && in.rank != MPI_PROC_NULL) {
        if (!(sendrecv->copy = malloc(length)))
            return vb_fail_no_memory("a copy of the data to send");
        vb_pack(&out.buffer, 0, sendrecv->copy, length);
        out.buffer = vb_bytes(sendrecv->copy, length);
    }
    sendrecv->unfinished = 2;
    vb_object_retain(&out.buffer.type->object);
    vb_object_retain(&in.buffer.type->object);
    vb_transfer_init(&sendrecv->send, out.buffer, on_sent);
    sendrecv->send.is_blocking = !sendrecv->request;
    vb_transfer_init(&sendrecv->receive, in.buffer, on_received);
    sendrecv->receive.is_blocking = true; /* an interruption could not reach the request */
    vb_start_receive(&sendrecv->receive, in.rank, in.tag, comm);
    vb_start_send(&sendrecv->send, out.rank, out.tag, comm, false);
    return VB_OK;
}

static void end(struct sendrecv *sendrecv)
{
    vb_object_release(&sendrecv->send.buffer.type->object);
    vb_object_release(&sendrecv->receive.buffer.type->object);
    free(sendrecv->copy);
}

static vb_status report_both(const struct sendrecv *sendrecv, MPI_Status *status)
{
    vb_status outcome = vb_report_receive(&sendrecv->receive, status);

    return outcome || !sendrecv->send.completion.error ? outcome : vb_fail_send(&sendrecv->send);
}

static vb_status run(struct side out, struct side in, bool replace, struct vb_comm *comm, MPI_Status *status)
{
    struct sendrecv sendrecv;

    if (vb_send_at_once(out.buffer, out.rank, out.tag, comm))
        return vb_mpi_recv(in.buffer.base, (MPI_Count)in.buffer.count, in.buffer.type, in.rank, in.tag, comm,
                           status);
    sendrecv.request = NULL;
    vb_status outcome = begin(&sendrecv, out, in, replace, comm);
    if (outcome != VB_OK)
        return outcome;
    vb_wait_until(vb_for_operations(comm->worker), !sendrecv.unfinished);
    end(&sendrecv);
    return report_both(&sendrecv, status);
}

static vb_status report(struct vb_request *request, MPI_Status *status)
{
    return report_both(request->state, status);
}

static vb_status destroy(struct vb_request *request)
{
    if (request->state)
        end(request->state);
    free(request->state);
    return VB_OK;
}

/* Cancelling has no effect: taking back only one side would be neither outcome that the standard allows. */
static const struct vb_request_type sendrecv_request = {
    .name = "send and receive",
    .report = report,
    .destroy = destroy,
    .sends = true,
};

static vb_status start(struct side out, struct side in, bool replace, struct vb_comm *comm,
                       struct vb_request **request)
{
    struct sendrecv *sendrecv = malloc(sizeof *sendrecv);

    if (!sendrecv)
        return vb_fail_no_memory("a request");
    struct vb_request *made = sendrecv->request = vb_comm_request_new(&sendrecv_request, comm);
    vb_status status = made ? begin(sendrecv, out, in, replace, comm) : VB_ERR_NO_MEMORY;
    if (status == VB_OK) {
        made->state = sendrecv;
        if (!sendrecv->send.completion.done || vb_receive_is_long(comm->worker, sendrecv->receive.limit))
            vb_request_continue_in_background(made);
        *request = made;
        return VB_OK;
    }
    if (made)
        vb_request_free(made);
    free(sendrecv);
    return status;
}

static struct side side_of(const void *buf, MPI_Count count, struct vb_datatype *type, int rank, int tag)
{
    return (struct side){vb_user_buffer(buf, count, type), rank, tag};
}

vb_status vb_mpi_sendrecv(const void *sendbuf, MPI_Count sendcount, struct vb_datatype *sendtype, int dest,
                          int sendtag, void *recvbuf, MPI_Count recvcount, struct vb_datatype *recvtype,
                          int source, int recvtag, struct vb_comm *comm, MPI_Status *status)
{
    return run(side_of(sendbuf, sendcount, sendtype, dest, sendtag),
               side_of(recvbuf, recvcount, recvtype, source, recvtag), false, comm, status);
}

vb_status vb_mpi_isendrecv(const void *sendbuf, MPI_Count sendcount, struct vb_datatype *sendtype, int dest,
                           int sendtag, void *recvbuf, MPI_Count recvcount, struct vb_datatype *recvtype,
                           int source, int recvtag, struct vb_comm *comm, struct vb_request **request)
{
    return start(side_of(sendbuf, sendcount, sendtype, dest, sendtag),
                 side_of(recvbuf, recvcount, recvtype, source, recvtag), false, comm, request);
}

vb_status vb_mpi_sendrecv_replace(void *buf, MPI_Count count, struct vb_datatype *datatype, int dest,
                                  int sendtag, int source, int recvtag, struct vb_comm *comm,
                                  MPI_Status *status)
{
    return run(side_of(buf, count, datatype, dest, sendtag), side_of(buf, count, datatype, source, recvtag),
               true, comm, status);
}

vb_status vb_mpi_isendrecv_replace(void *buf, MPI_Count count, struct vb_datatype *datatype, int dest,
                                   int sendtag, int source, int recvtag, struct vb_comm *comm,
                                   struct vb_request **request)
{
    return start(side_of(buf, count, datatype, dest, sendtag), side_of(buf, count, datatype, source, recvtag),
                 true, comm, request);
}
