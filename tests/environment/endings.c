/* Ends badly, in the way that its arguments name. */
#include "harness.h"

int main(int argc, char **argv)
{
    const char *how = argv[1];
    int value = 0;
    if (strcmp(how, "early") == 0)
        MPI_Comm_rank(WORLD, &value);
    test_init(&argc, &argv);
    if (strcmp(how, "tell") == 0) {
        char name[32];
        MPI_Info_get_string(MPI_INFO_ENV, "mpi_initial_errhandler", &(int){sizeof name}, name, &value);
        printf("%d %s\n", rank, value ? name : "none");
    }
    if (strcmp(how, "abort") == 0 && rank == 1) {
        printf("last words");
        MPI_Abort(WORLD, (int)strtol(argv[2], NULL, 10));
    }
    if (strcmp(how, "fatal") == 0 && rank == 1)
        MPI_Send(&value, 1, MPI_INT, 99, 0, WORLD);
    if (strcmp(how, "own") == 0 && rank == 1) {
        MPI_Add_error_class(&value), MPI_Add_error_string(value, "the mesh is tangled");
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ABORT), MPI_Comm_call_errhandler(WORLD, value);
    }
    MPI_Barrier(WORLD);
    MPI_Finalize();
    if (strcmp(how, "late") == 0)
        MPI_Barrier(WORLD);
    if (strcmp(how, "restart") == 0)
        MPI_Init(NULL, NULL);
    printf("survived\n");
    return 0;
}
