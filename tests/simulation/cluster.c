/* The ranks of a simulated cluster, and their plans. */
#include "cluster.h"

#include <string.h>

#include "base/message.h"

static uint64_t id_of(const void *width, enum vb_level level, int rank)
{
    return level == VB_LEVEL_NODE ? (uint64_t)(rank / *(const int *)width) : 0;
}

void make_cluster(struct vb_rank_map *rank_map, int ranks, int width)
{
    vb_rank_map_init(rank_map, ranks, (struct vb_rank_locator){id_of, &width});
}

struct vb_plan plan_of_rank(struct vb_rank_map *rank_map, int rank, const struct vb_coll_arguments *arguments,
                            const struct vb_choice *choice)
{
    int width = rank_map->max_ranks_per_node;
    struct vb_planner planner;

    if (rank % width == 0) /* a node has one cache, so its ranks have one map */
        vb_rank_map_set_rank(rank_map, rank, (struct vb_rank_locator){id_of, &width});
    vb_planner_init(&planner, arguments, rank_map, rank);
    planner.parameters = choice->parameters;
    choice->algorithm->plan(&planner);

    struct vb_plan plan = planner.plan;
    size_t size = plan.count * sizeof *plan.steps;
    plan.steps = memcpy(vb_allocate_or_die(size + 1, "the simulation"), plan.steps, size);
    vb_planner_destroy(&planner);
    return plan;
}
