/* The daemon's part of fault tolerance: it copies mpirun's log of deaths into a file for each of its jobs,
 * makes sure that a rank has ended before mpirun hears so, and gathers the fence among the survivors. */
#include "mpirun/daemon/daemon.h"

#include "base/message.h"
#include "mpirun/daemon/proc_stat.h"
#include "pmi/protocol/requests.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct vb_process *deaths; /* the whole log, for jobs that start later */
static uint32_t death_count;

static void update_file(struct local_job *job)
{
    if (!job->death_log.header)
        return;
    uint32_t written = atomic_load(&job->death_log.header->count);

    if (!vb_death_log_append(&job->death_log, deaths + written, death_count - written))
        vb_fatal("cannot add to the log of deaths: %s", strerror(errno));
}

vb_status deaths_open_log(struct local_job *job)
{
    if (!tree.is_fault_tolerant)
        return VB_OK;
    if (!vb_death_log_create(&job->death_log, job->spec.name))
        return vb_fail(EXIT_FAILURE, "the daemon on %s cannot make a file in memory: %s", tree.host,
                       strerror(errno));
    if (death_count > 0)
        update_file(job);
    return VB_OK;
}

bool deaths_handle_entries(struct vb_reader *body)
{
    while (body->left > 0 && !body->failed) {
        uint64_t low = vb_read_number(body), high = vb_read_number(body);

        deaths = grow(deaths, death_count, sizeof *deaths);
        deaths[death_count++] = (struct vb_process){high << 32 | low, vb_read_number(body)};
    }
    if (!body->failed && death_count > 0)
        local_jobs_for_each(update_file);
    return !body->failed;
}

/* A node arrives once for each job, even if all of its ranks have ended and none waits. */
void deaths_count_for_fence(struct local_process *process)
{
    struct local_job *job = process->job;

    if (!tree.is_fault_tolerant || process->is_fenced)
        return;
    process->is_fenced = true;
    if (++job->fenced_count == job->size)
        TREE_SEND(MESSAGE_FENCE, HEAD, job->spec.id, 0 /* bytes of data */);
}

static void stop_watching(struct local_process *process)
{
    int pidfd = event_get_fd(process->mpi_watch);

    event_free(process->mpi_watch);
    close(pidfd);
    process->mpi_watch = NULL;
}

void deaths_let_leave(struct local_process *process)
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
    deaths_count_for_fence(process);
}

vb_status deaths_watch(struct local_process *process, pid_t pid)
{
    if (is_attached && pid == process->watched_pid) /* since it connected to the node's socket */
        return VB_OK;
    if (!process->pid || process->mpi_watch || process->is_fenced)
        return vb_fail(VB_ERR_OTHER, "mpirun has seen this rank end, or start another MPI program");
    return pid == process->pid ? VB_OK : deaths_watch_process(process, pid);
}

vb_status deaths_watch_process(struct local_process *process, pid_t pid)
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

bool deaths_signal_mpi_process(const struct local_process *process, int number)
{
    if (process->mpi_watch)
        syscall(SYS_pidfd_send_signal, event_get_fd(process->mpi_watch), number, NULL, 0);
    return process->mpi_watch;
}

static bool is_running(const struct local_process *process)
{
    pid_t pid = process->watched_pid ? process->watched_pid : process->pid;
    struct proc_stat stat;

    if (process->watched_pid && !process->mpi_watch)
        return false;
    return pid && !(proc_stat_read(pid, &stat) && stat.is_ending);
}

/* If the rank is ending by itself, its wrapper is left to report how. */
bool deaths_handle_kill(struct vb_reader *body)
{
    const struct local_job *job = local_job_with_id(vb_read_number(body));
    uint32_t rank = vb_read_number(body);
    const struct local_process *process = job && !body->failed ? local_job_process(job, rank) : NULL;

    if (!process)
        return !body->failed;
    if (is_running(process)) {
        TREE_SEND(MESSAGE_KILLING, HEAD, job->spec.id, rank);
        process_signal(process, SIGKILL);
    } else if (!process->watched_pid) {
        process_signal(process, SIGKILL);
    }
    deaths_signal_mpi_process(process, SIGKILL);
    return !body->failed;
}

bool deaths_serve_request(struct local_process *process, uint32_t request_id, struct vb_reader request)
{
    enum vb_request_kind kind = vb_read_number(&request);
    struct vb_writer answer = {0};
    vb_status status = VB_OK;

    if (!process || (kind != VB_REQUEST_WATCH && kind != VB_REQUEST_FENCE))
        return false;
    if (kind == VB_REQUEST_WATCH)
        status = deaths_watch(process, (pid_t)vb_read_below(&request, INT32_MAX));
    else
        deaths_count_for_fence(process);
    vb_write_number(&answer, (uint32_t)status);
    vb_write_string(&answer, status == VB_OK ? "" : vb_failure_text());
    upcalls_answer(request_id, answer.bytes, answer.length);
    free(answer.bytes);
    return true;
}
