/* Turns vertex maps into orders of ranks, where that is allowed and worth it.
 *
 * It takes VERBENA_REORDER=yes. Many programs pass reorder = true and then go on using their old ranks, which
 * the library cannot detect. Once renumbered, they compute wrong results. */
#include "mpi/topology/reorder.h"

#include <stdlib.h>

#include "base/settings.h"

/* A renumbered group needs tables, and its collectives lose their consecutive nodes. So the cut must fall by
 * one part in LEAST_GAIN. */
enum { LEAST_GAIN = 10 };

/* The same at all ranks, whatever their settings and arguments. */
static bool placement_leaves_a_choice(const struct vb_comm *comm)
{
    if (vb_comm_is_inter(comm))
        return false;
    const struct vb_domains *nodes = vb_team_nodes(&comm->team);
    return nodes->count > 1 && nodes->largest > 1;
}

bool vb_may_reorder(const struct vb_comm *comm, int size)
{
    return vb_settings.reorder && size > 1 && placement_leaves_a_choice(comm);
}

/* The ranks may differ in their settings, in having failed and, wrongly, in `reorder`. */
vb_status vb_agree_to_reorder(struct vb_comm *comm, int size, vb_status so_far, bool *reorder)
{
    uint64_t refused = so_far || !*reorder || !vb_may_reorder(comm, size);
    vb_status status =
        placement_leaves_a_choice(comm) ? vb_comm_agree_on_outcome(comm, so_far, &refused) : so_far;

    *reorder = !status && !refused;
    return status;
}

/* A node's vertices go to its ranks in ascending order. Ranks that share a cache or a NUMA domain are usually
 * consecutive, and so get vertices that are close. This takes the map's `node_of` for the order. */
static int *take_order(struct vb_vertex_map *map, const struct vb_domains *nodes)
{
    int *order = map->node_of;

    if (map->cut == map->first_cut || (map->first_cut - map->cut) * LEAST_GAIN < map->first_cut)
        return NULL;
    for (int vertex = map->vertices - 1; vertex >= 0; vertex--) {
        int node = map->node_of[vertex];

        order[vertex] = vb_domain_item(nodes, node, --map->node_sizes[node]);
    }
    map->node_of = NULL;
    return order;
}

vb_status vb_order_grid(const struct vb_comm *comm, int size, int ndims, const int *dims, const int *periods,
                        int **order)
{
    const struct vb_domains *nodes = vb_team_nodes(&comm->team);
    struct vb_vertex_map map;
    vb_status status = vb_vertex_map_init(&map, size, nodes);

    if (!status)
        status = vb_map_grid(&map, ndims, dims, periods);
    *order = status ? NULL : take_order(&map, nodes);
    vb_vertex_map_destroy(&map);
    return status;
}

vb_status vb_order_graph(const struct vb_comm *comm, int size, const struct vb_edge *edges, int edge_count,
                         int **order)
{
    const struct vb_domains *nodes = vb_team_nodes(&comm->team);
    struct vb_vertex_map map;
    vb_status status = vb_vertex_map_init(&map, size, nodes);

    if (!status)
        status = vb_map_graph(&map, edges, edge_count);
    *order = status ? NULL : take_order(&map, nodes);
    vb_vertex_map_destroy(&map);
    return status;
}

vb_status vb_order_bcast(struct vb_comm *comm, int size, vb_status so_far, int **order)
{
    uint64_t exists = *order != NULL;
    vb_status status = so_far;

    if (!status && comm->rank != 0 && !(*order = malloc(size * sizeof **order)))
        status = vb_fail_no_memory("reordering a graph");
    status = vb_comm_agree_on_outcome(comm, status, &exists);
    if (!status && exists)
        status = vb_team_bcast(&comm->team, *order, size * sizeof **order, 0);
    if (status || !exists) {
        free(*order);
        *order = NULL;
    }
    return status;
}

int vb_order_own_rank(const struct vb_comm *comm, int size, const int *order)
{
    int rank = order ? 0 : comm->rank;

    if (comm->rank >= size)
        return MPI_UNDEFINED;
    while (order && order[rank] != comm->rank)
        rank++;
    return rank;
}

vb_status vb_order_apply(const struct vb_comm *comm, int size, const int *order, struct vb_group **group)
{
    struct vb_group_builder builder;

    vb_group_builder_init(&builder, size);
    for (int rank = 0; rank < size; rank++)
        vb_group_builder_add(&builder, vb_group_member(comm->team.group, order[rank]));
    return vb_group_builder_finish(&builder, comm->team.group->session, group);
}
