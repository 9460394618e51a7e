/* Takes back what a dead process has held in this interface's receive segment. */
#include "shm/endpoint.h"

/* The bounce buffers go with the ring, since the dead process was the only other one to use them. */
static void release_dedicated_ring(struct vb_receive_segment *segment, uint32_t writer)
{
    for (uint32_t index = 0; index < segment->ring_count; index++) {
        if (atomic_load(&segment->ring_writers[index]) != writer + 1)
            continue;
        memset(vb_receive_segment_dedicated_ring(segment, index, NULL).ring, 0, sizeof(struct vb_ring));
        atomic_store(&segment->ring_writers[index], 0);
        atomic_fetch_add(&segment->ring_grant_round, 1);
    }
}

/* The slots also cover a writer whose CONNECT packet has not been read, or was never finished. */
static void revoke_slots(struct vb_shm_interface *interface, struct vb_process process)
{
    struct vb_receive_segment *segment = interface->segment.base;
    struct vb_writer_slot *slots = vb_receive_segment_slots(segment);

    for (uint32_t i = 0, count = vb_receive_segment_slots_in_use(segment), writer; i < count; i++) {
        enum vb_writer_slot_stage stage = vb_writer_slot_revoke(&slots[i], process, &writer);

        if (stage != VB_SLOT_FREE)
            release_dedicated_ring(segment, writer);
        if (stage == VB_SLOT_RESERVING) {
            interface->recovery_end = atomic_load(&interface->shared.ring->reserved);
            interface->is_recovering = true;
        }
    }
}

/* The core may still hold the address of a counter in the peer's header, so that stays readable. */
static void abandon_endpoint(struct vb_shm_endpoint *endpoint)
{
    if (endpoint->state != VB_SHM_FAILED)
        vb_shm_fail_as_dead(endpoint);
    endpoint->rings.in = endpoint->rings.out = (struct vb_ring_cursor){0};
    vb_segment_make_private(&endpoint->segment, VB_RECEIVE_SEGMENT_PAGE);
}

void vb_shm_abandon(struct vb_interface *base, struct vb_process process)
{
    struct vb_shm_interface *interface = vb_shm_interface(base);
    struct vb_shm_endpoint *endpoint = vb_shm_endpoint_find(interface, process);

    if (!vb_process_set_add(&interface->dead, process))
        return;
    if (endpoint)
        abandon_endpoint(endpoint);
    revoke_slots(interface, process);
}
