/* Decides what a failure ends: the call that was spawning the job, or the job and all that are connected to
 * it. */
#include "mpirun/head/head.h"

#include "pmi/protocol/requests.h"

#include <signal.h>
#include <stdlib.h>

/* How long a decision may wait. It is less than the second after which ranks report a lost peer. */
enum { DECISION_MILLISECONDS = 800 };

static void on_grace_over(EVENT_PARAMETERS)
{
    const struct head_job *job = job_of_timer(argument);

    if (job)
        TREE_SEND(MESSAGE_KILL_JOB, EVERY_DAEMON, job->spec.id, SIGKILL);
}

/* `reason` is for a rank that still waits for the job to start. */
static void cancel(struct head_job *job, int signal_number, const char *reason)
{
    job->cancelled = true;
    if (job->launched) {
        TREE_SEND(MESSAGE_KILL_JOB, EVERY_DAEMON, job->spec.id, (uint32_t)signal_number);
        job_after(job, KILL_MILLISECONDS, on_grace_over);
    } else {
        launch_cancel(job);
    }
    if (job->spawner.node != HEAD)
        requests_answer(job->spawner, VB_ERR_SPAWN, reason);
    connections_forget(job);
}

/* No job outlives a singleton, which is job 0. */
static bool unmarked_job_runs(void)
{
    if (head.options->serves_singleton)
        return !job_with_id(0)->marked;
    vb_list_for_each (link, &head.jobs)
        if (!job_of(link)->marked && !job_of(link)->cancelled && job_of(link)->running > 0)
            return true;
    return false;
}

static void end_marked_jobs(struct failure failure)
{
    if (!unmarked_job_runs()) {
        head_end(failure.exit_status, failure.text);
        return;
    }
    output_print(format_string("%s. Jobs that are not connected to it go on", failure.text));
    if (head.exit_status == 0)
        head.exit_status = failure.exit_status;
    vb_list_for_each (link, &head.jobs)
        if (job_of(link)->marked && !job_of(link)->cancelled)
            cancel(job_of(link), SIGTERM, failure.text);
    free(failure.text);
}

/* There are two reasons to wait. A rank can return from MPI_Comm_disconnect and fail before the other ranks
 * have reported that they disconnected too. And when all ranks finalize and then return an error, one of them
 * may still have to print why. */
static void decide(struct head_job *job)
{
    struct failure failure = job->failure;
    bool disconnecting = connections_mark(job);

    if (!job->cancelled && !failure.overdue &&
        (disconnecting || (failure.after_finalize && job->running > 0)))
        return;
    job->failure.text = NULL;
    if (job->cancelled)
        free(failure.text);
    else
        end_marked_jobs(failure);
}

void failures_decide(void)
{
    vb_list_for_each (link, &head.jobs)
        if (job_of(link)->failure.text)
            decide(job_of(link));
}

static void on_overdue(EVENT_PARAMETERS)
{
    struct head_job *job = job_of_timer(argument);

    if (job) {
        job->failure.overdue = true;
        jobs_update();
    }
}

/* Only a job's first failure is reported. Later ones are most likely its consequences, or caused by our
 * signals. */
void job_fail(struct head_job *job, int exit_status, char *text)
{
    if (job->cancelled || job->failure.text || head.ending) {
        free(text);
    } else if (job->spawner.node != HEAD) {
        cancel(job, SIGKILL, text);
        free(text);
    } else {
        job->failure.text = text;
        job->failure.exit_status = exit_status;
        job_after(job, DECISION_MILLISECONDS, on_overdue);
        decide(job);
    }
}
