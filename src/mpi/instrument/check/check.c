/* Hands each call to the checks that it concerns, and makes those that need nothing but the call. */
#include "mpi/instrument/check/check.h"

#include "base/message.h"
#include "core/worker/failure.h"
#include "mpi/instrument/check/buffers.h"
#include "mpi/instrument/check/deadlock.h"
#include "mpi/instrument/check/held_send.h"
#include "mpi/instrument/check/leaks.h"
#include "mpi/instrument/check/messages.h"
#include "mpi/instrument/check/warning.h"
#include "mpi/instrument/check/window_log.h"
#include "mpi/instrument/tree.h"
#include "pmi/deaths.h"

static _Atomic int thread_level = MPI_THREAD_MULTIPLE; /* sessions are not checked */
static pthread_t main_thread;
static _Atomic unsigned calling_threads;

void vb_check_prepare(struct vb_worker *worker)
{
    vb_coll_check_on_other_types = vb_check_collective_types;
    vb_held_sends_prepare(worker);
    vb_deadlock_prepare(worker);
    vb_window_logs_prepare(worker);
}

void vb_check_begin(int level)
{
    thread_level = level;
    main_thread = pthread_self();
    vb_deadlock_watch(true);
}

/* A session may have a higher level than the world model. */
static void check_thread_level(const struct vb_mpi_call *call, bool is_alone)
{
    if (call->traits & VB_CALL_ANYTIME || thread_level == MPI_THREAD_MULTIPLE || vb_runtime.users > 1)
        return;
    if (thread_level < MPI_THREAD_SERIALIZED && !pthread_equal(pthread_self(), main_thread))
        vb_check_warn(vb_place_of(call->site),
                      "is called by a thread other than the main one, under %s. Ask MPI_Init_thread for "
                      "MPI_THREAD_SERIALIZED, or for MPI_THREAD_MULTIPLE if calls may overlap",
                      thread_level == MPI_THREAD_SINGLE ? "MPI_THREAD_SINGLE" : "MPI_THREAD_FUNNELED");
    else if (thread_level == MPI_THREAD_SERIALIZED && !is_alone)
        vb_check_warn(vb_place_of(call->site),
                      "is called while another thread is in MPI, under "
                      "MPI_THREAD_SERIALIZED. Ask MPI_Init_thread for MPI_THREAD_MULTIPLE");
}

static bool counts_as_calling(const struct vb_mpi_call *call)
{
    return !call->outer && !(call->traits & VB_CALL_ANYTIME);
}

void vb_check_call_begins(struct vb_mpi_call *call)
{
    struct vb_thread_records *records = vb_caller.records;

    check_thread_level(call, !counts_as_calling(call) || calling_threads++ == 0);
    vb_deadlock_note_call(records->index > 0);
    if (records->has_null_datatype)
        vb_check_warn(vb_place_of(call->site),
                      "has MPI_DATATYPE_NULL for an empty message. The standard asks "
                      "for a real datatype even then, and so does Open MPI");
    records->has_null_datatype = false;
    if (call->win)
        vb_window_log_call_begins(call);
}

void vb_check_call_ends(struct vb_mpi_call *call, vb_status outcome)
{
    vb_held_sends_await(call, outcome);
    if (outcome == VB_OK)
        vb_leaks_note_made(call);
    if (outcome == VB_OK && call->win)
        vb_window_log_call_ends(call);
    if (vb_is_process_failure(outcome) && call->win)
        vb_window_log_fail(call->win);
    if (counts_as_calling(call))
        calling_threads--;
}

void vb_check_operation_ends(struct vb_user_operation *operation, bool has_succeeded, size_t received)
{
    if (operation->pending)
        operation->pending->received = received;
    if (operation->pending && !operation->pending->log)
        vb_pending_buffers_end(operation->pending, has_succeeded);
    else if (operation->pending)
        vb_window_log_end(operation->pending);
    if (operation->held_send)
        vb_held_send_end(operation->held_send, has_succeeded);
    operation->held_send = NULL;
}

/* The wait that follows MPI_Cancel is local, whether or not the send has been taken back. */
void vb_check_operation_cancelled(struct vb_user_operation *operation)
{
    if (operation->held_send)
        vb_held_send_end(operation->held_send, false);
    operation->held_send = NULL;
}

void vb_check_buffers_forget(struct vb_user_operation *operation)
{
    if (operation->pending && operation->pending->log)
        operation->pending->owner = NULL; /* the window's next synchronisation still ends it */
    else if (operation->pending)
        vb_pending_buffers_end(operation->pending, false);
    operation->pending = NULL;
}

bool vb_check_follows_failure(void)
{
    return vb_pmi_death_count() || vb_worker_has_closures(vb_default_worker());
}

/* After the first barrier every rank has sent all that it will, and after the second that has arrived. */
void vb_check_end(void)
{
    thread_level = MPI_THREAD_MULTIPLE;
    if (vb_runtime.users == 1 && !vb_check_follows_failure())
        vb_leaks_report_active_requests();
    vb_tree_barrier();
    vb_deadlock_watch(false);
    vb_for_each_worker (worker)
        vb_wait_until(vb_for_operations(vb_enter_worker(worker)), vb_worker_is_drained(worker));
    vb_enter_worker(vb_default_worker());
    vb_tree_barrier();
    bool is_checked = vb_runtime.users == 1 && !vb_check_follows_failure(); /* or else a session goes on */
    if (is_checked)
        vb_check_unreceived_messages();
    if (vb_tree_is_root() && vb_check_follows_failure())
        vb_say("warning: after a death or a revocation, the checker does not look for leaks, unreceived "
               "messages or deadlocks");
    vb_leaks_report(is_checked);
}
