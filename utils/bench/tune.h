/* The parts of `verbena-bench tune`. Every rank calls each function, and gets the same result. */
#pragma once

#include <string.h>

#include "algorithms.h"
#include "benchmark.h"
#include "tune_statistics.h"

/* Whether any rank's MPI_Wtime has passed its deadline. */
static inline bool is_past(double deadline, MPI_Comm comm)
{
    int past = MPI_Wtime() > deadline;

    MPI_Allreduce(MPI_IN_PLACE, &past, 1, MPI_INT, MPI_MAX, comm);
    return past;
}

/* tune_model.c */

enum { CONSTANTS_MAX = 32 };

struct constant {
    char name[32];
    double nanoseconds, most;
    const char *why_default; /* NULL if it has been measured */
    bool too_noisy, clamped;
};

struct constants {
    struct constant items[CONSTANTS_MAX];
    int count;
};

/* An algorithm with its parameters, which are 0 where it has none. A segment of 0 is all of the data. */
struct choice {
    char algorithm[48];
    int radix;
    size_t segment;
    double estimate; /* microseconds, by the cost model */
};

static inline bool choices_equal(const struct choice *a, const struct choice *b)
{
    return strcmp(a->algorithm, b->algorithm) == 0 && a->radix == b->radix && a->segment == b->segment;
}

/* The cost model with the measured constants, on this job's placement. Only rank 0 has the files. */
struct model {
    FILE *constants, *questions;
    long placement_length;
};

/* The library's defaults and limits. */
struct constants constants_load(void);

/* The lines of a tuning file, each after `prefix`. Only for rank 0. */
void constants_write(const struct constants *constants, FILE *stream, const char *prefix);

struct model model_open(const struct constants *constants);
void model_close(struct model *model);

/* Replaces each "auto" and 0 in the choices by what the model would choose, and adds its estimate. An
 * algorithm that cannot serve the call is replaced as "auto" is. */
void model_complete(const struct model *model, const char *collective, size_t bytes, struct choice *choices,
                    int count);

/* tune_constants.c */

/* Measures those that this job can, in about `seconds` at most. */
void constants_measure(struct constants *constants, double seconds);

/* tune_comparison.c */

/* The tuning of one collective. */
struct collective_tuning {
    const struct bench_options *options;
    const struct algorithms *algorithms;
    const struct model *model;
    struct benchmark benchmark;
    MPI_Comm comm; /* whose info names the choice that is being timed */
    double deadline;
    unsigned seed;
};

struct outcome {
    enum verdict verdict; /* UNDECIDED if the time ran out first */
    struct choice chosen; /* the default, unless there is a gain */
    double usual_microseconds, chosen_microseconds;
};

/* Compares the default with the best other choice, which is `preferred` if that is not NULL and does nearly
 * as well. Returns false, having done nothing, if the size is past the memory limit. */
bool compare_choices(struct collective_tuning *tuning, size_t bytes, const struct choice *preferred,
                     struct outcome *outcome);

/* A short check that a choice does no harm at another size than the one where it has a gain. */
bool is_no_slower(struct collective_tuning *tuning, size_t bytes, const struct choice *choice);

/* A segment size that keeps the data whole, for a rule or an info key, in which 0 would ask the model. */
#define WHOLE_SEGMENT "1G"
