/* The ranks of a simulated cluster, and their plans. */
#pragma once

#include "coll/select/select.h"

/* Nodes that hold `width` consecutive ranks each; the last holds what is left. */
void make_cluster(struct vb_rank_map *rank_map, int ranks, int width);

/* Call it for each rank in ascending order. The caller frees the steps. */
struct vb_plan plan_of_rank(struct vb_rank_map *rank_map, int rank, const struct vb_coll_arguments *arguments,
                            const struct vb_choice *choice);
