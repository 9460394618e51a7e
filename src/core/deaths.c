/* Indexes the log of deaths by process, and fails the peers that it names. */
#include "core/deaths.h"

#include <mpi.h>

#include "base/clock.h"
#include "base/message.h"
#include "core/closures.h"
#include "core/context_view.h"
#include "pmi/deaths.h"

/* Enough to empty the rings of the dead, without letting the living delay the news for long. */
enum { LAST_POLLS = 64 };

struct death {
    struct vb_entry entry; /* keyed by job and rank */
    uint32_t position;
};

/* The library's lock guards it. */
static struct {
    struct vb_queue index;
    uint32_t indexed, observed;
    const struct vb_failure_observer *observer;
} deaths;

static struct vb_header key_of(struct vb_process process)
{
    return (struct vb_header){process.job, process.rank};
}

uint32_t vb_death_position(uint32_t index)
{
    uint32_t count = vb_pmi_death_count();

    if (count == 0)
        return VB_ALIVE;
    struct vb_lock *nested = vb_lock_nest();

    for (; deaths.indexed < count; deaths.indexed++) {
        struct death *added = vb_allocate_or_die(sizeof *added, "the record of a death");

        added->position = deaths.indexed;
        vb_queue_append(&deaths.index, &added->entry, key_of(vb_pmi_death(deaths.indexed)));
    }
    const struct death *found = (struct death *)vb_queue_find(&deaths.index, key_of(vb_peer_process(index)));
    vb_lock_unnest(nested);
    return found ? found->position : VB_ALIVE;
}

void vb_deaths_set_observer(const struct vb_failure_observer *observer)
{
    deaths.observer = observer;
}

void vb_deaths_review(void)
{
    struct vb_lock *nested = vb_lock_nest();
    uint32_t count = vb_pmi_death_count();

    if (deaths.observed != count && deaths.observer) {
        deaths.observed = count;
        deaths.observer->on_deaths();
    }
    vb_lock_unnest(nested);
}

void vb_lose_process(uint32_t index, const char *cause)
{
    if (vb_runtime.job.outlives_ranks && vb_is_dead(index))
        return;
    struct vb_lock *nested = vb_lock_nest();
    struct vb_process process = vb_peer_process(index);

    vb_lock_unnest(nested);
    if (!vb_runtime.job.outlives_ranks || vb_pmi_accuse(process, cause) == VB_PMI_UNKNOWN)
        vb_fatal_lost_peer("%s", cause);
}

/* What a process has sent before its death may still be waiting in a transport, and is worth having. */
static unsigned poll_until_quiet(struct vb_worker *worker)
{
    unsigned total = 0;

    for (unsigned round = 0, events = 1; round < LAST_POLLS && events; round++)
        total += events = vb_poll_interfaces(worker);
    return total;
}

static void abandon(struct vb_worker *worker, struct vb_process process)
{
    for (unsigned i = 0; i < worker->interface_count; i++)
        if (worker->interfaces[i]->transport->abandon)
            worker->interfaces[i]->transport->abandon(worker->interfaces[i], process);
    struct vb_lock *nested = vb_lock_nest();
    uint32_t index;
    bool is_known = vb_peer_find(process, &index) && index < worker->peer_count;

    vb_lock_unnest(nested);
    if (is_known && worker->peers[index])
        vb_peer_fail(worker->peers[index], "it has died");
}

VB_COLD VB_NOINLINE static unsigned learn_deaths(struct vb_worker *worker, uint32_t count)
{
    unsigned events = poll_until_quiet(worker);

    vb_deaths_review();
    for (; worker->failures.deaths_seen < count; worker->failures.deaths_seen++)
        abandon(worker, vb_pmi_death(worker->failures.deaths_seen));
    worker->failures.needs_sweep = true; /* receives may name a process that has no peer */
    return events + 1;
}

/* A transport that loses a peer during those last polls makes the log grow again. */
unsigned vb_deaths_learn_failures(struct vb_worker *worker)
{
    unsigned events = 0;

    for (uint32_t count; vb_unlikely((count = vb_pmi_death_count()) != worker->failures.deaths_seen);)
        events += learn_deaths(worker, count);
    if (vb_worker_has_closures(worker))
        vb_closures_learn(worker);
    return events;
}

static bool is_closed_as_far(struct vb_worker *worker, const struct vb_closure *closure)
{
    const struct vb_closure *own = vb_worker_closure_of(worker, closure->context);

    return own && (own->is_total || !closure->is_total);
}

/* A program that gets an error expects to find its cause, so this waits for the deaths. The launcher has
 * announced them already. The wait is bounded, since a peer under another launcher has another log. */
void vb_deaths_follow_closure(struct vb_worker *worker, const struct vb_closure *closure, uint32_t count)
{
    enum { INTERVAL = 50 * VB_MICROSECOND, TRIES = 20000 };

    if (is_closed_as_far(worker, closure))
        return;
    for (unsigned i = 0; i < TRIES && closure->error == VB_ERR_PEER_FAILED && vb_pmi_death_count() < count;
         i++)
        nanosleep(&(struct timespec){.tv_nsec = INTERVAL}, NULL);
    vb_deaths_review();
    if (is_closed_as_far(worker, closure))
        return;
    struct vb_lock *nested = vb_lock_nest();
    if (closure->error == VB_ERR_REVOKED && deaths.observer)
        deaths.observer->on_revoked(closure->context);
    else
        vb_context_close(*closure);
    vb_lock_unnest(nested);
    vb_closures_learn(worker);
}

vb_status vb_deaths_source_error(struct vb_worker *worker, uint64_t context, int source)
{
    struct vb_lock *nested = vb_lock_nest();
    struct vb_context_view view = vb_context_view_of(context);
    vb_status error = VB_OK;

    if (source == MPI_ANY_SOURCE)
        error = view.has_unacknowledged_deaths ? VB_ERR_PEER_FAILED_PENDING : VB_OK;
    else if (view.peers &&
             vb_death_position(vb_group_member(view.peers, source)) < worker->failures.deaths_seen)
        error = VB_ERR_PEER_FAILED;
    vb_lock_unnest(nested);
    return error;
}
