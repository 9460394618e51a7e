/* The planner: an algorithm reads the call from it, and appends one rank's steps to it. */
#pragma once

#include <stdlib.h>

#include "base/assert.h"
#include "coll/plan/arguments.h"
#include "coll/plan/plan.h"
#include "coll/plan/rank_map.h"

enum { VB_RADIX_MAX = 32 };

/* In the order of VERBENA_COLL_HIERARCHY's values. */
enum vb_hierarchy { VB_HIERARCHY_DOMAIN, VB_HIERARCHY_NODE, VB_HIERARCHY_NONE };

struct vb_algorithm_parameters {
    int radix;
    size_t segment_size;
    enum vb_hierarchy hierarchy;
};

struct vb_planner {
    struct vb_coll_arguments arguments;
    const struct vb_coll_blocks *blocks; /* NULL for a regular call */
    const struct vb_rank_map *rank_map;
    int rank, size, remote_size;
    struct vb_algorithm_parameters parameters;
    bool sends_empty_blocks; /* so that their receivers can check them */

    struct vb_plan plan;
    struct vb_coll_error error; /* set if this rank's block for itself does not fit its own receive block */
    /* The plan of a regular call is proportional if scaling it gives the plan for any other size of the same
     * class. An algorithm must clear this if it does more with the size than multiply it by whole numbers. */
    bool is_proportional;
    uint32_t capacity, round; /* `round` is the index of the open round's first step */
    int repeat;               /* the index of the open repeat, or -1 */
    int segment, direction;
    bool defers_writes; /* for the rest of the open round */
    struct vb_step first_steps[32];
};

/* Afterwards, set `blocks`, `remote_size` and `parameters` where they apply. */
static inline void vb_planner_init(struct vb_planner *planner, const struct vb_coll_arguments *arguments,
                                   const struct vb_rank_map *rank_map, int rank)
{
    planner->arguments = *arguments;
    planner->blocks = NULL;
    planner->rank_map = rank_map;
    planner->rank = rank;
    planner->size = rank_map->size;
    planner->remote_size = 0;
    planner->parameters = (struct vb_algorithm_parameters){.radix = 2};
    planner->sends_empty_blocks = false;
    planner->plan = (struct vb_plan){.steps = planner->first_steps};
    planner->error.status = VB_OK;
    planner->is_proportional = true;
    planner->capacity = vb_length_of(planner->first_steps);
    planner->round = 0;
    planner->repeat = -1;
    planner->segment = planner->direction = 0;
    planner->defers_writes = false;
}

static inline void vb_planner_destroy(struct vb_planner *planner)
{
    if (planner->plan.steps != planner->first_steps)
        free(planner->plan.steps);
}

/* Memory for steps, to be freed with `free`. It is not cleared. A lack of it is fatal. */
void *vb_plan_allocate(size_t bytes);

void vb_planner_grow(struct vb_planner *planner);

VB_INLINE struct vb_step *vb_plan_append(struct vb_planner *planner, enum vb_step_action action, int peer,
                                         size_t length)
{
    if (vb_unlikely(planner->plan.count == planner->capacity))
        vb_planner_grow(planner);
    struct vb_step *step = &planner->plan.steps[planner->plan.count++];

    *step = (struct vb_step){.action = action,
                             .direction = (int8_t)planner->direction,
                             .peer = peer,
                             .segment = planner->segment,
                             .length = length};
    return step;
}

/* These append a step to the open round, whose sends must come first. A step that is returned may be adjusted
 * until the next is appended. */

static inline struct vb_step *vb_plan_send(struct vb_planner *planner, int peer, struct vb_location from,
                                           size_t length)
{
    vb_assert(planner->plan.count == planner->round ||
              planner->plan.steps[planner->plan.count - 1].action == VB_STEP_SEND);
    struct vb_step *step = vb_plan_append(planner, VB_STEP_SEND, peer, length);

    step->from = from;
    return step;
}

static inline struct vb_step *vb_plan_receive(struct vb_planner *planner, int peer, struct vb_location to,
                                              size_t length)
{
    struct vb_step *step = vb_plan_append(planner, VB_STEP_RECEIVE, peer, length);

    step->to = to;
    planner->defers_writes = true;
    return step;
}

struct vb_step *vb_plan_combine(struct vb_planner *planner, int peer, struct vb_location to,
                                struct vb_location own, size_t length, bool received_first);
void vb_plan_reduce(struct vb_planner *planner, struct vb_location to, struct vb_location left,
                    struct vb_location right, size_t length);
/* Appends nothing if the two locations are the same. */
void vb_plan_copy(struct vb_planner *planner, struct vb_location to, struct vb_location from, size_t length);
void vb_plan_strided_copy(struct vb_planner *planner, enum vb_step_action action, struct vb_location to,
                          struct vb_location from, size_t length, struct vb_strided_vector vector);
void vb_plan_clear(struct vb_planner *planner, struct vb_location to, size_t length);
void vb_plan_end_round(struct vb_planner *planner);

/* Offers the last `count` sends, which carry the same data to ranks of this node, to the shm broadcast. The
 * matching receives need vb_step_use_shm_bcast with the same `tag`. The sender's plan may use that tag for no
 * other shm broadcast; in a repeat, the segment's index is added to it. */
void vb_plan_use_shm_bcast(struct vb_planner *planner, int count, uint32_t tag);

static inline void vb_step_use_shm_bcast(struct vb_step *step, uint32_t tag)
{
    step->provider = VB_PROVIDER_SHM_BCAST;
    step->tag = 1 + tag;
}

/* A step inside a repeat works on the segment given by the latest vb_plan_segment, and takes its length from
 * that segment. Repeats do not nest. */
void vb_plan_repeat(struct vb_planner *planner, struct vb_repeat repeat);
void vb_plan_segment(struct vb_planner *planner, int first, int direction);
void vb_plan_end_repeat(struct vb_planner *planner);

/* Reserves `length` more bytes of VB_SCRATCH. */
struct vb_location vb_plan_scratch(struct vb_planner *planner, size_t length);

static inline struct vb_location vb_location_in(uint32_t buffer_id)
{
    return (struct vb_location){.buffer_id = buffer_id};
}

static inline struct vb_location vb_location_after(struct vb_location location, size_t offset)
{
    location.offset += offset;
    return location;
}

static inline struct vb_location vb_location_addressed(struct vb_location location,
                                                       enum vb_addressing addressing)
{
    location.addressing = addressing;
    return location;
}

static inline struct vb_location vb_location_by_segment(struct vb_location location)
{
    return vb_location_addressed(location, VB_AT_SEGMENT_OFFSET);
}

static inline struct vb_location vb_plan_input(const struct vb_planner *planner)
{
    return vb_location_in(planner->arguments.in_place ? VB_OUTPUT : VB_INPUT);
}

/* Divides `bytes` into at most `segment_count` equal segments of whole elements. */
struct vb_partition vb_plan_partition_evenly(struct vb_planner *planner, size_t bytes, int segment_count);

/* One segment for each rank's block. */
struct vb_partition vb_plan_partition_by_rank(const struct vb_planner *planner);

/* A repeat that passes once over `bytes`, in segments of about `segment_size`, or in one if that is 0. */
struct vb_repeat vb_plan_pipeline(struct vb_planner *planner, size_t bytes, size_t segment_size);

/* Most values are less than one `size` out of range, and need no division. */
static inline int vb_modulo(int64_t value, int size)
{
    value += value < 0 ? size : value >= size ? -size : 0;
    if (vb_likely((uint64_t)value < (uint64_t)size))
        return (int)value;
    value %= size;
    return (int)(value < 0 ? value + size : value);
}

static inline int vb_min_int(int64_t a, int64_t b)
{
    return (int)(a < b ? a : b);
}
