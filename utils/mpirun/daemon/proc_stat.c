#include "mpirun/daemon/proc_stat.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As proc(5) numbers them. */
enum {
    FIELD_PARENT = 4,
    FIELD_SESSION = 6,
    FIELD_FLAGS = 9,
    FIELD_PENDING_SIGNALS = 31,
    FIELD_IGNORED_SIGNALS = 33,
};

/* The kernel's PF_EXITING, which a zombie keeps, and PF_SIGNALED, which is set before a core is dumped. */
enum { FLAG_EXITING = 0x4, FLAG_SIGNALED = 0x400 };

bool proc_stat_read(pid_t pid, struct proc_stat *stat)
{
    char path[64], line[1024] = "";
    uint64_t fields[FIELD_IGNORED_SIGNALS + 1] = {0};

    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, line, sizeof line - 1);
    close(file);
    /* The line is "pid (name) state parent ...", and the name may hold anything. */
    char *next = length > 0 ? strrchr(line, ')') : NULL;
    if (!next || strlen(next) <= 4)
        return false;
    next += 4;
    for (size_t i = FIELD_PARENT; i <= FIELD_IGNORED_SIGNALS; i++)
        fields[i] = strtoull(next, &next, 10);
    /* The kernel turns any fatal signal into a pending SIGKILL for each thread. */
    *stat = (struct proc_stat){.parent = (pid_t)fields[FIELD_PARENT],
                               .session = (pid_t)fields[FIELD_SESSION],
                               .ignored_signals = fields[FIELD_IGNORED_SIGNALS],
                               .is_ending = fields[FIELD_FLAGS] & (FLAG_EXITING | FLAG_SIGNALED) ||
                                            fields[FIELD_PENDING_SIGNALS] >> (SIGKILL - 1) & 1};
    return true;
}
