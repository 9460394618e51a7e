/* The time of the algorithms in which all ranks, or all leaders, send and receive at once. */
#include "coll/algorithms/algorithms.h"
#include "coll/select/cost_of_round.h"

/* One window of transfers a round: first with the ranks of the same node, then with the rest. */
static vb_picoseconds windows(const struct vb_cost_input *input, bool both_ways)
{
    struct round local = {input->bytes, VB_WINDOW, .both_ways = both_ways}, network = local;
    int64_t local_peers = input->ranks_per_node - 1, others = input->ranks - input->ranks_per_node;

    network.link_messages = VB_WINDOW * (both_ways ? input->ranks_per_node : 1);
    struct round last = others ? network : local;
    last.count = smaller(input->ranks - 1, VB_WINDOW);
    last.link_messages = last.link_messages * last.count / VB_WINDOW;
    vb_picoseconds (*each)(const struct vb_cost_input *, struct round) =
        both_ways ? round_time : round_period;
    return local_peers * (each(input, local) / VB_WINDOW) + others * (each(input, network) / VB_WINDOW) +
           round_time(input, last) - last.count * each(input, others ? network : local) / VB_WINDOW +
           (both_ways || !others) * input->bytes * vb_costs.copy_byte;
}

vb_picoseconds vb_cost_linear(const struct vb_cost_input *input)
{
    struct round all = {input->bytes, input->ranks - input->ranks_per_node, 1,
                        .gathers = input->collective == VB_GATHER || input->collective == VB_GATHERV};

    /* Eager senders do not wait for the root's window. */
    return windows(input, false) + (all.count && input->bytes <= NETWORK_EAGER ? work_after_link(&all) : 0);
}

/* Short blocks are slowest at the ranks of the smallest node, which have the most peers on other nodes. */
vb_picoseconds vb_cost_pairwise(const struct vb_cost_input *input)
{
    int64_t rounds = divide_up(larger(input->ranks - 1, 1), VB_WINDOW), fewest = input->fewest_ranks_per_node;
    int64_t others = input->ranks - fewest;
    struct round network = {input->bytes, divide_up(others, rounds), divide_up(others * fewest, rounds),
                            .both_ways = true};
    struct round local = {input->bytes, fewest - 1, .both_ways = true};

    return larger(windows(input, true), others && input->bytes <= PACKET
                                            ? rounds * round_time(input, network) + cpu_time(&local)
                                            : 0);
}

/* A v or w form is asked about size 0 to decide whether the allreduce of its blocks' sizes can pay. */
vb_picoseconds vb_cost_of_asking(const struct vb_cost_input *input)
{
    struct vb_cost_input sizes = *input;

    sizes.collective = VB_ALLREDUCE;
    sizes.radix = 4;
    return input->bytes ? 0 : vb_cost_hierarchical_doubling(&sizes);
}

vb_picoseconds vb_cost_direct_edges(const struct vb_cost_input *input, int64_t edges)
{
    return round_time(input, (struct round){input->bytes, divide_up(edges, input->ranks_per_node), edges,
                                            .both_ways = true});
}

/* The handler of the widest message takes a part from each rank that has one, and its like hands them out. */
vb_picoseconds vb_cost_aggregated_edges(const struct vb_cost_input *input, int64_t edges, int64_t widest)
{
    int64_t bytes = widest * input->bytes, parts = smaller(widest, input->ranks_per_node);

    return 2 * round_time(input, (struct round){bytes / parts, .count = parts}) + bytes * vb_costs.copy_byte +
           round_time(input, (struct round){bytes, 1, divide_up(edges + 1, widest), .both_ways = true});
}

/* node_aware's exchange within a node of so many ranks, which share all the clients among them. */
static vb_picoseconds forwarding_time(const struct vb_cost_input *input, int64_t ranks)
{
    struct vb_cost_input node = inside_node(input);

    node.ranks = node.ranks_per_node = node.fewest_ranks_per_node = ranks;
    node.bytes *= divide_up(input->ranks, ranks);
    return ranks > 1 ? vb_cost_pairwise(&node) - node.bytes * vb_costs.copy_byte : 0;
}

/* The smallest node's ranks have the most clients. A v or w form copies its blocks once more. */
vb_picoseconds vb_cost_node_aware(const struct vb_cost_input *input)
{
    int64_t clients_per_node = divide_up(input->ranks_per_node, input->fewest_ranks_per_node);
    int64_t copies = 2 + (input->collective != VB_ALLTOALL || !input->block_mapped);
    struct series series = {.local =
                                copies * clients_per_node * input->ranks * input->bytes * vb_costs.copy_byte};

    for (int64_t left = input->nodes - 1, rounds; left > 0; left -= rounds * VB_WINDOW) {
        int64_t count = smaller(left, VB_WINDOW);

        rounds = larger(left / VB_WINDOW, 1);
        series.network +=
            rounds *
            round_time(input, (struct round){input->ranks_per_node * input->bytes, count * clients_per_node,
                                             count * input->ranks_per_node, .both_ways = true});
    }
    series.local += larger(forwarding_time(input, input->ranks_per_node),
                           forwarding_time(input, input->fewest_ranks_per_node));
    return series_time(series) + vb_cost_of_asking(input);
}

/* With eager messages the ranks of a ring need not keep in step, so only some iterations wait for the
 * network. */
static vb_picoseconds ring(const struct vb_cost_input *input, int64_t block, bool reducing)
{
    bool has_two_local_neighbors = input->nodes == 1 || input->ranks_per_node > 2 || block <= NETWORK_EAGER;
    struct round network = {block, 1, shift_link_messages(input, 1), .reduces = reducing, .both_ways = true};
    vb_picoseconds local = round_time(input, (struct round){block, 1, 0, .reduces = reducing,
                                                            .both_ways = has_two_local_neighbors}),
                   iterations = input->ranks - 1;

    if (input->nodes == 1)
        return iterations * local;
    if (!input->block_mapped || rendezvous_time(input, &network))
        return iterations * larger(round_time(input, network), input->ranks_per_node > 1 ? local : 0);
    return larger(iterations * round_period(input, network),
                  smaller(input->nodes, iterations) * round_time(input, network) +
                      larger(iterations - input->nodes, 0) * local);
}

vb_picoseconds vb_cost_ring(const struct vb_cost_input *input)
{
    return ring(input, input->bytes, reduces(input)) + input->bytes * vb_costs.copy_byte;
}

vb_picoseconds vb_cost_ring_allreduce(const struct vb_cost_input *input)
{
    struct vb_cost_input by_node = *input;
    int64_t block = divide_up(input->bytes, input->ranks);

    by_node.block_mapped = true;
    return ring(&by_node, block, true) + ring(&by_node, block, false);
}

/* Bruck's rounds. In an allgather each message is as long as its distance; in an alltoall they are all alike.
 */
static vb_picoseconds shifts(const struct vb_cost_input *input, int64_t block, int64_t radix, bool grows)
{
    struct series series = {0};

    for (int64_t span = 1; span < input->ranks; span *= radix) {
        struct round round = {.count = smaller(radix, divide_up(input->ranks, span)) - 1, .both_ways = true};
        int64_t blocks = grows ? smaller(span * radix, input->ranks) - span
                               : input->ranks - larger(span, input->ranks / (round.count + 1));

        round.bytes = block * blocks / round.count;
        round.shm_bcast = grows && span == 1 && input->nodes == 1 && round.count > 1;
        for (int64_t digit = 1; digit <= round.count; digit++)
            round.link_messages += shift_link_messages(input, digit * span);
        add_round(&series, input, round);
        series.local += grows ? 0 : 2 * block * blocks * vb_costs.copy_byte;
    }
    return series_time(series);
}

vb_picoseconds vb_cost_dissemination(const struct vb_cost_input *input)
{
    return shifts(input, 0, input->radix, false);
}

vb_picoseconds vb_cost_alltoall_bruck(const struct vb_cost_input *input)
{
    return shifts(input, input->bytes, input->radix, false) +
           2 * input->ranks * input->bytes * vb_costs.copy_byte;
}

vb_picoseconds vb_cost_allgather_bruck(const struct vb_cost_input *input)
{
    return shifts(input, input->bytes, input->radix, true) + allgather_copies(input);
}

vb_picoseconds vb_cost_allgather_hierarchical(const struct vb_cost_input *input)
{
    struct vb_cost_input node = inside_node(input), leaders = among_leaders(input), all = *input;

    all.bytes *= input->ranks;
    return vb_cost_gather_tree(&node, input->bytes, VB_WINDOW) + allgather_copies(input) +
           shifts(&leaders, all.bytes / input->nodes, input->radix, true) + vb_cost_in_node(&all, false);
}

vb_picoseconds vb_cost_scatter_allgather(const struct vb_cost_input *input)
{
    int64_t block = divide_up(input->bytes, input->ranks);

    return vb_cost_gather_tree(input, block, 2) + shifts(input, block, 2, true);
}

vb_picoseconds vb_cost_scatter_ring(const struct vb_cost_input *input)
{
    int64_t block = divide_up(input->bytes, input->ranks);

    return vb_cost_gather_tree(input, block, 2) + ring(input, block, false);
}

static int64_t participants_of(int64_t ranks, int64_t radix)
{
    int64_t participants = 1;

    while (participants * radix <= ranks)
        participants *= radix;
    return participants * (ranks / participants);
}

/* The surplus ranks send `in` bytes to a participant, and get `back` bytes in the end, unless that is
 * negative. */
static vb_picoseconds folding_time(const struct vb_cost_input *input, int64_t participants, int64_t in,
                                   int64_t back)
{
    int64_t link_messages = !leaves_node(input, 2) ? 0
                            : input->block_mapped  ? 1
                                                   : divide_up(input->ranks_per_node, 2);

    if (participants == input->ranks)
        return 0;
    return round_time(input, (struct round){in, 1, link_messages, .reduces = true}) +
           (back < 0 ? 0 : round_time(input, (struct round){back, 1, .link_messages = link_messages}));
}

/* The messages over a node's link when each participant exchanges with `count` others, in aligned groups of
 * `span`. */
static int64_t exchange_link_messages(const struct vb_cost_input *input, int64_t participants, int64_t span,
                                      int64_t count)
{
    if (!leaves_node(input, span) &&
        (participants == input->ranks || input->nodes == 1 ||
         (!leaves_node(input, 2 * span) && (input->ranks - participants) % span == 0)))
        return 0;
    return count * (input->block_mapped ? smaller(input->ranks_per_node, larger(span / 2, 1))
                                        : input->ranks_per_node);
}

vb_picoseconds vb_cost_doubling(const struct vb_cost_input *input)
{
    int64_t participants = participants_of(input->ranks, input->radix);
    struct series series = {.local = folding_time(input, participants, input->bytes, input->bytes)};

    for (int64_t span = 1, group; span < participants; span *= group) {
        group = smaller(input->radix, participants / span);
        struct round round = {input->bytes,
                              group - 1,
                              exchange_link_messages(input, participants, span * group, group - 1),
                              .reduces = true,
                              .both_ways = true,
                              .shm_bcast = input->nodes == 1 && group > 2};
        /* Only the first round can reduce into the output as data arrives. Later ones are sending from the
         * output, so they stage what they receive. */
        bool is_staged = span > 1 || input->in_place || group > 2;

        add_round(&series, input, round);
        series.local += is_staged * staging_time(&round);
    }
    return series_time(series);
}

vb_picoseconds vb_cost_rabenseifner(const struct vb_cost_input *input)
{
    int64_t participants = participants_of(input->ranks, 2);
    bool to_root = input->collective == VB_REDUCE;
    struct series series = {.local =
                                folding_time(input, participants, input->bytes, to_root ? -1 : input->bytes)};

    for (int64_t span = 2; span <= participants; span *= 2) {
        int64_t bytes = divide_up(input->bytes, span),
                link_messages = exchange_link_messages(input, participants, span, 1);

        add_round(&series, input,
                  (struct round){bytes, 1, link_messages, .reduces = true, .both_ways = true});
        add_round(&series, input, (struct round){bytes, 1, link_messages, .both_ways = !to_root});
    }
    return series_time(series);
}

vb_picoseconds vb_cost_halving(const struct vb_cost_input *input)
{
    int64_t participants = participants_of(input->ranks, 2), total = input->bytes * input->ranks;
    struct series series = {.local = folding_time(input, participants, total, input->bytes) +
                                     input->bytes * vb_costs.copy_byte};

    for (int64_t span = participants; span > 1; span /= 2)
        add_round(&series, input,
                  (struct round){total * span / participants / 2, 1,
                                 exchange_link_messages(input, participants, span, 1), .reduces = true,
                                 .both_ways = true});
    return series_time(series);
}

vb_picoseconds vb_cost_reduce_then_scatter(const struct vb_cost_input *input)
{
    struct vb_cost_input all = *input;

    all.bytes *= input->ranks;
    return vb_cost_whole_knomial(&all, true) + vb_cost_gather_knomial(input);
}

/* Data moves only toward higher ranks. So a chain of dependent eager messages leaves each node at most once.
 * It also has fewer messages than there are rounds, unless the number of ranks is a power of two. */
vb_picoseconds vb_cost_scan_doubling(const struct vb_cost_input *input)
{
    vb_picoseconds time = 0;

    for (int64_t distance = 1; distance < input->ranks; distance *= 2) {
        struct round local = {input->bytes, 1, .reduces = true, .both_ways = 2 * distance < input->ranks};
        struct round round = local;
        int64_t hops_left = log2_down(input->ranks) - log2_down(distance);

        round.link_messages = shift_link_messages(input, distance);
        if (hops_left == 0)
            time += round_period(input, round);
        else if (input->block_mapped && hops_left >= input->nodes)
            time += larger(round_time(input, local), round_period(input, round));
        else
            time += round_time(input, round);
        time += (distance > 1) * staging_time(&round);
    }
    return time;
}

static vb_picoseconds through_leaders(const struct vb_cost_input *input, vb_cost_function *between)
{
    struct vb_cost_input leaders = among_leaders(input);

    leaders.in_place |= input->ranks_per_node > 1;
    return vb_cost_in_node(input, true) + between(&leaders) +
           (input->collective == VB_REDUCE ? 0 : vb_cost_in_node(input, false));
}

vb_picoseconds vb_cost_hierarchical_doubling(const struct vb_cost_input *input)
{
    return through_leaders(input, vb_cost_doubling);
}

vb_picoseconds vb_cost_hierarchical_rabenseifner(const struct vb_cost_input *input)
{
    return through_leaders(input, vb_cost_rabenseifner);
}

vb_picoseconds vb_cost_hierarchical_ring(const struct vb_cost_input *input)
{
    return through_leaders(input, vb_cost_ring_allreduce);
}
