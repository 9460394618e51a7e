/* The parsers of settings and tuning files, and the choices that their rules lead to. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "coll/select/select.h"
#include "trial.h"

static struct vb_rank_map rank_map;

static const char *chosen(const struct vb_rules *rules, enum vb_collective collective, size_t bytes)
{
    const struct vb_rule *rule =
        vb_rules_match(rules, &(struct vb_coll_arguments){bytes, .collective = collective}, &rank_map);

    return !rule ? "none" : rule->algorithm ? rule->algorithm->name : "auto";
}

Test(rules, ranges_meet_without_a_gap_and_case_and_spaces_do_not_matter)
{
    struct vb_rules rules = {0};
    const char *value = " Binomial : 0 - 8k, CHAIN:8K-1MiB ,auto:2M, knomial:4m- ,";

    cr_assert_eq(vb_rules_parse_value(&rules, VB_BCAST, vb_text_of(value), VB_FROM_SETTING), VB_OK, "%s",
                 vb_failure_text());
    cr_assert_str_eq(chosen(&rules, VB_BCAST, 8191), "binomial");
    cr_assert_str_eq(chosen(&rules, VB_BCAST, 8192), "chain");
    cr_assert_str_eq(chosen(&rules, VB_BCAST, 1 << 20), "none");
    cr_assert_str_eq(chosen(&rules, VB_BCAST, 2 << 20), "auto");
    cr_assert_str_eq(chosen(&rules, VB_BCAST, SIZE_MAX), "knomial");
    cr_assert_str_eq(chosen(&rules, VB_REDUCE, 0), "none");
    free(rules.list);
}

Test(rules, bad_values_are_explained)
{
    static const char *const cases[][2] = {
        {"binomal", "Did you mean \"binomial\"? The choices are binomial, knomial, chain"},
        {"ring", "\"ring\" is not an algorithm for bcast"},
        {"chain:", "\"\" is not a range"},
        {"chain:-", "\"-\" is not a range"},
        {"chain:8K-4K", "\"8K-4K\" is not a range"},
        {"chain:8K-8K", "\"8K-8K\" is not a range"},
        {"chain:1-2-3", "\"1-2-3\" is not a range"},
        {"chain:big", "\"big\" is not a range"},
        {"chain:0-99999999999999999999", "is not a range"},
        {":0-8K", "\"\" is not an algorithm"},
    };

    for (size_t i = 0; i < vb_length_of(cases); i++) {
        struct vb_rules rules = {0};

        cr_assert_neq(vb_rules_parse_value(&rules, VB_BCAST, vb_text_of(cases[i][0]), VB_FROM_SETTING), VB_OK,
                      "%s", cases[i][0]);
        cr_assert(strstr(vb_failure_text(), cases[i][1]), "%s: %s", cases[i][0], vb_failure_text());
        free(rules.list);
    }
}

Test(rules, a_file_as_people_save_it)
{
    static const char text[] = "\xef\xbb\xbf# tuned\r\n\r\nVerbena-Tuning\t1\r\n"
                               "allreduce 0-8K 2-8 1 knomial radix=4 # few\r\n"
                               "  ALLREDUCE\t*\t9-\t*\tring\r"
                               "bcast 1M- * 1-4 chain segment=64K";
    struct vb_rules rules = {0};

    cr_assert_eq(vb_rules_parse_file(&rules, &(struct vb_cost_constants){0}, text, strlen(text)), VB_OK, "%s",
                 vb_failure_text());
    cr_assert_eq(rules.count, 3);
    cr_assert(rules.list[0].radix == 4 && rules.list[2].segment_size == 65536 && rules.list[2].line == 6);
    rank_map = (struct vb_rank_map){.size = 8, .nodes = 1};
    cr_assert_str_eq(chosen(&rules, VB_ALLREDUCE, 8), "knomial");
    rank_map.nodes = 2;
    cr_assert_str_eq(chosen(&rules, VB_ALLREDUCE, 8), "none");
    rank_map.size = 9;
    cr_assert_str_eq(chosen(&rules, VB_ALLREDUCE, 8), "ring");
    free(rules.list);
}

Test(rules, a_bad_line_is_named_by_number)
{
    static const char *const cases[][2] = {
        {"", "begins with \"verbena-tuning 2\""},
        {"\nbcast * * * chain\n", "line 2: a tuning file is"},
        {"verbena-tuning 3\n", "line 1: this release reads formats 1 to 2, not 3"},
        {"verbena-tuning 0\n", "not 0"},
        {"verbena-tuning 1\ncost link_byte 1 ns\n", "line 2: a file with constants begins with"},
        {"verbena-tuning 1\n\n#\nbcast * * chain\n", "line 4: a rule is"},
        {"verbena-tuning 1\r\nbcst * * * chain\r\n",
         "line 2: \"bcst\" is not a collective. Did you mean \"bcast\""},
        {"verbena-tuning 1\nbcast * 4K * chain\n", "line 2: \"4K\" is not a range of ranks"},
        {"verbena-tuning 1\nbcast * * 8-4 chain\n", "line 2: \"8-4\" is not a range of nodes"},
        {"verbena-tuning 1\nbcast * * * knomial radix=33\n", "line 2: \"33\" is not a radix"},
        {"verbena-tuning 1\nbcast * * * chain 64K\n", "line 2: \"64K\" is neither"},
    };

    for (size_t i = 0; i < vb_length_of(cases); i++) {
        struct vb_rules rules = {0};

        cr_assert_neq(
            vb_rules_parse_file(&rules, &(struct vb_cost_constants){0}, cases[i][0], strlen(cases[i][0])),
            VB_OK, "%s", cases[i][0]);
        cr_assert(strstr(vb_failure_text(), cases[i][1]), "%s: %s", cases[i][0], vb_failure_text());
        free(rules.list);
    }
}

Test(rules, a_mangled_file_is_refused_or_gives_sound_rules)
{
    static const char sample[] = "verbena-tuning 2\ncost link_gap 1.5 us\nbcast 0-8K 2-64 * knomial "
                                 "radix=4\nreduce 1M- 4 1- chain segment=8K\n";
    uint64_t state = 1;

    for (int round = 0; round < 20000; round++) {
        size_t length = 1 + (size_t)draw(&state, sizeof sample - 1);
        char *text = memcpy(malloc(length), sample, length);
        struct vb_rules rules = {0};

        text[draw(&state, (int)length)] =
            (char)(draw(&state, 2) ? draw(&state, 256) : "-=*# \r\n0"[draw(&state, 8)]);
        bool is_sound = vb_rules_parse_file(&rules, &(struct vb_cost_constants){0}, text, length) == VB_OK ||
                        *vb_failure_text();
        for (const struct vb_rule *rule = rules.list; rules.count && rule < rules.list + rules.count; rule++)
            is_sound &=
                rule->bytes.low <= rule->bytes.high && rule->radix != 1 && rule->radix <= VB_RADIX_MAX;
        if (!is_sound)
            cr_assert_fail("round %d", round);
        free(rules.list);
        free(text);
    }
}

/* Ranks differ in whether their call is in place, and in what they have asked before. */
Test(rules, the_model_chooses_what_can_serve_and_the_same_for_every_rank)
{
    uint64_t state = 1;

    for (int size = 1; size < 5000; size += 1 + size / 2) {
        make_rank_map(&rank_map, size, (enum placement)draw(&state, PLACEMENTS), state);
        struct vb_choice_cache used = {0};
        for (int i = 0; i < 200; i++) {
            enum vb_collective collective = (enum vb_collective)draw(&state, VB_COLLECTIVES);
            struct vb_coll_arguments arguments = {
                (size_t)draw(&state, 1000) << draw(&state, 40), 1, .collective = collective,
                .noncommutative = vb_collective_reduces(collective) && draw(&state, 2)};
            struct vb_tuning tuning = {.reproducible = draw(&state, 4) == 0};
            struct vb_choice_cache fresh = {0};
            struct vb_choice one = vb_select(&tuning, &arguments, &rank_map, &used, false);

            arguments.in_place = true;
            struct vb_choice other = vb_select(&tuning, &arguments, &rank_map, &fresh, false);
            cr_assert(one.algorithm && one.estimate >= 0);
            cr_assert_null(
                vb_algorithm_why_unusable(one.algorithm, &arguments, &rank_map, tuning.reproducible));
            cr_assert(one.algorithm == other.algorithm && one.parameters.radix == other.parameters.radix &&
                      one.parameters.segment_size == other.parameters.segment_size);
            vb_choice_cache_destroy(&fresh);
        }
        vb_choice_cache_destroy(&used);
        vb_rank_map_destroy(&rank_map);
    }
}
