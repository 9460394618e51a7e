/* VERBENA_CHECK: before a collective, its ranks compare their call signatures, and all of them learn of any
 * mismatch. */
#pragma once

#include "coll/check/signature.h"

/* A comparison in flight. It may not move or be freed until its completion is done. */
struct vb_coll_check {
    struct vb_completion completion;
    struct vb_check_result result;
    struct vb_cached_plan *plan;
    struct vb_execution *execution;
    uint32_t side;
    int rank;
};

/* `context` is the collective's own, and `tuning` is the digest of its team's tuning. Without a `call`, only
 * the digests are compared. */
vb_status vb_coll_check_start(struct vb_coll_check *check, const struct vb_coll_context *context,
                              uint64_t tuning, const struct vb_coll_call *call, enum vb_coll_mode mode,
                              void (*on_done)(struct vb_completion *));

static inline bool vb_coll_check_has_passed(const struct vb_coll_check *check)
{
    return check->completion.error == VB_OK && vb_check_result_is_match(&check->result);
}

/* Called at the first of the two ranks, when a check that has passed is destroyed. */
extern VB_HIDDEN void (*vb_coll_check_on_other_types)(const char *function,
                                                      const struct vb_rank_type types[2]);

/* VB_OK if it has passed. Otherwise describes the mismatch, or the failure of the comparison itself. */
vb_status vb_coll_check_outcome(const struct vb_coll_check *check);
void vb_coll_check_destroy(struct vb_coll_check *check);

/* Starts a check, waits for it and destroys it. */
vb_status vb_coll_check_now(const struct vb_coll_context *context, uint64_t tuning,
                            const struct vb_coll_call *call, enum vb_coll_mode mode);
