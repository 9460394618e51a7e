/* Mapping grids and graphs onto nodes, against cuts that are counted here. */
#include <criterion/criterion.h>
#include <limits.h>

#include "../../mpi/random.h"
#include "mpi/topology/mapping/vertex_map.h"

enum { VERTICES_MAX = 128000, EDGES_MAX = 3 * VERTICES_MAX, DIMENSIONS_MAX = 5 };

static int old_node_of[VERTICES_MAX], edge_count;
static struct vb_edge edges[EDGES_MAX];

struct grid {
    int ndims, dims[DIMENSIONS_MAX], periods[DIMENSIONS_MAX];
};

static uint64_t id_of_rank(VB_UNUSED const void *context, int rank)
{
    return (uint64_t)old_node_of[rank];
}

static void place_by_block(int ranks, int per_node)
{
    for (int rank = 0; rank < ranks; rank++)
        old_node_of[rank] = rank / per_node;
}

/* By block with a short last node, round-robin, on uneven nodes, or anywhere. */
static void place_at_random(struct random *random, int ranks)
{
    int kind = random_below(random, 4), number = random_between(random, 1, 20);

    for (int rank = 0, node = 0; rank < ranks; rank++) {
        node += random_below(random, number) == 0;
        int choices[] = {rank / number, rank % number, node, random_below(random, number)};
        old_node_of[rank] = choices[kind];
    }
}

static int64_t count_cut(const int *node_of)
{
    int64_t cut = 0;

    for (int i = 0; i < edge_count; i++)
        if (node_of[edges[i].from] != node_of[edges[i].to])
            cut += edges[i].weight;
    return cut;
}

/* Returns the number of vertices. */
static int list_edges(const struct grid *grid)
{
    int vertices = 1;

    for (int i = 0; i < grid->ndims; i++)
        vertices *= grid->dims[i];
    edge_count = 0;
    for (int vertex = 0; vertex < vertices; vertex++) {
        for (int i = grid->ndims - 1, stride = 1; i >= 0; stride *= grid->dims[i--]) {
            int at = vertex / stride % grid->dims[i], next = (at + 1) % grid->dims[i];

            if (next || grid->periods[i])
                edges[edge_count++] = (struct vb_edge){vertex, vertex + (next - at) * stride, 1};
        }
    }
    return vertices;
}

/* Maps `edges` onto the first ranks, as a graph if `grid` is NULL. Checks what must always hold, and returns
 * the cut. */
static int64_t map_and_check(int vertices, int ranks, const struct grid *grid)
{
    static int room[VERTICES_MAX];
    struct vb_domains nodes;
    struct vb_vertex_map map;
    int misfits = 0;

    vb_domains_init(&nodes, ranks, id_of_rank, NULL);
    cr_assert_eq(vb_vertex_map_init(&map, vertices, &nodes), VB_OK);
    cr_assert_eq(grid ? vb_map_grid(&map, grid->ndims, grid->dims, grid->periods)
                      : vb_map_graph(&map, edges, edge_count),
                 VB_OK);
    for (int vertex = 0; vertex < vertices; vertex++) {
        room[vb_domain_of(&nodes, vertex)]++;
        room[map.node_of[vertex]]--;
    }
    for (int node = 0; node < nodes.count; node++)
        misfits += room[node] != 0;
    cr_assert_eq(misfits, 0, "%d nodes have not as many vertices as ranks", misfits);
    cr_assert(map.node_of[0] == 0 && map.first_cut == count_cut(old_node_of) &&
              map.cut == count_cut(map.node_of) && map.cut <= map.first_cut);
    vb_vertex_map_destroy(&map);
    vb_domains_destroy(&nodes);
    return map.cut;
}

static int64_t cut_of_grid(struct grid grid, int per_node, bool as_graph)
{
    int vertices = list_edges(&grid);

    place_by_block(vertices, per_node);
    return map_and_check(vertices, vertices, as_graph ? NULL : &grid);
}

Test(vertex_maps, known_grids_get_their_best_blocks)
{
    for (int as_graph = 0; as_graph < 2; as_graph++) {
        cr_assert_eq(cut_of_grid((struct grid){3, {4, 4, 4}, {0}}, 8, as_graph), 48);
        cr_assert_eq(cut_of_grid((struct grid){3, {4, 4, 4}, {1, 1, 1}}, 8, as_graph), 96);
        cr_assert_eq(cut_of_grid((struct grid){2, {16, 16}, {0}}, 16, as_graph), 96);
    }
    /* Blocks of 4 x 4 x 8. */
    cr_assert_eq(cut_of_grid((struct grid){3, {40, 40, 80}, {0}}, 128, false), 9 * (3200 + 3200 + 1600));
}

static struct grid draw_grid(struct random *random)
{
    static const int longest[] = {1, 200, 24, 9, 5, 3};
    struct grid grid = {.ndims = random_between(random, 0, DIMENSIONS_MAX)};

    for (int i = 0; i < grid.ndims; i++) {
        grid.dims[i] = random_between(random, 1, longest[grid.ndims]);
        grid.periods[i] = random_below(random, 2) * 7;
    }
    return grid;
}

Test(vertex_maps, any_grid_on_any_nodes)
{
    struct random random = {1};

    for (int round = 0; round < 1000; round++) {
        struct grid grid = draw_grid(&random);
        int vertices = list_edges(&grid), ranks = vertices + random_below(&random, 2) * round % 30;

        place_at_random(&random, ranks);
        map_and_check(vertices, ranks, &grid);
    }
}

Test(vertex_maps, no_tiling_by_equal_boxes_is_better)
{
    static int tiled[VERTICES_MAX];
    struct random random = {2};

    for (int round = 0; round < 1000; round++) {
        struct grid grid = draw_grid(&random);
        int vertices = list_edges(&grid), box[DIMENSIONS_MAX], per_node = 1;

        for (int i = 0; i < grid.ndims; per_node *= box[i++])
            for (box[i] = random_between(&random, 1, grid.dims[i]); grid.dims[i] % box[i];)
                box[i]--;
        for (int vertex = 0; vertex < vertices; vertex++) {
            tiled[vertex] = vertex;
            for (int i = 0, stride = vertices; i < grid.ndims; i++) {
                stride /= grid.dims[i];
                tiled[vertex] -= vertex / stride % grid.dims[i] % box[i] * stride;
            }
        }
        int64_t cut = cut_of_grid(grid, per_node, false);
        cr_assert_leq(cut, count_cut(tiled), "round %d", round);
    }
}

/* A cube of n vertices has 3 n^(2/3) edges to its share of the outside, and no shape has fewer. */
Test(vertex_maps, nodes_that_do_not_divide_the_grid_are_nearly_cubes)
{
    struct grid torus = {3, {23, 19, 29}, {1, 1, 1}};
    int64_t of_cubes = (int64_t)23 * 19 * 29 * 75 / 125;

    cr_assert_leq(cut_of_grid(torus, 125, false), of_cubes * 115 / 100);
    cr_assert_leq(cut_of_grid(torus, 125, true), of_cubes * 125 / 100);
}

/* With loops, parallel edges, vertices without edges, stars, and the least and greatest weights. */
Test(vertex_maps, any_graph_on_any_nodes)
{
    struct random random = {3};

    for (int round = 0; round < 500; round++) {
        int vertices = random_between(&random, 1, round % 10 ? 40 : 600), ranks = vertices + round % 3;
        int hubs = round % 4 ? vertices : random_between(&random, 1, (vertices + 9) / 10);
        int weights[] = {1, 1, 0, random_below(&random, 1000), INT_MAX};

        edge_count = random_below(&random, 6 * vertices);
        for (int i = 0; i < edge_count; i++)
            edges[i] = (struct vb_edge){random_below(&random, hubs), random_below(&random, vertices),
                                        weights[random_below(&random, 1 + round % 5)]};
        place_at_random(&random, ranks);
        map_and_check(vertices, ranks, NULL);
    }
}

/* Each cluster is a ring with heavy edges, has the size of a node, and is scattered over the ranks. */
Test(vertex_maps, scattered_clusters_are_found)
{
    static int label[VERTICES_MAX];
    struct random random = {4};

    for (int round = 0; round < 100; round++) {
        int per_node = random_between(&random, 2, 24), vertices = per_node * random_between(&random, 2, 12);

        random_permutation(&random, label, vertices);
        edge_count = 0;
        for (int i = 0; i < vertices; i++) {
            int next = i - i % per_node + (i + 1) % per_node;

            edges[edge_count++] = (struct vb_edge){label[i], label[next], 1000};
            edges[edge_count++] = (struct vb_edge){label[i], random_below(&random, vertices), 1};
        }
        place_by_block(vertices, per_node);
        cr_assert_lt(map_and_check(vertices, vertices, NULL), 1000, "round %d", round);
    }
}
