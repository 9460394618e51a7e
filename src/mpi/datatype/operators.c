/* User-defined reduction operators. */
#include "mpi/datatype/operators.h"

#include "core/runtime.h"
#include "mpi/bodies.h"

struct user_op {
    struct vb_op op;
    struct vb_callback callback;
};

static const struct vb_class op_class = {VB_KIND_OP, "operator", sizeof(struct user_op), NULL};

static vb_kernel *const no_kernels[VB_NUMBER_COUNT];

struct vb_callback *vb_user_op_callback(struct vb_op *op)
{
    return &vb_container_of(op, struct user_op, op)->callback;
}

static void set_handle_valid(struct vb_datatype *type, bool is_valid)
{
    struct vb_lock *nested = vb_lock_nest();

    if (is_valid)
        vb_object_publish(&type->object);
    else
        vb_object_withdraw(&type->object);
    vb_lock_unnest(nested);
}

static void call_user(struct vb_op *op, const void *in, void *inout, size_t count, struct vb_datatype *type)
{
    struct vb_callback callback = *vb_user_op_callback(op);
    size_t longest = (size_t)callback.language->longest_reduction;
    /* The user's function receives the datatype's handle. The user may have freed that handle since the
     * operation began; if so, it is made valid again for the duration of the call. */
    bool was_freed = type->object.handle & VB_HANDLE_WITHDRAWN;
    struct vb_lock *lock = vb_held_lock();

    if (was_freed)
        set_handle_valid(type, true);
    const char *call = vb_lock_release(lock);
    for (size_t done = 0; done < count; done += longest) {
        uintptr_t shift = done * (uintptr_t)type->extent;
        callback.language->reduce(callback.function, (const void *)((uintptr_t)in + shift),
                                  (void *)((uintptr_t)inout + shift),
                                  (MPI_Count)vb_min(count - done, longest), &type->object);
    }
    vb_lock_acquire(lock, call);
    if (was_freed)
        set_handle_valid(type, false);
}

vb_status vb_mpi_op_create(struct vb_callback user_fn, int commute, struct vb_op **op)
{
    struct user_op *made = vb_object_new(&op_class);

    if (!made)
        return VB_ERR_NO_MEMORY;
    made->op.commutative = commute != 0;
    made->op.kernels = no_kernels;
    made->op.name = "the user's operator";
    made->op.call = call_user;
    made->callback = user_fn;
    *op = &made->op;
    return VB_OK;
}

vb_status vb_mpi_op_free(struct vb_op *op)
{
    return op->call ? VB_OK : vb_fail(MPI_ERR_OP, "%s is predefined, and cannot be freed", op->name);
}

vb_status vb_mpi_op_commutative(struct vb_op *op, int *commute)
{
    *commute = op->commutative;
    return VB_OK;
}
