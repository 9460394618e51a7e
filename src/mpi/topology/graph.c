/* Graph topologies, of which every rank holds the whole. */
#include <stdlib.h>

#include "mpi/bodies.h"
#include "mpi/topology/reorder.h"
#include "mpi/topology/topology.h"

static vb_status check_graph(const struct vb_comm *comm, int nnodes, const int *index, const int *edges)
{
    int edge_count = 0;

    if (nnodes > comm->size)
        return vb_fail(MPI_ERR_ARG, "nnodes is %d, but the communicator has %d ranks", nnodes, comm->size);
    for (int i = 0; i < nnodes; edge_count = index[i++])
        if (index[i] < edge_count)
            return vb_fail(MPI_ERR_ARG, "index[%d] is %d, but must be at least %d", i, index[i], edge_count);
    if (vb_require_array(edges, edge_count, "edges"))
        return MPI_ERR_ARG;
    for (int i = 0; i < edge_count; i++)
        if (edges[i] < 0 || edges[i] >= nnodes)
            return vb_fail(MPI_ERR_TOPOLOGY, "edges[%d] is %d, but the graph has %d nodes", i, edges[i],
                           nnodes);
    return vb_comm_require_intra(comm);
}

static struct vb_neighbors neighbors_of(const struct vb_virtual_topology *graph, int rank)
{
    int start = rank ? graph->graph.ends[rank - 1] : 0, count = graph->graph.ends[rank] - start;

    return (struct vb_neighbors){count, count, graph->graph.edges + start, graph->graph.edges + start};
}

static vb_status find_order(const struct vb_comm *comm, int nnodes, const int *index, const int *edges,
                            int **order)
{
    int count = index[nnodes - 1];

    if (count == 0 || count > VB_REORDER_EDGES_MAX)
        return VB_OK;
    struct vb_edge *list = malloc(count * sizeof *list);
    if (!list)
        return vb_fail_no_memory("the edges of a graph");
    for (int from = 0, edge = 0; from < nnodes; from++)
        for (; edge < index[from]; edge++)
            list[edge] = (struct vb_edge){from, edges[edge], 1};
    vb_status status = vb_order_graph(comm, nnodes, list, count, order);
    free(list);
    return status;
}

static struct vb_virtual_topology *new_graph(int nnodes, const int *index, const int *edges, int rank)
{
    struct vb_virtual_topology *graph =
        vb_virtual_topology_new(MPI_GRAPH, (size_t)nnodes + index[nnodes - 1]);

    if (!graph)
        return NULL;
    int *storage = graph->storage;
    graph->graph.ends = vb_virtual_topology_take_array(&storage, index, nnodes);
    graph->graph.edges = vb_virtual_topology_take_array(&storage, edges, index[nnodes - 1]);
    graph->neighbors = neighbors_of(graph, rank);
    return graph;
}

/* Every rank could find the order, but that takes many times the memory of the graph. */
vb_status vb_mpi_graph_create(struct vb_comm *comm_old, int nnodes, const int *index, const int *edges,
                              int reorder, struct vb_comm **comm_graph)
{
    struct vb_virtual_topology *graph = NULL;
    int *order = NULL;
    bool reorders = reorder;
    vb_status status =
        vb_agree_to_reorder(comm_old, nnodes, check_graph(comm_old, nnodes, index, edges), &reorders);

    if (reorders && comm_old->rank == 0)
        status = find_order(comm_old, nnodes, index, edges, &order);
    if (reorders)
        status = vb_order_bcast(comm_old, nnodes, status, &order);
    if (!status && comm_old->rank < nnodes &&
        !(graph = new_graph(nnodes, index, edges, vb_order_own_rank(comm_old, nnodes, order))))
        status = VB_ERR_NO_MEMORY;
    return vb_comm_of_first_ranks(comm_old, nnodes, order, graph, NULL, status, comm_graph);
}

vb_status vb_mpi_graph_map(struct vb_comm *comm, int nnodes, const int *index, const int *edges, int *newrank)
{
    int *order = NULL;
    vb_status status = check_graph(comm, nnodes, index, edges);

    if (!status && comm->rank < nnodes && vb_may_reorder(comm, nnodes))
        status = find_order(comm, nnodes, index, edges, &order);
    *newrank = vb_order_own_rank(comm, nnodes, order);
    free(order);
    return status;
}

vb_status vb_mpi_graphdims_get(struct vb_comm *comm, int *nnodes, int *nedges)
{
    const struct vb_virtual_topology *graph;
    vb_status status = vb_comm_topology(comm, MPI_GRAPH, &graph);

    if (status)
        return status;
    *nnodes = comm->size;
    *nedges = graph->graph.ends[comm->size - 1];
    return VB_OK;
}

vb_status vb_mpi_graph_get(struct vb_comm *comm, int maxindex, int maxedges, int *index, int *edges)
{
    const struct vb_virtual_topology *graph;
    vb_status status = vb_comm_topology(comm, MPI_GRAPH, &graph);

    if (status)
        return status;
    vb_copy_integers(index, maxindex, graph->graph.ends, comm->size);
    vb_copy_integers(edges, maxedges, graph->graph.edges, graph->graph.ends[comm->size - 1]);
    return VB_OK;
}

static vb_status find_neighbors(const struct vb_comm *comm, int rank, struct vb_neighbors *neighbors)
{
    const struct vb_virtual_topology *graph;
    vb_status status = vb_comm_topology(comm, MPI_GRAPH, &graph);

    if (status)
        return status;
    if (rank < 0 || rank >= comm->size)
        return vb_fail(MPI_ERR_RANK, "rank is %d, but the graph has %d nodes", rank, comm->size);
    *neighbors = neighbors_of(graph, rank);
    return VB_OK;
}

vb_status vb_mpi_graph_neighbors_count(struct vb_comm *comm, int rank, int *nneighbors)
{
    struct vb_neighbors found;
    vb_status status = find_neighbors(comm, rank, &found);

    if (!status)
        *nneighbors = found.source_count;
    return status;
}

vb_status vb_mpi_graph_neighbors(struct vb_comm *comm, int rank, int maxneighbors, int *neighbors)
{
    struct vb_neighbors found;
    vb_status status = find_neighbors(comm, rank, &found);

    if (!status)
        vb_copy_integers(neighbors, maxneighbors, found.sources, found.source_count);
    return status;
}
