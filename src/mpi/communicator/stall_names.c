/* Finds the communicator behind a context id, so that the report of a hung job can name it. */
#include <stdio.h>

#include "core/context_view.h"
#include "mpi/communicator/comm.h"

static const char *name_of(const struct vb_comm *comm)
{
    static char unnamed[64];

    if (*vb_comm_name(comm))
        return vb_comm_name(comm);
    snprintf(unnamed, sizeof unnamed, "an unnamed communicator of %d ranks", comm->size);
    return unnamed;
}

bool vb_comm_describe_context(uint64_t context, struct vb_context_view *view)
{
    const struct vb_pool *pool = &vb_pools[VB_KIND_COMM];

    for (uint32_t i = 0; i < pool->length; i++) {
        const struct vb_comm *comm = (const struct vb_comm *)pool->slots[i];
        if (vb_object_is_alive(pool->slots[i]) && comm->team.context == context) {
            *view = (struct vb_context_view){name_of(comm), comm->peers};
            return true;
        }
    }
    *view = (struct vb_context_view){"the whole job", NULL};
    return context == vb_context_fixed(VB_CONTEXT_REPORTS);
}
