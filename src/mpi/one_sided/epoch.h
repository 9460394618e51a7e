/* Access epochs. A target is opened at the first access to it, so an epoch that names many ranks costs only
 * for those that it uses. */
#pragma once

#include "mpi/one_sided/window.h"

/* Waits for the target's lock or its MPI_Win_post, as the epoch demands. Fails outside an epoch. */
vb_status vb_target_open(struct vb_win *win, struct vb_target *target);
void vb_target_close(struct vb_win *win, struct vb_target *target);

/* MPI_ERR_RMA_SYNC if an access epoch is open. A fence opens one only once an access has followed it. */
vb_status vb_epoch_require_none(const struct vb_win *win);

/* MPI_ERR_ASSERT if `assertion` has a bit that is no assertion. */
vb_status vb_epoch_check_assertion(int assertion);

/* Waits until all operations so far on one target are complete at the origin or, with `remotely`, there too.
 */
vb_status vb_target_complete(struct vb_win *win, struct vb_target *target, bool remotely);

/* Waits until all operations on the opened targets are complete at the origin or, with `remotely`, at the
 * targets too. Even if it fails, none is in flight any more. */
vb_status vb_epoch_complete(struct vb_win *win, bool remotely);

/* Take a target's lock, waiting until it is granted, and release it. The wait ends if the window fails.
 * In a served window, a release must be followed by vb_hca_lock_await. */
vb_status vb_win_lock_acquire(struct vb_win *win, struct vb_target *target, enum vb_win_lock_state lock);
void vb_win_lock_release(struct vb_win *win, struct vb_target *target);

/* Take and release a shared lock on every rank of a mapped window, without making targets. */
vb_status vb_win_lock_acquire_all(struct vb_win *win);
void vb_win_lock_release_all(struct vb_win *win);

/* A rank has called MPI_Win_post. `info` is NULL unless the window is a served one. */
void vb_win_on_post(struct vb_win *win, int rank, const struct vb_win_info *info);
