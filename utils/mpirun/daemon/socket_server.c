/* Serves the ranks that have joined through the daemon socket, as the PMIx server does the others. Both send
 * mpirun and the other daemons the same messages. */
#include "mpirun/daemon/daemon.h"

#include "base/message.h"
#include "pmi/protocol/daemon_socket.h"

#include <endian.h>
#include <stdlib.h>

enum { FAILED = 1 };

struct connection {
    struct vb_link link;
    struct local_process *process;
    struct bufferevent *buffer;
};

/* A frame whose answer comes from the tree. All those of one fence have the same request id. */
struct pending_frame {
    struct vb_link link;
    struct connection *connection;
    uint32_t id, request_id;
};

static struct vb_list connections, pending;

static void send_frame(const struct connection *connection, uint32_t id, uint32_t code, const void *body,
                       size_t length)
{
    struct vb_writer frame = {0};

    vb_write_number(&frame, (uint32_t)(VB_FRAME_HEADER + length));
    vb_write_number(&frame, id);
    vb_write_number(&frame, code);
    vb_write_raw(&frame, body, length);
    if (bufferevent_write(connection->buffer, frame.bytes, frame.length) != 0)
        vb_fatal("out of memory");
    free(frame.bytes);
}

static uint32_t add_pending(struct connection *connection, uint32_t id, uint32_t request_id)
{
    struct pending_frame *frame = allocate(1, sizeof *frame);

    *frame = (struct pending_frame){.connection = connection, .id = id, .request_id = request_id};
    vb_list_append(&pending, &frame->link);
    return request_id;
}

static void remove_pending(struct pending_frame *frame)
{
    vb_list_remove(&pending, &frame->link);
    free(frame);
}

void socket_server_complete(uint32_t request_id, uint32_t status, const void *bytes, size_t length)
{
    vb_list_for_each (link, &pending) {
        struct pending_frame *frame = vb_container_of(link, struct pending_frame, link);

        if (frame->request_id == request_id) {
            send_frame(frame->connection, frame->id, status, bytes, length);
            remove_pending(frame);
        }
    }
}

static void enter_fence(struct connection *connection, uint32_t id)
{
    struct local_job *job = connection->process->job;

    if (job->fence_arrivals++ == 0)
        job->fence_request_id = upcalls_new_request_id();
    add_pending(connection, id, job->fence_request_id);
    if (job->fence_arrivals < job->size)
        return;
    job->fence_arrivals = 0;
    TREE_SEND(MESSAGE_FENCE, HEAD, job->spec.id, 0 /* bytes of data */);
}

/* Does nothing if nobody has asked for it. */
static void offer_list(const struct local_process *process)
{
    modex_answer(process->job->spec.id, process->rank | MODEX_OF_SOCKET_SERVER, 0, process->addresses.bytes,
                 process->addresses.length);
}

void socket_server_request_list(uint32_t job_id, uint32_t rank)
{
    const struct local_job *job = local_job_with_id(job_id);
    const struct local_process *process = job ? local_job_process(job, rank) : NULL;

    if (!process)
        modex_answer(job_id, rank | MODEX_OF_SOCKET_SERVER, FAILED, NULL, 0);
    else if (process->addresses.length > 0)
        offer_list(process);
}

static void commit_list(struct local_process *process, const struct vb_reader *list)
{
    process->addresses.length = 0;
    vb_write_raw(&process->addresses, list->next, list->left);
    offer_list(process);
}

static void fetch_list(struct connection *connection, uint32_t id, struct vb_reader *body)
{
    const struct job_spec *spec = &connection->process->job->spec;
    uint32_t rank = vb_read_below(body, spec->size);

    if (body->failed)
        send_frame(connection, id, FAILED, NULL, 0);
    else
        modex_fetch(spec->id, rank | MODEX_OF_SOCKET_SERVER, spec->nodes[rank],
                    add_pending(connection, id, upcalls_new_request_id()));
}

static void serve(struct connection *connection, struct vb_reader frame)
{
    struct local_process *process = connection->process;
    const struct local_job *job = process->job;
    uint32_t id = vb_read_number(&frame);

    switch (vb_read_number(&frame)) {
    case VB_FRAME_DESCRIBE:
        send_frame(connection, id, 0, job->description.bytes, job->description.length);
        break;
    case VB_FRAME_REQUEST:
        upcalls_pass_on_request(process->job, process->rank,
                                add_pending(connection, id, upcalls_new_request_id()), frame);
        break;
    case VB_FRAME_ABORT:
        TREE_SEND(MESSAGE_ABORT, HEAD, job->spec.id, process->rank, vb_read_number(&frame));
        send_frame(connection, id, 0, NULL, 0);
        break;
    case VB_FRAME_FENCE:
        enter_fence(connection, id);
        break;
    case VB_FRAME_COMMIT:
        commit_list(process, &frame);
        send_frame(connection, id, 0, NULL, 0);
        break;
    case VB_FRAME_FETCH:
        fetch_list(connection, id, &frame);
        break;
    case VB_FRAME_LEAVE:
        watch_let_leave(process);
        break;
    default:
        send_frame(connection, id, FAILED, NULL, 0);
    }
}

static void disconnect(struct connection *connection)
{
    vb_list_for_each (link, &pending)
        if (vb_container_of(link, struct pending_frame, link)->connection == connection)
            remove_pending(vb_container_of(link, struct pending_frame, link));
    vb_list_remove(&connections, &connection->link);
    loop_close_buffer(connection->buffer);
    free(connection);
}

static void on_input(struct bufferevent *buffer, void *connection)
{
    struct evbuffer *input = bufferevent_get_input(buffer);

    for (uint32_t prefix; evbuffer_copyout(input, &prefix, sizeof prefix) == sizeof prefix;) {
        size_t length = le32toh(prefix), size = sizeof prefix + length;

        if (length < VB_FRAME_HEADER || length > VB_FRAME_MAX) {
            disconnect(connection);
            return;
        }
        if (evbuffer_get_length(input) < size)
            return;
        const uint8_t *frame = evbuffer_pullup(input, (ssize_t)size);
        if (!frame)
            vb_fatal("out of memory");
        serve(connection, vb_reader_of(frame + sizeof prefix, length));
        evbuffer_drain(input, size);
    }
}

static void on_ended(VB_UNUSED struct bufferevent *buffer, VB_UNUSED short what, void *connection)
{
    disconnect(connection);
}

void socket_server_accept(struct local_process *process, int socket)
{
    struct connection *connection = allocate(1, sizeof *connection);

    *connection = (struct connection){.process = process, .buffer = loop_buffer(socket)};
    vb_list_append(&connections, &connection->link);
    bufferevent_setcb(connection->buffer, on_input, NULL, on_ended, connection);
    bufferevent_enable(connection->buffer, EV_READ);
    TREE_SEND(MESSAGE_RANK_INIT, HEAD, process->job->spec.id, process->rank, true);
}

void socket_server_request_stall_reports(void)
{
    vb_list_for_each (link, &connections)
        send_frame(vb_container_of(link, struct connection, link), VB_FRAME_ID_REPORT, 0, NULL, 0);
}

void socket_server_forget(struct local_job *job)
{
    vb_list_for_each (link, &connections)
        if (vb_container_of(link, struct connection, link)->process->job == job)
            disconnect(vb_container_of(link, struct connection, link));
    for (uint32_t i = 0; i < job->size; i++)
        free(job->processes[i].addresses.bytes);
}
