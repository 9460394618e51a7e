/* The time of the algorithms that are one tree, as a sum over the rounds on its longest path. */
#include "coll/algorithms/algorithms.h"
#include "coll/select/cost_of_round.h"

/* Adds the levels of a k-nomial tree. Its root takes part in every level, one after another. */
static void add_knomial(struct pipeline *pipeline, const struct vb_cost_input *input, int64_t radix, bool up,
                        bool shm_bcast)
{
    for (int64_t span = 1; span < input->ranks; span *= radix) {
        struct round round = {segment_bytes(input), smaller(radix, divide_up(input->ranks, span)) - 1,
                              .reduces = up, .shm_bcast = shm_bcast};

        if (leaves_node(input, span * radix))
            round.link_messages =
                round.count * (input->block_mapped ? 1 : divide_up(input->ranks_per_node, span * radix));
        /* Operands that take the rendezvous are received one child at a time. */
        int64_t iterations = up && rendezvous_time(input, &round) ? round.count : 1;
        round.count /= iterations;
        round.link_messages /= iterations;
        /* If the last subtree has fewer levels than the others, or lies on one node, it finishes before them,
         * so its latency is hidden. */
        int64_t rest = input->ranks - span;
        bool is_hidden = leaves_node(input, span) == leaves_node(input, span * radix) &&
                         (rest <= span / radix || (input->block_mapped && leaves_node(input, span) &&
                                                   rest <= input->ranks_per_node && 2 * rest <= span));
        pipeline->fill += iterations * (is_hidden ? round_period(input, round) : round_time(input, round));
        pipeline->period += iterations * round_period(input, round);
    }
}

/* Adds a tree in which a rank has `children`, and whose longest path has `local` hops inside nodes and
 * `network` hops between them. */
static void add_pipeline(struct pipeline *pipeline, const struct vb_cost_input *input, int64_t children,
                         int64_t local, int64_t network)
{
    struct round inside = {segment_bytes(input), children, .reduces = reduces(input)}, across = inside;
    struct round onward = {segment_bytes(input), local + network > 1, .reduces = !reduces(input)};

    across.link_messages = children;
    pipeline->fill += local * round_time(input, inside) + network * round_time(input, across);
    /* A node that holds the top of a subtree sends over its link at each level of that subtree. */
    if (children > 1 && input->ranks_per_node > 1)
        across.link_messages = smaller(2 * input->ranks_per_node, network + 2);
    vb_picoseconds period = local ? round_period(input, inside) + cpu_time(&onward) : 0;
    onward.link_messages = 1;
    if (network)
        period = larger(period, larger(round_period(input, across), cpu_time(&across) + cpu_time(&onward)));
    pipeline->period += period;
}

static void add_chain(struct pipeline *pipeline, const struct vb_cost_input *input)
{
    add_pipeline(pipeline, input, 1, input->ranks - input->nodes, input->nodes - 1);
}

static void add_binary_tree(struct pipeline *pipeline, const struct vb_cost_input *input)
{
    int64_t depth = log2_down(input->ranks);
    int64_t network = input->nodes == 1 ? 0 : smaller(depth, log2_down(input->nodes) + 1);

    add_pipeline(pipeline, input, smaller(2, input->ranks - 1), depth - network, network);
}

struct pipeline vb_cost_node_tree(const struct vb_cost_input *input, bool up)
{
    struct vb_cost_input node = inside_node(input);
    struct vb_rank_map rank_map = {.oversubscribed = input->oversubscribed};
    struct pipeline pipeline = {0};

    add_knomial(&pipeline, &node, up ? vb_node_fan_in(&rank_map, (size_t)input->bytes) : VB_NODE_FAN_OUT, up,
                !up && node.ranks > 2);
    /* One shm broadcast serves the leader's children of all levels, and the leader is the busiest rank. */
    if (input->collective == VB_BCAST && input->nodes > 1 && node.ranks > VB_NODE_FAN_OUT &&
        segment_bytes(input) <= VB_SHM_BCAST_MAX)
        pipeline.period /= 2;
    return pipeline;
}

vb_picoseconds vb_cost_in_node(const struct vb_cost_input *input, bool up)
{
    return pipeline_time(input, vb_cost_node_tree(input, up));
}

vb_picoseconds vb_cost_whole_knomial(const struct vb_cost_input *input, bool up)
{
    struct vb_cost_input placed = *input;
    struct pipeline pipeline = {0};

    placed.block_mapped |= input->collective == VB_BCAST;
    add_knomial(&pipeline, &placed, input->radix, up, false);
    return pipeline_time(input, pipeline);
}

vb_picoseconds vb_cost_knomial(const struct vb_cost_input *input)
{
    return vb_cost_whole_knomial(input, reduces(input));
}

vb_picoseconds vb_cost_knomial_both_ways(const struct vb_cost_input *input)
{
    return vb_cost_whole_knomial(input, true) + vb_cost_whole_knomial(input, false);
}

vb_picoseconds vb_cost_chain(const struct vb_cost_input *input)
{
    struct pipeline pipeline = {0};

    add_chain(&pipeline, input);
    return pipeline_time(input, pipeline);
}

vb_picoseconds vb_cost_binary_tree(const struct vb_cost_input *input)
{
    struct pipeline pipeline = {0};

    add_binary_tree(&pipeline, input);
    return pipeline_time(input, pipeline);
}

/* The tree in the nodes, below one of leaders that is so deep. A leader copies a segment for its node before
 * it can go on with a rendezvous, so that delays each level. */
static struct pipeline below_leaders(const struct vb_cost_input *input, int64_t depth)
{
    struct pipeline pipeline = vb_cost_node_tree(input, reduces(input));

    if (!reduces(input) && segment_bytes(input) > NETWORK_EAGER)
        pipeline.fill += depth * pipeline.period;
    return pipeline;
}

static int64_t knomial_depth(int64_t members, int64_t radix)
{
    return members > 1 ? 1 + knomial_depth(divide_up(members, radix), radix) : 0;
}

vb_picoseconds vb_cost_hierarchical_knomial(const struct vb_cost_input *input)
{
    struct vb_cost_input leaders = among_leaders(input);
    struct pipeline pipeline = below_leaders(input, knomial_depth(input->nodes, input->radix));

    add_knomial(&pipeline, &leaders, input->radix, reduces(input), false);
    return pipeline_time(input, pipeline);
}

vb_picoseconds vb_cost_hierarchical_chain(const struct vb_cost_input *input)
{
    struct vb_cost_input leaders = among_leaders(input);
    struct pipeline pipeline = below_leaders(input, input->nodes - 1);

    add_chain(&pipeline, &leaders);
    return pipeline_time(input, pipeline);
}

vb_picoseconds vb_cost_hierarchical_binary_tree(const struct vb_cost_input *input)
{
    struct vb_cost_input leaders = among_leaders(input);
    struct pipeline pipeline = below_leaders(input, log2_down(input->nodes));

    add_binary_tree(&pipeline, &leaders);
    return pipeline_time(input, pipeline);
}
