/* What each collective must do, stated apart from how any algorithm does it. */
#include "trial.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>

#include "coll/algorithms/neighbor.h"
#include "coll/plan/hash.h"

enum { NEIGHBORS = 4 };

int draw(uint64_t *state, int limit)
{
    *state = vb_mix(*state, 0x5851f42d4c957f2d);
    return (int)((*state >> 20) % (uint64_t)limit);
}

/* Of each rank of the latest map. */
static struct locality {
    uint32_t ids[VB_LEVEL_RANK];
} * localities;

static uint64_t id_of(VB_UNUSED const void *context, enum vb_level level, int rank)
{
    return localities[rank].ids[level];
}

void move_to_rank(struct vb_rank_map *rank_map, int rank)
{
    vb_rank_map_set_rank(rank_map, rank, (struct vb_rank_locator){id_of, NULL});
}

static uint64_t switch_in_order(const void *width, int rank)
{
    return localities[rank].ids[VB_LEVEL_NODE] / *(const int *)width;
}

static uint64_t switch_at_random(const void *count, int rank)
{
    return (uint64_t)draw(&(uint64_t){localities[rank].ids[VB_LEVEL_NODE]}, *(const int *)count);
}

void make_rank_map(struct vb_rank_map *rank_map, int size, enum placement placement, uint64_t seed)
{
    int width = 1 + draw(&seed, size < 100 ? 12 : 70), node = 0, numa = 0, cache = 0;

    free(localities);
    localities = calloc((size_t)size, sizeof *localities);
    for (int rank = 0; rank < size; rank++) {
        uint32_t *ids = localities[rank].ids;

        ids[VB_LEVEL_NODE] = node += placement != ONE_NODE && draw(&seed, width) == 0;
        ids[VB_LEVEL_NUMA] = numa += draw(&seed, 6) == 0;
        ids[VB_LEVEL_CACHE] = cache += draw(&seed, 3) == 0;
        if (placement == SCRAMBLED || placement == SCATTERED) {
            ids[VB_LEVEL_NUMA] = draw(&seed, 2);
            ids[VB_LEVEL_CACHE] = draw(&seed, 3) - 1;
        }
        if (placement == SCATTERED)
            ids[VB_LEVEL_NODE] = draw(&seed, size / width + 1);
        if (placement == ROUND_ROBIN)
            ids[VB_LEVEL_NODE] = (rank + (rank > width)) % (size / width + 1);
    }
    vb_rank_map_init(rank_map, size, (struct vb_rank_locator){id_of, NULL});
    if (draw(&seed, 3))
        vb_rank_map_add_switches(rank_map, draw(&seed, 2) ? switch_in_order : switch_at_random,
                                 &(int){2 + draw(&seed, 4)});
    rank_map->oversubscribed = draw(&seed, 2) && rank_map->nodes == 1;
}

/* All three keep a cell odd, and so other than unwritten. The ordered one composes maps x -> ax + b. */
static cell add(cell left, cell right)
{
    return left + right - 1;
}

static cell compose(cell left, cell right)
{
    uint32_t scale = (uint32_t)left * (uint32_t)right;
    uint32_t shift = (uint32_t)(left >> 32) * (uint32_t)right + (uint32_t)(right >> 32);

    return (cell)shift << 32 | scale;
}

static cell bracket(cell left, cell right)
{
    return vb_mix(vb_mix(0, left), right) | 1;
}

static cell (*const operators[])(cell, cell) = {add, compose, bracket};

/* Element `index` of what `owner` has in its block `block`. */
static cell value(int owner, int block, size_t index)
{
    return vb_mix(vb_mix(vb_mix(1, (uint64_t)owner), (uint64_t)block), index) | 1;
}

static bool is_varied(enum vb_collective collective)
{
    return collective == VB_REDUCE_SCATTER || collective == VB_GATHERV || collective == VB_SCATTERV ||
           collective == VB_ALLGATHERV || collective >= VB_ALLTOALLV;
}

/* The length of the block between two ranks. It is symmetric, as a call in place needs. */
static size_t count_of(const struct trial *trial, int a, int b)
{
    uint64_t state = trial->seed + (uint64_t)a * (uint64_t)b + (uint64_t)a + (uint64_t)b;

    return is_varied(trial->collective) ? (size_t)draw(&state, 3) * trial->count : trial->count;
}

/* Whose block `block` a rank's block holds, and how long it is. An `owner` of -1 means that there is none. */
struct content {
    int owner, block;
    size_t count;
};

/* The neighbours are those of a grid of 2 by size / 2 that is periodic in the first dimension only. A rank
 * that is left over is its own neighbour there. */
static int neighbor(int size, int rank, int index)
{
    if (index < 2)
        return (rank ^ 1) < size ? rank ^ 1 : rank;
    int other = rank + (index == 2 ? -2 : 2);
    return other >= 0 && other < size ? other : MPI_PROC_NULL;
}

static struct content sent(const struct trial *trial, int rank, int index)
{
    switch (trial->collective) {
    case VB_GATHER:
    case VB_GATHERV:
    case VB_ALLGATHER:
    case VB_ALLGATHERV:
        return (struct content){index == 0 ? rank : -1, 0, count_of(trial, rank, 0)};
    case VB_SCATTER:
    case VB_SCATTERV:
        return (struct content){rank == trial->root ? rank : -1, index, count_of(trial, index, 0)};

    default:
        return (struct content){rank, index, count_of(trial, rank, index)};
    }
}

static struct content received(const struct trial *trial, int rank, int index)
{
    switch (trial->collective) {
    case VB_GATHER:
    case VB_GATHERV:
        return rank == trial->root ? sent(trial, index, 0) : (struct content){-1, 0, 0};
    case VB_ALLGATHER:
    case VB_ALLGATHERV:
        return sent(trial, index, 0);
    case VB_SCATTER:
    case VB_SCATTERV:
        return index == 0 ? sent(trial, trial->root, rank) : (struct content){-1, 0, 0};
    case VB_ALLTOALL:
    case VB_ALLTOALLV:
    case VB_ALLTOALLW:
        return sent(trial, index, rank);
    default:
        break;
    }
    int source = neighbor(trial->rank_map->size, rank, index);
    return source == MPI_PROC_NULL ? (struct content){0, 0, 0} : sent(trial, source, index ^ 1);
}

static struct buffer new_buffer(size_t count, bool writable)
{
    return (struct buffer){calloc(count + 1, sizeof(cell)), count, writable};
}

static void fill(cell *cells, struct content content)
{
    for (size_t i = 0; i < content.count; i++)
        cells[i] = value(content.owner, content.block, i);
}

/* One rank's call, as the bodies would describe it. */
struct layout {
    struct vb_coll_arguments arguments;
    struct vb_coll_blocks blocks;
    int neighbors[NEIGHBORS];
};

static int count_blocks(const struct trial *trial, int rank,
                        struct content (*side)(const struct trial *, int, int))
{
    int limit = trial->collective >= VB_NEIGHBOR_ALLGATHER ? NEIGHBORS : trial->rank_map->size, count = 0;

    while (count < limit && side(trial, rank, count).owner >= 0)
        count++;
    return count;
}

static cell *block_at(const struct trial *trial, const struct rank *it, const struct vb_coll_blocks *blocks,
                      bool is_sent, int index)
{
    if (is_varied(trial->collective))
        return it->buffers[VB_BLOCKS + (is_sent ? 0 : blocks->sent) + index].cells;
    return it->buffers[is_sent ? VB_INPUT : VB_OUTPUT].cells + (size_t)index * trial->count;
}

static void lay_out_blocks(const struct trial *trial, int rank, struct rank *it, struct layout *layout)
{
    enum vb_collective collective = trial->collective;
    bool scatters = collective == VB_SCATTER || collective == VB_SCATTERV, varied = is_varied(collective);
    bool in_place = trial->in_place && collective < VB_NEIGHBOR_ALLGATHER &&
                    (collective > VB_SCATTERV || rank == trial->root);
    struct vb_coll_blocks *blocks = &layout->blocks;

    layout->arguments.in_place = in_place;
    blocks->sent = in_place && !scatters ? 0 : count_blocks(trial, rank, sent);
    blocks->received = in_place && scatters ? 0 : count_blocks(trial, rank, received);
    it->buffer_count = VB_BLOCKS + (varied ? blocks->sent + blocks->received : 0);
    it->buffers = calloc((size_t)it->buffer_count, sizeof *it->buffers);
    blocks->buffers = calloc((size_t)it->buffer_count, sizeof *blocks->buffers);
    it->buffers[VB_INPUT] = new_buffer(varied ? 0 : (size_t)blocks->sent * trial->count, false);
    it->buffers[VB_OUTPUT] = new_buffer(varied ? 0 : (size_t)blocks->received * trial->count, true);
    for (int i = 0; i < it->buffer_count - VB_BLOCKS; i++) {
        size_t count =
            (i < blocks->sent ? sent(trial, rank, i) : received(trial, rank, i - blocks->sent)).count;

        it->buffers[VB_BLOCKS + i] = new_buffer(count, i >= blocks->sent);
        blocks->buffers[i] = vb_bytes(NULL, count * ELEMENT_SIZE);
    }
    for (int i = 0; i < blocks->sent; i++)
        fill(block_at(trial, it, blocks, true, i), sent(trial, rank, i));
    for (int i = 0; in_place && i < blocks->received; i++)
        if (collective >= VB_ALLTOALL || i == rank)
            fill(block_at(trial, it, blocks, false, i), sent(trial, rank, collective >= VB_ALLTOALL ? i : 0));
    for (int i = 0; i < NEIGHBORS; i++)
        layout->neighbors[i] = neighbor(trial->rank_map->size, rank, i);
    blocks->sources = blocks->destinations = layout->neighbors;
    blocks->cartesian = true;
}

static bool scatters_result(enum vb_collective collective)
{
    return collective == VB_REDUCE_SCATTER || collective == VB_REDUCE_SCATTER_BLOCK;
}

static size_t result_count(const struct trial *trial, int rank)
{
    if ((trial->collective == VB_REDUCE && rank != trial->root) ||
        (trial->collective == VB_EXSCAN && rank == 0))
        return 0;
    return count_of(trial, rank, 0);
}

static void lay_out_whole(const struct trial *trial, int rank, struct rank *it, struct layout *layout,
                          size_t total)
{
    struct content operand = {rank, 0, scatters_result(trial->collective) ? total : trial->count};
    bool is_root = rank == trial->root, bcast = trial->collective == VB_BCAST;
    bool in_place = bcast ? is_root : trial->in_place && (trial->collective != VB_REDUCE || is_root);
    size_t results = result_count(trial, rank);

    layout->arguments.in_place = in_place && !bcast;
    it->buffer_count = VB_BLOCKS;
    it->buffers = calloc(VB_BLOCKS, sizeof *it->buffers);
    it->buffers[VB_INPUT] = new_buffer(in_place || bcast ? 0 : operand.count, false);
    it->buffers[VB_OUTPUT] = new_buffer(in_place ? operand.count : results, results && !(bcast && is_root));
    if (in_place || !bcast)
        fill(it->buffers[in_place ? VB_OUTPUT : VB_INPUT].cells, operand);
}

static uint64_t check_blocks(const struct trial *trial, const struct interpreter *interpreter,
                             const struct layout *layouts)
{
    for (int rank = 0; rank < trial->rank_map->size; rank++) {
        for (int i = 0; i < layouts[rank].blocks.received; i++) {
            const cell *cells = block_at(trial, &interpreter->ranks[rank], &layouts[rank].blocks, false, i);
            struct content content = received(trial, rank, i);

            for (size_t k = 0; k < content.count; k++)
                if (cells[k] != value(content.owner, content.block, k))
                    cr_assert_fail("%s: rank %d has a wrong block %d", interpreter->title, rank, i);
        }
    }
    return 1;
}

static uint64_t check_whole(const struct trial *trial, const struct interpreter *interpreter,
                            const size_t *offsets)
{
    enum vb_collective collective = trial->collective;
    int size = trial->rank_map->size;
    size_t total = scatters_result(collective) ? offsets[size] / ELEMENT_SIZE : trial->count;
    cell *all = calloc(2 * total + 1, sizeof *all), *so_far = all + total;
    uint64_t digest = 0;

    for (int rank = 0; rank < size; rank++)
        for (size_t i = 0; i < total; i++)
            all[i] = rank ? interpreter->op(all[i], value(rank, 0, i)) : value(0, 0, i);
    if (collective == VB_BCAST)
        fill(all, (struct content){trial->root, 0, total});
    for (int rank = 0; rank < size; rank++) {
        const cell *cells = interpreter->ranks[rank].buffers[VB_OUTPUT].cells;
        const cell *expected =
            collective >= VB_SCAN ? so_far : all + scatters_result(collective) * offsets[rank] / ELEMENT_SIZE;
        int owner = rank - (collective == VB_EXSCAN);

        for (size_t i = 0; collective >= VB_SCAN && owner >= 0 && i < total; i++)
            so_far[i] = owner ? interpreter->op(so_far[i], value(owner, 0, i)) : value(0, 0, i);
        if (trial->op == BRACKETING && collective != VB_BCAST)
            expected = collective == VB_ALLREDUCE ? interpreter->ranks[0].buffers[VB_OUTPUT].cells : cells;
        for (size_t i = 0; i < result_count(trial, rank); i++) {
            if (cells[i] != expected[i])
                cr_assert_fail("%s: rank %d has a wrong element %zu", interpreter->title, rank, i);
            digest = vb_mix(digest, cells[i]);
        }
    }
    free(all);
    return digest | 1;
}

/* No rank may leave a barrier before `latecomer` has entered it. This follows the plans' messages from that
 * rank until it reaches no further ranks, and requires it to have reached all. */
static void check_barrier(const struct interpreter *interpreter, int latecomer)
{
    int size = interpreter->rank_map->size;
    uint32_t *informed_from = malloc(
        (size_t)size *
        sizeof *informed_from); /* the first step that comes after the rank has heard from `latecomer` */

    for (int rank = 0; rank < size; rank++)
        informed_from[rank] = rank == latecomer ? 0 : UINT32_MAX;
    for (bool spreads = true; spreads;) {
        spreads = false;
        for (int rank = 0; rank < size; rank++) {
            const struct vb_plan *plan = &interpreter->ranks[rank].plan;

            for (uint32_t i = informed_from[rank]; i < plan->count; i++) {
                int peer = plan->steps[i].peer, earlier = 0;
                const struct vb_plan *other = &interpreter->ranks[peer].plan;
                uint32_t at = 0;

                if (plan->steps[i].action != VB_STEP_SEND)
                    continue;
                for (uint32_t k = 0; k < i; k++)
                    earlier += plan->steps[k].action == VB_STEP_SEND && plan->steps[k].peer == peer;
                while (other->steps[at].action == VB_STEP_SEND || other->steps[at].peer != rank ||
                       earlier-- > 0)
                    at++;
                while (!other->steps[at++].ends_round)
                    continue;
                spreads |= at < informed_from[peer];
                informed_from[peer] = (uint32_t)vb_min(informed_from[peer], at);
            }
        }
    }
    for (int rank = 0; rank < size; rank++)
        if (informed_from[rank] == UINT32_MAX)
            cr_assert_fail("%s: rank %d can leave before rank %d has come", interpreter->title, rank,
                           latecomer);
    free(informed_from);
}

static void lay_out_rank(const struct trial *trial, struct rank *it, int rank, struct layout *layout,
                         const size_t *offsets)
{
    if (trial->collective >= VB_GATHER)
        lay_out_blocks(trial, rank, it, layout);
    else
        lay_out_whole(trial, rank, it, layout, offsets[trial->rank_map->size] / ELEMENT_SIZE);
    if (trial->collective == VB_REDUCE_SCATTER || trial->collective == VB_ALLGATHERV)
        layout->blocks.offsets = offsets;
    /* An alltoallv's cells hold the longest block. Those of the others leave out a third of the blocks. */
    if (trial->collective == VB_ALLTOALLV || trial->collective == VB_ALLTOALLW)
        layout->arguments.bytes *= 2;
}

/* The edges of the node whose map is the latest, as its ranks would tell each other. */
static void list_edges(const struct trial *trial, struct layout *layouts, struct vb_coll_blocks *blocks)
{
    int count = vb_rank_map_items(trial->rank_map, VB_LEVEL_NUMA);
    struct vb_neighbor_edge *edges = calloc((size_t)count * 2 * NEIGHBORS, sizeof *edges);
    struct vb_planner planner;

    for (int i = 0; i < count; i++) {
        int rank = vb_rank_map_rank_of(trial->rank_map, VB_LEVEL_NUMA, i);

        vb_planner_init(&planner, &layouts[rank].arguments, trial->rank_map, rank);
        planner.blocks = &layouts[rank].blocks;
        blocks->edge_count += vb_edges_of_rank(&planner, edges + blocks->edge_count);
    }
    vb_edges_sort(edges, blocks->edge_count);
    blocks->edges = edges;
}

static void plan_rank(const struct trial *trial, struct interpreter *interpreter, int rank,
                      struct layout *layouts)
{
    struct layout *layout = &layouts[rank];
    struct vb_planner planner;

    if (trial->algorithm->traits & VB_HIERARCHICAL)
        move_to_rank(trial->rank_map, rank);
    if (trial->algorithm->plan == vb_neighbor_node_aware)
        list_edges(trial, layouts, &layout->blocks);
    vb_planner_init(&planner, &layout->arguments, trial->rank_map, rank);
    planner.blocks = is_varied(trial->collective) ? &layout->blocks : NULL;
    planner.parameters = (struct vb_algorithm_parameters){
        trial->algorithm->traits & VB_HAS_RADIX ? trial->parameters.radix : 2,
        trial->algorithm->traits & VB_HAS_SEGMENT ? trial->parameters.segment_size : 0,
        trial->parameters.hierarchy};
    trial->algorithm->plan(&planner);
    interpreter_load(interpreter, rank, &planner);
    vb_planner_destroy(&planner);
    free((void *)layout->blocks.edges);
}

uint64_t run_trial(const struct trial *trial)
{
    enum vb_collective collective = trial->collective;
    int size = trial->rank_map->size;
    bool is_rooted = collective == VB_BCAST || collective == VB_REDUCE ||
                     (collective >= VB_GATHER && collective <= VB_SCATTERV);
    struct vb_coll_arguments arguments = {
        trial->count * ELEMENT_SIZE, ELEMENT_SIZE, is_rooted ? trial->root : 0, collective,
        .noncommutative = trial->op == ORDERED && vb_collective_reduces(collective)};
    char title[256];

    if (vb_algorithm_why_unusable(trial->algorithm, &arguments, trial->rank_map, false))
        return 0;
    snprintf(title, sizeof title,
             "%s %s on %d ranks and %d nodes (count %zu, root %d, radix %d, segment %zu%s)",
             vb_collective_name(collective), trial->algorithm->name, size, trial->rank_map->nodes,
             trial->count, trial->root, trial->parameters.radix, trial->parameters.segment_size,
             trial->in_place ? ", in place" : "");
    struct interpreter interpreter = {title, trial->rank_map, calloc((size_t)size, sizeof(struct rank)),
                                      operators[trial->op]};
    struct layout *layouts = calloc((size_t)size, sizeof *layouts);
    size_t *offsets = calloc((size_t)size + 1, sizeof *offsets);
    for (int rank = 0; rank < size; rank++)
        offsets[rank + 1] = offsets[rank] + count_of(trial, rank, 0) * ELEMENT_SIZE;
    for (int rank = 0; rank < size; rank++) {
        layouts[rank].arguments = arguments;
        lay_out_rank(trial, &interpreter.ranks[rank], rank, &layouts[rank], offsets);
    }
    for (int rank = 0; rank < size; rank++)
        plan_rank(trial, &interpreter, rank, layouts);
    for (int rank = 0; rank < size; rank++)
        free(layouts[rank].blocks.buffers);
    interpreter_run(&interpreter);
    if (collective == VB_BARRIER)
        check_barrier(&interpreter, trial->root);
    uint64_t digest = collective >= VB_GATHER ? check_blocks(trial, &interpreter, layouts)
                                              : check_whole(trial, &interpreter, offsets);
    interpreter_destroy(&interpreter);
    free(layouts);
    free(offsets);
    return digest;
}
