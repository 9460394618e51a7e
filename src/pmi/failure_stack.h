/* The stack of a rank that is about to die. Private to this folder. */
#pragma once

#include "base/debug/stack.h"

/* How long that may take. The caller must end the process by itself soon after. */
enum { VB_FAILURE_STACK_SECONDS = 5 };

struct vb_failure_stack {
    char what[64];   /* "called MPI_Abort" */
    char detail[64]; /* a line, or "" */
    bool may_use_heap;
    struct vb_stack stack;
};

/* Has it printed. Only one thread may call this. */
void vb_failure_stack_show(const struct vb_failure_stack *failure);

/* crash.c: installs the handler of fatal signals. */
void vb_crash_watch(void);
