/* The messages that reordering a distributed graph takes. */
#pragma once

#include "mpi/communicator/virtual_topology.h"
#include "mpi/topology/mapping/vertex_map.h"

/* Collective: gathers every rank's outgoing edges at rank 0, unless there are more than `limit` in all. Then
 * `*edges` is NULL, as it always is at the other ranks. Otherwise it is from malloc. */
vb_status vb_gather_edges(struct vb_comm *comm, const struct vb_virtual_topology *graph, int limit,
                          struct vb_edge **edges, int *count);

/* Sends `out` to one rank while it receives `in` from another. Either rank may be MPI_PROC_NULL. */
vb_status vb_topology_sendrecv(struct vb_comm *comm, struct vb_buffer out, int destination,
                               struct vb_buffer in, int source);
