/* Partitioned sends and receives.
 * Ranks: 1 2 */
#include "messages.h"

static void mark_ready(MPI_Request request, int partitions, int round)
{
    if (round == 0)
        CHECK_OK(MPI_Pready_range(0, partitions - 1, request));
    for (int i = partitions; round && i-- > 0;)
        CHECK_OK(round == 1 ? MPI_Pready(i, request) : MPI_Pready_list(1, &i, request));
}

static void transfer(int sent_parts, int received_parts, int total, bool strided)
{
    int step = strided ? 2 : 1, each = total / received_parts;
    int *out = allocate(total, sizeof(int)), *in = allocate(2 * (size_t)total, sizeof(int));
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Datatype type;

    MPI_Type_create_resized(MPI_INT, 0, step * (MPI_Aint)sizeof(int), &type), MPI_Type_commit(&type);
    if (strided) {
        MPI_Psend_init_c(out, sent_parts, total / sent_parts, MPI_INT, right(), 4, WORLD, MPI_INFO_NULL,
                         &requests[0]);
        MPI_Precv_init_c(in, received_parts, each, type, left(), 4, WORLD, MPI_INFO_NULL, &requests[1]);
    } else {
        MPI_Psend_init(out, sent_parts, total / sent_parts, MPI_INT, right(), 4, WORLD, MPI_INFO_NULL,
                       &requests[0]);
        MPI_Precv_init(in, received_parts, each, type, left(), 4, WORLD, MPI_INFO_NULL, &requests[1]);
    }
    MPI_Type_free(&type);
    FOR (round, 3) {
        FOR (i, total)
            out[i] = i + round + rank;
        MPI_Startall(2, requests);
        mark_ready(requests[0], sent_parts, round);
        FOR (part, received_parts) {
            for (int arrived = 0; !arrived;)
                CHECK_OK(MPI_Parrived(requests[1], part, &arrived));
            for (int i = part * each; i < (part + 1) * each; i++)
                CHECK_EQ(in[(size_t)i * step], i + round + left());
        }
        CHECK_OK(MPI_Waitall(2, requests, statuses));
        check_status(&statuses[1], left(), 4, total * (int)sizeof(int));
    }
    MPI_Request_free(&requests[0]), MPI_Request_free(&requests[1]);
    free(out), free(in);
}

static void unlike_partitions(void)
{
    FOR (strided, 2) {
        transfer(4, 4, 48, strided);
        transfer(3, 8, 48, strided);
        transfer(12, 1, 0, strided);
        transfer(2, 3, 60000, strided);
    }
}

static void a_partition_arrives_alone(void)
{
    int out[2] = {10, 11}, in[2] = {0}, arrived = 0;
    MPI_Request requests[2];

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Psend_init(out, 2, 1, MPI_INT, right(), 0, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(in, 2, 1, MPI_INT, left(), 0, WORLD, MPI_INFO_NULL, &requests[1]);
    CHECK_CLASS(MPI_Pready(0, requests[0]), MPI_ERR_REQUEST);
    MPI_Startall(2, requests);
    CHECK_OK(MPI_Pready(1, requests[0]));
    CHECK_CLASS(MPI_Pready(1, requests[0]), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Pready(2, requests[0]), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Pready(0, requests[1]), MPI_ERR_REQUEST);
    while (!arrived)
        MPI_Parrived(requests[1], 1, &arrived);
    MPI_Parrived(requests[1], 0, &arrived);
    CHECK(!arrived && in[0] == 0 && in[1] == 11);
    MPI_Barrier(WORLD);
    MPI_Pready(0, requests[0]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK_EQ(in[0], 10);
    MPI_Request_free(&requests[0]), MPI_Request_free(&requests[1]);
}

static void empty_partitions_wait_to_be_ready(void)
{
    MPI_Request requests[2];
    int arrived = 0;

    MPI_Psend_init(NULL, 4, 0, MPI_INT, right(), 0, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(NULL, 2, 0, MPI_INT, left(), 0, WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Pready_range(1, 3, requests[0]);
    while (!arrived)
        MPI_Parrived(requests[1], 1, &arrived);
    MPI_Parrived(requests[1], 0, &arrived);
    CHECK(!arrived);
    MPI_Barrier(WORLD);
    MPI_Pready(0, requests[0]);
    CHECK_OK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    MPI_Request_free(&requests[0]), MPI_Request_free(&requests[1]);
}

TEST_MAIN(CASE(unlike_partitions), CASE(a_partition_arrives_alone), CASE(empty_partitions_wait_to_be_ready))
