/* The TCP transport between real processes, on loopback. Each test is rank 0 and forks its peers. */
#include <criterion/criterion.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/message.h"
#include "base/settings.h"
#include "base/socket/address.h"
#include "tcp/tcp.h"
#include "tcp/wire.h"

enum { RANKS_MAX = 6 };

static const struct vb_transport *const tcp = &vb_tcp_transport;
static struct vb_job job = {.self.job = 77, .size = RANKS_MAX};
static struct vb_device *device;
static struct vb_interface *own;
static bool survives_failure;
static unsigned failures;
static unsigned received[RANKS_MAX], wrong;
static struct vb_endpoint *last_sender;
static int messages[2]; /* a pipe from the peers' standard error */

static struct {
    struct vb_listen_address addresses[RANKS_MAX];
    atomic_bool open[RANKS_MAX];
} * shared;

static size_t length_of(unsigned number)
{
    uint32_t mixed = number * 0x9e3779b1U;

    return number % 7 == 6 ? VB_TCP_PAYLOAD_MAX : (mixed >> 8) % (number % 3 ? 100 : VB_TCP_PAYLOAD_MAX);
}

static void deliver(struct vb_endpoint *endpoint, const struct vb_packet *packet)
{
    uint32_t source = endpoint->process.rank;
    unsigned number = received[source]++;

    last_sender = endpoint;
    wrong += packet->header.context != source || packet->header.label != number ||
             packet->kind != number % VB_PACKET_KINDS || packet->length != length_of(number) ||
             (uintptr_t)packet->payload % 8;
    for (size_t i = 0; i < packet->length; i++)
        wrong += ((const uint8_t *)packet->payload)[i] != (uint8_t)(i + (i >> 8) + number);
}

static bool is_needed(VB_UNUSED struct vb_endpoint *endpoint)
{
    return true;
}

static void failed(VB_UNUSED struct vb_endpoint *endpoint, const char *cause)
{
    if (!survives_failure)
        vb_fatal("%s", cause);
    failures++;
}

static void close_transport(void)
{
    tcp->close_interface(own);
    tcp->close_device(device);
}

static void open_as(uint32_t rank)
{
    static const struct vb_upcalls upcalls = {.deliver = deliver, .is_needed = is_needed, .failed = failed};
    size_t length;

    job.self.rank = rank;
    snprintf(job.host, sizeof job.host, "host%u", rank);
    memset(job.secret, (int)rank + 1, sizeof job.secret);
    if (tcp->open_device(&job, &device) != VB_OK ||
        tcp->open_interface(&(struct vb_interface){.transport = tcp, .device = device, .upcalls = &upcalls},
                            &shared->addresses[rank], &length, &own) != VB_OK)
        vb_fatal("%s", vb_failure_text());
    shared->open[rank] = true;
}

static struct vb_listen_address *address_of(uint32_t rank)
{
    while (!shared->open[rank])
        usleep(1000);
    return &shared->addresses[rank];
}

static struct vb_endpoint *connect_with(uint32_t rank, int secret_byte)
{
    uint8_t secret[VB_SECRET_BYTES];
    char host[16];
    struct vb_connect_params params = {
        {77, rank}, host, false, secret, address_of(rank), sizeof *address_of(rank)};
    struct vb_endpoint *endpoint;

    snprintf(host, sizeof host, "host%u", rank);
    memset(secret, secret_byte, sizeof secret);
    if (tcp->connect(own, &params, &endpoint) != VB_OK)
        vb_fatal("%s", vb_failure_text());
    return endpoint;
}

static struct vb_endpoint *connect_to(uint32_t rank)
{
    return connect_with(rank, (int)rank + 1);
}

static void progress(void)
{
    if (tcp->poll(own) == 0)
        usleep(100);
}

static void progress_for(unsigned milliseconds)
{
    for (uint64_t end = vb_nanoseconds() + (uint64_t)milliseconds * VB_MILLISECOND; vb_nanoseconds() < end;)
        progress();
}

static void send_packet(struct vb_endpoint *endpoint, unsigned number)
{
    static uint8_t payload[VB_TCP_PAYLOAD_MAX];
    struct vb_header header = {job.self.rank, number};
    size_t length = length_of(number);
    uint8_t *place = payload;

    while (number % 2 && !(place = tcp->reserve(endpoint, length)))
        progress();
    for (size_t i = 0; i < length; i++)
        place[i] = (uint8_t)(i + (i >> 8) + number);
    if (number % 2)
        tcp->commit(endpoint, header, number % VB_PACKET_KINDS, length);
    else
        while (tcp->send(endpoint, header, number % VB_PACKET_KINDS, payload, length) == VB_AGAIN)
            progress();
}

static void send_packets(struct vb_endpoint *endpoint, unsigned count)
{
    for (unsigned number = 0; number < count; number++)
        send_packet(endpoint, number);
}

static void await(uint32_t source, unsigned count)
{
    while (received[source] < count)
        progress();
}

static void leave(void)
{
    while (!tcp->drained(own))
        progress();
    close_transport();
}

static pid_t start(uint32_t rank, void (*body)(void))
{
    pid_t child = fork();

    cr_assert_geq(child, 0);
    if (child > 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(messages[1], STDERR_FILENO);
    open_as(rank);
    body();
    leave();
    _exit(wrong ? 3 : 0);
}

static void expect_success(pid_t child)
{
    int status;

    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert_eq(status, 0);
}

static void expect_failure(pid_t child, const char *words)
{
    char said[1024] = "";
    int status;

    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert(WIFEXITED(status) && WEXITSTATUS(status) != 0);
    cr_assert_gt(read(messages[0], said, sizeof said - 1), 0);
    cr_assert(strstr(said, words), "it said: %s", said);
}

static void set_up(void)
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cr_assert_eq(pipe(messages), 0);
    vb_settings.tcp_interfaces = "lo";
    vb_settings.tcp_timeout = 20;
}

TestSuite(tcp, .init = set_up, .timeout = 60);

static void exchange_with_all(void)
{
    for (unsigned number = 0; number < 60; number++)
        for (uint32_t peer = 0; peer < RANKS_MAX; peer++)
            if (peer != job.self.rank)
                send_packet(connect_to(peer), number);
    for (uint32_t peer = 0; peer < RANKS_MAX; peer++)
        await(peer, peer == job.self.rank ? 0 : 60);
}

Test(tcp, all_dial_at_once_and_leave_as_they_finish)
{
    pid_t children[RANKS_MAX];

    for (uint32_t rank = 0; rank < RANKS_MAX; rank++)
        children[rank] = start(rank, exchange_with_all);
    for (uint32_t rank = 0; rank < RANKS_MAX; rank++)
        expect_success(children[rank]);
}

static void sleep_then_reply(void)
{
    usleep(2500 * 1000);
    await(0, 400);
    send_packets(last_sender, 5);
}

Test(tcp, a_peer_that_computes_is_not_timed_out_and_can_reply_without_the_address)
{
    vb_settings.tcp_timeout = 1;
    pid_t peer = start(1, sleep_then_reply);

    open_as(0);
    send_packets(connect_to(1), 400);
    await(1, 5);
    cr_assert_eq(wrong, 0);
    expect_success(peer);
    leave();
}

static void receive_one(void)
{
    await(0, 1);
}

static void send_one(void)
{
    send_packets(connect_to(0), 1);
}

Test(tcp, sending_to_a_peer_that_has_left_is_no_fault)
{
    pid_t peer = start(1, send_one);

    open_as(0);
    expect_success(peer);
    await(1, 1);
    send_packets(connect_to(1), 100);
    progress_for(20);
    cr_assert(tcp->drained(own));
    close_transport();
}

static void die_after_one(void)
{
    receive_one();
    _exit(0);
}

static void send_one_and_wait(void)
{
    send_packets(connect_to(1), 1);
    await(1, 1);
}

Test(tcp, a_dead_peer_is_named)
{
    start(1, die_after_one);
    expect_failure(start(0, send_one_and_wait), "rank 1 on host1 (127.0.0.1): that process ended");
}

static void stop(void)
{
    raise(SIGSTOP);
}

Test(tcp, a_silent_listener_is_timed_out)
{
    vb_settings.tcp_timeout = 1;
    cr_assert_gt(waitpid(start(1, stop), NULL, WUNTRACED), 0);
    expect_failure(start(0, send_one_and_wait), "connected, but not answered");
}

static int open_socket_to(uint32_t rank)
{
    const struct vb_ip_port *listener = address_of(rank)->listeners.items;
    union vb_sockaddr address = vb_sockaddr(&listener->ip, listener->port);
    int client = socket(address.any.sa_family, SOCK_STREAM, 0);

    cr_assert_eq(connect(client, &address.any, sizeof address), 0);
    return client;
}

static void expect_hang_up(int client)
{
    char byte;

    cr_assert_leq(recv(client, &byte, 1, 0), 0);
    close(client);
}

Test(tcp, strays_are_dropped_and_do_not_crowd_out_peers)
{
    pid_t peer = start(1, receive_one);
    int stray = open_socket_to(1), first_silent = open_socket_to(1);
    const char request[] = "GET / HTTP/1.0\r\n\r\n";

    cr_assert_gt(send(stray, request, sizeof request, 0), 0);
    expect_hang_up(stray);
    for (int i = 0; i < 300; i++)
        open_socket_to(1);
    expect_hang_up(first_silent);

    open_as(0);
    send_packets(connect_to(1), 1);
    expect_success(peer);
    leave();
}

/* Makes the handshake with rank 0 by hand, and sends it the first packet of rank 2, which is empty. */
static int send_as_rank_2(int secret_byte, uint32_t epoch)
{
    struct {
        struct vb_tcp_identity identity;
        struct vb_tcp_frame frame;
    } message = {.identity = {.job = 77, .rank = 2, .epoch = epoch}, .frame.header.context = 2};
    uint64_t request[] = {VB_TCP_PROTOCOL, address_of(0)->request_token}, reply;
    int socket = open_socket_to(0);

    memset(message.identity.secret, secret_byte, sizeof message.identity.secret);
    cr_assert_eq(send(socket, request, sizeof request, 0), sizeof request);
    cr_assert_eq(recv(socket, &reply, sizeof reply, MSG_WAITALL), sizeof reply);
    cr_assert_eq(send(socket, &message, sizeof message, 0), sizeof message);
    return socket;
}

Test(tcp, the_address_without_the_secret_gets_nothing_delivered)
{
    open_as(0);
    expect_hang_up(send_as_rank_2(0, 1));
    progress_for(20);
    cr_assert_eq(received[2], 0);
    close_transport();
}

static void progress_until_hang_up(int client)
{
    char byte;

    while (recv(client, &byte, 1, MSG_DONTWAIT) < 0 && errno == EAGAIN)
        progress();
    expect_hang_up(client);
}

Test(tcp, a_channel_of_an_old_epoch_is_closed_unread)
{
    open_as(0);
    send_as_rank_2(1, 5);
    await(2, 1);
    progress_until_hang_up(send_as_rank_2(1, 5));
    cr_assert_eq(received[2], 1);
    send_as_rank_2(1, 6);
    await(2, 2);
    close_transport();
}

Test(tcp, a_failed_endpoint_is_reported_once_and_then_carries_nothing)
{
    survives_failure = true;
    open_as(0);
    int first = send_as_rank_2(1, 1);
    await(2, 1);
    int second = send_as_rank_2(1, 2);
    await(2, 2);
    close(first);
    progress_until_hang_up(second);
    progress_until_hang_up(send_as_rank_2(1, 3));
    cr_assert(failures == 1 && received[2] == 2);
    cr_assert_eq(tcp->send(last_sender, (struct vb_header){0}, 0, NULL, 0), VB_AGAIN);
    cr_assert_null(tcp->reserve(last_sender, 0));
    cr_assert(tcp->drained(own));
    close_transport();
}

static void abandon(uint32_t rank)
{
    tcp->abandon(own, (struct vb_process){77, rank});
}

static void kill_and_reap(pid_t child)
{
    kill(child, SIGKILL);
    cr_assert_eq(waitpid(child, NULL, 0), child);
}

static void receive_one_and_stop(void)
{
    receive_one();
    stop();
}

/* A stopped process stands for one on a dead node: it neither reads nor hangs up. */
Test(tcp, nothing_waits_for_an_abandoned_peer)
{
    static const char payload[VB_TCP_PAYLOAD_MAX];
    pid_t full = start(1, receive_one_and_stop), dialed = start(2, stop);

    survives_failure = true;
    open_as(0);
    struct vb_endpoint *endpoints[] = {connect_to(1), connect_to(2)};
    send_packets(endpoints[0], 1);
    cr_assert(waitpid(full, NULL, WUNTRACED) > 0 && waitpid(dialed, NULL, WUNTRACED) > 0);
    for (size_t i = 0; i < vb_length_of(endpoints); i++)
        while (tcp->send(endpoints[i], (struct vb_header){0}, 0, payload, sizeof payload) == VB_DONE)
            continue;
    cr_assert_not(tcp->drained(own));
    abandon(1), abandon(2), abandon(2), abandon(3);
    cr_assert(failures == 2 && tcp->drained(own));
    for (size_t i = 0; i < vb_length_of(endpoints); i++)
        cr_assert(!tcp->reserve(endpoints[i], 0) && tcp->has_left(endpoints[i]) &&
                  tcp->has_delivered(endpoints[i]) && tcp->disconnect(endpoints[i]));
    cr_assert_null(tcp->reserve(connect_to(2), 0));
    cr_assert_eq(failures, 3);
    close_transport();
    kill_and_reap(full), kill_and_reap(dialed);
}

Test(tcp, a_connection_from_an_abandoned_process_is_closed_unread)
{
    open_as(0);
    abandon(2);
    progress_until_hang_up(send_as_rank_2(1, 1));
    cr_assert_eq(received[2], 0);
    close_transport();
}

static void send_for_ever(void)
{
    send_packets(connect_to(0), UINT32_MAX);
}

Test(tcp, a_survivor_loses_nothing_while_others_are_killed_at_random)
{
    pid_t children[RANKS_MAX];
    unsigned seed = 1;

    survives_failure = true;
    for (uint32_t rank = 1; rank < RANKS_MAX; rank++)
        children[rank] = start(rank, send_for_ever);
    open_as(0);
    for (uint32_t rank = RANKS_MAX - 1; rank > 1; rank--) {
        progress_for((unsigned)rand_r(&seed) % 8);
        kill_and_reap(children[rank]);
        progress_for((unsigned)rand_r(&seed) % 2);
        abandon(rank);
        unsigned last = received[rank];
        await(1, received[1] + 20);
        cr_assert(received[rank] == last && wrong == 0);
    }
    unsigned before = failures;
    abandon(1);
    cr_assert(failures == before + 1 && failures < RANKS_MAX);
    kill_and_reap(children[1]);
    close_transport();
}

static struct vb_ip_interface interface(const char *ip, unsigned prefix)
{
    struct vb_ip_interface made = {.prefix = 96 + prefix};

    cr_assert(vb_ip_parse(ip, &made.ip));
    return made;
}

Test(tcp, candidates_prefer_a_shared_subnet_and_skip_this_machines_own_addresses)
{
    struct vb_ip_interface ours[] = {interface("172.17.0.1", 16), interface("10.1.0.1", 20)};
    const char *theirs[] = {"127.0.0.2", "172.17.0.1", "10.1.16.2", "10.1.15.2"};
    struct vb_network_stack self = {1, 1};
    struct vb_listen_address peer = {.stack = {1, 2}, .listeners.count = 4};

    for (uint16_t i = 0; i < 4; i++)
        peer.listeners.items[i] = (struct vb_ip_port){interface(theirs[i], 0).ip, i, i == 0};
    struct vb_ip_ports candidates =
        vb_listen_address_candidates(&peer, &(struct vb_ip_interfaces){ours, 2}, self);
    cr_assert(candidates.count == 2 && candidates.items[0].port == 3 && candidates.items[1].port == 2);

    peer.stack = self;
    candidates = vb_listen_address_candidates(&peer, &(struct vb_ip_interfaces){ours, 2}, self);
    cr_assert(candidates.count == 1 && candidates.items[0].loopback);
}

Test(tcp, the_choice_of_interfaces_is_checked)
{
    const char *refused[][2] = {{"no-such*", "matches no interface"}, {"lo,10.0.0.0/33", "not a subnet"}};
    struct vb_ip_interfaces found;

    for (size_t i = 0; i < vb_length_of(refused); i++) {
        vb_settings.tcp_interfaces = refused[i][0];
        cr_assert_eq(vb_ip_interfaces_list(&found), VB_ERR_ARGUMENT);
        cr_assert(strstr(vb_failure_text(), refused[i][1]));
    }
    vb_settings.tcp_interfaces = " no-such , 127.0.0.0/9";
    cr_assert_eq(vb_ip_interfaces_list(&found), VB_OK);
    cr_assert(found.items[0].loopback);
    for (size_t i = 1; i < found.count; i++)
        cr_assert_lt(found.items[i].preference, 0);
    free(found.items);
}
