/* Finds the daemon socket, decides whether it is needed, and makes calls on it. */
#include "pmi/inherited_socket.h"

#include "base/clock.h"
#include "base/debug/stack.h"
#include "base/memory/segment.h"
#include "base/settings.h"
#include "pmi/protocol/daemon_socket.h"
#include "pmi/protocol/requests.h"
#include "pmi/protocol/stacks.h"
#include "pmi/protocol/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SEND_ATTEMPTS = 5000 }; /* a millisecond apart */
enum { JOB_NAME_MAX = 256 };

static struct vb_daemon_socket offered;
static struct vb_confinement own;
static char job_name[JOB_NAME_MAX];

static bool is_open(void)
{
    struct stat file;

    return fstat((int)offered.descriptor, &file) == 0 && S_ISSOCK(file.st_mode) &&
           (uint32_t)file.st_ino == offered.inode;
}

static bool namespaces_differ(uint32_t one, uint32_t other)
{
    return one && other && one != other;
}

/* A user may have only as many descriptors in transit as ulimit -n, so the ranks of a node can have to wait
 * for the daemon to take the earlier ones. */
static bool send_call(const struct vb_writer *message, int answering_end)
{
    for (int attempt = 0; attempt < SEND_ATTEMPTS; attempt++) {
        if (vb_send_with_descriptor((int)offered.descriptor, message->bytes, message->length, answering_end))
            return true;
        if (errno != ETOOMANYREFS)
            break;
        nanosleep(&(struct timespec){.tv_nsec = VB_MILLISECOND}, NULL);
    }
    return false;
}

struct answer {
    int32_t number;
    int descriptor; /* -1 if there is none */
};

/* Returns the socket on which the answer has come, or if `answer` is NULL would come. Otherwise returns -1
 * with errno set, to ECONNREFUSED if the daemon has refused. */
static int exchange(const struct vb_writer *message, struct answer *answer)
{
    int ends[2];

    errno = EBADF;
    if (!is_open() || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    int error = send_call(message, ends[1]) ? 0 : errno;
    close(ends[1]);
    if (!error && (!answer || vb_receive_with_descriptor(ends[0], &answer->number, sizeof answer->number,
                                                         &answer->descriptor) == sizeof answer->number))
        return ends[0];
    close(ends[0]);
    errno = error ? error : ECONNREFUSED;
    return -1;
}

static void write_call(struct vb_writer *message, enum vb_daemon_call kind, const uint32_t *fields,
                       size_t count)
{
    vb_write_number(message, kind);
    vb_write_string(message, job_name);
    for (size_t i = 0; i < count; i++)
        vb_write_number(message, fields[i]);
}

static int call(enum vb_daemon_call kind, const uint32_t *fields, size_t count, struct answer *answer)
{
    struct vb_writer message = {0};

    write_call(&message, kind, fields, count);
    int answered = exchange(&message, answer), error = errno;
    free(message.bytes);
    errno = error;
    return answered;
}

static int open_segment(const struct vb_segment_name *name)
{
    uint32_t fields[] = {(uint32_t)name->pid, (uint32_t)name->descriptor, (uint32_t)name->identity,
                         (uint32_t)(name->identity >> 32)};
    struct answer answer;
    int answered = call(VB_CALL_OPEN_SEGMENT, fields, vb_length_of(fields), &answer);

    if (answered < 0)
        return -1;
    close(answered);
    errno = answer.number ? answer.number : EMFILE; /* the kernel drops a descriptor that does not fit */
    return answer.descriptor;
}

/* Returns 0 if the daemon cannot be asked. */
static int32_t pid_in_daemons_namespace(void)
{
    struct answer answer;
    int answered = call(VB_CALL_GET_PID, NULL, 0, &answer);

    if (answered < 0)
        return 0;
    close(answered);
    return answer.number;
}

/* System V memory is preferred, since peers attach it without the daemon. It does not leave an IPC namespace.
 */
static void share_memory_across_namespaces(void)
{
    bool has_own_ipc = namespaces_differ(own.ipc_namespace, offered.daemon.ipc_namespace);

    vb_segments_cross_namespaces(open_segment, has_own_ipc ? pid_in_daemons_namespace() : 0);
}

/* Another launcher that runs inside our job passes the variable on to ranks that are not ours. */
bool vb_inherited_socket_find(void)
{
    const char *text = vb_foreign_variable(VB_DAEMON_SOCKET_VARIABLE);
    const char *name = vb_foreign_variable("PMIX_NAMESPACE");

    if (!name || strncmp(name, VB_NAMESPACE_PREFIX, strlen(VB_NAMESPACE_PREFIX)) != 0)
        return false;
    snprintf(job_name, sizeof job_name, "%s", name);
    if (!text || !vb_daemon_socket_parse(text, &offered))
        return false;
    own = vb_own_confinement();
    if (is_open())
        fcntl((int)offered.descriptor, F_SETFD, FD_CLOEXEC);
    if (namespaces_differ(own.user_namespace, offered.daemon.user_namespace) ||
        namespaces_differ(own.pid_namespace, offered.daemon.pid_namespace))
        share_memory_across_namespaces();
    return true;
}

bool vb_inherited_socket_take(int descriptor, const char *description, const char *name)
{
    if (!vb_daemon_socket_parse(description, &offered))
        return false;
    offered.descriptor = (uint32_t)descriptor;
    snprintf(job_name, sizeof job_name, "%s", name);
    own = vb_own_confinement();
    return true;
}

const char *vb_inherited_socket_job_name(void)
{
    return job_name;
}

/* A PMIx client tells the server its user and group, as it sees them, and the server refuses any but its own.
 * A failed PMIx_Init takes seconds and prints messages, so it is not tried where it must fail. */
static const char *why_pmix_cannot_connect(void)
{
    if (!offered.has_pmix_server)
        return "this host's loopback interface is down";
    if (namespaces_differ(own.network_namespace, offered.daemon.network_namespace))
        return "this rank has a network namespace of its own";
    if (own.user != offered.daemon.user || own.group != offered.daemon.group)
        return "this rank has another user or group id than mpirun";
    return NULL;
}

bool vb_inherited_socket_replaces_pmix(void)
{
    return is_open() && (vb_settings.launch_socket || why_pmix_cannot_connect());
}

vb_status vb_inherited_socket_join(uint32_t rank, int *connection, int *address_file)
{
    const char *cause = why_pmix_cannot_connect();
    struct answer answer;

    if (!is_open())
        return vb_fail(
            VB_ERR_OTHER,
            "cannot reach mpirun: %s, and a wrapper has closed descriptor %u, which serves in place "
            "of PMIx. Pass it on, or to run this process on its own set VERBENA_SINGLETON=yes",
            cause ? cause : "its PMIx server does not answer", offered.descriptor);
    if ((*connection = call(VB_CALL_JOIN, &rank, 1, &answer)) < 0)
        return vb_fail(
            VB_ERR_OTHER,
            "mpirun's daemon does not take this process as rank %u (%s). To run it on its own, set "
            "VERBENA_SINGLETON=yes",
            rank, strerror(errno));
    *address_file = answer.descriptor;
    return VB_OK;
}

void vb_inherited_socket_introduce(void)
{
    struct vb_writer message = {0};

    write_call(&message, VB_CALL_INTRODUCE, &vb_pmi.job.self.rank, 1);
    vb_mpi_thread_write(&message, vb_mpi_thread_self());
    int sent = exchange(&message, NULL);
    if (sent >= 0)
        close(sent);
    free(message.bytes);
}

int vb_inherited_socket_watch(void)
{
    struct answer answer;
    int answered = call(VB_CALL_WATCH, &vb_pmi.job.self.rank, 1, &answer);

    if (answered < 0)
        return -1;
    close(answered);
    return answer.descriptor;
}

void vb_inherited_socket_abort(int exit_status)
{
    uint32_t fields[] = {(uint32_t)vb_pmi_environment_number("PMIX_RANK"), (uint32_t)exit_status};

    if (vb_inherited_socket_find())
        call(VB_CALL_ABORT, fields, vb_length_of(fields), &(struct answer){0});
}

/* The buffer is large enough for the writer never to allocate. */
bool vb_inherited_socket_send_stack(const char *what, const char *details, const char *stack)
{
    _Static_assert(VB_STACK_TEXT_MAX + 4 * VB_KIB <= VB_DAEMON_CALL_MAX, "a stack and its labels fit a call");
    static uint8_t buffer[VB_DAEMON_CALL_MAX];
    struct vb_writer message = {buffer, 0, sizeof buffer};
    struct answer answer;

    write_call(&message, VB_CALL_FAILURE_STACK, &vb_pmi.job.self.rank, 1);
    vb_write_string(&message, what);
    vb_write_string(&message, details);
    vb_write_string(&message, stack);
    return exchange(&message, &answer) >= 0;
}
