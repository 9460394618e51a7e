/* Starts a job's ranks on this node, without ever blocking the loop on a file system. The job is registered
 * with PMIx at once, so that other nodes' requests for its data wait there. A worker then prepares the
 * commands, and the loop forks the ranks. Each makes its own output files, enters its directory and execs. */
#include "mpirun/daemon/daemon.h"

#include "base/topology.h"
#include "mpirun/job/placement.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct worker preparer = WORKER("vb-prepare");

static void end_start(struct local_job *job, int wait_status)
{
    job->starting = false;
    for (struct local_process *process = job->processes; process < job->processes + job->size; process++) {
        if (process->input >= 0)
            close(process->input);
        process->input = -1;
    }
    local_job_report_unstarted(job, wait_status);
}

static void fail_start(struct local_job *job)
{
    local_job_report_cannot_start(job, vb_failure_status(), copy_string(vb_failure_text()));
    end_start(job, 0);
}

static void prepare_commands(struct task *task)
{
    struct local_job *job = vb_container_of(task, struct local_job, preparation);
    vb_status status = VB_OK;

    vb_failure_clear();
    for (uint32_t i = 0; status == VB_OK && i < job->size; i++) {
        const struct local_process *process = &job->processes[i];

        if (!process->command->executable)
            status =
                command_prepare(process->command, &job->spec, spec_program_of(&job->spec, process->rank));
    }
    job->preparation_failure = vb_failure_save();
}

/* Another job may have taken descriptors meanwhile, so the limit is checked again. */
static void on_prepared(struct task *task)
{
    struct local_job *job = vb_container_of(task, struct local_job, preparation);

    job->preparing = false;
    if (job->forgotten) {
        local_job_free(job);
        return;
    }
    if (!job->starting)
        return;
    for (size_t i = 0; i < job->spec.program_count; i++)
        if (job->commands[i].shm_directory)
            daemon_watch_shm_directory(job->commands[i].shm_directory);
    vb_failure_restore(&job->preparation_failure);
    if (vb_failure_status() != VB_OK || limits_check_files(job) != VB_OK ||
        bind_and_start_ranks(job) != VB_OK)
        fail_start(job);
    else
        end_start(job, 0);
    process_ids_report(job);
    foreign_mpi_watch(job);
    if (job->stopped)
        local_jobs_signal(job, SIGTSTP);
}

/* The caller frees it. NULL if every rank has got as far as its exec. */
static char *awaited_path(const struct local_job *job)
{
    if (job->starting)
        return command_awaited_path();
    for (uint32_t i = 0; i < job->size; i++)
        if (process_is_before_exec(&job->processes[i]))
            return process_current_path(&job->processes[i]);
    return NULL;
}

static void on_slow(EVENT_PARAMETERS)
{
    const struct local_job *job = local_job_with_id((uint32_t)(uintptr_t)argument);
    char *path = job ? awaited_path(job) : NULL;
    struct vb_writer body = {0};

    if (!path)
        return;
    vb_write_number(&body, job->spec.id);
    vb_write_string(&body, path);
    tree_send(MESSAGE_SLOW_START, HEAD, &body);
    free(path);
}

static uint32_t ranks_per_cpu(const struct local_job *job)
{
    size_t cpus = vb_min(resources_of(node_topology).count[LEVEL_HWTHREAD], vb_cpu_quota());
    size_t ranks = tree.simulated_hosts ? job->spec.total_ranks : local_jobs_running_ranks();

    return (uint32_t)((ranks + cpus - 1) / cpus);
}

/* mpirun's input follows the job at once, so its pipes are made now. */
void start_begin(struct local_job *job)
{
    const struct job_spec *spec = &job->spec;

    job->starting = true;
    if (limits_check_files(job) != VB_OK || server_register(job, ranks_per_cpu(job)) != VB_OK) {
        fail_start(job);
        return;
    }
    if (is_attached) {
        attach_await_ranks(job);
        return;
    }
    for (uint32_t i = 0; i < job->size; i++)
        if (spec_gives_input_to(spec, job->processes[i].rank))
            job->processes[i].input = stdin_open();
    job->preparing = true;
    job->preparation = (struct task){.run = prepare_commands, .done = on_prepared};
    worker_submit(&preparer, &job->preparation);
    loop_after(tree_slow_start_seconds() * (uint64_t)1000, on_slow, (void *)(uintptr_t)spec->id);
}

/* A signal that ends ranks ends these before they exist. USR1 and USR2 are meant for a program's handlers,
 * and are dropped. */
void start_handle_signal(struct local_job *job, int number)
{
    if (number == SIGTSTP || number == SIGCONT)
        job->stopped = number == SIGTSTP;
    else if (number != SIGUSR1 && number != SIGUSR2)
        end_start(job, W_EXITCODE(0, number));
}
