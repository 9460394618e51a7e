/* Random sequences of group operations, held against plain arrays, and the mistakes that groups refuse.
 * Ranks: 1 12
 * Not in lab: groups are local
 */
#include <limits.h>

#include "harness.h"

enum { MOST = 64, POOL = 6 };

/* A group beside the ranks in MPI_COMM_WORLD that it should have. */
struct twin {
    MPI_Group group;
    int count, members[MOST];
};

static MPI_Group world;

static int position(const struct twin *twin, int member)
{
    FOR (i, twin->count)
        if (twin->members[i] == member)
            return i;
    return MPI_UNDEFINED;
}

static void add_if(struct twin *to, const struct twin *from, const struct twin *other, bool inside)
{
    FOR (i, from->count)
        if ((position(other, from->members[i]) != MPI_UNDEFINED) == inside)
            to->members[to->count++] = from->members[i];
}

static void check_against(const struct twin *a, const struct twin *b)
{
    int from[MOST + 1], to[MOST + 1], shared = 0, in_place = 0, verdict;
    FOR (i, a->count)
        from[i] = i;
    from[a->count] = MPI_PROC_NULL;
    CHECK_OK(MPI_Group_translate_ranks(a->group, a->count + 1, from, b->group, to));
    CHECK_EQ(to[a->count], MPI_PROC_NULL);
    FOR (i, a->count) {
        CHECK_EQ(to[i], position(b, a->members[i]));
        shared += to[i] != MPI_UNDEFINED;
        in_place += to[i] == i;
    }
    bool same_set = a->count == b->count && shared == a->count;
    CHECK_OK(MPI_Group_compare(a->group, b->group, &verdict));
    CHECK_EQ(verdict, !same_set ? MPI_UNEQUAL : in_place == a->count ? MPI_IDENT : MPI_SIMILAR);
}

/* Up to three ranges that name no rank twice. Their `last` may overshoot. */
static int random_ranges(struct random *random, const struct twin *from, int ranges[3][3], struct twin *named)
{
    int count = 0;
    for (int tries = random_between(random, 1, 3); tries > 0 && from->count; tries--) {
        int first = random_below(random, from->count), last = random_below(random, from->count);
        int stride = random_between(random, 1, 3) * (last < first ? -1 : 1), before = named->count;
        bool clash = false;
        for (int i = first; !clash && (stride > 0 ? i <= last : i >= last); i += stride) {
            clash = position(named, from->members[i]) != MPI_UNDEFINED;
            named->members[named->count++] = from->members[i];
        }
        if (clash)
            named->count = before;
        else
            memcpy(ranges[count++], (int[]){first, last, stride}, sizeof *ranges);
    }
    return count;
}

static struct twin random_subset(struct random *random, const struct twin *from)
{
    struct twin named = {0}, made = {0};
    bool include = random_below(random, 2);
    int ranks[MOST] = {0}, ranges[3][3];
    if (random_below(random, 2)) {
        int count = random_ranges(random, from, ranges, &named);
        CHECK_OK(
            (include ? MPI_Group_range_incl : MPI_Group_range_excl)(from->group, count, ranges, &made.group));
    } else {
        random_permutation(random, ranks, from->count);
        named.count = random_between(random, 0, from->count);
        FOR (i, named.count)
            named.members[i] = from->members[ranks[i]];
        CHECK_OK((include ? MPI_Group_incl : MPI_Group_excl)(from->group, named.count, ranks, &made.group));
    }
    add_if(&made, include ? &named : from, &named, include);
    return made;
}

static struct twin random_combination(struct random *random, const struct twin *a, const struct twin *b)
{
    struct twin made = {0};
    int choice = random_below(random, 4);
    if (choice < 2) {
        CHECK_OK((choice ? MPI_Group_intersection : MPI_Group_difference)(a->group, b->group, &made.group));
        add_if(&made, a, b, choice);
    } else {
        CHECK_OK(MPI_Group_union(a->group, b->group, &made.group));
        add_if(&made, a, a, true);
        add_if(&made, b, a, false);
    }
    return made;
}

static void against_an_oracle(void)
{
    struct random random = random_stream(1 + rank);
    struct twin pool[POOL];
    FOR (i, POOL) {
        MPI_Comm_group(WORLD, &pool[i].group);
        pool[i].count = size;
        FOR (k, size)
            pool[i].members[k] = k;
    }
    FOR (round, scaled(3000)) {
        const struct twin *a = &pool[random_below(&random, POOL)], *b = &pool[random_below(&random, POOL)];
        struct twin made = round % 2 ? random_subset(&random, a) : random_combination(&random, a, b);
        int value;
        MPI_Group_size(made.group, &value), CHECK_EQ(value, made.count);
        MPI_Group_rank(made.group, &value), CHECK_EQ(value, position(&made, rank));
        CHECK((made.group == MPI_GROUP_EMPTY) == (made.count == 0));
        FOR (i, POOL)
            check_against(&made, &pool[i]), check_against(&pool[i], &made);
        struct twin *replaced = &pool[random_between(&random, 1, POOL - 1)];
        CHECK_OK(MPI_Group_free(&replaced->group));
        *replaced = made;
    }
    FOR (i, POOL)
        MPI_Group_free(&pool[i].group), CHECK(pool[i].group == MPI_GROUP_NULL);
}

static void mistakes(void)
{
    MPI_Group made;
    int out, twice[] = {0, 0}, overlapping[2][3] = {{0, 0, 1}, {0, 0, -1}};
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_group(WORLD, &world);
    CHECK_CLASS(MPI_Group_incl(world, 1, &size, &made), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_incl(world, 2, twice, &made), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_excl(world, 1, (int[]){-1}, &made), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_incl(world, -1, twice, &made), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Group_range_incl(world, 1, (int[][3]){{0, 0, 0}}, &made), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Group_range_incl(world, 1, (int[][3]){{0, 1, -1}}, &made), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Group_range_incl(world, 1, (int[][3]){{INT_MIN, INT_MAX, 1}}, &made), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_range_excl(world, 1, (int[][3]){{0, INT_MAX, 1}}, &made), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_range_excl(world, 2, overlapping, &made), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_translate_ranks(world, 1, &size, world, &out), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_size(MPI_GROUP_NULL, &out), MPI_ERR_GROUP);
    CHECK_CLASS(MPI_Group_size((MPI_Group)WORLD, &out), MPI_ERR_GROUP);
    CHECK_OK(MPI_Group_range_incl(world, 1, (int[][3]){{0, INT_MAX - 1, INT_MAX}}, &made));
    MPI_Group_size(made, &out), CHECK_EQ(out, 1);
    MPI_Group_free(&made);
    made = world;
    MPI_Group_free(&world);
    CHECK_CLASS(MPI_Group_size(made, &out), MPI_ERR_GROUP);
}

TEST_MAIN(CASE(against_an_oracle), CASE(mistakes))
