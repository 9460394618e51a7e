/* Stands between the library and the kernel, to deny CMA from some call on, as a seccomp filter would that a
 * program installs while it runs. */
#include <errno.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "stress.h"

bool loses_cma;
static long calls_allowed = -1; /* without end */
static atomic_long calls;

void draw_loss_of_cma(struct random *shared, struct random *own)
{
    loses_cma = one_in(shared, 5);
    if (loses_cma && !one_in(own, 4))
        calls_allowed = random_below(own, 4 << random_below(own, 6));
}

static bool is_denied(void)
{
    if (calls_allowed < 0 || atomic_fetch_add(&calls, 1) < calls_allowed)
        return false;
    errno = EPERM;
    return true;
}

ssize_t process_vm_readv(pid_t pid, const struct iovec *local, unsigned long local_count,
                         const struct iovec *remote, unsigned long remote_count, unsigned long flags)
{
    return is_denied() ? -1
                       : syscall(SYS_process_vm_readv, pid, local, local_count, remote, remote_count, flags);
}

ssize_t process_vm_writev(pid_t pid, const struct iovec *local, unsigned long local_count,
                          const struct iovec *remote, unsigned long remote_count, unsigned long flags)
{
    return is_denied() ? -1
                       : syscall(SYS_process_vm_writev, pid, local, local_count, remote, remote_count, flags);
}
