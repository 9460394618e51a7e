/* The SQ: the checks on a WR when it is posted, and its completion. */
#include "model.h"

static const struct operation {
    bool known, fetches;
    enum ibv_wc_opcode completion;
    enum count kind;
} operations[] = {
    [IBV_WR_RDMA_WRITE] = {true, false, IBV_WC_RDMA_WRITE, COUNT_writes},
    [IBV_WR_RDMA_WRITE_WITH_IMM] = {true, false, IBV_WC_RDMA_WRITE, COUNT_immediate_writes},
    [IBV_WR_SEND] = {true, false, IBV_WC_SEND, COUNT_sends},
    [IBV_WR_SEND_WITH_IMM] = {true, false, IBV_WC_SEND, COUNT_sends},
    [IBV_WR_RDMA_READ] = {true, true, IBV_WC_RDMA_READ, COUNT_reads},
    [IBV_WR_ATOMIC_CMP_AND_SWP] = {true, true, IBV_WC_COMP_SWAP, COUNT_atomics},
    [IBV_WR_ATOMIC_FETCH_AND_ADD] = {true, true, IBV_WC_FETCH_ADD, COUNT_atomics},
};

void check_buffers(const struct queue_pair *pair, const struct wqe *wqe)
{
    if (!(wqe->request.send_flags & IBV_SEND_INLINE) && !wqe->is_stale)
        check_list(self, pair->verbs.pd->handle, wqe->posted, wqe->request.num_sge,
                   operations[wqe->request.opcode].fetches ? IBV_ACCESS_LOCAL_WRITE : 0);
}

void gather(const struct wqe *wqe, uint32_t offset, uint32_t length, char *copy)
{
    struct iovec parts[MAX_SGE];
    for (int i = 0, count = slice(wqe->list, wqe->request.num_sge, offset, length, parts); i < count; i++)
        copy = mempcpy(copy, parts[i].iov_base, parts[i].iov_len);
}

static void check_request(const struct queue_pair *pair, const struct ibv_send_wr *request, uint64_t length)
{
    REQUIRE(request->opcode < sizeof operations / sizeof *operations && operations[request->opcode].known,
            "ibv_post_send: the model has no opcode %d", request->opcode);
    const struct operation *operation = &operations[request->opcode];
    /* The flags are in the order of the opcodes. */
    REQUIRE(pair->operations >> request->opcode & 1,
            "ibv_post_send: opcode %d is not in the QP's send_ops_flags", request->opcode);
    REQUIRE(length <= (uint64_t)traits.max_message, "ibv_post_send: %lu bytes are beyond max_msg_sz, %ld",
            length, traits.max_message);
    if (request->send_flags & IBV_SEND_INLINE) {
        REQUIRE(!operation->fetches, "ibv_post_send: a read or an atomic cannot be inline");
        REQUIRE(length <= pair->cap.max_inline_data,
                "ibv_post_send: %lu inline bytes, and the queue pair has %u", length,
                pair->cap.max_inline_data);
    }
    if (pair->verbs.qp_type == IBV_QPT_UD) {
        REQUIRE(operation->kind == COUNT_sends, "ibv_post_send: a datagram queue pair can only send");
        REQUIRE(request->wr.ud.ah && request->wr.ud.ah->pd->handle == pair->verbs.pd->handle,
                "ibv_post_send: the address handle is missing, or belongs to another domain");
        REQUIRE(length <= mtu_bytes(self->mtu), "ibv_post_send: a datagram of %lu bytes is beyond the MTU",
                length);
    }
    if (operation->kind == COUNT_atomics) {
        REQUIRE(traits.atomics, "ibv_post_send: the device has no atomics");
        REQUIRE(length == 8 && request->wr.atomic.remote_addr % 8 == 0,
                "ibv_post_send: an atomic works on 8 aligned bytes");
    }
}

static void copy_inline(struct queue_pair *pair, struct wqe *wqe)
{
    char *data = pair->inline_data + (wqe - pair->wqes) * pair->cap.max_inline_data;
    gather(wqe, 0, wqe->length, data);
    break_inline(pair, data, wqe->length);
    wqe->list[0] = (struct ibv_sge){.addr = (uintptr_t)data, .length = wqe->length};
    wqe->request.num_sge = wqe->length > 0;
}

static void post_one(struct queue_pair *pair, const struct ibv_send_wr *request)
{
    REQUIRE(pair->posted - pair->retired < pair->cap.max_send_wr,
            "ibv_post_send: all %u SQ entries are taken; one is free only when a later completion has been "
            "polled",
            pair->cap.max_send_wr);
    REQUIRE((uint32_t)request->num_sge <= pair->cap.max_send_sge,
            "ibv_post_send: %d SGEs, and the queue pair has %u", request->num_sge, pair->cap.max_send_sge);
    struct wqe *wqe = &pair->wqes[pair->posted++ % pair->cap.max_send_wr];
    uint64_t length = 0;
    *wqe = (struct wqe){.request = *request};
    for (int i = 0; i < request->num_sge; i++) {
        wqe->posted[i] = wqe->list[i] = request->sg_list[i];
        length += request->sg_list[i].length;
    }
    check_request(pair, request, length);
    check_buffers(pair, wqe);
    wqe->length = (uint32_t)length;
    if (pair->signal_all && operations[request->opcode].fetches)
        check_scatter_to_cqe(self, wqe->list, request->num_sge, wqe->length);
    if (request->send_flags & IBV_SEND_INLINE)
        copy_inline(pair, wqe);
    else
        wqe->is_stale = redirect_to_pinned(self, wqe->list, request->num_sge) && traits.broken;
    if (pair->verbs.qp_type == IBV_QPT_UD) {
        ((struct address *)request->wr.ud.ah)->unsent++;
        count(COUNT_datagrams, 1);
        return;
    }
    count(COUNT_work_requests, 1);
    count(COUNT_first_adapter_requests, pair->public_qp->adapter == 0);
    count(operations[request->opcode].kind, 1);
    count(COUNT_bytes, wqe->length);
    wqe->injected_status = faults_next_request(pair);
}

int post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **bad)
{
    struct queue_pair *pair = (struct queue_pair *)qp;
    struct thread_domain *thread = domain_of(qp->pd)->thread;
    struct guard *doorbell = thread ? &thread->doorbell : NULL;
    (void)bad;
    count(COUNT_locked_posts, !guard_enter(doorbell, "ibv_post_send"));
    model_lock();
    REQUIRE(pair->public_qp->state == IBV_QPS_RTS || pair->public_qp->state == IBV_QPS_ERR,
            "ibv_post_send: the queue pair is not ready to send");
    for (; request; request = request->next)
        post_one(pair, request);
    progress_add(pair);
    progress_advance(false);
    model_unlock();
    guard_leave(doorbell);
    return 0;
}

static void finish(struct queue_pair *pair, const struct wqe *wqe, enum ibv_wc_status status)
{
    const struct operation *operation = &operations[wqe->request.opcode];
    pair->executed++;
    if (pair->verbs.qp_type == IBV_QPT_UD)
        ((struct address *)wqe->request.wr.ud.ah)->unsent--;
    if (status == IBV_WC_SUCCESS && !pair->signal_all && !(wqe->request.send_flags & IBV_SEND_SIGNALED))
        return;
    struct completion completion = {.entry = {.wr_id = wqe->request.wr_id,
                                              .opcode = operation->completion,
                                              .byte_len = operation->fetches ? wqe->length : 0,
                                              .qp_num = pair->verbs.qp_num}};
    if (status != IBV_WC_SUCCESS)
        completion = failed_completion(wqe->request.wr_id, status, pair->verbs.qp_num);
    completion.retires = pair->executed;
    host_lock(self);
    complete(self, segment_offset(completion_queue_of(pair->verbs.send_cq)->ring), completion, false);
    host_unlock(self);
    if (status != IBV_WC_SUCCESS)
        queue_pair_fail(pair);
}

/* A timeout of 0 means to retry for ever. */
static bool retries_exceeded(struct queue_pair *pair)
{
    if (pair->unanswered_since == 0)
        pair->unanswered_since = now();
    return pair->attributes.timeout && now() - pair->unanswered_since >= 1e-3 * (double)traits.timeout_ms;
}

bool send_step(struct queue_pair *pair)
{
    struct wqe *wqe = &pair->wqes[pair->executed % pair->cap.max_send_wr];
    if (pair->public_qp->state != IBV_QPS_ERR && wqe->injected_status == IBV_WC_RETRY_EXC_ERR &&
        carry_on_unacknowledged(pair))
        return false;
    if (pair->public_qp->state == IBV_QPS_ERR || wqe->injected_status != IBV_WC_SUCCESS) {
        finish(pair, wqe, pair->public_qp->state == IBV_QPS_ERR ? IBV_WC_WR_FLUSH_ERR : wqe->injected_status);
        return true;
    }
    /* Once all the bytes have been sent the peer may have replied, and the buffer may then be freed legally.
     */
    if (wqe->moved < wqe->length)
        check_buffers(pair, wqe);
    enum outcome outcome = DONE;
    if (pair->verbs.qp_type == IBV_QPT_UD)
        ud_send(pair, wqe);
    else
        outcome = rc_step(pair, wqe);
    if (outcome == DONE)
        finish(pair, wqe, IBV_WC_SUCCESS);
    if (outcome != UNANSWERED)
        pair->unanswered_since = 0;
    else if (retries_exceeded(pair))
        finish(pair, wqe, IBV_WC_RETRY_EXC_ERR);
    return outcome == DONE || outcome == PARTLY_DONE;
}
