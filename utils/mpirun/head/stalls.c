/* Collects stall reports, in which ranks say what they wait for. A rank answers only while it waits in an MPI
 * call, so one that does not answer is outside MPI. A round has three phases:
 *
 * 1. The ranks are asked, until every one between MPI_Init and MPI_Finalize has answered, or none has for a
 *    second.
 * 2. The daemons are asked for the stacks of the others, until all have come, or none has for some seconds.
 * 3. The stacks' source lines are looked up. */
#include "mpirun/head/head.h"

#include "base/clock.h"
#include "mpirun/head/stack_groups.h"
#include "pmi/protocol/requests.h"

#include <stdlib.h>

static const struct timeval quiet_time = {.tv_sec = VB_REPORT_MILLISECONDS / 1000};
static const struct timeval stacks_quiet_time = {.tv_sec = 3};

static struct {
    enum { BETWEEN_ROUNDS, ASKING_RANKS, ASKING_DAEMONS, LOOKING_UP } phase;
    enum stall_cause cause;
    struct vb_writer text;
    struct stack_groups stacks;
    void (*then)(void);
    struct event *timer;
    uint32_t missing;
    uint64_t ended; /* when the last round ended */
} collection;

static void forget(struct rank *rank)
{
    if (!rank->stall)
        return;
    free(rank->stall->call);
    free(rank->stall->awaited);
    free(rank->stall->unmatched);
    free(rank->stall->ranks);
    free(rank->stall);
    rank->stall = NULL;
}

void stalls_forget(struct head_job *job)
{
    for (uint32_t rank = 0; job->launched && rank < job->spec.size; rank++)
        forget(&job->ranks[rank]);
}

static void on_printed(void)
{
    void (*then)(void) = collection.then;

    collection.phase = BETWEEN_ROUNDS;
    collection.then = NULL;
    collection.ended = vb_nanoseconds();
    if (then)
        then();
}

void stalls_flush(void)
{
    if (collection.phase != ASKING_DAEMONS)
        return;
    event_free(collection.timer);
    collection.phase = LOOKING_UP;
    stack_groups_print(&collection.stacks, (char *)collection.text.bytes, on_printed);
}

static void request_stacks(const struct head_job *job)
{
    struct vb_writer *requests = allocate(head.node_count + 1, sizeof *requests);

    for (uint32_t rank = 0; rank < job->spec.size; rank++) {
        const struct rank *it = &job->ranks[rank];

        if (it->stall || it->exited || it->is_dead || !it->pid)
            continue;
        struct vb_writer *request = &requests[job->spec.nodes[rank]];
        if (request->length == 0) {
            vb_write_number(request, job->spec.id);
            vb_write_number(request, collection.cause == STALLS_ASKED_FOR);
        }
        vb_write_number(request, rank);
        collection.missing++;
    }
    for (uint32_t node = 1; node <= head.node_count; node++)
        if (requests[node].length > 0)
            tree_send(MESSAGE_REQUEST_STACKS, node, &requests[node]);
    free(requests);
}

static void on_phase_over(EVENT_PARAMETERS)
{
    if (collection.phase == ASKING_DAEMONS) {
        stalls_flush();
        return;
    }
    collection.phase = ASKING_DAEMONS;
    collection.missing = 0;
    vb_list_for_each (link, &head.jobs) {
        if (job_of(link)->running > 0) {
            explain_stalls(job_of(link), &collection.text);
            request_stacks(job_of(link));
        }
        stalls_forget(job_of(link));
    }
    char *late = nodes_describe_late();
    if (late)
        text_append(&collection.text, "\n  %s", late);
    free(late);
    event_add(collection.timer, &stacks_quiet_time);
    if (collection.missing == 0)
        stalls_flush();
}

void stalls_collect(char *heading, enum stall_cause cause, void (*then)(void))
{
    if (then)
        collection.then = then;
    if (collection.phase != BETWEEN_ROUNDS) {
        free(heading);
        return;
    }
    collection.phase = ASKING_RANKS;
    collection.cause = cause;
    collection.text = (struct vb_writer){0};
    text_append(&collection.text, "%s", heading);
    free(heading);
    collection.missing = 0;
    vb_list_for_each (link, &head.jobs) {
        const struct head_job *job = job_of(link);

        for (uint32_t rank = 0; job->launched && rank < job->spec.size; rank++)
            collection.missing += job->ranks[rank].state == RANK_IN_MPI && !job->ranks[rank].exited &&
                                  !job->ranks[rank].is_dead;
    }
    collection.timer = loop_watch(-1, 0, on_phase_over, NULL);
    event_add(collection.timer, &quiet_time);
    tree_send(MESSAGE_REQUEST_STALL_REPORTS, EVERY_DAEMON, NULL);
    if (collection.missing == 0)
        event_active(collection.timer, EV_TIMEOUT, 0);
}

bool stalls_handle_stack(struct head_job *job, uint32_t rank, struct vb_reader *body)
{
    if (collection.phase != ASKING_DAEMONS)
        return true;
    stack_groups_add_waiting(&collection.stacks, job, rank, NULL, body);
    event_add(collection.timer, &stacks_quiet_time);
    if (--collection.missing == 0)
        stalls_flush();
    return !body->failed;
}

struct stall *stalls_read(struct vb_reader *report, uint32_t job_size)
{
    struct stall *stall = allocate(1, sizeof *stall);

    stall->seconds = vb_read_number(report);
    stall->call = copy_string(vb_read_string(report));
    stall->awaited = copy_string(vb_read_string(report));
    stall->unmatched = copy_string(vb_read_string(report));
    stall->rank_count = vb_read_count(report);
    stall->ranks = allocate(stall->rank_count, sizeof *stall->ranks);
    for (uint32_t i = 0; i < stall->rank_count; i++)
        stall->ranks[i] = vb_read_below(report, job_size);
    return stall;
}

/* A report that nobody asked for comes from VERBENA_STALL. It starts a round, unless the last round ended
 * after the wait began and so has shown it already. */
bool stalls_handle_report(struct head_job *job, uint32_t rank, struct vb_reader *report)
{
    bool asked = vb_read_number(report);
    struct rank incoming = {.stall = stalls_read(report, job->spec.size)};
    uint64_t waited = ((uint64_t)incoming.stall->seconds + 1) * VB_SECOND;

    if (!report->failed && !asked && collection.phase == BETWEEN_ROUNDS &&
        (!collection.ended || vb_nanoseconds() - collection.ended > waited))
        stalls_collect(format_string("%s has been in %s for %u s", job_name_rank(job, rank),
                                     incoming.stall->call, incoming.stall->seconds),
                       STALLS_UNASKED, NULL);
    if (report->failed || collection.phase != ASKING_RANKS) {
        forget(&incoming);
        return !report->failed;
    }
    if (asked && collection.missing > 0)
        event_add(collection.timer, &quiet_time);
    if (!job->ranks[rank].stall && collection.missing > 0 && --collection.missing == 0)
        event_active(collection.timer, EV_TIMEOUT, 0);
    if (!job->ranks[rank].stall)
        stack_groups_add_waiting(&collection.stacks, job, rank, incoming.stall->call, report);
    forget(&job->ranks[rank]);
    job->ranks[rank].stall = incoming.stall;
    return true;
}
