/* Collectives, blocking, nonblocking and persistent. One description of who sends which block to whom gives
 * the buffers and the expected result of all of them. */
#include "reductions.h"

enum name {
    BARRIER,
    BCAST,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    REDUCE,
    ALLREDUCE,
    SCAN,
    EXSCAN,
    REDUCE_SCATTER_BLOCK,
    REDUCE_SCATTER,
    NAMES
};

enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

enum trait {
    FROM_ROOT = 1, /* only the root sends */
    TO_ROOT = 2,   /* only the root receives */
    PERSONAL = 4,  /* a sender has a block for each receiver */
    VARIED = 8,    /* blocks differ in length */
    REDUCES = 16,
    IN_PLACE = 32, /* this program tries MPI_IN_PLACE */
    ROOMY = 64,    /* and receive counts larger than what is sent */
};

static const struct {
    const char *text;
    unsigned traits;
} descriptions[NAMES] = {
    [BARRIER] = {"barrier", 0},
    [BCAST] = {"bcast", FROM_ROOT},
    [GATHER] = {"gather", TO_ROOT | IN_PLACE | ROOMY},
    [GATHERV] = {"gatherv", TO_ROOT | VARIED | IN_PLACE | ROOMY},
    [SCATTER] = {"scatter", FROM_ROOT | PERSONAL},
    [SCATTERV] = {"scatterv", FROM_ROOT | PERSONAL | VARIED | ROOMY},
    [ALLGATHER] = {"allgather", IN_PLACE},
    [ALLGATHERV] = {"allgatherv", VARIED | IN_PLACE},
    [ALLTOALL] = {"alltoall", PERSONAL | IN_PLACE},
    [ALLTOALLV] = {"alltoallv", PERSONAL | VARIED | ROOMY},
    [ALLTOALLW] = {"alltoallw", PERSONAL | VARIED | ROOMY},
    [REDUCE] = {"reduce", REDUCES | TO_ROOT | IN_PLACE},
    [ALLREDUCE] = {"allreduce", REDUCES | IN_PLACE},
    [SCAN] = {"scan", REDUCES | IN_PLACE},
    [EXSCAN] = {"exscan", REDUCES},
    [REDUCE_SCATTER_BLOCK] = {"reduce_scatter_block", REDUCES | PERSONAL},
    [REDUCE_SCATTER] = {"reduce_scatter", REDUCES | PERSONAL | VARIED},
};

/* One buffer, as blocks. The arrays stay in place until the call has ended, as the standard asks. */
struct side {
    struct buffer *buffer;
    int firsts[RANKS_MAX]; /* in units */
    int counts[RANKS_MAX], displacements[RANKS_MAX], byte_displacements[RANKS_MAX];
    MPI_Datatype types[RANKS_MAX];
};

struct collective {
    enum name name;
    enum form form;
    unsigned traits;
    int rank, size, root, rounds;
    int grain, grains; /* a block has so many grains of so many units, or at most so many */
    bool in_place;
    struct reduction reduction;
    struct side out, in;
    MPI_Request request;
};

static uint64_t block_key(const struct collective *call, int from, int to)
{
    return (uint64_t)from * RANKS_MAX + (call->traits & PERSONAL ? to : 0);
}

static uint64_t data_key(const struct collective *call, int from, int to)
{
    return block_key(call, from, to) + (uint64_t)call->rounds * RANKS_MAX * RANKS_MAX;
}

static int block_units(const struct operation *operation, const struct collective *call, int from, int to)
{
    struct random random = {operation->seed + block_key(call, call->traits & REDUCES ? 0 : from, to)};

    if (!(call->traits & VARIED))
        return call->grains * call->grain;
    return one_in(&random, 5) ? 0 : random_between(&random, 0, call->grains) * call->grain;
}

/* Blocks of varied length lie end to end, or in any order, with gaps. A reduction's datatype is the same on
 * all ranks. */
static void lay_out(struct operation *operation, const struct collective *call, struct side *side, int blocks,
                    const int *units)
{
    bool scattered =
        blocks > 1 && (call->traits & (VARIED | REDUCES)) == VARIED && one_in(&operation->local, 2);
    int order[RANKS_MAX], total = 0;

    random_permutation(&operation->local, order, blocks);
    FOR (i, blocks) {
        int block = scattered ? order[i] : i;

        total += scattered ? random_below(&operation->local, 2) * call->grain : 0;
        side->firsts[block] = total;
        total += units[block];
    }
    side->buffer =
        buffer_new(operation,
                   call->traits & REDUCES ? reduction_layout(&call->reduction)
                                          : layout_draw(&operation->local, MPI_BYTE, call->grain, total),
                   total);
    const struct layout *layout = &side->buffer->layout;
    FOR (i, blocks) {
        side->counts[i] = units[i] / layout->grain;
        side->displacements[i] = side->firsts[i] / layout->grain;
        side->byte_displacements[i] = side->displacements[i] * layout->extent * layout->unit;
        side->types[i] = layout->type;
    }
}

static bool sends(const struct collective *call)
{
    return !(call->traits & FROM_ROOT) || call->rank == call->root;
}

static bool receives(const struct collective *call)
{
    return !(call->traits & TO_ROOT) || call->rank == call->root;
}

static int blocks_sent(const struct collective *call)
{
    return call->traits & PERSONAL ? call->size : 1;
}

static int blocks_received(const struct collective *call)
{
    return call->traits & (FROM_ROOT | REDUCES) ? 1 : call->size;
}

static int source_of(const struct collective *call, int block)
{
    return call->traits & FROM_ROOT ? call->root : block;
}

/* The standard forbids a receive count that is too large, and so does the library's checking mode. */
static int spare_units(struct operation *operation, const struct collective *call)
{
    if (strict || !(call->traits & ROOMY) || call->in_place || is_checked())
        return 0;
    return one_in(&operation->local, 4) ? random_between(&operation->local, 1, 3) * call->grain : 0;
}

/* Every rank makes both buffers, so that one which the call should ignore is checked too. */
static void set_up(struct operation *operation, struct collective *call)
{
    struct random *common = &operation->common;
    int units[RANKS_MAX];

    call->name = random_below(common, NAMES);
    call->traits = descriptions[call->name].traits;
    call->form = random_below(common, FORMS);
    call->rounds = call->form == PERSISTENT ? random_between(common, 1, 3) : 1;
    call->rank = operation->team->rank;
    call->size = operation->team->size;
    call->root = random_below(common, call->size);
    call->in_place = one_in(common, 3) && call->traits & IN_PLACE && receives(call);
    call->in_place |= call->name == BCAST && sends(call);

    int length = draw_length(common, one_in(common, 3) ? 2 * MiB / call->size : 2 * KiB) /
                 (call->traits & REDUCES ? 4 : 1);
    call->grain = draw_divisor(common, length);
    call->grains = length / call->grain;
    if (call->traits & REDUCES)
        call->reduction = reduction_draw(common, call->grain, length * blocks_sent(call));
    FOR (i, blocks_sent(call))
        units[i] = block_units(operation, call, call->rank, i);
    lay_out(operation, call, &call->out, blocks_sent(call), units);
    int spare = spare_units(operation, call);
    FOR (i, blocks_received(call)) {
        units[i] = block_units(operation, call, source_of(call, i), call->rank);
        units[i] += units[i] ? spare : 0;
    }
    lay_out(operation, call, &call->in, blocks_received(call), units);
    if (call->traits & REDUCES)
        reduction_bind(&call->reduction, &call->in.buffer->layout);
}

static void fill(const struct operation *operation, struct collective *call)
{
    struct side *side = call->in_place ? &call->in : &call->out;

    FOR (i, blocks_sent(call)) {
        int block = call->in_place && blocks_sent(call) < blocks_received(call) ? call->rank : i;

        buffer_fill_payload(operation, side->buffer, side->firsts[block], data_key(call, call->rank, i),
                            block_units(operation, call, call->rank, i));
    }
}

static void expect_reduced(const struct operation *operation, struct collective *call)
{
    int terms = call->name == SCAN ? call->rank + 1 : call->name == EXSCAN ? call->rank : call->size;
    int units = block_units(operation, call, 0, call->rank);
    uint32_t *result = NULL;

    FOR (from, terms) {
        uint32_t *term = payload(operation, data_key(call, from, call->rank), units * sizeof *term);

        FOR (i, result ? units : 0)
            term[i] = call->reduction.combine(result[i], term[i]);
        free(result);
        result = term;
    }
    if (result)
        buffer_expect(call->in.buffer, 0, result, units);
    free(result);
}

static void expect(const struct operation *operation, struct collective *call)
{
    if (call->name == BARRIER || !receives(call))
        return;
    if (call->traits & REDUCES) {
        expect_reduced(operation, call);
        return;
    }
    FOR (i, blocks_received(call))
        buffer_expect_payload(operation, call->in.buffer, call->in.firsts[i],
                              data_key(call, source_of(call, i), call->rank),
                              block_units(operation, call, source_of(call, i), call->rank));
}

#define CALL(Name, name, ...)                                               \
    (call->form == BLOCKING      ? MPI_##Name(__VA_ARGS__)                  \
     : call->form == NONBLOCKING ? MPI_I##name(__VA_ARGS__, &call->request) \
                                 : MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, &call->request))
#define REGULAR(address, side) address, (side)->counts[0], (side)->types[0]
#define VECTOR(address, side) address, (side)->counts, (side)->displacements, (side)->types[0]
#define GENERAL(address, side) address, (side)->counts, (side)->byte_displacements, (side)->types

static int invoke(struct collective *call, MPI_Comm comm)
{
    const struct side *out = &call->out, *in = &call->in;
    void *from = call->in_place ? MPI_IN_PLACE : out->buffer->address, *to = in->buffer->address;
    MPI_Op op = call->reduction.op;

    switch (call->name) {
    case BCAST:
        return CALL(Bcast, bcast, REGULAR(to, in), call->root, comm);
    case GATHER:
        return CALL(Gather, gather, REGULAR(from, out), REGULAR(to, in), call->root, comm);
    case GATHERV:
        return CALL(Gatherv, gatherv, REGULAR(from, out), VECTOR(to, in), call->root, comm);
    case SCATTER:
        return CALL(Scatter, scatter, REGULAR(from, out), REGULAR(to, in), call->root, comm);
    case SCATTERV:
        return CALL(Scatterv, scatterv, VECTOR(from, out), REGULAR(to, in), call->root, comm);
    case ALLGATHER:
        return CALL(Allgather, allgather, REGULAR(from, out), REGULAR(to, in), comm);
    case ALLGATHERV:
        return CALL(Allgatherv, allgatherv, REGULAR(from, out), VECTOR(to, in), comm);
    case ALLTOALL:
        return CALL(Alltoall, alltoall, REGULAR(from, out), REGULAR(to, in), comm);
    case ALLTOALLV:
        return CALL(Alltoallv, alltoallv, VECTOR(from, out), VECTOR(to, in), comm);
    case ALLTOALLW:
        return CALL(Alltoallw, alltoallw, GENERAL(from, out), GENERAL(to, in), comm);
    case REDUCE:
        return CALL(Reduce, reduce, from, REGULAR(to, in), op, call->root, comm);
    case ALLREDUCE:
        return CALL(Allreduce, allreduce, from, REGULAR(to, in), op, comm);
    case SCAN:
        return CALL(Scan, scan, from, REGULAR(to, in), op, comm);
    case EXSCAN:
        return CALL(Exscan, exscan, from, REGULAR(to, in), op, comm);
    case REDUCE_SCATTER_BLOCK:
        return CALL(Reduce_scatter_block, reduce_scatter_block, from, REGULAR(to, in), op, comm);
    case REDUCE_SCATTER:
        return CALL(Reduce_scatter, reduce_scatter, from, to, out->counts, in->types[0], op, comm);
    default:
        return CALL(Barrier, barrier, comm);
    }
}

/* Frees the communicator, operator and datatypes while the call may still be pending. It may also free a
 * short send buffer, which this library allows and the standard does not. */
static void make_call(struct operation *operation, struct collective *call)
{
    completing.is_blocking_collective = call->form == BLOCKING;
    invoke(call, operation->team->comm);
    completing.is_blocking_collective = false;
    leave_team(operation);
    if (call->traits & REDUCES) {
        reduction_free(&call->reduction);
    } else {
        buffer_maybe_free_type(operation, call->out.buffer);
        buffer_maybe_free_type(operation, call->in.buffer);
    }
    if (!strict && !is_checked() && call->form == NONBLOCKING && call->out.buffer->size <= 4 * KiB &&
        one_in(&operation->local, 2)) {
        buffer_check_and_free(operation, call->out.buffer, "the send buffer");
        call->out.buffer = NULL;
    }
}

static void start_round(struct operation *operation, struct collective *call)
{
    if (operation->steps_taken == 0) {
        set_up(operation, call);
        if (call->form == PERSISTENT)
            make_call(operation, call);
    }
    if (sends(call))
        fill(operation, call);
    expect(operation, call);
    if (call->form == PERSISTENT)
        MPI_Start(&call->request);
    else
        make_call(operation, call);
}

static bool step(struct operation *operation)
{
    static const char *const forms[FORMS] = {"blocking", "nonblocking", "persistent"};
    struct collective *call = operation->state;
    char what[100];

    if (operation->steps_taken % 2 == 0) {
        start_round(operation, call);
        if (call->form != BLOCKING)
            return false;
    } else {
        complete(operation, 1, &call->request, MPI_STATUSES_IGNORE);
    }
    snprintf(what, sizeof what, "the result of a %s %s%s on %d ranks", forms[call->form],
             descriptions[call->name].text, call->in_place ? " in place" : "", call->size);
    buffer_check(operation, call->in.buffer, what);
    if (--call->rounds)
        return false;
    if (call->form == PERSISTENT)
        MPI_Request_free(&call->request);
    buffer_check_and_free(operation, call->in.buffer, what);
    buffer_check_and_free(operation, call->out.buffer, "the send buffer");
    return true;
}

const struct kind collective_kind = {"collective", 40, sizeof(struct collective), step};
