/* Reduce-scatter, allgather and gather on the circulant graph. A member holds the shares from its own on,
 * cyclically, and always at their final offsets. So it never rotates the vector, but shares that wrap past
 * the last member take a second message. */
#include "coll/algorithms/circulant.h"

struct piece {
    size_t offset, length;
};

/* The second piece is empty unless the shares wrap. */
struct range {
    struct piece pieces[2];
};

static struct range range_of(const struct vb_subgroup *subgroup, const struct vb_shares *shares,
                             int64_t first, int count)
{
    int start = vb_modulo(first, subgroup->size), end = vb_min_int((int64_t)start + count, subgroup->size);
    size_t offset = vb_share_offset(shares, start), origin = vb_share_offset(shares, 0);

    return (struct range){{{offset, vb_share_offset(shares, end) - offset},
                           {origin, vb_share_offset(shares, count - (end - start)) - origin}}};
}

static void send_range(struct vb_planner *planner, int peer, struct vb_location data, struct range range)
{
    for (const struct piece *piece = range.pieces; piece < range.pieces + 2; piece++)
        if (piece->length)
            vb_plan_send(planner, peer, vb_location_after(data, piece->offset), piece->length);
}

static void receive_range(struct vb_planner *planner, int peer, struct vb_location data, struct range range)
{
    for (const struct piece *piece = range.pieces; piece < range.pieces + 2; piece++)
        if (piece->length)
            vb_plan_receive(planner, peer, vb_location_after(data, piece->offset), piece->length);
}

/* The pieces are disjoint from each other and from what the round sends, so neither has to be deferred. */
static void combine_range(struct vb_planner *planner, int peer, struct vb_location to, struct vb_location own,
                          struct range range)
{
    for (const struct piece *piece = range.pieces; piece < range.pieces + 2; piece++)
        if (piece->length)
            vb_plan_combine(planner, peer, vb_location_after(to, piece->offset),
                            vb_location_after(own, piece->offset), piece->length, true)
                ->deferred = false;
}

/* A member that holds partial results for `held` shares passes on the later half, and receives more operands
 * for as many of the earlier ones. */
void vb_circulant_reduce_scatter(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                                 const struct vb_shares *shares, struct vb_location input,
                                 struct vb_location work, struct vb_location result)
{
    struct piece mine = range_of(subgroup, shares, subgroup->me, 1).pieces[0];
    struct vb_location own = input;

    if (subgroup->size == 1)
        vb_plan_copy(planner, result, vb_location_after(input, mine.offset), mine.length);
    for (int held = subgroup->size, skip; held > 1; held = skip, own = work) {
        skip = held - held / 2;
        int source = vb_subgroup_neighbour(subgroup, -skip);

        send_range(planner, vb_subgroup_neighbour(subgroup, skip), own,
                   range_of(subgroup, shares, (int64_t)subgroup->me + skip, held / 2));
        if (held % 2) { /* the middle share is neither sent nor combined */
            struct piece middle = range_of(subgroup, shares, (int64_t)subgroup->me + skip - 1, 1).pieces[0];

            vb_plan_copy(planner, vb_location_after(work, middle.offset),
                         vb_location_after(own, middle.offset), middle.length);
        }
        if (skip > 1)
            combine_range(planner, source, work, own, range_of(subgroup, shares, subgroup->me, held / 2));
        else if (mine.length)
            vb_plan_combine(planner, source, result, vb_location_after(own, mine.offset), mine.length, true);
        vb_plan_end_round(planner);
    }
    vb_plan_end_round(planner);
}

/* The reduce-scatter, backwards. */
void vb_circulant_allgather(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                            const struct vb_shares *shares, struct vb_location data)
{
    struct vb_circulant_graph graph = vb_circulant_graph_of(subgroup->size);

    for (int k = 0; k < graph.skip_count; k++) {
        int skip = graph.skips[k], count = graph.skips[k + 1] - skip;

        send_range(planner, vb_subgroup_neighbour(subgroup, -skip), data,
                   range_of(subgroup, shares, subgroup->me, count));
        receive_range(planner, vb_subgroup_neighbour(subgroup, skip), data,
                      range_of(subgroup, shares, (int64_t)subgroup->me + skip, count));
        vb_plan_end_round(planner);
    }
}

/* The first of `count` members, `position` before this one, collects their shares: each half by itself, and
 * then the later half from its first member. */
static void gather_among(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                         const struct vb_shares *shares, struct vb_location data, int position, int count)
{
    int skip = count - count / 2;

    if (count == 1)
        return;
    if (position < skip)
        gather_among(planner, subgroup, shares, data, position, skip);
    else
        gather_among(planner, subgroup, shares, data, position - skip, count / 2);
    if (position == 0)
        receive_range(planner, vb_subgroup_neighbour(subgroup, skip), data,
                      range_of(subgroup, shares, (int64_t)subgroup->me + skip, count / 2));
    if (position == skip) {
        vb_plan_end_round(planner);
        send_range(planner, vb_subgroup_neighbour(subgroup, -skip), data,
                   range_of(subgroup, shares, subgroup->me, count / 2));
    }
}

void vb_circulant_gather(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                         const struct vb_shares *shares, struct vb_location data)
{
    gather_among(planner, subgroup, shares, data, vb_modulo(subgroup->me - subgroup->root, subgroup->size),
                 subgroup->size);
    vb_plan_end_round(planner);
}
