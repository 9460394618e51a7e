/* When work gets done. The calls that post and poll each do a random part of what is pending; a thread
 * does the rest, so that the card goes on while the process computes or sleeps. */
#include "model.h"

#include <signal.h>

/* How many ticks the thread stays awake for without work, which spares a busy process waking it. */
enum { LINGER = 4 };

struct model model = {.lock = PTHREAD_MUTEX_INITIALIZER};
static struct queue_pair *active;
static pthread_t thread;
static bool stopping, ticking;

void model_lock(void)
{
    pthread_mutex_lock(&model.lock);
}

void model_unlock(void)
{
    pthread_mutex_unlock(&model.lock);
}

void adapter_submit(struct queue_pair *pair)
{
    if (pair->active)
        return;
    pair->active = true;
    pair->next_active = active;
    active = pair;
}

void adapter_withdraw(struct queue_pair *pair)
{
    land_all(pair);
    for (struct queue_pair **link = &active; pair->active; link = &(*link)->next_active)
        if (*link == pair) {
            *link = pair->next_active;
            pair->active = false;
        }
}

void adapter_advance(bool thoroughly)
{
    int64_t late = thoroughly ? 0 : traits.late;
    while (any_held() && !chance(late))
        land_one(NULL);
    for (struct queue_pair **link = &active, *pair; (pair = *link);) {
        while (pair->executed < pair->posted && !chance(late) && send_step(pair))
            continue;
        pair->active = pair->executed < pair->posted;
        if (pair->active)
            link = &pair->next_active;
        else
            *link = pair->next_active;
    }
    while (any_held() && !chance(late))
        land_one(NULL);
    model.busy = active || any_held();
    if (model.busy && !ticking) {
        ticking = true;
        host_ring(self);
    }
}

static void *run(void *unused)
{
    model_lock();
    for (int idle = 0; !stopping;) {
        uint32_t seen = self->doorbell;
        idle = model.busy ? 0 : idle + 1;
        ticking = idle < LINGER;
        collect_events();
        adapter_advance(true);
        /* The ticks of all hosts together must not use up the machine. */
        double tick = ticking ? MAX(200e-6, 50e-6 * fabric_size()) : 0;
        model_unlock();
        host_sleep(seen, tick);
        model_lock();
    }
    model_unlock();
    return unused;
}

void adapter_start(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    stopping = false;
    NEED(pthread_create(&thread, NULL, run, NULL) == 0, "cannot start the model's thread");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void adapter_stop(void)
{
    stopping = true;
    host_ring(self);
    model_unlock();
    pthread_join(thread, NULL);
    model_lock();
}

/* What was acknowledged arrives even if its sender exits. */
__attribute__((destructor)) static void land_at_exit(void)
{
    if (!self)
        return;
    model_lock();
    land_all(NULL);
    model_unlock();
}
