/* The trace: a timeline of a job's calls and messages, in Chrome's trace format. */
#pragma once

#include "mpi/instrument/call.h"

/* Both are collective. The second has rank 0 write the file. */
void vb_trace_begin(void);
void vb_trace_end(void);

/* False while the program has paused it, and once this rank's share of the file is full. */
bool vb_trace_is_recording(void);

void vb_trace_call(const struct vb_mpi_call *call, uint64_t end);

/* The two ends of an arrow, inside this thread's present call. */
void vb_trace_message_leaves(uint64_t id);
void vb_trace_message_arrives(uint64_t id);
