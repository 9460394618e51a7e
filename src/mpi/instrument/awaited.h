/* Tells whether an idle call waits for a rank that has not arrived, or only for data that is on its way. */
#pragma once

#include "mpi/instrument/call.h"

enum { VB_AWAITS_DATA = -1, VB_AWAITS_UNKNOWN_RANK = -2 };

/* A rank of the job, or one of those two. The thread holds this worker's lock. */
int vb_awaited_rank(struct vb_mpi_call *call, const struct vb_worker *worker);
