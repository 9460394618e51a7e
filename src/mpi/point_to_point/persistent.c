/* Persistent sends and receives, and starting persistent requests of any kind. */
#include <stdlib.h>

#include "mpi/bodies.h"
#include "mpi/point_to_point/start.h"

enum mode { STANDARD, SYNCHRONOUS, BUFFERED, RECEIVE };

/* The buffer stays in the request's transfer from one start to the next. */
struct persistent {
    enum mode mode;
    int rank, tag;
};

static vb_status start(struct vb_request *request)
{
    const struct persistent *persistent = request->state;
    struct vb_comm *comm = (struct vb_comm *)request->owner;
    struct vb_transfer *transfer = &request->transfer;
    vb_status status = VB_OK;

    if (persistent->mode == RECEIVE) {
        vb_start_receive(transfer, persistent->rank, persistent->tag, comm);
        vb_receive_continue_in_background(request, comm->worker);
    } else if (persistent->mode == BUFFERED) {
        status = vb_send_buffered(transfer->buffer, persistent->rank, persistent->tag, comm);
        transfer->completion.done = true;
    } else if (persistent->mode == STANDARD &&
               vb_send_at_once(transfer->buffer, persistent->rank, persistent->tag, comm)) {
        transfer->completion.done = true;
    } else {
        vb_start_send(transfer, persistent->rank, persistent->tag, comm, persistent->mode == SYNCHRONOUS);
        vb_request_continue_in_background(request);
    }
    return status;
}

static vb_status destroy(struct vb_request *request)
{
    free(request->state);
    return vb_transfer_request_destroy(request);
}

static const struct vb_request_type persistent_send = {
    .name = "persistent send",
    .start = start,
    .cancel = vb_transfer_request_cancel,
    .destroy = destroy,
    .is_plain = true,
    .sends = true,
};

static const struct vb_request_type persistent_receive = {
    .name = "persistent receive",
    .start = start,
    .cancel = vb_transfer_request_cancel,
    .report = vb_receive_request_report,
    .destroy = destroy,
    .is_plain = true,
};

static vb_status make(struct persistent what, const void *buf, MPI_Count count, struct vb_datatype *datatype,
                      struct vb_comm *comm, struct vb_request **request)
{
    struct persistent *persistent = malloc(sizeof *persistent);

    if (!persistent)
        return vb_fail_no_memory("a request");
    *request = vb_transfer_request_new(what.mode == RECEIVE ? &persistent_receive : &persistent_send,
                                       vb_user_buffer(buf, count, datatype), comm);
    if (!*request) {
        free(persistent);
        return VB_ERR_NO_MEMORY;
    }
    *persistent = what;
    (*request)->state = persistent;
    return VB_OK;
}

vb_status vb_mpi_send_init(const void *buf, MPI_Count count, struct vb_datatype *datatype, int dest, int tag,
                           struct vb_comm *comm, struct vb_request **request)
{
    return make((struct persistent){STANDARD, dest, tag}, buf, count, datatype, comm, request);
}

vb_status vb_mpi_ssend_init(const void *buf, MPI_Count count, struct vb_datatype *datatype, int dest, int tag,
                            struct vb_comm *comm, struct vb_request **request)
{
    return make((struct persistent){SYNCHRONOUS, dest, tag}, buf, count, datatype, comm, request);
}

vb_status vb_mpi_bsend_init(const void *buf, MPI_Count count, struct vb_datatype *datatype, int dest, int tag,
                            struct vb_comm *comm, struct vb_request **request)
{
    return make((struct persistent){BUFFERED, dest, tag}, buf, count, datatype, comm, request);
}

vb_status vb_mpi_recv_init(void *buf, MPI_Count count, struct vb_datatype *datatype, int source, int tag,
                           struct vb_comm *comm, struct vb_request **request)
{
    return make((struct persistent){RECEIVE, source, tag}, buf, count, datatype, comm, request);
}

static vb_status check_startable(const struct vb_request *request)
{
    vb_request_enter(request);
    if (request->type->start && !request->active)
        return VB_OK;
    vb_error_set_object(request->owner);
    if (!request->type->start)
        return vb_fail(MPI_ERR_REQUEST, "the request (%s) is not persistent", request->type->name);
    return vb_fail(MPI_ERR_REQUEST, "the request (%s) is active; complete it before starting it again",
                   request->type->name);
}

vb_status vb_mpi_start(struct vb_request *request)
{
    vb_status status = check_startable(request);

    if (status != VB_OK)
        return status;
    request->completion = (struct vb_completion){.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG};
    request->active = true;
    if (vb_unlikely(request->flags & VB_REQUEST_OBSERVED))
        vb_request_observer.starts(request);
    status = request->type->start(request);
    if (status != VB_OK) {
        vb_request_deactivate(request);
        vb_error_set_object(request->owner);
    }
    return status;
}

/* A request that cannot be started is found before any is. */
vb_status vb_mpi_startall(int count, struct vb_request **array_of_requests)
{
    vb_status status = VB_OK;

    for (int i = 0; i < count && status == VB_OK; i++)
        status = check_startable(array_of_requests[i]);
    for (int i = 0; i < count && status == VB_OK; i++)
        status = vb_mpi_start(array_of_requests[i]);
    return status;
}
