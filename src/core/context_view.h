/* From a context id back to its communicator, for stall reports and for finding a failed peer's receives. */
#pragma once

#include "core/group.h"

struct vb_context_view {
    const char *name;
    struct vb_group *peers;         /* those that a point-to-point rank names; NULL if the id is not known */
    bool has_unacknowledged_deaths; /* among those */
};

/* Communicators belong to a higher layer, which lends this look-up. It returns false for an unknown id. */
void vb_context_set_finder(bool (*find)(uint64_t context, struct vb_context_view *view));

/* Takes any variant of an id. */
struct vb_context_view vb_context_view_of(uint64_t context);

/* Whether this rank, in the communicator that has this context id, is that peer. */
bool vb_context_has_peer_at(const struct vb_peer *peer, uint64_t context, int rank);
