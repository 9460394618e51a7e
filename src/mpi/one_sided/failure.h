/* A window that has lost a rank, or whose communicator has been revoked, has failed for good. Its operations
 * end, it starts no others, and it releases no lock and ends no epoch: another rank that has not heard yet
 * would take the half-done work for complete. docs/internals/rma.md has the design. */
#pragma once

#include "mpi/one_sided/window.h"

/* Notes the failure, and has a task end the operations. It may be called again, and from a handler. */
VB_COLD void vb_win_note_failure(struct vb_win *win, vb_status error);

/* For a call that reports it: also waits until nothing uses the buffers of this rank's operations. Returns
 * the window's error, described. */
VB_COLD vb_status vb_win_fail(struct vb_win *win, vb_status error);

/* The same if the window has failed already; otherwise VB_OK. */
VB_INLINE vb_status vb_win_check(struct vb_win *win)
{
    return vb_unlikely(win->error) ? vb_win_fail(win, win->error) : VB_OK;
}

/* For a failed window: waits until no other rank can reach this one's memory through it. */
void vb_win_leave(struct vb_win *win);

/* A rank of a served window is about to get this one's rkeys. */
void vb_win_note_informed(struct vb_win *win, int rank);

/* Takes a LEAVING or a LEFT. */
void vb_win_on_leave(struct vb_win *win, const struct vb_peer *peer, bool wants_answer);

/* For a window that is being freed, and has nothing in flight. */
void vb_win_release_partners(struct vb_win *win);
