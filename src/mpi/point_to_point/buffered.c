/* Buffered sends, and the calls that attach, flush and detach their buffers. */
#include <stdlib.h>

#include "mpi/bodies.h"
#include "mpi/object/attached_buffer.h"
#include "mpi/object/session.h"
#include "mpi/point_to_point/buffered.h"
#include "mpi/point_to_point/start.h"

/* A copy of a message, which lives until it has been sent. */
struct message_buffer {
    struct vb_attached_entry entry;
    struct vb_attached_buffer *buffer;
    struct vb_comm *comm; /* used, which keeps the connection to a receiver in another job */
    bool in_background;
    struct vb_transfer transfer;
    char data[];
};

static struct vb_attached_buffer *process_buffer;

/* An attached buffer may serve the communicators of several workers, so the library's lock guards it. */
static void on_sent(struct vb_completion *completion)
{
    struct message_buffer *message = vb_container_of(completion, struct message_buffer, transfer.completion);
    struct vb_worker *worker = message->comm->worker;
    struct vb_lock *nested = vb_lock_nest();

    worker->abandoned_sends--;
    if (message->in_background)
        vb_background_end(worker);
    vb_object_end_use(&message->comm->object);
    vb_attached_buffer_remove(message->buffer, &message->entry, message->transfer.limit, completion->error);
    vb_lock_unnest(nested);
    free(message);
}

static struct vb_attached_buffer *buffer_for(const struct vb_comm *comm)
{
    if (comm->attached_buffer)
        return comm->attached_buffer;
    return comm->session && comm->session->attached_buffer ? comm->session->attached_buffer : process_buffer;
}

static vb_status check_room(const struct vb_attached_buffer *buffer, size_t length)
{
    if (!buffer)
        return vb_fail(MPI_ERR_BUFFER, "no buffer is attached for buffered sends; see MPI_Buffer_attach");
    if (buffer->memory != MPI_BUFFER_AUTOMATIC && length > buffer->size - buffer->used)
        return vb_fail(MPI_ERR_BUFFER,
                       "the message has %zu bytes, but only %zu of the attached buffer's %zu are free",
                       length, buffer->size - buffer->used, buffer->size);
    return VB_OK;
}

/* Sends the message at once and leaves `*message` NULL, or takes room for a copy, which it does not fill. */
static vb_status send_or_reserve(struct vb_buffer data, int dest, int tag, struct vb_comm *comm,
                                 struct message_buffer **message)
{
    struct vb_attached_buffer *buffer = buffer_for(comm);
    size_t length = vb_buffer_size(&data);
    vb_status status = check_room(buffer, length);

    if (status != VB_OK || vb_send_at_once(data, dest, tag, comm))
        return status;
    if (!(*message = malloc(sizeof **message + length)))
        return vb_fail_no_memory("a copy of the message");
    (*message)->buffer = buffer;
    vb_attached_buffer_add(buffer, &(*message)->entry, length);
    return VB_OK;
}

static void send_copy(struct message_buffer *message, struct vb_buffer data, int dest, int tag,
                      struct vb_comm *comm)
{
    size_t length = vb_buffer_size(&data);

    message->comm = comm;
    vb_object_use(&comm->object);
    comm->worker->abandoned_sends++;
    if ((message->in_background = vb_settings.overlap))
        vb_background_begin(comm->worker);
    vb_pack(&data, 0, message->data, length);
    vb_transfer_init(&message->transfer, vb_bytes(message->data, length), on_sent);
    vb_start_send(&message->transfer, dest, tag, comm, false);
}

/* Earlier messages may be about to leave the buffer. */
static bool advance_all_workers(struct vb_worker *own)
{
    bool advanced = false;

    vb_for_each_worker (worker)
        advanced |= vb_progress(vb_enter_worker(worker));
    vb_enter_worker(own);
    return advanced;
}

vb_status vb_send_buffered(struct vb_buffer data, int dest, int tag, struct vb_comm *comm)
{
    struct message_buffer *message = NULL;
    vb_status status;

    if (vb_unlikely(comm->team.error == VB_ERR_REVOKED))
        return vb_fail(VB_ERR_REVOKED, "the communicator has been revoked");
    if (dest == MPI_PROC_NULL)
        return VB_OK;
    for (bool may_retry = true;; may_retry = advance_all_workers(comm->worker)) {
        struct vb_lock *nested = vb_lock_nest();

        status = send_or_reserve(data, dest, tag, comm, &message);
        vb_lock_unnest(nested);
        if (status != MPI_ERR_BUFFER || !may_retry)
            break;
        vb_failure_clear();
    }
    if (message)
        send_copy(message, data, dest, tag, comm);
    return status;
}

static vb_status destroy_flush(struct vb_request *request)
{
    free(request->state);
    return VB_OK;
}

static vb_status iflush(struct vb_attached_buffer *buffer, struct vb_object *owner,
                        struct vb_request **request)
{
    static const struct vb_request_type flush_request = {.name = "buffer flush", .destroy = destroy_flush};
    struct vb_attached_entry *entry = malloc(sizeof *entry);

    if (!entry)
        return vb_fail_no_memory("a request");
    if (!(*request = vb_request_new_on(vb_current_worker(), &flush_request, owner))) {
        free(entry);
        return VB_ERR_NO_MEMORY;
    }
    (*request)->state = entry;
    entry->flush = &(*request)->completion;
    vb_attached_buffer_start_flush(buffer, entry);
    return VB_OK;
}

vb_status vb_process_buffer_detach(void)
{
    return vb_attached_buffer_discard(&process_buffer);
}

static vb_status attach(struct vb_attached_buffer **place, void *memory, MPI_Count size)
{
    if (*place)
        return vb_fail(MPI_ERR_BUFFER, "a buffer is attached already; detach it first");
    if (!memory && size)
        return vb_fail(MPI_ERR_BUFFER, "buffer is NULL, but size is %lld", (long long)size);
    if (!(*place = malloc(sizeof **place)))
        return vb_fail_no_memory("an attached buffer's state");
    **place = (struct vb_attached_buffer){.memory = memory,
                                          .size = memory == MPI_BUFFER_AUTOMATIC ? 0 : (size_t)size};
    return VB_OK;
}

/* With nothing attached the answer is NULL and 0, which libraries rely on to save and restore a buffer. */
static vb_status detach(struct vb_attached_buffer **place, void *buffer_addr, MPI_Count *size)
{
    *(void **)buffer_addr = *place ? (*place)->memory : NULL;
    *size = *place ? (MPI_Count)(*place)->size : 0;
    return vb_attached_buffer_detach(place);
}

vb_status vb_mpi_buffer_attach(void *buffer, MPI_Count size)
{
    return attach(&process_buffer, buffer, size);
}

vb_status vb_mpi_buffer_detach(void *buffer_addr, MPI_Count *size)
{
    return detach(&process_buffer, buffer_addr, size);
}

vb_status vb_mpi_buffer_flush(void)
{
    return vb_attached_buffer_flush(process_buffer);
}

vb_status vb_mpi_buffer_iflush(struct vb_request **request)
{
    return iflush(process_buffer, NULL, request);
}

vb_status vb_mpi_comm_attach_buffer(struct vb_comm *comm, void *buffer, MPI_Count size)
{
    return attach(&comm->attached_buffer, buffer, size);
}

vb_status vb_mpi_comm_detach_buffer(struct vb_comm *comm, void *buffer_addr, MPI_Count *size)
{
    return detach(&comm->attached_buffer, buffer_addr, size);
}

vb_status vb_mpi_comm_flush_buffer(struct vb_comm *comm)
{
    return vb_attached_buffer_flush(comm->attached_buffer);
}

vb_status vb_mpi_comm_iflush_buffer(struct vb_comm *comm, struct vb_request **request)
{
    struct vb_lock *nested = vb_lock_nest();
    vb_status status = iflush(comm->attached_buffer, &comm->object, request);

    vb_lock_unnest(nested);
    return status;
}

vb_status vb_mpi_session_attach_buffer(struct vb_session *session, void *buffer, MPI_Count size)
{
    return attach(&session->attached_buffer, buffer, size);
}

vb_status vb_mpi_session_detach_buffer(struct vb_session *session, void *buffer_addr, MPI_Count *size)
{
    return detach(&session->attached_buffer, buffer_addr, size);
}

vb_status vb_mpi_session_flush_buffer(struct vb_session *session)
{
    return vb_attached_buffer_flush(session->attached_buffer);
}

vb_status vb_mpi_session_iflush_buffer(struct vb_session *session, struct vb_request **request)
{
    return iflush(session->attached_buffer, &session->object, request);
}
