/* Single calls on several nodes, for test_across_nodes.py to count their connections and messages. */
#include "collective/cases.h"

enum { MANY = 128 };

static int sent[MANY * 3], received[MANY * 3], counts[MANY], displacements[MANY];

static void lay_out(int other)
{
    CHECK(size <= MANY);
    FOR (i, size) {
        counts[i] = 1 + (other + i) % 3;
        displacements[i] = 3 * i;
        FOR (k, 3)
            sent[3 * i + k] = (rank * MANY + i) * 3 + k;
    }
}

static void short_alltoallv(void)
{
    struct trial trial = {.comm = WORLD};
    lay_out(rank);
    for (; trial.form < FORMS; trial.form++) {
        EACH_START (&trial, request) {
            memset(received, 0, sizeof received);
            CALL(&trial, request, Alltoallv, alltoallv, sent, counts, displacements, MPI_INT, received,
                 counts, displacements, MPI_INT);
            FOR (i, 3 * size)
                CHECK_EQ(received[i], i % 3 < counts[i / 3] ? (i / 3 * MANY + rank) * 3 + i % 3 : 0);
        }
    }
}

static void short_gatherv_and_scatterv(void)
{
    lay_out(0);
    MPI_Gatherv(sent, counts[rank], MPI_INT, received, counts, displacements, MPI_INT, 0, WORLD);
    FOR (i, rank == 0 ? 3 * size : 0)
        CHECK_EQ(received[i], i % 3 < counts[i / 3] ? i / 3 * MANY * 3 + i % 3 : 0);
    MPI_Scatterv(sent, counts, displacements, MPI_INT, received, counts[rank], MPI_INT, 0, WORLD);
    FOR (k, counts[rank])
        CHECK_EQ(received[k], 3 * rank + k);
}

/* Every rank is the neighbour of every other. */
static void dense_neighbors(void)
{
    int neighbors[MANY], weights[MANY] = {0};
    struct trial trial = {.form = PERSISTENT};
    lay_out(0);
    FOR (i, size)
        neighbors[i] = i;
    MPI_Dist_graph_create_adjacent(WORLD, size, neighbors, weights, size, neighbors, weights, MPI_INFO_NULL,
                                   0, &trial.comm);
    EACH_START (&trial, request) {
        memset(received, 0, sizeof received);
        CALL(&trial, request, Neighbor_alltoall, neighbor_alltoall, sent, 3, MPI_INT, received, 3, MPI_INT);
        FOR (i, 3 * size)
            CHECK_EQ(received[i], (i / 3 * MANY + rank) * 3 + i % 3);
    }
    MPI_Comm_free(&trial.comm);
}

static MPI_Comm between(int low)
{
    MPI_Comm side, inter;
    MPI_Comm_split(WORLD, rank < low, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank < low ? low : 0, 1, &inter);
    MPI_Comm_free(&side);
    return inter;
}

static void long_calls_between_groups(void)
{
    static const char *const names[] = {"bcast",          "reduce",    "allreduce", "reduce_scatter_block",
                                        "reduce_scatter", "allgather", "allgatherv"};
    struct random random = random_stream(0);
    for (int low = 1; low <= size / 2; low += 2) {
        MPI_Comm inter = between(low);
        FOR (i, LENGTH(names))
            try_thoroughly(names[i], inter, (rank < low) == i % 2, (int[]){3, 5463, 33003}, 3, &random);
        MPI_Comm_free(&inter);
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI_User_function */
static void add_ints(void *in, void *inout, int *length, MPI_Datatype *type)
{
    int bytes;
    MPI_Type_size(*type, &bytes);
    FOR (i, *length * bytes / (int)sizeof(int))
        ((int *)inout)[i] += ((int *)in)[i];
}

/* The two groups need only agree on the type signature. */
static void groups_with_different_datatypes(void)
{
    enum { INTS = 3 * 6 * 5003 };
    static int operands[INTS], sums[INTS];
    int low = size / 2, per_element = rank < low ? 1 : 3, others = rank < low ? size - low : low;
    int count = INTS / per_element, block = INTS / (size - others), first = rank < low ? rank : rank - low;
    MPI_Comm inter = between(low);
    MPI_Datatype type;
    MPI_Op op;
    MPI_Type_contiguous(per_element, MPI_INT, &type), MPI_Type_commit(&type);
    MPI_Op_create(add_ints, true, &op);
    FOR (i, INTS)
        operands[i] = i;
    MPI_Allreduce(operands, sums, count, type, op, inter);
    FOR (i, INTS)
        CHECK_EQ(sums[i], others * i);
    MPI_Reduce_scatter_block(operands, sums, block / per_element, type, op, inter);
    FOR (i, block)
        CHECK_EQ(sums[i], others * (first * block + i));
    FOR (side, 2) {
        bool receives = (rank < low) == side;
        memset(sums, 0, sizeof sums);
        MPI_Reduce(operands, sums, count, type, op,
                   !receives    ? 0
                   : first == 0 ? MPI_ROOT
                                : MPI_PROC_NULL,
                   inter);
        FOR (i, receives && first == 0 ? INTS : 0)
            CHECK_EQ(sums[i], others * i);
    }
    MPI_Op_free(&op), MPI_Type_free(&type), MPI_Comm_free(&inter);
}

static void rooted_calls(void)
{
    static const char *const names[] = {"bcast", "reduce", "gather", "scatterv"};
    struct random random = random_stream(0);
    FOR (i, LENGTH(names))
        try_thoroughly(names[i], WORLD, 0, (int[]){3, 30003}, 2, &random);
}

static void one_bcast(void)
{
    int value = rank == 0 ? 7 : 0;
    MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
    CHECK_EQ(value, 7);
}

TEST_MAIN(CASE(short_alltoallv), CASE(short_gatherv_and_scatterv), CASE(dense_neighbors),
          CASE(long_calls_between_groups), CASE(groups_with_different_datatypes), CASE(rooted_calls),
          CASE(one_bcast))
