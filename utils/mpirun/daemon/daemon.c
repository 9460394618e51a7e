/* A daemon's start-up, its dispatch of mpirun's messages, and its shutdown. */
#include "mpirun/daemon/daemon.h"

#include "base/memory/shm_files.h"
#include "base/message.h"
#include "base/settings.h"
#include "mpirun/job/placement.h"
#include "mpirun/job/srun.h"
#include "mpirun/tree/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* After the last rank has exited, how long to wait for its child processes to close the output pipes. */
enum { LINGER_MILLISECONDS = 300 };

hwloc_topology_t node_topology;
struct strings node_environment;
bool under_slurm;

static bool finishing, succeeded, lingering, linger_expired;

static struct strings shm_directories;

void daemon_watch_shm_directory(const char *directory)
{
    for (size_t i = 0; i < shm_directories.count; i++)
        if (strcmp(shm_directories.items[i], directory) == 0)
            return;
    strings_add(&shm_directories, directory);
}

static void sweep_shm_directories(void)
{
    for (size_t i = 0; i < shm_directories.count; i++)
        vb_shm_files_sweep(shm_directories.items[i]);
}

struct sweep {
    struct task task;
    const char *directory; /* in shm_directories, whose strings are never freed */
};

static void run_sweep(struct task *task)
{
    vb_shm_files_sweep(vb_container_of(task, struct sweep, task)->directory);
}

static void free_sweep(struct task *task)
{
    free(vb_container_of(task, struct sweep, task));
}

/* While other jobs go on. The user chooses these directories, which need not be in memory. */
static void sweep_in_background(void)
{
    static struct worker sweeper = WORKER("vb-sweep");

    for (size_t i = 0; i < shm_directories.count; i++) {
        struct sweep *sweep = allocate(1, sizeof *sweep);

        *sweep = (struct sweep){{.run = run_sweep, .done = free_sweep}, shm_directories.items[i]};
        worker_submit(&sweeper, &sweep->task);
    }
}

bool daemon_is_finishing(void)
{
    return finishing;
}

void daemon_abort(void)
{
    if (kill_descendants())
        lease_report_ranks_gone();
    sweep_shm_directories();
    _exit(EXIT_FAILURE);
}

static void on_linger_expired(EVENT_PARAMETERS)
{
    linger_expired = true;
    daemon_check_done();
}

/* PMIx_server_finalize is not called: the server has made no files to remove, and the call takes time. */
void daemon_check_done(void)
{
    if (!finishing || local_jobs_running_ranks() > 0)
        return;
    if (streams_are_open() && !linger_expired) {
        if (!lingering)
            loop_after(LINGER_MILLISECONDS, on_linger_expired, NULL);
        lingering = true;
        return;
    }
    if (tree_has_children())
        return;
    lease_end();
    streams_drain_all();
    tree_flush();
    /* Before the sweep, since a rank behind a wrapper script may still hold its files. */
    if (succeeded)
        kill_attached_descendants();
    else
        kill_descendants();
    sweep_shm_directories();
    tree_leave();
    attach_await_head();
    _exit(EXIT_SUCCESS);
}

static void on_grace_over(EVENT_PARAMETERS)
{
    local_jobs_signal(NULL, SIGKILL);
}

static void finish(void)
{
    finishing = true;
    tree_close();
    local_jobs_signal(NULL, SIGTERM);
    local_jobs_signal(NULL, SIGCONT);
    loop_after(KILL_MILLISECONDS, on_grace_over, NULL);
    daemon_check_done();
}

/* hwloc and PMIx load plugins and read files of settings, perhaps from a slow file system. So both start
 * before MESSAGE_HELLO, while we have neither ranks nor children, and the parent expects no heartbeats. If
 * the server cannot start, the first job tries again and reports why. */
static void handle_setup(void)
{
    node_topology = load_own_topology();
    if (limits_allow_server_files())
        server_start();
    struct node_resources resources = resources_of(node_topology);
    struct vb_writer hello = {0};

    for (enum level level = 0; level < LEVELS; level++)
        vb_write_number(&hello, resources.count[level]);
    if (tree.is_fault_tolerant)
        vb_write_number(&hello, lease_start());
    tree_send(MESSAGE_HELLO, HEAD, &hello);
}

static bool start_daemon(struct vb_reader *body)
{
    uint32_t node = vb_read_below(body, HOSTS_MAX + 1);
    const char *host = vb_read_string(body), *login = vb_read_string(body);

    if (body->failed || node == HEAD || tree_parent_of(node) != tree.self || tree.agent.count == 0)
        return false;
    if (!finishing)
        tree_start_child(node, host, login);
    return true;
}

static bool dial_daemon(struct vb_reader *body)
{
    uint32_t node = vb_read_below(body, HOSTS_MAX + 1);
    const char *host = vb_read_string(body);
    struct vb_listen_address address;
    size_t length;
    const void *bytes = vb_read_bytes(body, &length);

    if (body->failed || node == HEAD || tree_parent_of(node) != tree.self || length != sizeof address)
        return false;
    memcpy(&address, bytes, length);
    if (address.listeners.count > VB_IP_PORTS_MAX)
        return false;
    if (!finishing)
        tree_dial_child(node, host, &address);
    return true;
}

static void forget_job(struct vb_reader *body)
{
    uint32_t id = vb_read_number(body);
    struct local_job *job = local_job_with_id(id);

    if (vb_read_number(body))
        tree_notify_user(modex_describe(id));
    modex_forget(id);
    if (job && !is_attached) /* whose ranks wait for their connections to end */
        local_job_forget(job);
    sweep_in_background();
}

static bool handle_command(struct tree_message *message)
{
    struct local_job *job;
    int number;

    switch (message->type) {
    case MESSAGE_SETUP:
        handle_setup();
        break;
    case MESSAGE_SIGNAL:
        number = (int)vb_read_below(&message->body, NSIG);
        lease_note_signal(number);
        local_jobs_signal(NULL, number);
        break;
    case MESSAGE_KILL_JOB:
        job = local_job_with_id(vb_read_number(&message->body));
        number = (int)vb_read_below(&message->body, NSIG);
        if (job)
            local_job_kill(job, number);
        break;
    case MESSAGE_FORGET_JOB:
        forget_job(&message->body);
        break;
    case MESSAGE_REQUEST_STALL_REPORTS:
        server_request_stall_reports();
        socket_server_request_stall_reports();
        break;
    case MESSAGE_FINISH:
        succeeded = vb_read_number(&message->body);
        finish();
        break;
    default:
        return upcalls_handle_message(message);
    }
    return !message->body.failed;
}

static bool deliver(struct tree_message *message)
{
    switch (message->type) {
    case MESSAGE_START_DAEMON:
        return start_daemon(&message->body);
    case MESSAGE_DIAL_DAEMON:
        return dial_daemon(&message->body);
    case MESSAGE_JOB:
        return local_jobs_handle_spec(&message->body);
    case MESSAGE_REQUEST_STACKS:
        return stacks_handle_request(&message->body);
    case MESSAGE_LEASE:
        return lease_handle_grant(&message->body);
    case MESSAGE_DEATHS:
        return log_files_handle_entries(&message->body);
    case MESSAGE_CHECK_RANK:
        return kills_handle_check(&message->body);
    case MESSAGE_KILL_RANK:
        return kills_handle_command(&message->body);
    case MESSAGE_INPUT:
        return stdin_handle_data(&message->body);
    case MESSAGE_OUTPUT_CREDIT:
        return streams_handle_credit(&message->body);
    default:
        return handle_command(message);
    }
}

/* Under Slurm the daemon ignores the usual signals: Slurm sends them to the ranks as well, which may need
 * time to act on them. But scancel does not signal the batch script, where mpirun is, so SIGQUIT is passed
 * up. */
static void on_signal(int number)
{
    if (under_slurm && number == SIGQUIT)
        tree_send(MESSAGE_QUIT, HEAD, NULL);
    if (number == SIGNAL_TERMINATE_HELPER || (!under_slurm && number != SIGUSR1 && number != SIGUSR2)) {
        vb_say("the daemon was told to stop (%s)",
               number == SIGNAL_TERMINATE_HELPER ? "its watchdog has exited" : strsignal(number));
        daemon_abort();
    }
}

static void on_parent_lost(void)
{
    if (!lease_replace_lost_parent())
        daemon_abort();
}

static void on_child(pid_t pid, int status)
{
    if (!tree_reaped(pid, status))
        local_jobs_reaped(pid, status);
}

/* Moves a standard file, which is the link to the parent, to a new descriptor and puts /dev/null in its
 * place. A stray printf in a library then cannot corrupt the messages. */
static int take_over_file(int standard_file)
{
    int file = fcntl(standard_file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), null = open("/dev/null", O_RDWR);

    if (file < 0 || null < 0 || dup2(null, standard_file) < 0)
        vb_fatal("cannot set up its files: %s", strerror(errno));
    close(null);
    return file;
}

/* Gives the two ends of the link. */
static void reach_parent(bool attaches, int *input, int *output)
{
    lease_share_with_watchdog();
    if (!attaches)
        watchdog_fork();
    limits_adjust();
    if (attaches) {
        *input = *output = attach_connect_to_parent();
    } else if (under_slurm) {
        *input = *output = connect_to_parent(vb_settings.callback);
    } else {
        *input = take_over_file(STDIN_FILENO);
        *output = take_over_file(STDOUT_FILENO);
    }
}

int run_daemon(bool attaches)
{
    static const int signals[] = {
        SIGNAL_TERMINATE_HELPER, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, 0};
    int input, output;

    vb_settings_load(); /* mpirun and the ranks report a bad setting */
    under_slurm = attaches || (vb_settings.callback && *vb_settings.callback);
    for (char **variable = environ; *variable; variable++)
        if (!under_slurm || !is_for_srun_only(*variable))
            strings_add(&node_environment, *variable);
    reach_parent(attaches, &input, &output);
    loop_open(signals, on_signal, on_child);
    tree = (struct tree){
        .deliver = deliver, .on_parent_lost = on_parent_lost, .on_child_gone = daemon_check_done};
    modex_server = &upcalls_modex_server;
    tree_open(input, output);
    event_base_dispatch(loop);
    daemon_abort();
}
