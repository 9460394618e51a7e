/* The time and the resident memory that up to a million live communicators take. Each is used once. */
#include <mpi.h>
#include <stdio.h>
#include <sys/resource.h>

enum { LARGEST = 1000 * 1000 };

static MPI_Comm comms[LARGEST];

static double resident_bytes(void)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    return 1024.0 * (double)usage.ru_maxrss;
}

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < LARGEST; i++) {
        comms[i] = MPI_COMM_NULL;
        if (i % 100 == 0) /* so that the transports' buffers are resident already */
            MPI_Barrier(MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("%13s%12s%12s\n", "communicators", "ms", "bytes each");
    double bytes = resident_bytes(), start = MPI_Wtime();
    for (int count = LARGEST / 100, live = 0; count <= LARGEST; count *= 10) {
        for (; live < count; live++) {
            MPI_Comm_dup(MPI_COMM_WORLD, &comms[live]);
            MPI_Barrier(comms[live]);
        }
        if (rank == 0)
            printf("%13d%12.1f%12.0f\n", count, 1e3 * (MPI_Wtime() - start),
                   (resident_bytes() - bytes) / count);
    }
    for (int i = 0; i < LARGEST; i++)
        MPI_Comm_free(&comms[i]);
    return MPI_Finalize();
}
