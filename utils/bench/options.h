/* The command line, whose short flags, but for -o, are a subset of the OSU Micro-Benchmarks'. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum { ROOT_ROTATES = -2 };
enum { PERCENTILES_MAX = 8, THREADS_MAX = 128, KIB = 1024, MIB = 1024 * 1024 };

enum format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON };
enum window_kind { WINDOW_ALLOCATE, WINDOW_CREATE, WINDOW_DYNAMIC };
enum sync_kind { SYNC_FLUSH, SYNC_FLUSH_LOCAL, SYNC_LOCK, SYNC_LOCK_ALL, SYNC_FENCE, SYNC_PSCW };

/* -1 stands for the benchmark's own default. */
struct bench_options {
    const char *benchmark; /* NULL if none was named */
    char **operands;       /* the words after it */
    int operand_count;

    long least, most; /* bytes */
    long iterations, warmup, window, memory_limit;
    long threads[2]; /* -t: senders and receivers; the second is also the number of MPI_Test calls */
    long root;       /* a rank, or ROOT_ROTATES */
    long pairs;      /* of ranks that take part */
    long time_limit; /* of tune, in seconds */
    long shows_rate;
    int separate_buffers;
    const char *datatype; /* that the benchmark is expected to use, or NULL */
    bool full, validate, touch, fsync, help, list, version;
    double percentiles[PERCENTILES_MAX];
    int percentile_count;
    double threshold;
    int format; /* of `output` if that is set, and otherwise of standard output */
    const char *output, *file;
    int window_kind, sync_kind;
    char error[256];
};

/* Returns false with the reason in `error`. */
bool options_parse(struct bench_options *options, int argc, char **argv);
void options_print_help(FILE *stream);

/* osu_flags.c: why a flag of OSU's is refused and what comes nearest, or NULL if OSU has no such flag. A flag
 * is named by its letter or, if that is 0, by the word that was typed. */
const char *advice_on_osu_flag(int letter, const char *word);

/* OSU's -c takes an argument. Ours cannot, since it may be followed by other letters, as in -cf. */
bool asks_for_validation_log(const char *word);
