/* Mistakes with memory that only the library can tell a checker of, and correct uses that the checker cannot
 * follow by itself. For two ranks. */
#include "harness.h"

#define IGNORE MPI_STATUS_IGNORE

enum { LONG = MiB / 2 };

static int *ints(int count)
{
    int *memory = malloc(count * sizeof *memory);

    CHECK(memory);
    return memory;
}

static int *numbered(int count)
{
    int *memory = ints(count);

    FOR (i, count)
        memory[i] = i;
    return memory;
}

static void overrun(int count)
{
    int *buffer = rank ? ints(count - 1) : numbered(count);

    if (rank == 0)
        MPI_Send(buffer, count, MPI_INT, 1, 0, WORLD);
    else
        MPI_Recv(buffer, count, MPI_INT, 0, 0, WORLD, IGNORE); /* overrun */
    free(buffer);
}

static void short_overrun(void)
{
    overrun(2);
}

static void long_overrun(void)
{
    overrun(LONG);
}

static void overread_in_collective(void)
{
    int *in = numbered(3), out[4];

    MPI_Allreduce(in, out, 4, MPI_INT, MPI_MAX, WORLD); /* overread_in_collective */
    free(in);
}

static void uninitialised(void)
{
    int *buffer = ints(4);

    MPI_Sendrecv_replace(buffer, 4, MPI_INT, !rank, 0, !rank, 0, WORLD, IGNORE); /* uninitialised */
    free(buffer);
}

static void check_and_free(int *received, int count)
{
    for (int i = 0; i < count; i += 1 + i / 7)
        CHECK_EQ(received[i], i);
    CHECK_EQ(received[count - 1], count - 1);
    free(received);
}

static void correct(void)
{
    for (int count = 1; count <= LONG; count *= 50) {
        int *sent = numbered(count), *received = ints(count);
        MPI_Request request;
        MPI_Win win;

        MPI_Irecv(received, count + 5, MPI_INT, !rank, 0, WORLD, &request);
        MPI_Send(sent, count, MPI_INT, !rank, 0, WORLD);
        MPI_Wait(&request, IGNORE);
        check_and_free(received, count);
        MPI_Bcast(received = rank ? ints(count) : numbered(count), count, MPI_INT, 0, WORLD);
        check_and_free(received, count);
        MPI_Iallreduce(sent, received = ints(count), count, MPI_INT, MPI_MAX, WORLD, &request);
        MPI_Wait(&request, IGNORE);
        check_and_free(received, count);
        MPI_Win_create(received = ints(count), count * (MPI_Aint)sizeof(int), sizeof(int), MPI_INFO_NULL,
                       WORLD, &win);
        MPI_Win_fence(0, win);
        MPI_Put(sent, count, MPI_INT, !rank, 0, count, MPI_INT, win);
        MPI_Win_fence(0, win);
        free(sent);
        MPI_Get(sent = ints(count), count, MPI_INT, !rank, 0, count, MPI_INT, win);
        MPI_Win_fence(0, win);
        MPI_Win_free(&win);
        check_and_free(sent, count);
        check_and_free(received, count);
    }
}

static void leak(void)
{
    CHECK(numbered(77)[76] == 76); /* leak */
}

TEST_MAIN(CASE(short_overrun), CASE(long_overrun), CASE(overread_in_collective), CASE(uninitialised),
          CASE(correct), CASE(leak))
