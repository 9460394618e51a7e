/* Handles as integers, and back.
 * Ranks: 1
 * Not in mpich-abi, ompi-abi: it checks the standard ABI's own rules */
#include "harness.h"

/* The integer of a predefined handle is the handle's own value, and no other handle's is below 4,096. */
#define CHECK_ROUND_TRIP(Kind, made, null)                               \
    do {                                                                 \
        CHECK(MPI_##Kind##_fromint(MPI_##Kind##_toint(made)) == (made)); \
        CHECK(MPI_##Kind##_toint(made) >= 4096);                         \
        CHECK(MPI_##Kind##_fromint(MPI_##Kind##_toint(null)) == (null)); \
        CHECK_EQ(MPI_##Kind##_toint(null), (intptr_t)(null));            \
    } while (0)

static void ignore_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
}

static void keep_second(void *first, void *second, int *count, MPI_Datatype *type)
{
    (void)first, (void)second, (void)count, (void)type;
}

static void objects(void)
{
    MPI_Errhandler handler;
    MPI_Group group;
    MPI_Info info;
    MPI_Op op;
    MPI_Session session;
    MPI_Datatype type;

    MPI_Comm_create_errhandler(ignore_error, &handler);
    MPI_Comm_group(WORLD, &group);
    MPI_Info_create(&info);
    MPI_Op_create(keep_second, 0, &op);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Type_contiguous(2, MPI_INT, &type);
    CHECK_ROUND_TRIP(Errhandler, handler, MPI_ERRHANDLER_NULL);
    CHECK_ROUND_TRIP(Group, group, MPI_GROUP_NULL);
    CHECK_ROUND_TRIP(Info, info, MPI_INFO_NULL);
    CHECK_ROUND_TRIP(Op, op, MPI_OP_NULL);
    CHECK_ROUND_TRIP(Session, session, MPI_SESSION_NULL);
    CHECK_ROUND_TRIP(Type, type, MPI_DATATYPE_NULL);
    MPI_Errhandler_free(&handler), MPI_Group_free(&group), MPI_Info_free(&info);
    MPI_Op_free(&op), MPI_Session_finalize(&session), MPI_Type_free(&type);
}

static void operations(void)
{
    MPI_Request request;
    MPI_Message message;

    MPI_Isend(NULL, 0, MPI_INT, rank, 0, WORLD, &request);
    MPI_Mprobe(rank, 0, WORLD, &message, MPI_STATUS_IGNORE);
    CHECK_ROUND_TRIP(Request, request, MPI_REQUEST_NULL);
    CHECK_ROUND_TRIP(Message, message, MPI_MESSAGE_NULL);
    CHECK_OK(MPI_Mrecv(NULL, 0, MPI_INT, &message, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

TEST_MAIN(CASE(objects), CASE(operations))
