/* Writers that are killed, at chosen and at random instants. Each test is the reader, rank 0, and forks them.
 */
#include <criterion/criterion.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/settings.h"
#include "shm/endpoint.h"

enum { RANKS_MAX = 2048, LAP = 3 * VB_RING_CELLS };

static const struct vb_transport *const shm = &vb_shm_transport;
static struct vb_job job = {.self.job = 5, .size = RANKS_MAX, .local_size = 8, .outlives_ranks = true};
static struct vb_counters counters;
static struct vb_interface *own, *reader;
static struct vb_segment_name own_address, reader_address;
static struct vb_endpoint *to_reader; /* in a writer */
static unsigned sent, wrong, ranks = 1;
static char cause[1024];
static bool only_short;

static struct {
    pid_t pid;
    unsigned received, failures;
    bool is_abandoned;
    struct vb_endpoint *endpoint;
} writers[RANKS_MAX];

static size_t length_of(uint32_t rank, unsigned number)
{
    uint32_t mixed = (number + 977 * rank) * 0x9e3779b1U >> 8;

    return mixed % (only_short ? VB_RING_INLINE : number % 8 == 7 ? VB_RING_PAYLOAD_MAX : 300);
}

static void deliver(struct vb_endpoint *endpoint, const struct vb_packet *packet)
{
    uint32_t rank = endpoint->process.rank;
    unsigned number = writers[rank].received++;
    const uint8_t *bytes = packet->payload;

    writers[rank].endpoint = endpoint;
    wrong += writers[rank].is_abandoned || packet->header.context != rank || packet->header.label != number ||
             packet->length != length_of(rank, number) ||
             (packet->length && (bytes[0] != (uint8_t)(rank + 7 * number) ||
                                 memcmp(bytes, bytes + 1, packet->length - 1) != 0));
}

static bool is_needed(VB_UNUSED struct vb_endpoint *endpoint)
{
    return true;
}

static void failed(struct vb_endpoint *endpoint, const char *why)
{
    writers[endpoint->process.rank].failures++;
    snprintf(cause, sizeof cause, "%s", why);
}

static void open_as(uint32_t rank)
{
    static const struct vb_upcalls upcalls = {.deliver = deliver, .is_needed = is_needed, .failed = failed};
    struct vb_interface base = {shm, .upcalls = &upcalls, .counters = &counters};
    size_t length;

    job.self.rank = rank;
    if (shm->open_device(&job, &base.device) != VB_OK ||
        shm->open_interface(&base, &own_address, &length, &own) != VB_OK)
        abort();
}

static void open_reader(int64_t rings)
{
    vb_settings.shm_rings = rings;
    open_as(0);
    reader = own;
    reader_address = own_address;
}

static struct vb_endpoint *connect_to(uint32_t rank, const struct vb_segment_name *address)
{
    struct vb_connect_params params = {{job.self.job, rank}, .same_node = true, .address = address};
    struct vb_endpoint *endpoint;

    shm->connect(own, &params, &endpoint);
    return endpoint;
}

static uint32_t start(void (*body)(void))
{
    uint32_t rank = ranks++;

    cr_assert_lt(rank, RANKS_MAX);
    if ((writers[rank].pid = fork()) != 0)
        return rank;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    open_as(rank);
    to_reader = connect_to(0, &reader_address);
    body();
    _exit(0);
}

static void *reserve(size_t length)
{
    void *place;

    while (!(place = shm->reserve(to_reader, length)))
        usleep(50);
    return place;
}

static void fill_and_commit(void *place)
{
    size_t length = length_of(job.self.rank, sent);

    memset(place, (uint8_t)(job.self.rank + 7 * sent), length);
    shm->commit(to_reader, (struct vb_header){job.self.rank, sent++}, 0, length);
}

static void send_next(void)
{
    fill_and_commit(reserve(length_of(job.self.rank, sent)));
}

static void send_a_lap(void)
{
    while (sent < LAP)
        send_next();
}

static void send_for_ever(void)
{
    for (;;)
        send_next();
}

static int await_stop(uint32_t rank)
{
    int status;

    cr_assert_eq(waitpid(writers[rank].pid, &status, WUNTRACED), writers[rank].pid);
    return status;
}

static uint32_t start_until_stopped(void (*body)(void))
{
    uint32_t rank = start(body);

    cr_assert(WIFSTOPPED(await_stop(rank)));
    return rank;
}

static void kill_writer(uint32_t rank)
{
    kill(writers[rank].pid, SIGKILL);
    cr_assert_eq(waitpid(writers[rank].pid, NULL, 0), writers[rank].pid);
}

static void abandon(uint32_t rank)
{
    shm->abandon(reader, (struct vb_process){job.self.job, rank});
    writers[rank].is_abandoned = true;
    cr_assert(writers[rank].failures == 1 || (!writers[rank].failures && !writers[rank].received));
}

static void poll_until_idle(void)
{
    while (shm->poll(reader) > 0)
        continue;
}

static void await_packets(uint32_t rank, unsigned count)
{
    uint64_t deadline = vb_nanoseconds() + 20 * (uint64_t)VB_SECOND;

    while (writers[rank].received < count && vb_nanoseconds() < deadline)
        if (shm->poll(reader) == 0)
            usleep(50);
    cr_assert(writers[rank].received >= count && wrong == 0 && writers[rank].failures == 0,
              "rank %u: %u received, %u wrong", rank, writers[rank].received, wrong);
}

/* The reader has nothing left to do in a poll, and knows where the next payload will be. */
static void expect_recovered(void)
{
    const struct vb_shm_interface *interface = vb_shm_interface(reader);

    poll_until_idle();
    struct vb_ring_position reserved = atomic_load(&interface->shared.ring->reserved);
    cr_assert(!interface->is_recovering && interface->shared.next.cell == reserved.cell &&
              interface->shared.next.data == reserved.data && wrong == 0);
}

static void tear_down(void)
{
    struct vb_device *device = reader->device;

    shm->close_interface(reader);
    shm->close_device(device);
}

TestSuite(shm_deaths, .fini = tear_down, .timeout = 120);

static void stop_in_a_long_reservation(void)
{
    memset(reserve(VB_RING_PAYLOAD_MAX - 100 * job.self.rank), 0xee, 100);
    raise(SIGSTOP);
}

static void stop_in_the_eighth_packet(void)
{
    while (sent < 7)
        send_next();
    void *place = reserve(length_of(job.self.rank, sent));
    raise(SIGSTOP);
    fill_and_commit(place);
    send_a_lap();
}

Test(shm_deaths, the_cells_of_the_dead_are_skipped_but_not_that_of_a_stopped_writer)
{
    open_reader(0);
    uint32_t first = start_until_stopped(stop_in_a_long_reservation);
    uint32_t second = start_until_stopped(stop_in_a_long_reservation);
    uint32_t slow = start_until_stopped(stop_in_the_eighth_packet);
    uint32_t third = start_until_stopped(stop_in_a_long_reservation);
    uint32_t last = start(send_a_lap);

    kill_writer(first), kill_writer(second), kill_writer(third);
    abandon(third), abandon(first);
    poll_until_idle();
    cr_assert_eq(writers[slow].received, 0);
    abandon(second);
    poll_until_idle();
    cr_assert(writers[slow].received == 7 && writers[last].received == 0);
    kill(writers[slow].pid, SIGCONT);
    await_packets(slow, LAP), await_packets(last, LAP);
    expect_recovered();
}

Test(shm_deaths, the_data_area_is_freed_though_only_short_packets_follow)
{
    only_short = true;
    open_reader(0);
    for (unsigned round = 0; round < 2 * VB_RECEIVE_SEGMENT_SHARED_DATA / VB_RING_PAYLOAD_MAX; round++) {
        uint32_t victim = start_until_stopped(stop_in_a_long_reservation), survivor = start(send_next);

        kill_writer(victim);
        await_stop(survivor);
        abandon(victim);
        await_packets(survivor, 1);
        expect_recovered();
    }
}

static void send_two_under_ptrace(void)
{
    vb_shm_attach(vb_shm_endpoint(to_reader));
    if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
        return;
    raise(SIGSTOP);
    send_next(), send_next();
    raise(SIGSTOP);
}

/* Returns how many instructions the writer has run, which is less than `limit` if it has sent everything. */
static unsigned kill_after_instructions(unsigned limit)
{
    uint32_t victim = start(send_two_under_ptrace);
    unsigned count = 0;

    if (!WIFSTOPPED(await_stop(victim)))
        cr_skip_test("this system has no ptrace");
    for (; count < limit; count++)
        if (ptrace(PTRACE_SINGLESTEP, writers[victim].pid, NULL, NULL) != 0 ||
            WSTOPSIG(await_stop(victim)) != SIGTRAP)
            break;
    kill_writer(victim);
    if (limit % 2) /* otherwise the reader has never heard of it */
        poll_until_idle();
    abandon(victim);
    expect_recovered();
    return count;
}

/* The first packet takes a writer through CONNECT and, if there is a dedicated ring, SWITCH_RING. */
static void kill_at_each_instruction(int64_t rings)
{
    const char *full = getenv("TEST_FULL");

    job.local_size = 2; /* so that a ring is taken at once */
    open_reader(rings);
    unsigned total = kill_after_instructions(UINT32_MAX), stride = (total / (full ? 1500 : 40)) | 1;
    for (unsigned limit = 0; limit < total && ranks < RANKS_MAX - 1; limit += stride)
        kill_after_instructions(limit);
    uint64_t rings_before = counters.shm_rings;
    await_packets(start(send_a_lap), LAP);
    cr_assert_eq(counters.shm_rings - rings_before, (uint64_t)rings);
}

Test(shm_deaths, a_writer_of_the_shared_ring_may_die_at_any_instruction)
{
    kill_at_each_instruction(0);
}

Test(shm_deaths, a_writer_that_takes_a_ring_may_die_at_any_instruction)
{
    kill_at_each_instruction(1);
}

Test(shm_deaths, survivors_of_random_kills_lose_nothing_and_inherit_the_rings)
{
    uint32_t live[5];
    unsigned seed = 1;

    open_reader(2);
    for (size_t i = 0; i < vb_length_of(live); i++)
        live[i] = start(send_for_ever);
    for (unsigned round = 0; round < 20; round++) {
        size_t first = (size_t)rand_r(&seed) % vb_length_of(live), count = 1 + (size_t)rand_r(&seed) % 3;

        for (uint64_t end = vb_nanoseconds() + (uint64_t)rand_r(&seed) % VB_MILLISECOND;
             vb_nanoseconds() < end;)
            shm->poll(reader);
        for (size_t i = first; i < first + count; i++)
            kill_writer(live[i % vb_length_of(live)]);
        for (size_t i = first; i < first + count; i++) {
            abandon(live[i % vb_length_of(live)]);
            shm->poll(reader);
            live[i % vb_length_of(live)] = start(send_for_ever);
        }
        uint32_t some = live[(size_t)rand_r(&seed) % vb_length_of(live)];
        await_packets(some, writers[some].received + 50);
    }
    cr_assert_gt(counters.shm_rings, 2);
    for (size_t i = 0; i < vb_length_of(live); i++)
        kill_writer(live[i]), abandon(live[i]);
    expect_recovered();
    cr_assert_eq(vb_shm_interface(reader)->ring_owner_count, 0);
}

static char target[2 * IOV_MAX];
static pid_t *twin;

/* The twin has all of the writer's addresses, and its token. */
static void send_one_and_fork_a_twin(void)
{
    pid_t child = fork();

    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        pause();
    }
    *twin = child;
    send_next();
    pause();
}

Test(shm_deaths, cma_does_not_reach_a_process_that_has_the_peers_id)
{
    static struct iovec runs[IOV_MAX];
    char packed[IOV_MAX], seen[sizeof target];

    twin = mmap(NULL, sizeof *twin, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    job.outlives_ranks = false; /* or the writer would inherit a guard page that it does not have */
    open_reader(1);
    job.outlives_ranks = true;
    uint32_t rank = start(send_one_and_fork_a_twin);
    await_packets(rank, 1);
    struct vb_endpoint *endpoint = writers[rank].endpoint;
    if (!shm->cma->is_allowed(endpoint))
        cr_skip_test("this system has no CMA");
    for (size_t i = 0; i < IOV_MAX; i++)
        runs[i] = (struct iovec){target + 2 * i, 1}, packed[i] = (char)(i | 1);
    cr_assert(shm->cma->copy_runs(endpoint, true, packed, runs, IOV_MAX));
    cr_assert(shm->cma->copy(endpoint, false, seen, (uintptr_t)target, sizeof seen));
    for (size_t i = 0; i < sizeof seen; i++)
        wrong += seen[i] != (i % 2 ? 0 : packed[i / 2]);
    cr_assert_eq(wrong, 0);

    ((struct vb_receive_segment *)vb_shm_endpoint(endpoint)->segment.base)->pid = *twin;
    cr_assert_not(shm->cma->copy(endpoint, true, "x", (uintptr_t)target, 1));
    cr_assert(writers[rank].failures == 1 && strstr(cause, "That rank has ended"), "%s", cause);
    cr_assert_eq(process_vm_readv(*twin, &(struct iovec){seen, 1}, 1, runs, 1, 0), 1);
    cr_assert_eq(seen[0], 0);
    kill_writer(rank);
}

static void send_one_and_stop(void)
{
    send_next();
    raise(SIGSTOP);
}

Test(shm_deaths, an_abandoned_endpoint_carries_nothing_and_can_be_freed)
{
    open_reader(1);
    uint32_t rank = start_until_stopped(send_one_and_stop);
    await_packets(rank, 1);
    struct vb_endpoint *endpoint = writers[rank].endpoint;
    cr_assert_eq(shm->send(endpoint, (struct vb_header){0}, 0, NULL, 0), VB_DONE);
    _Atomic uint64_t *counter = shm->cma->counters(endpoint, true);
    struct vb_segment_name address = vb_shm_endpoint(endpoint)->segment.name;
    *counter = 42;
    kill_writer(rank);
    abandon(rank), abandon(rank);
    cr_assert_eq(*counter, 42);
    cr_assert_eq(shm->send(endpoint, (struct vb_header){0}, 0, NULL, 0), VB_AGAIN);
    cr_assert(shm->has_left(endpoint) && shm->has_delivered(endpoint) && shm->disconnect(endpoint));

    cr_assert_null(shm->reserve(connect_to(rank, &address), 0));
    cr_assert(writers[rank].failures == 2 && strstr(cause, "has ended"), "%s", cause);
}

/* A process that cannot be dumped makes System V segments, whose users the kernel counts. */
Test(shm_deaths, the_segment_of_an_abandoned_peer_is_freed)
{
    struct shmid_ds status;

    prctl(PR_SET_DUMPABLE, 0);
    open_reader(1);
    uint32_t rank = start_until_stopped(send_one_and_stop);
    await_packets(rank, 1);
    cr_assert_eq(shm->send(writers[rank].endpoint, (struct vb_header){0}, 0, NULL, 0), VB_DONE);
    int id = vb_shm_endpoint(writers[rank].endpoint)->segment.name.descriptor;
    kill_writer(rank);
    cr_assert(shmctl(id, IPC_STAT, &status) == 0 && status.shm_nattch == 1);
    abandon(rank);
    cr_assert_neq(shmctl(id, IPC_STAT, &status), 0);
}
