/* An undirected graph with weights on its vertices and edges, in compressed sparse rows. */
#pragma once

#include "mpi/topology/mapping/vertex_map.h"

/* Each edge is listed at both ends. No edge is a loop, and no two join the same vertices. */
struct vb_weighted_graph {
    int vertices;
    int *vertex_weights;
    int *starts; /* the edges of vertex v are those from starts[v] up to starts[v + 1] */
    int *neighbors;
    int64_t edge_weights[];
};

/* Both results are for free(), and NULL if there is no memory. */

/* Each vertex weighs 1. The weights of the edges between two vertices add up, whatever their directions. */
struct vb_weighted_graph *vb_weighted_graph_of(int vertices, const struct vb_edge *edges, int edge_count);

/* A graph of `vertices`, in which each vertex v of the original has become image[v], or is left out if that
 * is negative. Vertices with the same image merge, and their weights add up. */
struct vb_weighted_graph *vb_weighted_graph_contract(const struct vb_weighted_graph *graph, const int *image,
                                                     int vertices);
