/* mpirun's start-up, its dispatch of the daemons' messages, and its shutdown. */
#include "mpirun/head/head.h"

#include "base/clock.h"
#include "base/message.h"
#include "base/settings.h"
#include "mpirun/head/stack_groups.h"
#include "mpirun/tree/modex.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { EXIT_TIMEOUT = 124 };

/* In seconds. A debugger may keep mpirun stopped, and its daemons must not take it for lost. */
enum { DEBUGGED_NODE_TIMEOUT = 7 * 24 * 3600 };

/* After a failure: how long daemons get to kill their ranks and exit; for how long after that a message
 * counts as a sign that more are on their way; and how long mpirun waits for a reader of its output that
 * makes no progress. */
enum { ENDING_MILLISECONDS = 1500, QUIET_MILLISECONDS = 500, STUCK_OUTPUT_MILLISECONDS = 700 };

struct head head;

static char *final_message;
static bool failed, daemons_given_up;
static uint64_t failed_at, last_message_at;

/* A job that has succeeded waits for its reader for as long as it takes. A failed one waits only while the
 * reader makes progress. */
static void on_output_watch(EVENT_PARAMETERS)
{
    static uint64_t progress = UINT64_MAX;

    if (progress == output_progress()) {
        names_withdraw_and_stop();
        return;
    }
    progress = output_progress();
    loop_after(STUCK_OUTPUT_MILLISECONDS, on_output_watch, NULL);
}

static void on_ending_overdue(EVENT_PARAMETERS);

void head_check_done(void)
{
    static bool watching, has_ended, awaits_srun;

    if (!head.ending)
        return;
    slurm_close(false);
    if (head.has_silent_node && slurm_is_running() && !tree_has_children() && !awaits_srun) {
        awaits_srun = true; /* which waits for the lost node */
        loop_after(ENDING_MILLISECONDS, on_ending_overdue, NULL);
    }
    if (!daemons_given_up && (tree_has_children() || slurm_is_running()))
        return;
    stalls_flush();
    failure_stacks_flush();
    if (stack_groups_are_being_printed())
        return;
    if (!has_ended && job_with_id(0))
        display_exit_statuses(job_with_id(0));
    has_ended = true;
    if (final_message)
        output_print(final_message);
    final_message = NULL;
    if (output_backlog() == 0) {
        names_withdraw_and_stop();
    } else if (failed && !watching) {
        watching = true;
        on_output_watch(-1, 0, NULL);
    }
}

/* The last output of a large job can take longer than ENDING_MILLISECONDS to come up the tree. A process that
 * cannot be killed could write for ever, so that too has a limit. */
static void on_ending_overdue(EVENT_PARAMETERS)
{
    uint64_t now = vb_nanoseconds();

    if (now - last_message_at < QUIET_MILLISECONDS * (uint64_t)VB_MILLISECOND &&
        now - failed_at < tree.node_timeout * (uint64_t)VB_SECOND) {
        loop_after(QUIET_MILLISECONDS, on_ending_overdue, NULL);
        return;
    }
    tree_terminate_children();
    slurm_close(true);
    daemons_given_up = true;
    head_check_done();
}

void head_end(int exit_status, char *text)
{
    bool failure = exit_status != 0 || text;

    if (failure && !failed) {
        failed = true;
        failed_at = vb_nanoseconds();
        head.exit_status = exit_status;
        final_message = text;
        singleton_note_failure();
        loop_after(ENDING_MILLISECONDS, on_ending_overdue, NULL);
    } else {
        free(text);
    }
    if (!head.ending) {
        head.ending = true;
        TREE_SEND(MESSAGE_FINISH, EVERY_DAEMON, !failed && !head.signal);
        leases_stop_adopting();
        tree_close();
    }
    head_check_done();
}

static bool handle_node_lost(struct tree_message *message)
{
    uint32_t id = vb_read_below(&message->body, head.node_count + 1);
    const char *text = vb_read_string(&message->body);

    if (message->body.failed || id == HEAD)
        return false;
    node_lose(node_at(id), copy_string(text));
    return true;
}

static bool deliver(struct tree_message *message)
{
    if (message->from > head.node_count || (message->from == HEAD && message->type != MESSAGE_NODE_LOST))
        return false;
    if (failed)
        last_message_at = vb_nanoseconds();
    switch (message->type) {
    case MESSAGE_HELLO:
        return nodes_handle_hello(message);
    case MESSAGE_RENEW_LEASE:
        return leases_handle_renewal(message);
    case MESSAGE_NODE_LOST:
        return handle_node_lost(message);
    case MESSAGE_PRINT:
        output_print(copy_string(vb_read_string(&message->body)));
        return !message->body.failed;
    case MESSAGE_OUTPUT:
        return output_handle_message(message);
    case MESSAGE_INPUT_CREDIT:
        return input_handle_credit(message);
    case MESSAGE_DMODEX_REQUEST:
    case MESSAGE_DMODEX_REPLY:
        return modex_handle_message(message);
    case MESSAGE_QUIT:
        signals_handle_quit(true);
        return true;
    case MESSAGE_REQUEST:
        return requests_handle_message(message);
    default:
        return jobs_handle_message(message);
    }
}

static void on_child(pid_t pid, int status)
{
    if (!tree_reaped(pid, status))
        slurm_reaped(pid, status);
}

static void end_for_timeout(void)
{
    head_end(EXIT_TIMEOUT, format_string("ended the job at its time limit of %u s", head.options->timeout));
}

static void on_timeout(EVENT_PARAMETERS)
{
    if (head.ending)
        end_for_timeout();
    else
        stalls_collect(format_string("the time limit of %u s has passed", head.options->timeout),
                       STALLS_ASKED_FOR, end_for_timeout);
}

static void set_up_tree(const struct options *options)
{
    struct rlimit files;

    tree = (struct tree){
        .fanout = (uint32_t)vb_settings.launch_fanout,
        .start_timeout = (uint32_t)vb_settings.launch_timeout,
        .node_timeout = debugger_is_present() ? DEBUGGED_NODE_TIMEOUT : (uint32_t)vb_settings.node_timeout,
        .simulated_hosts = options->launcher == LAUNCHER_LOCAL,
        .is_fault_tolerant = vb_settings.ft == VB_FT_ULFM && !options->serves_singleton,
        .executable = realpath("/proc/self/exe", NULL),
        .agent = options->agent,
        .deliver = deliver,
        .on_child_gone = head_check_done,
    };
    if (!tree.executable)
        vb_fatal("cannot find its own executable: %s", strerror(errno));
    /* Under Slurm some hundreds of calls may be open, besides the links. */
    if (options->launcher == LAUNCHER_SLURM && getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static void on_start(EVENT_PARAMETERS)
{
    if (head.options->serves_singleton)
        singleton_adopt(&head.options->spec);
    else
        launch_add(&head.options->spec, NULL, (struct requester){0});
}

/* What may block on a file system comes before the loop, while signals still have their default effect. */
int run_head(struct options *options)
{
    head.options = options;
    set_up_tree(options);
    launch_capture_process_state(&options->spec);
    options->spec.is_debugged = debugger_is_present();
    output_open();
    loop_open(signals_to_catch(), signals_handle, on_child);
    tree_open(-1, -1);
    if (tree.is_fault_tolerant)
        leases_open();
    if (options->timeout)
        loop_after(options->timeout * (uint64_t)1000, on_timeout, NULL);
    if (!options->serves_singleton)
        slurm_watch_time_limit();
    loop_post(on_start, NULL);
    event_base_dispatch(loop);
    singleton_finish();
    return head.exit_status;
}
