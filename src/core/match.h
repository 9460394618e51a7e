/* Tag matching: pairs point-to-point messages with receives, in the standard's order and in constant time. */
#pragma once

#include "core/transfer.h"

/* What a message carries, or the pattern of a receive, where `source` and `tag` may be MPI's wildcards.
 * `source` is the sender's rank in its own group. Send with vb_send on VB_LANE_TAGGED. */
static inline struct vb_header vb_envelope(uint64_t context, int source, int tag)
{
    return (struct vb_header){context, (uint64_t)(uint32_t)source << 32 | (uint32_t)tag};
}

static inline int vb_envelope_source(struct vb_header envelope)
{
    return (int)(uint32_t)(envelope.label >> 32);
}

static inline int vb_envelope_tag(struct vb_header envelope)
{
    return (int)(uint32_t)envelope.label;
}

/* Starts a receive, which may be done on return. */
void vb_receive(struct vb_transfer *transfer, struct vb_header pattern);
