/* Opening, closing, sizes, hints, error handlers, and what every rank is told when something goes wrong.
 * Ranks: 1 3
 * Environment: VERBENA_IO_HINTS=ind_rd_buffer_size=2K
 * Not in lab: its nodes share no folder that they can write to */
#include <signal.h>
#include <sys/fsuid.h>
#include <sys/resource.h>

#include "files.h"

static MPI_File file;

static int try_open(const char *name, int amode)
{
    int code = MPI_File_open(WORLD, name, amode, MPI_INFO_NULL, &file);

    CHECK((code == MPI_SUCCESS) == (file != MPI_FILE_NULL));
    return code;
}

static MPI_Offset file_size(void)
{
    MPI_Offset bytes;

    CHECK_OK(MPI_File_get_size(file, &bytes));
    return bytes;
}

static void a_files_life(void)
{
    MPI_Group group, world;
    MPI_Offset own, shared;
    int amode, comparison;

    choose_path();
    CHECK_OK(try_open(path, MPI_MODE_CREATE | MPI_MODE_WRONLY));
    CHECK_OK(MPI_File_get_amode(file, &amode));
    CHECK_EQ(amode, MPI_MODE_CREATE | MPI_MODE_WRONLY);
    CHECK_OK(MPI_File_get_group(file, &group));
    MPI_Comm_group(WORLD, &world);
    MPI_Group_compare(group, world, &comparison);
    CHECK_EQ(comparison, MPI_IDENT);
    MPI_Group_free(&group);
    MPI_Group_free(&world);
    CHECK_OK(MPI_File_write_all(file, "abcd", 4, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_preallocate(file, 6));
    CHECK_OK(MPI_File_preallocate(file, 1));
    CHECK_OK(MPI_File_sync(file));
    check_file("abcd\0\0", 6);
    CHECK_OK(MPI_File_set_size(file, 3));
    CHECK_EQ(file_size(), 3);
    CHECK_OK(MPI_File_close(&file));

    CHECK_OK(try_open(path, MPI_MODE_APPEND | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE));
    MPI_File_get_position(file, &own);
    MPI_File_get_position_shared(file, &shared);
    CHECK(own == 3 && shared == 3);
    int here = open(".", O_RDONLY);
    CHECK(here >= 0 && chdir("/") == 0);
    CHECK_OK(MPI_File_close(&file));
    CHECK(fchdir(here) == 0 && close(here) == 0 && access(path, F_OK) != 0);
}

static void check_hint(const char *key, const char *expected)
{
    char value[MPI_MAX_INFO_VAL];
    int length = sizeof value, found;
    MPI_Info info;

    MPI_File_get_info(file, &info);
    MPI_Info_get_string(info, key, &length, value, &found);
    CHECK_STRING(found ? value : "absent", expected);
    MPI_Info_free(&info);
}

static void hints_are_rank_0s(void)
{
    struct stat facts;
    MPI_Info info;

    file = open_scratch_with((const char *[]){"cb_buffer_size", rank ? "1" : "64K", "cb_nodes", "many",
                                              "file_perm", "0600", "colour", "blue", NULL});
    check_hint("cb_buffer_size", "65536");
    check_hint("cb_nodes", size == 1 ? "1" : "3");
    check_hint("ind_rd_buffer_size", getenv("VERBENA_IO_HINTS") ? "2048" : "1048576");
    check_hint("colour", "absent");
    check_hint("filename", path);
    CHECK(stat(path, &facts) == 0 && (facts.st_mode & 0777) == 0600);
    MPI_Info_create(&info);
    MPI_Info_set(info, "collective_buffering", "false");
    MPI_File_set_info(file, info);
    check_hint("romio_cb_write", "disable");
    check_hint("cb_buffer_size", "65536");
    MPI_Info_free(&info);
    MPI_File_close(&file);
}

static void a_refused_view_leaves_the_old_one(void)
{
    char datarep[MPI_MAX_DATAREP_STRING];
    MPI_Datatype etype, filetype;
    MPI_Offset displacement;
    MPI_Aint lower, extent;

    file = open_scratch();
    set_interleaved_view(file, MPI_INT, 4, "internal");
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_File_set_view(file, rank - 1, MPI_INT, MPI_INT, "native", MPI_INFO_NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_set_view(file, 0, MPI_INT, MPI_SHORT, "native", MPI_INFO_NULL), MPI_ERR_TYPE);
    CHECK_CLASS(
        MPI_File_set_view(file, 0, MPI_INT, rank ? MPI_INT : MPI_DATATYPE_NULL, "native", MPI_INFO_NULL),
        MPI_ERR_TYPE);
    CHECK_CLASS(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "ebcdic", MPI_INFO_NULL),
                MPI_ERR_UNSUPPORTED_DATAREP);
    CHECK_OK(MPI_File_get_view(file, &displacement, &etype, &filetype, datarep));
    MPI_Type_get_extent(filetype, &lower, &extent);
    CHECK(displacement == 4L * rank && etype == MPI_INT && extent == 4L * size);
    CHECK_STRING(datarep, "internal");
    CHECK_OK(MPI_Type_free(&filetype));
    MPI_File_close(&file);
}

static void opening_fails_at_every_rank(void)
{
    MPI_File existing = open_scratch();
    char name[80];

    CHECK_CLASS(try_open("missing", MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE);
    CHECK_CLASS(try_open(rank == size - 1 ? "missing" : path, MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE);
    CHECK_CLASS(try_open(path, MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY), MPI_ERR_FILE_EXISTS);
    CHECK_CLASS(try_open(".", MPI_MODE_RDONLY), MPI_ERR_BAD_FILE);
    CHECK_CLASS(try_open(path, MPI_MODE_RDONLY | MPI_MODE_CREATE), MPI_ERR_AMODE);
    CHECK_CLASS(try_open(path, MPI_MODE_RDONLY | MPI_MODE_RDWR), MPI_ERR_AMODE);
    if (size > 1)
        CHECK_CLASS(try_open(path, rank ? MPI_MODE_RDONLY : MPI_MODE_RDWR), MPI_ERR_NOT_SAME);
    CHECK_CLASS(MPI_File_close(&file), MPI_ERR_FILE);
    CHECK_CLASS(MPI_File_delete("missing", MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);

    snprintf(name, sizeof name, "%s.pipe", path);
    CHECK(rank || mkfifo(name, 0600) == 0);
    CHECK_CLASS(try_open(name, MPI_MODE_RDONLY), MPI_ERR_BAD_FILE);
    CHECK(rank || (MPI_File_delete(name, MPI_INFO_NULL) == MPI_SUCCESS && access(name, F_OK) != 0));

    snprintf(name, sizeof name, "ufs:%s", path);
    CHECK_OK(try_open(name, MPI_MODE_RDONLY));
    CHECK_OK(MPI_File_close(&file));

    CHECK(rank || chmod(path, 0) == 0);
    int user = setfsuid(65534); /* so that root is refused too */
    CHECK_CLASS(try_open(path, MPI_MODE_RDONLY), MPI_ERR_ACCESS);
    setfsuid((uid_t)user);
    MPI_File_close(&existing);
}

static void modes_are_enforced(void)
{
    MPI_File existing = open_scratch();
    MPI_Offset offset;
    char letter = 'a';

    CHECK_OK(try_open(path, MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL));
    CHECK_CLASS(MPI_File_read_shared(file, &letter, 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_ACCESS);
    CHECK_CLASS(MPI_File_write(file, &letter, 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK_CLASS(MPI_File_seek_shared(file, 0, MPI_SEEK_SET), MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK_OK(MPI_File_write_ordered(file, &letter, 1, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_File_get_byte_offset(file, 1, &offset));
    CHECK_EQ(offset, size + 4);
    CHECK_OK(MPI_File_close(&file));

    CHECK_OK(try_open(path, MPI_MODE_RDONLY));
    CHECK_CLASS(MPI_File_write_all(file, &letter, 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_READ_ONLY);
    CHECK_CLASS(MPI_File_set_size(file, 0), MPI_ERR_READ_ONLY);
    CHECK_EQ(file_size(), size);
    CHECK_OK(MPI_File_close(&file));
    MPI_File_close(&existing);
}

static void bad_arguments_end_collectives_everywhere(void)
{
    int data[2] = {0}, last = rank == size - 1;

    file = open_scratch();
    set_interleaved_view(file, MPI_INT, 4, "native");
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_File_read_all(file, data, last ? -1 : 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_File_write_ordered(file, last ? NULL : data, 1, MPI_INT, MPI_STATUS_IGNORE),
                MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_File_read_at_all(file, -last, data, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_write_at(file, INT64_MAX / 4, data, 2, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_write(file, data, 3, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_File_write(file, data, 1, MPI_DATATYPE_NULL, MPI_STATUS_IGNORE), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_File_seek(file, -1, MPI_SEEK_CUR), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_set_size(file, -1), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_read_all_end(file, data, MPI_STATUS_IGNORE), MPI_ERR_IO);
    CHECK_OK(MPI_File_read_all_begin(file, data, 1, MPI_INT));
    CHECK_CLASS(MPI_File_read_all_begin(file, data, 1, MPI_INT), MPI_ERR_IO);
    CHECK_OK(MPI_File_read_all_end(file, data, MPI_STATUS_IGNORE));
    CHECK_EQ(file_size(), 0);
    MPI_File_close(&file);
}

static void a_full_disk_is_reported(void)
{
    static int data[50000];
    MPI_Request request;
    MPI_Status status;
    MPI_Offset position;

    CHECK_OK(try_open("/dev/full", MPI_MODE_WRONLY));
    CHECK_CLASS(MPI_File_write(file, data, 1, MPI_INT, &status), MPI_ERR_NO_SPACE);
    MPI_File_get_position(file, &position);
    CHECK(position == 0 && count_in(&status, MPI_INT) == 0);
    CHECK_CLASS(MPI_File_write_all(file, data, rank == size - 1, MPI_INT, &status), MPI_ERR_NO_SPACE);
    set_interleaved_view(file, MPI_INT, 4, "native");
    CHECK_CLASS(MPI_File_write_all(file, data, LENGTH(data), MPI_INT, &status), MPI_ERR_NO_SPACE);
    CHECK_OK(MPI_File_iwrite(file, data, LENGTH(data), MPI_INT, &request));
    CHECK_CLASS(MPI_Wait(&request, &status), MPI_ERR_NO_SPACE);
    CHECK_OK(MPI_File_close(&file));
}

/* Under a limit on the size of files, the system writes what fits and reports that as a success. */
static void a_short_write_is_a_failure(void)
{
    static char data[4096];
    struct rlimit former;

    file = open_scratch();
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &former);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, former.rlim_max}) == 0);
    int code = MPI_File_write(file, data, sizeof data, MPI_CHAR, MPI_STATUS_IGNORE);
    setrlimit(RLIMIT_FSIZE, &former);
    CHECK_CLASS(code, MPI_ERR_IO);
    CHECK_EQ(file_size(), 1000);
    MPI_File_close(&file);
}

static MPI_File blamed;
static int reported;

static void note_error(MPI_File *culprit, int *code, ...)
{
    blamed = *culprit;
    reported = class_of(*code);
}

static void handlers_come_from_the_null_file(void)
{
    MPI_Errhandler handler, found;

    CHECK_OK(MPI_File_get_errhandler(MPI_FILE_NULL, &found));
    CHECK(found == MPI_ERRORS_RETURN);
    CHECK_OK(MPI_File_create_errhandler(note_error, &handler));
    CHECK_OK(MPI_File_set_errhandler(MPI_FILE_NULL, handler));
    try_open("missing", MPI_MODE_RDONLY);
    CHECK(blamed == MPI_FILE_NULL && reported == MPI_ERR_NO_SUCH_FILE);
    CHECK_OK(try_open("/dev/null", MPI_MODE_RDONLY));
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    MPI_Errhandler_free(&handler);
    CHECK_OK(MPI_File_call_errhandler(file, MPI_ERR_QUOTA));
    CHECK(blamed == file && reported == MPI_ERR_QUOTA);
    MPI_File_close(&file);
}

TEST_MAIN(CASE(a_files_life), CASE(hints_are_rank_0s), CASE(a_refused_view_leaves_the_old_one),
          CASE(opening_fails_at_every_rank), CASE(modes_are_enforced),
          CASE(bad_arguments_end_collectives_everywhere), CASE(a_full_disk_is_reported),
          CASE(a_short_write_is_a_failure), CASE(handlers_come_from_the_null_file))
