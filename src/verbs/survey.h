/* Asks the machine's devices about their ports. */
#pragma once

#include "verbs/address.h"

/* Every port, usable or not, in the order of their names. The caller frees the array. Having none is
 * VB_ERR_UNSUPPORTED. */
vb_status vb_survey_ports(struct vb_port **ports, unsigned *count);

/* Fills in how near each port is to this rank. */
void vb_survey_nearness(struct vb_port *ports, unsigned count);

/* NULL, with errno set, if it cannot be opened. */
struct ibv_context *vb_open_device(const char *name);
