/* Messages to the user, on standard error. Each is one write, so those of different ranks do not mix. */
#pragma once

#include "base/compiler.h"

/* Sets what every message begins with: "verbena" until then, "verbena: rank 3 on node1" in a rank. */
VB_PRINTF(1, 2) void vb_message_set_origin(const char *format, ...);

VB_COLD VB_PRINTF(1, 2) void vb_say(const char *format, ...);

/* For faults that no caller could recover from. Says why, then ends the whole job. */
VB_COLD VB_PRINTF(1, 2) _Noreturn void vb_fatal(const char *format, ...);

/* For a failure that usually means that another rank has died. The launcher is then about to end the job with
 * the real cause and status. So this waits a second for that, or the user would see this rank blamed. */
VB_COLD void vb_await_launcher(void);

/* vb_fatal after that wait, for when a peer cannot be reached. */
VB_COLD VB_PRINTF(1, 2) _Noreturn void vb_fatal_lost_peer(const char *format, ...);

/* Sets how vb_fatal ends the job. Until then it ends only this process. */
void vb_message_on_fatal(void (*end_job)(int exit_status));

/* Zeroed memory for bookkeeping whose loss could be reported to nobody, such as inside progress.
 * Running out is fatal. A call that can return a status uses malloc and vb_fail_no_memory. */
__attribute__((malloc, returns_nonnull)) void *vb_allocate_or_die(size_t bytes, const char *what);
