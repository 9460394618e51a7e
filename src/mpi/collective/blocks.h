/* Collects and checks the per-peer blocks of a call whose blocks differ in size or layout. After the first
 * failure, the functions here do nothing, so a body needs to look at the status only once, at the end. */
#pragma once

#include <stdlib.h>

#include "mpi/collective/arguments.h"

enum { VB_FEW_BLOCKS = 32 };

struct vb_block_list {
    struct vb_coll_blocks blocks;
    vb_status status;
    size_t *offsets;
    struct vb_buffer few_buffers[VB_FEW_BLOCKS];
    size_t few_offsets[VB_FEW_BLOCKS];
};

/* The send or receive arguments of a v form, or of a w form if `has_types`: then the displacements count
 * bytes. */
struct vb_vector_arguments {
    const void *buffer;
    struct vb_integers counts, displacements;
    struct vb_datatype *type, **types;
    bool has_types;
};

static inline struct vb_vector_arguments vb_v_arguments(const void *buffer, struct vb_integers counts,
                                                        struct vb_integers displacements,
                                                        struct vb_datatype *type)
{
    return (struct vb_vector_arguments){buffer, counts, displacements, type, NULL, false};
}

static inline struct vb_vector_arguments vb_w_arguments(const void *buffer, struct vb_integers counts,
                                                        struct vb_integers displacements,
                                                        struct vb_datatype **types)
{
    return (struct vb_vector_arguments){buffer, counts, displacements, NULL, types, true};
}

/* Whether the buffer is an address, not MPI_BOTTOM or MPI_IN_PLACE, and both arrays are there and hold int.
 */
static inline bool vb_vector_arguments_are_usual(const struct vb_vector_arguments *arguments)
{
    return (uintptr_t)arguments->buffer > (uintptr_t)MPI_IN_PLACE && arguments->counts.base &&
           arguments->displacements.base && !arguments->counts.wide && !arguments->displacements.wide;
}

/* Makes room for so many blocks. Each direction that has any must then be filled in. */
static inline void vb_block_list_init(struct vb_block_list *list, int sent, int received)
{
    size_t count = (size_t)sent + (size_t)received;

    list->blocks = (struct vb_coll_blocks){list->few_buffers, sent, .received = received};
    list->status = VB_OK;
    list->offsets = list->few_offsets;
    if (count > VB_FEW_BLOCKS && !(list->blocks.buffers = malloc(count * sizeof(struct vb_buffer))))
        list->status = vb_fail_no_memory("a collective's blocks");
}

/* The same for a call whose blocks lie end to end in its input and output, so that it needs only offsets. */
static inline void vb_block_list_init_end_to_end(struct vb_block_list *list)
{
    vb_block_list_init(list, 0, 0);
    list->blocks.buffers = NULL;
}

static inline void vb_block_list_destroy(struct vb_block_list *list)
{
    if (list->blocks.buffers != list->few_buffers && list->blocks.buffers)
        free(list->blocks.buffers);
    if (list->offsets != list->few_offsets)
        free(list->offsets);
}

enum vb_block_direction { VB_SENT, VB_RECEIVED };

static inline const struct vb_argument_names *vb_argument_names_of(enum vb_block_direction direction)
{
    return direction == VB_SENT ? &vb_send_names : &vb_receive_names;
}

/* How many blocks a direction has to fill in: none after a failure. */
static inline int vb_block_list_count(const struct vb_block_list *list, enum vb_block_direction direction)
{
    return list->status != VB_OK ? 0 : direction == VB_SENT ? list->blocks.sent : list->blocks.received;
}

static inline struct vb_buffer *vb_block_list_first(const struct vb_block_list *list,
                                                    enum vb_block_direction direction)
{
    return list->blocks.buffers + (direction == VB_SENT ? 0 : list->blocks.sent);
}

/* Checks the arguments, and describes `count` blocks. */
vb_status vb_blocks_describe(struct vb_buffer *blocks, int count, const struct vb_vector_arguments *arguments,
                             const struct vb_argument_names *names);

VB_INLINE void vb_block_list_fill(struct vb_block_list *list, enum vb_block_direction direction,
                                  const struct vb_vector_arguments *arguments)
{
    int count = vb_block_list_count(list, direction);

    if (count)
        list->status = vb_blocks_describe(vb_block_list_first(list, direction), count, arguments,
                                          vb_argument_names_of(direction));
}

/* Equal blocks, end to end, or with `repeated` all the same one. */
VB_INLINE void vb_block_list_fill_evenly(struct vb_block_list *list, enum vb_block_direction direction,
                                         struct vb_buffer_arguments arguments, bool repeated)
{
    int count = vb_block_list_count(list, direction);
    struct vb_buffer all;

    if (count == 0 || (list->status = vb_buffer_from_arguments(vb_argument_names_of(direction), arguments,
                                                               repeated ? 1 : count, &all)) != VB_OK)
        return;
    struct vb_buffer *blocks = vb_block_list_first(list, direction);
    for (int i = 0; i < count; i++)
        blocks[i] = vb_block_within(&all, arguments.count, repeated ? 0 : i);
}

/* Room for `count` + 1 running totals, the first of which is 0. NULL after a failure. */
size_t *vb_block_list_offsets(struct vb_block_list *list, int count);

/* Refuses the call if these two blocks are the same memory. */
void vb_block_list_check_not_aliased(struct vb_block_list *list, int sent, int received);

/* Makes the call with these blocks, unless something has failed, and frees the list. */
static inline vb_status vb_block_list_call(struct vb_block_list *list, struct vb_coll_call *call,
                                           struct vb_comm *comm, enum vb_coll_mode mode,
                                           struct vb_request **request)
{
    vb_status status = list->status;

    call->blocks = &list->blocks;
    if (vb_unlikely(vb_coll_observer) && status == VB_OK)
        vb_coll_observer(&comm->team, call);
    if (status == VB_OK)
        status = vb_coll_call_in_general(&comm->team, call, mode, &comm->object, request);
    vb_block_list_destroy(list);
    return status;
}

/* A call whose data is all in its block list. Like other libraries, it accepts a block that is shorter than
 * the receiver expects, except under VERBENA_CHECK. */
static inline struct vb_coll_call vb_coll_call_of_blocks(enum vb_collective collective, int root)
{
    struct vb_coll_call call = vb_coll_call_of(collective, 0, root, vb_no_buffer(), vb_no_buffer());

    call.arguments.allows_short_blocks = !vb_settings.check;
    return call;
}
