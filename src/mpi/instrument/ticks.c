/* Relates the CPU's counter to the monotonic clock. */
#include "mpi/instrument/ticks.h"

enum { READINGS = 5 };

static struct vb_moment start;

/* The closest of a few pairs of readings, since the thread may be interrupted between any two. */
struct vb_moment vb_moment_now(void)
{
    struct vb_moment best = {0};
    uint64_t shortest = UINT64_MAX;

    for (int i = 0; i < READINGS; i++) {
        uint64_t before = vb_ticks(), nanoseconds = vb_nanoseconds(), length = vb_ticks() - before;

        if (length <= shortest) {
            shortest = length;
            best = (struct vb_moment){before + length / 2, nanoseconds};
        }
    }
    return best;
}

void vb_ticks_start(void)
{
    start = vb_moment_now();
}

double vb_nanoseconds_per_tick(void)
{
    struct vb_moment now = vb_moment_now();

    return (double)(now.nanoseconds - start.nanoseconds) / (double)vb_max(now.ticks - start.ticks, 1);
}
