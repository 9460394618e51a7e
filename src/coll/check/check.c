/* Compares the ranks' call signatures with an allreduce, whose plan depends on nothing that they could
 * disagree on. */
#include "coll/check/check.h"

#include "coll/algorithms/exchange.h"
#include "coll/select/plan_cache.h"

enum { CHECK_TAG = 1 << 30 }; /* keeps the check's messages apart from the collective's own */

void (*vb_coll_check_on_other_types)(const char *function, const struct vb_rank_type types[2]);

static void merge(void *out, const void *left, const void *right, VB_UNUSED size_t length)
{
    struct vb_check_result results[2];

    memcpy(&results[0], left, sizeof *results);
    memcpy(&results[1], right, sizeof *results);
    results[0] = vb_check_result_merge(results[0], &results[1]);
    memcpy(out, results, sizeof *results);
}

static vb_kernel *const kernels[VB_NUMBER_COUNT] = {[VB_NUMBER_BYTE] = merge};
static struct vb_op comparison = {.kernels = kernels};

/* Both groups of an intercommunicator must number the sides alike. Side 0 is the one whose first process is
 * the lesser. */
static uint32_t side_of(const struct vb_coll_context *context)
{
    if (!context->remote)
        return 0;
    struct vb_process ours = vb_peer_process(vb_group_member(context->group, 0));
    struct vb_process theirs = vb_peer_process(vb_group_member(context->remote, 0));
    return ours.job != theirs.job ? ours.job > theirs.job : ours.rank > theirs.rank;
}

/* The members are side 0 and then side 1, whereas a plan's ranks are the local group and then the remote. */
static int rotate(const struct vb_subgroup *subgroup, int member)
{
    return vb_modulo((int64_t)subgroup->root_rank + member, subgroup->size);
}

static struct vb_cached_plan *plan_over_both_sides(const struct vb_coll_context *context, uint32_t side,
                                                   const struct vb_coll_arguments *arguments)
{
    int local = context->group->size, size = local + (context->remote ? context->remote->size : 0);
    struct vb_subgroup subgroup = {size, context->group->rank + (side ? size - local : 0), rotate,
                                   .root_rank = side ? local : 0, .end = size};
    struct vb_planner planner;

    vb_planner_init(&planner, arguments, &vb_plan_cache_of(context->group)->rank_map, context->group->rank);
    vb_exchange_doubling(&planner, &subgroup, vb_location_in(VB_OUTPUT), vb_location_in(VB_OUTPUT),
                         arguments->bytes, 2);
    struct vb_cached_plan *cached = vb_cached_plan_new(&planner, &vb_job_tuning);
    vb_planner_destroy(&planner);
    return cached;
}

vb_status vb_coll_check_start(struct vb_coll_check *check, const struct vb_coll_context *context,
                              uint64_t tuning, const struct vb_coll_call *call, enum vb_coll_mode mode,
                              void (*on_done)(struct vb_completion *))
{
    struct vb_buffer result = vb_bytes(&check->result, sizeof check->result);
    struct vb_coll_call allreduce = {{sizeof check->result, sizeof check->result, .collective = VB_ALLREDUCE},
                                     result,
                                     result,
                                     .op = &comparison};
    struct vb_coll_context own_context = {
        context->worker, context->group, context->remote,
        .key.header = {context->key.header.context, context->key.header.label + CHECK_TAG}};

    *check = (struct vb_coll_check){
        .completion.on_done = on_done, .side = side_of(context), .rank = context->group->rank};
    check->result = vb_check_result_of(context, tuning, check->side, call, mode);
    check->plan = plan_over_both_sides(context, check->side, &allreduce.arguments);
    check->execution = vb_execution_new(&own_context, &check->plan->plan, &allreduce, NULL);
    if (!check->execution)
        return VB_ERR_NO_MEMORY;
    vb_execution_start(check->execution, &check->completion, 0, true);
    return VB_OK;
}

void vb_coll_check_destroy(struct vb_coll_check *check)
{
    const struct vb_rank_type *types = check->result.types;

    if (check->execution && vb_coll_check_has_passed(check) && types[1].handle &&
        types[0].rank == check->rank)
        vb_coll_check_on_other_types(check->result.signatures[0].call, types);
    if (check->execution)
        vb_execution_free(check->execution);
    vb_cached_plan_release(check->plan);
}

vb_status vb_coll_check_outcome(const struct vb_coll_check *check)
{
    if (check->completion.error != VB_OK)
        return vb_execution_outcome(check->execution);
    return vb_coll_check_has_passed(check) ? VB_OK : vb_check_result_explain(&check->result, check->side);
}

vb_status vb_coll_check_now(const struct vb_coll_context *context, uint64_t tuning,
                            const struct vb_coll_call *call, enum vb_coll_mode mode)
{
    struct vb_coll_check check;
    vb_status status = vb_coll_check_start(&check, context, tuning, call, mode, NULL);

    if (status == VB_OK) {
        vb_wait(context->worker, &check.completion);
        status = vb_coll_check_outcome(&check);
    }
    vb_coll_check_destroy(&check);
    return status;
}
