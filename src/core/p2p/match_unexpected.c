/* The queue of unexpected messages, and the indexes by which wildcards and cancellations search it. */
#include "core/p2p/match.h"

static struct vb_header rts_key(const struct vb_peer *peer, uint64_t id)
{
    return (struct vb_header){peer->index, id};
}

void vb_match_add_unexpected(struct vb_unexpected *message, struct vb_header envelope)
{
    struct vb_matching *matching = &message->peer->worker->matching;

    vb_queue_append(&matching->unexpected, &message->entry, envelope);
    if (message->is_rts) {
        struct vb_unexpected_rts *kept = vb_unexpected_rts(message);
        vb_queue_append(&matching->cancellable, &kept->entry, rts_key(message->peer, kept->rts.id));
    }
}

void vb_match_remove(struct vb_unexpected *message)
{
    struct vb_matching *matching = &message->peer->worker->matching;

    vb_queue_remove(&matching->unexpected, &message->entry);
    for (struct vb_alias *alias = message->aliases; alias; alias = alias->next)
        vb_queue_remove(&matching->aliases[vb_pattern_form(alias->entry.key)], &alias->entry);
    if (message->is_rts)
        vb_queue_remove(&matching->cancellable, &vb_unexpected_rts(message)->entry);
}

void vb_match_take(struct vb_unexpected *message)
{
    vb_match_remove(message);
    message->is_withdrawn = false;
    if (message->is_rts) {
        struct vb_entry *entry = &vb_unexpected_rts(message)->entry;

        vb_queue_append(&message->peer->worker->matching.taken, entry, entry->key);
    }
}

bool vb_match_withdraw_taken(const struct vb_peer *peer, uint64_t id)
{
    struct vb_queue *taken = &peer->worker->matching.taken;
    struct vb_entry *entry = vb_queue_find(taken, rts_key(peer, id));

    if (entry) {
        vb_queue_remove(taken, entry);
        vb_container_of(entry, struct vb_unexpected, payload)->is_withdrawn = true;
    }
    return entry;
}

struct vb_unexpected *vb_match_find_rts(const struct vb_peer *peer, uint64_t id)
{
    struct vb_entry *entry = vb_queue_find(&peer->worker->matching.cancellable, rts_key(peer, id));

    return entry ? vb_container_of(entry, struct vb_unexpected, payload) : NULL;
}

/* The aliases of a form cover the oldest messages, with no gap. A search that finds none of them goes on
 * through the newer messages, and gives an alias to each one that it passes, so that no later search of that
 * form looks at it again. Without memory for aliases it is slow, but right. */
VB_NOINLINE static struct vb_unexpected *find_by_wildcard(struct vb_matching *matching,
                                                          struct vb_header pattern, unsigned form)
{
    struct vb_queue *aliases = &matching->aliases[form];
    const struct vb_alias *alias = (struct vb_alias *)vb_queue_find(aliases, pattern);
    const struct vb_alias *newest = (struct vb_alias *)aliases->entries.last;
    bool indexing = true;

    if (alias)
        return alias->message;
    for (struct vb_link *link = newest ? newest->message->entry.link.next
                                       : matching->unexpected.entries.first;
         link; link = link->next) {
        struct vb_unexpected *message = (struct vb_unexpected *)link;
        struct vb_header key = vb_pattern_of(message->entry.key, form);

        if (vb_header_equal(key, pattern))
            return message;
        struct vb_alias *added = indexing ? vb_unexpected_add_alias(message) : NULL;
        if (added)
            vb_queue_append(aliases, &added->entry, key);
        indexing = added;
    }
    return NULL;
}

struct vb_unexpected *vb_match_probe(struct vb_worker *worker, struct vb_header pattern)
{
    unsigned form = vb_pattern_form(pattern);

    if (form == VB_FORM_EXACT)
        return (struct vb_unexpected *)vb_queue_find(&worker->matching.unexpected, pattern);
    return vb_match_has_unexpected(worker) ? find_by_wildcard(&worker->matching, pattern, form) : NULL;
}
