/* Keeps the jobs that have ranks on this node, signals those ranks, and tells mpirun how they end. */
#include "mpirun/daemon/daemon.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

static struct vb_list local_jobs;
static uint32_t running; /* ranks whose exit has not been reported to mpirun */

struct local_job *local_job_with_id(uint32_t id)
{
    vb_list_for_each (link, &local_jobs)
        if (vb_container_of(link, struct local_job, link)->spec.id == id)
            return vb_container_of(link, struct local_job, link);
    return NULL;
}

struct local_job *local_job_named(const char *name)
{
    vb_list_for_each (link, &local_jobs)
        if (strcmp(vb_container_of(link, struct local_job, link)->spec.name, name) == 0)
            return vb_container_of(link, struct local_job, link);
    return NULL;
}

struct local_process *local_job_process(const struct local_job *job, uint32_t rank)
{
    for (uint32_t i = 0; i < job->size; i++)
        if (job->processes[i].rank == rank)
            return &job->processes[i];
    return NULL;
}

void local_jobs_for_each(void (*function)(struct local_job *job))
{
    vb_list_for_each (link, &local_jobs)
        function(vb_container_of(link, struct local_job, link));
}

uint32_t local_jobs_running_ranks(void)
{
    return running;
}

void local_jobs_signal(const struct local_job *only, int number)
{
    vb_list_for_each (link, &local_jobs) {
        struct local_job *job = vb_container_of(link, struct local_job, link);

        if (only && only != job)
            continue;
        if (job->starting)
            start_handle_signal(job, number);
        for (uint32_t i = 0; i < job->size; i++)
            process_signal(&job->processes[i], number);
    }
}

void local_job_kill(struct local_job *job, int number)
{
    job->killed = true;
    local_jobs_signal(job, number);
    local_jobs_signal(job, SIGCONT);
}

void local_job_forget(struct local_job *job)
{
    upcalls_forget(job);
    socket_server_forget(job);
    if (job->registered)
        server_deregister(job);
    vb_death_log_close(&job->death_log);
    for (uint32_t i = 0; i < job->size; i++)
        streams_detach(&job->processes[i]);
    vb_list_remove(&local_jobs, &job->link);
    job->forgotten = true;
    if (!job->preparing)
        local_job_free(job);
}

void local_job_free(struct local_job *job)
{
    for (size_t i = 0; i < job->spec.program_count; i++)
        command_free(&job->commands[i]);
    munmap(job->processes->progress, job->size * sizeof *job->processes->progress);
    spec_free(&job->spec);
    free(job->description.bytes);
    free(job->commands);
    free(job->processes);
    free(job);
}

void local_job_report_cannot_start(const struct local_job *job, int exit_status, char *text)
{
    struct vb_writer body = {0};

    vb_write_number(&body, job->spec.id);
    vb_write_number(&body, (uint32_t)exit_status);
    vb_write_string(&body, text);
    tree_send(MESSAGE_CANNOT_START, HEAD, &body);
    free(text);
}

void local_job_report_unstarted(const struct local_job *job, int wait_status)
{
    for (uint32_t i = 0; i < job->size; i++)
        if (!job->processes[i].forked) {
            TREE_SEND(MESSAGE_EXITED, HEAD, job->spec.id, job->processes[i].rank, 0, (uint32_t)wait_status);
            fence_count_rank(&job->processes[i]);
            running--;
        }
}

static void on_exited(EVENT_PARAMETERS)
{
    struct local_process *process = argument;

    streams_drain(process);
    process_report_start_error(process);
    TREE_SEND(MESSAGE_EXITED, HEAD, process->job->spec.id, process->rank,
              (uint32_t)(is_attached ? process->watched_pid : process->reaped_pid),
              (uint32_t)process->wait_status);
    fence_count_rank(process);
    running--;
    daemon_check_done();
}

/* PMIx's thread may already have posted an upcall about this rank, such as its finalize. Posting the exit too
 * makes mpirun see them in order. */
void local_jobs_post_exit(struct local_process *process)
{
    loop_post(on_exited, process);
}

/* If an MPI process has outlived its wrapper, the exit is reported once that has ended too. */
static void handle_exit(struct local_process *process, int status)
{
    process->reaped_pid = process->pid;
    process->wait_status = status;
    process->pid = 0;
    if (process->job->killed) /* also ends what a wrapper script has started */
        kill(-process->reaped_pid, SIGKILL);
    if (!watch_signal(process, SIGKILL))
        local_jobs_post_exit(process);
}

void local_jobs_reaped(pid_t pid, int status)
{
    vb_list_for_each (link, &local_jobs) {
        const struct local_job *job = vb_container_of(link, struct local_job, link);

        for (struct local_process *process = job->processes; process < job->processes + job->size; process++)
            if (process->pid == pid && WIFSTOPPED(status)) {
                process_ids_handle_stop(process, WSTOPSIG(status));
                return;
            } else if (process->pid == pid) {
                handle_exit(process, status);
                return;
            }
    }
}

static bool create_processes(struct local_job *job)
{
    const struct job_spec *spec = &job->spec;

    for (uint32_t rank = 0; rank < spec->size; rank++)
        job->size += spec->nodes[rank] == tree.self;
    if (job->size == 0)
        return false;
    struct start_progress *progress = allocate_shared(job->size, sizeof *progress);
    job->commands = allocate(spec->program_count, sizeof *job->commands);
    job->processes = allocate(job->size, sizeof *job->processes);
    for (uint32_t rank = 0, i = 0; rank < spec->size; rank++)
        if (spec->nodes[rank] == tree.self) {
            job->processes[i] = (struct local_process){
                .job = job,
                .command = &job->commands[spec_program_of(spec, rank) - spec->programs],
                .rank = rank,
                .input = -1,
                .progress = &progress[i]};
            i++;
        }
    return true;
}

bool local_jobs_handle_spec(struct vb_reader *body)
{
    struct local_job *job = allocate(1, sizeof *job);
    bool valid = spec_read(body, &job->spec);

    if (valid && create_processes(job)) {
        vb_list_append(&local_jobs, &job->link);
        running += job->size;
        start_begin(job);
    } else {
        spec_free(&job->spec);
        free(job);
    }
    return valid;
}
