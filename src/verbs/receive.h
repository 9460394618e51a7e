/* Receiving packets. */
#pragma once

#include "verbs/connection.h"

/* Delivers some of the packets that have arrived, and says how many. */
unsigned vb_deliver_packets(void);

/* Whether a packet of this peer's has arrived and is next. */
bool vb_has_packet(struct vb_connection *connection);

/* The transport's operations of the same names. */
bool vb_verbs_peek(struct vb_endpoint *endpoint, struct vb_packet *packet);
void vb_verbs_consume(struct vb_endpoint *endpoint);
