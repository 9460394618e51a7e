/* What the checker remembers of a window's epochs: the operations whose buffers are still in use, and the
 * accesses that may conflict. The default worker's lock guards it, as it does the window. */
#pragma once

#include "mpi/instrument/check/buffers.h"

void vb_window_logs_prepare(struct vb_worker *worker);

/* For each call that names a window; the second only if it has succeeded. */
void vb_window_log_call_begins(const struct vb_mpi_call *call);
void vb_window_log_call_ends(const struct vb_mpi_call *call);

/* A call has reported that the window has failed, which ends all its operations. */
void vb_window_log_fail(struct vb_win *win);

/* For an operation that its request has ended before any synchronisation did. */
void vb_window_log_end(struct vb_pending_buffers *pending);
