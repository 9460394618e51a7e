/* Sends SENDS short messages, for tools/verbs-targets.py to count the instructions of. Rank 0 waits for an
 * answer to each, so that none of them finds the ring or the send queue full. */
#include <mpi.h>

enum { WARM_UP = 100, SENDS = 1000 };

__attribute__((noinline)) void counted_send(const long *payload);

void counted_send(const long *payload)
{
    MPI_Send(payload, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    long payload = 0;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = -WARM_UP; i < SENDS; i++) {
        if (rank == 0 && i >= 0)
            counted_send(&payload);
        else if (rank == 0)
            MPI_Send(&payload, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(&payload, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Send(&payload, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
