/* Revocation: one member's word that a communicator is to be given up, which must reach all the living. */
#pragma once

#include "mpi/communicator/comm.h"

/* Whether the communicator has been revoked, or the one that it is revoked with. A revocation may have come
 * before this process had made the communicator, and is then passed on by the next progress. */
bool vb_revocation_reaches(struct vb_comm *comm);

/* Revokes the communicator with this context id, whether this process knows it or not. */
void vb_revoke_context(uint64_t context);

/* The same for a revocation that all the living have agreed on, and that nobody need pass on any more. */
void vb_revocation_settle(uint64_t context);

/* Passes on what is due, and finds other ways for what was sent to processes that have died since. */
void vb_revocations_advance(void);

vb_packet_handler vb_revocation_on_packet;
