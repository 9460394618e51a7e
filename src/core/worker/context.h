/* Context ids, which keep the messages of communicators apart, and the registry of their variants. */
#pragma once

#include "transport/transport.h"

/* A context id is a multiple of VB_CONTEXT_VARIANTS. Its owner adds one of these for each kind of traffic
 * whose keys could otherwise equal those of another kind. */
enum vb_context_variant {
    VB_CONTEXT_PLAIN,      /* point-to-point messages, and collectives */
    VB_CONTEXT_PERSISTENT, /* persistent collectives */
    VB_CONTEXT_ONE_SIDE,   /* collectives within one group of an intercommunicator; 3 for persistent ones */
    VB_CONTEXT_PARTITIONED = VB_CONTEXT_ONE_SIDE + VB_CONTEXT_PERSISTENT + 1,
    VB_CONTEXT_CONSTRUCTION, /* the messages that make a new communicator */
    VB_CONTEXT_AGREEMENT,    /* a new communicator's ranks agreeing that all have made it */
    /* Constructors that only some members call, and that therefore work after others have died. By itself it
     * serves those that have no communicator. */
    VB_CONTEXT_SUBGROUP,
    VB_CONTEXT_VARIANTS
};

static inline uint64_t vb_context_without_variant(uint64_t context)
{
    return context / VB_CONTEXT_VARIANTS * VB_CONTEXT_VARIANTS;
}

/* The bits above the variant are the index of the worker that carries a communicator's own traffic. They are
 * 0 in a minted id. */
enum { VB_CONTEXT_STRIDE = VB_CONTEXT_VARIANTS * VB_WORKERS_MAX };

static inline uint64_t vb_context_with_worker(uint64_t minted, unsigned index)
{
    return minted + (uint64_t)index * VB_CONTEXT_VARIANTS;
}

static inline unsigned vb_context_worker(uint64_t context)
{
    return context / VB_CONTEXT_VARIANTS % VB_WORKERS_MAX;
}

/* Ids that all processes of a job know without being told. */
enum vb_fixed_context { VB_CONTEXT_WORLD, VB_CONTEXT_SELF, VB_CONTEXT_REPORTS, VB_CONTEXT_FIXED_COUNT };

/* The id that a process mints as its `count`th: the job's id, plus the rank and the count in fields of their
 * own. Within a job no two are equal. Ids of two jobs coincide as rarely as two random 64-bit numbers do. */
static inline uint64_t vb_context_of(struct vb_process process, uint64_t count)
{
    enum { RANK_SHIFT = 40 };
    uint64_t origin = process.job / VB_CONTEXT_STRIDE * VB_CONTEXT_STRIDE;
    uint64_t counts = (UINT64_C(1) << RANK_SHIFT) / VB_CONTEXT_STRIDE;

    /* A count that outgrows its field would run into the next rank's ids, so it starts again from an origin
     * as unrelated as another job's. */
    origin += count / counts * 0xbf58476d1ce4e5b9 * VB_CONTEXT_STRIDE;
    return origin + ((uint64_t)process.rank << RANK_SHIFT) + count % counts * VB_CONTEXT_STRIDE;
}
