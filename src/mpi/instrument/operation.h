/* Follows each of the program's operations, with its buffers, from its start to the moment at which the
 * program learns of its end. That may be one blocking call, or a request's whole life. */
#pragma once

#include "mpi/instrument/call.h"

struct vb_user_operation {
    struct vb_site *site; /* of the call that has made it */
    unsigned traits;
    struct vb_comm *comm; /* kept alive by that call, or by its request */
    int dest, tag;
    size_t bytes; /* that each start of a persistent one contributes */
    bool is_active;
    bool uses_copies; /* the buffers are a binding's, which fills and frees them when it likes */

    /* The checker's, while it is active. */
    struct vb_pending_buffers *pending;
    struct vb_held_send *held_send;

    int input_count, output_count;
    struct vb_buffer buffers[]; /* the inputs, then the outputs */
};

static inline const struct vb_buffer *vb_operation_outputs(const struct vb_user_operation *operation)
{
    return operation->buffers + operation->input_count;
}

void vb_operations_observe_requests(void);

/* Each makes the call's operation, if it has buffers, and starts that unless it is persistent. */
void vb_operation_begin(struct vb_mpi_call *call);
void vb_operation_begin_collective(struct vb_mpi_call *call, const struct vb_team *team,
                                   const struct vb_coll_call *collective);

/* Ends the call's operation, or leaves it to the request that the call has made. */
void vb_operation_end_call(struct vb_mpi_call *call, vb_status outcome);
