/* The state of the connection manager (CM). There is one for the process, and it has a thread of its own.
 * What is here is guarded by `state_lock`, unless it says otherwise. The thread holds that whenever it is
 * awake, and a worker only to add or remove its interface, or to abandon a peer. */
#pragma once

#include "transport/process_set.h"
#include "verbs/cm/keepalive_byte.h"
#include "verbs/cm/wire.h"
#include "verbs/mr/cache.h"

enum vb_handshake_state {
    VB_HANDSHAKE_REQUESTING, /* this end has started it */
    VB_HANDSHAKE_OFFERING,   /* the peer has */
    VB_HANDSHAKE_CONNECTED,  /* the QP is in RTS, and the worker has been handed the channel */
    VB_HANDSHAKE_ESTABLISHED,
};

/* A channel, with its handshake. */
struct vb_cm_channel {
    struct vb_channel channel;
    struct vb_cm_connection *connection;
    enum vb_handshake_state state;
    bool is_ended;    /* it is to be destroyed, once the worker has retired it if it has it */
    bool must_notify; /* the peer may not know that */
    bool is_deep;     /* see vb_budget.deep_channels */
    uint32_t peer_id, psn;
    struct vb_ring_grant ring; /* the one that the peer is offered */
    bool has_offered_early;
    bool was_refused; /* the peer has answered its request with "busy" */
    struct rdma_cm_id *rdmacm_id;

    struct vb_link handshake_link;
    bool in_handshake;
    unsigned unanswered;                /* transmissions in a row */
    uint64_t started, sent, due, pause; /* in nanoseconds */

    /* What the worker says as it gives the channel back, under the table's lock. */
    struct {
        struct vb_link link;
        bool must_notify;
        uint16_t arrivals;
    } retirement;
};

/* What the worker asks of the CM thread for a connection, as bits. */
enum vb_cm_request {
    VB_CM_OPEN = 1,
    VB_CM_OPEN_IF_FREE = 2, /* only if no other channel must be closed for it */
    VB_CM_RECOVER = 4,      /* with VB_CM_OPEN, after a fault */
    VB_CM_ADD_STRIPES = 8,
    VB_CM_FORBID = 16, /* no more channels */
    VB_CM_DESTROY = 32,
    VB_CM_NOTIFY = 64,   /* with VB_CM_DESTROY: tell the peer that this end has left */
    VB_CM_RELEASE = 128, /* the worker no longer holds it */
};

/* An endpoint, with what the CM needs to make channels for it. */
struct vb_cm_connection {
    struct vb_verbs_endpoint endpoint;
    struct vb_cm *cm;
    struct vb_cm_interface *owner;
    struct vb_verbs_address address; /* the peer's */
    uint8_t secret[VB_SECRET_BYTES]; /* what the peer accepts as proof */
    uint16_t id, peer_id;            /* see vb_cm_sender */

    struct vb_cm_channel *main, *stripes[VB_RAILS_MAX];
    struct vb_rail_pair rails;    /* of the latest main channel that was established */
    uint32_t newest_peer_channel; /* requests for main channels up to this one are out of date */
    struct {
        uint32_t channel_id; /* 0 if there is none */
        struct vb_rail_pair rails;
    } incoming; /* a request for a main channel, which waits for room or for the old one to go */
    bool is_wanted, is_recovering, wants_stripes, is_closed;
    uint16_t arrivals;             /* the endpoint's, when its last main channel was retired */
    uint16_t tried, stripes_tried; /* pairs of rails; see rail_choice.h */
    uint64_t waited;               /* for an answer, over all attempts, in nanoseconds */
    char *last_error;

    struct vb_cm_queue *queue; /* the one of admission.h that it is in, or NULL */
    struct vb_link queue_link;

    bool is_releasable; /* it does not change */

    /* These change under the table's lock. */
    atomic_bool is_held; /* the worker may point at it even while it has no channel */
    uint8_t requests;
    struct vb_link request_link;
};

/* What is left of a connection within the job once it has been freed. The peer may have kept its end, and may
 * still be in doubt about messages of the last channel. */
struct vb_cm_record {
    uint16_t id, peer_id; /* `id` is 0 if there is no record */
    uint16_t departures, arrivals;
    uint32_t newest_peer_channel;
};

struct vb_cm_queue {
    struct vb_list connections;
    unsigned length;
};

/* The CM's state for one index of an interface. */
struct vb_cm_interface {
    struct vb_verbs_interface *interface; /* NULL unless it is open */
    bool has_left;                        /* it is closing, or has closed */
    uint64_t starved_since; /* its first queues or buffers could not be made; 0 if they have not been tried */

    struct vb_process_set dead; /* only the worker changes it, and so may read it without the lock */

    /* See table.h. */
    void *connections;            /* a tsearch tree of each one's endpoint.base.process */
    struct vb_cm_record *records; /* by rank */

    /* See admission.h. */
    struct vb_cm_queue to_accept, to_request;
    unsigned channel_count;
    unsigned requesting; /* main channels in that state */
    unsigned channels_wanted;
    bool must_report; /* the worker has retired a channel, and lowered its copy of `channels_wanted` */
    bool has_refused; /* a request for lack of room, which is not in a queue */
    bool accepts_next;
};

/* What has been learnt of the path from one of our rails to the ports in one position on other nodes. */
struct vb_path_history {
    uint64_t failed_at; /* 0 if it has worked since */
    bool has_worked;
};

/* A peer's port that has not answered from one of our rails. All ranks behind it share the entry. */
struct vb_silent_port {
    struct vb_port_address address;
    uint8_t own_rail;
    uint8_t seconds; /* for which it is tried last; 0 if the entry is free */
    uint64_t since;
};

enum { VB_ORDINALS_REMEMBERED = 16, VB_SILENT_PORTS_REMEMBERED = 32 };

/* A way of connecting: UD datagrams or librdmacm. All but open and close run under `state_lock`. */
struct vb_cm_method {
    /* Completes cm->address, and sets cm->method_state and cm->method_fds. */
    vb_status (*open)(struct vb_cm *cm);
    /* Also after a failed open. */
    void (*close)(struct vb_cm *cm);
    /* Called when a rail's descriptor is readable, and again soon if it returns true. */
    bool (*receive)(struct vb_cm *cm, unsigned rail);
    /* Sends the peer whatever the channel's state calls for. It is called at growing intervals until the
     * channel is established. */
    void (*send)(struct vb_cm_channel *channel);
    /* The channel is about to be destroyed. */
    void (*forget)(struct vb_cm_channel *channel);

    /* The rest are optional. */
    /* Tells a peer that has no channel to learn it from that this end has left. */
    void (*say_left)(struct vb_cm_connection *connection);
    /* Answers the requests that came before their interface was open, if it is now. */
    void (*resume)(struct vb_cm *cm);
    /* Sends what the others have queued. Returns the milliseconds until it must be called again, or -1. */
    int (*flush)(struct vb_cm *cm);
    /* Whether a message is answered at once if at all, so that silence is a reason to try other rails. */
    bool is_prompt;
};

extern const struct vb_cm_method vb_cm_ud_method, vb_cm_rdmacm_method;

struct vb_cm {
    /* These do not change while the thread runs. */
    const struct vb_job *job;
    const struct vb_hca *hcas;
    unsigned hca_count;
    struct vb_mr_cache *cache; /* the thread drops its stale MRs, since the rank may be computing */
    const struct vb_budget
        *budget; /* the first interface's, whose limits on channels hold for all together */
    struct vb_verbs_address address;
    const struct vb_cm_method *method;
    void *method_state;
    int method_fds[VB_RAILS_MAX], wake_fd;

    pthread_t thread;
    bool running;
    atomic_bool stopping;

    pthread_mutex_t state_lock; /* taken before `lock` */
    struct vb_cm_interface interfaces[VB_WORKERS_MAX];

    /* See table.h. */
    pthread_mutex_t lock;
    struct vb_list requested, retired_channels;
    uint16_t last_endpoint_id;

    struct vb_list handshakes;     /* channels that are not established */
    struct vb_list early_requests; /* see ud.c */
    struct vb_keepalive_pool keepalive_bytes;
    uint32_t last_channel_id;
    bool has_guessed_wrong; /* see vb_cm_channel_offer_ring_early */

    /* See admission.h. */
    struct vb_cm_queue to_stripe, to_free;
    unsigned channel_count, qp_count, deep_count;
    unsigned lowered_limit; /* where an HCA has run out sooner than planned */
    uint64_t lowered_until;

    /* See rail_choice.h. */
    bool port_is_down[VB_RAILS_MAX];
    uint64_t separate_until; /* till then the fabrics are taken to be separate */
    struct vb_path_history paths[VB_RAILS_MAX][VB_ORDINALS_REMEMBERED];
    struct vb_silent_port silent_ports[VB_SILENT_PORTS_REMEMBERED];
};

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define vb_cm_for_each_open(owner, cm)                                                             \
    for (__auto_type owner = (cm)->interfaces; owner < (cm)->interfaces + VB_WORKERS_MAX; owner++) \
        if (owner->interface)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct vb_cm_connection *vb_cm_connection_of(struct vb_verbs_endpoint *endpoint)
{
    return vb_container_of(endpoint, struct vb_cm_connection, endpoint);
}

static inline struct vb_cm_channel *vb_cm_channel_of(struct vb_channel *channel)
{
    return vb_container_of(channel, struct vb_cm_channel, channel);
}
