/* Times the collectives. Each call is timed alone and followed by a barrier, so that calls do not overlap. */
#include "benchmark.h"

#include <ctype.h>
#include <stdlib.h>

#include "calls.h"

/* What each part of a nonblocking call took, summed over the timed steps. */
enum overlap_phase { STARTING, COMPUTING, TESTING, WAITING, PHASES };

struct collective_variant {
    const struct collective *collective;
    enum form form;
    char name[48], title[80];
};

struct collective_state {
    struct collective_call call;
    int partners, ring[2];
    double compute_seconds, phases[PHASES];
};

static const struct collective *collective_of(const struct trial *trial)
{
    return ((const struct collective_variant *)trial->benchmark->variant)->collective;
}

static size_t blocks_sent(enum flow flow, int partners, bool is_root)
{
    return flow == EXCHANGED || (flow == SCATTERED && is_root) ? (size_t)partners : flow != SCATTERED;
}

static size_t blocks_received(enum flow flow, int partners, bool is_root)
{
    if (flow == GATHERED)
        return is_root ? (size_t)partners : 0;
    return flow == SHARED || flow == EXCHANGED ? (size_t)partners : flow != FROM_ROOT;
}

static unsigned key_of(int source, int block)
{
    return (unsigned)source * 65521 + (unsigned)block;
}

static void produce_all(struct trial *trial)
{
    const struct collective_state *state = trial->state;
    enum flow flow = collective_of(trial)->flow;
    bool is_root = job.rank == state->call.root;

    if (flow >= SUM_AT_ROOT)
        produce_terms(trial, trial->send, (size_t)state->call.count, job.rank);
    else if (flow != FROM_ROOT || is_root)
        for (size_t i = 0; i < blocks_sent(flow, state->partners, is_root); i++)
            produce(trial, trial->send + i * trial->bytes, trial->bytes, key_of(job.rank, (int)i));
}

static void consume_reduced(struct trial *trial, enum flow flow, const struct collective_call *call)
{
    if (flow == SUM_IN_PARTS || flow == SUM_IN_EQUAL_PARTS)
        consume_sums(trial, trial->receive, (size_t)call->displacements[job.rank],
                     (size_t)call->counts[job.rank], job.size);
    else if (flow == SUM_AT_ROOT ? job.rank == call->root : flow != SUM_BEFORE_SELF || job.rank > 0)
        consume_sums(trial, trial->receive, 0, (size_t)call->count,
                     flow >= SUM_THROUGH_SELF ? job.rank + (flow == SUM_THROUGH_SELF) : job.size);
}

static void consume_all(struct trial *trial)
{
    const struct collective_state *state = trial->state;
    const struct collective *collective = collective_of(trial);
    enum flow flow = collective->flow;
    int root = state->call.root;

    if (flow >= SUM_AT_ROOT) {
        consume_reduced(trial, flow, &state->call);
        return;
    }
    if (flow == FROM_ROOT)
        consume(trial, trial->send, trial->bytes, key_of(root, 0));
    for (int i = 0; i < (int)blocks_received(flow, state->partners, job.rank == root); i++) {
        int source = collective->among_neighbours ? state->ring[i] : flow == SCATTERED ? root : i;
        int seat = collective->among_neighbours ? 1 - i : job.rank;
        consume(trial, trial->receive + (size_t)i * trial->bytes, trial->bytes,
                key_of(source, flow == SCATTERED || flow == EXCHANGED ? seat : 0));
    }
}

static void lay_out(struct collective_call *call, enum flow flow, int partners)
{
    call->counts = allocate((size_t)partners * sizeof(int));
    call->displacements = allocate((size_t)partners * sizeof(int));
    call->offsets = allocate((size_t)partners * sizeof(MPI_Aint));
    call->types = allocate((size_t)partners * sizeof(MPI_Datatype));
    for (int i = 0; i < partners; i++) {
        call->counts[i] = flow == SUM_IN_PARTS         ? call->count / partners + (i < call->count % partners)
                          : flow == SUM_IN_EQUAL_PARTS ? call->count / partners
                          : flow >= SUM_AT_ROOT || flow == FROM_ROOT ? 0
                                                                     : call->count;
        call->displacements[i] = i ? call->displacements[i - 1] + call->counts[i - 1] : 0;
        call->offsets[i] = call->displacements[i];
        call->types[i] = call->type;
    }
}

static bool open_collective(struct trial *trial)
{
    const struct collective_variant *variant = trial->benchmark->variant;
    const struct collective *collective = variant->collective;
    enum flow flow = collective->flow;
    int partners = collective->among_neighbours ? 2 : job.size;
    bool sums = flow >= SUM_AT_ROOT;
    int root = trial->options->root > 0 ? (int)trial->options->root : 0;
    bool may_be_root = job.rank == root || trial->options->root == ROOT_ROTATES;

    if (trial->bytes * (sums || flow == FROM_ROOT ? 1 : (size_t)partners) >
        (size_t)trial->options->memory_limit)
        return false;
    struct collective_state *state = trial->state = allocate(sizeof *state);
    trial->send = allocate(trial->bytes * blocks_sent(flow, partners, may_be_root));
    trial->receive = allocate(trial->bytes * blocks_received(flow, partners, may_be_root));
    state->partners = partners;
    state->call = (struct collective_call){.form = variant->form,
                                           .send = trial->send,
                                           .receive = trial->receive,
                                           .count = (int)(sums ? trial->bytes / sizeof(int) : trial->bytes),
                                           .root = root,
                                           .type = sums ? MPI_INT : MPI_CHAR,
                                           .comm = trial->comm};
    lay_out(&state->call, flow, partners);
    if (collective->among_neighbours) {
        MPI_Cart_create(trial->comm, 1, &job.size, (int[]){true}, false, &state->call.comm);
        MPI_Cart_shift(state->call.comm, 0, 1, &state->ring[0], &state->ring[1]);
    }
    if (variant->form == PERSISTENT)
        collective->call(&state->call);
    return true;
}

static void close_collective(struct trial *trial)
{
    struct collective_call *call = &((struct collective_state *)trial->state)->call;

    if (call->form == PERSISTENT)
        MPI_Request_free(&call->request);
    if (collective_of(trial)->among_neighbours)
        MPI_Comm_free(&call->comm);
    free(call->counts);
    free(call->displacements);
    free(call->offsets);
    free(call->types);
}

/* Adds the time since `*since` to a phase. */
static void account(struct collective_state *state, enum overlap_phase phase, double *since)
{
    double now = MPI_Wtime();

    state->phases[phase] += now - *since;
    *since = now;
}

static void overlap_with_computing(struct trial *trial, struct collective_state *state, double since)
{
    long tests = trial->options->threads[1] > 0 ? trial->options->threads[1] : 0;
    int done;

    account(state, STARTING, &since);
    for (long i = 0; i <= tests; i++) {
        while (MPI_Wtime() < since + state->compute_seconds / (double)(tests + 1))
            continue;
        account(state, COMPUTING, &since);
        if (i < tests) {
            MPI_Test(&state->call.request, &done, MPI_STATUS_IGNORE);
            account(state, TESTING, &since);
        }
    }
    MPI_Wait(&state->call.request, MPI_STATUS_IGNORE);
    account(state, WAITING, &since);
}

static double step(struct trial *trial)
{
    struct collective_state *state = trial->state;
    struct collective_call *call = &state->call;
    const struct collective *collective = collective_of(trial);

    if (trial->options->root == ROOT_ROTATES)
        call->root = (int)(trial->round % (unsigned)job.size);
    double start = MPI_Wtime();
    if (trial->handling != UNTOUCHED)
        produce_all(trial);
    if (call->form == PERSISTENT)
        MPI_Start(&call->request);
    else
        collective->call(call);
    if (state->compute_seconds > 0)
        overlap_with_computing(trial, state, start);
    else if (call->form != BLOCKING)
        MPI_Wait(&call->request, MPI_STATUS_IGNORE);
    if (trial->handling != UNTOUCHED)
        consume_all(trial);

    double seconds = MPI_Wtime() - start;
    if (collective->flow != NO_DATA)
        MPI_Barrier(trial->comm);
    return seconds;
}

/* Times the call alone, and then with a computation of that same length between its start and its wait. The
 * overlap is the part of the call's own time that the computation hides. */
static void measure_overlap(struct trial *trial, struct row *row)
{
    struct collective_state *state = trial->state;
    struct timing pure = trial_time(trial);
    bool full = trial->options->full;

    state->compute_seconds = pure.mean * 1e-6;
    trial->warmup = 0;
    struct timing overall = trial_time(trial);
    double *phases = state->phases;
    for (int i = 0; i < PHASES; i++)
        phases[i] *= 1e6 / (double)trial->iterations / job.size;
    MPI_Allreduce(MPI_IN_PLACE, phases, PHASES, MPI_DOUBLE, MPI_SUM, trial->comm);
    double overlap = 100 * (1 - (overall.mean - phases[COMPUTING]) / pure.mean);

    row_add(row, "overall_us", "Overall(us)", overall.mean);
    row_add(row, "compute_us", "Compute(us)", phases[COMPUTING]);
    row_add(row, "start_us", full ? "Coll. Init(us)" : "", phases[STARTING]);
    row_add(row, "test_us", full ? "MPI_Test(us)" : "", phases[TESTING]);
    row_add(row, "wait_us", full ? "MPI_Wait(us)" : "", phases[WAITING]);
    row_add(row, "latency_us", "Pure Comm.(us)", pure.mean);
    row_add(row, "min_us", full ? "Min Comm.(us)" : "", pure.least);
    row_add(row, "max_us", full ? "Max Comm.(us)" : "", pure.most);
    row_add(row, "overlap_percent", "Overlap(%)", overlap > 0 ? overlap : 0);
    row_add_whole(row, "iterations", "", (double)trial->iterations);
    row_add_percentiles(row, trial->options, &overall);
}

static const struct collective_variant *variant_at(size_t index)
{
    static const char *const names[] = {"%s", "i%s", "%s_persistent"};
    static const char *const titles[] = {"%c%s Latency", "Non-blocking %c%s Latency",
                                         "%c%s Persistent Latency"};
    static struct collective_variant *variants;

    if (!variants)
        variants = allocate(FORMS * collective_count * sizeof *variants);
    struct collective_variant *variant = &variants[index];
    const char *name = collectives[index % collective_count].name;

    variant->collective = &collectives[index % collective_count];
    variant->form = (enum form)(index / collective_count);
    snprintf(variant->name, sizeof variant->name, names[variant->form], name);
    snprintf(variant->title, sizeof variant->title, titles[variant->form], toupper(name[0]), name + 1);
    return variant;
}

bool collective_at(size_t index, struct benchmark *benchmark)
{
    if (index >= (HAVE_PERSISTENT_COLLECTIVES ? FORMS : PERSISTENT) * collective_count)
        return false;
    const struct collective_variant *variant = variant_at(index);
    enum flow flow = variant->collective->flow;

    *benchmark = (struct benchmark){.name = variant->name,
                                    .title = variant->title,
                                    .iterations = 1000,
                                    .has_root = flow == FROM_ROOT || flow == SCATTERED || flow == GATHERED ||
                                                flow == SUM_AT_ROOT,
                                    .root_can_rotate = variant->form != PERSISTENT,
                                    .variant = variant,
                                    .open = open_collective,
                                    .close = close_collective,
                                    .step = step,
                                    .measure = variant->form == NONBLOCKING ? measure_overlap : NULL};
    if (flow != NO_DATA) {
        benchmark->datatype = flow >= SUM_AT_ROOT ? "MPI_INT" : "MPI_CHAR";
        benchmark->least = benchmark->unit = flow >= SUM_AT_ROOT ? sizeof(int) : 1;
        benchmark->most = MIB;
    }
    return true;
}
