/* Which error handler is called, with what, and the classes, codes and strings.
 * Ranks: 2
 * Not in lab: all of it is local
 */
#include "harness.h"

static struct {
    MPI_Comm comm;
    int code, calls;
} seen;

/* NOLINTNEXTLINE(readability-non-const-parameter): the standard's signature */
static void note(MPI_Comm *comm, int *code, ...)
{
    seen.comm = *comm, seen.code = *code, seen.calls++;
    CHECK(size_of(*comm) > 0);
}

static void check_seen(MPI_Comm comm, int code)
{
    CHECK(seen.comm == comm), CHECK_EQ(seen.code, code), CHECK_EQ(seen.calls, 1);
    seen.calls = 0;
}

static const char *text_of(int code)
{
    static char text[MPI_MAX_ERROR_STRING];
    int length;
    CHECK_OK(MPI_Error_string(code, text, &length)), CHECK_EQ(length, (int)strlen(text));
    return text;
}

static void choice_of_handler(void)
{
    MPI_Errhandler handler, got;
    MPI_Comm child;
    int out;
    MPI_Comm_get_errhandler(WORLD, &got), CHECK(got == MPI_ERRORS_ARE_FATAL), MPI_Errhandler_free(&got);
    CHECK_OK(MPI_Comm_create_errhandler(note, &handler));
    CHECK_OK(MPI_Comm_set_errhandler(WORLD, handler));
    MPI_Errhandler_free(&handler), CHECK(handler == MPI_ERRHANDLER_NULL);
    MPI_Comm_split(WORLD, 0, 0, &child);
    CHECK_EQ(MPI_Send(&out, 0, MPI_INT, size, 0, child), MPI_ERR_RANK), check_seen(child, MPI_ERR_RANK);
    CHECK_OK(MPI_Comm_call_errhandler(child, MPI_ERR_IO)), check_seen(child, MPI_ERR_IO);

    /* Without an object it is MPI_COMM_SELF's, once that has been given one. */
    MPI_Group_size(MPI_GROUP_NULL, &out), check_seen(WORLD, MPI_ERR_GROUP);
    MPI_Comm_get_errhandler(child, &handler), MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Group_size(MPI_GROUP_NULL, &out), check_seen(MPI_COMM_SELF, MPI_ERR_GROUP);
    MPI_Comm_size(MPI_COMM_NULL, &out), check_seen(MPI_COMM_SELF, MPI_ERR_COMM);
    MPI_Errhandler_free(&handler), MPI_Comm_free(&child);
}

static void strings_name_the_cause(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN),
        MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
#ifdef MPI_ABI_VERSION
    const int last = MPI_ERR_ABI;
#else /* the classes of other ABIs have gaps after this one */
    const int last = MPI_ERR_RMA_SYNC;
#endif
    for (int code = MPI_SUCCESS; code <= last; code++)
        CHECK(class_of(code) == code && strstr(text_of(code), "(MPI_"));
    int code = MPI_Send(&rank, 1, MPI_INT, 4321, 0, WORLD);
    CHECK(strstr(text_of(code), "MPI_Send: dest is 4321") && strstr(text_of(code), "MPI_ERR_RANK"));
    CHECK(!strstr(text_of(MPI_ERR_TAG), "4321"));
    CHECK_EQ(MPI_Error_class(-3, &code), MPI_ERR_ARG);
}

static int last_used_code(void)
{
    int *value, found;
    MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &value, &found), CHECK(found);
    return *value;
}

static void the_programs_own(void)
{
    int class, codes[40], other;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_OK(MPI_Add_error_class(&class));
    CHECK(class > MPI_ERR_LASTCODE && last_used_code() >= class && class_of(class) == class);
    FOR (i, LENGTH(codes))
        CHECK_OK(MPI_Add_error_code(i ? class : MPI_ERR_IO, &codes[i]));
    CHECK(class_of(codes[0]) == MPI_ERR_IO && class_of(codes[39]) == class);
    CHECK_STRING(text_of(codes[1]), "");
    MPI_Add_error_string(codes[1], "first"), MPI_Add_error_string(codes[1], "100%s");
    CHECK_STRING(text_of(codes[1]), "100%s");

    CHECK_CLASS(MPI_Add_error_string(MPI_ERR_IO, "mine"), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Add_error_code(codes[1], &other), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Remove_error_class(class), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Remove_error_code(codes[1]), MPI_ERR_ARG);
    CHECK_OK(MPI_Remove_error_string(codes[1])), CHECK_STRING(text_of(codes[1]), "");
    FOR (i, LENGTH(codes))
        CHECK_OK(MPI_Remove_error_code(codes[i]));
    CHECK_OK(MPI_Remove_error_class(class));
    CHECK_EQ(last_used_code(), MPI_ERR_LASTCODE), CHECK_EQ(MPI_Error_class(class, &other), MPI_ERR_ARG);
}

TEST_MAIN(CASE(choice_of_handler), CASE(strings_name_the_cause), CASE(the_programs_own))
