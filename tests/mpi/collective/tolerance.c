/* Two mistakes that other libraries let pass, and that programs therefore make: a short send buffer reused
 * before the wait, and a receive count larger than what is sent.
 * Ranks: 2 5
 * Everywhere: a persistent collective takes another path over RDMA */
#include "cases.h"

enum { INTS_MAX = 4 * KiB / sizeof(int), CALLS = 21 };

/* Starts the nonblocking collective with this number, on blocks of `count` elements. */
static void start_call(int number, int *out, int *in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm ring,
                       MPI_Request *request)
{
    int counts[RANKS_MAX], places[RANKS_MAX], bytes[RANKS_MAX], root = size / 2;
    MPI_Datatype types[RANKS_MAX];
    MPI_Aint lower_bound, extent;
    MPI_Type_get_extent(type, &lower_bound, &extent);
    MPI_Aint addresses[] = {0, count * extent};
    FOR (i, RANKS_MAX)
        counts[i] = count, places[i] = i * count, bytes[i] = i * count * (int)extent, types[i] = type;
#define NEXT(name, ...) \
    if (number-- == 0)  \
    CHECK_OK(MPI_I##name(__VA_ARGS__, ring, request))
    NEXT(bcast, rank == root ? out : in, count, type, root);
    NEXT(reduce, out, in, count, type, op, root);
    NEXT(allreduce, out, in, count, type, op);
    NEXT(reduce_scatter_block, out, in, count, type, op);
    NEXT(reduce_scatter, out, in, counts, type, op);
    NEXT(scan, out, in, count, type, op);
    NEXT(exscan, out, in, count, type, op);
    NEXT(gather, out, count, type, in, count, type, root);
    NEXT(gatherv, out, count, type, in, counts, places, type, root);
    NEXT(scatter, out, count, type, in, count, type, root);
    NEXT(scatterv, out, counts, places, type, in, count, type, root);
    NEXT(allgather, out, count, type, in, count, type);
    NEXT(allgatherv, out, count, type, in, counts, places, type);
    NEXT(alltoall, out, count, type, in, count, type);
    NEXT(alltoallv, out, counts, places, type, in, counts, places, type);
    NEXT(alltoallw, out, counts, bytes, types, in, counts, bytes, types);
    NEXT(neighbor_allgather, out, count, type, in, count, type);
    NEXT(neighbor_allgatherv, out, count, type, in, counts, places, type);
    NEXT(neighbor_alltoall, out, count, type, in, count, type);
    NEXT(neighbor_alltoallv, out, counts, places, type, in, counts, places, type);
    NEXT(neighbor_alltoallw, out, counts, addresses, types, in, counts, addresses, types);
#undef NEXT
    CHECK(number < 0);
}

/* Each rank starts before the one below it, and so before it has heard from that one. The result must be that
 * of the same call with its buffer left alone. */
static void reuse_send_buffer(int number, const struct data *out, int count, MPI_Op op, MPI_Comm ring)
{
    static int in[2][2 * INTS_MAX];
    FOR (reuses, 2) {
        MPI_Request request;
        FOR (i, out->length)
            *int_at(out, i) = 1000 * rank + i;
        memset(in[reuses], 0, sizeof *in);
        MPI_Recv(NULL, 0, MPI_INT, rank + 1 < size ? rank + 1 : MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
        start_call(number, out->ints, in[reuses], count, out->type, op, ring, &request);
        if (reuses)
            wipe(out);
        MPI_Send(NULL, 0, MPI_INT, rank ? rank - 1 : MPI_PROC_NULL, 0, WORLD);
        CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    }
    CHECK_THAT(memcmp(in[0], in[1], sizeof *in) == 0, "call %d read its %d elements late", number, count);
}

static void a_short_send_buffer_may_be_reused_at_once(void)
{
    struct data plain = new_data(INTS_MAX, PLAIN), spaced = new_data(INTS_MAX, SPACED);
    MPI_Comm ring;
    MPI_Op op;
    MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &ring);
    MPI_Op_create(compose_operator, 0, &op);
    FOR (number, CALLS) {
        reuse_send_buffer(number, &plain, 1, MPI_SUM, ring);
        reuse_send_buffer(number, &plain, INTS_MAX / size, MPI_SUM, ring);
        reuse_send_buffer(number, &spaced, 5, op, ring);
    }
    MPI_Op_free(&op), MPI_Comm_free(&ring);
    free_data(&plain), free_data(&spaced);
}

enum kind { GATHER, GATHERV, ALLGATHER, ALLGATHERV };

static const char *const kind_names[] = {"gather", "gatherv", "allgather", "allgatherv"};

/* In an allgather every other rank fills its block. In a gather all send alike, as its trees need. */
static int ints_sent(enum kind kind, int owner, int count, int room)
{
    return kind != GATHER && owner % 2 ? room : count;
}

static void gather_with_room(enum kind kind, struct trial *t, int room)
{
    int sent = ints_sent(kind, rank, t->count, room), counts[RANKS_MAX], places[RANKS_MAX];
    struct data out = new_data(sent, t->seed), in = new_data(size * room, t->seed / LAYOUTS);
    int out_count = sent / out.per_element, in_count = room / in.per_element;
    FOR (i, size)
        counts[i] = in_count, places[i] = i * in_count;
    EACH_START (t, request) {
        put_block(t, &out, 0, sent, rank, 0);
        wipe(&in);
        if (kind == GATHER)
            CALL(t, request, Gather, gather, out.ints, out_count, out.type, in.ints, in_count, in.type,
                 t->root);
        else if (kind == GATHERV)
            CALL(t, request, Gatherv, gatherv, out.ints, out_count, out.type, in.ints, counts, places,
                 in.type, t->root);
        else if (kind == ALLGATHER)
            CALL(t, request, Allgather, allgather, out.ints, out_count, out.type, in.ints, in_count, in.type);
        else
            CALL(t, request, Allgatherv, allgatherv, out.ints, out_count, out.type, in.ints, counts, places,
                 in.type);
        FOR (owner, kind >= ALLGATHER || rank == t->root ? size : 0)
            take_block(t, &in, owner * room, ints_sent(kind, owner, t->count, room), owner, 0);
        expect_wiped(&in);
    }
    free_data(&out), free_data(&in);
}

static void try_with_room(enum kind kind, const char *algorithm, struct random *random)
{
    /* Ints sent, and room for them: on either side of the sizes at which the transfers change. */
    static const int sizes[][2] = {{3, 6}, {3, 9000}, {6000, 9000}};
    char key[64];
    MPI_Info info;
    MPI_Comm comm;
    snprintf(key, sizeof key, "verbena_coll_%s", kind_names[kind]);
    MPI_Info_create(&info), MPI_Info_set(info, key, algorithm);
    MPI_Comm_dup_with_info(WORLD, info, &comm);
    FOR (i, LENGTH(sizes)) {
        FOR (form, FORMS) {
            struct trial t = {comm, (enum form)form, sizes[i][0], random_below(random, size),
                              .seed = random_below(random, 1000)};
            gather_with_room(kind, &t, sizes[i][1]);
        }
    }
    MPI_Comm_free(&comm), MPI_Info_free(&info);
}

static void a_gathered_block_need_not_fill_its_place(void)
{
    static const char *const gathers[] = {"auto", "linear", "binomial", "knomial", "hierarchical"};
    static const char *const allgathers[] = {"auto", "ring", "bruck", "hierarchical", "circulant"};
    struct random random = random_stream(0);
    FOR (i, LENGTH(gathers))
        try_with_room(GATHER, gathers[i], &random), try_with_room(GATHERV, gathers[i], &random);
    FOR (i, LENGTH(allgathers))
        try_with_room(ALLGATHER, allgathers[i], &random), try_with_room(ALLGATHERV, allgathers[i], &random);
}

TEST_MAIN(CASE(a_short_send_buffer_may_be_reused_at_once), CASE(a_gathered_block_need_not_fill_its_place))
