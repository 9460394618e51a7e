/* Commit: compiles a datatype's parts to loops. Runs that touch become one run, loops that continue each
 * other become one loop, and a list of blocks at a regular stride becomes a loop too, so the program depends
 * on the layout and hardly on how the user described it. */
#include <stdlib.h>
#include <string.h>

#include "core/datatype/layout.h"
#include "core/datatype/program.h"

enum {
    SHORT_BODY_MAX = 16, /* such a body is spliced into its parent's, and may be flat */
    FOLD_MIN = 4,        /* fewer blocks at one stride are faster as separate runs */
    LOOPS_MAX = (1 << 30) - 1,
    LISTING_GAIN = 4, /* a listed run is this much cheaper than a loop of its own, in time and in memory */
};

struct loops {
    struct vb_loop *items;
    size_t length, capacity;
};

struct compiler {
    struct loops program;
    struct loops memos; /* one element of each type met, so that a type used many times is compiled once */
    ptrdiff_t *offsets;
    size_t offset_count;
    uint64_t serial;
    bool failed; /* for lack of memory; the work then winds down and its result is dropped */
};

static void push(struct compiler *compiler, struct loops *loops, struct vb_loop loop)
{
    if (loops->length == loops->capacity) {
        size_t capacity = 2 * loops->capacity + 4;
        struct vb_loop *items = capacity <= LOOPS_MAX ? realloc(loops->items, capacity * sizeof loop) : NULL;
        if (!items) {
            compiler->failed = true;
            return;
        }
        loops->items = items;
        loops->capacity = capacity;
    }
    loops->items[loops->length++] = loop;
}

/* Offsets wrap around, like the addresses that they are added to. */
static ptrdiff_t shifted(ptrdiff_t offset, ptrdiff_t by)
{
    return (ptrdiff_t)((size_t)offset + (size_t)by);
}

/* Adds a body to the program, and returns a loop that runs it once. */
static struct vb_loop enclose(struct compiler *compiler, const struct vb_loop *body, size_t length)
{
    struct vb_loop outer = {.count = 1,
                            .body = (uint32_t)compiler->program.length,
                            .body_length = length,
                            .flat = length <= SHORT_BODY_MAX};

    for (size_t i = 0; i < length; i++) {
        struct vb_loop inner = body[i];
        inner.start = outer.size;
        outer.size += inner.count * inner.size;
        outer.flat &= vb_loop_is_one_run(&inner);
        push(compiler, &compiler->program, inner);
    }
    return outer;
}

static struct vb_loop repeat(struct compiler *compiler, struct vb_loop loop, size_t count, ptrdiff_t stride)
{
    if (count == 1)
        return loop;
    if (vb_loop_is_one_run(&loop) && (size_t)stride == loop.size) {
        loop.size *= count;
    } else if (loop.count > 1 && !loop.listed && loop.count * (size_t)loop.stride == (size_t)stride) {
        loop.count *= count;
    } else {
        if (loop.count > 1)
            loop = enclose(compiler, &loop, 1);
        loop.count = count;
        loop.stride = stride;
    }
    return loop;
}

static void append_merging(struct compiler *compiler, struct loops *body, struct vb_loop loop)
{
    struct vb_loop *last = body->length ? &body->items[body->length - 1] : NULL;

    if (last && vb_loop_is_one_run(last) && vb_loop_is_one_run(&loop) &&
        shifted(last->offset, (ptrdiff_t)last->size) == loop.offset)
        last->size += loop.size;
    else
        push(compiler, body, loop);
}

static void append(struct compiler *compiler, struct loops *body, struct vb_loop loop)
{
    if (loop.count > 1 || !loop.body_length || loop.body_length > SHORT_BODY_MAX) {
        append_merging(compiler, body, loop);
        return;
    }
    for (size_t i = 0; i < loop.body_length && !compiler->failed; i++) {
        struct vb_loop inner = compiler->program.items[loop.body + i];
        inner.offset = shifted(inner.offset, loop.offset);
        append_merging(compiler, body, inner);
    }
}

static bool are_alike(const struct vb_loop *a, const struct vb_loop *b)
{
    return a->count == b->count && a->size == b->size && a->body == b->body &&
           a->body_length == b->body_length && a->listed == b->listed &&
           (a->count == 1 || a->stride == b->stride);
}

static ptrdiff_t distance(const struct vb_loop *from, const struct vb_loop *to)
{
    return (ptrdiff_t)((size_t)to->offset - (size_t)from->offset);
}

/* Replaces each series of like loops at one stride by a loop over them. */
static void fold(struct compiler *compiler, struct loops *body)
{
    size_t kept = 0;

    for (size_t i = 0; i < body->length;) {
        const struct vb_loop *first = &body->items[i];
        size_t series = 1;

        while (i + series < body->length && are_alike(first, first + series) &&
               distance(first + series - 1, first + series) == distance(first, first + 1))
            series++;
        if (series < FOLD_MIN)
            series = 1;
        body->items[kept++] = repeat(compiler, *first, series, series > 1 ? distance(first, first + 1) : 0);
        i += series;
    }
    body->length = kept;
}

/* Whether the parts are single runs of one size that have merged and folded poorly, into `loops`: the points
 * of an unstructured mesh, say. */
static bool is_worth_listing(const struct vb_datatype *type, size_t loops)
{
    const struct vb_part *first = type->parts;

    if (loops <= SHORT_BODY_MAX || loops * LISTING_GAIN < type->part_count)
        return false;
    for (size_t i = 1; i < type->part_count; i++)
        if (type->parts[i].type != first->type || type->parts[i].length != first->length)
            return false;
    const struct vb_datatype *old = first->type;
    return !old->disordered && old->size == (size_t)old->true_extent &&
           (first->length == 1 || old->extent == old->true_extent);
}

static struct vb_loop list_runs(struct compiler *compiler, const struct vb_datatype *type)
{
    const struct vb_part *first = type->parts;
    struct vb_loop loop = {.offset = first->type->true_lower_bound,
                           .stride = (ptrdiff_t)compiler->offset_count,
                           .count = type->part_count,
                           .size = first->length * first->type->size,
                           .listed = true};
    ptrdiff_t *offsets =
        reallocarray(compiler->offsets, compiler->offset_count + loop.count, sizeof *offsets);

    if (!offsets) {
        compiler->failed = true;
        return loop;
    }
    for (size_t i = 0; i < loop.count; i++)
        offsets[compiler->offset_count++] = type->parts[i].displacement;
    compiler->offsets = offsets;
    return loop;
}

/* One element of a type that holds data. */
static struct vb_loop compile(struct compiler *compiler, struct vb_datatype *type)
{
    struct vb_loop result = {.offset = type->true_lower_bound, .count = 1, .size = type->size};
    struct loops body = {0};

    if (type->contiguous || compiler->failed)
        return result;
    if (type->compiled == compiler->serial && type->memo < compiler->memos.length)
        return compiler->memos.items[type->memo];
    for (const struct vb_part *part = type->parts; part < type->parts + type->part_count; part++) {
        if (!part->length || !part->type->size)
            continue;
        struct vb_loop block =
            repeat(compiler, compile(compiler, part->type), part->length, part->type->extent);
        block.offset = shifted(block.offset, part->displacement);
        append(compiler, &body, block);
    }
    fold(compiler, &body);
    if (is_worth_listing(type, body.length))
        result = list_runs(compiler, type);
    else
        result = body.length == 1 ? body.items[0] : enclose(compiler, body.items, body.length);
    result = repeat(compiler, result, type->repeat, type->stride);
    free(body.items);
    type->compiled = compiler->serial;
    type->memo = compiler->memos.length;
    push(compiler, &compiler->memos, result);
    return result;
}

static vb_status link_program(struct compiler *compiler, struct vb_datatype *type, struct vb_loop element)
{
    struct vb_loop root = repeat(compiler, element, 2, type->extent);
    size_t length = compiler->program.length;

    type->program = compiler->failed ? NULL : malloc(vb_program_size(length, compiler->offset_count));
    if (!type->program)
        return vb_fail_no_memory("the datatype's program");
    root.count = PTRDIFF_MAX / root.size;
    *type->program = (struct vb_program){root, length, compiler->offset_count};
    if (length)
        memcpy(type->program->loops, compiler->program.items, length * sizeof root);
    if (compiler->offset_count)
        memcpy(&type->program->loops[length], compiler->offsets, compiler->offset_count * sizeof(ptrdiff_t));
    return VB_OK;
}

static size_t count_limit(const struct vb_datatype *type)
{
    size_t by_size = PTRDIFF_MAX / vb_max(type->size, 1);
    size_t by_span = (size_t)(PTRDIFF_MAX - type->true_extent) / vb_max((size_t)labs(type->extent), 1) + 1;

    return vb_min(by_size, by_span) + 1;
}

vb_status vb_datatype_commit(struct vb_datatype *type)
{
    static uint64_t compilations;

    if (type->committed)
        return VB_OK;
    struct compiler compiler = {.serial = ++compilations};
    struct vb_loop element = type->size ? compile(&compiler, type) : (struct vb_loop){.count = 1};
    bool contiguous = vb_loop_is_one_run(&element) && !compiler.failed;
    bool dense = contiguous && (!type->size || type->size == (size_t)type->extent);
    vb_status status = dense ? VB_OK : link_program(&compiler, type, element);

    free(compiler.program.items);
    free(compiler.memos.items);
    free(compiler.offsets);
    if (status)
        return status;
    type->contiguous = contiguous;
    type->dense = dense;
    type->count_limit = count_limit(type);
    type->committed = true;
    return VB_OK;
}
