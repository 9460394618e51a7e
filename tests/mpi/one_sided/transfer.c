/* Random puts, gets and accumulates with random layouts on both sides, against a model of the target.
 * Ranks: 1 2 5
 * Environment: default
 * Environment: VERBENA_SHM_SINGLE_COPY=never */
#include "windows.h"

enum { CELLS = 100000 };
enum call { PUT, GET, ACCUMULATE, REPLACE, GET_ACCUMULATE, READ_ATOMICALLY, CALLS };

/* `count` ints somewhere among CELLS, as a datatype and as a list. */
struct layout {
    MPI_Datatype type;
    int count, start;
    int *places;
};

static struct layout random_layout(struct random *random, int cells)
{
    struct layout layout = {MPI_INT, cells, random_below(random, 100), allocate((size_t)cells, sizeof(int))};
    int kind = random_below(random, 5), block = random_below(random, 2) ? 1 : 500;

    block = cells % block ? 1 : block;
    FOR (i, cells)
        layout.places[i] = kind <= 1   ? i
                           : kind == 2 ? i / block * (block + 1) + i % block
                           : kind == 3 ? 2 * (cells - 1 - i)
                                       : 3 * i + random_below(random, 3);
    if (kind == 0)
        return layout;
    if (kind == 2)
        MPI_Type_vector(cells / block, block, block + 1, MPI_INT, &layout.type);
    else
        MPI_Type_create_indexed_block(cells, 1, layout.places, MPI_INT, &layout.type);
    MPI_Type_commit(&layout.type);
    layout.count = 1;
    return layout;
}

static void issue(enum call call, bool with_request, int *given, int *got, struct layout *local,
                  struct layout *remote, const struct window *window)
{
    MPI_Aint at = window->starts[NEXT] + remote->start * (MPI_Aint)sizeof(int);
    MPI_Op op = call == REPLACE ? MPI_REPLACE : call == READ_ATOMICALLY ? MPI_NO_OP : MPI_SUM;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Win win = window->win;

#define GIVEN given + local->start, local->count, local->type
#define GOT got + local->start, local->count, local->type
#define THERE NEXT, at, remote->count, remote->type
    if (call == PUT)
        CHECK_OK(with_request ? MPI_Rput(GIVEN, THERE, win, &request) : MPI_Put(GIVEN, THERE, win));
    else if (call == GET)
        CHECK_OK(with_request ? MPI_Rget(GOT, THERE, win, &request) : MPI_Get(GOT, THERE, win));
    else if (call <= REPLACE)
        CHECK_OK(with_request ? MPI_Raccumulate(GIVEN, THERE, op, win, &request)
                              : MPI_Accumulate(GIVEN, THERE, op, win));
    else
        CHECK_OK(with_request ? MPI_Rget_accumulate(GIVEN, GOT, THERE, op, win, &request)
                              : MPI_Get_accumulate(GIVEN, GOT, THERE, op, win));
    if (local->type != MPI_INT)
        MPI_Type_free(&local->type);
    if (remote->type != MPI_INT)
        MPI_Type_free(&remote->type);
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

static int value(int owner, int round, int cell)
{
    return (owner + 1) * 1000003 + round * 7919 + cell;
}

/* All ranks draw the same numbers, so each knows what the previous one does to it. */
static void one_round(struct random *random, int round, const struct window *window)
{
    static const int sizes[] = {0, 1, 2, 7, 300, 1000, 4500, 30000};
    static int given[CELLS], got[CELLS], expected_got[CELLS], expected[CELLS];
    int cells = sizes[random_below(random, LENGTH(sizes) - (scaled(100) == 1))], span = 3 * cells + 100;
    struct layout local = random_layout(random, cells), remote = random_layout(random, cells);
    enum call call = random_below(random, CALLS);
    enum sync sync = random_below(random, SYNCS);
    bool with_request = random_below(random, 2) && sync >= LOCK;
    int *memory = window->memory;

    FOR (i, span) {
        memory[i] = expected[i] = value(rank, round, i);
        given[i] = -value(rank, round, 2 * i);
        got[i] = expected_got[i] = -1;
    }
    FOR (i, cells) {
        int here = local.start + local.places[i], there = remote.start + remote.places[i];
        if (call == GET || call >= GET_ACCUMULATE)
            expected_got[here] = value(NEXT, round, there);
        if (call != GET && call != READ_ATOMICALLY)
            expected[there] =
                (call == PUT || call == REPLACE ? 0 : expected[there]) - value(PREVIOUS, round, 2 * here);
    }
    epoch_begin(sync, window->win);
    issue(call, with_request, given, got, &local, &remote, window);
    if (with_request) {
        CHECK(memcmp(got, expected_got, (size_t)span * sizeof(int)) == 0);
        memset(given, 0, (size_t)span * sizeof(int));
    }
    epoch_end(sync, window->win);
    FOR (i, span)
        CHECK_THAT(memory[i] == expected[i] && got[i] == expected_got[i],
                   "flavor %d, round %d, call %d, sync %d, %d cells: at %d the window has %d for %d, the "
                   "result %d for %d",
                   window->flavor, round, call, sync, cells, i, memory[i], expected[i], got[i],
                   expected_got[i]);
    free(local.places);
    free(remote.places);
}

static void random_operations(void)
{
    struct random random = random_stream(0);

    FOR (flavor, FLAVORS) {
        struct window window = window_open(flavor, CELLS * sizeof(int));
        FOR (round, 8 + scaled(120))
            one_round(&random, round, &window);
        window_close(&window);
    }
}

/* These elements have holes, and do not divide a packet. */
static void pairs(void)
{
    enum { COUNT = 3001 };
    static struct {
        short value;
        int index;
    } given[COUNT], got[COUNT], *memory;

    FOR (flavor, FLAVORS) {
        struct window window = window_open(flavor, sizeof given);
        memory = window.memory;
        FOR (i, COUNT) {
            memory[i].value = (short)(i % 3);
            memory[i].index = -i;
            given[i].value = 1;
            given[i].index = i;
        }
        epoch_begin(LOCK, window.win);
        CHECK_OK(MPI_Get_accumulate(given, COUNT, MPI_SHORT_INT, got, COUNT, MPI_SHORT_INT, NEXT,
                                    window.starts[NEXT], COUNT, MPI_SHORT_INT, MPI_MAXLOC, window.win));
        epoch_end(LOCK, window.win);
        FOR (i, COUNT) {
            CHECK(got[i].value == i % 3 && got[i].index == -i);
            CHECK(memory[i].value == (i % 3 ? i % 3 : 1) && memory[i].index == (i % 3 ? -i : i));
        }
        window_close(&window);
    }
}

static void large_count_forms(void)
{
    long *memory, given[] = {5, 6}, got[4];
    MPI_Request requests[4];
    MPI_Win win;

    CHECK_OK(MPI_Win_allocate_c(8 * sizeof(long), sizeof(long), MPI_INFO_NULL, WORLD, &memory, &win));
    FOR (i, 8)
        memory[i] = 10L * i;
    epoch_begin(LOCK, win);
    CHECK_OK(MPI_Put_c(given, 1, MPI_LONG, NEXT, 0, 1, MPI_LONG, win));
    CHECK_OK(MPI_Rput_c(given + 1, 1, MPI_LONG, NEXT, 1, 1, MPI_LONG, win, &requests[0]));
    CHECK_OK(MPI_Accumulate_c(given, 1, MPI_LONG, NEXT, 2, 1, MPI_LONG, MPI_PROD, win));
    CHECK_OK(MPI_Raccumulate_c(given, 1, MPI_LONG, NEXT, 3, 1, MPI_LONG, MPI_MIN, win, &requests[1]));
    CHECK_OK(MPI_Get_c(got, 1, MPI_LONG, NEXT, 4, 1, MPI_LONG, win));
    CHECK_OK(MPI_Rget_c(got + 1, 1, MPI_LONG, NEXT, 5, 1, MPI_LONG, win, &requests[2]));
    CHECK_OK(
        MPI_Get_accumulate_c(given, 1, MPI_LONG, got + 2, 1, MPI_LONG, NEXT, 6, 1, MPI_LONG, MPI_SUM, win));
    CHECK_OK(MPI_Rget_accumulate_c(NULL, 0, MPI_DATATYPE_NULL, got + 3, 1, MPI_LONG, NEXT, 7, 1, MPI_LONG,
                                   MPI_NO_OP, win, &requests[3]));
    CHECK_OK(MPI_Waitall(4, requests, MPI_STATUSES_IGNORE));
    epoch_end(LOCK, win);
    CHECK(memcmp(memory, (long[]){5, 6, 100, 5, 40, 50, 65, 70}, 8 * sizeof(long)) == 0);
    CHECK(memcmp(got, (long[]){40, 50, 60, 70}, sizeof got) == 0);
    MPI_Win_free(&win);
}

/* More operations than may be under way at once, from a buffer that each local flush frees. */
static void long_epoch(void)
{
    int count = 300 + scaled(5000), cell;

    FOR (flavor, FLAVORS) {
        struct window window = window_open(flavor, (size_t)count * sizeof(int));
        int *got = allocate((size_t)count, sizeof(int));
        epoch_begin(LOCK_ALL, window.win);
        FOR (i, count) {
            cell = i + rank;
            MPI_Put(&cell, 1, MPI_INT, NEXT, window.starts[NEXT] + i * (MPI_Aint)sizeof(int), 1, MPI_INT,
                    window.win);
            CHECK_OK(i % 2 ? MPI_Win_flush_local(NEXT, window.win) : MPI_Win_flush_local_all(window.win));
        }
        CHECK_OK(MPI_Win_flush_all(window.win));
        FOR (i, count)
            MPI_Get(&got[i], 1, MPI_INT, NEXT, window.starts[NEXT] + i * (MPI_Aint)sizeof(int), 1, MPI_INT,
                    window.win);
        CHECK_OK(MPI_Win_flush(NEXT, window.win));
        FOR (i, count)
            CHECK_EQ(got[i], i + rank);
        epoch_end(LOCK_ALL, window.win);
        free(got);
        window_close(&window);
    }
}

TEST_MAIN(CASE(random_operations), CASE(pairs), CASE(large_count_forms), CASE(long_epoch))
