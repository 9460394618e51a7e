/* The life of a shared-memory endpoint: it is made, attaches to its peer, and ends or fails. */
#include "shm/endpoint.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"

struct vb_shm_endpoint *vb_shm_endpoint_find(struct vb_shm_interface *interface, struct vb_process process)
{
    vb_list_for_each (link, &interface->endpoints) {
        struct vb_shm_endpoint *endpoint = vb_container_of(link, struct vb_shm_endpoint, link);

        if (vb_process_equal(endpoint->base.process, process))
            return endpoint;
    }
    return NULL;
}

struct vb_shm_endpoint *vb_shm_endpoint_for(struct vb_shm_interface *interface, struct vb_process process,
                                            const void *segment_name, enum vb_shm_send_state state)
{
    struct vb_shm_endpoint *endpoint = vb_shm_endpoint_find(interface, process);

    if (endpoint)
        return endpoint;
    endpoint = vb_allocate_or_die(sizeof *endpoint, "a shared-memory peer");
    endpoint->base = vb_endpoint_on(&interface->base, process);
    endpoint->base.rings = &endpoint->rings;
    endpoint->state = state;
    memcpy(&endpoint->segment.name, segment_name, sizeof endpoint->segment.name);
    vb_list_append(&interface->endpoints, &endpoint->link);
    return endpoint;
}

/* The peer's dedicated ring is not given to another here, since a peer that is not known to be dead may still
 * be reading from one of the bounce buffers that came with it. */
static void stop_receiving(struct vb_shm_endpoint *endpoint)
{
    struct vb_shm_interface *interface = vb_shm_interface(endpoint->base.interface);

    if (endpoint->peer_connected)
        interface->writers[endpoint->peer_writer] = NULL;
    for (uint32_t i = 0; i < interface->ring_owner_count; i++)
        if (interface->ring_owners[i] == endpoint)
            interface->ring_owners[i] = interface->ring_owners[--interface->ring_owner_count];
}

void vb_shm_endpoint_free(struct vb_shm_endpoint *endpoint)
{
    stop_receiving(endpoint);
    vb_writer_slot_set(endpoint->slot, VB_SLOT_FREE, 0, 0);
    vb_list_remove(&vb_shm_interface(endpoint->base.interface)->endpoints, &endpoint->link);
    vb_segment_detach(&endpoint->segment);
    free(endpoint->chooser);
    free(endpoint);
}

void vb_shm_fail(struct vb_shm_endpoint *endpoint, const char *format, ...)
{
    char cause[2 * VB_FAILURE_TEXT_MAX];
    va_list arguments;

    vb_assert(endpoint->state != VB_SHM_FAILED);
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    endpoint->state = VB_SHM_FAILED;
    stop_receiving(endpoint);
    endpoint->base.interface->upcalls->failed(&endpoint->base, cause);
}

void vb_shm_fail_as_dead(struct vb_shm_endpoint *endpoint)
{
    vb_shm_fail(endpoint, "rank %u on this node has ended", endpoint->base.process.rank);
}

/* A peer that has written to us was reachable, so if its segment cannot be opened now, it has exited. */
static bool map_segment(struct vb_shm_endpoint *endpoint)
{
    struct vb_segment_name name = endpoint->segment.name;

    if (vb_segment_attach(&name, &endpoint->segment) == VB_OK)
        return true;
    if (vb_failure_status() == VB_ERR_NO_MEMORY ||
        (!endpoint->peer_connected && endpoint->base.interface->upcalls->is_needed(&endpoint->base)))
        vb_shm_fail(endpoint, "cannot reach rank %u on this node: %s", endpoint->base.process.rank,
                    vb_failure_text());
    else
        endpoint->state = VB_SHM_LEFT;
    return false;
}

static bool locate(struct vb_shm_endpoint *endpoint)
{
    unsigned index = endpoint->base.interface->index;

    if (!endpoint->segment.base && !map_segment(endpoint))
        return false;
    const struct vb_receive_segment *first = endpoint->segment.base;
    if (!(atomic_load_explicit(&first->others_opened, memory_order_acquire) >> index & 1))
        return false;
    struct vb_segment_name name = first->others[index];
    vb_segment_detach(&endpoint->segment);
    endpoint->segment = (struct vb_segment){.name = name};
    endpoint->state = VB_SHM_UNATTACHED;
    return true;
}

static void take_slot(struct vb_shm_endpoint *endpoint)
{
    struct vb_receive_segment *segment = endpoint->segment.base;

    endpoint->slot = vb_writer_slot_take(vb_receive_segment_slots(segment), segment->slot_count,
                                         endpoint->writer, endpoint->base.interface->device->job->self);
    if (!endpoint->slot)
        vb_fatal("cannot reach rank %u on this node: it is in a fault-tolerant job, and %u processes are "
                 "connected to it through shared memory already. Disconnect some first",
                 endpoint->base.process.rank, segment->slot_count);
}

bool vb_shm_attach(struct vb_shm_endpoint *endpoint)
{
    if (endpoint->state > VB_SHM_UNATTACHED)
        return endpoint->state < VB_SHM_LEFT;
    if (vb_process_set_has(&vb_shm_interface(endpoint->base.interface)->dead, endpoint->base.process)) {
        vb_shm_fail_as_dead(endpoint);
        return false;
    }
    if ((endpoint->state == VB_SHM_UNLOCATED && !locate(endpoint)) || !map_segment(endpoint))
        return false;
    struct vb_receive_segment *segment = endpoint->segment.base;
    endpoint->writer = atomic_fetch_add(&segment->writers, 1);
    if (segment->slot_count)
        take_slot(endpoint);
    endpoint->rings.out = vb_receive_segment_shared_ring(segment);
    endpoint->rings.reader_is_armed = &segment->is_armed;
    endpoint->state = VB_SHM_ATTACHED;
    return true;
}

/* From then on sends are dropped, since a full ring that nobody reads would hold up the backlog for ever. */
bool vb_shm_has_left(struct vb_endpoint *base)
{
    struct vb_shm_endpoint *endpoint = vb_shm_endpoint(base);

    if (endpoint->state < VB_SHM_LEFT &&
        (vb_process_set_has(&vb_shm_interface(base->interface)->dead, base->process) ||
         vb_segment_is_gone(&endpoint->segment.name))) {
        endpoint->state = VB_SHM_LEFT;
        endpoint->reserved_bounce = false;
    }
    return endpoint->state >= VB_SHM_LEFT;
}
