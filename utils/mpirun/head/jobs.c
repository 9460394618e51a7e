/* Follows each rank from its start to its exit, and each job until it is over. */
#include "mpirun/head/head.h"

#include "base/settings.h"
#include "mpirun/tree/modex.h"
#include "pmi/protocol/requests.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

/* The first failure that has ended no job: one after mpirun has passed on a signal, or a survivor's. */
static int late_status;
static char *late_text;

const char *job_name_rank(const struct head_job *job, uint32_t rank)
{
    static char name[VB_HOST_MAX + 64];
    const char *host = node_at(job->spec.nodes[rank])->name;

    if (job->spec.id == 0)
        snprintf(name, sizeof name, "rank %u on %s", rank, host);
    else
        snprintf(name, sizeof name, "rank %u of spawned job %u on %s", rank, job->spec.id, host);
    return name;
}

struct head_job *job_with_id(uint32_t id)
{
    vb_list_for_each (link, &head.jobs)
        if (job_of(link)->spec.id == id)
            return job_of(link);
    return NULL;
}

void job_after(const struct head_job *job, uint64_t milliseconds, event_callback_fn function)
{
    loop_after(milliseconds, function, (void *)(uintptr_t)job->spec.id);
}

struct head_job *job_of_timer(void *argument)
{
    return job_with_id((uint32_t)(uintptr_t)argument);
}

static struct head_job *read_job(struct vb_reader *body)
{
    struct head_job *job = job_with_id(vb_read_below(body, head.job_count));

    body->failed |= job && !job->launched;
    return body->failed ? NULL : job;
}

struct head_job *job_read_rank(struct vb_reader *body, uint32_t *rank)
{
    struct head_job *job = read_job(body);

    *rank = vb_read_below(body, job ? job->spec.size : RANKS_MAX);
    return body->failed ? NULL : job;
}

void job_free(struct head_job *job)
{
    bool reports_modex = vb_settings.report & VB_REPORT_MODEX;

    if (job->launched)
        TREE_SEND(MESSAGE_FORGET_JOB, EVERY_DAEMON, job->spec.id, reports_modex);
    if (job->launched && reports_modex)
        output_print(modex_describe(job->spec.id));
    display_exit_statuses(job);
    modex_forget(job->spec.id);
    vb_list_remove(&head.jobs, &job->link);
    connections_forget(job);
    stalls_forget(job);
    if (tree.is_fault_tolerant) {
        kills_forget_job(job);
        survivors_count_job(job);
    }
    spec_free(&job->spec);
    free(job->ranks);
    free(job->first_slow_node);
    free(job->fence_data.bytes);
    free(job->fenced_nodes);
    free(job);
}

/* A job in which no rank calls MPI_Init is fine. But if some do and another exits without, they would wait
 * for it for ever. */
static void check_exit_before_init(struct head_job *job)
{
    if (job->exited_before_init != NO_RANK && (job->initialized > 0 || job->spawner.node != HEAD))
        job_fail(job, EXIT_FAILURE,
                 format_string("%s exited without calling MPI_Init, while others wait for it",
                               job_name_rank(job, job->exited_before_init)));
}

/* PMIx's fence and modex know only PMIx's clients. */
static void check_same_server(struct head_job *job, uint32_t rank, bool uses_socket)
{
    if (job->initialized > 0 && uses_socket != job->uses_socket)
        job_fail(
            job, EXIT_FAILURE,
            format_string("%s %s mpirun through PMIx, unlike other ranks. A rank in a network namespace or "
                          "under another user id cannot. Add -x VERBENA_LAUNCH_SOCKET=yes, so that none does",
                          job_name_rank(job, rank), uses_socket ? "does not reach" : "reaches"));
    job->uses_socket = uses_socket;
}

static void handle_rank_init(struct head_job *job, uint32_t rank, bool uses_socket)
{
    if (job->ranks[rank].state != RANK_STARTED) {
        job_fail(
            job, EXIT_FAILURE,
            format_string("%s has started a second MPI program. Give each program an mpirun of its own, or "
                          "set VERBENA_SINGLETON=yes for one that is to run alone",
                          job_name_rank(job, rank)));
        return;
    }
    check_same_server(job, rank, uses_socket);
    job->ranks[rank].state = RANK_IN_MPI;
    job->initialized++;
    if (tree.is_fault_tolerant)
        survivors_report_early_exits(job);
    check_exit_before_init(job);
    if (job->initialized == job->spec.size && job->spawner.node != HEAD && !job->cancelled) {
        char *id = format_string("%" PRIu64, job->mpi_id);

        requests_answer(job->spawner, VB_OK, id);
        free(id);
        job->spawner.node = HEAD;
    }
}

static int shell_status(int status)
{
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

char *job_describe_exit(const struct head_job *job, uint32_t rank, uint32_t pid, int status)
{
    if (is_attached) /* srun knows how */
        return format_string("%s has %s", job_name_rank(job, rank),
                             pid ? "ended without finalizing MPI"
                                 : "not reached MPI_Init within VERBENA_LAUNCH_TIMEOUT");
    char *ending = describe_exit(status);
    const char *hint = "";

    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        hint = ". If nobody sent that, the host may have run out of memory";
    else if (status == 0 && job->ranks[rank].state == RANK_STARTED)
        hint = " without calling MPI_Init";
    else if (status == 0)
        hint = " without calling MPI_Finalize, or with a session still open";
    char *text = format_string("%s (%s, process %u) %s%s", job_name_rank(job, rank),
                               spec_program_of(&job->spec, rank)->arguments.items[0], pid, ending, hint);
    free(ending);
    return text;
}

void jobs_update(void)
{
    bool over = !singleton_may_spawn();

    failures_decide();
    if (head.ending)
        return;
    vb_list_for_each (link, &head.jobs) {
        struct head_job *job = job_of(link);

        if (job->running > 0 || job->failure.text)
            over = false;
        else if (job->launched && !job_is_singleton(job))
            job_free(job);
    }
    if (tree.is_fault_tolerant)
        fence_release_tolerant_jobs();
    if (over && !late_status && survivors_exit_status())
        head_end(survivors_exit_status(), copy_string("no rank has survived"));
    else if (over)
        head_end(late_status, late_text);
}

/* A survivor that fails after MPI_Finalize gives mpirun its status, and ends no other rank. */
static void outlive_rank(struct head_job *job, uint32_t rank, uint32_t pid, int status)
{
    if (job->ranks[rank].is_dead) {
        survivors_report_death(job, rank, pid, status);
    } else if (status != 0 && !late_status && !job->cancelled) {
        late_status = shell_status(status);
        late_text = job_describe_exit(job, rank, pid, status);
    }
}

void job_note_exit(struct head_job *job, uint32_t rank, int exit_status)
{
    job->ranks[rank].exited = true;
    job->ranks[rank].exit_status = (uint8_t)exit_status;
    job->running--;
    node_at(job->spec.nodes[rank])->load--;
}

/* After mpirun has forwarded a terminating signal, the other ranks may be writing a checkpoint. So a failure
 * then does not kill them; the first one is kept, and reported at the end. */
static void handle_rank_exit(struct head_job *job, uint32_t rank, uint32_t pid, int status)
{
    enum rank_state state = job->ranks[rank].state;

    job_note_exit(job, rank, shell_status(status));
    if (tree.is_fault_tolerant)
        deaths_note_end(job, rank, status != 0);
    if (status != 0 && head.signal && !late_status) {
        late_status = shell_status(status);
        late_text = late_status == 128 + head.signal ? NULL : job_describe_exit(job, rank, pid, status);
    } else if (tree.is_fault_tolerant && job->spawner.node == HEAD) {
        outlive_rank(job, rank, pid, status);
    } else if (!head.signal && (status != 0 || state == RANK_IN_MPI)) {
        job->failure.after_finalize = state == RANK_FINALIZED;
        job_fail(job, status ? shell_status(status) : EXIT_FAILURE,
                 job_describe_exit(job, rank, pid, status));
    } else if (!head.signal && state == RANK_STARTED) {
        job->exited_before_init = rank;
        check_exit_before_init(job);
    }
    jobs_update();
}

static bool handle_job_message(struct tree_message *message)
{
    struct vb_reader *body = &message->body;
    struct head_job *job = read_job(body);

    if (!job)
        return !body->failed;
    if (message->type == MESSAGE_FENCE)
        return fence_handle_message(job, message->from, body);
    if (message->type == MESSAGE_PROCESS_IDS)
        return debugger_handle_process_ids(job, body);
    if (message->type == MESSAGE_SLOW_START) {
        slow_start_note(job, node_at(message->from), vb_read_string(body));
        return !body->failed;
    }
    int status = (int)vb_read_below(body, 256);
    job_fail(job, status, copy_string(vb_read_string(body)));
    return !body->failed;
}

bool jobs_handle_message(struct tree_message *message)
{
    struct vb_reader *body = &message->body;
    uint32_t rank;

    if (message->type == MESSAGE_FENCE || message->type == MESSAGE_CANNOT_START ||
        message->type == MESSAGE_SLOW_START || message->type == MESSAGE_PROCESS_IDS)
        return handle_job_message(message);
    struct head_job *job = job_read_rank(body, &rank);
    if (!job)
        return !body->failed;
    switch (message->type) {
    case MESSAGE_RANK_INIT:
        handle_rank_init(job, rank, vb_read_number(body));
        return !body->failed;
    case MESSAGE_RANK_FINALIZE:
        job->ranks[rank].state = RANK_FINALIZED;
        return true;
    case MESSAGE_MPI_ENDED:
        deaths_note_end(job, rank, false);
        return true;
    case MESSAGE_LOG_WATCHED:
        job->watches_log = true;
        return true;
    case MESSAGE_RANK_RUNS:
        return kills_handle_running(job, rank, body);
    case MESSAGE_KILLING:
        job->ranks[rank].is_killed = true;
        return true;
    case MESSAGE_STACK:
        return stalls_handle_stack(job, rank, body);
    case MESSAGE_FAILURE_STACK:
        return failure_stacks_handle_message(job, rank, body);
    case MESSAGE_ABORT: {
        int code = (int)vb_read_number(body);
        job_fail(job, code & 0xff,
                 format_string("%s aborted the job with code %d", job_name_rank(job, rank), code));
        return !body->failed;
    }
    case MESSAGE_EXITED: {
        uint32_t pid = vb_read_number(body), status = vb_read_number(body);
        if (body->failed || job->ranks[rank].exited)
            return false;
        handle_rank_exit(job, rank, pid, (int)status);
        return true;
    }
    default:
        return false;
    }
}
