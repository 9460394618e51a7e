/* Matched probes. */
#pragma once

/* Enters MPI_MESSAGE_NO_PROC. */
void vb_probe_init(void);
