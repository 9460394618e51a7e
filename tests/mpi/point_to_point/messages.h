/* Test data and checks that the point-to-point programs share. */
#pragma once

#include "harness.h"

/* On each side of every limit between two protocols, on every transport. */
static const int message_sizes[] = {0,    1,     40,    41,    1024,      4096,       4097,
                                    8200, 16384, 65536, 65537, 300 * KiB, 2 * MiB + 3};

enum { LONGEST = 2 * MiB + 3, LONG = 300 * KiB };

static inline int right(void)
{
    return (rank + 1) % size;
}

static inline int left(void)
{
    return (rank + size - 1) % size;
}

static inline char *message(int seed, size_t length)
{
    char *data = allocate(length, 1);
    for (size_t i = 0; i < length; i++)
        data[i] = pattern(seed, i);
    return data;
}

static inline void check_message(const char *data, int seed, size_t length)
{
    for (size_t i = 0; i < length; i++)
        CHECK_THAT(data[i] == pattern(seed, i), "byte %zu of %zu is wrong", i, length);
}

static inline void check_status(const MPI_Status *status, int source, int tag, int bytes)
{
    int count;
    CHECK_OK(MPI_Get_count(status, MPI_BYTE, &count));
    CHECK_EQ(status->MPI_SOURCE, source);
    CHECK_EQ(status->MPI_TAG, tag);
    CHECK_EQ(count, bytes);
}

static inline bool was_cancelled(const MPI_Status *status)
{
    int flag;
    CHECK_OK(MPI_Test_cancelled(status, &flag));
    return flag;
}
