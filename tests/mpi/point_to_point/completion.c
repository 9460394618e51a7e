/* Waiting, testing, cancelling and freeing requests; generalized requests; statuses.
 * Ranks: 2 */
#include "messages.h"

enum { N = 4 };

static int values[N];

/* Receives 1 and 3 can complete; 0 cannot yet, and 2 is null. */
static void post_some(MPI_Request requests[N])
{
    FOR (i, N) {
        requests[i] = MPI_REQUEST_NULL;
        values[i] = -1;
        if (i != 2)
            MPI_Irecv(&values[i], 1, MPI_INT, left(), i, WORLD, &requests[i]);
    }
    for (int i = 1; i < N; i += 2)
        MPI_Ssend(&i, 1, MPI_INT, right(), i, WORLD);
    for (int i = 1, done; i < N; i += 2 * done)
        CHECK_OK(MPI_Request_get_status(requests[i], &done, MPI_STATUS_IGNORE));
}

static void finish(MPI_Request requests[N])
{
    MPI_Status statuses[N];
    int zero = 0, done;

    CHECK_OK(MPI_Testall(N, requests, &done, statuses));
    CHECK(!done);
    MPI_Barrier(WORLD);
    MPI_Send(&zero, 1, MPI_INT, right(), 0, WORLD);
    while (!done)
        CHECK_OK(MPI_Request_get_status_all(N, requests, &done, statuses));
    CHECK(requests[0] != MPI_REQUEST_NULL);
    CHECK_OK(MPI_Testall(N, requests, &done, statuses));
    CHECK(done && requests[0] == MPI_REQUEST_NULL);
    check_status(&statuses[0], left(), 0, sizeof(int));
    check_status(&statuses[2], MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    CHECK(values[0] == 0 && values[1] == 1 && values[3] == 3);
}

static void any(void)
{
    MPI_Request requests[N];
    MPI_Status status;
    int index, flag;

    post_some(requests);
    CHECK_OK(MPI_Request_get_status_any(N, requests, &index, &flag, &status));
    CHECK(flag && index == 1 && requests[1] != MPI_REQUEST_NULL);
    CHECK_OK(MPI_Waitany(N, requests, &index, &status));
    CHECK(index == 1 && requests[1] == MPI_REQUEST_NULL && status.MPI_TAG == 1);
    CHECK_OK(MPI_Testany(N, requests, &index, &flag, &status));
    CHECK(flag && index == 3 && status.MPI_TAG == 3);
    CHECK_OK(MPI_Testany(N, requests, &index, &flag, &status));
    CHECK(!flag && index == MPI_UNDEFINED);
    finish(requests);
    CHECK_OK(MPI_Waitany(N, requests, &index, &status));
    CHECK_EQ(index, MPI_UNDEFINED);
    check_status(&status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
}

static void some(void)
{
    FOR (blocking, 2) {
        __typeof__(MPI_Waitsome) *complete = blocking ? MPI_Waitsome : MPI_Testsome;
        MPI_Request requests[N];
        MPI_Status statuses[N];
        int indices[N], count;
        post_some(requests);
        CHECK_OK(MPI_Request_get_status_some(N, requests, &count, indices, statuses));
        CHECK(count == 2 && requests[3] != MPI_REQUEST_NULL);
        CHECK_OK(complete(N, requests, &count, indices, statuses));
        CHECK(count == 2 && indices[0] == 1 && indices[1] == 3 && statuses[1].MPI_TAG == 3);
        CHECK_OK(MPI_Testsome(N, requests, &count, indices, statuses));
        CHECK_EQ(count, 0);
        finish(requests);
        CHECK_OK(complete(N, requests, &count, indices, statuses));
        CHECK_EQ(count, MPI_UNDEFINED);
    }
}

static void errors_go_in_statuses(void)
{
    int out[2] = {1, 2}, in[3][2];
    MPI_Request requests[3];
    MPI_Status statuses[3];
    MPI_Comm comm;

    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    FOR (i, 3) {
        statuses[i].MPI_ERROR = -7;
        MPI_Irecv(in[i], i == 1 ? 1 : 2, MPI_INT, left(), i, comm, &requests[i]);
        MPI_Send(out, 2, MPI_INT, right(), i, comm);
    }
    MPI_Comm_free(&comm);
    CHECK_CLASS(MPI_Waitall(3, requests, statuses), MPI_ERR_IN_STATUS);
    FOR (i, 3) {
        CHECK_EQ(statuses[i].MPI_ERROR, i == 1 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
        CHECK(requests[i] == MPI_REQUEST_NULL);
    }
}

static int handled_code, handler_calls;

static void note_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    handled_code = *code;
    handler_calls++;
}

static void a_handler_gets_the_error_in_the_status(void)
{
    MPI_Errhandler handler;
    MPI_Comm comm;

    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    FOR (call, 4) {
        int out[2] = {1, 2}, in, done, index, code;
        MPI_Request request;

        MPI_Irecv(&in, 1, MPI_INT, 0, 0, comm, &request);
        MPI_Ssend(out, 2, MPI_INT, 0, 0, comm);
        if (call == 0)
            code = MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
        else if (call == 1)
            code = MPI_Testall(1, &request, &done, MPI_STATUSES_IGNORE);
        else
            code = (call == 2 ? MPI_Waitsome : MPI_Testsome)(1, &request, &done, &index, MPI_STATUSES_IGNORE);
        CHECK_CLASS(code, MPI_ERR_IN_STATUS);
        CHECK_CLASS(handled_code, MPI_ERR_TRUNCATE);
        CHECK_EQ(handler_calls, call + 1);
    }
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&comm);
}

static void some_leaves_out_none_that_has_arrived(void)
{
    FOR (blocking, 2) {
        MPI_Request requests[3];
        int indices[3], count;

        FOR (tag, 3)
            MPI_Irecv(NULL, 0, MPI_INT, rank, tag, WORLD, &requests[tag]);
        FOR (tag, 3)
            (tag < 2 ? MPI_Ssend : MPI_Send)(NULL, 0, MPI_INT, rank, tag, WORLD);
        (blocking ? MPI_Waitsome : MPI_Testsome)(3, requests, &count, indices, MPI_STATUSES_IGNORE);
        CHECK_EQ(count, 3);
    }
}

static void only_waitall_marks_success(void)
{
    MPI_Status status = {.MPI_ERROR = -7};
    MPI_Request request;
    int done;

    MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
    CHECK_OK(MPI_Request_get_status(request, &done, &status));
    CHECK_OK(MPI_Request_get_status_all(1, &request, &done, &status));
    CHECK(done && status.MPI_ERROR == -7);
    CHECK_OK(MPI_Waitall(1, &request, &status));
    CHECK_EQ(status.MPI_ERROR, MPI_SUCCESS);
}

static void cancelling(void)
{
    char *out = message(rank, LONG), *in = allocate(LONG, 1);
    MPI_Request request, receive;
    MPI_Status status;
    int flag;

    MPI_Irecv(in, 1, MPI_BYTE, MPI_ANY_SOURCE, 1, WORLD, &request);
    CHECK_OK(MPI_Cancel(&request));
    MPI_Wait(&request, &status);
    CHECK(was_cancelled(&status));
    MPI_Barrier(WORLD); /* or the next send could match a neighbour's receive before that is cancelled */

    MPI_Issend(out, LONG, MPI_BYTE, right(), 1, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    CHECK(was_cancelled(&status));
    MPI_Barrier(WORLD);
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);

    MPI_Irecv(in, LONG, MPI_BYTE, left(), 1, WORLD, &receive);
    MPI_Barrier(WORLD);
    MPI_Issend(out, LONG, MPI_BYTE, right(), 1, WORLD, &request);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    CHECK(!was_cancelled(&status));
    check_message(in, left(), LONG);
    free(out), free(in);
}

/* However many other messages are on their way. */
static void a_send_to_oneself_is_cancelled_at_once(void)
{
    for (int others = 0; others < 150; others++) {
        MPI_Request request, earlier[150];
        MPI_Status status;
        int done;

        FOR (i, others)
            MPI_Isend(NULL, 0, MPI_BYTE, rank, 2, WORLD, &earlier[i]);
        MPI_Issend(NULL, 0, MPI_BYTE, rank, 1, WORLD, &request);
        MPI_Cancel(&request);
        MPI_Test(&request, &done, &status);
        CHECK(done && was_cancelled(&status));
        FOR (i, others)
            MPI_Recv(NULL, 0, MPI_BYTE, rank, 2, WORLD, MPI_STATUS_IGNORE);
        MPI_Waitall(others, earlier, MPI_STATUSES_IGNORE);
    }
}

static void freed_sends_still_arrive(void)
{
    char *out = message(rank, LONG), *in = allocate(LONG, 1);
    MPI_Request request;

    MPI_Isend(out, LONG, MPI_BYTE, right(), 0, WORLD, &request);
    CHECK_OK(MPI_Request_free(&request));
    CHECK(request == MPI_REQUEST_NULL);
    MPI_Recv(in, LONG, MPI_BYTE, left(), 0, WORLD, MPI_STATUS_IGNORE);
    check_message(in, left(), LONG);
    MPI_Barrier(WORLD);
    free(out), free(in);
}

static void misused_requests(void)
{
    MPI_Request request, stale;

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_SELF, &request);
    CHECK_CLASS(MPI_Start(&request), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Grequest_complete(request), MPI_ERR_REQUEST);
    stale = request;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Recv_init(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_SELF, &request);
    CHECK_CLASS(MPI_Wait(&stale, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Cancel(&request), MPI_ERR_REQUEST);
    MPI_Start(&request);
    CHECK_CLASS(MPI_Start(&request), MPI_ERR_REQUEST);
    MPI_Request_free(&request);
}

struct calls {
    int queries, frees, cancels, result;
};

static int query(void *state, MPI_Status *status)
{
    ((struct calls *)state)->queries++;
    MPI_Status_set_source(status, 5);
    MPI_Status_set_tag(status, 6);
    MPI_Status_set_elements(status, MPI_BYTE, 7);
    MPI_Status_set_cancelled(status, 1);
    return ((struct calls *)state)->result;
}

static int release(void *state)
{
    ((struct calls *)state)->frees++;
    return MPI_SUCCESS;
}

static int cancel(void *state, int complete)
{
    ((struct calls *)state)->cancels += 1 + complete;
    return MPI_SUCCESS;
}

static void generalized(void)
{
    struct calls calls = {.result = MPI_ERR_IO};
    MPI_Request request, copy;
    MPI_Status status;
    int done;

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_OK(MPI_Grequest_start(query, release, cancel, &calls, &request));
    MPI_Cancel(&request);
    MPI_Test(&request, &done, &status);
    CHECK(!done && calls.cancels == 1 && calls.queries == 0);
    CHECK_OK(MPI_Grequest_complete(request));
    CHECK_CLASS(MPI_Wait(&request, &status), MPI_ERR_IO);
    CHECK(calls.queries == 1 && calls.frees == 1 && was_cancelled(&status));
    check_status(&status, 5, 6, 7);

    MPI_Grequest_start(query, release, cancel, &calls, &request);
    copy = request;
    MPI_Request_free(&request);
    CHECK_EQ(calls.frees, 1);
    CHECK_OK(MPI_Grequest_complete(copy));
    CHECK(calls.queries == 1 && calls.frees == 2);
}

static void status_fields(void)
{
    MPI_Status status = {0};
    MPI_Count wide;
    int source, tag, error, count;

    MPI_Status_set_source(&status, 1), MPI_Status_set_tag(&status, 2),
        MPI_Status_set_error(&status, MPI_ERR_TAG);
    MPI_Status_get_source(&status, &source), MPI_Status_get_tag(&status, &tag),
        MPI_Status_get_error(&status, &error);
    CHECK(source == 1 && tag == 2 && error == MPI_ERR_TAG);
    MPI_Status_set_elements_c(&status, MPI_BYTE, (MPI_Count)6 << 32 | 2);
    MPI_Get_count_c(&status, MPI_SHORT, &wide);
    CHECK_EQ(wide, (MPI_Count)3 << 32 | 1);
    MPI_Get_count(&status, MPI_SHORT, &count);
    CHECK_EQ(count, MPI_UNDEFINED);
    MPI_Get_count_c(&status, MPI_INT, &wide);
    CHECK_EQ(wide, MPI_UNDEFINED);
}

TEST_MAIN(CASE(any), CASE(some), CASE(a_handler_gets_the_error_in_the_status),
          CASE(some_leaves_out_none_that_has_arrived), CASE(errors_go_in_statuses),
          CASE(only_waitall_marks_success), CASE(cancelling), CASE(a_send_to_oneself_is_cancelled_at_once),
          CASE(freed_sends_still_arrive), CASE(misused_requests), CASE(generalized), CASE(status_fields))
