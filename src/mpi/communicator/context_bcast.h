/* The broadcast of a new context id, down a binomial tree of collective messages. A constructor normally gets
 * its id from the closing agreement (closing_agreement.c), at no extra cost. This serves those that cannot:
 * MPI_Comm_idup, which may not wait, and those whose members share no team to agree in until they have the
 * id. */
#pragma once

#include "core/p2p/coll_message.h"
#include "mpi/communicator/members.h"

struct vb_context_bcast {
    struct vb_members members; /* the first of them mints the id */
    struct vb_header key;
    uint64_t *context;
    struct vb_completion *completion;

    unsigned position, size; /* of this process in the tree, and of the tree */
    unsigned distance;       /* the distance to the next child; 0 when all have been sent to */
    struct vb_transfer transfer;
};

/* The caller sets the members up to `completion`, and keeps the structure in place until that is done. */
void vb_context_bcast_start(struct vb_context_bcast *bcast);

/* The same over one group, waiting for the result. */
vb_status vb_context_bcast_blocking(struct vb_group *group, struct vb_header key, uint64_t *context);
