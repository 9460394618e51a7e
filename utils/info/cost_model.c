/* Shows the cost model's constants, and answers questions about what it would choose. */
#include "info.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"
#include "coll/select/select.h"

static bool load(void)
{
    if (vb_tuning_load() == VB_OK)
        return true;
    vb_say("%s", vb_failure_text());
    return false;
}

bool print_costs(void)
{
    if (!load())
        return false;
    for (const struct vb_cost_constant *row = vb_cost_constant_table; row->name; row++)
        printf("cost %-17s%12.3f ns  # at most %lld\n", row->name, (double)*vb_cost_in(&vb_costs, row) / 1e3,
               (long long)row->most / 1000);
    return true;
}

static struct vb_text next_word(char **line)
{
    const char *word = strtok_r(NULL, " \t\r\n", line);

    return vb_text_of(word ? word : "");
}

static uint64_t node_of(const void *nodes, VB_UNUSED enum vb_level level, int rank)
{
    return (uint64_t)((const int64_t *)nodes)[rank];
}

static vb_status read_placement(char *line, struct vb_rank_map *rank_map)
{
    int64_t *nodes = vb_allocate_or_die((strlen(line) / 2 + 1) * sizeof *nodes, "a placement");
    struct vb_text word;
    int size = 0;

    while (vb_text_to_integer(word = next_word(&line), &nodes[size]))
        size++;
    bool oversubscribed = vb_text_is(word, "oversubscribed");
    bool is_valid = size > 0 && (oversubscribed ? next_word(&line) : word).length == 0;
    if (is_valid) {
        vb_rank_map_destroy(rank_map);
        vb_rank_map_init(rank_map, size, (struct vb_rank_locator){node_of, nodes});
        rank_map->oversubscribed = oversubscribed && rank_map->nodes == 1;
    }
    free(nodes);
    return is_valid ? VB_OK : vb_fail(VB_ERR_ARGUMENT, "a placement has the number of each rank's node");
}

static vb_status read_call(struct vb_text collective, char *line, struct vb_rule *rule, size_t *bytes)
{
    vb_status status = vb_collective_find(collective, &rule->collective);
    struct vb_text word;

    if (status == VB_OK && !vb_text_to_size(next_word(&line), bytes))
        return vb_fail(VB_ERR_ARGUMENT, "a call is COLLECTIVE BYTES [ALGORITHM [RADIX [SEGMENT]]]");
    if (status == VB_OK && (word = next_word(&line)).length)
        status = vb_algorithm_find(rule->collective, word, &rule->algorithm);
    if (status == VB_OK && (word = next_word(&line)).length)
        status = vb_parse_radix(word, &rule->radix);
    if (status == VB_OK && (word = next_word(&line)).length)
        status = vb_parse_segment(word, &rule->segment_size);
    return status;
}

/* The call's own rule matches everything, so none of the environment or the tuning file applies. */
static vb_status answer_call(struct vb_text collective, char *line, const struct vb_rank_map *rank_map)
{
    struct vb_rule rule = {.bytes.high = SIZE_MAX, .ranks.high = SIZE_MAX, .nodes.high = SIZE_MAX};
    struct vb_tuning tuning = {.rules = {&rule, 1},
                               .parameters.hierarchy = vb_job_tuning.parameters.hierarchy,
                               .reproducible = vb_job_tuning.reproducible};
    struct vb_coll_arguments arguments = {.element_size = 1};
    struct vb_choice_cache choices = {0};
    vb_status status = read_call(collective, line, &rule, &arguments.bytes);

    if (status != VB_OK)
        return status;
    if (rank_map->size == 0)
        return vb_fail(VB_ERR_ARGUMENT, "a line such as \"placement 0 0 1 1\" must come first");
    arguments.collective = (uint8_t)rule.collective;
    struct vb_choice choice = vb_select(&tuning, &arguments, rank_map, &choices, false);
    printf("%s %d %zu ", choice.algorithm->name,
           choice.algorithm->traits & VB_HAS_RADIX ? choice.parameters.radix : 0,
           choice.parameters.segment_size);
    printf(choice.algorithm->cost ? "%.3f\n" : "inf\n", (double)choice.estimate / 1e6);
    vb_choice_cache_destroy(&choices);
    return VB_OK;
}

bool print_estimates(void)
{
    struct vb_rank_map rank_map = {0};
    vb_status status = VB_OK;
    char *line = NULL, *rest;
    size_t capacity = 0;
    long number = 0;

    if (!load())
        return false;
    while (status == VB_OK && getline(&line, &capacity, stdin) >= 0) {
        const char *first = strtok_r(line, " \t\r\n", &rest);

        number++;
        if (first && vb_text_is(vb_text_of(first), "placement"))
            status = read_placement(rest, &rank_map);
        else if (first)
            status = answer_call(vb_text_of(first), rest, &rank_map);
    }
    if (status != VB_OK)
        vb_say("line %ld: %s", number, vb_failure_text());
    vb_rank_map_destroy(&rank_map);
    free(line);
    return status == VB_OK;
}
