/* A rank's receive segment: the shared memory that its local peers write into. After the header comes one
 * ring that all of them share, and then the dedicated rings that busy ones take, each followed by its bounce
 * buffers. In a fault-tolerant job the writers' slots come last. */
#pragma once

#include "base/memory/segment.h"
#include "shm/writer_slot.h"
#include "transport/ring.h"

enum { VB_RECEIVE_SEGMENT_PAGE = 4096, VB_RECEIVE_SEGMENT_SHARED_DATA = 256 * VB_KIB };

enum { VB_RECEIVE_SEGMENT_RINGS_MAX = 256 }; /* the limit of VERBENA_SHM_RINGS */

struct vb_receive_segment {
    uint32_t ring_count, ring_data_size, bounce_buffer_count, slot_count;
    uint32_t grant_after; /* packets that a writer sends through the shared ring before it may switch */
    int32_t pid;
    uint64_t token, token_address;     /* a random word in the owner's private memory, for trying CMA */
    uint64_t guard_address;            /* see cma.c; 0 unless the job is fault-tolerant */
    _Atomic uint32_t writers;          /* a count, from which a writer draws its number */
    _Atomic uint32_t ring_grant_round; /* from 1; grows whenever a dedicated ring becomes free again */

    uint64_t wakeup_name; /* see wakeup.h */
    _Atomic bool is_armed;

    /* Only the first interface's segment is in its owner's address. It names those of the others, by index.
     */
    _Atomic uint32_t others_opened; /* a bit for each, set once its name is here */
    struct vb_segment_name others[VB_WORKERS_MAX];

    _Alignas(VB_RING_ALIGNMENT) _Atomic uint64_t counters[VB_CMA_COUNTERS]; /* the core's */

    _Atomic uint32_t ring_writers[VB_RECEIVE_SEGMENT_RINGS_MAX]; /* the writer's number + 1, or 0 if free */
};

_Static_assert(sizeof(struct vb_receive_segment) <= VB_RECEIVE_SEGMENT_PAGE, "the header takes one page");

static inline size_t vb_receive_segment_ring_size(size_t data_size)
{
    return vb_align_up(sizeof(struct vb_ring) + data_size, VB_RECEIVE_SEGMENT_PAGE);
}

static inline size_t vb_receive_segment_ring_offset(const struct vb_receive_segment *segment, size_t index)
{
    size_t stride = vb_receive_segment_ring_size(segment->ring_data_size) +
                    (size_t)segment->bounce_buffer_count * VB_BOUNCE_SIZE;

    return VB_RECEIVE_SEGMENT_PAGE + vb_receive_segment_ring_size(VB_RECEIVE_SEGMENT_SHARED_DATA) +
           index * stride;
}

static inline size_t vb_receive_segment_size(const struct vb_receive_segment *segment)
{
    return vb_receive_segment_ring_offset(segment, segment->ring_count) +
           segment->slot_count * sizeof(struct vb_writer_slot);
}

static inline struct vb_writer_slot *vb_receive_segment_slots(struct vb_receive_segment *segment)
{
    return (void *)((char *)segment + vb_receive_segment_ring_offset(segment, segment->ring_count));
}

/* A writer draws its number before it takes the first free slot, so the slots from here on are all free. */
static inline uint32_t vb_receive_segment_slots_in_use(const struct vb_receive_segment *segment)
{
    uint32_t writers = atomic_load(&segment->writers);

    return (uint32_t)vb_min(writers, segment->slot_count);
}

/* A cell of the shared ring whose payload is in the data area has room for the `data` of its position. The
 * reader needs that only after a cell that a dead writer has left, whose length it cannot know. */
static inline void vb_shared_cell_set_data(struct vb_ring_cell *cell, uint32_t data)
{
    memcpy(cell->payload, &data, sizeof data);
}

static inline uint32_t vb_shared_cell_data(const struct vb_ring_cell *cell)
{
    uint32_t data;

    memcpy(&data, cell->payload, sizeof data);
    return data;
}

static inline struct vb_ring_cursor vb_receive_segment_shared_ring(struct vb_receive_segment *segment)
{
    return (struct vb_ring_cursor){.ring = (void *)((char *)segment + VB_RECEIVE_SEGMENT_PAGE),
                                   .data_size = VB_RECEIVE_SEGMENT_SHARED_DATA};
}

static inline struct vb_ring_cursor
vb_receive_segment_dedicated_ring(struct vb_receive_segment *segment, uint32_t index,
                                  struct vb_bounce_buffers *bounce_buffers)
{
    return (struct vb_ring_cursor){
        .ring = (void *)((char *)segment + vb_receive_segment_ring_offset(segment, index)),
        .data_size = segment->ring_data_size,
        .bounce_buffers = bounce_buffers};
}

static inline char *vb_receive_segment_bounce_buffers(struct vb_receive_segment *segment, uint32_t index)
{
    return (char *)segment + vb_receive_segment_ring_offset(segment, index) +
           vb_receive_segment_ring_size(segment->ring_data_size);
}
