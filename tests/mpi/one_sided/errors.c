/* Access outside a window or an epoch is an error of the right class, and writes nothing.
 * Ranks: 3 */
#include "windows.h"

enum { BYTES = 64 };

static void outside_the_window(void)
{
    long ones[9] = {1, 1, 1, 1, 1, 1, 1, 1, 1}, got;
    MPI_Datatype backwards;

    MPI_Type_vector(2, 1, -1, MPI_LONG, &backwards);
    MPI_Type_commit(&backwards);
    FOR (flavor, FLAVORS) {
        struct window window = window_open(flavor, BYTES);
        MPI_Aint start = window.starts[NEXT];
        MPI_Win win = window.win;

        epoch_begin(LOCK_ALL, win);
        CHECK_CLASS(MPI_Put(ones, 9, MPI_LONG, NEXT, start, 9, MPI_LONG, win), MPI_ERR_RMA_RANGE);
        CHECK_CLASS(MPI_Put(ones, 1, MPI_LONG, NEXT, start + BYTES - 7, 1, MPI_LONG, win), MPI_ERR_RMA_RANGE);
        CHECK_CLASS(MPI_Put(ones, 2, MPI_LONG, NEXT, start, 1, backwards, win), MPI_ERR_RMA_RANGE);
        CHECK_CLASS(MPI_Put(ones, 1, MPI_LONG, NEXT, INTPTR_MAX, 1, MPI_LONG, win), MPI_ERR_RMA_RANGE);
        CHECK_CLASS(MPI_Put(ones, 1, MPI_LONG, NEXT, -1, 1, MPI_LONG, win),
                    flavor == DYNAMIC ? MPI_ERR_RMA_RANGE : MPI_ERR_DISP);
        CHECK_CLASS(MPI_Get(&got, 1, MPI_LONG, NEXT, start + BYTES, 1, MPI_LONG, win), MPI_ERR_RMA_RANGE);
        CHECK_CLASS(MPI_Accumulate(ones, 9, MPI_LONG, NEXT, start, 9, MPI_LONG, MPI_SUM, win),
                    MPI_ERR_RMA_RANGE);
        CHECK_CLASS(MPI_Fetch_and_op(ones, &got, MPI_LONG, NEXT, start + BYTES, MPI_SUM, win),
                    MPI_ERR_RMA_RANGE);
        CHECK_CLASS(MPI_Compare_and_swap(ones, ones, &got, MPI_LONG, NEXT, start + BYTES, win),
                    MPI_ERR_RMA_RANGE);
        CHECK_CLASS(MPI_Put(ones, 1, MPI_LONG, size, start, 1, MPI_LONG, win), MPI_ERR_RANK);
        CHECK_CLASS(MPI_Put(ones, 2, MPI_LONG, NEXT, start, 1, MPI_LONG, win), MPI_ERR_TRUNCATE);
        CHECK_CLASS(MPI_Get(&got, 1, MPI_LONG, NEXT, start, 2, MPI_LONG, win), MPI_ERR_TRUNCATE);
        CHECK_CLASS(MPI_Accumulate(ones, 1, MPI_LONG, NEXT, start, 1, MPI_DOUBLE, MPI_SUM, win),
                    MPI_ERR_TYPE);
        CHECK_CLASS(MPI_Accumulate(ones, 1, MPI_DOUBLE, NEXT, start, 1, MPI_DOUBLE, MPI_BOR, win),
                    MPI_ERR_OP);
        CHECK_CLASS(MPI_Accumulate(ones, 1, MPI_LONG, NEXT, start, 1, MPI_LONG, MPI_NO_OP, win), MPI_ERR_OP);
        CHECK_CLASS(MPI_Fetch_and_op(ones, &got, backwards, NEXT, start, MPI_SUM, win), MPI_ERR_TYPE);
        CHECK_CLASS(MPI_Compare_and_swap(ones, ones, &got, MPI_DOUBLE, NEXT, start, win), MPI_ERR_TYPE);
        CHECK_OK(MPI_Accumulate(ones, 0, MPI_LONG, NEXT, start + BYTES, 0, MPI_DOUBLE, MPI_SUM, win));
        CHECK_OK(
            MPI_Get_accumulate(ones, 0, MPI_BYTE, &got, 0, MPI_BYTE, NEXT, start, 0, MPI_BYTE, MPI_SUM, win));
        epoch_end(LOCK_ALL, win);
        FOR (i, BYTES)
            CHECK_EQ(((char *)window.memory)[i], 0);
        window_close(&window);
    }
    MPI_Type_free(&backwards);
}

#define OUT_OF_TURN(call) CHECK_CLASS(call, MPI_ERR_RMA_SYNC)

static int put_to(int target, const struct window *window, int value)
{
    static const int values[] = {0, 1};

    return MPI_Put(&values[value], 1, MPI_INT, target, window->starts[target], 1, MPI_INT, window->win);
}

static void check_no_epoch(const struct window *window)
{
    int done;

    OUT_OF_TURN(put_to(NEXT, window, 1));
    OUT_OF_TURN(put_to(rank, window, 1));
    OUT_OF_TURN(MPI_Win_unlock(NEXT, window->win));
    OUT_OF_TURN(MPI_Win_unlock_all(window->win));
    OUT_OF_TURN(MPI_Win_flush(NEXT, window->win));
    OUT_OF_TURN(MPI_Win_flush_local_all(window->win));
    OUT_OF_TURN(MPI_Win_complete(window->win));
    OUT_OF_TURN(MPI_Win_wait(window->win));
    OUT_OF_TURN(MPI_Win_test(window->win, &done));
}

static void outside_an_epoch(void)
{
    FOR (flavor, FLAVORS) {
        struct window window = window_open(flavor, BYTES);
        check_no_epoch(&window);
        FOR (sync, SYNCS) {
            epoch_begin(sync, window.win);
            CHECK_OK(put_to(NEXT, &window, 0));
            if (size > 2 && (sync == POST || sync == LOCK))
                OUT_OF_TURN(put_to(PREVIOUS, &window, 1));
            if (sync != FENCE)
                OUT_OF_TURN(MPI_Win_fence(0, window.win));
            OUT_OF_TURN(MPI_Win_lock(MPI_LOCK_SHARED, NEXT, 0, window.win));
            OUT_OF_TURN(MPI_Win_lock_all(0, window.win));
            OUT_OF_TURN(MPI_Win_start(MPI_GROUP_EMPTY, 0, window.win));
            OUT_OF_TURN(MPI_Win_free(&window.win));
            epoch_end(sync, window.win);
            check_no_epoch(&window);
        }
        CHECK_EQ(*(int *)window.memory, 0);
        window_close(&window);
    }
}

static void bad_arguments(void)
{
    struct window window = window_open(CREATED, BYTES);
    MPI_Comm comm;
    MPI_Win win;
    void *base;

    CHECK_CLASS(MPI_Win_lock(0, 0, 0, window.win), MPI_ERR_LOCKTYPE);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, size, 0, window.win), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Win_fence(1 << 20, window.win), MPI_ERR_ASSERT);
    CHECK_CLASS(MPI_Win_attach(window.win, &base, 1), MPI_ERR_RMA_FLAVOR);
    window_close(&window);

    /* One rank's mistake comes back at all. */
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Win_allocate(rank == 1 ? -1 : 8, 1, MPI_INFO_NULL, comm, &base, &win), MPI_ERR_SIZE);
    CHECK_CLASS(MPI_Win_create(&base, 1, rank != 0, MPI_INFO_NULL, comm, &win), MPI_ERR_DISP);
    CHECK_CLASS(MPI_Win_allocate(rank == 0 ? INTPTR_MAX : 8, 1, MPI_INFO_NULL, comm, &base, &win),
                MPI_ERR_NO_MEM);
    CHECK(win == MPI_WIN_NULL);
    MPI_Comm_free(&comm);
}

static int handled;

static void note_class(MPI_Win *win, int *code, ...)
{
    CHECK(*win != MPI_WIN_NULL);
    handled = class_of(*code);
}

static void the_windows_handler_applies(void)
{
    MPI_Errhandler handler, present;
    MPI_Win win;

    MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, WORLD, &win);
    CHECK_OK(MPI_Win_get_errhandler(win, &present));
    CHECK(present == MPI_ERRORS_ARE_FATAL);
    CHECK_OK(MPI_Win_create_errhandler(note_class, &handler));
    CHECK_OK(MPI_Win_set_errhandler(win, handler));
    MPI_Errhandler_free(&handler);
    MPI_Win_complete(win);
    CHECK_EQ(handled, MPI_ERR_RMA_SYNC);
    CHECK_OK(MPI_Win_call_errhandler(win, MPI_ERR_OTHER));
    CHECK_EQ(handled, MPI_ERR_OTHER);
    MPI_Win_free(&win);
}

TEST_MAIN(CASE(outside_the_window), CASE(outside_an_epoch), CASE(bad_arguments),
          CASE(the_windows_handler_applies))
