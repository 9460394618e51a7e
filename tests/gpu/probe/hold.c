/* Keeps a stream busy, as a program's long kernel would, so that the sections can see what waits for it. */
#include "probe.h"

#include <pthread.h>
#include <stdatomic.h>

enum { TICK_MICROSECONDS = 1000 };

static struct {
    atomic_uint *ended; /* in pinned memory, where the stream reads it */
    long ticks;
    pthread_t timer;
} hold;

CUstream new_stream(void)
{
    CUstream stream;
    MUST(cu.StreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

static void *end_hold_in_time(void *unused)
{
    while (!*hold.ended && hold.ticks-- > 0)
        usleep(TICK_MICROSECONDS);
    *hold.ended = true;
    return unused;
}

void hold_stream(CUstream stream, double seconds)
{
    if (!hold.ended)
        hold.ended = (atomic_uint *)allocate(PINNED, PAGE);
    *hold.ended = false;
    hold.ticks = (long)(seconds * 1e6 / TICK_MICROSECONDS);
    MUST(cu.StreamWaitValue32(stream, (uintptr_t)hold.ended, true, CU_STREAM_WAIT_VALUE_EQ));
    pthread_create(&hold.timer, NULL, end_hold_in_time, NULL);
}

bool release_stream(void)
{
    bool ran_out = atomic_exchange(hold.ended, true);
    pthread_join(hold.timer, NULL);
    MUST(cu.CtxSynchronize());
    return ran_out;
}
