/* What the yardstick's cases and its stopwatch know of each other. */
#pragma once

#include <mpi.h>

#define WORLD MPI_COMM_WORLD

enum { MAX_RANKS = 64 };

struct timed_case {
    const char *name;
    void (*step)(int argument);
    int argument;
    int per_step; /* how many operations a step makes */
};

extern int rank, size;
/* Ends with a case that has no name. */
extern const struct timed_case cases[];

void cases_prepare(void);
void cases_release(void);
/* Seconds for one operation. */
double case_measure(const struct timed_case *timed);
double seconds_per_step(void (*step)(int), int argument);
