/* A vertex map says which node each vertex of a virtual topology is on. Its cut is the weight of the edges
 * between nodes. Making one takes no communication, and gives the same result wherever it is done. */
#pragma once

#include "base/status.h"
#include "coll/plan/domains.h"

struct vb_vertex_map {
    int vertices, nodes;
    int *node_sizes; /* how many vertices each node takes */
    int *node_of;    /* vertex 0 is always on node 0 */
    int64_t first_cut, cut;
};

/* Puts each vertex on the node of the rank with its number. The cuts are 0 until a topology is mapped. */
vb_status vb_vertex_map_init(struct vb_vertex_map *map, int vertices, const struct vb_domains *nodes);

/* Takes one whose vb_vertex_map_init has failed too. */
void vb_vertex_map_destroy(struct vb_vertex_map *map);

/* Takes over the content of `node_of` if `cut` is less than the map's own. */
void vb_vertex_map_offer(struct vb_vertex_map *map, const int *node_of, int64_t cut);

struct vb_edge {
    int from, to, weight;
};

/* These set `first_cut` to the cut of the map as it is, and then lower the cut if they can. */
vb_status vb_map_grid(struct vb_vertex_map *map, int ndims, const int *dims, const int *periods);
vb_status vb_map_graph(struct vb_vertex_map *map, const struct vb_edge *edges, int edge_count);
