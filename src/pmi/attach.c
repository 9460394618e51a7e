/* Starts an mpirun and a daemon for the ranks of an srun, and hands this rank over to them. */
#include "pmi/attach.h"

#include "base/clock.h"
#include "base/settings.h"
#include "base/subprocess.h"
#include "pmi/inherited_socket.h"
#include "pmi/own_mpirun.h"
#include "pmi/protocol/attach.h"
#include "pmi/protocol/mapping.h"
#include "pmi/protocol/stacks.h"
#include "pmi/protocol/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CONNECT_ATTEMPTS = 1000 }; /* a millisecond apart */

static int node_socket = -1;
static pid_t daemon_pid;

/* Gives the socket to the new process, which has been sent the request. */
static vb_status start_mpirun(const char *option, const struct vb_attach_request *request, int *socket)
{
    char path[VB_MPIRUN_PATH_MAX];
    int ends[2];

    vb_own_mpirun_note_library();
    if (!vb_own_mpirun_find(path))
        return vb_fail(VB_ERR_OTHER,
                       "VERBENA_FT=ulfm under srun needs Verbena's mpirun, which a statically linked "
                       "program cannot find. Start it with mpirun --with-ft ulfm");
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return vb_fail(VB_ERR_OTHER, "cannot make a socket for mpirun: %s", strerror(errno));
    bool has_run = vb_subprocess_run((char *[]){path, (char *)option, NULL}, ends[1],
                                     (unsigned)vb_settings.launch_timeout);
    close(ends[1]);
    *socket = ends[0];
    if (has_run && vb_send_with_descriptor(ends[0], request, sizeof *request, STDERR_FILENO))
        return VB_OK;
    close(ends[0]);
    return vb_fail(VB_ERR_OTHER, "VERBENA_FT=ulfm under srun needs %s on every node, and cannot run it here",
                   path);
}

static vb_status start_head(struct vb_attach_address *address)
{
    char *mapping = vb_mapping_describe(vb_pmi.nodes, vb_pmi.job.size, 0);
    struct vb_attach_request request = {.size = vb_pmi.job.size, .mapping_length = (uint32_t)strlen(mapping)};
    int socket = -1;
    vb_status status = start_mpirun(VB_ATTACH_HEAD_OPTION, &request, &socket);

    if (status == VB_OK) {
        if (!vb_send_all(socket, mapping, request.mapping_length) ||
            !vb_receive_all(socket, address, sizeof *address))
            status = vb_fail(VB_ERR_OTHER,
                             "the mpirun that was to watch the ranks has failed; see standard error");
        close(socket);
    }
    free(mapping);
    return status;
}

static vb_status start_daemon(const struct vb_attach_address *address, int listener)
{
    struct vb_attach_request request = {.node = vb_pmi.job.node, .mpirun = *address};
    int socket = -1;
    vb_status status = start_mpirun(VB_ATTACH_DAEMON_OPTION, &request, &socket);

    if (status == VB_OK) {
        vb_send_with_descriptor(socket, "", 1, listener); /* if it has died, the node's socket closes */
        close(socket);
    }
    return status;
}

/* Another rank may have bound the socket, and not listen on it yet. */
static vb_status connect_to_daemon(const struct vb_attach_address *address)
{
    uint64_t job = vb_pmi.job.self.job, name = vb_attach_socket_name(vb_pmi.job.node);
    int listener = vb_node_listen(job, name);
    vb_status status = listener >= 0 ? start_daemon(address, listener) : VB_OK;

    if (listener >= 0)
        close(listener);
    for (int attempt = 0; status == VB_OK && (node_socket = vb_node_connect(job, name)) < 0; attempt++)
        if (attempt < CONNECT_ATTEMPTS)
            nanosleep(&(struct timespec){.tv_nsec = VB_MILLISECOND}, NULL);
        else
            status = vb_fail(VB_ERR_OTHER, "cannot reach the daemon that is to watch this node's ranks");
    return status;
}

static vb_status await_reply(void)
{
    char reply[VB_ATTACH_REPLY_MAX];
    int descriptor = -1;

    fcntl(node_socket, F_SETFL, 0);
    ssize_t length = vb_send_all(node_socket, &vb_pmi.job.self.rank, sizeof vb_pmi.job.self.rank)
                         ? vb_receive_with_descriptor(node_socket, reply, sizeof reply, &descriptor)
                         : 0;
    struct vb_reader reader = vb_reader_of(reply, length > 0 ? (size_t)length : 0);
    daemon_pid = (pid_t)vb_read_below(&reader, INT32_MAX);
    const char *job_name = vb_read_string(&reader), *description = vb_read_string(&reader);
    if (reader.failed || descriptor < 0 || !vb_inherited_socket_take(descriptor, description, job_name))
        return vb_fail(
            VB_ERR_OTHER,
            "the daemon that watches this node's ranks has not taken this one. Under srun with "
            "VERBENA_FT=ulfm, all ranks must reach MPI_Init within VERBENA_LAUNCH_TIMEOUT of rank 0");
    return VB_OK;
}

/* Until a rank has left Slurm's PMIx server, its death kills the step. Rank 0 stays until all nodes have what
 * it has published. */
static vb_status find_daemon(void)
{
    const struct vb_pmi_client *slurm = vb_pmi.client;
    struct vb_attach_address address = {0};
    bool is_first = vb_pmi.job.self.rank == 0;
    vb_status status = is_first ? start_head(&address) : VB_OK;

    if (status != VB_OK || (status = slurm->broadcast(&address, sizeof address)) != VB_OK ||
        (status = connect_to_daemon(&address)) != VB_OK)
        return status;
    if (!is_first)
        slurm->leave();
    if ((status = await_reply()) == VB_OK && is_first)
        slurm->leave();
    return status;
}

/* What Slurm has said of the node and of the program stays. */
vb_status vb_attach_to_mpirun(void)
{
    struct vb_job before = vb_pmi.job;

    if (!vb_pmi.client->broadcast || !vb_foreign_variable("SLURM_STEP_ID"))
        return vb_fail(VB_ERR_OTHER,
                       "VERBENA_FT=ulfm does not work under this launcher. Use Verbena's mpirun "
                       "--with-ft ulfm, or srun --no-kill with --mpi=pmix or --mpi=pmi2");
    vb_status status = find_daemon();
    if (status != VB_OK)
        return status;
    free(vb_pmi.nodes);
    vb_pmi.is_attached = true;
    if ((status = vb_daemon_client.join()) != VB_OK)
        return status;
    vb_pmi.client = &vb_daemon_client;
    vb_pmi.job.ranks_per_cpu = before.ranks_per_cpu;
    vb_pmi.job.universe_size = before.universe_size;
    memcpy(vb_pmi.job.host, before.host, sizeof before.host);
    return VB_OK;
}

/* The daemon sends nothing more on this socket, so the only event is its end. Unlike the client's thread,
 * this also ends a process that is stopped. */
void vb_attach_bind_to_daemon(bool is_on)
{
    if (!vb_pmi.is_attached)
        return;
    fcntl(node_socket, F_SETOWN, getpid());
    fcntl(node_socket, F_SETSIG, SIGKILL);
    fcntl(node_socket, F_SETFL, is_on ? O_ASYNC : 0);
}

void vb_attach_forward_quit(int number)
{
    int error = errno;

    if (!vb_pmi_may_exit()) /* otherwise the daemon may have gone, and its id be another process's */
        kill(daemon_pid, number);
    errno = error;
}
