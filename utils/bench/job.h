/* The job that the benchmark runs in, and ways to end it. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

enum { EXIT_USAGE = 2 };

struct bench_job {
    int rank, size, nodes;
    int first_on_node; /* the lowest rank of this rank's node */
    MPI_Comm leaders;  /* the first rank of each node; MPI_COMM_NULL at the others */
    double init_seconds;
    char library[128];
};

extern struct bench_job job;

void job_start(bool threads);
_Noreturn void job_end(int exit_status);

/* For a usage error, which every rank finds: rank 0 prints it, and all finalize and exit. */
__attribute__((format(printf, 1, 2))) _Noreturn void job_usage_error(const char *format, ...);

/* For an error that other ranks may not see: prints it and aborts the job. */
__attribute__((format(printf, 1, 2))) _Noreturn void job_abort(const char *format, ...);

/* A usage error unless the library is Verbena. */
void job_require_verbena(const char *why);

/* How many of this node's ranks share a CPU, rounded up. It is 1 unless the library is Verbena. */
int job_ranks_per_cpu(void);

/* Sleeps between calls of MPI_Test, so that idle ranks take no CPU from those that work. */
void sleeping_barrier(MPI_Comm comm);

/* Zeroed, resident memory that starts on a page, for free(). */
void *allocate(size_t bytes);

/* The path of a command that is installed beside this one, for free(). */
char *sibling_command(const char *name);

/* Sorts the values. The nearest-rank method: the result is one of them. */
double percentile(double *values, size_t count, double percent);
