/* Composes srun's command line and environment. What is said here of Slurm holds from 20.11 to 26.05. */
#include "mpirun/job/srun.h"

#include <string.h>

/* A list of nodes that has a slash in it is a file. As an argument it could not exceed the kernel's 128 KiB.
 * Slurm sorts the list, so a daemon is known by its node's name and not by its task's number. */
struct strings srun_command(const char *executable, uint32_t node_count, bool outlives_nodes)
{
    struct strings command = {0};

    strings_split(&command, "srun --mpi=none --cpu-bind=none --ntasks-per-node=1 --whole --overlap "
                            "--export=ALL --input=none --kill-on-bad-exit=0 --wait=0 --job-name=mpirun "
                            "--nodelist=/proc/self/fd/0");
    strings_add_owned(&command, format_string("--nodes=%u", node_count));
    strings_add_owned(&command, format_string("--ntasks=%u", node_count));
    if (outlives_nodes)
        strings_add(&command, "--no-kill");
    strings_add(&command, executable);
    strings_add(&command, "--daemon");
    return command;
}

/* srun reads these variables as options (env_vars in its opt.c), also with a suffix such as _HET_GROUP_0.
 * They describe the ranks, not the daemons, so they are withheld from it. The ranks still get them, with
 * mpirun's environment. */
static bool describes_ranks(const char *variable)
{
    static const char *const prefixes[] = {
        /* A task's share of the CPUs, the memory and the GPUs */
        "SLURM_CPUS_PER_", "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK", "SLURM_GPUS=", "SLURM_GPUS_HET_",
        "SLURM_GPUS_PER_TASK", "SLURM_EXACT", "SLURM_EXCLUSIVE",
        /* Placement and binding */
        "SLURM_NTASKS_PER_", "SLURM_DISTRIBUTION", "SLURM_HINT", "SLURM_CPU_BIND", "SLURM_MEM_BIND",
        "SLURM_GPU_BIND", "SLURM_TRES_BIND",
        /* What the command means, and where its messages go */
        "SLURM_SRUN_MULTI", "SLURM_LABELIO", "SLURM_STDERRMODE", "SRUN_ERROR", "SLURM_STDOUTMODE",
        "SRUN_OUTPUT"};

    return starts_with_any(variable, prefixes, vb_length_of(prefixes));
}

/* Whether the job has asked for GPUs by a count that depends on the step's tasks or nodes. */
static bool counts_gpus(const char *variable)
{
    static const char *const prefixes[] = {"SLURM_GPUS=", "SLURM_GPUS_HET_", "SLURM_GPUS_PER_TASK",
                                           "SLURM_NTASKS_PER_GPU"};

    return starts_with_any(variable, prefixes, vb_length_of(prefixes)) ||
           (starts_with(variable, "SLURM_TRES_PER_TASK") && strstr(variable, "gpu"));
}

/* Withholding variables is not enough for GPUs: a step that asks for none inherits the job's request in the
 * controller, so that --gpus-per-task=1 gives the daemon one GPU. From 23.11, the step of an external
 * launcher gets all of the job's resources. Before that, a step that asks for GPUs by the socket gets all
 * that the job has on each node. Both are set as variables, which a release that lacks them ignores. */
struct strings srun_environment(char *const *inherited, const char *callback)
{
    struct strings environment = {0};
    bool gpus = false;

    for (char *const *variable = inherited; *variable; variable++) {
        gpus = gpus || counts_gpus(*variable);
        if (!describes_ranks(*variable))
            strings_add(&environment, *variable);
    }
    variable_put(&environment, "SLURM_EXTERNAL_LAUNCHER=1");
    if (gpus)
        variable_put(&environment, "SLURM_GPUS_PER_SOCKET=1");
    variable_format(&environment, "VERBENA_CALLBACK=%s", callback);
    return environment;
}

bool is_for_srun_only(const char *variable)
{
    static const char *const names[] = {
        "SLURM_EXTERNAL_LAUNCHER=", "SLURM_GPUS_PER_SOCKET=", "VERBENA_CALLBACK="};

    return starts_with_any(variable, names, vb_length_of(names));
}
