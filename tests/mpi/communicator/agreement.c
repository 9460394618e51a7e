/* Every blocking construction waits for all its ranks, and fails at all of them or at none.
 * Ranks: 2 5
 * Not in sanitizers: it replaces calloc */
#include <dlfcn.h>
#include <errno.h>

#include "harness.h"

/* While positive, counts this thread's calls of calloc down to one that fails. */
static _Thread_local int callocs_left;
static _Thread_local bool has_refused;

void *__libc_calloc(size_t count, size_t each); /* NOLINT(bugprone-reserved-identifier,cert-dcl*): glibc's */

/* The adapter model stands for hardware, whose memory is not the process's. */
static bool is_in_the_model(const void *code)
{
    Dl_info found;
    return dladdr(code, &found) && strstr(found.dli_fname, "adapter_model");
}

void *calloc(size_t count, size_t each) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
    if (callocs_left && !is_in_the_model(__builtin_return_address(0)) && --callocs_left == 0) {
        has_refused = true;
        errno = ENOMEM;
        return NULL;
    }
    return __libc_calloc(count, each);
}

enum way {
    DUP,
    DUP_WITH_INFO,
    CREATE,
    CREATE_GROUP,
    FROM_GROUP,
    SPLIT,
    SPLIT_TYPE,
    CART,
    CART_SUB,
    GRAPH,
    ADJACENT,
    DIST_GRAPH,
    INTERCOMM,
    INTER_DUP,
    INTER_SPLIT,
    MERGE,
    WINDOW,
    WAYS
};

static MPI_Comm grid, side, inter;
static MPI_Group everyone;

static int make_window(void)
{
    MPI_Win win;
    void *base;
    int code = MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &base, &win);
    callocs_left = 0;
    return code ? code : MPI_Win_free(&win);
}

static int make(enum way way, MPI_Comm *made)
{
    int zero = 0, one = 1, next = (rank + 1) % size, previous = (rank + size - 1) % size;
    switch (way) {
    case DUP:
        return MPI_Comm_dup(WORLD, made);
    case DUP_WITH_INFO:
        return MPI_Comm_dup_with_info(WORLD, MPI_INFO_NULL, made);
    case CREATE:
        return MPI_Comm_create(WORLD, everyone, made);
    case CREATE_GROUP:
        return MPI_Comm_create_group(WORLD, everyone, 3, made);
    case FROM_GROUP:
        return MPI_Comm_create_from_group(everyone, "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, made);
    case SPLIT:
        return MPI_Comm_split(WORLD, 0, rank % 2, made);
    case SPLIT_TYPE:
        return MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, made);
    case CART:
        return MPI_Cart_create(WORLD, 1, &size, &zero, 0, made);
    case CART_SUB:
        return MPI_Cart_sub(grid, &one, made);
    case GRAPH:
        return MPI_Graph_create(WORLD, 2, (int[]){1, 2}, (int[]){1, 0}, 0, made);
    case ADJACENT:
        return MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, &one, 1, &next, &one, MPI_INFO_NULL, 0,
                                              made);
    case DIST_GRAPH:
        return MPI_Dist_graph_create(WORLD, 1, &rank, &one, &next, &one, MPI_INFO_NULL, 0, made);
    case INTERCOMM:
        return MPI_Intercomm_create(side, 0, WORLD, !(rank % 2), 0, made);
    case INTER_DUP:
        return MPI_Comm_dup(inter, made);
    case INTER_SPLIT:
        return MPI_Comm_split(inter, 0, 0, made);
    case MERGE:
        return MPI_Intercomm_merge(inter, 0, made);
    default:
        return make_window();
    }
}

static void use_and_free(MPI_Comm *comm)
{
    if (*comm != MPI_COMM_NULL)
        CHECK_OK(MPI_Barrier(*comm)), CHECK_OK(MPI_Comm_free(comm));
}

/* The others report when they are through, which none may be before the last rank has begun. */
static void nobody_leaves_before_the_last_has_come(void)
{
    int late = size - 1, found;
    FOR (way, WAYS) {
        MPI_Comm made = MPI_COMM_NULL;
        for (double end = MPI_Wtime() + 0.02; rank == late && MPI_Wtime() < end;) {
            MPI_Iprobe(MPI_ANY_SOURCE, way, WORLD, &found, MPI_STATUS_IGNORE);
            CHECK_THAT(!found, "construction %d did not wait", way);
        }
        CHECK_OK(make(way, &made));
        if (rank != late)
            MPI_Send(NULL, 0, MPI_INT, late, way, WORLD);
        FOR (other, rank == late ? late : 0)
            MPI_Recv(NULL, 0, MPI_INT, other, way, WORLD, MPI_STATUS_IGNORE);
        use_and_free(&made);
    }
}

static void expect_failure(int code, int class, const char *words, MPI_Comm made)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    CHECK_EQ(class_of(code), class);
    CHECK_THAT(strstr(text, words), "\"%s\" does not say \"%s\"", text, words);
    CHECK(made == MPI_COMM_NULL);
}

/* A construction may do without some allocations, such as that for registering a window with the HCA. */
enum outcome { NOT_REACHED, TOLERATED, FAILED };

/* What comes of refusing the last rank's `nth` allocation. */
static enum outcome refuse_allocation(enum way way, int nth)
{
    MPI_Comm made = MPI_COMM_NULL;
    callocs_left = rank == size - 1 ? nth : 0;
    has_refused = false;
    int code = make(way, &made), counts[] = {code != MPI_SUCCESS, has_refused};
    callocs_left = 0;
    if (code)
        expect_failure(code, MPI_ERR_NO_MEM, "out of memory", made);
    MPI_Allreduce(MPI_IN_PLACE, counts, 2, MPI_INT, MPI_SUM, WORLD);
    CHECK_THAT(counts[0] == 0 || counts[0] == size, "construction %d failed at %d ranks", way, counts[0]);
    use_and_free(&made);
    return counts[0] ? FAILED : counts[1] ? TOLERATED : NOT_REACHED;
}

static void one_rank_runs_out_of_memory(void)
{
    static const enum way ways[] = {CART, CART_SUB, ADJACENT, DIST_GRAPH, WINDOW};
    /* The refusal could then hit a message that is sent again, which ends the job; see docs/limits.md. */
    if (getenv("ADAPTER_MODEL_FAIL_EVERY"))
        return;
    FOR (i, LENGTH(ways)) {
        enum outcome outcome;
        int failures = 0;
        /* This caches the plans, since no memory for a plan is fatal. */
        CHECK_EQ(refuse_allocation(ways[i], 0), NOT_REACHED);
        for (int nth = 1; (outcome = refuse_allocation(ways[i], nth)) != NOT_REACHED; nth++)
            failures += outcome == FAILED;
        CHECK_THAT(failures > 0, "construction %d never failed", ways[i]);
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the standard's signature */
static int refuse(MPI_Comm comm, int keyval, void *state, void *value, void *copy, int *flag)
{
    (void)comm, (void)keyval, (void)state, (void)value, (void)copy, (void)flag;
    return MPI_ERR_OTHER;
}

static void one_rank_makes_a_mistake(void)
{
    MPI_Comm made, parents[] = {WORLD, inter};
    bool errs = rank == size - 1;
    int keyval, code, zero = 0, one = 1, target = errs ? size : 0;
    MPI_Comm_create_keyval(refuse, MPI_COMM_NULL_DELETE_FN, &keyval, NULL);
    FOR (i, LENGTH(parents)) {
        code = MPI_Comm_split(parents[i], errs ? -5 : 0, 0, &made);
        expect_failure(code, MPI_ERR_ARG, "color is -5", made);
        if (errs)
            MPI_Comm_set_attr(parents[i], keyval, NULL);
        code = MPI_Comm_dup(parents[i], &made);
        expect_failure(code, MPI_ERR_OTHER, "callback returned", made);
        if (errs)
            MPI_Comm_delete_attr(parents[i], keyval);
    }
    MPI_Comm_free_keyval(&keyval);
    code = MPI_Cart_create(WORLD, 1, (int[]){size + errs}, &zero, 0, &made);
    expect_failure(code, MPI_ERR_ARG, "a grid of more than", made);
    code = MPI_Dist_graph_create(WORLD, 1, &rank, &one, &target, &one, MPI_INFO_NULL, 0, &made);
    expect_failure(code, MPI_ERR_RANK, "destinations[0]", made);
}

static void start(int *argc, char ***argv)
{
    test_init(argc, argv);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_group(WORLD, &everyone);
    CHECK_OK(make(CART, &grid));
    CHECK_OK(MPI_Comm_split(WORLD, rank % 2, 0, &side));
    CHECK_OK(make(INTERCOMM, &inter));
}

static int finish(void)
{
    MPI_Comm_free(&grid), MPI_Comm_free(&side), MPI_Comm_free(&inter), MPI_Group_free(&everyone);
    return MPI_Finalize();
}

TEST_MAIN_WITH(start(&argc, &argv), test_barrier, finish(), CASE(nobody_leaves_before_the_last_has_come),
               CASE(one_rank_runs_out_of_memory), CASE(one_rank_makes_a_mistake))
