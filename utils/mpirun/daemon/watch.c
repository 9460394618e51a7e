/* Watches by pidfd an MPI process that is not this daemon's child, so that it has ended before mpirun hears
 * so. */
#include "mpirun/daemon/daemon.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void stop_watching(struct local_process *process)
{
    int pidfd = event_get_fd(process->mpi_watch);

    event_free(process->mpi_watch);
    close(pidfd);
    process->mpi_watch = NULL;
}

void watch_let_leave(struct local_process *process)
{
    if (!is_attached || !process->mpi_watch)
        return;
    stop_watching(process);
    local_jobs_post_exit(process);
}

/* A pidfd is readable once every thread has exited, and so has given up its memory and closed its files. */
static void on_mpi_process_ended(EVENT_PARAMETERS)
{
    struct local_process *process = argument;

    stop_watching(process);
    if (!process->pid) {
        local_jobs_post_exit(process);
        return;
    }
    TREE_SEND(MESSAGE_MPI_ENDED, HEAD, process->job->spec.id, process->rank);
    fence_count_rank(process);
}

vb_status watch_rank(struct local_process *process, pid_t pid)
{
    if (!process->job->is_watched)
        TREE_SEND(MESSAGE_LOG_WATCHED, HEAD, process->job->spec.id, process->rank);
    process->job->is_watched = true;
    if (is_attached && pid == process->watched_pid) /* since it connected to the node's socket */
        return VB_OK;
    if (!process->pid || process->mpi_watch || process->is_fenced)
        return vb_fail(VB_ERR_OTHER, "mpirun has seen this rank end, or start another MPI program");
    return pid == process->pid ? VB_OK : watch_process(process, pid);
}

vb_status watch_process(struct local_process *process, pid_t pid)
{
    int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (pidfd < 0)
        return vb_fail(VB_ERR_OTHER,
                       "mpirun's daemon cannot watch this process, which a wrapper has started (pidfd_open: "
                       "%s). Have the wrapper start it with exec",
                       strerror(errno));
    process->watched_pid = pid;
    process->mpi_watch = loop_watch(pidfd, EV_READ, on_mpi_process_ended, process);
    event_add(process->mpi_watch, NULL);
    return VB_OK;
}

bool watch_signal(const struct local_process *process, int number)
{
    if (process->mpi_watch)
        syscall(SYS_pidfd_send_signal, event_get_fd(process->mpi_watch), number, NULL, 0);
    return process->mpi_watch;
}
