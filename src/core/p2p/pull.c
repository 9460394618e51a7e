/* Reads a sender's buffer by CMA, and decides when to. */
#include "core/p2p/pull.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/message.h"
#include "core/p2p/prefault.h"

/* Long enough to be worth a system call, and short enough to stay in the second-level cache. */
enum { BOUNCE_SIZE = 64 * VB_KIB };

_Static_assert(VB_CMA_COUNTERS == 64, "`lent_counters` has a bit for each");

static bool allows_cma(const struct vb_peer *peer)
{
    const struct vb_cma_ops *cma = peer->endpoint->transport->cma;

    return cma && cma->is_allowed(peer->endpoint);
}

bool vb_pull_is_invited(const struct vb_transfer *transfer)
{
    return !transfer->is_blocking && vb_buffer_is_cpu_copyable(&transfer->buffer) &&
           allows_cma(transfer->peer);
}

bool vb_pull_is_allowed(const struct vb_rendezvous *rendezvous)
{
    return allows_cma(rendezvous->transfer->peer);
}

/* If the peer fails with a read, the rendezvous stays pending, and ends with the peer's other operations. */
static bool read_next(const struct vb_rendezvous *rendezvous, void *to, size_t length)
{
    const struct vb_transfer *transfer = rendezvous->transfer;
    struct vb_endpoint *endpoint = transfer->peer->endpoint;

    return !transfer->peer->error &&
           endpoint->transport->cma->copy(endpoint, false, to, rendezvous->pull.source + transfer->moved,
                                          length);
}

static bool read_in_place(struct vb_rendezvous *rendezvous, size_t length)
{
    struct vb_transfer *transfer = rendezvous->transfer;

    vb_prefault(rendezvous, length);
    if (!read_next(rendezvous, (char *)vb_transfer_address(transfer) + transfer->moved, length))
        return false;
    transfer->moved += length;
    return true;
}

/* For a receive that unpacks or reduces its data. */
static bool read_rest_through_bounce_buffer(const struct vb_rendezvous *rendezvous)
{
    struct vb_transfer *transfer = rendezvous->transfer;
    void *bounce = malloc(vb_min(rendezvous->length, BOUNCE_SIZE));

    if (!bounce)
        vb_fatal("out of memory for a part of a long message");
    for (size_t length; (length = vb_min(rendezvous->length - transfer->moved, BOUNCE_SIZE)) &&
                        read_next(rendezvous, bounce, length);)
        vb_transfer_store(transfer, bounce, length);
    free(bounce);
    return transfer->moved == rendezvous->length;
}

void vb_pull_rest(struct vb_rendezvous *rendezvous)
{
    struct vb_transfer *transfer = rendezvous->transfer;
    size_t rest = rendezvous->length - transfer->moved;
    bool in_place = !transfer->absorb && vb_buffer_is_cpu_copyable(&transfer->buffer);

    if (in_place ? read_in_place(rendezvous, rest) : read_rest_through_bounce_buffer(rendezvous)) {
        vb_rendezvous_post_fin(transfer->peer, rendezvous->peer_id, rest);
        vb_rendezvous_end(rendezvous);
    } else {
        vb_rendezvous_copy_rest(rendezvous);
    }
}

/* The receiver's share of a copy by both sides. */
static void pull_chunks(struct vb_rendezvous *rendezvous)
{
    struct vb_transfer *transfer = rendezvous->transfer;

    for (size_t chunk; (chunk = vb_claim(&rendezvous->claims, vb_rendezvous_cma_chunk(rendezvous->length)));)
        if (!read_in_place(rendezvous, chunk)) {
            vb_rendezvous_copy_rest(rendezvous);
            return;
        }
    if (transfer->moved) {
        vb_rendezvous_post_fin(transfer->peer, rendezvous->peer_id, transfer->moved);
        vb_rendezvous_cma_count(rendezvous, transfer->moved);
    }
}

/* DATA for any message counts, since a sender sends one message after another. */
static bool sender_is_silent(struct vb_rendezvous *rendezvous)
{
    uint32_t data_packets = rendezvous->transfer->peer->queues->data_packets;

    if (data_packets != rendezvous->pull.data_packets) {
        rendezvous->pull.data_packets = data_packets;
        rendezvous->pull.silent_since = 0;
        return false;
    }
    uint64_t now = vb_nanoseconds();

    if (!rendezvous->pull.silent_since)
        rendezvous->pull.silent_since = now;
    return now - rendezvous->pull.silent_since >= VB_PULL_SILENCE_NANOSECONDS;
}

static void enlist(struct vb_worker *worker, struct vb_rendezvous *rendezvous)
{
    rendezvous->pull.is_listed = true;
    vb_list_append(&worker->pulls.waiting, &rendezvous->pull.link);
    vb_task_schedule(worker, &worker->pulls.task);
}

static void delist(struct vb_worker *worker, struct vb_rendezvous *rendezvous)
{
    rendezvous->pull.is_listed = false;
    vb_list_remove(&worker->pulls.waiting, &rendezvous->pull.link);
    if (vb_list_is_empty(&worker->pulls.waiting))
        vb_task_cancel(worker, &worker->pulls.task);
    else
        vb_task_schedule(worker, &worker->pulls.task);
}

/* The receives take turns, so that one progress costs the same however many there are. */
bool vb_pull_run(struct vb_task *task)
{
    struct vb_worker *worker = vb_container_of(task, struct vb_worker, pulls.task);
    struct vb_rendezvous *oldest =
        vb_container_of(worker->pulls.waiting.first, struct vb_rendezvous, pull.link);

    delist(worker, oldest);
    if (oldest->protocol == VB_RENDEZVOUS_CMA) {
        pull_chunks(oldest);
    } else if (!sender_is_silent(oldest)) {
        enlist(worker, oldest);
        return false;
    } else if (vb_claim(&oldest->claims, oldest->length)) {
        vb_pull_rest(oldest);
    }
    return true;
}

bool vb_pull_later(struct vb_rendezvous *rendezvous, struct vb_cts *cts)
{
    struct vb_endpoint *endpoint = rendezvous->transfer->peer->endpoint;
    struct vb_worker *worker = rendezvous->transfer->peer->worker;
    const struct vb_cma_ops *cma = endpoint->transport->cma;

    if (!cma->counters || worker->pulls.lent_counters == UINT64_MAX)
        return false;
    unsigned index = (unsigned)__builtin_ctzll(~worker->pulls.lent_counters);
    _Atomic uint64_t *counter = cma->counters(endpoint, false) + index;

    worker->pulls.lent_counters |= UINT64_C(1) << index;
    rendezvous->claims =
        (struct vb_claims){counter, atomic_load_explicit(counter, memory_order_relaxed) + rendezvous->length};
    cts->has_claims = true;
    cts->counter = (uint8_t)index;
    cts->claims_end = rendezvous->claims.end;
    enlist(worker, rendezvous);
    return true;
}

/* The counter is not lent again with any of this message unclaimed. A sender that has sent all its DATA may
 * not have made its claim yet; it then fails to, and so awaits a FIN. */
void vb_pull_stop(struct vb_rendezvous *rendezvous)
{
    struct vb_peer *peer = rendezvous->transfer->peer;
    struct vb_worker *worker = peer->worker;
    const _Atomic uint64_t *first = peer->endpoint->transport->cma->counters(peer->endpoint, false);

    if (vb_claim(&rendezvous->claims, rendezvous->length) && !peer->error)
        vb_rendezvous_post_fin(peer, rendezvous->peer_id, 0);
    worker->pulls.lent_counters &= ~(UINT64_C(1) << (rendezvous->claims.counter - first));
    if (rendezvous->pull.is_listed)
        delist(worker, rendezvous);
}
