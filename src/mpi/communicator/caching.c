/* A communicator's attributes, the predefined ones among them. */
#include <limits.h>

#include "base/settings.h"
#include "mpi/bodies.h"
#include "mpi/communicator/comm.h"
#include "mpi/object/attributes.h"
#include "pmi/pmi.h"

vb_status vb_mpi_comm_set_attr(struct vb_comm *comm, int comm_keyval, struct vb_attribute_value attribute_val)
{
    return vb_attribute_set(&comm->object, &comm->attributes, comm_keyval, attribute_val);
}

static const struct vb_attribute_value *constant(struct vb_attribute_value *place, int integer)
{
    if (place->form != VB_ATTRIBUTE_INT) /* write it only once: other threads may be reading it */
        *place = (struct vb_attribute_value){.form = VB_ATTRIBUTE_INT, .integer = integer};
    return place;
}

/* The standard attaches these to MPI_COMM_WORLD. Libraries look for them on their own communicators too, so
 * every communicator has them. */
static const struct vb_attribute_value *predefined_attribute(int keyval)
{
    static struct vb_attribute_value tag_bound, io, host, global_time, app_number, universe_size, tolerant;

    switch (keyval) {
    case MPI_TAG_UB:
        return constant(&tag_bound, INT_MAX);
    case MPI_IO:
        return constant(&io, MPI_ANY_SOURCE);
    case MPI_HOST:
        return constant(&host, MPI_PROC_NULL);
    case MPI_WTIME_IS_GLOBAL:
        return constant(&global_time, false);
    case MPI_APPNUM:
        return constant(&app_number, (int)vb_runtime.job.app_number);
    case MPI_UNIVERSE_SIZE:
        return constant(&universe_size, vb_settings.universe_size
                                            ? (int)vb_max(vb_settings.universe_size, vb_runtime.job.size)
                                            : (int)vb_pmi_universe_size());
    case MPIX_FT:
        return constant(&tolerant, vb_runtime.job.outlives_ranks);
    case MPI_LASTUSEDCODE:
        return &vb_last_used_code;
    default:
        return NULL;
    }
}

vb_status vb_mpi_comm_get_attr(struct vb_comm *comm, int comm_keyval,
                               const struct vb_attribute_value **attribute_val, int *flag)
{
    const struct vb_attribute_value *predefined = predefined_attribute(comm_keyval);

    if (!predefined)
        return vb_attribute_get(&comm->object, comm->attributes, comm_keyval, attribute_val, flag);
    *attribute_val = predefined;
    *flag = true;
    return VB_OK;
}

vb_status vb_mpi_comm_delete_attr(struct vb_comm *comm, int comm_keyval)
{
    return vb_attribute_delete(&comm->object, &comm->attributes, comm_keyval);
}
