/* The CPU's counter of time, which takes a third as long to read as the monotonic clock. Its rate is learnt
 * afterwards, from that clock. */
#pragma once

#include "base/clock.h"
#include "base/compiler.h"

VB_INLINE uint64_t vb_ticks(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;

    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return vb_nanoseconds();
#endif
}

/* A thread that has moved to another CPU may find the counter slightly behind. */
VB_INLINE uint64_t vb_ticks_between(uint64_t earlier, uint64_t later)
{
    return later > earlier ? later - earlier : 0;
}

/* One moment on both clocks. */
struct vb_moment {
    uint64_t ticks, nanoseconds;
};

struct vb_moment vb_moment_now(void);

void vb_ticks_start(void);

/* As measured since vb_ticks_start, so it gets more exact with time. */
double vb_nanoseconds_per_tick(void);
