/* Reaches the memory of a copied window's other ranks by CMA. Each copy has ended when its call returns. */
#pragma once

#include "mpi/one_sided/batch.h"

/* A put or get, with one copy for each run of the target datatype. */
vb_status vb_win_op_copy(struct vb_win *win, struct vb_target *target, const struct vb_win_op *operation);

/* Carries out a batch at its origin, which holds the target's accumulate lock if the batch is atomic. The
 * values that it fetches are at `*results` until the next call. */
vb_status vb_win_apply_by_cma(struct vb_win *win, struct vb_target *target, const struct vb_batch *batch,
                              const char **results);

/* Carries out a record at its target, with the operand that is at `address` in the origin. False if the
 * origin is out of reach: then nothing has changed, or that peer has failed. */
bool vb_win_pull_by_cma(struct vb_win *win, struct vb_peer *origin, int rank,
                        const struct vb_rma_record *record, uint64_t address);

/* For a failed window: keeps the other ranks from beginning a copy to or from this one. Returns whether those
 * that had begun one have ended it. */
bool vb_win_close_to_cma(struct vb_win *win);
