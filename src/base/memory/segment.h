/* Memory that processes on one node share. Its pages are anonymous, and reached through the owner's
 * /proc/PID/fd: only the same user can map them, and nothing stays behind however the job ends. Where that
 * cannot work, they are System V shared memory, or files if the user asks for that. */
#pragma once

#include "base/status.h"

/* Plain bytes, to be sent to whoever should attach. */
struct vb_segment_name {
    uint64_t size;
    uint64_t identity; /* the inode; otherwise random */
    int32_t pid;       /* 0 for a file in VERBENA_SHM_DIRECTORY; or VB_SEGMENT_SYSV */
    int32_t descriptor;
};

struct vb_segment {
    void *base; /* page-aligned */
    struct vb_segment_name name;
    bool attachable; /* this process made it and has not sealed it */
};

/* Zeroed memory, whose pages are allocated when first touched. */
vb_status vb_segment_create(size_t size, struct vb_segment *segment);
vb_status vb_segment_attach(const struct vb_segment_name *name, struct vb_segment *segment);

/* Gives up the name, and the file descriptor behind it, once everybody has attached. */
void vb_segment_seal(struct vb_segment *segment);

/* Seals and unmaps. The memory lives on for the others. Does nothing to a zeroed segment. */
void vb_segment_detach(struct vb_segment *segment);

/* Lets go of an attached segment's pages, while its addresses stay valid until it is detached: they become
 * private memory, which keeps the first `kept` bytes and is otherwise zero. Does nothing unless attached. */
void vb_segment_make_private(struct vb_segment *segment, size_t kept);

/* Whether its creator has sealed it or has ended. */
bool vb_segment_is_gone(const struct vb_segment_name *name);

/* Says that this process has another user or PID namespace than its launcher. Neither it nor the processes
 * outside can then rely on each other's /proc, so it has `opener` get their anonymous segments: that returns
 * a descriptor, or -1 with errno set, to ENOENT only if the segment is gone.
 *
 * Its own segments are System V memory if `outer_pid` is 0. Otherwise they are anonymous, and named by that,
 * its process id in the launcher's namespace. */
void vb_segments_cross_namespaces(int (*opener)(const struct vb_segment_name *name), int32_t outer_pid);

/* What the launcher does for an opener, with the same results. It opens nothing but a segment, and needs no
 * size in the name. */
int vb_segment_open_for_another(const struct vb_segment_name *name);
