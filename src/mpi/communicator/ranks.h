/* Checks that an argument is a rank of a communicator, in the manner of mpi/object/arguments.h. */
#pragma once

#include "mpi/communicator/comm.h"

VB_INLINE bool vb_is_peer(int rank, const struct vb_comm *comm)
{
    return (unsigned)rank < (unsigned)comm->peers->size;
}

VB_INLINE bool vb_is_dest(int rank, const struct vb_comm *comm)
{
    return vb_likely(vb_is_peer(rank, comm)) || rank == MPI_PROC_NULL;
}

VB_INLINE bool vb_is_source(int rank, const struct vb_comm *comm)
{
    return vb_is_dest(rank, comm) || rank == MPI_ANY_SOURCE;
}

/* For the hot entries, which leave a communicator that has failed to the general ones. */
VB_INLINE bool vb_is_hot_dest(int rank, const struct vb_comm *comm)
{
    return vb_likely((unsigned)rank < (unsigned)comm->hot_destinations) || rank == MPI_PROC_NULL;
}

VB_INLINE bool vb_is_hot_source(int rank, const struct vb_comm *comm)
{
    return vb_likely((unsigned)rank < (unsigned)comm->hot_sources) || rank == MPI_PROC_NULL ||
           rank == MPI_ANY_SOURCE;
}

VB_INLINE bool vb_is_root(int rank, const struct vb_comm *comm)
{
    return vb_likely(vb_is_peer(rank, comm)) ||
           (vb_comm_is_inter(comm) && (rank == MPI_ROOT || rank == MPI_PROC_NULL));
}

VB_COLD vb_status vb_bad_dest(const char *name, int rank, const struct vb_comm *comm);
VB_COLD vb_status vb_bad_source(const char *name, int rank, const struct vb_comm *comm);
VB_COLD vb_status vb_bad_root(const char *name, int rank, const struct vb_comm *comm);
