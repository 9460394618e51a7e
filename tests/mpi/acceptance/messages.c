/* Messages of every size, from buffers that change under the library, and in order.
 * Ranks: 2 3 4 7
 * Everywhere: these operations are the heart of the library */
#include "harness.h"

#include <sys/mman.h>

static void pass_round(char *out, char *in, int bytes, int round)
{
    int left = (rank + size - 1) % size, count;
    MPI_Status status;
    FOR (i, bytes)
        out[i] = pattern(rank + round, i);
    in[bytes] = 99;
    MPI_Sendrecv(out, bytes, MPI_BYTE, (rank + 1) % size, round, in, bytes + 1, MPI_BYTE, MPI_ANY_SOURCE,
                 MPI_ANY_TAG, WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK(count == bytes && status.MPI_SOURCE == left && status.MPI_TAG == round && in[bytes] == 99);
    FOR (i, bytes)
        CHECK(in[i] == pattern(left + round, i));
}

static void ring(void)
{
    char *out = allocate(MiB + 8, 1), *in = allocate(MiB + 8, 1);
    for (int power = 1, round = 0; power <= MiB; power *= 2)
        for (int bytes = power - 1; bytes <= power + 1; bytes++)
            pass_round(out + 1, in + 3, bytes, round++);
    free(out);
    free(in);
}

/* New pages at an old address: a stale memory registration would send the old contents. */
static void remapped_buffers(void)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS, access = PROT_READ | PROT_WRITE;
    char *area = mmap(NULL, 2 * MiB, access, flags, -1, 0);
    FOR (round, 6) {
        pass_round(area, area + MiB, MiB / 2, round);
        if (round % 2)
            CHECK(madvise(area, 2 * MiB, MADV_DONTNEED) == 0);
        else
            CHECK(mmap(area, 2 * MiB, access, flags | MAP_FIXED, -1, 0) == area);
    }
    munmap(area, 2 * MiB);
}

/* Short and long messages must not overtake each other, however full the queues are. */
static void ordering(void)
{
    enum { N = 600, LONG = 20000 };
    static int out[N + LONG], in[LONG];
    MPI_Request requests[N];
    FOR (i, N + LONG)
        out[i] = i;
    FOR (i, N)
        MPI_Isend(out + i, i % 50 ? 1 + i % 40 : LONG, MPI_INT, (rank + 1) % size, i % 3, WORLD,
                  &requests[i]);
    MPI_Barrier(WORLD);
    FOR (i, N) {
        MPI_Status status;
        int count;
        MPI_Recv(in, LONG, MPI_INT, (rank + size - 1) % size, MPI_ANY_TAG, WORLD, &status);
        MPI_Get_count(&status, MPI_INT, &count);
        CHECK(count == (i % 50 ? 1 + i % 40 : LONG));
        FOR (k, count)
            CHECK(in[k] == i + k);
    }
    MPI_Waitall(N, requests, MPI_STATUSES_IGNORE);
}

TEST_MAIN(CASE(ring), CASE(remapped_buffers), CASE(ordering))
