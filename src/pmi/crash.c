/* The handler of fatal signals. It shows the stack, and then lets the signal do what it would have done.
 *
 * The heap may be corrupt and any lock may be held, so it uses neither. It runs on a stack of its own,
 * survives a fault of the unwinder, and is cut short by timers if anything blocks. */
#include "pmi/failure_stack.h"

#include "pmi/client.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { HANDLER_STACK_BYTES = 256 * VB_KIB }; /* untouched until a crash */

static const struct {
    int number;
    const char *name;
} fatal_signals[] = {{SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"}, {SIGILL, "SIGILL"},
                     {SIGABRT, "SIGABRT"}, {SIGTRAP, "SIGTRAP"}, {SIGSYS, "SIGSYS"}};

static struct {
    _Atomic pid_t thread; /* the first to have crashed */
    int signal;
    sigjmp_buf after_fault;
    int timers[2];
    struct vb_failure_stack failure;
} crash;

/* By system call, as older C libraries allocate in timer_create. */
static int start_timer(int number, time_t seconds)
{
    int timer;

    if (syscall(SYS_timer_create, CLOCK_MONOTONIC,
                &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number}, &timer) != 0)
        return -1;
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){.it_value.tv_sec = seconds}, NULL);
    return timer;
}

/* A core dump may take minutes, and a timer must not end it. */
static void restore_default_action(int number)
{
    for (size_t i = 0; i < vb_length_of(crash.timers); i++)
        if (crash.timers[i] >= 0)
            syscall(SYS_timer_delete, crash.timers[i]);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

static void mask(int how, int number)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, number);
    pthread_sigmask(how, &set, NULL);
}

/* Such a signal comes again when the handler returns, because the instruction is executed again. */
static bool is_fault(int number, const siginfo_t *info)
{
    return info && info->si_code > 0 &&
           (number == SIGSEGV || number == SIGFPE || number == SIGILL ||
            (number == SIGBUS && info->si_code != BUS_MCEERR_AO));
}

/* After a call through a bad pointer there is no frame to unwind. So the registers are put back to the call.
 */
static void undo_wild_call(mcontext_t *registers, const void *address)
{
#if defined(__x86_64__)
    if ((const void *)registers->gregs[REG_RIP] == address) {
        registers->gregs[REG_RIP] = *(const greg_t *)registers->gregs[REG_RSP] - 1;
        registers->gregs[REG_RSP] += sizeof(greg_t);
    }
#elif defined(__aarch64__)
    if ((const void *)registers->pc == address)
        registers->pc = registers->regs[30] - 4;
#else
    (void)registers, (void)address;
#endif
}

static void capture(int number, const siginfo_t *info, ucontext_t *context)
{
    static mcontext_t registers;

    if (info)
        registers = context->uc_mcontext;
    if (sigsetjmp(crash.after_fault, true) == 0) {
        if (number == SIGSEGV && is_fault(number, info))
            undo_wild_call(&context->uc_mcontext, info->si_addr);
        vb_stack_capture(&crash.failure.stack, VB_FROM_SIGNAL);
    }
    if (info)
        context->uc_mcontext = registers;
}

static void show(int number, const siginfo_t *info)
{
    struct vb_failure_stack *it = &crash.failure;

    for (size_t i = 0; i < vb_length_of(fatal_signals); i++)
        if (fatal_signals[i].number == number)
            snprintf(it->what, sizeof it->what, "got signal %d (%s)", number, fatal_signals[i].name);
    if (is_fault(number, info) && (number == SIGSEGV || number == SIGBUS) && info->si_code != SI_KERNEL)
        snprintf(it->detail, sizeof it->detail, "faulting address: 0x%zx\n", (size_t)info->si_addr);
    if (sigsetjmp(crash.after_fault, true) == 0)
        vb_failure_stack_show(it);
}

/* The first timer's signal ends the process with the status that it should have. The second is for a thread
 * that cannot take signals, as in an exec that waits for a file system. */
static void report(int number, const siginfo_t *info, ucontext_t *context)
{
    crash.signal = number;
    crash.timers[0] = start_timer(number, VB_FAILURE_STACK_SECONDS);
    crash.timers[1] = start_timer(SIGKILL, 2 * VB_FAILURE_STACK_SECONDS);
    for (size_t i = 0; i < vb_length_of(fatal_signals); i++)
        mask(SIG_UNBLOCK, fatal_signals[i].number);
    capture(number, info, context);
    show(number, info);
}

/* A second signal is the timer's, a fault in this handler, or another thread's crash. */
static _Noreturn void handle_further_signal(const siginfo_t *info, bool is_same_thread)
{
    if (info && info->si_code == SI_TIMER) {
        restore_default_action(crash.signal);
        mask(SIG_UNBLOCK, crash.signal);
        raise(crash.signal);
    }
    if (is_same_thread)
        siglongjmp(crash.after_fault, 1);
    for (;;)
        pause();
}

/* A program that has saved this handler with signal(2), and put it back, has it called with one argument.
 * The signal stays blocked until the handler returns, so that a core dump shows the original frame. */
static void on_fatal_signal(int number, siginfo_t *info, void *context)
{
    pid_t self = (pid_t)syscall(SYS_gettid), first = 0;
    struct sigaction action;
    int error = errno;

    if (sigaction(number, NULL, &action) != 0 || !(action.sa_flags & SA_SIGINFO))
        info = NULL;
    if (getpid() != vb_pmi.process) /* a forked child is no rank */
        crash.timers[0] = crash.timers[1] = -1;
    else if (atomic_compare_exchange_strong(&crash.thread, &first, self))
        report(number, info, context);
    else
        handle_further_signal(info, first == self);
    mask(SIG_BLOCK, number);
    restore_default_action(number);
    if (!is_fault(number, info))
        raise(number);
    errno = error;
}

/* The other threads run on during a report, and must not end the process with a status of their own. */
__attribute__((destructor)) static void await_crash(void)
{
    while (crash.thread && crash.thread != (pid_t)syscall(SYS_gettid) && getpid() == vb_pmi.process)
        pause();
}

/* Only this thread gets one. Another that overflows its stack dies without a report. */
static void provide_handler_stack(void)
{
    stack_t stack;

    if (sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
        return;
    stack = (stack_t){.ss_sp = mmap(NULL, HANDLER_STACK_BYTES, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0),
                      .ss_size = HANDLER_STACK_BYTES};
    if (stack.ss_sp != MAP_FAILED)
        sigaltstack(&stack, NULL);
}

/* Other signals wait meanwhile. A SIGTERM for the whole job would otherwise take the place of the cause. */
void vb_crash_watch(void)
{
    struct sigaction ours = {.sa_sigaction = on_fatal_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK}, present;

    sigfillset(&ours.sa_mask);
    for (size_t i = 0; i < vb_length_of(fatal_signals); i++) {
        int number = fatal_signals[i].number;

        if (sigaction(number, NULL, &present) != 0 || present.sa_handler != SIG_DFL)
            continue;
        if (number == SIGSEGV)
            provide_handler_stack();
        sigaction(number, &ours, NULL);
    }
}
