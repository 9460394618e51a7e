/* Segments in System V shared memory, for a process whose /proc/PID/fd its peers cannot open. Each is marked
 * for removal as soon as it is made, and Linux lets others attach it all the same. So here too nothing stays
 * behind. */
#pragma once

#include "base/memory/segment.h"

enum {
    VB_SEGMENT_SYSV = -1
}; /* in place of the process id in a name, whose `descriptor` is then shmget's id */

/* Whether this process's peers cannot open its /proc/PID/fd, since it is undumpable or seems to be in a user
 * or PID namespace of its own. */
bool vb_process_is_hidden(void);

/* Whether a segment of this size cannot be an anonymous file, in whichever namespace. */
bool vb_sysv_segment_is_needed(size_t size);

size_t vb_sysv_segment_mapped_size(const struct vb_segment_name *name);

/* The segment's name has its size. */
vb_status vb_sysv_segment_create(struct vb_segment *segment);

/* NULL, with errno set, if it cannot be had. That is ENOENT if it is gone or sealed. */
void *vb_sysv_segment_attach(const struct vb_segment_name *name);
void vb_sysv_segment_seal(const struct vb_segment *segment);
