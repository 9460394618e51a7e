/* The time of one round, and of a series of them. */
#pragma once

#include "coll/select/cost.h"

enum { OVERSUBSCRIBED_LATENCY = 3000 * 1000 }; /* a context switch */

/* In bytes. */
enum {
    LOCAL_FRAGMENT =
        16 * VB_KIB,     /* once the sender has copied this much in, the receiver starts copying out */
    PACKET = 4 * VB_KIB, /* longer messages take turns on a link */
    LOCAL_EAGER = 64 * VB_KIB,
    NETWORK_EAGER = 16 * VB_KIB, /* longer messages take the rendezvous, and are not copied */
};

/* Each rank that takes part sends or receives `count` messages of `bytes`, or does both. */
struct round {
    int64_t bytes, count;
    int64_t link_messages; /* messages over the busiest node's link, in one direction; 0 if none leaves its
                              node */
    bool reduces, both_ways, shm_bcast;
    bool gathers; /* one rank receives them all, as it does if it reduces */
};

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static inline int64_t log2_down(int64_t value)
{
    return 63 - __builtin_clzll((uint64_t)value);
}

/* The CPU time that one message costs its sender, or its receiver. */
static inline vb_picoseconds cpu_time_of_message(const struct round *round, bool receives)
{
    bool reduces = receives && round->reduces,
         copies = !round->link_messages || round->bytes <= NETWORK_EAGER || reduces;

    return (round->link_messages ? vb_costs.network_overhead : vb_costs.local_overhead) +
           round->bytes * (copies * vb_costs.copy_byte + reduces * vb_costs.reduce_byte);
}

static inline vb_picoseconds rendezvous_time(const struct vb_cost_input *input, const struct round *round)
{
    if (round->link_messages)
        return round->bytes > NETWORK_EAGER ? 2 * vb_costs.network_latency : 0;
    return round->bytes > LOCAL_EAGER
               ? 2 * (input->oversubscribed ? OVERSUBSCRIBED_LATENCY : vb_costs.local_latency)
               : 0;
}

static inline vb_picoseconds link_time(const struct round *round)
{
    return round->link_messages * (vb_costs.link_gap + round->bytes * vb_costs.link_byte);
}

/* The CPU time of the round's busiest rank. In a tree that is the receiver if it reduces, and else the
 * sender. */
static inline vb_picoseconds cpu_time(const struct round *round)
{
    int64_t sends = round->shm_bcast && round->bytes <= VB_SHM_BCAST_MAX ? 1 : round->count;

    if (round->both_ways)
        return sends * cpu_time_of_message(round, false) + round->count * cpu_time_of_message(round, true);
    return round->reduces ? round->count * cpu_time_of_message(round, true)
                          : sends * cpu_time_of_message(round, false);
}

/* Messages that take turns on a link all arrive at the end, so their receiver cannot work on one while the
 * next is coming. */
static inline vb_picoseconds work_after_link(const struct round *round)
{
    return round->bytes > PACKET && (round->reduces || round->gathers)
               ? (round->count - 1) * cpu_time_of_message(round, true)
               : 0;
}

/* From the first send to the end of the last receive. */
static inline vb_picoseconds round_time(const struct vb_cost_input *input, struct round round)
{
    vb_picoseconds local = input->oversubscribed ? OVERSUBSCRIBED_LATENCY : vb_costs.local_latency;

    if (round.count == 0)
        return 0;
    if (round.link_messages) {
        vb_picoseconds ends = cpu_time_of_message(&round, false) + cpu_time_of_message(&round, true);
        vb_picoseconds queue = larger(link_time(&round) + work_after_link(&round),
                                      vb_costs.link_gap + round.bytes * vb_costs.link_byte +
                                          (round.count - 1) * cpu_time_of_message(&round, round.reduces));

        return rendezvous_time(input, &round) +
               larger(vb_costs.network_latency + ends + queue, cpu_time(&round));
    }
    if (round.both_ways)
        return rendezvous_time(input, &round) +
               larger(cpu_time(&round), local + cpu_time_of_message(&round, false) +
                                            round.count * cpu_time_of_message(&round, true));
    return rendezvous_time(input, &round) + local + vb_costs.local_overhead +
           smaller(round.bytes, LOCAL_FRAGMENT) * vb_costs.copy_byte + cpu_time(&round);
}

/* The time between the starts of two such rounds in a pipeline. */
static inline vb_picoseconds round_period(const struct vb_cost_input *input, struct round round)
{
    if (round.count == 0)
        return 0;
    return rendezvous_time(input, &round) ? round_time(input, round)
                                          : larger(cpu_time(&round), link_time(&round));
}

/* Successive rounds in which all ranks take part. Queueing for the node's link staggers its ranks, and they
 * stay staggered, so only the longest queue counts, unless the link is saturated. But messages that take
 * turns on the link all end together, which lines the ranks up again. */
struct series {
    vb_picoseconds local, network, longest_queue, link;
};

static inline void add_round(struct series *series, const struct vb_cost_input *input, struct round round)
{
    struct round alone = round;

    if (!round.link_messages || round.bytes > PACKET) {
        series->local += round_time(input, round);
        return;
    }
    alone.link_messages = smaller(round.link_messages, round.count);
    series->network += round_time(input, alone);
    series->longest_queue =
        larger(series->longest_queue, round_time(input, round) - round_time(input, alone));
    series->link += link_time(&round) + (series->link ? 0 : round_time(input, alone) - link_time(&alone));
}

static inline vb_picoseconds series_time(struct series series)
{
    return series.local + larger(series.network + series.longest_queue, series.link);
}

/* The extra pass over a round's operands when they cannot be reduced as they arrive. */
static inline vb_picoseconds staging_time(const struct round *round)
{
    return !round->link_messages || round->bytes <= NETWORK_EAGER
               ? round->count * round->bytes * vb_costs.copy_byte
               : 0;
}

static inline bool reduces(const struct vb_cost_input *input)
{
    return vb_collective_reduces(input->collective);
}

/* The same call among the node leaders, and among the ranks of the fullest node. */
static inline struct vb_cost_input among_leaders(const struct vb_cost_input *input)
{
    struct vb_cost_input leaders = *input;

    leaders.ranks = input->nodes;
    leaders.ranks_per_node = leaders.fewest_ranks_per_node = leaders.alignment = 1;
    leaders.block_mapped = true;
    return leaders;
}

static inline struct vb_cost_input inside_node(const struct vb_cost_input *input)
{
    struct vb_cost_input node = *input;

    node.ranks = node.fewest_ranks_per_node = input->ranks_per_node;
    node.nodes = 1;
    node.block_mapped = true;
    return node;
}

/* Whether aligned groups of `span` ranks reach beyond a node. */
static inline bool leaves_node(const struct vb_cost_input *input, int64_t span)
{
    return input->nodes > 1 && (!input->block_mapped || input->alignment % span);
}

/* How many of a node's ranks send to another node, when each sends to the rank `distance` ahead. That is at
 * most as many as the other nodes have. */
static inline int64_t shift_link_messages(const struct vb_cost_input *input, int64_t distance)
{
    int64_t most = smaller(input->ranks_per_node, input->ranks - input->ranks_per_node);

    if (input->nodes == 1)
        return 0;
    return input->block_mapped ? smaller(smaller(distance, input->ranks - distance), most) : most;
}

/* A pipeline's first segment takes `fill`, and each further one adds `period`. */
struct pipeline {
    vb_picoseconds fill, period;
};

static inline int64_t segment_bytes(const struct vb_cost_input *input)
{
    return input->segment_size ? smaller(input->segment_size, input->bytes) : input->bytes;
}

static inline vb_picoseconds pipeline_time(const struct vb_cost_input *input, struct pipeline pipeline)
{
    return pipeline.fill +
           (input->bytes ? divide_up(input->bytes, segment_bytes(input)) - 1 : 0) * pipeline.period;
}

/* The copy of a rank's own block into the gathered data, and in an allgatherv those of all blocks out of it.
 */
static inline vb_picoseconds allgather_copies(const struct vb_cost_input *input)
{
    return (input->collective == VB_ALLGATHERV ? input->ranks + 1 : 1) * input->bytes * vb_costs.copy_byte;
}

/* Parts that several algorithms share. */
struct pipeline vb_cost_node_tree(const struct vb_cost_input *input, bool up);
vb_picoseconds vb_cost_in_node(const struct vb_cost_input *input, bool up);
vb_picoseconds vb_cost_of_asking(const struct vb_cost_input *input);
vb_picoseconds vb_cost_whole_knomial(const struct vb_cost_input *input, bool up);
vb_picoseconds vb_cost_gather_tree(const struct vb_cost_input *input, int64_t block, int64_t radix);
