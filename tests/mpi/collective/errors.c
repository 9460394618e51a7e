/* Bad arguments, and ranks that disagree on a length: an error, and a communicator that still works.
 * Ranks: 2 5 */
#include "cases.h"

static int out[4 * RANKS_MAX], in[4 * RANKS_MAX];

static void still_works(void)
{
    try_collective("allreduce", (struct trial){WORLD, BLOCKING, .count = 3});
}

static void bad_arguments(void)
{
    int counts[RANKS_MAX], places[RANKS_MAX];
    MPI_Datatype types[RANKS_MAX], loose;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Type_contiguous(2, MPI_INT, &loose);
    FOR (i, size)
        counts[i] = 1, places[i] = i, types[i] = i == 1 ? MPI_DATATYPE_NULL : MPI_BYTE;
    CHECK_CLASS(MPI_Bcast(out, 1, MPI_INT, size, WORLD), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Bcast(out, 1, MPI_INT, MPI_ROOT, WORLD), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Bcast(out, -1, MPI_INT, 0, WORLD), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Bcast(NULL, 1, MPI_INT, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Bcast(out, 1, loose, 0, WORLD), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Reduce(out, in, 1, MPI_DATATYPE_NULL, MPI_SUM, 0, WORLD), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Reduce(out, in, 1, MPI_INT, MPI_OP_NULL, 0, WORLD), MPI_ERR_OP);
    CHECK_CLASS(MPI_Reduce(MPI_IN_PLACE, in, 1, MPI_INT, MPI_SUM, !rank, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Allreduce(out, in, 1, MPI_FLOAT, MPI_BAND, WORLD), MPI_ERR_OP);
    CHECK_CLASS(MPI_Allreduce(out, in, 1, MPI_INT, MPI_REPLACE, WORLD), MPI_ERR_OP);
    CHECK_CLASS(MPI_Allreduce(out, out, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Allreduce(out, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Exscan(out, out, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Allgather(&in[rank], 1, MPI_INT, in, 1, MPI_INT, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Alltoall_c(out, INT64_MAX / 2 + 1, MPI_BYTE, in, 1, MPI_BYTE, WORLD), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Alltoallv(out, NULL, places, MPI_INT, in, counts, places, MPI_INT, WORLD), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Alltoallw(out, counts, places, types, in, counts, places, types, WORLD), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, WORLD), MPI_ERR_TOPOLOGY);
    CHECK_CLASS(MPI_Reduce_local(out, out, 1, MPI_INT, MPI_SUM), MPI_ERR_BUFFER);
    counts[size - 1] = -1;
    CHECK_CLASS(MPI_Allgatherv(out, 1, MPI_INT, in, counts, places, MPI_INT, WORLD), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD), MPI_ERR_COUNT);
    MPI_Type_free(&loose);
    still_works();
}

/* Every rank that gets wrong data learns of it, however far down the tree, and nothing overflows. */
static void lengths_that_differ(void)
{
    MPI_Request request;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    FOR (round, 3) {
        in[2] = GAP;
        CHECK_EQ(MPI_Bcast(rank ? in : out, rank ? 2 : 3, MPI_INT, 0, WORLD) != MPI_SUCCESS, rank != 0);
        CHECK_EQ(in[2], GAP);
        CHECK_OK(MPI_Ibcast(in, rank ? 3 : 2, MPI_INT, 0, WORLD, &request));
        CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), rank ? MPI_ERR_COUNT : MPI_SUCCESS);
        CHECK(MPI_Allreduce(out, in, rank ? 2 : 3, MPI_INT, MPI_SUM, WORLD) != MPI_SUCCESS);
        CHECK_CLASS(MPI_Gather(out, rank ? 1 : 2, MPI_INT, in, 1, MPI_INT, 0, WORLD),
                    rank ? MPI_SUCCESS : MPI_ERR_TRUNCATE);
        still_works();
    }
}

static void varied_blocks_may_be_short_but_not_long(void)
{
    int ones[RANKS_MAX], twos[RANKS_MAX], places[RANKS_MAX];
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    FOR (i, size)
        ones[i] = 1, twos[i] = 2, places[i] = 2 * i, out[2 * i] = rank, in[2 * i + 1] = GAP;
    CHECK_OK(MPI_Alltoallv(out, ones, places, MPI_INT, in, twos, places, MPI_INT, WORLD));
    CHECK_CLASS(MPI_Alltoallv(out, twos, places, MPI_INT, in, ones, places, MPI_INT, WORLD),
                MPI_ERR_TRUNCATE);
    FOR (i, size)
        CHECK(in[2 * i] == i && in[2 * i + 1] == GAP);
}

static void hints_must_agree(void)
{
    MPI_Info info;
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Info_create(&info);
    MPI_Info_set(info, "verbena_coll_allreduce", rank == 1 ? "ring" : "knomial");
    CHECK_CLASS(MPI_Comm_set_info(comm, info), MPI_ERR_NOT_SAME);
    try_collective("allreduce", (struct trial){comm, BLOCKING, .count = 30});
    MPI_Info_free(&info);
    MPI_Comm_free(&comm);
}

TEST_MAIN(CASE(bad_arguments), CASE(lengths_that_differ), CASE(varied_blocks_may_be_short_but_not_long),
          CASE(hints_must_agree))
