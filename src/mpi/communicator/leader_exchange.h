/* Communication between two groups that share no team. Each has a leader: the two leaders exchange collective
 * messages, and each broadcasts what it has received to its own group. */
#pragma once

#include "mpi/communicator/comm.h"

/* Keeps the messages of different constructors apart. It is the step number in their key. */
enum vb_purpose { VB_FOR_BOTH_SIDES, VB_FOR_DUPLICATE, VB_FOR_SUBGROUP, VB_FOR_LEADERS, VB_FOR_REORDERING };

struct vb_leader_exchange {
    struct vb_team *team;
    int leader;

    /* The rest matters only at the leader. */
    struct vb_peer *peer; /* the other leader */
    struct vb_header key;
    bool retains_peer; /* by vb_imported_peer_retain; vb_leaders_create_intercomm releases it */
};

/* Keeps a newly imported peer of another job in the table, and makes its death fatal to this process. Once a
 * communicator contains the peer, that does both. */
void vb_imported_peer_retain(uint32_t index);
void vb_imported_peer_release(uint32_t index);

/* For the two groups of an intercommunicator, each led by its rank 0. */
struct vb_leader_exchange vb_leader_exchange_of(struct vb_comm *intercomm);

static inline bool vb_is_leader(const struct vb_leader_exchange *leaders)
{
    return leaders->team->group->rank == leaders->leader;
}

/* The two halves of vb_leaders_swap. Only the leaders call the first. The second is collective over one
 * group. */
vb_status vb_leaders_sendrecv(const struct vb_leader_exchange *leaders, const void *out, size_t out_length,
                              void *in, size_t in_length);
vb_status vb_leader_bcast(const struct vb_leader_exchange *leaders, void *data, size_t length);

/* Collective over both groups. Every member receives the other leader's `out`. Either length may be 0. */
vb_status vb_leaders_swap(const struct vb_leader_exchange *leaders, const void *out, size_t out_length,
                          void *in, size_t in_length);

/* As vb_team_agree, over both groups. */
vb_status vb_leaders_agree(const struct vb_leader_exchange *leaders, vb_status so_far, uint64_t *greatest);

/* As vb_comm_agree_on_context, over both groups. */
vb_status vb_leaders_agree_on_context(const struct vb_leader_exchange *leaders, vb_status so_far,
                                      struct vb_comm **made);

/* Collective over both groups, which may be of different jobs: makes the intercommunicator between them. A
 * leader that has already failed passes that status and needs no peer; its whole group then fails with it.
 * Any later failure of one rank fails both groups. */
vb_status vb_leaders_create_intercomm(const struct vb_leader_exchange *leaders, vb_status so_far,
                                      struct vb_errhandler *errhandler, struct vb_comm **made);
