/* Sets up node_aware for a persistent neighbourhood collective. The ranks of each node tell each other their
 * edges, and all ranks then agree on whether to aggregate them. */
#pragma once

#include "coll/forwarding.h"

/* Collective. If the ranks agree on it, `*aggregates` is set and the planner has the plan. The planner must
 * be new and have the call's blocks. */
vb_status vb_aggregation_plan(struct vb_planner *planner, const struct vb_coll_context *context,
                              struct vb_ruling ruling, bool *aggregates);
