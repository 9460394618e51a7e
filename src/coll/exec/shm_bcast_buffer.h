/* Shm broadcast buffers. Each worker has one, with a few cells that only it writes and that any local peer
 * can read. It belongs to the worker, not to a team, and a transfer's key determines its cell. */
#pragma once

#include <stdatomic.h>

#include "base/memory/segment.h"
#include "coll/exec/context.h"
#include "coll/plan/hash.h"
#include "core/runtime.h"

enum { VB_BCAST_CELLS = 16, VB_BCAST_CELL_INLINE = 32, VB_BCAST_BUCKET_BITS = 9 };

struct vb_bcast_cell {
    /* 0 while the cell is free. The owner publishes the cell by storing a hash of its key here, with release
     * order. The last reader frees it by storing 0, also with release order, so that all reads precede the
     * owner's next writes. */
    _Alignas(2 * VB_CACHE_LINE) _Atomic uint64_t stamp;
    struct vb_header header;
    uint32_t start;
    uint16_t length, reader_count;
    char data[VB_BCAST_CELL_INLINE];
    _Alignas(2 * VB_CACHE_LINE) _Atomic unsigned readers_left; /* unused if there is one reader */
};

struct vb_bcast_buffer {
    struct vb_bcast_cell cells[VB_BCAST_CELLS];
    char long_data[VB_BCAST_CELLS][VB_SHM_BCAST_MAX];
};

struct vb_bcast_peer {
    struct vb_bcast_buffer *buffer; /* the peer's, once this process has mapped it */
    struct vb_segment segment;      /* which holds that */
    struct vb_bcast_peer *next_mapped, *next_in_bucket;
    uint32_t index;   /* the peer's */
    unsigned awaited; /* how many of its cells nonblocking and persistent collectives wait for */
    bool invited, has_mapped_ours;
};

/* This process's buffer, and those of its local peers. It starts zeroed. */
struct vb_bcast_buffers {
    struct vb_bcast_peer *buckets[1 << VB_BCAST_BUCKET_BITS]; /* of a hash table by peer index */
    struct vb_bcast_peer *mapped;                             /* the list of the peers that have a `buffer` */
    struct vb_segment own;
    uint64_t generation; /* of `own`: how many have been discarded */
    bool cannot_create;
};

/* Whether this process and the peer can ever use each other's buffers. Both get the same answer. */
static inline bool vb_bcast_can_reach(const struct vb_peer *peer)
{
    return peer->shares_memory && peer->index < vb_runtime.job.size;
}

/* The peer must be reachable. */
struct vb_bcast_peer *vb_bcast_peer_of(struct vb_bcast_buffers *buffers, const struct vb_peer *peer);

/* Creates this process's buffer if need be. Returns true, once for each reachable peer, if the caller is to
 * send it the name of `own`. */
bool vb_bcast_should_invite(struct vb_bcast_buffers *buffers, const struct vb_peer *peer);

/* Maps a peer's buffer, in place of any earlier one. Returns false if it cannot. */
bool vb_bcast_map(struct vb_bcast_buffers *buffers, const struct vb_peer *peer,
                  const struct vb_segment_name *name);

/* A cell of a team that has failed may never be freed, nor can it be taken back: a reader that does not know
 * of the failure yet may be copying it. So once no other cell is in use, this gives up the whole buffer, and
 * returns true. The readers are then invited to a new one. */
bool vb_bcast_discard_if_stuck(struct vb_bcast_buffers *buffers, struct vb_worker *worker);

/* Whether the sender may wait for the key's cell, which is in use, without risk of deadlock. */
bool vb_bcast_may_wait_for_cell(const struct vb_bcast_buffers *buffers, const struct vb_step_key *key);

/* Fibonacci hashing spreads a node's ranks well, whether they were placed by block or round-robin. */
static inline uint32_t vb_bcast_bucket_of(const struct vb_peer *peer)
{
    return peer->index * UINT32_C(0x9e3779b9) >> (32 - VB_BCAST_BUCKET_BITS);
}

/* NULL if nothing is known of the peer. */
static inline struct vb_bcast_peer *vb_bcast_peer_find(const struct vb_bcast_buffers *buffers,
                                                       const struct vb_peer *peer)
{
    struct vb_bcast_peer *known = buffers->buckets[vb_bcast_bucket_of(peer)];

    while (known && vb_unlikely(known->index != peer->index))
        known = known->next_in_bucket;
    return known;
}

static inline uint64_t vb_bcast_stamp(const struct vb_step_key *key)
{
    return vb_mix(key->header.context + key->start, key->header.label) | 1;
}

/* A collective's successive tags get successive cells, and so do a team's successive collectives. */
static inline unsigned vb_bcast_cell_index(const struct vb_step_key *key)
{
    return (unsigned)(vb_mix(0, key->header.context) + (key->header.label >> 32) + key->header.label +
                      key->start) %
           VB_BCAST_CELLS;
}

static inline void *vb_bcast_cell_data(struct vb_bcast_buffer *buffer, unsigned index, size_t length)
{
    return length <= VB_BCAST_CELL_INLINE ? buffer->cells[index].data : buffer->long_data[index];
}

/* The key's cell in this process's buffer, or NULL while it is in use. The caller writes `length` bytes to
 * `*data`, and then publishes the cell. */
static inline struct vb_bcast_cell *
vb_bcast_reserve(struct vb_bcast_buffers *buffers, const struct vb_step_key *key, size_t length, void **data)
{
    struct vb_bcast_buffer *own = buffers->own.base;
    unsigned index = vb_bcast_cell_index(key);

    if (atomic_load_explicit(&own->cells[index].stamp, memory_order_acquire))
        return NULL;
    *data = vb_bcast_cell_data(own, index, length);
    return &own->cells[index];
}

static inline void vb_bcast_publish(struct vb_bcast_cell *cell, const struct vb_step_key *key, size_t length,
                                    unsigned reader_count)
{
    cell->header = key->header;
    cell->start = key->start;
    cell->length = (uint16_t)length;
    cell->reader_count = (uint16_t)reader_count;
    if (reader_count > 1)
        atomic_store_explicit(&cell->readers_left, reader_count, memory_order_relaxed);
    atomic_store_explicit(&cell->stamp, vb_bcast_stamp(key), memory_order_release);
}

/* The peer's cell with this key, if it is published within `spins` loads, and otherwise NULL. It stays valid
 * until vb_bcast_release. */
static inline struct vb_bcast_cell *vb_bcast_find(const struct vb_bcast_buffers *buffers,
                                                  const struct vb_peer *peer, const struct vb_step_key *key,
                                                  unsigned spins, const void **data)
{
    const struct vb_bcast_peer *sender = vb_bcast_peer_find(buffers, peer);
    struct vb_bcast_buffer *buffer = sender ? sender->buffer : NULL;
    unsigned index = vb_bcast_cell_index(key);

    if (!buffer)
        return NULL;
    struct vb_bcast_cell *cell = &buffer->cells[index];
    while (atomic_load_explicit(&cell->stamp, memory_order_acquire) != vb_bcast_stamp(key))
        if (--spins == 0)
            return NULL;
    *data = vb_bcast_cell_data(buffer, index, cell->length);
    return vb_header_equal(cell->header, key->header) && cell->start == key->start ? cell : NULL;
}

static inline void vb_bcast_release(struct vb_bcast_cell *cell)
{
    if (cell->reader_count == 1 ||
        atomic_fetch_sub_explicit(&cell->readers_left, 1, memory_order_acq_rel) == 1)
        atomic_store_explicit(&cell->stamp, 0, memory_order_release);
}
