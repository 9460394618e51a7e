/* Windows of every flavor and epochs of every kind, behind one interface. */
#pragma once

#include "harness.h"

enum flavor { CREATED, ALLOCATED, DYNAMIC, FLAVORS };
enum sync { FENCE, POST, LOCK, LOCK_ALL, SYNCS };

#define NEXT ((rank + 1) % size)
#define PREVIOUS ((rank + size - 1) % size)

/* Zeroed, with a displacement unit of 1 and MPI_ERRORS_RETURN. */
struct window {
    MPI_Win win;
    enum flavor flavor;
    void *memory;
    MPI_Aint *starts; /* each rank's displacement of `memory` */
};

static inline struct window window_open(enum flavor flavor, size_t bytes)
{
    struct window window = {.flavor = flavor, .starts = allocate((size_t)size, sizeof(MPI_Aint))};

    if (flavor == ALLOCATED) {
        MPI_Win_allocate((MPI_Aint)bytes, 1, MPI_INFO_NULL, WORLD, &window.memory, &window.win);
        memset(window.memory, 0, bytes);
    } else if (flavor == CREATED) {
        window.memory = allocate(bytes, 1);
        MPI_Win_create(window.memory, (MPI_Aint)bytes, 1, MPI_INFO_NULL, WORLD, &window.win);
    } else {
        window.memory = allocate(bytes, 1);
        MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window.win);
        MPI_Win_attach(window.win, window.memory, (MPI_Aint)bytes);
        MPI_Get_address(window.memory, &window.starts[rank]);
    }
    MPI_Allgather(MPI_IN_PLACE, 1, MPI_AINT, window.starts, 1, MPI_AINT, WORLD);
    MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
    return window;
}

static inline void window_close(struct window *window)
{
    CHECK_OK(MPI_Win_free(&window->win));
    CHECK(window->win == MPI_WIN_NULL);
    if (window->flavor != ALLOCATED)
        free(window->memory);
    free(window->starts);
}

static inline MPI_Group group_of_one(int member)
{
    MPI_Group all, one;

    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &member, &one);
    MPI_Group_free(&all);
    return one;
}

/* An epoch in which each rank accesses the next. Local memory may be used before and after it. */
static inline void epoch_begin(enum sync sync, MPI_Win win)
{
    if (sync == FENCE) {
        CHECK_OK(MPI_Win_fence(MPI_MODE_NOPRECEDE, win));
    } else if (sync == POST) {
        MPI_Group previous = group_of_one(PREVIOUS), next = group_of_one(NEXT);
        CHECK_OK(MPI_Win_post(previous, 0, win));
        CHECK_OK(MPI_Win_start(next, 0, win));
        MPI_Group_free(&previous);
        MPI_Group_free(&next);
    } else {
        MPI_Barrier(WORLD);
        CHECK_OK(sync == LOCK ? MPI_Win_lock(MPI_LOCK_EXCLUSIVE, NEXT, 0, win) : MPI_Win_lock_all(0, win));
    }
}

static inline void epoch_end(enum sync sync, MPI_Win win)
{
    if (sync == FENCE) {
        CHECK_OK(MPI_Win_fence(MPI_MODE_NOSUCCEED, win));
    } else if (sync == POST) {
        CHECK_OK(MPI_Win_complete(win));
        CHECK_OK(MPI_Win_wait(win));
    } else {
        CHECK_OK(sync == LOCK ? MPI_Win_unlock(NEXT, win) : MPI_Win_unlock_all(win));
        MPI_Barrier(WORLD);
        CHECK_OK(MPI_Win_sync(win));
    }
}
