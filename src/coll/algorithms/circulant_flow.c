/* Writes the circulant broadcast as a plan, and the reduction that is the same schedule run backwards.
 *
 * All phases but the last are one repeat. The first phase begins with segments that do not exist, so many
 * that the last phase's first segment is the data's last. That phase sends it in place of all later ones. */
#include "coll/algorithms/circulant.h"

/* One rank's rounds in a phase. Segments are counted as in vb_circulant_schedule. */
struct phase {
    bool is_last;
    int rounds;
    int sources[VB_SKIPS_MAX], received[VB_SKIPS_MAX];
    int targets[VB_SKIPS_MAX], sent[VB_SKIPS_MAX];
};

struct flow {
    struct vb_planner *planner;
    const struct vb_tree *below;
    struct vb_repeat pipeline;
    int cells;              /* each segment of the schedule is so many of the pipeline */
    struct vb_location sum; /* of a reduction */
};

/* A segment that no rank has. It stays negative whatever is added to it. */
enum { NO_SEGMENT = INT32_MIN / 2 / VB_CIRCULANT_CELLS_MAX };

/* A rank below a member receives from its parent what the member receives. The root has all segments from
 * the start, and passes them down in the order in which it sends them. */
static struct phase phase_of(const struct vb_subgroup *subgroup, const struct vb_tree *below)
{
    struct vb_circulant_graph graph = vb_circulant_graph_of(subgroup->size);
    int me = vb_modulo(subgroup->me - subgroup->root, subgroup->size), theirs[VB_SKIPS_MAX];
    struct phase phase = {.rounds = graph.skip_count};
    bool is_member = below->parent == VB_NO_RANK;

    vb_circulant_schedule(&graph, me, phase.received);
    for (int k = 0; k < phase.rounds; k++) {
        int skip = graph.skips[k], target = vb_modulo((int64_t)me + skip, subgroup->size);

        vb_circulant_schedule(&graph, target, theirs);
        phase.sent[k] = theirs[k];
        phase.targets[k] = is_member && target ? vb_subgroup_neighbour(subgroup, skip) : VB_NO_RANK;
        phase.sources[k] = is_member && me ? vb_subgroup_neighbour(subgroup, -skip) : below->parent;
        if (me == 0)
            phase.received[k] = k;
    }
    return phase;
}

static struct phase last_phase(struct phase phase)
{
    bool has_last = false;

    phase.is_last = true;
    for (int k = 0; k < phase.rounds; k++) {
        phase.sent[k] = vb_min_int(phase.sent[k], 0);
        if (phase.received[k] >= 0)
            phase.received[k] = has_last ? NO_SEGMENT : 0;
        has_last |= phase.received[k] == 0;
    }
    return phase;
}

/* Starts a repeat over all phases but the last, or over the last. Returns the first segment of its first
 * phase, or in a reduction of its last. */
static int begin_phases(const struct flow *flow, const struct phase *phase, bool backwards)
{
    struct vb_repeat repeat = flow->pipeline;
    int last = (repeat.segment_count - 1) / flow->cells, earlier = (last + phase->rounds - 1) / phase->rounds;

    repeat.stride = phase->rounds * flow->cells;
    repeat.iterations = phase->is_last ? 1 : earlier;
    vb_plan_repeat(flow->planner, repeat);
    return last - phase->rounds * (phase->is_last ? 0 : backwards ? 1 : earlier);
}

/* Broadcast. A rank passes a segment down in the round after it has received it. */

static const struct vb_location data = {.buffer_id = VB_OUTPUT, .addressing = VB_AT_SEGMENT_OFFSET};

static void send_on(const struct flow *flow, int target, int segment)
{
    for (int cell = 0; cell < flow->cells && target != VB_NO_RANK; cell++) {
        vb_plan_segment(flow->planner, segment * flow->cells + cell, 1);
        vb_plan_send(flow->planner, target, data, 0);
    }
}

static void pass_down(const struct flow *flow, int segment)
{
    for (int cell = 0; cell < flow->cells; cell++) {
        vb_plan_segment(flow->planner, segment * flow->cells + cell, 1);
        for (int i = flow->below->count; i-- > 0;)
            vb_plan_send(flow->planner, flow->below->children[i].rank, data, 0);
        vb_plan_use_shm_bcast(flow->planner, flow->below->shm_bcast_children, 0);
    }
}

static void receive(const struct flow *flow, int source, int segment)
{
    for (int cell = 0; cell < flow->cells && source != VB_NO_RANK; cell++) {
        vb_plan_segment(flow->planner, segment * flow->cells + cell, 1);
        struct vb_step *step = vb_plan_receive(flow->planner, source, data, 0);

        if (flow->below->parent_uses_shm_bcast)
            vb_step_use_shm_bcast(step, 0);
    }
}

/* `previous` is what the last round of the previous phase has received. */
static void bcast_phases(const struct flow *flow, const struct phase *phase, int previous)
{
    struct vb_planner *planner = flow->planner;
    int first = begin_phases(flow, phase, false);

    for (int k = 0; k < phase->rounds; previous = phase->received[k++]) {
        send_on(flow, phase->targets[k], first + phase->sent[k]);
        pass_down(flow, first + previous);
        receive(flow, phase->sources[k], first + phase->received[k]);
        vb_plan_end_round(planner);
    }
    if (phase->is_last)
        pass_down(flow, first + previous);
    vb_plan_end_repeat(planner);
}

/* Reduction. Each send of the broadcast becomes a combine, and the receive becomes a send. So a segment's
 * first operand arrives where the broadcast sends it last, and until then this rank's own is in its input. */

/* Whether the broadcast sends a segment to a member from round `k` on, or in the next phase. */
static bool is_sent_from(const struct phase *phase, int k, int segment)
{
    for (int i = 0; i < phase->rounds; i++)
        if (phase->targets[i] != VB_NO_RANK &&
            ((i >= k && phase->sent[i] == segment) ||
             (!phase->is_last && phase->sent[i] + phase->rounds == segment)))
            return true;
    return false;
}

static struct vb_location operand(const struct flow *flow, bool has_combined)
{
    return vb_location_by_segment(has_combined ? flow->sum : vb_plan_input(flow->planner));
}

static void combine(const struct flow *flow, int peer, int segment, bool has_combined)
{
    vb_plan_segment(flow->planner, segment, -1);
    vb_plan_combine(flow->planner, peer, operand(flow, true), operand(flow, has_combined), 0, false);
}

/* Each child gets a round of its own, so that its data can be reduced as it arrives. */
static void combine_children(const struct flow *flow, int segment, bool has_combined)
{
    for (int i = 0; i < flow->below->count; i++) {
        combine(flow, flow->below->children[i].rank, segment, has_combined || i > 0);
        vb_plan_end_round(flow->planner);
    }
}

static void reduce_phases(const struct flow *flow, const struct phase *phase)
{
    struct vb_planner *planner = flow->planner;
    int first = begin_phases(flow, phase, true);

    for (int k = phase->rounds; k-- > 0;) {
        bool has_combined = is_sent_from(phase, k + 1, phase->received[k]);

        combine_children(flow, first + phase->received[k], has_combined);
        vb_plan_segment(planner, first + phase->received[k], -1);
        if (phase->sources[k] != VB_NO_RANK)
            vb_plan_send(planner, phase->sources[k], operand(flow, has_combined || flow->below->count), 0);
        /* Only the root has a segment's children and a target of it in the same round. */
        if (phase->targets[k] != VB_NO_RANK)
            combine(flow, phase->targets[k], first + phase->sent[k],
                    is_sent_from(phase, k + 1, phase->sent[k]) ||
                        (flow->below->count && phase->sent[k] == phase->received[k]));
        vb_plan_end_round(planner);
    }
    vb_plan_end_repeat(planner);
}

void vb_circulant_flow(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                       const struct vb_tree *below, int cells)
{
    const struct vb_coll_arguments *arguments = &planner->arguments;
    struct phase phase = phase_of(subgroup, below), last = last_phase(phase);
    size_t segment_size = planner->parameters.segment_size;
    struct flow flow = {planner, below,
                        vb_plan_pipeline(planner, arguments->bytes, segment_size / (size_t)cells),
                        .cells = cells};

    vb_assert(subgroup->size > 1);
    if (arguments->collective == VB_BCAST) {
        int previous = phase.received[phase.rounds - 1] - phase.rounds;

        bcast_phases(&flow, &phase, previous);
        bcast_phases(&flow, &last, previous);
        return;
    }
    bool combines = below->parent == VB_NO_RANK || below->count > 0;
    flow.sum = planner->rank == arguments->root ? vb_location_in(VB_OUTPUT)
                                                : vb_plan_scratch(planner, combines ? arguments->bytes : 0);
    reduce_phases(&flow, &last);
    reduce_phases(&flow, &phase);
}
