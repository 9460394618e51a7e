/* Buffers for buffered sends: the process's, a communicator's and a session's.
 * Ranks: 2 */
#include "messages.h"

enum { ROOM = LONG + MPI_BSEND_OVERHEAD };
static char space[ROOM];

/* The message is too long to leave before its receive, so it holds the buffer until then. */
static void fill_buffer(MPI_Comm comm)
{
    char *out = message(rank, LONG);

    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    CHECK_OK(MPI_Bsend(out, LONG, MPI_BYTE, right(), 0, comm));
    memset(out, 0, LONG);
    CHECK_CLASS(MPI_Bsend(out, LONG, MPI_BYTE, right(), 0, comm), MPI_ERR_BUFFER);
    free(out);
}

static void drain_buffer(MPI_Comm comm, MPI_Request *flush)
{
    char *in = allocate(LONG, 1);
    int done;

    MPI_Test(flush, &done, MPI_STATUS_IGNORE);
    CHECK(!done);
    MPI_Barrier(comm);
    MPI_Recv(in, LONG, MPI_BYTE, left(), 0, comm, MPI_STATUS_IGNORE);
    check_message(in, left(), LONG);
    CHECK_OK(MPI_Wait(flush, MPI_STATUS_IGNORE));
    free(in);
}

static void of_the_process(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    FOR (large, 2) {
        MPI_Request flush;
        MPI_Count wide = 0;
        int narrow = 0;
        void *address;
        CHECK_OK(large ? MPI_Buffer_attach_c(space, ROOM) : MPI_Buffer_attach(space, ROOM));
        CHECK_CLASS(MPI_Buffer_attach(space, ROOM), MPI_ERR_BUFFER);
        fill_buffer(WORLD);
        CHECK_OK(MPI_Buffer_iflush(&flush));
        drain_buffer(WORLD, &flush);
        CHECK_OK(MPI_Buffer_flush());
        CHECK_OK(large ? MPI_Buffer_detach_c(&address, &wide) : MPI_Buffer_detach(&address, &narrow));
        CHECK(address == space && wide + narrow == ROOM);
    }
    CHECK_CLASS(MPI_Bsend(space, 1, MPI_BYTE, right(), 0, WORLD), MPI_ERR_BUFFER);
}

static void of_a_communicator(void)
{
    MPI_Comm comm;

    MPI_Comm_dup(WORLD, &comm);
    FOR (large, 2) {
        MPI_Request flush;
        MPI_Count wide = 0;
        int narrow = 0;
        void *address;
        CHECK_OK(large ? MPI_Comm_attach_buffer_c(comm, space, ROOM)
                       : MPI_Comm_attach_buffer(comm, space, ROOM));
        fill_buffer(comm);
        CHECK_OK(MPI_Comm_iflush_buffer(comm, &flush));
        drain_buffer(comm, &flush);
        CHECK_OK(MPI_Comm_flush_buffer(comm));
        CHECK_OK(large ? MPI_Comm_detach_buffer_c(comm, &address, &wide)
                       : MPI_Comm_detach_buffer(comm, &address, &narrow));
        CHECK(address == space && wide + narrow == ROOM);
    }
    MPI_Comm_free(&comm);
}

static void of_a_session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;

    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "buffered", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    FOR (large, 2) {
        MPI_Request flush;
        MPI_Count wide = 0;
        int narrow = 0;
        void *address;
        CHECK_OK(large ? MPI_Session_attach_buffer_c(session, space, ROOM)
                       : MPI_Session_attach_buffer(session, space, ROOM));
        fill_buffer(comm);
        CHECK_OK(MPI_Session_iflush_buffer(session, &flush));
        drain_buffer(comm, &flush);
        CHECK_OK(MPI_Session_flush_buffer(session));
        CHECK_OK(large ? MPI_Session_detach_buffer_c(session, &address, &wide)
                       : MPI_Session_detach_buffer(session, &address, &narrow));
        CHECK(address == space && wide + narrow == ROOM);
    }
    MPI_Comm_free(&comm), MPI_Group_free(&group), MPI_Session_finalize(&session);
}

TEST_MAIN(CASE(of_the_process), CASE(of_a_communicator), CASE(of_a_session))
