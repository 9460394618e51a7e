/* The closures form a list that only grows, so each worker follows it under its own lock alone. They stay
 * for good, because a message for a closed context may come at any later time. */
#include "core/closures.h"

#include "base/message.h"
#include "core/runtime.h"
#include "core/worker/backlog.h"

struct vb_logged_closure {
    struct vb_logged_closure *_Atomic next;
    struct vb_closure closure;
};

static struct {
    struct vb_logged_closure head, *last;
    struct vb_list derived;
} closures = {.last = &closures.head};

static void append(struct vb_closure closure)
{
    struct vb_logged_closure *added = vb_allocate_or_die(sizeof *added, "a closed context");

    added->closure = closure;
    atomic_store_explicit(&closures.last->next, added, memory_order_release);
    closures.last = added;
    vb_for_each_worker (worker)
        vb_worker_expect_closures(worker);
}

void vb_context_close(struct vb_closure closure)
{
    append(closure);
    vb_list_for_each (link, &closures.derived) {
        const struct vb_derived_context *derived = (struct vb_derived_context *)link;

        if (closure.is_total && derived->parent == closure.context)
            append((struct vb_closure){derived->context, closure.error, true});
    }
}

void vb_context_close_at(struct vb_peer *peer, uint64_t context, vb_status error)
{
    vb_packet_post(peer, (struct vb_header){context, (uint64_t)error}, VB_PACKET_CLOSE_CONTEXT, NULL, 0);
}

void vb_closures_on_packet(VB_UNUSED struct vb_peer *peer, const struct vb_packet *packet)
{
    vb_context_close((struct vb_closure){packet->header.context, (vb_status)packet->header.label, true});
}

void vb_derived_context_add(struct vb_derived_context *derived)
{
    vb_status error = vb_context_error(vb_default_worker(), derived->parent, VB_TRAFFIC_P2P);

    vb_list_append(&closures.derived, &derived->link);
    if (error)
        append((struct vb_closure){derived->context, error, true});
}

void vb_derived_context_remove(struct vb_derived_context *derived)
{
    vb_list_remove(&closures.derived, &derived->link);
}

void vb_closures_learn(struct vb_worker *worker)
{
    const struct vb_logged_closure *seen = worker->failures.last_closure;

    if (!seen)
        seen = &closures.head;
    while ((seen = atomic_load_explicit(&seen->next, memory_order_acquire))) {
        worker->failures.last_closure = seen;
        vb_worker_close_context(worker, seen->closure);
    }
}
