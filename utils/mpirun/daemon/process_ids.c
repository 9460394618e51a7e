/* Tells mpirun which processes the ranks are, for its reports and for debuggers. When a debugger has launched
 * the job, it first holds them at their first instruction. */
#include "mpirun/daemon/daemon.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>

static void write_process(struct vb_writer *body, uint32_t rank, pid_t pid, const char *executable)
{
    vb_write_number(body, rank);
    vb_write_number(body, (uint32_t)pid);
    vb_write_string(body, executable);
}

void process_ids_report(const struct local_job *job)
{
    const struct local_process *first = job->processes, *end = first + job->size, *process;
    struct vb_writer body = {0};

    for (process = first; process < end; process++)
        if (!process->forked || process->is_traced)
            return;
    vb_write_number(&body, job->spec.id);
    for (process = first; process < end; process++)
        write_process(
            &body, process->rank, process->pid,
            process > first && process->command == process[-1].command ? "" : process->command->executable);
    tree_send(MESSAGE_PROCESS_IDS, HEAD, &body);
}

/* A traced process stops with SIGTRAP after its exec. It is left stopped but untraced, for the debugger to
 * attach to. */
void process_ids_handle_stop(struct local_process *process, int number)
{
    if (number != SIGTRAP) {
        ptrace(PTRACE_CONT, process->pid, NULL, (void *)(uintptr_t)number);
        return;
    }
    kill(process->pid, SIGSTOP);
    ptrace(PTRACE_DETACH, process->pid, NULL, NULL);
    process->is_traced = false;
    process_ids_report(process->job);
}

/* Usually it is the process and the executable that mpirun knows of already. */
void process_ids_introduce(struct local_process *process, struct mpi_process mpi)
{
    char *link = format_string("/proc/%d/exe", mpi.pid), executable[PATH_MAX] = "";
    const char *started = is_attached ? "" : process->command->executable;
    struct vb_writer body = {0};

    process->mpi = mpi;
    bool is_known = readlink(link, executable, sizeof executable - 1) > 0;
    free(link);
    if (!process->forked ||
        (mpi.pid == process->pid && (!is_known || !strcmp(basename(executable), basename(started)))))
        return;
    vb_write_number(&body, process->job->spec.id);
    write_process(&body, process->rank, mpi.pid, is_known ? executable : started);
    tree_send(MESSAGE_PROCESS_IDS, HEAD, &body);
}
