/* The client of mpirun's daemon, for a rank that PMIx cannot serve. It sends frames
 * (protocol/daemon_socket.h) on a connection of its own, and a thread receives the answers, as PMIx's would.
 */
#include "pmi/inherited_socket.h"

#include "base/message.h"
#include "base/settings.h"
#include "base/thread.h"
#include "pmi/modex.h"
#include "pmi/protocol/daemon_socket.h"
#include "pmi/protocol/mapping.h"
#include "pmi/protocol/stream.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* A frame that awaits its answer. `answered` runs on the receiving thread. */
struct call {
    struct vb_link link;
    uint32_t id;
    void (*answered)(struct call *call, uint32_t code, struct vb_reader *body);
};

static struct {
    int connection, address_file;
    pthread_t receiver;
    atomic_bool leaving, fence_passed, has_ended;
    struct call fence;
    pthread_mutex_t send_lock, calls_lock; /* a sender that blocks must not stop the receiver */
    struct vb_list calls;
    uint32_t last_id;
    atomic_uint blocked_calls;
} client = {.send_lock = PTHREAD_MUTEX_INITIALIZER, .calls_lock = PTHREAD_MUTEX_INITIALIZER};

/* If the daemon has gone, the receiver ends the process. */
static void start_call(struct call *call, enum vb_frame_code code, const struct vb_writer *body)
{
    struct vb_writer frame = {0};

    pthread_mutex_lock(&client.calls_lock);
    client.last_id = client.last_id % UINT32_MAX + 1;
    call->id = client.last_id;
    vb_write_number(&frame, (uint32_t)(VB_FRAME_HEADER + body->length));
    vb_write_number(&frame, call->id);
    vb_list_append(&client.calls, &call->link);
    pthread_mutex_unlock(&client.calls_lock);
    vb_write_number(&frame, code);
    vb_write_raw(&frame, body->bytes, body->length);
    pthread_mutex_lock(&client.send_lock);
    vb_send_all(client.connection, frame.bytes, frame.length);
    pthread_mutex_unlock(&client.send_lock);
    free(frame.bytes);
}

static struct call *take_call(uint32_t id)
{
    struct call *found = NULL;

    pthread_mutex_lock(&client.calls_lock);
    vb_list_for_each (link, &client.calls)
        if (vb_container_of(link, struct call, link)->id == id) {
            found = vb_container_of(link, struct call, link);
            vb_list_remove(&client.calls, link);
            break;
        }
    pthread_mutex_unlock(&client.calls_lock);
    return found;
}

static void deliver(struct vb_reader frame)
{
    uint32_t id = vb_read_number(&frame), code = vb_read_number(&frame);
    struct call *call = take_call(id);

    if (call)
        call->answered(call, code, &frame);
    else if (id == VB_FRAME_ID_REPORT)
        vb_pmi_request_report();
}

static bool receive_frame(void)
{
    uint8_t prefix[sizeof(uint32_t)];
    struct vb_reader reader = vb_reader_of(prefix, sizeof prefix);

    if (!vb_receive_all(client.connection, prefix, sizeof prefix))
        return false;
    uint32_t length = vb_read_number(&reader);
    void *frame = vb_allocate_or_die(length, "a message from mpirun's daemon");
    bool whole = vb_receive_all(client.connection, frame, length);
    if (whole)
        deliver(vb_reader_of(frame, length));
    free(frame);
    return whole;
}

/* The death of the daemon kills its own children, but not a rank behind a wrapper script. A rank of srun's
 * that has finalized may outlive it, unless it has a call to make. */
static void *receive_frames(VB_UNUSED void *unused)
{
    while (receive_frame())
        continue;
    client.has_ended = true;
    bool may_go_on = vb_pmi.is_attached && vb_pmi_has_finalized() && !client.blocked_calls;
    if (!atomic_load(&client.leaving) && !may_go_on)
        _exit(EXIT_FAILURE);
    return NULL;
}

struct blocking_call {
    struct call call;
    sem_t arrived;
    struct vb_writer answer;
};

static void on_answer(struct call *call, VB_UNUSED uint32_t code, struct vb_reader *body)
{
    struct blocking_call *blocking = vb_container_of(call, struct blocking_call, call);

    vb_write_raw(&blocking->answer, body->next, body->left);
    sem_post(&blocking->arrived);
}

/* Returns the answer's body, which the caller frees. A failure has none. */
static struct vb_writer call_and_wait(enum vb_frame_code code, const struct vb_writer *body)
{
    struct blocking_call blocking = {.call.answered = on_answer};

    sem_init(&blocking.arrived, 0, 0);
    client.blocked_calls++;
    if (client.has_ended && !client.leaving)
        _exit(EXIT_FAILURE);
    start_call(&blocking.call, code, body);
    while (sem_wait(&blocking.arrived) != 0 && errno == EINTR) {
    }
    client.blocked_calls--;
    sem_destroy(&blocking.arrived);
    return blocking.answer;
}

static vb_status describe_job(struct vb_job *job)
{
    struct vb_writer answer = call_and_wait(VB_FRAME_DESCRIBE, &(struct vb_writer){0});
    struct vb_reader reader = vb_reader_of(answer.bytes, answer.length);

    job->size = vb_read_number(&reader);
    job->universe_size = vb_read_number(&reader);
    vb_pmi.nodes = vb_allocate_or_die(job->size * sizeof *vb_pmi.nodes, "the job's map of nodes");
    bool mapped = vb_mapping_parse(vb_read_string(&reader), vb_pmi.nodes, job->size);
    vb_pmi_read_mpirun_job_data(&reader);
    free(answer.bytes);
    return mapped && !reader.failed ? VB_OK
                                    : vb_fail(VB_ERR_OTHER, "mpirun's daemon does not describe the job");
}

static vb_status join(void)
{
    struct vb_job *job = &vb_pmi.job;

    job->self.job = vb_hash_string(vb_inherited_socket_job_name());
    if (!vb_pmi.is_attached)
        job->self.rank = (uint32_t)vb_pmi_environment_number("PMIX_RANK");
    vb_status status = vb_inherited_socket_join(job->self.rank, &client.connection, &client.address_file);
    if (status != VB_OK)
        return status;
    int error = vb_thread_start(&client.receiver, "vb-daemon", receive_frames, NULL);
    if (error)
        return vb_fail(VB_ERR_OTHER, "cannot start the thread that talks to mpirun: %s. See ulimit -u and -v",
                       strerror(error));
    return describe_job(job);
}

/* Slurm kills what is left on a node when its last task exits, and other nodes may still need this one's
 * daemon or mpirun. So a rank of srun's waits for its daemon to exit. */
static void leave(void)
{
    static struct call unanswered;

    atomic_store(&client.leaving, true);
    if (vb_pmi.is_attached) {
        vb_pmi_flush_output();
        start_call(&unanswered, VB_FRAME_LEAVE, &(struct vb_writer){0});
    } else {
        shutdown(client.connection, SHUT_RDWR);
    }
    pthread_join(client.receiver, NULL);
}

static void abort_job(int exit_status)
{
    struct vb_writer body = {0};

    atomic_store(&client.leaving, true);
    vb_write_number(&body, (uint32_t)exit_status);
    free(call_and_wait(VB_FRAME_ABORT, &body).bytes);
    free(body.bytes);
}

static vb_status ask_mpirun(const struct vb_writer *request, struct vb_writer *answer)
{
    *answer = call_and_wait(VB_FRAME_REQUEST, request);
    return VB_OK;
}

static void on_fence(VB_UNUSED struct call *call, VB_UNUSED uint32_t code, VB_UNUSED struct vb_reader *body)
{
    atomic_store(&client.fence_passed, true);
}

static vb_status fence_start(void)
{
    atomic_store(&client.fence_passed, false);
    client.fence.answered = on_fence;
    start_call(&client.fence, VB_FRAME_FENCE, &(struct vb_writer){0});
    return VB_OK;
}

static vb_status fence_test(bool *passed)
{
    *passed = atomic_load(&client.fence_passed);
    return VB_OK;
}

static vb_status commit(const struct vb_writer *list)
{
    free(call_and_wait(VB_FRAME_COMMIT, list).bytes);
    return VB_OK;
}

struct fetch {
    struct vb_modex_fetch base;
    struct call call;
};

static void on_list(struct call *call, uint32_t code, struct vb_reader *body)
{
    struct vb_modex_fetch *fetch = &vb_container_of(call, struct fetch, call)->base;

    if (code == 0)
        vb_modex_fetched(fetch, body->next, body->left);
    else
        vb_modex_fetch_failed(fetch, "its job has ended", false);
}

static void fetch_list(struct vb_modex_fetch *base)
{
    struct fetch *fetch = vb_container_of(base, struct fetch, base);
    struct vb_writer body = {0};

    fetch->call.answered = on_list;
    vb_write_number(&body, base->rank);
    start_call(&fetch->call, VB_FRAME_FETCH, &body);
    free(body.bytes);
}

static vb_status modex_put(const void *data, size_t length)
{
    static const struct vb_modex_server server = {
        .name = "mpirun", .commit = commit, .fetch_size = sizeof(struct fetch), .fetch = fetch_list};

    return vb_modex_put(&server, client.address_file, data, length);
}

const struct vb_pmi_client vb_daemon_client = {
    .join = join,
    .leave = leave,
    .abort = abort_job,
    .modex_put = modex_put,
    .modex_try_get = vb_modex_try_get,
    .modex_poll = vb_modex_poll,
    .fence_start = fence_start,
    .fence_test = fence_test,
    .ask_mpirun = ask_mpirun,
};
