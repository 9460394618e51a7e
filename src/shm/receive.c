/* Reads packets from an interface's receive segment. */
#include <stdlib.h>

#include "base/message.h"
#include "shm/endpoint.h"

/* A poll takes only so many packets from one ring, so that a flood from one peer does not starve the rest.
 * It also stops after a long packet, which may have ended the caller's wait. The next message then stays in
 * the ring until its receive is posted, and is not copied a second time as an unexpected one. */
enum { BURST = 16, LONG_PACKET = 2 * VB_KIB };

static void on_connect(struct vb_shm_interface *interface, uint32_t writer, const struct vb_packet *packet)
{
    struct vb_process process = {packet->header.context, (uint32_t)packet->header.label};

    if (writer >= interface->writer_capacity) {
        interface->writer_capacity = 2 * writer + 16;
        interface->writers = reallocarray(interface->writers, interface->writer_capacity, sizeof(void *));
        if (!interface->writers)
            vb_fatal("out of memory for the list of shared-memory peers");
    }
    if (vb_process_set_has(&interface->dead, process)) {
        interface->writers[writer] = NULL;
        return;
    }
    struct vb_shm_endpoint *endpoint =
        vb_shm_endpoint_for(interface, process, packet->payload, VB_SHM_UNATTACHED);
    endpoint->peer_connected = true;
    endpoint->peer_writer = writer;
    interface->writers[writer] = endpoint->state == VB_SHM_FAILED ? NULL : endpoint;
}

/* A writer that lost the race for the last ring announces an index past the end. */
static void on_switch_ring(struct vb_shm_interface *interface, struct vb_shm_endpoint *endpoint,
                           uint64_t index)
{
    struct vb_receive_segment *segment = interface->segment.base;

    if (index >= segment->ring_count)
        return;
    endpoint->rings.in =
        vb_receive_segment_dedicated_ring(segment, (uint32_t)index, &endpoint->bounce_buffers);
    endpoint->bounce_buffers.bases[VB_BOUNCE_LOCAL] =
        vb_receive_segment_bounce_buffers(segment, (uint32_t)index);
    interface->ring_owners[interface->ring_owner_count++] = endpoint;
    interface->base.counters->shm_rings++;
}

VB_INLINE void dispatch(struct vb_shm_interface *interface, struct vb_shm_endpoint *endpoint,
                        const struct vb_packet *packet)
{
    if (packet->kind == VB_SHM_SWITCH_RING)
        on_switch_ring(interface, endpoint, packet->header.label);
    else
        interface->base.upcalls->deliver(&endpoint->base, packet);
}

VB_INLINE bool burst_continues(const struct vb_ring_cursor *reader, unsigned count,
                               const struct vb_packet *last)
{
    return count < BURST && last->length < LONG_PACKET && vb_ring_is_ready(reader);
}

/* These three are for a ring that is ready. */
VB_INLINE void take_from_shared_ring(struct vb_shm_interface *interface, struct vb_packet *packet)
{
    struct vb_ring_cursor *reader = &interface->shared;
    uint32_t writer = vb_ring_next_writer(reader);

    vb_ring_read(reader, packet);
    if (packet->kind == VB_SHM_CONNECT)
        on_connect(interface, writer, packet);
    else if (vb_likely(interface->writers[writer]))
        dispatch(interface, interface->writers[writer], packet);
    vb_ring_free(reader);
}

VB_NOINLINE static unsigned drain_shared_ring(struct vb_shm_interface *interface)
{
    struct vb_ring_cursor *reader = &interface->shared;
    struct vb_packet packet;
    unsigned count = 0;

    do {
        take_from_shared_ring(interface, &packet);
    } while (burst_continues(reader, ++count, &packet));
    return count;
}

VB_NOINLINE static unsigned drain_dedicated_ring(struct vb_shm_endpoint *endpoint)
{
    struct vb_ring_cursor *reader = &endpoint->rings.in;
    struct vb_packet packet;
    unsigned count = 0;

    do {
        vb_ring_read(reader, &packet);
        endpoint->base.interface->upcalls->deliver(&endpoint->base, &packet);
        vb_ring_free(reader);
    } while (burst_continues(reader, ++count, &packet) && endpoint->state != VB_SHM_FAILED);
    return count;
}

/* For a cell that is known to be reserved. The stamp is looked at last: see writer_slot.h. */
static bool next_cell_is_of_dead_writer(struct vb_shm_interface *interface)
{
    struct vb_receive_segment *segment = interface->segment.base;

    return !vb_writer_slots_name_cell(vb_receive_segment_slots(segment),
                                      vb_receive_segment_slots_in_use(segment),
                                      interface->shared.next.cell) &&
           !vb_ring_is_ready(&interface->shared);
}

/* Reads the shared ring up to `recovery_end`, and skips the cells of dead writers. After such a cell
 * `next.data` may lag, which only withholds credit, until a packet in the data area or the end corrects it.
 */
VB_COLD VB_NOINLINE static unsigned recover_shared_ring(struct vb_shm_interface *interface)
{
    struct vb_ring_cursor *reader = &interface->shared;
    struct vb_packet packet;
    unsigned count = 0;

    for (; reader->next.cell != interface->recovery_end.cell; count++) {
        if (vb_ring_is_ready(reader)) {
            if (vb_ring_next(reader)->length > VB_RING_INLINE)
                reader->next.data = vb_shared_cell_data(vb_ring_next(reader));
            take_from_shared_ring(interface, &packet);
        } else if (next_cell_is_of_dead_writer(interface)) {
            vb_ring_stamp(vb_ring_cell_at(reader, reader->next.cell), reader->next.cell);
            reader->next.cell++;
        } else {
            return count;
        }
    }
    reader->next = interface->recovery_end;
    vb_ring_give_credit(reader);
    interface->is_recovering = false;
    return count + 1;
}

unsigned vb_shm_poll(struct vb_interface *base)
{
    struct vb_shm_interface *interface = vb_shm_interface(base);
    unsigned count = 0;

    if (vb_unlikely(interface->is_recovering))
        count = recover_shared_ring(interface);
    else if (vb_ring_is_ready(&interface->shared))
        count = drain_shared_ring(interface);
    for (uint32_t i = 0; i < interface->ring_owner_count; i++)
        if (vb_ring_is_ready(&interface->ring_owners[i]->rings.in))
            count += drain_dedicated_ring(interface->ring_owners[i]);
    return count;
}
