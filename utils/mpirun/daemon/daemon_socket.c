/* The daemon's end of the socket that every rank inherits (pmi/protocol/daemon_socket.h). It costs no
 * descriptor for each rank, and a connection that comes of it takes the place of one to PMIx. */
#include "mpirun/daemon/daemon.h"

#include "base/memory/segment.h"
#include "pmi/protocol/daemon_socket.h"
#include "pmi/protocol/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOWEST_DESCRIPTOR = 10 }; /* those below are for shell scripts to choose from */

static int ranks_end = -1;
static char *description;

static bool answer(int caller, int32_t number, int given)
{
    return vb_send_with_descriptor(caller, &number, sizeof number, given);
}

/* Without the address file, a rank keeps one of its own. */
static bool join(struct local_job *job, struct vb_reader *call, int caller)
{
    struct local_process *process = local_job_process(job, vb_read_number(call));

    if (call->failed || !process || !job->registered ||
        !(answer(caller, 0, job->address_file) || answer(caller, 0, -1)))
        return false;
    socket_server_accept(process, caller);
    return true;
}

static void open_segment(struct vb_reader *call, int caller)
{
    struct vb_segment_name name = {0};

    name.pid = (int32_t)vb_read_below(call, INT32_MAX);
    name.descriptor = (int32_t)vb_read_below(call, INT32_MAX);
    name.identity = vb_read_number(call);
    name.identity |= (uint64_t)vb_read_number(call) << 32;
    if (call->failed)
        return;
    int segment = vb_segment_open_for_another(&name);
    if (segment < 0 || !answer(caller, 0, segment))
        answer(caller, errno, -1);
    if (segment >= 0)
        close(segment);
}

/* The kernel knows which process made the caller's socket pair, and translates its id for us. 0 if not. */
static pid_t pid_of(int caller)
{
    struct ucred maker = {0};

    getsockopt(caller, SOL_SOCKET, SO_PEERCRED, &maker, &(socklen_t){sizeof maker});
    return maker.pid;
}

static void introduce(const struct local_job *job, struct vb_reader *call, int caller)
{
    struct local_process *process = local_job_process(job, vb_read_number(call));
    struct mpi_process mpi = {pid_of(caller), vb_mpi_thread_read(call)};

    if (!call->failed && process && mpi.pid)
        process_ids_introduce(process, mpi);
}

static void watch(const struct local_job *job, struct vb_reader *call, int caller)
{
    struct local_process *process = local_job_process(job, vb_read_number(call));

    if (!call->failed && process && job->death_log.header && watch_rank(process, pid_of(caller)) == VB_OK)
        answer(caller, 0, job->death_log.descriptor);
}

static void abort_job(const struct local_job *job, struct vb_reader *call)
{
    const struct local_process *process = local_job_process(job, vb_read_number(call));
    uint32_t exit_status = vb_read_number(call);

    if (!call->failed && process && tree.is_fault_tolerant)
        TREE_SEND(MESSAGE_ABORT, HEAD, job->spec.id, process->rank, exit_status);
}

/* The rank's last output comes before its stack. */
static void forward_failure_stack(const struct local_job *job, struct vb_reader *call, int caller)
{
    struct local_process *process = local_job_process(job, vb_read_number(call));
    struct vb_writer body = {0};

    if (call->failed || !process)
        return;
    streams_drain(process);
    vb_write_number(&body, job->spec.id);
    vb_write_number(&body, process->rank);
    for (int strings = 3; strings > 0; strings--)
        vb_write_string(&body, vb_read_string(call));
    tree_send(MESSAGE_FAILURE_STACK, HEAD, &body);
    answer(caller, 0, -1);
}

/* As with PMIx, whoever knows a job's name may call. */
static void on_call(EVENT_PARAMETERS)
{
    char bytes[VB_DAEMON_CALL_MAX];
    int caller;
    ssize_t length = vb_receive_with_descriptor(file, bytes, sizeof bytes, &caller);

    if (caller < 0)
        return;
    struct vb_reader call = vb_reader_of(bytes, (size_t)length);
    enum vb_daemon_call kind = vb_read_number(&call);
    struct local_job *job = local_job_named(vb_read_string(&call));

    evutil_make_socket_nonblocking(caller);
    if (job && kind == VB_CALL_JOIN && join(job, &call, caller))
        return;
    if (job && kind == VB_CALL_OPEN_SEGMENT)
        open_segment(&call, caller);
    if (job && kind == VB_CALL_GET_PID)
        answer(caller, pid_of(caller), -1);
    if (job && kind == VB_CALL_INTRODUCE)
        introduce(job, &call, caller);
    if (job && kind == VB_CALL_FAILURE_STACK)
        forward_failure_stack(job, &call, caller);
    if (job && kind == VB_CALL_WATCH)
        watch(job, &call, caller);
    if (job && kind == VB_CALL_ABORT)
        abort_job(job, &call);
    close(caller);
}

static vb_status cannot_open(void)
{
    return vb_fail(EXIT_FAILURE, "the daemon on %s cannot make a socket for its ranks: %s", tree.host,
                   strerror(errno));
}

vb_status daemon_socket_open(void)
{
    struct stat status;
    int ends[2];

    if (description)
        return VB_OK;
    if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends) != 0)
        return cannot_open();
    ranks_end = fcntl(ends[1], F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);
    close(ends[1]);
    if (ranks_end < 0 || fstat(ranks_end, &status) != 0) {
        close(ends[0]);
        return cannot_open();
    }
    description = vb_daemon_socket_format(&(struct vb_daemon_socket){
        (uint32_t)ranks_end, (uint32_t)status.st_ino, server_has_started(), vb_own_confinement()});
    evutil_make_socket_nonblocking(ends[0]);
    event_add(loop_watch(ends[0], EV_READ, on_call, NULL), NULL);
    return VB_OK;
}

void daemon_socket_add_variable(struct strings *environment)
{
    variable_format(environment, VB_DAEMON_SOCKET_VARIABLE "=%s", description);
}

void daemon_socket_hand_over(int socket, struct vb_writer *message)
{
    vb_write_string(message, description);
    if (!vb_send_with_descriptor(socket, message->bytes, message->length, ranks_end))
        shutdown(socket, SHUT_RDWR);
    free(message->bytes);
}

void daemon_socket_keep_across_exec(void)
{
    fcntl(ranks_end, F_SETFD, 0);
}
