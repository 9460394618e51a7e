/* Batches: records of several operations on one target, which travel as one packet and get one reply. The
 * reply has the values that they fetch, and is also their flush.
 *
 * A target's batches take effect in order. The newest is open for more records until it is full, a call needs
 * its operations complete, or the rank makes progress. */
#pragma once

#include "mpi/one_sided/operation.h"

enum {
    VB_BATCH_RESULTS_MAX = 128,
    VB_BATCH_SHORT_MAX = 4 * VB_KIB, /* for vb_batch_add_short */
    VB_BATCH_NUMBERS = 1 << 24,      /* a packet's header has room for so many */
};

/* Where the values of a record that fetches go: into the packed form of `buffer`, from `offset` on. If the
 * buffer has no type, they go straight to its base. */
struct vb_batch_result {
    struct vb_buffer buffer;
    size_t offset, length;
    struct vb_request *request;
};

struct vb_batch {
    struct vb_link link;
    uint64_t serial; /* in the order of issue, counted together with the window's fragments */
    uint32_t number; /* among the batches that were sent to this target */
    uint32_t size, capacity, fetched;
    uint32_t result_count;
    bool atomic; /* some record is */
    enum { VB_BATCH_UNSENT, VB_BATCH_SENT, VB_BATCH_WITH_HCA, VB_BATCH_GATHERING } state : 8;

    /* If set, there is one record, whose operand is still in the program's buffer. The target pulls it by
     * CMA, and the record is followed by this address instead. */
    const char *operand;
    struct vb_request *request; /* of that operation; may be NULL */

    _Alignas(uint64_t) char records[VB_RMA_RECORDS_MAX];
    struct vb_batch_result results[VB_BATCH_RESULTS_MAX];
};

static inline struct vb_batch *vb_batch_oldest(const struct vb_target *target)
{
    return (struct vb_batch *)target->queue.batches.first;
}

static inline const struct vb_rma_record *vb_batch_first_record(const struct vb_batch *batch)
{
    return (const struct vb_rma_record *)batch->records;
}

/* Adds any operation. It may wait, if too many batches are in flight. */
vb_status vb_batch_add(struct vb_win *win, struct vb_target *target, const struct vb_win_op *operation);

/* The fast path of a copied window, for up to VB_BATCH_SHORT_MAX bytes that are contiguous everywhere. */
vb_status vb_batch_add_short(struct vb_win *win, struct vb_target *target, struct vb_rma_record record,
                             const void *operand, void *result, bool atomic);

/* Holds back a short contiguous put of a served window, so that it and those that continue it become one RDMA
 * write. False if it must be issued as usual. Any other operation must first end the gathering. */
bool vb_batch_gather(struct vb_win *win, struct vb_target *target, const struct vb_win_op *operation);
void vb_batch_end_gathering(struct vb_win *win, struct vb_target *target);

/* Closes the open batch, and sends what can be sent. `awaited` says that the caller will wait for it. */
void vb_batch_close(struct vb_win *win, struct vb_target *target, bool awaited);

/* Sends the closed batches that are next. Returns whether there were any. */
bool vb_batch_send_closed(struct vb_win *win, struct vb_target *target);

/* For a caller that is about to wait for all the target's batches: polls for a moment, at the least cost, if
 * only their replies are missing. */
void vb_batch_poll_for_replies(struct vb_win *win, const struct vb_target *target);

/* Ends a batch, whose fetched values are in `results` unless it has failed. */
void vb_batch_finish(struct vb_win *win, struct vb_target *target, struct vb_batch *batch,
                     const char *results, vb_status status);

/* Ends the batches of a failed window, but for those that an HCA is carrying out. No target may be reading an
 * operand. */
void vb_batch_fail_all(struct vb_win *win);

/* The target has carried out the batch with this number. */
void vb_batch_on_applied(struct vb_win *win, struct vb_target *target, uint32_t number, const char *results);

/* Frees the batches that are kept for reuse. */
void vb_batch_free_spares(void);
