/* Has a singleton's own mpirun serve its requests, and ties the lives of the two together. mpirun ends the
 * spawned jobs when the socket ends, however this process has died. In the other direction a thread reads
 * the socket, so that a connected job's failure ends this process even while it computes. */
#include "pmi/own_mpirun.h"

#include "base/list.h"
#include "base/message.h"
#include "base/thread.h"
#include "pmi/protocol/requests.h"
#include "pmi/protocol/singleton.h"

#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct pending_request {
    struct vb_link link;
    uint32_t id;
    sem_t answered;
    struct vb_failure answer;
};

/* The lock guards all of it, and keeps messages whole. The reader uses `mpirun` without: that changes only
 * while there is no reader. */
static struct {
    pthread_mutex_t lock;
    struct vb_own_mpirun mpirun;
    atomic_bool runs;
    bool has_reader; /* that is yet to be joined */
    pthread_t reader;
    struct vb_list pending;
    uint32_t last_id;
} own = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int program_exit_status;

/* Jobs of other launchers count too, as only mpirun could tell them from its own. */
static atomic_int connected_jobs;
static atomic_bool is_exiting;

void vb_singleton_note_connection(bool connected)
{
    connected_jobs += connected ? 1 : -1;
}

static void complete(struct pending_request *request, vb_status status, const char *text)
{
    vb_list_remove(&own.pending, &request->link);
    vb_describe_failure(status, "%s", text);
    request->answer = vb_failure_save();
    sem_post(&request->answered);
}

static void handle_answer(struct vb_reader *answer)
{
    uint32_t id = vb_read_number(answer);
    vb_status status = (vb_status)vb_read_number(answer);

    pthread_mutex_lock(&own.lock);
    vb_list_for_each (link, &own.pending)
        if (((struct pending_request *)link)->id == id)
            complete((struct pending_request *)link, status, vb_read_string(answer));
    pthread_mutex_unlock(&own.lock);
}

static _Noreturn void exit_with_mpirun(int status)
{
    vb_pmi_flush_output();
    _exit(status);
}

/* The spawned jobs have ended with mpirun. A process that is connected to one would wait for it for ever,
 * since shared memory does not show a peer's death. Any other goes on, and its next spawn starts a new
 * mpirun. */
static void handle_end_of_mpirun(int killer)
{
    if (killer)
        vb_say("mpirun, with any jobs that this process had spawned, was killed by signal %d (%s)", killer,
               strsignal(killer));
    if (connected_jobs == 0 || is_exiting)
        return;
    if (!killer)
        vb_say("mpirun has ended, and with it the spawned jobs that this process is connected to");
    exit_with_mpirun(EXIT_FAILURE);
}

static void *read_messages(VB_UNUSED void *argument)
{
    struct vb_writer message = {0};

    while (vb_own_mpirun_receive(&own.mpirun, &message)) {
        struct vb_reader reader = vb_reader_of(message.bytes, message.length);

        if (vb_read_number(&reader) == VB_SINGLETON_EXIT) {
            vb_own_mpirun_stop(&own.mpirun);
            exit_with_mpirun((int)vb_read_number(&reader));
        }
        handle_answer(&reader);
    }
    free(message.bytes);
    int killer = vb_own_mpirun_stop(&own.mpirun);
    pthread_mutex_lock(&own.lock);
    handle_end_of_mpirun(killer);
    own.runs = false;
    close(own.mpirun.socket);
    vb_list_for_each (link, &own.pending)
        complete((struct pending_request *)link, VB_ERR_SPAWN, "mpirun has ended");
    pthread_mutex_unlock(&own.lock);
    return NULL;
}

/* A forked child must not hold the socket open, or mpirun would not see its parent die. */
static void forget_in_child(void)
{
    if (own.runs)
        close(own.mpirun.socket);
    own.runs = own.has_reader = false;
}

static void note_exit_status(int status, VB_UNUSED void *argument)
{
    program_exit_status = status & 0xff;
}

static void add_process_handlers(void)
{
    pthread_atfork(NULL, NULL, forget_in_child);
    on_exit(note_exit_status, NULL);
}

static vb_status start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (own.has_reader)
        pthread_join(own.reader, NULL);
    own.has_reader = false;
    vb_status status = vb_own_mpirun_start(&own.mpirun);
    if (status != VB_OK)
        return status;
    pthread_once(&once, add_process_handlers);
    int error = vb_thread_start(&own.reader, "vb-mpirun", read_messages, NULL);
    if (error) {
        vb_own_mpirun_stop(&own.mpirun);
        close(own.mpirun.socket);
        return vb_fail(VB_ERR_SPAWN, "cannot start a thread: %s. See ulimit -u", strerror(error));
    }
    own.runs = own.has_reader = true;
    return VB_OK;
}

static void describe_process(void)
{
    struct vb_writer message = {0};

    vb_write_number(&message, VB_SINGLETON_DESCRIBE);
    vb_write_number(&message, (uint32_t)vb_pmi.job.self.job);
    vb_write_number(&message, (uint32_t)(vb_pmi.job.self.job >> 32));
    vb_write_strings(&message, environ);
    vb_own_mpirun_send(&own.mpirun, &message);
}

vb_status vb_singleton_prepare_to_spawn(void)
{
    pthread_mutex_lock(&own.lock);
    vb_status status = own.runs ? VB_OK : start();
    if (status == VB_OK)
        describe_process();
    pthread_mutex_unlock(&own.lock);
    return status;
}

bool vb_singleton_has_mpirun(void)
{
    return own.runs;
}

static void submit(struct pending_request *pending, const struct vb_writer *request)
{
    struct vb_writer message = {0};

    pending->id = ++own.last_id;
    vb_list_append(&own.pending, &pending->link);
    if (!own.runs) {
        complete(pending, VB_ERR_SPAWN, "mpirun has ended");
        return;
    }
    vb_write_number(&message, VB_SINGLETON_REQUEST);
    vb_write_number(&message, pending->id);
    vb_write_raw(&message, request->bytes, request->length);
    vb_own_mpirun_send(&own.mpirun, &message);
}

vb_status vb_singleton_ask(struct vb_writer *request)
{
    struct pending_request pending = {0};

    sem_init(&pending.answered, 0, 0);
    pthread_mutex_lock(&own.lock);
    submit(&pending, request);
    pthread_mutex_unlock(&own.lock);
    free(request->bytes);
    while (sem_wait(&pending.answered) != 0 && errno == EINTR) {
    }
    sem_destroy(&pending.answered);
    return pending.answer.status == VB_OK ? VB_OK : vb_fail(pending.answer.status, "%s", pending.answer.text);
}

void vb_singleton_end_spawned_jobs(void)
{
    if (!own.runs)
        return;
    struct pollfd hangup = {.fd = own.mpirun.socket};
    is_exiting = true;
    shutdown(hangup.fd, SHUT_WR);
    while (poll(&hangup, 1, -1) < 0 && errno == EINTR) {
    }
}

/* A program that has succeeded waits for its spawned jobs, as mpirun would: they may still be writing their
 * results. The priority makes this the library's last destructor. */
__attribute__((destructor(101))) static void await_spawned_jobs(void)
{
    struct vb_writer message = {0};

    if (!own.runs)
        return;
    is_exiting = true;
    vb_pmi_flush_output();
    if (program_exit_status == 0 && vb_pmi_may_exit()) {
        vb_write_number(&message, VB_SINGLETON_LEAVE);
        pthread_mutex_lock(&own.lock);
        if (own.runs)
            vb_own_mpirun_send(&own.mpirun, &message);
        pthread_mutex_unlock(&own.lock);
    } else {
        vb_singleton_end_spawned_jobs();
    }
    pthread_join(own.reader, NULL);
}
