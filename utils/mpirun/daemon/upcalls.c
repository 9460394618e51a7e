/* Handles the PMIx server's upcalls. They arrive on PMIx's thread, which only copies the arguments into a
 * `struct upcall` and posts that to the event loop. The loop sends it on as a message. If the message has an
 * answer, the upcall waits in `pending` under a request id. */
#include "mpirun/daemon/daemon.h"

#include "mpirun/tree/modex.h"
#include "pmi/protocol/requests.h"

#include <stdlib.h>
#include <string.h>

struct upcall {
    struct vb_link link;
    enum message_type type;
    pmix_proc_t proc;
    uint32_t request_id, job;
    int status;
    struct vb_writer data;
    union {
        pmix_op_cbfunc_t plain;
        pmix_modex_cbfunc_t with_data;
        pmix_info_cbfunc_t with_info;
    } done;
    void *context;
    pmix_info_t answer;
};

static struct vb_list pending;

static void free_upcall(void *upcall)
{
    free(((struct upcall *)upcall)->data.bytes);
    free(upcall);
}

uint32_t upcalls_new_request_id(void)
{
    static uint32_t last_request_id;

    return ++last_request_id;
}

static uint32_t add_pending(struct upcall *upcall)
{
    vb_list_append(&pending, &upcall->link);
    return upcall->request_id = upcalls_new_request_id();
}

static void complete(struct upcall *upcall, pmix_status_t status, const void *bytes, size_t length)
{
    upcall->data.length = 0;
    vb_write_raw(&upcall->data, bytes, length);
    if (upcall->type == MESSAGE_REQUEST) {
        upcall->answer =
            (pmix_info_t){.key = VB_KEY_REQUEST,
                          .value = {PMIX_BYTE_OBJECT, .data.bo = {(char *)upcall->data.bytes, length}}};
        upcall->done.with_info(status, &upcall->answer, 1, upcall->context, free_upcall, upcall);
    } else {
        upcall->done.with_data(status, length ? (char *)upcall->data.bytes : NULL, length, upcall->context,
                               free_upcall, upcall);
    }
}

/* Returns whether it was a request that the daemon answers itself. `process` may be NULL. */
static bool serve_here(struct local_process *process, uint32_t request_id, struct vb_reader request)
{
    enum vb_request_kind kind = vb_read_number(&request);
    struct vb_writer answer = {0};
    vb_status status = VB_OK;

    if (!process || (kind != VB_REQUEST_WATCH && kind != VB_REQUEST_FENCE))
        return false;
    if (kind == VB_REQUEST_WATCH)
        status = watch_rank(process, (pid_t)vb_read_below(&request, INT32_MAX));
    else
        fence_count_rank(process);
    vb_write_number(&answer, (uint32_t)status);
    vb_write_string(&answer, status == VB_OK ? "" : vb_failure_text());
    upcalls_answer(request_id, answer.bytes, answer.length);
    free(answer.bytes);
    return true;
}

void upcalls_pass_on_request(struct local_job *job, uint32_t rank, uint32_t request_id,
                             struct vb_reader request)
{
    struct vb_writer body = {0};

    if (serve_here(local_job_process(job, rank), request_id, request))
        return;
    vb_write_number(&body, job->spec.id);
    vb_write_number(&body, rank);
    vb_write_number(&body, request_id);
    vb_write_raw(&body, request.next, request.left);
    tree_send(MESSAGE_REQUEST, HEAD, &body);
}

static void send_request(struct upcall *upcall, struct local_job *job)
{
    struct vb_writer body = {0};
    uint32_t rank = upcall->proc.rank;

    if (!job || (upcall->type != MESSAGE_FENCE && rank >= job->spec.size)) {
        complete(upcall, PMIX_ERR_NOT_FOUND, NULL, 0);
        return;
    }
    if (upcall->type == MESSAGE_DMODEX_REQUEST) {
        modex_fetch(job->spec.id, rank, job->spec.nodes[rank], add_pending(upcall));
        return;
    }
    if (upcall->type == MESSAGE_REQUEST) {
        upcalls_pass_on_request(job, rank, add_pending(upcall),
                                vb_reader_of(upcall->data.bytes, upcall->data.length));
        return;
    }
    job->fence_request_id = add_pending(upcall);
    vb_write_number(&body, job->spec.id);
    vb_write_bytes(&body, upcall->data.bytes, upcall->data.length);
    tree_send(MESSAGE_FENCE, HEAD, &body);
}

static void send_notification(struct upcall *upcall, const struct local_job *job)
{
    if (job)
        TREE_SEND(upcall->type, HEAD, job->spec.id, upcall->proc.rank, (uint32_t)upcall->status);
    if (upcall->done.plain)
        upcall->done.plain(PMIX_SUCCESS, upcall->context);
    free_upcall(upcall);
}

static void on_upcall(EVENT_PARAMETERS)
{
    struct upcall *upcall = argument;
    struct local_job *job = local_job_named(upcall->proc.nspace);

    if (upcall->type == MESSAGE_FENCE || upcall->type == MESSAGE_DMODEX_REQUEST ||
        upcall->type == MESSAGE_REQUEST)
        send_request(upcall, job);
    else
        send_notification(upcall, job);
}

static pmix_status_t post(struct upcall contents, const void *bytes, size_t length)
{
    struct upcall *upcall = allocate(1, sizeof *upcall);

    *upcall = contents;
    vb_write_raw(&upcall->data, bytes, length);
    loop_post(on_upcall, upcall);
    return PMIX_SUCCESS;
}

static pmix_status_t on_connected(const pmix_proc_t *proc, VB_UNUSED void *object,
                                  VB_UNUSED pmix_op_cbfunc_t done, VB_UNUSED void *context)
{
    post((struct upcall){.type = MESSAGE_RANK_INIT, .proc = *proc}, NULL, 0);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_finalized(const pmix_proc_t *proc, VB_UNUSED void *object,
                                  VB_UNUSED pmix_op_cbfunc_t done, VB_UNUSED void *context)
{
    post((struct upcall){.type = MESSAGE_RANK_FINALIZE, .proc = *proc}, NULL, 0);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_abort(const pmix_proc_t *proc, VB_UNUSED void *object, int status,
                              VB_UNUSED const char text[], VB_UNUSED pmix_proc_t targets[],
                              VB_UNUSED size_t target_count, pmix_op_cbfunc_t done, void *context)
{
    return post(
        (struct upcall){
            .type = MESSAGE_ABORT, .proc = *proc, .status = status, .done.plain = done, .context = context},
        NULL, 0);
}

static pmix_status_t on_fence(const pmix_proc_t processes[], size_t count, VB_UNUSED const pmix_info_t info[],
                              VB_UNUSED size_t info_count, char *data, size_t length,
                              pmix_modex_cbfunc_t done, void *context)
{
    if (count != 1 || processes->rank != PMIX_RANK_WILDCARD)
        return PMIX_ERR_NOT_SUPPORTED;
    return post(
        (struct upcall){
            .type = MESSAGE_FENCE, .proc = *processes, .done.with_data = done, .context = context},
        data, length);
}

static pmix_status_t on_dmodex(const pmix_proc_t *proc, VB_UNUSED const pmix_info_t info[],
                               VB_UNUSED size_t info_count, pmix_modex_cbfunc_t done, void *context)
{
    return post(
        (struct upcall){
            .type = MESSAGE_DMODEX_REQUEST, .proc = *proc, .done.with_data = done, .context = context},
        NULL, 0);
}

static pmix_status_t on_request(const pmix_proc_t *proc, VB_UNUSED const pmix_proc_t targets[],
                                VB_UNUSED size_t target_count, const pmix_info_t directives[], size_t count,
                                pmix_info_cbfunc_t done, void *context)
{
    if (count == 0 || strcmp(directives->key, VB_KEY_REQUEST) != 0 ||
        directives->value.type != PMIX_BYTE_OBJECT)
        return PMIX_ERR_NOT_SUPPORTED;
    return post(
        (struct upcall){.type = MESSAGE_REQUEST, .proc = *proc, .done.with_info = done, .context = context},
        directives->value.data.bo.bytes, directives->value.data.bo.size);
}

pmix_server_module_t upcall_table = {
    .client_connected = on_connected,
    .client_finalized = on_finalized,
    .abort = on_abort,
    .fence_nb = on_fence,
    .direct_modex = on_dmodex,
    .job_control = on_request,
};

static void pass_on_dmodex_data(EVENT_PARAMETERS)
{
    struct upcall *upcall = argument;

    modex_answer(upcall->job, upcall->proc.rank, (uint32_t)upcall->status, upcall->data.bytes,
                 upcall->data.length);
    free_upcall(upcall);
}

static void on_dmodex_data(pmix_status_t status, char *data, size_t length, void *context)
{
    struct upcall *upcall = context;

    upcall->status = status;
    vb_write_raw(&upcall->data, data, length);
    loop_post(pass_on_dmodex_data, upcall);
}

/* Serves another daemon's direct modex request. PMIx delays its callback until the rank has committed its
 * data. */
static void request_dmodex_data(uint32_t job_id, uint32_t rank)
{
    const struct local_job *job = local_job_with_id(job_id);
    struct upcall *upcall = allocate(1, sizeof *upcall);
    pmix_status_t status = PMIX_ERR_NOT_FOUND;

    upcall->job = job_id;
    upcall->proc.rank = rank;
    if (job && server_has_started()) {
        memcpy(upcall->proc.nspace, job->spec.name, sizeof job->spec.name);
        status = PMIx_server_dmodex_request(&upcall->proc, on_dmodex_data, upcall);
    }
    if (status != PMIX_SUCCESS)
        on_dmodex_data(status, NULL, 0, upcall);
}

void upcalls_forget(const struct local_job *job)
{
    vb_list_for_each (link, &pending) {
        struct upcall *upcall = vb_container_of(link, struct upcall, link);

        if (strcmp(upcall->proc.nspace, job->spec.name) == 0) {
            vb_list_remove(&pending, link);
            free_upcall(upcall);
        }
    }
}

/* If no upcall has the id, it is the socket server's, or its job has been freed. */
static void complete_pending(uint32_t request_id, enum message_type type, pmix_status_t status,
                             const void *bytes, size_t length)
{
    vb_list_for_each (link, &pending) {
        struct upcall *upcall = vb_container_of(link, struct upcall, link);

        if (upcall->request_id == request_id && upcall->type == type) {
            vb_list_remove(&pending, link);
            complete(upcall, status, bytes, length);
            return;
        }
    }
    socket_server_complete(request_id, (uint32_t)status, bytes, length);
}

void upcalls_answer(uint32_t request_id, const void *bytes, size_t length)
{
    complete_pending(request_id, MESSAGE_REQUEST, PMIX_SUCCESS, bytes, length);
}

static void request_from_either_server(uint32_t job_id, uint32_t rank)
{
    if (rank & MODEX_OF_SOCKET_SERVER)
        socket_server_request_list(job_id, rank - MODEX_OF_SOCKET_SERVER);
    else
        request_dmodex_data(job_id, rank);
}

static void complete_dmodex(uint32_t request_id, uint32_t status, const void *data, size_t length)
{
    complete_pending(request_id, MESSAGE_DMODEX_REQUEST, (pmix_status_t)status, data, length);
}

const struct modex_server upcalls_modex_server = {request_from_either_server, complete_dmodex};

bool upcalls_handle_message(struct tree_message *message)
{
    struct vb_reader *body = &message->body;
    size_t length;

    if (message->type == MESSAGE_DMODEX_REQUEST || message->type == MESSAGE_DMODEX_REPLY)
        return modex_handle_message(message);
    uint32_t number = vb_read_number(body);
    if (message->type == MESSAGE_ANSWER) {
        upcalls_answer(number, body->next, body->left);
    } else if (message->type == MESSAGE_FENCE_RELEASE) {
        const struct local_job *job = local_job_with_id(number);
        const void *data = vb_read_bytes(body, &length);

        if (job && job->death_log.header)
            atomic_store(&job->death_log.header->fence_passed, true);
        if (job)
            complete_pending(job->fence_request_id, MESSAGE_FENCE, PMIX_SUCCESS, data, length);
    } else {
        return false;
    }
    return !body->failed;
}
