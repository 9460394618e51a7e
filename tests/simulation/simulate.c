/* Times collectives in a simulator. Each line of input is COLLECTIVE BYTES RANKS RANKS_PER_NODE
 * ALGORITHM, and is answered by the same line, the microseconds, and what ran. The algorithm "auto" is the
 * library's default, and "best" is the quickest of all algorithms, radices and segments. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/message.h"
#include "cluster.h"
#include "events.h"

static struct vb_choice choose(const struct vb_rank_map *rank_map, const struct vb_coll_arguments *arguments,
                               const struct vb_algorithm *algorithm)
{
    struct vb_size_range any = {0, SIZE_MAX};
    struct vb_rule rule = {arguments->collective, any, any, any, .algorithm = algorithm};
    struct vb_tuning tuning = {.rules = {&rule, 1}};
    struct vb_choice_cache choices = {0};
    struct vb_choice choice = vb_select(&tuning, arguments, rank_map, &choices, false);

    vb_choice_cache_destroy(&choices);
    return choice;
}

/* Improves on `*best`, which takes `time`, with each setting of one algorithm. */
static double improve(struct vb_rank_map *rank_map, const struct vb_coll_arguments *arguments,
                      const struct vb_algorithm *algorithm, struct vb_choice *best, double time)
{
    size_t longest = arguments->bytes * (arguments->collective == VB_ALLGATHER ? (size_t)rank_map->size : 1);
    int last_radix =
        algorithm->traits & VB_HAS_RADIX ? vb_min_int(VB_RADIX_MAX, 2 * (int64_t)rank_map->size) : 2;

    for (int radix = 2; radix <= last_radix; radix *= 2) {
        for (size_t segment_size = 0; segment_size == 0 || (algorithm->traits & VB_HAS_SEGMENT &&
                                                            segment_size < longest && segment_size <= VB_MIB);
             segment_size = segment_size ? 4 * segment_size : 4 * (size_t)VB_KIB) {
            struct vb_choice choice = {algorithm, {radix, segment_size, VB_HIERARCHY_DOMAIN}, 0};
            double taken = simulate(rank_map, arguments, &choice, time);

            *best = taken < time ? choice : *best;
            time = taken;
        }
    }
    return time;
}

static void answer(const char *collective_name, size_t bytes, int ranks, int width, const char *name)
{
    bool wants_best = vb_text_is(vb_text_of(name), "best");
    const struct vb_algorithm *algorithm = NULL;
    enum vb_collective collective;
    struct vb_rank_map rank_map;

    if (vb_collective_find(vb_text_of(collective_name), &collective) != VB_OK ||
        (!wants_best && vb_algorithm_find(collective, vb_text_of(name), &algorithm) != VB_OK))
        vb_fatal("%s", vb_failure_text());
    struct vb_coll_arguments arguments = {bytes, vb_collective_reduces(collective) ? 8 : 1,
                                          .collective = collective};
    make_cluster(&rank_map, ranks, width);
    struct vb_choice choice = choose(&rank_map, &arguments, algorithm);
    double estimate = (double)choice.estimate / 1e6,
           time = simulate(&rank_map, &arguments, &choice, INFINITY);
    while (wants_best && (algorithm = vb_algorithm_next(collective, algorithm)))
        time = improve(&rank_map, &arguments, algorithm, &choice, time);
    printf("%s %zu %d %d %s %.3f %s radix=%d segment=%zu estimate=%.3f\n", collective_name, bytes, ranks,
           width, name, time / 1000, choice.algorithm->name, choice.parameters.radix,
           choice.parameters.segment_size, estimate);
    fflush(stdout);
    vb_rank_map_destroy(&rank_map);
}

int main(int count, char **arguments)
{
    configure_simulator(count, arguments);
    for (char words[5][64];
         scanf("%63s %63s %63s %63s %63s", words[0], words[1], words[2], words[3], words[4]) == 5;) {
        int64_t ranks, width;
        size_t bytes;

        if (!vb_text_to_size(vb_text_of(words[1]), &bytes) ||
            !vb_text_to_integer(vb_text_of(words[2]), &ranks) ||
            !vb_text_to_integer(vb_text_of(words[3]), &width) || ranks < 1 || ranks > 1 << 24 || width < 1)
            vb_fatal("a line is COLLECTIVE BYTES RANKS RANKS_PER_NODE ALGORITHM");
        answer(words[0], bytes, (int)ranks, vb_min_int(width, ranks), words[4]);
    }
    return 0;
}
