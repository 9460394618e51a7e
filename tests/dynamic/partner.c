/* One of two separately started jobs: `partner accept|connect file|service NAME`. They find each other
 * through a file or the name service, and each prints how many ranks the other has. `partner spawn` tries to
 * spawn. */
#include "harness.h"

static void advertise(bool by_file, const char *name, const char *port)
{
    char draft[4096];
    if (!by_file) {
        MPI_Publish_name(name, MPI_INFO_NULL, port);
        return;
    }
    snprintf(draft, sizeof draft, "%s.draft", name);
    FILE *file = fopen(draft, "w");
    CHECK(file && fprintf(file, "%s\r\n", port) > 0 && fclose(file) == 0 && rename(draft, name) == 0);
}

static bool discover(bool by_file, const char *name, char *port)
{
    if (!by_file)
        return MPI_Lookup_name(name, MPI_INFO_NULL, port) == MPI_SUCCESS;
    FILE *file = fopen(name, "r");
    return file && fgets(port, MPI_MAX_PORT_NAME, file) && fclose(file) == 0;
}

static void meet(bool accepts, bool by_file, const char *name)
{
    static int ones[MiB / 4], sums[MiB / 4];
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm inter;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (rank == 0 && accepts)
        CHECK_OK(MPI_Open_port(MPI_INFO_NULL, port)), advertise(by_file, name, port);
    while (rank == 0 && !accepts && !discover(by_file, name, port))
        stay_away(0.02);
    (accepts ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, WORLD, &inter);
    FOR (i, LENGTH(ones))
        ones[i] = 1;
    MPI_Allreduce(ones, sums, LENGTH(ones), MPI_INT, MPI_SUM, inter);
    FOR (i, LENGTH(sums))
        CHECK_EQ(sums[i], sums[0]);
    MPI_Comm_disconnect(&inter);
    if (rank == 0)
        printf("met %d\n", sums[0]);
}

int main(int argc, char **argv)
{
    MPI_Comm children;
    test_init(&argc, &argv);
    if (argc == 4)
        meet(strcmp(argv[1], "accept") == 0, strcmp(argv[2], "file") == 0, argv[3]);
    else
        MPI_Comm_spawn("true", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &children, MPI_ERRCODES_IGNORE);
    return MPI_Finalize();
}
