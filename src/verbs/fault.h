/* Tells a peer that has left from one that has been lost, and words the loss. */
#pragma once

#include "verbs/connection.h"

/* Whether the peer has left in good order. If so, the connection is closed for sending. */
bool vb_notice_departure(struct vb_connection *connection);

/* Ends the job, naming both ends and the port of that adapter. */
VB_COLD _Noreturn void vb_fault_end(struct vb_connection *connection, unsigned adapter, const char *cause);

/* The same, unless either end is leaving. */
VB_COLD void vb_fault(struct vb_connection *connection, unsigned adapter, const char *cause);
VB_COLD void vb_fault_completion(struct vb_lane *lane, const struct ibv_wc *completion);
VB_COLD void vb_fault_refused(struct vb_lane *lane, int error);
