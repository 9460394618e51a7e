/* Every constructor, in both forms: what it selects from memory, its bounds, and the call that it remembers.
 * Ranks: 1 */
#include "harness.h"

#define INTS(...) ((const int[]){__VA_ARGS__})
#define AINTS(...) ((const MPI_Aint[]){__VA_ARGS__})
#define COUNTS(...) ((const MPI_Count[]){__VA_ARGS__})

static void append(char *text, long long value)
{
    sprintf(text + strlen(text), "%s%lld", *text && text[strlen(text) - 1] != '|' ? " " : "", value);
}

static void append_bar(char *text)
{
    memcpy(text + strlen(text), "|", 2);
}

/* As "integers|addresses|large counts". Every old type must be MPI_INT. */
static void check_contents(MPI_Datatype type, int expected_combiner, const char *expected)
{
    MPI_Count lengths[4], large[32];
    MPI_Aint addresses[32];
    MPI_Datatype types[4];
    int integers[32], combiner;
    char text[256] = "";

    CHECK_OK(MPI_Type_get_envelope_c(type, &lengths[0], &lengths[1], &lengths[2], &lengths[3], &combiner));
    CHECK_EQ(combiner, expected_combiner);
    CHECK_OK(MPI_Type_get_contents_c(type, 32, 32, 32, 4, integers, addresses, large, types));
    if (!lengths[2]) {
        int narrow[3];
        CHECK_OK(MPI_Type_get_envelope(type, &narrow[0], &narrow[1], &narrow[2], &combiner));
        CHECK(narrow[0] == lengths[0] && narrow[1] == lengths[1] && narrow[2] == lengths[3]);
        memset(integers, 0, sizeof integers);
        CHECK_OK(MPI_Type_get_contents(type, narrow[0], narrow[1], narrow[2], integers, addresses, types));
    }
    FOR (i, lengths[0])
        append(text, integers[i]);
    append_bar(text);
    FOR (i, lengths[1])
        append(text, addresses[i]);
    append_bar(text);
    FOR (i, lengths[2])
        append(text, large[i]);
    CHECK_STRING(text, expected);
    FOR (i, lengths[3])
        CHECK(types[i] == MPI_INT);
}

/* `selected` lists the ints that one element takes, by index; the bounds are in ints too. Frees the type. */
static void check_layout(MPI_Datatype type, const char *selected, MPI_Count lower, MPI_Count extent)
{
    int memory[64], packed[64], bytes;
    MPI_Count bounds[2];
    char text[256] = "";

    FOR (i, 64)
        memory[i] = i - 16;
    CHECK_OK(MPI_Type_commit(&type));
    CHECK_OK(MPI_Type_size(type, &bytes));
    CHECK_OK(MPI_Sendrecv(memory + 16, 1, type, 0, 0, packed, 64, MPI_INT, 0, 0, MPI_COMM_SELF,
                          MPI_STATUS_IGNORE));
    FOR (i, bytes / 4)
        append(text, packed[i]);
    CHECK_STRING(text, selected);
    CHECK_OK(MPI_Type_get_extent_c(type, &bounds[0], &bounds[1]));
    CHECK_EQ(bounds[0], 4 * lower);
    CHECK_EQ(bounds[1], 4 * extent);
    CHECK_OK(MPI_Type_free(&type));
    CHECK(type == MPI_DATATYPE_NULL);
}

static MPI_Datatype plain, large;

static void check_both(int combiner, const char *plain_contents, const char *large_contents,
                       const char *selected, int lower, int extent)
{
    check_contents(plain, combiner, plain_contents);
    check_contents(large, combiner, large_contents);
    check_layout(plain, selected, lower, extent);
    check_layout(large, selected, lower, extent);
}

static void vectors(void)
{
    MPI_Type_contiguous(3, MPI_INT, &plain);
    MPI_Type_contiguous_c(3, MPI_INT, &large);
    check_both(MPI_COMBINER_CONTIGUOUS, "3||", "||3", "0 1 2", 0, 3);

    MPI_Type_vector(3, 2, -4, MPI_INT, &plain);
    MPI_Type_vector_c(3, 2, -4, MPI_INT, &large);
    check_both(MPI_COMBINER_VECTOR, "3 2 -4||", "||3 2 -4", "0 1 -4 -3 -8 -7", -8, 10);

    MPI_Type_create_hvector(2, 3, 20, MPI_INT, &plain);
    MPI_Type_create_hvector_c(2, 3, 20, MPI_INT, &large);
    check_both(MPI_COMBINER_HVECTOR, "2 3|20|", "||2 3 20", "0 1 2 5 6 7", 0, 8);
}

static void lists(void)
{
    const MPI_Datatype types[] = {MPI_INT, MPI_INT};

    MPI_Type_indexed(3, INTS(2, 0, 1), INTS(5, 40, -1), MPI_INT, &plain);
    MPI_Type_indexed_c(3, COUNTS(2, 0, 1), COUNTS(5, 40, -1), MPI_INT, &large);
    check_both(MPI_COMBINER_INDEXED, "3 2 0 1 5 40 -1||", "||3 2 0 1 5 40 -1", "5 6 -1", -1, 8);

    MPI_Type_create_hindexed(2, INTS(1, 2), AINTS(16, 4), MPI_INT, &plain);
    MPI_Type_create_hindexed_c(2, COUNTS(1, 2), COUNTS(16, 4), MPI_INT, &large);
    check_both(MPI_COMBINER_HINDEXED, "2 1 2|16 4|", "||2 1 2 16 4", "4 1 2", 1, 4);

    MPI_Type_create_indexed_block(3, 2, INTS(6, 0, 3), MPI_INT, &plain);
    MPI_Type_create_indexed_block_c(3, 2, COUNTS(6, 0, 3), MPI_INT, &large);
    check_both(MPI_COMBINER_INDEXED_BLOCK, "3 2 6 0 3||", "||3 2 6 0 3", "6 7 0 1 3 4", 0, 8);

    MPI_Type_create_hindexed_block(2, 1, AINTS(-8, 8), MPI_INT, &plain);
    MPI_Type_create_hindexed_block_c(2, 1, COUNTS(-8, 8), MPI_INT, &large);
    check_both(MPI_COMBINER_HINDEXED_BLOCK, "2 1|-8 8|", "||2 1 -8 8", "-2 2", -2, 5);

    MPI_Type_create_struct(2, INTS(1, 2), AINTS(0, 12), types, &plain);
    MPI_Type_create_struct_c(2, COUNTS(1, 2), COUNTS(0, 12), types, &large);
    check_both(MPI_COMBINER_STRUCT, "2 1 2|0 12|", "||2 1 2 0 12", "0 3 4", 0, 5);
}

static void arrays(void)
{
    const int distributions[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    const int arguments[] = {MPI_DISTRIBUTE_DFLT_DARG, 2};
    char plain_contents[128], large_contents[128], rest[64];

    MPI_Type_create_subarray(2, INTS(3, 4), INTS(2, 2), INTS(1, 0), MPI_ORDER_FORTRAN, MPI_INT, &plain);
    MPI_Type_create_subarray_c(2, COUNTS(3, 4), COUNTS(2, 2), COUNTS(1, 0), MPI_ORDER_FORTRAN, MPI_INT,
                               &large);
    sprintf(plain_contents, "2 3 4 2 2 1 0 %d||", MPI_ORDER_FORTRAN);
    sprintf(large_contents, "2 %d||3 4 2 2 1 0", MPI_ORDER_FORTRAN);
    check_both(MPI_COMBINER_SUBARRAY, plain_contents, large_contents, "1 2 4 5", 0, 12);

    MPI_Type_create_darray(4, 2, 2, INTS(3, 5), distributions, arguments, INTS(2, 2), MPI_ORDER_C, MPI_INT,
                           &plain);
    MPI_Type_create_darray_c(4, 2, 2, COUNTS(3, 5), distributions, arguments, INTS(2, 2), MPI_ORDER_C,
                             MPI_INT, &large);
    sprintf(rest, "%d %d %d 2 2 2 %d", distributions[0], distributions[1], arguments[0], MPI_ORDER_C);
    sprintf(plain_contents, "4 2 2 3 5 %s||", rest);
    sprintf(large_contents, "4 2 2 %s||3 5", rest);
    check_both(MPI_COMBINER_DARRAY, plain_contents, large_contents, "10 11 14", 0, 15);
}

static void resizing(void)
{
    MPI_Aint bounds[2];
    MPI_Count wide[4];

    MPI_Type_create_resized(MPI_INT, -4, 12, &plain);
    MPI_Type_create_resized_c(MPI_INT, -4, 12, &large);
    CHECK_OK(MPI_Type_get_extent(plain, &bounds[0], &bounds[1]));
    CHECK_OK(MPI_Type_get_extent_x(plain, &wide[0], &wide[1]));
    CHECK(bounds[0] == -4 && bounds[1] == 12 && wide[0] == -4 && wide[1] == 12);
    CHECK_OK(MPI_Type_get_true_extent(plain, &bounds[0], &bounds[1]));
    CHECK_OK(MPI_Type_get_true_extent_c(plain, &wide[0], &wide[1]));
    CHECK_OK(MPI_Type_get_true_extent_x(plain, &wide[2], &wide[3]));
    CHECK(bounds[0] == 0 && bounds[1] == 4 && wide[0] == 0 && wide[1] == 4 && wide[2] == 0 && wide[3] == 4);
    check_both(MPI_COMBINER_RESIZED, "|-4 12|", "||-4 12", "0", -1, 3);

    MPI_Type_dup(MPI_INT, &plain);
    check_contents(plain, MPI_COMBINER_DUP, "||");
    check_layout(plain, "0", 0, 1);
}

static void structs_are_padded_as_in_c(void)
{
    struct record {
        double value;
        char letter;
    } records[2] = {{1.5, 'a'}, {2.5, 'b'}}, copies[2];
    MPI_Aint addresses[2], lower, extent;

    CHECK_OK(MPI_Get_address(&records[0].value, &addresses[0]));
    CHECK_OK(MPI_Get_address(&records[0].letter, &addresses[1]));
    CHECK_EQ(MPI_Aint_diff(addresses[1], addresses[0]), 8);
    CHECK_EQ(MPI_Aint_add(addresses[0], 8), addresses[1]);
    MPI_Type_create_struct(2, INTS(1, 1), addresses, (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &plain);
    MPI_Type_create_struct(2, INTS(1, 1), AINTS(0, 8), (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &large);
    MPI_Type_get_extent(plain, &lower, &extent);
    CHECK(lower == addresses[0] && extent == sizeof(struct record));
    MPI_Type_commit(&plain);
    MPI_Type_commit(&large);
    MPI_Sendrecv(MPI_BOTTOM, 2, plain, 0, 0, copies, 2, large, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK(copies[0].value == 1.5 && copies[1].value == 2.5 && copies[1].letter == 'b');
    MPI_Type_free(&plain);
    MPI_Type_free(&large);
}

static void a_freed_type_lives_on_in_another(void)
{
    MPI_Datatype inner, recovered;
    int count;

    MPI_Type_vector(2, 1, 2, MPI_INT, &inner);
    MPI_Type_contiguous(2, inner, &plain);
    MPI_Type_free(&inner);
    CHECK_OK(MPI_Type_get_contents(plain, 1, 0, 1, &count, NULL, &recovered));
    check_layout(plain, "0 2 3 5", 0, 6);
    check_contents(recovered, MPI_COMBINER_VECTOR, "2 1 2||");
    check_layout(recovered, "0 2", 0, 3);
}

static void sizes_past_32_bits(void)
{
    MPI_Count wide[2];
    int narrow;

    MPI_Type_vector_c(3000000000, 2, 3, MPI_DOUBLE, &large);
    CHECK_OK(MPI_Type_commit(&large));
    CHECK_OK(MPI_Type_size(large, &narrow));
    CHECK_OK(MPI_Type_size_c(large, &wide[0]));
    CHECK_OK(MPI_Type_size_x(large, &wide[1]));
    CHECK(narrow == MPI_UNDEFINED && wide[0] == 48000000000 && wide[1] == wide[0]);
    MPI_Type_free(&large);
}

static void check_kind(MPI_Datatype type, int combiner, const char *contents, int expected_size)
{
    int bytes;

    check_contents(type, combiner, contents);
    MPI_Type_size(type, &bytes);
    CHECK_EQ(bytes, expected_size);
}

static void types_by_their_properties(void)
{
    double sum[2] = {1, 2};

    CHECK_OK(MPI_Type_create_f90_integer(10, &plain));
    check_kind(plain, MPI_COMBINER_F90_INTEGER, "10||", 8);
    CHECK_OK(MPI_Type_create_f90_real(6, MPI_UNDEFINED, &plain));
    check_kind(plain, MPI_COMBINER_F90_REAL, "6 -32766||", 4);
    CHECK_OK(MPI_Type_create_f90_complex(6, 38, &plain));
    check_kind(plain, MPI_COMBINER_F90_COMPLEX, "6 38||", 16);
    CHECK_OK(MPI_Type_create_f90_complex(6, 38, &large));
    CHECK(plain == large);
    CHECK_OK(MPI_Reduce_local((double[]){3, 4}, sum, 1, plain, MPI_SUM));
    CHECK(sum[0] == 4 && sum[1] == 6);

    CHECK_OK(MPI_Type_match_size(MPI_TYPECLASS_REAL, 8, &plain));
    CHECK(plain == MPI_REAL8);
    CHECK_OK(MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &plain));
    CHECK(plain == MPI_DOUBLE_INT);
    CHECK_OK(MPI_Type_get_value_index(MPI_BYTE, MPI_FLOAT, &plain));
    CHECK(plain == MPI_DATATYPE_NULL);
}

static void mistakes_have_their_classes(void)
{
    const int block[] = {MPI_DISTRIBUTE_BLOCK};
    MPI_Datatype predefined = MPI_INT;
    int numbers[4];

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Type_contiguous(-1, MPI_INT, &plain), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Type_contiguous(1, MPI_DATATYPE_NULL, &plain), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Type_contiguous_c(INT64_MAX / 2, MPI_INT, &plain), MPI_ERR_VALUE_TOO_LARGE);
    CHECK_CLASS(MPI_Type_indexed(2, INTS(1, -1), INTS(0, 1), MPI_INT, &plain), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Type_create_subarray(1, INTS(4), INTS(2), INTS(3), MPI_ORDER_C, MPI_INT, &plain),
                MPI_ERR_ARG);
    CHECK_CLASS(MPI_Type_create_subarray(1, INTS(4), INTS(2), INTS(0), 99, MPI_INT, &plain), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Type_create_subarray(0, NULL, NULL, NULL, MPI_ORDER_C, MPI_INT, &plain), MPI_ERR_DIMS);
    CHECK_CLASS(
        MPI_Type_create_darray(2, 2, 1, INTS(8), block, INTS(4), INTS(2), MPI_ORDER_C, MPI_INT, &plain),
        MPI_ERR_RANK);
    CHECK_CLASS(
        MPI_Type_create_darray(2, 0, 1, INTS(8), block, INTS(3), INTS(2), MPI_ORDER_C, MPI_INT, &plain),
        MPI_ERR_ARG);
    CHECK_CLASS(
        MPI_Type_create_darray(2, 0, 1, INTS(8), block, INTS(4), INTS(3), MPI_ORDER_C, MPI_INT, &plain),
        MPI_ERR_ARG);
    CHECK_CLASS(MPI_Type_create_f90_real(34, 1, &plain), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 3, &plain), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Type_free(&predefined), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Type_get_contents(MPI_INT, 0, 0, 0, NULL, NULL, NULL), MPI_ERR_TYPE);

    MPI_Type_contiguous_c(2, MPI_INT, &large);
    CHECK_CLASS(MPI_Type_get_envelope(large, &numbers[0], &numbers[1], &numbers[2], &numbers[3]),
                MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Type_get_contents_c(large, 0, 0, 0, 1, NULL, NULL, NULL, &plain), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Send(numbers, 1, large, 0, 0, MPI_COMM_SELF), MPI_ERR_TYPE);
    plain = large;
    MPI_Type_free(&large);
    CHECK_CLASS(MPI_Type_size(plain, numbers), MPI_ERR_TYPE);
}

TEST_MAIN(CASE(vectors), CASE(lists), CASE(arrays), CASE(resizing), CASE(structs_are_padded_as_in_c),
          CASE(a_freed_type_lives_on_in_another), CASE(sizes_past_32_bits), CASE(types_by_their_properties),
          CASE(mistakes_have_their_classes))
