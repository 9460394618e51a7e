/* Communicators with a topology: a ring, whose ranks the library may renumber. */
#include "stress.h"

/* The ring goes through the vertices in this order. */
struct ring {
    int size, vertices[RANKS_MAX];
};

static void find_neighbors(const struct ring *ring, int vertex, int neighbors[2])
{
    int place = 0;

    while (ring->vertices[place] != vertex)
        place++;
    neighbors[0] = ring->vertices[(place + ring->size - 1) % ring->size];
    neighbors[1] = ring->vertices[(place + 1) % ring->size];
}

/* A Cartesian ring is in the order of its ranks, which is the best already unless they are shuffled first. */
static MPI_Comm make_cartesian(const struct team *parent, struct ring *ring, bool reorder)
{
    MPI_Comm shuffled, made;

    MPI_Comm_split(parent->comm, 0, ring->vertices[parent->rank], &shuffled);
    MPI_Cart_create(adopt(shuffled, parent->comm), 1, &ring->size, (int[]){true}, reorder, &made);
    release(&shuffled);
    FOR (i, ring->size)
        ring->vertices[i] = i;
    return made;
}

static MPI_Comm make_graph(const struct team *parent, const struct ring *ring, bool reorder)
{
    int index[RANKS_MAX], edges[RANKS_MAX][2];
    MPI_Comm made;

    FOR (vertex, ring->size) {
        find_neighbors(ring, vertex, edges[vertex]);
        index[vertex] = 2 * (vertex + 1);
    }
    MPI_Graph_create(parent->comm, ring->size, index, *edges, reorder, &made);
    return made;
}

static MPI_Comm make_distributed(const struct team *parent, const struct ring *ring, bool adjacent,
                                 bool reorder)
{
    int neighbors[2], one = 1;
    MPI_Comm made;

    find_neighbors(ring, parent->rank, neighbors);
    if (adjacent)
        MPI_Dist_graph_create_adjacent(parent->comm, 1, &neighbors[0], &one, 1, &neighbors[1], &one,
                                       MPI_INFO_NULL, reorder, &made);
    else
        MPI_Dist_graph_create(parent->comm, 1, &parent->rank, &one, &neighbors[1], &one, MPI_INFO_NULL,
                              reorder, &made);
    return made;
}

/* With each constructor, the first block comes from the vertex before the one of the new rank. */
static void check_predecessor(struct thread *thread, MPI_Comm made, const struct ring *ring,
                              bool is_persistent)
{
    static const struct kind topology_kind = {.name = "topology"};
    const struct operation operation = {&topology_kind, .thread = thread};
    int rank, neighbors[2], received[2] = {-1, -1};

    MPI_Comm_rank(made, &rank);
    find_neighbors(ring, rank, neighbors);
    if (is_persistent) {
        MPI_Request request;

        MPI_Neighbor_allgather_init(&rank, 1, MPI_INT, received, 1, MPI_INT, made, MPI_INFO_NULL, &request);
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Request_free(&request);
    } else {
        MPI_Neighbor_allgather(&rank, 1, MPI_INT, received, 1, MPI_INT, made);
    }
    REQUIRE(&operation, received[0] == neighbors[0], "rank %d of a ring heard from %d, not %d", rank,
            received[0], neighbors[0]);
}

MPI_Comm make_topology(struct thread *thread, const struct team *parent, struct random *common)
{
    enum { CARTESIAN, GRAPH, DISTRIBUTED, ADJACENT, CONSTRUCTORS } kind = random_below(common, CONSTRUCTORS);
    struct ring ring = {.size = parent->size};
    bool reorder = !one_in(common, 4);
    MPI_Comm made;

    random_permutation(common, ring.vertices, ring.size);
    if (kind == CARTESIAN)
        made = make_cartesian(parent, &ring, reorder);
    else if (kind == GRAPH)
        made = make_graph(parent, &ring, reorder);
    else
        made = make_distributed(parent, &ring, kind == ADJACENT, reorder);
    check_predecessor(thread, adopt(made, parent->comm), &ring, one_in(common, 2));
    return made;
}
