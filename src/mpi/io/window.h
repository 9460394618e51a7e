/* An aggregator's window: a stretch of the file that it holds in memory for all ranks, in one round of a
 * collective access. */
#pragma once

#include "mpi/io/file.h"

struct vb_file_window {
    struct vb_run stretch;
    char *data;
    char *written; /* when writing: not 0 for each byte of `data` that some rank has filled */
    char *old;     /* when writing: room for the file's own bytes */
};

/* Copy between the window and the packed data of runs that lie in it. */
void vb_window_fill(struct vb_file_window *window, const struct vb_series *list, size_t count,
                    const char *packed);
void vb_window_pick(const struct vb_file_window *window, const struct vb_series *list, size_t count,
                    char *packed);

/* What comes before and after the ranks' turns at the window. The caller has stepped out of the library. */
vb_status vb_window_open(struct vb_file_window *window, struct vb_file *file, bool writing);
vb_status vb_window_flush(struct vb_file_window *window, struct vb_file *file);
