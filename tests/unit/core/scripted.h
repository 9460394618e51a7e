/* Two workers in one process, over a transport that does nothing until the test lets it. A test decides how
 * much room each direction has, which side polls, when an RDMA operation ends and when the connection fails.
 */
#pragma once

#include "core/p2p/match.h"
#include "core/worker/failure.h"

enum { SCRIPTED_PAYLOAD = VB_PAYLOAD_MIN, SCRIPTED_EAGER_LIMIT = 4 * SCRIPTED_PAYLOAD, CONTEXT = 8 };

/* What the transport offers besides packets. */
enum access { PACKETS_ONLY, WITH_RDMA, WITH_CMA, ACCESSES };

enum send_mode { NONBLOCKING, BLOCKING, SYNCHRONOUS, SEND_MODES };

struct side {
    struct vb_worker worker;
    struct vb_peer *peer; /* the other side */

    unsigned room;        /* for packets that this side has sent and the other has not yet polled */
    bool holds_rdma;      /* posted operations stay posted */
    enum send_mode mode;  /* of the sends that it starts */
    bool prefers_packets; /* to CMA, for the messages that it receives */
    bool is_denied_cma, has_unacknowledged_death;
    bool copies_slowly;             /* the other side makes progress during each of this side's CMA copies */
    unsigned sent[VB_PACKET_KINDS]; /* packets so far, by kind */
    unsigned last_kind;
    unsigned open_mrs, failures, copies;

    struct vb_job job;
    struct vb_device device;
    struct vb_interface interface;
    struct vb_endpoint endpoint;
    struct side *other;
    struct vb_list packets, operations;
    unsigned in_flight;
    bool failed, is_copying;
    _Atomic uint64_t counters[VB_CMA_COUNTERS];
    _Alignas(16) char reserved[SCRIPTED_PAYLOAD];
};

/* Ranks 0 and 1, with unlimited room. */
extern struct side a, b;

void connect_sides(enum access access);

/* Makes progress on both sides until neither gets anywhere. */
void settle(void);

/* Both sides' transports report the connection as failed, and CONTEXT has then lost a member. */
void fail_connection(void);

/* Asserts that neither side holds an operation, an unexpected message or an MR, and frees both. */
void close_sides(void);

/* A transfer with a buffer of its own. A send's bytes follow from its seed. */
struct message {
    struct vb_transfer transfer;
    unsigned char *bytes;
};

void start_send(struct side *side, struct message *message, int tag, size_t length, unsigned seed);
void start_receive(struct side *side, struct message *message, int source, int tag, size_t length);

/* These assert that the transfer has ended so, and free its buffer. */
void expect_sent(struct message *message);
void expect_received(struct message *message, size_t length, unsigned seed);
void expect_cancelled(struct message *message);
void expect_revoked(struct message *message);
void expect_failed(struct message *message);

static inline bool is_done(const struct message *message)
{
    return message->transfer.completion.done;
}
