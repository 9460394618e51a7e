/* Reports the deaths of a fault-tolerant job, and gives mpirun a status if no rank survives. */
#include "mpirun/head/head.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

static int first_death_status;
static bool has_survivor;

static bool is_reported(const struct head_job *job)
{
    return !head.ending && !head.signal && !job->cancelled && !job->failure.text;
}

/* Every rank of a program that does not use MPI exits before MPI_Init. */
static bool may_be_no_mpi_program(const struct head_job *job, int wait_status)
{
    return wait_status == 0 && job->initialized == 0 && !is_attached;
}

void survivors_count_death(struct head_job *job, uint32_t rank)
{
    if (job->first_death_status == 0)
        job->first_death_status = job->ranks[rank].exit_status ? job->ranks[rank].exit_status : EXIT_FAILURE;
    job->dead_count++;
}

void survivors_report_death(struct head_job *job, uint32_t rank, uint32_t pid, int wait_status)
{
    const struct rank *it = &job->ranks[rank];

    if (may_be_no_mpi_program(job, wait_status)) {
        job->exited_before_init = rank;
        return;
    }
    survivors_count_death(job, rank);
    bool has_died_of_kill =
        it->is_killed && (is_attached || (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGKILL));
    if (is_reported(job))
        output_print(has_died_of_kill ? copy_string(it->kill_report)
                                      : job_describe_exit(job, rank, pid, wait_status));
}

void survivors_report_early_exits(struct head_job *job)
{
    if (job->exited_before_init == NO_RANK)
        return;
    job->exited_before_init = NO_RANK;
    for (uint32_t rank = 0; rank < job->spec.size; rank++)
        if (job->ranks[rank].exited && job->ranks[rank].exit_status == 0)
            survivors_report_death(job, rank, job->ranks[rank].pid, 0);
}

void survivors_count_job(const struct head_job *job)
{
    if (!job->launched || job->cancelled)
        return;
    has_survivor |= job->dead_count < job->spec.size;
    if (first_death_status == 0)
        first_death_status = job->first_death_status;
}

int survivors_exit_status(void)
{
    return has_survivor ? 0 : first_death_status;
}
