/* Collects the per-peer blocks of a call whose blocks differ in size or layout, checking each. The first
 * failure sticks, and makes the later calls do nothing, so a body lists its sides and then looks once. */
#pragma once

#include "mpi/collective/arguments.h"

enum { VB_FEW_BLOCKS = 32 };

struct vb_block_list {
    struct vb_blocks blocks;
    vb_status status;
    size_t *offsets;
    struct vb_buffer few_buffers[VB_FEW_BLOCKS];
    size_t few_offsets[VB_FEW_BLOCKS];
};

/* One side of a v form, or of a w form if it has `types`: then its displacements count bytes. */
struct vb_varied_side {
    const void *buffer;
    struct vb_integers counts, displacements;
    struct vb_datatype *type, **types;
    bool has_types;
};

static inline struct vb_varied_side vb_side_v(const void *buffer, struct vb_integers counts,
                                              struct vb_integers displacements, struct vb_datatype *type)
{
    return (struct vb_varied_side){buffer, counts, displacements, type, NULL, false};
}

static inline struct vb_varied_side vb_side_w(const void *buffer, struct vb_integers counts,
                                              struct vb_integers displacements, struct vb_datatype **types)
{
    return (struct vb_varied_side){buffer, counts, displacements, NULL, types, true};
}

/* Makes room for so many blocks. A side with any must be filled in. */
void vb_block_list_init(struct vb_block_list *list, int sent, int received);

enum vb_direction { VB_SENT, VB_RECEIVED };

void vb_block_list_fill(struct vb_block_list *list, enum vb_direction direction,
                        const struct vb_varied_side *side);

/* Equal blocks, end to end, or with `repeated` all the same one. */
void vb_block_list_fill_evenly(struct vb_block_list *list, enum vb_direction direction, struct vb_side side,
                               bool repeated);

/* Room for `count` + 1 running totals, the first of which is 0. NULL after a failure. */
size_t *vb_block_list_offsets(struct vb_block_list *list, int count);

/* Refuses the call if these two blocks are the same memory. */
void vb_block_list_keep_apart(struct vb_block_list *list, int sent, int received);

/* Makes the call with these blocks, unless something has failed, and frees the list. */
vb_status vb_block_list_call(struct vb_block_list *list, struct vb_call *call, struct vb_comm *comm,
                             enum vb_coll_mode mode, struct vb_request **request);

/* A call that has only blocks. Such a call tolerates a block that is shorter than its receiver has room for,
 * as other libraries do. */
static inline struct vb_call vb_call_of_blocks(enum vb_collective collective, int root)
{
    struct vb_call call = vb_call_of(collective, 0, root, vb_no_buffer(), vb_no_buffer());

    call.problem.lenient = true;
    return call;
}
