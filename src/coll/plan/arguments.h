/* The arguments of a collective call, in the form that algorithms and their selection use. */
#pragma once

#include "coll/plan/collective.h"
#include "datatype/datatype.h"

/* Both ends are included. */
struct vb_size_range {
    size_t low, high;
};

static inline bool vb_size_range_holds(struct vb_size_range range, size_t value)
{
    return range.low <= value && value <= range.high;
}

/* A call is regular if all its blocks have one size and lie end to end. Its plan then depends only on these,
 * on the team and on the tuning. */
struct vb_coll_arguments {
    size_t bytes;        /* of one rank's block, or their mean; 0 if the ranks do not all know it */
    size_t element_size; /* data is divided at multiples of this; 1 except in a reduction */
    int root;            /* on an intercommunicator also MPI_ROOT or MPI_PROC_NULL */
    uint8_t collective;
    bool in_place; /* the input lies in the output */
    bool noncommutative;
    bool allows_short_blocks; /* a peer may send less than the receive block holds */
};

/* The additional arguments of an irregular call, whose blocks differ in size or layout. */
struct vb_coll_blocks {
    /* The sent ones, then the received ones. NULL if the call has none but its input and output, in which
     * its blocks lie end to end at `offsets`. */
    struct vb_buffer *buffers;
    int sent, received;
    const size_t *offsets;             /* running totals of the blocks' sizes, if all ranks know them */
    const int *destinations, *sources; /* of a neighbourhood collective's blocks */
    bool cartesian;
    const struct vb_neighbor_edge *edges; /* for node_aware; see coll/algorithms/neighbor.h */
    size_t edge_count;
};

/* Why a collective has failed at this rank. */
struct vb_coll_error {
    /* VB_OK if it has not failed. MPI_ERR_TRUNCATE or MPI_ERR_COUNT for a block of the wrong length. Any
     * other is the error of a transfer. */
    vb_status status;
    int peer;
    size_t sent, expected; /* they differ exactly if a block had the wrong length */
};

static inline struct vb_coll_error vb_length_mismatch(int peer, size_t sent, size_t expected)
{
    return (struct vb_coll_error){sent > expected ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT, peer, sent, expected};
}

static inline bool vb_coll_error_is_of_transfer(const struct vb_coll_error *error)
{
    return error->status != VB_OK && error->sent == error->expected;
}

static inline bool vb_collective_reduces(enum vb_collective collective)
{
    return collective >= VB_REDUCE && collective <= VB_EXSCAN;
}
