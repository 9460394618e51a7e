/* The _c forms, which take MPI_Count and MPI_Aint.
 * Ranks: 3
 * Not in lab, sanitizers: the slow case needs 4 GiB */
#include "harness.h"

enum { RANKS = 3 };

static int out[RANKS], in[RANKS];
static MPI_Comm comm;

/* Makes a call in each form, on fresh buffers, and compares the result with a rank's three ints. */
#define TRY(Name, name, expected, ...)                                                 \
    FOR (form, 3) {                                                                    \
        MPI_Request request = MPI_REQUEST_NULL;                                        \
        FOR (i, RANKS)                                                                 \
            out[i] = 10 * rank + i, in[i] = -rank;                                     \
        if (form == 0)                                                                 \
            CHECK_OK(MPI_##Name##_c(__VA_ARGS__, comm));                               \
        else if (form == 1)                                                            \
            CHECK_OK(MPI_I##name##_c(__VA_ARGS__, comm, &request));                    \
        else                                                                           \
            CHECK_OK(MPI_##Name##_init_c(__VA_ARGS__, comm, MPI_INFO_NULL, &request)); \
        finish(form, request);                                                         \
        FOR (i, RANKS)                                                                 \
            CHECK_EQ(in[i], (expected));                                               \
    }

static void finish(int form, MPI_Request request)
{
    if (form == 2)
        MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (form == 2)
        MPI_Request_free(&request);
}

static const MPI_Count ones[RANKS] = {1, 1, 1};
static const MPI_Aint forward[RANKS] = {0, 1, 2}, backward[RANKS] = {2, 1, 0}, bytes[RANKS] = {0, 4, 8};
static const MPI_Datatype types[RANKS] = {MPI_INT, MPI_INT, MPI_INT};

static void movers(void)
{
    comm = WORLD;
    TRY(Bcast, bcast, -1, in, RANKS, MPI_INT, 1)
    TRY(Gather, gather, rank == 1 ? 10 * i : -rank, out, 1, MPI_INT, in, 1, MPI_INT, 1)
    TRY(Gatherv, gatherv, rank == 1 ? 20 - 10 * i : -rank, out, 1, MPI_INT, in, ones, backward, MPI_INT, 1)
    TRY(Scatter, scatter, i ? -rank : 10 + rank, out, 1, MPI_INT, in, 1, MPI_INT, 1)
    TRY(Scatterv, scatterv, i ? -rank : 12 - rank, out, ones, backward, MPI_INT, in, 1, MPI_INT, 1)
    TRY(Allgather, allgather, 10 * i, out, 1, MPI_INT, in, 1, MPI_INT)
    TRY(Allgatherv, allgatherv, 20 - 10 * i, out, 1, MPI_INT, in, ones, backward, MPI_INT)
    TRY(Alltoall, alltoall, 10 * i + rank, out, 1, MPI_INT, in, 1, MPI_INT)
    TRY(Alltoallv, alltoallv, 20 - 10 * i + rank, out, ones, forward, MPI_INT, in, ones, backward, MPI_INT)
    TRY(Alltoallw, alltoallw, 10 * i + rank, out, ones, bytes, types, in, ones, bytes, types)
}

static void reductions(void)
{
    comm = WORLD;
    TRY(Reduce, reduce, rank == 1 ? 30 + 3 * i : -rank, out, in, RANKS, MPI_INT, MPI_SUM, 1)
    TRY(Allreduce, allreduce, 30 + 3 * i, out, in, RANKS, MPI_INT, MPI_SUM)
    TRY(Scan, scan, 10 * rank + i, out, in, RANKS, MPI_INT, MPI_MAX)
    TRY(Exscan, exscan, rank ? 10 * rank - 10 + i : 0, out, in, RANKS, MPI_INT, MPI_MAX)
    TRY(Reduce_scatter, reduce_scatter, i ? -rank : 20 + rank, out, in, ones, MPI_INT, MPI_MAX)
    TRY(Reduce_scatter_block, reduce_scatter_block, i ? -rank : 20 + rank, out, in, 1, MPI_INT, MPI_MAX)
    memcpy(in, out, sizeof in);
    CHECK_OK(MPI_Reduce_local_c(out, in, 2, MPI_INT, MPI_SUM));
    CHECK_OK(MPI_Reduce_local(out, in, 1, MPI_INT, MPI_SUM));
    FOR (i, RANKS)
        CHECK_EQ(in[i], (long long)(3 - i) * out[i]);
}

static void neighbors(void)
{
    int all[RANKS] = {0, 1, 2};
    MPI_Dist_graph_create_adjacent(WORLD, RANKS, all, all, RANKS, all, all, MPI_INFO_NULL, 0, &comm);
    TRY(Neighbor_allgather, neighbor_allgather, 10 * i, out, 1, MPI_INT, in, 1, MPI_INT)
    TRY(Neighbor_allgatherv, neighbor_allgatherv, 20 - 10 * i, out, 1, MPI_INT, in, ones, backward, MPI_INT)
    TRY(Neighbor_alltoall, neighbor_alltoall, 10 * i + rank, out, 1, MPI_INT, in, 1, MPI_INT)
    TRY(Neighbor_alltoallv, neighbor_alltoallv, 20 - 10 * i + rank, out, ones, forward, MPI_INT, in, ones,
        backward, MPI_INT)
    TRY(Neighbor_alltoallw, neighbor_alltoallw, 10 * i + rank, out, ones, bytes, types, in, ones, bytes,
        types)
    MPI_Comm_free(&comm);
}

static void more_than_an_int_counts(void)
{
    MPI_Count count = (1LL << 31) + 4099;
    unsigned char *data = rank < 2 ? allocate((size_t)count, 1) : NULL;
    MPI_Comm_split(WORLD, data ? 0 : MPI_UNDEFINED, 0, &comm);
    if (!data)
        return;
    data[count - 1] = (unsigned char)(3 + rank);
    CHECK_OK(MPI_Allreduce_c(MPI_IN_PLACE, data, count, MPI_UNSIGNED_CHAR, MPI_SUM, comm));
    CHECK_EQ(data[count - 1], 7);
    data[count - 2] = (unsigned char)(3 + rank);
    CHECK_OK(MPI_Bcast_c(data, count, MPI_BYTE, 1, comm));
    CHECK_EQ(data[count - 2], 4);
    MPI_Comm_free(&comm);
    free(data);
}

TEST_MAIN(CASE(movers), CASE(reductions), CASE(neighbors), SLOW_CASE(more_than_an_int_counts))
