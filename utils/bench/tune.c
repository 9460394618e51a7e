/* Writes a tuning file: the cost model's constants as measured on this job, and a rule wherever another
 * algorithm is faster than the one that the model then chooses. It goes through the collectives and sizes,
 * shares out the time, and reports. */
#include "tune.h"

#include <stdlib.h>

enum { SIZE_STEP = 4, SIZES_MAX = 32 };

/* Most sizes need far less than an even share of the time that is left, so one may take this many. */
#define SHARES 4
#define CONSTANTS_SHARE 0.25
/* The calls in the shortest comparison that can show a gain: a pair is two batches of at least two. */
#define CALLS_MIN (4 * PAIRS_FOR_GAIN)

struct run {
    struct collective_tuning tuning;
    FILE *file;
    double deadline;
    int step, steps, sizes_left;
    int verdicts[TOO_NOISY + 1];
};

/* `to` is excluded, and is 0 if there is no rule. */
struct rule {
    struct choice choice;
    size_t from, to;
};

/* The size of the other collectives is not known at all ranks, so a rule's range would mean little. */
static bool is_tunable(const struct algorithms *algorithms, const char *name)
{
    static const char *const prefixes[] = {"gatherv", "scatterv", "alltoallv", "alltoallw", "neighbor_"};

    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return false;
    return algorithms_count_for(algorithms, name) > 1;
}

static bool is_wanted(const struct collective_tuning *tuning)
{
    const struct bench_options *options = tuning->options;
    bool named = options->operand_count == 0;

    for (int i = 0; i < options->operand_count; i++)
        named |= strcmp(options->operands[i], tuning->benchmark.name) == 0;
    return named && is_tunable(tuning->algorithms, tuning->benchmark.name);
}

static size_t whole_ints(size_t bytes)
{
    return (bytes + sizeof(int) - 1) / sizeof(int) * sizeof(int);
}

static int list_sizes(const struct collective_tuning *tuning, size_t *sizes)
{
    const struct bench_options *options = tuning->options;
    size_t most = options->most >= 0 ? (size_t)options->most : (size_t)2 * MIB;
    int count = 1;

    sizes[0] = !tuning->benchmark.most ? 0 : options->least > 0 ? whole_ints((size_t)options->least) : 8;
    for (; sizes[0] && sizes[count - 1] * SIZE_STEP <= most; count++)
        sizes[count] = sizes[count - 1] * SIZE_STEP;
    return count;
}

static void write_choice(FILE *stream, const struct choice *choice)
{
    fputs(choice->algorithm, stream);
    if (choice->radix)
        fprintf(stream, " radix=%d", choice->radix);
    if (choice->segment)
        fprintf(stream, " segment=%zuK", choice->segment / KIB);
}

static bool has_segment(const struct collective_tuning *tuning, const struct choice *choice)
{
    const struct algorithms *algorithms = tuning->algorithms;

    for (const struct algorithm *it = algorithms->items; it < algorithms->items + algorithms->count; it++)
        if (strcmp(it->collective, tuning->benchmark.name) == 0 && strcmp(it->name, choice->algorithm) == 0)
            return it->has_segment && tuning->benchmark.most;
    return false;
}

static void write_rule(const struct run *run, const struct rule *rule)
{
    if (job.rank != 0 || rule->to == 0)
        return;
    fprintf(run->file, "%s %zu-%zu %d %d ", run->tuning.benchmark.name, rule->from, rule->to, job.size,
            job.nodes);
    write_choice(run->file, &rule->choice);
    fputs(!rule->choice.segment && has_segment(&run->tuning, &rule->choice) ? " segment=" WHOLE_SEGMENT "\n"
                                                                            : "\n",
          run->file);
}

/* A gain gives a rule down to half its size and up to twice it, on each side where the choice is no slower
 * there either. `rule` is that of the smaller sizes, which is extended or else written. */
static void add_rule(struct run *run, struct rule *rule, size_t bytes, bool is_first,
                     const struct choice *choice)
{
    struct rule next = {*choice, bytes, bytes + 1};
    bool continues = rule->to == bytes / 2 && rule->to && choices_equal(&rule->choice, choice);

    if (bytes && (continues || is_no_slower(&run->tuning, whole_ints(bytes / 2), choice)))
        next.from = is_first && run->tuning.options->least <= 0 ? 0 : bytes / 2;
    if (bytes && is_no_slower(&run->tuning, 2 * bytes, choice))
        next.to = 2 * bytes;
    if (continues)
        next.from = rule->from;
    else
        write_rule(run, rule);
    *rule = next;
}

static void note_verdict(struct run *run, size_t bytes, enum verdict verdict)
{
    run->verdicts[verdict]++;
    if (job.rank == 0 && (verdict == TOO_NOISY || verdict == UNDECIDED))
        fprintf(run->file, "# %s of %zu bytes keeps its default: %s.\n", run->tuning.benchmark.name, bytes,
                verdict == TOO_NOISY ? "the machine was too noisy to decide" : "there was no time to decide");
}

static void print_row(const struct run *run, size_t bytes, const struct outcome *outcome)
{
    char step[32];

    if (job.rank != 0)
        return;
    snprintf(step, sizeof step, "%d/%d", run->step, run->steps);
    printf("%-8s%-22s%10zu%14.2f%14.2f  ", step, run->tuning.benchmark.name, bytes,
           outcome->usual_microseconds, outcome->chosen_microseconds);
    write_choice(stdout, &outcome->chosen);
    putchar('\n');
    fflush(stdout);
}

/* Gives a size its share of the time, and says whether that can be enough. A call takes no less than the
 * model expects, or than it took at a smaller size. */
static bool has_time_for(struct run *run, size_t bytes, double smaller_microseconds)
{
    struct collective_tuning *tuning = &run->tuning;
    struct choice usual = {.algorithm = "auto"};
    double now = MPI_Wtime();

    tuning->deadline = now + (run->deadline - now) * SHARES / (run->sizes_left + SHARES - 1);
    if (is_past(tuning->deadline - CALLS_MIN * smaller_microseconds * 1e-6, MPI_COMM_WORLD))
        return false;
    model_complete(tuning->model, tuning->benchmark.name, bytes, &usual, 1);
    return !is_past(tuning->deadline - CALLS_MIN * usual.estimate * 1e-6, MPI_COMM_WORLD);
}

static void tune_collective(struct run *run)
{
    size_t sizes[SIZES_MAX];
    int count = list_sizes(&run->tuning, sizes);
    struct outcome outcome = {0};
    struct rule rule = {0};
    bool fits_memory = true;

    MPI_Comm_dup(MPI_COMM_WORLD, &run->tuning.comm);
    for (int i = 0; i < count; i++, run->sizes_left--) {
        if (fits_memory && !has_time_for(run, sizes[i], outcome.usual_microseconds)) {
            note_verdict(run, sizes[i], UNDECIDED);
            continue;
        }
        fits_memory =
            fits_memory && compare_choices(&run->tuning, sizes[i], rule.to ? &rule.choice : NULL, &outcome);
        if (!fits_memory)
            continue;
        print_row(run, sizes[i], &outcome);
        note_verdict(run, sizes[i], outcome.verdict);
        if (outcome.verdict == GAIN)
            add_rule(run, &rule, sizes[i], i == 0, &outcome.chosen);
    }
    write_rule(run, &rule);
    MPI_Comm_free(&run->tuning.comm);
}

static void print_summary(const struct run *run, const struct constants *constants, const char *path)
{
    const int *verdicts = run->verdicts;
    int sizes = verdicts[GAIN] + verdicts[NO_GAIN] + verdicts[TOO_NOISY] + verdicts[UNDECIDED], noisy = 0;

    for (int i = 0; i < constants->count; i++)
        noisy += constants->items[i].too_noisy;
    constants_write(constants, stdout, "# ");
    printf("# Sizes: %d. With a rule: %d. With no gain: %d. Too noisy to decide: %d. Out of time: %d.\n",
           sizes, verdicts[GAIN], verdicts[NO_GAIN], verdicts[TOO_NOISY], verdicts[UNDECIDED]);
    if (verdicts[UNDECIDED])
        printf("# For more sizes, raise --time-limit from %ld, or name fewer collectives.\n",
               run->tuning.options->time_limit);
    printf("# To use these choices, set VERBENA_COLL_FILE=%s\n", path);
    fflush(stdout);
    if (noisy || 10 * verdicts[TOO_NOISY] > sizes)
        fprintf(
            stderr,
            "verbena-bench: this machine is too noisy: %d of the constants and %d of the sizes keep their "
            "defaults for that reason. Tune on nodes that run nothing else, with a CPU for each rank.\n",
            noisy, verdicts[TOO_NOISY]);
}

static void write_heads(const struct run *run, const struct constants *constants)
{
    fprintf(run->file, "verbena-tuning 2\n# Measured by verbena-bench tune with %s; ranks: %d; nodes: %d.\n",
            job.library, job.size, job.nodes);
    constants_write(constants, run->file, "");
    fputs("# COLLECTIVE BYTES RANKS NODES ALGORITHM\n", run->file);
    printf("%-8s%-22s%10s%14s%14s  %s\n", "# Step", "Collective", "Size", "Default(us)", "Chosen(us)",
           "Algorithm");
}

void tune(const struct bench_options *options)
{
    struct algorithms algorithms = algorithms_load();
    struct run run = {.tuning = {options, &algorithms, .seed = 1},
                      .deadline = MPI_Wtime() + (double)options->time_limit};
    size_t sizes[SIZES_MAX];

    for (int i = 0; i < options->operand_count; i++)
        if (!is_tunable(&algorithms, options->operands[i]))
            job_usage_error("%s is not a collective with several algorithms and a size that all ranks know; "
                            "see verbena-info --algorithms",
                            options->operands[i]);
    for (size_t i = 0; collective_at(i, &run.tuning.benchmark); i++) {
        run.steps += is_wanted(&run.tuning);
        run.sizes_left += is_wanted(&run.tuning) ? list_sizes(&run.tuning, sizes) : 0;
    }

    struct constants constants = constants_load();
    struct atomic_file atomic_file = atomic_file_open(options->output ? options->output : "verbena.tuning");
    constants_measure(&constants, CONSTANTS_SHARE * (double)options->time_limit);
    struct model model = model_open(&constants);
    run.tuning.model = &model;
    run.file = atomic_file.stream;
    if (job.rank == 0)
        write_heads(&run, &constants);
    for (size_t i = 0; collective_at(i, &run.tuning.benchmark); i++) {
        if (is_wanted(&run.tuning)) {
            run.step++;
            tune_collective(&run);
        }
    }
    if (job.rank == 0) {
        print_summary(&run, &constants, atomic_file.path);
        atomic_file_commit(&atomic_file);
    }
    model_close(&model);
    free(algorithms.items);
}
