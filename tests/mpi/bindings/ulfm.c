/* The functions, error classes and attribute of ULFM, in a job where no rank dies. test_ulfm.py also runs it
 * in the other ABIs, and tests/faults has the deaths.
 * Ranks: 1 3 */
#include "harness.h"

static MPI_Comm duplicate(void)
{
    MPI_Comm comm;

    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    return comm;
}

static void classes(void)
{
    const struct {
        int class;
        const char *name;
    } all[] = {{MPIX_ERR_PROC_FAILED, "(MPIX_ERR_PROC_FAILED)"},
               {MPIX_ERR_PROC_FAILED_PENDING, "(MPIX_ERR_PROC_FAILED_PENDING)"},
               {MPIX_ERR_REVOKED, "(MPIX_ERR_REVOKED)"}};

    FOR (i, LENGTH(all)) {
        char text[MPI_MAX_ERROR_STRING];
        int length;

        CHECK_CLASS(all[i].class, all[i].class);
        MPI_Error_string(all[i].class, text, &length);
        CHECK_THAT(strstr(text, all[i].name), "%s", text);
    }
}

static void attribute(void)
{
    MPI_Comm comm = duplicate();
    int *tolerant, found;

    MPI_Comm_get_attr(WORLD, MPIX_FT, &tolerant, &found);
    CHECK(found);
    CHECK_EQ(*tolerant, (int)test_setting("TEST_EXPECTS_FT", 0));
    CHECK_CLASS(MPI_Comm_set_attr(comm, MPIX_FT, NULL), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Comm_delete_attr(comm, MPIX_FT), MPI_ERR_KEYVAL);
    MPI_Comm_free(&comm);
}

static void none_has_failed(void)
{
    MPI_Group failed, acknowledged;
    int count = -1;

    CHECK_OK(MPIX_Comm_get_failed(WORLD, &failed));
    CHECK_OK(MPIX_Comm_ack_failed(WORLD, size, &count));
    CHECK_OK(MPIX_Comm_failure_ack(WORLD));
    CHECK_OK(MPIX_Comm_failure_get_acked(WORLD, &acknowledged));
    CHECK(failed == MPI_GROUP_EMPTY && acknowledged == MPI_GROUP_EMPTY && count == 0);
    MPI_Group_free(&failed);
    MPI_Group_free(&acknowledged);
}

static void check_agreement(MPI_Comm comm)
{
    const int own = ~(1 << rank), all = ~((1 << size) - 1);
    int flag = own;
    MPI_Request request;

    CHECK_OK(MPIX_Comm_agree(comm, &flag));
    CHECK_EQ(flag, all);
    flag = own;
    CHECK_OK(MPIX_Comm_iagree(comm, &flag, &request));
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_EQ(flag, all);
}

static void check_shrinking(MPI_Comm comm)
{
    MPI_Comm made[2];
    MPI_Request request;

    CHECK_OK(MPIX_Comm_shrink(comm, &made[0]));
    CHECK_OK(MPIX_Comm_ishrink(comm, &made[1], &request));
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    FOR (i, 2) {
        int result;

        MPI_Comm_compare(WORLD, made[i], &result);
        CHECK_EQ(result, MPI_CONGRUENT);
        CHECK_OK(MPI_Barrier(made[i]));
        MPI_Comm_free(&made[i]);
    }
}

static void agree_and_shrink(void)
{
    check_agreement(WORLD);
    check_shrinking(WORLD);
}

static int handled_code;

static void note_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    handled_code = *code;
}

/* Programs compare the code itself with the class, wherever they get it. */
static void revoked(void)
{
    MPI_Comm comm = duplicate();
    MPI_Errhandler handler;
    MPI_Request request;
    MPI_Status status;
    int flag = -1;

    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    CHECK_OK(MPIX_Comm_is_revoked(comm, &flag));
    CHECK_EQ(flag, 0);
    MPI_Irecv(NULL, 0, MPI_INT, 0, 0, comm, &request);
    MPI_Barrier(WORLD);
    if (rank == 0)
        CHECK_OK(MPIX_Comm_revoke(comm));
    CHECK_EQ(MPI_Waitall(1, &request, &status), MPI_ERR_IN_STATUS);
    CHECK_EQ(status.MPI_ERROR, MPIX_ERR_REVOKED);
    CHECK_EQ(handled_code, MPIX_ERR_REVOKED);
    CHECK_OK(MPIX_Comm_is_revoked(comm, &flag));
    CHECK_EQ(flag, 1);
    CHECK_EQ(MPI_Barrier(comm), MPIX_ERR_REVOKED);
    CHECK_EQ(MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, comm), MPIX_ERR_REVOKED);
    CHECK_EQ(MPI_Recv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, comm, &status), MPIX_ERR_REVOKED);
    check_agreement(comm);
    check_shrinking(comm);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&comm);
}

static void bad_arguments(void)
{
    MPI_Comm comm = duplicate(), made;
    int count;

    CHECK_CLASS(MPIX_Comm_is_revoked(comm, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Comm_get_failed(comm, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Comm_ack_failed(comm, -1, &count), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Comm_agree(comm, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Comm_ishrink(comm, &made, NULL), MPI_ERR_ARG);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPIX_Comm_revoke(MPI_COMM_NULL), MPI_ERR_COMM);
    MPI_Comm_free(&comm);
}

TEST_MAIN(CASE(classes), CASE(attribute), CASE(none_has_failed), CASE(agree_and_shrink), CASE(revoked),
          CASE(bad_arguments))
