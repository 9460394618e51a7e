/* Datatypes, as the code that moves data sees them. */
#pragma once

#include "base/object.h"
#include "base/status.h"

struct vb_datatype {
    struct vb_object object;
    size_t size;
    ptrdiff_t lower_bound, extent;
    ptrdiff_t true_lower_bound, true_extent;
    bool committed;
    bool dense; /* any number of elements are one run of bytes, in order, from true_lower_bound on */
};

extern VB_HIDDEN struct vb_datatype vb_byte_type;

/* Typed memory. */
struct vb_buffer {
    void *base;
    size_t count;
    struct vb_datatype *type;
};

static inline struct vb_buffer vb_bytes(const void *start, size_t length)
{
    return (struct vb_buffer){(void *)start, length, &vb_byte_type};
}

static inline size_t vb_buffer_size(const struct vb_buffer *buffer)
{
    return buffer->count * buffer->type->size;
}

/* Whether the buffer is one run of bytes, which then begins at vb_buffer_start. */
static inline bool vb_buffer_is_dense(const struct vb_buffer *buffer)
{
    return buffer->type->dense;
}

/* Integer arithmetic, because `base` may be MPI_BOTTOM. */
static inline void *vb_buffer_start(const struct vb_buffer *buffer)
{
    return (void *)((uintptr_t)buffer->base + (uintptr_t)buffer->type->true_lower_bound);
}

/* Copy `length` bytes of the buffer's packed form, from `offset` on. A piece may begin and end inside an
 * element. Finding `offset` costs time in the type's depth, not in its length. */
void vb_pack(const struct vb_buffer *from, size_t offset, void *to, size_t length);
void vb_unpack(const struct vb_buffer *to, size_t offset, const void *from, size_t length);
