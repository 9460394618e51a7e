/* Shared and dynamic windows, what can be asked of a window, and the rarer ways to synchronise.
 * Ranks: 1 4 */
#include "windows.h"

static void check_hint(MPI_Win win, const char *key, const char *expected)
{
    char value[64] = "absent";
    int length = sizeof value, found;
    MPI_Info info;

    CHECK_OK(MPI_Win_get_info(win, &info));
    MPI_Info_get_string(info, key, &length, value, &found);
    CHECK_STRING(value, expected);
    MPI_Info_free(&info);
}

static MPI_Comm node_comm(void)
{
    MPI_Comm node;

    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    return node;
}

/* The rank with number r has r ints, so the first has none. */
static void shared_memory_is_contiguous(void)
{
    MPI_Comm node = node_comm();
    int me = rank_in(node), *own, *theirs, *first, unit;
    MPI_Aint bytes, wide_unit;
    MPI_Win win;

    CHECK_OK(
        MPI_Win_allocate_shared(me * (MPI_Aint)sizeof(int), sizeof(int), MPI_INFO_NULL, node, &own, &win));
    FOR (i, me)
        own[i] = me;
    MPI_Win_fence(0, win);
    CHECK_OK(MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &first));
    CHECK_EQ(bytes, size_of(node) > 1 ? sizeof(int) : 0);
    FOR (other, size_of(node)) {
        CHECK_OK(MPI_Win_shared_query_c(win, other, &bytes, &wide_unit, &theirs));
        CHECK(bytes == other * (MPI_Aint)sizeof(int) && wide_unit == sizeof(int));
        CHECK(theirs == first + other * (other - 1) / 2);
        FOR (i, other)
            CHECK_EQ(theirs[i], other);
    }
    MPI_Win_free(&win);
    MPI_Comm_free(&node);
}

/* It must not stand for the caller's own memory, just because the first rank's is out of reach. */
static void proc_null_is_the_first_rank_with_memory(void)
{
    MPI_Aint first_bytes, bytes;
    char memory[64], *base;
    MPI_Win win;
    int unit;

    MPI_Win_create(memory, 1 + rank % LENGTH(memory), 1, MPI_INFO_NULL, WORLD, &win);
    CHECK_OK(MPI_Win_shared_query(win, 0, &first_bytes, &unit, &base));
    CHECK_OK(MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &base));
    CHECK_EQ(bytes, first_bytes);
    MPI_Win_free(&win);
}

static void memory_is_aligned_as_asked(void)
{
    MPI_Comm node = node_comm();
    MPI_Win shared, allocated;
    char *first, *second, *theirs;
    MPI_Aint bytes;
    MPI_Info info;
    int unit;

    MPI_Info_create(&info);
    MPI_Info_set(info, "alloc_shared_noncontig", "true");
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "65536");
    CHECK_OK(MPI_Win_allocate_shared_c(3, 1, info, node, &first, &shared));
    CHECK_OK(MPI_Win_allocate(3, 1, info, WORLD, &second, &allocated));
    CHECK((uintptr_t)first % 65536 == 0 && (uintptr_t)second % 65536 == 0);
    check_hint(shared, "alloc_shared_noncontig", "true");
    check_hint(shared, "verbena_win_mode", "mapped");
    *first = (char)rank_in(node);
    MPI_Win_fence(0, shared);
    FOR (other, size_of(node)) {
        MPI_Win_shared_query(shared, other, &bytes, &unit, &theirs);
        CHECK_EQ(*theirs, other);
    }
    MPI_Win_free(&allocated);
    MPI_Win_free(&shared);
    CHECK_OK(MPI_Win_allocate_shared(0, 1, info, node, &first, &shared));
    CHECK(first == NULL);
    MPI_Win_free(&shared);
    MPI_Info_free(&info);
    MPI_Comm_free(&node);
}

/* One put covers two regions that were attached apart. After one is detached, the origin must know. */
static void attached_regions_come_and_go(void)
{
    int cells[4] = {0}, given[] = {1, 2, 3, 4};
    MPI_Aint mine, next;
    MPI_Win win;

    CHECK_OK(MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win));
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK_OK(MPI_Win_attach(win, cells, 2 * sizeof(int)));
    CHECK_OK(MPI_Win_attach(win, cells + 2, 2 * sizeof(int)));
    CHECK_CLASS(MPI_Win_attach(win, cells + 1, 2 * sizeof(int)), MPI_ERR_RMA_ATTACH);
    CHECK_CLASS(MPI_Win_detach(win, cells + 1), MPI_ERR_BASE);
    MPI_Get_address(cells, &mine);
    MPI_Sendrecv(&mine, 1, MPI_AINT, PREVIOUS, 0, &next, 1, MPI_AINT, NEXT, 0, WORLD, MPI_STATUS_IGNORE);
    epoch_begin(LOCK, win);
    CHECK_OK(MPI_Put(given, 4, MPI_INT, NEXT, next, 4, MPI_INT, win));
    CHECK_OK(MPI_Win_flush(NEXT, win));
    CHECK_OK(MPI_Accumulate(given, 4, MPI_INT, NEXT, next, 4, MPI_INT, MPI_SUM, win));
    epoch_end(LOCK, win);

    CHECK_OK(MPI_Win_detach(win, cells + 2));
    epoch_begin(LOCK, win);
    CHECK_CLASS(MPI_Put(given, 4, MPI_INT, NEXT, next, 4, MPI_INT, win), MPI_ERR_RMA_RANGE);
    CHECK_OK(MPI_Put(given + 3, 1, MPI_INT, NEXT, next, 1, MPI_INT, win));
    epoch_end(LOCK, win);
    CHECK(memcmp(cells, (int[]){4, 4, 6, 8}, sizeof cells) == 0);
    MPI_Win_free(&win);
}

static void *attribute(MPI_Win win, int key)
{
    void *value;
    int found;

    CHECK_OK(MPI_Win_get_attr(win, key, &value, &found));
    return found ? value : NULL;
}

static int count_deletion(MPI_Win win, int key, void *value, void *state)
{
    CHECK(win != MPI_WIN_NULL && key != MPI_KEYVAL_INVALID && value);
    ++*(int *)state;
    return MPI_SUCCESS;
}

static void attributes(void)
{
    double memory[3];
    int key, deletions = 0;
    MPI_Win win;

    CHECK_OK(MPI_Win_create_c(memory, sizeof memory, sizeof(double), MPI_INFO_NULL, WORLD, &win));
    CHECK(attribute(win, MPI_WIN_BASE) == memory);
    CHECK_EQ(*(MPI_Aint *)attribute(win, MPI_WIN_SIZE), sizeof memory);
    CHECK_EQ(*(int *)attribute(win, MPI_WIN_DISP_UNIT), sizeof(double));
    CHECK_EQ(*(int *)attribute(win, MPI_WIN_CREATE_FLAVOR), MPI_WIN_FLAVOR_CREATE);
    CHECK_EQ(*(int *)attribute(win, MPI_WIN_MODEL), MPI_WIN_UNIFIED);

    CHECK_OK(MPI_Win_create_keyval(MPI_WIN_DUP_FN, count_deletion, &key, &deletions));
    CHECK_OK(MPI_Win_set_attr(win, key, &key));
    CHECK(attribute(win, key) == &key);
    CHECK_OK(MPI_Win_delete_attr(win, key));
    CHECK(deletions == 1 && !attribute(win, key));
    CHECK_OK(MPI_Win_set_attr(win, key, &key));
    CHECK_OK(MPI_Win_free_keyval(&key));
    MPI_Win_free(&win);
    CHECK(deletions == 2 && key == MPI_KEYVAL_INVALID);
}

static void name_group_and_hints(void)
{
    struct window window = window_open(CREATED, 0);
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Group group, all;
    MPI_Info info;
    int length, likeness;

    CHECK_OK(MPI_Win_get_name(window.win, name, &length));
    CHECK_EQ(length, 0);
    CHECK_OK(MPI_Win_set_name(window.win, "halo"));
    CHECK_OK(MPI_Win_get_name(window.win, name, &length));
    CHECK_STRING(name, "halo");
    CHECK_OK(MPI_Win_get_group(window.win, &group));
    MPI_Comm_group(WORLD, &all);
    MPI_Group_compare(group, all, &likeness);
    CHECK_EQ(likeness, MPI_IDENT);
    CHECK(MPI_Win_fromint(MPI_Win_toint(window.win)) == window.win);

    check_hint(window.win, "accumulate_ordering", "rar,raw,war,waw");
    MPI_Info_create(&info);
    MPI_Info_set(info, "accumulate_ordering", "none");
    MPI_Info_set(info, "unheard_of", "1");
    CHECK_OK(MPI_Win_set_info(window.win, info));
    check_hint(window.win, "accumulate_ordering", "none");
    check_hint(window.win, "unheard_of", "absent");
    MPI_Info_free(&info);
    MPI_Group_free(&group);
    MPI_Group_free(&all);
    window_close(&window);
}

/* Each rank names all, itself too, and puts to one. Odd rounds know that the posts have been made. */
static void post_to_all_and_test(void)
{
    FOR (flavor, FLAVORS) {
        struct window window = window_open(flavor, sizeof(int));
        MPI_Group all;
        MPI_Comm_group(WORLD, &all);
        FOR (round, 6) {
            int assertion = round % 2 ? MPI_MODE_NOCHECK : 0, value = round * 100 + rank, done = 0;
            stay_away(rank == round % size ? 0.002 : 0);
            *(int *)window.memory = -1;
            CHECK_OK(MPI_Win_post(all, assertion, window.win));
            if (assertion)
                MPI_Barrier(WORLD);
            CHECK_OK(MPI_Win_start(all, assertion, window.win));
            MPI_Put(&value, 1, MPI_INT, NEXT, window.starts[NEXT], 1, MPI_INT, window.win);
            CHECK_OK(MPI_Win_complete(window.win));
            while (!done)
                CHECK_OK(MPI_Win_test(window.win, &done));
            CHECK_EQ(*(int *)window.memory, round * 100 + PREVIOUS);
        }
        MPI_Group_free(&all);
        window_close(&window);
    }
}

static void the_null_process_is_no_target(void)
{
    struct window window = window_open(ALLOCATED, 8);
    MPI_Request request;
    int value = 7;

    CHECK_OK(MPI_Win_lock(MPI_LOCK_SHARED, MPI_PROC_NULL, 0, window.win));
    CHECK_OK(MPI_Rget(&value, 1, MPI_INT, MPI_PROC_NULL, 99, 1, MPI_INT, window.win, &request));
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_Fetch_and_op(&rank, &value, MPI_INT, MPI_PROC_NULL, 0, MPI_SUM, window.win));
    CHECK_OK(MPI_Win_flush(MPI_PROC_NULL, window.win));
    CHECK_OK(MPI_Win_unlock(MPI_PROC_NULL, window.win));
    CHECK_EQ(value, 7);
    window_close(&window);
}

TEST_MAIN(CASE(shared_memory_is_contiguous), CASE(proc_null_is_the_first_rank_with_memory),
          CASE(memory_is_aligned_as_asked), CASE(attached_regions_come_and_go), CASE(attributes),
          CASE(name_group_and_hints), CASE(post_to_all_and_test), CASE(the_null_process_is_no_target))
