/* One description for every put, get and accumulate, and the accumulate lock. */
#pragma once

#include "mpi/one_sided/window.h"

/* A put is a REPLACE and a get is a KEEP, neither of them atomic. */
struct vb_win_op {
    enum vb_rma_effect effect;
    bool atomic;
    bool in_packets;            /* it goes in batches; set only in a served window */
    struct vb_op *op;           /* for REDUCE */
    struct vb_buffer origin;    /* the operand, unless the effect is KEEP */
    struct vb_buffer result;    /* receives the previous values, if it has a type */
    struct vb_buffer target;    /* its base is an offset into the window, or in a dynamic window an address */
    size_t length;              /* of the packed form; not 0 */
    struct vb_byte_range range; /* from the lowest to the highest byte of `target` */
    struct vb_request *request;
};

/* The most that is packed at once, or updated in mapped memory during one hold of the accumulate lock. */
enum { VB_CHUNK_MAX = 16 * VB_KIB };

/* An atomic operation may be divided only between its elements. Returns their size, or 1. */
static inline size_t vb_win_op_unit(const struct vb_win_op *operation)
{
    const struct vb_datatype *basic = operation->target.type->basic;

    return operation->atomic && basic ? basic->size : 1;
}

/* The greatest length up to `limit` at which the operation may be divided. */
static inline size_t vb_win_op_whole_elements(const struct vb_win_op *operation, size_t limit)
{
    return limit - limit % vb_win_op_unit(operation);
}

vb_status vb_accumulate_lock_slowly(struct vb_win *win, const struct vb_target *target);

VB_INLINE bool vb_accumulate_trylock(struct vb_win_locks *locks)
{
    return vb_likely(!atomic_exchange_explicit(&locks->accumulate, true, memory_order_acquire));
}

/* It loads first, so that waiters do not take the cache line away from the holder. */
static inline bool vb_accumulate_lock_if_free(struct vb_win_locks *locks)
{
    return !atomic_load_explicit(&locks->accumulate, memory_order_relaxed) && vb_accumulate_trylock(locks);
}

/* Fails if the window has, since a dead process may hold the lock for ever. */
VB_INLINE vb_status vb_accumulate_lock(struct vb_win *win, const struct vb_target *target)
{
    return vb_accumulate_trylock(target->locks) ? VB_OK : vb_accumulate_lock_slowly(win, target);
}

VB_INLINE void vb_accumulate_unlock(struct vb_win_locks *locks)
{
    atomic_store_explicit(&locks->accumulate, false, memory_order_release);
}

/* With loads and stores, on a local target. */
vb_status vb_win_op_apply_mapped(struct vb_win *win, const struct vb_target *target,
                                 const struct vb_win_op *operation);
