/* What the processes of one fabric share: a file with one segment for each, holding the QPs, queues
 * and MRs that remote HCAs can reach. Everything in a segment is under its lock, and no process holds two
 * such locks. */
#pragma once

/* The model exports what this header declares. Two of those functions are hidden behind macros. */
#pragma GCC visibility push(default)
#include <infiniband/verbs.h>
#pragma GCC visibility pop
#undef ibv_query_port
#undef ibv_reg_mr

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    MAX_NODES = 4096,
    MAX_ADAPTERS = 8,
    MAX_QUEUE_PAIRS = 4096,
    MAX_REGIONS = 32768,
    MAX_SGE = 4,
    MAX_HOLES = 4
};

enum outcome { DONE, PARTLY_DONE, NOT_READY, UNANSWERED };

struct completion {
    struct ibv_wc entry;
    uint64_t retires; /* how many of the QP's send WRs are retired once it is polled; 0 for a receive */
};

enum arming { UNARMED, ARMED, ARMED_FOR_SOLICITED };

struct completions {
    uint32_t depth;
    enum arming arming;
    uint32_t notifications;
    _Atomic uint64_t head, tail;
    _Atomic uint32_t unreleased; /* polled, but the HCA learns so only at ibv_end_poll */
    struct completion entries[];
};

struct receives {
    uint32_t depth, limit;
    bool limit_reached;
    uint64_t head, tail;
    struct receive {
        uint64_t id;
        int count;
        struct ibv_sge list[MAX_SGE];
    } entries[];
};

/* The part of a QP that its peers can see. Queues are named by their offset in the segment. */
struct public_qp {
    uint32_t number; /* 0 while unused */
    enum ibv_qp_type type;
    enum ibv_qp_state state;
    uint32_t domain, receives, completions;
    uint32_t access, qkey, peer_number, psn;
    uint16_t peer_lid, pkey;
    uint8_t adapter, mtu, read_depth, rnr_timer, gid_index;
    bool srq, was_reset;
    bool was_used, is_broken; /* see breaks_connection */
    bool ordered;             /* it places the bytes of incoming writes in order */
    int delayed;              /* fragments that it has acknowledged; see delayed_writes.c */
};

struct region {
    uint64_t serial; /* 0 while unused */
    uint64_t start, end;
    uint32_t domain, access;
    /* Where the process no longer has the pages that were pinned. */
    struct hole {
        uint64_t start, end;
    } holes[MAX_HOLES];
    uint64_t old_pages; /* see stale.c */
    uint64_t gpu_pages; /* where the process has `start`, if that is GPU memory; see gpu.c */
};

/* It needs no lock. */
struct node {
    _Atomic uint64_t key; /* 0 while unused */
    _Atomic int queue_pairs[MAX_ADAPTERS];
    _Atomic double down_until[MAX_ADAPTERS];
};

/* One process. It has LIDs of its own, although it shares the HCAs of its node. */
struct host {
    pthread_mutex_t lock;
    bool lock_made;
    _Atomic uint32_t wake_count; /* a futex that wakes the host's progress thread */
    int index, node, rank, mtu;
    pid_t pid;
    void *probe; /* a readable address, to learn whether the process lives */
    struct public_qp public_qps[MAX_QUEUE_PAIRS];
    struct region regions[MAX_REGIONS];
};

/* This process's segment, or NULL before it has opened a device. */
extern struct host *self;

void fabric_join(void);
int fabric_size(void);
struct node *node_at(int index);
/* NULL if no port ever had this LID. */
struct host *host_at(uint16_t lid);
void host_lock(struct host *host);
void host_unlock(struct host *host);
void host_wake(struct host *host);
/* Returns when wake_count is no longer `seen`, or after `seconds` if that is not 0. */
void host_sleep(uint32_t seen, double seconds);

/* Zeroed memory in this process's segment. */
void *segment_allocate(size_t bytes);
void segment_free(void *memory, size_t bytes);

/* Copies between this process and a host's. False if that has ended. */
bool host_write(struct host *host, const struct iovec *local, int local_count, const struct iovec *remote,
                int remote_count);
bool host_read(struct host *host, const struct iovec *local, int local_count, struct iovec remote);
bool host_lives(struct host *host);
/* Describes bytes [offset, offset + length) of an SGE list, and returns the number of parts. */
int slice(const struct ibv_sge *list, int count, uint64_t offset, uint64_t length, struct iovec *parts);

static inline void *segment_at(struct host *host, uint32_t offset)
{
    return (char *)host + offset;
}

static inline uint32_t segment_offset(const void *memory)
{
    return (uint32_t)((const char *)memory - (const char *)self);
}

static inline uint16_t lid_of(const struct host *host, int adapter)
{
    return (uint16_t)(1 + host->index * MAX_ADAPTERS + adapter);
}

static inline int adapter_at(uint16_t lid)
{
    return (lid - 1) % MAX_ADAPTERS;
}

static inline union ibv_gid gid_of(uint16_t lid)
{
    return (union ibv_gid){.raw = {0xfe, 0x80, [8] = 0x02, [14] = lid >> 8, [15] = lid & 0xff}};
}

static inline uint64_t page_below(uint64_t address)
{
    return address & -(uint64_t)getpagesize();
}

static inline uint64_t page_above(uint64_t address)
{
    return page_below(address + getpagesize() - 1);
}

static inline uint32_t mtu_bytes(int mtu)
{
    return 128U << mtu;
}

/* The stores of one copy can be seen in any order, and Intel's "rep movsb" may store a byte twice, which
 * would set a flag again that the target has just cleared. So the last byte goes as a part of its own, after
 * the rest.
 */
static inline uint32_t last_part(uint32_t bytes)
{
    return MIN(bytes, 1);
}
