/* MPI_Pcontrol, which pauses the profile and the trace, and marks regions of the program. Both hold for all
 * the threads of a rank. */
#pragma once

#include <stdatomic.h>

#include "base/compiler.h"

enum { VB_NO_REGION = 0, VB_FIRST_REGION = 3, VB_REGIONS_MAX = 1024 };

/* The innermost one. */
extern VB_HIDDEN _Atomic uint32_t vb_region;

/* Between MPI_Init and MPI_Finalize, unless the program has paused it. */
extern VB_HIDDEN _Atomic bool vb_is_recording;

/* The ticks for which each region has been the innermost one while recording. */
extern VB_HIDDEN uint64_t vb_region_ticks[VB_REGIONS_MAX];

void vb_regions_begin(void);
void vb_regions_end(void);
