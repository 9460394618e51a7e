/* The daemon that a rank of an srun starts (pmi/protocol/attach.h). It forks no ranks: it watches those that
 * connect to the node's socket. */
#include "mpirun/daemon/daemon.h"

#include "base/message.h"
#include "base/settings.h"
#include "pmi/protocol/stacks.h"
#include "pmi/protocol/stream.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct vb_attach_request request;
static int listener, head_pidfd = -1;

int attach_connect_to_parent(void)
{
    int socket = attach_begin(&request);
    char byte;

    if (vb_receive_with_descriptor(socket, &byte, 1, &listener) != 1 || listener < 0 ||
        request.mpirun.listeners.listeners.count > VB_IP_PORTS_MAX)
        vb_fatal("the rank that has started this daemon has not passed on its socket");
    close(socket);
    request.mpirun.callback[sizeof request.mpirun.callback - 1] = '\0';
    if (request.node == 0)
        head_pidfd = (int)syscall(SYS_pidfd_open, request.mpirun.pid, 0);
    return connect_to_attached_parent(&request);
}

/* The socket stays open for as long as we live, since the rank has the kernel kill it when that closes. */
static void on_rank(EVENT_PARAMETERS)
{
    const struct local_job *job = argument;
    struct vb_writer reply = {0};
    uint32_t rank;
    struct local_process *process =
        recv(file, &rank, sizeof rank, MSG_DONTWAIT) == sizeof rank ? local_job_process(job, rank) : NULL;

    if (!process || process->forked || !job->starting ||
        watch_process(process, vb_node_peer(file)) != VB_OK) {
        close(file);
        return;
    }
    process->forked = true;
    vb_write_number(&reply, (uint32_t)getpid());
    vb_write_string(&reply, job->spec.name);
    daemon_socket_hand_over(file, &reply);
}

/* Any user can connect. A rank that sends nothing for as long as all may take to start would be refused
 * anyway. */
static void on_connection(EVENT_PARAMETERS)
{
    int socket = accept4(file, NULL, NULL, SOCK_CLOEXEC);

    if (socket < 0)
        return;
    if (vb_node_peer(socket) <= 0)
        close(socket);
    else if (event_base_once(loop, socket, EV_READ, on_rank, argument,
                             &(struct timeval){.tv_sec = tree.start_timeout}) != 0)
        vb_fatal("out of memory");
}

/* Slurm tells nobody of a task that ends before MPI_Init. A rank that comes later is refused, so it is as
 * good as dead. */
static void on_overdue(EVENT_PARAMETERS)
{
    struct local_job *job = argument;

    if (job->starting)
        start_handle_signal(job, SIGKILL);
}

/* The job is never freed, as this daemon has no other. */
void attach_await_ranks(struct local_job *job)
{
    evutil_make_socket_nonblocking(listener);
    event_add(loop_watch(listener, EV_READ, on_connection, job), NULL);
    loop_after(tree.start_timeout * (uint64_t)1000, on_overdue, job);
}

void attach_await_head(void)
{
    if (head_pidfd >= 0)
        poll(&(struct pollfd){head_pidfd, POLLIN, 0}, 1, (int)tree.node_timeout * 1000);
}
