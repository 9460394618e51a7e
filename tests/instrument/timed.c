/* Jobs whose profiles and traces are known. */
#include <pthread.h>

#include "harness.h"

#define IGNORE MPI_STATUS_IGNORE
#define NAME "</script><img src=x onerror=\"document.title='hit'\"> \\ \t \xc3\xa9 \xff"

enum { ROUNDS = 5, LATE_RANK = 1 };

static char out[4 * MiB], in[4 * MiB];

static void be_late(void)
{
    if (rank == LATE_RANK)
        stay_away(0.06);
}

static void late_for_allreduce(void)
{
    FOR (i, ROUNDS) {
        be_late();
        MPI_Allreduce(out, in, 1000, MPI_INT, MPI_SUM, WORLD); /* late_for_allreduce */
    }
}

/* Only one rank waits for the late one directly. */
static void late_in_a_chain(void)
{
    FOR (i, ROUNDS) {
        MPI_Request request;

        be_late();
        MPI_Irecv(in, 1, MPI_INT, rank == LATE_RANK ? MPI_PROC_NULL : (rank + size - 1) % size, 0, WORLD,
                  &request);
        MPI_Wait(&request, IGNORE);
        MPI_Send(out, 1, MPI_INT, rank ? (rank + 1) % size : MPI_PROC_NULL, 0, WORLD);
        MPI_Barrier(WORLD);
    }
}

static void late_to_receive(void)
{
    FOR (i, ROUNDS) {
        be_late();
        if (rank == 0)
            MPI_Send(out, sizeof out, MPI_BYTE, LATE_RANK, 0, WORLD);
        if (rank == LATE_RANK)
            MPI_Recv(in, sizeof in, MPI_BYTE, 0, 0, WORLD, IGNORE);
    }
}

static void late_for_tests(void)
{
    MPI_Request request;
    int is_done = false;

    FOR (i, ROUNDS)
        be_late();
    MPI_Ibarrier(WORLD, &request);
    while (!is_done)
        MPI_Test(&request, &is_done, IGNORE);
}

/* Each rank sends its successor 3 messages of 100 bytes and 2 of 5,000, and puts 16 bytes there. */
static void ring(void)
{
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Request requests[2];
    MPI_Comm comm;
    MPI_Win win;

    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_name(comm, NAME);
    FOR (i, 3)
        MPI_Sendrecv(out, 100, MPI_BYTE, next, 0, in, 100, MPI_BYTE, previous, 0, comm, IGNORE); /* ring */
    MPI_Send_init(out, 5000, MPI_BYTE, next, 0, comm, &requests[0]);
    MPI_Recv_init(in, 5000, MPI_BYTE, MPI_ANY_SOURCE, 0, comm, &requests[1]);
    FOR (i, 2) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    FOR (i, 2)
        MPI_Request_free(&requests[i]);
    MPI_Win_create(in, 16, 1, MPI_INFO_NULL, comm, &win);
    MPI_Win_fence(0, win);
    MPI_Put(out, 4, MPI_INT, next, 0, 4, MPI_INT, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    MPI_Comm_free(&comm);
    CHECK_EQ(chdir("/"), 0);
}

static void broadcast(int times)
{
    FOR (i, times)
        MPI_Bcast(in, 8, MPI_BYTE, 0, WORLD);
}

static void regions(void)
{
    broadcast(1);
    MPI_Pcontrol(0);
    broadcast(100);
    MPI_Pcontrol(1);
    MPI_Pcontrol(5);
    broadcast(2);
    MPI_Pcontrol(7);
    broadcast(4);
    MPI_Pcontrol(-5);
    broadcast(8);
}

static void many_calls(void)
{
    broadcast(20000);
}

static void *exchange_with_self(void *tag)
{
    int value = 0;

    FOR (i, 100)
        MPI_Sendrecv_replace(&value, 1, MPI_INT, rank, *(int *)tag, rank, *(int *)tag, WORLD, IGNORE);
    return NULL;
}

static void threads(void)
{
    FOR (round, 5) {
        pthread_t started[3];
        int tags[] = {0, 1, 2};

        FOR (i, 3)
            CHECK_EQ(pthread_create(&started[i], NULL, exchange_with_self, &tags[i]), 0);
        FOR (i, 3)
            pthread_join(started[i], NULL);
    }
}

static void early_messages(void)
{
    FOR (i, 2000)
        MPI_Send(out, 1, MPI_INT, (rank + 1) % size, i == 1999, WORLD);
    MPI_Recv(in, 1, MPI_INT, (rank + size - 1) % size, 1, WORLD, IGNORE);
    FOR (i, 1999)
        MPI_Recv(in, 1, MPI_INT, (rank + size - 1) % size, 0, WORLD, IGNORE);
}

static void many_buffers(void)
{
    enum { PIECE = 256 * KiB };

    FOR (i, 200)
        MPI_Sendrecv(out + i % 8 * 2 * PIECE, PIECE, MPI_BYTE, !rank, 0, in + i % 8 * 2 * PIECE, PIECE,
                     MPI_BYTE, !rank, 0, WORLD, IGNORE);
}

static void runs_command(void)
{
    if (rank == 0)
        CHECK_EQ(system(getenv("COMMAND")), 0); /* NOLINT(cert-env33-c): the test's own */
}

TEST_MAIN_THREADS(MPI_THREAD_MULTIPLE, CASE(late_for_allreduce), CASE(late_in_a_chain), CASE(late_to_receive),
                  CASE(late_for_tests), CASE(ring), CASE(regions), CASE(many_calls), CASE(threads),
                  CASE(early_messages), CASE(many_buffers), CASE(runs_command))
