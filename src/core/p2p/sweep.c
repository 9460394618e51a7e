/* A completion's callback may start or cancel other transfers. So a sweep first takes all that it will end
 * out of their queues, and only then completes them. */
#include "core/p2p/sweep.h"

#include "core/p2p/match.h"
#include "core/p2p/rendezvous.h"
#include "core/p2p/running.h"

static struct vb_transfer *transfer_of(struct vb_link *link)
{
    return vb_container_of(link, struct vb_transfer, entry.link);
}

/* For a transfer that is in no queue. */
static void add_to_end(struct vb_list *ending, struct vb_transfer *transfer, vb_status error)
{
    transfer->state = VB_TRANSFER_MOVING;
    transfer->completion.done = false;
    transfer->completion.error = error;
    vb_list_append(ending, &transfer->entry.link);
}

static unsigned complete_all(struct vb_list *ending)
{
    unsigned count = 0;

    for (struct vb_link *link; (link = vb_list_pop(ending)); count++)
        vb_complete(&transfer_of(link)->completion);
    return count;
}

/* Which of the transfers with one peer are to end. It gives their error, and VB_OK for the others. */
struct selection {
    vb_status (*error_of)(const struct selection *, struct vb_header key, enum vb_traffic_class class);
    struct vb_peer *peer;
    struct vb_header collective;
};

static vb_status error_of_failed_peer(const struct selection *selection, struct vb_header key,
                                      enum vb_traffic_class class)
{
    vb_status error = vb_context_error(selection->peer->worker, key.context, class);

    return error ? error : selection->peer->error;
}

/* A collective that is exempt asks its peers in the first sweep. What it starts later asks for itself. */
static vb_status error_of_closure(const struct selection *selection, struct vb_header key,
                                  enum vb_traffic_class class)
{
    struct vb_worker *worker = selection->peer->worker;
    const struct vb_running_collective *exempt =
        class == VB_TRAFFIC_COLL ? vb_exempt_collective(worker, key) : NULL;

    if (exempt && exempt->questions == VB_ASKING)
        vb_running_ask(selection->peer, key);
    return exempt ? VB_OK : vb_context_error(worker, key.context, class);
}

static vb_status error_of_stopped_peer(const struct selection *selection, struct vb_header key,
                                       enum vb_traffic_class class)
{
    return class == VB_TRAFFIC_COLL && vb_is_same_collective(key, selection->collective)
               ? vb_context_error(selection->peer->worker, key.context, class)
               : VB_OK;
}

static void take_coll_receives(const struct selection *selection, struct vb_list *ending)
{
    struct vb_queue *posted = &selection->peer->queues->coll_posted;

    vb_list_for_each (link, &posted->entries) {
        struct vb_transfer *transfer = transfer_of(link);
        vb_status error = selection->error_of(selection, transfer->entry.key, VB_TRAFFIC_COLL);

        if (error) {
            vb_queue_remove(posted, &transfer->entry);
            add_to_end(ending, transfer, error);
        }
    }
}

unsigned vb_p2p_fail_receives(struct vb_peer *peer)
{
    struct vb_list ending = {0};

    if (peer->queues->partial_receive)
        add_to_end(&ending, peer->queues->partial_receive, peer->error);
    peer->queues->partial_receive = NULL;
    take_coll_receives(&(struct selection){error_of_failed_peer, .peer = peer}, &ending);
    return complete_all(&ending);
}

vb_status vb_pattern_error(struct vb_worker *worker, struct vb_header pattern)
{
    const struct vb_closure *closure =
        vb_worker_has_closures(worker) ? vb_worker_closure_of(worker, pattern.context) : NULL;

    if (!closure)
        return VB_OK;
    return closure->is_total
               ? closure->error
               : worker->hooks->source_error(worker, pattern.context, vb_envelope_source(pattern));
}

/* Returns whether it has interrupted the receive. Nobody waits for one that has a callback: it is abandoned.
 */
static bool review(struct vb_worker *worker, struct vb_transfer *transfer, struct vb_list *ending)
{
    struct vb_completion *completion = &transfer->completion;
    vb_status error = vb_pattern_error(worker, transfer->entry.key);
    bool was_done = completion->done;

    vb_resume_if_interrupted(completion);
    if (error == VB_ERR_PEER_FAILED_PENDING && transfer->is_blocking)
        error = VB_ERR_PEER_FAILED;
    if (error == VB_ERR_PEER_FAILED_PENDING && !completion->on_done) {
        completion->error = error;
        completion->done = true;
    } else if (error && error != VB_ERR_PEER_FAILED_PENDING) {
        vb_match_withdraw(worker, transfer);
        completion->source = vb_envelope_source(transfer->entry.key);
        completion->tag = vb_envelope_tag(transfer->entry.key);
        add_to_end(ending, transfer, error);
    }
    return completion->done && !was_done;
}

void vb_p2p_review_receive(struct vb_worker *worker, struct vb_transfer *transfer)
{
    struct vb_list ending = {0};

    review(worker, transfer, &ending);
    complete_all(&ending);
}

static vb_status send_error(const struct selection *selection, const struct vb_transfer *transfer)
{
    return selection->error_of(selection, transfer->entry.key, transfer->traffic_class);
}

/* The receiver of an RTS may be reading the buffer already, so such a send ends only with its answer. */
static void take_sends(const struct selection *selection, struct vb_list *ending)
{
    const struct vb_peer_queues *queues = selection->peer->queues;
    vb_status error;

    vb_list_for_each (link, &queues->backlog) {
        struct vb_transfer *transfer = vb_queued_send_of((struct vb_outgoing *)link);

        if (transfer && (error = send_error(selection, transfer))) {
            vb_queued_send_withdraw(transfer);
            add_to_end(ending, transfer, error);
        }
    }
    vb_list_for_each (link, &queues->pending) {
        const struct vb_transfer *transfer = vb_rendezvous_transfer_of((struct vb_pending *)link);

        if (transfer && vb_rendezvous_awaits_match(transfer->rendezvous) && send_error(selection, transfer))
            vb_rendezvous_withdraw(transfer->rendezvous);
    }
}

static void mark_wait_record(const struct selection *selection, struct vb_wait_record *record)
{
    if (!record->must_end && selection->error_of(selection, record->key, VB_TRAFFIC_COLL)) {
        record->must_end = true;
        selection->peer->worker->failures.count++;
    }
}

void vb_p2p_on_has_stopped(struct vb_peer *peer, const struct vb_packet *packet)
{
    struct selection selection = {error_of_stopped_peer, peer, packet->header};
    struct vb_list ending = {0};

    take_coll_receives(&selection, &ending);
    take_sends(&selection, &ending);
    vb_list_for_each (link, &peer->worker->wait_records)
        if (((struct vb_wait_record *)link)->peer == peer)
            mark_wait_record(&selection, (struct vb_wait_record *)link);
    complete_all(&ending);
}

/* Whether a message that no receive will ever want can be freed now. A live sender takes back its own RTS. */
static bool may_drop(const struct vb_unexpected *message)
{
    struct vb_peer *peer = message->peer;

    if (message != peer->queues->partial_unexpected)
        return peer->error || !message->is_rts;
    if (peer->error)
        peer->queues->partial_unexpected = NULL;
    else
        peer->worker->failures.needs_sweep = true;
    return peer->error;
}

static void drop_coll_messages(struct vb_peer *peer)
{
    vb_list_for_each (link, &peer->queues->coll_unexpected.entries) {
        struct vb_unexpected *message = (struct vb_unexpected *)link;

        if (vb_message_error(peer->worker, message->entry.key, VB_TRAFFIC_COLL) && may_drop(message)) {
            vb_queue_remove(&peer->queues->coll_unexpected, &message->entry);
            vb_unexpected_free(message);
        }
    }
}

/* Unexpected messages that stayed would keep every later receive off the short path. */
static void drop_messages(struct vb_worker *worker)
{
    vb_list_for_each (link, &worker->matching.unexpected.entries) {
        struct vb_unexpected *message = (struct vb_unexpected *)link;

        if (vb_context_error(worker, message->entry.key.context, VB_TRAFFIC_P2P) && may_drop(message)) {
            vb_match_remove(message);
            vb_unexpected_free(message);
        }
    }
}

/* This comes first, because another thread may close a context in the middle of a sweep. That causes another.
 */
static void choose_who_asks(struct vb_worker *worker)
{
    vb_list_for_each (link, &worker->failures.running) {
        struct vb_running_collective *running = (struct vb_running_collective *)link;

        if (vb_worker_closure_of(worker, running->key.context))
            running->questions = running->questions == VB_NOT_ASKED ? VB_ASKING : VB_HAS_ASKED;
    }
}

unsigned vb_p2p_sweep(struct vb_worker *worker)
{
    struct vb_list ending = {0};
    unsigned interrupted = 0;

    choose_who_asks(worker);
    vb_list_for_each (link, &worker->matching.posted.entries)
        interrupted += review(worker, transfer_of(link), &ending);
    vb_list_for_each (link, &worker->all_queues) {
        struct selection selection = {error_of_closure,
                                      .peer = vb_container_of(link, struct vb_peer_queues, link)->peer};

        take_coll_receives(&selection, &ending);
        take_sends(&selection, &ending);
        drop_coll_messages(selection.peer);
    }
    vb_list_for_each (link, &worker->wait_records) {
        struct vb_wait_record *record = (struct vb_wait_record *)link;

        if (record->peer)
            mark_wait_record(&(struct selection){error_of_closure, .peer = record->peer}, record);
    }
    drop_messages(worker);
    return interrupted + complete_all(&ending);
}
