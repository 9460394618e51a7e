/* Threads that send, receive and probe at once.
 * Ranks: 2 */
#include <pthread.h>

#include "messages.h"

enum { THREADS = 4 };

static void in_threads(void *(*work)(void *))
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

static void *ping_pong(void *argument)
{
    int tag = *(int *)argument;
    struct random random = random_stream(tag);

    FOR (round, scaled(200)) {
        int n = message_sizes[random_below(&random, LENGTH(message_sizes) - 2)];
        char *out = message(tag + round + rank, n), *in = allocate(n, 1);
        FOR (turn, 2) {
            if (turn == rank)
                MPI_Send(out, n, MPI_BYTE, right(), tag, WORLD);
            else
                MPI_Recv(in, n, MPI_BYTE, left(), tag, WORLD, MPI_STATUS_IGNORE);
        }
        check_message(in, tag + round + left(), n);
        free(out), free(in);
    }
    return NULL;
}

static void each_thread_on_its_own_tag(void)
{
    in_threads(ping_pong);
}

static _Atomic long total;

static void *take_any(void *argument)
{
    FOR (round, scaled(500)) {
        long out = *(int *)argument + 1, in;
        MPI_Request request;
        MPI_Message taken;
        MPI_Issend(&out, 1, MPI_LONG, right(), round, WORLD, &request);
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &taken, MPI_STATUS_IGNORE);
        MPI_Mrecv(&in, 1, MPI_LONG, &taken, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        total += in;
    }
    return NULL;
}

static void each_message_goes_to_one_thread(void)
{
    in_threads(take_any);
    CHECK_EQ(total, (long)scaled(500) * THREADS * (THREADS + 1) / 2);
}

TEST_MAIN_THREADS(MPI_THREAD_MULTIPLE, CASE(each_thread_on_its_own_tag),
                  CASE(each_message_goes_to_one_thread))
