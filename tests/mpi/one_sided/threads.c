/* Threads that share one window and one epoch, or lock a target each.
 * Ranks: 3 */
#include <pthread.h>

#include "windows.h"

enum { THREADS = 3 };

static struct window window;
static int rounds;

static void *add_everywhere(void *unused)
{
    long one = 1, old;

    FOR (i, rounds * size) {
        CHECK_OK(
            MPI_Fetch_and_op(&one, &old, MPI_LONG, i % size, window.starts[i % size], MPI_SUM, window.win));
        CHECK_OK(i % 2 ? MPI_Win_flush(i % size, window.win) : MPI_Win_flush_all(window.win));
    }
    return unused;
}

static void *lock_own_target(void *argument)
{
    int target = *(int *)argument;
    long one = 1;

    for (int i = 0; target < size && i < rounds; i++) {
        CHECK_OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window.win));
        CHECK_OK(MPI_Accumulate(&one, 1, MPI_LONG, target, window.starts[target], 1, MPI_LONG, MPI_SUM,
                                window.win));
        CHECK_OK(MPI_Win_flush_all(window.win));
        CHECK_OK(MPI_Win_unlock(target, window.win));
    }
    return NULL;
}

static void run(void *(*work)(void *))
{
    pthread_t threads[THREADS];
    int numbers[THREADS];

    FOR (i, THREADS) {
        numbers[i] = i;
        CHECK_EQ(pthread_create(&threads[i], NULL, work, &numbers[i]), 0);
    }
    FOR (i, THREADS)
        pthread_join(threads[i], NULL);
}

static void counts_add_up(void)
{
    rounds = 1 + scaled(40);
    FOR (flavor, FLAVORS) {
        window = window_open(flavor, sizeof(long));
        epoch_begin(LOCK_ALL, window.win);
        run(add_everywhere);
        epoch_end(LOCK_ALL, window.win);
        run(lock_own_target);
        MPI_Barrier(WORLD);
        CHECK_EQ(*(long *)window.memory, (long)rounds * size * (THREADS + (rank < THREADS)));
        window_close(&window);
    }
}

TEST_MAIN_THREADS(MPI_THREAD_MULTIPLE, CASE(counts_add_up))
