/* Starts and ends MPI, and holds the few helpers that every benchmark wants. */
#include "job.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct bench_job job;

/* MPI_Wtime may not be called before MPI_Init. */
static double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* The first line of the library's description of itself, with single spaces. */
static void read_library_name(void)
{
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    size_t used = 0;
    int length;

    MPI_Get_library_version(version, &length);
    for (const char *letter = version; *letter && *letter != '\n' && used < sizeof job.library - 1; letter++)
        if (*letter > ' ' || (used > 0 && job.library[used - 1] != ' '))
            job.library[used++] = (char)(*letter > ' ' ? *letter : ' ');
}

static void find_nodes(void)
{
    MPI_Comm node;
    int rank_in_node;

    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank_in_node);
    MPI_Allreduce(&job.rank, &job.first_on_node, 1, MPI_INT, MPI_MIN, node);
    MPI_Comm_free(&node);
    MPI_Comm_split(MPI_COMM_WORLD, rank_in_node == 0 ? 0 : MPI_UNDEFINED, 0, &job.leaders);
    job.nodes = rank_in_node == 0;
    MPI_Allreduce(MPI_IN_PLACE, &job.nodes, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

void job_start(bool threads)
{
    int provided = MPI_THREAD_SINGLE;
    double start = seconds_now();

    if (threads)
        MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    else
        MPI_Init(NULL, NULL);
    job.init_seconds = seconds_now() - start;
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job.size);
    read_library_name();
    find_nodes();
    if (threads && provided != MPI_THREAD_MULTIPLE)
        job_usage_error("this benchmark needs MPI_THREAD_MULTIPLE, which the library does not provide");
}

void job_end(int exit_status)
{
    if (job.leaders != MPI_COMM_NULL)
        MPI_Comm_free(&job.leaders);
    /* A launcher may end the job as soon as any rank fails, so no rank exits before rank 0's output is
     * written. */
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    exit(job.rank == 0 ? exit_status : EXIT_SUCCESS);
}

static void print_error(const char *format, va_list arguments)
{
    char text[1024];

    vsnprintf(text, sizeof text, format, arguments);
    fprintf(stderr, "verbena-bench: %s\n", text);
}

void job_usage_error(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (job.rank == 0)
        print_error(format, arguments);
    va_end(arguments);
    job_end(EXIT_USAGE);
}

void job_abort(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_error(format, arguments);
    va_end(arguments);
    if (job.size > 0)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

void job_require_verbena(const char *why)
{
    if (strncmp(job.library, "Verbena", strlen("Verbena")) != 0)
        job_usage_error("%s, but the library is %s", why, job.library);
}

int job_ranks_per_cpu(void)
{
    char value[16];
    int found;

    MPI_Info_get(MPI_INFO_ENV, "verbena_ranks_per_cpu", sizeof value - 1, value, &found);
    long ranks = found ? strtol(value, NULL, 10) : 1;
    return ranks > 1 ? (int)ranks : 1;
}

void sleeping_barrier(MPI_Comm comm)
{
    MPI_Request request;
    int done;

    MPI_Ibarrier(comm, &request);
    while (MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        nanosleep(&(struct timespec){.tv_nsec = 200L * 1000}, NULL);
}

void *allocate(size_t bytes)
{
    void *memory;

    if (posix_memalign(&memory, (size_t)sysconf(_SC_PAGESIZE), bytes ? bytes : 1) != 0)
        job_abort("rank %d has no memory for a buffer of %zu bytes; see -m", job.rank, bytes);
    return memset(memory, 0, bytes);
}

char *sibling_command(const char *name)
{
    char *path = allocate(PATH_MAX + strlen(name) + 1);
    char *slash = readlink("/proc/self/exe", path, PATH_MAX) > 0 ? strrchr(path, '/') : NULL;

    memcpy(slash ? slash + 1 : path, name, strlen(name) + 1);
    return path;
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

double percentile(double *values, size_t count, double percent)
{
    size_t place = (size_t)((double)count * percent / 100 - 1e-9);

    qsort(values, count, sizeof *values, ascending);
    return values[place < count ? place : count - 1];
}
