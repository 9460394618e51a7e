/* The contract between the core and a transport: reliable packets, in order between each pair of processes,
 * and optionally access to a peer's memory. A transport gives no meaning to what it carries.
 *
 * A transport has three kinds of object, each the first member of a larger one of its own:
 *   device     one for the process: what all workers share, such as a PD, an MR cache or a connection thread;
 *   interface  one for each worker: what the data path touches, such as a CQ, an SRQ or rings;
 *   endpoint   one for each peer of an interface. It lasts; the channel beneath it (QPs, a socket) need not.
 *
 * Calls on an interface and its endpoints are made under its worker's lock, and never wait for a peer. The
 * threads of several workers may call one device at the same time. */
#pragma once

#include <sys/uio.h>

#include "base/counters.h"
#include "base/job.h"
#include "base/status.h"

enum vb_outcome {
    VB_DONE,   /* finished; the caller's memory is free */
    VB_POSTED, /* under way; `done` will be called from a later poll */
    VB_AGAIN,  /* nothing happened, for want of room or of a connection; poll and try again */
};

enum {
    VB_ADDRESS_MAX = 256,
    VB_PAYLOAD_MIN = 1024,      /* every transport's max_payload is at least this, and a multiple of 64 */
    VB_ORDERED_RDMA_MIN = 1024, /* every transport's ordered_limit is at least this, or 0 */
    VB_PACKET_KINDS = 64,       /* kinds from here to 255 are the transports' own */
    VB_WORKERS_MAX = 16,
    VB_CMA_COUNTERS = 64,
};

/* Two words, so that it travels in registers. */
struct vb_header {
    uint64_t context, label;
};

struct vb_packet {
    struct vb_header header;
    const void *payload; /* aligned to 8 bytes, in the transport's memory */
    uint32_t length;
    uint32_t kind;
};

struct vb_limits {
    size_t max_payload;        /* of one packet; a multiple of 64 */
    size_t eager_limit;        /* longer messages wait for their receive */
    size_t unregistered_limit; /* see vb_rdma.mr */
    /* RDMA writes up to this length take effect before the packets, reads and writes of up to this length
     * that follow them. 0 stands for any length. */
    size_t ordered_limit;
};

struct vb_device {
    const struct vb_transport *transport;
    const struct vb_job *job;
    struct vb_limits limits;
    /* How many workers its resources are enough for; 0 stands for VB_WORKERS_MAX. It limits what this process
     * proposes. A peer with more resources may propose more, and those interfaces must open too. */
    unsigned workers_advised;
};

/* An interface exchanges packets only with the peers' interfaces that have the same index. The first, index
 * 0, is opened before the others and closed after them. Its address serves for all, so the others give none.
 * They are opened at any time, and only for peers of the same job. Until a peer has opened its own, sends to
 * it wait in the transport or answer VB_AGAIN, for however long that takes. */
struct vb_interface {
    const struct vb_transport *transport;
    struct vb_device *device;
    const struct vb_upcalls *upcalls;
    struct vb_worker *worker;     /* opaque to the transport */
    struct vb_counters *counters; /* the worker's */
    unsigned index;               /* the worker's; below VB_WORKERS_MAX */
};

struct vb_endpoint {
    const struct vb_transport *transport;
    const struct vb_limits *limits;
    struct vb_interface *interface;
    struct vb_process process;
    struct vb_peer *peer; /* opaque to the transport; NULL until the core has set it */
    /* Set at creation by a transport whose rings the core may use in place of `send`, `peek` and `consume`.
     */
    struct vb_ring_pair *rings;
    bool peekable; /* set while `peek` will see the peer's packets come */
};

static inline struct vb_endpoint vb_endpoint_on(struct vb_interface *interface, struct vb_process process)
{
    return (struct vb_endpoint){interface->transport, &interface->device->limits, interface,
                                .process = process};
}

/* How to reach a peer. The pointers are valid only during the call, and `address` may be unaligned. */
struct vb_connect_params {
    struct vb_process process;
    const char *host;
    bool same_node;
    const uint8_t *secret;
    const void *address; /* what the peer's `open_interface` gave */
    size_t address_length;
};

/* How a transport calls the core. The endpoint may be one that the peer opened. */
struct vb_upcalls {
    /* These two are called only from `poll`. They may call any operation but poll, peek and consume. */
    void (*deliver)(struct vb_endpoint *endpoint, const struct vb_packet *packet);
    /* All of a peer's RDMA write that carried this immediate data is visible here. Not ordered with packets.
     */
    void (*immediate)(struct vb_endpoint *endpoint, uint32_t data);

    /* Whether losing this peer is a failure. If not, the transport treats it as one that has left. */
    bool (*is_needed)(struct vb_endpoint *endpoint);
    /* Whether anything here may be waiting for this peer, so that its silence is worth a probe. */
    bool (*is_awaited)(struct vb_endpoint *endpoint);
    /* The endpoint cannot be used any more. `cause` is a message for the user that names both ends. This may
     * be called from any operation, and calls none. From then on the peer's HCA cannot touch this process's
     * memory, nothing more is delivered, `send`, `reserve` and `rdma` answer VB_AGAIN, `drained` ignores the
     * endpoint, and a later poll ends each of its posted RDMA operations with an error. */
    void (*failed)(struct vb_endpoint *endpoint, const char *cause);
    /* Asks the core to let go of a long unused endpoint of this job, so that it can be freed. The core agrees
     * if nothing is under way with the peer, and calls `connect` when it next needs one. This is called only
     * from `poll`, and calls no operation. Optional. */
    bool (*release)(struct vb_endpoint *endpoint);
};

enum vb_access {
    VB_ACCESS_SOURCE = 0, /* only read, by this process's own writes; may be read-only memory */
    VB_ACCESS_LOCAL_WRITE = 1,
    VB_ACCESS_REMOTE_READ = 2,
    VB_ACCESS_REMOTE_WRITE = 4,
    /* The memory serves one message, which is read, or written with immediate data. So the bytes may land in
     * any order, and the transport may refuse the memory where copying is cheaper than registering. */
    VB_ACCESS_MESSAGE = 8,
    VB_ACCESS_REMOTE_ATOMIC = 16, /* refused where the HCAs have no atomics */
};

struct vb_mr; /* a memory region, defined by the transport that registers it */

/* An address in a peer's memory, with the rkey for each HCA. Adding to `address` moves within the MR. */
struct vb_remote_address {
    uint64_t address;
    uint32_t keys[4];
};

enum vb_rdma_action {
    VB_RDMA_WRITE,
    VB_RDMA_READ,
    VB_RDMA_FLUSH,        /* done once every earlier write to this endpoint is visible at the peer */
    VB_RDMA_COMPARE_SWAP, /* on 8 aligned bytes; `local` is a struct vb_compare_swap, and has no `mr` */
};

/* After a link fault nobody can tell whether an atomic was carried out, and the transport repeats it. So
 * there is no fetch-and-add, and a compare-and-swap must be one that does no harm twice, as when it writes or
 * clears an owner's id. It is atomic with those of other peers, but not with the peer's CPU. A read that
 * follows it sees its effect. */
struct vb_compare_swap {
    uint64_t found; /* by the last attempt */
    uint64_t expected, desired;
    /* Set if the last attempt could not be made, for want of an HCA with atomics or of a path to the peer's
     * first HCA. An earlier attempt may have taken effect. */
    bool refused;
};

/* An operation on a peer's memory, of any length. It stays in place until it is done. */
struct vb_rdma {
    enum vb_rdma_action action;
    uint32_t immediate; /* if not 0, a write ends with the peer's `immediate` upcall; below 2^24 */
    void *local;
    struct vb_mr *mr; /* covers `local`; may be NULL up to `unregistered_limit` bytes */
    struct vb_remote_address remote;
    size_t length;
    void (*done)(struct vb_rdma *, vb_status); /* VB_OK, or VB_ERR_PEER_FAILED */
    uint64_t scratch[6];                       /* the transport's, while the operation is posted */
};

/* Access to a peer's memory by an HCA, which needs that memory registered. */
struct vb_rdma_ops {
    /* NULL when the memory cannot be pinned; the core then sends packets. */
    struct vb_mr *(*register_memory)(struct vb_device *device, const void *address, size_t length,
                                     unsigned access);
    void (*release_memory)(struct vb_device *device, struct vb_mr *mr);
    struct vb_remote_address (*locate)(const struct vb_mr *mr, const void *address);
    /* The library's allocations, which are worth registering whole. The program never sees an `internal` one,
     * so that keeps its pages until it is disowned. */
    void (*adopt_memory)(struct vb_device *device, void *address, size_t length, bool internal);
    void (*disown_memory)(struct vb_device *device, void *address, size_t length);

    /* Whether a message of this length is better moved by RDMA than in packets. */
    bool (*is_preferred)(struct vb_endpoint *endpoint, size_t length);
    enum vb_outcome (*post)(struct vb_endpoint *endpoint, struct vb_rdma *operation);
};

/* Access to a peer's memory by the calling CPU, as with Linux's cross-memory attach (CMA). It needs no
 * registration, and has ended when the call returns. */
struct vb_cma_ops {
    bool (*is_allowed)(struct vb_endpoint *endpoint);
    /* Whether CMA is allowed, and a message of this length may be better moved by it than in packets. */
    bool (*is_preferred)(struct vb_endpoint *endpoint, size_t length);

    /* These two return false once they have reported the endpoint as failed, or CMA is no longer allowed. */
    bool (*copy)(struct vb_endpoint *endpoint, bool writing, void *local, uint64_t remote, size_t length);
    /* Between packed bytes and up to 1,024 runs of the peer's memory, under 2 GiB in all. Optional. */
    bool (*copy_runs)(struct vb_endpoint *endpoint, bool writing, void *packed, const struct iovec *runs,
                      size_t count);

    /* VB_CMA_COUNTERS words, at first 0, that an interface shares with all its peers: this one's, or those of
     * a peer that it has sent to. Optional. */
    _Atomic uint64_t *(*counters)(struct vb_endpoint *endpoint, bool of_peer);
    /* Called in pairs, around each receive that could come by CMA or in packets, so that the transport can
     * time both ways. The first says whether to use CMA. Optional. */
    bool (*begin_receive)(struct vb_endpoint *endpoint, size_t length);
    void (*end_receive)(struct vb_endpoint *endpoint);
};

struct vb_transport {
    const char *name;

    /* From either `open`, VB_ERR_UNSUPPORTED with the reason described means that the transport cannot work
     * on this machine; any other failure stops the job. `job` outlives the device. */
    vb_status (*open_device)(const struct vb_job *job, struct vb_device **device);
    void (*close_device)(struct vb_device *device);
    /* The new interface begins with a copy of `base`. Its address goes to `address`. */
    vb_status (*open_interface)(const struct vb_interface *base, void *address, size_t *length,
                                struct vb_interface **interface);
    /* Peers may still be running, and must not take this for a failure. Waits only for a bounded time. */
    void (*close_interface)(struct vb_interface *interface);

    /* Delivers a bounded number of packets and completions, and says how many things happened. */
    unsigned (*poll)(struct vb_interface *interface);
    /* Whether all that was sent would still arrive if this process ended now. */
    bool (*drained)(struct vb_interface *interface);
    /* For a thread that is about to sleep, just after a poll that found nothing. Returns a descriptor that
     * becomes readable when a packet or a completion comes, or -1. It may miss what a peer is writing at this
     * moment, and room for a send, so the sleeper also polls at growing intervals. It clears earlier wakeups.
     * An interface that is not armed must cost its peers no system call and no work request. Optional. */
    int (*arm)(struct vb_interface *interface);
    /* Wakes an armed peer, after a packet that the core has written into the endpoint's `rings` itself. */
    void (*wake)(struct vb_endpoint *endpoint);

    /* The endpoint for a peer, which may exist already because the peer connected first. It need not be
     * ready: sends answer VB_AGAIN until it is. VB_ERR_UNSUPPORTED, with the reason described, means that
     * this transport cannot join the two, and the peer must decide the same. */
    vb_status (*connect)(struct vb_interface *interface, const struct vb_connect_params *params,
                         struct vb_endpoint **endpoint);
    /* The device and path in a few words, for VERBENA_REPORT=transports. Optional. */
    void (*describe)(const struct vb_endpoint *endpoint, char *text, size_t size);

    /* The peer's process has ended. Calls `failed` for each endpoint that this interface has for it, unless
     * it has done so before, and frees whatever that process has held of this one's. A later connection from
     * it is refused. Never called from inside poll. Optional. */
    void (*abandon)(struct vb_interface *interface, struct vb_process process);

    /* These three are used only for processes of other jobs, and never from inside poll. */
    /* Whether the peer has exited or disconnected, or has died when it was not needed. Packets for such a
     * peer are dropped. */
    bool (*has_left)(struct vb_endpoint *endpoint);
    /* As `drained`, for one peer. */
    bool (*has_delivered)(struct vb_endpoint *endpoint);
    /* Closes the connection, once the peer has left or has agreed to close its end too. It is called between
     * polls until it answers true, and the endpoint is then freed. What was sent still arrives; what comes in
     * may be dropped. The two may connect again when both have finished. */
    bool (*disconnect)(struct vb_endpoint *endpoint);

    /* Copies a packet out. Answers VB_DONE or VB_AGAIN. */
    enum vb_outcome (*send)(struct vb_endpoint *endpoint, struct vb_header header, unsigned kind,
                            const void *payload, size_t length);
    /* The same in two steps, for a payload that is built in place. NULL stands for VB_AGAIN. Nothing else
     * is called between the two, and the length is the same in both. */
    void *(*reserve)(struct vb_endpoint *endpoint, size_t length);
    void (*commit)(struct vb_endpoint *endpoint, struct vb_header header, unsigned kind, size_t length);

    /* A shortcut past poll, for a caller that awaits one peer: its next packet, if that has arrived. It may
     * answer false at any time. The packet stays next until consume or poll takes it. Both are optional. */
    bool (*peek)(struct vb_endpoint *endpoint, struct vb_packet *packet);
    void (*consume)(struct vb_endpoint *endpoint);

    /* A transport has at most one of these. */
    const struct vb_rdma_ops *rdma;
    const struct vb_cma_ops *cma;
};
