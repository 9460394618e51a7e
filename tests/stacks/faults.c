/* Crashes, fails or hangs as the argument says. The tests find a line by the name in its comment. */
#include <mpi.h>

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define NOINLINE __attribute__((noinline))

static const char *how;
static int rank, size;
static volatile int *volatile nowhere, zero;
static void (*volatile no_function)(void);
static volatile sig_atomic_t heap_is_stuck, signals_taken;

void *__libc_malloc(size_t bytes);

/* Stands for a heap that is corrupt, or whose lock is held. */
void *malloc(size_t bytes)
{
    while (heap_is_stuck)
        pause();
    return __libc_malloc(bytes);
}

static bool is(const char *name)
{
    return strcmp(how, name) == 0;
}

static inline __attribute__((always_inline)) void store(void)
{
    *nowhere = 1; /* store */
}

NOINLINE static void *update(void *argument)
{
    store(); /* update */
    return argument;
}

NOINLINE static int recurse(int depth)
{
    volatile char frame[4096] = {0};

    return zero ? 0 : recurse(depth + 1) + frame[depth % 2]; /* recurse */
}

/* The unwinder follows the return address, and faults. */
NOINLINE static void smash(void)
{
    ((void *volatile *)__builtin_frame_address(0))[1] = (void *)4096;
    *nowhere = 2; /* smash */
}

static void own_handler(int number)
{
    _exit(number + 50);
}

static void count_signal(int number)
{
    signals_taken += number != 0;
}

static void crash_in_threads(void)
{
    pthread_t threads[4];

    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, update, NULL);
    pthread_join(threads[0], NULL);
}

static void crash_in_child(void)
{
    int status = 0;

    if (fork() == 0)
        update(NULL);
    wait(&status);
    printf("child: %d\n", WTERMSIG(status));
}

/* Nothing reads this pipe, so a write to standard error never returns. */
static void block_standard_error(void)
{
    static char bytes[4096];
    int ends[2];

    if (pipe(ends) != 0 || dup2(ends[1], STDERR_FILENO) < 0)
        exit(1);
    for (int i = 0; i < 16; i++)
        (void)!write(STDERR_FILENO, bytes, sizeof bytes);
}

/* The report cannot be written, and so lasts until its timer ends it. */
static void exit_during_report(void)
{
    pthread_t thread;

    block_standard_error();
    pthread_create(&thread, NULL, update, NULL);
    sleep(1);
    exit(0);
}

NOINLINE static void fail(void)
{
    if (is("handler-after"))
        signal(SIGSEGV, own_handler);
    if (is("handler-restored"))
        signal(SIGSEGV, signal(SIGSEGV, own_handler));
    if (is("blocked"))
        block_standard_error();
    heap_is_stuck = is("heap");
    if (is("assert"))
        abort(); /* assert */
    else if (is("raise"))
        raise(SIGBUS); /* raise */
    else if (is("wild"))
        no_function(); /* wild */
    else if (is("recurse"))
        zero = recurse(0);
    else if (is("smash"))
        smash();
    else if (is("threads"))
        crash_in_threads();
    else if (is("child"))
        crash_in_child();
    else if (is("exit"))
        exit_during_report();
    else if (is("buffer"))
        MPI_Pack((void *)4096, 64, MPI_BYTE, (char[64]){0}, 64, &(int){0}, WORLD); /* buffer */
    else if (is("error"))
        MPI_Send(NULL, 0, MPI_INT, size, 0, WORLD); /* error */
    else if (is("abort"))
        MPI_Abort(WORLD, 3); /* abort */
    else
        update(NULL); /* fail */
    zero = 0;
}

static void say_ready(void)
{
    printf("ready %d %d\n", rank, getpid());
    fflush(stdout);
}

/* Exits if a wait is cut short, or a signal handler has run. */
NOINLINE static void stay_outside(void)
{
    int poller = epoll_create1(0);
    struct epoll_event event;

    signal(SIGCHLD, count_signal);
    say_ready();
    while (is("compute"))
        zero = 0;                                                /* compute */
    if (is("epoll") && epoll_wait(poller, &event, 1, 4000) != 0) /* epoll */
        exit(9);
    if (is("nap") && sleep(4) != 0) /* nap */
        exit(9);
    while (is("sleep"))
        sleep(100); /* sleep */
    if (signals_taken)
        exit(8);
}

/* The first rank is the one that the others wait for. */
NOINLINE static void hang(void)
{
    MPI_Bcast(&(int){0}, 1, MPI_INT, 0, WORLD);
    if (rank == 0)
        stay_outside(); /* outside */
    else
        say_ready();
    MPI_Barrier(WORLD); /* barrier */
    zero = 0;
}

/* Every rank has a stack of its own. */
NOINLINE static void descend(int depth)
{
    if (depth == rank)
        say_ready();
    if (depth > 0)
        descend(depth - 1);
    else
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    zero = 0;
}

int main(int argc, char **argv)
{
    how = argv[1];
    if (is("handler-before"))
        signal(SIGSEGV, own_handler);
    if (is("early"))
        MPI_Barrier(WORLD); /* early */
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    MPI_Barrier(WORLD);
    if (is("sleep") || is("compute") || is("epoll") || is("nap"))
        hang(); /* hang */
    else if (is("depths"))
        descend(rank);
    else if (!is("none") && (rank == size - 1 || is("all")))
        fail(); /* main */
    return MPI_Finalize();
}
