/* Finds the communicator behind a context id, to name it in the report of a hung job, and to tell which
 * of its receives a death concerns. */
#include <stdio.h>

#include "core/context_view.h"
#include "mpi/communicator/failures.h"

static const char *name_of(const struct vb_comm *comm)
{
    static char unnamed[64];

    if (*vb_comm_name(comm))
        return vb_comm_name(comm);
    snprintf(unnamed, sizeof unnamed, "an unnamed communicator of %d ranks", comm->size);
    return unnamed;
}

/* The search begins where the last one has ended, since it is mostly for the same one. */
bool vb_comm_describe_context(uint64_t context, struct vb_context_view *view)
{
    static uint32_t slot;
    const struct vb_pool *pool = &vb_pools[VB_KIND_COMM];

    for (uint32_t left = pool->length; left > 0; left--, slot = (slot + 1) % pool->length) {
        const struct vb_comm *comm = (const struct vb_comm *)pool->slots[slot];

        if (vb_object_is_alive(pool->slots[slot]) && comm->team.context == context) {
            *view =
                (struct vb_context_view){name_of(comm), comm->peers, vb_comm_has_unacknowledged_deaths(comm)};
            return true;
        }
    }
    *view = (struct vb_context_view){.name = "the whole job"};
    return context == vb_context_fixed(VB_CONTEXT_REPORTS);
}
