/* MPI_Pcontrol. Levels 0 to 2 are the standard's. A greater one begins a region, and its negative ends that,
 * as under Intel's profiler. Further arguments are ignored, since nothing tells whether there are any. */
#include "mpi/instrument/region.h"

#include <pthread.h>

#include "mpi/bodies.h"
#include "mpi/instrument/ticks.h"

enum { DEPTH_MAX = 64 };

_Atomic uint32_t vb_region;
_Atomic bool vb_is_recording;
uint64_t vb_region_ticks[VB_REGIONS_MAX];

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
    uint32_t stack[DEPTH_MAX + 1]; /* the first is VB_NO_REGION */
    unsigned depth;
    bool is_running, is_paused;
    uint64_t since;
} state;

static void begin_change(void)
{
    pthread_mutex_lock(&mutex);
    uint64_t now = vb_ticks();

    if (vb_is_recording)
        vb_region_ticks[vb_region] += vb_ticks_between(state.since, now);
    state.since = now;
}

static void end_change(void)
{
    vb_region = state.stack[state.depth];
    vb_is_recording = state.is_running && !state.is_paused;
    pthread_mutex_unlock(&mutex);
}

void vb_regions_begin(void)
{
    begin_change();
    state.is_running = true;
    end_change();
}

void vb_regions_end(void)
{
    begin_change();
    state.is_running = false;
    end_change();
}

/* Also ends the regions inside it. */
static void end_region(uint32_t region)
{
    unsigned depth = state.depth;

    while (depth && state.stack[depth] != region)
        depth--;
    if (depth)
        state.depth = depth - 1;
}

vb_status vb_mpi_pcontrol(int level)
{
    begin_change();
    if (level == 0 || level == 1)
        state.is_paused = level == 0;
    else if (level >= VB_FIRST_REGION && level < VB_REGIONS_MAX && state.depth < DEPTH_MAX)
        state.stack[++state.depth] = (uint32_t)level;
    else if (level < 0)
        end_region(-(uint32_t)level);
    end_change();
    return VB_OK;
}
