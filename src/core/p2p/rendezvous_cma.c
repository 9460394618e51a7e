/* The rendezvous by CMA. A CPU does the copying, so it ends sooner when both work: the receiver reads chunks
 * from the front while the sender writes chunks from the back, and each claims a chunk before it copies it. A
 * side that is computing claims nothing, and the other copies everything. A side that has copied anything
 * says how much in a FIN.
 *
 * When the two send to each other at once, both CPUs have work already. Each then reads its message whole. */
#include "base/assert.h"
#include "core/p2p/pull.h"

/* Each chunk costs a system call, and the side that finishes first waits for up to one chunk. */
enum { CHUNK_MAX = VB_MIB, CHUNK_ALIGNMENT = 4096 };

/* The number of chunks is even, so that two sides of the same speed finish together. */
size_t vb_rendezvous_cma_chunk(size_t length)
{
    size_t count = 2 * ((length - 1) / (2 * (size_t)CHUNK_MAX) + 1);

    return vb_align_up((length - 1) / count + 1, CHUNK_ALIGNMENT);
}

bool vb_rendezvous_cma_propose(struct vb_rendezvous *rendezvous)
{
    const struct vb_transfer *transfer = rendezvous->transfer;
    struct vb_peer *peer = transfer->peer;
    const struct vb_cma_ops *cma = peer->endpoint->transport->cma;

    if (!cma || !vb_buffer_is_cpu_copyable(&transfer->buffer) ||
        !cma->is_preferred(peer->endpoint, transfer->length))
        return false;
    rendezvous->protocol = VB_RENDEZVOUS_CMA;
    rendezvous->offered = transfer->length;
    vb_peer_queues(peer)->offered_bytes += transfer->length;
    return true;
}

/* The sender would have time for half of this message only if it had less than that to read from us. */
static bool sender_is_busy(const struct vb_rendezvous *rendezvous)
{
    return rendezvous->transfer->peer->queues->offered_bytes > rendezvous->length / 2;
}

/* The kernel may allow CMA in one direction only. The sender then copies everything. */
bool vb_rendezvous_cma_receive(struct vb_rendezvous *rendezvous)
{
    const struct vb_transfer *transfer = rendezvous->transfer;
    struct vb_endpoint *endpoint = transfer->peer->endpoint;
    const struct vb_cma_ops *cma = endpoint->transport->cma;

    if (!vb_buffer_is_cpu_copyable(&transfer->buffer))
        return false;
    rendezvous->is_timed = cma->begin_receive;
    if (cma->begin_receive && !cma->begin_receive(endpoint, rendezvous->length))
        return false;
    struct vb_cts cts = {.address = (uintptr_t)vb_transfer_address(transfer)};

    if (vb_pull_is_allowed(rendezvous) && (sender_is_busy(rendezvous) || !vb_pull_later(rendezvous, &cts)))
        vb_pull_rest(rendezvous);
    else
        vb_rendezvous_post_cts(rendezvous, &cts);
    return true;
}

void vb_rendezvous_cma_count(struct vb_rendezvous *rendezvous, size_t copied)
{
    vb_assert(copied <= rendezvous->uncopied);
    if (rendezvous->sending)
        rendezvous->transfer->peer->worker->counters.direct_bytes += copied;
    rendezvous->uncopied -= copied;
    if (rendezvous->uncopied == 0)
        vb_rendezvous_end(rendezvous);
}

static size_t claim_chunk(const struct vb_rendezvous *rendezvous, size_t written)
{
    return rendezvous->claims.counter
               ? vb_claim(&rendezvous->claims, vb_rendezvous_cma_chunk(rendezvous->length))
               : rendezvous->length - written;
}

/* If the peer fails with a copy, the rendezvous stays pending, and ends with the peer's other operations. */
void vb_rendezvous_cma_send(struct vb_rendezvous *rendezvous, const struct vb_cts *cts)
{
    struct vb_peer *peer = rendezvous->transfer->peer;
    char *local = vb_transfer_address(rendezvous->transfer);
    size_t written = 0;

    for (size_t chunk; (chunk = claim_chunk(rendezvous, written)); written += chunk) {
        size_t start = rendezvous->length - written - chunk;

        if (!peer->endpoint->transport->cma->copy(peer->endpoint, true, local + start, cts->address + start,
                                                  chunk)) {
            if (!peer->error)
                vb_rendezvous_post_fin(peer, rendezvous->peer_id, VB_FIN_DENIED);
            return;
        }
    }
    if (written) {
        vb_rendezvous_post_fin(peer, rendezvous->peer_id, written);
        vb_rendezvous_cma_count(rendezvous, written);
    }
}
