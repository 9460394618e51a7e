/* Tells mpirun whether an accused rank still runs, and kills ranks at its command (head/kills.c). */
#include "mpirun/daemon/daemon.h"

#include "mpirun/daemon/proc_stat.h"

#include <signal.h>

static bool is_running(const struct local_process *process)
{
    pid_t pid = process->watched_pid ? process->watched_pid : process->pid;
    struct proc_stat stat;

    if (process->watched_pid && !process->mpi_watch)
        return false;
    return pid && !(proc_stat_read(pid, &stat) && stat.is_ending);
}

static const struct local_process *read_process(struct vb_reader *body)
{
    const struct local_job *job = local_job_with_id(vb_read_number(body));
    uint32_t rank = vb_read_number(body);

    return job && !body->failed ? local_job_process(job, rank) : NULL;
}

/* A process seems to be ending if only its first thread has, so it gets the signal all the same. Its wrapper
 * is left to report how it has ended. */
static void ensure_end(const struct local_process *process)
{
    if (process->watched_pid)
        watch_signal(process, SIGKILL);
    else
        process_signal(process, SIGKILL);
}

bool kills_handle_check(struct vb_reader *body)
{
    struct vb_reader whole = *body;
    const struct local_process *process = read_process(body);
    struct vb_writer answer = {0};

    if (process && is_running(process)) {
        vb_write_raw(&answer, whole.next, whole.left);
        tree_send(MESSAGE_RANK_RUNS, HEAD, &answer);
    } else if (process) {
        ensure_end(process);
    }
    return !body->failed;
}

bool kills_handle_command(struct vb_reader *body)
{
    const struct local_process *process = read_process(body);

    if (process && is_running(process)) {
        TREE_SEND(MESSAGE_KILLING, HEAD, process->job->spec.id, process->rank);
        watch_signal(process, SIGKILL);
        process_signal(process, SIGKILL);
    } else if (process) {
        ensure_end(process);
    }
    return !body->failed;
}
