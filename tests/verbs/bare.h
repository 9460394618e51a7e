/* Runs cases on the bare verbs transport, with no MPI above it, in TEST_RANKS processes forked from one.
 * They exchange addresses and synchronise in shared memory. Odd ranks belong to another job, and every rank
 * has its own secret. */
#pragma once

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "../mpi/harness.h"
#include "base/counters.h"
#include "base/message.h"
#include "base/settings.h"
#include "verbs/channel/send_buffer.h"
#include "verbs/verbs.h"

enum { RANKS_MAX = 16 };

static struct shared {
    atomic_int entered;
    atomic_int finished[VB_WORKERS_MAX]; /* for a barrier of the threads with one index */
    atomic_bool expects_kills;
    struct {
        pid_t pid;
        atomic_bool was_killed; /* and has ended */
        struct vb_job job;
        char address[VB_ADDRESS_MAX];
        size_t address_length;
        struct vb_remote_address remote;
    } ranks[RANKS_MAX];
} * shared;

static const struct vb_transport *const verbs = &vb_verbs_transport;
static inline bool is_needed(struct vb_endpoint *endpoint VB_UNUSED)
{
    return true;
}

static inline void end_program(struct vb_endpoint *endpoint VB_UNUSED, const char *cause)
{
    vb_fatal("%s", cause);
}

static struct vb_upcalls upcalls = {.is_needed = is_needed, .is_awaited = is_needed, .failed = end_program};
static struct vb_job job;
static struct vb_device *device;
static struct vb_interface *own_interface; /* NULL while the transport is closed */
static struct vb_counters counters;        /* the interface's */
static int operations_out;

static inline void progress(void)
{
    if (!own_interface || !verbs->poll(own_interface))
        usleep(20);
}

#define AWAIT(condition) \
    while (!(condition)) \
    progress()

static inline void barrier_with(void (*wait)(void))
{
    static int barriers;

    barriers++;
    shared->entered++;
    while (shared->entered < barriers * size)
        wait();
}

static inline void idle(void)
{
    usleep(200);
}

static inline void barrier(void)
{
    barrier_with(progress);
}

static inline struct vb_connect_params params_of(int peer)
{
    const struct vb_job *other = &shared->ranks[peer].job;

    return (struct vb_connect_params){other->self,
                                      other->host,
                                      false,
                                      other->secret,
                                      shared->ranks[peer].address,
                                      shared->ranks[peer].address_length};
}

static inline struct vb_endpoint *endpoint_of(int peer)
{
    struct vb_connect_params params = params_of(peer);
    struct vb_endpoint *endpoint;

    CHECK_THAT(verbs->connect(own_interface, &params, &endpoint) == VB_OK, "%s", vb_failure_text());
    return endpoint;
}

static inline void count_done(struct vb_rdma *operation VB_UNUSED, vb_status status)
{
    CHECK_OK(status);
    operations_out--;
}

static inline void start_operation(struct vb_endpoint *endpoint, struct vb_rdma *operation)
{
    enum vb_outcome outcome;

    operation->done = count_done;
    AWAIT((outcome = verbs->rdma->post(endpoint, operation)) != VB_AGAIN);
    operations_out += outcome == VB_POSTED;
}

static inline void operate(struct vb_endpoint *endpoint, struct vb_rdma operation)
{
    start_operation(endpoint, &operation);
    AWAIT(operations_out == 0);
}

static inline char *map_pages(size_t length)
{
    char *pages = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(pages != MAP_FAILED);
    return pages;
}

static inline void fill(char *bytes, size_t length, int seed)
{
    for (size_t i = 0; i < length; i++)
        bytes[i] = pattern(seed, i);
}

static inline void check_filled(const char *bytes, size_t length, int seed)
{
    for (size_t i = 0; i < length; i++)
        CHECK_THAT(bytes[i] == pattern(seed, i), "byte %zu of %zu is wrong (pattern %d)", i, length, seed);
}

static inline unsigned free_send_buffers(void)
{
    unsigned count = 0;

    for (struct vb_verbs_free_buffer *buffer = vb_verbs_interface_of(own_interface)->send_buffers.free;
         buffer; buffer = buffer->next)
        count++;
    return count;
}

/* Each case opens the transport anew. */
static inline void open_transport(void)
{
    CHECK_THAT(verbs->open_device(&job, &device) == VB_OK, "%s", vb_failure_text());
    struct vb_interface base = {
        .transport = verbs, .device = device, .upcalls = &upcalls, .counters = &counters};
    CHECK_THAT(verbs->open_interface(&base, shared->ranks[rank].address, &shared->ranks[rank].address_length,
                                     &own_interface) == VB_OK,
               "%s", vb_failure_text());
    barrier_with(idle);
}

static inline void close_transport(void)
{
    AWAIT(verbs->drained(own_interface));
    verbs->close_interface(own_interface);
    verbs->close_device(device);
    own_interface = NULL;
    CHECK_EQ(counters.verbs_queue_pairs, 0);
    CHECK_EQ(counters.verbs_rings, 0);
    CHECK_EQ(vb_counters.verbs_endpoints, 0);
    CHECK_EQ(vb_counters.verbs_pinned_bytes, 0);
    CHECK_EQ(vb_counters.verbs_registered_bytes, 0);
}

static inline void end_case(void)
{
    barrier();
    if (own_interface)
        close_transport();
    vb_counters = counters = (struct vb_counters){0};
    barrier();
}

/* The first process only waits, and takes the others with it if one fails. */
static inline void fork_ranks(int default_size)
{
    size = (int)test_setting("TEST_RANKS", (uint64_t)default_size);
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(size <= RANKS_MAX && shared != MAP_FAILED);
    CHECK_THAT(vb_settings_load() == VB_OK, "%s", vb_failure_text());
    for (rank = 0; rank < size; rank++) {
        if (fork() != 0)
            continue;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        job = (struct vb_job){.self = {100 + rank % 2, rank}, .size = size, .local_rank = rank};
        snprintf(job.host, sizeof job.host, "host%d", rank);
        fill((char *)job.secret, sizeof job.secret, rank + 1);
        shared->ranks[rank].job = job;
        shared->ranks[rank].pid = getpid();
        return;
    }
    for (int status, pid; (pid = wait(&status)) > 0;) {
        bool was_killed = shared->expects_kills && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;

        if (status != 0 && !was_killed)
            exit(1);
        FOR (ended, size)
            if (shared->ranks[ended].pid == pid)
                shared->ranks[ended].was_killed = was_killed;
    }
    exit(0);
}

#define BARE_MAIN(default_size, ...) TEST_MAIN_WITH(fork_ranks(default_size), end_case, 0, __VA_ARGS__)
