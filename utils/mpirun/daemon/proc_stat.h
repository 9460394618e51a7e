/* What /proc/PID/stat says of a process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct proc_stat {
    pid_t parent, session;
    uint64_t ignored_signals; /* signal n is bit n - 1 */
    bool is_ending;           /* it is exiting or has exited, or a signal is about to end it */
};

/* Returns false if there is no such process. */
bool proc_stat_read(pid_t pid, struct proc_stat *stat);
