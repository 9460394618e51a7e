/* Fault-tolerant agreements on a communicator. They work whatever has died, and after a revocation. */
#pragma once

#include "coll/consensus.h"
#include "mpi/communicator/comm.h"

/* One agreement at this process. In the decision, side 0 is the first group of vb_members_of. */
struct vb_agreement {
    struct vb_comm *comm;
    struct vb_consensus_value decision;
    struct vb_completion *completion;
    int *flag; /* the program's; may be NULL */
};

/* Joins the communicator's next agreement. When that completes, the communicator's lists of the dead are at
 * least as long as the decision says. */
void vb_agreement_start(struct vb_agreement *agreement, uint64_t context);

/* How many of a group's dead all have agreed on. */
uint32_t vb_agreed_dead(const struct vb_agreement *agreement, const struct vb_group *group);

/* The AND of the flags of the group that point-to-point ranks name. */
int vb_agreed_flag(const struct vb_agreement *agreement);

/* Whether this process has ever agreed with one of another job. */
bool vb_has_agreed_across_jobs(void);

/* Goes on after deaths. */
void vb_agreements_advance(void);

vb_packet_handler vb_agreement_on_packet;
