/* Launches a job: has its ranks placed and the daemons of their nodes started, and sends them its spec. */
#include "mpirun/head/head.h"

#include "base/message.h"
#include "base/secret.h"
#include "pmi/protocol/requests.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Only one job at a time starts daemons, so a daemon that fails to start fails this job. */
static struct head_job *launching_job;

static void send_job(struct head_job *job)
{
    struct job_spec *spec = &job->spec;
    struct vb_writer body = {0};

    if (spec->id == 0)
        display_placement(job);
    spec->universe_size = (uint32_t)vb_max(place_count_slots(), spec->size);
    for (uint32_t id = 1; id <= head.node_count; id++)
        spec->total_ranks += node_at(id)->load;
    spec_write(&body, spec);
    tree_send(MESSAGE_JOB, EVERY_DAEMON, &body);
    job->launched = head.launched = true;
    job->running = spec->size;
    if (spec->input_rank != NO_RANK)
        input_open(spec);
}

void launch_advance(void)
{
    vb_list_for_each (link, &head.jobs) {
        struct head_job *job = job_of(link);

        if (job->launched || head.ending || !nodes_are_ready())
            continue;
        if (job->cancelled) { /* not sooner, as it may be `launching_job` */
            job_free(job);
            continue;
        }
        launching_job = job;
        if (!job->ranks && (lost_nodes_avoid(&job->spec) != VB_OK ||
                            (place_request_resources(&job->spec) && place_job(job) != VB_OK)))
            job_fail(job, EXIT_USAGE, copy_string(vb_failure_text()));
        nodes_start();
        if (job->ranks && !job->cancelled && !head.ending && nodes_are_ready())
            send_job(job);
    }
}

static void on_next_turn(EVENT_PARAMETERS)
{
    launch_advance();
}

void launch_cancel(struct head_job *job)
{
    if (job->ranks)
        place_release_slots(&job->spec);
    loop_post(on_next_turn, NULL);
}

void launch_give_up(int exit_status, char *text)
{
    job_fail(launching_job, exit_status, text);
    loop_post(on_next_turn, NULL);
}

/* These describe the machine, the login or the launch that a process is in, so each node keeps its own. */
static bool belongs_to_node(const char *variable)
{
    static const char *const prefixes[] = {
        "HOSTNAME=",        "HOST=",
        "DISPLAY=",         "SSH_",
        "XDG_RUNTIME_DIR=", "XDG_SESSION_",
        "KRB5CCNAME=",      "SLURMD_",
        "SLURM_NODEID=",    "SLURM_PROCID=",
        "SLURM_LOCALID=",   "SLURM_GTIDS=",
        "SLURM_TASK_PID=",  "SLURM_CPUS_ON_NODE=",
        "SLURM_STEP",       "SLURM_TOPOLOGY_",
        "SLURM_CPU_BIND",
    };
    static const char *const given_by_slurm[] = {
        "CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES=", "GPU_DEVICE_ORDINAL=",
        "ZE_AFFINITY_MASK=",     "SLURM_GPUS_ON_NODE=",   "TMPDIR="};

    return starts_with_any(variable, prefixes, vb_length_of(prefixes)) ||
           (head.options->launcher == LAUNCHER_SLURM &&
            starts_with_any(variable, given_by_slurm, vb_length_of(given_by_slurm)));
}

bool launch_passes_variable(const char *variable)
{
    return !belongs_to_node(variable) &&
           (!head.options->passes_named_only || starts_with(variable, "VERBENA_"));
}

void launch_capture_process_state(struct job_spec *spec)
{
    struct strings chosen = spec->environment;
    struct rlimit stack = {RLIM_INFINITY, RLIM_INFINITY};

    spec->environment = (struct strings){0};
    for (char **variable = environ; *variable; variable++)
        if (launch_passes_variable(*variable))
            strings_add(&spec->environment, *variable);
    for (size_t i = 0; i < chosen.count; i++)
        variable_put(&spec->environment, chosen.items[i]);
    strings_free(&chosen);
    /* This honours $PWD, whose symbolic links may be all that other nodes have in common with this one. */
    if (!(spec->directory = get_current_dir_name())) {
        vb_say(
            "warning: cannot tell what the current directory is (%s), so ranks start where their daemons do",
            strerror(errno));
        spec->directory = copy_string("/proc/self/cwd");
    }
    umask(spec->umask = umask(0));
    getrlimit(RLIMIT_STACK, &stack);
    spec->stack_kib = (uint32_t)vb_min(stack.rlim_cur / VB_KIB, UINT32_MAX);
    spec->terminal = isatty(STDOUT_FILENO);
    vb_random_bytes(spec->secret, sizeof spec->secret);
}

void launch_add(struct job_spec *spec, struct head_job *parent, struct requester spawner)
{
    struct head_job *job = allocate(1, sizeof *job);
    uint8_t random[VB_SECRET_BYTES];
    char digits[2 * sizeof random + 1];

    *job = (struct head_job){.spec = *spec, .exited_before_init = NO_RANK, .spawner = spawner};
    *spec = (struct job_spec){0};
    job->spec.id = head.job_count++;
    if (parent)
        connections_add(parent, job);
    /* PMIx admits any client that knows a namespace and claims our user id, so the name must be unguessable.
     */
    vb_random_bytes(random, sizeof random);
    vb_hex_encode(digits, random, sizeof random);
    snprintf(job->spec.name, sizeof job->spec.name, VB_NAMESPACE_PREFIX "%s", digits);
    job->mpi_id = vb_hash_string(job->spec.name);
    vb_list_append(&head.jobs, &job->link);
    slow_start_watch(job);
    launch_advance();
}
