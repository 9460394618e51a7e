/* A team is what a collective runs on: a group, a context id and a count of the collectives so far. */
#pragma once

#include "core/group.h"
#include "core/request.h"

struct vb_op;

/* Start one zeroed but for its groups and context. It borrows the groups. */
struct vb_team {
    struct vb_group *group;
    struct vb_group *remote; /* the other side of an intercommunicator, or NULL */
    uint64_t context;        /* collectives may also use the ids up to context + 3 */
    uint32_t sequence;
};

/* Releases what collectives have cached on the team. */
void vb_team_destroy(struct vb_team *team);

/* The collectives that the library itself uses. They run within `group`, even if there is a remote one. */
vb_status vb_team_barrier(struct vb_team *team);
vb_status vb_team_bcast(struct vb_team *team, void *data, size_t length, int root);
vb_status vb_team_ibcast(struct vb_team *team, void *data, size_t length, int root,
                         struct vb_request **request);
vb_status vb_team_allgather(struct vb_team *team, const void *mine, void *all, size_t length_each);
vb_status vb_team_allreduce(struct vb_team *team, struct vb_buffer in_place, struct vb_op *op);
