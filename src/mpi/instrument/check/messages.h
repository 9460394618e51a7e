/* Checks of messages: of point-to-point ones by their annotations. */
#pragma once

#include "coll/check/check.h"

void vb_check_collective_types(const char *function, const struct vb_rank_type types[2]);

/* For MPI_Finalize, once all that was sent has arrived. */
void vb_check_unreceived_messages(void);
