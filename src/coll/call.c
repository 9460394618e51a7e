/* Finds a call's plan in the cache or writes it, and then runs it or hands it to a request. */
#include "coll/call.h"

#include "coll/aggregation.h"
#include "coll/check/check.h"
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

VB_INLINE void init_planner(struct vb_planner *planner, const struct vb_team *team,
                            const struct vb_coll_call *call)
{
    struct vb_plan_cache *cache = vb_plan_cache_of(team->group);

    vb_planner_init(planner, &call->arguments, &cache->rank_map, cache->rank);
    planner->blocks = call->blocks;
    planner->sends_empty_blocks =
        vb_settings.check && call->blocks && (!call->blocks->offsets || team->remote);
}

/* Whether no rank knows all block sizes, so that the ranks cannot choose by size without a message. */
VB_INLINE bool has_unknown_sizes(const struct vb_coll_call *call)
{
    return call->blocks && !call->blocks->offsets && !call->arguments.bytes;
}

VB_INLINE struct vb_choice select_for(const struct vb_team *team, const struct vb_coll_call *call)
{
    struct vb_plan_cache *cache = vb_plan_cache_of(team->group);

    return vb_select(vb_team_tuning(team), &call->arguments, &cache->rank_map, &cache->choices,
                     vb_settings.report & VB_REPORT_COLL && cache->rank == 0);
}

VB_INLINE void write_plan(struct vb_planner *planner, const struct vb_team *team,
                          const struct vb_coll_call *call)
{
    init_planner(planner, team, call);
    if (has_nothing_to_move(team, call))
        return;
    if (team->remote) {
        planner->remote_size = team->remote->size;
        planner->parameters.segment_size = INTERCOMM_SEGMENT_SIZE;
        planner->parameters.hierarchy = vb_team_tuning(team)->parameters.hierarchy;
        planner->arguments.noncommutative |= vb_team_tuning(team)->reproducible;
        vb_plan_intercomm(planner);
        if (vb_settings.report & VB_REPORT_COLL && planner->rank == 0)
            vb_report_intercomm(&call->arguments, team->group->size, team->remote->size);
    } else if (has_unknown_sizes(call)) {
        vb_direct_algorithm(call->arguments.collective)(planner);
    } else {
        struct vb_choice choice = select_for(team, call);

        planner->parameters = choice.parameters;
        choice.algorithm->plan(planner);
    }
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

vb_status vb_coll_call_resume(const struct vb_coll_context *context, const struct vb_plan *plan,
                              const struct vb_coll_call *call, struct vb_object *owner, void *scratch,
                              uint32_t next)
{
    hold(call, owner);
    vb_status status = vb_execute(context, plan, call, scratch, next);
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

    if (vb_coll_context_error(context) || !vb_coll_call_fits_short_path(call, plan, &context->kernel) ||
        (call->blocks && !locate_blocks(call->blocks, starts)))
        return vb_execute(context, plan, call, NULL, 0);
    starts[VB_INPUT] = vb_buffer_start(&call->input);
    starts[VB_OUTPUT] = vb_buffer_start(&call->output);
    starts[VB_SCRATCH] = scratch;
    context->starts = starts;
    uint32_t next = vb_short_steps(context, plan);
    vb_status status = next == plan->count ? VB_OK : vb_execute(context, plan, call, scratch, next);
    context->starts = NULL;
    return status;
}

/* Carries out a plan that is not cached, and destroys its planner. `option` is as for vb_coll_request_new. */
VB_INLINE vb_status carry_out(struct vb_planner *planner, const struct vb_team *team,
                              struct vb_coll_context *context, const struct vb_coll_call *call,
                              enum vb_coll_mode mode, const struct vb_forwarding_option *option,
                              struct vb_object *owner, struct vb_request **request)
{
    struct vb_coll_call failed;
    vb_status status;

    if (vb_unlikely(planner->error.status)) {
        failed = *call;
        failed.error = &planner->error;
        call = &failed;
    }
    if (mode == VB_COLL_BLOCKING)
        status = run(context, &planner->plan, call);
    else
        status = vb_coll_request_new(team, context, vb_cached_plan_new(planner, vb_team_tuning(team)), call,
                                     mode, option, owner, request);
    vb_planner_destroy(planner);
    return status;
}

/* A quick test, which spares most calls on one node the selection. */
VB_INLINE bool may_forward(const struct vb_team *team, const struct vb_coll_call *call)
{
    return has_unknown_sizes(call) && !team->remote &&
           (vb_plan_cache_of(team->group)->rank_map.nodes > 1 || vb_team_tuning(team)->rules.count ||
            vb_file_rules.count || vb_settings.report & VB_REPORT_COLL);
}

static vb_status ask_now(struct vb_planner *planner, const struct vb_coll_context *context,
                         const struct vb_coll_call *call, const struct vb_forwarding_option *option,
                         bool *forwards)
{
    struct vb_forwarding forwarding;
    vb_status status = vb_forwarding_start(&forwarding, context, call, option, NULL);

    if (status == VB_OK) {
        vb_wait(context->worker, &forwarding.completion);
        status = vb_execution_outcome(forwarding.execution);
    }
    *forwards = status == VB_OK && vb_forwarding_plan(&forwarding, planner);
    vb_forwarding_destroy(&forwarding);
    return status;
}

/* The allreduce would double the time of a sparse exchange. So each time that its answer is no, the blocking
 * calls go twice as long without it. Only they get their answers in the same order at all ranks. */
static vb_status ask_with_backoff(struct vb_planner *planner, struct vb_team *team,
                                  const struct vb_coll_context *context, const struct vb_coll_call *call,
                                  const struct vb_forwarding_option *option, bool *forwards)
{
    struct vb_backoff *backoff = &team->backoffs[call->arguments.collective >= VB_ALLTOALLV];

    if (backoff->calls_left) {
        backoff->calls_left--;
        return VB_OK;
    }
    vb_status status = ask_now(planner, context, call, option, forwards);
    backoff->calls_left = backoff->calls =
        *forwards ? 0 : (uint8_t)vb_min(2 * backoff->calls + 1, DIRECT_CALLS_MAX);
    return status;
}

/* Whether the ranks are to consider the option, which they all answer alike. */
static bool is_open(const struct vb_forwarding_option *option, const struct vb_planner *planner,
                    enum vb_coll_mode mode)
{
    const struct vb_algorithm *algorithm = option->choice.algorithm;
    enum vb_collective collective = planner->arguments.collective;
    bool is_neighbor = collective >= VB_NEIGHBOR_ALLGATHER;

    /* The cost model can weigh a neighbourhood collective only once it knows the edges. */
    if (algorithm->plan == vb_direct_algorithm(collective))
        return is_neighbor && mode == VB_COLL_PERSISTENT && !option->ruling.is_forced && !vb_settings.check &&
               planner->rank_map->nodes > 1 && option->choice.parameters.hierarchy != VB_HIERARCHY_NONE;
    if (vb_settings.check)
        vb_report_direct(planner, algorithm->name, "VERBENA_CHECK needs every block's own message");
    else if (is_neighbor && mode != VB_COLL_PERSISTENT)
        vb_report_direct(planner, algorithm->name, "the call is not persistent");
    else
        return true;
    return false;
}

static VB_NOINLINE vb_status call_forwardable(struct vb_team *team, struct vb_coll_context *context,
                                              const struct vb_coll_call *call, enum vb_coll_mode mode,
                                              struct vb_object *owner, struct vb_request **request)
{
    struct vb_coll_call decided = *call;
    struct vb_planner planner;
    bool forwards = false;
    vb_status status = VB_OK;

    init_planner(&planner, team, call);
    struct vb_forwarding_option option = {
        select_for(team, call), vb_ruling_for(vb_team_tuning(team), &call->arguments, planner.rank_map)};
    bool asks = is_open(&option, &planner, mode);
    if (asks && call->arguments.collective >= VB_NEIGHBOR_ALLGATHER)
        status = vb_aggregation_plan(&planner, context, option.ruling, &forwards);
    else if (asks && mode == VB_COLL_BLOCKING && !option.ruling.is_forced)
        status = ask_with_backoff(&planner, team, context, call, &option, &forwards);
    else if (asks && mode != VB_COLL_NONBLOCKING)
        status = ask_now(&planner, context, call, &option, &forwards);
    if (status != VB_OK)
        return status;
    if (!forwards)
        vb_direct_algorithm(call->arguments.collective)(&planner);
    decided.arguments = planner.arguments;
    return carry_out(&planner, team, context, &decided, mode,
                     asks && mode == VB_COLL_NONBLOCKING ? &option : NULL, owner, request);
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
    if (vb_unlikely(may_forward(team, call)))
        return call_forwardable(team, &context, call, mode, owner, request);
    if (call->blocks || team->remote) {
        struct vb_planner planner;

        write_plan(&planner, team, call);
        return carry_out(&planner, team, &context, call, mode, NULL, owner, request);
    }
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

void (*vb_coll_observer)(const struct vb_team *team, const struct vb_coll_call *call);

vb_status vb_coll_call_observed(struct vb_team *team, const struct vb_coll_call *call, enum vb_coll_mode mode,
                                struct vb_object *owner, struct vb_request **request)
{
    vb_coll_observer(team, call);
    return vb_settings.check ? vb_coll_call_in_general(team, call, mode, owner, request)
                             : vb_coll_call_unobserved(team, call, mode, owner, request);
}
