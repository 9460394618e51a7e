/* The steps of the agreement. tests/unit/coll/consensus.c runs them in every order, for small teams. */
#include "coll/consensus.h"

#include <stdlib.h>

#include "base/message.h"

void vb_consensus_combine(struct vb_consensus_value *into, const struct vb_consensus_value *other)
{
    for (int side = 0; side < 2; side++) {
        into->flags[side] &= other->flags[side];
        into->dead[side] = (uint32_t)vb_max(into->dead[side], other->dead[side]);
        into->acknowledged[side] = (uint32_t)vb_min(into->acknowledged[side], other->acknowledged[side]);
    }
    into->oldest_open = vb_min(into->oldest_open, other->oldest_open);
    into->context = vb_max(into->context, other->context);
    into->is_revoked |= other->is_revoked;
}

static bool is_dead(const struct vb_consensus *consensus, uint32_t position)
{
    return consensus->ops->is_dead(consensus, position);
}

static struct vb_consensus_contact *contact_at(struct vb_consensus *consensus, uint32_t position)
{
    for (uint32_t i = 0; i < consensus->contact_count; i++)
        if (consensus->contacts[i].position == position)
            return &consensus->contacts[i];
    consensus->contacts =
        reallocarray(consensus->contacts, consensus->contact_count + 1, sizeof *consensus->contacts);
    if (!consensus->contacts)
        vb_fatal("out of memory for an agreement");
    consensus->contacts[consensus->contact_count] = (struct vb_consensus_contact){.position = position};
    return &consensus->contacts[consensus->contact_count++];
}

static void decide(struct vb_consensus *consensus)
{
    consensus->is_decided = true;
    for (uint32_t i = 0; i < consensus->contact_count; i++) {
        const struct vb_consensus_contact *contact = &consensus->contacts[i];

        if (contact->awaits_decision && !is_dead(consensus, contact->position))
            consensus->ops->send(consensus, contact->position, VB_CONSENSUS_DECISION);
    }
    free(consensus->contacts);
    consensus->contacts = NULL;
    consensus->contact_count = 0;
}

/* Once this process knows that a sender is dead, it may have told a new root that it has no decision. So it
 * must not take one that was still on its way from that sender. */
bool vb_consensus_receive(struct vb_consensus *consensus, uint32_t sender, enum vb_consensus_message message,
                          const struct vb_consensus_value *value)
{
    if (consensus->is_decided)
        return message != VB_CONSENSUS_DECISION;
    if (message == VB_CONSENSUS_DECISION) {
        if (!is_dead(consensus, sender)) {
            consensus->value = *value;
            decide(consensus);
        }
        return false;
    }
    struct vb_consensus_contact *contact = contact_at(consensus, sender);

    contact->awaits_decision = true;
    if (message == VB_CONSENSUS_CONTRIBUTION) {
        contact->has_contributed = true;
        vb_consensus_combine(&consensus->value, value);
    }
    return false;
}

static uint32_t original_parent(const struct vb_consensus *consensus, uint32_t position)
{
    return (position - 1) / consensus->radix;
}

/* The root is its own. */
static uint32_t live_parent(const struct vb_consensus *consensus)
{
    uint32_t position = consensus->position;

    while (position > 0)
        if (!is_dead(consensus, position = original_parent(consensus, position)))
            return position;
    while (position < consensus->position && is_dead(consensus, position))
        position++;
    return position;
}

static bool has_heard_from(struct vb_consensus *consensus, uint32_t child)
{
    struct vb_consensus_contact *contact = contact_at(consensus, child);

    if (!contact->has_contributed && !contact->was_queried &&
        original_parent(consensus, child) != consensus->position) {
        contact->was_queried = true;
        consensus->ops->send(consensus, child, VB_CONSENSUS_QUERY);
    }
    return contact->has_contributed;
}

/* Whether the topmost live processes of a subtree, this one aside, have all contributed. Queries those that
 * are adopted. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree */
static bool has_heard_from_subtree(struct vb_consensus *consensus, uint32_t top)
{
    uint64_t first = (uint64_t)top * consensus->radix + 1;
    bool all = true;

    if (top != consensus->position && !is_dead(consensus, top))
        return has_heard_from(consensus, top);
    for (uint64_t child = first; child < vb_min(first + consensus->radix, consensus->size); child++)
        all &= has_heard_from_subtree(consensus, (uint32_t)child);
    return all;
}

void vb_consensus_advance(struct vb_consensus *consensus)
{
    if (consensus->is_decided)
        return;
    uint32_t parent = live_parent(consensus);
    bool is_root = parent == consensus->position;

    if ((consensus->has_contributed && consensus->parent == parent) ||
        !has_heard_from_subtree(consensus, is_root ? 0 : consensus->position))
        return;
    if (is_root) {
        decide(consensus);
        return;
    }
    consensus->has_contributed = true;
    consensus->parent = parent;
    consensus->ops->send(consensus, parent, VB_CONSENSUS_CONTRIBUTION);
}
