/* What the tests of MPI-IO share: a scratch file, and a look at it that does not go through MPI. */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "harness.h"

/* In the temporary folder, which becomes the working one, and the same at all ranks. */
static char path[64];

static inline void choose_path(void)
{
    static int serial;
    const char *folder = getenv("TMPDIR");

    CHECK(chdir(folder ? folder : "/tmp") == 0);
    snprintf(path, sizeof path, "scratch-%d-%d.data", (int)getpid(), serial++);
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, WORLD);
}

/* `hints` is keys and values in turn, ending with NULL. Any failure on the file ends the test. */
static inline MPI_File open_scratch_with(const char *const *hints)
{
    MPI_File file;
    MPI_Info info;

    choose_path();
    MPI_Info_create(&info);
    for (; *hints; hints += 2)
        MPI_Info_set(info, hints[0], hints[1]);
    CHECK_OK(MPI_File_open(WORLD, path,
                           MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, info,
                           &file));
    CHECK_OK(MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL));
    MPI_Info_free(&info);
    return file;
}

static inline MPI_File open_scratch(void)
{
    return open_scratch_with((const char *[]){NULL});
}

/* Collective: once all ranks are here, the file holds exactly these bytes. */
static inline void check_file(const void *expected, size_t length)
{
    char *found = allocate(length + 1, 1);

    MPI_Barrier(WORLD);
    int descriptor = open(path, O_RDONLY);
    CHECK(descriptor >= 0);
    CHECK_EQ(read(descriptor, found, length + 1), (long long)length);
    close(descriptor);
    for (size_t i = 0; i < length; i++)
        CHECK_THAT(found[i] == ((const char *)expected)[i], "byte %zu of the file is %d, not %d", i, found[i],
                   ((const char *)expected)[i]);
    free(found);
    MPI_Barrier(WORLD);
}

static inline int count_in(const MPI_Status *status, MPI_Datatype type)
{
    int count;

    MPI_Get_count(status, type, &count);
    return count;
}

/* The ranks' elements alternate in the file. `stored_size` is an element's size there. */
static inline void set_interleaved_view(MPI_File file, MPI_Datatype element, int stored_size,
                                        const char *datarep)
{
    MPI_Datatype tile;

    MPI_Type_create_resized(element, 0, (MPI_Aint)size * stored_size, &tile);
    MPI_Type_commit(&tile);
    CHECK_OK(MPI_File_set_view(file, (MPI_Offset)rank * stored_size, element, tile, datarep, MPI_INFO_NULL));
    MPI_Type_free(&tile);
}
