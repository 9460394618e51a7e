/* A request on a reliable connection, from the far end's side: is that end there and set up to match, and
 * what happens to its memory. */
#include "model.h"

/* What one step moves of a long transfer. */
enum { STRIDE = 128 << 10 };

static void check_connection(const struct queue_pair *pair, const struct host *host,
                             const struct endpoint *far)
{
    const struct ibv_qp_attr *near = &pair->attributes;
    REQUIRE(far->state == IBV_QPS_RTR || far->state == IBV_QPS_RTS,
            "a request reaches a queue pair of rank %d that is not yet ready to receive", host->rank);
    REQUIRE(far->type == IBV_QPT_RC && far->adapter == adapter_at(near->ah_attr.dlid) &&
                far->peer_number == pair->verbs.qp_num &&
                far->peer_lid == lid_of(self, pair->endpoint->adapter),
            "queue pair %#x of rank %d is not connected to this one, %#x", far->number, host->rank,
            pair->verbs.qp_num);
    REQUIRE(far->psn == near->sq_psn, "the first sequence number is %u here and %u on rank %d", near->sq_psn,
            far->psn, host->rank);
    REQUIRE(far->mtu == near->path_mtu, "the path MTU is %u here and %u on rank %d",
            mtu_bytes(near->path_mtu), mtu_bytes(far->mtu), host->rank);
    REQUIRE(near->max_rd_atomic <= far->read_depth, "the read depth is %d here, and rank %d answers only %d",
            near->max_rd_atomic, host->rank, far->read_depth);
    REQUIRE(!far->shared_queue || near->rnr_retry == 7,
            "rank %d has a shared receive queue, which needs an RNR retry count of 7", host->rank);
    check_partition(pair->endpoint, host, far);
}

/* The far end, or NULL if nothing answers there. Its host is locked. */
static struct endpoint *far_end(const struct queue_pair *pair, struct host *host)
{
    struct endpoint *far = &host->endpoints[pair->attributes.dest_qp_num % MAX_QUEUE_PAIRS];
    if (self->port_down[pair->endpoint->adapter] ||
        host->port_down[adapter_at(pair->attributes.ah_attr.dlid)] ||
        far->number != pair->attributes.dest_qp_num || far->state == IBV_QPS_ERR ||
        (far->was_reset && (far->state < IBV_QPS_RTR || far->peer_number != pair->verbs.qp_num)))
        return NULL;
    check_connection(pair, host, far);
    return far;
}

static const struct region *check_target(const struct queue_pair *pair, struct host *host,
                                         const struct endpoint *far, const struct work *work, unsigned access)
{
    const struct ibv_send_wr *request = &work->request;
    REQUIRE(far->access & access, "the queue pair of rank %d lacks access flag %#x", host->rank, access);
    REQUIRE(access == IBV_ACCESS_REMOTE_WRITE || pair->attributes.max_rd_atomic > 0,
            "a read or an atomic needs a read depth above 0");
    if (work->length == 0)
        return NULL;
    uint32_t key = access == IBV_ACCESS_REMOTE_ATOMIC ? request->wr.atomic.rkey : request->wr.rdma.rkey;
    return check_remote(host, far->domain, key, request->wr.rdma.remote_addr, work->length, access);
}

/* Moves the next stride straight between the two buffers; from the end backwards unless order is promised. */
static enum outcome move(struct host *host, struct work *work, bool writing, bool ordered)
{
    uint32_t bytes = MIN(work->length - work->moved, STRIDE);
    uint32_t offset = ordered ? work->moved : work->length - work->moved - bytes;
    struct iovec remote = {(void *)(work->request.wr.rdma.remote_addr + offset), bytes}, local[2 * MAX_SGE];
    uint32_t body = bytes - last_word(work->request.wr.rdma.remote_addr + offset, bytes);
    int count = slice(work->list, work->request.num_sge, offset, body, local);
    count += slice(work->list, work->request.num_sge, offset + body, bytes - body, local + count);
    if (!(writing ? host_write(host, local, count, &remote, 1) : host_read(host, local, count, remote)))
        return UNANSWERED;
    work->moved += bytes;
    return work->moved == work->length ? DONE : PARTLY_DONE;
}

static enum outcome place(struct queue_pair *pair, struct host *host, struct endpoint *far, struct work *work)
{
    const struct region *region = check_target(pair, host, far, work, IBV_ACCESS_REMOTE_WRITE);
    if (!region)
        return host_lives(host) ? DONE : UNANSWERED;
    bool ordered = traits.ordered && !(region->access & IBV_ACCESS_RELAXED_ORDERING);
    if (!work->held)
        return move(host, work, true, ordered);
    if (!host_lives(host))
        return UNANSWERED;
    hold_write(pair, host, region, work, ordered);
    work->moved = work->length;
    return DONE;
}

/* The adapter's atomics exclude each other, by the host's lock, and not the CPU's. */
static enum outcome operate(struct host *host, const struct work *work)
{
    uint64_t before, after;
    const struct ibv_send_wr *request = &work->request;
    struct iovec remote = {(void *)request->wr.atomic.remote_addr, sizeof before}, result[MAX_SGE];
    if (!host_read(host, &(struct iovec){&before, sizeof before}, 1, remote))
        return UNANSWERED;
    bool adding = request->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
    after = adding ? before + request->wr.atomic.compare_add : request->wr.atomic.swap;
    if ((adding || before == request->wr.atomic.compare_add) &&
        !host_write(host, &(struct iovec){&after, sizeof after}, 1, &remote, 1))
        return UNANSWERED;
    host_write(self, &(struct iovec){&before, sizeof before}, 1, result,
               slice(work->list, request->num_sge, 0, sizeof before, result));
    return DONE;
}

/* Takes a receive request at the far end, for a send or for a write's immediate value. */
static enum outcome announce(const struct queue_pair *pair, struct host *host, struct endpoint *far,
                             struct work *work)
{
    const struct ibv_send_wr *request = &work->request;
    bool written = request->opcode == IBV_WR_RDMA_WRITE_WITH_IMM, immediate = request->opcode != IBV_WR_SEND;
    struct ibv_wc entry = {.opcode = written ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV,
                           .byte_len = work->length,
                           .imm_data = immediate ? request->imm_data : 0,
                           .wc_flags = immediate ? IBV_WC_WITH_IMM : 0};
    struct iovec payload[MAX_SGE];
    int parts = written ? 0 : slice(work->list, request->num_sge, 0, work->length, payload);
    enum outcome outcome =
        receive(host, far, entry, request->send_flags & IBV_SEND_SOLICITED, payload, parts);
    if (outcome == NOT_READY) {
        REQUIRE(far->shared_queue,
                "queue pair %#x found no receive posted on rank %d: flow control has failed",
                pair->verbs.qp_num, host->rank);
        count(COUNT_receiver_not_ready, !work->refused);
        work->refused = true;
    }
    return outcome;
}

static enum outcome carry_out(struct queue_pair *pair, struct host *host, struct endpoint *far,
                              struct work *work)
{
    switch (work->request.opcode) {
    case IBV_WR_RDMA_WRITE:
        return place(pair, host, far, work);
    case IBV_WR_RDMA_WRITE_WITH_IMM:
        if (work->moved < work->length)
            return place(pair, host, far, work) == UNANSWERED ? UNANSWERED : PARTLY_DONE;
        return announce(pair, host, far, work);
    case IBV_WR_RDMA_READ:
        if (!check_target(pair, host, far, work, IBV_ACCESS_REMOTE_READ))
            return host_lives(host) ? DONE : UNANSWERED;
        return move(host, work, false, traits.ordered);
    case IBV_WR_ATOMIC_CMP_AND_SWP:
    case IBV_WR_ATOMIC_FETCH_AND_ADD:
        check_target(pair, host, far, work, IBV_ACCESS_REMOTE_ATOMIC);
        return operate(host, work);
    default:
        return announce(pair, host, far, work);
    }
}

enum outcome reliable_step(struct queue_pair *pair, struct work *work)
{
    const struct ibv_send_wr *request = &work->request;
    /* Only a write's bytes can pass earlier writes: all else waits until they have landed. */
    if (request->opcode == IBV_WR_RDMA_WRITE ||
        (request->opcode == IBV_WR_RDMA_WRITE_WITH_IMM && work->moved < work->length)) {
        work->held = work->length <= HELD_LIMIT && chance(traits.late);
        if (traits.ordered && !work->held)
            land_all(pair);
        make_room_for_write(pair, request->wr.rdma.remote_addr, work->length);
    } else if (land_one(pair)) {
        return PARTLY_DONE;
    }
    struct host *host = host_at(pair->attributes.ah_attr.dlid);
    if (!host)
        return UNANSWERED;
    host_lock(host);
    struct endpoint *far = far_end(pair, host);
    enum outcome outcome = far ? carry_out(pair, host, far, work) : UNANSWERED;
    host_unlock(host);
    return outcome;
}
