/* Routes half edges as Bruck's alltoall routes blocks: each round moves them by one bit of the distance that
 * they have to go. So a rank talks to two peers a round, and needs memory only for what passes through it. */
#include "mpi/topology/edge_routing.h"

#include <stdlib.h>
#include <string.h>

/* Moves those that leave in this round to the end, and returns how many stay. */
static size_t separate(const struct vb_comm *comm, struct vb_half_edges *halves, int64_t bit)
{
    size_t staying = 0;

    for (size_t i = 0; i < halves->count; i++) {
        struct vb_half_edge half = halves->list[i];

        if (((int64_t)half.rank - comm->rank + comm->size) % comm->size & bit)
            continue;
        halves->list[i] = halves->list[staying];
        halves->list[staying++] = half;
    }
    return staying;
}

static vb_status route_round(struct vb_comm *comm, struct vb_half_edges *halves, int distance)
{
    size_t staying = separate(comm, halves, distance);
    uint64_t leaving = halves->count - staying, arriving = 0;
    vb_status status = vb_team_shift(&comm->team, distance, vb_bytes(&leaving, sizeof leaving),
                                     vb_bytes(&arriving, sizeof arriving));
    struct vb_half_edge *next = calloc(staying + arriving + 1, sizeof *next);

    if (!status && !next)
        status = vb_fail_no_memory("the edges of a graph");
    if ((status = vb_comm_agree_on_outcome(comm, status, NULL)) || !next) {
        free(next);
        return status;
    }
    memcpy(next, halves->list, staying * sizeof *next);
    status = vb_team_shift(&comm->team, distance, vb_bytes(halves->list + staying, leaving * sizeof *next),
                           vb_bytes(next + staying, arriving * sizeof *next));
    free(halves->list);
    *halves = (struct vb_half_edges){next, staying + arriving};
    return status;
}

static int compare_orders(const void *left, const void *right)
{
    const struct vb_half_edge *a = left, *b = right;

    return (a->order > b->order) - (a->order < b->order);
}

vb_status vb_half_edges_route(struct vb_comm *comm, struct vb_half_edges *halves)
{
    vb_status status = VB_OK;

    for (int64_t distance = 1; distance < comm->size && !status; distance *= 2)
        status = route_round(comm, halves, (int)distance);
    if (!status)
        qsort(halves->list, halves->count, sizeof *halves->list, compare_orders);
    return status;
}
