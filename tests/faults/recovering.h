/* What the programs share that test windows, files, spawning and the tools under deaths. */
#pragma once

#include <mpi.h>

#include <mpi-ext.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition, __LINE__)

/* An exit would only be one more death. */
static inline void check(bool holds, const char *text, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: %s does not hold\n", line, text);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static inline int class_of(int code)
{
    int class;

    MPI_Error_class(code, &class);
    return class;
}

static inline int rank_in(MPI_Comm comm)
{
    int rank;

    MPI_Comm_rank(comm, &rank);
    return rank;
}

static inline int size_of(MPI_Comm comm)
{
    int size;

    MPI_Comm_size(comm, &size);
    return size;
}

/* The kernel sends the signal, so the rank dies at any instruction. */
static inline void die_within(long microseconds)
{
    timer_t timer;

    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL},
                 &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1 + random() % (1000 * microseconds)},
                  NULL);
}

static inline void replace_by_survivors(MPI_Comm *comm)
{
    MPI_Comm shrunk;

    CHECK(MPIX_Comm_shrink(*comm, &shrunk) == MPI_SUCCESS);
    if (*comm != MPI_COMM_WORLD)
        MPI_Comm_free(comm);
    *comm = shrunk;
}

/* Unlike a barrier, this works on a communicator that has failed. */
static inline void await_survivors(MPI_Comm comm)
{
    MPIX_Comm_agree(comm, &(int){1});
}

static inline void seed_random(void)
{
    const char *seed = getenv("TEST_SEED");

    srandom(seed ? (unsigned)atoi(seed) : 1);
}

/* Errors are returned from now on. */
static inline void start(int *argc, char ***argv)
{
    MPI_Init(argc, argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    seed_random();
}

static inline int finish(void)
{
    CHECK(MPI_Finalize() == MPI_SUCCESS);
    puts("survived");
    return 0;
}
