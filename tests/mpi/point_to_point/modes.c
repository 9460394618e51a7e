/* Every send mode in every form, at the sizes where protocols change.
 * Ranks: 1 2 3
 * Environment: default
 * Environment: VERBENA_SHM_SINGLE_COPY=always VERBENA_SHM_EAGER_LIMIT=0
 * Environment: VERBENA_SHM_SINGLE_COPY=never VERBENA_PROGRESS_THREAD=1 */
#include "messages.h"

enum { MODES = 4, FORMS = 6 };

static void start_send(int mode, int form, const char *data, int n, int tag, MPI_Request *request)
{
    static __typeof__(MPI_Send) *const blocking[] = {MPI_Send, MPI_Ssend, MPI_Rsend, MPI_Bsend};
    static __typeof__(MPI_Send_c) *const blocking_c[] = {MPI_Send_c, MPI_Ssend_c, MPI_Rsend_c, MPI_Bsend_c};
    static __typeof__(MPI_Isend) *const later[][MODES] = {
        {MPI_Isend, MPI_Issend, MPI_Irsend, MPI_Ibsend},
        {MPI_Send_init, MPI_Ssend_init, MPI_Rsend_init, MPI_Bsend_init}};
    static __typeof__(MPI_Isend_c) *const later_c[][MODES] = {
        {MPI_Isend_c, MPI_Issend_c, MPI_Irsend_c, MPI_Ibsend_c},
        {MPI_Send_init_c, MPI_Ssend_init_c, MPI_Rsend_init_c, MPI_Bsend_init_c}};

    *request = MPI_REQUEST_NULL;
    if (form < 2)
        CHECK_OK(form ? blocking_c[mode](data, n, MPI_BYTE, right(), tag, WORLD)
                      : blocking[mode](data, n, MPI_BYTE, right(), tag, WORLD));
    else
        CHECK_OK(form % 2 ? later_c[form / 4][mode](data, n, MPI_BYTE, right(), tag, WORLD, request)
                          : later[form / 4][mode](data, n, MPI_BYTE, right(), tag, WORLD, request));
    if (form >= 4)
        CHECK_OK(MPI_Start(request));
}

static void start_receive(int form, char *data, int n, int tag, MPI_Request *request)
{
    if (form < 4) {
        CHECK_OK(form % 2 ? MPI_Irecv_c(data, n, MPI_BYTE, left(), tag, WORLD, request)
                          : MPI_Irecv(data, n, MPI_BYTE, left(), tag, WORLD, request));
        return;
    }
    CHECK_OK(form % 2 ? MPI_Recv_init_c(data, n, MPI_BYTE, left(), tag, WORLD, request)
                      : MPI_Recv_init(data, n, MPI_BYTE, left(), tag, WORLD, request));
    CHECK_OK(MPI_Startall(1, request));
}

static void pass(int mode, int form, int n)
{
    char *out = message(rank + n, n), *in = allocate(n + 1, 1);
    MPI_Request requests[2];
    MPI_Status statuses[2];

    in[n] = 99;
    start_receive(form, in, n + 1, form, &requests[0]);
    MPI_Barrier(WORLD);
    start_send(mode, form, out, n, form, &requests[1]);
    CHECK_OK(MPI_Waitall(2, requests, statuses));
    check_status(&statuses[0], left(), form, n);
    check_message(in, left() + n, n);
    CHECK_EQ(in[n], 99);
    FOR (i, 2) {
        CHECK_EQ(requests[i] != MPI_REQUEST_NULL, form >= 4);
        if (form >= 4)
            CHECK_OK(MPI_Request_free(&requests[i]));
    }
    free(out), free(in);
}

static void modes_and_forms(void)
{
    void *attached;
    int attached_size;

    CHECK_OK(MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0));
    FOR (mode, MODES)
        FOR (form, FORMS)
            pass(mode, form, (mode + form) % 2 ? 8 : 70000);
    FOR (i, LENGTH(message_sizes))
        FOR (mode, 2)
            pass(mode, i % FORMS, message_sizes[i]);
    CHECK_OK(MPI_Buffer_detach(&attached, &attached_size));
    CHECK(attached == MPI_BUFFER_AUTOMATIC);
}

static void unexpected_at_every_size(void)
{
    enum { N = LENGTH(message_sizes) };
    char *out = message(rank, LONGEST), *in = allocate(LONGEST, 1);
    MPI_Request requests[N];
    MPI_Status status;

    FOR (i, N)
        MPI_Isend(out, message_sizes[i], MPI_BYTE, right(), i, WORLD, &requests[i]);
    for (int i = N; i-- > 0;) {
        memset(in, 0, LONGEST);
        CHECK_OK(i % 2 ? MPI_Recv(in, LONGEST, MPI_BYTE, left(), i, WORLD, &status)
                       : MPI_Recv_c(in, LONGEST, MPI_BYTE, left(), i, WORLD, &status));
        check_status(&status, left(), i, message_sizes[i]);
        check_message(in, left(), message_sizes[i]);
    }
    MPI_Waitall(N, requests, MPI_STATUSES_IGNORE);
    free(out), free(in);
}

static void strided_on_either_side(void)
{
    for (int n = 3; n < 200000; n *= 40) {
        int *out = allocate(3 * (size_t)n, sizeof(int)), *in = allocate(3 * (size_t)n, sizeof(int));
        FOR (layout, 4) {
            int out_step = layout & 1 ? 3 : 1, in_step = layout & 2 ? 2 : 1;
            MPI_Datatype out_type, in_type;
            MPI_Request requests[2];
            MPI_Type_vector(n, 1, out_step, MPI_INT, &out_type), MPI_Type_commit(&out_type);
            MPI_Type_vector(n, 1, in_step, MPI_INT, &in_type), MPI_Type_commit(&in_type);
            FOR (i, 3 * n)
                out[i] = i % out_step ? -2 : i / out_step + rank, in[i] = -1;
            MPI_Isend(out, 1, out_type, right(), 0, WORLD, &requests[0]);
            MPI_Irecv(in, 1, in_type, left(), 0, WORLD, &requests[1]);
            MPI_Type_free(&out_type), MPI_Type_free(&in_type);
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
            FOR (i, 3 * n)
                CHECK_EQ(in[i], i % in_step || i / in_step >= n ? -1 : i / in_step + left());
        }
        free(out), free(in);
    }
}

static void synchronous_send_waits_for_its_receive(void)
{
    MPI_Request request;
    int done;

    MPI_Issend(NULL, 0, MPI_INT, right(), 0, WORLD, &request);
    MPI_Probe(left(), 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    CHECK(!done);
    MPI_Barrier(WORLD);
    MPI_Recv(NULL, 0, MPI_INT, left(), 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void exchange(int form, const char *out, char *in, int n, MPI_Status *status)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int to = right(), from = left();

    CHECK_OK(form == 0   ? MPI_Sendrecv(out, n, MPI_BYTE, to, 5, in, n, MPI_BYTE, from, 5, WORLD, status)
             : form == 1 ? MPI_Sendrecv_c(out, n, MPI_BYTE, to, 5, in, n, MPI_BYTE, from, 5, WORLD, status)
             : form == 2 ? MPI_Sendrecv_replace(in, n, MPI_BYTE, to, 5, from, 5, WORLD, status)
             : form == 3 ? MPI_Sendrecv_replace_c(in, n, MPI_BYTE, to, 5, from, 5, WORLD, status)
             : form == 4 ? MPI_Isendrecv(out, n, MPI_BYTE, to, 5, in, n, MPI_BYTE, from, 5, WORLD, &request)
             : form == 5 ? MPI_Isendrecv_c(out, n, MPI_BYTE, to, 5, in, n, MPI_BYTE, from, 5, WORLD, &request)
             : form == 6 ? MPI_Isendrecv_replace(in, n, MPI_BYTE, to, 5, from, 5, WORLD, &request)
                         : MPI_Isendrecv_replace_c(in, n, MPI_BYTE, to, 5, from, 5, WORLD, &request));
    if (form >= 4)
        CHECK_OK(MPI_Wait(&request, status));
}

static void send_and_receive_together(void)
{
    FOR (round, 16) {
        int n = round % 2 ? LONG : 24;
        char *out = message(rank, n), *in = message(rank, n);
        MPI_Status status;
        exchange(round / 2, out, in, n, &status);
        check_status(&status, left(), 5, n);
        check_message(in, left(), n);
        free(out), free(in);
    }
}

static void null_process(void)
{
    int value = 7;
    MPI_Status status;
    MPI_Request request;

    CHECK_OK(MPI_Bsend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD));
    CHECK_OK(MPI_Ssend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD));
    CHECK_OK(MPI_Sendrecv_replace(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_PROC_NULL, 0, WORLD, &status));
    check_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    MPI_Recv_init(&value, 1, MPI_INT, MPI_PROC_NULL, 3, WORLD, &request);
    MPI_Start(&request);
    MPI_Wait(&request, &status);
    check_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    MPI_Request_free(&request);
    CHECK_EQ(value, 7);
}

static void truncation(void)
{
    MPI_Comm comm;

    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    FOR (round, 3 * (LENGTH(message_sizes) - 1)) {
        int n = message_sizes[1 + round / 3], room = round % 3 == 0 ? 0 : round % 3 == 1 ? n / 2 : n - 1;
        char *out = message(rank, n), *in = allocate(n, 1);
        MPI_Request request;
        MPI_Status status;
        MPI_Isend(out, n, MPI_BYTE, right(), 1, comm, &request);
        CHECK_CLASS(MPI_Recv(in, room, MPI_BYTE, left(), 1, comm, &status), MPI_ERR_TRUNCATE);
        CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        check_status(&status, left(), 1, room);
        check_message(in, left(), room);
        for (int i = room; i < n; i++)
            CHECK_EQ(in[i], 0);
        free(out), free(in);
    }
    MPI_Comm_free(&comm);
}

TEST_MAIN(CASE(modes_and_forms), CASE(unexpected_at_every_size), CASE(strided_on_either_side),
          CASE(synchronous_send_waits_for_its_receive), CASE(send_and_receive_together), CASE(null_process),
          CASE(truncation))
