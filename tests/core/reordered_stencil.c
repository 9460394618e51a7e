/* reordered_stencil X Y Z [COPIES]: makes an open grid with each constructor and reorder = true, and prints
 * how many of its edges are between nodes. The graphs list each edge COPIES times. */
#include "harness.h"

static int dims[3], own_node;

/* The next rank along a dimension, or -1. */
static int step(int from, int dimension, int direction)
{
    int stride = dimension == 0 ? dims[1] * dims[2] : dimension == 1 ? dims[2] : 1;
    int to = from / stride % dims[dimension] + direction;

    return to >= 0 && to < dims[dimension] ? from + direction * stride : -1;
}

static int list_neighbors(int of, int copies, int *list)
{
    int count = 0;

    FOR (i, 6 * copies)
        if (step(of, i % 3, i % 2 ? 1 : -1) >= 0)
            list[count++] = step(of, i % 3, i % 2 ? 1 : -1);
    return count;
}

static void print_cut(MPI_Comm comm)
{
    int *nodes = allocate(size, sizeof *nodes), cut = 0;

    MPI_Allgather(&own_node, 1, MPI_INT, nodes, 1, MPI_INT, comm);
    FOR (from, size)
        FOR (i, 3)
            cut += step(from, i, 1) >= 0 && nodes[step(from, i, 1)] != nodes[from];
    if (rank == 0)
        printf("%d\n", cut);
    free(nodes);
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
    MPI_Comm comm;

    test_init(&argc, &argv);
    FOR (i, 3)
        dims[i] = atoi(argv[1 + i]);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    MPI_Allreduce(&rank, &own_node, 1, MPI_INT, MPI_MIN, comm);
    MPI_Comm_free(&comm);

    MPI_Cart_create(WORLD, 3, dims, (int[3]){0}, true, &comm);
    print_cut(comm);

    int copies = argc > 4 ? atoi(argv[4]) : 1, count = 0;
    int *index = allocate(size, sizeof *index), *edges = allocate((size_t)6 * copies * size, sizeof *edges);
    FOR (i, size)
        index[i] = count += list_neighbors(i, copies, edges + count);
    MPI_Graph_create(WORLD, size, index, edges, true, &comm);
    print_cut(comm);

    int *volatile unweighted = MPI_UNWEIGHTED; /* or gcc warns of reading from it */
    count = list_neighbors(rank, copies, edges);
    MPI_Dist_graph_create(WORLD, 1, &rank, &count, edges, unweighted, MPI_INFO_NULL, true, &comm);
    print_cut(comm);
    MPI_Dist_graph_create_adjacent(WORLD, count, edges, unweighted, count, edges, unweighted, MPI_INFO_NULL,
                                   true, &comm);
    print_cut(comm);
    free(index);
    free(edges);
    return MPI_Finalize();
}
