/* Connects by greetings on one unreliable-datagram queue pair. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

#include "verbs/directory.h"
#include "verbs/greeting.h"
#include "verbs/handshake.h"
#include "verbs/marker.h"

enum { SEND_SLOTS = 16, FEWEST_SLOTS = 4, MOST_RECEIVE_SLOTS = 128, LARGEST_MTU = 4096 };

/* The adapter puts a datagram's routing header in front of it. */
struct slot {
    struct ibv_grh routing;
    struct vb_greeting greeting;
};

static struct datagrams {
    struct ibv_comp_channel *channel;
    struct ibv_cq *completions;
    struct ibv_qp *queue_pair;
    struct vb_region memory;
    struct slot *slots; /* for sending, then for receiving; a request's id is its slot */
    unsigned send_slots, receive_slots;
    struct ibv_ah *routes[SEND_SLOTS]; /* NULL where the slot is free */
    char *spill; /* takes the rest of any longer datagram, which would otherwise fail the queue pair */
} datagrams;

static int post_receive(unsigned slot)
{
    uint32_t key = datagrams.memory.handles[0]->lkey;
    struct ibv_sge pieces[] = {{(uintptr_t)&datagrams.slots[slot], sizeof(struct slot), key},
                               {(uintptr_t)datagrams.spill, LARGEST_MTU, key}};
    struct ibv_recv_wr request = {.wr_id = slot, .sg_list = pieces, .num_sge = 2}, *refused;

    return ibv_post_recv(datagrams.queue_pair, &request, &refused);
}

static int create_queues(const struct vb_adapter *adapter)
{
    datagrams.channel = ibv_create_comp_channel(adapter->context);
    if (!datagrams.channel || fcntl(datagrams.channel->fd, F_SETFL, O_NONBLOCK) != 0)
        return errno;
    datagrams.completions = ibv_create_cq(
        adapter->context, (int)(datagrams.send_slots + datagrams.receive_slots), NULL, datagrams.channel, 0);
    if (!datagrams.completions)
        return errno;
    struct ibv_qp_init_attr wanted = {
        .send_cq = datagrams.completions,
        .recv_cq = datagrams.completions,
        .cap = {.max_send_wr = datagrams.send_slots,
                .max_recv_wr = datagrams.receive_slots,
                .max_send_sge = 1,
                .max_recv_sge = 2},
        .qp_type = IBV_QPT_UD,
        .sq_sig_all = 1,
    };
    datagrams.queue_pair = ibv_create_qp(adapter->domain, &wanted);
    return datagrams.queue_pair ? ibv_req_notify_cq(datagrams.completions, 0) : errno;
}

static int start_queue_pair(const struct vb_port *port, uint32_t key)
{
    struct ibv_qp *queue_pair = datagrams.queue_pair;
    struct ibv_qp_attr attributes = {
        .qp_state = IBV_QPS_INIT, .pkey_index = port->pkey_index, .port_num = port->number, .qkey = key};
    int error =
        ibv_modify_qp(queue_pair, &attributes, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY);

    for (unsigned i = 0; !error && i < datagrams.receive_slots; i++)
        error = post_receive(datagrams.send_slots + i);
    if (!error)
        error = ibv_modify_qp(queue_pair, &(struct ibv_qp_attr){.qp_state = IBV_QPS_RTR}, IBV_QP_STATE);
    if (!error)
        error = ibv_modify_qp(queue_pair, &(struct ibv_qp_attr){.qp_state = IBV_QPS_RTS},
                              IBV_QP_STATE | IBV_QP_SQ_PSN);
    return error;
}

static vb_status open_datagrams(struct vb_verbs_address *address, int *descriptor)
{
    const struct vb_adapter *adapter = vb_verbs.adapters;
    size_t receive_slots = vb_min(vb_verbs.budget.receive_buffers, MOST_RECEIVE_SLOTS);
    uint32_t key = 0;

    datagrams.receive_slots = (unsigned)vb_min(vb_max(receive_slots, FEWEST_SLOTS), adapter->max_queue_depth);
    datagrams.send_slots = (unsigned)vb_min(SEND_SLOTS, datagrams.receive_slots);
    size_t size = (datagrams.send_slots + datagrams.receive_slots) * sizeof(struct slot);
    int error = vb_region_allocate(&datagrams.memory, size + LARGEST_MTU, 1, IBV_ACCESS_LOCAL_WRITE);
    if (error)
        return vb_adapter_failure(adapter, "register the handshake's buffers", error);
    datagrams.slots = (struct slot *)datagrams.memory.start;
    datagrams.spill = datagrams.memory.start + size;

    /* With a key of its own, the adapter drops what was meant for an earlier owner of the queue pair's
     * number. Keys with the top bit set are privileged. */
    if (getrandom(&key, sizeof key, 0) != sizeof key)
        return vb_adapter_failure(adapter, "draw a key for the handshake", errno);
    key >>= 1;
    error = create_queues(adapter);
    if (!error)
        error = start_queue_pair(&adapter->port, key);
    if (error)
        return vb_adapter_failure(adapter, "create the handshake's queue pair", error);
    address->datagram.queue_pair = datagrams.queue_pair->qp_num;
    address->datagram.key = key;
    *descriptor = datagrams.channel->fd;
    return VB_OK;
}

static void close_datagrams(void)
{
    if (datagrams.queue_pair)
        ibv_destroy_qp(datagrams.queue_pair);
    for (unsigned i = 0; i < SEND_SLOTS; i++)
        if (datagrams.routes[i])
            ibv_destroy_ah(datagrams.routes[i]);
    if (datagrams.completions)
        ibv_destroy_cq(datagrams.completions);
    if (datagrams.channel)
        ibv_destroy_comp_channel(datagrams.channel);
    vb_region_free(&datagrams.memory);
    datagrams = (struct datagrams){0};
}

static void compose(struct vb_greeting *greeting, const struct vb_connection *connection)
{
    *greeting = (struct vb_greeting){
        .to_job = connection->endpoint.process.job,
        .to_rank = connection->endpoint.process.rank,
        .kind = VB_GREETING_HELLO + connection->stage - VB_STAGE_PREPARED,
        .terms = connection->handshake.terms,
        .address = vb_verbs.address,
        .second_marker_key = vb_region_locate(&connection->marker_page->region, NULL).keys[1],
    };
    memcpy(greeting->proof, connection->handshake.secret, VB_SECRET_BYTES);
    memcpy(greeting->secret, vb_verbs.job->secret, VB_SECRET_BYTES);
    memcpy(greeting->host, vb_verbs.job->host, strnlen(vb_verbs.job->host, sizeof greeting->host - 1));
    for (unsigned i = 0; i < connection->lane_count; i++)
        greeting->queue_pairs[i] = connection->lanes[i].queue_pair->qp_num;
}

static int post_greeting(const struct vb_connection *connection, unsigned slot)
{
    const struct vb_verbs_address *peer = &connection->handshake.address;
    struct vb_greeting *greeting = &datagrams.slots[slot].greeting;
    struct vb_path path = vb_handshake_path(connection, 0, 0);
    struct ibv_ah *route = ibv_create_ah(vb_verbs.adapters[0].domain, &path.route);

    if (!route)
        return errno;
    compose(greeting, connection);
    struct ibv_sge piece = {(uintptr_t)greeting, sizeof *greeting, datagrams.memory.handles[0]->lkey};
    struct ibv_send_wr *refused, request = {
                                     .wr_id = slot,
                                     .sg_list = &piece,
                                     .num_sge = 1,
                                     .opcode = IBV_WR_SEND,
                                     .wr.ud = {route, peer->datagram.queue_pair, peer->datagram.key},
                                 };
    int error = ibv_post_send(datagrams.queue_pair, &request, &refused);
    if (error)
        ibv_destroy_ah(route);
    else
        datagrams.routes[slot] = route;
    return error;
}

/* A greeting that cannot be sent counts as lost: on RoCE, making the route fails while a link is down. */
static bool call(struct vb_connection *connection)
{
    struct vb_handshake *handshake = &connection->handshake;
    unsigned slot = 0;

    while (slot < datagrams.send_slots && datagrams.routes[slot])
        slot++;
    if (slot == datagrams.send_slots)
        return false;
    int error = post_greeting(connection, slot);
    if (error)
        snprintf(handshake->hindrance, sizeof handshake->hindrance, "(sending to it: %s)", strerror(error));
    handshake->owes_answer = false;
    return true;
}

static bool is_for_us(const struct vb_greeting *greeting, size_t length)
{
    return length == sizeof(struct slot) && vb_handshake_admits(greeting->proof) &&
           greeting->terms.version == VB_WIRE_VERSION &&
           vb_process_equal((struct vb_process){greeting->to_job, greeting->to_rank}, vb_verbs.job->self);
}

static bool join(struct vb_connection *connection, const struct vb_greeting *greeting)
{
    struct vb_path paths[VB_ADAPTERS_MAX];

    for (unsigned i = 0; i < connection->lane_count; i++)
        paths[i] = vb_handshake_path(connection, i, greeting->queue_pairs[i]);
    connection->peer_marker.keys[1] = greeting->second_marker_key;
    return vb_handshake_join(connection, &greeting->terms, paths);
}

static void answer(const struct vb_greeting *greeting)
{
    struct vb_contact contact = {.process = {greeting->terms.job, greeting->terms.rank},
                                 .host = greeting->host,
                                 .secret = greeting->secret};
    struct vb_connection *connection = vb_directory_enter(&contact, &greeting->address, false);

    if (!vb_handshake_prepare(connection) ||
        (connection->stage == VB_STAGE_PREPARED && !join(connection, greeting)))
        return;
    bool ready = greeting->kind != VB_GREETING_HELLO && connection->stage == VB_STAGE_JOINED;
    if (greeting->kind != VB_GREETING_CONFIRM) {
        connection->handshake.owes_answer = true;
        vb_handshake_schedule(connection);
    }
    if (ready)
        vb_directory_advance(connection, VB_STAGE_READY);
}

static void take(const struct ibv_wc *completion)
{
    const struct vb_port *port = &vb_verbs.adapters[0].port;
    unsigned slot = (unsigned)completion->wr_id;
    struct vb_greeting *greeting = &datagrams.slots[slot].greeting;

    if (completion->status != IBV_WC_SUCCESS) {
        vb_describe_failure(VB_ERR_OTHER, "the handshake's queue pair on %s port %u has failed (%s)",
                            port->device, port->number, ibv_wc_status_str(completion->status));
        vb_directory_fail(NULL);
    }
    if (slot < datagrams.send_slots) {
        ibv_destroy_ah(datagrams.routes[slot]);
        datagrams.routes[slot] = NULL;
    } else if (completion->status == IBV_WC_SUCCESS) {
        greeting->host[sizeof greeting->host - 1] = '\0';
        if (is_for_us(greeting, completion->byte_len))
            answer(greeting);
        else
            vb_handshake_count_stray();
        post_receive(slot);
    }
}

/* The queue is armed again before it is emptied, so that no completion goes without an event. */
static void serve(void)
{
    struct ibv_cq *queue;
    struct ibv_wc completion;
    void *unused;

    while (ibv_get_cq_event(datagrams.channel, &queue, &unused) == 0)
        ibv_ack_cq_events(queue, 1);
    ibv_req_notify_cq(datagrams.completions, 0);
    while (ibv_poll_cq(datagrams.completions, 1, &completion) > 0)
        take(&completion);
}

const struct vb_connector vb_datagram_connector = {
    .open = open_datagrams, .close = close_datagrams, .serve = serve, .call = call};
