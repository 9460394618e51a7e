/* Does a reduction, and says as which user and on which MPI libraries it ran. It is built for each ABI. */
#define _GNU_SOURCE
#include <link.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int print_if_mpi(struct dl_phdr_info *object, size_t size, void *unused)
{
    char *path = strstr(object->dlpi_name, "/libmpi") ? realpath(object->dlpi_name, NULL) : NULL;

    (void)size, (void)unused;
    if (path)
        printf("loaded %s\n", path);
    free(path);
    return 0;
}

int main(int argc, char **argv)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int rank, sum, length;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&(int){rank + 1}, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Get_library_version(version, &length);
    if (rank == 0) {
        printf("sum %d on %.7s as user %d\n", sum, version, (int)getuid());
        dl_iterate_phdr(print_if_mpi, NULL);
    }
    return MPI_Finalize();
}
