/* Runs a command from inside the user's program, which must not notice: it gets no SIGCHLD, and its own calls
 * of wait(2) find no child of ours. */
#pragma once

#include "base/compiler.h"

/* Waits for the command, which is sought in PATH, and kills it after so many seconds. All its output goes to
 * the descriptor `output`. Returns whether it has exited with 0. Safe in a signal handler. */
bool vb_subprocess_run(char *const *arguments, int output, unsigned seconds);
