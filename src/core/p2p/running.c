/* Keeps the list of running collectives, and asks and answers about them. sweep.c acts on the answers. */
#include "core/p2p/running.h"

#include <stdlib.h>

#include "base/message.h"

static struct vb_running_collective *find(const struct vb_worker *worker, struct vb_header key)
{
    vb_list_for_each (link, &worker->failures.running)
        if (vb_is_same_collective(((struct vb_running_collective *)link)->key, key))
            return (struct vb_running_collective *)link;
    return NULL;
}

struct vb_running_collective *vb_exempt_collective(struct vb_worker *worker, struct vb_header key)
{
    const struct vb_closure *closure = vb_worker_closure_of(worker, key.context);

    return closure && !closure->is_total ? find(worker, key) : NULL;
}

static void answer(struct vb_peer *peer, struct vb_header key)
{
    vb_packet_post(peer, key, VB_PACKET_HAS_STOPPED, NULL, 0);
}

void vb_running_unlist(struct vb_worker *worker, struct vb_running_collective *running)
{
    running->is_listed = false;
    vb_list_remove(&worker->failures.running, &running->link);
    if (!vb_context_error(worker, running->key.context, VB_TRAFFIC_COLL))
        return;
    for (uint32_t i = 0; i < running->asker_count; i++)
        answer(running->askers[i], running->key);
    free(running->askers);
    worker->failures.needs_sweep = true;
    worker->failures.count++;
}

void vb_running_ask(struct vb_peer *peer, struct vb_header key)
{
    struct vb_closure_report report = vb_closure_report(peer->worker, key.context);

    vb_packet_post(peer, key, VB_PACKET_TELL_WHEN_STOPPED, &report, sizeof report);
}

/* Once the context is closed here too, a collective that is not running will never begin. */
void vb_running_on_question(struct vb_peer *peer, const struct vb_packet *packet)
{
    vb_closure_follow(peer->worker, packet->payload);
    struct vb_running_collective *running = find(peer->worker, packet->header);

    if (!running) {
        answer(peer, packet->header);
        return;
    }
    if (!(running->askers =
              reallocarray(running->askers, running->asker_count + 1, sizeof(struct vb_peer *))))
        vb_fatal("out of memory for the ranks that wait for a collective");
    running->askers[running->asker_count++] = peer;
}
