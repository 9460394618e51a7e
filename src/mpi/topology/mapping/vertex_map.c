/* Makes, replaces and frees vertex maps. */
#include "mpi/topology/mapping/vertex_map.h"

#include <stdlib.h>
#include <string.h>

vb_status vb_vertex_map_init(struct vb_vertex_map *map, int vertices, const struct vb_domains *nodes)
{
    *map = (struct vb_vertex_map){.vertices = vertices,
                                  .node_sizes = calloc(nodes->count, sizeof *map->node_sizes),
                                  .node_of = calloc(vertices, sizeof *map->node_of)};
    if (!map->node_sizes || !map->node_of)
        return vb_fail_no_memory("reordering a topology");
    /* Nodes are numbered in the order of their lowest ranks, so those of the first ranks leave no gap. */
    for (int vertex = 0; vertex < vertices; vertex++) {
        map->node_of[vertex] = vb_domain_of(nodes, vertex);
        map->nodes += map->node_sizes[map->node_of[vertex]]++ == 0;
    }
    return VB_OK;
}

void vb_vertex_map_destroy(struct vb_vertex_map *map)
{
    free(map->node_sizes);
    free(map->node_of);
}

void vb_vertex_map_offer(struct vb_vertex_map *map, const int *node_of, int64_t cut)
{
    if (cut >= map->cut)
        return;
    memcpy(map->node_of, node_of, map->vertices * sizeof *node_of);
    map->cut = cut;
}
