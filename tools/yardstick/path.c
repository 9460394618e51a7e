/* Counts the instructions of an 8-byte MPI_Send, and of an MPI_Recv whose message has arrived. Unlike a time,
 * the count does not depend on the machine's load.
 *
 *   mpirun -n 2 valgrind --tool=callgrind --collect-atstart=no --callgrind-out-file=path.%q{PMIX_RANK} ./path
 *
 * Rank 0 sends and rank 1 receives. The count is the `totals` line of the rank's file, divided by 1000. */
#include <fcntl.h>
#include <mpi.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

enum { WARM_UP = 200, COUNTED = 1000 };

/* How many messages have been sent. The receiver watches it outside MPI, so that it never waits inside. */
static atomic_int *share_counter(void)
{
    int file = open("path.sent", O_RDWR | O_CREAT, 0600);
    if (file < 0 || ftruncate(file, sizeof(atomic_int)) != 0)
        abort();
    MPI_Barrier(MPI_COMM_WORLD);
    unlink("path.sent");
    return mmap(NULL, sizeof(atomic_int), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}

int main(int argc, char **argv)
{
    int rank;
    long payload = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    atomic_int *sent = share_counter();
    for (int i = 0; i < WARM_UP + COUNTED; i++) {
        if (i == WARM_UP)
            CALLGRIND_ZERO_STATS;
        if (rank == 0) {
            CALLGRIND_TOGGLE_COLLECT;
            MPI_Send(&payload, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD);
            CALLGRIND_TOGGLE_COLLECT;
            ++*sent;
            MPI_Recv(NULL, 0, MPI_LONG, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        } else {
            while (*sent <= i)
                sched_yield();
            CALLGRIND_TOGGLE_COLLECT;
            MPI_Recv(&payload, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            CALLGRIND_TOGGLE_COLLECT;
            MPI_Send(NULL, 0, MPI_LONG, 0, 1, MPI_COMM_WORLD);
        }
    }
    return MPI_Finalize();
}
