/* Starts and stops the runtime, and gives its workers the hooks that tie them to the rest of the library.
 *
 * When its last user leaves, the runtime only falls idle. A session may start it again at any time without
 * telling the peers, who keep the address that they have fetched; so transports stay open until exit. */
#include "core/runtime.h"

#include <sys/single_threaded.h>
#include <unistd.h>

#include "base/binding_text.h"
#include "base/message.h"
#include "core/closures.h"
#include "core/connecting.h"
#include "core/deaths.h"
#include "core/finalize_barrier.h"
#include "core/foreign.h"
#include "core/p2p/transfer.h"
#include "core/progress_thread.h"
#include "core/rma/rma.h"
#include "core/stall.h"
#include "core/wireup.h"
#include "core/workers.h"
#include "pmi/diagnostics.h"
#include "pmi/pmi.h"

enum { SPIN_COUNT = 1024 };

struct vb_runtime vb_runtime = {.worker = {.lock = VB_LOCK_INITIALIZER, .spin_count = 1},
                                .workers = {&vb_runtime.worker}};

static void lose_peer(struct vb_peer *peer, const char *cause)
{
    vb_lose_process(peer->index, cause);
}

static const struct vb_worker_hooks hooks = {
    .connect = vb_connecting_start,
    .reconnect = vb_connecting_request,
    .await_connection = vb_connecting_finish,
    .accept = vb_wireup_accept,
    .is_needed = vb_foreign_is_needed,
    .is_awaited = vb_stall_may_await,
    .peer_failed = lose_peer,
    .learn_closures = vb_closures_learn,
    .follow_closure = vb_deaths_follow_closure,
    .learn_failures = vb_deaths_learn_failures,
    .source_error = vb_deaths_source_error,
    .idle = vb_stall_check,
    .serve_others = vb_workers_serve_others,
};

/* Only the program's own threads make MPI calls, and a failure to start is not the fault of any line. */
static void abort_after_fatal_error(int exit_status)
{
    if (vb_caller.history && vb_caller.call && vb_runtime.started_by)
        vb_pmi_abort_in_call(exit_status, vb_caller.call);
    vb_pmi_abort(exit_status);
}

static vb_status start_for_the_first_time(struct vb_worker *worker)
{
    const struct vb_job *job = &vb_runtime.job;

    vb_message_set_origin("verbena: rank %u on %s", job->self.rank, job->host);
    vb_message_on_fatal(abort_after_fatal_error);
    vb_pmi_start_diagnostics();
    if (job->self.rank == 0) {
        vb_settings_warn_of_unknown();
        vb_settings_name_counterparts();
    }
    if (vb_settings.report & VB_REPORT_BINDINGS)
        vb_report_binding();
    vb_p2p_attach(worker);
    vb_rma_attach(worker);
    vb_packet_set_handler(worker, VB_PACKET_CLOSE, vb_foreign_on_close);
    vb_packet_set_handler(worker, VB_PACKET_CLOSE_CONTEXT, vb_closures_on_packet);
    vb_packet_set_handler(worker, VB_PACKET_FINALIZE, vb_finalize_barrier_on_packet);
    vb_status status = vb_worker_init(worker, job, &hooks);
    if (status == VB_OK)
        status = vb_wireup_start(worker);
    if (status != VB_OK)
        return status;
    vb_counters_include(&worker->counters);
    vb_counters.workers = 1;
    vb_runtime.started_by = getpid();
    return VB_OK;
}

static vb_status start(struct vb_worker *worker)
{
    struct vb_job again;
    vb_status status = vb_settings_load();

    if (__libc_single_threaded) /* the last moment at which it is free: the process manager starts a thread */
        vb_prepare_to_fence_threads();
    if (status == VB_OK)
        status = vb_pmi_init(vb_runtime.started_by ? &again : &vb_runtime.job);
    if (status == VB_OK && !vb_runtime.started_by)
        status = start_for_the_first_time(worker);
    if (status != VB_OK)
        return status;
    vb_runtime.job.has_finalized = false;
    return VB_OK;
}

/* Each hot entry point relies on a bias as proof that the runtime is running. */
static vb_status resume_workers(void)
{
    bool spinning = vb_settings.wait == VB_WAIT_SPIN ||
                    (vb_settings.wait == VB_WAIT_AUTO && !vb_runtime.job.oversubscribed);
    vb_status status = VB_OK;

    vb_for_each_worker (worker) {
        vb_leave();
        vb_lock_allow_bias(&worker->lock);
        vb_enter_worker(worker)->spin_count = spinning ? SPIN_COUNT : 1;
        if (vb_settings.progress_thread && status == VB_OK)
            status = vb_background_begin(worker);
    }
    vb_enter_worker(vb_default_worker());
    return status;
}

static void suspend_workers(void)
{
    vb_progress_thread_stop();
    vb_for_each_worker (worker) {
        vb_leave();
        vb_lock_forbid_bias(&worker->lock);
        vb_enter_worker(worker);
        if (vb_settings.progress_thread)
            vb_background_end(worker);
    }
    vb_enter_worker(vb_default_worker());
}

vb_status vb_runtime_acquire(bool has_threads)
{
    bool is_first = !vb_runtime.users;
    vb_status status = is_first ? start(vb_default_worker()) : VB_OK;

    if (status == VB_OK && is_first)
        status = resume_workers();
    if (status != VB_OK)
        return status;
    vb_runtime.users++;
    if (has_threads)
        vb_runtime.admits_threads = true;
    return VB_OK;
}

/* Waits until all that was sent is delivered, or another thread adds a user. */
static void drain_workers(bool whole_job)
{
    vb_for_each_worker (worker)
        vb_wait_until(vb_for_operations(vb_enter_worker(worker)),
                      whole_job ? vb_worker_is_drained(worker)
                                : vb_runtime.users > 1 ||
                                      (!worker->abandoned_sends && vb_worker_is_drained(worker)));
    vb_enter_worker(vb_default_worker());
}

/* A rank enters the fence only when all that it sent is delivered, and serves its peers until they have too.
 * A send that nobody will ever receive does not hold it up. */
static vb_status leave_together(struct vb_worker *worker)
{
    bool passed = false;

    if (vb_pmi_fence_may_expire())
        vb_finalize_barrier(worker);
    drain_workers(true);
    vb_status status = vb_pmi_fence_start();
    if (status == VB_OK)
        vb_wait_until(vb_for_system(worker), (status = vb_pmi_fence_test(&passed)) != VB_OK || passed);
    if (status == VB_OK)
        vb_wireup_finish_warning(worker);
    return status;
}

vb_status vb_runtime_release(bool whole_job)
{
    struct vb_worker *worker = &vb_runtime.worker;
    vb_status status = VB_OK;

    if (whole_job)
        status = leave_together(worker);
    else
        drain_workers(false);
    bool is_last = vb_runtime.users == 1;
    if (is_last)
        suspend_workers();
    if (is_last && vb_runtime.users > 1) /* another thread has added one while the lock was dropped */
        resume_workers();
    if (--vb_runtime.users == 0) {
        vb_runtime.job.has_finalized = whole_job && status == VB_OK;
        if (vb_settings.report & VB_REPORT_COUNTERS)
            vb_counters_report();
        vb_pmi_finalize(whole_job);
    }
    return status;
}

/* A forked child shares the QPs and the shared memory, and must leave them alone. */
__attribute__((destructor)) static void close_at_exit(void)
{
    if (vb_runtime.started_by == getpid() && vb_runtime.users == 0)
        vb_wireup_close();
}
