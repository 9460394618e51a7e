/* Tickets: small numbers by which a peer's packets and notices name something in this process. */
#pragma once

#include "core/peer.h"

struct vb_ticket {
    uint32_t number; /* from 1 to 2^24 - 1 */
    enum { VB_TICKET_RENDEZVOUS, VB_TICKET_EXPOSURE, VB_TICKET_ACCESS } purpose;
    void (*written)(struct vb_ticket *, struct vb_peer *); /* a write with this notice has landed */
};

void vb_ticket_issue(struct vb_ticket *ticket);
void vb_ticket_retire(struct vb_ticket *ticket);

/* The ticket that a peer names. If there is no such ticket for that purpose, the job ends. */
struct vb_ticket *vb_ticket_find(const struct vb_peer *peer, uint64_t number, unsigned purpose);

/* For going through all tickets: the first whose number is above `after`, or NULL. */
struct vb_ticket *vb_ticket_next(uint32_t after);

void vb_ticket_written(struct vb_peer *peer, uint32_t number);
