/* Starts and stops the tools that watch a program's calls: the profile, the trace, the checker, and the
 * support for AddressSanitizer and valgrind. docs/internals/instrumentation.md has the design. */
#pragma once

#include "base/compiler.h"

/* Before the runtime starts, after it has started, and after it has stopped. */
void vb_instrument_configure(void);
void vb_instrument_attach(void);
void vb_instrument_detach(void);

/* At the end of MPI_Init, and in MPI_Finalize while the ranks can still communicate. Both are collective. */
void vb_instrument_begin_world(int thread_level);
void vb_instrument_end_world(void);

/* The call that this thread is about to make has MPI_DATATYPE_NULL for an empty message. */
VB_COLD void vb_instrument_note_null_datatype(void);
