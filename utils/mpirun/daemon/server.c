/* Starts the PMIx server, and registers jobs with it. Only what the ranks need is registered: PMIx copies all
 * of it to every client, and the usual tables of nodes and processes would cost each rank memory and time in
 * proportion to the whole job. */
#include "mpirun/daemon/daemon.h"

#include "base/topology.h"
#include "pmi/protocol/home.h"
#include "pmi/protocol/mapping.h"
#include "pmi/protocol/pmix_versions.h"
#include "pmi/protocol/requests.h"

#include <errno.h>
#include <netinet/in.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool started, lacks_loopback;

/* gds=hash keeps PMIx's data in memory, without files. psec=native avoids a round trip to munge's daemon for
 * each client. */
static const char *const mca_parameters[][2] = {{"PMIX_MCA_gds", "hash"}, {"PMIX_MCA_psec", "native"}};

static vb_status check(pmix_status_t status, const char *action)
{
    if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED)
        return VB_OK;
    return vb_fail(EXIT_FAILURE, "PMIx could not %s on %s: %s", action, tree.host, PMIx_Error_string(status));
}

/* Connecting a datagram socket looks up the route, and sends nothing. */
static bool loopback_is_down(void)
{
    struct sockaddr_in address = {AF_INET, htons(1), {htonl(INADDR_LOOPBACK)}, {0}};
    int probe = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    if (probe < 0)
        return false;
    bool is_down = connect(probe, (struct sockaddr *)&address, sizeof address) != 0 &&
                   (errno == ENETUNREACH || errno == EADDRNOTAVAIL);
    close(probe);
    return is_down;
}

/* Without loopback, or for the ranks of an srun, there is no PMIx server, and the socket server has all the
 * ranks. */
vb_status server_start(void)
{
    char name[NAMESPACE_MAX];

    snprintf(name, sizeof name, "verbena-daemon.%d", getpid());
    pmix_info_t info[] = {
        {.key = PMIX_SERVER_NSPACE, .value = {PMIX_STRING, .data.string = name}},
        {.key = PMIX_SERVER_RANK, .value = {PMIX_PROC_RANK, .data.rank = tree.self}},
        {.key = PMIX_HOSTNAME, .value = {PMIX_STRING, .data.string = tree.host}},
#if PMIX_VERSION_MAJOR >= 4
        {.key = PMIX_TOPOLOGY2,
         .value = {PMIX_TOPO, .data.topo = &(pmix_topology_t){"hwloc", vb_topology()}}},
#endif
        {.key = PMIX_SERVER_TOOL_SUPPORT, .value = {PMIX_BOOL, .data.flag = false}},
        {.key = PMIX_SERVER_REMOTE_CONNECTIONS, .value = {PMIX_BOOL, .data.flag = false}},
    };

    if (is_attached || lacks_loopback || (lacks_loopback = loopback_is_down()))
        return VB_OK;
    if (limits_check_server_threads() != VB_OK)
        return vb_failure_status();
    for (size_t i = 0; i < vb_length_of(mca_parameters); i++)
        setenv(mca_parameters[i][0], mca_parameters[i][1], 1);
    vb_pmix_provide_home();
    vb_status status = check(PMIx_server_init(&upcall_table, info, vb_length_of(info)), "start its server");
    started = status == VB_OK;
    return status;
}

static struct vb_writer describe_job(const struct local_job *job, uint32_t ranks_per_cpu)
{
    const struct job_spec *spec = &job->spec;
    struct vb_writer data = {0};
    uint32_t first_rank = 0;

    vb_write_number(&data, ranks_per_cpu);
    vb_write_bytes(&data, spec->secret, sizeof spec->secret);
    vb_write_string(&data, tree.host);
    vb_write_string(&data, spec->parent_port);
    vb_write_number(&data, (uint32_t)spec->program_count - 1);
    for (size_t i = 0; i + 1 < spec->program_count; i++)
        vb_write_number(&data, first_rank += spec->programs[i].count);
    if (tree.is_fault_tolerant) {
        char *path = format_string("/proc/%d/fd/%d", getpid(), job->death_log.descriptor);

        vb_write_string(&data, path);
        free(path);
    }
    return data;
}

static pmix_proc_t pmix_proc_of(const struct local_process *process)
{
    pmix_proc_t proc = {.rank = process->rank};

    memcpy(proc.nspace, process->job->spec.name, sizeof process->job->spec.name);
    return proc;
}

static vb_status register_with_pmix(const struct local_job *job, char *mapping, struct vb_writer data)
{
    const struct job_spec *spec = &job->spec;
    char *address_file = format_string("/proc/%d/fd/%d", getpid(), job->address_file);
    pmix_proc_t proc = pmix_proc_of(job->processes);
    /* PMIx 4.2 refuses clients unless some data is registered for the last rank. */
    pmix_info_t last_rank[] = {
        {.key = PMIX_RANK, .value = {PMIX_PROC_RANK, .data.rank = spec->size - 1}},
        {.key = PMIX_APPNUM, .value = {PMIX_UINT32, .data.uint32 = (uint32_t)spec->program_count - 1}},
    };
    pmix_data_array_t array = {PMIX_INFO, vb_length_of(last_rank), last_rank};
    pmix_info_t info[] = {
        {.key = PMIX_JOB_SIZE, .value = {PMIX_UINT32, .data.uint32 = spec->size}},
        {.key = PMIX_UNIV_SIZE, .value = {PMIX_UINT32, .data.uint32 = spec->universe_size}},
        {.key = PMIX_ANL_MAP, .value = {PMIX_STRING, .data.string = mapping}},
        {.key = PMIX_PROC_INFO_ARRAY, .value = {PMIX_DATA_ARRAY, .data.darray = &array}},
        {.key = VB_KEY_ADDRESS_FILE, .value = {PMIX_STRING, .data.string = address_file}},
        {.key = VB_KEY_JOB, .value = {PMIX_BYTE_OBJECT, .data.bo = {(char *)data.bytes, data.length}}},
    };

    vb_status status =
        check(PMIx_server_register_nspace(proc.nspace, (int)job->size, info, vb_length_of(info), NULL, NULL),
              "register the job");
    for (uint32_t i = 0; status == VB_OK && i < job->size; i++) {
        proc = pmix_proc_of(&job->processes[i]);
        status = check(PMIx_server_register_client(&proc, geteuid(), getegid(), NULL, NULL, NULL),
                       "register a rank");
    }
    free(address_file);
    return status;
}

vb_status server_register(struct local_job *job, uint32_t ranks_per_cpu)
{
    const struct job_spec *spec = &job->spec;
    vb_status status = started ? VB_OK : server_start();

    if (status != VB_OK || (status = daemon_socket_open()) != VB_OK ||
        (status = log_files_open(job)) != VB_OK)
        return status;
    if ((job->address_file = memfd_create(spec->name, MFD_CLOEXEC)) < 0)
        return vb_fail(EXIT_FAILURE, "the daemon on %s cannot make a file in memory: %s", tree.host,
                       strerror(errno));
    job->registered = true;
    struct vb_writer data = describe_job(job, ranks_per_cpu);
    char *mapping = vb_mapping_describe(spec->nodes, spec->size, HEAD + 1);

    vb_write_number(&job->description, spec->size);
    vb_write_number(&job->description, spec->universe_size);
    vb_write_string(&job->description, mapping);
    vb_write_raw(&job->description, data.bytes, data.length);
    if (started)
        status = register_with_pmix(job, mapping, data);
    free(mapping);
    free(data.bytes);
    return status;
}

static void on_done(VB_UNUSED pmix_status_t status, VB_UNUSED void *context)
{
}

void server_deregister(const struct local_job *job)
{
    close(job->address_file);
    if (started)
        PMIx_server_deregister_nspace(pmix_proc_of(job->processes).nspace, on_done, NULL);
}

bool server_has_started(void)
{
    return started;
}

vb_status server_add_variables(const struct local_process *process, struct strings *environment)
{
    pmix_proc_t proc = pmix_proc_of(process);
    char **variables = NULL;

    if (!started) {
        variable_format(environment, "PMIX_NAMESPACE=%s", process->job->spec.name);
        variable_format(environment, "PMIX_RANK=%u", process->rank);
        variable_format(environment, "PMIX_HOSTNAME=%s", tree.host);
        return VB_OK;
    }
    vb_status status = check(PMIx_server_setup_fork(&proc, &variables), "prepare a rank");
    for (char **variable = variables; variable && *variable; variable++) {
        variable_put(environment, *variable);
        free(*variable);
    }
    free(variables);
    for (size_t i = 0; i < vb_length_of(mca_parameters); i++)
        variable_format(environment, "%s=%s", mca_parameters[i][0], mca_parameters[i][1]);
    return status;
}

void server_request_stall_reports(void)
{
    static pmix_info_t only_now = {.key = PMIX_EVENT_DO_NOT_CACHE, .value = {PMIX_BOOL, .data.flag = true}};

    if (started)
        PMIx_Notify_event(VB_EVENT_REPORT, NULL, PMIX_RANGE_LOCAL, &only_now, 1, on_done, NULL);
}
