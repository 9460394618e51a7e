/* Splits the time of a call into waiting and transfer, and finds the ranks that have caused the waiting. */
#pragma once

#include "mpi/instrument/call.h"

/* Before the runtime starts, and after, when enough time has passed to tell the rate of the ticks. */
void vb_waiting_prepare(struct vb_worker *worker);
void vb_waiting_calibrate(void);

/* vb_progress, for a call that is waiting. */
bool vb_waiting_progress(struct vb_mpi_call *call, struct vb_worker *worker);

void vb_waiting_settle(struct vb_mpi_call *call, uint64_t now);

/* Completes the call's `waiting`. */
VB_INLINE void vb_waiting_end_call(struct vb_mpi_call *call, uint64_t now)
{
    const struct vb_wait *wait = &vb_caller.records->wait;

    if (vb_unlikely(wait->last_poll | wait->length | wait->unexplained))
        vb_waiting_settle(call, now);
}
