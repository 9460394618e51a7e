/* The counts of sizes and of traffic, which the profile adds to in every call that moves data. */
#pragma once

#include "core/runtime.h"
#include "mpi/instrument/records.h"

/* The traffic matrix is between blocks of 2 to the power of this many ranks, so that its size is bounded. */
static inline unsigned vb_traffic_shift(void)
{
    uint32_t excess = (vb_runtime.job.size - 1) / VB_TRAFFIC_BLOCKS;

    return excess ? 32 - (unsigned)__builtin_clz(excess) : 0;
}

VB_INLINE void vb_volume_add(struct vb_volume *volume, size_t bytes)
{
    volume->count++;
    volume->bytes += bytes;
}

VB_INLINE void vb_profile_count_size(enum vb_size_kind kind, size_t bytes)
{
    vb_volume_add(&vb_caller.records->sizes[kind][bytes ? 64 - __builtin_clzll(bytes) : 0], bytes);
}

/* `rank` is negative for a process of another job. */
VB_INLINE void vb_profile_count_message(enum vb_size_kind kind, int rank, size_t bytes)
{
    vb_profile_count_size(kind, bytes);
    if (vb_likely(rank >= 0))
        vb_volume_add(&vb_caller.records->traffic[rank >> vb_traffic_shift()], bytes);
}
