/* A call signature is the part of a collective call on which all ranks must agree. Signatures are compared
 * pairwise, as the operator of an allreduce. */
#pragma once

#include "coll/exec/execution.h"

struct vb_call_signature {
    uint64_t bytes, counts, tuning; /* `counts` and `tuning` are digests */
    int32_t root;                   /* as it was passed */
    int32_t rank;
    uint16_t op;
    uint8_t collective, mode, number, noncommutative;
    uint8_t side; /* of an intercommunicator */
    bool is_valid, has_size;
    char call[39];
};

/* The one predefined type that a rank's data has. The bytes of two such types move alike, so a difference is
 * not a mismatch, and is only reported. */
struct vb_rank_type {
    uint16_t handle; /* 0 if there is none to compare */
    uint16_t format;
    int32_t rank;
};

/* The result of comparing some ranks' signatures. After a mismatch it holds the two that differ. Otherwise it
 * holds one for each side of an intercommunicator, or only the first. */
struct vb_check_result {
    struct vb_call_signature signatures[2];
    bool is_mismatch;
    struct vb_rank_type types[2]; /* the second is one that differs from the first, if any does */
};

/* The result for this rank alone. Without a `call`, its signature holds only the tuning's digest. */
struct vb_check_result vb_check_result_of(const struct vb_coll_context *context, uint64_t tuning,
                                          uint32_t side, const struct vb_coll_call *call,
                                          enum vb_coll_mode mode);
struct vb_check_result vb_check_result_merge(struct vb_check_result left,
                                             const struct vb_check_result *right);

/* These take the result over all ranks. A mismatch is worded from the point of view of `side`. */
bool vb_check_result_is_match(const struct vb_check_result *result);
vb_status vb_check_result_explain(const struct vb_check_result *result, uint32_t side);
