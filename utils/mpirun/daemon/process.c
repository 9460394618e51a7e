/* Starts the process of one rank. */
#include "mpirun/daemon/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <unistd.h>

/* Everything that the child needs between fork and exec. It is prepared before the fork, because the child
 * must not allocate: another thread may have held malloc's lock when it was forked. */
struct exec_arguments {
    const struct job_spec *spec;
    const struct command *command;
    struct start_progress *progress;
    char *const *arguments;
    struct strings environment;
    int files[3];
    char *output_paths[2]; /* with --output-filename */
    pid_t parent;
};

/* Creates the file, with the folders above it, as that standard file. */
static bool redirect_output(char *path, int standard_file)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return file >= 0 && dup2(file, standard_file) >= 0;
}

static void exec_rank(const struct exec_arguments *exec)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != exec->parent)
        return;
    restore_signals();
    if (under_slurm) /* scancel may send it to every process of the step */
        signal(SIGQUIT, SIG_IGN);
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
        if (exec->files[file] >= 0 && dup2(exec->files[file], file) < 0)
            return;
    umask(exec->spec->umask);
    for (int i = 0; i < 2 && exec->output_paths[i]; i++) {
        exec->progress->step = STEP_OPEN_STDOUT + i;
        if (!redirect_output(exec->output_paths[i], STDOUT_FILENO + i))
            return;
    }
    if (exec->spec->merges_stderr && dup2(STDOUT_FILENO, STDERR_FILENO) < 0)
        return;
    limits_restore(exec->spec);
    daemon_socket_keep_across_exec();
    exec->progress->step = STEP_ENTER_DIRECTORY;
    if (chdir(exec->command->directory) != 0)
        return;
    exec->progress->step = STEP_EXEC;
    if (exec->spec->is_debugged && ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
        return;
    /* execvpe has the shell run a script with no #! line, but would also hand it another machine's program.
     */
    (exec->command->is_elf ? execve : execvpe)(exec->command->executable, exec->arguments,
                                               exec->environment.items);
}

/* The layout is Open MPI 4's, with ranks padded to one width. */
static char *output_path(const struct local_process *process, const char *name)
{
    const struct job_spec *spec = &process->job->spec;
    bool absolute = *spec->output_folder == '/';
    int width = 1;

    for (uint32_t rest = spec->size; rest >= 10; rest /= 10)
        width++;
    return format_string("%s%s%s/%u/rank.%0*u/%s", absolute ? "" : spec->directory, absolute ? "" : "/",
                         spec->output_folder, spec->id + 1, width, process->rank, name);
}

/* Wrapper scripts read their rank from these. They are the variables that Open MPI's and MPICH's launchers
 * set. */
static void add_rank_variables(const struct local_process *process, struct strings *environment)
{
    const struct local_job *job = process->job;
    uint32_t local_rank = (uint32_t)(process - job->processes);

    variable_format(environment, "OMPI_COMM_WORLD_RANK=%u", process->rank);
    variable_format(environment, "OMPI_COMM_WORLD_SIZE=%u", job->spec.size);
    variable_format(environment, "OMPI_COMM_WORLD_LOCAL_RANK=%u", local_rank);
    variable_format(environment, "OMPI_COMM_WORLD_LOCAL_SIZE=%u", job->size);
    variable_format(environment, "MPI_LOCALRANKID=%u", local_rank);
    variable_format(environment, "MPI_LOCALNRANKS=%u", job->size);
    variable_format(environment, "PMI_RANK=%u", process->rank);
    variable_format(environment, "PMI_SIZE=%u", job->spec.size);
}

static vb_status fork_rank(struct local_process *process, const struct exec_arguments *exec)
{
    pid_t pid = fork();

    if (pid == 0) {
        exec_rank(exec);
        process->progress->error = errno;
        _exit(EXIT_NOT_RUNNABLE);
    }
    if (pid < 0)
        return vb_fail(EXIT_FAILURE, "cannot start rank %u on %s: %s. See ulimit -u", process->rank,
                       tree.host, strerror(errno));
    setpgid(pid, pid); /* here too, so that it has its group before we can signal it */
    process->pid = pid;
    process->forked = true;
    process->is_traced = exec->spec->is_debugged;
    return VB_OK;
}

vb_status process_start(struct local_process *process)
{
    const struct job_spec *spec = &process->job->spec;
    struct exec_arguments exec = {.spec = spec,
                                  .command = process->command,
                                  .progress = process->progress,
                                  .arguments = spec_program_of(spec, process->rank)->arguments.items,
                                  .files = {-1, -1, -1},
                                  .parent = getpid()};

    if (spec->output_folder) {
        exec.output_paths[0] = output_path(process, "stdout");
        exec.output_paths[1] = output_path(process, "stderr");
    }
    process->progress->step = spec->output_folder ? STEP_OPEN_STDOUT : STEP_ENTER_DIRECTORY;
    strings_add_all(&exec.environment, &process->command->environment);
    add_rank_variables(process, &exec.environment);
    daemon_socket_add_variable(&exec.environment);
    vb_status status = server_add_variables(process, &exec.environment);
    if (status == VB_OK && (status = streams_open(process, exec.files)) == VB_OK)
        status = fork_rank(process, &exec);
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
        if (exec.files[file] >= 0)
            close(exec.files[file]);
    strings_free(&exec.environment);
    free(exec.output_paths[0]);
    free(exec.output_paths[1]);
    return status;
}

void process_signal(const struct local_process *process, int number)
{
    if (is_attached)
        watch_signal(process, number);
    if (process->pid && kill(-process->pid, number) != 0)
        kill(process->pid, number); /* it has moved to another group */
}

/* POSIX lets a parent set its child's process group only until the child's exec. This one is set already. */
bool process_is_before_exec(const struct local_process *process)
{
    return process->pid && setpgid(process->pid, process->pid) == 0;
}

char *process_current_path(const struct local_process *process)
{
    enum start_step step = process->progress->step;

    if (step == STEP_OPEN_STDOUT || step == STEP_OPEN_STDERR)
        return output_path(process, step == STEP_OPEN_STDOUT ? "stdout" : "stderr");
    return copy_string(step == STEP_EXEC ? process->command->executable : process->command->directory);
}

static char *explain_exec_error(const struct local_process *process, int error)
{
    const char *hint = error == ENOENT
                           ? ". Its interpreter is missing, or its #! line ends in a carriage return"
                       : error == ENOEXEC ? ". It is built for another machine"
                                          : "";

    return format_string("cannot run %s on %s: %s%s",
                         spec_program_of(&process->job->spec, process->rank)->arguments.items[0], tree.host,
                         strerror(error), hint);
}

void process_report_start_error(const struct local_process *process)
{
    int error = process->progress->error;

    if (!error)
        return;
    if (process->progress->step == STEP_EXEC) {
        local_job_report_cannot_start(process->job, EXIT_NOT_RUNNABLE, explain_exec_error(process, error));
        return;
    }
    const char *action = process->progress->step == STEP_ENTER_DIRECTORY ? "enter the directory" : "write";
    char *path = process_current_path(process);
    local_job_report_cannot_start(
        process->job, EXIT_FAILURE,
        format_string("cannot %s %s on %s: %s", action, path, tree.host, strerror(error)));
    free(path);
}
