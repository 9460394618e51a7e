/* With STRESS_DEATHS: ends an epoch at the first error, and recovers. */
#include <pthread.h>
#include <setjmp.h>

#include "deaths.h"

enum { EPOCHS = 3, HANDLES_MAX = 4096, WATCHED_MAX = 4096 };

bool has_deaths;
MPI_Errhandler comm_handler, window_handler, file_handler;

/* What the epoch has made. Communicators stay until its end, so that any rank can revoke them. */
static struct {
    pthread_mutex_t mutex;
    bool has_failed;
    MPI_Comm comms[HANDLES_MAX];
    MPI_Win windows[HANDLES_MAX];
    MPI_File files[HANDLES_MAX];
    struct buffer *watched[WATCHED_MAX];
    int comm_count, window_count, file_count, watched_count;
} made = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static const struct kind recovery_kind = {.name = "recovery"};
static struct thread recovery_thread;
static struct operation recovery = {&recovery_kind, .thread = &recovery_thread};

_Thread_local struct completing completing;
static _Thread_local jmp_buf *escape; /* NULL while errors are to be returned */

static void revoke_all(void)
{
    pthread_mutex_lock(&made.mutex);
    made.has_failed = true;
    FOR (i, made.comm_count)
        MPIX_Comm_revoke(made.comms[i]);
    pthread_mutex_unlock(&made.mutex);
}

bool is_process_failure(int code)
{
    int class;

    MPI_Error_class(code, &class);
    return class == MPIX_ERR_PROC_FAILED || class == MPIX_ERR_PROC_FAILED_PENDING ||
           class == MPIX_ERR_REVOKED;
}

void watch_buffer(struct buffer *buffer)
{
    memset(buffer->start, 0xdb, buffer->size);
    memset(buffer->image, 0xdb, buffer->size);
    pthread_mutex_lock(&made.mutex);
    if (made.watched_count < WATCHED_MAX)
        made.watched[made.watched_count++] = buffer;
    pthread_mutex_unlock(&made.mutex);
}

/* The requests that the failed call has left must all end, now that their communicators are revoked. Two
 * kinds of operation have no others, so MPI is then done with all their buffers. */
static void finish_failed_call(void)
{
    const struct operation *operation = completing.operation;

    FOR (i, completing.count)
        MPI_Wait(&completing.requests[i], MPI_STATUS_IGNORE);
    if (completing.count && (operation->kind == &collective_kind || operation->kind == &absence_kind))
        for (struct buffer *buffer = operation->buffers; buffer; buffer = buffer->next)
            watch_buffer(buffer);
}

static void on_error(int code)
{
    jmp_buf *target = escape;
    char text[MPI_MAX_ERROR_STRING];
    int length;

    if (!target)
        return;
    MPI_Error_string(code, text, &length);
    REQUIRE(completing.operation ? completing.operation : &recovery, is_process_failure(code), "%s", text);
    escape = NULL;
    if (completing.is_blocking_collective)
        for (struct buffer *buffer = completing.operation->buffers; buffer; buffer = buffer->next)
            watch_buffer(buffer);
    revoke_all();
    finish_failed_call();
    completing = (struct completing){0};
    longjmp(*target, 1);
}

static void on_comm_error(__attribute__((unused)) MPI_Comm *comm, int *code, ...)
{
    on_error(*code);
}

static void on_window_error(__attribute__((unused)) MPI_Win *window, int *code, ...)
{
    on_error(*code);
}

static void on_file_error(__attribute__((unused)) MPI_File *file, int *code, ...)
{
    on_error(*code);
}

void run_until_failure(void (*run)(void *), void *argument)
{
    jmp_buf target;

    if (setjmp(target) == 0) {
        escape = &target;
        run(argument);
    }
    escape = NULL;
}

/* A constructor may fail at some ranks only, and those could not revoke what the others have got. So nobody
 * uses it before all have come through a barrier. */
MPI_Comm adopt(MPI_Comm comm, MPI_Comm parent)
{
    if (!has_deaths)
        return comm;
    pthread_mutex_lock(&made.mutex);
    REQUIRE(&recovery, made.comm_count < HANDLES_MAX, "too many communicators");
    if (comm != MPI_COMM_NULL)
        made.comms[made.comm_count++] = comm;
    if (comm != MPI_COMM_NULL && made.has_failed)
        MPIX_Comm_revoke(comm);
    pthread_mutex_unlock(&made.mutex);
    MPI_Barrier(parent);
    return comm;
}

void release(MPI_Comm *comm)
{
    if (!has_deaths)
        MPI_Comm_free(comm);
}

MPI_Win *adopt_window(MPI_Win *window)
{
    if (!has_deaths)
        return window;
    MPI_Win_set_errhandler(*window, window_handler);
    pthread_mutex_lock(&made.mutex);
    REQUIRE(&recovery, made.window_count < HANDLES_MAX, "too many windows");
    MPI_Win *place = &made.windows[made.window_count++];
    *place = *window;
    pthread_mutex_unlock(&made.mutex);
    return place;
}

MPI_File *adopt_file(MPI_File *file)
{
    MPI_File_set_errhandler(*file, file_handler);
    if (!has_deaths)
        return file;
    pthread_mutex_lock(&made.mutex);
    REQUIRE(&recovery, made.file_count < HANDLES_MAX, "too many files");
    MPI_File *place = &made.files[made.file_count++];
    *place = *file;
    pthread_mutex_unlock(&made.mutex);
    return place;
}

/* A window or a file that has failed may report that once more. It must not hang. */
static void free_what_is_left(void)
{
    FOR (i, made.window_count)
        if (made.windows[i] != MPI_WIN_NULL)
            MPI_Win_free(&made.windows[i]);
    FOR (i, made.file_count)
        if (made.files[i] != MPI_FILE_NULL)
            MPI_File_close(&made.files[i]);
    FOR (i, made.comm_count)
        REQUIRE(&recovery, MPI_Comm_free(&made.comms[i]) == MPI_SUCCESS, "a communicator cannot be freed");
    made.comm_count = made.window_count = made.file_count = 0;
    made.has_failed = false;
}

struct epoch {
    MPI_Comm survivors;
    struct random common;
    void (*run)(struct random);
};

static void run_epoch(void *argument)
{
    const struct epoch *epoch = argument;

    MPI_Comm_dup(epoch->survivors, &everyone);
    adopt(everyone, epoch->survivors);
    epoch->run(epoch->common);
}

static MPI_Comm shrink(MPI_Comm comm)
{
    MPI_Comm shrunk;
    MPI_Request request;
    int error;

    if (one_in(&recovery.common, 2))
        error = MPIX_Comm_shrink(comm, &shrunk);
    else if ((error = MPIX_Comm_ishrink(comm, &shrunk, &request)) == MPI_SUCCESS)
        error = MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(&recovery, error == MPI_SUCCESS, "a shrink has failed with %d", error);
    return shrunk;
}

/* The AND of some values equals each of them only if all are equal. */
static void require_same_everywhere(MPI_Comm comm, int digest)
{
    int all = digest;

    MPIX_Comm_agree(comm, &all);
    REQUIRE(&recovery, all == digest, "the survivors' agreements or shrinks have had different outcomes");
}

static MPI_Comm recover(MPI_Comm comm)
{
    int before, after, no_errors = !made.has_failed;

    MPI_Comm_size(comm, &before);
    offer_to_die(IN_RECOVERY);
    exchange_among_the_living(&recovery, comm);
    offer_to_die(IN_RECOVERY);
    collect_from_the_living(&recovery, comm);
    offer_to_die(IN_RECOVERY);
    MPIX_Comm_agree(comm, &no_errors);
    free_what_is_left();
    if (one_in(&recovery.common, 2) && one_in(&recovery.local, 2))
        MPIX_Comm_revoke(comm);
    offer_to_die(IN_RECOVERY);
    unsigned digest = (unsigned)agree_at_once(&recovery, comm);
    offer_to_die(IN_RECOVERY);
    MPI_Comm shrunk = shrink(comm);
    MPI_Comm_size(shrunk, &after);
    MPI_Comm_free(&comm);
    require_only_victims_missing(&recovery, shrunk);
    require_same_everywhere(shrunk, (int)(digest * RANKS_MAX + (unsigned)after));
    REQUIRE(&recovery, no_errors || after < before, "a call has failed, although no rank has died");
    FOR (i, made.watched_count)
        buffer_check(&recovery, made.watched[i], "the buffer of a call that had failed");
    return shrunk;
}

void run_epochs(struct random common, char **argv, void (*run)(struct random common))
{
    struct epoch epoch = {.run = run};
    MPI_Comm at_first = everyone;
    struct resumption start = {0, common};
    int rank, before, after;

    MPI_Comm_create_errhandler(on_comm_error, &comm_handler);
    MPI_Win_create_errhandler(on_window_error, &window_handler);
    MPI_File_create_errhandler(on_file_error, &file_handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, file_handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, comm_handler);
    MPI_Comm_set_errhandler(everyone, comm_handler);
    epoch.survivors = is_replacement(&start) ? join_the_survivors(&recovery) : shrink(everyone);
    common = start.common;
    for (int number = start.epoch; number < EPOCHS && epoch.survivors != MPI_COMM_NULL; number++) {
        epoch.common.state = random_bits(&common);
        run_until_failure(run_epoch, &epoch);
        MPI_Comm_rank(epoch.survivors, &rank);
        recovery.number = number;
        recovery.common.state = recovery.seed = random_bits(&common);
        recovery.local.state = recovery.seed ^ (uint64_t)(rank + 1) << 48;
        MPI_Comm_size(epoch.survivors, &before);
        epoch.survivors = recover(epoch.survivors);
        MPI_Comm_size(epoch.survivors, &after);
        if (one_in(&common, 2) && after < before && number + 1 < EPOCHS && !getenv("STRESS_NO_SPAWN"))
            epoch.survivors = replace_the_dead(&recovery, epoch.survivors, before - after, argv,
                                               (struct resumption){number + 1, common});
    }
    if (epoch.survivors != MPI_COMM_NULL)
        MPI_Comm_free(&epoch.survivors);
    everyone = at_first;
    offer_to_die(AT_THE_END);
}
