/* Receive queues, a queue pair's own and shared ones, and the arrival of a message in one. */
#include "model.h"

#include <stdlib.h>

static size_t ring_bytes(uint32_t depth)
{
    return sizeof(struct receives) + depth * sizeof(struct receive);
}

bool receive_queue_open(struct receive_queue *queue, struct ibv_pd *pd, uint32_t depth, uint32_t max_sge,
                        uint64_t bytes)
{
    if (!pin(bytes, COUNT_queue_bytes))
        return false;
    *queue = (struct receive_queue){.ring = segment_allocate(ring_bytes(depth)),
                                    .pinned = bytes,
                                    .guard.name =
                                        domain_of(pd)->thread ? "a receive queue of a thread domain" : NULL,
                                    .max_sge = max_sge};
    queue->ring->depth = depth;
    return true;
}

void receive_queue_close(struct receive_queue *queue)
{
    unpin(queue->pinned, COUNT_queue_bytes);
    segment_free(queue->ring, ring_bytes(queue->ring->depth));
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *wanted)
{
    REQUIRE(wanted->attr.max_wr > 0 && wanted->attr.max_wr <= traits.max_srq_depth &&
                wanted->attr.max_sge <= MAX_SGE,
            "ibv_create_srq: %u requests of %u entries are beyond the device's limits", wanted->attr.max_wr,
            wanted->attr.max_sge);
    struct receive_queue queue;
    struct srq *shared = NULL;
    uint64_t bytes = size_srq(&wanted->attr.max_wr, wanted->attr.max_sge);
    model_lock();
    if (receive_queue_open(&queue, pd, wanted->attr.max_wr, wanted->attr.max_sge, bytes)) {
        shared = allocate(sizeof *shared);
        shared->verbs =
            (struct ibv_srq){.context = pd->context, .srq_context = wanted->srq_context, .pd = pd};
        shared->queue = queue;
        shared->next = model.srqs;
        model.srqs = shared;
        domain_of(pd)->users++;
    }
    model_unlock();
    return (struct ibv_srq *)shared;
}

int ibv_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attributes, int mask)
{
    struct receives *ring = ((struct srq *)srq)->queue.ring;
    REQUIRE(mask == IBV_SRQ_LIMIT, "ibv_modify_srq: the device cannot resize a shared receive queue");
    REQUIRE(attributes->srq_limit <= ring->depth, "ibv_modify_srq: the limit is above the queue's depth");
    host_lock(self);
    ring->limit = attributes->srq_limit;
    host_unlock(self);
    return 0;
}

int ibv_destroy_srq(struct ibv_srq *srq)
{
    struct srq *shared = (struct srq *)srq;
    model_lock();
    REQUIRE(!shared->users, "ibv_destroy_srq: a queue pair still uses it");
    UNLINK(model.srqs, shared);
    drain_events(srq->context, NULL, shared, &shared->unacknowledged);
    receive_queue_close(&shared->queue);
    domain_of(srq->pd)->users--;
    model_unlock();
    free(shared);
    return 0;
}

static void post_receives(struct receive_queue *queue, struct ibv_pd *pd, const struct ibv_recv_wr *request)
{
    struct receives *ring = queue->ring;
    host_lock(self);
    for (; request; request = request->next) {
        REQUIRE(queue->taken++ < ring->depth, "a receive queue of %u requests is full", ring->depth);
        REQUIRE((uint32_t)request->num_sge <= queue->max_sge, "a receive has %d SGEs, and its queue %u",
                request->num_sge, queue->max_sge);
        check_list(self, pd->handle, request->sg_list, request->num_sge, IBV_ACCESS_LOCAL_WRITE);
        struct receive *entry = &ring->entries[ring->tail++ % ring->depth];
        entry->id = request->wr_id;
        entry->count = request->num_sge;
        for (int i = 0; i < entry->count; i++)
            entry->list[i] = request->sg_list[i];
    }
    host_unlock(self);
}

void flush_receives(struct queue_pair *pair)
{
    struct receives *ring = pair->own_receives.ring;
    host_lock(self);
    for (; ring->head < ring->tail; ring->head++) {
        uint64_t id = ring->entries[ring->head % ring->depth].id;
        complete(self, pair->public_qp->completions,
                 failed_completion(id, IBV_WC_WR_FLUSH_ERR, pair->verbs.qp_num), false);
    }
    host_unlock(self);
}

int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **bad)
{
    struct queue_pair *pair = (struct queue_pair *)qp;
    (void)bad;
    REQUIRE(!qp->srq, "ibv_post_recv: the queue pair uses a shared receive queue");
    count(COUNT_locked_posts, !guard_enter(&pair->receives->guard, "ibv_post_recv"));
    model_lock();
    REQUIRE(pair->public_qp->state != IBV_QPS_RESET, "ibv_post_recv: the queue pair is in RESET");
    post_receives(pair->receives, qp->pd, request);
    if (pair->public_qp->state == IBV_QPS_ERR)
        flush_receives(pair);
    model_unlock();
    guard_leave(&pair->receives->guard);
    return 0;
}

int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *request, struct ibv_recv_wr **bad)
{
    struct receive_queue *queue = &((struct srq *)srq)->queue;
    (void)bad;
    count(COUNT_locked_posts, !guard_enter(&queue->guard, "ibv_post_srq_recv"));
    model_lock();
    post_receives(queue, srq->pd, request);
    model_unlock();
    guard_leave(&queue->guard);
    return 0;
}

static bool deliver(struct host *host, uint32_t domain, const struct receive *buffer, uint32_t length,
                    const struct iovec *payload, int count)
{
    struct iovec parts[MAX_SGE];
    uint64_t room = 0;
    for (int i = 0; i < buffer->count; i++)
        room += buffer->list[i].length;
    REQUIRE(length <= room, "a message of %u bytes meets a receive of %lu on rank %d", length, room,
            host->rank);
    check_list(host, domain, buffer->list, buffer->count, IBV_ACCESS_LOCAL_WRITE);
    check_scatter_to_cqe(host, buffer->list, buffer->count, length);
    struct receive pinned = *buffer;
    redirect_to_pinned(host, pinned.list, pinned.count);
    return host_write(host, payload, count, parts, slice(pinned.list, buffer->count, 0, length, parts));
}

enum outcome receive(struct host *host, struct public_qp *public_qp, struct ibv_wc entry, bool solicited,
                     const struct iovec *payload, int count)
{
    struct receives *ring = segment_at(host, public_qp->receives);
    if (ring->head == ring->tail)
        return host_lives(host) ? NOT_READY : UNANSWERED;
    const struct receive *buffer = &ring->entries[ring->head % ring->depth];
    if (count > 0 && !deliver(host, public_qp->domain, buffer, entry.byte_len, payload, count))
        return UNANSWERED;
    if (entry.byte_len == 0 && !host_lives(host))
        return UNANSWERED;
    entry.wr_id = buffer->id;
    entry.qp_num = public_qp->number;
    ring->head++;
    complete(host, public_qp->completions, (struct completion){.entry = entry}, solicited);
    if (ring->tail - ring->head < ring->limit) {
        ring->limit = 0;
        ring->limit_reached = true;
        host_wake(host);
    }
    return DONE;
}
