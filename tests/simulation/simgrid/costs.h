/* The cost model's constants, in a form that C++ can include. Times are seconds. */
#pragma once

#include <stddef.h>

struct path_costs {
    double latency;
    double overhead; /* of a message, at each end */
};

struct costs {
    struct path_costs in_node, between_nodes;
    double link_gap, link_byte, copy_byte, reduce_byte;
    size_t eager_limit, first_fragment;
};

struct costs costs_of_model(void);
