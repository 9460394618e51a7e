/* The helpers that the generated C entry points call. */
#pragma once

#include <limits.h>

#include "base/debug/call_history.h"
#include "bindings/callbacks.h"
#include "bindings/export.h"
#include "bindings/handles.h"
#include "core/runtime.h"
#include "mpi/bodies.h"
#include "mpi/communicator/ranks.h"
#include "mpi/communicator/virtual_topology.h"
#include "mpi/instrument/instrument.h"
#include "mpi/shortcuts.h"

/* Each raises the error, leaves the library, and returns the error code for the user. `where` is the object
 * whose error handler applies, or NULL. The caller may hold any worker's lock, or none. */
VB_COLD int vb_fail_call(void *where, vb_status status);
VB_COLD int vb_fail_named(const char *call, void *where, vb_status status);
VB_COLD int vb_fail_inactive(const char *call);
VB_COLD int vb_fail_tool(vb_status status);

/* After a body that enters the workers of its requests, of which there may be none. */
VB_INLINE void vb_leave_if_inside(void)
{
    if (vb_likely(vb_held_lock()))
        vb_leave();
}

/* For a call that ends one of many requests. If one is done, this returns its index and sets the count to 1,
 * so that a loop of such calls does not convert the whole array each time. Otherwise it returns 0. */
VB_INLINE int vb_skip_to_first_done(int *count, const void *array)
{
    const vb_user_handle *handles = array;

    for (int i = 0; handles && i < *count; i++) {
        if (handles[i] == vb_null(VB_KIND_REQUEST))
            continue;
        const struct vb_request *request = vb_find(VB_KIND_REQUEST, handles[i]);

        if (!request)
            break;
        vb_request_enter(request);
        if (request->active && request->completion.done && !vb_is_interrupted(&request->completion)) {
            *count = 1;
            return i;
        }
    }
    return 0;
}

/* A count that does not fit the int of a function without _c is reported as MPI_UNDEFINED. */
static inline int vb_narrow(MPI_Count value)
{
    return value < INT_MIN || value > INT_MAX ? MPI_UNDEFINED : (int)value;
}

/* The datatype to use for an invalid handle, or NULL if that is an error. MPICH lets an empty message have
 * MPI_DATATYPE_NULL, and programs rely on that, so it is accepted in every ABI. */
VB_INLINE struct vb_datatype *vb_type_for_empty_message(intptr_t handle, MPI_Count count)
{
    if (count != 0 || handle != vb_null(VB_KIND_DATATYPE))
        return NULL;
    if (vb_instrumented)
        vb_instrument_note_null_datatype();
    return &vb_byte_type;
}

static inline int vb_count_sources(const struct vb_comm *comm)
{
    return comm->topology ? comm->topology->neighbors.source_count : 0;
}

static inline int vb_count_destinations(const struct vb_comm *comm)
{
    return comm->topology ? comm->topology->neighbors.destination_count : 0;
}
