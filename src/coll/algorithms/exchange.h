/* Patterns in which every member of a circle both sends and receives. */
#pragma once

#include "coll/algorithms/tree.h"

/* These three leave the reduction of all members' `input` in each one's `output`, which may be the same
 * place. The first two keep the members' order, and at radix 2 they bracket the operands alike. */
void vb_exchange_doubling(struct vb_planner *planner, const struct vb_circle *circle, struct vb_place input,
                          struct vb_place output, size_t bytes, int radix);
/* With `root_only`, the other members use their output as scratch. */
void vb_exchange_rabenseifner(struct vb_planner *planner, const struct vb_circle *circle,
                              struct vb_place input, struct vb_place output, size_t bytes, bool root_only);
void vb_exchange_ring(struct vb_planner *planner, const struct vb_circle *circle, struct vb_place input,
                      struct vb_place output, size_t bytes);

/* Leave each rank its piece of the reduced input, in no set order of operands. */
void vb_exchange_halve(struct vb_planner *planner, const struct vb_cut *cut, struct vb_place input,
                       struct vb_place output);
void vb_exchange_reduce_around(struct vb_planner *planner, const struct vb_cut *cut, struct vb_place input,
                               struct vb_place output);

/* Give all members each other's pieces of `data`, but send nothing to the rank `complete`, which has them
 * all. The ring has a piece for each member, and skips its first `done` turns; Bruck's has one for each rank.
 */
void vb_exchange_around(struct vb_planner *planner, const struct vb_circle *circle, const struct vb_cut *cut,
                        struct vb_place data, int complete, int done);
void vb_exchange_bruck(struct vb_planner *planner, const struct vb_circle *circle, const struct vb_cut *cut,
                       struct vb_place data, int complete, int radix);
