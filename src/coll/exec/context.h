/* A context turns a plan's ranks, tags and locations into the peers, keys and addresses of one call. */
#pragma once

#include "base/copy.h"
#include "coll/plan/plan.h"
#include "core/group.h"
#include "core/worker/failure.h"
#include "op/operator.h"

/* Names a transfer. Collective messages match in order, so they need only the header. */
struct vb_step_key {
    struct vb_header header; /* the context id; then the collective's sequence number, and the step's tag */
    uint32_t start;          /* counts the starts of a persistent collective, from 1; otherwise 0 */
};

struct vb_coll_context {
    struct vb_worker *worker;
    struct vb_group *group, *remote;
    struct vb_step_key key; /* of the steps with tag 0 */
    char *const *starts;    /* by buffer id; meaningful for the buffers that are contiguous */
    vb_kernel *kernel;      /* NULL unless the call reduces with a predefined operator */
};

VB_INLINE struct vb_peer *vb_coll_context_peer(const struct vb_coll_context *context, int rank)
{
    const struct vb_group *group = context->group;

    return vb_likely(rank < group->size)
               ? vb_group_peer_on(context->worker, group, rank)
               : vb_group_peer_on(context->worker, context->remote, rank - group->size);
}

/* Not VB_OK once the team has lost a member or has been revoked. */
VB_INLINE vb_status vb_coll_context_error(const struct vb_coll_context *context)
{
    return vb_context_error(context->worker, context->key.header.context, VB_TRAFFIC_COLL);
}

VB_INLINE struct vb_step_key vb_coll_context_key(const struct vb_coll_context *context,
                                                 const struct vb_step *step)
{
    struct vb_step_key key = context->key;

    key.header.label += step->tag;
    return key;
}

VB_INLINE char *vb_coll_context_address(const struct vb_coll_context *context, struct vb_location location)
{
    return (char *)((uintptr_t)context->starts[location.buffer_id] + location.offset);
}

/* Carries out a receive or a combine on contiguous buffers, given all its data. */
VB_INLINE void vb_coll_context_deliver(const struct vb_coll_context *context, const struct vb_step *step,
                                       const void *data)
{
    char *to = vb_coll_context_address(context, step->to);

    if (step->action == VB_STEP_RECEIVE) {
        vb_copy(to, data, step->length);
        return;
    }
    const char *own = vb_coll_context_address(context, step->from);
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): only a call with an operator has combines */
    context->kernel(to, step->received_first ? data : own, step->received_first ? own : data, step->length);
}
