/* Makes a communicator that carries a virtual topology. */
#include "mpi/topology/topology.h"

#include <stdlib.h>
#include <string.h>

#include "mpi/bodies.h"
#include "mpi/topology/reorder.h"

vb_status vb_comm_with_topology(struct vb_comm *comm, struct vb_group *group,
                                struct vb_virtual_topology *topology, const struct vb_info *info,
                                vb_status so_far, struct vb_comm **made)
{
    vb_status status = so_far;

    *made = NULL;
    if (topology && !status)
        status = vb_comm_new(comm->errhandler, group, NULL, 0, made);
    if (*made) {
        (*made)->topology = topology;
        status = vb_comm_apply_hints(*made, info, false);
    } else if (topology) {
        vb_virtual_topology_release(topology);
    }
    return vb_comm_agree_on_context(comm, status, made);
}

vb_status vb_comm_of_first_ranks(struct vb_comm *comm, int size, int *order,
                                 struct vb_virtual_topology *topology, const struct vb_info *info,
                                 vb_status so_far, struct vb_comm **made)
{
    struct vb_group *group = NULL;
    vb_status status = so_far;

    if (topology && !status && order)
        status = vb_order_apply(comm, size, order, &group);
    else if (topology && !status && size < comm->size)
        status = vb_group_slice(comm->team.group, 0, 1, size, &group);
    free(order);
    status = vb_comm_with_topology(comm, group ? group : comm->team.group, topology, info, status, made);
    vb_group_release(group);
    return status;
}

vb_status vb_require_array(const void *array, int count, const char *name)
{
    return array || count == 0 ? VB_OK
                               : vb_fail(MPI_ERR_ARG, "%s is NULL, but must hold %d values", name, count);
}

void vb_copy_integers(int *to, int room, const int *values, int count)
{
    if (room > 0 && count > 0)
        memcpy(to, values, vb_min(room, count) * sizeof *to);
}

vb_status vb_mpi_topo_test(struct vb_comm *comm, int *status)
{
    *status = comm->topology ? comm->topology->kind : MPI_UNDEFINED;
    return VB_OK;
}
