/* Starts the process of one rank. */
#include "mpirun/daemon/daemon.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <hwloc/glibc-sched.h>

enum { CPUS_MAX = 8192 };

/* All that the child needs, made ready before the fork: after it, other threads' locks may be held for ever.
 */
struct birth {
    const struct job *job;
    const struct command *command;
    char *const *arguments;
    struct strings environment;
    int files[3];
    bool bound;
    cpu_set_t cpus[CPUS_MAX / CPU_SETSIZE];
    pid_t parent;
};

static struct rlimit inherited_files;

static void set_soft_limit(int resource, rlim_t value)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){vb_min(value, limit.rlim_max), limit.rlim_max});
}

/* Logins and Slurm often leave a soft limit on locked memory that is far too low for RDMA. */
void process_raise_limits(void)
{
    getrlimit(RLIMIT_NOFILE, &inherited_files);
    set_soft_limit(RLIMIT_NOFILE, RLIM_INFINITY);
    set_soft_limit(RLIMIT_MEMLOCK, RLIM_INFINITY);
}

static void become_rank(const struct birth *birth)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != birth->parent)
        return;
    restore_signals();
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
        if (birth->files[file] >= 0 && dup2(birth->files[file], file) < 0)
            return;
    if (birth->bound)
        sched_setaffinity(0, sizeof birth->cpus, birth->cpus);
    setrlimit(RLIMIT_NOFILE, &inherited_files);
    set_soft_limit(RLIMIT_STACK, birth->job->stack_kib == UINT32_MAX
                                     ? RLIM_INFINITY
                                     : (rlim_t)birth->job->stack_kib * VB_KIB);
    umask(birth->job->umask);
    if (chdir(birth->command->directory) == 0)
        execve(birth->command->executable, birth->arguments, birth->environment.items);
}

/* Wrapper scripts learn their place from these, in the spelling of whichever launcher they were written for.
 */
static void add_rank_variables(const struct member *member, struct strings *environment)
{
    const struct crew *crew = member->crew;
    uint32_t local_rank = (uint32_t)(member - crew->members);

    variable_format(environment, "OMPI_COMM_WORLD_RANK=%u", member->rank);
    variable_format(environment, "OMPI_COMM_WORLD_SIZE=%u", crew->job.size);
    variable_format(environment, "OMPI_COMM_WORLD_LOCAL_RANK=%u", local_rank);
    variable_format(environment, "OMPI_COMM_WORLD_LOCAL_SIZE=%u", crew->size);
    variable_format(environment, "MPI_LOCALRANKID=%u", local_rank);
    variable_format(environment, "MPI_LOCALNRANKS=%u", crew->size);
    variable_format(environment, "PMI_RANK=%u", member->rank);
    variable_format(environment, "PMI_SIZE=%u", crew->job.size);
}

static vb_status fork_rank(struct member *member, const struct birth *birth)
{
    pid_t pid = fork();

    if (pid == 0) {
        become_rank(birth);
        *member->start_error = errno;
        _exit(EXIT_NOT_RUNNABLE);
    }
    if (pid < 0)
        return vb_fail(EXIT_FAILURE, "cannot start rank %u on %s: %s. See ulimit -u", member->rank, tree.host,
                       strerror(errno));
    setpgid(pid, pid); /* here too, so that it has its group before we can signal it */
    member->pid = pid;
    return VB_OK;
}

vb_status process_start(struct member *member, const struct command *command, hwloc_const_cpuset_t cpus)
{
    const struct job *job = &member->crew->job;
    struct birth birth = {job,
                          command,
                          job_program_of(job, member->rank)->arguments.items,
                          .files = {-1, -1, -1},
                          .bound = cpus && hwloc_topology_is_thissystem(node_topology),
                          .parent = getpid()};

    if (birth.bound)
        hwloc_cpuset_to_glibc_sched_affinity(node_topology, cpus, birth.cpus, sizeof birth.cpus);
    strings_add_all(&birth.environment, &command->environment);
    add_rank_variables(member, &birth.environment);
    vb_status status = server_add_variables(member, &birth.environment);
    if (status == VB_OK && (status = streams_open(member, birth.files)) == VB_OK)
        status = fork_rank(member, &birth);
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
        if (birth.files[file] >= 0)
            close(birth.files[file]);
    strings_free(&birth.environment);
    return status;
}

char *process_explain_error(const struct member *member)
{
    int error = *member->start_error;
    const char *hint =
        error == ENOENT    ? ". Its interpreter is missing, or its #! line ends in a carriage return"
        : error == ENOEXEC ? ". It is built for another machine, or is a script with no #! line"
                           : "";

    return format_string("cannot run %s on %s: %s%s",
                         job_program_of(&member->crew->job, member->rank)->arguments.items[0], tree.host,
                         strerror(error), hint);
}
