/* Every rank sends packets to every other, and writes and reads its memory, while the upper half of the ranks
 * are killed: one before it can answer a handshake, and the others at seeded instants. The first process
 * stands for the launcher. The survivors must lose nothing among themselves, and get back all that the dead
 * have held. */
#include <signal.h>

#include "bare.h"
#include "verbs/cm/cm.h"

enum { LONG = 300 * KiB, SHORT = 2 * KiB, ROUNDS_AFTERWARDS = 4, POISON = 0x55 };

/* A round is packets, a write with immediate data, and a read. The write waits for the peer's receipt of the
 * last. */
enum { PACKETS = 12, WRITE = PACKETS, READ, STEPS };
enum { DATA, RECEIPT };

static struct peer {
    struct vb_endpoint *endpoint;
    struct vb_rdma operation;
    bool is_posted, is_abandoned, owes_receipt;
    int steps, packets_in, writes_in, receipts_in, failures;
} peers[RANKS_MAX];

static char *memory;
static struct vb_mr *mr;

/* Each peer writes a part of this rank's memory, and another takes what is read from it. The last is the
 * source. */
static size_t written_by(int peer)
{
    return (size_t)peer * 2 * LONG;
}

static size_t read_from(int peer)
{
    return written_by(peer) + LONG;
}

static size_t length_of(int number, int longest)
{
    return 1 + (size_t)number * 104729 % (size_t)(number % 2 ? longest : 100);
}

static bool is_victim(int peer)
{
    return peer >= size / 2;
}

static struct peer *peer_of(const struct vb_endpoint *endpoint)
{
    return &peers[endpoint->process.rank];
}

static void on_packet(struct vb_endpoint *endpoint, const struct vb_packet *packet)
{
    struct peer *peer = peer_of(endpoint);

    CHECK_EQ(peer->failures, 0);
    if (packet->kind == RECEIPT) {
        peer->receipts_in++;
        return;
    }
    CHECK_EQ(packet->header.label, peer->packets_in);
    CHECK_EQ(packet->length, length_of(peer->packets_in++, SHORT));
    check_filled(packet->payload, packet->length, (int)endpoint->process.rank);
}

static void on_immediate(struct vb_endpoint *endpoint, uint32_t data)
{
    int from = (int)endpoint->process.rank;

    CHECK_EQ(peers[from].failures, 0);
    CHECK_EQ(data, ++peers[from].writes_in);
    check_filled(memory + written_by(from), length_of((int)data, LONG), from);
    memset(memory + written_by(from), POISON, LONG);
    peers[from].owes_receipt = true;
}

static void on_done(struct vb_rdma *operation, vb_status status)
{
    struct peer *peer = vb_container_of(operation, struct peer, operation);

    CHECK(status == VB_OK || (status == VB_ERR_PEER_FAILED && peer->failures == 1));
    if (operation->action == VB_RDMA_READ) {
        if (status == VB_OK)
            check_filled(operation->local, operation->length, (int)(peer - peers));
        memset(operation->local, POISON, LONG);
    }
    peer->is_posted = false;
}

/* As the core's policy does, it waits for the launcher's word. */
static void on_failure(struct vb_endpoint *endpoint, const char *cause)
{
    int dead = (int)endpoint->process.rank;

    CHECK_THAT(is_victim(dead), "%s", cause);
    CHECK_EQ(peers[dead].failures++, 0);
    while (!shared->ranks[dead].was_killed)
        idle();
    memset(memory + written_by(dead), POISON, LONG);
}

static bool post(int to, enum vb_rdma_action action, int round)
{
    struct peer *peer = &peers[to];
    bool writes = action == VB_RDMA_WRITE;

    if (peer->is_posted || (writes && peer->receipts_in < round))
        return false;
    peer->operation = (struct vb_rdma){.action = action,
                                       .immediate = writes ? (uint32_t)round + 1 : 0,
                                       .local = memory + (writes ? written_by(size) : read_from(to)),
                                       .mr = mr,
                                       .remote = shared->ranks[to].remote,
                                       .length = length_of(round + 1, LONG),
                                       .done = on_done};
    peer->operation.remote.address += written_by(writes ? rank : size);
    enum vb_outcome outcome = verbs->rdma->post(peer->endpoint, &peer->operation);
    peer->is_posted = outcome == VB_POSTED;
    return outcome != VB_AGAIN;
}

static bool take_step(int to)
{
    int round = peers[to].steps / STEPS, step = peers[to].steps % STEPS, number = round * PACKETS + step;

    if (step >= WRITE)
        return post(to, step == WRITE ? VB_RDMA_WRITE : VB_RDMA_READ, round);
    return verbs->send(peers[to].endpoint, (struct vb_header){.label = (uint64_t)number}, DATA,
                       memory + written_by(size), length_of(number, SHORT)) == VB_DONE;
}

static void serve(bool takes_steps)
{
    FOR (other, size) {
        struct peer *peer = &peers[other];

        if (shared->ranks[other].was_killed && !peer->is_abandoned) {
            verbs->abandon(own_interface, peer->endpoint->process);
            peer->is_abandoned = true;
            CHECK_EQ(peer->failures, 1);
        }
        if (peer->owes_receipt)
            peer->owes_receipt =
                verbs->send(peer->endpoint, (struct vb_header){0}, RECEIPT, NULL, 0) != VB_DONE;
        for (; takes_steps && other != rank && take_step(other); peer->steps++)
            CHECK(!peer->is_abandoned);
    }
    progress();
}

static void serve_without_steps(void)
{
    serve(false);
}

static void die_at_a_seeded_instant(void)
{
    struct random random = random_stream(1 + (uint64_t)rank);
    int64_t nanoseconds = (1 + random_below(&random, 1000 << random_below(&random, 8))) * INT64_C(1000) *
                          (int64_t)test_setting("TEST_SLOWDOWN", 1);
    struct itimerspec when = {.it_value = {nanoseconds / 1000000000, nanoseconds % 1000000000}};
    timer_t timer;

    CHECK_OK(timer_create(CLOCK_MONOTONIC,
                          &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL}, &timer));
    CHECK_OK(timer_settime(timer, 0, &when, NULL));
}

static void begin(void)
{
    size_t length = written_by(size) + LONG;

    job.outlives_ranks = true;
    shared->expects_kills = true;
    upcalls.deliver = on_packet;
    upcalls.immediate = on_immediate;
    upcalls.failed = on_failure;
    memory = memset(map_pages(length), POISON, length);
    fill(memory + written_by(size), LONG, rank);
    open_transport();
    mr = verbs->rdma->register_memory(device, memory, length,
                                      VB_ACCESS_LOCAL_WRITE | VB_ACCESS_REMOTE_READ | VB_ACCESS_REMOTE_WRITE);
    CHECK(mr);
    shared->ranks[rank].remote = verbs->rdma->locate(mr, memory);
    barrier_with(idle);
    if (rank == size - 1)
        raise(SIGKILL);
    if (is_victim(rank))
        die_at_a_seeded_instant();
    FOR (other, size)
        peers[other].endpoint = other == rank ? NULL : endpoint_of(other);
}

static void survivors_barrier(void (*wait)(void))
{
    static int barriers;

    barriers++;
    shared->finished[0]++;
    while (shared->finished[0] < barriers * (size / 2))
        wait();
}

/* The endpoint can be freed, and a new one for the same process fails without a handshake. */
static void check_abandoned(int dead)
{
    struct peer *peer = &peers[dead];

    CHECK(verbs->has_left(peer->endpoint) && verbs->has_delivered(peer->endpoint));
    AWAIT(!peer->is_posted && verbs->disconnect(peer->endpoint));
    for (size_t i = 0; i < (size_t)2 * LONG; i++)
        CHECK_THAT(memory[written_by(dead) + i] == POISON, "byte %zu of rank %d landed after its failure", i,
                   dead);
    peer->failures = 0;
    peer->endpoint = endpoint_of(dead);
    verbs->poll(own_interface);
    CHECK_EQ(peer->failures, 1);
    CHECK(!vb_cm_connection_of(vb_verbs_endpoint_of(peer->endpoint))->is_wanted);
}

static bool is_settled(void)
{
    FOR (other, size / 2)
        if (peers[other].is_posted || peers[other].owes_receipt)
            return false;
    return verbs->drained(own_interface);
}

static void survivors_go_on(void)
{
    begin();
    for (int victim = size / 2; victim < size; victim++)
        while (!peers[victim].is_abandoned)
            serve(true);
    FOR (other, size / 2)
        for (int goal = peers[other].steps + ROUNDS_AFTERWARDS * STEPS;
             other != rank && peers[other].steps < goal;)
            serve(true);
    for (int i = 0; i < 2; i++) {
        while (!is_settled())
            serve(false);
        survivors_barrier(serve_without_steps);
    }
    for (int victim = size / 2; victim < size; victim++)
        check_abandoned(victim);
    AWAIT(free_send_buffers() == vb_verbs_interface_of(own_interface)->budget.send_buffers);
    CHECK((int)counters.verbs_rings < size / 2);
    survivors_barrier(serve_without_steps);
    verbs->rdma->release_memory(device, mr);
    close_transport();
}

TEST_MAIN_WITH(fork_ranks(6), NULL, 0, CASE(survivors_go_on))
