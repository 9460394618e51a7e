/* The catalogue: each algorithm's name, what it needs of a call, and what it costs. */
#pragma once

#include "base/text.h"
#include "coll/algorithms/algorithms.h"
#include "coll/select/cost.h"

enum vb_trait {
    VB_HAS_RADIX = 1,
    VB_HAS_SEGMENT = 2,
    VB_HIERARCHICAL = 4,        /* it reorders the operands unless each node holds consecutive ranks */
    VB_NEEDS_BLOCK_MAPPING = 8, /* it works only if each node holds consecutive ranks */
    VB_REORDERS = 16,           /* it needs an operator that commutes */
    VB_REPRODUCIBLE = 32, /* at radix 2, how it groups the operands depends only on the number of ranks */
};

struct vb_algorithm {
    uint32_t collectives; /* a bit for each enum vb_collective that it serves */
    const char *name;
    vb_algorithm_function *plan;
    vb_cost_function *cost; /* NULL if it runs only on request, or depends on more than a size */
    unsigned traits;
    const char *description;
};

extern VB_HIDDEN const struct vb_algorithm vb_algorithms[];

/* A collective's algorithm after `previous`, or its first if that is NULL. NULL after the last. */
const struct vb_algorithm *vb_algorithm_next(enum vb_collective collective,
                                             const struct vb_algorithm *previous);

/* For a collective in which no rank knows all block sizes: the algorithm that sends each block straight to
 * its rank. Any other needs the ranks to agree on a size first; see coll/forwarding.h. */
static inline vb_algorithm_function *vb_direct_algorithm(enum vb_collective collective)
{
    if (collective == VB_GATHERV || collective == VB_SCATTERV)
        return collective == VB_GATHERV ? vb_gather_linear : vb_scatter_linear;
    return collective >= VB_NEIGHBOR_ALLGATHER ? vb_neighbor_direct : vb_alltoall_pairwise;
}

/* For an unknown name, these fail with the nearest name and the list of valid ones. The algorithm "auto" is
 * found as NULL. */
vb_status vb_collective_find(struct vb_text name, enum vb_collective *collective);
vb_status vb_algorithm_find(enum vb_collective collective, struct vb_text name,
                            const struct vb_algorithm **found);

/* Why an algorithm cannot serve a call, or NULL if it can. */
const char *vb_algorithm_why_unusable(const struct vb_algorithm *algorithm,
                                      const struct vb_coll_arguments *arguments,
                                      const struct vb_rank_map *rank_map, bool reproducible);
