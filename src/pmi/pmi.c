/* Finds out which process manager started this process, and stays with it until the process exits. Neither
 * PMIx nor PMI can be relied on to start twice, so vb_pmi_finalize only records that the process may exit.
 */
#include "pmi/client.h"

#include "base/message.h"
#include "base/secret.h"
#include "base/settings.h"
#include "base/standard_files.h"
#include "base/text.h"
#include "base/topology.h"
#include "pmi/attach.h"
#include "pmi/inherited_socket.h"
#include "pmi/node_report.h"
#include "pmi/protocol/mapping.h"
#include "pmi/protocol/names.h"
#include "pmi/protocol/requests.h"

#include <stdlib.h>
#include <unistd.h>

struct vb_pmi vb_pmi;

static bool join_tried, is_joined, has_left;
static atomic_bool in_use, has_been_used;

int64_t vb_pmi_environment_number(const char *name)
{
    const char *text = vb_foreign_variable(name);
    int64_t number;

    return text && vb_text_to_integer(vb_text_of(text), &number) ? number : -1;
}

/* Every task of the step comes here, and one message is enough. The other tasks exit a second later,
 * because srun may kill the step at its first failure, before task 0 has written the message. */
static _Noreturn void refuse_plain_srun(int64_t tasks)
{
    if (vb_pmi_environment_number("SLURM_PROCID") > 0)
        sleep(1);
    else
        vb_say("srun started %lld tasks with no MPI plugin, so each would be rank 0 of a job of its own. Add "
               "--mpi=pmix (or --mpi=pmi2) to srun. If independent tasks are what you want, set "
               "VERBENA_SINGLETON=yes.",
               (long long)tasks);
    _exit(EXIT_FAILURE);
}

/* Such a launcher serves PMI through a library of its own, as Cray's do. */
static _Noreturn void refuse_unknown_launcher(int64_t size)
{
    if (vb_pmi_environment_number("PMI_RANK") > 0)
        sleep(1);
    else
        vb_say(
            "PMI_SIZE says that this is one of %lld ranks, but their launcher offers neither PMIx nor "
            "PMI_FD, so each would be rank 0 of a job of its own. Use Verbena's mpirun, or turn on the "
            "launcher's PMIx support. If independent processes are what you want, set VERBENA_SINGLETON=yes.",
            (long long)size);
    _exit(EXIT_FAILURE);
}

bool vb_pmi_has_kvs_server(void)
{
    return vb_foreign_variable("PMI_FD") ||
           (vb_foreign_variable("PMI_PORT") && vb_foreign_variable("PMI_ID"));
}

/* Hydra starts its daemons with srun, and its ranks inherit the variables of that step's MPI plugin. Our own
 * mpirun sets MPI_LOCALNRANKS too, but passes on neither PMI_FD nor PMI_PORT. */
static bool is_under_hydra(void)
{
    return vb_pmi_has_kvs_server() && vb_foreign_variable("MPI_LOCALNRANKS");
}

static const struct vb_pmi_client *choose_client(void)
{
    int64_t tasks = vb_pmi_environment_number("SLURM_STEP_NUM_TASKS");
    int64_t pmi_size = vb_pmi_environment_number("PMI_SIZE");

    if (vb_settings.singleton)
        return &vb_singleton;
    if (is_under_hydra())
        return &vb_pmi1;
    if (vb_foreign_variable("PMIX_NAMESPACE"))
        return &vb_pmix;
    if (vb_pmi_has_kvs_server())
        return vb_foreign_variable("PMI_JOBID") ? &vb_pmi2 : &vb_pmi1;
    /* Under `srun --pty bash` only the one shell runs, however many tasks were asked for. */
    if (vb_foreign_variable("SLURM_PTY_PORT"))
        return &vb_singleton;
    if (tasks > 1)
        refuse_plain_srun(tasks);
    if (pmi_size > 1)
        refuse_unknown_launcher(pmi_size);
    return &vb_singleton;
}

/* An affinity mask with fewer CPUs than the node has ranks may only mean that each rank is bound to CPUs of
 * its own. In that case the CPUs of the whole step are counted. */
static uint32_t ranks_per_cpu(uint32_t ranks)
{
    size_t cpus = vb_cpus_allowed();

    if (ranks > cpus) {
        int64_t granted = vb_pmi_environment_number("SLURM_CPUS_ON_NODE");
        cpus = vb_min(vb_cpus_reachable(), granted > 0 ? (size_t)granted : SIZE_MAX);
    }
    if (ranks > 1)
        cpus = vb_min(cpus, vb_cpu_quota());
    return (uint32_t)((ranks + cpus - 1) / cpus);
}

/* mpirun's daemon serves the ranks that its PMIx server cannot. */
static vb_status join_or_fall_back(const struct vb_pmi_client **client)
{
    if (*client != &vb_pmix || !vb_inherited_socket_find())
        return (*client)->join();
    if (!vb_inherited_socket_replaces_pmix() && vb_pmix.join() == VB_OK)
        return VB_OK;
    vb_failure_clear();
    *client = &vb_daemon_client;
    return vb_daemon_client.join();
}

static vb_status join(void)
{
    struct vb_job *job = &vb_pmi.job;
    const struct vb_pmi_client *client = choose_client();
    vb_status status;

    join_tried = true;
    vb_open_standard_files();
    gethostname(job->host, sizeof job->host - 1);
    vb_random_bytes(job->secret, sizeof job->secret);
    if ((status = join_or_fall_back(&client)) != VB_OK ||
        (status = vb_mapping_locate(vb_pmi.nodes, job)) != VB_OK)
        return status;
    job->universe_size = (uint32_t)vb_max(job->universe_size, job->size);
    if (!vb_pmi.under_mpirun)
        job->ranks_per_cpu = ranks_per_cpu(job->local_size);
    job->oversubscribed = job->ranks_per_cpu > 1;
    vb_pmi.process = getpid();
    vb_pmi.client = client;
    if (vb_settings.ft == VB_FT_ULFM && client == &vb_singleton)
        vb_say(
            "warning: VERBENA_FT=ulfm has no effect on a program that is started without a launcher, or on "
            "what it spawns. Start it with mpirun --with-ft ulfm -n 1");
    if (vb_settings.ft == VB_FT_ULFM && !vb_pmi.under_mpirun && client != &vb_singleton &&
        (status = vb_attach_to_mpirun()) != VB_OK)
        return status;
    is_joined = (status = vb_pmi_deaths_start()) == VB_OK;
    return status;
}

bool vb_pmi_try_to_join(void)
{
    if (!join_tried && join() == VB_OK)
        in_use = true;
    return vb_pmi.client;
}

static vb_status tell_mpirun(enum vb_request_kind kind)
{
    struct vb_writer request = {0};

    if (!vb_pmi.under_mpirun)
        return VB_OK;
    vb_write_number(&request, kind);
    return vb_pmi_ask_mpirun(&request, NULL);
}

vb_status vb_pmi_init(struct vb_job *job)
{
    vb_status status = vb_settings_load();

    if (status == VB_OK && has_left)
        status = vb_fail(VB_ERR_OTHER, "under a launcher that offers only PMI-1, no session can start after "
                                       "MPI_Finalize. Start it earlier, or use Verbena's mpirun");
    if (status == VB_OK && vb_pmi.client && !is_joined)
        status = vb_fail(VB_ERR_OTHER, "an earlier attempt to start MPI has failed");
    if (status == VB_OK)
        status = vb_pmi.client ? tell_mpirun(VB_REQUEST_OPEN) : join();
    if (status == VB_OK) {
        *job = vb_pmi.job;
        in_use = true;
        has_been_used = true;
        vb_attach_bind_to_daemon(true);
    }
    return status;
}

void vb_pmi_finalize(bool whole_job)
{
    if (in_use)
        tell_mpirun(VB_REQUEST_CLOSE);
    in_use = false;
    vb_attach_bind_to_daemon(false);
    if (whole_job)
        vb_node_report_stop();
    if (whole_job && vb_pmi.client->leaves_in_mpi_finalize) {
        vb_pmi.client->leave();
        has_left = true;
    }
}

bool vb_pmi_may_exit(void)
{
    return !in_use;
}

bool vb_pmi_has_finalized(void)
{
    return has_been_used && !in_use;
}

/* This runs after the program's atexit handlers, which may be where it calls MPI_Finalize. A process that has
 * not finalized just drops the connection, which is how process managers know that it has failed. */
__attribute__((destructor)) static void leave(void)
{
    if (!vb_pmi.client || vb_pmi.process != getpid())
        return;
    vb_names_withdraw_all();
    if (!in_use && !has_left && is_joined)
        vb_pmi.client->leave();
}

uint32_t vb_pmi_node_of(uint32_t rank)
{
    return vb_pmi.nodes[rank];
}

vb_status vb_pmi_modex_put(const void *data, size_t length)
{
    return vb_pmi.client->modex_put(data, length);
}

vb_status vb_pmi_modex_try_get(uint32_t rank, struct vb_modex_value *value)
{
    return vb_pmi.client->modex_try_get(rank, value);
}

uint64_t vb_pmi_modex_poll(void)
{
    return vb_pmi.client->modex_poll ? vb_pmi.client->modex_poll() : 0;
}

bool vb_pmi_fence_may_expire(void)
{
    return !vb_pmi.under_mpirun;
}

vb_status vb_pmi_fence_start(void)
{
    return vb_pmi.job.outlives_ranks ? vb_pmi_deaths_enter_fence() : vb_pmi.client->fence_start();
}

vb_status vb_pmi_fence_test(bool *passed)
{
    if (!vb_pmi.job.outlives_ranks)
        return vb_pmi.client->fence_test(passed);
    *passed = vb_pmi_deaths_fence_passed();
    return VB_OK;
}
