/* Learns from the kernel, through userfaultfd, when memory loses its pages: by munmap, mremap, brk, madvise
 * or a mapping laid over it. Nothing in libc is replaced or patched. */
#pragma once

#include "base/compiler.h"

/* Starts watching on the first call. False if this kernel or container does not allow it. */
bool vb_watch_is_available(void);
void vb_watch_stop(void);

/* False if the range is not all private anonymous memory, the only kind whose every loss is reported. */
bool vb_watch_add(const void *start, const void *end);

/* Reports ranges that cover every loss since the last call, up to this moment. If other threads keep it
 * from being sure of that, it answers false. */
bool vb_watch_collect(void (*lost)(uintptr_t start, uintptr_t end));
