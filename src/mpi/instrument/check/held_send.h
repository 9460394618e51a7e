/* Finds exchanges that work only because sends are buffered.
 *
 * A standard send goes out as usual, but the call that completes it is then held until the receiver has
 * matched it, as the standard allows. If that blocks the whole job, the held calls are released and the job
 * goes on. Each message that is received after all has then needed the buffering. */
#pragma once

#include "mpi/instrument/operation.h"

void vb_held_sends_prepare(struct vb_worker *worker);

/* NULL unless this send is one to hold. `id` is that of its annotation. */
struct vb_held_send *vb_held_send_new(const struct vb_user_operation *operation, uint64_t id);

/* Its operation has ended. If this thread's call has waited for that, the send is left to that call. */
void vb_held_send_end(struct vb_held_send *send, bool has_succeeded);

/* Holds the call for the sends that were left to it. */
void vb_held_sends_await(struct vb_mpi_call *call, vb_status outcome);
