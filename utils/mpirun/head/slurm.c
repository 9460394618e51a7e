/* Starts daemons with srun, and admits them when they call back (tree/callback.h). Watches the job's time
 * limit. */
#include "mpirun/head/head.h"

#include "mpirun/head/callbacks.h"
#include "mpirun/job/srun.h"
#include "mpirun/tree/helper.h"
#include "mpirun/tree/worker.h"
#include "pmi/protocol/time_limit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SQUEUE_INTERVAL = 300 };

/* One srun. The first job has one, and a spawn that needs more nodes adds another. */
struct step {
    struct vb_link link;
    struct helper srun;
    struct callbacks callbacks;     /* open until every daemon has called */
    uint32_t count, called, joined; /* its daemons; those that have called back; those that are ready */
    bool terminated;
};

static struct vb_list steps;

static bool is_awaited(const struct node *node, const struct step *step)
{
    return node->step == step && node->state == NODE_REQUESTED;
}

static void admit(struct callbacks *callbacks, const struct daemon_identity *identity, int socket)
{
    struct step *step = vb_container_of(callbacks, struct step, callbacks);
    struct node *node = node_named(identity->name);

    if (!node || !is_awaited(node, step)) {
        close(socket);
        return;
    }
    if (*identity->new_name)
        node_rename(node, identity->new_name);
    char answer = tree_parent_of(node->id) == HEAD ? PARENT_IS_MPIRUN : PARENT_WILL_DIAL;
    vb_handshake_send(socket, &answer, 1); /* if the daemon has died, its parent finds that out */
    if (++step->called == step->count)
        callbacks_close(callbacks);
    if (answer == PARENT_IS_MPIRUN) {
        node->state = NODE_STARTING;
        tree_adopt_child(node->id, node->name, socket);
    } else {
        close(socket);
        node_called_back(node, &identity->address);
    }
}

void slurm_joined(struct step *step)
{
    step->joined++;
}

/* On SIGTERM srun has Slurm kill the step, and on a second it stops waiting for that. */
static void terminate_srun(struct step *step, bool at_once)
{
    if (step->srun.pid && (at_once || !step->terminated))
        kill(step->srun.pid, SIGTERM);
    step->terminated = true;
}

/* Reports the daemons that have not called back as lost. Those that are in the tree stay, for later jobs. */
static void fail_step(struct step *step, const char *reason)
{
    struct vb_writer text = {0};
    uint32_t missing = 0;

    for (uint32_t id = 1; id <= head.node_count; id++)
        if (is_awaited(node_at(id), step) && missing++ == 0)
            text_append(&text, "cannot start a daemon on %s", node_at(id)->name);
    if (missing > 1)
        text_append(&text, " and %u more", missing - 1);
    text_append(&text, ": %s", reason);
    helper_append_stderr(&step->srun, &text);
    callbacks_close(&step->callbacks);
    if (step->called == 0)
        terminate_srun(step, false);
    for (uint32_t id = 1; id <= head.node_count; id++)
        if (is_awaited(node_at(id), step))
            node_lose(node_at(id), copy_string((char *)text.bytes));
    free(text.bytes);
}

static void on_overdue(EVENT_PARAMETERS)
{
    struct step *step = argument;

    if (callbacks_are_open(&step->callbacks))
        fail_step(step, is_attached ? "no rank there has reached MPI_Init within VERBENA_LAUNCH_TIMEOUT"
                                    : "no answer came through srun within VERBENA_LAUNCH_TIMEOUT");
}

/* srun opens its list of nodes by name and reads it from the start, so a file in memory serves. */
static vb_status start_srun(struct step *step, const struct vb_writer *names)
{
    int list = memfd_create("nodes", MFD_CLOEXEC);
    char *callback = NULL;
    vb_status status;

    if (list < 0 || pwrite(list, names->bytes, names->length, 0) != (ssize_t)names->length ||
        !(callback = callbacks_open(&step->callbacks))) {
        status = vb_fail(VB_ERR_OTHER, "%s", strerror(errno));
    } else if (is_attached) {
        attach_publish(callback);
        status = VB_OK;
    } else {
        struct strings command = srun_command(tree.executable, step->count, tree.is_fault_tolerant);
        struct strings environment = srun_environment(environ, callback);

        status = helper_start(&step->srun, command.items, environment.items, list, -1);
        strings_free(&environment);
        strings_free(&command);
    }
    if (list >= 0)
        close(list);
    free(callback);
    return status;
}

void slurm_start_daemons(void)
{
    struct step *step = allocate(1, sizeof *step);
    struct vb_writer names = {0};

    for (uint32_t id = 1; id <= head.node_count && !head.ending; id++) {
        struct node *node = node_at(id);

        if (node->state != NODE_WANTED)
            continue;
        node->state = NODE_REQUESTED;
        node->step = step;
        text_append(&names, "%s\n", node->name);
        step->count++;
    }
    if (step->count == 0) {
        free(step);
        return;
    }
    step->callbacks.on_call = admit;
    vb_list_append(&steps, &step->link);
    if (start_srun(step, &names) != VB_OK)
        fail_step(step, vb_failure_text());
    free(names.bytes);
    loop_after(tree.start_timeout * (uint64_t)1000, on_overdue, step);
}

void slurm_append_stderr(struct step *step, struct vb_writer *text)
{
    helper_append_stderr(&step->srun, text);
}

bool slurm_reaped(pid_t pid, int status)
{
    vb_list_for_each (link, &steps) {
        struct step *step = vb_container_of(link, struct step, link);

        if (!helper_reaped(&step->srun, pid, status))
            continue;
        if (callbacks_are_open(&step->callbacks)) {
            char *reason = helper_describe_exit(&step->srun, "srun");
            fail_step(step, reason);
            free(reason);
        }
        head_check_done();
        return true;
    }
    return false;
}

bool slurm_is_running(void)
{
    vb_list_for_each (link, &steps)
        if (vb_container_of(link, struct step, link)->srun.pid)
            return true;
    return false;
}

/* srun exits by itself when its daemons do. It must be terminated only if some never joined the tree. */
void slurm_close(bool at_once)
{
    vb_list_for_each (link, &steps) {
        struct step *step = vb_container_of(link, struct step, link);

        if (at_once || (step->joined < step->count && (step->joined == 0 || !tree_has_children())))
            terminate_srun(step, at_once);
        callbacks_close(&step->callbacks);
    }
}

static struct vb_time_limit time_limit;
static bool limit_is_near;

static void await_time_limit(VB_UNUSED struct task *task)
{
    limit_is_near = vb_time_limit_await(time_limit, SQUEUE_INTERVAL);
}

static void on_time_limit(VB_UNUSED struct task *task)
{
    if (limit_is_near && !head.ending)
        stalls_collect(copy_string(VB_TIME_LIMIT_HEADING), STALLS_UNASKED, NULL);
}

void slurm_watch_time_limit(void)
{
    static struct worker watcher = WORKER("vb-time-limit");
    static struct task task = {.run = await_time_limit, .done = on_time_limit};

    time_limit = vb_time_limit_from_environment();
    if (*time_limit.job)
        worker_submit(&watcher, &task);
}
