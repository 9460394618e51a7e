/* Numbers the members of a communicator, over both groups of an intercommunicator, alike at all of them. */
#pragma once

#include "mpi/communicator/comm.h"

struct vb_members {
    struct vb_group *first, *second; /* the second may be NULL */
};

static inline struct vb_members vb_members_of(const struct vb_comm *comm)
{
    const struct vb_team *team = &comm->team;

    return !team->remote || vb_comm_comes_first(comm) ? (struct vb_members){team->group, team->remote}
                                                      : (struct vb_members){team->remote, team->group};
}

static inline uint32_t vb_members_count(struct vb_members members)
{
    return (uint32_t)(members.first->size + (members.second ? members.second->size : 0));
}

static inline uint32_t vb_members_own_position(struct vb_members members)
{
    const struct vb_group *first = members.first, *second = members.second;

    return (uint32_t)(second && first->rank == MPI_UNDEFINED ? first->size + second->rank : first->rank);
}

/* The peer index of the member at a position. */
static inline uint32_t vb_member_at(struct vb_members members, uint32_t position)
{
    int in_second = (int)position - members.first->size;

    return members.second && in_second >= 0 ? vb_group_member(members.second, in_second)
                                            : vb_group_member(members.first, (int)position);
}

static inline struct vb_peer *vb_member_peer(struct vb_members members, uint32_t position)
{
    return vb_peer_at(vb_default_worker(), vb_member_at(members, position));
}
