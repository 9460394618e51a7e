/* The default measurement loop: for each size it warms up, times the steps, validates and reports. */
#include "benchmark.h"

#include <float.h>
#include <stdlib.h>
#include <strings.h>

enum { SHORT_MESSAGE_MAX = 8 * KIB, WINDOW_ROOM = 64 * MIB, CHECKED_STEPS = 4 };

struct trial trial_new(const struct benchmark *benchmark, const struct bench_options *options, size_t bytes)
{
    long usual = benchmark->iterations;

    if (bytes > SHORT_MESSAGE_MAX)
        usual = benchmark->metric == LATENCY ? (usual + 9) / 10 : (usual + 4) / 5;
    long usual_warmup = usual > 1000 ? 100 : usual > 100 && bytes > SHORT_MESSAGE_MAX ? 10 : (usual + 9) / 10;
    return (struct trial){.options = options,
                          .benchmark = benchmark,
                          .comm = MPI_COMM_WORLD,
                          .bytes = bytes,
                          .iterations = options->iterations >= 0 ? options->iterations : usual,
                          .warmup = options->warmup >= 0 ? options->warmup : usual_warmup,
                          .handling = options->touch ? TOUCHED : UNTOUCHED,
                          .measures = true,
                          .window = benchmark->metric == LATENCY ? 1 : (int)options->window};
}

bool trial_open(struct trial *trial)
{
    return !trial->benchmark->open || trial->benchmark->open(trial);
}

void trial_close(struct trial *trial)
{
    if (trial->benchmark->close)
        trial->benchmark->close(trial);
    free(trial->send);
    free(trial->receive);
    free(trial->state);
}

static int separate_transfers(const struct trial *trial)
{
    size_t fitting = trial->bytes ? WINDOW_ROOM / trial->bytes : WINDOW_ROOM;

    return fitting >= (size_t)trial->window ? trial->window : fitting ? (int)fitting : 1;
}

size_t trial_buffer_bytes(struct trial *trial)
{
    bool separate = !trial_shares_buffer(trial) || trial->options->validate;

    return trial->bytes * (separate ? (size_t)separate_transfers(trial) : 1);
}

int trial_window(const struct trial *trial)
{
    return trial_shares_buffer(trial) ? trial->window : separate_transfers(trial);
}

static void repeat(struct trial *trial, long count, double *seconds)
{
    if (trial->benchmark->repeat) {
        trial->benchmark->repeat(trial, count, seconds);
        return;
    }
    for (long i = 0; i < count; i++, trial->round++)
        seconds[i] = trial->benchmark->step(trial);
}

/* Percentiles are of the iterations, each averaged over the ranks. */
static void find_percentiles(const struct trial *trial, double *seconds, struct timing *timing)
{
    const struct bench_options *options = trial->options;

    for (long i = 0; i < trial->iterations; i++)
        seconds[i] = trial->measures ? seconds[i] * 1e6 / timing->ranks : 0;
    MPI_Allreduce(MPI_IN_PLACE, seconds, (int)trial->iterations, MPI_DOUBLE, MPI_SUM, trial->comm);
    for (int i = 0; i < options->percentile_count; i++)
        timing->percentiles[i] = percentile(seconds, (size_t)trial->iterations, options->percentiles[i]);
}

struct timing trial_time(struct trial *trial)
{
    long count = trial->warmup + trial->iterations;
    double *all = allocate((size_t)count * sizeof *all), *seconds = all + trial->warmup, own = 0;

    MPI_Barrier(trial->comm);
    repeat(trial, count, all);
    for (long i = 0; i < trial->iterations; i++)
        own += seconds[i] * 1e6 / (double)trial->iterations;

    double sums[] = {trial->measures ? own : 0, trial->measures};
    double extremes[] = {trial->measures ? own : 0, trial->measures ? -own : -DBL_MAX};
    MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, trial->comm);
    MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_DOUBLE, MPI_MAX, trial->comm);
    struct timing timing = {
        .mean = sums[0] / sums[1], .least = -extremes[1], .most = extremes[0], .ranks = (int)sums[1]};
    if (trial->options->percentile_count)
        find_percentiles(trial, seconds, &timing);
    free(all);
    return timing;
}

/* If `volume`, the bytes of one step, is given, the figures are bandwidths. P99 is then the bandwidth of a
 * slow iteration. */
static void add_percentiles(struct row *row, const struct bench_options *options, const struct timing *timing,
                            double volume)
{
    for (int i = 0; i < options->percentile_count; i++) {
        char key[32], heading[32];
        double percent = options->percentiles[i], time = timing->percentiles[i];

        snprintf(key, sizeof key, volume < 0 ? "p%g_us" : "p%g_mb_s", percent);
        snprintf(heading, sizeof heading, volume < 0 ? "P%g Tail Lat(us)" : "P%g Tail BW(MB/s)", percent);
        row_add(row, key, heading, volume < 0 ? time : volume / time);
    }
}

void row_add_percentiles(struct row *row, const struct bench_options *options, const struct timing *timing)
{
    add_percentiles(row, options, timing, -1);
}

static void measure_latency(struct trial *trial, struct row *row)
{
    struct timing timing = trial_time(trial);
    bool full = trial->options->full;

    row_add(row, "latency_us", "Avg Latency(us)", timing.mean);
    row_add(row, "min_us", full ? "Min Latency(us)" : "", timing.least);
    row_add(row, "max_us", full ? "Max Latency(us)" : "", timing.most);
    row_add_whole(row, "iterations", full ? "Iterations" : "", (double)trial->iterations);
    row_add_percentiles(row, trial->options, &timing);
}

/* Bytes per microsecond equal MB/s. */
static void measure_bandwidth(struct trial *trial, struct row *row)
{
    struct timing timing = trial_time(trial);
    double messages = (double)trial_window(trial) * timing.ranks, volume = messages * (double)trial->bytes;
    bool rate = trial->benchmark->metric == MESSAGE_RATE;

    row_add(row, "bandwidth_mb_s", rate ? "MB/s" : "Bandwidth (MB/s)", volume / timing.mean);
    row_add(row, "messages_s", rate && trial->options->shows_rate ? "Messages/s" : "",
            messages * 1e6 / timing.mean);
    row_add_whole(row, "window", "", trial_window(trial));
    row_add_whole(row, "iterations", trial->options->full ? "Iterations" : "", (double)trial->iterations);
    add_percentiles(row, trial->options, &timing, volume);
}

static bool validate(struct trial *trial)
{
    double seconds[CHECKED_STEPS];

    trial->handling = CHECKED;
    repeat(trial, CHECKED_STEPS, seconds);
    MPI_Allreduce(MPI_IN_PLACE, &trial->errors, 1, MPI_LONG, MPI_SUM, trial->comm);
    return trial->errors == 0;
}

/* OSU's tables have the validation column ahead of the percentiles. */
static void add_validation(struct row *row, int percentile_count, bool right)
{
    row_add_text(row, "validation", "Validation", right ? "Pass" : "Fail");
    for (int i = row->count - 1; percentile_count > 0; i--, percentile_count--) {
        struct cell later = row->cells[i];
        row->cells[i] = row->cells[i - 1];
        row->cells[i - 1] = later;
    }
}

static bool run_trial(struct trial *trial)
{
    const struct benchmark *benchmark = trial->benchmark;
    struct row row = {0};
    bool right = true;

    if (benchmark->most)
        row_add_whole(&row, "size", "Size", (double)trial->bytes);
    if (benchmark->measure)
        benchmark->measure(trial, &row);
    else
        (benchmark->metric == LATENCY ? measure_latency : measure_bandwidth)(trial, &row);
    if (trial->options->validate) {
        right = validate(trial);
        add_validation(&row, trial->options->percentile_count, right);
    }
    report_row(&row);
    return right;
}

static void check_ranks(const struct benchmark *benchmark)
{
    const char *needed = benchmark->ranks == TWO_RANKS && job.size != 2      ? "exactly two"
                         : benchmark->ranks == EVEN_RANKS && job.size % 2    ? "an even number of"
                         : benchmark->ranks == SEVERAL_RANKS && job.size < 2 ? "at least two"
                                                                             : NULL;

    if (needed)
        job_usage_error("%s needs %s ranks, not %d. Try: mpirun -n 2 verbena-bench %s", benchmark->name,
                        needed, job.size, benchmark->name);
}

static void check_options_apply(const struct benchmark *benchmark, const struct bench_options *options)
{
    if (options->root != -1 && !benchmark->has_root)
        job_usage_error("-k: %s has no root, as bcast and reduce have", benchmark->name);
    if (options->root == ROOT_ROTATES && !benchmark->root_can_rotate)
        job_usage_error("-k: a persistent collective keeps its root. Use fixed:RANK");
    if (options->root >= job.size)
        job_usage_error("-k: the root is %ld, but there are %d ranks", options->root, job.size);
    if (options->pairs > 0 && benchmark->ranks != EVEN_RANKS)
        job_usage_error("-p is for mbw_mr and multi_lat, not for %s", benchmark->name);
    if (options->pairs > job.size / 2)
        job_usage_error("-p: %ld pairs need %ld ranks, not %d", options->pairs, 2 * options->pairs, job.size);
    if (options->datatype && !benchmark->datatype)
        job_usage_error("-T: %s has no datatype", benchmark->name);
    if (options->datatype && strcasecmp(options->datatype, benchmark->datatype) != 0)
        job_usage_error("-T: %s runs with %s only, not with %s. -m sets the size in bytes", benchmark->name,
                        benchmark->datatype, options->datatype);
}

/* Chooses the first and last size. If the user gave only one of them, the default for the other is moved as
 * needed to keep them in order. */
static void choose_sizes(const struct benchmark *benchmark, const struct bench_options *options,
                         size_t *least, size_t *most)
{
    *least = benchmark->least;
    *most = benchmark->most;
    if (*least == *most)
        return;
    if (options->least >= 0)
        *least = (size_t)options->least;
    if (options->most >= 0)
        *most = (size_t)options->most;
    if (*least > *most && options->least >= 0)
        *most = *least;
    else if (*least > *most)
        *least = *most;
    if (benchmark->unit && *least % benchmark->unit)
        *least += benchmark->unit - *least % benchmark->unit;
    if (*least > *most)
        job_usage_error("-m: %s needs a size that is a multiple of %zu", benchmark->name, benchmark->unit);
}

bool benchmark_run(const struct benchmark *benchmark, const struct bench_options *options)
{
    size_t least, most;
    bool right = true;

    check_ranks(benchmark);
    check_options_apply(benchmark, options);
    if (benchmark->run) {
        benchmark->run(options);
        return true;
    }
    choose_sizes(benchmark, options, &least, &most);
    report_begin(options, benchmark->title);
    if (benchmark->print_notes)
        benchmark->print_notes(options);
    if (benchmark->datatype)
        report_line("# Datatype: %s.", benchmark->datatype);
    for (size_t bytes = least; bytes <= most;
         bytes = bytes ? 2 * bytes : benchmark->unit + !benchmark->unit) {
        struct trial trial = trial_new(benchmark, options, bytes);
        if (!trial_open(&trial)) {
            report_line("# From %zu bytes on, a buffer would be larger than -M %ld.", bytes,
                        options->memory_limit);
            break;
        }
        right &= run_trial(&trial);
        trial_close(&trial);
    }
    report_end();
    return right;
}
