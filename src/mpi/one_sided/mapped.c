/* Operations on memory that this process can load from and store to. */
#include "mpi/one_sided/operation.h"

#include "mpi/one_sided/failure.h"
#include "mpi/one_sided/served/serve.h"

enum { LOCK_SPINS = 200 };

/* The lock is held briefly, so spin first. After that, the holder has probably lost its CPU or is waiting for
 * a CMA copy. */
vb_status vb_accumulate_lock_slowly(struct vb_win *win, const struct vb_target *target)
{
    for (unsigned spins = 0; spins < LOCK_SPINS; spins++) {
        if (vb_accumulate_lock_if_free(target->locks))
            return VB_OK;
        vb_cpu_relax();
    }
    vb_status status = vb_wait_until(vb_for_window(win), vb_accumulate_lock_if_free(target->locks));
    return status == VB_OK ? VB_OK : vb_win_fail(win, status);
}

static void reduce(const struct vb_win_op *operation, const struct vb_buffer *values, size_t offset,
                   size_t length)
{
    char packed[VB_CHUNK_MAX];
    const char *operand = packed;

    if (vb_buffer_is_cpu_copyable(&operation->origin))
        operand = (char *)vb_buffer_start(&operation->origin) + offset;
    else
        vb_pack(&operation->origin, offset, packed, length);
    vb_reduce_fragment(vb_op_kernel(operation->op, values->type), values, offset, operand, length);
}

static void apply_range(const struct vb_win_op *operation, const struct vb_buffer *values, size_t offset,
                        size_t length)
{
    if (operation->result.type)
        vb_buffer_copy_range(&operation->result, offset, values, offset, length);
    if (operation->effect == VB_RMA_REPLACE)
        vb_buffer_copy_range(values, offset, &operation->origin, offset, length);
    else if (operation->effect == VB_RMA_REDUCE)
        reduce(operation, values, offset, length);
    else if (operation->effect == VB_RMA_SWAP)
        vb_rma_effect_apply(VB_RMA_SWAP, NULL, vb_buffer_start(values), operation->origin.base, length);
}

vb_status vb_win_op_apply_mapped(struct vb_win *win, const struct vb_target *target,
                                 const struct vb_win_op *operation)
{
    struct vb_buffer values = operation->target;

    values.base = (void *)((uintptr_t)target->memory + (uintptr_t)values.base);
    if (!operation->atomic) {
        apply_range(operation, &values, 0, operation->length);
        return VB_OK;
    }
    bool served = win->mode == VB_WIN_SERVED;
    size_t chunk = vb_win_op_whole_elements(operation, VB_CHUNK_MAX);
    for (size_t offset = 0; offset < operation->length; offset += chunk) {
        vb_status status = served ? vb_serve_enter(win) : vb_accumulate_lock(win, target);
        if (status != VB_OK)
            return status;
        apply_range(operation, &values, offset, vb_min(chunk, operation->length - offset));
        if (served)
            vb_serve_leave(win);
        else
            vb_accumulate_unlock(target->locks);
    }
    return VB_OK;
}
