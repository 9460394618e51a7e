/* mpirun's part of fault tolerance: it decides which ends of ranks are deaths, puts those in the one order
 * that all ranks see (pmi/deaths.h), reports them, and has ranks killed at their peers' request. */
#include "mpirun/head/head.h"

#include "pmi/protocol/death_log.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

static struct vb_writer entries; /* as in MESSAGE_DEATHS */
static size_t sent_length;
static uint32_t death_count;
static uint64_t *past_jobs; /* their ids in the library */
static size_t past_job_count;

static void send_entries(uint32_t to, size_t start, size_t end)
{
    struct vb_writer body = {0};

    if (start == end)
        return;
    vb_write_raw(&body, entries.bytes + start, end - start);
    tree_send(MESSAGE_DEATHS, to, &body);
}

void deaths_flush(void)
{
    send_entries(EVERY_DAEMON, sent_length, entries.length);
    sent_length = entries.length;
}

void deaths_send_log(uint32_t node)
{
    send_entries(node, 0, sent_length);
}

static void on_next_turn(EVENT_PARAMETERS)
{
    deaths_flush();
}

/* The deaths of one turn of the loop go out together. When all jobs are ending, news of a death would only
 * make the other ranks report errors. */
static void add_to_log(struct head_job *job, uint32_t rank)
{
    job->ranks[rank].is_dead = true;
    if (head.ending || job->ranks[rank].has_left)
        return;
    if (death_count++ == VB_DEATHS_MAX) {
        head_end(EXIT_FAILURE, format_string("more ranks have died than the limit of %d", VB_DEATHS_MAX));
        return;
    }
    if (entries.length == sent_length)
        loop_post(on_next_turn, NULL);
    vb_write_number(&entries, (uint32_t)job->mpi_id);
    vb_write_number(&entries, (uint32_t)(job->mpi_id >> 32));
    vb_write_number(&entries, rank);
}

/* A rank that has only closed its sessions may open another, so its peers may still count on it. Unless it
 * is killed or fails, it is taken to have finished. */
void deaths_note_end(struct head_job *job, uint32_t rank, bool has_failed)
{
    const struct rank *it = &job->ranks[rank];

    if (!it->is_dead && (it->state != RANK_FINALIZED || it->kill_report || (has_failed && !job->has_fenced)))
        add_to_log(job, rank);
}

static bool is_reported(const struct head_job *job)
{
    return !head.ending && !head.signal && !job->cancelled && !job->failure.text;
}

/* Every rank of a program that does not use MPI exits before MPI_Init. */
static bool may_be_no_mpi_program(const struct head_job *job, int wait_status)
{
    return wait_status == 0 && job->initialized == 0 && !is_attached;
}

void deaths_count(struct head_job *job, uint32_t rank)
{
    if (job->first_death_status == 0)
        job->first_death_status = job->ranks[rank].exit_status ? job->ranks[rank].exit_status : EXIT_FAILURE;
    job->dead_count++;
}

void deaths_report(struct head_job *job, uint32_t rank, uint32_t pid, int wait_status)
{
    const struct rank *it = &job->ranks[rank];

    if (may_be_no_mpi_program(job, wait_status)) {
        job->exited_before_init = rank;
        return;
    }
    deaths_count(job, rank);
    bool has_died_of_kill =
        it->is_killed && (is_attached || (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGKILL));
    if (is_reported(job))
        output_print(has_died_of_kill ? copy_string(it->kill_report)
                                      : job_describe_exit(job, rank, pid, wait_status));
}

void deaths_report_early_exits(struct head_job *job)
{
    if (job->exited_before_init == NO_RANK)
        return;
    job->exited_before_init = NO_RANK;
    for (uint32_t rank = 0; rank < job->spec.size; rank++)
        if (job->ranks[rank].exited && job->ranks[rank].exit_status == 0)
            deaths_report(job, rank, job->ranks[rank].pid, 0);
}

/* The first death's status, while no job has had a survivor. */
static int extinction_status;
static bool has_survivor;

void deaths_forget_job(struct head_job *job)
{
    past_jobs = grow(past_jobs, past_job_count, sizeof *past_jobs);
    past_jobs[past_job_count++] = job->mpi_id;
    for (uint32_t rank = 0; job->ranks && rank < job->spec.size; rank++)
        free(job->ranks[rank].kill_report);
    free(job->fenced_nodes);
    if (!job->launched || job->cancelled)
        return;
    has_survivor |= job->dead_count < job->spec.size;
    if (extinction_status == 0)
        extinction_status = job->first_death_status;
}

int deaths_extinction_status(void)
{
    return has_survivor ? 0 : extinction_status;
}

bool deaths_node_reaches_fence(struct head_job *job, uint32_t node)
{
    if (!job->fenced_nodes)
        job->fenced_nodes = allocate(HOSTS_MAX / 8 + 1, 1);
    bool is_new = !(job->fenced_nodes[node / 8] >> node % 8 & 1);

    job->fenced_nodes[node / 8] |= (uint8_t)(1 << node % 8);
    return is_new;
}

static struct head_job *job_with_mpi_id(uint64_t id)
{
    vb_list_for_each (link, &head.jobs)
        if (job_of(link)->mpi_id == id && job_of(link)->launched)
            return job_of(link);
    return NULL;
}

static const char *fate_in_past_job(uint64_t id)
{
    for (size_t i = 0; i < past_job_count; i++)
        if (past_jobs[i] == id)
            return VB_FATE_LEFT;
    return VB_FATE_UNKNOWN;
}

static const char *kill_rank(struct head_job *job, uint32_t rank, char *cause)
{
    struct rank *it = &job->ranks[rank];

    if (!it->is_dead && !it->kill_report)
        it->has_left |= it->exited || job->has_fenced;
    if (it->has_left || it->is_dead || it->kill_report) {
        free(cause);
        return it->has_left ? VB_FATE_LEFT : VB_FATE_DYING;
    }
    it->kill_report = cause;
    TREE_SEND(MESSAGE_KILL_RANK, job->spec.nodes[rank], job->spec.id, rank);
    return VB_FATE_DYING;
}

static char *describe_kill(const struct head_job *job, uint32_t rank, const struct head_job *asker_job,
                           uint32_t asker, const char *cause)
{
    struct vb_writer text = {0};

    if (job == asker_job && rank == asker) {
        text_append(&text, "%s has ended itself: %s", job_name_rank(job, rank), cause);
    } else {
        text_append(&text, "killed %s", job_name_rank(job, rank));
        text_append(&text, " at the request of %s: %s", job_name_rank(asker_job, asker), cause);
    }
    return (char *)text.bytes;
}

/* A rank that is being killed gets no answer and no wish. So of two that suspect each other, one survives. */
bool deaths_serve_kill(struct head_job *job, uint32_t rank, struct vb_reader *request,
                       struct requester requester)
{
    uint64_t low = vb_read_number(request), id = (uint64_t)vb_read_number(request) << 32 | low;
    struct head_job *target_job = job_with_mpi_id(id);
    uint32_t target = vb_read_below(request, target_job ? target_job->spec.size : RANKS_MAX);
    const char *cause = vb_read_string(request);

    if (request->failed || !tree.is_fault_tolerant)
        return false;
    if (job->ranks[rank].kill_report || job->ranks[rank].is_dead)
        return true;
    const char *fate =
        target_job ? kill_rank(target_job, target, describe_kill(target_job, target, job, rank, cause))
                   : fate_in_past_job(id);
    deaths_flush();
    requests_answer(requester, VB_OK, fate);
    return true;
}
