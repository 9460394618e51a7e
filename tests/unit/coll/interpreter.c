/* An interpreter of plans. It shares nothing with the executor but the expansion of repeats. */
#include "interpreter.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

/* Criterion's assertions cost too much to make millions of them. */
#define REQUIRE(interpreter, rank, condition, what)                             \
    do {                                                                        \
        if (!(condition))                                                       \
            cr_assert_fail("%s: rank %d %s", (interpreter)->title, rank, what); \
    } while (0)

enum { AUDITED_RANKS_MAX = 70 };

struct posted {
    struct vb_step step;
    bool matched;
    cell *staged;
};

void interpreter_load(struct interpreter *interpreter, int rank, const struct vb_planner *planner)
{
    struct rank *it = &interpreter->ranks[rank];
    size_t length = planner->plan.count * sizeof(struct vb_step),
           cells = planner->plan.scratch / ELEMENT_SIZE;

    it->plan = planner->plan;
    it->plan.steps = memcpy(malloc(length + 1), planner->plan.steps, length);
    it->round = calloc(it->plan.max_round_steps + 1, sizeof *it->round);
    it->buffers[VB_SCRATCH] = (struct buffer){calloc(cells + 1, sizeof(cell)), cells, true};
    REQUIRE(interpreter, rank, planner->plan.scratch % ELEMENT_SIZE == 0,
            "has scratch of a fraction of an element");
    REQUIRE(interpreter, rank, !planner->error.status, "disagrees with itself on a block");
}

void interpreter_destroy(struct interpreter *interpreter)
{
    for (struct rank *it = interpreter->ranks; it < interpreter->ranks + interpreter->rank_map->size; it++) {
        for (int i = 0; i < it->buffer_count; i++)
            free(it->buffers[i].cells);
        free(it->buffers);
        free(it->plan.steps);
        free(it->round);
    }
    free(interpreter->ranks);
}

static cell *cells_at(struct interpreter *interpreter, int rank, struct vb_location location, size_t length,
                      bool writes)
{
    const struct rank *it = &interpreter->ranks[rank];

    REQUIRE(interpreter, rank, location.buffer_id < (uint32_t)it->buffer_count,
            "names a buffer that is not there");
    const struct buffer *buffer = &it->buffers[location.buffer_id];
    if (length == 0)
        return buffer->cells;
    REQUIRE(interpreter, rank, location.offset % ELEMENT_SIZE == 0 && length % ELEMENT_SIZE == 0,
            "splits an element");
    REQUIRE(interpreter, rank, location.offset / ELEMENT_SIZE + length / ELEMENT_SIZE <= buffer->count,
            "goes out of bounds");
    REQUIRE(interpreter, rank, buffer->writable || !writes, "writes to a buffer that it may only read");
    cell *cells = buffer->cells + location.offset / ELEMENT_SIZE;
    for (size_t i = 0; !writes && i < length / ELEMENT_SIZE; i++)
        REQUIRE(interpreter, rank, cells[i], "reads what was never written");
    return cells;
}

static bool overlap(struct vb_location a, size_t a_length, struct vb_location b, size_t b_length)
{
    return a.buffer_id == b.buffer_id && a_length && b_length && a.offset < b.offset + b_length &&
           b.offset < a.offset + a_length;
}

static void reduce(struct interpreter *interpreter, int rank, const struct vb_step *step, const cell *left,
                   const cell *right)
{
    cell *to = cells_at(interpreter, rank, step->to, step->length, true);

    for (size_t i = 0; i < step->length / ELEMENT_SIZE; i++)
        to[i] = interpreter->op(left[i], right[i]);
}

static void copy(struct interpreter *interpreter, int rank, struct vb_location to, struct vb_location from,
                 size_t length)
{
    REQUIRE(interpreter, rank, !overlap(to, length, from, length), "copies between overlapping locations");
    if (length)
        memcpy(cells_at(interpreter, rank, to, length, true),
               cells_at(interpreter, rank, from, length, false), length / ELEMENT_SIZE * sizeof(cell));
}

static void apply(struct interpreter *interpreter, int rank, const struct vb_step *step, const cell *received)
{
    struct vb_location to = step->to, from = step->from;

    if (step->action == VB_STEP_RECEIVE && step->length) {
        memcpy(cells_at(interpreter, rank, to, step->length, true), received,
               step->length / ELEMENT_SIZE * sizeof(cell));
    } else if (step->action == VB_STEP_COMBINE) {
        const cell *own = cells_at(interpreter, rank, from, step->length, false);

        reduce(interpreter, rank, step, step->received_first ? received : own,
               step->received_first ? own : received);
    } else if (step->action == VB_STEP_REDUCE) {
        reduce(interpreter, rank, step, cells_at(interpreter, rank, from, step->length, false),
               cells_at(interpreter, rank, step->other, step->length, false));
    } else if (step->action == VB_STEP_COPY) {
        copy(interpreter, rank, to, from, step->length);
    } else if (step->action == VB_STEP_CLEAR) {
        cell *cells = cells_at(interpreter, rank, to, step->length, true);

        for (size_t i = 0; i < step->length / ELEMENT_SIZE; i++)
            cells[i] = 2; /* written, but even, as no data is */
    } else if (step->action == VB_STEP_PACK || step->action == VB_STEP_UNPACK) {
        for (size_t done = 0; done < step->length; done += step->vector.block_length) {
            copy(interpreter, rank, to, from, vb_min(step->vector.block_length, step->length - done));
            to.offset +=
                step->action == VB_STEP_UNPACK ? (size_t)step->vector.stride : step->vector.block_length;
            from.offset +=
                step->action == VB_STEP_PACK ? (size_t)step->vector.stride : step->vector.block_length;
        }
    }
}

static void deliver(struct interpreter *interpreter, int sender, struct posted *send, int receiver,
                    struct posted *receive)
{
    const struct vb_domains *nodes = &interpreter->rank_map->levels[VB_LEVEL_NODE];
    size_t length = send->step.length;
    const cell *data = cells_at(interpreter, sender, send->step.from, length, false);

    REQUIRE(interpreter, receiver, receive->step.length == length, "expects another length than is sent");
    REQUIRE(interpreter, receiver, receive->step.provider == send->step.provider,
            "and its sender name different providers");
    REQUIRE(interpreter, sender,
            !send->step.provider || vb_domain_of(nodes, sender) == vb_domain_of(nodes, receiver),
            "broadcasts through shm to another node");
    if (receive->step.deferred)
        receive->staged = memcpy(malloc(length / ELEMENT_SIZE * sizeof(cell) + 1), data,
                                 length / ELEMENT_SIZE * sizeof(cell));
    else
        apply(interpreter, receiver, &receive->step, data);
    send->matched = receive->matched = true;
    interpreter->ranks[sender].unmatched--;
    interpreter->ranks[receiver].unmatched--;
}

/* Returns whether that was the last thing that the peer waited for. */
static bool match(struct interpreter *interpreter, int rank, struct posted *mine)
{
    bool sends = mine->step.action == VB_STEP_SEND;
    int peer = mine->step.peer;

    REQUIRE(interpreter, rank, peer >= 0 && peer < interpreter->rank_map->size && peer != rank,
            "names a bad peer");
    struct rank *other = &interpreter->ranks[peer];
    for (struct posted *theirs = other->round; theirs < other->round + other->posted; theirs++) {
        if (theirs->matched || theirs->step.peer != rank || theirs->step.tag != mine->step.tag ||
            (theirs->step.action == VB_STEP_SEND) == sends)
            continue;
        if (sends)
            deliver(interpreter, rank, mine, peer, theirs);
        else
            deliver(interpreter, peer, theirs, rank, mine);
        return other->unmatched == 0;
    }
    return false;
}

/* Whether `step` reads or writes what `writer` writes. Strided copies are left out, since they share a round
 * only with each other. */
static bool touches(const struct vb_step *step, const struct vb_step *writer)
{
    if (writer->action == VB_STEP_SEND || writer->action >= VB_STEP_PACK || step->action >= VB_STEP_PACK)
        return false;
    return (step->action != VB_STEP_SEND && overlap(step->to, step->length, writer->to, writer->length)) ||
           (step->action != VB_STEP_RECEIVE &&
            overlap(step->from, step->length, writer->to, writer->length)) ||
           (step->action == VB_STEP_REDUCE && overlap(step->other, step->length, writer->to, writer->length));
}

/* A step that is not deferred may take effect before any earlier one that is a transfer or is deferred. */
static void audit(struct interpreter *interpreter, int rank, const struct posted *latest)
{
    const struct vb_step *step = &latest->step;

    for (const struct posted *earlier = interpreter->ranks[rank].round; earlier < latest; earlier++) {
        bool may_lag = vb_step_is_transfer(&earlier->step) || earlier->step.deferred;

        REQUIRE(interpreter, rank, step->action != VB_STEP_SEND || earlier->step.action == VB_STEP_SEND,
                "has a send after other steps of its round");
        REQUIRE(interpreter, rank,
                step->deferred || !may_lag ||
                    !(touches(step, &earlier->step) || touches(&earlier->step, step)),
                "has a race within a round");
        if (earlier->step.reader_count > latest - earlier)
            REQUIRE(interpreter, rank,
                    step->provider && step->tag == earlier->step.tag &&
                        step->length == earlier->step.length &&
                        memcmp(&step->from, &earlier->step.from, sizeof step->from) == 0,
                    "sends different data as one shm broadcast");
    }
}

static void finish_round(struct interpreter *interpreter, int rank)
{
    struct rank *it = &interpreter->ranks[rank];

    for (struct posted *posted = it->round; posted < it->round + it->posted; posted++) {
        if (posted->step.deferred)
            apply(interpreter, rank, &posted->step, posted->staged);
        free(posted->staged);
    }
    it->posted = 0;
}

/* Adds the peers that can go on to `ready`, and returns its new end. */
static int *start_round(struct interpreter *interpreter, int rank, int *ready)
{
    struct rank *it = &interpreter->ranks[rank];
    const struct vb_step *step;
    struct vb_step storage;

    do {
        REQUIRE(interpreter, rank, !vb_plan_has_ended(&it->cursor, &it->plan), "leaves its last round open");
        step = vb_plan_next_step(&it->cursor, &it->plan, &storage);
        if (step->action == VB_STEP_NOTHING)
            continue;
        REQUIRE(interpreter, rank, it->posted < it->plan.max_round_steps,
                "has a round that is wider than its plan says");
        struct posted *posted = &it->round[it->posted++];
        *posted = (struct posted){*step, !vb_step_is_transfer(step), NULL};
        if (interpreter->rank_map->size <= AUDITED_RANKS_MAX)
            audit(interpreter, rank, posted);
        it->unmatched += !posted->matched;
        if (vb_step_is_transfer(step) && match(interpreter, rank, posted))
            *ready++ = step->peer;
        else if (!vb_step_is_transfer(step) && !step->deferred)
            apply(interpreter, rank, step, NULL);
    } while (!step->ends_round);
    return ready;
}

void interpreter_run(struct interpreter *interpreter)
{
    int size = interpreter->rank_map->size, *stack = malloc((size_t)size * sizeof *stack), *ready = stack;

    for (int rank = 0; rank < size; rank++)
        *ready++ = rank;
    while (ready > stack) {
        int rank = *--ready;
        struct rank *it = &interpreter->ranks[rank];

        while (it->unmatched == 0 && !it->has_ended) {
            finish_round(interpreter, rank);
            it->has_ended = vb_plan_has_ended(&it->cursor, &it->plan);
            if (!it->has_ended)
                ready = start_round(interpreter, rank, ready);
        }
    }
    free(stack);
    for (int rank = 0; rank < size; rank++)
        REQUIRE(interpreter, rank, interpreter->ranks[rank].has_ended, "is deadlocked");
}
