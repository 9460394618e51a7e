/* What RMA does when the kernel takes CMA away. */
#pragma once

#include "core/worker/failure.h"

/* For a CMA copy that has failed, and that packets cannot replace. Does nothing if the peer has failed. */
void vb_rma_fail_cma(struct vb_peer *peer);
