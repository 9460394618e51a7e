/* Copies between two processes' memory with CMA (cross-memory attach), where the kernel allows that. */
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/message.h"
#include "base/secret.h"
#include "base/settings.h"
#include "shm/endpoint.h"
#include "shm/latency_probe.h"

enum { CMA_AUTO, CMA_ALWAYS, CMA_NEVER };

/* Between CPUs that share a cache, the ring is usually the faster up to here. */
enum { NEAR_RING_MAX = 2 * VB_MIB };

enum { CALL_MAX = 1024 * VB_MIB }; /* the kernel moves under 2 GiB in one call */

/* Under Yama only the named process and its descendants get access: the launcher's daemon and its ranks.
 * Without Yama the call fails, and is not needed. */
void vb_shm_permit_cma(void)
{
    if (vb_settings.shm_single_copy != CMA_NEVER && getppid() > 1)
        prctl(PR_SET_PTRACER, getppid(), 0, 0, 0);
}

static uint64_t token;

static void draw_token(void)
{
    vb_random_bytes(&token, sizeof token);
}

/* In a job that outlives its ranks, a dead peer's process id may go to another process before we hear of the
 * death, and no check before a copy could exclude that. So each copy begins with one byte of the peer's guard
 * page, which lies at a random address. The kernel looks the process up once for a call, and stops at the
 * first byte that it cannot reach. Where the address cannot be had, mmap picks one. */
static void *guard_page;

static void map_guard_page(void)
{
    const uint64_t lowest = UINT64_C(1) << 44, range = UINT64_C(1) << 46, alignment = 64 * VB_KIB;
    uint64_t random;

    vb_random_bytes(&random, sizeof random);
    guard_page = mmap((void *)(uintptr_t)(lowest + (random % range & -alignment)), 1, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (guard_page == MAP_FAILED)
        vb_fatal("out of memory for the shared-memory transport");
    madvise(guard_page, 1, MADV_DONTFORK);
}

void vb_shm_publish_token(struct vb_receive_segment *segment, const struct vb_job *job)
{
    static pthread_once_t token_once = PTHREAD_ONCE_INIT, guard_once = PTHREAD_ONCE_INIT;

    pthread_once(&token_once, draw_token);
    segment->token = token;
    segment->token_address = (uintptr_t)&token;
    if (job->outlives_ranks) {
        pthread_once(&guard_once, map_guard_page);
        segment->guard_address = (uintptr_t)guard_page;
    }
}

/* A process that lacks the guard page is not the peer, which is reported as ESRCH. */
static ssize_t transfer_guarded(const struct vb_receive_segment *segment, bool writing, struct iovec local,
                                const struct iovec *runs, size_t count)
{
    char byte = 0;
    struct iovec locals[] = {{&byte, 1}, local}, remotes[IOV_MAX];

    remotes[0] = (struct iovec){(void *)(uintptr_t)segment->guard_address, 1};
    memcpy(remotes + 1, runs, count * sizeof *runs);
    ssize_t moved =
        (writing ? process_vm_writev : process_vm_readv)(segment->pid, locals, 2, remotes, count + 1, 0);
    if (moved < 0 && errno == EFAULT)
        errno = ESRCH;
    return moved < 0 ? moved : moved - 1;
}

/* As process_vm_writev or process_vm_readv. The guard page takes one of a call's runs, so the last of IOV_MAX
 * needs a second call. */
static ssize_t transfer(const struct vb_receive_segment *segment, bool writing, struct iovec local,
                        const struct iovec *runs, size_t count)
{
    if (!segment->guard_address)
        return (writing ? process_vm_writev : process_vm_readv)(segment->pid, &local, 1, runs, count, 0);
    if (count < IOV_MAX)
        return transfer_guarded(segment, writing, local, runs, count);
    const struct iovec *last = &runs[count - 1];
    size_t front = local.iov_len - last->iov_len;
    ssize_t moved =
        transfer_guarded(segment, writing, (struct iovec){local.iov_base, front}, runs, count - 1);
    if (moved != (ssize_t)front)
        return moved;
    moved = transfer_guarded(segment, writing, (struct iovec){(char *)local.iov_base + front, last->iov_len},
                             last, 1);
    return moved < 0 ? moved : (ssize_t)front + moved;
}

/* Finding the peer's token proves that its process id means the same process here. In a PID namespace of its
 * own it may mean this one, which has the same addresses if they are not randomised. The token is then
 * written back, since a seccomp filter may allow only one of the two calls. */
static bool try_cma(const struct vb_receive_segment *segment)
{
    uint64_t seen = 0;
    struct iovec local = {&seen, sizeof seen},
                 remote = {(void *)(uintptr_t)segment->token_address, sizeof seen};

    return transfer(segment, false, local, &remote, 1) == sizeof seen && seen == segment->token &&
           transfer(segment, true, local, &remote, 1) == sizeof seen;
}

static bool is_allowed(struct vb_endpoint *base)
{
    struct vb_shm_endpoint *endpoint = vb_shm_endpoint(base);

    if (endpoint->cma == VB_CMA_UNTRIED) {
        bool allowed = vb_settings.shm_single_copy != CMA_NEVER && vb_shm_attach(endpoint) &&
                       try_cma(endpoint->segment.base);
        if (endpoint->state != VB_SHM_UNLOCATED)
            endpoint->cma = allowed ? VB_CMA_ALLOWED : VB_CMA_DENIED;
    }
    return endpoint->cma == VB_CMA_ALLOWED;
}

static bool is_preferred(struct vb_endpoint *base, size_t length)
{
    return (vb_settings.shm_single_copy == CMA_ALWAYS || length >= VB_CMA_LENGTH_MIN) && is_allowed(base);
}

/* On an oversubscribed node CMA is always used: timings mean nothing there, and the ring would cost a context
 * switch each time that it fills. */
static bool begin_receive(struct vb_endpoint *base, size_t length)
{
    struct vb_shm_endpoint *endpoint = vb_shm_endpoint(base);

    if (!endpoint->chooser)
        endpoint->chooser = vb_allocate_or_die(sizeof *endpoint->chooser, "a peer's timings");
    bool guess = vb_shm_is_far(endpoint) || length >= NEAR_RING_MAX;
    return vb_copy_choice_begin(endpoint->chooser, length, guess, vb_nanoseconds()) ||
           base->interface->device->job->oversubscribed || vb_settings.shm_single_copy == CMA_ALWAYS;
}

static void end_receive(struct vb_endpoint *base)
{
    vb_copy_choice_end(vb_shm_endpoint(base)->chooser, vb_nanoseconds());
}

/* The kernel stops short, with no error, at the first page that it cannot reach. */
static bool copy_runs(struct vb_endpoint *base, bool writing, void *packed, const struct iovec *runs,
                      size_t count)
{
    struct vb_shm_endpoint *endpoint = vb_shm_endpoint(base);
    const struct vb_receive_segment *segment = endpoint->segment.base;
    struct iovec local = {packed, 0};

    if (endpoint->state == VB_SHM_FAILED)
        return false;
    for (size_t i = 0; i < count; i++)
        local.iov_len += runs[i].iov_len;
    ssize_t moved = transfer(segment, writing, local, runs, count);
    int error = moved < 0 ? errno : EFAULT;
    if (moved == (ssize_t)local.iov_len)
        return true;
    if (error == EPERM || error == EACCES || error == ENOSYS) { /* a process was restricted after the trial */
        endpoint->cma = VB_CMA_DENIED;
        return false;
    }
    vb_shm_fail(endpoint, "cannot copy %zu bytes %s rank %u: %s. %s", local.iov_len, writing ? "to" : "from",
                base->process.rank, strerror(error),
                error == ESRCH ? "That rank has ended"
                               : "Check both ranks' buffers; if one is device memory, set "
                                 "VERBENA_SHM_SINGLE_COPY=never");
    return false;
}

static bool copy(struct vb_endpoint *base, bool writing, void *local, uint64_t remote, size_t length)
{
    for (size_t done = 0; done < length; done += CALL_MAX) {
        struct iovec run = {(void *)(uintptr_t)(remote + done), vb_min(length - done, CALL_MAX)};

        if (!copy_runs(base, writing, (char *)local + done, &run, 1))
            return false;
    }
    return true;
}

static _Atomic uint64_t *counters(struct vb_endpoint *base, bool of_peer)
{
    struct vb_receive_segment *segment =
        of_peer ? vb_shm_endpoint(base)->segment.base : vb_shm_interface(base->interface)->segment.base;

    return segment->counters;
}

const struct vb_cma_ops vb_shm_cma_ops = {
    .is_allowed = is_allowed,
    .is_preferred = is_preferred,
    .copy = copy,
    .copy_runs = copy_runs,
    .counters = counters,
    .begin_receive = begin_receive,
    .end_receive = end_receive,
};
