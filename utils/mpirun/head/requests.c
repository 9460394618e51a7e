/* Serves what ranks ask of mpirun (pmi/protocol/requests.h). */
#include "mpirun/head/head.h"

#include "pmi/protocol/requests.h"

#include <stdlib.h>
#include <string.h>

void requests_answer(struct requester requester, vb_status status, const char *text)
{
    struct vb_writer body = {0};

    vb_write_number(&body, requester.request_id);
    vb_write_number(&body, (uint32_t)status);
    vb_write_string(&body, text);
    if (requester.node == SINGLETON)
        singleton_answer(&body);
    else
        tree_send(MESSAGE_ANSWER, requester.node, &body);
}

static vb_status malformed(void)
{
    return vb_fail(VB_ERR_UNSUPPORTED,
                   "this mpirun does not understand the request; it may be of an older release");
}

static vb_status serve_name(enum vb_request_kind kind, struct vb_reader *request, struct requester requester)
{
    const char *service = vb_read_string(request), *port = vb_read_string(request);

    if (request->failed)
        return malformed();
    names_serve(requester, kind, service, port);
    return VB_OK;
}

static void add_variables(struct strings *variables, const char *lines)
{
    for (size_t length; *(lines += strspn(lines, "\n")); lines += length) {
        length = strcspn(lines, "\n");
        if (memchr(lines, '=', length))
            variable_format(variables, "%.*s", (int)length, lines);
    }
}

static vb_status read_program(struct vb_reader *request, struct program *program)
{
    program->count = vb_read_number(request);
    strings_add(&program->arguments, vb_read_string(request));
    struct strings arguments = strings_read(request);
    strings_add_all(&program->arguments, &arguments);
    strings_free(&arguments);
    const char *hosts = vb_read_string(request);
    program->directory = optional_string(vb_read_string(request));
    program->path = optional_string(vb_read_string(request));
    add_variables(&program->variables, vb_read_string(request));
    if (request->failed)
        return malformed();
    if (program->count == 0 || program->count > RANKS_MAX)
        return vb_fail(VB_ERR_SPAWN, "cannot start %u processes of %s", program->count,
                       program->arguments.items[0]);
    if (*hosts && hosts_parse_list(&program->hosts, hosts) != VB_OK)
        return vb_fail(VB_ERR_SPAWN, "the info key \"host\": %s", vb_failure_text());
    return VB_OK;
}

/* The new ranks are left unbound, since the CPUs have been shared out among their parents. */
static struct job_spec inherit(const struct job_spec *parent, uint32_t rank)
{
    const struct strings *variables = &spec_program_of(parent, rank)->variables;
    struct job_spec spec = {.policy.bind = LEVEL_NONE,
                            .abi = parent->abi,
                            .input_rank = NO_RANK,
                            .merges_stderr = parent->merges_stderr,
                            .terminal = parent->terminal,
                            .umask = parent->umask,
                            .stack_kib = parent->stack_kib};

    memcpy(spec.secret, parent->secret, sizeof spec.secret);
    strings_add_all(&spec.environment, &parent->environment);
    for (size_t i = 0; i < variables->count; i++)
        variable_put(&spec.environment, variables->items[i]);
    if (parent->output_folder)
        spec.output_folder = *parent->output_folder == '/'
                                 ? copy_string(parent->output_folder)
                                 : format_string("%s/%s", parent->directory, parent->output_folder);
    return spec;
}

static vb_status spawn(struct head_job *parent, uint32_t rank, struct vb_reader *request,
                       struct requester requester)
{
    struct job_spec spec = inherit(&parent->spec, rank);

    spec.parent_port = optional_string(vb_read_string(request));
    const char *directory = vb_read_string(request);
    spec.directory = copy_string(*directory ? directory : parent->spec.directory);
    uint32_t count = vb_read_count(request);
    vb_status status = count > 0 ? VB_OK : vb_fail(VB_ERR_SPAWN, "there is no program to spawn");

    while (status == VB_OK && count-- > 0)
        status = read_program(request, spec_add_program(&spec));
    if (status == VB_OK)
        launch_add(&spec, parent, requester);
    spec_free(&spec);
    return status;
}

static vb_status handle_connection_report(struct head_job *job, struct vb_reader *request, bool connected)
{
    uint64_t low = vb_read_number(request), high = vb_read_number(request);

    if (request->failed)
        return malformed();
    connections_report(job, high << 32 | low, connected);
    jobs_update();
    return VB_OK;
}

/* The request itself comes from the user's program. So a malformed one gets an error as its answer, and does
 * not end the daemon's link. */
void requests_serve(struct head_job *job, uint32_t rank, struct vb_reader *request,
                    struct requester requester)
{
    vb_status status = VB_OK;
    enum vb_request_kind kind = vb_read_number(request);
    bool is_name_request =
        kind == VB_REQUEST_PUBLISH || kind == VB_REQUEST_LOOKUP || kind == VB_REQUEST_UNPUBLISH;
    if (kind == VB_REQUEST_OPEN) /* its peers count on it again */
        job->ranks[rank].has_left = false;
    if (kind == VB_REQUEST_OPEN || kind == VB_REQUEST_CLOSE)
        job->ranks[rank].state = kind == VB_REQUEST_OPEN ? RANK_IN_MPI : RANK_FINALIZED;
    else if (kind == VB_REQUEST_STALL)
        status = stalls_handle_report(job, rank, request) ? VB_OK : malformed();
    else if (kind == VB_REQUEST_CONNECTED || kind == VB_REQUEST_DISCONNECTED)
        status = handle_connection_report(job, request, kind == VB_REQUEST_CONNECTED);
    else if (is_name_request)
        status = serve_name(kind, request, requester);
    else if (kind == VB_REQUEST_SPAWN)
        status = spawn(job, rank, request, requester);
    else if (kind == VB_REQUEST_KILL && kills_serve_request(job, rank, request, requester))
        return;
    else
        status = malformed();
    if (status != VB_OK)
        requests_answer(requester, status, vb_failure_text());
    else if (!is_name_request && kind != VB_REQUEST_SPAWN) /* those are answered when they are done */
        requests_answer(requester, VB_OK, "");
}

bool requests_handle_message(struct tree_message *message)
{
    struct vb_reader *request = &message->body;
    uint32_t rank;
    struct head_job *job = job_read_rank(request, &rank);
    struct requester requester = {message->from, vb_read_number(request)};

    if (request->failed)
        return false;
    if (job && !job->cancelled) /* otherwise the requester is being killed, or has outlived its job */
        requests_serve(job, rank, request, requester);
    return true;
}
