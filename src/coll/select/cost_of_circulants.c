/* The time of the algorithms on the circulant graph. */
#include "coll/algorithms/circulant.h"
#include "coll/select/cost_of_round.h"

/* A reduce-scatter or an allgather of `block` for each rank. `lanes` such exchanges share each node's link.
 */
static void add_exchange(struct series *series, const struct vb_cost_input *input, int64_t block,
                         int64_t lanes, bool reducing)
{
    for (int64_t held = input->ranks, skip; held > 1; held = skip) {
        skip = held - held / 2;
        struct round round = {held / 2 * block, 1,    lanes * shift_link_messages(input, skip),
                              reducing,         true, false};

        add_round(series, input, round);
        /* Some ranks' shares wrap, and take a second message. */
        series->local +=
            held > 3 ? 2 * (round.link_messages ? vb_costs.network_overhead : vb_costs.local_overhead) : 0;
    }
    series->local += reducing && input->ranks % 2 && input->ranks > 1 ? block * vb_costs.copy_byte : 0;
}

static vb_picoseconds exchange_time(const struct vb_cost_input *input, int64_t block, bool reducing)
{
    struct series series = {0};

    add_exchange(&series, input, block, 1, reducing);
    return series_time(series);
}

vb_picoseconds vb_cost_circulant_allreduce(const struct vb_cost_input *input)
{
    struct vb_cost_input by_node = *input;
    int64_t block = divide_up(input->bytes, input->ranks);
    struct series series = {0};

    by_node.block_mapped = true;
    add_exchange(&series, &by_node, block, 1, true);
    add_exchange(&series, &by_node, block, 1, false);
    return series_time(series);
}

vb_picoseconds vb_cost_circulant_reduce_scatter(const struct vb_cost_input *input)
{
    return exchange_time(input, input->bytes, true);
}

vb_picoseconds vb_cost_circulant_allgather(const struct vb_cost_input *input)
{
    return exchange_time(input, input->bytes, false) + allgather_copies(input);
}

/* The root receives all shares, but half of them have taken as long again to reach the last sender. */
static void add_gather(struct series *series, const struct vb_cost_input *input, int64_t block, int64_t lanes)
{
    for (int64_t count = input->ranks; count > 1; count /= 2)
        add_round(series, input,
                  (struct round){count / 2 * block, 1, .link_messages = lanes * (input->nodes > 1)});
}

vb_picoseconds vb_cost_multileader(const struct vb_cost_input *input)
{
    struct vb_cost_input node = inside_node(input), leaders = among_leaders(input);
    bool scatters = input->collective >= VB_REDUCE_SCATTER_BLOCK;
    int64_t lanes = input->fewest_ranks_per_node,
            total = scatters ? input->bytes * input->ranks : input->bytes;
    int64_t block = divide_up(total, lanes * input->nodes);
    /* Where only some of a node's ranks lead, a rank in the busiest rounds handles nearly the whole vector.
     */
    int64_t local_block = smaller(divide_up(total, lanes), 2 * divide_up(total, node.ranks));
    struct series series = {0};

    add_exchange(&series, &node, local_block, 1, true);
    add_exchange(&series, &leaders, block, lanes, true);
    if (scatters) {
        add_round(&series, input,
                  (struct round){input->bytes, divide_up(node.ranks, lanes), (input->nodes > 1) * node.ranks,
                                 .both_ways = true});
    } else if (input->collective == VB_REDUCE) {
        add_gather(&series, &leaders, block, lanes);
        add_gather(&series, &node, local_block, 1);
    } else {
        add_exchange(&series, &leaders, block, lanes, false);
        add_exchange(&series, &node, local_block, 1, false);
    }
    return series_time(series);
}

/* A rank may need in one round what it has received in the one before, so the rounds do not overlap. `below`
 * is the tree that each member feeds. */
static vb_picoseconds flow_time(const struct vb_cost_input *input, struct pipeline below)
{
    struct vb_circulant_graph graph = vb_circulant_graph_of((int)input->ranks);
    int64_t bytes = segment_bytes(input), segments = bytes ? divide_up(input->bytes, bytes) : 1;
    struct series first = {0}, phase = {0};

    if (input->ranks == 1)
        return pipeline_time(input, below);
    for (int k = 0; k < graph.skip_count; k++) {
        int64_t link_messages = shift_link_messages(input, graph.skips[k]);

        add_round(&first, input,
                  (struct round){bytes, 1, smaller(link_messages, 1), .reduces = reduces(input)});
        add_round(&phase, input,
                  (struct round){bytes, 1, link_messages, reduces(input), input->ranks > 2, false});
    }
    vb_picoseconds period = series_time(phase) / graph.skip_count;
    /* A broadcast passes a segment down while the next is on the link. */
    period = reduces(input) || bytes <= NETWORK_EAGER ? period + below.period : larger(period, below.period);
    return series_time(first) + below.fill + (segments - 1) * period;
}

vb_picoseconds vb_cost_circulant_flow(const struct vb_cost_input *input)
{
    struct vb_cost_input by_node = *input;

    by_node.block_mapped = true;
    return flow_time(&by_node, (struct pipeline){0});
}

vb_picoseconds vb_cost_hierarchical_circulant_flow(const struct vb_cost_input *input)
{
    struct vb_cost_input leaders = among_leaders(input);

    return flow_time(&leaders, vb_cost_node_tree(input, reduces(input)));
}
