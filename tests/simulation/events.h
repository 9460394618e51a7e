/* An event simulation of a collective's real plans on a cluster. simulate.c is linked with one of two
 * simulators: our own in events.c, or SimGrid in simgrid/replay.c. */
#pragma once

#include "coll/select/select.h"

/* Takes the command line. */
void configure_simulator(int count, char **arguments);

/* Nanoseconds from a common start until the last rank is done. It gives up at `limit`, and returns that. */
double simulate(struct vb_rank_map *rank_map, const struct vb_coll_arguments *arguments,
                const struct vb_choice *choice, double limit);
