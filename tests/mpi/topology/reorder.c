/* Random grids and graphs with reorder = true, on communicators whose ranks are scattered over the nodes.
 * Ranks: 1 7
 * Environment: VERBENA_REORDER=yes
 */
#include "harness.h"

enum { RANKS_MAX = 64, EDGES_MAX = 4 * RANKS_MAX };

struct graph {
    int vertices, count;
    int from[EDGES_MAX], to[EDGES_MAX], weights[EDGES_MAX];
};

struct list {
    int count, ranks[EDGES_MAX], weights[EDGES_MAX];
};

static int own_node, renumberings;

static MPI_Comm shuffled_world(struct random *random)
{
    int keys[RANKS_MAX];
    MPI_Comm node, comm;

    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Allreduce(&rank, &own_node, 1, MPI_INT, MPI_MIN, node);
    MPI_Comm_free(&node);
    random_permutation(random, keys, size);
    MPI_Comm_split(WORLD, 0, random_below(random, 4) ? keys[rank] : 0, &comm);
    return comm;
}

static int cut_on(MPI_Comm comm, const struct graph *graph)
{
    int nodes[RANKS_MAX], cut = 0;

    MPI_Allgather(&own_node, 1, MPI_INT, nodes, 1, MPI_INT, comm);
    FOR (i, graph->count)
        if (graph->to[i] != MPI_PROC_NULL && nodes[graph->from[i]] != nodes[graph->to[i]])
            cut += graph->weights[i];
    return cut;
}

static void add_edge(struct graph *graph, int from, int to, int weight)
{
    graph->from[graph->count] = from;
    graph->to[graph->count] = to;
    graph->weights[graph->count++] = weight;
}

static struct list edges_at(const struct graph *graph, int vertex, bool outgoing)
{
    struct list list = {0};

    FOR (i, graph->count) {
        if ((outgoing ? graph->from : graph->to)[i] != vertex)
            continue;
        list.ranks[list.count] = (outgoing ? graph->to : graph->from)[i];
        list.weights[list.count++] = graph->weights[i];
    }
    return list;
}

static void check_sources(MPI_Comm made, const struct list *sources)
{
    int own = rank_in(made), received[EDGES_MAX];

    FOR (i, EDGES_MAX)
        received[i] = MPI_PROC_NULL;
    CHECK_OK(MPI_Neighbor_allgather(&own, 1, MPI_INT, received, 1, MPI_INT, made));
    FOR (i, sources->count)
        CHECK_EQ(received[i], sources->ranks[i]);
}

/* The first ranks are the members, rank 0 stays, and the others move only if that saves a tenth. */
static void check_order(MPI_Comm old, MPI_Comm made, const struct graph *graph)
{
    int old_cut = cut_on(old, graph), moved;

    CHECK_EQ(made != MPI_COMM_NULL, rank_in(old) < graph->vertices);
    if (made == MPI_COMM_NULL)
        return;
    CHECK_EQ(size_of(made), graph->vertices);
    CHECK_EQ(rank_in(made) == 0, rank_in(old) == 0);
    MPI_Allreduce(&(int){rank_in(made) != rank_in(old)}, &moved, 1, MPI_INT, MPI_LOR, made);
    int cut = cut_on(made, graph);
    CHECK_THAT(!moved || (cut < old_cut && 10 * cut <= 9 * old_cut), "the cut has gone from %d to %d",
               old_cut, cut);
    renumberings += moved;
}

/* A case must have seen a renumbering wherever there is room for one. */
static void check_some_were_renumbered(void)
{
    int nodes;

    MPI_Allreduce(&(int){own_node == rank}, &nodes, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &renumberings, 1, MPI_INT, MPI_MAX, WORLD);
    CHECK_EQ(renumberings > 0, nodes > 1 && nodes < size);
    renumberings = 0;
}

/* Each vertex's edges are in the order of MPI's neighbours. */
static struct graph graph_of_grid(const int *dims, const int *periods)
{
    struct graph graph = {.vertices = dims[0] * dims[1]};

    FOR (vertex, graph.vertices) {
        FOR (side, 4) {
            int i = side / 2, at[] = {vertex / dims[1], vertex % dims[1]}, next = at[i] + side % 2 * 2 - 1;

            at[i] = (next + dims[i]) % dims[i];
            add_edge(&graph, vertex, at[i] == next || periods[i] ? at[0] * dims[1] + at[1] : MPI_PROC_NULL,
                     1);
        }
    }
    return graph;
}

static void check_row(MPI_Comm grid, const int *dims)
{
    int own = rank_in(grid), members[RANKS_MAX];
    MPI_Comm row;

    CHECK_OK(MPI_Cart_sub(grid, (int[]){false, true}, &row));
    MPI_Allgather(&own, 1, MPI_INT, members, 1, MPI_INT, row);
    FOR (i, dims[1])
        CHECK_EQ(members[i], own - own % dims[1] + i);
    MPI_Comm_free(&row);
}

static void grids(void)
{
    struct random random = random_stream(0);

    FOR (round, 20) {
        MPI_Comm old = shuffled_world(&random), made;
        int dims[2] = {random_between(&random, 1, size)}, mapped;
        int periods[] = {random_below(&random, 2), random_below(&random, 2)};

        dims[1] = size / dims[0];
        struct graph graph = graph_of_grid(dims, periods);
        CHECK_OK(MPI_Cart_map(old, 2, dims, periods, &mapped));
        CHECK_OK(MPI_Cart_create(old, 2, dims, periods, true, &made));
        CHECK_EQ(mapped, made == MPI_COMM_NULL ? MPI_UNDEFINED : rank_in(made));
        check_order(old, made, &graph);
        if (made != MPI_COMM_NULL) {
            struct list neighbors = edges_at(&graph, mapped, true);

            check_sources(made, &neighbors);
            check_row(made, dims);
            MPI_Comm_free(&made);
        }
        MPI_Comm_free(&old);
    }
    check_some_were_renumbered();
}

static void graphs(void)
{
    struct random random = random_stream(0);

    FOR (round, 20) {
        MPI_Comm old = shuffled_world(&random), made;
        struct graph graph = {.vertices = random_between(&random, (size + 1) / 2, size)};
        int index[RANKS_MAX], edges[EDGES_MAX], count = 0, mapped;

        FOR (i, graph.vertices) {
            int other = random_below(&random, graph.vertices);

            add_edge(&graph, i, other, 1);
            add_edge(&graph, other, i, 1);
        }
        FOR (vertex, graph.vertices) {
            struct list list = edges_at(&graph, vertex, true);

            memcpy(edges + count, list.ranks, list.count * sizeof *edges);
            index[vertex] = count += list.count;
        }
        CHECK_OK(MPI_Graph_map(old, graph.vertices, index, edges, &mapped));
        CHECK_OK(MPI_Graph_create(old, graph.vertices, index, edges, true, &made));
        CHECK_EQ(mapped, made == MPI_COMM_NULL ? MPI_UNDEFINED : rank_in(made));
        check_order(old, made, &graph);
        if (made != MPI_COMM_NULL) {
            struct list neighbors = edges_at(&graph, mapped, true);

            check_sources(made, &neighbors);
            MPI_Comm_free(&made);
        }
        MPI_Comm_free(&old);
    }
    check_some_were_renumbered();
}

/* The process with the new rank r has the lists of the old rank r, unchanged. */
static void check_lists(MPI_Comm made, const struct graph *graph, bool weighted)
{
    struct list in = edges_at(graph, rank_in(made), false), out = edges_at(graph, rank_in(made), true);
    struct list got_in = {0}, got_out = {0};
    int flag;

    MPI_Dist_graph_neighbors_count(made, &got_in.count, &got_out.count, &flag);
    CHECK(got_in.count == in.count && got_out.count == out.count && flag == weighted);
    MPI_Dist_graph_neighbors(made, EDGES_MAX, got_in.ranks, got_in.weights, EDGES_MAX, got_out.ranks,
                             got_out.weights);
    FOR (i, in.count)
        CHECK(got_in.ranks[i] == in.ranks[i] && (!weighted || got_in.weights[i] == in.weights[i]));
    FOR (i, out.count)
        CHECK(got_out.ranks[i] == out.ranks[i] && (!weighted || got_out.weights[i] == out.weights[i]));
    check_sources(made, &in);
}

static MPI_Comm create_adjacent(MPI_Comm old, const struct graph *graph, bool weighted)
{
    struct list in = edges_at(graph, rank_in(old), false), out = edges_at(graph, rank_in(old), true);
    MPI_Comm made;

    CHECK_OK(MPI_Dist_graph_create_adjacent(old, in.count, in.ranks, weighted ? in.weights : MPI_UNWEIGHTED,
                                            out.count, out.ranks, weighted ? out.weights : MPI_UNWEIGHTED,
                                            MPI_INFO_NULL, true, &made));
    return made;
}

static MPI_Comm create_from_one_rank(MPI_Comm old, const struct graph *graph, bool weighted, int giver)
{
    int degrees[EDGES_MAX];
    MPI_Comm made;

    FOR (i, EDGES_MAX)
        degrees[i] = 1;
    CHECK_OK(MPI_Dist_graph_create(old, rank == giver ? graph->count : 0, graph->from, degrees, graph->to,
                                   weighted ? graph->weights : MPI_UNWEIGHTED, MPI_INFO_NULL, true, &made));
    return made;
}

static void distributed_graphs(void)
{
    struct random random = random_stream(0);

    FOR (round, 20) {
        MPI_Comm old = shuffled_world(&random);
        struct graph graph = {.vertices = size};
        bool adjacent = round % 2, weighted = random_below(&random, 2);

        for (int left = random_below(&random, 3 * size); left > 0; left--) {
            int from = random_below(&random, size), to = random_below(&random, size + adjacent);

            add_edge(&graph, from, to < size ? to : MPI_PROC_NULL, weighted ? random_below(&random, 100) : 1);
        }
        MPI_Comm made = adjacent ? create_adjacent(old, &graph, weighted)
                                 : create_from_one_rank(old, &graph, weighted, random_below(&random, size));
        check_order(old, made, &graph);
        check_lists(made, &graph, weighted);
        MPI_Comm_free(&made);
        MPI_Comm_free(&old);
    }
    check_some_were_renumbered();
}

/* The last rank passes reorder = false, and then an argument that is wrong. Nothing may hang. */
static void one_rank_differs(void)
{
    struct random random = random_stream(0);
    MPI_Comm old = shuffled_world(&random), made;
    int last = rank == size - 1, own = rank_in(old), wrong = size + 1, *neighbor = last ? &wrong : &own;

    CHECK_OK(MPI_Cart_create(old, 1, &size, &(int){true}, !last, &made));
    CHECK_EQ(rank_in(made), own);
    MPI_Comm_free(&made);
    MPI_Comm_set_errhandler(old, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Cart_create(old, 1, last ? &wrong : &size, &(int){true}, true, &made), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Graph_create(old, 1, &(int){1}, last ? &wrong : &(int){0}, true, &made),
                MPI_ERR_TOPOLOGY);
    CHECK_CLASS(MPI_Dist_graph_create_adjacent(old, 1, neighbor, &size, 1, neighbor, &size, MPI_INFO_NULL,
                                               true, &made),
                MPI_ERR_RANK);
    MPI_Comm_free(&old);
}

TEST_MAIN(CASE(grids), CASE(graphs), CASE(distributed_graphs), CASE(one_rank_differs))
