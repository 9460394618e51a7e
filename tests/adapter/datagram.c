/* Unreliable datagrams: lost, doubled, and mixed with strays from outside the job. */
#include "model.h"

enum { FULL_MEMBER = 0x8000 };

void check_partition(const struct endpoint *near, const struct host *host, const struct endpoint *far)
{
    REQUIRE((near->pkey | FULL_MEMBER) == (far->pkey | FULL_MEMBER) && (near->pkey | far->pkey) & FULL_MEMBER,
            "P_Key %#x here cannot reach %#x on rank %d: they must match, and one be a full member",
            near->pkey, far->pkey, host->rank);
}

static void deliver(const struct queue_pair *pair, struct host *host, struct endpoint *far,
                    const struct work *work, bool stray)
{
    const struct ibv_send_wr *request = &work->request;
    const struct ibv_ah_attr *route = &((struct address *)request->wr.ud.ah)->route;
    uint16_t source = lid_of(self, pair->endpoint->adapter);
    bool immediate = request->opcode == IBV_WR_SEND_WITH_IMM;
    struct ibv_grh header = {.sgid = gid_of(source), .dgid = gid_of(route->dlid), .hop_limit = 1};
    if (!route->is_global)
        memset(&header, 0xa5, sizeof header);
    struct iovec payload[1 + MAX_SGE] = {{&header, GRH_BYTES}};
    int parts = 1 + slice(work->list, request->num_sge, 0, work->length, payload + 1);
    unsigned char noise[4096];
    if (stray) {
        payload[1] = (struct iovec){noise, chance(50) ? work->length : random_below(work->length + 1)};
        for (size_t i = 0; i < payload[1].iov_len; i++)
            noise[i] = random_below(256);
        parts = 2;
    }
    struct ibv_wc entry = {.opcode = IBV_WC_RECV,
                           .byte_len = GRH_BYTES + (stray ? payload[1].iov_len : work->length),
                           .imm_data = immediate ? request->imm_data : 0,
                           .src_qp = pair->verbs.qp_num,
                           .wc_flags =
                               (route->is_global ? IBV_WC_GRH : 0) | (immediate ? IBV_WC_WITH_IMM : 0),
                           .slid = source,
                           .sl = route->sl};
    receive(host, far, entry, request->send_flags & IBV_SEND_SOLICITED, payload, parts);
}

void datagram_send(struct queue_pair *pair, struct work *work)
{
    const struct ibv_send_wr *request = &work->request;
    uint16_t lid = ((struct address *)request->wr.ud.ah)->route.dlid;
    struct host *host = host_at(lid);
    if (!host || self->port_down[pair->endpoint->adapter] || host->port_down[adapter_at(lid)])
        return;
    host_lock(host);
    struct endpoint *far = &host->endpoints[request->wr.ud.remote_qpn % MAX_QUEUE_PAIRS];
    /* The top bit of a request's Q_Key stands for the queue pair's own. */
    uint32_t qkey = request->wr.ud.remote_qkey >> 31 ? pair->attributes.qkey : request->wr.ud.remote_qkey;
    if (far->number == request->wr.ud.remote_qpn && far->type == IBV_QPT_UD &&
        far->adapter == adapter_at(lid) && (far->state == IBV_QPS_RTR || far->state == IBV_QPS_RTS) &&
        far->qkey == qkey) {
        check_partition(pair->endpoint, host, far);
        REQUIRE(work->length <= mtu_bytes(host->mtu), "a datagram of %u bytes is beyond the MTU of rank %d",
                work->length, host->rank);
        if (chance(traits.strays))
            deliver(pair, host, far, work, true);
        for (int copies = chance(traits.drop) ? 0 : 1 + chance(traits.duplicate); copies > 0; copies--)
            deliver(pair, host, far, work, false);
    }
    host_unlock(host);
}
