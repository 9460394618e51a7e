/* Which members of a communicator have died, and whether it has been revoked. Either closes its context
 * (core/worker/failure.h). All of this is under the library's lock. */
#pragma once

#include "core/worker/failure.h"
#include "mpi/communicator/comm.h"

/* The dead of one group, as peer indices, in the order of the launcher's log. So every member of the
 * communicator has a prefix of the same list. */
struct vb_dead_members {
    uint32_t *members;
    uint32_t count;
};

struct vb_comm_failures {
    uint32_t reviewed; /* the length of the log that the lists cover */
    struct vb_dead_members local, remote;
    uint32_t acknowledged; /* a prefix of vb_comm_dead_peers */
};

/* Has deaths and revocations reach the communicators. */
void vb_comm_failures_attach(void);

/* `observer` is called when a private communicator gets an error. It may schedule tasks, but may not send or
 * complete anything. */
void vb_comm_set_private_observer(void (*observer)(const struct vb_comm *));

/* Brings a communicator up to date with them. */
void vb_comm_review(struct vb_comm *comm);
void vb_comms_review_all(void);

/* For a communicator that has just got its context id. */
VB_INLINE void vb_comm_review_new(struct vb_comm *comm)
{
    if (vb_worker_watches_failures(vb_default_worker()))
        vb_comm_review(comm);
}

/* The dead of the group that point-to-point ranks name, and of either group. That may be NULL. */
struct vb_dead_members vb_comm_dead_peers(const struct vb_comm *comm);
struct vb_dead_members vb_comm_dead_of(const struct vb_comm *comm, const struct vb_group *group);

bool vb_comm_has_unacknowledged_deaths(const struct vb_comm *comm);

void vb_comm_failures_free(struct vb_comm_failures *failures);
