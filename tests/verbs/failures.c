/* An endpoint of rank 0 fails, and rank 0 goes on. It must be told once, and each of its posted RDMA
 * operations must end with the error. */
#include <errno.h>

#include "bare.h"
#include "verbs/cm/thread.h"

/* With a small enough limit on the length of a WR, one operation has more WRs than an SQ has entries. */
enum { LONG = 3 * MiB, SHORT = 1000, OPERATIONS = 5 };

static char *memory;
static struct vb_mr *mr;
static struct vb_endpoint *peer;
static struct vb_rdma operations[OPERATIONS];
static int failures, packets;
static char cause[2 * KiB];

static void note_failure(struct vb_endpoint *endpoint, const char *text)
{
    CHECK(endpoint == peer);
    snprintf(cause, sizeof cause, "%s", text);
    failures++;
}

static void count_packet(struct vb_endpoint *endpoint VB_UNUSED, const struct vb_packet *packet VB_UNUSED)
{
    packets++;
}

static void end_with_error(struct vb_rdma *operation VB_UNUSED, vb_status status)
{
    CHECK_EQ(status, VB_ERR_PEER_FAILED);
    CHECK_EQ(failures, 1);
    operations_out--;
}

/* Both ranks register their memory, and connect. */
static void begin(void)
{
    failures = packets = 0;
    upcalls.deliver = count_packet;
    upcalls.failed = note_failure;
    memory = memory ? memory : map_pages(LONG);
    open_transport();
    mr = verbs->rdma->register_memory(device, memory, LONG,
                                      VB_ACCESS_LOCAL_WRITE | VB_ACCESS_REMOTE_READ | VB_ACCESS_REMOTE_WRITE);
    CHECK(mr);
    shared->ranks[rank].remote = verbs->rdma->locate(mr, memory);
    peer = endpoint_of(1 - rank);
    AWAIT(verbs->send(peer, (struct vb_header){0}, 0, NULL, 0) == VB_DONE);
    AWAIT(packets == 1 && verbs->drained(own_interface));
    barrier();
}

static struct vb_rdma operation_of(enum vb_rdma_action action, size_t length, bool registered)
{
    return (struct vb_rdma){.action = action,
                            .local = memory,
                            .mr = registered ? mr : NULL,
                            .remote = shared->ranks[1].remote,
                            .length = length,
                            .done = end_with_error};
}

/* Posts operations of each kind, for as long as the transport accepts them. */
static void post_operations(void)
{
    operations[0] = operation_of(VB_RDMA_READ, SHORT, false);
    operations[1] = operation_of(VB_RDMA_WRITE, SHORT, false);
    operations[2] = operation_of(VB_RDMA_READ, SHORT, true);
    operations[3] = operation_of(VB_RDMA_FLUSH, 0, false);
    operations[4] = operation_of(VB_RDMA_WRITE, LONG, true);
    for (int i = 0; i < OPERATIONS && verbs->rdma->post(peer, &operations[i]) == VB_POSTED; i++)
        operations_out++;
}

static void check_failed(const char *words)
{
    struct vb_rdma late = operation_of(VB_RDMA_WRITE, SHORT, true);

    AWAIT(failures > 0 && operations_out == 0);
    CHECK_THAT(strstr(cause, "rank 0 on host0 to rank 1") && strstr(cause, words), "%s", cause);
    CHECK_EQ(verbs->send(peer, (struct vb_header){0}, 0, NULL, 0), VB_AGAIN);
    CHECK(!verbs->reserve(peer, SHORT));
    CHECK_EQ(verbs->rdma->post(peer, &late), VB_AGAIN);
    CHECK(verbs->drained(own_interface));
    AWAIT(verbs->disconnect(peer));
    CHECK_EQ(free_send_buffers(), vb_verbs_interface_of(own_interface)->budget.send_buffers);
    CHECK_EQ(failures, 1);
    CHECK_EQ(packets, 1);
}

static struct vb_channel *channel(void)
{
    return vb_verbs_endpoint_of(peer)->channel;
}

/* With its QP in the error state and no CM thread, rank 1 answers nothing, as if its node had died. */
static void peer_stops_answering(void)
{
    begin();
    if (rank == 1) {
        vb_cm_stop(vb_cm_connection_of(vb_verbs_endpoint_of(peer))->cm);
        CHECK_OK(ibv_modify_qp(channel()->qp.handle, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR},
                               IBV_QP_STATE));
    }
    barrier_with(idle);
    if (rank == 0) {
        post_operations();
        CHECK(operations_out > 0);
        check_failed("does not answer");
    }
    barrier_with(idle);
}

static int refuse(struct ibv_qp *qp VB_UNUSED, struct ibv_send_wr *wr, struct ibv_send_wr **refused)
{
    *refused = wr;
    return EIO;
}

/* Rank 1's second packet has arrived by the time of the failure, and must not be delivered after it. */
static void refused_while(void (*post)(void))
{
    begin();
    barrier_with(idle);
    if (rank == 1) {
        AWAIT(verbs->send(peer, (struct vb_header){0}, 0, NULL, 0) == VB_DONE);
        AWAIT(verbs->drained(own_interface));
    }
    barrier_with(idle);
    if (rank == 0) {
        struct ibv_context_ops *provider = &channel()->qp.handle->context->ops, usual = *provider;

        provider->post_send = refuse;
        post();
        provider->post_send = usual.post_send;
        CHECK_EQ(failures, 1);
        check_failed("refused a work request");
    }
    barrier_with(idle);
}

static void send_from_a_buffer(void)
{
    CHECK_EQ(verbs->send(peer, (struct vb_header){0}, 0, memory, SHORT), VB_DONE);
}

static void post_long_write(void)
{
    operations[0] = operation_of(VB_RDMA_WRITE, LONG, true);
    CHECK_EQ(verbs->rdma->post(peer, operations), VB_POSTED);
    operations_out++;
}

static void provider_refuses_a_wr(void)
{
    void (*const posts[])(void) = {send_from_a_buffer, post_operations, post_long_write};

    FOR (i, LENGTH(posts)) {
        refused_while(posts[i]);
        end_case();
    }
}

static void peer_has_closed_its_transport(void)
{
    begin();
    if (rank == 1)
        close_transport();
    barrier_with(idle);
    if (rank == 0) {
        AWAIT(verbs->has_left(peer));
        CHECK_EQ(failures, 0);
        post_operations();
        check_failed("its memory is still being used");
    }
}

BARE_MAIN(2, CASE(peer_stops_answering), CASE(provider_refuses_a_wr), CASE(peer_has_closed_its_transport))
