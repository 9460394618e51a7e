/* leaving FILE free|disconnect|revoke: a parent and its child agree, and part in one of these ways. Unless
 * that is a clean disconnect, the child's MPI_Finalize must last until the parent, which makes FILE first,
 * has come to its own. Otherwise the child makes FILE afterwards, and the parent waits for that. */
#include <mpi-ext.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int make_file(const char *path)
{
    FILE *file = fopen(path, "w");

    return !file || fclose(file) != 0;
}

int main(int argc, char **argv)
{
    bool is_clean = strcmp(argv[2], "disconnect") == 0;
    MPI_Comm between;

    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&between);
    bool is_child = between != MPI_COMM_NULL;
    if (!is_child)
        MPI_Comm_spawn(argv[0], argv + 1, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &between, MPI_ERRCODES_IGNORE);
    if (strcmp(argv[2], "revoke") == 0 && is_child)
        MPIX_Comm_revoke(between);
    MPIX_Comm_agree(between, &(int){1});
    (strcmp(argv[2], "free") == 0 ? MPI_Comm_free : MPI_Comm_disconnect)(&between);
    if (is_child) {
        MPI_Finalize();
        return is_clean ? make_file(argv[1]) : access(argv[1], F_OK) != 0;
    }
    while (is_clean && access(argv[1], F_OK) != 0)
        usleep(1000);
    if (!is_clean)
        usleep(200000);
    return make_file(argv[1]) || MPI_Finalize();
}
