/* Ensures that no process outlives its job, but for one that has detached itself from a job that succeeds.
 * Each daemon is the child of a watchdog process, and both are subreapers (PR_SET_CHILD_SUBREAPER), so
 * orphans become their children. Whichever of the two is killed, the other still finds and kills every rank
 * and everything that a rank has started, even in another session. */
#include "mpirun/daemon/daemon.h"

#include "base/message.h"
#include "mpirun/daemon/proc_stat.h"
#include "mpirun/tree/helper.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A rank may exit as soon as it has forked what is about to call setsid or nohup. */
enum { DETACH_MILLISECONDS = 200 };

static bool is_child(pid_t pid, bool *is_detached)
{
    struct proc_stat stat;

    if (!proc_stat_read(pid, &stat))
        return false;
    *is_detached = stat.session != getsid(0) || stat.ignored_signals >> (SIGHUP - 1) & 1;
    return stat.parent == getpid();
}

/* The daemon of a simulated host descends from its parent's, which in a fault-tolerant tree it must outlive.
 */
static bool is_other_nodes_watchdog(pid_t pid)
{
    static const char ending[] = "\0--daemon";
    char path[64], line[PATH_MAX + sizeof ending];

    if (!lease_is_held() || getsid(pid) == getsid(0))
        return false;
    snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, line, sizeof line);
    close(file);
    const char *first_end = length > 0 ? memchr(line, '\0', (size_t)length) : NULL;
    return first_end && line + length - first_end == sizeof ending &&
           !memcmp(first_end, ending, sizeof ending);
}

/* Sends the signal, which may be 0, and returns to how many. */
static int signal_children(int number, bool spares_detached)
{
    DIR *processes = opendir("/proc");
    int count = 0;

    if (!processes)
        return 0;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        bool is_detached;

        count += pid > 0 && is_child(pid, &is_detached) && !(spares_detached && is_detached) &&
                 !is_other_nodes_watchdog(pid) && kill(pid, number) == 0;
    }
    closedir(processes);
    return count;
}

/* Reaps those that have ended. */
static bool has_children(void)
{
    pid_t pid;

    while ((pid = waitpid(-1, NULL, WNOHANG)) > 0) {
    }
    return pid == 0;
}

/* We are a subreaper, so killing our children makes their children ours. Repeats until none is left. */
static void kill_in_rounds(bool spares_detached)
{
    for (int killed; has_children() && (killed = signal_children(SIGKILL, spares_detached)) > 0;)
        while (killed-- > 0)
            wait(NULL);
}

void kill_descendants(void)
{
    kill_in_rounds(false);
}

void kill_attached_descendants(void)
{
    if (has_children() && signal_children(0, true) > 0)
        poll(NULL, 0, DETACH_MILLISECONDS);
    kill_in_rounds(true);
}

/* Slurm may signal only the task that it has started, which is this process. */
static _Noreturn void run_watchdog(pid_t daemon, const sigset_t *signals)
{
    int status = 0;

    close(STDIN_FILENO); /* the link must end when the daemon does */
    close(STDOUT_FILENO);
    while (waitpid(daemon, &status, WNOHANG) == 0) {
        int number = sigwaitinfo(signals, NULL);

        if (number == SIGNAL_TERMINATE_HELPER)
            kill(daemon, SIGKILL);
        else if (under_slurm ? number == SIGQUIT : number == SIGTERM || number == SIGINT || number == SIGHUP)
            kill(daemon, number);
    }
    kill_in_rounds(status == 0); /* the daemon has then killed those that were not to be spared */
    if (status != 0)
        lease_report_ranks_gone();
    if (WIFSIGNALED(status))
        vb_say("the daemon %s", describe_exit(status));
    _exit(status == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

void watchdog_fork(void)
{
    pid_t watchdog = getpid();
    sigset_t all, before;

    signal(SIGCHLD, SIG_DFL);
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t daemon = fork();
    if (daemon < 0)
        vb_fatal("cannot start the daemon: %s", strerror(errno));
    if (daemon > 0)
        run_watchdog(daemon, &all);
    sigprocmask(SIG_SETMASK, &before, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGNAL_TERMINATE_HELPER);
    if (getppid() != watchdog)
        _exit(EXIT_FAILURE);
}
