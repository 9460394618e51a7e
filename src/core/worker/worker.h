/* A worker holds all the state of the data path: a lock, peers, matching queues and an interface to each
 * transport. Workers share nothing but the transports' devices, and know nothing of the process manager:
 * what they need from the rest of the library comes through their hooks. */
#pragma once

#include "base/counters.h"
#include "base/lock.h"
#include "base/object.h"
#include "base/thread.h"
#include "core/worker/ids.h"
#include "core/worker/peer.h"
#include "core/worker/small_blocks.h"

enum { VB_INTERFACES_MAX = 4 };

/* The form of a receive's pattern says which wildcards it has. A message matches one pattern of each form. */
enum { VB_FORM_EXACT, VB_FORM_ANY_TAG, VB_FORM_ANY_SOURCE, VB_FORMS = 4 };

/* The queues of core/p2p. */
struct vb_matching {
    struct vb_queue posted;
    struct vb_queue unexpected;
    size_t posted_wildcards;
    uint64_t next_order;               /* of posted receives */
    struct vb_queue aliases[VB_FORMS]; /* unexpected messages under their patterns of each wildcard form */
    struct vb_queue cancellable;       /* the unexpected messages that are an RTS, by sender and id */
    struct vb_queue taken;             /* likewise, those that a matched probe has taken */
    struct vb_queue probing;           /* the patterns of blocked probes, only for stall reports */
    struct {
        size_t bytes; /* that unexpected messages take */
        uint32_t throttled_peers;
    } memory[VB_TRAFFIC_CLASSES];
};

/* Work that progress does outside any transport's poll, such as advancing a nonblocking collective. */
struct vb_task {
    struct vb_link link;
    bool scheduled;
    bool suits_background; /* the progress thread may run it */
    /* May schedule the task again, free it, and drop the lock to run the user's code. Returns whether it got
     * anywhere. */
    bool (*run)(struct vb_task *);
};

/* The receives that may read their senders' buffers by CMA; see core/p2p/pull.h. */
struct vb_pulls {
    struct vb_list waiting;
    struct vb_task task;
    uint64_t lent_counters; /* a bit for each of the interface's VB_CMA_COUNTERS */
};

struct vb_closure;

struct vb_worker_hooks {
    /* Makes the peer, and gives it an endpoint now or from a later progress. */
    struct vb_peer *(*connect)(struct vb_worker *worker, uint32_t index);
    /* Gives a released peer an endpoint again, now or from a later progress. */
    void (*reconnect)(struct vb_peer *peer);
    /* Blocks until it can give the peer its endpoint, and does. */
    void (*await_connection)(struct vb_peer *peer);
    /* Sets and returns the peer of an endpoint that the other side has opened. */
    struct vb_peer *(*accept)(struct vb_endpoint *endpoint);
    /* As in struct vb_upcalls. */
    bool (*is_needed)(struct vb_endpoint *endpoint);
    bool (*is_awaited)(const struct vb_peer *peer);
    /* The policy for a failed peer. If it returns, progress ends that peer's operations with an error. */
    void (*peer_failed)(struct vb_peer *peer, const char *cause);
    /* Closes the contexts that the process has closed since the last call. May be called inside a poll. */
    void (*learn_closures)(struct vb_worker *worker);
    /* A peer has closed a context when it knew of so many deaths. Has this process do the same, now. */
    void (*follow_closure)(struct vb_worker *worker, const struct vb_closure *closure, uint32_t deaths);
    /* As `learn_closures`, and also fails the peers whose deaths have been announced. Says how many things
     * happened. */
    unsigned (*learn_failures)(struct vb_worker *worker);
    /* As vb_pattern_error, for a communicator that has lost a member and has not been revoked. */
    vb_status (*source_error)(struct vb_worker *worker, uint64_t context, int source);
    /* Called now and then by a waiter that finds nothing to do, with the time that it has waited. `overdue`
     * is set once in a wait, when that time has passed VERBENA_STALL. */
    void (*idle)(struct vb_worker *worker, unsigned seconds, bool overdue);
    /* Called now and then by a thread that polls a worker which `has_others`. It drops the lock to poll those
     * that no other thread does, and returns whether anything happened. */
    bool (*serve_others)(struct vb_worker *worker);
};

/* What that hook remembers of the other workers. */
struct vb_others {
    uint64_t next_look, polls[VB_WORKERS_MAX];
    uint32_t active; /* a bit for each */
};

/* The peers whose addresses have not come yet; see core/connecting.c. */
struct vb_connecting {
    struct vb_list peers;
    uint64_t modex_version; /* for which all of them have been tried */
    struct vb_task task;
};

/* A wait for a peer, or for any, that is not a transfer. It is on the worker's `wait_records`, so that stall
 * reports and failures find it. */
struct vb_wait_record {
    struct vb_link link;
    struct vb_header key; /* of the collective's message that it stands in for */
    struct vb_peer *peer; /* may be NULL */
    bool must_end;        /* because of a failure */
};

/* See core/worker/failure.h. */
struct vb_failures {
    _Atomic bool is_watching, has_closures; /* other threads may set these */
    bool needs_sweep;
    vb_status latest;     /* VB_OK until a peer has failed or a context has been closed */
    uint64_t count;       /* grows with each, and whenever else a wait may have to end */
    struct vb_list peers; /* failed ones that may have operations */
    struct vb_queue closed_contexts;
    struct vb_list running; /* collectives; see core/p2p/running.h */

    /* How far the hooks have come. */
    uint32_t deaths_seen;
    const struct vb_logged_closure *last_closure;
};

struct vb_worker {
    struct vb_lock lock;
    unsigned index; /* 0 for the default worker */
    bool has_others;
    unsigned spin_count;        /* how often a waiter looks at one peer before it turns to general progress */
    int64_t progress_countdown; /* see vb_progress_is_due */

    struct vb_peer **peers; /* by peer index; NULL until first use */
    uint32_t peer_count, peer_capacity;

    struct vb_matching matching;

    struct vb_interface *interfaces[VB_INTERFACES_MAX];
    unsigned interface_count;
    struct vb_list backlogged_peers;
    struct vb_failures failures;
    struct vb_list tasks;
    size_t task_count;
    bool polling; /* kept only for assertions */

    /* Other threads read these, to learn whether the worker needs them to make progress. */
    _Atomic uint64_t polls;
    _Atomic unsigned waiters;          /* threads that have dropped the lock between two polls */
    _Atomic unsigned background_count; /* see core/progress_thread.h */
    _Atomic bool is_watched;           /* by the progress thread */
    size_t eager_limit; /* the least of its interfaces: a longer receive may hold its sender up */

    vb_packet_handler *handlers[VB_PACKET_KINDS_USED];
    /* These end the receives that are in a failed peer's queues, and all other transfers that failures have
     * left without a partner. They return how many there were. */
    unsigned (*fail_receives)(struct vb_peer *peer);
    unsigned (*sweep_transfers)(struct vb_worker *worker);
    /* If set, called from inside a poll for each message of a collective that has come before its receive. */
    void (*on_coll_unexpected)(struct vb_peer *peer, struct vb_header key);
    /* If set, called when a receive is about to get a point-to-point message that has come before it. */
    void (*on_unexpected_match)(struct vb_unexpected *message, struct vb_transfer *transfer);
    /* If set, called in place of vb_progress for each step of a wait, and for each test or probe. */
    bool (*observed_progress)(struct vb_worker *worker);

    struct vb_endpoint released; /* stands in for the endpoints of all released peers */
    struct vb_transport released_transport;

    struct vb_peer_queues idle_queues;
    struct vb_list all_queues; /* those of the peers that have their own */
    size_t queues_count;
    struct vb_task free_queues;

    struct vb_pulls pulls;
    unsigned prefault_skips; /* see core/p2p/prefault.c */
    struct vb_id_table ids;
    struct vb_device *hca; /* the device that registers memory, or NULL if none is open */
    struct vb_list wait_records;

    /* Requests that the user has freed while they were under way. */
    size_t abandoned_sends;        /* still under way, and a peer depends on them */
    struct vb_list ended_requests; /* waiting for `free_requests` */
    struct vb_task free_requests;

    struct vb_free_list requests, messages;
    struct vb_connecting connecting;
    struct vb_others others;

    const struct vb_job *job;
    const struct vb_worker_hooks *hooks;
    unsigned random_state; /* for fault injection */
    struct vb_ring_pair closed_rings;
    struct vb_counters counters;
    struct vb_small_blocks small_blocks;
};

/* Prepares a worker that is zeroed, apart from its lock, for the ranks of a job. */
vb_status vb_worker_init(struct vb_worker *worker, const struct vb_job *job,
                         const struct vb_worker_hooks *hooks);

/* The same for a further worker, whose index is set. It gets the packet handlers of the first. */
vb_status vb_worker_init_like(struct vb_worker *worker, const struct vb_worker *first);

/* Makes room for the peer indices below `count`. */
vb_status vb_worker_add_indices(struct vb_worker *worker, uint32_t count);

/* Opens the worker's interface to a device, which progress polls from then on. The rest is as for the
 * transport's `open_interface`. */
vb_status vb_worker_open_interface(struct vb_worker *worker, struct vb_device *device, void *address,
                                   size_t *length, struct vb_interface **interface);
void vb_worker_close_interfaces(struct vb_worker *worker);

/* Whether all that was sent would still arrive if this process ended now. */
bool vb_worker_is_drained(struct vb_worker *worker);

static inline uint64_t vb_worker_polls(const struct vb_worker *worker)
{
    return atomic_load_explicit(&worker->polls, memory_order_relaxed);
}

static inline void vb_worker_count_poll(struct vb_worker *worker)
{
    vb_increment_relaxed(&worker->polls, 1);
}

static inline bool vb_worker_has_waiters(const struct vb_worker *worker)
{
    return atomic_load_explicit(&worker->waiters, memory_order_relaxed);
}

static inline void vb_packet_set_handler(struct vb_worker *worker, enum vb_packet_kind kind,
                                         vb_packet_handler *handler)
{
    worker->handlers[kind] = handler;
}

/* The peer with this index, which is made on first use. It may not be connected yet. */
VB_INLINE struct vb_peer *vb_peer_at(struct vb_worker *worker, uint32_t index)
{
    struct vb_peer *peer = worker->peers[index];

    return vb_likely(peer) ? peer : worker->hooks->connect(worker, index);
}

/* For a caller that must know the peer's transport at once, and knows that the peer has started MPI. It may
 * block for one fetch of addresses. No progress is made, so nothing else changes meanwhile. A peer that has
 * failed may stay without a transport. */
VB_INLINE struct vb_peer *vb_peer_connected(struct vb_peer *peer)
{
    if (vb_unlikely(!peer->is_connected && !peer->is_released) && !peer->error)
        peer->worker->hooks->await_connection(peer);
    return peer;
}
