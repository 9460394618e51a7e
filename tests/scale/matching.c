/* Nanoseconds for each message while up to a million receives are posted, or as many messages are unexpected.
 * Each has a tag of its own, and they are matched in a shuffled order. One process sends to itself, so that
 * no transport is in the figures. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { SMALLEST = 1000, LARGEST = 1000 * 1000, MESSAGES_EACH = LARGEST };

static int tags[LARGEST], received[LARGEST];
static MPI_Request requests[LARGEST];

static void shuffle(int count)
{
    for (int i = 0; i < count; i++) {
        int other = (int)(random() % (i + 1));
        tags[i] = tags[other];
        tags[other] = i;
    }
}

static void posted(int count, int source)
{
    for (int tag = 0; tag < count; tag++)
        MPI_Irecv(&received[tag], 1, MPI_INT, source, tag, MPI_COMM_SELF, &requests[tag]);
    for (int i = 0; i < count; i++)
        MPI_Send(&tags[i], 1, MPI_INT, 0, tags[i], MPI_COMM_SELF);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
}

static void unexpected(int count, int source)
{
    for (int i = 0; i < count; i++)
        MPI_Send(&tags[i], 1, MPI_INT, 0, tags[i], MPI_COMM_SELF);
    MPI_Probe(0, tags[count - 1], MPI_COMM_SELF, MPI_STATUS_IGNORE);
    for (int tag = 0; tag < count; tag++)
        MPI_Recv(&received[tag], 1, MPI_INT, source, tag, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

/* The best of several rounds. */
static void measure(void (*round)(int, int), int count, int source)
{
    double best = 1e9;

    for (int done = 0; done < MESSAGES_EACH; done += count) {
        double start = MPI_Wtime();
        round(count, source);
        double seconds = MPI_Wtime() - start;
        best = seconds < best ? seconds : best;
        for (int tag = 0; tag < count; received[tag++] = -1) {
            if (received[tag] != tag) {
                fprintf(stderr, "the receive with tag %d got the wrong message\n", tag);
                MPI_Abort(MPI_COMM_SELF, 1);
            }
        }
    }
    printf("%12.0f", 1e9 * best / count);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    printf("%9s%12s%12s%12s%12s  (ns each)\n", "waiting", "posted", "any source", "unexpected", "any source");
    for (int count = SMALLEST; count <= LARGEST; count *= 10) {
        shuffle(count);
        printf("%9d", count);
        measure(posted, count, 0);
        measure(posted, count, MPI_ANY_SOURCE);
        measure(unexpected, count, 0);
        measure(unexpected, count, MPI_ANY_SOURCE);
        printf("\n"), fflush(stdout);
    }
    return MPI_Finalize();
}
