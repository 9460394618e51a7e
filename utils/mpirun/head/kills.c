/* Has ranks killed at their peers' request. The target's daemon is first asked whether it still runs, since
 * most requests are for a rank that has just died, and those say nothing about the network. */
#include "mpirun/head/head.h"

#include <stdlib.h>

static uint64_t *past_jobs; /* their ids in the library */
static size_t past_job_count;

void kills_forget_job(struct head_job *job)
{
    past_jobs = grow(past_jobs, past_job_count, sizeof *past_jobs);
    past_jobs[past_job_count++] = job->mpi_id;
    for (uint32_t rank = 0; job->ranks && rank < job->spec.size; rank++)
        free(job->ranks[rank].kill_report);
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

static bool is_dead_or_dying(const struct rank *rank)
{
    return rank->is_dead || rank->kill_report;
}

/* MPI_Finalize passes the fence even while a session is open, so the fence alone does not show that a rank
 * has left. */
static const char *fate_of(struct head_job *job, uint32_t rank)
{
    struct rank *it = &job->ranks[rank];

    if (!is_dead_or_dying(it) && it->open_requests == 0)
        it->has_left |= it->exited || (job->has_fenced && it->state == RANK_FINALIZED);
    return it->has_left ? VB_FATE_LEFT : VB_FATE_DYING;
}

/* The requests of a rank that is being killed are ignored. So of two that accuse each other, one survives. */
bool kills_serve_request(struct head_job *job, uint32_t rank, struct vb_reader *request,
                         struct requester requester)
{
    uint64_t low = vb_read_number(request), id = (uint64_t)vb_read_number(request) << 32 | low;
    struct head_job *target_job = job_with_mpi_id(id);
    uint32_t target = vb_read_below(request, target_job ? target_job->spec.size : RANKS_MAX);
    const char *cause = vb_read_string(request);
    bool is_accusation = vb_read_number(request);

    if (request->failed || !tree.is_fault_tolerant)
        return false;
    if (is_dead_or_dying(&job->ranks[rank]))
        return true;
    const char *fate = target_job ? fate_of(target_job, target) : fate_in_past_job(id);
    if (target_job && !target_job->ranks[target].has_left && !is_dead_or_dying(&target_job->ranks[target])) {
        struct vb_writer check = {0};

        target_job->ranks[target].open_requests++;
        vb_write_number(&check, target_job->spec.id);
        vb_write_number(&check, target);
        vb_write_number(&check, job->spec.id);
        vb_write_number(&check, rank);
        vb_write_number(&check, is_accusation);
        vb_write_string(&check, cause);
        tree_send(MESSAGE_CHECK_RANK, target_job->spec.nodes[target], &check);
    }
    deaths_flush();
    requests_answer(requester, VB_OK, fate);
    return true;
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

/* Takes over the report. */
static void kill_rank(struct head_job *job, uint32_t rank, char *report)
{
    job->ranks[rank].kill_report = report;
    TREE_SEND(MESSAGE_KILL_RANK, job->spec.nodes[rank], job->spec.id, rank);
}

/* A node that cannot reach running ranks on two others has more likely lost its own network, and would have
 * all its peers killed in turn. Records the first of them. */
static bool accuses_second_node(struct node *accuser, uint32_t accused)
{
    if (accused == accuser->id)
        return false;
    if (!accuser->accused_node)
        accuser->accused_node = accused;
    return accuser->accused_node != accused;
}

bool kills_handle_running(struct head_job *job, uint32_t rank, struct vb_reader *body)
{
    uint32_t asker;
    struct head_job *asker_job = job_read_rank(body, &asker);
    bool is_accusation = vb_read_number(body);
    const char *cause = vb_read_string(body);

    if (body->failed || job->ranks[rank].open_requests == 0)
        return false;
    job->ranks[rank].open_requests--;
    if (!asker_job || is_dead_or_dying(&asker_job->ranks[asker]) || is_dead_or_dying(&job->ranks[rank]))
        return true;
    struct node *asker_node = node_at(asker_job->spec.nodes[asker]);
    if (is_accusation && accuses_second_node(asker_node, job->spec.nodes[rank]))
        kill_rank(asker_job, asker,
                  format_string("killed %s, as its node can reach neither %s nor %s: %s",
                                job_name_rank(asker_job, asker), node_at(asker_node->accused_node)->name,
                                node_at(job->spec.nodes[rank])->name, cause));
    else
        kill_rank(job, rank, describe_kill(job, rank, asker_job, asker, cause));
    return true;
}
