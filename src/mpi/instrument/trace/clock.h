/* Aligns the ranks' clocks with that of rank 0. */
#pragma once

#include "mpi/instrument/ticks.h"

/* Collective: this moment in this rank's ticks, and in nanoseconds of rank 0's monotonic clock. */
struct vb_moment vb_clocks_align(void);
