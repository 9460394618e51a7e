/* Patterns in which every member of a subgroup both sends and receives. */
#pragma once

#include "coll/algorithms/tree.h"

/* Three allreduces: each leaves the reduction of all members' `input` in every member's `output`, which may
 * be the same location. The first two keep the operands in order, and at radix 2 they group them alike. */
void vb_exchange_doubling(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                          struct vb_location input, struct vb_location output, size_t bytes, int radix);
/* With `root_only` it is a reduce, and the other members use their output as scratch. */
void vb_exchange_rabenseifner(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                              struct vb_location input, struct vb_location output, size_t bytes,
                              bool root_only);
void vb_exchange_ring_allreduce(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                                struct vb_location input, struct vb_location output, size_t bytes);

/* Two reduce-scatters: each leaves every rank its segment of the reduced input. They reorder the operands. */
void vb_exchange_halving(struct vb_planner *planner, const struct vb_partition *partition,
                         struct vb_location input, struct vb_location output);
void vb_exchange_ring_reduce_scatter(struct vb_planner *planner, const struct vb_partition *partition,
                                     struct vb_location input, struct vb_location output);

/* Two allgathers of the segments of `data`. Nothing is sent to `source_rank`, which has all segments already;
 * it may be VB_NO_RANK. For the ring, the partition has a segment for each member, and the first `done`
 * iterations are skipped. For Bruck's, it has a segment for each rank. */
void vb_exchange_ring_allgather(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                                const struct vb_partition *partition, struct vb_location data,
                                int source_rank, int done);
void vb_exchange_bruck(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                       const struct vb_partition *partition, struct vb_location data, int source_rank,
                       int radix);

/* An allgather of all ranks, in which only the node leaders use the network. Each node must hold consecutive
 * ranks. `own` is this rank's segment. */
void vb_exchange_through_leaders(struct vb_planner *planner, const struct vb_partition *partition,
                                 struct vb_location own, struct vb_location data);
