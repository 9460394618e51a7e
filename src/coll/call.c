/* Finds a call's plan in the cache or writes it, and then runs it or hands it to a request. */
#include "coll/call.h"

#include "coll/check/check.h"
#include "coll/forwarding.h"
#include "coll/request.h"

enum {
    STACK_BUFFERS = 64,
    DIRECT_CALLS_MAX = 31,
    INTERCOMM_SEGMENT_SIZE = 32 * VB_KIB,
};

static bool has_nothing_to_move(const struct vb_team *team, const struct vb_coll_call *call)
{
    if (call->blocks)
        return call->blocks->offsets && !team->remote && call->blocks->offsets[team->group->size] == 0;
    return call->arguments.bytes == 0 && call->arguments.collective != VB_BARRIER;
}

VB_INLINE void write_plan(struct vb_planner *planner, const struct vb_team *team,
                          const struct vb_coll_call *call)
{
    struct vb_plan_cache *cache = vb_plan_cache_of(team->group);

    vb_planner_init(planner, &call->arguments, &cache->rank_map, cache->rank);
    planner->blocks = call->blocks;
    planner->sends_empty_blocks =
        vb_settings.check && call->blocks && (!call->blocks->offsets || team->remote);
    if (has_nothing_to_move(team, call))
        return;
    if (team->remote) {
        planner->remote_size = team->remote->size;
        planner->parameters.segment_size = INTERCOMM_SEGMENT_SIZE;
        vb_plan_intercomm(planner);
        if (vb_settings.report & VB_REPORT_COLL && cache->rank == 0)
            vb_report_intercomm(&call->arguments, team->group->size, team->remote->size);
        return;
    }
    bool reports = vb_settings.report & VB_REPORT_COLL && cache->rank == 0;
    if (call->blocks && !call->blocks->offsets &&
        (!call->arguments.bytes || vb_collective_can_forward(call->arguments.collective))) {
        if (vb_unlikely(reports) && !call->arguments.bytes)
            vb_select(vb_team_tuning(team), &call->arguments, &cache->rank_map, &cache->choices, true);
        vb_sole_algorithm (&call->arguments)(planner);
        return;
    }
    struct vb_choice choice =
        vb_select(vb_team_tuning(team), &call->arguments, &cache->rank_map, &cache->choices, reports);
    planner->parameters = choice.parameters;
    choice.algorithm->plan(planner);
}

static VB_NOINLINE struct vb_cached_plan *cache_new_plan(const struct vb_team *team,
                                                         const struct vb_coll_call *call)
{
    struct vb_planner planner;

    write_plan(&planner, team, call);
    struct vb_cached_plan *cached =
        vb_plan_cache_store(vb_plan_cache_of(team->group), &planner, vb_team_tuning(team));
    vb_planner_destroy(&planner);
    vb_current_worker()->counters.plans_cached++;
    return cached;
}

/* The cached plan of a regular call. The caller gets a reference. */
static struct vb_cached_plan *regular_plan(const struct vb_team *team, const struct vb_coll_call *call)
{
    struct vb_cached_plan *cached =
        vb_plan_cache_find(vb_plan_cache_of(team->group), &call->arguments, vb_team_tuning(team));

    if (!cached)
        cached = cache_new_plan(team, call);
    cached->references++;
    return cached;
}

/* The user's operator, or any callback that progress runs, may free the call's objects. The entries of the
 * commonest blocking collectives take no references, so that the short path does not pay for them. They are
 * taken here instead, once a call leaves that path. */
static void for_each_argument(const struct vb_coll_call *call, void (*apply)(struct vb_object *))
{
    apply(&call->input.type->object);
    apply(&call->output.type->object);
    if (call->op)
        apply(&call->op->object);
}

static void hold(const struct vb_coll_call *call, struct vb_object *owner)
{
    for_each_argument(call, vb_object_retain);
    if (owner)
        vb_object_use(owner);
}

static void let_go(const struct vb_coll_call *call, struct vb_object *owner)
{
    for_each_argument(call, vb_object_release);
    if (owner)
        vb_object_end_use(owner);
}

static vb_status resume(const struct vb_coll_context *context, const struct vb_plan *plan,
                        const struct vb_coll_call *call, void *scratch, uint32_t next)
{
    struct vb_execution *execution = vb_execution_new(context, plan, call, scratch);

    if (!execution)
        return VB_ERR_NO_MEMORY;
    vb_status status = vb_execution_run(execution, next);
    vb_execution_free(execution);
    return status;
}

vb_status vb_coll_call_resume(const struct vb_coll_context *context, const struct vb_plan *plan,
                              const struct vb_coll_call *call, struct vb_object *owner, void *scratch,
                              uint32_t next)
{
    hold(call, owner);
    vb_status status = resume(context, plan, call, scratch, next);
    let_go(call, owner);
    return status;
}

/* Returns whether the short path can serve all the blocks. If so, `starts` has their addresses. */
VB_INLINE bool locate_blocks(const struct vb_coll_blocks *blocks, char **starts)
{
    int count = blocks->sent + blocks->received;
    const struct vb_buffer *buffers = blocks->buffers;

    if (VB_BLOCKS + count > STACK_BUFFERS)
        return false;
    for (int i = 0; i < count; i++) {
        if (!vb_buffer_is_cpu_copyable(&buffers[i]))
            return false;
        starts[VB_BLOCKS + i] = vb_buffer_start(&buffers[i]);
    }
    return true;
}

static vb_status run(struct vb_coll_context *context, const struct vb_plan *plan,
                     const struct vb_coll_call *call)
{
    _Alignas(VB_CACHE_LINE) char scratch[VB_STACK_SCRATCH];
    char *starts[STACK_BUFFERS];

    if (!vb_coll_call_fits_short_path(call, plan, &context->kernel) ||
        (call->blocks && !locate_blocks(call->blocks, starts)))
        return resume(context, plan, call, NULL, 0);
    starts[VB_INPUT] = vb_buffer_start(&call->input);
    starts[VB_OUTPUT] = vb_buffer_start(&call->output);
    starts[VB_SCRATCH] = scratch;
    context->starts = starts;
    uint32_t next = vb_short_steps(context, plan);
    vb_status status = next == plan->count ? VB_OK : resume(context, plan, call, scratch, next);
    context->starts = NULL;
    return status;
}

/* For an irregular call, or one on an intercommunicator, whose plan is not cached. `forced_up_to` is as
 * for vb_coll_request_new. */
VB_INLINE vb_status call_uncached(const struct vb_team *team, struct vb_coll_context *context,
                                  const struct vb_coll_call *call, enum vb_coll_mode mode,
                                  const size_t *forced_up_to, struct vb_object *owner,
                                  struct vb_request **request)
{
    struct vb_planner planner;
    struct vb_coll_call failed;
    vb_status status;

    write_plan(&planner, team, call);
    if (vb_unlikely(planner.error.status)) {
        failed = *call;
        failed.error = &planner.error;
        call = &failed;
    }
    if (mode == VB_COLL_BLOCKING)
        status = run(context, &planner.plan, call);
    else
        status = vb_coll_request_new(team, context, vb_cached_plan_new(&planner, vb_team_tuning(team)), call,
                                     mode, forced_up_to, owner, request);
    vb_planner_destroy(&planner);
    return status;
}

/* A quick test, which spares most calls on one node the selection. VERBENA_CHECK needs every block's own
 * message. */
VB_INLINE bool may_forward(const struct vb_team *team, const struct vb_coll_call *call)
{
    return vb_collective_can_forward(call->arguments.collective) && !team->remote && !vb_settings.check &&
           (vb_plan_cache_of(team->group)->rank_map.nodes > 1 || vb_team_tuning(team)->rules.count ||
            vb_file_rules.count);
}

static vb_status decide_forwarding_now(const struct vb_coll_context *context, struct vb_coll_call *call,
                                       size_t forced_up_to)
{
    struct vb_forwarding forwarding;
    vb_status status = vb_forwarding_start(&forwarding, context, call, forced_up_to, NULL);

    if (status == VB_OK) {
        vb_wait(context->worker, &forwarding.completion);
        status = vb_execution_outcome(forwarding.execution);
    }
    if (status == VB_OK)
        vb_forwarding_decide(&forwarding, &call->arguments);
    vb_forwarding_destroy(&forwarding);
    return status;
}

/* The allreduce would double the time of a sparse exchange. So each time that its answer is no, the blocking
 * calls go twice as long without it. Only they get their answers in the same order at all ranks. */
static VB_NOINLINE vb_status call_alltoallv(struct vb_team *team, struct vb_coll_context *context,
                                            const struct vb_coll_call *call, enum vb_coll_mode mode,
                                            struct vb_object *owner, struct vb_request **request)
{
    struct vb_plan_cache *cache = vb_plan_cache_of(team->group);
    const struct vb_tuning *tuning = vb_team_tuning(team);
    struct vb_choice choice = vb_select(tuning, &call->arguments, &cache->rank_map, &cache->choices,
                                        vb_settings.report & VB_REPORT_COLL && cache->rank == 0);
    size_t forced_up_to = vb_rule_reach(tuning, &call->arguments, &cache->rank_map);
    bool asks = choice.algorithm->plan == vb_alltoall_node_aware;
    bool backs_off = asks && mode == VB_COLL_BLOCKING && !forced_up_to;
    struct vb_coll_call decided = *call;

    if (backs_off && team->direct_calls_left) {
        team->direct_calls_left--;
    } else if (asks && mode != VB_COLL_NONBLOCKING) {
        vb_status status = decide_forwarding_now(context, &decided, forced_up_to);

        if (status != VB_OK)
            return status;
        if (backs_off)
            team->direct_calls_left = team->direct_calls =
                decided.arguments.bytes ? 0 : (uint8_t)vb_min(2 * team->direct_calls + 1, DIRECT_CALLS_MAX);
    }
    return call_uncached(team, context, &decided, mode,
                         asks && mode == VB_COLL_NONBLOCKING ? &forced_up_to : NULL, owner, request);
}

static vb_status dispatch(struct vb_team *team, const struct vb_coll_call *call, enum vb_coll_mode mode,
                          struct vb_object *owner, struct vb_request **request)
{
    struct vb_coll_context context = {vb_current_worker(), team->group, team->remote,
                                      .key.header = vb_team_next_key(team)};
    vb_status status;

    if (vb_unlikely(vb_settings.check) && mode != VB_COLL_NONBLOCKING &&
        (status = vb_coll_check_now(&context, vb_team_tuning(team)->digest, call, mode)) != VB_OK)
        return status;
    if (call->blocks && vb_unlikely(may_forward(team, call)))
        return call_alltoallv(team, &context, call, mode, owner, request);
    if (call->blocks || team->remote)
        return call_uncached(team, &context, call, mode, NULL, owner, request);
    struct vb_cached_plan *cached = regular_plan(team, call);
    if (mode != VB_COLL_BLOCKING)
        return vb_coll_request_new(team, &context, cached, call, mode, NULL, owner, request);
    status = run(&context, &cached->plan, call);
    vb_cached_plan_release(cached);
    return status;
}

vb_status vb_coll_call_in_general(struct vb_team *team, const struct vb_coll_call *call,
                                  enum vb_coll_mode mode, struct vb_object *owner,
                                  struct vb_request **request)
{
    /* Every other call comes from an entry that holds references. */
    if (mode != VB_COLL_BLOCKING || call->blocks)
        return dispatch(team, call, mode, owner, request);
    hold(call, owner);
    vb_status status = dispatch(team, call, mode, owner, request);
    let_go(call, owner);
    return status;
}
