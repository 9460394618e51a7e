/* The names and attributes of datatypes.
 * Ranks: 1 */
#include "harness.h"

static void check_name(MPI_Datatype type, const char *expected)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;

    CHECK_OK(MPI_Type_get_name(type, name, &length));
    CHECK_STRING(name, expected);
    CHECK_EQ(length, (int)strlen(expected));
}

static void names(void)
{
    MPI_Datatype type, copy;

    check_name(MPI_UNSIGNED_SHORT, "MPI_UNSIGNED_SHORT");
    check_name(MPI_2DOUBLE_PRECISION, "MPI_2DOUBLE_PRECISION");
    check_name(MPI_DATATYPE_NULL, "MPI_DATATYPE_NULL");
    MPI_Type_contiguous(2, MPI_INT, &type);
    check_name(type, "");
    CHECK_OK(MPI_Type_set_name(type, "point"));
    check_name(type, "point");
    MPI_Type_dup(type, &copy);
    check_name(copy, "");
    CHECK_OK(MPI_Type_set_name(MPI_FLOAT, "single"));
    check_name(MPI_FLOAT, "single");
    MPI_Type_free(&type);
    MPI_Type_free(&copy);
}

static int copy_next(MPI_Datatype type, int keyval, void *state, void *value, void *copy, int *keep)
{
    (void)type, (void)keyval, (void)state;
    *(char **)copy = (char *)value + 1;
    *keep = 1;
    return *(char *)value ? MPI_SUCCESS : MPI_ERR_OTHER;
}

static int count_deletion(MPI_Datatype type, int keyval, void *value, void *deletions)
{
    int bytes;

    (void)keyval, (void)value;
    ++*(int *)deletions;
    return MPI_Type_size(type, &bytes);
}

static void attributes(void)
{
    MPI_Datatype type, copy, outer, again;
    int keyval, deletions = 0, found, count;
    char text[] = "a", *value;

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_OK(MPI_Type_create_keyval(copy_next, count_deletion, &keyval, &deletions));
    MPI_Type_contiguous(2, MPI_INT, &type);
    CHECK_OK(MPI_Type_set_attr(type, keyval, text));
    CHECK_OK(MPI_Type_dup(type, &copy));
    CHECK_OK(MPI_Type_get_attr(copy, keyval, &value, &found));
    CHECK(found && value == text + 1);
    CHECK_CLASS(MPI_Type_dup(copy, &again), MPI_ERR_OTHER);
    CHECK_OK(MPI_Type_delete_attr(copy, keyval));
    CHECK_OK(MPI_Type_get_attr(copy, keyval, &value, &found));
    CHECK(!found && deletions == 1);

    MPI_Type_contiguous(2, type, &outer);
    MPI_Type_get_contents(outer, 1, 0, 1, &count, NULL, &again);
    MPI_Type_free(&again);
    CHECK_EQ(deletions, 1);
    CHECK_OK(MPI_Type_free_keyval(&keyval));
    CHECK_EQ(keyval, MPI_KEYVAL_INVALID);
    CHECK_OK(MPI_Type_free(&type));
    CHECK_EQ(deletions, 2);
    MPI_Type_free(&copy);
    MPI_Type_free(&outer);
}

TEST_MAIN(CASE(names), CASE(attributes))
