/* Lets the library load until the collectives are in the build. */
#include "mpi/bodies.h"
#include "mpi/communicator/comm.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WEAK __attribute__((weak))
#define MISSING { return vb_fail(MPI_ERR_INTERN, "the collectives are not in this build"); }

WEAK vb_status vb_coll_configure(void) { return VB_OK; }
WEAK void vb_coll_release(void) {}
WEAK void vb_team_destroy(struct vb_team *team) {}
WEAK bool vb_team_takes_hint(const char *key) { return false; }
WEAK vb_status vb_team_confirm_hints(struct vb_team *team) { return VB_OK; }
WEAK vb_status vb_team_hint(struct vb_team *team, const char *key, const char *value) MISSING
WEAK vb_status vb_team_bcast(struct vb_team *team, void *data, size_t length, int root) MISSING
WEAK vb_status vb_team_allgather(struct vb_team *team, const void *mine, void *all, size_t length_each) MISSING
WEAK vb_status vb_team_allreduce(struct vb_team *team, struct vb_buffer in_place, struct vb_op *op) MISSING
WEAK vb_status vb_mpi_alltoall(enum vb_coll_mode mode, const void *sendbuf, MPI_Count sendcount, struct vb_datatype *sendtype, void *recvbuf, MPI_Count recvcount, struct vb_datatype *recvtype, struct vb_comm *comm, struct vb_info *info, struct vb_request **request) MISSING
WEAK vb_status vb_mpi_alltoallv(enum vb_coll_mode mode, const void *sendbuf, struct vb_integers sendcounts, struct vb_integers sdispls, struct vb_datatype *sendtype, void *recvbuf, struct vb_integers recvcounts, struct vb_integers rdispls, struct vb_datatype *recvtype, struct vb_comm *comm, struct vb_info *info, struct vb_request **request) MISSING
