/* Every family of predefined operators and types, and the user's own operators, through MPI_Reduce_local.
 * Ranks: 1 */
#include <complex.h>

#include "harness.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type */
#define CHECK_REDUCES(type, datatype, op, left, right, expected)     \
    do {                                                             \
        type in[2] = {left, left}, inout[2] = {right, right};        \
        CHECK_OK(MPI_Reduce_local(in, inout, 2, datatype, op));      \
        CHECK(inout[0] == (type)(expected) && inout[1] == inout[0]); \
    } while (0)

#define CHECK_ARITHMETIC(type, datatype)                                      \
    do {                                                                      \
        CHECK_REDUCES(type, datatype, MPI_SUM, -3, 5, 2);                     \
        CHECK_REDUCES(type, datatype, MPI_PROD, -3, 5, -15);                  \
        CHECK_REDUCES(type, datatype, MPI_MIN, -3, 5, (type)-3 < 5 ? -3 : 5); \
        CHECK_REDUCES(type, datatype, MPI_MAX, -3, 5, (type)-3 < 5 ? 5 : -3); \
    } while (0)

#define CHECK_PAIRS(value_type, index_type, datatype)                                                \
    do {                                                                                             \
        struct {                                                                                     \
            value_type value;                                                                        \
            index_type index;                                                                        \
        } in[3] = {{1, 7}, {2, 1}, {5, 9}}, low[3] = {{3, 4}, {2, 6}, {5, 8}}, high[3];              \
        memcpy(high, low, sizeof low);                                                               \
        CHECK_OK(MPI_Reduce_local(in, low, 3, datatype, MPI_MINLOC));                                \
        CHECK_OK(MPI_Reduce_local(in, high, 3, datatype, MPI_MAXLOC));                               \
        CHECK(low[0].value == 1 && low[0].index == 7 && low[1].index == 1 && low[2].index == 8);     \
        CHECK(high[0].value == 3 && high[0].index == 4 && high[1].index == 1 && high[2].index == 8); \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

static void c_integers(void)
{
    CHECK_ARITHMETIC(signed char, MPI_SIGNED_CHAR);
    CHECK_ARITHMETIC(unsigned char, MPI_UNSIGNED_CHAR);
    CHECK_ARITHMETIC(short, MPI_SHORT);
    CHECK_ARITHMETIC(unsigned short, MPI_UNSIGNED_SHORT);
    CHECK_ARITHMETIC(int, MPI_INT);
    CHECK_ARITHMETIC(unsigned, MPI_UNSIGNED);
    CHECK_ARITHMETIC(long, MPI_LONG);
    CHECK_ARITHMETIC(unsigned long, MPI_UNSIGNED_LONG);
    CHECK_ARITHMETIC(long long, MPI_LONG_LONG);
    CHECK_ARITHMETIC(unsigned long long, MPI_UNSIGNED_LONG_LONG);
}

static void other_integers(void)
{
    CHECK_ARITHMETIC(MPI_Aint, MPI_AINT);
    CHECK_ARITHMETIC(MPI_Count, MPI_COUNT);
    CHECK_ARITHMETIC(MPI_Offset, MPI_OFFSET);
    CHECK_ARITHMETIC(int32_t, MPI_INTEGER);
    CHECK_ARITHMETIC(int8_t, MPI_INTEGER1);
    CHECK_ARITHMETIC(int16_t, MPI_INTEGER2);
    CHECK_ARITHMETIC(int32_t, MPI_INTEGER4);
    CHECK_ARITHMETIC(int64_t, MPI_INTEGER8);
    CHECK_ARITHMETIC(__int128, MPI_INTEGER16);
}

static void reals(void)
{
    CHECK_ARITHMETIC(float, MPI_FLOAT);
    CHECK_ARITHMETIC(double, MPI_DOUBLE);
    CHECK_ARITHMETIC(long double, MPI_LONG_DOUBLE);
    CHECK_ARITHMETIC(float, MPI_REAL);
    CHECK_ARITHMETIC(double, MPI_DOUBLE_PRECISION);
#ifdef __FLT16_MAX__
    CHECK_ARITHMETIC(_Float16, MPI_REAL2);
    CHECK_REDUCES(_Float16 _Complex, MPI_COMPLEX4, MPI_PROD, 1 + 2 * I, 3 - I, 5 + 5 * I);
#endif
#ifdef __FLT128_MAX__
    CHECK_ARITHMETIC(_Float128, MPI_REAL16);
    CHECK_REDUCES(_Float128 _Complex, MPI_COMPLEX32, MPI_PROD, 1 + 2 * I, 3 - I, 5 + 5 * I);
#endif
}

static void complex_numbers(void)
{
    CHECK_REDUCES(float complex, MPI_COMPLEX, MPI_SUM, 1 + 2 * I, 3 - I, 4 + I);
    CHECK_REDUCES(float complex, MPI_C_FLOAT_COMPLEX, MPI_PROD, 1 + 2 * I, 3 - I, 5 + 5 * I);
    CHECK_REDUCES(double complex, MPI_CXX_DOUBLE_COMPLEX, MPI_SUM, 1 + 2 * I, 3 - I, 4 + I);
    CHECK_REDUCES(double complex, MPI_DOUBLE_COMPLEX, MPI_PROD, 1 + 2 * I, 3 - I, 5 + 5 * I);
    CHECK_REDUCES(long double complex, MPI_C_LONG_DOUBLE_COMPLEX, MPI_SUM, 1 + 2 * I, 3 - I, 4 + I);
    CHECK_REDUCES(long double complex, MPI_C_LONG_DOUBLE_COMPLEX, MPI_PROD, 1 + 2 * I, 3 - I, 5 + 5 * I);
}

static void logic_and_bits(void)
{
    CHECK_REDUCES(int, MPI_INT, MPI_LAND, 2, 4, 1);
    CHECK_REDUCES(int, MPI_INT, MPI_LXOR, 2, 4, 0);
    CHECK_REDUCES(bool, MPI_C_BOOL, MPI_LOR, false, true, true);
    CHECK_REDUCES(bool, MPI_CXX_BOOL, MPI_LXOR, true, true, false);
    CHECK_REDUCES(int32_t, MPI_LOGICAL, MPI_LAND, 1, 0, 0);
    CHECK_REDUCES(int32_t, MPI_LOGICAL, MPI_LOR, -1, 0, -1);
    CHECK_REDUCES(int64_t, MPI_LOGICAL8, MPI_LXOR, 0, 1, 1);
    CHECK_REDUCES(uint8_t, MPI_BYTE, MPI_BAND, 12, 10, 8);
    CHECK_REDUCES(uint8_t, MPI_BYTE, MPI_BOR, 12, 10, 14);
    CHECK_REDUCES(uint8_t, MPI_BYTE, MPI_BXOR, 12, 10, 6);
}

static void pairs(void)
{
    CHECK_PAIRS(short, int, MPI_SHORT_INT);
    CHECK_PAIRS(int, int, MPI_2INT);
    CHECK_PAIRS(long, int, MPI_LONG_INT);
    CHECK_PAIRS(float, int, MPI_FLOAT_INT);
    CHECK_PAIRS(double, int, MPI_DOUBLE_INT);
    CHECK_PAIRS(long double, int, MPI_LONG_DOUBLE_INT);
    CHECK_PAIRS(int, int, MPI_2INTEGER);
    CHECK_PAIRS(float, float, MPI_2REAL);
    CHECK_PAIRS(double, double, MPI_2DOUBLE_PRECISION);
}

static void many_padded_pairs(void)
{
    static struct {
        double value;
        int index, padding;
    } in[1000], inout[1000];

    FOR (i, 1000) {
        in[i].value = i;
        in[i].index = in[i].padding = 1;
        inout[i].value = 999 - i;
    }
    CHECK_OK(MPI_Reduce_local(in, inout, 1000, MPI_DOUBLE_INT, MPI_MAXLOC));
    FOR (i, 1000)
        CHECK(inout[i].value == (i < 500 ? 999 - i : i) && inout[i].index == (i >= 500) && !inout[i].padding);
}

static void subtract_large(void *in, void *inout, MPI_Count *count, MPI_Datatype *type)
{
    CHECK(*type == MPI_INT);
    FOR (i, *count)
        ((int *)inout)[i] = ((int *)in)[i] - ((int *)inout)[i];
}

static void subtract(void *in, void *inout, int *count, MPI_Datatype *type)
{
    subtract_large(in, inout, &(MPI_Count){*count}, type);
}

static void users_operators(void)
{
    MPI_Op ops[2];
    int commutes;

    CHECK_OK(MPI_Op_create(subtract, 0, &ops[0]));
    CHECK_OK(MPI_Op_create_c(subtract_large, 1, &ops[1]));
    FOR (i, 2) {
        CHECK_REDUCES(int, MPI_INT, ops[i], 7, 2, 5);
        CHECK_OK(MPI_Op_commutative(ops[i], &commutes));
        CHECK_EQ(commutes, i);
        CHECK_OK(MPI_Op_free(&ops[i]));
        CHECK(ops[i] == MPI_OP_NULL);
    }
}

static void undefined_combinations_are_refused(void)
{
    MPI_Datatype mixed;
    MPI_Op predefined = MPI_SUM;
    double in[2] = {0}, inout[2] = {0};

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4}, (MPI_Datatype[]){MPI_INT, MPI_FLOAT},
                           &mixed);
    MPI_Type_commit(&mixed);
    CHECK_CLASS(MPI_Reduce_local(in, inout, 1, mixed, MPI_SUM), MPI_ERR_OP);
    CHECK_CLASS(MPI_Reduce_local(in, inout, 1, MPI_DOUBLE, MPI_BAND), MPI_ERR_OP);
    CHECK_CLASS(MPI_Reduce_local(in, inout, 1, MPI_DOUBLE, MPI_MAXLOC), MPI_ERR_OP);
    CHECK_CLASS(MPI_Reduce_local(in, inout, 1, MPI_COMPLEX, MPI_MAX), MPI_ERR_OP);
    CHECK_CLASS(MPI_Reduce_local(in, inout, 1, MPI_BYTE, MPI_SUM), MPI_ERR_OP);
    CHECK_CLASS(MPI_Reduce_local(in, inout, 1, MPI_INT, MPI_REPLACE), MPI_ERR_OP);
    CHECK_CLASS(MPI_Op_free(&predefined), MPI_ERR_OP);
    MPI_Type_free(&mixed);
}

TEST_MAIN(CASE(c_integers), CASE(other_integers), CASE(reals), CASE(complex_numbers), CASE(logic_and_bits),
          CASE(pairs), CASE(many_padded_pairs), CASE(users_operators),
          CASE(undefined_combinations_are_refused))
