/* The index of the receives that wait for a shm broadcast, and the task that scans for their cells. */
#include "coll/exec/shm_bcast_wakeup.h"

static struct vb_header index_key(uint32_t sender, struct vb_header key)
{
    return (struct vb_header){vb_mix(vb_mix(0, key.context), sender), key.label};
}

void vb_bcast_waiters_add(struct vb_bcast_waiters *waiters, struct vb_pending_step *receive,
                          const struct vb_peer *sender)
{
    struct vb_header key = vb_coll_context_key(&receive->execution->context, &receive->step).header;

    vb_queue_append(&waiters->receives, &receive->transfer.entry, index_key(sender->index, key));
    vb_bcast_peer_of(waiters->buffers, sender)->awaited++;
}

void vb_bcast_waiters_remove(struct vb_bcast_waiters *waiters, struct vb_pending_step *receive,
                             const struct vb_peer *sender)
{
    vb_queue_remove(&waiters->receives, &receive->transfer.entry);
    vb_bcast_peer_of(waiters->buffers, sender)->awaited--;
}

static void wake(struct vb_bcast_waiters *waiters, struct vb_entry *entry)
{
    vb_task_schedule(waiters->worker,
                     &vb_container_of(entry, struct vb_pending_step, transfer.entry)->execution->task);
}

void vb_bcast_waiters_wake(struct vb_bcast_waiters *waiters, uint32_t sender, struct vb_header key)
{
    struct vb_entry *entry = vb_queue_find(&waiters->receives, index_key(sender, key));

    if (entry)
        wake(waiters, entry);
}

/* A cell that is meant for other ranks may be freed and rewritten while this reads its key. That is harmless:
 * a torn key finds no receive, or wakes one that polls and sleeps again. */
static bool scan(struct vb_task *task)
{
    struct vb_bcast_waiters *waiters = vb_container_of(task, struct vb_bcast_waiters, scanner);
    const struct vb_bcast_buffers *buffers = waiters->buffers;

    if (!vb_queue_oldest(&waiters->receives)) {
        waiters->worker->on_coll_unexpected = NULL;
        vb_queue_clear(&waiters->receives);
        return false;
    }
    for (const struct vb_bcast_peer *sender = buffers->mapped; sender; sender = sender->next_mapped) {
        for (unsigned i = 0; sender->awaited && i < VB_BCAST_CELLS; i++) {
            struct vb_bcast_cell *cell = &sender->buffer->cells[i];

            if (atomic_load_explicit(&cell->stamp, memory_order_acquire))
                vb_bcast_waiters_wake(waiters, sender->index, cell->header);
        }
    }
    if (vb_unlikely(waiters->failures_seen != waiters->worker->failures.count)) {
        waiters->failures_seen = waiters->worker->failures.count;
        vb_list_for_each (link, &waiters->receives.entries) /* each must look whether it is concerned */
            wake(waiters, vb_container_of(link, struct vb_entry, link));
    }
    vb_task_schedule(waiters->worker, task);
    return false;
}

void vb_bcast_waiters_start_scanning(struct vb_bcast_waiters *waiters)
{
    waiters->scanner.run = scan;
    waiters->scanner.suits_background = true;
    vb_task_schedule(waiters->worker, &waiters->scanner);
}
