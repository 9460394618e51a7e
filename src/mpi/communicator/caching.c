/* What users attach to a communicator: attributes and an error handler. */
#include <limits.h>

#include "base/settings.h"
#include "mpi/bodies.h"
#include "mpi/communicator/comm.h"
#include "mpi/environment/attributes.h"

vb_status vb_mpi_comm_create_keyval(struct vb_callback comm_copy_attr_fn,
                                    struct vb_callback comm_delete_attr_fn, int *comm_keyval,
                                    void *extra_state)
{
    return vb_keyval_create(VB_KIND_COMM, comm_copy_attr_fn, comm_delete_attr_fn, comm_keyval, extra_state);
}

vb_status vb_mpi_comm_free_keyval(int *comm_keyval)
{
    return vb_keyval_free(VB_KIND_COMM, comm_keyval);
}

vb_status vb_mpi_comm_set_attr(struct vb_comm *comm, int comm_keyval, struct vb_attribute_value attribute_val)
{
    return vb_attribute_set(&comm->object, &comm->attributes, comm_keyval, attribute_val);
}

static const struct vb_attribute_value *hold(struct vb_attribute_value *place, int integer)
{
    if (place->form != VB_ATTRIBUTE_INT) /* only once: other threads may be reading it */
        *place = (struct vb_attribute_value){.form = VB_ATTRIBUTE_INT, .integer = integer};
    return place;
}

/* Libraries ask their own communicators for these, so every communicator answers. */
static const struct vb_attribute_value *predefined_attribute(int keyval)
{
    static struct vb_attribute_value tag_bound, io, host, global_time, app_number, universe_size;

    switch (keyval) {
    case MPI_TAG_UB:
        return hold(&tag_bound, INT_MAX);
    case MPI_IO:
        return hold(&io, MPI_ANY_SOURCE);
    case MPI_HOST:
        return hold(&host, MPI_PROC_NULL);
    case MPI_WTIME_IS_GLOBAL:
        return hold(&global_time, false);
    case MPI_APPNUM:
        return hold(&app_number, (int)vb_engine.job.app_number);
    case MPI_UNIVERSE_SIZE:
        return hold(&universe_size, vb_settings.universe_size
                                        ? (int)vb_max(vb_settings.universe_size, vb_engine.job.size)
                                        : (int)vb_engine.job.universe_size);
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

vb_status vb_mpi_comm_create_errhandler(struct vb_callback comm_errhandler_fn,
                                        struct vb_errhandler **errhandler)
{
    return vb_errhandler_create(VB_KIND_COMM, comm_errhandler_fn, errhandler);
}

vb_status vb_mpi_comm_set_errhandler(struct vb_comm *comm, struct vb_errhandler *errhandler)
{
    return vb_errhandler_set(&comm->object, errhandler);
}

vb_status vb_mpi_comm_get_errhandler(struct vb_comm *comm, struct vb_errhandler **errhandler)
{
    return vb_errhandler_get(&comm->object, errhandler);
}

vb_status vb_mpi_comm_call_errhandler(struct vb_comm *comm, int errorcode)
{
    return vb_errhandler_call(&comm->object, errorcode);
}
