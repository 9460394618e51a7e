/* Decides whether the ranks of a new topology are renumbered, and how. The topology itself never changes: the
 * process that gets rank r takes the place, and the neighbours, that the arguments gave to rank r.
 *
 * A topology of `size` ranks always has the first `size` processes, and rank 0 keeps its number. An order is
 * an array from malloc with the old rank of each new one. It is NULL if all keep their numbers. */
#pragma once

#include "mpi/communicator/comm.h"
#include "mpi/topology/mapping/vertex_map.h"

/* A graph with more edges keeps its order, since one rank has to hold it. */
enum { VB_REORDER_EDGES_MAX = 1 << 20 };

/* Whether this rank's settings allow it, and the placement leaves a choice. */
bool vb_may_reorder(const struct vb_comm *comm, int size);

/* Collective: `*reorder` stays true only if it and vb_may_reorder are true at all ranks, and none has failed
 * so far. A failure may still be this rank's alone. */
vb_status vb_agree_to_reorder(struct vb_comm *comm, int size, vb_status so_far, bool *reorder);

/* These two are local, and give the same order at every rank. */
vb_status vb_order_grid(const struct vb_comm *comm, int size, int ndims, const int *dims, const int *periods,
                        int **order);
vb_status vb_order_graph(const struct vb_comm *comm, int size, const struct vb_edge *edges, int edge_count,
                         int **order);

/* Collective: gives rank 0's order to the others, whose own is NULL. If any rank has failed so far, all fail.
 */
vb_status vb_order_bcast(struct vb_comm *comm, int size, vb_status so_far, int **order);

/* This process's new rank, or MPI_UNDEFINED. */
int vb_order_own_rank(const struct vb_comm *comm, int size, const int *order);

/* The group of the new communicator, given an order that is not NULL. */
vb_status vb_order_apply(const struct vb_comm *comm, int size, const int *order, struct vb_group **group);
