/* What the constructors of all kinds of virtual topology share. */
#pragma once

#include "mpi/communicator/virtual_topology.h"

/* Collective: a new communicator of `group`, with the hints in `info`. It takes over the topology, which is
 * NULL at the ranks that get no communicator. If any rank has failed so far, all fail. */
vb_status vb_comm_with_topology(struct vb_comm *comm, struct vb_group *group,
                                struct vb_virtual_topology *topology, const struct vb_info *info,
                                vb_status so_far, struct vb_comm **made);

/* The same for the first `size` ranks, in an order (see reorder.h) that it takes over too. */
vb_status vb_comm_of_first_ranks(struct vb_comm *comm, int size, int *order,
                                 struct vb_virtual_topology *topology, const struct vb_info *info,
                                 vb_status so_far, struct vb_comm **made);

/* Refuses a NULL array that should hold something. */
vb_status vb_require_array(const void *array, int count, const char *name);

/* Copies as many of `count` values as there is room for. */
void vb_copy_integers(int *to, int room, const int *values, int count);
