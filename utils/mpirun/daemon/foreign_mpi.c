/* Warns when a script or an interpreter loads another MPI, which its executable could not tell us.
 *
 * Open MPI 4 and MPICH never call our PMIx server, but run as singletons. A preloaded or auditing library
 * would notice every load, but would also enter every wrapper script, container and sanitized program. So the
 * daemon samples /proc/PID/maps from outside, for one rank of each program in the whole job, until an MPI
 * appears there or the rank exits. A library that is gone again between two samples is missed. */
#include "mpirun/daemon/daemon.h"

#include "base/clock.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The pause grows with the rank's age, so that one which never loads an MPI is sampled 500 times in a day. */
enum { MIN_PAUSE_MILLISECONDS = 5, AGE_PER_PAUSE = 32 };

/* Our libraries export names with this prefix, and a library's names are near its start. The path would not
 * tell: a site may mount our library over a container's own. */
#define OWN_SYMBOL_PREFIX "verbena_"
enum { SYMBOLS_WITHIN_BYTES = 256 * 1024 };

struct sampler {
    struct task task;
    uint32_t job_id, local_rank;
    pid_t pid;
    uint64_t started_at;
    bool has_verbena, has_julia;
    char *foreign_path;
};

/* The Fortran and C++ libraries come with one of these. */
static const char *const c_libraries[] = {"libmpi.so.", "libmpich.so.", "libmpi_abi.so."};

/* A file that cannot be read counts as neither ours nor another's. */
static void classify_library(struct sampler *sampler, pid_t pid, const char *path)
{
    char *rooted = format_string("/proc/%d/root%s", pid, path), *start = allocate(SYMBOLS_WITHIN_BYTES, 1);
    int file = open(rooted, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? -1 : read(file, start, SYMBOLS_WITHIN_BYTES);

    if (length > 0 && memmem(start, (size_t)length, OWN_SYMBOL_PREFIX, strlen(OWN_SYMBOL_PREFIX)))
        sampler->has_verbena = true;
    else if (length > 0 && !sampler->foreign_path)
        sampler->foreign_path = copy_string(path);
    if (file >= 0)
        close(file);
    free(start);
    free(rooted);
}

/* A line ends with the mapped file's path. Each library has one executable mapping. */
static void read_maps(struct sampler *sampler, pid_t pid)
{
    char *name = format_string("/proc/%d/maps", pid), *line = NULL;
    FILE *maps = fopen(name, "re");

    free(name);
    if (!maps)
        return;
    for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;) {
        char *path = strchr(line, '/');

        line[strcspn(line, "\n")] = '\0';
        if (path && starts_with_any(basename(path), c_libraries, vb_length_of(c_libraries)) &&
            strstr(line, " r-xp "))
            classify_library(sampler, pid, path);
        if (path && starts_with(basename(path), "libjulia.so."))
            sampler->has_julia = true;
    }
    free(line);
    fclose(maps);
}

/* The kernel lists a process's children under the thread that has started each. */
static void add_children(struct strings *pids, pid_t pid)
{
    char *pattern = format_string("/proc/%d/task/*/children", pid), child[16];
    glob_t lists = {0};

    glob(pattern, GLOB_NOSORT, NULL, &lists);
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        FILE *list = fopen(lists.gl_pathv[i], "re");

        while (list && fscanf(list, "%15s", child) == 1)
            strings_add(pids, child);
        if (list)
            fclose(list);
    }
    globfree(&lists);
    free(pattern);
}

/* On the worker, since the maps are locked while their process waits for a file system in a page fault. */
static void sample(struct task *task)
{
    struct sampler *sampler = vb_container_of(task, struct sampler, task);
    struct strings pids = {0};

    strings_add_owned(&pids, format_string("%d", sampler->pid));
    for (size_t i = 0; i < pids.count; i++) {
        pid_t pid = (pid_t)strtol(pids.items[i], NULL, 10);

        read_maps(sampler, pid);
        add_children(&pids, pid);
    }
    strings_free(&pids);
}

/* --abi does not serve Julia. MPI.jl opens its MPI by path and reads constants such as MPI_UNWEIGHTED from
 * that file, so a preloaded library would be called with another's constants. */
static char *remedy_for(const struct sampler *sampler)
{
    const char *library = basename(sampler->foreign_path), *abi = linkage_abi_name(library);

    if (sampler->has_julia)
        return copy_string("name its library in MPIPreferences.use_system_binary, as docs/python.md shows");
    if (abi)
        return format_string("add --abi %s", abi);
    return copy_string(starts_with(library, "libmpi_abi.") ? "put Verbena's libmpi_abi.so.1 in LD_PRELOAD"
                                                           : "rebuild what loads it with Verbena's mpicc");
}

static void warn(const struct local_process *process, const struct sampler *sampler)
{
    const struct job_spec *spec = &process->job->spec;
    const char *path = sampler->foreign_path;
    char *remedy = remedy_for(sampler);

    tree_notify_user(format_string(
        "warning: rank %u on %s (%s) has loaded %s, which is another MPI, so the ranks may fail or each run "
        "alone. To run them on Verbena, %s. --abi any turns this warning off",
        process->rank, tree.host, spec_program_of(spec, process->rank)->arguments.items[0], path, remedy));
    free(remedy);
}

static void on_due(EVENT_PARAMETERS)
{
    worker_submit(&preparer, argument);
}

/* A process that has both runs on ours, which has been preloaded. */
static void on_sampled(struct task *task)
{
    struct sampler *sampler = vb_container_of(task, struct sampler, task);
    const struct local_job *job = local_job_with_id(sampler->job_id);
    const struct local_process *process = job ? &job->processes[sampler->local_rank] : NULL;

    if (process && process->pid && !sampler->has_verbena && !sampler->foreign_path) {
        uint64_t age = (vb_nanoseconds() - sampler->started_at) / 1000000;

        loop_after(vb_max(age / AGE_PER_PAUSE, MIN_PAUSE_MILLISECONDS), on_due, task);
        return;
    }
    if (process && sampler->foreign_path && !sampler->has_verbena)
        warn(process, sampler);
    free(sampler->foreign_path);
    free(sampler);
}

void foreign_mpi_watch(const struct local_job *job)
{
    for (uint32_t i = 0; i < job->size; i++) {
        const struct local_process *process = &job->processes[i];
        bool is_first = process->rank == 0 || spec_program_of(&job->spec, process->rank - 1) !=
                                                  spec_program_of(&job->spec, process->rank);

        if (!is_first || !process->pid || !process->command->may_load_foreign_mpi)
            continue;
        struct sampler *sampler = allocate(1, sizeof *sampler);
        *sampler = (struct sampler){.task = {.run = sample, .done = on_sampled},
                                    .job_id = job->spec.id,
                                    .local_rank = i,
                                    .pid = process->pid,
                                    .started_at = vb_nanoseconds()};
        loop_after(MIN_PAUSE_MILLISECONDS, on_due, &sampler->task);
    }
}
