/* Divides a graph into sides 0 and 1 of given weights, with little weight on the edges between them. */
#pragma once

#include "mpi/topology/mapping/weighted_graph.h"

/* Side 1 is to weigh `weight`. It may be off by less than the heaviest vertex, so it is exact if all weigh 1.
 */
struct vb_bisection_goal {
    int weight;
    bool pins_first; /* vertex 0 must be on side 0 */
};

/* Fills in each vertex's side. Both return false if there is no memory. */
bool vb_bisect(const struct vb_weighted_graph *graph, struct vb_bisection_goal goal, bool *sides);

/* Moves vertices between the sides until the goal is met, and then for as long as that lowers the cut. */
bool vb_refine_bisection(const struct vb_weighted_graph *graph, struct vb_bisection_goal goal, bool *sides,
                         int64_t *cut);
