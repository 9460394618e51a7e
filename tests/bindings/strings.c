/* Every string that the library returns fits the limit in the program's mpi.h, whichever MPI's that is. Each
 * buffer ends at a page that cannot be written. */
#include "harness.h"

#include <sys/mman.h>

static char long_text[2000];

static char *guarded(size_t capacity)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), length = (capacity / page + 1) * page;
    char *start = mmap(NULL, length + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(start != MAP_FAILED && mprotect(start + length, page, PROT_NONE) == 0);
    return start + length - capacity;
}

static const char *text_of_length(size_t length)
{
    memset(long_text, 'x', sizeof long_text - 1);
    return long_text + sizeof long_text - 1 - length;
}

static void versions(void)
{
    char *text = guarded(MPI_MAX_LIBRARY_VERSION_STRING);
    int length, major, minor;

    MPI_Get_library_version(text, &length);
    CHECK(strncmp(text, "Verbena ", 8) == 0 && length == (int)strlen(text));
    MPI_Get_processor_name(text = guarded(MPI_MAX_PROCESSOR_NAME), &length);
    CHECK(length > 0 && length == (int)strlen(text));
    MPI_Get_version(&major, &minor);
    CHECK(major * 10 + minor >= MPI_VERSION * 10 + MPI_SUBVERSION);
}

static void errors(void)
{
    char *text = guarded(MPI_MAX_ERROR_STRING);
    MPI_File file;
    int length,
        code = MPI_File_open(MPI_COMM_SELF, text_of_length(900), MPI_MODE_RDONLY, MPI_INFO_NULL, &file);

    MPI_Error_string(code, text, &length);
    CHECK(length > MPI_MAX_ERROR_STRING / 2 && length == (int)strlen(text) && strstr(text, "(MPI_ERR_"));

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Add_error_class(&code);
    CHECK_CLASS(MPI_Add_error_string(code, text_of_length(MPI_MAX_ERROR_STRING)), MPI_ERR_ARG);
    CHECK_OK(MPI_Add_error_string(code, text_of_length(MPI_MAX_ERROR_STRING - 1)));
    MPI_Error_string(code, text, &length);
    CHECK_EQ(length, MPI_MAX_ERROR_STRING - 1);
}

static void names(void)
{
    char *name = guarded(MPI_MAX_OBJECT_NAME);
    int lengths[3], *base;
    MPI_Datatype type;
    MPI_Win win;

    MPI_Comm_set_name(WORLD, text_of_length(300));
    MPI_Comm_get_name(WORLD, name, &lengths[0]);
    MPI_Type_dup(MPI_INT, &type);
    MPI_Type_set_name(type, text_of_length(300));
    MPI_Type_get_name(type, name, &lengths[1]);
    MPI_Win_allocate(4, 4, MPI_INFO_NULL, WORLD, &base, &win);
    MPI_Win_set_name(win, text_of_length(300));
    MPI_Win_get_name(win, name, &lengths[2]);
    FOR (i, 3)
        CHECK_EQ(lengths[i], MPI_MAX_OBJECT_NAME - 1);
    MPI_Win_free(&win);
    MPI_Type_free(&type);
    MPI_Open_port(MPI_INFO_NULL, name = guarded(MPI_MAX_PORT_NAME));
    CHECK_OK(MPI_Close_port(name));
}

/* Each key that is listed must also be found, so none may have been cut. */
static void read_all(MPI_Info info)
{
    char *key = guarded(MPI_MAX_INFO_KEY), *value = guarded(MPI_MAX_INFO_VAL + 1);
    int count, found;

    MPI_Info_get_nkeys(info, &count);
    CHECK(count > 0);
    FOR (i, count) {
        MPI_Info_get_nthkey(info, i, key);
        MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
        CHECK_THAT(found, "%s is not found", key);
    }
}

static void infos(void)
{
    char name[] = "/tmp/strings.XXXXXX";
    MPI_Info info;
    MPI_File file;
    MPI_Win win;
    int *base;

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Info_create(&info);
    CHECK_CLASS(MPI_Info_set(info, text_of_length(MPI_MAX_INFO_KEY + 1), "v"), MPI_ERR_INFO_KEY);
    CHECK_CLASS(MPI_Info_set(info, "k", text_of_length(MPI_MAX_INFO_VAL + 1)), MPI_ERR_INFO_VALUE);
    CHECK_OK(MPI_Info_set(info, text_of_length(MPI_MAX_INFO_KEY - 1), text_of_length(MPI_MAX_INFO_VAL - 1)));
    read_all(info), MPI_Info_free(&info);
    read_all(MPI_INFO_ENV);
    MPI_Comm_get_info(WORLD, &info), read_all(info), MPI_Info_free(&info);

    MPI_Win_allocate(4, 4, MPI_INFO_NULL, WORLD, &base, &win);
    MPI_Win_get_info(win, &info), read_all(info), MPI_Info_free(&info);
    MPI_Win_free(&win);
    close(mkstemp(name));
    MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_get_info(file, &info), read_all(info), MPI_Info_free(&info);
    MPI_File_close(&file);
}

TEST_MAIN(CASE(versions), CASE(errors), CASE(names), CASE(infos))
