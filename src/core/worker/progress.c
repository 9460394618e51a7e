/* The progress loop, and what a waiter does when that finds nothing. */
#include "core/worker/progress.h"

#include <sched.h>

#include "base/assert.h"
#include "base/clock.h"
#include "core/worker/backlog.h"
#include "core/worker/failure.h"

enum {
    TIGHT_STEPS = 256, /* polls back to back */
    SPIN_STEPS = 2048, /* polls with a pause between, before the first yield */
    YIELD_TIME = 5 * VB_MILLISECOND,
    SLEEP_FRACTION = 32, /* of the time idle so far, so that waking late adds little to a wait */
    SLEEP_MAX = VB_MILLISECOND,
    SLEEPERS_PER_CPU = 8, /* with more, each sleeps longer, or their waking would be all that the CPU does */
    SLEEP_FACTOR_MAX = 64,
    CALLS_BETWEEN_POLLS = 1024, /* a poll can divert a burst of messages from the short path */
    POLLS_BETWEEN_OTHERS = 64,
};

void vb_task_schedule(struct vb_worker *worker, struct vb_task *task)
{
    if (task->scheduled)
        return;
    task->scheduled = true;
    vb_list_append(&worker->tasks, &task->link);
    worker->task_count++;
}

void vb_task_cancel(struct vb_worker *worker, struct vb_task *task)
{
    if (!task->scheduled)
        return;
    task->scheduled = false;
    vb_list_remove(&worker->tasks, &task->link);
    worker->task_count--;
}

/* A task that schedules itself again waits for the next round. One that drops the lock lets other threads
 * change the list, so no position in it is kept. */
static bool run_tasks(struct vb_worker *worker, bool in_background)
{
    bool advanced = false;

    for (size_t left = worker->task_count; left && worker->tasks.first; left--) {
        struct vb_task *task = (struct vb_task *)worker->tasks.first;
        vb_task_cancel(worker, task);
        if (in_background && !task->suits_background)
            vb_task_schedule(worker, task);
        else
            advanced |= task->run(task);
    }
    return advanced;
}

VB_INLINE unsigned poll_interfaces(struct vb_worker *worker)
{
    unsigned events = 0;

    vb_assert(vb_lock_is_held(&worker->lock));
    vb_assert(!worker->polling); /* a packet handler or a completion callback has waited */
    if (VB_ASSERTIONS)
        worker->polling = true;
    for (unsigned i = 0; i < worker->interface_count; i++)
        events += worker->interfaces[i]->transport->poll(worker->interfaces[i]);
    if (VB_ASSERTIONS)
        worker->polling = false;
    return events;
}

unsigned vb_poll_interfaces(struct vb_worker *worker)
{
    return poll_interfaces(worker);
}

VB_INLINE bool progress(struct vb_worker *worker, bool in_background)
{
    unsigned events = poll_interfaces(worker);

    if (vb_worker_watches_failures(worker))
        events += vb_failures_poll(worker);
    worker->progress_countdown = CALLS_BETWEEN_POLLS;
    if (vb_unlikely(!vb_list_is_empty(&worker->backlogged_peers))) {
        /* Otherwise a long message would advance by only one ring's worth in so many calls. */
        worker->progress_countdown = 0;
        events += vb_backlogs_retry(worker);
    }
    if (vb_unlikely(worker->task_count))
        events += run_tasks(worker, in_background);
    return events;
}

bool vb_progress_alone(struct vb_worker *worker)
{
    return progress(worker, false);
}

bool vb_progress_in_background(struct vb_worker *worker)
{
    bool advanced = progress(worker, true);

    if (advanced) /* the profile reads it without this worker's lock */
        __atomic_fetch_add(&worker->counters.background_polls, 1, __ATOMIC_RELAXED);
    return advanced;
}

bool vb_progress(struct vb_worker *worker)
{
    bool advanced = progress(worker, false);

    vb_worker_count_poll(worker);
    if (vb_unlikely(worker->has_others) && vb_worker_polls(worker) % POLLS_BETWEEN_OTHERS == 0)
        advanced |= worker->hooks->serve_others(worker);
    return advanced;
}

static bool yields_at_once(const struct vb_worker *worker)
{
    return vb_settings.wait == VB_WAIT_YIELD ||
           (vb_settings.wait == VB_WAIT_AUTO && worker->job->oversubscribed) ||
           vb_lock_is_contended(&worker->lock);
}

static void yield(struct vb_worker *worker)
{
    const char *call = vb_lock_release(&worker->lock);

    sched_yield();
    vb_lock_acquire(&worker->lock, call);
}

VB_INLINE bool poll_for_caller(struct vb_worker *worker)
{
    return vb_unlikely(worker->observed_progress) ? worker->observed_progress(worker) : vb_progress(worker);
}

bool vb_progress_or_yield(struct vb_worker *worker)
{
    if (poll_for_caller(worker))
        return true;
    worker->hooks->idle(worker, 0, false);
    if (yields_at_once(worker))
        yield(worker);
    return false;
}

static void report_idle(struct vb_waiter *waiter, uint64_t now)
{
    unsigned seconds = (unsigned)((now - waiter->started) / VB_SECOND);
    bool overdue = vb_settings.stall && seconds >= (unsigned)vb_settings.stall && !waiter->reported;

    waiter->reported |= overdue;
    waiter->worker->hooks->idle(waiter->worker, seconds, overdue);
}

static void sleep_after(const struct vb_job *job, uint64_t idle)
{
    size_t factor = vb_min(vb_max(job->ranks_per_cpu / SLEEPERS_PER_CPU, 1), SLEEP_FACTOR_MAX);

    nanosleep(&(struct timespec){.tv_nsec = (long)(vb_min(idle / SLEEP_FRACTION, SLEEP_MAX) * factor)}, NULL);
}

/* A peer that waits for room in our ring cannot wake us, so sleep only comes after a long silence. */
VB_NOINLINE static void yield_or_sleep(struct vb_waiter *waiter)
{
    struct vb_worker *worker = waiter->worker;
    uint64_t now = vb_nanoseconds();

    if (worker->has_others && worker->hooks->serve_others(worker)) {
        waiter->idle_since = 0;
        return;
    }
    if (!waiter->started)
        waiter->started = now;
    if (!waiter->idle_since)
        waiter->idle_since = now;
    report_idle(waiter, now);

    uint64_t idle = now - waiter->idle_since;
    vb_increment_relaxed(&worker->waiters, 1);
    const char *call = vb_lock_release(&worker->lock);
    if (vb_settings.wait == VB_WAIT_SPIN)
        vb_cpu_relax();
    else if (idle < YIELD_TIME)
        sched_yield();
    else
        sleep_after(worker->job, idle);
    vb_lock_acquire(&worker->lock, call);
    vb_increment_relaxed(&worker->waiters, -1);
    /* A condition that needs no poll may hold by now, and the observer would not learn of the time away. */
    if (vb_unlikely(worker->observed_progress) && worker->observed_progress(worker))
        waiter->idle_steps = waiter->idle_since = 0;
}

void vb_wait_step(struct vb_waiter *waiter)
{
    struct vb_worker *worker = waiter->worker;

    if (poll_for_caller(worker)) {
        waiter->idle_steps = 0;
        waiter->idle_since = 0;
        if (vb_unlikely(vb_lock_is_contended(&worker->lock)))
            yield(worker);
    } else if (waiter->idle_steps >= SPIN_STEPS || yields_at_once(worker)) {
        yield_or_sleep(waiter);
    } else if (++waiter->idle_steps > TIGHT_STEPS) {
        vb_cpu_relax();
    }
}
