/* files PATH death|revocation: runs each kind of shared access to a file until that fails, and closes it at
 * once. With deaths it needs six ranks. */
#include "recovering.h"

enum { COUNT = 4096 };
enum access { COLLECTIVE, SPLIT, ORDERED, SHARED, ACCESSES };

static MPI_Comm comm;
static MPI_File file;
static int written[COUNT], read_back[COUNT];

/* The ranks' integers interleave, so they pass through aggregators. */
static void open_file(const char *path, bool interleaves)
{
    MPI_Datatype type;

    CHECK(!MPI_File_open(comm, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
    MPI_Type_create_resized(MPI_INT, 0, (interleaves ? size_of(comm) : 1) * (MPI_Aint)sizeof(int), &type);
    MPI_Type_commit(&type);
    CHECK(!MPI_File_set_view(file, interleaves * rank_in(comm) * (MPI_Offset)sizeof(int), MPI_INT, type,
                             "native", MPI_INFO_NULL));
    MPI_Type_free(&type);
    await_survivors(comm);
}

static int run(enum access access, int round)
{
    int error;

    for (int i = 0; i < COUNT; i++)
        written[i] = round * i + rank_in(comm);
    if (access == ORDERED || access == SHARED)
        return (access == ORDERED ? MPI_File_write_ordered : MPI_File_write_shared)(file, written, 1, MPI_INT,
                                                                                    MPI_STATUS_IGNORE);
    if (access == SPLIT) {
        MPI_File_write_at_all_begin(file, 0, written, COUNT, MPI_INT);
        error = MPI_File_write_at_all_end(file, written, MPI_STATUS_IGNORE);
    } else {
        error = MPI_File_write_at_all(file, 0, written, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    }
    if (!error && !(error = MPI_File_read_at_all(file, 0, read_back, COUNT, MPI_INT, MPI_STATUS_IGNORE)))
        CHECK(memcmp(written, read_back, sizeof written) == 0);
    return error;
}

/* Rank 0 holds the shared pointer, so it is the one that dies, or closes the file under the others. */
static void fail_file(const char *path, enum access access, bool kills)
{
    int class = kills ? MPIX_ERR_PROC_FAILED : MPIX_ERR_REVOKED, error = 0;
    int last_round = rank_in(comm) == 0 && !kills ? 5 : INT32_MAX;

    open_file(path, access == COLLECTIVE || access == SPLIT);
    if (rank_in(comm) == 0 && kills)
        die_within(5000);
    for (int round = 1; !error && round <= last_round; round++)
        error = run(access, round);
    if (error)
        CHECK(class_of(error) == class && class_of(MPI_File_sync(file)) == class);
    else
        MPIX_Comm_revoke(comm);
    CHECK(MPI_File_close(&file) == MPI_SUCCESS && file == MPI_FILE_NULL);
    CHECK(class_of(MPI_File_open(comm, path, MPI_MODE_RDONLY, MPI_INFO_NULL, &file)) == class);
    replace_by_survivors(&comm);
}

int main(int argc, char **argv)
{
    start(&argc, &argv);
    comm = MPI_COMM_WORLD;
    replace_by_survivors(&comm);
    for (enum access access = 0; access < ACCESSES; access++)
        fail_file(argv[1], access, strcmp(argv[2], "death") == 0);
    open_file(argv[1], true);
    CHECK(!run(COLLECTIVE, 1) && !MPI_File_close(&file));
    return finish();
}
