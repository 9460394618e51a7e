/* Says what this rank waits for, when a job seems to hang. */
#pragma once

#include "core/worker/worker.h"

/* The worker's `idle` hook: reports a wait that is overdue, and any wait if mpirun has asked for that. */
void vb_stall_check(struct vb_worker *worker, unsigned seconds, bool overdue);

/* The worker's `is_awaited` hook. In doubt it answers true. */
bool vb_stall_may_await(const struct vb_peer *peer);
