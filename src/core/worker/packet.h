/* The registry of packet kinds, for every layer, and which of them may overtake others. */
#pragma once

#include "transport/transport.h"

/* Point-to-point messages and the messages of collectives use the same protocols, but have separate queues
 * and separate flow control. */
enum vb_traffic_class { VB_TRAFFIC_P2P, VB_TRAFFIC_COLL, VB_TRAFFIC_CLASSES };

enum vb_packet_kind {
    /* core/p2p. A message begins with one of the first three, plus its traffic class. */
    VB_PACKET_EAGER = 0,                        /* a whole message */
    VB_PACKET_EAGER_FIRST = VB_TRAFFIC_CLASSES, /* the length of one that follows in fragments */
    VB_PACKET_RTS = 2 * VB_TRAFFIC_CLASSES,     /* request to send: begins a rendezvous */
    VB_PACKET_EAGER_FRAGMENT =
        3 * VB_TRAFFIC_CLASSES, /* follows EAGER_FIRST, with no other message between */
    VB_PACKET_CTS,              /* clear to send: the RTS has been matched */
    VB_PACKET_DATA,             /* a fragment of a rendezvous */
    VB_PACKET_FIN,              /* this side is done with the other's buffer */
    VB_PACKET_CANCEL,
    VB_PACKET_CANCEL_ACK,
    VB_PACKET_THROTTLE,          /* the receiver has, or no longer has, too much unexpected data */
    VB_PACKET_TELL_WHEN_STOPPED, /* these two are of running.h */
    VB_PACKET_HAS_STOPPED,

    /* core/rma */
    VB_PACKET_RMA_REQUEST,
    VB_PACKET_RMA_REPLY,
    VB_PACKET_RMA_NOTIFY, /* stands in for immediate data after a put that no HCA carried */

    VB_PACKET_CLOSE,         /* core/foreign.c */
    VB_PACKET_CLOSE_CONTEXT, /* core/closures.c */

    /* coll: the shared-memory broadcast buffer */
    VB_PACKET_BCAST_INVITE,
    VB_PACKET_BCAST_ACCEPT,

    VB_PACKET_WINDOW, /* mpi/one_sided */

    VB_PACKET_FINALIZE, /* core/finalize_barrier.c */

    /* mpi/communicator */
    VB_PACKET_REVOKE,
    VB_PACKET_CONSENSUS,

    /* mpi/instrument */
    VB_PACKET_ANNOTATION, /* describes the point-to-point message that follows it */
    VB_PACKET_MATCHED,    /* that message has found its receive */
    VB_PACKET_WAITING,    /* asks a peer whom it waits for, or answers */
    VB_PACKET_DEADLOCK,   /* a wave of the search for a deadlock */
    VB_PACKET_ACCESS,     /* describes a one-sided operation to its target */

    VB_PACKET_KINDS_USED
};

_Static_assert((int)VB_PACKET_KINDS_USED <= (int)VB_PACKET_KINDS, "higher kinds are the transports' own");

/* Packets to one peer leave in the order in which they were posted, except that an urgent packet overtakes
 * those that are not urgent. Urgent packets keep their order among themselves. So a kind may be urgent only
 * if it never depends on an ordinary packet that is still in the backlog:
 *   CTS       answers an RTS that has arrived;
 *   FIN       follows a match or a copy that has ended, and depends only on the same side's CTS;
 *   THROTTLE  depends only on the previous THROTTLE. */
static inline bool vb_packet_is_urgent(unsigned kind)
{
    return kind == VB_PACKET_CTS || kind == VB_PACKET_FIN || kind == VB_PACKET_THROTTLE;
}

/* Runs inside a transport's poll: it may send and start transfers, but may not wait or run the user's code.
 */
typedef void vb_packet_handler(struct vb_peer *peer, const struct vb_packet *packet);
