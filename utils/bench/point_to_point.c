/* Latency and bandwidth between pairs of ranks. Of N pairs, rank i has rank i + N for its partner. */
#include "benchmark.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { DATA_TAG = 1, REPLY_TAG = 2, THREAD_TAGS = 32000 };

struct rank_pair {
    int partner;
    bool leads;
    MPI_Request requests[];
};

static int pair_count(const struct bench_options *options, int size)
{
    return options->pairs > 0 ? (int)options->pairs : size / 2;
}

static bool open_pair(struct trial *trial)
{
    struct rank_pair *pair = allocate(sizeof *pair + 2 * (size_t)trial->window * sizeof(MPI_Request));
    int rank, size;

    MPI_Comm_rank(trial->comm, &rank);
    MPI_Comm_size(trial->comm, &size);
    int pairs = pair_count(trial->options, size);
    pair->leads = rank < pairs;
    pair->partner = rank < 2 * pairs ? (rank + pairs) % (2 * pairs) : MPI_PROC_NULL;
    trial->measures = pair->leads;
    trial->state = pair;
    trial->send = allocate(trial_buffer_bytes(trial));
    trial->receive = allocate(trial_buffer_bytes(trial));
    return true;
}

/* Both sides' messages count. */
static bool open_both_ways(struct trial *trial)
{
    open_pair(trial);
    return trial->measures = true;
}

static void send_one(struct trial *trial, int partner, int tag)
{
    produce(trial, trial->send, trial->bytes, 0);
    MPI_Send(trial->send, (int)trial->bytes, MPI_CHAR, partner, tag, trial->comm);
}

static void receive_one(struct trial *trial, int partner, int tag)
{
    MPI_Recv(trial->receive, (int)trial->bytes, MPI_CHAR, partner, tag, trial->comm, MPI_STATUS_IGNORE);
    consume(trial, trial->receive, trial->bytes, 0);
}

static double exchange(struct trial *trial, int tag)
{
    const struct rank_pair *pair = trial->state;

    if (!pair->leads) {
        receive_one(trial, pair->partner, tag);
        send_one(trial, pair->partner, tag);
        return 0;
    }
    double start = MPI_Wtime();
    send_one(trial, pair->partner, tag);
    receive_one(trial, pair->partner, tag);
    return (MPI_Wtime() - start) / 2;
}

static double ping_pong(struct trial *trial)
{
    const struct rank_pair *pair = trial->state;

    return pair->partner == MPI_PROC_NULL ? 0 : exchange(trial, DATA_TAG);
}

static void start_sends(struct trial *trial, int window, int partner, MPI_Request *requests)
{
    for (int i = 0; i < window; i++) {
        char *data = trial->send + trial_offset(trial, i);
        produce(trial, data, trial->bytes, (unsigned)i);
        MPI_Isend(data, (int)trial->bytes, MPI_CHAR, partner, DATA_TAG, trial->comm, &requests[i]);
    }
}

static void start_receives(struct trial *trial, int window, int partner, MPI_Request *requests)
{
    for (int i = 0; i < window; i++)
        MPI_Irecv(trial->receive + trial_offset(trial, i), (int)trial->bytes, MPI_CHAR, partner, DATA_TAG,
                  trial->comm, &requests[i]);
}

static void finish_receives(struct trial *trial, int window, MPI_Request *requests)
{
    MPI_Waitall(window, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; trial->handling != UNTOUCHED && i < window; i++)
        consume(trial, trial->receive + trial_offset(trial, i), trial->bytes, (unsigned)i);
}

static double stream(struct trial *trial)
{
    struct rank_pair *pair = trial->state;
    int window = trial_window(trial);
    char reply = 0;

    if (pair->partner == MPI_PROC_NULL)
        return 0;
    if (!pair->leads) {
        start_receives(trial, window, pair->partner, pair->requests);
        finish_receives(trial, window, pair->requests);
        MPI_Send(&reply, 1, MPI_CHAR, pair->partner, REPLY_TAG, trial->comm);
        return 0;
    }
    double start = MPI_Wtime();
    start_sends(trial, window, pair->partner, pair->requests);
    MPI_Waitall(window, pair->requests, MPI_STATUSES_IGNORE);
    MPI_Recv(&reply, 1, MPI_CHAR, pair->partner, REPLY_TAG, trial->comm, MPI_STATUS_IGNORE);
    return MPI_Wtime() - start;
}

static double stream_both_ways(struct trial *trial)
{
    struct rank_pair *pair = trial->state;
    int window = trial_window(trial);
    double start = MPI_Wtime();

    start_receives(trial, window, pair->partner, pair->requests);
    start_sends(trial, window, pair->partner, pair->requests + window);
    MPI_Waitall(window, pair->requests + window, MPI_STATUSES_IGNORE);
    finish_receives(trial, window, pair->requests);
    return MPI_Wtime() - start;
}

static void print_pair_notes(const struct bench_options *options)
{
    report_line("# [ pairs: %d ] [ window size: %ld ]", pair_count(options, job.size), options->window);
}

/* Threads take the iterations in turn, and each iteration has its own tag. */
struct latency_thread {
    pthread_t thread;
    struct trial trial;
    long first, stride, count;
    double *seconds;
};

static void *work(void *argument)
{
    struct latency_thread *latency_thread = argument;
    unsigned base = latency_thread->trial.round;

    for (long i = latency_thread->first; i < latency_thread->count; i += latency_thread->stride) {
        latency_thread->trial.round = base + (unsigned)i;
        latency_thread->seconds[i] = exchange(&latency_thread->trial, (int)(i % THREAD_TAGS));
    }
    return NULL;
}

static long thread_count(const struct bench_options *options, int side)
{
    long count = options->threads[side] >= 0 ? options->threads[side] : 1 + side;

    if (count < 1 || count > THREADS_MAX)
        job_usage_error("-t: a side has 1 to %d threads, not %ld", THREADS_MAX, count);
    return count;
}

static void print_thread_notes(const struct bench_options *options)
{
    long senders = thread_count(options, 0), receivers = thread_count(options, 1);

    report_line("# Number of Sender threads: %ld\n# Number of Receiver threads: %ld", senders, receivers);
}

static void repeat_on_threads(struct trial *trial, long count, double *seconds)
{
    long threads = thread_count(trial->options, job.rank);
    struct latency_thread *latency_threads = allocate((size_t)threads * sizeof *latency_threads);

    for (long i = 0; i < threads; i++) {
        latency_threads[i] =
            (struct latency_thread){.trial = *trial, .first = i, .stride = threads, .count = count};
        latency_threads[i].seconds = seconds;
        latency_threads[i].trial.send = allocate(trial->bytes);
        latency_threads[i].trial.receive = allocate(trial->bytes);
        int error = pthread_create(&latency_threads[i].thread, NULL, work, &latency_threads[i]);
        if (error)
            job_abort("rank %d cannot start a thread: %s", job.rank, strerror(error));
    }
    for (long i = 0; i < threads; i++) {
        pthread_join(latency_threads[i].thread, NULL);
        trial->errors += latency_threads[i].trial.errors;
        free(latency_threads[i].trial.send);
        free(latency_threads[i].trial.receive);
    }
    free(latency_threads);
}

static const struct benchmark benchmarks[] = {
    {"latency", "Latency", TWO_RANKS, LATENCY, .step = ping_pong},
    {"bw", "Bandwidth", TWO_RANKS, BANDWIDTH, .step = stream},
    {"bibw", "Bi-Directional Bandwidth", TWO_RANKS, BANDWIDTH, .open = open_both_ways,
     .step = stream_both_ways},
    {"mbw_mr", "Multiple Bandwidth / Message Rate", EVEN_RANKS, MESSAGE_RATE, .print_notes = print_pair_notes,
     .step = stream},
    {"multi_lat", "Multi Latency", EVEN_RANKS, LATENCY, .step = ping_pong},
    {"latency_mt", "Multi-threaded Latency", TWO_RANKS, LATENCY, .threads = true,
     .print_notes = print_thread_notes, .repeat = repeat_on_threads},
};

bool point_to_point_at(size_t index, struct benchmark *benchmark)
{
    if (index >= LENGTH(benchmarks))
        return false;
    *benchmark = benchmarks[index];
    benchmark->datatype = "MPI_CHAR";
    benchmark->least = 1;
    benchmark->most = (size_t)4 * MIB;
    benchmark->iterations = benchmark->metric == LATENCY ? 10000 : 100;
    if (!benchmark->open)
        benchmark->open = open_pair;
    return true;
}
