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

/* A round's first range is disjoint from all that the round sends, so its pieces need not be deferred. */
static void combine_range(struct vb_planner *planner, int peer, struct vb_location to, struct vb_location own,
                          struct range range, bool is_first)
{
    for (const struct piece *piece = range.pieces; piece < range.pieces + 2; piece++)
        if (piece->length)
            vb_plan_combine(planner, peer, vb_location_after(to, piece->offset),
                            vb_location_after(own, piece->offset), piece->length, true)
                ->deferred = !is_first;
}

/* Divides `held` shares into at most `radix` runs. All have this many, but the last may have fewer. */
static int skip_for(int held, int radix)
{
    return (held - 1) / radix + 1;
}

/* A member that holds partial results for `held` shares keeps the first run of them, and passes each other
 * run to the member whose own share it begins with. */
void vb_circulant_reduce_scatter(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                                 const struct vb_shares *shares, struct vb_location input,
                                 struct vb_location work, struct vb_location result)
{
    struct piece mine = range_of(subgroup, shares, subgroup->me, 1).pieces[0];
    struct vb_location own = input;

    if (subgroup->size == 1)
        vb_plan_copy(planner, result, vb_location_after(input, mine.offset), mine.length);
    for (int held = subgroup->size, skip; held > 1; held = skip, own = work) {
        skip = skip_for(held, shares->radix);
        for (int64_t distance = skip; distance < held; distance += skip)
            send_range(
                planner, vb_subgroup_neighbour(subgroup, distance), own,
                range_of(subgroup, shares, subgroup->me + distance, vb_min_int(skip, held - distance)));
        if (held - skip < skip) { /* the middle share is neither sent nor combined */
            struct piece middle = range_of(subgroup, shares, (int64_t)subgroup->me + skip - 1, 1).pieces[0];

            vb_plan_copy(planner, vb_location_after(work, middle.offset),
                         vb_location_after(own, middle.offset), middle.length);
        }
        for (int64_t distance = skip; distance < held; distance += skip) {
            int source = vb_subgroup_neighbour(subgroup, -distance);
            bool is_first = distance == skip;

            if (skip > 1)
                combine_range(planner, source, work, is_first ? own : work,
                              range_of(subgroup, shares, subgroup->me, vb_min_int(skip, held - distance)),
                              is_first);
            else if (mine.length)
                vb_plan_combine(planner, source, result,
                                is_first ? vb_location_after(own, mine.offset) : result, mine.length, true);
        }
        vb_plan_end_round(planner);
    }
    vb_plan_end_round(planner);
}

/* The reduce-scatter, backwards. It ends with the member holding `held` shares. */
static void allgather_up_to(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                            const struct vb_shares *shares, struct vb_location data, int held)
{
    int skip = skip_for(held, shares->radix);

    if (skip > 1)
        allgather_up_to(planner, subgroup, shares, data, skip);
    for (int64_t distance = skip; distance < held; distance += skip)
        send_range(planner, vb_subgroup_neighbour(subgroup, -distance), data,
                   range_of(subgroup, shares, subgroup->me, vb_min_int(skip, held - distance)));
    for (int64_t distance = skip; distance < held; distance += skip)
        receive_range(planner, vb_subgroup_neighbour(subgroup, distance), data,
                      range_of(subgroup, shares, subgroup->me + distance, vb_min_int(skip, held - distance)));
    vb_plan_end_round(planner);
}

void vb_circulant_allgather(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                            const struct vb_shares *shares, struct vb_location data)
{
    allgather_up_to(planner, subgroup, shares, data, subgroup->size);
}

/* The first of `count` members, `position` before this one, collects their shares: each run by itself, and
 * then the later runs from their first members. */
static void gather_among(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                         const struct vb_shares *shares, struct vb_location data, int position, int count)
{
    int skip = skip_for(count, shares->radix), run = position - position % skip;

    if (skip > 1)
        gather_among(planner, subgroup, shares, data, position - run, vb_min_int(skip, count - run));
    for (int64_t distance = skip; position == 0 && distance < count; distance += skip)
        receive_range(
            planner, vb_subgroup_neighbour(subgroup, distance), data,
            range_of(subgroup, shares, subgroup->me + distance, vb_min_int(skip, count - distance)));
    if (position > 0 && position == run) {
        vb_plan_end_round(planner);
        send_range(planner, vb_subgroup_neighbour(subgroup, -run), data,
                   range_of(subgroup, shares, subgroup->me, vb_min_int(skip, count - run)));
    }
}

void vb_circulant_gather(struct vb_planner *planner, const struct vb_subgroup *subgroup,
                         const struct vb_shares *shares, struct vb_location data)
{
    gather_among(planner, subgroup, shares, data, vb_modulo(subgroup->me - subgroup->root, subgroup->size),
                 subgroup->size);
    vb_plan_end_round(planner);
}
