/* Constants, sentinels and callbacks in every place where another ABI needs them translated, and the names
 * that old programs use. test_other_abis.py also runs it in the other ABIs.
 * Ranks: 2 */
#include "harness.h"

static void statuses(void)
{
    MPI_Status status = {.MPI_ERROR = 12345}, copy;
    MPI_Fint fortran[MPI_F_STATUS_SIZE];
    MPI_Count bytes;
    int got = 0, count, cancelled;

    MPI_Sendrecv(&size, 1, MPI_INT, rank, 7, &got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    MPI_Get_count(&status, MPI_SHORT, &count);
    CHECK(got == size && count == 2 && status.MPI_SOURCE == rank && status.MPI_TAG == 7);
    CHECK_EQ(status.MPI_ERROR, 12345);
    MPI_Recv(&got, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);

    MPI_Status_set_elements_x(&status, MPI_BYTE, 5LL << 40 | 3);
    MPI_Status_set_cancelled(&status, 1);
    MPI_Status_c2f(&status, fortran);
    CHECK_EQ(fortran[MPI_F_SOURCE], MPI_PROC_NULL);
    MPI_Status_f2c(fortran, &copy);
    MPI_Get_elements_x(&copy, MPI_BYTE, &bytes);
    MPI_Test_cancelled(&copy, &cancelled);
    CHECK(bytes == (5LL << 40 | 3) && cancelled && copy.MPI_ERROR == 12345);
}

static void errors(void)
{
    MPI_Request requests[2];
    MPI_Status results[2];
    char text[MPI_MAX_ERROR_STRING];
    int data[2] = {0}, class, code, *last, flag;

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Irecv(&code, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[0]);
    MPI_Isend(data, 2, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[1]);
    CHECK_EQ(MPI_Waitall(2, requests, results), MPI_ERR_IN_STATUS);
    CHECK_CLASS(results[0].MPI_ERROR, MPI_ERR_TRUNCATE);
    MPI_Waitall(2, requests, results);

    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    MPI_Add_error_string(code, "mine");
    MPI_Error_string(code, text, &flag);
    MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &last, &flag);
    CHECK(class > MPI_ERR_LASTCODE && class_of(code) == class && *last >= class);
    CHECK_STRING(text, "mine");
}

static int copy_plus_one(MPI_Comm comm, int keyval, void *state, void *in, void *out, int *keep)
{
    CHECK(comm == WORLD && keyval == *(int *)state);
    *(char **)out = (char *)in + 1;
    *keep = 1;
    return MPI_SUCCESS;
}

static void attributes(void)
{
    static char text[] = "ab";
    char *found;
    int same, next, flag, *io;
    MPI_Comm comm;

    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &same, NULL);
    MPI_Comm_create_keyval(copy_plus_one, MPI_COMM_NULL_DELETE_FN, &next, &next);
    MPI_Comm_set_attr(WORLD, same, text);
    MPI_Comm_set_attr(WORLD, next, text);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_get_attr(comm, same, &found, &flag);
    CHECK(flag && found == text);
    MPI_Comm_get_attr(comm, next, &found, &flag);
    CHECK(flag && found == text + 1);
    MPI_Comm_free(&comm);
    MPI_Comm_delete_attr(WORLD, next);
    MPI_Comm_free_keyval(&next);
    CHECK_EQ(next, MPI_KEYVAL_INVALID);
    MPI_Comm_get_attr(WORLD, MPI_IO, &io, &flag);
    CHECK(flag && *io == MPI_ANY_SOURCE);
}

static MPI_Datatype operand_type;

static void add(void *in, void *inout, int *length, MPI_Datatype *type) /* NOLINT(readability-non-const-*) */
{
    CHECK(*type == operand_type);
    FOR (i, *length)
        ((int *)inout)[i] += ((int *)in)[i];
}

static void reductions(void)
{
    struct {
        double value;
        int rank;
    } best = {rank, rank};
    MPI_Datatype types[2] = {MPI_INT};
    MPI_Op op;

    MPI_Allreduce(MPI_IN_PLACE, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);
    CHECK_EQ(best.rank, size - 1);
    MPI_Op_create(add, 1, &op);
    MPI_Type_dup(MPI_INT, &types[1]);
    FOR (i, 2) {
        int one = 1;
        operand_type = types[i];
        MPI_Allreduce(MPI_IN_PLACE, &one, 1, operand_type, op, WORLD);
        CHECK_EQ(one, size);
    }
    MPI_Type_free(&types[1]);
    MPI_Op_free(&op);
}

static void ranks_and_enumerations(void)
{
    int answer, ranks[2] = {MPI_PROC_NULL, 1}, translated[2];
    MPI_Group group;
    MPI_Comm comm;

    MPI_Query_thread(&answer);
    CHECK(answer >= MPI_THREAD_SINGLE && answer <= MPI_THREAD_MULTIPLE);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    MPI_Comm_free(&comm);
    MPI_Cart_create(WORLD, 1, &size, &(int){0}, 0, &comm);
    MPI_Topo_test(comm, &answer);
    CHECK_EQ(answer, MPI_CART);
    MPI_Comm_compare(comm, WORLD, &answer);
    CHECK_EQ(answer, MPI_CONGRUENT);
    MPI_Cart_shift(comm, 0, size, &translated[0], &translated[1]);
    CHECK(translated[0] == MPI_PROC_NULL && translated[1] == MPI_PROC_NULL);
    MPI_Comm_free(&comm);

    MPI_Comm_group(WORLD, &group);
    MPI_Group_translate_ranks(group, 2, ranks, MPI_GROUP_EMPTY, translated);
    CHECK(translated[0] == MPI_PROC_NULL && translated[1] == MPI_UNDEFINED);
    MPI_Group_free(&group);

    int *unweighted = MPI_UNWEIGHTED;
    __asm__("" : "+r"(unweighted)); /* or the compiler warns that it is no array */
    MPI_Dist_graph_create_adjacent(WORLD, 1, &rank, unweighted, 1, &rank, unweighted, MPI_INFO_NULL, 0,
                                   &comm);
    MPI_Dist_graph_neighbors_count(comm, &translated[0], &translated[1], &answer);
    CHECK(!answer);
    MPI_Comm_free(&comm);
}

static void datatype_recipes(void)
{
    int sizes[2] = {40, 6}, ways[2] = {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK}, grid[2] = {2, 1};
    int blocks[2] = {3, MPI_DISTRIBUTE_DFLT_DARG}, integers[12], unused, combiner, bytes;
    MPI_Datatype type, old;

    MPI_Type_create_darray(2, 0, 2, sizes, ways, blocks, grid, MPI_ORDER_FORTRAN, MPI_FLOAT, &type);
    MPI_Type_get_envelope(type, &unused, &unused, &unused, &combiner);
    MPI_Type_get_contents(type, 12, 0, 1, integers, NULL, &old);
    MPI_Type_size(type, &bytes);
    CHECK(combiner == MPI_COMBINER_DARRAY && old == MPI_FLOAT && bytes == 21 * 6 * 4);
    CHECK(memcmp(integers + 5, ways, sizeof ways) == 0 && memcmp(integers + 7, blocks, sizeof blocks) == 0);
    CHECK_EQ(integers[11], MPI_ORDER_FORTRAN);
    MPI_Type_free(&type);

    /* One ABI's default must be an ordinary length in the other. */
    blocks[0] = 19;
    MPI_Type_create_darray(2, 1, 2, sizes, ways, blocks, grid, MPI_ORDER_C, MPI_FLOAT, &type);
    MPI_Type_size(type, &bytes);
    CHECK_EQ(bytes, (blocks[0] == blocks[1] ? 20 : 19) * 6 * 4);
    MPI_Type_free(&type);
}

static int query(void *state, MPI_Status *status)
{
    status->MPI_SOURCE = MPI_PROC_NULL;
    status->MPI_TAG = *(int *)state;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_INT, 3);
}

static int refuse_to_end(void *state)
{
    return *(int *)state ? MPI_ERR_NO_MEM : MPI_SUCCESS;
}

static int ignore_cancel(void *state, int complete)
{
    return state && complete ? MPI_SUCCESS : MPI_ERR_OTHER;
}

static void generalized_requests(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    FOR (failing, 2) {
        MPI_Request request;
        MPI_Status status;
        int count;

        MPI_Grequest_start(query, refuse_to_end, ignore_cancel, &failing, &request);
        MPI_Grequest_complete(request);
        CHECK_CLASS(MPI_Wait(&request, &status), failing ? MPI_ERR_NO_MEM : MPI_SUCCESS);
        MPI_Get_count(&status, MPI_INT, &count);
        CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == failing && count == 3);
    }
}

static void windows(void)
{
    int *base, *flavor, *model, flag;
    MPI_Win win;

    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &base, &win);
    MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &flavor, &flag);
    MPI_Win_get_attr(win, MPI_WIN_MODEL, &model, &flag);
    CHECK(*flavor == MPI_WIN_FLAVOR_ALLOCATE && *model == MPI_WIN_UNIFIED);
    MPI_Win_fence(MPI_MODE_NOPRECEDE | MPI_MODE_NOSTORE, win);
    MPI_Put(&rank, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, win);
    MPI_Put(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
    CHECK_EQ((*base + 1) % size, rank);
    MPI_Win_unlock(rank, win);
    MPI_Win_free(&win);
}

static MPI_File troubled_file;

static void note_file(MPI_File *file, int *code, ...)
{
    CHECK_CLASS(*code, MPI_ERR_NO_SPACE);
    troubled_file = *file;
}

static void files(void)
{
    const int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    char name[] = "/tmp/constants.XXXXXX";
    MPI_Errhandler handler;
    MPI_Offset position;
    MPI_File file;
    int found;

    close(mkstemp(name));
    CHECK_OK(MPI_File_open(MPI_COMM_SELF, name, mode, MPI_INFO_NULL, &file));
    MPI_File_get_amode(MPI_File_f2c(MPI_File_c2f(file)), &found);
    MPI_File_write(file, name, 8, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_seek(file, -3, MPI_SEEK_END);
    MPI_File_get_position(file, &position);
    CHECK(found == mode && position == 5);
    MPI_File_create_errhandler(note_file, &handler);
    MPI_File_set_errhandler(file, handler);
    MPI_File_call_errhandler(file, MPI_ERR_NO_SPACE);
    CHECK(troubled_file == file);
    MPI_Errhandler_free(&handler);
    MPI_File_close(&file);
    CHECK(file == MPI_FILE_NULL && access(name, F_OK) != 0);
}

static void tool_interface(void)
{
    int level, verbosity, binding, scope;

    CHECK_EQ(MPI_T_cvar_get_num(&level), MPI_T_ERR_NOT_INITIALIZED);
    CHECK_OK(MPI_T_init_thread(MPI_THREAD_SINGLE, &level));
    CHECK_OK(MPI_T_cvar_get_info(0, NULL, NULL, &verbosity, NULL, NULL, NULL, NULL, &binding, &scope));
    CHECK(verbosity >= MPI_T_VERBOSITY_USER_BASIC && verbosity <= MPI_T_VERBOSITY_MPIDEV_ALL);
    CHECK(binding == MPI_T_BIND_NO_OBJECT && scope >= MPI_T_SCOPE_CONSTANT && scope <= MPI_T_SCOPE_ALL_EQ);
    CHECK_OK(MPI_T_finalize());
}

static void removed_names(void)
{
    MPI_Aint places[3] = {-8, 0, 24}, lower, upper, extent;
    MPI_Datatype parts[3] = {MPI_LB, MPI_INT, MPI_UB}, type;
    MPI_Errhandler handler;

    MPI_Type_struct(3, (int[]){1, 1, 1}, places, parts, &type);
    MPI_Type_lb(type, &lower);
    MPI_Type_ub(type, &upper);
    MPI_Type_extent(type, &extent);
    CHECK(lower == -8 && upper == 24 && extent == 32);
    MPI_Type_free(&type);
    MPI_Address(&places[1], &lower);
    CHECK(lower == (MPI_Aint)&places[1]);
    MPI_Errhandler_set(WORLD, MPI_ERRORS_ABORT);
    MPI_Errhandler_get(WORLD, &handler);
    CHECK(handler == MPI_ERRORS_ABORT);
    MPI_Errhandler_free(&handler);
}

/* mpi4py sends NumPy's float16 as this. */
static void half_precision(void)
{
    const uint16_t one_and_a_half = 0x3e00, three = 0x4200;
    uint16_t sum = one_and_a_half;

    CHECK_OK(MPI_Reduce_local(&one_and_a_half, &sum, 1, MPIX_C_FLOAT16, MPI_SUM));
    CHECK_EQ(sum, three);
}

static void address_of_a_sentinel(void)
{
    MPI_Aint address;

    MPI_Get_address(MPI_IN_PLACE, &address);
    CHECK_EQ(address, (MPI_Aint)MPI_IN_PLACE);
}

TEST_MAIN(CASE(statuses), CASE(errors), CASE(attributes), CASE(reductions), CASE(ranks_and_enumerations),
          CASE(datatype_recipes), CASE(generalized_requests), CASE(windows), CASE(files),
          CASE(tool_interface), CASE(removed_names), CASE(half_precision), CASE(address_of_a_sentinel))
