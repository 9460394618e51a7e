/* Writes packets into a peer's receive segment. */
#include <stdlib.h>

#include "base/copy.h"
#include "base/memory/pages.h"
#include "base/message.h"
#include "shm/endpoint.h"
#include "shm/latency_probe.h"
#include "shm/wakeup.h"

enum {
    /* A payload reaches a peer that shares no cache with us soonest by non-temporal stores, unless it is
     * short or goes in a bounce buffer. */
    STREAMING_MIN = VB_KIB,
    FAR_BOUNCE_MAX = 4 * VB_KIB,
    /* The cell is fetched while the payload is copied, unless the polling reader would have it back by then.
     */
    CELL_PREFETCH_MAX = 512,
    PROBE_INTERVAL = 128 * VB_KIB, /* bytes sent between latency probes */
};

/* The compare-and-swap has release order, so that whoever sees the reservation also sees the slot. */
static bool reserve_in_shared_ring(struct vb_shm_endpoint *endpoint, size_t length)
{
    struct vb_ring *ring = endpoint->rings.out.ring;
    struct vb_ring_position start, end;

    do {
        /* `freed` is read first. Otherwise it could have passed `start`, and the ring would look full. */
        struct vb_ring_position freed = atomic_load_explicit(&ring->freed, memory_order_acquire);
        start = atomic_load_explicit(&ring->reserved, memory_order_relaxed);
        end = vb_ring_after(&endpoint->rings.out, start, length);
        if (!vb_ring_fits(&endpoint->rings.out, end, freed)) {
            vb_writer_slot_set(endpoint->slot, VB_SLOT_IDLE, endpoint->writer, 0);
            return false;
        }
        vb_writer_slot_set(endpoint->slot, VB_SLOT_RESERVING, endpoint->writer, start.cell);
    } while (!atomic_compare_exchange_weak_explicit(&ring->reserved, &start, end, memory_order_release,
                                                    memory_order_relaxed));
    endpoint->reserved = start;
    return true;
}

static void publish_in_shared_ring(struct vb_shm_endpoint *endpoint, struct vb_header header, unsigned kind,
                                   size_t length)
{
    const struct vb_ring_cursor *out = &endpoint->rings.out;

    if (length > VB_RING_INLINE)
        vb_shared_cell_set_data(vb_ring_cell_at(out, endpoint->reserved.cell), endpoint->reserved.data);
    vb_ring_publish(out, endpoint->reserved.cell, header, kind, length, endpoint->writer);
    vb_writer_slot_set(endpoint->slot, VB_SLOT_IDLE, endpoint->writer, 0);
}

/* A stream that has used up its bounce buffers will touch the whole data area. The page faults would take
 * longer than its short messages do, so all the pages are allocated at once. */
static void populate(struct vb_shm_endpoint *endpoint)
{
    const struct vb_ring_cursor *out = &endpoint->rings.out;

    vb_pages_populate(out->ring, vb_receive_segment_ring_size(out->data_size));
    endpoint->populated = true;
}

static bool reserve_in_dedicated_ring(struct vb_shm_endpoint *endpoint, size_t length)
{
    struct vb_ring_cursor *out = &endpoint->rings.out;
    struct vb_ring_position end = vb_ring_after(out, out->next, length);

    if (!vb_ring_fits(out, end, endpoint->freed)) {
        if (length > VB_RING_INLINE)
            vb_shm_probe_latency(endpoint);
        else
            endpoint->freed = atomic_load_explicit(&out->ring->freed, memory_order_acquire);
        if (!vb_ring_fits(out, end, endpoint->freed))
            return false;
    }
    if (length > VB_RING_INLINE && vb_unlikely(!endpoint->populated))
        populate(endpoint);
    endpoint->reserved = out->next;
    out->next = end;
    out->cell_limit = endpoint->freed.cell + VB_RING_CELLS;
    return true;
}

static bool send_connect(struct vb_shm_endpoint *endpoint)
{
    const struct vb_segment_name *name = &vb_shm_interface(endpoint->base.interface)->segment.name;
    const struct vb_job *job = endpoint->base.interface->device->job;
    struct vb_header self = {job->self.job, job->self.rank};

    if (!reserve_in_shared_ring(endpoint, sizeof *name))
        return false;
    memcpy(vb_ring_payload(&endpoint->rings.out, endpoint->reserved, sizeof *name), name, sizeof *name);
    publish_in_shared_ring(endpoint, self, VB_SHM_CONNECT, sizeof *name);
    endpoint->state = VB_SHM_SHARED_RING;
    return true;
}

static bool has_free_ring(struct vb_shm_endpoint *endpoint)
{
    const struct vb_receive_segment *segment = endpoint->segment.base;
    uint32_t round = atomic_load_explicit(&segment->ring_grant_round, memory_order_acquire);

    if (round == endpoint->refused_round)
        return false;
    for (uint32_t index = 0; index < segment->ring_count; index++)
        if (!atomic_load(&segment->ring_writers[index]))
            return true;
    endpoint->refused_round = round;
    return false;
}

/* Returns an index past the end if other writers have been quicker. */
static uint32_t take_ring(struct vb_receive_segment *segment, uint32_t writer)
{
    uint32_t index = 0;

    while (index < segment->ring_count &&
           !atomic_compare_exchange_strong(&segment->ring_writers[index], &(uint32_t){0}, writer + 1))
        index++;
    return index;
}

/* The cell for the SWITCH_RING packet is reserved first, so that a ring is never taken and then left unused.
 */
static void try_to_switch_ring(struct vb_shm_endpoint *endpoint)
{
    struct vb_receive_segment *segment = endpoint->segment.base;

    if (endpoint->shared_sends < segment->grant_after || !has_free_ring(endpoint) ||
        !reserve_in_shared_ring(endpoint, 0))
        return;
    uint32_t index = take_ring(segment, endpoint->writer);
    publish_in_shared_ring(endpoint, (struct vb_header){.label = index}, VB_SHM_SWITCH_RING, 0);
    if (index < segment->ring_count) {
        endpoint->rings.out = vb_receive_segment_dedicated_ring(segment, index, &endpoint->bounce_buffers);
        vb_bounce_add_remote(&endpoint->bounce_buffers, vb_receive_segment_bounce_buffers(segment, index),
                             segment->bounce_buffer_count);
        endpoint->state = VB_SHM_DEDICATED_RING;
    }
}

static void probe_if_due(struct vb_shm_endpoint *endpoint, size_t length)
{
    endpoint->bytes_since_probe += (uint32_t)length;
    if (endpoint->bytes_since_probe >= PROBE_INTERVAL)
        vb_shm_probe_latency(endpoint);
}

static bool reserve_cell(struct vb_shm_endpoint *endpoint, size_t length, bool may_bounce)
{
    if (endpoint->state == VB_SHM_ATTACHED && !send_connect(endpoint))
        return false;
    if (endpoint->state == VB_SHM_SHARED_RING)
        try_to_switch_ring(endpoint);
    if (endpoint->state == VB_SHM_DEDICATED_RING) {
        endpoint->reserved_bounce =
            may_bounce && length > VB_RING_INLINE && endpoint->bounce_buffers.held_count;
        return reserve_in_dedicated_ring(endpoint, endpoint->reserved_bounce ? 0 : length);
    }
    if (!reserve_in_shared_ring(endpoint, length))
        return false;
    endpoint->shared_sends++;
    return true;
}

VB_COLD static void *discard_buffer(const struct vb_shm_endpoint *endpoint)
{
    struct vb_shm_interface *interface = vb_shm_interface(endpoint->base.interface);

    if (!interface->discarded && !(interface->discarded = aligned_alloc(VB_CACHE_LINE, VB_RING_PAYLOAD_MAX)))
        vb_fatal("out of memory for a packet");
    return interface->discarded;
}

VB_NOINLINE static void *reserve_in_general(struct vb_shm_endpoint *endpoint, size_t length, bool may_bounce)
{
    if (vb_unlikely(endpoint->state != VB_SHM_DEDICATED_RING) && !vb_shm_attach(endpoint))
        return endpoint->state == VB_SHM_LEFT ? discard_buffer(endpoint) : NULL;
    if (!reserve_cell(endpoint, length, may_bounce))
        return NULL;
    return endpoint->reserved_bounce ? vb_bounce_next(&endpoint->bounce_buffers)
                                     : vb_ring_payload(&endpoint->rings.out, endpoint->reserved, length);
}

/* Most packets need only a cell of a dedicated ring, which is known to be free. */
VB_INLINE void *reserve(struct vb_shm_endpoint *endpoint, size_t length, bool may_bounce)
{
    struct vb_ring_cursor *out = &endpoint->rings.out;
    bool bounces = length > VB_RING_INLINE;

    if (vb_unlikely(endpoint->state != VB_SHM_DEDICATED_RING || out->next.cell == out->cell_limit ||
                    (bounces && !(may_bounce && endpoint->bounce_buffers.held_count))))
        return reserve_in_general(endpoint, length, may_bounce);
    endpoint->reserved.cell = out->next.cell++;
    endpoint->reserved_bounce = bounces;
    return bounces ? vb_bounce_next(&endpoint->bounce_buffers)
                   : vb_ring_cell_at(out, endpoint->reserved.cell)->payload;
}

void *vb_shm_reserve(struct vb_endpoint *base, size_t length)
{
    return reserve(vb_shm_endpoint(base), length, true);
}

void vb_shm_commit(struct vb_endpoint *base, struct vb_header header, unsigned kind, size_t length)
{
    struct vb_shm_endpoint *endpoint = vb_shm_endpoint(base);
    const struct vb_ring_cursor *out = &endpoint->rings.out;

    if (endpoint->state != VB_SHM_DEDICATED_RING) {
        if (vb_unlikely(endpoint->state == VB_SHM_LEFT))
            return;
        publish_in_shared_ring(endpoint, header, kind, length);
        vb_shm_wake_if_armed(endpoint);
        return;
    }
    if (endpoint->reserved_bounce)
        vb_ring_publish_bounce(out, endpoint->reserved.cell, header, kind, length,
                               vb_bounce_take(out->bounce_buffers));
    else
        vb_ring_publish(out, endpoint->reserved.cell, header, kind, length, endpoint->writer);
    vb_shm_wake_if_armed(endpoint);
    probe_if_due(endpoint, length);
}

enum vb_outcome vb_shm_send(struct vb_endpoint *base, struct vb_header header, unsigned kind,
                            const void *payload, size_t length)
{
    struct vb_shm_endpoint *endpoint = vb_shm_endpoint(base);

    if (length > VB_RING_INLINE && length <= VB_RING_RUN_ON_MAX && endpoint->state == VB_SHM_DEDICATED_RING &&
        vb_ring_try_run_on(&endpoint->rings.out, header, kind, payload, length)) {
        vb_shm_wake_if_armed(endpoint);
        return VB_DONE;
    }
    bool far = vb_shm_is_far(endpoint);
    void *place = reserve(endpoint, length, !far || length <= FAR_BOUNCE_MAX);

    if (!place)
        return VB_AGAIN;
    if (length <= CELL_PREFETCH_MAX && endpoint->state == VB_SHM_DEDICATED_RING)
        vb_prefetch_to_write(vb_ring_cell_at(&endpoint->rings.out, endpoint->reserved.cell));
    if (far && length >= STREAMING_MIN && !endpoint->reserved_bounce)
        vb_copy_past_caches(place, payload, length);
    else
        vb_copy_to_shared(place, payload, length);
    vb_shm_commit(base, header, kind, length);
    return VB_DONE;
}
