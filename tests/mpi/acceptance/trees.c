/* MPI_Bcast, MPI_Reduce and MPI_Allreduce where libraries get them wrong.
 * Ranks: 2 3 4 7
 * Everywhere: these operations are the heart of the library */
#include "harness.h"

#include <limits.h>

/* Ranks describe the same signature differently, so no choice may rest on the local count. */
static void bcast_layouts(void)
{
    static int data[2 * 50000];
    MPI_Datatype whole, spaced, empty;
    for (int n = 5; n <= 50000; n *= 100) {
        MPI_Type_contiguous(n, MPI_INT, &whole);
        MPI_Type_commit(&whole);
        MPI_Type_vector(n, 1, 2, MPI_INT, &spaced);
        MPI_Type_commit(&spaced);
        FOR (root, size) {
            int form = (rank + root) % 3, step = form == 2 ? 2 : 1;
            FOR (i, 2 * n)
                data[i] = -1;
            if (rank == root)
                FOR (i, n)
                    data[i * step] = i + root;
            MPI_Bcast(data, form ? 1 : n, form == 0 ? MPI_INT : form == 1 ? whole : spaced, root, WORLD);
            FOR (i, 2 * n)
                CHECK(data[i] == (i % step || i / step >= n ? -1 : i / step + root));
        }
        MPI_Type_free(&whole);
        MPI_Type_free(&spaced);
    }
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    MPI_Bcast(data, rank % 2 ? 0 : 3, rank % 2 ? MPI_INT : empty, 0, WORLD);
    MPI_Type_free(&empty);
}

static void bcast_runs_ahead(void)
{
    if (rank == size - 1)
        stay_away(0.1);
    FOR (i, 1000) {
        int value = rank == 0 ? i : -1;
        MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
        CHECK(value == i);
    }
}

/* x -> scale * x + shift. Composition is associative and not commutative; the padding is not data. */
struct map {
    unsigned scale, shift, padding[6];
};

static void compose(void *first, void *second, int *count, MPI_Datatype *type)
{
    struct map *a = first, *b = second;
    (void)type;
    FOR (i, *count) {
        b[i].shift += b[i].scale * a[i].shift;
        b[i].scale *= a[i].scale;
    }
}

static struct map map_of(int owner, int i)
{
    return (struct map){2u * (owner + i) + 3, 5u * owner + i + 1, {0}};
}

static void reduce_in_rank_order(void)
{
    enum { N = 3000 };
    static struct map mine[N], result[N];
    MPI_Datatype pair, padded;
    MPI_Op op;
    int one = 1;
    MPI_Type_contiguous(2, MPI_UNSIGNED, &pair);
    MPI_Type_create_resized(pair, 0, sizeof(struct map), &padded);
    MPI_Type_commit(&padded);
    MPI_Op_create(compose, 0, &op);
    for (int n = 3; n <= N; n *= 1000)
        FOR (root, size) {
            FOR (i, n) {
                mine[i] = map_of(rank, i);
                result[i].padding[0] = 77;
            }
            MPI_Reduce(mine, rank == root ? result : NULL, n, padded, op, root, WORLD);
            if (rank == root)
                FOR (i, n) {
                    struct map expected = {1, 0, {0}};
                    FOR (owner, size) {
                        struct map next = map_of(owner, i);
                        compose(&expected, &next, &one, NULL);
                        expected = next;
                    }
                    CHECK(result[i].scale == expected.scale && result[i].shift == expected.shift &&
                          result[i].padding[0] == 77);
                }
        }
    MPI_Op_free(&op);
    MPI_Type_free(&pair);
    MPI_Type_free(&padded);
}

static void reduce_in_place(void)
{
    enum { N = 100000 };
    static int data[N];
    int root = size - 1;
    FOR (i, N)
        data[i] = i + rank;
    MPI_Reduce(rank == root ? MPI_IN_PLACE : data, rank == root ? data : NULL, N, MPI_INT, MPI_SUM, root,
               WORLD);
    FOR (i, N)
        CHECK(data[i] == (rank == root ? size * i + size * (size - 1) / 2 : i + rank));
}

static void reduce_unsigned(void)
{
    unsigned long mine[33], least[33];
    FOR (i, 33)
        mine[i] = rank == i % size ? 0 : ULONG_MAX;
    MPI_Allreduce(mine, least, 33, MPI_UNSIGNED_LONG, MPI_MIN, WORLD);
    FOR (i, 33)
        CHECK(least[i] == 0);
}

/* Arrival order varies from round to round; the rounding must not. */
static void reduce_same_bits(void)
{
    double mine[64], first[64], sum[64] = {0};
    FOR (i, 64)
        mine[i] = 1.0 / (7 * rank + i + 3);
    FOR (round, 2 * size) {
        if (rank == round % size)
            stay_away(0.002);
        MPI_Reduce(mine, sum, 64, MPI_DOUBLE, MPI_SUM, 0, WORLD);
        if (round == 0)
            memcpy(first, sum, sizeof sum);
        CHECK(memcmp(first, sum, sizeof sum) == 0);
    }
}

/* An element's one int lies two ints before its address, and elements are three ints apart. */
static void add_displaced(void *first, void *second, int *count, MPI_Datatype *type)
{
    (void)type;
    FOR (i, *count)
        ((int *)second)[3 * i - 2] += ((int *)first)[3 * i - 2];
}

static void reduce_negative_bound(void)
{
    enum { N = 5000 };
    static int mine[3 * N], sum[3 * N];
    int one = 1, before = -2;
    MPI_Datatype displaced, type;
    MPI_Op op;
    MPI_Type_indexed(1, &one, &before, MPI_INT, &displaced);
    MPI_Type_create_resized(displaced, -2 * (MPI_Aint)sizeof(int), 3 * sizeof(int), &type);
    MPI_Type_commit(&type);
    MPI_Op_create(add_displaced, 1, &op);
    FOR (i, 3 * N) {
        mine[i] = i;
        sum[i] = -1;
    }
    MPI_Reduce(mine + 2, sum + 2, N, type, op, size / 2, WORLD);
    if (rank == size / 2)
        FOR (i, 3 * N)
            CHECK(sum[i] == (i % 3 ? -1 : size * i));
    MPI_Op_free(&op);
    MPI_Type_free(&type);
    MPI_Type_free(&displaced);
}

/* Collectives on different communicators may start in a different order on each rank. */
static void crossed_collectives(void)
{
    enum { N = 100 };
    MPI_Comm comms[2];
    MPI_Request requests[2 * N];
    int mine[2 * N], sums[2 * N];
    FOR (i, 2)
        MPI_Comm_dup(WORLD, &comms[i]);
    FOR (turn, 2)
        FOR (i, N) {
            int which = (turn + rank) % 2, at = which * N + i;
            mine[at] = at;
            MPI_Iallreduce(&mine[at], &sums[at], 1, MPI_INT, MPI_SUM, comms[which], &requests[at]);
        }
    MPI_Barrier(WORLD);
    MPI_Waitall(2 * N, requests, MPI_STATUSES_IGNORE);
    FOR (i, 2 * N)
        CHECK(sums[i] == size * i);
    FOR (i, 2)
        MPI_Comm_free(&comms[i]);
}

TEST_MAIN(CASE(bcast_layouts), CASE(bcast_runs_ahead), CASE(reduce_in_rank_order), CASE(reduce_in_place),
          CASE(reduce_unsigned), CASE(reduce_same_bits), CASE(reduce_negative_bound),
          CASE(crossed_collectives))
