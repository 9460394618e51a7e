/* Completion channels and asynchronous events. */
#include "model.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct letter {
    struct ibv_async_event event;
    const void *object;
    _Atomic int *unacknowledged;
    struct letter *next;
};

void mailbox_open(struct mailbox *mailbox)
{
    *mailbox = (struct mailbox){.fd = eventfd(0, EFD_SEMAPHORE | EFD_CLOEXEC)};
    NEED(mailbox->fd >= 0, "cannot make an event descriptor: %m");
}

/* Drops the letters about one object, or all. */
static void discard(struct mailbox *mailbox, const void *object)
{
    for (struct letter **link = &mailbox->first, *letter; (letter = *link);) {
        if (object && letter->object != object) {
            link = &letter->next;
            continue;
        }
        *link = letter->next;
        free(letter);
    }
}

void mailbox_close(struct mailbox *mailbox)
{
    discard(mailbox, NULL);
    close(mailbox->fd);
}

static void post(struct mailbox *mailbox, struct letter letter)
{
    struct letter **link = &mailbox->first;
    while (*link)
        link = &(*link)->next;
    *link = memcpy(allocate(sizeof letter), &letter, sizeof letter);
    eventfd_write(mailbox->fd, 1);
}

/* Blocks or not as the descriptor does. A discarded letter leaves a count behind, which is passed over. */
static int take(struct mailbox *mailbox, struct ibv_async_event *event)
{
    struct letter *letter = NULL;
    for (eventfd_t one; !letter;) {
        if (eventfd_read(mailbox->fd, &one) != 0)
            return -1;
        model_lock();
        letter = mailbox->first;
        if (letter) {
            mailbox->first = letter->next;
            if (letter->unacknowledged)
                ++*letter->unacknowledged;
        }
        model_unlock();
    }
    *event = letter->event;
    free(letter);
    return 0;
}

static struct letter letter_for(struct ibv_async_event event)
{
    struct letter letter = {.event = event};
    if (event.event_type == IBV_EVENT_QP_LAST_WQE_REACHED) {
        letter.object = event.element.qp;
        letter.unacknowledged = &((struct queue_pair *)event.element.qp)->unacknowledged;
    } else if (event.event_type == IBV_EVENT_SRQ_LIMIT_REACHED) {
        letter.object = event.element.srq;
        letter.unacknowledged = &((struct shared_queue *)event.element.srq)->unacknowledged;
    }
    return letter;
}

void raise_event(struct ibv_context *context, struct ibv_async_event event)
{
    post(&context_of(context)->events, letter_for(event));
}

void raise_port_event(int adapter, enum ibv_event_type type)
{
    for (struct context *context = model.contexts; context; context = context->next)
        if (context->adapter == adapter)
            raise_event(&context->verbs, (struct ibv_async_event){.element.port_num = 1, .event_type = type});
}

void collect_events(void)
{
    host_lock(self);
    for (struct completion_queue *queue = model.completion_queues; queue; queue = queue->next)
        for (; queue->ring->notifications; queue->ring->notifications--)
            post(&((struct channel *)queue->verbs.channel)->events,
                 (struct letter){.event.element.cq = &queue->verbs,
                                 .object = queue,
                                 .unacknowledged = &queue->unacknowledged});
    for (struct shared_queue *shared = model.shared_queues; shared; shared = shared->next) {
        if (shared->queue.ring->limit_reached)
            raise_event(shared->verbs.context,
                        (struct ibv_async_event){.element.srq = &shared->verbs,
                                                 .event_type = IBV_EVENT_SRQ_LIMIT_REACHED});
        shared->queue.ring->limit_reached = false;
    }
    host_unlock(self);
}

void settle_events(struct ibv_context *context, struct ibv_comp_channel *channel, const void *object,
                   _Atomic int *unacknowledged)
{
    discard(channel ? &((struct channel *)channel)->events : &context_of(context)->events, object);
    model_unlock();
    for (double limit = now() + 10e-3 * (double)traits.timeout_ms; *unacknowledged; usleep(1000))
        REQUIRE(now() < limit, "a destroy call blocks for ever: an event was read and not acknowledged");
    model_lock();
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
    return take(&context_of(context)->events, event);
}

void ibv_ack_async_event(struct ibv_async_event *event)
{
    _Atomic int *unacknowledged = letter_for(*event).unacknowledged;
    REQUIRE(!unacknowledged || --*unacknowledged >= 0, "more events were acknowledged than read");
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
    struct channel *channel = allocate(sizeof *channel);
    mailbox_open(&channel->events);
    channel->verbs = (struct ibv_comp_channel){.context = context, .fd = channel->events.fd};
    model_lock();
    context_of(context)->users++;
    model_unlock();
    return &channel->verbs;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel)
{
    model_lock();
    REQUIRE(!channel->refcnt, "ibv_destroy_comp_channel: a completion queue still uses it");
    context_of(channel->context)->users--;
    model_unlock();
    mailbox_close(&((struct channel *)channel)->events);
    free(channel);
    return 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **cq_context)
{
    struct ibv_async_event event;
    if (take(&((struct channel *)channel)->events, &event) != 0)
        return -1;
    *cq = event.element.cq;
    *cq_context = event.element.cq->cq_context;
    return 0;
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned event_count)
{
    int before = atomic_fetch_sub(&completion_queue_of(cq)->unacknowledged, (int)event_count);
    REQUIRE(before >= (int)event_count, "more completion events were acknowledged than read");
}
