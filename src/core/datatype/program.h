/* What a datatype is compiled to: nested loops over runs of bytes, with no trace of the types in them. */
#pragma once

#include "core/datatype/datatype.h"

/* `count` iterations, `stride` bytes apart, the first at `offset` from the enclosing iteration. An iteration
 * is the loops of its body in order or, if there is no body, one run. No loop is empty. */
struct vb_loop {
    ptrdiff_t offset, stride;
    size_t count;
    size_t size;   /* of one iteration, packed */
    size_t start;  /* where it begins in the packed form of the enclosing iteration */
    uint32_t body; /* index of the body's first loop; several loops may share a body */
    uint32_t body_length : 30;
    uint32_t flat : 1;   /* the body is a few single runs */
    uint32_t listed : 1; /* runs at irregular places: `stride` is where the program lists their offsets */
};

/* It holds no pointer, so it can be sent as it is. */
struct vb_program {
    struct vb_loop root; /* over any number of elements: only the length asked for ends it */
    size_t length, offset_count;
    struct vb_loop loops[]; /* followed by the offsets */
};

static inline size_t vb_program_size(size_t length, size_t offset_count)
{
    return sizeof(struct vb_program) + length * sizeof(struct vb_loop) + offset_count * sizeof(ptrdiff_t);
}

static inline const ptrdiff_t *vb_loop_offsets(const struct vb_program *program, const struct vb_loop *listed)
{
    return (const ptrdiff_t *)&program->loops[program->length] + listed->stride;
}

static inline bool vb_loop_is_one_run(const struct vb_loop *loop)
{
    return loop->count == 1 && !loop->body_length;
}

static inline uintptr_t vb_loop_address(const struct vb_program *program, const struct vb_loop *loop,
                                        uintptr_t origin, size_t iteration)
{
    return origin + (uintptr_t)loop->offset +
           (loop->listed ? (uintptr_t)vb_loop_offsets(program, loop)[iteration]
                         : iteration * (uintptr_t)loop->stride);
}

/* The loop of `outer`'s body that holds packed byte `offset` of an iteration. */
static inline const struct vb_loop *vb_loop_find(const struct vb_program *program,
                                                 const struct vb_loop *outer, size_t offset)
{
    const struct vb_loop *found = &program->loops[outer->body];

    for (size_t candidates = offset ? outer->body_length : 1; candidates > 1;) {
        size_t half = candidates / 2;
        found += found[half].start <= offset ? half : 0;
        candidates -= half;
    }
    return found;
}
