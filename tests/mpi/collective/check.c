/* VERBENA_CHECK turns calls that would hang, or give wrong data, into an error at every rank.
 * Ranks: 2 5
 * Environment: VERBENA_CHECK=1 */
#include "cases.h"

static int out[8 * RANKS_MAX], in[8 * RANKS_MAX];

static bool is_odd_one(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    return rank == size - 1;
}

static void blocking(void)
{
    bool odd = is_odd_one();
    CHECK_CLASS(odd ? MPI_Barrier(WORLD) : MPI_Bcast(out, 1, MPI_INT, 0, WORLD), MPI_ERR_NOT_SAME);
    CHECK_CLASS(MPI_Bcast(out, 1, MPI_INT, odd, WORLD), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Bcast(out, odd, MPI_INT, 0, WORLD), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Reduce(out, in, 1, MPI_INT, odd ? MPI_PROD : MPI_SUM, 0, WORLD), MPI_ERR_OP);
    CHECK_CLASS(MPI_Allreduce(out, in, 1, odd ? MPI_FLOAT : MPI_INT, MPI_SUM, WORLD), MPI_ERR_TYPE);
    try_collective("allreduce", (struct trial){WORLD, BLOCKING, .count = 3});
}

static void other_forms(void)
{
    bool odd = is_odd_one();
    MPI_Request request;
    CHECK_OK(MPI_Ibcast(out, 1, MPI_INT, odd, WORLD, &request));
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Bcast_init(out, 1 + odd, MPI_INT, 0, WORLD, MPI_INFO_NULL, &request), MPI_ERR_COUNT);
    if (odd)
        CHECK_OK(MPI_Ibarrier(WORLD, &request));
    CHECK_CLASS(odd ? MPI_Wait(&request, MPI_STATUS_IGNORE) : MPI_Barrier(WORLD), MPI_ERR_NOT_SAME);
}

static void counts_for_each_rank(void)
{
    bool odd = is_odd_one();
    int counts[RANKS_MAX], places[RANKS_MAX];
    FOR (i, size)
        counts[i] = 2, places[i] = 4 * i;
    CHECK_CLASS(MPI_Gatherv(out, odd ? 0 : 2, MPI_INT, in, counts, places, MPI_INT, 0, WORLD),
                rank == 0 ? MPI_ERR_COUNT : MPI_SUCCESS);
    counts[0] += odd;
    counts[1] -= odd;
    CHECK_CLASS(MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD), MPI_ERR_COUNT);
}

/* Between the ranks below `first` and the rest. */
static MPI_Comm split_at(int first)
{
    MPI_Comm side, inter;
    MPI_Comm_split(WORLD, rank < first, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank < first ? first : 0, 1, &inter);
    MPI_Comm_free(&side);
    return inter;
}

static void between_groups(void)
{
    bool odd = is_odd_one();
    MPI_Comm inter = split_at(1);
    CHECK_CLASS(MPI_Allreduce(out, in, 1, MPI_INT, odd ? MPI_MIN : MPI_MAX, inter), MPI_ERR_OP);
    CHECK_CLASS(MPI_Scan(out, in, 1, MPI_INT, MPI_MAX, inter), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Allreduce(MPI_IN_PLACE, in, 1, MPI_INT, MPI_MAX, inter), MPI_ERR_BUFFER);
    MPI_Comm_free(&inter);
}

/* The last rank of the first group is the root. */
static void roots_between_groups(void)
{
    bool odd = is_odd_one();
    int half = size / 2, root = rank >= half ? half - 1 : rank == half - 1 ? MPI_ROOT : MPI_PROC_NULL;
    MPI_Comm inter = split_at(half);
    MPI_Request request;
    CHECK_CLASS(MPI_Bcast(out, 1, MPI_INT, rank < half ? MPI_PROC_NULL : root, inter), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Bcast(out, 1, MPI_INT, MPI_PROC_NULL, inter), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Bcast(out, 1, MPI_INT, 0, inter), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Gather(out, 1, MPI_INT, in, 1, MPI_INT, odd ? MPI_ROOT : root, inter), MPI_ERR_ROOT);
    if (half > 1) {
        CHECK_CLASS(MPI_Bcast(out, 1, MPI_INT, rank < half ? MPI_ROOT : root, inter), MPI_ERR_ROOT);
        CHECK_CLASS(MPI_Scatter(out, 1, MPI_INT, in, 1, MPI_INT, odd ? 0 : root, inter), MPI_ERR_ROOT);
        CHECK_CLASS(MPI_Bcast(out, 1, MPI_INT, rank < half ? root : 0, inter), MPI_ERR_ROOT);
    }
    CHECK_CLASS(MPI_Bcast(out, !odd, MPI_INT, root, inter), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Reduce(out, in, 1, MPI_INT, root == MPI_ROOT ? MPI_MIN : MPI_MAX, root, inter),
                MPI_ERR_OP);
    CHECK_OK(MPI_Ireduce(out, in, 1, odd ? MPI_FLOAT : MPI_INT, MPI_MAX, root, inter, &request));
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TYPE);
    /* The other arguments of a rank that passes MPI_PROC_NULL do not matter. */
    bool idle = root == MPI_PROC_NULL;
    CHECK_OK(MPI_Reduce(out, in, 1 + idle, MPI_INT, idle ? MPI_MIN : MPI_MAX, root, inter));
    MPI_Comm_free(&inter);
}

static void sizes_between_groups(void)
{
    bool odd = is_odd_one();
    int half = size / 2, others = rank < half ? size - half : half, counts[RANKS_MAX], places[RANKS_MAX];
    MPI_Comm inter = split_at(half);
    CHECK_OK(MPI_Reduce_scatter_block(out, in, others, MPI_INT, MPI_SUM, inter));
    CHECK_CLASS(MPI_Reduce_scatter_block(out, in, others, MPI_INT, odd ? MPI_MIN : MPI_SUM, inter),
                MPI_ERR_OP);
    CHECK_CLASS(MPI_Reduce_scatter_block(out, in, rank < half ? others : 0, MPI_INT, MPI_SUM, inter),
                MPI_ERR_COUNT);
    CHECK_OK(MPI_Allgather(out, 1 + (rank < half), MPI_INT, in, 1 + (rank >= half), MPI_INT, inter));
    CHECK_CLASS(MPI_Allgather(out, !odd, MPI_INT, in, 1, MPI_INT, inter),
                rank < half ? MPI_ERR_COUNT : MPI_SUCCESS);
    FOR (i, size)
        counts[i] = others, places[i] = 8 * i;
    CHECK_OK(MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, inter));
    CHECK_OK(MPI_Allgatherv(out, size - others, MPI_INT, in, counts, places, MPI_INT, inter));
    CHECK_CLASS(MPI_Allgatherv(out, odd ? 0 : size - others, MPI_INT, in, counts, places, MPI_INT, inter),
                rank < half ? MPI_ERR_COUNT : MPI_SUCCESS);
    if (half > 1) {
        counts[0] += odd, counts[1] -= odd;
        CHECK_CLASS(MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, inter), MPI_ERR_COUNT);
        CHECK_CLASS(MPI_Allgatherv(out, size - others, MPI_INT, in, counts, places, MPI_INT, inter),
                    MPI_ERR_COUNT);
    }
    MPI_Comm_free(&inter);
}

TEST_MAIN(CASE(blocking), CASE(other_forms), CASE(counts_for_each_rank), CASE(between_groups),
          CASE(roots_between_groups), CASE(sizes_between_groups))
