/* The profile: where a job's time in MPI has gone. docs/profiling.md defines its figures. */
#pragma once

#include "base/compiler.h"

void vb_profile_begin(uint64_t init_nanoseconds);

/* Collective. Merges the ranks' records, and has rank 0 report them. */
void vb_profile_end(void);
