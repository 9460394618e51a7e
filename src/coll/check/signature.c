/* Builds call signatures, compares them, and words a mismatch. */
#include "coll/check/signature.h"

#include <stdio.h>

#include "base/message.h"
#include "coll/plan/hash.h"
#include "datatype/signature.h"

enum { NO_ROOT = INT32_MIN, USER_OPERATOR = 1 };

static bool has_root(enum vb_collective collective)
{
    return collective == VB_BCAST || collective == VB_REDUCE ||
           (collective >= VB_GATHER && collective <= VB_SCATTERV);
}

/* A size that only its sender and its receiver know is left for the receiver to check. */
static void record_sizes(struct vb_call_signature *signature, const struct vb_coll_context *context,
                         const struct vb_coll_call *call)
{
    const size_t *offsets = call->blocks ? call->blocks->offsets : NULL;
    bool of_other_side = context->remote && !call->op;
    int count = (of_other_side ? context->remote : context->group)->size;

    for (int i = 1; offsets && i <= count; i++)
        signature->counts = vb_mix(signature->counts, offsets[i]);
    signature->has_size = call->blocks ? offsets && !of_other_side : signature->collective != VB_BARRIER;
    if (!signature->has_size)
        return;
    if (offsets)
        signature->bytes = offsets[count];
    else if (context->remote && signature->collective == VB_REDUCE_SCATTER_BLOCK)
        signature->bytes = call->arguments.bytes * (size_t)count;
    else
        signature->bytes = call->arguments.bytes;
}

static void record_arguments(struct vb_call_signature *signature, const struct vb_coll_context *context,
                             const struct vb_coll_call *call)
{
    signature->collective = call->arguments.collective;
    if (has_root(signature->collective))
        signature->root = call->arguments.root;
    record_sizes(signature, context, call);
    if (!call->op)
        return;
    signature->noncommutative = call->arguments.noncommutative;
    signature->op =
        vb_object_is_predefined(&call->op->object) ? (uint16_t)call->op->object.handle : USER_OPERATOR;
    signature->number = signature->op != USER_OPERATOR && signature->bytes ? call->output.type->number : 0;
}

static void add_type(struct vb_check_result *result, struct vb_rank_type type)
{
    if (!result->types[0].handle)
        result->types[0] = type;
    else if (type.handle && !result->types[1].handle && type.format != result->types[0].format)
        result->types[1] = type;
}

static void add_type_of(struct vb_check_result *result, const struct vb_buffer *buffer, int rank)
{
    const struct vb_datatype *basic = buffer->type->basic;

    if (vb_buffer_size(buffer) && basic && vb_datatype_is_typed_scalar(basic))
        add_type(result,
                 (struct vb_rank_type){(uint16_t)basic->object.handle, vb_scalar_format(basic), rank});
}

/* With a list of blocks, or two groups, some ranks may rightly exchange other types than the rest. */
static void record_types(struct vb_check_result *result, const struct vb_coll_context *context,
                         const struct vb_coll_call *call)
{
    if (call->op || context->remote || (call->blocks && call->arguments.collective != VB_ALLGATHERV))
        return;
    add_type_of(result, &call->input, context->group->rank);
    add_type_of(result, &call->output, context->group->rank);
    for (int i = 0; call->blocks && call->blocks->buffers && i < call->blocks->sent + call->blocks->received;
         i++)
        add_type_of(result, &call->blocks->buffers[i], context->group->rank);
}

struct vb_check_result vb_check_result_of(const struct vb_coll_context *context, uint64_t tuning,
                                          uint32_t side, const struct vb_coll_call *call,
                                          enum vb_coll_mode mode)
{
    struct vb_check_result result = {0};
    struct vb_call_signature *signature = &result.signatures[side];

    *signature = (struct vb_call_signature){.tuning = tuning,
                                            .root = NO_ROOT,
                                            .rank = context->group->rank,
                                            .collective = VB_COLLECTIVES,
                                            .mode = (uint8_t)mode,
                                            .side = (uint8_t)side,
                                            .is_valid = true};
    snprintf(signature->call, sizeof signature->call, "%s", vb_caller.call ? vb_caller.call : "a collective");
    if (call) {
        record_arguments(signature, context, call);
        record_types(&result, context, call);
    }
    return result;
}

/* A rank that passes MPI_PROC_NULL says only that the root is another rank of its own side. */
static bool passed_proc_null(const struct vb_call_signature *signature)
{
    return signature->root == MPI_PROC_NULL;
}

static int side_of_root(const struct vb_call_signature *signature)
{
    return signature->root == NO_ROOT ? 0 : signature->side ^ (signature->root >= 0);
}

static int rank_of_root(const struct vb_call_signature *signature)
{
    return signature->root == MPI_ROOT ? signature->rank : signature->root;
}

struct mismatch {
    const char *what; /* NULL if there is none */
    vb_status class;
};

static const struct mismatch root_mismatch = {"the root", MPI_ERR_ROOT};

static struct mismatch compare(const struct vb_call_signature *a, const struct vb_call_signature *b)
{
    if (a->collective != b->collective || a->mode != b->mode)
        return (struct mismatch){"the collective", MPI_ERR_NOT_SAME};
    if (a->tuning != b->tuning)
        return (struct mismatch){"the communicator's verbena_coll_ hints", MPI_ERR_NOT_SAME};
    if (side_of_root(a) != side_of_root(b))
        return root_mismatch;
    if (passed_proc_null(a) || passed_proc_null(b))
        return (struct mismatch){0};
    if (rank_of_root(a) != rank_of_root(b))
        return root_mismatch;
    if (a->op != b->op || a->noncommutative != b->noncommutative)
        return (struct mismatch){"the operator", MPI_ERR_OP};
    if (a->bytes != b->bytes)
        return (struct mismatch){"the size", MPI_ERR_COUNT};
    if (a->number != b->number)
        return (struct mismatch){"the datatype", MPI_ERR_TYPE};
    if (a->side == b->side && a->counts != b->counts)
        return (struct mismatch){"the counts", MPI_ERR_COUNT};
    return (struct mismatch){0};
}

struct vb_check_result vb_check_result_merge(struct vb_check_result left, const struct vb_check_result *right)
{
    if (left.is_mismatch)
        return left;
    add_type(&left, right->types[0]);
    add_type(&left, right->types[1]);
    for (const struct vb_call_signature *a = left.signatures; a < left.signatures + 2; a++)
        for (const struct vb_call_signature *b = right->signatures; b < right->signatures + 2; b++)
            if (a->is_valid && b->is_valid && compare(a, b).what)
                return (struct vb_check_result){{*a, *b}, .is_mismatch = true};
    if (right->is_mismatch)
        return *right;
    for (int side = 0; side < 2; side++)
        if (right->signatures[side].is_valid &&
            (!left.signatures[side].is_valid || passed_proc_null(&left.signatures[side])))
            left.signatures[side] = right->signatures[side];
    return left;
}

/* Merging replaces the signature of a rank that passed MPI_PROC_NULL with any other of its side. So if such a
 * signature remains, no rank of that side passed MPI_ROOT. */
bool vb_check_result_is_match(const struct vb_check_result *result)
{
    return !result->is_mismatch && !passed_proc_null(&result->signatures[0]) &&
           !passed_proc_null(&result->signatures[1]);
}

static void describe(const struct vb_call_signature *signature, uint32_t side, char *text, size_t size)
{
    char root[32] = "", bytes[48] = "", op[64] = "";

    if (signature->root >= 0)
        snprintf(root, sizeof root, ", root %d", signature->root);
    else if (signature->root != NO_ROOT)
        snprintf(root, sizeof root, ", root %s", passed_proc_null(signature) ? "MPI_PROC_NULL" : "MPI_ROOT");
    if (signature->has_size && !passed_proc_null(signature))
        snprintf(bytes, sizeof bytes, ", %llu bytes", (unsigned long long)signature->bytes);
    if (signature->op == USER_OPERATOR)
        snprintf(op, sizeof op, ", its own %scommutative operator", signature->noncommutative ? "non-" : "");
    else if (signature->op)
        snprintf(op, sizeof op, ", %s", vb_op_predefined((MPI_Op)(uintptr_t)signature->op)->name);
    snprintf(text, size, "%srank %d called %s%s%s%s", signature->side == side ? "" : "remote ",
             signature->rank, signature->call, root, bytes, op);
}

vb_status vb_check_result_explain(const struct vb_check_result *result, uint32_t side)
{
    bool swaps = !result->is_mismatch && passed_proc_null(&result->signatures[1]);
    struct vb_call_signature a = result->signatures[swaps], b = result->signatures[!swaps];
    struct mismatch mismatch = result->is_mismatch ? compare(&a, &b) : root_mismatch;
    char first[200], second[200];

    if (!result->is_mismatch) /* all of a's side passed MPI_PROC_NULL, so name the rank that b takes for the
                                 root */
        a.rank = b.root;
    describe(&a, side, first, sizeof first);
    describe(&b, side, second, sizeof second);
    return vb_fail(mismatch.class, "the ranks disagree on %s: %s, but %s", mismatch.what, first, second);
}
