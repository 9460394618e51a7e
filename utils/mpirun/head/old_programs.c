/* A program that is linked statically to a release without fault tolerance never reads the log of deaths, and
 * would wait for the dead for ever. So a death ends its job. */
#include "mpirun/head/head.h"

#include <stdlib.h>

static bool has_rank_in_mpi(const struct head_job *job)
{
    for (uint32_t rank = 0; rank < job->spec.size; rank++)
        if (job->ranks[rank].state == RANK_IN_MPI && !job->ranks[rank].exited && !job->ranks[rank].is_dead)
            return true;
    return false;
}

/* Other programs ask for the log just after they have joined, so they are given some seconds for that. */
static void on_second(EVENT_PARAMETERS)
{
    struct head_job *job = job_of_timer(argument);

    if (!job || job->watches_log)
        return;
    job->unwatched_seconds = has_rank_in_mpi(job) ? job->unwatched_seconds + 1 : 0;
    if (job->unwatched_seconds <= tree_slow_start_seconds())
        job_after(job, 1000, on_second);
    else
        job_fail(job, job->first_death_status ? job->first_death_status : EXIT_FAILURE,
                 format_string("%s cannot outlive a rank: it is linked to an MPI library without fault "
                               "tolerance. Link it again with this release",
                               job->spec.programs->arguments.items[0]));
}

void old_programs_note_death(struct head_job *job)
{
    connections_mark(job);
    vb_list_for_each (link, &head.jobs) {
        struct head_job *affected = job_of(link);

        if (affected->marked && affected->launched && !affected->watches_log && !affected->has_met_death) {
            affected->has_met_death = true;
            job_after(affected, 1000, on_second);
        }
    }
}
