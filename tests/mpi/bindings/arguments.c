/* Every kind of parameter refuses a bad value with the standard's class, and leaves the library usable.
 * Ranks: 2 */
#include <limits.h>

#include "harness.h"

static int datum;

static void return_errors(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

static void integers(void)
{
    return_errors();
    CHECK_CLASS(MPI_Send(&datum, -1, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Send_c(&datum, INT64_MIN, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Send_c(&datum, INT64_MAX / 2, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Send(&datum, 1, MPI_INT, size, 0, WORLD), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Send(&datum, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Send(&datum, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD), MPI_ERR_TAG);
    CHECK_CLASS(MPI_Bcast(&datum, 1, MPI_INT, MPI_ROOT, WORLD), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Bcast(&datum, 1, MPI_INT, size, WORLD), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Waitall(-1, NULL, MPI_STATUSES_IGNORE), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Dims_create(4, -1, &datum), MPI_ERR_DIMS);

    /* No other negative number may pass for a wildcard, whatever values the ABI gives to those. */
    for (int value = -6; value < 0; value++) {
        int flag;
        if (value != MPI_ANY_SOURCE && value != MPI_PROC_NULL)
            CHECK_CLASS(MPI_Iprobe(value, 0, WORLD, &flag, MPI_STATUS_IGNORE), MPI_ERR_RANK);
        if (value != MPI_ANY_TAG)
            CHECK_CLASS(MPI_Iprobe(0, value, WORLD, &flag, MPI_STATUS_IGNORE), MPI_ERR_TAG);
    }
}

static void pointers(void)
{
    return_errors();
    CHECK_CLASS(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Send(MPI_IN_PLACE, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_OK(MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD));
    CHECK_OK(MPI_Send(NULL, 0, MPI_DATATYPE_NULL, MPI_PROC_NULL, 0, WORLD));
    CHECK_CLASS(MPI_Comm_rank(WORLD, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Irecv(&datum, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Wait(NULL, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Waitall(1, NULL, MPI_STATUSES_IGNORE), MPI_ERR_ARG);
    CHECK_OK(MPI_Waitall(0, NULL, MPI_STATUSES_IGNORE));
    CHECK_CLASS(MPI_Get_count(MPI_STATUS_IGNORE, MPI_INT, &datum), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Comm_set_name(WORLD, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Op_create(NULL, 1, &(MPI_Op){MPI_OP_NULL}), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Initialized(NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Info_create(NULL), MPI_ERR_ARG);
}

static void handles(void)
{
    MPI_Comm comm, stale;
    MPI_Datatype type;

    return_errors();
    MPI_Comm_dup(WORLD, &comm);
    stale = comm;
    CHECK(MPI_Comm_f2c(MPI_Comm_c2f(comm)) == comm);
    MPI_Comm_free(&comm);
    CHECK(comm == MPI_COMM_NULL);
    CHECK_CLASS(MPI_Barrier(stale), MPI_ERR_COMM);
    MPI_Comm_dup(WORLD, &comm); /* takes the freed one's place */
    CHECK_CLASS(MPI_Barrier(stale), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Barrier(MPI_COMM_NULL), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Barrier((MPI_Comm)MPI_INT), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Send(&datum, 1, (MPI_Datatype)comm, 0, 0, WORLD), MPI_ERR_TYPE);
    MPI_Comm_free(&comm);

    MPI_Type_contiguous(1, MPI_INT, &type);
    CHECK_CLASS(MPI_Send(&datum, 0, type, 0, 0, WORLD), MPI_ERR_TYPE);
    CHECK_OK(MPI_Type_size(type, &datum));
    MPI_Type_free(&type);
    CHECK_CLASS(MPI_Type_size(type, &datum), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Group_size(MPI_GROUP_NULL, &datum), MPI_ERR_GROUP);
    CHECK_CLASS(MPI_Info_get_nkeys(MPI_INFO_NULL, &datum), MPI_ERR_INFO);
    CHECK_CLASS(MPI_Op_commutative(MPI_OP_NULL, &datum), MPI_ERR_OP);
    CHECK_CLASS(MPI_Start(&(MPI_Request){MPI_REQUEST_NULL}), MPI_ERR_REQUEST);
}

static void random_handles(void)
{
    struct random random = random_stream(0);

    return_errors();
    FOR (i, 10000) {
        MPI_Comm garbage = (MPI_Comm)(intptr_t)(random_bits(&random) >> random_below(&random, 64));
#ifdef OPEN_MPI /* where a handle that could be an address is read through */
        garbage = (MPI_Comm)((intptr_t)garbage | INTPTR_MIN | 1 << 19);
#endif
        if (garbage != WORLD && garbage != MPI_COMM_SELF)
            CHECK_CLASS(MPI_Comm_size(garbage, &datum), MPI_ERR_COMM);
    }
}

/* The lengths lie on both sides of what fits the stack. A bad element leaves every request as it was. */
static void request_arrays(void)
{
    return_errors();
    for (int count = 2; count <= 1024; count *= 2) {
        MPI_Request *requests = allocate(count + 1, sizeof *requests);
        MPI_Status *statuses = allocate(count + 1, sizeof *statuses);

        FOR (i, count / 2) {
            MPI_Irecv(NULL, 0, MPI_INT, 0, i, MPI_COMM_SELF, &requests[i]);
            MPI_Isend(NULL, 0, MPI_INT, 0, i, MPI_COMM_SELF, &requests[count - 1 - i]);
        }
        requests[count] = (MPI_Request)WORLD;
        CHECK_CLASS(MPI_Waitall(count + 1, requests, statuses), MPI_ERR_REQUEST);
        requests[count] = MPI_REQUEST_NULL;
        CHECK_OK(MPI_Waitall(count + 1, requests, statuses));
        FOR (i, count)
            CHECK(requests[i] == MPI_REQUEST_NULL);
        FOR (i, count / 2)
            CHECK_EQ(statuses[i].MPI_TAG, i);
        CHECK_EQ(statuses[count].MPI_TAG, MPI_ANY_TAG);
        CHECK_EQ(statuses[count].MPI_SOURCE, MPI_ANY_SOURCE);
        free(requests);
        free(statuses);
    }
}

static void counts_too_large_for_int(void)
{
    MPI_Datatype type;
    MPI_Count wide;

    MPI_Type_contiguous(INT_MAX, MPI_SHORT, &type);
    MPI_Type_size(type, &datum);
    MPI_Type_size_c(type, &wide);
    CHECK_EQ(datum, MPI_UNDEFINED);
    CHECK_EQ(wide, 2LL * INT_MAX);
    MPI_Type_free(&type);
}

static MPI_Comm heard_on;
static int heard_code;

static void listen(MPI_Comm *comm, int *code, ...) /* NOLINT(readability-non-const-parameter) */
{
    heard_on = *comm;
    heard_code = *code;
}

static void whose_handler(void)
{
    MPI_Errhandler handler;
    MPI_Comm comm;

    MPI_Comm_create_errhandler(listen, &handler);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Send(&datum, 1, MPI_DATATYPE_NULL, 0, 0, comm);
    CHECK(heard_on == comm);
    CHECK_CLASS(heard_code, MPI_ERR_TYPE);
    MPI_Send(&datum, 1, MPI_INT, 0, 0, MPI_COMM_NULL);
    CHECK(heard_on == MPI_COMM_SELF);
    CHECK_CLASS(heard_code, MPI_ERR_COMM);
    MPI_Comm_free(&comm);
    MPI_Errhandler_free(&handler);
}

TEST_MAIN(CASE(integers), CASE(pointers), CASE(handles), CASE(random_handles), CASE(request_arrays),
          CASE(counts_too_large_for_int), CASE(whose_handler))
