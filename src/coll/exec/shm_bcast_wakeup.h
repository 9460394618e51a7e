/* Wakes the nonblocking and persistent collectives that sleep until a shm broadcast arrives. No packet
 * announces a published cell, so one task scans the senders' cells, and looks up their keys among the waiting
 * receives. Its cost does not grow with the number of those. */
#pragma once

#include "coll/exec/execution.h"
#include "coll/exec/shm_bcast_buffer.h"

/* It starts zeroed, except for `worker` and `buffers`. */
struct vb_bcast_waiters {
    struct vb_worker *worker;
    struct vb_bcast_buffers *buffers;
    struct vb_queue receives; /* linked through their transfers' entries, which are unused meanwhile */
    struct vb_task scanner;
    uint64_t failures_seen;
};

void vb_bcast_waiters_add(struct vb_bcast_waiters *waiters, struct vb_pending_step *receive,
                          const struct vb_peer *sender);
void vb_bcast_waiters_remove(struct vb_bcast_waiters *waiters, struct vb_pending_step *receive,
                             const struct vb_peer *sender);

/* Schedules the execution that waits for this key from the peer with index `sender`, if there is one. */
void vb_bcast_waiters_wake(struct vb_bcast_waiters *waiters, uint32_t sender, struct vb_header key);

/* Scans in every progress call, until no receive waits. The scanner then clears the worker's
 * `on_coll_unexpected`. */
void vb_bcast_waiters_start_scanning(struct vb_bcast_waiters *waiters);
