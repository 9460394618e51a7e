/* The interface and the endpoint of the shared-memory transport, and what its files call in each other. */
#pragma once

#include "base/list.h"
#include "base/memory/segment.h"
#include "shm/copy_choice.h"
#include "shm/receive_segment.h"
#include "shm/shm.h"
#include "transport/process_set.h"

/* A writer's first packet says who it is. Its last one on the shared ring says which dedicated ring it has
 * taken; it never returns to the shared one, so its packets stay in order without a sequence number. */
enum { VB_SHM_CONNECT = VB_PACKET_KINDS, VB_SHM_SWITCH_RING };

enum vb_shm_send_state {
    VB_SHM_UNLOCATED,  /* `segment` is that of the peer's first interface, which has yet to name the right one
                        */
    VB_SHM_UNATTACHED, /* the peer's receive segment is not mapped yet */
    VB_SHM_ATTACHED,   /* it is, but the CONNECT packet has not been written */
    VB_SHM_SHARED_RING,
    VB_SHM_DEDICATED_RING,
    VB_SHM_LEFT,   /* the peer has left, and what is written to it is dropped */
    VB_SHM_FAILED, /* reported to the core; nothing is written or delivered */
};

struct vb_shm_endpoint {
    struct vb_endpoint base;
    struct vb_ring_pair rings;        /* `out` is the shared ring until this process has a dedicated one */
    struct vb_ring_position freed;    /* of `out`, when last read */
    struct vb_ring_position reserved; /* between reserve and commit */
    bool reserved_bounce;             /* that payload is in the next bounce buffer */
    struct vb_bounce_buffers bounce_buffers;

    enum vb_shm_send_state state;
    uint32_t writer;             /* our number in the peer's receive segment */
    struct vb_writer_slot *slot; /* ours there, if it has slots */
    uint32_t refused_round;      /* its `ring_grant_round` when we last found no dedicated ring free */
    uint32_t peer_writer;        /* the peer's in ours, once `peer_connected` */
    uint32_t shared_sends;       /* packets so far through the shared ring */
    uint32_t bytes_since_probe;  /* sent since the last latency probe */
    int far_votes;               /* see latency_probe.h */
    bool populated;              /* our dedicated ring has all its pages */
    bool peer_connected;         /* the peer's CONNECT packet has come */
    enum { VB_CMA_UNTRIED, VB_CMA_ALLOWED, VB_CMA_DENIED } cma;
    struct vb_copy_chooser *chooser; /* made for the first long receive */

    struct vb_segment segment; /* the peer's receive segment */
    struct vb_link link;
};

struct vb_shm_device {
    struct vb_device base;
    struct vb_receive_segment *first_segment; /* that of interface 0 */
};

struct vb_shm_interface {
    struct vb_interface base;
    struct vb_ring_cursor shared;
    struct vb_shm_endpoint **ring_owners; /* the peers whose dedicated rings a poll reads */
    uint32_t ring_owner_count;
    bool is_recovering; /* a dead writer may have left a cell of the shared ring unstamped... */
    struct vb_ring_position recovery_end; /* ...before this position */
    uint32_t writer_capacity;
    struct vb_shm_endpoint **writers; /* by their number in our segment; NULL once disconnected or failed */
    struct vb_list endpoints;
    struct vb_process_set dead;
    struct vb_segment segment; /* our receive segment */
    int wakeup_socket;         /* -1 until first use */
    void *discarded;           /* takes the payloads for peers that have left; allocated on first use */
};

static inline struct vb_shm_endpoint *vb_shm_endpoint(struct vb_endpoint *base)
{
    return vb_container_of(base, struct vb_shm_endpoint, base);
}

static inline struct vb_shm_interface *vb_shm_interface(struct vb_interface *base)
{
    return vb_container_of(base, struct vb_shm_interface, base);
}

struct vb_shm_endpoint *vb_shm_endpoint_find(struct vb_shm_interface *interface, struct vb_process process);

/* Finds or makes the endpoint for a process. A new one begins in `state`: unlocated or unattached. */
struct vb_shm_endpoint *vb_shm_endpoint_for(struct vb_shm_interface *interface, struct vb_process process,
                                            const void *segment_name, enum vb_shm_send_state state);
void vb_shm_endpoint_free(struct vb_shm_endpoint *endpoint);

/* Maps the peer's receive segment, unless that has been tried. Returns false if the peer has left or failed,
 * or has not opened this interface yet. */
bool vb_shm_attach(struct vb_shm_endpoint *endpoint);

/* Stops all traffic with the peer, and tells the core why. */
VB_COLD VB_PRINTF(2, 3) void vb_shm_fail(struct vb_shm_endpoint *endpoint, const char *format, ...);
void vb_shm_fail_as_dead(struct vb_shm_endpoint *endpoint);

void vb_shm_abandon(struct vb_interface *base, struct vb_process process);
bool vb_shm_has_left(struct vb_endpoint *base);

enum vb_outcome vb_shm_send(struct vb_endpoint *base, struct vb_header header, unsigned kind,
                            const void *payload, size_t length);
void *vb_shm_reserve(struct vb_endpoint *base, size_t length);
void vb_shm_commit(struct vb_endpoint *base, struct vb_header header, unsigned kind, size_t length);

unsigned vb_shm_poll(struct vb_interface *base);

/* Lets the other ranks of this node use CMA on this process. */
void vb_shm_permit_cma(void);

/* Puts in a new segment what its writers need to try that. */
void vb_shm_publish_token(struct vb_receive_segment *segment, const struct vb_job *job);
extern const struct vb_cma_ops vb_shm_cma_ops;
