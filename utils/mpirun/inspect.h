/* Gets the stack and the latest MPI calls of another process on this host, which need not cooperate. */
#pragma once

#include "pmi/protocol/stacks.h"

struct mpi_process {
    pid_t pid;
    struct vb_mpi_thread thread;
};

/* Writes two strings: lines of details, and the stack (base/debug/stack.h), which is "" if it cannot be had.
 * Unless `may_interrupt`, no system call of the process fails or returns early because of this.
 *
 * It reads files and waits for the process, so the caller should have no other work, and exit soon after. */
void inspect_process(struct mpi_process process, bool may_interrupt, struct vb_writer *result);
