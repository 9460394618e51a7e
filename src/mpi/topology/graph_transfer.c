/* Gathers edges along a binomial tree, in which rank r's children are r + 1, r + 2, r + 4 and so on, below
 * r's lowest bit. The counts go first, so that no edge is sent if there are too many. */
#include "mpi/topology/graph_transfer.h"

#include <stdlib.h>

#include "core/p2p/coll_message.h"
#include "mpi/communicator/leader_exchange.h"

enum { CHILDREN_MAX = 31 };

struct subtree {
    int parent, children;
    uint64_t edges, edges_of_child[CHILDREN_MAX];
};

vb_status vb_topology_sendrecv(struct vb_comm *comm, struct vb_buffer out, int destination,
                               struct vb_buffer in, int source)
{
    struct vb_header key =
        vb_coll_message_key(comm->team.context + VB_CONTEXT_CONSTRUCTION, 0, VB_FOR_REORDERING);
    struct vb_transfer send, receive;
    vb_status received = VB_OK, sent = VB_OK;

    vb_transfer_init(&send, out, NULL);
    vb_transfer_init(&receive, in, NULL);
    if (source != MPI_PROC_NULL)
        vb_coll_message_receive(&receive, vb_group_peer(comm->team.group, source), key);
    if (destination != MPI_PROC_NULL) {
        vb_coll_message_send(&send, vb_group_peer(comm->team.group, destination), key);
        sent = vb_wait(vb_default_worker(), &send.completion);
    }
    if (source != MPI_PROC_NULL)
        received = vb_wait(vb_default_worker(), &receive.completion);
    if (sent)
        return vb_fail(sent, "cannot send a graph's edges to rank %d", destination);
    return received ? vb_fail(received, "cannot receive a graph's edges from rank %d", source) : VB_OK;
}

static vb_status send_to(struct vb_comm *comm, int rank, const void *data, size_t length)
{
    return vb_topology_sendrecv(comm, vb_bytes(data, length), rank, vb_bytes(NULL, 0), MPI_PROC_NULL);
}

static vb_status receive_from(struct vb_comm *comm, int rank, void *data, size_t length)
{
    return vb_topology_sendrecv(comm, vb_bytes(NULL, 0), MPI_PROC_NULL, vb_bytes(data, length), rank);
}

static vb_status count_edges(struct vb_comm *comm, int own, struct subtree *tree)
{
    vb_status status = VB_OK;

    *tree = (struct subtree){comm->rank ? comm->rank & (comm->rank - 1) : MPI_PROC_NULL, .edges = own};
    for (int64_t bit = 1; !(comm->rank & bit) && comm->rank + bit < comm->size && !status; bit *= 2) {
        uint64_t *edges = &tree->edges_of_child[tree->children++];

        status = receive_from(comm, (int)(comm->rank + bit), edges, sizeof *edges);
        tree->edges += *edges;
    }
    return status ? status : send_to(comm, tree->parent, &tree->edges, sizeof tree->edges);
}

/* An edge to MPI_PROC_NULL is listed as a loop, which no partition cuts. */
static void list_own_edges(int rank, const struct vb_virtual_topology *graph, struct vb_edge *edges)
{
    for (int i = 0; i < graph->neighbors.destination_count; i++) {
        int to = graph->neighbors.destinations[i];
        int weight = graph->distributed.weighted ? graph->distributed.destination_weights[i] : 1;

        edges[i] = (struct vb_edge){rank, to == MPI_PROC_NULL ? rank : to, weight};
    }
}

static vb_status pass_edges_up(struct vb_comm *comm, const struct vb_virtual_topology *graph,
                               const struct subtree *tree, struct vb_edge *edges)
{
    struct vb_edge *next = edges + graph->neighbors.destination_count;
    vb_status status = VB_OK;

    list_own_edges(comm->rank, graph, edges);
    for (int child = 0; child < tree->children && !status; next += tree->edges_of_child[child++])
        status =
            receive_from(comm, comm->rank + (1 << child), next, tree->edges_of_child[child] * sizeof *next);
    return status ? status : send_to(comm, tree->parent, edges, tree->edges * sizeof *edges);
}

vb_status vb_gather_edges(struct vb_comm *comm, const struct vb_virtual_topology *graph, int limit,
                          struct vb_edge **edges, int *count)
{
    struct subtree tree;
    struct vb_edge *list = NULL;
    vb_status status = count_edges(comm, graph->neighbors.destination_count, &tree);
    uint64_t total = tree.edges;

    if (!status && total <= (uint64_t)limit && !(list = malloc((tree.edges + 1) * sizeof *list)))
        status = vb_fail_no_memory("the edges of a graph");
    status = vb_comm_agree_on_outcome(comm, status, &total);
    bool gathers = list && !status && total <= (uint64_t)limit;
    if (gathers)
        status = pass_edges_up(comm, graph, &tree, list);
    *edges = gathers && !status && comm->rank == 0 ? list : NULL;
    *count = *edges ? (int)total : 0;
    if (!*edges)
        free(list);
    return status;
}
