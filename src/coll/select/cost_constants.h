/* What the cost model takes a message, a copy and a reduction to cost. */
#pragma once

#include "base/compiler.h"

typedef int64_t vb_picoseconds;

/* "Local" is inside a node, and "network" between nodes. */
struct vb_cost_constants {
    vb_picoseconds local_latency, network_latency;
    vb_picoseconds local_overhead, network_overhead; /* the CPU time for a message, at each end */
    vb_picoseconds link_gap, link_byte;              /* on a node's link: between two messages, and a byte */
    vb_picoseconds copy_byte, reduce_byte;           /* a reduction also costs a copy */
};

extern VB_HIDDEN struct vb_cost_constants vb_costs;
