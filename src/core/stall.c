/* Puts the posted receives, the waiting sends and the unmatched messages into words. */
#include "core/stall.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/context_view.h"
#include "core/p2p/match.h"
#include "core/p2p/rendezvous.h"
#include "pmi/pmi.h"

enum { LINES_MAX = 8, LINE_MAX_LENGTH = 256, RANKS_MAX = 256 };

struct lines {
    char text[(LINES_MAX + 1) * LINE_MAX_LENGTH];
    size_t count;
};

struct report {
    struct lines awaited, unmatched;
    uint32_t ranks[RANKS_MAX];
    size_t rank_count;
};

/* Leaves out a line that is there already. */
VB_PRINTF(2, 3) static void add_line(struct lines *lines, const char *format, ...)
{
    char line[LINE_MAX_LENGTH];
    size_t used = strlen(lines->text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line - 1, format, arguments);
    va_end(arguments);
    if (lines->count > LINES_MAX || strstr(lines->text, line))
        return;
    snprintf(lines->text + used, sizeof lines->text - used, "%s\n",
             lines->count++ < LINES_MAX ? line : "and more");
}

static void add_rank(struct report *report, uint32_t index)
{
    for (size_t i = 0; i < report->rank_count; i++)
        if (report->ranks[i] == index)
            return;
    if (index < vb_runtime.job.size && report->rank_count < RANKS_MAX)
        report->ranks[report->rank_count++] = index;
}

static void add_receive(struct report *report, struct vb_header pattern)
{
    struct vb_context_view view = vb_context_view_of(pattern.context);
    int source = vb_envelope_source(pattern), tag = vb_envelope_tag(pattern);
    char from[32] = "any rank", with[32] = "any tag";

    if (source != MPI_ANY_SOURCE)
        snprintf(from, sizeof from, "rank %d", source);
    if (tag != MPI_ANY_TAG)
        snprintf(with, sizeof with, "tag %d", tag);
    add_line(&report->awaited, "a message from %s with %s on %s", from, with, view.name);
    if (view.peers && source >= 0 && source < view.peers->size)
        add_rank(report, vb_group_member(view.peers, source));
}

static void add_collective(struct report *report, const struct vb_peer *peer, uint64_t context)
{
    add_line(&report->awaited, "other ranks to take part in a collective on %s",
             vb_context_view_of(context).name);
    if (peer)
        add_rank(report, peer->index);
}

static void add_rendezvous(struct report *report, const struct vb_transfer *transfer)
{
    struct vb_header key = transfer->entry.key;
    struct vb_context_view view = vb_context_view_of(key.context);
    uint32_t index = transfer->peer->index;
    int rank = view.peers ? vb_group_rank_of(view.peers, index) : (int)index;

    if (transfer->traffic_class == VB_TRAFFIC_COLL) {
        add_collective(report, transfer->peer, key.context);
        return;
    }
    add_line(&report->awaited, "rank %d to %s %zu bytes with tag %d on %s", rank,
             transfer->state == VB_TRANSFER_RTS_SENT ? "receive" : "finish moving", transfer->length,
             vb_envelope_tag(key), view.name);
    add_rank(report, index);
}

static void add_peer(struct report *report, const struct vb_peer *peer)
{
    const struct vb_entry *posted = vb_queue_oldest(&peer->queues->coll_posted);
    const struct vb_entry *unexpected = vb_queue_oldest(&peer->queues->coll_unexpected);
    const struct vb_link *link = peer->queues->pending.first;

    for (size_t i = 0; link && i < RANKS_MAX; link = link->next, i++) {
        const struct vb_transfer *transfer = vb_rendezvous_transfer_of((const struct vb_pending *)link);
        if (transfer)
            add_rendezvous(report, transfer);
    }
    if (posted)
        add_collective(report, peer, posted->key.context);
    if (unexpected)
        add_line(&report->unmatched, "data for a collective on %s",
                 vb_context_view_of(unexpected->key.context).name);
    if (!peer->is_connected && !peer->is_released) {
        add_line(&report->awaited, "the address of rank %u of the job, which may not have called MPI_Init",
                 peer->index);
        add_rank(report, peer->index);
    } else if (peer->backlogged || peer->queues->partial_receive) {
        add_line(&report->awaited, "rank %u of the job to call MPI, so that messages can move",
                 vb_peer_process(peer->index).rank);
        add_rank(report, peer->index);
    }
}

static void add_unexpected(struct report *report, const struct vb_unexpected *message)
{
    struct vb_header envelope = message->entry.key;

    add_line(&report->unmatched, "%zu bytes from rank %d with tag %d on %s", vb_unexpected_length(message),
             vb_envelope_source(envelope), vb_envelope_tag(envelope),
             vb_context_view_of(envelope.context).name);
}

VB_COLD VB_NOINLINE static void report_stall(const struct vb_worker *worker, unsigned seconds)
{
    static struct report report;
    const struct vb_matching *matching = &worker->matching;
    const struct vb_link *link = matching->posted.entries.first;

    report = (struct report){0};
    for (size_t i = 0; link && i < RANKS_MAX; link = link->next, i++)
        add_receive(&report, ((const struct vb_entry *)link)->key);
    for (link = matching->probing.entries.first; link; link = link->next)
        add_receive(&report, ((const struct vb_entry *)link)->key);
    for (link = worker->wait_records.first; link; link = link->next)
        add_collective(&report, ((const struct vb_wait_record *)link)->peer,
                       ((const struct vb_wait_record *)link)->key.context);
    for (uint32_t i = 0; i < worker->peer_count; i++)
        if (worker->peers[i])
            add_peer(&report, worker->peers[i]);
    link = matching->unexpected.entries.first;
    for (size_t i = 0; link && i < RANKS_MAX; link = link->next, i++)
        add_unexpected(&report, (const struct vb_unexpected *)link);
    vb_pmi_report_stall(&(struct vb_stall){
        .call = vb_caller.call,
        .awaited = report.awaited.count ? report.awaited.text : NULL,
        .unmatched = report.unmatched.count ? report.unmatched.text : NULL,
        .ranks = report.ranks,
        .rank_count = report.rank_count,
        .seconds = seconds,
    });
}

void vb_stall_check(struct vb_worker *worker, unsigned seconds, bool overdue)
{
    /* An answer, and a report that nobody has asked for, may go to different places. */
    int reports = vb_pmi_report_wanted() + overdue;

    if (!reports)
        return;
    struct vb_lock *nested = vb_lock_nest();
    while (reports-- > 0)
        report_stall(worker, seconds);
    vb_lock_unnest(nested);
}

static bool may_match(const struct vb_queue *receives, const struct vb_peer *peer)
{
    const struct vb_link *link = receives->entries.first;

    for (size_t i = 0; link && i < RANKS_MAX; link = link->next, i++) {
        struct vb_header pattern = ((const struct vb_entry *)link)->key;
        int source = vb_envelope_source(pattern);

        if (source == MPI_ANY_SOURCE || vb_context_has_peer_at(peer, pattern.context, source))
            return true;
    }
    return link;
}

/* Nothing but a probe would tell of the death of another job. */
bool vb_stall_may_await(const struct vb_peer *peer)
{
    const struct vb_worker *worker = peer->worker;

    if (peer->index >= worker->job->size || peer->queues->pending.first || peer->backlogged ||
        peer->queues->partial_receive || vb_queue_oldest(&peer->queues->coll_posted))
        return true;
    for (const struct vb_link *link = worker->wait_records.first; link; link = link->next) {
        const struct vb_peer *awaited = ((const struct vb_wait_record *)link)->peer;

        if (!awaited || awaited == peer)
            return true;
    }
    return may_match(&worker->matching.posted, peer) || may_match(&worker->matching.probing, peer);
}
