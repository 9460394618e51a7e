/* Builds weighted graphs from lists of edges, and from each other. */
#include "mpi/topology/mapping/weighted_graph.h"

#include <stdlib.h>

static struct vb_weighted_graph *allocate(int vertices, size_t edge_room)
{
    struct vb_weighted_graph *graph = calloc(1, sizeof *graph + edge_room * sizeof(int64_t) +
                                                    (edge_room + 2 * (size_t)vertices + 1) * sizeof(int));

    if (!graph)
        return NULL;
    graph->vertices = vertices;
    graph->vertex_weights = (int *)(graph->edge_weights + edge_room);
    graph->starts = graph->vertex_weights + vertices;
    graph->neighbors = graph->starts + vertices + 1;
    return graph;
}

/* Fills a vertex's row from its end, where `starts` points at first. */
static void prepend(struct vb_weighted_graph *graph, int vertex, int neighbor, int weight)
{
    int edge = --graph->starts[vertex];

    graph->neighbors[edge] = neighbor;
    graph->edge_weights[edge] = weight;
}

/* This one may have loops and parallel edges. */
static struct vb_weighted_graph *multigraph_of(int vertices, const struct vb_edge *edges, int edge_count)
{
    struct vb_weighted_graph *graph = allocate(vertices, 2 * (size_t)edge_count);

    if (!graph)
        return NULL;
    for (int i = 0; i < edge_count; i++) {
        graph->starts[edges[i].from]++;
        graph->starts[edges[i].to]++;
    }
    for (int vertex = 0; vertex < vertices; vertex++) {
        graph->vertex_weights[vertex] = 1;
        graph->starts[vertex + 1] += graph->starts[vertex];
    }
    for (int i = edge_count - 1; i >= 0; i--) {
        prepend(graph, edges[i].from, edges[i].to, edges[i].weight);
        prepend(graph, edges[i].to, edges[i].from, edges[i].weight);
    }
    return graph;
}

struct vb_weighted_graph *vb_weighted_graph_of(int vertices, const struct vb_edge *edges, int edge_count)
{
    struct vb_weighted_graph *multigraph = multigraph_of(vertices, edges, edge_count), *graph = NULL;
    int *identity = calloc(vertices, sizeof *identity);

    if (multigraph && identity) {
        for (int vertex = 0; vertex < vertices; vertex++)
            identity[vertex] = vertex;
        graph = vb_weighted_graph_contract(multigraph, identity, vertices);
    }
    free(identity);
    free(multigraph);
    return graph;
}

/* Adds a vertex of `graph` to its image, which is the last row of `made` so far. `latest_edge_to` has, for
 * each vertex of `made`, the latest edge of any row that leads to it. */
static void merge_vertex(struct vb_weighted_graph *made, const struct vb_weighted_graph *graph,
                         const int *image, int vertex, int *latest_edge_to)
{
    int row = image[vertex];

    made->vertex_weights[row] += graph->vertex_weights[vertex];
    for (int edge = graph->starts[vertex]; edge < graph->starts[vertex + 1]; edge++) {
        int neighbor = image[graph->neighbors[edge]];

        if (neighbor < 0 || neighbor == row)
            continue;
        if (latest_edge_to[neighbor] < made->starts[row]) {
            latest_edge_to[neighbor] = made->starts[row + 1]++;
            made->neighbors[latest_edge_to[neighbor]] = neighbor;
        }
        made->edge_weights[latest_edge_to[neighbor]] += graph->edge_weights[edge];
    }
}

struct vb_weighted_graph *vb_weighted_graph_contract(const struct vb_weighted_graph *graph, const int *image,
                                                     int vertices)
{
    /* `first` and `next` link the vertices that have the same image. */
    int *first = calloc(2 * (size_t)vertices + graph->vertices, sizeof *first);
    size_t edge_room = 0;

    if (!first)
        return NULL;
    int *latest_edge_to = first + vertices, *next = latest_edge_to + vertices;
    for (int row = 0; row < vertices; row++)
        first[row] = latest_edge_to[row] = -1;
    for (int vertex = graph->vertices - 1; vertex >= 0; vertex--) {
        if (image[vertex] < 0)
            continue;
        next[vertex] = first[image[vertex]];
        first[image[vertex]] = vertex;
        edge_room += graph->starts[vertex + 1] - graph->starts[vertex];
    }
    struct vb_weighted_graph *made = allocate(vertices, edge_room);
    for (int row = 0; made && row < vertices; row++) {
        made->starts[row + 1] = made->starts[row];
        for (int vertex = first[row]; vertex >= 0; vertex = next[vertex])
            merge_vertex(made, graph, image, vertex, latest_edge_to);
    }
    free(first);
    return made;
}
