/* The time from the killing of a rank until the last survivor has a shrunken communicator. The survivors are
 * in a barrier, and each revokes the communicator when that fails. Prints "recovery.RANKS microseconds 0".
 * All ranks must be on one node, whose clock they share. */
#include <mpi.h>

#include <mpi-ext.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

enum { WARM_UPS = 100, HEAD_START = 3000 /* microseconds, for the survivors to enter the barrier */ };

static double microseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

int main(int argc, char **argv)
{
    MPI_Comm comm, survivors;
    int rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    for (int i = 0; i < WARM_UPS; i++)
        MPI_Barrier(comm);
    double killed_at = microseconds() + HEAD_START;
    MPI_Bcast(&killed_at, 1, MPI_DOUBLE, size - 1, comm);
    while (rank == size - 1)
        if (microseconds() >= killed_at)
            raise(SIGKILL);
    if (MPI_Barrier(comm) != MPI_SUCCESS)
        MPIX_Comm_revoke(comm);
    MPIX_Comm_shrink(comm, &survivors);
    double time = microseconds() - killed_at;
    MPI_Allreduce(MPI_IN_PLACE, &time, 1, MPI_DOUBLE, MPI_MAX, survivors);
    if (rank == 0)
        printf("recovery.%d %.1f 0\n", size, time);
    fflush(stdout);
    return MPI_Finalize();
}
