/* The monotonic clock. */
#pragma once

#include <stdint.h>
#include <time.h>

enum { VB_MICROSECOND = 1000, VB_MILLISECOND = 1000 * 1000, VB_SECOND = 1000 * 1000 * 1000 };

static inline uint64_t vb_nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * VB_SECOND + (uint64_t)now.tv_nsec;
}
