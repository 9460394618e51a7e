/* Prints, on rank 0, which library it runs on and with how many ranks. */
#include <mpi.h>
#include <stdio.h>

int main(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int rank, size, length;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Get_library_version(version, &length);
    if (rank == 0)
        printf("%.7s %d\n", version, size);
    return MPI_Finalize();
}
