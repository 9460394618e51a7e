/* What mpirun and a daemon both do when a rank of an srun has started them (pmi/protocol/attach.h). */
#pragma once

#include "pmi/protocol/attach.h"

/* Whether this process has been started so. */
extern bool is_attached;

/* Forks into the background, and takes the rank's request and its standard error. Returns the socket to it.
 */
int attach_begin(struct vb_attach_request *request);
