/* Distributed graph topologies, of which each rank holds only its own edges. */
#include <limits.h>
#include <stdlib.h>

#include "mpi/bodies.h"
#include "mpi/topology/edge_routing.h"
#include "mpi/topology/graph_transfer.h"
#include "mpi/topology/reorder.h"
#include "mpi/topology/topology.h"

static vb_status check_ranks(const struct vb_comm *comm, const int *ranks, int count, const char *name)
{
    if (vb_require_array(ranks, count, name))
        return MPI_ERR_ARG;
    for (int i = 0; i < count; i++)
        if (ranks[i] < 0 || ranks[i] >= comm->size)
            return vb_fail(MPI_ERR_RANK, "%s[%d] is %d, but the communicator has %d ranks", name, i, ranks[i],
                           comm->size);
    return VB_OK;
}

static vb_status check_weights(const int *weights, int count, const char *name)
{
    if (weights == MPI_UNWEIGHTED)
        return VB_OK;
    if (count && (!weights || weights == MPI_WEIGHTS_EMPTY))
        return vb_fail(MPI_ERR_ARG, "%s is empty, but there are %d edges", name, count);
    for (int i = 0; i < count; i++)
        if (weights[i] < 0)
            return vb_fail(MPI_ERR_ARG, "%s[%d] is %d, which is negative", name, i, weights[i]);
    return VB_OK;
}

/* A rank's incoming or outgoing edges. An array that is NULL is yet to be filled in. */
struct edge_list {
    int count;
    const int *ranks, *weights;
};

static struct vb_virtual_topology *new_graph(struct edge_list in, struct edge_list out, bool weighted)
{
    struct vb_virtual_topology *graph =
        vb_virtual_topology_new(MPI_DIST_GRAPH, 2 * ((size_t)in.count + out.count));

    if (!graph)
        return NULL;
    int *storage = graph->storage;
    graph->neighbors.source_count = in.count;
    graph->neighbors.destination_count = out.count;
    graph->neighbors.sources = vb_virtual_topology_take_array(&storage, in.ranks, in.count);
    graph->neighbors.destinations = vb_virtual_topology_take_array(&storage, out.ranks, out.count);
    graph->distributed.weighted = weighted;
    graph->distributed.source_weights =
        vb_virtual_topology_take_array(&storage, weighted ? in.weights : NULL, in.count);
    graph->distributed.destination_weights =
        vb_virtual_topology_take_array(&storage, weighted ? out.weights : NULL, out.count);
    return graph;
}

static vb_status find_order(struct vb_comm *comm, const struct vb_virtual_topology *graph, int **order)
{
    struct vb_edge *edges;
    int count;
    vb_status status = vb_gather_edges(comm, graph, VB_REORDER_EDGES_MAX, &edges, &count);

    if (edges)
        status = vb_order_graph(comm, comm->size, edges, count, order);
    free(edges);
    return vb_order_bcast(comm, comm->size, status, order);
}

static struct vb_buffer lists_of(struct vb_virtual_topology *graph)
{
    size_t edges = (size_t)graph->neighbors.source_count + graph->neighbors.destination_count;

    return vb_bytes(graph->storage, 2 * edges * sizeof *graph->storage);
}

/* Collective: each process gives its lists of neighbours to the one that gets its rank, as they are. */
static vb_status move_lists(struct vb_comm *comm, const int *order, struct vb_virtual_topology **graph)
{
    int to = order[comm->rank], from = vb_order_own_rank(comm, comm->size, order);
    struct vb_virtual_topology *given = *graph, *taken = NULL;
    struct {
        int sources, destinations, weighted;
    } out = {given->neighbors.source_count, given->neighbors.destination_count, given->distributed.weighted},
      in = {0};
    vb_status status =
        vb_topology_sendrecv(comm, vb_bytes(&out, sizeof out), to, vb_bytes(&in, sizeof in), from);

    if (!status && !(taken = new_graph((struct edge_list){.count = in.sources},
                                       (struct edge_list){.count = in.destinations}, in.weighted)))
        status = VB_ERR_NO_MEMORY;
    if (!(status = vb_comm_agree_on_outcome(comm, status, NULL)) && taken)
        status = vb_topology_sendrecv(comm, lists_of(given), to, lists_of(taken), from);
    vb_virtual_topology_release(given);
    *graph = taken;
    return status;
}

/* Collective. `graph` has the edges of this process's old rank, and is taken over. */
static vb_status create(struct vb_comm *comm, struct vb_virtual_topology *graph, const struct vb_info *info,
                        bool reorder, vb_status so_far, struct vb_comm **made)
{
    int *order = NULL;
    vb_status status = vb_agree_to_reorder(comm, comm->size, so_far, &reorder);

    if (reorder && graph)
        status = find_order(comm, graph, &order);
    if (order)
        status = move_lists(comm, order, &graph);
    return vb_comm_of_first_ranks(comm, comm->size, order, graph, info, status, made);
}

/* Stencil codes list MPI_PROC_NULL for a missing neighbour, and the neighbourhood collectives skip it. */
static vb_status check_side(const struct vb_comm *comm, struct edge_list side, const char *ranks,
                            const char *weights)
{
    for (int i = 0; i < side.count; i++)
        if (side.ranks[i] != MPI_PROC_NULL && (side.ranks[i] < 0 || side.ranks[i] >= comm->size))
            return vb_fail(MPI_ERR_RANK, "%s[%d] is %d, but the communicator has %d ranks", ranks, i,
                           side.ranks[i], comm->size);
    return check_weights(side.weights, side.count, weights);
}

vb_status vb_mpi_dist_graph_create_adjacent(struct vb_comm *comm_old, int indegree, const int *sources,
                                            const int *sourceweights, int outdegree, const int *destinations,
                                            const int *destweights, struct vb_info *info, int reorder,
                                            struct vb_comm **comm_dist_graph)
{
    struct edge_list in = {indegree, sources, sourceweights}, out = {outdegree, destinations, destweights};
    struct vb_virtual_topology *graph = NULL;
    bool weighted = sourceweights != MPI_UNWEIGHTED && destweights != MPI_UNWEIGHTED;
    vb_status status = vb_comm_require_intra(comm_old);

    if (status)
        return status;
    status = check_side(comm_old, in, "sources", "sourceweights");
    if (!status)
        status = check_side(comm_old, out, "destinations", "destweights");
    if (!status && !(graph = new_graph(in, out, weighted)))
        status = VB_ERR_NO_MEMORY;
    return create(comm_old, graph, info, reorder, status, comm_dist_graph);
}

/* The edges as one rank gives them to MPI_Dist_graph_create. */
struct edges {
    int source_count;
    const int *sources, *degrees, *destinations, *weights;
};

static vb_status check_edges(const struct vb_comm *comm, const struct edges *edges)
{
    int count = 0;

    for (int i = 0; i < edges->source_count; count += edges->degrees[i++])
        if (edges->degrees[i] < 0 || edges->degrees[i] > INT_MAX - count)
            return vb_fail(MPI_ERR_ARG, "degrees[%d] is %d, which is negative or makes too many edges", i,
                           edges->degrees[i]);
    vb_status status = check_ranks(comm, edges->sources, edges->source_count, "sources");
    if (!status)
        status = check_ranks(comm, edges->destinations, count, "destinations");
    return status ? status : check_weights(edges->weights, count, "weights");
}

static void append(struct vb_half_edges *halves, int giver, struct vb_half_edge half)
{
    half.order = (uint64_t)giver << 32 | halves->count;
    halves->list[halves->count++] = half;
}

static vb_status halve_edges(const struct vb_comm *comm, const struct edges *edges,
                             struct vb_half_edges *halves)
{
    size_t count = 0;

    for (int i = 0; i < edges->source_count; i++)
        count += (size_t)edges->degrees[i];
    if (!(halves->list = calloc(2 * count + 1, sizeof *halves->list)))
        return vb_fail_no_memory("the edges of a graph");
    for (int i = 0, edge = 0; i < edges->source_count; i++) {
        for (int end = edge + edges->degrees[i]; edge < end; edge++) {
            int source = edges->sources[i], destination = edges->destinations[edge];
            int weight = edges->weights == MPI_UNWEIGHTED ? 0 : edges->weights[edge];
            append(halves, comm->rank, (struct vb_half_edge){source, true, destination, .weight = weight});
            append(halves, comm->rank, (struct vb_half_edge){destination, false, source, .weight = weight});
        }
    }
    return VB_OK;
}

static struct vb_virtual_topology *assemble(const struct vb_half_edges *halves, bool weighted)
{
    struct edge_list in = {0}, out = {0};

    for (size_t i = 0; i < halves->count; i++)
        (halves->list[i].outgoing ? &out : &in)->count++;
    struct vb_virtual_topology *graph = new_graph(in, out, weighted);
    for (size_t i = 0, sources = 0, destinations = 0; graph && i < halves->count; i++) {
        struct vb_half_edge half = halves->list[i];
        if (half.outgoing) {
            graph->neighbors.destinations[destinations] = half.neighbor;
            graph->distributed.destination_weights[destinations++] = half.weight;
        } else {
            graph->neighbors.sources[sources] = half.neighbor;
            graph->distributed.source_weights[sources++] = half.weight;
        }
    }
    return graph;
}

vb_status vb_mpi_dist_graph_create(struct vb_comm *comm_old, int n, const int *sources, const int *degrees,
                                   const int *destinations, const int *weights, struct vb_info *info,
                                   int reorder, struct vb_comm **comm_dist_graph)
{
    if (vb_comm_require_intra(comm_old))
        return MPI_ERR_COMM;
    struct edges edges = {n, sources, degrees, destinations, weights};
    struct vb_half_edges halves = {0};
    struct vb_virtual_topology *graph = NULL;
    vb_status status = check_edges(comm_old, &edges);

    if ((status = vb_comm_agree_on_outcome(comm_old, status ? status : halve_edges(comm_old, &edges, &halves),
                                           NULL))) {
        free(halves.list);
        return status;
    }
    status = vb_half_edges_route(comm_old, &halves);
    if (!status && !(graph = assemble(&halves, weights != MPI_UNWEIGHTED)))
        status = VB_ERR_NO_MEMORY;
    free(halves.list);
    return create(comm_old, graph, info, reorder, status, comm_dist_graph);
}

vb_status vb_mpi_dist_graph_neighbors_count(struct vb_comm *comm, int *indegree, int *outdegree,
                                            int *weighted)
{
    const struct vb_virtual_topology *graph;
    vb_status status = vb_comm_topology(comm, MPI_DIST_GRAPH, &graph);

    if (status)
        return status;
    *indegree = graph->neighbors.source_count;
    *outdegree = graph->neighbors.destination_count;
    *weighted = graph->distributed.weighted;
    return VB_OK;
}

static bool takes_weights(const struct vb_virtual_topology *graph, const int *weights)
{
    return graph->distributed.weighted && weights && weights != MPI_UNWEIGHTED &&
           weights != MPI_WEIGHTS_EMPTY;
}

vb_status vb_mpi_dist_graph_neighbors(struct vb_comm *comm, int maxindegree, int *sources, int *sourceweights,
                                      int maxoutdegree, int *destinations, int *destweights)
{
    const struct vb_virtual_topology *graph;
    vb_status status = vb_comm_topology(comm, MPI_DIST_GRAPH, &graph);

    if (status)
        return status;
    struct vb_neighbors neighbors = graph->neighbors;
    vb_copy_integers(sources, maxindegree, neighbors.sources, neighbors.source_count);
    vb_copy_integers(destinations, maxoutdegree, neighbors.destinations, neighbors.destination_count);
    if (takes_weights(graph, sourceweights))
        vb_copy_integers(sourceweights, maxindegree, graph->distributed.source_weights,
                         neighbors.source_count);
    if (takes_weights(graph, destweights))
        vb_copy_integers(destweights, maxoutdegree, graph->distributed.destination_weights,
                         neighbors.destination_count);
    return VB_OK;
}
