/* The daemon's resource limits and descriptors: what it raises, what ranks inherit, and whether it has
 * enough.
 *
 * PMIx 4.2 accepts its clients on a thread of its own. It does not notice if that thread cannot start, and
 * the thread quits when it finds no free descriptor. Either way the ranks would wait in MPI_Init for ever, so
 * the daemon checks beforehand. */
#include "mpirun/daemon/daemon.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/thread.h"

enum {
    SERVER_FILES = 12, /* what PMIx_server_init opens, with some to spare */
    START_FILES = 9,   /* the address file, the daemon socket, and those open while a rank is being started */
    SERVER_THREADS = 2,
    CLOSE_RANGE_ON_EXEC = 4, /* CLOSE_RANGE_CLOEXEC, which older headers lack */
};

static struct rlimit inherited_limit;

/* Descriptors that the user has passed on purpose, as with `3<file` or `<(command)`. Ranks inherit them. */
static int *inherited_files;
static size_t inherited_count;

/* An upper bound on the daemon's descriptors. It holds because the kernel gives out the lowest free number.
 */
static size_t file_bound;

static void set_soft_limit(int resource, rlim_t value)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){vb_min(value, limit.rlim_max), limit.rlim_max});
}

/* Counts the open descriptors, and passes each to `visit` unless that is NULL. */
static size_t list_files(void (*visit)(int file))
{
    DIR *files = opendir("/proc/self/fd");
    size_t count = 0;

    if (!files)
        return inherited_limit.rlim_max; /* there is not even one left */
    for (const struct dirent *entry; (entry = readdir(files));) {
        if (*entry->d_name == '.')
            continue;
        count++;
        if (visit)
            visit((int)strtol(entry->d_name, NULL, 10));
    }
    closedir(files);
    return count - 1; /* the directory's own */
}

static void note_if_inherited(int file)
{
    if (file <= STDERR_FILENO || fcntl(file, F_GETFD) != 0)
        return;
    inherited_files = grow(inherited_files, inherited_count, sizeof *inherited_files);
    inherited_files[inherited_count++] = file;
}

/* Logins and Slurm often leave a soft limit on locked memory that is far too low for RDMA. */
void limits_adjust(void)
{
    getrlimit(RLIMIT_NOFILE, &inherited_limit);
    set_soft_limit(RLIMIT_NOFILE, RLIM_INFINITY);
    set_soft_limit(RLIMIT_MEMLOCK, RLIM_INFINITY);
    list_files(note_if_inherited);
}

/* Each new rank needs a socket to the PMIx server, and two pipes unless it writes to files, and both ends of
 * one if all read the input. Each running rank is counted for one more socket, since it may not have
 * connected yet. */
vb_status limits_check_files(const struct local_job *job)
{
    size_t each = (job->spec.output_folder ? 1 : 3) + (job->spec.input_rank == EVERY_RANK ? 2 : 0);
    size_t needed = list_files(NULL) + (local_jobs_running_ranks() - job->size) + each * job->size +
                    START_FILES + (server_has_started() ? 0 : SERVER_FILES);

    file_bound = vb_max(file_bound, needed);
    if (needed <= inherited_limit.rlim_max)
        return VB_OK;
    return vb_fail(
        EXIT_FAILURE,
        "the daemon on %s needs %zu open files to serve %u ranks, but may have only %llu. Raise ulimit -Hn",
        tree.host, needed, local_jobs_running_ranks(), (unsigned long long)inherited_limit.rlim_max);
}

bool limits_allow_server_files(void)
{
    return list_files(NULL) + SERVER_FILES <= inherited_limit.rlim_max;
}

static void *wait_for_mutex(void *mutex)
{
    pthread_mutex_lock(mutex);
    pthread_mutex_unlock(mutex);
    return NULL;
}

vb_status limits_check_server_threads(void)
{
    pthread_mutex_t together = PTHREAD_MUTEX_INITIALIZER;
    pthread_t threads[SERVER_THREADS];
    int error = 0, count = 0;

    pthread_mutex_lock(&together);
    while (count < SERVER_THREADS &&
           (error = vb_thread_start(&threads[count], "vb-limit-check", wait_for_mutex, &together)) == 0)
        count++;
    pthread_mutex_unlock(&together);
    while (count > 0)
        pthread_join(threads[--count], NULL);
    if (error)
        return vb_fail(EXIT_FAILURE, "the daemon on %s cannot start its threads: %s. See ulimit -u and -v",
                       tree.host, strerror(error));
    return VB_OK;
}

/* PMIx accepts sockets without close-on-exec, and its thread may accept one at any time before the fork. So
 * the child sets the flag on every descriptor but those that the user passed. */
static void close_own_files_on_exec(void)
{
    bool marked = false;

#ifdef SYS_close_range
    marked = syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, CLOSE_RANGE_ON_EXEC) == 0; /* Linux 5.11 */
#endif
    for (int file = STDERR_FILENO + 1; !marked && (size_t)file < file_bound; file++)
        fcntl(file, F_SETFD, FD_CLOEXEC);
    for (size_t i = 0; i < inherited_count; i++)
        fcntl(inherited_files[i], F_SETFD, 0);
}

void limits_restore(const struct job_spec *spec)
{
    close_own_files_on_exec();
    setrlimit(RLIMIT_NOFILE, &inherited_limit);
    set_soft_limit(RLIMIT_STACK,
                   spec->stack_kib == UINT32_MAX ? RLIM_INFINITY : (rlim_t)spec->stack_kib * VB_KIB);
}
