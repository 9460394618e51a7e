/* Probes, and receiving the messages that matched probes take. */
#include "mpi/point_to_point/probe.h"
#include "core/p2p/protocol.h"
#include "mpi/bodies.h"
#include "mpi/point_to_point/start.h"

struct vb_message {
    struct vb_object object;
    struct vb_unexpected *unexpected;
    struct vb_comm *comm; /* used */
};

/* It comes from its worker's free list, and goes back when it is received. */
static const struct vb_class message_class = {VB_KIND_MESSAGE, "message", sizeof(struct vb_message), NULL};
static struct vb_message no_process;

void vb_probe_init(void)
{
    vb_object_predefine(&no_process.object, VB_KIND_MESSAGE, (uint32_t)(uintptr_t)MPI_MESSAGE_NO_PROC);
}

static struct vb_completion describe(const struct vb_unexpected *unexpected)
{
    if (!unexpected)
        return (struct vb_completion){.source = MPI_PROC_NULL, .tag = MPI_ANY_TAG};
    struct vb_header envelope = unexpected->entry.key;
    return (struct vb_completion){.source = vb_envelope_source(envelope),
                                  .tag = vb_envelope_tag(envelope),
                                  .bytes = vb_unexpected_length(unexpected)};
}

/* A revocation hides the messages that have come. */
VB_INLINE struct vb_unexpected *find_message(struct vb_worker *worker, struct vb_header pattern)
{
    return vb_context_error(worker, pattern.context, VB_TRAFFIC_P2P) ? NULL : vb_match_probe(worker, pattern);
}

static struct vb_unexpected *wait_for_message(struct vb_worker *worker, struct vb_header pattern,
                                              vb_status *error)
{
    struct vb_unexpected *unexpected;
    struct vb_entry waiting;

    vb_queue_append(&worker->matching.probing, &waiting, pattern);
    vb_wait_until(vb_for_operations(worker), (unexpected = find_message(worker, pattern)) ||
                                                 (*error = vb_pattern_error(worker, pattern)));
    vb_queue_remove(&worker->matching.probing, &waiting);
    return unexpected;
}

static struct vb_unexpected *poll_for_message(struct vb_worker *worker, struct vb_header pattern,
                                              vb_status *error)
{
    struct vb_unexpected *unexpected = find_message(worker, pattern);

    if (unexpected && !vb_progress_is_due(worker))
        return unexpected;
    /* Progress may have brought a message, and another thread may have taken one meanwhile. */
    if (vb_progress_or_yield(worker) || unexpected)
        unexpected = find_message(worker, pattern);
    if (!unexpected && vb_worker_has_closures(worker))
        *error = vb_pattern_error(worker, pattern);
    return unexpected;
}

/* Sets `*flag` if there is a message. For MPI_PROC_NULL there always is, and `*unexpected` is NULL. */
VB_INLINE vb_status probe(int source, int tag, const struct vb_comm *comm, bool blocking, int *flag,
                          struct vb_unexpected **unexpected, MPI_Status *status)
{
    struct vb_worker *worker = comm->worker;
    struct vb_header pattern = vb_envelope(comm->team.context, source, tag);
    vb_status error = VB_OK;

    *unexpected = NULL;
    if (source != MPI_PROC_NULL)
        *unexpected = (blocking ? wait_for_message : poll_for_message)(worker, pattern, &error);
    else
        error = vb_null_process_error(comm);
    *flag = *unexpected || (source == MPI_PROC_NULL && !error);
    if (error == VB_ERR_PEER_FAILED_PENDING) /* a probe leaves nothing pending */
        error = VB_ERR_PEER_FAILED;
    if (!*flag)
        return error ? vb_fail_without_sender(error, source) : VB_OK;
    struct vb_completion found = describe(*unexpected);
    vb_status_fill(status, &found);
    return VB_OK;
}

vb_status vb_mpi_probe(int source, int tag, struct vb_comm *comm, MPI_Status *status)
{
    struct vb_unexpected *unexpected;
    int flag;

    return probe(source, tag, comm, true, &flag, &unexpected, status);
}

vb_status vb_mpi_iprobe(int source, int tag, struct vb_comm *comm, int *flag, MPI_Status *status)
{
    struct vb_unexpected *unexpected;

    return probe(source, tag, comm, false, flag, &unexpected, status);
}

static vb_status take(struct vb_unexpected *unexpected, struct vb_comm *comm, struct vb_message **message)
{
    if (!unexpected) {
        *message = &no_process;
        return VB_OK;
    }
    if (!(*message = vb_object_allocate_from(&comm->worker->messages, &message_class)))
        return VB_ERR_NO_MEMORY;
    vb_match_take(unexpected);
    vb_object_use(&comm->object);
    (*message)->unexpected = unexpected;
    (*message)->comm = comm;
    return VB_OK;
}

static vb_status probe_and_take(int source, int tag, struct vb_comm *comm, bool blocking, int *flag,
                                struct vb_message **message, MPI_Status *status)
{
    struct vb_unexpected *unexpected;
    vb_status outcome = probe(source, tag, comm, blocking, flag, &unexpected, status);

    return *flag ? take(unexpected, comm, message) : outcome;
}

vb_status vb_mpi_mprobe(int source, int tag, struct vb_comm *comm, struct vb_message **message,
                        MPI_Status *status)
{
    int flag;

    return probe_and_take(source, tag, comm, true, &flag, message, status);
}

vb_status vb_mpi_improbe(int source, int tag, struct vb_comm *comm, int *flag, struct vb_message **message,
                         MPI_Status *status)
{
    return probe_and_take(source, tag, comm, false, flag, message, status);
}

static struct vb_request *receive_from_no_process(struct vb_buffer buffer)
{
    vb_enter_worker(vb_default_worker());
    struct vb_request *request = vb_request_new(&vb_receive_request, NULL);

    if (request) {
        vb_object_retain(&buffer.type->object);
        vb_transfer_init(&request->transfer, buffer, NULL);
        request->completion = describe(NULL);
        request->completion.done = true;
    }
    return request;
}

static struct vb_request *receive_taken(struct vb_buffer buffer, struct vb_message *taken)
{
    struct vb_worker *worker = vb_enter_worker(taken->comm->worker);
    struct vb_request *request = vb_transfer_request_new(&vb_receive_request, buffer, taken->comm);

    if (request) {
        vb_receive_taken(&request->transfer, taken->unexpected);
        vb_object_end_use(&taken->comm->object);
        vb_object_withdraw(&taken->object);
        vb_object_recycle(&taken->object, &worker->messages);
    }
    return request;
}

static vb_status start_receiving(struct vb_buffer buffer, struct vb_message **message,
                                 struct vb_request **request)
{
    *request = *message == &no_process ? receive_from_no_process(buffer) : receive_taken(buffer, *message);
    if (!*request)
        return VB_ERR_NO_MEMORY;
    *message = NULL;
    return VB_OK;
}

vb_status vb_mpi_imrecv(void *buf, MPI_Count count, struct vb_datatype *datatype, struct vb_message **message,
                        struct vb_request **request)
{
    vb_status status = start_receiving(vb_user_buffer(buf, count, datatype), message, request);

    if (status == VB_OK)
        vb_request_continue_in_background(*request);
    return status;
}

vb_status vb_mpi_mrecv(void *buf, MPI_Count count, struct vb_datatype *datatype, struct vb_message **message,
                       MPI_Status *status)
{
    struct vb_request *request;
    vb_status outcome = start_receiving(vb_user_buffer(buf, count, datatype), message, &request);

    if (outcome != VB_OK)
        return outcome;
    vb_object_publish(&request->object);
    return vb_mpi_wait(&request, status);
}
