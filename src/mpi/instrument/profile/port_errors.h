/* The error counters that the kernel keeps for each RDMA port of this host. They count all its jobs. */
#pragma once

#include "mpi/instrument/tally.h"

void vb_port_errors_begin(void);

/* Adds a row for each counter that has risen since then. */
void vb_port_errors_add(struct vb_tally *tally, uint32_t table);
