/* Collects the steps of a plan, and works out which of them must be deferred to the end of their round. */
#include "coll/plan/planner.h"

#include <stdlib.h>
#include <string.h>

#include "base/message.h"

enum {
    UNROLLED_STEPS_MAX =
        32, /* a repeat this short is unrolled, since the executor's short path takes no repeats */
    SEGMENTS_MAX = 1 << 24,
};

/* The plan of an irregular call on thousands of ranks would take longer to clear and copy than to write, so
 * this tries realloc first. */
void vb_planner_grow(struct vb_planner *planner)
{
    struct vb_plan *plan = &planner->plan;
    size_t bytes = sizeof *plan->steps * 4 * planner->capacity;
    struct vb_step *steps = plan->steps == planner->first_steps ? NULL : realloc(plan->steps, bytes);

    if (!steps) {
        steps = memcpy(vb_plan_allocate(bytes), plan->steps, plan->count * sizeof *steps);
        vb_planner_destroy(planner);
    }
    plan->steps = steps;
    planner->capacity *= 4;
}

void *vb_plan_allocate(size_t bytes)
{
    void *memory = malloc(bytes);

    return memory ? memory : vb_allocate_or_die(bytes, "a collective's plan");
}

VB_INLINE bool overlaps_a_send(const struct vb_planner *planner, struct vb_location location, size_t length)
{
    const struct vb_step *step = &planner->plan.steps[planner->round];

    for (; planner->repeat < 0 && step->action == VB_STEP_SEND; step++)
        if (step->from.buffer_id == location.buffer_id && step->from.offset < location.offset + length &&
            location.offset < step->from.offset + step->length)
            return true;
    return false;
}

/* A step that writes is deferred if it would overwrite what the round is sending. It is also deferred if it
 * follows a receive or another deferred step, whose result it may need. */
VB_INLINE struct vb_step *append_writing_step(struct vb_planner *planner, enum vb_step_action action,
                                              int peer, struct vb_location to, struct vb_location from,
                                              size_t length)
{
    struct vb_step *step = vb_plan_append(planner, action, peer, length);

    step->to = to;
    step->from = from;
    step->deferred = planner->defers_writes || overlaps_a_send(planner, to, length);
    planner->defers_writes |= step->deferred || action == VB_STEP_COMBINE;
    return step;
}

static bool is_empty(const struct vb_planner *planner, size_t length)
{
    return planner->repeat < 0 && length == 0;
}

struct vb_step *vb_plan_combine(struct vb_planner *planner, int peer, struct vb_location to,
                                struct vb_location own, size_t length, bool received_first)
{
    if (is_empty(planner, length))
        return vb_plan_receive(planner, peer, to, 0);
    struct vb_step *step = append_writing_step(planner, VB_STEP_COMBINE, peer, to, own, length);

    step->received_first = received_first;
    return step;
}

void vb_plan_reduce(struct vb_planner *planner, struct vb_location to, struct vb_location left,
                    struct vb_location right, size_t length)
{
    if (!is_empty(planner, length))
        append_writing_step(planner, VB_STEP_REDUCE, 0, to, left, length)->other = right;
}

void vb_plan_copy(struct vb_planner *planner, struct vb_location to, struct vb_location from, size_t length)
{
    if (!is_empty(planner, length) && memcmp(&to, &from, sizeof to) != 0)
        append_writing_step(planner, VB_STEP_COPY, 0, to, from, length);
}

void vb_plan_strided_copy(struct vb_planner *planner, enum vb_step_action action, struct vb_location to,
                          struct vb_location from, size_t length, struct vb_strided_vector vector)
{
    if (length)
        append_writing_step(planner, action, 0, to, from, length)->vector = vector;
}

void vb_plan_clear(struct vb_planner *planner, struct vb_location to, size_t length)
{
    vb_assert(to.buffer_id == VB_SCRATCH && !vb_collective_reduces(planner->arguments.collective));
    append_writing_step(planner, VB_STEP_CLEAR, 0, to, to, length);
}

void vb_plan_end_round(struct vb_planner *planner)
{
    struct vb_plan *plan = &planner->plan;

    if (plan->count > planner->round)
        plan->steps[plan->count - 1].ends_round = true;
    plan->max_round_steps = (uint32_t)vb_max(plan->max_round_steps, plan->count - planner->round);
    planner->round = plan->count;
    planner->defers_writes = false;
}

void vb_plan_use_shm_bcast(struct vb_planner *planner, int count, uint32_t tag)
{
    struct vb_step *sends = &planner->plan.steps[planner->plan.count - (uint32_t)count];

    for (int i = 0; i < count; i++) {
        vb_step_use_shm_bcast(&sends[i], tag);
        sends[i].reader_count = (uint16_t)(i == 0 ? count : 0);
    }
}

void vb_plan_repeat(struct vb_planner *planner, struct vb_repeat repeat)
{
    vb_assert(planner->repeat < 0);
    vb_plan_end_round(planner);
    planner->repeat = (int)planner->plan.count;
    vb_plan_append(planner, VB_STEP_REPEAT, 0, 0)->repeat = repeat;
    planner->round = planner->plan.count;
}

void vb_plan_segment(struct vb_planner *planner, int first, int direction)
{
    planner->segment = first;
    planner->direction = direction;
}

/* Appends the steps of all iterations, and then moves them down over the repeat and its body. */
static void unroll(struct vb_planner *planner, uint32_t at, struct vb_repeat repeat)
{
    struct vb_plan *plan = &planner->plan;
    uint32_t end = plan->count;

    for (int iteration = 0; iteration < repeat.iterations; iteration++) {
        for (uint32_t i = at + 1; i < end; i++) {
            struct vb_step step = vb_step_in_iteration(&plan->steps[i], &repeat, iteration);

            if (vb_step_is_transfer(&step) || (step.action != VB_STEP_NOTHING && step.length))
                *vb_plan_append(planner, step.action, 0, step.length) = step;
            if (step.ends_round)
                vb_plan_end_round(planner);
        }
    }
    memmove(&plan->steps[at], &plan->steps[end], (plan->count - end) * sizeof *plan->steps);
    plan->count -= end - at;
    planner->round = plan->count;
}

void vb_plan_end_repeat(struct vb_planner *planner)
{
    uint32_t at = (uint32_t)planner->repeat;
    struct vb_repeat *repeat = &planner->plan.steps[at].repeat;

    vb_plan_end_round(planner);
    vb_plan_segment(planner, 0, 0);
    planner->repeat = -1;
    repeat->body_length = planner->plan.count - at - 1;
    /* The call's offsets are freed before its plan, so a repeat that points to them must be unrolled. */
    if (repeat->partition.offsets || repeat->segment_count == 1 || repeat->iterations <= 1 ||
        (size_t)repeat->iterations * repeat->body_length <= UNROLLED_STEPS_MAX) {
        unroll(planner, at, *repeat);
    } else {
        planner->plan.has_repeats = true;
    }
}

struct vb_location vb_plan_scratch(struct vb_planner *planner, size_t length)
{
    struct vb_location location = {.offset = planner->plan.scratch, .buffer_id = VB_SCRATCH};

    planner->plan.scratch += length;
    return location;
}

struct vb_partition vb_plan_partition_evenly(struct vb_planner *planner, size_t bytes, int segment_count)
{
    size_t element_size = planner->arguments.element_size, elements = bytes / element_size;

    planner->is_proportional = false;
    return (struct vb_partition){
        (elements + (size_t)segment_count - 1) / (size_t)segment_count * element_size, bytes, NULL};
}

struct vb_partition vb_plan_partition_by_rank(const struct vb_planner *planner)
{
    const size_t *offsets = planner->blocks ? planner->blocks->offsets : NULL;
    struct vb_partition partition = {.offsets = offsets};

    if (!offsets)
        return (struct vb_partition){planner->arguments.bytes,
                                     planner->arguments.bytes * (size_t)planner->size, NULL};
    for (int i = 0; i < planner->size; i++)
        partition.chunk = vb_max(partition.chunk, offsets[i + 1] - offsets[i]);
    partition.total = offsets[planner->size];
    return partition;
}

struct vb_repeat vb_plan_pipeline(struct vb_planner *planner, size_t bytes, size_t segment_size)
{
    size_t element_size = planner->arguments.element_size, chunk = bytes;

    if (segment_size) {
        planner->is_proportional = false;
        chunk = vb_max(vb_max(segment_size, bytes / SEGMENTS_MAX) / element_size, 1) * element_size;
    }
    if (bytes <= chunk)
        return (struct vb_repeat){{bytes, bytes, NULL}, .segment_count = 1, .iterations = 1, .stride = 1};
    int segment_count = (int)((bytes + chunk - 1) / chunk);
    return (struct vb_repeat){
        {chunk, bytes, NULL}, .segment_count = segment_count, .iterations = segment_count, .stride = 1};
}
