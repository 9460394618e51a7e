/* The MPI functions by number, and each thread's latest calls, for the reports of hangs and crashes. */
#pragma once

#include "base/lock.h"

/* A function's large form has the number of its plain one. */
enum vb_function {
    VB_NO_FUNCTION,
#define VB_FUNCTION(constant, name) constant,
#include "base/functions.def"
#undef VB_FUNCTION
    VB_FUNCTION_COUNT
};

enum { VB_FUNCTION_BITS = 10, VB_HISTORY_LENGTH = 64 / VB_FUNCTION_BITS };

_Static_assert(VB_FUNCTION_COUNT <= 1 << VB_FUNCTION_BITS, "a function's number fits its field");

/* "MPI_Send", or "" for a number that is no function's. */
const char *vb_function_name(unsigned function);

/* The history is a shift register, so that recording a call takes two instructions. Without the fence, the
 * compiler would merge them into four. */
VB_INLINE void vb_history_record(enum vb_function function)
{
    vb_caller.history <<= VB_FUNCTION_BITS;
    atomic_signal_fence(memory_order_seq_cst);
    vb_caller.history |= function;
}

/* Age 0 is the latest call, which may not have returned. */
static inline enum vb_function vb_history_at(uint64_t history, unsigned age)
{
    return history >> age * VB_FUNCTION_BITS & ((1 << VB_FUNCTION_BITS) - 1);
}

struct vb_history_text {
    char text[VB_HISTORY_LENGTH * 48];
};

/* Oldest first: "MPI_Barrier, MPI_Isend (4 times), MPI_Waitall". */
struct vb_history_text vb_history_text_of(uint64_t history);
