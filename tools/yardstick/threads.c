/* The message rate of a rank's threads, each of which exchanges bursts of 8-byte messages on a communicator
 * of its own. Prints "threads.N nanoseconds 0": the time of the run, divided by the messages that all N
 * threads of a rank have sent. One rank sends to itself, and more ranks exchange in pairs.
 *
 *   mpirun -n 1 --bind-to none ./threads threads.2
 *
 * The argument may also be the number alone. "threads.single" is one thread under MPI_THREAD_SINGLE.
 * A second argument is the number of bursts, for an MPI that is too slow with many threads. */
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BURST = 64, DEFAULT_ROUNDS = 20000, MAX_THREADS = 64 };

static int peer, rounds;

static void fail(const char *why)
{
    fprintf(stderr, "threads: %s\n", why);
    exit(2);
}

static void *exchange(void *own_comm)
{
    MPI_Comm comm = *(MPI_Comm *)own_comm;
    MPI_Request requests[2 * BURST];
    long out[BURST], in[BURST];
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < BURST; i++)
            MPI_Irecv(&in[i], 1, MPI_LONG, peer, 0, comm, &requests[i]);
        for (int i = 0; i < BURST; i++) {
            out[i] = round + i;
            MPI_Isend(&out[i], 1, MPI_LONG, peer, 0, comm, &requests[BURST + i]);
        }
        MPI_Waitall(2 * BURST, requests, MPI_STATUSES_IGNORE);
        if (in[BURST - 1] != out[BURST - 1])
            fail("a message arrived with the wrong contents");
    }
    return NULL;
}

static void exchange_in_threads(MPI_Comm *comms, int count)
{
    pthread_t threads[MAX_THREADS];
    for (int i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, exchange, &comms[i]) != 0)
            fail("cannot start a thread");
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    static const char prefix[] = "threads.";
    const char *name = argc >= 2 ? argv[1] : "";
    if (strncmp(name, prefix, strlen(prefix)) == 0)
        name += strlen(prefix);
    bool single = strcmp(name, "single") == 0;
    int count = single ? 1 : atoi(name), level = single ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE;
    if (count < 1 || count > MAX_THREADS)
        fail("the argument must be threads.single, or one of threads.1 to threads.64");
    rounds = argc > 2 ? atoi(argv[2]) : DEFAULT_ROUNDS;
    if (rounds < 1)
        fail("the number of bursts must be at least 1");

    MPI_Comm comms[MAX_THREADS];
    int provided, rank, size;
    MPI_Init_thread(&argc, &argv, level, &provided);
    if (provided < level)
        fail("this MPI does not provide MPI_THREAD_MULTIPLE");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    peer = size - 1 - rank;
    for (int i = 0; i < count; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);

    double start = MPI_Wtime();
    if (single)
        exchange(&comms[0]);
    else
        exchange_in_threads(comms, count);
    double seconds = MPI_Wtime() - start;
    if (rank == 0)
        printf("%s%s %.1f 0\n", prefix, name, seconds * 1e9 / rounds / BURST / count);
    for (int i = 0; i < count; i++)
        MPI_Comm_free(&comms[i]);
    return MPI_Finalize();
}
