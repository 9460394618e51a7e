/* A member receives the id from its parent, then sends it to each child in turn, the farthest first. If its
 * parent has died it sends 0, since the death of a member does not close the context of a subgroup. */
#include "mpi/communicator/context_bcast.h"

#include "base/assert.h"
#include "core/worker/failure.h"
#include "core/workers.h"
#include "mpi/object/errors.h"

static struct vb_context_bcast *bcast_of(struct vb_completion *completion)
{
    return vb_container_of(completion, struct vb_context_bcast, transfer.completion);
}

static void send_to_children(struct vb_completion *last)
{
    struct vb_context_bcast *bcast = bcast_of(last);
    vb_status *error = &bcast->completion->error;
    uint64_t *context = bcast->context;

    if (!*error)
        *error = last->error ? last->error : *context ? VB_OK : VB_ERR_PEER_FAILED;
    while ((!*error || *error == VB_ERR_PEER_FAILED) && bcast->distance) {
        unsigned child = bcast->position + bcast->distance;
        bcast->distance /= 2;
        if (child >= bcast->size)
            continue;
        struct vb_peer *peer = vb_member_peer(bcast->members, child);
        if (vb_coll_message_try_send(peer, bcast->key, context, sizeof *context))
            continue;
        vb_transfer_init(&bcast->transfer, vb_bytes(context, sizeof *context), send_to_children);
        vb_coll_message_send(&bcast->transfer, peer, bcast->key);
        return;
    }
    vb_complete(bcast->completion);
}

void vb_context_bcast_start(struct vb_context_bcast *bcast)
{
    unsigned position = bcast->position = vb_members_own_position(bcast->members);
    vb_status error = vb_context_error(vb_default_worker(), bcast->key.context, VB_TRAFFIC_COLL);

    bcast->size = vb_members_count(bcast->members);
    *bcast->context = 0;
    vb_transfer_init(&bcast->transfer, vb_bytes(bcast->context, sizeof(uint64_t)), send_to_children);
    vb_assert(position < bcast->size);
    if (vb_unlikely(error)) {
        vb_complete_with_error(bcast->completion, error);
    } else if (position == 0) {
        *bcast->context = vb_context_mint_with_worker();
        bcast->distance = 1U << (31 - __builtin_clz(bcast->size));
        send_to_children(&bcast->transfer.completion);
    } else {
        unsigned to_parent = position & -position;

        bcast->distance = to_parent / 2;
        vb_coll_message_receive(&bcast->transfer, vb_member_peer(bcast->members, position - to_parent),
                                bcast->key);
    }
}

vb_status vb_context_bcast_blocking(struct vb_group *group, struct vb_header key, uint64_t *context)
{
    struct vb_completion completion = {0};
    struct vb_context_bcast bcast = {{group, NULL}, key, context, .completion = &completion};

    vb_context_bcast_start(&bcast);
    vb_status status = vb_wait(vb_default_worker(), &completion);
    return status ? vb_fail(status, "the broadcast of a new context id ended with %s", vb_error_name(status))
                  : VB_OK;
}
