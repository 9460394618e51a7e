/* Spawning and the name service, as a rank sees them. */
#include "pmi/own_mpirun.h"

#include "pmi/protocol/names.h"
#include "pmi/protocol/requests.h"

#include <stdlib.h>
#include <unistd.h>

static vb_status ask(struct vb_writer *request)
{
    return vb_pmi.under_mpirun ? vb_pmi_ask_mpirun(request, NULL) : vb_singleton_ask(request);
}

static vb_status ask_for_job(struct vb_writer *request, uint64_t *job)
{
    char *id;
    vb_status status = vb_pmi_ask_mpirun(request, &id);

    if (status != VB_OK)
        return status;
    *job = strtoull(id, NULL, 10);
    free(id);
    return VB_OK;
}

vb_status vb_pmi_spawn(const struct vb_spawn_program *programs, size_t count, const char *parent_port,
                       uint64_t *job)
{
    struct vb_writer request = {0};

    if (vb_pmi.client == &vb_singleton && vb_singleton_prepare_to_spawn() != VB_OK)
        return VB_ERR_SPAWN;
    if (vb_pmi.client != &vb_singleton && (!vb_pmi.under_mpirun || vb_pmi.is_attached))
        return vb_fail(VB_ERR_SPAWN, "Slurm's MPI plugins cannot spawn processes. Start the job with mpirun "
                                     "inside the allocation, or start both programs and join them by a port");
    char *directory = getcwd(NULL, 0);
    vb_write_number(&request, VB_REQUEST_SPAWN);
    vb_write_string(&request, parent_port);
    vb_write_string(&request, directory);
    free(directory);
    vb_write_number(&request, (uint32_t)count);
    for (const struct vb_spawn_program *program = programs; program < programs + count; program++) {
        vb_write_number(&request, program->count);
        vb_write_string(&request, program->command);
        vb_write_strings(&request, program->arguments);
        vb_write_string(&request, program->hosts);
        vb_write_string(&request, program->directory);
        vb_write_string(&request, program->path);
        vb_write_string(&request, program->environment);
    }
    return vb_pmi.under_mpirun ? ask_for_job(&request, job) : vb_singleton_ask(&request);
}

/* That mpirun is not kept: a program that only asks should not be left with a child process. */
uint32_t vb_pmi_universe_size(void)
{
    static bool asked;
    struct vb_own_mpirun mpirun;

    if (vb_pmi.client != &vb_singleton || asked)
        return vb_pmi.job.universe_size;
    struct vb_failure earlier = vb_failure_save();
    if (vb_own_mpirun_start(&mpirun) == VB_OK) {
        vb_own_mpirun_stop(&mpirun);
        close(mpirun.socket);
        vb_pmi.job.universe_size = (uint32_t)vb_max(mpirun.slots, 1);
    }
    vb_failure_restore(&earlier);
    asked = true;
    return vb_pmi.job.universe_size;
}

const char *vb_pmi_parent_port(void)
{
    return vb_pmi.parent_port;
}

/* An mpirun of an older release refuses the request. It ends all of its jobs together, which is safe. */
static void report_connection(enum vb_request_kind kind, uint64_t job)
{
    struct vb_writer request = {0};

    if (vb_pmi.client == &vb_singleton)
        vb_singleton_note_connection(kind == VB_REQUEST_CONNECTED);
    if (!vb_pmi.under_mpirun && !vb_singleton_has_mpirun())
        return;
    struct vb_failure earlier = vb_failure_save();
    vb_write_number(&request, kind);
    vb_write_number(&request, (uint32_t)job);
    vb_write_number(&request, (uint32_t)(job >> 32));
    ask(&request);
    vb_failure_restore(&earlier);
}

void vb_pmi_job_connected(uint64_t job)
{
    report_connection(VB_REQUEST_CONNECTED, job);
}

void vb_pmi_job_disconnected(uint64_t job)
{
    report_connection(VB_REQUEST_DISCONNECTED, job);
}

/* mpirun keeps the names for its ranks, whose nodes then need no file system in common. */
static vb_status ask_about_name(enum vb_request_kind kind, const char *service, const char *port,
                                char **result)
{
    struct vb_writer request = {0};

    vb_write_number(&request, kind);
    vb_write_string(&request, service);
    vb_write_string(&request, port);
    return vb_pmi_ask_mpirun(&request, result);
}

vb_status vb_pmi_name_publish(const char *service, const char *port)
{
    return vb_pmi.under_mpirun ? ask_about_name(VB_REQUEST_PUBLISH, service, port, NULL)
                               : vb_names_publish(service, port);
}

vb_status vb_pmi_name_lookup(const char *service, char **port)
{
    return vb_pmi.under_mpirun ? ask_about_name(VB_REQUEST_LOOKUP, service, NULL, port)
                               : vb_names_lookup(service, port);
}

vb_status vb_pmi_name_unpublish(const char *service, const char *port)
{
    return vb_pmi.under_mpirun ? ask_about_name(VB_REQUEST_UNPUBLISH, service, port, NULL)
                               : vb_names_unpublish(service, port);
}
