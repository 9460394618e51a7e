/* Tells AddressSanitizer and valgrind's memcheck what an operation reads and writes. They cannot see it for
 * themselves when another process, the kernel or an adapter moves the data, nor in our own copy loops. */
#pragma once

#include "mpi/instrument/operation.h"

/* Returns whether the process runs under either. */
bool vb_memory_checker_attach(void);

void vb_memory_operation_starts(const struct vb_user_operation *operation);

/* It has written so many bytes of each output, or all of a shorter one. */
void vb_memory_operation_ends(const struct vb_user_operation *operation, size_t bytes);

/* Whether AddressSanitizer would report an access to this buffer. */
bool vb_memory_is_poisoned(const struct vb_buffer *buffer);

/* For an operation whose end will not be seen. */
void vb_memory_define_outputs(const struct vb_user_operation *operation);
