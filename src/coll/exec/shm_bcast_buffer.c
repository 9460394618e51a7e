/* Creates this process's shm broadcast buffer, and maps those of its local peers. */
#include "coll/exec/shm_bcast_buffer.h"

#include "base/assert.h"
#include "base/message.h"

struct vb_bcast_peer *vb_bcast_peer_of(struct vb_bcast_buffers *buffers, const struct vb_peer *peer)
{
    struct vb_bcast_peer *known = vb_bcast_peer_find(buffers, peer);
    struct vb_bcast_peer **bucket = &buffers->buckets[vb_bcast_bucket_of(peer)];

    vb_assert(peer->index < vb_runtime.job.size);
    if (known)
        return known;
    known = vb_allocate_or_die(sizeof *known, "a peer's shm broadcasts");
    known->index = peer->index;
    known->next_in_bucket = *bucket;
    return *bucket = known;
}

bool vb_bcast_should_invite(struct vb_bcast_buffers *buffers, const struct vb_peer *peer)
{
    if (!vb_bcast_can_reach(peer) || buffers->cannot_create || vb_bcast_peer_of(buffers, peer)->invited)
        return false;
    if (!buffers->own.base) {
        struct vb_lock *nested = vb_lock_nest();

        buffers->cannot_create = vb_segment_create(sizeof(struct vb_bcast_buffer), &buffers->own) != VB_OK;
        vb_lock_unnest(nested);
    }
    return vb_bcast_peer_of(buffers, peer)->invited = !buffers->cannot_create;
}

bool vb_bcast_map(struct vb_bcast_buffers *buffers, const struct vb_peer *peer,
                  const struct vb_segment_name *name)
{
    struct vb_segment segment;

    if (vb_segment_attach(name, &segment) != VB_OK)
        return false;
    struct vb_bcast_peer *sender = vb_bcast_peer_of(buffers, peer);
    if (sender->buffer) {
        vb_segment_detach(&sender->segment);
    } else {
        sender->next_mapped = buffers->mapped;
        buffers->mapped = sender;
    }
    sender->segment = segment;
    sender->buffer = segment.base;
    return true;
}

static bool is_stuck(const struct vb_bcast_buffer *own, struct vb_worker *worker)
{
    bool any = false;

    for (const struct vb_bcast_cell *cell = own->cells; cell < own->cells + VB_BCAST_CELLS; cell++) {
        if (!atomic_load_explicit(&cell->stamp, memory_order_acquire))
            continue;
        if (!vb_context_error(worker, cell->header.context, VB_TRAFFIC_COLL))
            return false;
        any = true;
    }
    return any;
}

bool vb_bcast_discard_if_stuck(struct vb_bcast_buffers *buffers, struct vb_worker *worker)
{
    if (!is_stuck(buffers->own.base, worker))
        return false;
    struct vb_lock *nested = vb_lock_nest();

    vb_segment_detach(&buffers->own);
    vb_lock_unnest(nested);
    buffers->own = (struct vb_segment){0};
    buffers->generation++;
    for (size_t i = 0; i < vb_length_of(buffers->buckets); i++)
        for (struct vb_bcast_peer *reader = buffers->buckets[i]; reader; reader = reader->next_in_bucket)
            reader->invited = reader->has_mapped_ours = false;
    return true;
}

/* Waiting is safe if the cell's readers can finish without the waiting collective. All ranks start a team's
 * collectives in the same order, so that holds for a cell of the same collective, or of an earlier one on the
 * same team. Persistent collectives can be started in any order, so there it holds only for the same one. */
bool vb_bcast_may_wait_for_cell(const struct vb_bcast_buffers *buffers, const struct vb_step_key *key)
{
    const struct vb_bcast_buffer *own = buffers->own.base;
    const struct vb_bcast_cell *cell = &own->cells[vb_bcast_cell_index(key)];
    int64_t age = (int64_t)(key->header.label >> 32) - (int64_t)(cell->header.label >> 32);

    return cell->header.context == key->header.context && (key->start ? age == 0 : age >= 0);
}
