/* The cost model's constants, in a form that C++ can include. */
#include "costs.h"

#include "coll/select/cost_of_round.h"

static double seconds(vb_picoseconds time)
{
    return (double)time * 1e-12;
}

struct costs costs_of_model(void)
{
    return (struct costs){
        .in_node = {seconds(vb_costs.local_latency), seconds(vb_costs.local_overhead)},
        .between_nodes = {seconds(vb_costs.network_latency), seconds(vb_costs.network_overhead)},
        .link_gap = seconds(vb_costs.link_gap),
        .link_byte = seconds(vb_costs.link_byte),
        .copy_byte = seconds(vb_costs.copy_byte),
        .reduce_byte = seconds(vb_costs.reduce_byte),
        .eager_limit = NETWORK_EAGER, /* SimGrid has only one */
        .first_fragment = LOCAL_FRAGMENT,
    };
}
