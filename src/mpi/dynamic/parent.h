/* A spawned job's link to the processes that spawned it. */
#pragma once

#include "base/status.h"

/* Collective over MPI_COMM_WORLD, from MPI_Init. Does nothing in a job that was not spawned. */
vb_status vb_parent_connect(void);
