/* Whether an alltoallv or alltoallw forwards its blocks through node_aware's partners, or sends each straight
 * to its rank. A rank knows only its own counts, so the ranks first sum up their blocks in an allreduce, from
 * whose result they all decide alike. */
#pragma once

#include "coll/exec/execution.h"
#include "coll/select/plan_cache.h"

/* The blocks of all ranks. */
struct vb_block_sizes {
    uint64_t longest, total, nonempty;
    /* A hash of each block's two ranks and length is added by its sender and subtracted by its receiver. So
     * this is 0 unless a receive count differs from what is sent, which only pairwise can allow or report. */
    uint64_t imbalance;
};

/* The allreduce in flight. It may not move or be freed until its completion is done. */
struct vb_forwarding {
    struct vb_completion completion;
    struct vb_block_sizes sizes;
    const struct vb_plan_cache *cache;
    size_t forced_up_to;
    struct vb_cached_plan *plan;
    struct vb_execution *execution;
};

static inline bool vb_collective_can_forward(enum vb_collective collective)
{
    return collective == VB_ALLTOALLV || collective == VB_ALLTOALLW;
}

/* `context` is the collective's own. `forced_up_to` is the longest block for which a rule asks for
 * node_aware, or 0 to leave it to the cost model. */
vb_status vb_forwarding_start(struct vb_forwarding *forwarding, const struct vb_coll_context *context,
                              const struct vb_coll_call *call, size_t forced_up_to,
                              void (*on_done)(struct vb_completion *));

/* Once the allreduce has succeeded: whether to forward. If so, `arguments` become those for node_aware. */
bool vb_forwarding_decide(const struct vb_forwarding *forwarding, struct vb_coll_arguments *arguments);

void vb_forwarding_destroy(struct vb_forwarding *forwarding);
