/* A barrier of the whole job, in packets. Slurm fails a fence that takes five minutes, so ranks wait here for
 * one that is late, and only then enter the fence. */
#pragma once

#include "core/worker/worker.h"

/* A process passes it at most once. */
void vb_finalize_barrier(struct vb_worker *worker);

vb_packet_handler vb_finalize_barrier_on_packet;
