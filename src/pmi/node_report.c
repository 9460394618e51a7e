/* A rank's side of a node's hang report. A thread in each rank answers the mpirun that collects it, and
 * another in the node's first rank runs that mpirun. Both sleep for as long as nothing is asked. */
#include "pmi/node_report.h"

#include "base/message.h"
#include "base/settings.h"
#include "base/subprocess.h"
#include "base/thread.h"
#include "pmi/own_mpirun.h"
#include "pmi/protocol/stacks.h"
#include "pmi/protocol/stream.h"
#include "pmi/protocol/time_limit.h"

#include <errno.h>
#include <inttypes.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    REPORT_SECONDS_MAX = 60,
    SQUEUE_INTERVAL = 3600 /* every node asks */,
    NODES_PER_SECOND = 32,
    STAGGER_MAX = 30
};

static struct vb_mpi_thread mpi_thread;
static int listener = -1;
static atomic_int collector = -1; /* the connection on which this rank's report is awaited */

static struct vb_time_limit time_limit;
static sem_t wakeup;
static atomic_uint reasons;

static pthread_t threads[3];
static size_t thread_count;

static void start_report(enum vb_report_reason reason)
{
    atomic_fetch_or(&reasons, reason);
    sem_post(&wakeup);
}

/* Under Yama, the collector may trace this rank only as another descendant of the launcher's daemon. */
static void describe_self(int caller)
{
    struct vb_writer answer = {0};

    if (getppid() > 1)
        prctl(PR_SET_PTRACER, getppid(), 0, 0, 0);
    vb_mpi_thread_write(&answer, mpi_thread);
    vb_write_number(&answer, vb_pmi_may_exit());
    vb_send_all(caller, answer.bytes, answer.length);
    free(answer.bytes);
    int former = atomic_exchange(&collector, caller);
    if (former >= 0)
        close(former);
    vb_pmi_request_report();
}

static void *serve(VB_UNUSED void *argument)
{
    for (int caller; (caller = TEMP_FAILURE_RETRY(accept4(listener, NULL, NULL, SOCK_CLOEXEC))) >= 0;) {
        uint8_t call;
        bool is_valid = vb_node_peer(caller) >= 0 && vb_receive_all(caller, &call, 1);

        if (is_valid && call == VB_NODE_DESCRIBE) {
            describe_self(caller);
            continue;
        }
        if (is_valid && call == VB_NODE_STALLED)
            start_report(VB_REASON_STALL);
        close(caller);
    }
    return NULL;
}

void vb_node_report_answer(const struct vb_writer *request)
{
    int connection = atomic_exchange(&collector, -1);

    if (connection < 0)
        return;
    vb_send_all(connection, request->bytes, request->length);
    close(connection);
}

static bool is_on_this_node(uint32_t rank)
{
    return vb_pmi.nodes[rank] == vb_pmi.nodes[vb_pmi.job.self.rank];
}

void vb_node_report_stalled(void)
{
    uint32_t first = 0;

    while (!is_on_this_node(first))
        first++;
    int connection = listener >= 0 ? vb_node_connect(vb_pmi.job.self.job, first) : -1;
    if (connection < 0)
        return;
    vb_send_all(connection, &(uint8_t){VB_NODE_STALLED}, 1);
    close(connection);
}

static void run_collector(unsigned reason)
{
    struct vb_job *job = &vb_pmi.job;
    char mpirun[VB_MPIRUN_PATH_MAX], id[24], size[16], why[16];
    char *ranks = vb_allocate_or_die(job->local_size * sizeof ",4294967295", "a list of ranks"), *end = ranks;
    char *arguments[] = {mpirun, VB_REPORT_NODE_OPTION, id, size, ranks, job->host, why, NULL};

    snprintf(id, sizeof id, "%" PRIu64, job->self.job);
    snprintf(size, sizeof size, "%u", job->size);
    snprintf(why, sizeof why, "%u", reason);
    for (uint32_t rank = 0; rank < job->size; rank++)
        if (is_on_this_node(rank))
            end += sprintf(end, "%s%u", end > ranks ? "," : "", rank);
    if (!vb_own_mpirun_find(mpirun))
        vb_say("no report with stacks: this program cannot tell where mpirun is, which makes it");
    else if (!vb_subprocess_run(arguments, STDERR_FILENO, REPORT_SECONDS_MAX))
        vb_say("no report with stacks: %s, which makes it, has failed", mpirun);
    free(ranks);
}

/* The ranks of a node tend to stall together, and one report shows them all. */
static void *make_reports(VB_UNUSED void *argument)
{
    for (time_t latest = 0;;) {
        sem_wait(&wakeup);
        unsigned reason = atomic_exchange(&reasons, 0);

        if (!reason || (reason == VB_REASON_STALL && time(NULL) - latest <= vb_settings.stall))
            continue;
        run_collector(reason);
        latest = time(NULL);
    }
    return NULL;
}

static void *watch_time_limit(VB_UNUSED void *argument)
{
    if (vb_time_limit_await(time_limit, SQUEUE_INTERVAL))
        start_report(VB_REASON_TIME_LIMIT);
    return NULL;
}

static void on_quit(VB_UNUSED int number)
{
    int error = errno;

    if (getpid() == vb_pmi.process)
        start_report(VB_REASON_ASKED);
    errno = error;
}

static sighandler_t handler_of(int number)
{
    struct sigaction action;

    return sigaction(number, NULL, &action) == 0 ? action.sa_handler : SIG_ERR;
}

/* A program's own use of SIGQUIT stays, such as Java's. But gfortran's runtime only treats it as one more
 * fatal signal: with the handler that it has for SIGSEGV, and not for SIGTERM. */
void vb_node_report_take_quit(sighandler_t handler)
{
    sighandler_t present = handler_of(SIGQUIT);

    if (present == SIG_DFL || present == SIG_IGN ||
        (present == handler_of(SIGSEGV) && present != handler_of(SIGTERM)))
        sigaction(SIGQUIT, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
}

/* The job can run without its reports, so a failure here is no error. */
static void start_thread(const char *name, void *(*run)(void *))
{
    thread_count += vb_thread_start(&threads[thread_count], name, run, NULL) == 0;
}

/* A process whose main thread ends with pthread_exit would otherwise live on in these. Each sleeps at a
 * cancellation point. */
void vb_node_report_stop(void)
{
    if (listener >= 0)
        shutdown(listener, SHUT_RDWR);
    for (; thread_count; thread_count--) {
        pthread_cancel(threads[thread_count - 1]);
        pthread_detach(threads[thread_count - 1]);
    }
}

void vb_node_report_start(bool under_slurm)
{
    bool is_first = vb_pmi.job.local_rank == 0;

    mpi_thread = vb_mpi_thread_self();
    time_limit = vb_time_limit_from_environment();
    time_limit.stagger = vb_pmi.job.node / NODES_PER_SECOND % (STAGGER_MAX + 1);
    sem_init(&wakeup, 0, 0);
    if ((listener = vb_node_listen(vb_pmi.job.self.job, vb_pmi.job.self.rank)) >= 0)
        start_thread("vb-describe", serve);
    if (is_first)
        start_thread("vb-report", make_reports);
    if (is_first && under_slurm && *time_limit.job)
        start_thread("vb-time-limit", watch_time_limit);
    if (under_slurm)
        vb_node_report_take_quit(is_first ? on_quit : SIG_IGN);
}
