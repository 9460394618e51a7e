/* stress SEED [STEPS]: starts the threads, and chooses which operation each advances next.
 * With STRESS_TRACE set, each rank prints its settings and every step. For STRESS_DEATHS see deaths.h. */
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <unistd.h>

#include "deaths.h"

enum { THREADS_MAX = 8, LIVE_MAX = 12, DEFAULT_STEPS = 2000, THREAD_TAGS = 1 << 26 };

static const struct kind *const kinds[] = {&stream_kind,  &shift_kind,      &any_source_kind, &cancel_kind,
                                           &restart_kind, &collective_kind, &burst_kind,      &window_kind,
                                           &file_kind,    &pause_kind,      &fork_kind,       &absence_kind};

bool strict;

static uint64_t seed;
static int world_rank, threads, steps_each;
static bool tracing;

struct schedule {
    struct thread thread;
    pthread_t id;
    struct random common;
    int weights[LENGTH(kinds)], total_weight;
    struct operation *live[LIVE_MAX];
    int started;
};

void fail(const struct operation *operation, const char *format, ...)
{
    char what[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    fprintf(stderr, "FAIL seed %" PRIu64 ", rank %d, thread %d, operation %d (%s), step %d: %s\n", seed,
            world_rank, operation->thread->index, operation->number, operation->kind->name,
            operation->steps_taken, what);
    _exit(1);
}

void *allocate(size_t size)
{
    void *memory = calloc(1, size ? size : 1);

    if (!memory) {
        fprintf(stderr, "stress: no memory for %zu bytes\n", size);
        _exit(2);
    }
    return memory;
}

/* A run leaves out some kinds and favours others, which reaches states that an even mix seldom does. */
static void draw_weights(struct schedule *schedule)
{
    static const int factors[] = {0, 1, 1, 4};

    while (schedule->total_weight == 0)
        FOR (i, LENGTH(kinds))
            schedule->total_weight += schedule->weights[i] = kinds[i]->weight *
                                                             PICK(&schedule->common, factors) *
                                                             !(loses_cma && kinds[i] == &window_kind);
}

static struct operation *start_operation(struct schedule *schedule)
{
    struct operation *operation = allocate(sizeof *operation);
    int lot = random_below(&schedule->common, schedule->total_weight), chosen = 0;

    while ((lot -= schedule->weights[chosen]) >= 0)
        chosen++;
    operation->kind = kinds[chosen];
    operation->thread = &schedule->thread;
    operation->number = schedule->started++;
    operation->tag = schedule->thread.index * THREAD_TAGS +
                     operation->number % (THREAD_TAGS / OPERATION_TAGS) * OPERATION_TAGS;
    operation->common.state = operation->seed = random_bits(&schedule->common);
    operation->local.state = operation->seed ^ (uint64_t)(world_rank + 1) << 48;
    operation->team = PICK(&schedule->common, schedule->thread.teams);
    if (operation->team) {
        operation->team->users++;
        operation->state = allocate(operation->kind->state_size);
    }
    return operation;
}

/* An operation with no state has ended here, or never involved this rank. */
static void advance(struct operation *operation)
{
    if (!operation->state)
        return;
    if (tracing)
        fprintf(stderr, "rank %d, thread %d, operation %d (%s), step %d\n", world_rank,
                operation->thread->index, operation->number, operation->kind->name, operation->steps_taken);
    completing.operation = operation;
    bool has_ended = operation->kind->step(operation);
    completing.operation = NULL;
    if (has_ended) {
        leave_team(operation);
        free(operation->state);
        operation->state = NULL;
    }
    operation->steps_taken++;
}

/* Ranks outside a team cannot know when its operation ends, so the schedule decides that too. */
static void finish(struct operation **place)
{
    while (*place && (*place)->state)
        advance(*place);
    free(*place);
    *place = NULL;
}

static void run_schedule(void *argument)
{
    struct schedule *schedule = argument;
    struct random *common = &schedule->common;
    int width = random_between(common, 2, LIVE_MAX);

    draw_weights(schedule);
    FOR (step, steps_each) {
        struct operation **place = &schedule->live[random_below(common, width)];

        if (has_deaths && schedule->thread.index == 0)
            offer_to_die(IN_A_STEP);
        if (one_in(common, 40))
            replace_a_team(&schedule->thread, (struct random){random_bits(common)});
        if (one_in(common, 4))
            finish(place);
        if (!*place)
            *place = start_operation(schedule);
        advance(*place);
    }
    FOR (i, width)
        finish(&schedule->live[i]);
    MPI_Barrier(schedule->thread.teams[0]->comm); /* makes progress for the ranks that still need this one */
    FOR (i, TEAMS)
        team_release(schedule->thread.teams[i]);
    block_free(schedule->thread.spare);
}

static void *run_thread(void *schedule)
{
    run_until_failure(run_schedule, schedule);
    return NULL;
}

static void prepare_thread(struct schedule *schedule, int index, struct random *common)
{
    MPI_Comm comm;

    *schedule = (struct schedule){.thread.index = index, .common.state = random_bits(common)};
    FOR (i, TEAMS) {
        MPI_Comm_dup(everyone, &comm);
        schedule->thread.teams[i] = team_new(adopt(comm, everyone));
    }
}

static int draw_thread_count(struct random *common)
{
    const char *wanted = getenv("STRESS_THREADS");
    int drawn = one_in(common, 2) ? 1 : random_between(common, 2, THREADS_MAX);

    return wanted ? atoi(wanted) : drawn;
}

static void run_threads(struct random common)
{
    static struct schedule schedules[THREADS_MAX];

    FOR (i, threads)
        prepare_thread(&schedules[i], i, &common);
    if (one_in(&common, 4))
        start_info_thread();
    for (int i = 1; i < threads; i++)
        if (pthread_create(&schedules[i].id, NULL, run_thread, &schedules[i]) != 0) {
            fputs("stress: cannot start a thread\n", stderr);
            _exit(2);
        }
    run_thread(&schedules[0]);
    for (int i = 1; i < threads; i++)
        pthread_join(schedules[i].id, NULL);
    stop_info_thread();
}

int main(int argc, char **argv)
{
    int provided, size, unused;
    void *attached;

    if (argc < 2)
        return fputs("usage: stress SEED [STEPS]\n", stderr), 2;
    struct random common = {seed = strtoull(argv[1], NULL, 0)};

    threads = draw_thread_count(&common);
    has_deaths = getenv("STRESS_DEATHS");
    comm_handler = file_handler = MPI_ERRORS_ARE_FATAL;
    tracing = getenv("STRESS_TRACE");
    strict = getenv("STRESS_STRICT");
    draw_settings(random_bits(&common));
    if (one_in(&common, 4))
        start_timer_signals(random_between(&common, 300, 3000));
    MPI_Init_thread(&argc, &argv, threads > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    world_join((struct random){random_bits(&common)}, argv);
    MPI_Comm_rank(everyone, &world_rank);
    MPI_Comm_size(everyone, &size);
    if (size > RANKS_MAX || threads < 1 || threads > THREADS_MAX)
        return fprintf(stderr, "stress: at most %d ranks, and 1 to %d threads\n", RANKS_MAX, THREADS_MAX), 2;
    steps_each = (argc > 2 ? atoi(argv[2]) : DEFAULT_STEPS) / threads;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);

    if (has_deaths) {
        choose_victims((struct random){random_bits(&common)}, 2 * steps_each);
        run_epochs(common, argv, run_threads);
    } else {
        run_threads(common);
        MPI_Buffer_detach(&attached, &unused);
    }
    world_leave();
    MPI_Finalize();
    if (world_rank == 0 || has_deaths)
        printf("seed %" PRIu64 " passed\n", seed);
    return 0;
}
