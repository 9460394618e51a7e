/* A thread's stack as a string that means the same in every process, so that one process can merge equal
 * stacks and read the debugging information for all. It has a line for each frame, the innermost first:
 *
 *     OFFSET BUILD-ID PATH    in hexadecimal, with "-" for a module that has no build id
 *     OFFSET                  in the module of the line before
 *     +                       further frames are left out
 *
 * Ranks send this to mpirun, which may be of another release. Nothing here allocates or reads a file, so all
 * of it may be called in a signal handler, unless it says otherwise. */
#pragma once

#include "base/debug/source_line.h"

enum { VB_STACK_FRAMES_MAX = 64, VB_STACK_TEXT_MAX = 8 * VB_KIB };

/* Starts zeroed. */
struct vb_stack {
    char text[VB_STACK_TEXT_MAX];
    size_t length, frames;
    size_t module_start, module_length; /* the latest " BUILD-ID PATH" in the text */
};

struct vb_build_id {
    const uint8_t *bytes;
    size_t length;
};

/* Adds an outer frame. Returns false if the stack is full. */
bool vb_stack_add(struct vb_stack *stack, struct vb_code_address address, struct vb_build_id build);

enum vb_stack_start {
    VB_FROM_MPI_CALL, /* the program's call of this library */
    VB_FROM_SIGNAL,   /* the instruction that the latest signal has interrupted */
};

/* Adds this thread's frames. If the stack is damaged this may fault, and has then added what it could. */
void vb_stack_capture(struct vb_stack *stack, enum vb_stack_start start);

/* Writes "\n      at solver.c:41 in step\n      from solver.c:80 in main". With `looks_up` it reads the
 * modules, which no signal handler may. Without, it gives only their names and the offsets. */
void vb_stack_describe(const char *stack, bool looks_up, char text[static VB_STACK_TEXT_MAX]);
