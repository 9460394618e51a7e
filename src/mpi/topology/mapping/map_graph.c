/* Partitions a graph by node, by recursive bisection: half of the nodes take one side, and half the other.
 *
 * METIS would not do here. Each node must get exactly as many vertices as it has ranks, and the programs that
 * make graph topologies often link a METIS of their own, whose symbols take indices of another width. */
#include <stdlib.h>

#include "mpi/topology/mapping/bisection.h"

struct partition {
    const int *node_sizes;
    int *node_of;
};

/* Some of the vertices, and the nodes that they are to fill. */
struct subproblem {
    const struct vb_weighted_graph *graph;
    const int *originals; /* each vertex's number in the whole graph, in ascending order */
    int first_node, end_node;
};

static bool solve(const struct partition *partition, struct subproblem problem);

/* `problem` has the vertices of both sides, but the nodes of `side` alone. */
static bool solve_side(const struct partition *partition, struct subproblem problem, const bool *sides,
                       bool side)
{
    int vertices = problem.graph->vertices, count = 0;
    int *image = calloc(2 * (size_t)vertices, sizeof *image);

    if (!image)
        return false;
    int *originals = image + vertices;
    for (int vertex = 0; vertex < vertices; vertex++) {
        image[vertex] = sides[vertex] == side ? count : -1;
        if (sides[vertex] == side)
            originals[count++] = problem.originals[vertex];
    }
    struct vb_weighted_graph *graph = vb_weighted_graph_contract(problem.graph, image, count);
    bool ok = graph &&
              solve(partition, (struct subproblem){graph, originals, problem.first_node, problem.end_node});
    free(graph);
    free(image);
    return ok;
}

/* Returns false if there is no memory. */
static bool solve(const struct partition *partition, struct subproblem problem)
{
    struct subproblem lower = problem, upper = problem;
    struct vb_bisection_goal goal = {.pins_first = problem.first_node == 0};

    if (problem.end_node - problem.first_node == 1) {
        for (int vertex = 0; vertex < problem.graph->vertices; vertex++)
            partition->node_of[problem.originals[vertex]] = problem.first_node;
        return true;
    }
    lower.end_node = upper.first_node = problem.first_node + (problem.end_node - problem.first_node) / 2;
    for (int node = upper.first_node; node < upper.end_node; node++)
        goal.weight += partition->node_sizes[node];
    bool *sides = calloc(problem.graph->vertices, sizeof *sides);
    bool ok = sides && vb_bisect(problem.graph, goal, sides) && solve_side(partition, lower, sides, false) &&
              solve_side(partition, upper, sides, true);
    free(sides);
    return ok;
}

static int64_t cut_of(const struct vb_edge *edges, int edge_count, const int *node_of)
{
    int64_t cut = 0;

    for (int i = 0; i < edge_count; i++)
        cut += node_of[edges[i].from] != node_of[edges[i].to] ? edges[i].weight : 0;
    return cut;
}

vb_status vb_map_graph(struct vb_vertex_map *map, const struct vb_edge *edges, int edge_count)
{
    if (!(map->first_cut = map->cut = cut_of(edges, edge_count, map->node_of)))
        return VB_OK;
    struct vb_weighted_graph *graph = vb_weighted_graph_of(map->vertices, edges, edge_count);
    struct partition partition = {map->node_sizes, calloc(map->vertices, sizeof(int))};
    int *originals = calloc(map->vertices, sizeof *originals);
    bool ok = graph && partition.node_of && originals;

    for (int vertex = 0; ok && vertex < map->vertices; vertex++)
        originals[vertex] = vertex;
    ok = ok && solve(&partition, (struct subproblem){graph, originals, 0, map->nodes});
    if (ok)
        vb_vertex_map_offer(map, partition.node_of, cut_of(edges, edge_count, partition.node_of));
    free(originals);
    free(partition.node_of);
    free(graph);
    return ok ? VB_OK : vb_fail_no_memory("partitioning a graph");
}
