/* Takes, revokes and searches the writers' slots. */
#include "shm/writer_slot.h"

static enum vb_writer_slot_stage stage_of(struct vb_writer_slot_state state)
{
    return (uint8_t)state.stage_and_writer;
}

/* A writer that dies in here keeps its slot for ever, but has reserved nothing. */
struct vb_writer_slot *vb_writer_slot_take(struct vb_writer_slot *slots, uint32_t count, uint32_t writer,
                                           struct vb_process process)
{
    for (struct vb_writer_slot *slot = slots; slot < slots + count; slot++) {
        struct vb_writer_slot_state state = atomic_load(&slot->state);

        if (stage_of(state) != VB_SLOT_FREE ||
            !atomic_compare_exchange_strong(&slot->state, &state,
                                            vb_writer_slot_state(VB_SLOT_TAKEN, writer, 0)))
            continue;
        atomic_store(&slot->job, process.job);
        atomic_store(&slot->rank, process.rank);
        vb_writer_slot_set(slot, VB_SLOT_IDLE, writer, 0);
        return slot;
    }
    return NULL;
}

/* The compare-and-swap fails if the slot has changed hands while its process was being read. */
enum vb_writer_slot_stage vb_writer_slot_revoke(struct vb_writer_slot *slot, struct vb_process dead,
                                                uint32_t *writer)
{
    struct vb_writer_slot_state state = atomic_load(&slot->state);

    *writer = state.stage_and_writer >> 8;
    if (stage_of(state) < VB_SLOT_IDLE || atomic_load(&slot->job) != dead.job ||
        atomic_load(&slot->rank) != dead.rank ||
        !atomic_compare_exchange_strong(&slot->state, &state, vb_writer_slot_state(VB_SLOT_FREE, 0, 0)))
        return VB_SLOT_FREE;
    return stage_of(state);
}

bool vb_writer_slots_name_cell(const struct vb_writer_slot *slots, uint32_t count, uint32_t cell)
{
    for (uint32_t i = 0; i < count; i++) {
        struct vb_writer_slot_state state = atomic_load(&slots[i].state);

        if (stage_of(state) == VB_SLOT_RESERVING && state.cell == cell)
            return true;
    }
    return false;
}
