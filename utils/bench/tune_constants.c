/* Measures the cost model's constants with point-to-point messages. All nodes measure at once, each against
 * one other, so the time does not grow with the job. docs/benchmarks.md has the method for each constant. */
#include "tune.h"

#include <stdlib.h>

enum { SHORT_MESSAGE = 8, BURST = 32, LONG_BURST = 256, TAG = 2 };
enum { COPIED_BYTES = 256 * KIB, LINK_BYTES = 4 * MIB, SENDER_BYTES_MIN = 128 * KIB };
enum { PROBES = 9, SAMPLES_MIN = 9, SAMPLES_MAX = 99, REPEATS_MAX = 1000 };

#define SAMPLE_SECONDS 1e-3
#define LEAST_NANOSECONDS 1e-3
/* The least part of a message's one-way time that is taken for its latency. */
#define LATENCY_SHARE_MIN 0.1
/* The link limits the message rate if each sender is this much slower among all than it is alone. */
#define SATURATION 1.5

/* What a probe gives in place of a time. */
#define NOISY (-1.0)

/* The ranks that measure. The others have MPI_COMM_NULL for `all`, and sleep. */
struct probers {
    MPI_Comm all;
    MPI_Comm sharing; /* those whose messages share a link, and whose time is that of the slowest */
    MPI_Comm pairs;
    int partner; /* in `pairs` */
    bool leads;
    double seconds; /* for each probe */
    char *buffers[2];
};

typedef void probe_step(struct probers *probers, int bytes, int messages);

/* The leader sends the messages, and gets a short reply. */
static void burst(struct probers *probers, int bytes, int messages)
{
    char *data = probers->buffers[0];

    for (int i = 0; i <= messages; i++) {
        int length = i < messages ? bytes : SHORT_MESSAGE;
        if (probers->leads == (i < messages))
            MPI_Send(data, length, MPI_CHAR, probers->partner, TAG, probers->pairs);
        else
            MPI_Recv(data, length, MPI_CHAR, probers->partner, TAG, probers->pairs, MPI_STATUS_IGNORE);
    }
}

/* Each sends what it has just received, as in a collective, so the data is never in its partner's cache. */
static void exchange(struct probers *probers, int bytes, int messages)
{
    for (int i = 0; i < messages; i++)
        MPI_Sendrecv(probers->buffers[i % 2], bytes, MPI_CHAR, probers->partner, TAG,
                     probers->buffers[1 - i % 2], bytes, MPI_CHAR, probers->partner, TAG, probers->pairs,
                     MPI_STATUS_IGNORE);
}

static void copy(struct probers *probers, int bytes, int times)
{
    for (int i = 0; i < times; i++)
        memcpy(probers->buffers[1], probers->buffers[0], (size_t)bytes);
}

static void reduce(struct probers *probers, int bytes, int times)
{
    for (int i = 0; i < times; i++)
        MPI_Reduce_local(probers->buffers[0], probers->buffers[1], bytes / (int)sizeof(double), MPI_DOUBLE,
                         MPI_SUM);
}

/* The seconds for one step: the median over the ranks, so that a few slow nodes do not count. */
static double sample(struct probers *probers, probe_step *step, int bytes, int messages, int repeats)
{
    int rank, size;

    MPI_Comm_rank(probers->all, &rank);
    MPI_Comm_size(probers->all, &size);
    double *times = allocate(rank == 0 ? (size_t)size * sizeof *times : 0);
    MPI_Barrier(probers->all);
    double start = MPI_Wtime();
    for (int i = 0; i < repeats; i++)
        step(probers, bytes, messages);
    double time = (MPI_Wtime() - start) / repeats;
    MPI_Allreduce(MPI_IN_PLACE, &time, 1, MPI_DOUBLE, MPI_MAX, probers->sharing);
    MPI_Gather(&time, 1, MPI_DOUBLE, times, 1, MPI_DOUBLE, 0, probers->all);
    if (rank == 0)
        time = percentile(times, (size_t)size, 50);
    MPI_Bcast(&time, 1, MPI_DOUBLE, 0, probers->all);
    free(times);
    return time;
}

static double sample_until_precise(struct probers *probers, probe_step *step, int bytes, int messages)
{
    double samples[SAMPLES_MAX];

    sample(probers, step, bytes, messages, 2); /* connects, and registers the buffers */
    double fitting = SAMPLE_SECONDS / sample(probers, step, bytes, messages, 2);
    double deadline = MPI_Wtime() + probers->seconds;
    for (int count = 1; count <= SAMPLES_MAX; count++) {
        samples[count - 1] =
            sample(probers, step, bytes, messages, fitting < REPEATS_MAX ? 1 + (int)fitting : REPEATS_MAX);
        double median = percentile(samples, (size_t)count, 50);
        if (count >= SAMPLES_MIN && median_is_precise(samples, count))
            return median * 1e9;
        if (count >= SAMPLES_MIN && is_past(deadline, probers->all))
            break;
    }
    return NOISY;
}

/* The nanoseconds for one step, or NOISY. */
static double probe(struct probers *probers, probe_step *step, int bytes, int messages)
{
    double nanoseconds = NOISY;

    if (probers->all != MPI_COMM_NULL) {
        for (size_t i = 0; i < LENGTH(probers->buffers); i++)
            probers->buffers[i] = allocate((size_t)bytes);
        nanoseconds = sample_until_precise(probers, step, bytes, messages);
        for (size_t i = 0; i < LENGTH(probers->buffers); i++)
            free(probers->buffers[i]);
    }
    sleeping_barrier(MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &nanoseconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return nanoseconds;
}

/* This rank's node. `usable` of its ranks can run at once, each on a CPU of its own. */
struct node {
    int rank, usable;
    bool oversubscribed; /* any node of the job */
    double probe_seconds;
};

static MPI_Comm split(bool takes_part, int color)
{
    MPI_Comm comm;

    MPI_Comm_split(MPI_COMM_WORLD, takes_part ? color : MPI_UNDEFINED, job.first_on_node, &comm);
    return comm;
}

/* Among those of one `color`, each rank is paired with one that is a `parts`th of their number away. With 0
 * parts there are no pairs. */
static struct probers probers_new(const struct node *node, bool takes_part, int color, int parts,
                                  bool share_link)
{
    struct probers probers = {.pairs = split(takes_part, color), .seconds = node->probe_seconds};

    if (takes_part && parts) {
        int rank, size;
        MPI_Comm_rank(probers.pairs, &rank);
        MPI_Comm_size(probers.pairs, &size);
        int distance = size > parts ? size / parts : 1;
        probers.leads = rank / distance % 2 == 0;
        probers.partner = probers.leads ? rank + distance : rank - distance;
        takes_part = probers.partner < size;
    }
    probers.all = split(takes_part, 0);
    probers.sharing = split(takes_part, share_link ? job.first_on_node : job.rank);
    return probers;
}

static void probers_free(struct probers *probers)
{
    MPI_Comm *comms[] = {&probers->all, &probers->sharing, &probers->pairs};

    for (size_t i = 0; i < LENGTH(comms); i++)
        if (*comms[i] != MPI_COMM_NULL)
            MPI_Comm_free(comms[i]);
}

static struct constant *find(struct constants *constants, const char *name)
{
    for (int i = 0; i < constants->count; i++)
        if (strcmp(constants->items[i].name, name) == 0)
            return &constants->items[i];
    job_abort("verbena-info knows no constant %s; is it of the same release?", name);
}

static void keep_default(struct constants *constants, const char *name, const char *why)
{
    find(constants, name)->why_default = why;
}

static void record(struct constants *constants, const char *name, bool too_noisy, double nanoseconds)
{
    struct constant *constant = find(constants, name);

    constant->too_noisy = too_noisy;
    constant->why_default = too_noisy ? "the machine was too noisy to measure it" : NULL;
    if (too_noisy)
        return;
    constant->clamped = nanoseconds > constant->most;
    constant->nanoseconds = constant->clamped                 ? constant->most
                            : nanoseconds > LEAST_NANOSECONDS ? nanoseconds
                                                              : LEAST_NANOSECONDS;
}

static double at_least(double least, double value)
{
    return value > least ? value : least;
}

/* In the model a short message takes its latency, and an overhead at each end. */
struct message_times {
    bool too_noisy;
    double one_way, interval; /* the latter between the messages of a burst */
    double overhead;
};

static struct message_times time_messages(struct probers *probers)
{
    double one = probe(probers, burst, SHORT_MESSAGE, 1), many = probe(probers, burst, SHORT_MESSAGE, BURST);
    double interval = (many - one) / (BURST - 1), most = one / 2 * (1 - LATENCY_SHARE_MIN) / 2;

    return (struct message_times){one < 0 || many < 0, one / 2, interval, interval < most ? interval : most};
}

static int greatest(int value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return value;
}

/* Partners are a quarter of a node apart. Neighbours often share a cache, and ranks half a node apart are on
 * different sockets, and most of a collective's messages are between those two. */
static void measure_inside_nodes(struct constants *constants, const struct node *node)
{
    if (greatest(node->usable) < 2) {
        const char *why = "no node has two ranks with a CPU each";
        keep_default(constants, "local_latency", why);
        keep_default(constants, "local_overhead", why);
        keep_default(constants, "copy_byte", why);
        return;
    }
    struct probers probers = probers_new(node, node->rank < node->usable, job.first_on_node, 4, false);
    struct message_times times = time_messages(&probers);
    if (node->oversubscribed)
        keep_default(constants, "local_latency", "ranks outnumber CPUs, and so yield while they wait");
    else
        record(constants, "local_latency", times.too_noisy, times.one_way - 2 * times.overhead);
    record(constants, "local_overhead", times.too_noisy, times.overhead);
    /* The model charges a rank two copies for an exchange: one of what it sends, one of what it receives. */
    double two_exchanges = probe(&probers, exchange, COPIED_BYTES, 2);
    record(constants, "copy_byte", two_exchanges < 0, two_exchanges / (4.0 * COPIED_BYTES));
    probers_free(&probers);
}

static void measure_reduction(struct constants *constants, const struct node *node)
{
    struct probers probers = probers_new(node, node->rank < node->usable, 0, 0, false);
    double copied = probe(&probers, copy, COPIED_BYTES, 1),
           reduced = probe(&probers, reduce, COPIED_BYTES, 1);

    record(constants, "reduce_byte", copied < 0 || reduced < 0, (reduced - copied) / COPIED_BYTES);
    probers_free(&probers);
}

/* The most ranks that two nodes can both use. */
static int senders_per_node(const struct node *node)
{
    int most = greatest(node->usable), nodes = node->rank == 0 && node->usable == most;

    MPI_Allreduce(MPI_IN_PLACE, &nodes, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return nodes > 1 ? most : greatest(node->usable < most ? node->usable : 0);
}

/* Returns the gap, or 0 if it is not known. */
static double measure_link(struct constants *constants, const struct node *node, struct message_times alone)
{
    int senders = senders_per_node(node),
        bytes = (int)at_least(SENDER_BYTES_MIN, (double)LINK_BYTES / senders);
    struct probers probers =
        probers_new(node, node->usable >= senders && node->rank < senders, node->rank, 2, true);
    double long_ones = probe(&probers, burst, bytes, 1);
    double short_ones = senders > 1 ? probe(&probers, burst, SHORT_MESSAGE, LONG_BURST) : 0;
    double interval = (short_ones - 2 * alone.one_way) / (LONG_BURST - 1);
    bool too_noisy = senders > 1 && (short_ones < 0 || alone.too_noisy);

    probers_free(&probers);
    record(constants, "link_byte", long_ones < 0, long_ones / bytes / senders);
    if (!too_noisy && (senders == 1 || interval < SATURATION * alone.interval)) {
        keep_default(constants, "link_gap", "a node's ranks are too few to reach its link's message rate");
        return 0;
    }
    record(constants, "link_gap", too_noisy, interval / senders);
    return too_noisy ? 0 : interval / senders;
}

static void measure_between_nodes(struct constants *constants, const struct node *node)
{
    static const char *const names[] = {"network_latency", "network_overhead", "link_gap", "link_byte"};

    if (job.nodes == 1) {
        for (size_t i = 0; i < LENGTH(names); i++)
            keep_default(constants, names[i], "the job has only one node");
        return;
    }
    struct probers probers = probers_new(node, node->rank == 0, 0, 2, false);
    struct message_times times = time_messages(&probers);
    probers_free(&probers);
    double gap = measure_link(constants, node, times);
    record(constants, "network_overhead", times.too_noisy, times.overhead);
    record(constants, "network_latency", times.too_noisy,
           at_least(LATENCY_SHARE_MIN * times.one_way, times.one_way - 2 * times.overhead - gap));
}

void constants_measure(struct constants *constants, double seconds)
{
    int ranks_per_cpu = job_ranks_per_cpu(), size;
    struct node node = {.oversubscribed = greatest(ranks_per_cpu) > 1, .probe_seconds = seconds / PROBES};
    MPI_Comm comm = split(true, job.first_on_node);

    MPI_Comm_rank(comm, &node.rank);
    MPI_Comm_size(comm, &size);
    MPI_Comm_free(&comm);
    node.usable = (size + ranks_per_cpu - 1) / ranks_per_cpu;
    measure_inside_nodes(constants, &node);
    measure_reduction(constants, &node);
    measure_between_nodes(constants, &node);
}
