/* In a fault-tolerant job, each writer has a slot in the reader's receive segment. It says who the writer is,
 * and which cell of the shared ring it may have reserved and not stamped yet. The reader looks at the slots
 * only after a death, so a writer's stores to its own stay in its cache.
 *
 * A writer names a cell before it tries to reserve it, and takes that back only once it has stamped the cell
 * or has failed to get it. So a cell that is reserved, that no slot names, and that is still not stamped
 * after that, belongs to a dead writer whose slot the reader has freed. */
#pragma once

#include "transport/ring.h"

enum vb_writer_slot_stage {
    VB_SLOT_FREE,
    VB_SLOT_TAKEN, /* `job` and `rank` are being written */
    VB_SLOT_IDLE,
    VB_SLOT_RESERVING,
};

/* No two writers of a segment have the same number, so a slot that has changed hands has another state. */
struct vb_writer_slot_state {
    _Alignas(8) uint32_t cell;
    uint32_t stage_and_writer;
};

struct vb_writer_slot {
    _Alignas(VB_RING_ALIGNMENT) _Atomic struct vb_writer_slot_state state;
    _Atomic uint64_t job;
    _Atomic uint32_t rank;
};

static inline struct vb_writer_slot_state vb_writer_slot_state(enum vb_writer_slot_stage stage,
                                                               uint32_t writer, uint32_t cell)
{
    return (struct vb_writer_slot_state){cell, stage | writer << 8};
}

/* `slot` is NULL unless the reader's job is fault-tolerant. The release order makes the writer's last stamp
 * visible to a reader that sees the new state. */
static inline void vb_writer_slot_set(struct vb_writer_slot *slot, enum vb_writer_slot_stage stage,
                                      uint32_t writer, uint32_t cell)
{
    if (slot)
        atomic_store_explicit(&slot->state, vb_writer_slot_state(stage, writer, cell), memory_order_release);
}

/* NULL if all `count` are taken. A writer takes the first that is free. */
struct vb_writer_slot *vb_writer_slot_take(struct vb_writer_slot *slots, uint32_t count, uint32_t writer,
                                           struct vb_process process);

/* Frees the slot if it is that of this dead process, and returns the stage that it was in. Otherwise returns
 * VB_SLOT_FREE. */
enum vb_writer_slot_stage vb_writer_slot_revoke(struct vb_writer_slot *slot, struct vb_process dead,
                                                uint32_t *writer);

bool vb_writer_slots_name_cell(const struct vb_writer_slot *slots, uint32_t count, uint32_t cell);
