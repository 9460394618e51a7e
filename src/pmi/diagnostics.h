/* Says where in the program a rank was when it failed or hung. */
#pragma once

#include "base/compiler.h"

/* Called once, by the thread that starts MPI, after vb_pmi_init. Takes the fatal signals that the program has
 * left alone, and lets a hang report find this rank while it is outside MPI. */
void vb_pmi_start_diagnostics(void);

/* vb_pmi_abort, after showing the program's call into the library. `call` is the function that has failed, or
 * NULL for MPI_Abort. */
_Noreturn void vb_pmi_abort_in_call(int exit_status, const char *call);
