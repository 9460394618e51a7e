/* A child that is cloned without an exit signal is hidden from its parent's ordinary waits, but exec would
 * give it SIGCHLD again. So that child only starts the command and waits for it. It shares our memory, as
 * after vfork, since copying a rank's page tables and pinned pages could take seconds. */
#include "base/subprocess.h"

#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_BYTES = 32 * VB_KIB };

/* glibc's other names for these. ThreadSanitizer intercepts the plain ones, and would change the parent's
 * records of its threads and handlers. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *former);
int __clone(int (*run)(void *), void *stack, int flags, void *argument, ...);

struct command {
    char *const *arguments;
    int output;
    unsigned seconds;
};

static int supervise(void *argument)
{
    const struct command *command = argument;
    posix_spawnattr_t attributes;
    sigset_t signals;
    pid_t pid;
    int status;

    sigemptyset(&signals);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &signals);
    __sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP}, NULL);
    if (dup2(command->output, STDOUT_FILENO) < 0 || dup2(command->output, STDERR_FILENO) < 0)
        return EXIT_FAILURE;
#ifdef SYS_close_range
    syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0); /* or the rank's locks and pipes outlast its close */
#endif
    if (posix_spawnp(&pid, command->arguments[0], NULL, &attributes, command->arguments, environ) != 0)
        return EXIT_FAILURE;
    sigaddset(&signals, SIGCHLD);
    if (sigtimedwait(&signals, NULL, &(struct timespec){.tv_sec = command->seconds}) < 0) {
        kill(pid, SIGKILL);
        return EXIT_FAILURE;
    }
    return waitpid(pid, &status, WNOHANG) == pid && status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

bool vb_subprocess_run(char *const *arguments, int output, unsigned seconds)
{
    _Alignas(16) char stack[STACK_BYTES];
    struct command command = {arguments, output, seconds};
    sigset_t all, before;
    int status;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t pid = __clone(supervise, stack + sizeof stack, CLONE_VM | CLONE_VFORK, &command);
    bool succeeded = pid > 0 && waitpid(pid, &status, __WALL) == pid && status == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return succeeded;
}
