/* Threads make communicators at once, in whatever order they happen to run at each rank.
 * Ranks: 3
 */
#include <pthread.h>

#include "harness.h"

enum { THREADS = 4, WAYS = 6 };

static MPI_Comm parents[THREADS];
static MPI_Group everyone;

static MPI_Comm make(int thread, int way)
{
    MPI_Comm comm, side, inter;
    MPI_Request request;
    char tag[] = {(char)('a' + thread), '\0'};
    if (way == 0) {
        MPI_Comm_dup(parents[thread], &comm);
    } else if (way == 1) {
        MPI_Comm_split(parents[thread], 0, -rank, &comm);
    } else if (way == 2) {
        MPI_Comm_idup(parents[thread], &comm, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (way == 3) {
        MPI_Comm_create_group(WORLD, everyone, thread, &comm);
    } else if (way == 4) {
        MPI_Comm_create_from_group(everyone, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    } else {
        MPI_Comm_split(parents[thread], rank % 2, 0, &side);
        MPI_Intercomm_create(side, 0, WORLD, !(rank % 2), thread, &inter);
        MPI_Intercomm_merge(inter, 0, &comm);
        MPI_Comm_free(&side), MPI_Comm_free(&inter);
    }
    return comm;
}

static void *work(void *argument)
{
    int thread = (int)((MPI_Comm *)argument - parents), is_main;
    MPI_Is_thread_main(&is_main), CHECK(!is_main);
    FOR (round, WAYS * scaled(8)) {
        MPI_Comm comm = make(thread, (round + thread / 2) % WAYS);
        int mine = round * THREADS + thread, sum;
        MPI_Allreduce(&mine, &sum, 1, MPI_INT, MPI_SUM, comm), CHECK_EQ(sum, (long)size * mine);
        MPI_Comm_free(&comm);
    }
    return NULL;
}

static void all_at_once(void)
{
    pthread_t threads[THREADS];
    MPI_Comm_group(WORLD, &everyone);
    FOR (i, THREADS)
        MPI_Comm_dup(WORLD, &parents[i]);
    FOR (i, THREADS)
        CHECK_EQ(pthread_create(&threads[i], NULL, work, &parents[(i + rank) % THREADS]), 0);
    FOR (i, THREADS)
        pthread_join(threads[i], NULL);
    FOR (i, THREADS)
        MPI_Comm_free(&parents[i]);
    MPI_Group_free(&everyone);
}

TEST_MAIN_THREADS(MPI_THREAD_MULTIPLE, CASE(all_at_once))
