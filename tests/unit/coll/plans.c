/* Every algorithm's plans, simulated: results, the order of operands, bounds and freedom from deadlock. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "trial.h"

TestSuite(plans, .timeout = 900);

static struct trial random_trial(enum vb_collective collective, const struct vb_algorithm *algorithm,
                                 struct vb_rank_map *rank_map, uint64_t *state)
{
    static const int radices[] = {2, 2, 3, 4, 5, 8, VB_RADIX_MAX};
    bool is_whole = collective < VB_REDUCE_SCATTER_BLOCK || collective == VB_SCAN || collective == VB_EXSCAN;
    struct trial trial = {algorithm, collective, rank_map, .seed = *state};

    trial.parameters.radix = radices[draw(state, vb_length_of(radices))];
    trial.parameters.hierarchy = draw(state, 4) ? VB_HIERARCHY_DOMAIN : VB_HIERARCHY_NODE;
    trial.op = (enum operator_kind)draw(state, 3);
    trial.root = draw(state, rank_map->size);
    trial.in_place = draw(state, 2);
    trial.count = 1 + (size_t)draw(state, is_whole              ? 3 * vb_min_int(rank_map->size, 70)
                                          : rank_map->size > 70 ? 1
                                                                : 3);
    /* From a fraction of an element to more than all, so that some repeats are unrolled and some are not. */
    trial.parameters.segment_size = draw(state, 3) ? (size_t)draw(state, 4 << draw(state, 8)) : 0;
    if (rank_map->size > 70 && trial.parameters.segment_size)
        trial.parameters.segment_size += (is_whole ? 8 : (size_t)rank_map->size / 8) * ELEMENT_SIZE;
    if (collective == VB_BARRIER)
        trial.count = 0;
    return trial;
}

/* Each algorithm gets one random call on the rank map. If it cannot serve that, it gets the same with an
 * operator that commutes. */
static void try_all_algorithms(int size, enum placement placement, enum vb_collective first,
                               enum vb_collective last, uint64_t state)
{
    struct vb_rank_map rank_map;

    make_rank_map(&rank_map, size, placement, state);
    for (enum vb_collective collective = first; collective <= last; collective++) {
        for (const struct vb_algorithm *it = NULL; (it = vb_algorithm_next(collective, it));) {
            struct trial trial = random_trial(collective, it, &rank_map, &state);

            if (run_trial(&trial))
                continue;
            trial.op = COMMUTING;
            cr_assert(run_trial(&trial) || (it->traits & VB_NEEDS_BLOCK_MAPPING && !rank_map.block_mapped));
        }
    }
    vb_rank_map_destroy(&rank_map);
}

Test(plans, from_1_to_70_ranks_or_130_in_full)
{
    for (uint64_t round = 0; round < (getenv("TEST_FULL") ? 10 : 1); round++)
        for (int size = 1; size <= (getenv("TEST_FULL") && round == 0 ? 130 : 70); size++)
            for (enum placement placement = 0; placement < PLACEMENTS; placement++)
                try_all_algorithms(size, placement, 0, VB_COLLECTIVES - 1,
                                   round << 32 | (uint64_t)size << 8 | placement);
}

Test(plans, hundreds_of_ranks)
{
    try_all_algorithms(129, SCATTERED, 0, VB_COLLECTIVES - 1, 1);
    try_all_algorithms(256, BLOCKED, 0, VB_COLLECTIVES - 1, 2);
    try_all_algorithms(387, SCRAMBLED, 0, VB_COLLECTIVES - 1, 3);
}

Test(plans, a_circulant_bcast_whose_segments_are_several_cells)
{
    uint64_t state = 1;

    for (int size = 4; size < 24; size++) {
        struct vb_rank_map rank_map;
        struct trial trial = {.collective = VB_BCAST, .rank_map = &rank_map, .root = draw(&state, size)};

        make_rank_map(&rank_map, size, size % 2 ? BLOCKED : SCATTERED, (uint64_t)size);
        cr_assert_eq(vb_algorithm_find(VB_BCAST, vb_text_of("hierarchical_circulant"), &trial.algorithm),
                     VB_OK);
        trial.parameters.segment_size = VB_SHM_BCAST_MAX + (size_t)draw(&state, 3 * VB_SHM_BCAST_MAX);
        trial.count = 1 + (size_t)draw(&state, 150000);
        cr_assert(run_trial(&trial));
        vb_rank_map_destroy(&rank_map);
    }
}

/* The work of the rings and of the collectives with a block for each pair grows with the square of the ranks.
 */
Test(plans, thousands_of_ranks)
{
    bool full = getenv("TEST_FULL");

    for (int i = 0; i < 2; i++) {
        int size = i ? 4096 : 1531;

        try_all_algorithms(size, i ? BLOCKED : SCATTERED, VB_BARRIER, VB_BARRIER, 4);
        try_all_algorithms(size, i ? BLOCKED : SCATTERED, VB_REDUCE, VB_REDUCE, 5);
        try_all_algorithms(size, i ? BLOCKED : SCRAMBLED, VB_SCAN, VB_SCATTERV, 6);
        try_all_algorithms(size, BLOCKED, VB_NEIGHBOR_ALLGATHER, VB_NEIGHBOR_ALLTOALLW, 7);
    }
    try_all_algorithms(full ? 4096 : 1031, BLOCKED, VB_BCAST, VB_BCAST, 8);
    try_all_algorithms(full ? 4096 : 1024, SCRAMBLED, VB_ALLREDUCE, VB_REDUCE_SCATTER_BLOCK, 9);
    try_all_algorithms(full ? 4096 : 1000, BLOCKED, VB_ALLGATHER, VB_ALLGATHER, 10);
    if (full) {
        try_all_algorithms(1531, BLOCKED, VB_BCAST, VB_ALLTOALLW, 11);
        try_all_algorithms(4096, BLOCKED, VB_ALLTOALL, VB_ALLTOALL, 13);
    }
}

Test(plans, blocks_of_varied_sizes_on_4096_ranks_in_full)
{
    int size = getenv("TEST_FULL") ? 4096 : 140;

    try_all_algorithms(size, BLOCKED, VB_REDUCE_SCATTER, VB_REDUCE_SCATTER, 14);
    try_all_algorithms(size, BLOCKED, VB_ALLGATHERV, VB_ALLGATHERV, 15);
    try_all_algorithms(size, BLOCKED, VB_ALLTOALLV, VB_ALLTOALLW, 16);
}

Test(plans, reproducible_algorithms_bracket_alike_on_any_placement_and_root)
{
    uint64_t state = 1;

    for (int size = 1; size <= 40; size++) {
        for (enum vb_collective collective = VB_REDUCE; collective <= VB_EXSCAN; collective++) {
            uint64_t first = 0;

            for (enum placement placement = 0; placement < PLACEMENTS; placement++) {
                struct vb_rank_map rank_map;

                make_rank_map(&rank_map, size, placement, state);
                for (const struct vb_algorithm *it = NULL; (it = vb_algorithm_next(collective, it));) {
                    struct trial trial = random_trial(collective, it, &rank_map, &state);

                    if (!(it->traits & VB_REPRODUCIBLE))
                        continue;
                    trial.parameters.radix = 2;
                    trial.op = BRACKETING;
                    trial.count = 11;
                    trial.seed = 0;
                    uint64_t digest = run_trial(&trial);
                    first = first ? first : digest;
                    cr_assert_eq(digest, first, "%s %s on %d ranks", vb_collective_name(collective), it->name,
                                 size);
                }
                vb_rank_map_destroy(&rank_map);
            }
            cr_assert_neq(first, 0);
        }
    }
}

/* A tree's builder that looked at every rank would take minutes here, and one that listed them would
 * overflow. */
Test(plans, a_tree_plan_grows_with_the_logarithm_of_the_ranks)
{
    struct vb_rank_map rank_map = {
        .size = 1 << 30, .nodes = 1 << 30, .max_ranks_per_node = 1, .block_mapped = true};
    const struct vb_algorithm *algorithm;
    uint64_t state = 1;

    for (int i = 0; i < 2000; i++) {
        enum vb_collective collective =
            (enum vb_collective[]){VB_REDUCE, VB_GATHER, VB_SCATTER, VB_ALLREDUCE}[i % 4];
        struct vb_coll_arguments arguments = {VB_MIB, 8, draw(&state, rank_map.size),
                                              .collective = collective};
        struct vb_planner planner;

        cr_assert_eq(vb_algorithm_find(collective, vb_text_of("knomial"), &algorithm), VB_OK);
        vb_planner_init(&planner, &arguments, &rank_map,
                        i < 8 ? arguments.root : draw(&state, rank_map.size));
        planner.parameters.segment_size = collective == VB_REDUCE ? 64 : 0;
        algorithm->plan(&planner);
        cr_assert_leq(planner.plan.count, 2 * 30 + 2);
        vb_planner_destroy(&planner);
    }
}

Test(plans, so_does_that_of_every_tree_on_a_real_rank_map)
{
    struct vb_rank_map rank_map;

    make_rank_map(&rank_map, 100000, BLOCKED, 5);
    for (const struct vb_algorithm *it = NULL; (it = vb_algorithm_next(VB_BCAST, it));) {
        for (int rank = 0; rank < rank_map.size; rank += 7) {
            struct vb_coll_arguments arguments = {(size_t)1 << 30, 1, 70, .collective = VB_BCAST};
            struct vb_planner planner;

            if (it->traits & VB_HIERARCHICAL)
                move_to_rank(&rank_map, rank);
            vb_planner_init(&planner, &arguments, &rank_map, rank);
            planner.parameters.segment_size = 4096;
            it->plan(&planner);
            /* The circulant pipeline has two phases of 17 rounds, in each of which it feeds the node. */
            unsigned in_node = it->traits & VB_HIERARCHICAL ? 3 * VB_NODE_FAN_OUT : 0;
            if (planner.plan.count >
                5 * 17 + in_node * (it->plan == vb_rooted_hierarchical_circulant ? 2 * 17 : 1))
                cr_assert_fail("%s has %u steps at rank %d", it->name, planner.plan.count, rank);
            vb_planner_destroy(&planner);
        }
    }
    vb_rank_map_destroy(&rank_map);
}

static int count_sends_between_switches(struct vb_rank_map *rank_map, enum vb_collective collective,
                                        const char *name, uint64_t *state)
{
    struct vb_coll_arguments arguments = {8, 8, draw(state, rank_map->size), .collective = collective};
    const struct vb_domains *nodes = &rank_map->levels[VB_LEVEL_NODE];
    const struct vb_algorithm *algorithm;
    int radix = 2 + draw(state, 7), count = 0;

    cr_assert_eq(vb_algorithm_find(collective, vb_text_of(name), &algorithm), VB_OK);
    for (int rank = 0; rank < rank_map->size; rank++) {
        struct vb_planner planner;

        move_to_rank(rank_map, rank);
        vb_planner_init(&planner, &arguments, rank_map, rank);
        planner.parameters.radix = radix;
        algorithm->plan(&planner);
        for (const struct vb_step *step = planner.plan.steps; step < planner.plan.steps + planner.plan.count;
             step++)
            count += step->action == VB_STEP_SEND &&
                     vb_domain_of(&rank_map->switches, vb_domain_of(nodes, rank)) !=
                         vb_domain_of(&rank_map->switches, vb_domain_of(nodes, step->peer));
        vb_planner_destroy(&planner);
    }
    return count;
}

Test(plans, a_tree_of_leaders_enters_each_switch_once)
{
    static const char *const names[] = {"hierarchical", "hierarchical_chain", "hierarchical_binary_tree"};
    uint64_t state = 1;
    int tried = 0;

    for (int size = 3; size < 200; size++) {
        struct vb_rank_map rank_map;

        make_rank_map(&rank_map, size, size % 2 ? BLOCKED : SCATTERED, (uint64_t)size);
        for (int i = 0; rank_map.switches.count && i < 6; i++, tried++)
            cr_assert_eq(
                count_sends_between_switches(&rank_map, i < 3 ? VB_BCAST : VB_REDUCE, names[i % 3], &state),
                rank_map.switches.count - 1, "%s on %d ranks", names[i % 3], size);
        vb_rank_map_destroy(&rank_map);
    }
    cr_assert_gt(tried, 300);
}

Test(plans, each_rank_sends_the_other_group_one_share_of_a_long_allreduce)
{
    struct vb_coll_arguments arguments = {(size_t)60 * 4096, 8, .collective = VB_ALLREDUCE};
    struct vb_rank_map rank_map;

    make_rank_map(&rank_map, 60, BLOCKED, 1);
    for (int rank = 0; rank < rank_map.size; rank++) {
        struct vb_planner planner;
        size_t sent = 0;

        move_to_rank(&rank_map, rank);
        arguments.noncommutative = rank % 2;
        vb_planner_init(&planner, &arguments, &rank_map, rank);
        planner.remote_size = 7;
        vb_plan_intercomm(&planner);
        for (const struct vb_step *step = planner.plan.steps; step < planner.plan.steps + planner.plan.count;
             step++)
            sent += step->action == VB_STEP_SEND && step->peer >= rank_map.size ? step->length : 0;
        cr_assert_eq(sent, 4096, "rank %d sends %zu bytes", rank, sent);
        vb_planner_destroy(&planner);
    }
    vb_rank_map_destroy(&rank_map);
}
