/* Creates reliable queue pairs and moves them through their states. */
#include "verbs/queue_pair.h"

#include <errno.h>

#include "base/settings.h"

/* A rank that computes lets its shared receive queue run empty. Its peers must then try again for as long
 * as that lasts, and soon enough not to be idle once it is over. */
enum { RETRY_FOR_EVER = 7, RETRY_AFTER_640_MICROSECONDS = 12 };

vb_status vb_queue_pair_create(const struct vb_adapter *adapter, void *owner, struct ibv_qp **queue_pair)
{
    struct ibv_qp_init_attr wanted = {
        .qp_context = owner,
        .send_cq = adapter->completions,
        .recv_cq = adapter->completions,
        .srq = adapter->shared_queue,
        .cap = {.max_send_wr = adapter->send_depth,
                .max_send_sge = 1,
                .max_inline_data = adapter->inline_limit},
        .qp_type = IBV_QPT_RC,
    };

    *queue_pair = ibv_create_qp(adapter->domain, &wanted);
    return *queue_pair ? VB_OK : vb_adapter_failure(adapter, "create a queue pair", errno);
}

static int initialise(const struct vb_adapter *adapter, struct ibv_qp *queue_pair, const struct vb_path *path)
{
    struct ibv_qp_attr attributes = {
        .qp_state = IBV_QPS_INIT,
        .pkey_index = path->pkey_index,
        .port_num = adapter->port.number,
        .qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
                           (adapter->atomics ? IBV_ACCESS_REMOTE_ATOMIC : 0),
    };

    return ibv_modify_qp(queue_pair, &attributes,
                         IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
}

static int make_ready_to_receive(struct ibv_qp *queue_pair, const struct vb_path *path)
{
    struct ibv_qp_attr attributes = {
        .qp_state = IBV_QPS_RTR,
        .ah_attr = path->route,
        .path_mtu = path->mtu,
        .dest_qp_num = path->peer_queue_pair,
        .rq_psn = path->receive_sequence,
        .max_dest_rd_atomic = path->reads_in,
        .min_rnr_timer = RETRY_AFTER_640_MICROSECONDS,
    };

    return ibv_modify_qp(queue_pair, &attributes,
                         IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                             IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
}

static int make_ready_to_send(struct ibv_qp *queue_pair, const struct vb_path *path)
{
    struct ibv_qp_attr attributes = {
        .qp_state = IBV_QPS_RTS,
        .sq_psn = path->send_sequence,
        .timeout = (uint8_t)vb_settings.verbs_timeout,
        .retry_cnt = (uint8_t)vb_settings.verbs_retries,
        .rnr_retry = RETRY_FOR_EVER,
        .max_rd_atomic = path->reads_out,
    };

    return ibv_modify_qp(queue_pair, &attributes,
                         IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                             IBV_QP_MAX_QP_RD_ATOMIC);
}

vb_status vb_queue_pair_join(const struct vb_adapter *adapter, struct ibv_qp *queue_pair,
                             const struct vb_path *path)
{
    int error = initialise(adapter, queue_pair, path);

    if (!error)
        error = make_ready_to_receive(queue_pair, path);
    if (!error)
        error = make_ready_to_send(queue_pair, path);
    return error ? vb_adapter_failure(adapter, "connect a queue pair", error) : VB_OK;
}
