/* Watches the buffers of operations that are under way: none may change one that another reads, and none may
 * use one that another writes. */
#pragma once

#include "mpi/instrument/check/ranges.h"
#include "mpi/instrument/operation.h"

/* Another operation's use of a pending one's output. */
struct vb_overlap {
    const struct vb_site *site; /* NULL if there is none */
    bool writes;
    size_t offset; /* in the packed form of that output */
};

struct vb_pending_buffers {
    struct vb_link link;
    struct vb_window_log *log; /* that lists a one-sided operation, under `target` */
    int target;
    struct vb_user_operation *owner; /* NULL once only that log has it */

    struct vb_site *site;
    bool is_receive;
    size_t received; /* bytes, once it has ended */
    struct vb_overlap overlap;
    uint64_t checksum;
    int input_count;
    struct vb_buffer *inputs;
    size_t range_count;
    struct vb_written_range *ranges;
};

/* Frees it, and clears its owner's pointer. With `is_compared`, warns if an input has changed. */
void vb_pending_buffers_end(struct vb_pending_buffers *pending, bool is_compared);
