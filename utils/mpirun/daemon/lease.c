/* The daemon's side of tree/lease.h: it renews its lease, dies when that runs out, and calls mpirun when it
 * has lost its parent or its ranks. */
#include "mpirun/daemon/daemon.h"

#include "base/message.h"
#include "base/secret.h"
#include "mpirun/tree/dial.h"
#include "mpirun/tree/lease.h"
#include "mpirun/tree/numbering.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { LAST_CALL_MILLISECONDS = 2000 };

/* What the watchdog needs too. */
static struct {
    struct lease_holder holder;
    struct vb_listen_address mpirun;
    _Atomic bool is_held;
} * shared;

static struct {
    timer_t timer;
    uint64_t renewed_at, called_at;
    struct dial call;
    bool is_orphan;      /* the link to the parent has ended */
    bool is_unconfirmed; /* mpirun has granted nothing since our last call */
    bool is_suspended, is_over;
} lease;

/* It counts the time for which the machine is suspended. */
static uint64_t now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_BOOTTIME, &time);
    return (uint64_t)time.tv_sec * VB_SECOND + (uint64_t)time.tv_nsec;
}

/* 0 is never. */
static void die_at(uint64_t time)
{
    struct itimerspec expiry = {.it_value = {(time_t)(time / VB_SECOND), (long)(time % VB_SECOND)}};

    timer_settime(lease.timer, TIMER_ABSTIME, &expiry, NULL);
}

static void extend_from(uint64_t time)
{
    lease.renewed_at = vb_max(lease.renewed_at, time);
    if (!lease.is_suspended && !lease.is_over)
        die_at(lease.renewed_at + lease_length());
}

static void renew(void)
{
    struct acknowledgement seen = numbering_acknowledge(HEAD);
    uint64_t time = now();

    TREE_SEND(MESSAGE_RENEW_LEASE, HEAD, seen.messages, seen.broadcasts, (uint32_t)time,
              (uint32_t)(time >> 32));
}

bool lease_handle_grant(struct vb_reader *body)
{
    struct acknowledgement seen = {.messages = vb_read_number(body)};
    uint64_t low = vb_read_number(body), high = vb_read_number(body);

    if (body->failed || !lease_is_held())
        return false;
    numbering_take_acknowledgement(HEAD, seen);
    lease.is_unconfirmed = false;
    extend_from(high << 32 | low);
    return true;
}

/* mpirun stops with the ranks, and its clock for the leases with it. */
void lease_note_signal(int number)
{
    bool was_suspended = lease.is_suspended;

    lease.is_suspended = number == SIGTSTP;
    if (lease_is_held() && lease.is_suspended)
        die_at(0);
    else if (lease_is_held() && was_suspended)
        extend_from(now());
}

/* While the job is stopped no timer ends a daemon that is cut off, so it has to end itself. */
static void on_called(VB_UNUSED struct dial *call, int socket)
{
    if (socket < 0 && (lease.is_orphan || (lease.is_suspended && tree_parent_is_overdue())))
        daemon_abort();
    if (socket < 0)
        return;
    tree_replace_parent(socket);
    lease.is_orphan = false;
    lease.is_unconfirmed = true;
    renew();
}

static void call_mpirun(void)
{
    if (lease.call.event)
        return;
    lease.called_at = now();
    lease.call.on_done = on_called;
    if (dial_start_as(&lease.call, &shared->mpirun, lease_handshake(&shared->mpirun), &shared->holder) !=
        VB_OK)
        on_called(&lease.call, -1);
}

/* mpirun hangs up on a daemon that it has given up. */
bool lease_replace_lost_parent(void)
{
    if (!lease_is_held() || lease.is_unconfirmed || daemon_is_finishing())
        return false;
    lease.is_orphan = true;
    call_mpirun();
    return true;
}

/* The children of a silent daemon call first. That repairs the path of those below them, who need not call.
 */
static void on_interval(EVENT_PARAMETERS)
{
    if (lease.is_suspended) {
        /* SIGCONT would not come through that parent. The call waits until mpirun runs again. */
        if (tree_parent_is_silent())
            call_mpirun();
        return;
    }
    renew();
    if (now() - vb_max(lease.renewed_at, lease.called_at) >
            timeout_quarters(tree_parent_is_silent() ? 1 : 2) &&
        !daemon_is_finishing())
        call_mpirun();
}

void lease_share_with_watchdog(void)
{
    shared = allocate_shared(1, sizeof *shared);
}

bool lease_is_held(void)
{
    return shared->is_held;
}

uint32_t lease_start(void)
{
    struct timeval interval = lease_interval();

    if (timer_create(CLOCK_BOOTTIME, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL},
                     &lease.timer) != 0)
        vb_fatal("cannot make the timer of the daemon's lease: %s. See ulimit -i", strerror(errno));
    shared->holder.node = tree.self;
    vb_random_bytes(&shared->holder.incarnation, sizeof shared->holder.incarnation);
    shared->mpirun = tree.head_address;
    shared->is_held = true;
    extend_from(now());
    numbering_on_much_traffic = renew;
    event_add(loop_watch(-1, 0, on_interval, NULL), &interval);
    return shared->holder.incarnation;
}

void lease_end(void)
{
    lease.is_over = true;
    if (lease_is_held())
        die_at(0);
}

void lease_report_ranks_gone(void)
{
    struct lease_holder holder = shared->holder;
    struct vb_dialer dialer;

    holder.is_gone = true;
    if (!lease_is_held() || is_attached /* whose ranks die only after their daemon */ ||
        dial_prepare(&dialer, &shared->mpirun, lease_handshake(&shared->mpirun), &holder) != VB_OK)
        return;
    int socket = dial_and_wait(&dialer, LAST_CALL_MILLISECONDS);
    if (socket >= 0)
        close(socket);
}
