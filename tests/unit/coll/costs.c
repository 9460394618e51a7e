/* The cost model's constants: how a tuning file gives them, and that the model holds at their limits. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "coll/select/select.h"

static vb_status parse(const char *lines, struct vb_cost_constants *costs)
{
    struct vb_rules rules = {0};
    char text[256];

    snprintf(text, sizeof text, "verbena-tuning 2\n%s", lines);
    *costs = (struct vb_cost_constants){0};
    vb_status status = vb_rules_parse_file(&rules, costs, text, strlen(text));
    free(rules.list);
    return status;
}

Test(costs, a_time_is_read_exactly_however_it_is_spelled)
{
    static const char *const lines[] = {
        "cost network_latency 1250 ns",        "COST\tNetwork_Latency\t1.25US\t# typed\r\n",
        "cost network_latency 1.25 \xc2\xb5s", "cost network_latency .00125ms",
        "cost network_latency 01250000 ps \n", "cost network_latency 1250.0009 ns",
    };
    struct vb_cost_constants costs, defaults = vb_costs;

    for (size_t i = 0; i < vb_length_of(lines); i++) {
        cr_assert_eq(parse(lines[i], &costs), VB_OK, "%s", vb_failure_text());
        cr_assert_eq(costs.network_latency, 1250000, "%s", lines[i]);
    }
    vb_costs_set(costs);
    cr_assert(vb_costs.network_latency == 1250000 && vb_costs.link_byte == defaults.link_byte);
    vb_costs_set((struct vb_cost_constants){0});
    cr_assert_eq(vb_costs.network_latency, defaults.network_latency);
}

Test(costs, a_bad_constant_is_explained)
{
    static const char *const cases[][2] = {
        {"cost link_bite 1 ns", "line 2: \"link_bite\" is not a constant. Did you mean \"link_byte\""},
        {"cost", "is not a constant"},
        {"cost link_byte", "is not a time"},
        {"cost link_byte 80", "needs ps, ns, us or ms"},
        {"cost link_byte 0,08 ns", "\"0,08 ns\" is not a time"},
        {"cost link_gap 1.000.000 ps", "is not a time"},
        {"cost link_byte -1 ns", "is not a time"},
        {"cost link_byte . ns", "is not a time"},
        {"cost link_byte 1 ns 2", "is not a time"},
        {"cost link_byte 0.0009 ns", "link_byte is from 1 ps to 10 ns"},
        {"cost link_byte 10.001 ns", "link_byte is from 1 ps to 10 ns"},
        {"cost link_gap 18446744073709551617 ms", "link_gap is from 1 ps"},
        {"cost link_gap 1 ns\ncost link_gap 1 ns", "line 3: link_gap is given twice"},
    };
    struct vb_cost_constants costs;

    for (size_t i = 0; i < vb_length_of(cases); i++) {
        cr_assert_neq(parse(cases[i][0], &costs), VB_OK, "%s", cases[i][0]);
        cr_assert(strstr(vb_failure_text(), cases[i][1]), "%s: %s", cases[i][0], vb_failure_text());
    }
}

/* With each constant at its limit divided by `divisor`. */
static vb_picoseconds estimate(struct vb_rule rule, size_t bytes, const struct vb_rank_map *rank_map,
                               int divisor)
{
    struct vb_tuning tuning = {.rules = {&rule, 1}};
    struct vb_coll_arguments arguments = {bytes, 1, .collective = (uint8_t)rule.collective};
    struct vb_choice_cache choices = {0};

    vb_costs = (struct vb_cost_constants){0};
    for (const struct vb_cost_constant *row = vb_cost_constant_table; row->name; row++)
        *vb_cost_in(&vb_costs, row) = row->most / divisor;
    rule.bytes.high = rule.ranks.high = rule.nodes.high = SIZE_MAX;
    vb_picoseconds time = vb_select(&tuning, &arguments, rank_map, &choices, false).estimate;
    vb_choice_cache_destroy(&choices);
    return time;
}

/* An estimate is proportional to the constants, but for rounding, unless a sum has wrapped. */
static void check_proportion(struct vb_rule rule, const struct vb_rank_map *rank_map)
{
    static const size_t sizes[] = {0, 8, 16384, SIZE_MAX / 2};

    for (int variant = 0; variant < 16; variant++) {
        rule.radix = variant & 4 ? VB_RADIX_MAX : 2;
        rule.segment_size = variant & 8 ? SIZE_MAX / 2 : 1;
        double scaled = 1000.0 * (double)estimate(rule, sizes[variant & 3], rank_map, 1000);
        double whole = (double)estimate(rule, sizes[variant & 3], rank_map, 1);

        if (whole < 0.999 * scaled || whole > 1.001 * scaled)
            cr_assert_fail("%s %s, variant %d, %d ranks on %d nodes: %g, not %g",
                           vb_collective_name(rule.collective), rule.algorithm->name, variant, rank_map->size,
                           rank_map->nodes, whole, scaled);
    }
}

Test(costs, no_estimate_overflows_at_the_limits)
{
    static const int shapes[][2] = {{2, 1},       {64, 1},      {64, 32},       {64, 64},      {384, 384},
                                    {385, 384},   {768, 384},   {100000, 1},    {100000, 128}, {100000, 384},
                                    {99841, 384}, {1 << 20, 1}, {1 << 20, 384}, {1000321, 384}};

    for (size_t i = 0; i < 2 * vb_length_of(shapes); i++) {
        int ranks = shapes[i / 2][0], per_node = shapes[i / 2][1];
        struct vb_rank_map rank_map = {.size = ranks,
                                       .nodes = (ranks + per_node - 1) / per_node,
                                       .min_ranks_per_node = (ranks - 1) % per_node + 1,
                                       .max_ranks_per_node = per_node,
                                       .alignment = i % 2 ? per_node : 1,
                                       .block_mapped = i % 2 || ranks == per_node};

        for (struct vb_rule rule = {0}; rule.collective < VB_COLLECTIVES; rule.collective++)
            while ((rule.algorithm = vb_algorithm_next(rule.collective, rule.algorithm)))
                if (rule.algorithm->cost)
                    check_proportion(rule, &rank_map);
    }
}
