/* The nanoseconds that short calls take, on two ranks of one node. Run it with and without a tool to see what
 * that adds to a call:
 *
 *   mpirun -n 2 ./call_cost; VERBENA_PROFILE=/dev/null mpirun -n 2 ./call_cost
 *
 * Only calls that find their work ready are timed, so that no figure includes a wait for the other rank. */
#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { BURST = 32, ROUNDS = 20001 };

static int rank;
static double values[BURST];
static MPI_Request requests[BURST];
static MPI_Win win;
static struct exposed {
    double values[BURST];
    atomic_int rounds_timed;
} * of_rank_0;

static void send_burst(void)
{
    for (int i = 0; i < BURST; i++)
        MPI_Send(&values[i], 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD);
}

static void receive_burst(void)
{
    for (int i = 0; i < BURST; i++)
        MPI_Recv(&values[i], 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void post_burst(void)
{
    for (int i = 0; i < BURST; i++)
        MPI_Irecv(&values[i], 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, &requests[i]);
}

static void wait_burst(void)
{
    for (int i = 0; i < BURST; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

static void probe_burst(void)
{
    for (int i = 0, flag; i < BURST; i++)
        MPI_Iprobe(!rank, 1, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
}

static void reduce_burst(void)
{
    for (int i = 0; i < BURST; i++)
        MPI_Allreduce(MPI_IN_PLACE, &values[i], 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_SELF);
}

static void put_burst(void)
{
    for (int i = 0; i < BURST; i++)
        MPI_Put(&values[i], 1, MPI_DOUBLE, !rank, i, 1, MPI_DOUBLE, win);
}

static void nothing(void)
{
}

/* Rank 0 times one step, and each rank has a step before and after that. */
static const struct measurement {
    const char *name;
    void (*before)(void), (*timed)(void), (*after)(void), (*other_before)(void), (*other_after)(void);
    bool
        other_polls; /* rank 1 is in MPI meanwhile, and so takes each cache line of a ring as it is written */
} measurements[] = {
    {"MPI_Send", nothing, send_burst, nothing, nothing, receive_burst, false},
    {"MPI_Send.polled", nothing, send_burst, nothing, nothing, receive_burst, true},
    {"MPI_Recv", nothing, receive_burst, nothing, send_burst, nothing, false},
    {"MPI_Irecv", nothing, post_burst, wait_burst, nothing, send_burst, false},
    {"MPI_Wait", post_burst, wait_burst, nothing, send_burst, nothing, false},
    {"MPI_Iprobe", nothing, probe_burst, nothing, nothing, nothing, false},
    {"MPI_Allreduce", nothing, reduce_burst, nothing, nothing, nothing, false},
    {"MPI_Put", nothing, put_burst, nothing, nothing, nothing, false},
};

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_of(const struct measurement *it)
{
    static double times[ROUNDS];
    static int rounds;

    for (int round = 0; round < ROUNDS; round++) {
        (rank ? it->other_before : it->before)();
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();

        (rank ? nothing : it->timed)();
        times[round] = MPI_Wtime() - start;
        of_rank_0->rounds_timed += rank == 0;
        for (rounds++; !it->other_polls && of_rank_0->rounds_timed < rounds;)
            continue;
        MPI_Barrier(MPI_COMM_WORLD);
        (rank ? it->other_after : it->after)();
    }
    qsort(times, ROUNDS, sizeof *times, compare);
    return times[ROUNDS / 2] / BURST * 1e9;
}

int main(int argc, char **argv)
{
    MPI_Aint size;
    int unit;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate_shared(sizeof *of_rank_0, sizeof *values, MPI_INFO_NULL, MPI_COMM_WORLD, &of_rank_0,
                            &win);
    of_rank_0->rounds_timed = 0;
    MPI_Win_shared_query(win, 0, &size, &unit, &of_rank_0);
    MPI_Win_lock_all(0, win);
    for (size_t i = 0; i < sizeof measurements / sizeof *measurements; i++) {
        double nanoseconds = median_of(&measurements[i]);

        if (rank == 0)
            printf("%-16s %6.1f\n", measurements[i].name, nanoseconds);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
