/* Patterns that shift data cyclically through a subgroup: the ring, by one member at a time, and Bruck's, by
 * growing distances. */
#include "coll/algorithms/exchange.h"

static void begin_iterations(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                             const struct vb_partition *partition, int iterations)
{
    vb_plan_repeat(planner,
                   (struct vb_repeat){*partition, subgroup->size, iterations, .stride = 1, .cyclic = true});
}

/* Each iteration sends one partial sum on, and adds this member's operand to the next. After size - 1
 * iterations, a member's own segment is fully reduced. */
static void reduce_iterations(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                              const struct vb_partition *partition, int done, int iterations,
                              const struct vb_location locations[static 3])
{
    enum { SENT, SUM, OWN };

    begin_iterations(planner, subgroup, partition, iterations);
    vb_plan_segment(planner, subgroup->me - 1 - done, -1);
    vb_plan_send(planner, vb_subgroup_neighbour(subgroup, 1), locations[SENT], 0);
    vb_plan_segment(planner, subgroup->me - 2 - done, -1);
    vb_plan_combine(planner, vb_subgroup_neighbour(subgroup, -1), locations[SUM], locations[OWN], 0, true);
    vb_plan_end_repeat(planner);
}

void vb_exchange_ring_allreduce(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                                struct vb_location input, struct vb_location output, size_t bytes)
{
    struct vb_partition partition = vb_plan_partition_evenly(planner, bytes, subgroup->size);
    struct vb_location own = vb_location_by_segment(input), sum = vb_location_by_segment(output);

    if (subgroup->size == 1) {
        vb_plan_copy(planner, output, input, bytes);
        vb_plan_end_round(planner);
        return;
    }
    reduce_iterations(planner, subgroup, &partition, 0, 1, (struct vb_location[]){own, sum, own});
    reduce_iterations(planner, subgroup, &partition, 1, subgroup->size - 2,
                      (struct vb_location[]){sum, sum, own});
    vb_exchange_ring_allgather(planner, subgroup, &partition, output, VB_NO_RANK, 0);
}

void vb_exchange_ring_reduce_scatter(struct vb_planner *planner, const struct vb_partition *partition,
                                     struct vb_location input, struct vb_location output)
{
    struct vb_subgroup subgroup = vb_subgroup_of_ranks(planner, 0);
    size_t start = vb_partition_offset(partition, subgroup.me),
           length = vb_partition_offset(partition, subgroup.me + 1) - start;
    struct vb_location own = vb_location_by_segment(input), result = vb_location_after(input, start);

    if (subgroup.size == 2 && !planner->arguments.in_place) {
        reduce_iterations(planner, &subgroup, partition, 0, 1, (struct vb_location[]){own, output, own});
        return;
    }
    if (subgroup.size > 1) {
        struct vb_location sums = vb_plan_scratch(planner, 2 * partition->chunk);

        reduce_iterations(planner, &subgroup, partition, 0, 1,
                          (struct vb_location[]){own, vb_location_after(sums, partition->chunk), own});
        reduce_iterations(planner, &subgroup, partition, 1, subgroup.size - 2,
                          (struct vb_location[]){vb_location_addressed(sums, VB_IN_PREVIOUS_HALF),
                                                 vb_location_addressed(sums, VB_IN_CURRENT_HALF), own});
        result = vb_location_after(sums, subgroup.size % 2 ? 0 : partition->chunk);
    }
    vb_plan_copy(planner, output, result, length);
    vb_plan_end_round(planner);
}

void vb_exchange_ring_allgather(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                                const struct vb_partition *partition, struct vb_location data,
                                int source_rank, int done)
{
    if (data.addressing == VB_AT_FIXED_OFFSET)
        data = vb_location_by_segment(data);
    begin_iterations(planner, subgroup, partition, subgroup->size - 1 - done);
    vb_plan_segment(planner, subgroup->me - done, -1);
    if (vb_subgroup_neighbour(subgroup, 1) != source_rank)
        vb_plan_send(planner, vb_subgroup_neighbour(subgroup, 1), data, 0);
    vb_plan_segment(planner, subgroup->me - 1 - done, -1);
    if (planner->rank != source_rank)
        vb_plan_receive(planner, vb_subgroup_neighbour(subgroup, -1), data, 0);
    vb_plan_end_repeat(planner);
}

/* The segments of `count` members from `first` on. The second block is empty unless they wrap past the last
 * member. */
struct wrapped_range {
    struct vb_coll_block blocks[2];
};

static struct wrapped_range range_of(const struct vb_subgroup *subgroup, const struct vb_partition *partition,
                                     struct vb_location data, int64_t first, int count)
{
    int start = vb_modulo(first, subgroup->size), end = vb_min_int((int64_t)start + count, subgroup->size);
    size_t offset = vb_partition_offset(partition, vb_subgroup_first_rank(subgroup, start));

    return (struct wrapped_range){{
        {vb_location_after(data, offset),
         vb_partition_offset(partition, vb_subgroup_first_rank(subgroup, end)) - offset},
        {data, vb_partition_offset(partition, vb_subgroup_first_rank(subgroup, count - (end - start)))},
    }};
}

/* Bruck's first round inside one node. A member sends its own segment to several peers, so one shm broadcast
 * can serve them all. */
static void bcast_own_segment(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                              const struct vb_partition *partition, struct vb_location data, int peers)
{
    struct vb_coll_block block = range_of(subgroup, partition, data, subgroup->me, 1).blocks[0];

    for (int i = 1; i <= peers; i++)
        vb_plan_send(planner, vb_subgroup_neighbour(subgroup, -i), block.location, block.length);
    vb_plan_use_shm_bcast(planner, peers, 0);
    for (int i = 1; i <= peers; i++) {
        block = range_of(subgroup, partition, data, subgroup->me + i, 1).blocks[0];
        vb_step_use_shm_bcast(
            vb_plan_receive(planner, vb_subgroup_neighbour(subgroup, i), block.location, block.length), 0);
    }
    vb_plan_end_round(planner);
}

/* A member holds the segments from its own on, cyclically. They are received at their final offsets, so no
 * rotation is needed at the end. */
void vb_exchange_bruck(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                       const struct vb_partition *partition, struct vb_location data, int source_rank,
                       int radix)
{
    int64_t held = 1;

    if (planner->rank_map->nodes == 1 && source_rank == VB_NO_RANK && radix > 2 && subgroup->size > 2) {
        bcast_own_segment(planner, subgroup, partition, data, vb_min_int(radix, subgroup->size) - 1);
        held = radix;
    }
    for (; held < subgroup->size; held *= radix) {
        int reach = vb_min_int(held * radix, subgroup->size);

        for (int64_t distance = held; distance < reach; distance += held) {
            struct wrapped_range wrapped_range =
                range_of(subgroup, partition, data, subgroup->me, vb_min_int(held, reach - distance));

            for (int i = 0; i < 2 && vb_subgroup_neighbour(subgroup, -distance) != source_rank; i++)
                vb_plan_send_block(planner, vb_subgroup_neighbour(subgroup, -distance),
                                   wrapped_range.blocks[i]);
        }
        for (int64_t distance = held; distance < reach && planner->rank != source_rank; distance += held) {
            struct wrapped_range wrapped_range = range_of(subgroup, partition, data, subgroup->me + distance,
                                                          vb_min_int(held, reach - distance));

            for (int i = 0; i < 2; i++)
                vb_plan_receive_block(planner, vb_subgroup_neighbour(subgroup, distance),
                                      wrapped_range.blocks[i]);
        }
        vb_plan_end_round(planner);
    }
}
