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
#include <sys/stat.h>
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

static bool runs_our_executable(pid_t pid)
{
    char path[64];
    struct stat its, ours;

    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    return stat(path, &its) == 0 && stat("/proc/self/exe", &ours) == 0 && its.st_dev == ours.st_dev &&
           its.st_ino == ours.st_ino;
}

/* The daemon of a simulated host descends from its parent's, which in a fault-tolerant tree it must outlive.
 */
static bool is_other_nodes_watchdog(pid_t pid)
{
    static const char ending[] = "\0--daemon";
    char path[64], line[PATH_MAX + sizeof ending];

    if (!lease_is_held() || getsid(pid) == getsid(0) || !runs_our_executable(pid))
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

struct child_counts {
    int signalled, spared, refused;
};

/* The signal may be 0. */
static struct child_counts signal_children(int number, bool spares_detached)
{
    DIR *processes = opendir("/proc");
    struct child_counts counts = {0};

    if (!processes)
        return counts;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        bool is_detached;

        if (pid <= 0 || !is_child(pid, &is_detached))
            continue;
        if ((spares_detached && is_detached) || is_other_nodes_watchdog(pid))
            counts.spared++;
        else if (kill(pid, number) == 0)
            counts.signalled++;
        else
            counts.refused++;
    }
    closedir(processes);
    return counts;
}

/* Reaps those that have ended. */
static bool has_children(void)
{
    pid_t pid;

    while ((pid = waitpid(-1, NULL, WNOHANG)) > 0) {
    }
    return pid == 0;
}

/* We are a subreaper, so killing our children makes their children ours. Repeats until none is left, and
 * returns false if some remain that were not to be spared. */
static bool kill_in_rounds(bool spares_detached)
{
    while (has_children()) {
        struct child_counts counts = signal_children(SIGKILL, spares_detached);

        if (counts.signalled == 0)
            return (counts.spared > 0 && counts.refused == 0) || !has_children();
        while (counts.signalled-- > 0)
            wait(NULL);
    }
    return true;
}

bool kill_descendants(void)
{
    return kill_in_rounds(false);
}

void kill_attached_descendants(void)
{
    if (has_children() && signal_children(0, true).signalled > 0)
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
    /* A daemon that has succeeded has killed those that were not to be spared. */
    if (kill_in_rounds(status == 0) && status != 0)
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
