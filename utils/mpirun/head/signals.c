/* What mpirun does with a signal: mostly, pass it on to the ranks. */
#include "mpirun/head/head.h"

#include "base/clock.h"
#include "base/settings.h"
#include "pmi/protocol/stacks.h"

#include <signal.h>

/* timeout(1) and shells signal both a process and its group, so one signal may arrive twice. A repeat within
 * this time does not count as a second Ctrl-C. */
enum { DUPLICATE_MILLISECONDS = 300 };

/* The longest gap between two nodes that one scancel reaches. */
enum { SCANCEL_MILLISECONDS = 2000 };

const int *signals_to_catch(void)
{
    static int signals[] = {SIGHUP, SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP, SIGCONT, SIGTTIN, 0};
    struct sigaction hangup;

    sigaction(SIGHUP, NULL, &hangup);
    return hangup.sa_handler == SIG_IGN ? signals + 1 : signals; /* under nohup */
}

static void on_grace_over(EVENT_PARAMETERS)
{
    if (!head.ending)
        head_end(128 + head.signal,
                 format_string(
                     "killed the ranks that were still running %d s after signal %d (VERBENA_SIGNAL_GRACE)",
                     vb_settings.signal_grace, head.signal));
}

static void handle_termination_signal(int number)
{
    static uint64_t first_time;
    uint64_t now = vb_nanoseconds();

    if (head.signal && now - first_time < (uint64_t)DUPLICATE_MILLISECONDS * VB_MILLISECOND)
        return;
    if (head.ending || !head.launched || (head.signal && number == SIGINT)) {
        head_end(128 + number, NULL);
        return;
    }
    TREE_SEND(MESSAGE_SIGNAL, EVERY_DAEMON, (uint32_t)number);
    if (!head.signal) {
        head.signal = number;
        first_time = now;
        loop_after((uint64_t)vb_settings.signal_grace * 1000, on_grace_over, NULL);
    }
}

void signals_handle_quit(bool from_daemon)
{
    static uint64_t latest;
    uint64_t now = vb_nanoseconds();
    bool is_repeat = from_daemon && latest && now - latest < SCANCEL_MILLISECONDS * (uint64_t)VB_MILLISECOND;

    latest = now;
    if (!is_repeat)
        stalls_collect(copy_string(VB_QUIT_HEADING), STALLS_ASKED_FOR, NULL);
}

void signals_handle(int number)
{
    if (is_attached && number != SIGQUIT) /* Slurm signals the ranks itself */
        return;
    if (tree_is_stopped())
        leases_note_resumption();
    if (number == SIGINT || number == SIGTERM || number == SIGHUP)
        handle_termination_signal(number);
    else if (number == SIGQUIT)
        signals_handle_quit(false);
    else if (number != SIGTTIN)
        TREE_SEND(MESSAGE_SIGNAL, EVERY_DAEMON, (uint32_t)number);
    if (number == SIGTSTP) {
        tree_flush();
        raise(SIGSTOP);
    }
}
