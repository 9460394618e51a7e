/* What the cost model takes a message, a copy and a reduction to cost. A tuning file may change each. */
#pragma once

#include "base/status.h"
#include "base/text.h"

typedef int64_t vb_picoseconds;

/* "Local" is inside a node, and "network" between nodes. */
struct vb_cost_constants {
    vb_picoseconds local_latency, network_latency;
    vb_picoseconds local_overhead, network_overhead; /* the CPU time for a message, at each end */
    vb_picoseconds link_gap, link_byte;              /* on a node's link: between two messages, and a byte */
    vb_picoseconds copy_byte, reduce_byte;           /* a reduction also costs a copy */
};

extern VB_HIDDEN struct vb_cost_constants vb_costs;

/* A constant that a tuning file may set, to anything from 1 ps to `most`. */
struct vb_cost_constant {
    const char *name;
    size_t offset;
    vb_picoseconds most;
};

/* Ends with a row that has no name. */
extern VB_HIDDEN const struct vb_cost_constant vb_cost_constant_table[];

static inline vb_picoseconds *vb_cost_in(struct vb_cost_constants *values, const struct vb_cost_constant *row)
{
    return (vb_picoseconds *)(void *)((char *)values + row->offset);
}

/* Sets a constant of `given` from a time such as "0.9 us". Those not yet given are 0. */
vb_status vb_costs_parse(struct vb_cost_constants *given, struct vb_text name, struct vb_text time);

/* Sets vb_costs to `given`, and to the defaults where that has 0. */
void vb_costs_set(struct vb_cost_constants given);
