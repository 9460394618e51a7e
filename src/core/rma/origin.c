/* The origin's side of RMA: starts reads, writes, updates and flushes, and completes the operations that
 * await a reply. */
#include "base/assert.h"
#include "core/rma/cma.h"
#include "core/rma/protocol.h"

bool vb_rma_is_direct(struct vb_peer *peer, const struct vb_rkey *key)
{
    const struct vb_transport *transport = vb_peer_connected(peer)->endpoint->transport;

    return transport->cma ? transport->cma->is_allowed(peer->endpoint) : transport->rdma && key->has_mr;
}

static void stop_awaiting_reply(struct vb_rma_op *op)
{
    vb_pending_remove(op->peer, &op->pending);
    vb_id_retire(&op->peer->worker->ids, &op->id);
}

static void fail_awaiting_reply(struct vb_peer *peer, struct vb_pending *pending)
{
    struct vb_rma_op *op = vb_container_of(pending, struct vb_rma_op, pending);

    stop_awaiting_reply(op);
    vb_complete_with_error(&op->completion, peer->error);
}

uint64_t vb_rma_count_request(struct vb_peer *peer, struct vb_rma_scope *scope, struct vb_rma_op *op)
{
    uint64_t number = ++vb_peer_queues(peer)->rma_issued.requests;

    if (scope) {
        scope->last.requests = number;
        scope->reply_expected = op;
    }
    if (!op)
        return 0;
    op->peer = peer;
    op->confirms = number;
    op->moved = 0;
    op->id = (struct vb_id){.kind = VB_ID_RMA};
    vb_id_issue(&peer->worker->ids, &op->id);
    vb_pending_add(peer, &op->pending, fail_awaiting_reply);
    return op->id.number;
}

uint64_t vb_rma_expect_reply(struct vb_rma_op *op, struct vb_peer *peer)
{
    op->length = 0;
    return vb_rma_count_request(peer, op->scope, op);
}

/* The peer carries out requests in order, so a reply confirms all that were sent before its own. */
void vb_rma_on_reply(struct vb_peer *peer, const struct vb_packet *packet)
{
    struct vb_id *id = vb_id_find(&peer->worker->ids, peer, packet->header.context, VB_ID_RMA);
    struct vb_rma_op *op = vb_container_of(id, struct vb_rma_op, id);

    vb_assert(packet->length <= op->length - op->moved &&
              op->confirms > peer->queues->rma_confirmed.requests);
    if (packet->length)
        vb_unpack(&op->result, op->result_offset + op->moved, packet->payload, packet->length);
    op->moved += packet->length;
    if (op->moved < op->length)
        return;
    stop_awaiting_reply(op);
    peer->queues->rma_confirmed.requests = op->confirms;
    vb_complete(&op->completion);
}

static struct vb_rma_op *op_of(struct vb_outgoing *outgoing)
{
    return vb_container_of(outgoing, struct vb_rma_op, outgoing);
}

/* For an operation that no HCA carried, and that therefore has no immediate data to notify with. */
static void end_copy(struct vb_rma_op *op)
{
    if (op->notify)
        vb_packet_post(op->peer, (struct vb_header){op->region_id, 0}, VB_PACKET_RMA_NOTIFY, NULL, 0);
    vb_complete(&op->completion);
}

static bool push_write_requests(struct vb_peer *peer, struct vb_outgoing *outgoing)
{
    struct vb_rma_op *op = op_of(outgoing);

    while (op->moved < op->length) {
        size_t length = vb_min(op->length - op->moved, peer->endpoint->limits->max_payload);
        struct vb_header header =
            vb_rma_request_header(VB_RMA_REQUEST_WRITE, op->region_id, op->offset + op->moved);

        if (!vb_peer_send(peer, header, VB_PACKET_RMA_REQUEST, (char *)op->local + op->moved, length))
            return false;
        op->moved += length;
        peer->worker->counters.pieces_sent++;
    }
    vb_backlog_remove(peer, outgoing);
    end_copy(op);
    return true;
}

void vb_rma_fail_cma(struct vb_peer *peer)
{
    vb_peer_fail(peer,
                 "a window relies on CMA, which is now denied. Since it was made, a rank has changed its "
                 "user, become undumpable or installed a seccomp filter. Do that before MPI_Init, or set "
                 "VERBENA_SHM_SINGLE_COPY=never");
}

static bool copy_by_cma(const struct vb_rma_op *op)
{
    struct vb_endpoint *endpoint = op->peer->endpoint;

    return endpoint->transport->cma->copy(endpoint, op->action == VB_RDMA_WRITE, op->local,
                                          op->rdma.remote.address, op->length);
}

/* A copy that fails stays in the backlog, and ends with the peer's other operations. */
static bool push_cma(struct vb_peer *peer, struct vb_outgoing *outgoing)
{
    struct vb_rma_op *op = op_of(outgoing);

    if (peer->error || vb_inject_again(peer->worker))
        return false;
    if (!copy_by_cma(op)) {
        vb_rma_fail_cma(peer);
        return false;
    }
    vb_backlog_remove(peer, outgoing);
    end_copy(op);
    return true;
}

static void finish(struct vb_rma_op *op, vb_status status)
{
    const struct vb_endpoint *endpoint = op->peer->endpoint;

    if (op->owns_mr)
        endpoint->transport->rdma->release_memory(endpoint->interface->device, op->rdma.mr);
    vb_complete_with_error(&op->completion, status);
}

static void on_rdma_done(struct vb_rdma *rdma, vb_status status)
{
    struct vb_rma_op *op = vb_container_of(rdma, struct vb_rma_op, rdma);

    if (rdma->action == VB_RDMA_FLUSH && status == VB_OK &&
        op->confirms > op->peer->queues->rma_confirmed.rdma_writes)
        op->peer->queues->rma_confirmed.rdma_writes = op->confirms;
    finish(op, status);
}

static bool push_rdma(struct vb_peer *peer, struct vb_outgoing *outgoing)
{
    struct vb_rma_op *op = op_of(outgoing);
    enum vb_outcome outcome = vb_peer_post_rdma(peer, &op->rdma);

    if (outcome == VB_AGAIN)
        return false;
    vb_backlog_remove(peer, outgoing);
    if (outcome == VB_DONE)
        on_rdma_done(&op->rdma, VB_OK);
    return true;
}

static void fail_outgoing(struct vb_peer *peer, struct vb_outgoing *outgoing)
{
    finish(op_of(outgoing), peer->error);
}

static const struct vb_outgoing_ops cma_ops = {push_cma, fail_outgoing};
static const struct vb_outgoing_ops rdma_ops = {push_rdma, fail_outgoing};
static const struct vb_outgoing_ops write_requests_ops = {push_write_requests, fail_outgoing};

static void submit(struct vb_rma_op *op, const struct vb_outgoing_ops *ops)
{
    op->outgoing.ops = ops;
    vb_backlog_submit(op->peer, &op->outgoing);
}

/* Returns false if CMA is denied by now. Only an operation that has not waited in the backlog can still turn
 * into requests, since those are counted in the order in which they are sent. */
static bool start_cma(struct vb_rma_op *op)
{
    struct vb_peer *peer = op->peer;

    if (!peer->error && vb_list_is_empty(&vb_peer_queues(peer)->backlog) && !vb_inject_again(peer->worker)) {
        if (copy_by_cma(op)) {
            end_copy(op);
            return true;
        }
        if (!peer->error)
            return false;
    }
    submit(op, &cma_ops);
    return true;
}

/* Starts the operation by CMA or RDMA, unless CMA is denied or the local memory cannot be registered. */
static bool start_direct(struct vb_rma_op *op, const struct vb_rkey *key)
{
    const struct vb_endpoint *endpoint = op->peer->endpoint;
    struct vb_rdma *rdma = &op->rdma;
    bool writing = op->action == VB_RDMA_WRITE;

    *rdma = (struct vb_rdma){.action = op->action,
                             .immediate = op->notify ? vb_id_index(key->id) : 0,
                             .local = op->local,
                             .mr = op->within ? op->within->mr : NULL,
                             .remote = key->remote,
                             .length = op->length,
                             .done = on_rdma_done};
    rdma->remote.address += op->offset;
    if (endpoint->transport->cma)
        return start_cma(op);
    if (!rdma->mr && op->length > endpoint->limits->unregistered_limit) {
        rdma->mr =
            endpoint->transport->rdma->register_memory(endpoint->interface->device, op->local, op->length,
                                                       writing ? VB_ACCESS_SOURCE : VB_ACCESS_LOCAL_WRITE);
        if (!rdma->mr)
            return false;
        op->owns_mr = true;
    }
    if (writing && op->scope)
        op->scope->last.rdma_writes = ++vb_peer_queues(op->peer)->rma_issued.rdma_writes;
    submit(op, &rdma_ops);
    return true;
}

static void send_read_request(struct vb_rma_op *op)
{
    struct vb_rma_read_request request = {op->offset, op->length};

    op->result = vb_bytes(op->local, op->length);
    op->result_offset = 0;
    uint64_t id = vb_rma_count_request(op->peer, op->scope, op);
    vb_packet_post(op->peer, vb_rma_request_header(VB_RMA_REQUEST_READ, op->region_id, id),
                   VB_PACKET_RMA_REQUEST, &request, sizeof request);
}

bool vb_rma_start(struct vb_rma_op *op, struct vb_peer *peer, const struct vb_rkey *key)
{
    bool direct = op->length && vb_rma_is_direct(peer, key);

    vb_assert(op->action == VB_RDMA_WRITE || (op->action == VB_RDMA_READ && !op->notify));
    op->peer = peer;
    op->region_id = key->id;
    op->moved = 0;
    op->owns_mr = false;
    if (direct && start_direct(op, key))
        return true;
    if (op->action == VB_RDMA_WRITE) {
        vb_rma_count_request(peer, op->scope, NULL);
        submit(op, &write_requests_ops);
    } else {
        send_read_request(op);
    }
    return !direct;
}

void vb_rma_compare_and_swap(struct vb_rma_op *op, struct vb_peer *peer, const struct vb_rkey *key,
                             struct vb_compare_swap *swap)
{
    op->peer = peer;
    op->owns_mr = false;
    op->rdma = (struct vb_rdma){.action = VB_RDMA_COMPARE_SWAP,
                                .local = swap,
                                .remote = key->remote,
                                .length = sizeof swap->found,
                                .done = on_rdma_done};
    op->rdma.remote.address += op->offset;
    submit(op, &rdma_ops);
}

size_t vb_rma_send_update(const struct vb_rma_update *update, size_t offset, struct vb_peer *peer,
                          const struct vb_rkey *key, struct vb_rma_op *fetch)
{
    uint64_t payload[VB_RMA_RECORDS_MAX / sizeof(uint64_t)];
    struct vb_rma_record *record = (struct vb_rma_record *)payload;
    size_t room = vb_min(peer->endpoint->limits->max_payload, sizeof payload);
    size_t length = vb_rma_encode(update, offset, record, room, room);

    vb_assert(length > 0 && !fetch == !update->result);
    if (fetch) {
        fetch->result = *update->result;
        fetch->result_offset = offset;
        fetch->length = length;
    }
    uint64_t id = vb_rma_count_request(peer, update->scope, fetch);
    peer->worker->counters.rma_packets++;
    vb_packet_post(peer, vb_rma_request_header(VB_RMA_REQUEST_UPDATE, key->id, id), VB_PACKET_RMA_REQUEST,
                   record, vb_rma_record_size(record));
    return length;
}

/* A flush by RDMA covers the other scopes' writes too, so that theirs may find nothing left to do. */
void vb_rma_flush(struct vb_rma_op *op, struct vb_peer *peer)
{
    struct vb_rma_scope *scope = op->scope;

    vb_assert(vb_rma_needs_flush(scope, peer));
    if (scope->last.rdma_writes > peer->queues->rma_confirmed.rdma_writes) {
        scope->last.rdma_writes = 0;
        op->peer = peer;
        op->owns_mr = false;
        op->confirms = peer->queues->rma_issued.rdma_writes;
        op->rdma = (struct vb_rdma){.action = VB_RDMA_FLUSH, .done = on_rdma_done};
        submit(op, &rdma_ops);
        return;
    }
    uint64_t id = vb_rma_expect_reply(op, peer);
    peer->worker->counters.rma_packets++;
    vb_packet_post(peer, vb_rma_request_header(VB_RMA_REQUEST_FLUSH, 0, id), VB_PACKET_RMA_REQUEST, NULL, 0);
}
