/* Prints stacks for the ranks of another launcher (pmi/protocol/stacks.h): that of one which is failing, or a
 * stall report on all those of this node. */
#include "mpirun/head/head.h"

#include "base/clock.h"
#include "base/debug/stack.h"
#include "base/message.h"
#include "mpirun/head/stack_groups.h"
#include "mpirun/inspect.h"
#include "pmi/protocol/stream.h"
#include "pmi/protocol/time_limit.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { ANSWER_MAX = 32 * VB_KIB };

struct local_rank {
    uint32_t rank;
    int connection; /* -1 if it does not listen */
    struct mpi_process process;
};

/* In one write, so that the texts of different nodes do not mix. */
static int print(struct vb_writer *text)
{
    text_append(text, "\n");
    bool is_whole = write(STDERR_FILENO, text->bytes, text->length) == (ssize_t)text->length;

    free(text->bytes);
    return is_whole ? EXIT_SUCCESS : EXIT_FAILURE;
}

int print_stack(const char *heading, const char *stack, const char *details)
{
    struct vb_writer text = {0};
    char lines[VB_STACK_TEXT_MAX];

    vb_stack_describe(stack, true, lines);
    text_append(&text, "%s", heading);
    append_stack(&text, lines, details);
    return print(&text);
}

/* The reader has failed if nothing has come by the deadline. It is valid until the next call. */
static struct vb_reader receive(int connection, uint64_t deadline)
{
    static uint8_t bytes[ANSWER_MAX];
    uint64_t now = vb_nanoseconds();

    if (connection >= 0 && now < deadline)
        poll(&(struct pollfd){connection, POLLIN, 0}, 1, (int)((deadline - now) / VB_MILLISECOND));
    ssize_t length = connection >= 0 ? recv(connection, bytes, sizeof bytes, MSG_DONTWAIT) : 0;
    return (struct vb_reader){bytes, length > 0 ? (size_t)length : 0, length <= 0};
}

static void call(struct head_job *job, struct local_rank *it)
{
    job->ranks[it->rank].state = RANK_ABSENT;
    if ((it->connection = vb_node_connect(job->mpi_id, it->rank)) < 0)
        return;
    vb_send_all(it->connection, &(uint8_t){VB_NODE_DESCRIBE}, 1);
    it->process.pid = vb_node_peer(it->connection);
    job->ranks[it->rank] = (struct rank){.state = RANK_IN_MPI, .pid = (uint32_t)it->process.pid};
}

static void collect(struct head_job *job, struct local_rank *it, struct stack_groups *stacks,
                    uint64_t deadline)
{
    struct rank *rank = &job->ranks[it->rank];
    struct vb_reader answer = receive(it->connection, deadline);

    it->process.thread = vb_mpi_thread_read(&answer);
    if (vb_read_number(&answer))
        rank->state = RANK_FINALIZED;
    answer = receive(it->connection, deadline);
    if (vb_read_number(&answer) != VB_REQUEST_STALL || !vb_read_number(&answer))
        return;
    rank->stall = stalls_read(&answer, job->spec.size);
    stack_groups_add_waiting(stacks, job, it->rank, rank->stall->call, &answer);
}

static void inspect(const struct head_job *job, const struct local_rank *it, struct stack_groups *stacks,
                    bool may_interrupt)
{
    struct vb_writer result = {0};

    inspect_process(it->process, may_interrupt, &result);
    struct vb_reader reader = vb_reader_of(result.bytes, result.length);
    stack_groups_add_waiting(stacks, job, it->rank, NULL, &reader);
    free(result.bytes);
}

/* Makes the job look like one of mpirun's own, on one node. */
static void describe_job(struct head_job *job, uint32_t size, char *host)
{
    static struct node node = {.id = 1}, *nodes[] = {&node};

    node.name = host;
    head.nodes = nodes;
    head.node_count = 1;
    job->spec.size = size;
    job->spec.nodes = allocate(size, sizeof *job->spec.nodes);
    job->ranks = allocate(size, sizeof *job->ranks);
    for (uint32_t rank = 0; rank < size; rank++) {
        job->spec.nodes[rank] = node.id;
        job->ranks[rank].state = RANK_ELSEWHERE;
    }
}

static size_t parse_ranks(const char *list, uint32_t size, struct local_rank **ranks)
{
    size_t count = 0;

    for (char *end;; list = end + 1) {
        unsigned long rank = strtoul(list, &end, 10);

        if (end == list || rank >= size)
            vb_fatal("%s is for Verbena's library, which gives it a list of ranks", VB_REPORT_NODE_OPTION);
        *ranks = grow(*ranks, count, sizeof **ranks);
        (*ranks)[count++] = (struct local_rank){.rank = (uint32_t)rank};
        if (*end != ',')
            return count;
    }
}

/* After VERBENA_STALL the ranks have said what they wait for themselves, so only the stacks are added. */
int report_node(char **arguments)
{
    static struct head_job job;
    static struct local_rank *ranks;
    unsigned long reason = strtoul(arguments[4], NULL, 10);
    struct stack_groups stacks = {0};
    struct vb_writer text = {0};
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    job.mpi_id = strtoull(arguments[0], NULL, 10);
    describe_job(&job, (uint32_t)vb_min(strtoul(arguments[1], NULL, 10), RANKS_MAX), arguments[3]);
    size_t count = parse_ranks(arguments[2], job.spec.size, &ranks);
    for (size_t i = 0; i < count; i++)
        call(&job, &ranks[i]);
    uint64_t deadline = vb_nanoseconds() + VB_REPORT_MILLISECONDS * (uint64_t)VB_MILLISECOND;
    for (size_t i = 0; i < count; i++)
        collect(&job, &ranks[i], &stacks, deadline);
    for (size_t i = 0; i < count; i++)
        if (ranks[i].connection >= 0 && !job.ranks[ranks[i].rank].stall)
            inspect(&job, &ranks[i], &stacks, reason & VB_REASON_ASKED);
    text_append(&text, "verbena: the ranks on %s: %s", arguments[3],
                reason & VB_REASON_ASKED        ? VB_QUIT_HEADING
                : reason & VB_REASON_TIME_LIMIT ? VB_TIME_LIMIT_HEADING
                                                : "one has waited too long");
    if (reason != VB_REASON_STALL)
        explain_stalls(&job, &text);
    stack_groups_append(&stacks, &text);
    return print(&text);
}
