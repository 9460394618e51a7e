/* The adapter model: a stand-in for libibverbs, loaded with LD_PRELOAD, that behaves as the least forgiving
 * legal InfiniBand HCA would and aborts on any misuse. docs/internals/adapter-model.md is its manual.
 *
 * Each process is a host of the fabric (fabric.h). A work request is carried out by the process that posted
 * it, with process_vm_writev, so its target takes no part. This header holds what is private to a process;
 * all of it is under `model.lock`, which is taken before any host's lock. */
#pragma once

#include "fabric.h"
#include "traits.h"

enum { MAX_INLINE = 1024, DELAYED_WRITE_MAX = 8192, GRH_BYTES = 40 };

enum { ATOMIC_OPERATIONS = IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD };

/* Stands where the provider leaves out a lock, to notice two threads there at once. */
struct guard {
    const char *name; /* NULL if the provider does take a lock */
    _Atomic pthread_t holder;
    int depth;
};

/* Events that wait to be read through a file descriptor. */
struct event_queue {
    int fd;
    struct queued_event *first;
};

struct context {
    struct verbs_context verbs;
    int adapter;
    int users; /* domains, completion queues and channels */
    struct event_queue events;
    struct context *next;
};

struct thread_domain {
    struct ibv_td verbs;
    struct guard doorbell;
    int users;
};

/* A parent domain has the handle of its protection domain. */
struct domain {
    struct ibv_pd verbs;
    struct domain *protection;
    struct thread_domain *thread;
    int users;
};

struct channel {
    struct ibv_comp_channel verbs;
    struct event_queue events;
};

struct completion_queue {
    union {
        struct ibv_cq verbs;
        struct ibv_cq_ex extended;
    };
    struct completions *ring;
    uint64_t pinned;
    struct guard guard;
    /* For ibv_start_poll. */
    uint64_t fields;
    bool polling;
    struct ibv_wc current;
    int users;
    _Atomic int unacknowledged;
    struct completion_queue *next;
};

struct receive_queue {
    struct receives *ring;
    uint64_t pinned;
    struct guard guard;
    uint32_t max_sge;
    uint32_t taken; /* posted, and not yet polled */
};

struct srq {
    struct ibv_srq verbs;
    struct receive_queue queue;
    int users;
    _Atomic int unacknowledged;
    struct srq *next;
};

struct address {
    struct ibv_ah verbs;
    struct ibv_ah_attr ah_attr;
    uint16_t lid;
    int unsent;
};

/* A posted send WR. */
struct wqe {
    struct ibv_send_wr request;
    struct ibv_sge posted[MAX_SGE], list[MAX_SGE]; /* `list` has the pinned_address of each */
    uint32_t length;
    uint32_t moved;
    uint64_t target; /* the pinned_address of remote_addr */
    enum ibv_wc_status injected_status;
    bool delayed;  /* a write whose placement is delayed; see delayed_writes.c */
    bool is_stale; /* its SGEs have been redirected to old pages */
    bool refused;  /* it has met an empty SRQ */
};

struct queue_pair {
    struct ibv_qp verbs;
    struct public_qp *public_qp;
    struct ibv_qp_cap cap;
    uint64_t operations; /* the IBV_QP_EX_WITH flags of what may be posted */
    uint64_t pinned;
    struct ibv_qp_attr attributes;
    bool signal_all;
    struct receive_queue own_receives, *receives;
    struct wqe *wqes;
    char *inline_data;
    /* Counts of send WRs. An SQ entry is free only once its CQE, or a later one, has been polled. */
    uint64_t posted, executed, retired;
    double unanswered_since;
    bool far_is_ordered;
    /* While its acknowledgements are being lost; see lost_acks.c. */
    double gives_up_at;
    uint64_t carried_out;
    int steps_left;
    _Atomic int unacknowledged;
    bool active;
    struct queue_pair *next_active;
};

extern struct model {
    pthread_mutex_t lock;
    struct context *contexts;
    struct completion_queue *completion_queues;
    struct srq *srqs;
    struct queue_pair *queue_pairs[MAX_QUEUE_PAIRS];
    _Atomic bool busy; /* some WR or delayed write is still to be carried out */
} model;

static inline struct context *context_of(struct ibv_context *context)
{
    return (struct context *)((char *)context - offsetof(struct context, verbs.context));
}

static inline struct domain *domain_of(struct ibv_pd *pd)
{
    return (struct domain *)pd;
}

static inline struct completion_queue *completion_queue_of(struct ibv_cq *cq)
{
    return (struct completion_queue *)cq;
}

/* Takes an item off a list that is linked through `next`. */
#define UNLINK(list, item)                \
    do {                                  \
        __typeof__(item) *link = &(list); \
        while (*link != (item))           \
            link = &(*link)->next;        \
        *link = (item)->next;             \
    } while (0)

/* progress.c: the lock, and the thread that executes WRs while the process makes no verbs call. */
void model_lock(void);
void model_unlock(void);
void progress_start(void);
void progress_stop(void);
void progress_add(struct queue_pair *pair);
void progress_remove(struct queue_pair *pair);
/* Carries out what is pending: all that can be if `thoroughly`, and otherwise a random part. */
void progress_advance(bool thoroughly);

/* address.c */
int gid_table_length(void);
int pkey_table_length(void);
uint16_t pkey_at(int index);
/* Checks an address, and gives the LID by which the model knows its port. */
uint16_t destination_of(const struct ibv_ah_attr *ah_attr);

/* roce.c. Fills in the entry at `entry->gid_index`. False if that is empty. */
bool roce_find_gid(uint16_t lid, struct ibv_gid_entry *entry);
uint16_t roce_destination(const struct ibv_global_route *route);
/* Whether ARP finds the address. It blocks, so the model's lock is not held. */
bool resolves(int adapter, const struct ibv_ah_attr *ah_attr);
bool is_lossy(const struct ibv_ah_attr *ah_attr);
void roce_fill_header(struct ibv_grh *header, uint16_t source, const struct ibv_global_route *route);

/* domains.c */
struct ibv_td *alloc_td(struct ibv_context *context, struct ibv_td_init_attr *wanted);
int dealloc_td(struct ibv_td *td);
struct ibv_pd *alloc_parent_domain(struct ibv_context *context, struct ibv_parent_domain_init_attr *wanted);
/* False if the provider takes a lock there, as it does if `guard` is NULL. A thread may enter repeatedly. */
bool guard_enter(struct guard *guard, const char *call);
void guard_leave(struct guard *guard);

/* queue_sizes.c. Each returns the bytes to pin, and writes back what the queue holds. */
uint64_t size_sq(enum ibv_qp_type type, uint64_t operations, struct ibv_qp_cap *cap);
uint64_t size_rq(uint32_t *depth, uint32_t max_sge);
uint64_t size_srq(uint32_t *depth, uint32_t max_sge);
uint64_t size_cq(uint32_t *depth);

/* queue_pair.c */
struct ibv_qp *create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *wanted);

/* node.c */
int node_join(void);
bool node_take_qp(int adapter);
void node_return_qp(int adapter);
bool port_is_down(const struct host *host, int adapter);
/* Whether packets get from one of this process's ports to one of a host's. */
bool ports_meet(int adapter, const struct host *host, int far_adapter);
/* For good, if `seconds` is 0. */
void port_take_down(int adapter, double seconds);
/* Raises the events of ports that have changed. Returns whether one is down and will come back. */
bool ports_watch(void);

/* memory.c. `access` holds the flags that the MR must have. Its host is locked, or is this process. */
void check_registration(size_t length, unsigned access);
/* Fills in `mr`, or sets errno. `gpu_pages` is 0 for host memory. */
bool region_create(struct ibv_mr *mr, struct ibv_pd *pd, uint64_t start, size_t length, unsigned access,
                   uint64_t gpu_pages);
const struct region *local_region(const struct host *host, uint32_t lkey);
bool pin(uint64_t bytes, enum count kind);
void unpin(uint64_t bytes, enum count kind);
void check_list(struct host *host, uint32_t domain, const struct ibv_sge *list, int count, unsigned access);
const struct region *check_remote(struct host *host, uint32_t domain, uint32_t key, uint64_t address,
                                  uint64_t length, unsigned access);
bool rkey_covers(const struct host *host, uint32_t key, uint64_t address, uint64_t length);
/* Gives checked SGEs their pinned_address. Returns whether any has changed. */
bool redirect_to_pinned(const struct host *host, struct ibv_sge *list, int count);
uint64_t regions_made(void);
/* Calls `visit`, unless it is NULL, for the MRs in a range of host memory. Returns whether there are any. */
bool regions_visit(uint64_t start, uint64_t end, void (*visit)(struct region *, void *), void *context);

/* stale.c. Marks pages as stale in the MRs that existed when regions_made() returned `made`. */
void regions_lose(uint64_t made, uintptr_t start, size_t length);
void region_lose(struct region *region, uint64_t start, uint64_t end);
/* Copies the pages of the MRs in a range that is about to be lost. Returns whether there are any. */
bool regions_keep_pages(uintptr_t start, size_t length);
void region_drop_old_pages(const struct region *region);
const struct hole *region_hole(const struct region *region, uint64_t start, uint64_t length);
/* Where an HCA finds these bytes of an MR. */
uint64_t pinned_address(const struct region *region, uint64_t start, uint64_t length);

/* gpu.c */
bool is_gpu_memory(uint64_t address);
struct ibv_mr *register_peer_memory(struct ibv_pd *pd, uint64_t start, size_t length, unsigned access);
void release_gpu_pages(struct ibv_mr *mr);
void check_scatter_to_cqe(const struct host *host, const struct ibv_sge *list, int count, uint32_t length);

/* fork.c. Once anything has been pinned, it is too late for ibv_fork_init. */
void fork_note_pinning(void);
void fork_deny_pages(uint64_t start, uint64_t end);
/* Those that no MR covers any longer. */
void fork_allow_pages(uint64_t start, uint64_t end);

/* events.c */
void event_queue_open(struct event_queue *queue);
void event_queue_close(struct event_queue *queue);
void raise_event(struct ibv_context *context, struct ibv_async_event event);
void raise_port_event(int adapter, enum ibv_event_type type);
/* Turns what other hosts noted in this one's queues into events. */
void collect_events(void);
/* Drops the unread events of an object that is being destroyed, and waits for the others' acknowledgement. */
void drain_events(struct ibv_context *context, struct ibv_comp_channel *channel, const void *object,
                  _Atomic int *unacknowledged);

/* completion.c. The queue's host is locked. */
void complete(struct host *host, uint32_t queue, struct completion entry, bool solicited);
struct completion failed_completion(uint64_t id, enum ibv_wc_status status, uint32_t queue_pair);
void purge_completions(struct ibv_cq *cq, struct queue_pair *pair);
int take_completions(struct completion_queue *queue, int capacity, struct ibv_wc *entries);
int poll_cq(struct ibv_cq *cq, int capacity, struct ibv_wc *entries);
int req_notify_cq(struct ibv_cq *cq, int solicited_only);

/* extended_cq.c */
struct ibv_cq_ex *create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *wanted);

/* receive.c */
bool receive_queue_open(struct receive_queue *queue, struct ibv_pd *pd, uint32_t depth, uint32_t max_sge,
                        uint64_t bytes);
void receive_queue_close(struct receive_queue *queue);
void flush_receives(struct queue_pair *pair);
/* Puts a message into the QP's oldest receive WR and completes that, if one is posted. The host is locked. */
enum outcome receive(struct host *host, struct public_qp *public_qp, struct ibv_wc entry, bool solicited,
                     const struct iovec *payload, int count);
int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **bad);
int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *request, struct ibv_recv_wr **bad);

/* states.c */
void queue_pair_fail(struct queue_pair *pair);
void queue_pair_reset(struct queue_pair *pair, const char *call);

/* send.c */
int post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **bad);
/* Executes the oldest WQE, or a part of it. False if it has to wait. */
bool send_step(struct queue_pair *pair);

/* Checks the local buffers of a WQE. */
void check_buffers(const struct queue_pair *pair, const struct wqe *wqe);

/* Copies bytes [offset, offset + length) of a WQE's buffers. */
void gather(const struct wqe *wqe, uint32_t offset, uint32_t length, char *copy);

/* lost_acks.c: goes on with the WQEs from one that is to end with "retry exceeded". False once it is due. */
bool carry_on_unacknowledged(struct queue_pair *pair);

/* rc.c, ud.c */
enum outcome rc_step(struct queue_pair *pair, struct wqe *wqe);
void check_partition(const struct public_qp *near, const struct host *host, const struct public_qp *far);
void ud_send(struct queue_pair *pair, struct wqe *wqe);

/* delayed_writes.c: short writes that were acknowledged, and that the target's CPU does not see yet. */
void delay_write(const struct queue_pair *pair, struct host *host, struct public_qp *far,
                 const struct region *region, const struct wqe *wqe, bool ordered);
void make_room_for_write(const struct queue_pair *pair, uint64_t address, uint64_t length);
/* Places one delayed fragment of this QP, or of any QP if it is NULL. False if there is none. */
bool place_one_delayed(const struct queue_pair *pair);
void place_all_delayed(const struct queue_pair *pair);
bool any_delayed(void);
/* Waits until what a QP of this process has acknowledged is in memory. It accepts nothing more. */
void await_placement(const struct queue_pair *pair);

/* breaks.c */
void break_inline(const struct queue_pair *pair, char *data, uint32_t length);
bool breaks_write(const struct queue_pair *pair, const struct public_qp *far, const struct region *region,
                  const struct wqe *wqe);
/* False if the host has ended. */
bool write_badly(const struct queue_pair *pair, struct host *host, struct public_qp *far,
                 const struct region *region, const struct wqe *wqe);
bool awaits_middle(const struct queue_pair *pair);
/* Returns whether any are left. */
bool place_middles(bool even_if_early);
void note_connection_ended(const struct public_qp *public_qp);
/* Whether a QP is broken because an earlier one between the same ports has carried a request. */
bool breaks_connection(const struct public_qp *public_qp);

/* costs.c */
void charge_registration(uint64_t bytes);
void charge_rnr(int timer);
/* These two block, so the model's lock is not held. */
void charge_control(void);
void block_for(int64_t microseconds);

/* faults.c */
void faults_open(void);
/* Counts an RC WR, raises the events that are due, and gives the status that it is to fail with. */
enum ibv_wc_status faults_next_request(const struct queue_pair *pair);
bool faults_refuse_registration(void);
