/* Spawning: the root opens a port and has mpirun start the children, which connect to it from MPI_Init. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/settings.h"
#include "core/worker/failure.h"
#include "mpi/bodies.h"
#include "mpi/dynamic/parent.h"
#include "mpi/dynamic/port.h"
#include "mpi/object/error_codes.h"
#include "mpi/object/info.h"
#include "mpi/object/strings.h"
#include "pmi/deaths.h"
#include "pmi/pmi.h"

/* The arguments that matter only at the root. `arguments` may be NULL. */
struct spawn_arguments {
    int count;
    char *const *commands;
    char **const *arguments;
    const int *sizes;
    struct vb_info *const *infos;
};

static vb_status check_arguments(const struct spawn_arguments *spawn, int *total)
{
    if (spawn->count < 1)
        return vb_fail(MPI_ERR_ARG, "count is %d, but must be at least 1", spawn->count);
    if (!spawn->commands || !spawn->sizes)
        return vb_fail(MPI_ERR_ARG, "the array of commands or of maxprocs is NULL");
    for (int i = 0; i < spawn->count; i++) {
        if (!spawn->commands[i])
            return vb_fail(MPI_ERR_ARG, "command %d is NULL", i);
        if (spawn->sizes[i] < 1 || spawn->sizes[i] > INT_MAX - *total)
            return vb_fail(MPI_ERR_ARG, "maxprocs is %d for %.200s, which is below 1 or makes too many",
                           spawn->sizes[i], spawn->commands[i]);
        *total += spawn->sizes[i];
    }
    return VB_OK;
}

/* The variables that a program's info asks for, a line each. The caller frees them. */
static vb_status list_variables(const struct vb_info *info, const char **lines)
{
    const char *own = vb_info_find(info, "env"), *wanted = vb_info_find(info, "mpi_initial_errhandler");
    const struct vb_errhandler *handler = wanted ? vb_errhandler_named(wanted) : NULL;
    char *text;

    if (wanted && !handler)
        return vb_fail(MPI_ERR_INFO_VALUE,
                       "mpi_initial_errhandler is \"%.100s\", not a name such as mpi_errors_return", wanted);
    if (asprintf(&text, "%s\n%s%s", own ? own : "", handler ? "VERBENA_INITIAL_ERRHANDLER=" : "",
                 handler ? vb_errhandler_name(handler) : "") < 0)
        return vb_fail_no_memory("the variables of a program to spawn");
    *lines = text;
    return VB_OK;
}

static vb_status launch(const struct spawn_arguments *spawn, const char *port, uint64_t *job)
{
    struct vb_spawn_program *programs = calloc(spawn->count, sizeof *programs);
    vb_status status = VB_OK;

    if (!programs)
        return vb_fail_no_memory("the programs to spawn");
    for (int i = 0; i < spawn->count && !status; i++) {
        const struct vb_info *info = spawn->infos ? spawn->infos[i] : NULL;
        programs[i] = (struct vb_spawn_program){
            .command = spawn->commands[i],
            .arguments = spawn->arguments ? spawn->arguments[i] : NULL,
            .count = (uint32_t)spawn->sizes[i],
            .hosts = vb_info_find(info, "host"),
            .directory = vb_info_find(info, "wdir"),
            .path = vb_info_find(info, "path"),
        };
        status = list_variables(info, &programs[i].environment);
    }
    if (!status) {
        const char *call = vb_drop_lock();
        status = vb_pmi_spawn(programs, spawn->count, port, job);
        vb_enter(call);
    }
    for (int i = 0; i < spawn->count; i++)
        free((char *)programs[i].environment);
    free(programs);
    return status;
}

static vb_status launch_and_accept(const struct spawn_arguments *spawn, struct vb_leader_exchange *leaders,
                                   uint64_t *job)
{
    char port[VB_PORT_NAME_MAX];
    vb_status status = vb_port_open(port);

    if (status)
        return status;
    status = launch(spawn, port, job);
    if (!status && (status = vb_port_accept_job(port, vb_settings.connect_timeout, *job, leaders)) &&
        !vb_is_process_failure(status))
        status = vb_fail(MPI_ERR_SPAWN, "the children started, but did not get through MPI_Init: %s",
                         vb_failure_text());
    vb_port_close(port);
    return status;
}

/* After a death the call may have succeeded at the children, who would wait for ever for a parent that has no
 * intercommunicator. They can get that far only if every parent has learnt their job's id. */
static void kill_children(uint64_t job, int count)
{
    struct vb_failure failure = vb_failure_save();

    for (uint32_t rank = 0; job && rank < (uint32_t)count; rank++)
        vb_pmi_kill((struct vb_process){job, rank}, "the spawn has failed");
    vb_failure_restore(&failure);
}

static vb_status connect_or_kill(struct vb_leader_exchange *leaders, vb_status so_far, uint64_t job,
                                 int count, struct vb_errhandler *errhandler, struct vb_comm **made)
{
    struct vb_failure failure = vb_failure_save();
    uint64_t told = job;

    if (vb_leader_bcast(leaders, &told, sizeof told) == VB_OK) /* or else the next step fails too */
        job = told;
    vb_failure_restore(&failure);
    vb_status status = vb_leaders_create_intercomm(leaders, so_far, errhandler, made);
    if (status)
        kill_children(job, count);
    return status;
}

static vb_status spawn_and_connect(const struct spawn_arguments *spawn, int root, struct vb_comm *comm,
                                   struct vb_comm **made, int *errcodes)
{
    struct vb_leader_exchange leaders = {.team = &comm->team, .leader = root};
    uint64_t job = 0;
    int total = 0;

    if (vb_comm_require_intra(comm))
        return MPI_ERR_COMM;
    vb_status invalid = vb_is_leader(&leaders) ? check_arguments(spawn, &total) : VB_OK;
    vb_status status = vb_team_bcast(&comm->team, &total, sizeof total, root);
    if (status)
        return status;
    if (vb_is_leader(&leaders))
        status = invalid ? invalid : launch_and_accept(spawn, &leaders, &job);
    status = vb_runtime.job.outlives_ranks
                 ? connect_or_kill(&leaders, status, job, total, comm->errhandler, made)
                 : vb_leaders_create_intercomm(&leaders, status, comm->errhandler, made);
    for (int i = 0; errcodes && i < total; i++)
        errcodes[i] = vb_user_error_code(status);
    return status;
}

vb_status vb_mpi_comm_spawn(const char *command, char **argv, int maxprocs, struct vb_info *info, int root,
                            struct vb_comm *comm, struct vb_comm **intercomm, int *array_of_errcodes)
{
    struct spawn_arguments spawn = {1, (char *const *)&command, &argv, &maxprocs, &info};

    return spawn_and_connect(&spawn, root, comm, intercomm, array_of_errcodes);
}

vb_status vb_mpi_comm_spawn_multiple(int count, char **array_of_commands, char ***array_of_argv,
                                     const int *array_of_maxprocs, struct vb_info **array_of_info, int root,
                                     struct vb_comm *comm, struct vb_comm **intercomm, int *array_of_errcodes)
{
    struct spawn_arguments spawn = {count, array_of_commands, array_of_argv, array_of_maxprocs,
                                    array_of_info};

    return spawn_and_connect(&spawn, root, comm, intercomm, array_of_errcodes);
}

/* MPI_Init publishes the one handle to the parent communicator, and MPI_Comm_get_parent returns that same
 * handle each time.
 *
 * In a job that outlives its ranks, a child that cannot connect dies. An error would abort the jobs that are
 * connected to it, and without a parent it would take itself for the first job. */
vb_status vb_parent_connect(void)
{
    if (!vb_pmi_parent_port())
        return VB_OK;
    vb_status status = vb_mpi_comm_connect(vb_pmi_parent_port(), NULL, 0, &vb_comm_world, &vb_comm_parent);
    if (status && vb_runtime.job.outlives_ranks)
        vb_pmi_kill(vb_runtime.job.self, "the spawn has failed");
    if (status)
        return vb_fail(status, "cannot reach the process that spawned this job: %s", vb_failure_text());
    vb_object_publish(&vb_comm_parent->object);
    return vb_name_set(&vb_comm_parent->name, "MPI_COMM_PARENT");
}

vb_status vb_mpi_comm_get_parent(struct vb_comm **parent)
{
    *parent = vb_comm_parent && vb_comm_parent->object.user_references ? vb_comm_parent : NULL;
    if (*parent)
        vb_object_withdraw(&(*parent)->object); /* the entry publishes it again */
    return VB_OK;
}
