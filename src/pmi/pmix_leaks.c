/* libpmix leaks in PMIx_Init, and on the thread which that starts. LeakSanitizer can be told to ignore what a
 * thread allocates, but only by that thread. So the allocator's hook tells it, on the new thread's behalf. */
#include "pmi/pmix_leaks.h"

#include <signal.h>
#include <stdatomic.h>

#include "base/compiler.h"
#include "base/debug/sanitizers.h"

static atomic_bool is_starting;
static _Thread_local bool is_ignored __attribute__((tls_model("initial-exec")));

/* The new thread is known by the signal mask that it has inherited. A thread of the program's is unlikely to
 * block SIGSEGV, and loses only the reports of its leaks if it does. */
static void on_allocation(const volatile void *address, VB_UNUSED size_t size)
{
    sigset_t blocked;

    if (!is_starting || is_ignored || pthread_sigmask(SIG_BLOCK, NULL, &blocked) ||
        !sigismember(&blocked, SIGSEGV))
        return;
    is_ignored = true;
    vb_lsan_disable();
    vb_lsan_ignore(address);
}

static void on_release(VB_UNUSED const volatile void *address)
{
}

void vb_pmix_leaks_begin(void)
{
    if (!vb_lsan_disable || !vb_sanitizer_install_hooks)
        return;
    is_ignored = true;
    is_starting = true;
    vb_lsan_disable();
    vb_sanitizer_install_hooks(on_allocation, on_release);
}

void vb_pmix_leaks_end(void)
{
    if (atomic_exchange(&is_starting, false))
        vb_lsan_enable();
}
