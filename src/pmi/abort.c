/* Ends the job from a rank: at the program's request, or because the library could not start. */
#include "pmi/client.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/message.h"
#include "base/settings.h"
#include "pmi/diagnostics.h"
#include "pmi/failure_stack.h"
#include "pmi/inherited_socket.h"
#include "pmi/own_mpirun.h"
#include "pmi/protocol/requests.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ABORT_SECONDS = 1, TURN_MILLISECONDS = 2000, SRUN_START_MILLISECONDS = 1000 };

static volatile sig_atomic_t abort_status;

/* The process manager's client takes locks and allocates. Called from a signal handler, it may find a lock
 * held by the code that was interrupted, or the heap damaged. Process managers end the job of a rank that
 * exits without finalizing, so exiting is a sound way out of both. */
static void exit_now(VB_UNUSED int signal_number)
{
    _exit(abort_status);
}

static void if_stuck_or_faulting(sighandler_t handler, unsigned seconds)
{
    static const int signals[] = {SIGALRM, SIGSEGV, SIGBUS, SIGABRT};
    sigset_t unblocked;

    alarm(seconds);
    sigemptyset(&unblocked);
    for (size_t i = 0; i < vb_length_of(signals); i++) {
        sigaction(signals[i], &(struct sigaction){.sa_handler = handler}, NULL);
        sigaddset(&unblocked, signals[i]);
    }
    pthread_sigmask(SIG_UNBLOCK, &unblocked, NULL);
}

/* Another thread may be stuck holding the stream. */
static void flush_unless_locked(FILE *stream)
{
    if (ftrylockfile(stream) == 0) {
        fflush(stream);
        funlockfile(stream);
    }
}

void vb_pmi_flush_output(void)
{
    flush_unless_locked(stdout);
    flush_unless_locked(stderr);
}

static int without_false_success(int exit_status)
{
    return exit_status != 0 && (exit_status & 0xff) == 0 ? EXIT_FAILURE : exit_status;
}

void vb_pmi_abort(int exit_status)
{
    vb_pmi_flush_output();
    exit_status = without_false_success(exit_status);
    if (vb_pmi.client && vb_pmi.process == getpid()) {
        abort_status = exit_status;
        if_stuck_or_faulting(exit_now, ABORT_SECONDS);
        vb_pmi.client->abort(exit_status);
    } else if (!vb_pmi.client && !vb_settings.singleton && vb_foreign_variable("VERBENA_FT")) {
        abort_status = exit_status;
        if_stuck_or_faulting(exit_now, ABORT_SECONDS);
        vb_inherited_socket_abort(exit_status);
    }
    _exit(exit_status);
}

static pthread_t showing_thread;
static sigjmp_buf without_stack;

/* The launcher must hear of the abort even if the stack cannot be had. Any thread may get the signal. */
static void give_up_stack(int signal_number)
{
    if (pthread_equal(pthread_self(), showing_thread))
        siglongjmp(without_stack, 1);
    pthread_kill(showing_thread, SIGALRM);
    if (signal_number == SIGALRM)
        return;
    for (;;)
        pause();
}

static void show_call(const char *call)
{
    static struct vb_failure_stack failure = {.may_use_heap = true};

    showing_thread = pthread_self();
    if (sigsetjmp(without_stack, true))
        return;
    if_stuck_or_faulting(give_up_stack, VB_FAILURE_STACK_SECONDS);
    snprintf(failure.what, sizeof failure.what, "%s %s", call ? "failed in" : "called",
             call ? call : "MPI_Abort");
    if (!vb_pmi.client)
        vb_own_mpirun_note_library();
    vb_stack_capture(&failure.stack, VB_FROM_MPI_CALL);
    vb_failure_stack_show(&failure);
}

/* A second thread leaves it to the first to end the job, which would otherwise lose its stack. */
void vb_pmi_abort_in_call(int exit_status, const char *call)
{
    static struct vb_caller *_Atomic first;
    struct vb_caller *other = NULL;

    vb_pmi_flush_output();
    if (vb_pmi.client && vb_pmi.process != getpid()) /* a forked child is no rank */
        vb_pmi_abort(exit_status);
    if (atomic_compare_exchange_strong(&first, &other, &vb_caller))
        show_call(call);
    while (other && other != &vb_caller)
        pause();
    vb_pmi_abort(exit_status);
}

static void sleep_milliseconds(unsigned milliseconds)
{
    struct timespec rest = {milliseconds / 1000, (long)(milliseconds % 1000) * VB_MILLISECOND};

    while (nanosleep(&rest, &rest) != 0 && errno == EINTR) {
    }
}

/* Rank 0 goes first, then the first rank of each other node, in case only some nodes have the fault. Within
 * a turn, higher ranks wait a little longer, so that a thousand nodes do not report at once. */
static unsigned milliseconds_until_turn(int64_t rank, int64_t local_rank)
{
    unsigned milliseconds = rank <= 0 ? 0 : local_rank == 0 ? TURN_MILLISECONDS : 2 * TURN_MILLISECONDS;

    for (; rank > 1; rank /= 2)
        milliseconds += TURN_MILLISECONDS / 20;
    return milliseconds;
}

/* mpirun ends the job when a rank exits, and a spawned rank that exits before it joins fails only its
 * parent's MPI_Comm_spawn. srun goes on unless a rank joins and aborts, and then exits with 0 if it has not
 * yet heard that the tasks have started. */
void vb_pmi_await_turn_to_fail(void)
{
    const char *namespace = vb_foreign_variable("PMIX_NAMESPACE");
    const struct vb_job *job = &vb_pmi.job;

    if (vb_settings.singleton)
        return;
    if (namespace && strncmp(namespace, VB_NAMESPACE_PREFIX, strlen(VB_NAMESPACE_PREFIX)) == 0) {
        sleep_milliseconds(milliseconds_until_turn(vb_pmi_environment_number("PMIX_RANK"),
                                                   vb_pmi_environment_number("MPI_LOCALRANKID")));
    } else if ((namespace || vb_pmi_has_kvs_server()) && vb_pmi_try_to_join() && job->size > 1) {
        vb_message_set_origin("verbena: rank %u on %s", job->self.rank, job->host);
        sleep_milliseconds(SRUN_START_MILLISECONDS +
                           milliseconds_until_turn(job->self.rank, job->local_rank));
    }
}
