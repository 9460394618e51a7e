/* Windows of each flavour, and their epochs. */
#include "windows.h"

static void create(struct operation *operation, struct window *window, MPI_Info info)
{
    const struct team *team = operation->team;
    MPI_Aint bytes = (MPI_Aint)(window->length * sizeof(uint32_t)), base;

    if (window->flavour == ALLOCATED) {
        MPI_Win_allocate(bytes, window->units[team->rank], info, team->comm, &window->words, &window->win);
        window->to_free = adopt_window(&window->win);
        return;
    }
    window->memory = buffer_new(operation, layout_plain(MPI_UINT32_T), window->length);
    window->words = window->memory->address;
    if (window->flavour == CREATED) {
        MPI_Win_create(window->words, bytes, window->units[team->rank], info, team->comm, &window->win);
        window->to_free = adopt_window(&window->win);
        return;
    }
    MPI_Win_create_dynamic(info, team->comm, &window->win);
    window->to_free = adopt_window(&window->win);
    MPI_Win_attach(window->win, window->words, bytes);
    MPI_Get_address(window->words, &base);
    MPI_Allgather(&base, 1, MPI_AINT, window->bases, 1, MPI_AINT, team->comm);
}

/* This library honours locks in spite of no_locks. */
static void draw_and_create(struct operation *operation, struct window *window)
{
    struct random *common = &operation->common;
    MPI_Info info;

    window->flavour = random_below(common, FLAVOURS);
    window->length = 256 << random_below(common, 10);
    window->epochs_left = random_between(common, 1, 3);
    FOR (rank, operation->team->size)
        window->units[rank] = window->flavour == DYNAMIC ? 1 : 1 << random_below(common, 3);
    MPI_Info_create(&info);
    if (one_in(common, 4) && !strict)
        MPI_Info_set(info, "no_locks", "true");
    create(operation, window, info);
    MPI_Info_free(&info);
}

/* Each rank stores new words in its own part. */
static void store_new_words(struct operation *operation, struct window *window)
{
    const struct team *team = operation->team;
    size_t bytes = window->length * sizeof(uint32_t);

    FOR (rank, team->size) {
        free(window->models[rank]);
        window->models[rank] = payload(operation, random_bits(&operation->common), bytes);
    }
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, team->rank, 0, window->win);
    memcpy(window->words, window->models[team->rank], bytes);
    MPI_Win_unlock(team->rank, window->win);
    MPI_Barrier(team->comm);
}

static void open_epoch(struct operation *operation, struct window *window)
{
    MPI_Group group;

    window->epoch = random_below(&operation->common, EPOCHS);
    window->open = true;
    window->accesses = 0;
    memset(window->used, 0, sizeof window->used);
    if (window->epoch == FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, window->win);
    } else if (window->epoch == POST_START) {
        MPI_Win_get_group(window->win, &group);
        MPI_Win_post(group, 0, window->win);
        MPI_Win_start(group, 0, window->win);
        MPI_Group_free(&group);
    } else if (window->epoch == LOCK_ALL) {
        MPI_Win_lock_all(one_in(&operation->common, 2) ? MPI_MODE_NOCHECK : 0, window->win);
    } else if (window->epoch == LOCK_SHARED) {
        FOR (rank, operation->team->size)
            MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window->win);
    }
}

static void close_epoch(struct operation *operation, struct window *window)
{
    window->open = false;
    if (window->epoch == FENCE) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, window->win);
    } else if (window->epoch == POST_START) {
        MPI_Win_complete(window->win);
        MPI_Win_wait(window->win);
    } else if (window->epoch == LOCK_ALL) {
        MPI_Win_unlock_all(window->win);
    } else if (window->epoch == LOCK_SHARED) {
        FOR (rank, operation->team->size)
            MPI_Win_unlock(rank, window->win);
    }
    while (window->pending_count)
        buffer_check_and_free(operation, window->pending[--window->pending_count], "an origin's buffer");
}

/* An active epoch's end is enough by itself for a target to see all accesses. */
static void check(struct operation *operation, struct window *window)
{
    static const char *const epochs[EPOCHS] = {"fence", "post and start", "lock_all", "shared lock",
                                               "exclusive lock"};
    const struct team *team = operation->team;
    const uint32_t *model = window->models[team->rank];
    bool passive = window->epoch >= LOCK_ALL;

    if (passive) {
        MPI_Barrier(team->comm);
        MPI_Win_lock(MPI_LOCK_SHARED, team->rank, 0, window->win);
    }
    FOR (i, window->length)
        REQUIRE(operation, window->words[i] == model[i],
                "after a %s epoch on flavour %d, word %d is %#x, not %#x", epochs[window->epoch],
                window->flavour, i, window->words[i], model[i]);
    if (passive)
        MPI_Win_unlock(team->rank, window->win);
    MPI_Barrier(team->comm);
}

static void destroy(struct operation *operation, struct window *window)
{
    if (window->flavour == DYNAMIC)
        MPI_Win_detach(window->win, window->words);
    MPI_Win_free(window->to_free);
    if (window->memory)
        buffer_expect(window->memory, 0, window->models[operation->team->rank], window->length);
    buffer_check_and_free(operation, window->memory, "the window's memory");
    FOR (rank, operation->team->size)
        free(window->models[rank]);
}

static bool step(struct operation *operation)
{
    struct window *window = operation->state;
    struct random *common = &operation->common;

    if (operation->steps_taken == 0)
        draw_and_create(operation, window);
    if (!window->open) {
        if (operation->steps_taken == 0 || one_in(common, 2))
            store_new_words(operation, window);
        open_epoch(operation, window);
    }
    for (int count = random_below(common, 20); count && window->accesses <= ACCESSES_MAX - SERIES_MAX;
         count--)
        access_window(operation, window);
    if (one_in(common, 2))
        return false;
    close_epoch(operation, window);
    check(operation, window);
    if (--window->epochs_left)
        return false;
    destroy(operation, window);
    return true;
}

const struct kind window_kind = {"window", 6, sizeof(struct window), step};
