/* The cost model's constants. */
#include "coll/select/cost_constants.h"

/* Assumptions about a cluster with 100 Gb/s InfiniBand. */
struct vb_cost_constants vb_costs = {
    .local_latency = 150000,
    .network_latency = 900000,
    .local_overhead = 30000,
    .network_overhead = 100000,
    .link_gap = 10000,
    .link_byte = 80,
    .copy_byte = 80,
    .reduce_byte = 20,
};
