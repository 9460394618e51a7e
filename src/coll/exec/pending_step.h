/* The executor's general path: steps on buffers of any layout, and transfers that complete later. */
#pragma once

#include "coll/exec/execution.h"

/* Starts a send, a receive or a combine. Returns how many steps of the plan that has taken care of. */
unsigned vb_pending_step_start(struct vb_pending_step *pending);

/* Does the work that was left for the end of the round. It may run the user's operator. */
void vb_pending_step_finish(struct vb_pending_step *pending);

/* Runs a step that is not a transfer. It may run the user's operator. */
void vb_step_apply(struct vb_execution *execution, const struct vb_step *step);

/* The rest is for providers. */

/* The data of a send. If its buffer is not contiguous, this packs it into the step's staging memory. */
void *vb_pending_step_packed_source(struct vb_pending_step *pending);

/* Points the transfer of a receive or a combine at where its data must go: `absorb` if that is set, and
 * otherwise `buffer` from `skip` on. */
void vb_pending_step_prepare_receive(struct vb_pending_step *pending);

/* Receives a collective message with a transfer that has been prepared. */
void vb_pending_step_receive_message(struct vb_pending_step *pending, struct vb_peer *peer);

/* Between these two calls the round cannot end, and the executor calls the provider's `poll`. A stall report
 * names `awaited`, which may be NULL. */
static inline void vb_pending_step_begin_polling(struct vb_pending_step *pending,
                                                 const struct vb_provider *provider, struct vb_peer *awaited)
{
    struct vb_execution *execution = pending->execution;
    struct vb_header key = execution->context.key.header;

    pending->wait_record = (struct vb_wait_record){
        .key = key,
        .peer = awaited,
        .must_end = vb_message_error(execution->context.worker, key, VB_TRAFFIC_COLL)};
    if (awaited)
        vb_running_ask_if_exempt(awaited, key);
    vb_list_append(&pending->execution->context.worker->wait_records, &pending->wait_record.link);
    pending->poller = provider;
    execution->polled_count++;
    execution->in_flight++;
}

static inline void vb_pending_step_end_polling(struct vb_pending_step *pending)
{
    vb_list_remove(&pending->execution->context.worker->wait_records, &pending->wait_record.link);
    pending->poller = NULL;
    pending->execution->polled_count--;
    pending->execution->in_flight--;
}
