/* VERBENA_CHECK: before a collective, its ranks compare their calls, and all learn of any two that differ. */
#pragma once

#include "coll/execution.h"
#include "coll/team.h"

/* What ranks must agree on, and then who says so. */
struct vb_claim {
    struct {
        uint64_t bytes, counts, tuning; /* the last two are digests */
        int32_t root;
        uint16_t op;
        uint8_t collective, mode, number, ordered;
        uint8_t unused[6];
    } terms;
    int32_t rank;
    uint32_t side;
    char call[40];
};

/* A comparison under way. It stays in place until its completion is done. */
struct vb_check {
    struct vb_completion completion;
    struct vb_claim claims[2]; /* the lowest rank's, and the first that differs from it, or else the same */
    struct vb_kept_plan *plan;
    struct vb_execution *execution;
    uint32_t side;
};

/* `key` is that of the collective's own edges. Without a `call`, only the tunings are compared. */
vb_status vb_check_start(struct vb_check *check, const struct vb_team *team, struct vb_header key,
                         const struct vb_call *call, enum vb_coll_mode mode,
                         void (*on_done)(struct vb_completion *));

static inline bool vb_check_has_passed(const struct vb_check *check)
{
    return memcmp(&check->claims[0].terms, &check->claims[1].terms, sizeof check->claims[0].terms) == 0;
}

/* Describes a disagreement. */
vb_status vb_check_outcome(const struct vb_check *check);
void vb_check_destroy(struct vb_check *check);

/* All of that, waiting in between. */
vb_status vb_check_now(const struct vb_team *team, struct vb_header key, const struct vb_call *call,
                       enum vb_coll_mode mode);
