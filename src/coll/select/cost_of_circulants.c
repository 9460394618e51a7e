/* The time of the algorithms on the circulant graph. */
#include "coll/algorithms/algorithms.h"
#include "coll/algorithms/circulant.h"
#include "coll/select/cost_of_round.h"

/* Links between switches are often fewer than those below them. So a round in which a node's peers are not
 * among its nearest few is charged a quarter more for its link. */
enum { NODES_UNDER_SWITCH = 8 };

/* The round that divides `held` blocks, but for its direction and its messages over the link. */
static struct round round_of(int64_t held, int64_t radix, int64_t block)
{
    int64_t skip = divide_up(held, radix), count = divide_up(held, skip) - 1;

    return (struct round){(held - skip) * block / count, .count = count};
}

/* A reduce-scatter or an allgather of `block` for each rank. `lanes` such exchanges share each node's link.
 */
static void add_exchange(struct series *series, const struct vb_cost_input *input, int64_t block,
                         int64_t lanes, bool reducing)
{
    bool is_near = input->is_reordered;

    for (int64_t held = input->ranks, skip; held > 1; held = skip) {
        struct round round = round_of(held, input->radix, block);

        skip = divide_up(held, input->radix);
        round.reduces = reducing && round.count == 1;
        round.both_ways = true;
        for (int64_t i = 1; i <= round.count; i++)
            round.link_messages += lanes * shift_link_messages(input, i * skip);
        add_round(series, input, round);
        is_near &= held % skip == 0 && input->ranks / skip <= NODES_UNDER_SWITCH;
        if (!is_near && input->nodes > NODES_UNDER_SWITCH)
            series->local += link_time(&round) / 4;
        /* If the round is among all ranks, those of the own node cost less than it has assumed. */
        if (round.link_messages && round.count == input->ranks - 1)
            series->local -=
                (input->fewest_ranks_per_node - 1) * (vb_costs.network_overhead - vb_costs.local_overhead);
        /* Several operands are staged, and reduced at the end of the round. */
        if (reducing && round.count > 1)
            series->local += round.count * round.bytes * (vb_costs.copy_byte + vb_costs.reduce_byte);
        /* Some ranks' shares wrap, and take a second message. */
        if (skip > 1 && held > 3)
            series->local += (1 + (round.count == 1)) *
                             (round.link_messages ? vb_costs.network_overhead : vb_costs.local_overhead);
    }
    if (reducing && input->radix == 2 && input->ranks % 2 && input->ranks > 1)
        series->local += block * vb_costs.copy_byte;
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

static void add_gather(struct series *series, const struct vb_cost_input *input, int64_t block, int64_t lanes)
{
    for (int64_t held = input->ranks; held > 1; held = divide_up(held, input->radix)) {
        struct round round = round_of(held, input->radix, block);

        round.gathers = true;
        round.link_messages = round.count * lanes * (input->nodes > 1);
        add_round(series, input, round);
    }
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
    int64_t local_block = smaller(divide_up(total, lanes), divide_up(3 * total, 2 * node.ranks));
    int64_t share = divide_up(total, lanes), cells = larger(divide_up(share, VB_SHM_BCAST_MAX), 1);
    struct series series = {0};

    node.radix = 2;
    leaders.is_reordered = true;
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
        if (vb_multileader_uses_shm_bcast(node.ranks, (size_t)share))
            series.local +=
                cells * round_time(input, (struct round){share / cells, smaller(lanes, node.ranks - 1),
                                                         .both_ways = true, .shm_bcast = true});
        else
            add_exchange(&series, &node, local_block, 1, false);
    }
    return series_time(series);
}

/* A rank may need in one round what it has received in the one before, so the rounds do not overlap. `below`
 * is the tree that each member feeds. */
static vb_picoseconds flow_time(const struct vb_cost_input *input, struct pipeline below, int64_t cells)
{
    struct vb_circulant_graph graph = vb_circulant_graph_of((int)input->ranks);
    int64_t bytes = segment_bytes(input), segments = bytes ? divide_up(input->bytes, bytes) : 1;
    struct series first = {0}, phase = {0};

    if (input->ranks == 1)
        return pipeline_time(input, below);
    for (int k = 0; k < graph.skip_count; k++) {
        int64_t link_messages = shift_link_messages(input, graph.skips[k]);

        add_round(&first, input,
                  (struct round){bytes / cells, cells, cells * smaller(link_messages, 1),
                                 .reduces = reduces(input)});
        add_round(&phase, input,
                  (struct round){bytes / cells, cells, cells * link_messages, reduces(input),
                                 .both_ways = input->ranks > 2});
    }
    vb_picoseconds period = series_time(phase) / graph.skip_count;
    /* The root sends nothing, so on one node the other ranks have fewer operands than rounds. */
    if (reduces(input) && input->nodes == 1 && input->ranks > 2 && bytes > LOCAL_FRAGMENT)
        period -= bytes * (vb_costs.copy_byte + vb_costs.reduce_byte) / (input->ranks - 1);
    /* A leader that is copying within its node cannot answer a rendezvous, so the two do not overlap. */
    period += below.period;
    return series_time(first) + below.fill + (graph.skip_count - 1) * below.period + (segments - 1) * period;
}

vb_picoseconds vb_cost_circulant_flow(const struct vb_cost_input *input)
{
    struct vb_cost_input by_node = *input;

    by_node.block_mapped = true;
    return flow_time(&by_node, (struct pipeline){0}, 1);
}

vb_picoseconds vb_cost_hierarchical_circulant_flow(const struct vb_cost_input *input)
{
    struct vb_cost_input leaders = among_leaders(input), of_cell = *input;
    int64_t cells = vb_circulant_cells(input->collective, input->ranks_per_node, (size_t)input->segment_size);

    of_cell.segment_size /= cells;
    if (cells > 1)
        cells = smaller(cells, divide_up(larger(input->bytes, 1), of_cell.segment_size));
    struct pipeline below = vb_cost_node_tree(&of_cell, reduces(input));
    return flow_time(&leaders,
                     (struct pipeline){below.fill + (cells - 1) * below.period, cells * below.period}, cells);
}
