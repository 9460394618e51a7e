/* Holds the look-up of communicators by context id. */
#include "core/context_view.h"

static bool (*find_context)(uint64_t context, struct vb_context_view *view);

void vb_context_set_finder(bool (*find)(uint64_t context, struct vb_context_view *view))
{
    find_context = find;
}

struct vb_context_view vb_context_view_of(uint64_t context)
{
    struct vb_context_view view;

    if (find_context && find_context(vb_context_without_variant(context), &view))
        return view;
    return (struct vb_context_view){.name = "a communicator that is not known here"};
}

bool vb_context_has_peer_at(const struct vb_peer *peer, uint64_t context, int rank)
{
    struct vb_lock *nested = vb_lock_nest();
    const struct vb_group *peers = vb_context_view_of(context).peers;
    bool is_there = peers && rank < peers->size && vb_group_member(peers, rank) == peer->index;

    vb_lock_unnest(nested);
    return is_there;
}
