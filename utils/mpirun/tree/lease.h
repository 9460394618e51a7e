/* How a fault-tolerant tree decides that a node is dead, and outlives it.
 *
 * A daemon may run ranks only while it holds a lease from mpirun. The lease counts from the moment at which
 * the daemon asked for it, by the daemon's clock, and when it runs out the kernel kills the daemon and so its
 * ranks. mpirun declares a node dead once it has granted it no lease for VERBENA_NODE_TIMEOUT, which is
 * longer than a lease lasts. Or sooner, if the daemon or its watchdog calls to say that all the ranks are
 * gone.
 *
 * A daemon that loses its parent, or gets no answers, calls mpirun too, and becomes its child. */
#pragma once

#include "base/clock.h"
#include "mpirun/tree/tree.h"

/* The identity in the handshake of such a call. */
struct lease_holder {
    uint32_t node;
    uint32_t incarnation; /* random, since a node's id may be given to a second daemon */
    uint32_t is_gone;
};

static inline struct vb_handshake lease_handshake(const struct vb_listen_address *mpirun)
{
    return vb_listen_address_handshake(mpirun, UINT64_C(0x313041454c425621), /* "!VBLEA01" */
                                       sizeof(struct lease_holder));
}

/* That many quarters of VERBENA_NODE_TIMEOUT, in nanoseconds. */
static inline uint64_t timeout_quarters(unsigned quarters)
{
    return (uint64_t)tree.node_timeout * VB_SECOND / 4 * quarters;
}

/* The last quarter is for the ranks to die in. */
static inline uint64_t lease_length(void)
{
    return timeout_quarters(3);
}

/* How often daemons renew their leases, and mpirun looks at them. */
static inline struct timeval lease_interval(void)
{
    uint64_t interval = vb_min(timeout_quarters(1) / 4, VB_SECOND);

    return (struct timeval){(time_t)(interval / VB_SECOND),
                            (suseconds_t)(interval % VB_SECOND / VB_MICROSECOND)};
}
