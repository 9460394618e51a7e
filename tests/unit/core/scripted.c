/* The scripted transport, and the hooks of its two workers. */
#include "scripted.h"

#include <criterion/criterion.h>
#include <limits.h>
#include <stdlib.h>

enum { GUARD = 0xee };

struct side a, b;

struct queued_packet {
    struct vb_link link;
    struct vb_packet packet;
    _Alignas(16) char payload[];
};

static struct side *side_of(const struct vb_interface *interface)
{
    return interface == &a.interface ? &a : &b;
}

static void *reserve(struct vb_endpoint *endpoint, size_t length)
{
    struct side *side = side_of(endpoint->interface);

    cr_assert_leq(length, SCRIPTED_PAYLOAD);
    return side->failed || side->in_flight >= side->room ? NULL : side->reserved;
}

static void commit(struct vb_endpoint *endpoint, struct vb_header header, unsigned kind, size_t length)
{
    struct side *side = side_of(endpoint->interface);
    struct queued_packet *queued = malloc(sizeof *queued + length);

    cr_assert_not_null(queued);
    queued->packet = (struct vb_packet){header, queued->payload, (uint32_t)length, kind};
    memcpy(queued->payload, side->reserved, length);
    vb_list_append(&side->packets, &queued->link);
    side->in_flight++;
    side->sent[side->last_kind = kind]++;
}

static enum vb_outcome send_packet(struct vb_endpoint *endpoint, struct vb_header header, unsigned kind,
                                   const void *payload, size_t length)
{
    void *place = reserve(endpoint, length);

    if (!place)
        return VB_AGAIN;
    vb_copy(place, payload, length);
    commit(endpoint, header, kind, length);
    return VB_DONE;
}

static void move(bool writing, void *local, uint64_t remote, size_t length)
{
    void *other = (void *)(uintptr_t)remote;

    memcpy(writing ? other : local, writing ? local : other, length);
}

static void end_rdma(struct side *side, struct vb_rdma *operation)
{
    if (!side->failed) {
        move(operation->action == VB_RDMA_WRITE, operation->local, operation->remote.address,
             operation->length);
        if (operation->immediate)
            side->interface.upcalls->immediate(&side->other->endpoint, operation->immediate);
    }
    operation->done(operation, side->failed ? VB_ERR_PEER_FAILED : VB_OK);
}

/* One packet and one RDMA operation at most, so that a test can act between any two. */
static unsigned poll_once(struct vb_interface *interface)
{
    struct side *side = side_of(interface);
    struct queued_packet *queued = side->failed ? NULL : (void *)vb_list_pop(&side->other->packets);
    unsigned count = queued != NULL;

    if (queued) {
        side->other->in_flight--;
        interface->upcalls->deliver(&side->endpoint, &queued->packet);
        free(queued);
    }
    struct vb_link *posted = side->holds_rdma ? NULL : vb_list_pop(&side->operations);
    if (posted)
        end_rdma(side, vb_container_of(posted, struct vb_rdma, scratch));
    return count + (posted != NULL);
}

static bool drained(struct vb_interface *interface)
{
    return side_of(interface)->failed || side_of(interface)->in_flight == 0;
}

static vb_status open_interface(const struct vb_interface *base, VB_UNUSED void *address,
                                VB_UNUSED size_t *length, struct vb_interface **interface)
{
    struct side *side = vb_container_of(base->device, struct side, device);

    side->interface = *base;
    *interface = &side->interface;
    return VB_OK;
}

static bool is_allowed(struct vb_endpoint *endpoint)
{
    return !side_of(endpoint->interface)->is_denied_cma;
}

static bool is_preferred(struct vb_endpoint *endpoint, size_t length)
{
    return length > SCRIPTED_EAGER_LIMIT && is_allowed(endpoint);
}

static struct vb_mr *register_memory(struct vb_device *device, const void *address, VB_UNUSED size_t length,
                                     VB_UNUSED unsigned access)
{
    vb_container_of(device, struct side, device)->open_mrs++;
    return (struct vb_mr *)address;
}

static void release_memory(struct vb_device *device, VB_UNUSED struct vb_mr *mr)
{
    vb_container_of(device, struct side, device)->open_mrs--;
}

static struct vb_remote_address locate(VB_UNUSED const struct vb_mr *mr, const void *address)
{
    return (struct vb_remote_address){.address = (uintptr_t)address};
}

static enum vb_outcome post_rdma(struct vb_endpoint *endpoint, struct vb_rdma *operation)
{
    struct side *side = side_of(endpoint->interface);

    cr_assert_neq(operation->action, VB_RDMA_FLUSH);
    if (side->failed || side->room == 0)
        return VB_AGAIN;
    vb_list_append(&side->operations, (struct vb_link *)operation->scratch);
    return VB_POSTED;
}

static bool copy(struct vb_endpoint *endpoint, bool writing, void *local, uint64_t remote, size_t length)
{
    struct side *side = side_of(endpoint->interface);

    cr_assert_not(side->failed, "a failed peer's memory may be gone");
    cr_assert_not(side->is_denied_cma);
    side->copies++;
    side->is_copying = true;
    if (side->copies_slowly && !side->other->is_copying)
        vb_progress(&side->other->worker);
    side->is_copying = false;
    move(writing, local, remote, length);
    return true;
}

static _Atomic uint64_t *counters(struct vb_endpoint *endpoint, bool of_peer)
{
    struct side *side = side_of(endpoint->interface);

    return (of_peer ? side->other : side)->counters;
}

static bool begin_receive(struct vb_endpoint *endpoint, VB_UNUSED size_t length)
{
    return !side_of(endpoint->interface)->prefers_packets;
}

static void end_receive(VB_UNUSED struct vb_endpoint *endpoint)
{
}

static void count_failure(struct vb_peer *peer, const char *cause)
{
    cr_assert_str_eq(cause, "scripted");
    side_of(peer->endpoint->interface)->failures++;
}

/* The tests close contexts and fail peers themselves. */
static void learn_no_closures(VB_UNUSED struct vb_worker *worker)
{
}

static unsigned learn_no_failures(VB_UNUSED struct vb_worker *worker)
{
    return 0;
}

static void follow_closure(struct vb_worker *worker, const struct vb_closure *closure,
                           VB_UNUSED uint32_t deaths)
{
    vb_worker_close_context(worker, *closure);
}

static vb_status source_error(struct vb_worker *worker, uint64_t context, int source)
{
    const struct side *side = vb_container_of(worker, struct side, worker);

    cr_assert_eq(context, CONTEXT);
    if (source == MPI_ANY_SOURCE)
        return side->has_unacknowledged_death ? VB_ERR_PEER_FAILED_PENDING : VB_OK;
    return source == (int)side->peer->index ? side->peer->error : VB_OK;
}

static void refuse_to_idle(VB_UNUSED struct vb_worker *worker, VB_UNUSED unsigned seconds,
                           VB_UNUSED bool overdue)
{
    cr_assert_fail("a wait would never end, since nothing else runs");
}

static void open_side(struct side *side, struct side *other, const struct vb_transport *transport)
{
    static const struct vb_worker_hooks hooks = {.peer_failed = count_failure,
                                                 .learn_closures = learn_no_closures,
                                                 .follow_closure = follow_closure,
                                                 .learn_failures = learn_no_failures,
                                                 .source_error = source_error,
                                                 .idle = refuse_to_idle};
    uint32_t rank = side == &b;
    struct vb_interface *interface;

    *side = (struct side){
        .worker.lock = VB_LOCK_INITIALIZER,
        .room = UINT_MAX,
        .job = {.self.rank = rank, .size = 2},
        .device = {transport, &side->job, {SCRIPTED_PAYLOAD, SCRIPTED_EAGER_LIMIT}},
        .other = other,
    };
    vb_lock_acquire(&side->worker.lock, "the test");
    vb_p2p_attach(&side->worker);
    cr_assert_eq(vb_worker_init(&side->worker, &side->job, &hooks), VB_OK);
    cr_assert_eq(vb_worker_open_interface(&side->worker, &side->device, NULL, NULL, &interface), VB_OK);
    side->endpoint = vb_endpoint_on(interface, (struct vb_process){0, !rank});
    side->peer = vb_peer_new(&side->worker, !rank);
    vb_peer_attach(side->peer, &side->endpoint);
}

void connect_sides(enum access access)
{
    static const struct vb_rdma_ops rdma = {register_memory, release_memory, locate,
                                            .is_preferred = is_preferred, .post = post_rdma};
    static const struct vb_cma_ops cma = {is_allowed,
                                          is_preferred,
                                          .copy = copy,
                                          .counters = counters,
                                          .begin_receive = begin_receive,
                                          .end_receive = end_receive};
    static struct vb_transport transport = {"scripted",          .open_interface = open_interface,
                                            .poll = poll_once,   .drained = drained,
                                            .send = send_packet, .reserve = reserve,
                                            .commit = commit};

    cr_assert_eq(vb_settings_load(), VB_OK);
    transport.rdma = access == WITH_RDMA ? &rdma : NULL;
    transport.cma = access == WITH_CMA ? &cma : NULL;
    open_side(&a, &b, &transport);
    open_side(&b, &a, &transport);
}

void settle(void)
{
    for (bool advanced = true; advanced || !drained(&a.interface) || !drained(&b.interface);) {
        advanced = vb_progress(&a.worker);
        advanced |= vb_progress(&b.worker);
    }
}

void fail_connection(void)
{
    a.failed = b.failed = true;
    a.interface.upcalls->failed(&a.endpoint, "scripted");
    b.interface.upcalls->failed(&b.endpoint, "scripted");
    vb_worker_close_context(&a.worker, (struct vb_closure){CONTEXT, VB_ERR_PEER_FAILED, false});
    vb_worker_close_context(&b.worker, (struct vb_closure){CONTEXT, VB_ERR_PEER_FAILED, false});
}

static void close_side(struct side *side)
{
    struct vb_worker *worker = &side->worker;

    if (side->failed)
        vb_p2p_forget_peer(side->peer);
    cr_assert(vb_worker_is_drained(worker));
    cr_assert(vb_list_is_empty(&side->peer->queues->pending) && vb_list_is_empty(&side->operations));
    cr_assert_null(vb_queue_oldest(&worker->matching.posted));
    cr_assert_eq(worker->matching.memory[VB_TRAFFIC_P2P].bytes, 0);
    cr_assert_eq(side->open_mrs, 0);
    cr_assert(!worker->pulls.lent_counters && !worker->pulls.task.scheduled &&
              !side->peer->queues->offered_bytes);
    for (struct vb_link *link; (link = vb_list_pop(&side->packets));)
        free(link);
    vb_peer_free(side->peer);
    vb_queue_clear(&worker->matching.posted);
    vb_queue_clear(&worker->matching.unexpected);
    vb_queue_clear(&worker->matching.cancellable);
    for (unsigned form = 0; form < VB_FORMS; form++)
        vb_queue_clear(&worker->matching.aliases[form]);
    for (struct vb_entry *closed; (closed = vb_queue_oldest(&worker->failures.closed_contexts)); free(closed))
        vb_queue_remove(&worker->failures.closed_contexts, closed);
    vb_queue_clear(&worker->failures.closed_contexts);
    free(worker->ids.entries);
    free(worker->peers);
    vb_lock_release(&worker->lock);
}

void close_sides(void)
{
    close_side(&a);
    close_side(&b);
}

static unsigned char byte_at(size_t offset, unsigned seed)
{
    return (unsigned char)((offset + 1) * 2654435761U * (2 * seed + 1) >> 16);
}

static void prepare(struct message *message, size_t length)
{
    message->bytes = malloc(length + 1);
    cr_assert_not_null(message->bytes);
    memset(message->bytes, GUARD, length + 1);
    vb_transfer_init(&message->transfer, vb_bytes(message->bytes, length), NULL);
}

void start_send(struct side *side, struct message *message, int tag, size_t length, unsigned seed)
{
    prepare(message, length);
    for (size_t i = 0; i < length; i++)
        message->bytes[i] = byte_at(i, seed);
    message->transfer.is_blocking = side->mode == BLOCKING;
    vb_send(&message->transfer, side->peer, VB_TRAFFIC_P2P,
            vb_envelope(CONTEXT, (int)side->job.self.rank, tag), side->mode == SYNCHRONOUS);
}

void start_receive(struct side *side, struct message *message, int source, int tag, size_t length)
{
    prepare(message, length);
    vb_receive(&side->worker, &message->transfer, vb_envelope(CONTEXT, source, tag));
}

static void expect_end(struct message *message, vb_status error, bool cancelled)
{
    const struct vb_completion *completion = &message->transfer.completion;

    cr_assert(completion->done);
    cr_assert_eq(completion->error, error);
    cr_assert_eq(completion->cancelled, cancelled);
    free(message->bytes);
}

void expect_sent(struct message *message)
{
    expect_end(message, VB_OK, false);
}

void expect_received(struct message *message, size_t length, unsigned seed)
{
    size_t right = 0;

    cr_assert(is_done(message));
    cr_assert_eq(message->transfer.completion.bytes, length);
    while (right < length && message->bytes[right] == byte_at(right, seed))
        right++;
    cr_assert_eq(right, length, "byte %zu of message %u is wrong", right, seed);
    cr_assert_eq(message->bytes[length], GUARD);
    expect_end(message, VB_OK, false);
}

void expect_cancelled(struct message *message)
{
    expect_end(message, VB_OK, true);
}

void expect_revoked(struct message *message)
{
    expect_end(message, VB_ERR_REVOKED, false);
}

void expect_failed(struct message *message)
{
    expect_end(message, VB_ERR_PEER_FAILED, false);
}
