/* Whether an alltoallv, alltoallw, gatherv or scatterv forwards its blocks through other ranks, or sends each
 * straight to its rank. A rank knows only its own counts, so the ranks first sum up their blocks in an
 * allreduce, from whose result they all decide alike. */
#pragma once

#include "coll/exec/execution.h"
#include "coll/plan/hash.h"
#include "coll/select/plan_cache.h"

/* The blocks of all ranks. */
struct vb_block_sizes {
    uint64_t longest, total, nonempty;
    /* A hash of each block's two ranks and length is added by its sender and subtracted by its receiver. So
     * this is 0 unless a receive count differs from what is sent, which only a direct algorithm can allow or
     * report. */
    uint64_t imbalance;
};

static inline uint64_t vb_hash_of_block(int source, int destination, size_t length)
{
    return length ? vb_mix(vb_mix(vb_mix(0, (uint64_t)source << 32 | (uint64_t)destination), length), 0) : 0;
}

/* The algorithm that forwards, as chosen before the sizes are known. */
struct vb_forwarding_option {
    struct vb_choice choice;
    struct vb_ruling ruling;
};

/* The allreduce in flight. It may not move or be freed until its completion is done. */
struct vb_forwarding {
    struct vb_completion completion;
    struct vb_block_sizes sizes;
    struct vb_forwarding_option option;
    int sent, received; /* the call's numbers of blocks */
    const struct vb_plan_cache *cache;
    struct vb_cached_plan *plan;
    struct vb_execution *execution;
};

/* The context for what the ranks exchange before a collective, which has `context`. */
struct vb_coll_context vb_forwarding_context(const struct vb_coll_context *context);

/* The allreduce alone, blocking. */
vb_status vb_block_sizes_sum(const struct vb_coll_context *context, struct vb_block_sizes *sizes);

/* Sums up the call's blocks. */
vb_status vb_forwarding_start(struct vb_forwarding *forwarding, const struct vb_coll_context *context,
                              const struct vb_coll_call *call, const struct vb_forwarding_option *option,
                              void (*on_done)(struct vb_completion *));

/* Once the allreduce has succeeded: whether to forward. If so, the planner has the plan, and the arguments to
 * run it with. It must be new and have the call's blocks. */
bool vb_forwarding_plan(const struct vb_forwarding *forwarding, struct vb_planner *planner);

void vb_forwarding_destroy(struct vb_forwarding *forwarding);
