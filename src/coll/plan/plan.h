/* A plan is one rank's part in a collective: a list of steps, divided into rounds. A step names its operands
 * by buffer id and offset, never by address, so one plan serves any buffers. Offsets and lengths count bytes
 * of a buffer's packed form.
 *
 * A round lists its sends first. All its transfers are in flight at once, and the round ends when they have
 * all completed. Its other steps take effect in the order listed: a `deferred` one after all the round's
 * transfers, any other as early as possible. */
#pragma once

#include "base/compiler.h"

/* The buffers of a call. The ids from VB_BLOCKS on are its per-peer blocks: first the sent ones, then the
 * received ones. */
enum vb_buffer_id { VB_INPUT, VB_OUTPUT, VB_SCRATCH, VB_BLOCKS };

/* How a location inside a repeat changes from one iteration to the next. */
enum vb_addressing {
    VB_AT_FIXED_OFFSET,
    VB_AT_SEGMENT_OFFSET, /* the offset of the step's segment is added to the offset */
    VB_IN_SEGMENT_BUFFER, /* the index of the step's segment is added to the buffer id */
    /* Double buffering: the location has room for two segments, which swap roles in each iteration. */
    VB_IN_CURRENT_HALF,
    VB_IN_PREVIOUS_HALF,
};

struct vb_location {
    size_t offset;
    uint32_t buffer_id, addressing;
};

/* A division of `total` bytes into segments: at `offsets`, or every `chunk` bytes if that is NULL. No segment
 * is longer than `chunk`. */
struct vb_partition {
    size_t chunk, total;
    const size_t *offsets;
};

static inline size_t vb_partition_offset(const struct vb_partition *partition, int segment)
{
    return partition->offsets ? partition->offsets[segment]
                              : vb_min((size_t)segment * partition->chunk, partition->total);
}

/* A loop over the steps that follow, which keeps a long pipeline's plan short. Each of those steps works on
 * one segment of the partition, and moves `stride` segments on in each iteration. If that takes it outside
 * the partition, it wraps round if the repeat is `cyclic`, and otherwise does nothing. */
struct vb_repeat {
    struct vb_partition partition;
    int segment_count, iterations, stride;
    uint32_t body_length; /* in steps */
    bool cyclic;
};

enum vb_step_action {
    VB_STEP_SEND,    /* sends `from` */
    VB_STEP_RECEIVE, /* to = received */
    VB_STEP_COMBINE, /* to = from op received, or received op from */
    VB_STEP_REDUCE,  /* to = from op other */
    VB_STEP_COPY,    /* to = from */
    VB_STEP_PACK,    /* to = from, where `from` is a strided vector */
    VB_STEP_UNPACK,  /* to = from, where `to` is a strided vector */
    VB_STEP_CLEAR,   /* to = zeros, in scratch of bytes */
    VB_STEP_REPEAT,
    VB_STEP_NOTHING,
};

/* In bytes. */
struct vb_strided_vector {
    size_t block_length;
    ptrdiff_t stride;
};

/* Who may carry a transfer, in place of a collective message; see coll/exec/provider.h. Both ends of a
 * transfer name the same provider. */
enum vb_provider_id { VB_PROVIDER_NONE, VB_PROVIDER_SHM_BCAST, VB_PROVIDERS };

/* The longest transfer that the shm broadcast carries. */
enum { VB_SHM_BCAST_MAX = 32 * VB_KIB };

/* As a step's peer inside a repeat: the rank that equals the index of the step's segment. */
enum { VB_PEER_OF_SEGMENT = -1 };

struct vb_step {
    uint8_t action;
    bool ends_round, deferred;
    bool received_first; /* a combine's left operand is the one that it receives */
    uint8_t provider;    /* enum vb_provider_id */
    int8_t direction;    /* inside a repeat: 1 or -1, the way in which the segment moves */
    /* On the first of several adjacent sends of the same data, which their provider may carry as one: how
     * many they are. Otherwise 0. */
    uint16_t reader_count;
    int peer;          /* a rank; those of a remote group are numbered after the local ones */
    int segment;       /* inside a repeat: the one of the first iteration */
    bool may_be_short; /* a receive of one rank's block, which may be shorter than `length` */
    uint32_t tag;      /* transfers between two ranks that have the same tag match in order */
    size_t length;
    union {
        struct {
            struct vb_location to, from;
            union {
                struct vb_location other;
                struct vb_strided_vector vector;
            };
        };
        struct vb_repeat repeat;
    };
};

struct vb_plan {
    struct vb_step *steps;
    uint32_t count;
    uint32_t max_round_steps;
    size_t scratch; /* the size of VB_SCRATCH */
    bool has_repeats;
};

/* Multiplies every length and offset by `to` / `from`. They must all be multiples of `from`. */
void vb_plan_scale(struct vb_plan *plan, size_t from, size_t to);

/* A position in a plan. Zeroed, it is at the first step. */
struct vb_plan_cursor {
    uint32_t next;
    int iteration;
    const struct vb_step *repeat; /* the one that `next` is inside, or NULL */
};

static inline bool vb_plan_has_ended(const struct vb_plan_cursor *cursor, const struct vb_plan *plan)
{
    return cursor->next == plan->count;
}

const struct vb_step *vb_plan_next_in_repeat(struct vb_plan_cursor *cursor, const struct vb_plan *plan,
                                             struct vb_step *storage);

/* Takes the next step, with fixed offsets in all its locations. A step from inside a repeat is built in
 * `storage`; any other is returned in place. */
static inline const struct vb_step *vb_plan_next_step(struct vb_plan_cursor *cursor,
                                                      const struct vb_plan *plan, struct vb_step *storage)
{
    if (vb_unlikely(cursor->repeat || plan->steps[cursor->next].action == VB_STEP_REPEAT))
        return vb_plan_next_in_repeat(cursor, plan, storage);
    return &plan->steps[cursor->next++];
}

/* A step of a repeat, with the length, peer and locations that it has in one iteration. */
struct vb_step vb_step_in_iteration(const struct vb_step *step, const struct vb_repeat *repeat,
                                    int iteration);

static inline bool vb_step_is_transfer(const struct vb_step *step)
{
    return step->action <= VB_STEP_COMBINE;
}
