/* The description of a benchmark, and a trial: its measurement at one message size. */
#pragma once

#include "job.h"
#include "report.h"

/* What happens to the buffers around each transfer. */
enum handling { UNTOUCHED, TOUCHED, CHECKED };

struct trial {
    const struct bench_options *options;
    const struct benchmark *benchmark;
    MPI_Comm comm;
    size_t bytes;
    long iterations, warmup;
    enum handling handling;
    unsigned round; /* counts the steps, so that each has data of its own */
    long errors;

    /* `open` may change these. */
    bool measures; /* whether this rank's times count */
    int window;    /* transfers in one step of a bandwidth test */
    char *send, *receive;
    void *state;
};

enum ranks { ANY_RANKS, TWO_RANKS, EVEN_RANKS, SEVERAL_RANKS };
enum metric { LATENCY, BANDWIDTH, MESSAGE_RATE };

struct benchmark {
    const char *name, *title;
    enum ranks ranks;
    enum metric metric;
    const char *datatype;
    size_t least, most; /* the default sizes; both 0 if size means nothing */
    size_t unit;        /* sizes are rounded up to a multiple of it; 0 for any */
    long iterations;    /* the default for short messages; long ones get a tenth */
    bool threads;
    bool has_root, root_can_rotate;
    const void *variant;

    /* Prints notes above the table. Optional. */
    void (*print_notes)(const struct bench_options *);
    /* Returns false, having done nothing, if the size is past the memory limit. Optional, like `close`. */
    bool (*open)(struct trial *);
    void (*close)(struct trial *);
    /* One iteration, which returns its time in seconds. */
    double (*step)(struct trial *);

    /* Optional overrides of the default measurement: the loop over steps, one size, or the whole run. */
    void (*repeat)(struct trial *, long count, double *seconds);
    void (*measure)(struct trial *, struct row *);
    void (*run)(const struct bench_options *);
};

/* A family is the benchmarks of one source file. Its function fills in the one at `index`, and returns false
 * past the last. */
typedef bool family_function(size_t index, struct benchmark *benchmark);
family_function point_to_point_at, collective_at, construction_at, links_at, one_sided_at, io_at;

/* Measures at every size and reports. Returns whether the data was right. */
bool benchmark_run(const struct benchmark *benchmark, const struct bench_options *options);

void tune(const struct bench_options *options);

struct trial trial_new(const struct benchmark *benchmark, const struct bench_options *options, size_t bytes);
bool trial_open(struct trial *trial);
void trial_close(struct trial *trial);

/* Microseconds for one step, over the ranks that measure. Every rank gets the same. */
struct timing {
    double mean, least, most;
    double percentiles[PERCENTILES_MAX];
    int ranks;
};

struct timing trial_time(struct trial *trial);
void row_add_percentiles(struct row *row, const struct bench_options *options, const struct timing *timing);

/* The bytes of buffer that one step's window of transfers needs. By default untouched transfers all use the
 * same buffer, as OSU's do. */
size_t trial_buffer_bytes(struct trial *trial);

static inline bool trial_shares_buffer(const struct trial *trial)
{
    return trial->handling == UNTOUCHED && !trial->options->separate_buffers;
}

static inline size_t trial_offset(const struct trial *trial, int transfer)
{
    return trial_shares_buffer(trial) ? 0 : (size_t)transfer * trial->bytes;
}

/* The number of transfers in a step. It may be smaller when each transfer needs a buffer of its own. */
int trial_window(const struct trial *trial);

void data_write(const struct trial *trial, char *data, size_t bytes, unsigned key);
void data_read(struct trial *trial, const char *data, size_t bytes, unsigned key);

/* What an application does before it sends, and after it receives. Equal keys give equal data. */
static inline void produce(const struct trial *trial, char *data, size_t bytes, unsigned key)
{
    if (trial->handling != UNTOUCHED)
        data_write(trial, data, bytes, key);
}

static inline void consume(struct trial *trial, const char *data, size_t bytes, unsigned key)
{
    if (trial->handling != UNTOUCHED)
        data_read(trial, data, bytes, key);
}

/* The same for sums of MPI_INT: writes one rank's terms, and checks the elements from `first` on of the sum
 * over ranks 0 to `ranks` - 1. */
void produce_terms(const struct trial *trial, char *data, size_t count, int rank);
void consume_sums(struct trial *trial, const char *data, size_t first, size_t count, int ranks);
