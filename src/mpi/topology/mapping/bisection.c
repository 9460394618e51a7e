/* Multilevel bisection: merges neighbouring vertices in pairs until the graph is small, bisects that from
 * several starting points, and refines the best result on each finer graph in turn. */
#include "mpi/topology/mapping/bisection.h"

#include <stdlib.h>
#include <string.h>

enum { COARSEST_VERTICES = 32, STARTING_POINTS = 8, LIGHT_EDGE_RATIO = 4 };

/* The unmatched neighbour of at most `room` in weight to which a vertex has the heaviest edge, or else the
 * vertex itself. Merging across an edge that is light beside the vertex's others would hide a good cut. */
static int find_partner(const struct vb_weighted_graph *graph, const int *image, int vertex, int room)
{
    int64_t heaviest = 0, to_partner = -1;
    int partner = vertex;

    for (int edge = graph->starts[vertex]; edge < graph->starts[vertex + 1]; edge++) {
        int neighbor = graph->neighbors[edge];
        int64_t weight = graph->edge_weights[edge];

        heaviest = weight > heaviest ? weight : heaviest;
        if (image[neighbor] < 0 && weight > to_partner && graph->vertex_weights[neighbor] <= room) {
            partner = neighbor;
            to_partner = weight;
        }
    }
    return to_partner * LIGHT_EDGE_RATIO < heaviest ? vertex : partner;
}

/* Numbers the pairs and the single vertices, and returns how many there are. Vertex 0 keeps its number. No
 * pair gets over twice the average weight in the coarsest graph, which could otherwise not be balanced. */
static int match(const struct vb_weighted_graph *graph, int *image)
{
    int count = 0, total_weight = 0;

    for (int vertex = 0; vertex < graph->vertices; vertex++) {
        image[vertex] = -1;
        total_weight += graph->vertex_weights[vertex];
    }
    for (int vertex = 0; vertex < graph->vertices; vertex++) {
        int room = total_weight / (COARSEST_VERTICES / 2) - graph->vertex_weights[vertex];

        if (image[vertex] >= 0)
            continue;
        int partner = find_partner(graph, image, vertex, room);
        image[vertex] = image[partner] = count++;
    }
    return count;
}

/* Each trial puts one vertex on a side of its own, which the refinement then grows to its weight. */
static bool bisect_coarsest(const struct vb_weighted_graph *graph, struct vb_bisection_goal goal, bool *sides)
{
    bool *trial = malloc(graph->vertices * sizeof *trial), ok = trial;
    int64_t least = INT64_MAX, cut = 0;

    for (int i = 0; ok && i < STARTING_POINTS; i++) {
        bool grown = i % 2;

        memset(trial, !grown, graph->vertices * sizeof *trial);
        trial[(int64_t)graph->vertices * i / STARTING_POINTS] = grown;
        trial[0] &= !goal.pins_first;
        ok = vb_refine_bisection(graph, goal, trial, &cut);
        if (ok && cut < least) {
            memcpy(sides, trial, graph->vertices * sizeof *trial);
            least = cut;
        }
    }
    free(trial);
    return ok;
}

static bool bisect_through_coarser(const struct vb_weighted_graph *graph, const int *image, int count,
                                   struct vb_bisection_goal goal, bool *sides)
{
    struct vb_weighted_graph *coarse = vb_weighted_graph_contract(graph, image, count);
    bool *coarse_sides = calloc(count, sizeof *coarse_sides);
    bool ok = coarse && coarse_sides && vb_bisect(coarse, goal, coarse_sides);
    int64_t cut;

    for (int vertex = 0; ok && vertex < graph->vertices; vertex++)
        sides[vertex] = coarse_sides[image[vertex]];
    free(coarse_sides);
    free(coarse);
    return ok && vb_refine_bisection(graph, goal, sides, &cut);
}

bool vb_bisect(const struct vb_weighted_graph *graph, struct vb_bisection_goal goal, bool *sides)
{
    if (graph->vertices <= COARSEST_VERTICES)
        return bisect_coarsest(graph, goal, sides);
    int *image = calloc(graph->vertices, sizeof *image);

    if (!image)
        return false;
    /* A star, or a graph with few edges, hardly shrinks. */
    int count = match(graph, image);
    bool ok = count > graph->vertices - graph->vertices / 8
                  ? bisect_coarsest(graph, goal, sides)
                  : bisect_through_coarser(graph, image, count, goal, sides);
    free(image);
    return ok;
}
