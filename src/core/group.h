/* Groups: immutable, ordered sets of peer indices, stored as an offset and stride or as a table. */
#pragma once

#include "base/object.h"
#include "core/peer.h"

struct vb_group {
    struct vb_object object;
    int size;
    int rank; /* of this process, or MPI_UNDEFINED */
    int offset, stride;
    uint32_t *table; /* NULL for the regular form */
};

static inline uint32_t vb_group_member(const struct vb_group *group, int rank)
{
    return group->table ? group->table[rank] : (uint32_t)(group->offset + rank * group->stride);
}

VB_INLINE struct vb_peer *vb_group_peer(const struct vb_group *group, int rank)
{
    return vb_peer_at(vb_group_member(group, rank));
}
