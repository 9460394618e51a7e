/* The queue of posted receives, and the pairing of each message and receive as it comes. */
#include "core/p2p/match.h"

#include "base/assert.h"
#include "base/events.h"
#include "core/p2p/sweep.h"
#include "core/worker/failure.h"

static struct vb_transfer *transfer_of(struct vb_entry *entry)
{
    return entry ? vb_container_of(entry, struct vb_transfer, entry) : NULL;
}

/* Of the oldest receive under each of the message's four patterns, the one that was posted first. */
VB_NOINLINE static struct vb_transfer *find_among_wildcards(struct vb_queue *posted,
                                                            struct vb_header envelope)
{
    struct vb_entry *oldest = vb_queue_oldest(posted);
    struct vb_transfer *first = NULL;

    if (vb_header_equal(oldest->key, vb_pattern_of(envelope, vb_pattern_form(oldest->key))))
        return transfer_of(oldest);
    for (unsigned form = 0; form < VB_FORMS; form++) {
        struct vb_transfer *found = transfer_of(vb_queue_search(posted, vb_pattern_of(envelope, form)));
        if (found && (!first || found->order < first->order))
            first = found;
    }
    return first;
}

VB_INLINE void withdraw(struct vb_matching *matching, struct vb_transfer *transfer)
{
    vb_assert(transfer->state == VB_TRANSFER_POSTED);
    vb_queue_remove(&matching->posted, &transfer->entry);
    if (vb_unlikely(matching->posted_wildcards) && vb_pattern_form(transfer->entry.key) != VB_FORM_EXACT) {
        matching->posted_wildcards--;
        vb_resume_if_interrupted(&transfer->completion);
    }
    transfer->state = VB_TRANSFER_MOVING;
}

void vb_match_withdraw(struct vb_worker *worker, struct vb_transfer *transfer)
{
    withdraw(&worker->matching, transfer);
}

VB_INLINE void note_match(struct vb_worker *worker, struct vb_transfer *transfer, struct vb_header envelope)
{
    worker->counters.tag_matches++;
    transfer->completion.source = vb_envelope_source(envelope);
    transfer->completion.tag = vb_envelope_tag(envelope);
}

VB_NOINLINE static void keep_unexpected(struct vb_peer *peer, const struct vb_packet *packet)
{
    struct vb_unexpected *message = vb_unexpected_new(peer, packet);

    peer->worker->counters.unexpected_messages++;
    vb_event_raise(VB_EVENT_MESSAGE_UNEXPECTED, vb_envelope_source(packet->header),
                   vb_envelope_tag(packet->header));
    vb_match_add_unexpected(message, packet->header);
}

/* The receive that gets this message. If there is none, the message is kept. */
VB_INLINE struct vb_transfer *match(struct vb_peer *peer, const struct vb_packet *packet)
{
    struct vb_worker *worker = peer->worker;
    struct vb_matching *matching = &worker->matching;
    struct vb_transfer *transfer = vb_unlikely(matching->posted_wildcards)
                                       ? find_among_wildcards(&matching->posted, packet->header)
                                       : transfer_of(vb_queue_find(&matching->posted, packet->header));

    if (!transfer) {
        keep_unexpected(peer, packet);
        return NULL;
    }
    withdraw(matching, transfer);
    note_match(worker, transfer, packet->header);
    return transfer;
}

VB_NOINLINE static void match_eager(struct vb_peer *peer, const struct vb_packet *packet)
{
    struct vb_transfer *transfer = match(peer, packet);

    if (transfer)
        vb_transfer_take_eager(transfer, packet->payload, packet->length);
}

VB_NOINLINE static void copy_and_complete(struct vb_transfer *transfer, const void *payload, size_t length)
{
    vb_copy_from_shared(vb_transfer_address(transfer), payload, length);
    vb_complete(&transfer->completion);
}

/* A message for the oldest receive needs no search. If it is short, it is served with no call and no stack
 * frame. */
void vb_match_on_eager(struct vb_peer *peer, const struct vb_packet *packet)
{
    struct vb_worker *worker = peer->worker;
    struct vb_transfer *oldest = transfer_of(vb_queue_oldest(&worker->matching.posted));
    size_t length = packet->length;

    if (vb_unlikely(!oldest || !vb_header_equal(oldest->entry.key, packet->header) || oldest->entry.hashed ||
                    length > oldest->limit || oldest->absorb ||
                    !vb_buffer_is_cpu_copyable(&oldest->buffer))) {
        match_eager(peer, packet);
        return;
    }
    vb_list_pop(&worker->matching.posted.entries);
    oldest->state = VB_TRANSFER_MOVING;
    oldest->completion.bytes = oldest->length = length;
    note_match(worker, oldest, packet->header);
    if (vb_unlikely(length > VB_SHORT_COPY_MAX)) {
        copy_and_complete(oldest, packet->payload, length);
        return;
    }
    vb_copy_short(vb_transfer_address(oldest), packet->payload, length);
    vb_complete(&oldest->completion);
}

void vb_match_on_envelope(struct vb_peer *peer, const struct vb_packet *packet)
{
    struct vb_transfer *transfer = match(peer, packet);

    if (transfer)
        vb_transfer_begin_receive(transfer, peer, packet);
}

struct vb_transfer *vb_match_arrival(struct vb_peer *peer, const struct vb_packet *envelope)
{
    return match(peer, envelope);
}

static void receive_unexpected(struct vb_transfer *transfer, struct vb_unexpected *message)
{
    struct vb_worker *worker = message->peer->worker;

    if (vb_unlikely(worker->on_unexpected_match))
        worker->on_unexpected_match(message, transfer);
    transfer->traffic_class = VB_TRAFFIC_P2P;
    transfer->state = VB_TRANSFER_MOVING;
    transfer->entry.key = message->entry.key;
    note_match(worker, transfer, transfer->entry.key);
    vb_unexpected_deliver(message, transfer);
}

void vb_receive_taken(struct vb_transfer *transfer, struct vb_unexpected *message)
{
    struct vb_worker *worker = message->peer->worker;

    if (message->is_withdrawn) {
        vb_status error = vb_context_error(worker, message->entry.key.context, VB_TRAFFIC_P2P);

        vb_unexpected_free(message);
        vb_complete_with_error(&transfer->completion, error);
        return;
    }
    if (message->is_rts)
        vb_queue_remove(&worker->matching.taken, &vb_unexpected_rts(message)->entry);
    receive_unexpected(transfer, message);
}

VB_INLINE void post(struct vb_worker *worker, struct vb_transfer *transfer, struct vb_header pattern)
{
    if (vb_unlikely(vb_pattern_form(pattern) != VB_FORM_EXACT))
        worker->matching.posted_wildcards++;
    vb_match_post(worker, transfer, pattern);
}

VB_NOINLINE static void search_or_post(struct vb_worker *worker, struct vb_transfer *transfer,
                                       struct vb_header pattern)
{
    struct vb_unexpected *message = vb_match_probe(worker, pattern);

    if (message) {
        vb_match_remove(message);
        receive_unexpected(transfer, message);
    } else {
        post(worker, transfer, pattern);
    }
}

/* A message that has come from a rank before its death can still be received, but not after a revocation. */
VB_NOINLINE static void receive_after_failure(struct vb_worker *worker, struct vb_transfer *transfer,
                                              struct vb_header pattern)
{
    if (!vb_worker_closure_of(worker, pattern.context) ||
        (!vb_context_error(worker, pattern.context, VB_TRAFFIC_P2P) && vb_match_probe(worker, pattern))) {
        search_or_post(worker, transfer, pattern);
        return;
    }
    post(worker, transfer, pattern);
    vb_p2p_review_receive(worker, transfer);
}

void vb_receive(struct vb_worker *worker, struct vb_transfer *transfer, struct vb_header pattern)
{
    vb_assert(vb_lock_is_held(&worker->lock));
    if (vb_worker_has_closures(worker))
        receive_after_failure(worker, transfer, pattern);
    else if (vb_match_has_unexpected(worker))
        search_or_post(worker, transfer, pattern);
    else
        post(worker, transfer, pattern);
}
