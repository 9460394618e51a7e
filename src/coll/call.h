/* Carries out a collective call in any of its forms. The commonest kind is a blocking call on contiguous
 * buffers whose plan is cached. That is inlined into its caller, and needs no memory but the stack. */
#pragma once

#include "base/settings.h"
#include "coll/exec/execution.h"
#include "coll/select/plan_cache.h"
#include "coll/team.h"

enum { VB_STACK_SCRATCH = 2 * VB_KIB };

/* A call runs on the worker that its thread has entered, which must be the same one at all ranks. A
 * nonblocking or persistent call gives a request. That holds a use of `owner`, which keeps the team alive. */
vb_status vb_coll_call_in_general(struct vb_team *team, const struct vb_coll_call *call,
                                  enum vb_coll_mode mode, struct vb_object *owner,
                                  struct vb_request **request);

/* Finishes a blocking call from step `next` on. `scratch` is what its earlier steps have used, or NULL. */
vb_status vb_coll_call_resume(const struct vb_coll_context *context, const struct vb_plan *plan,
                              const struct vb_coll_call *call, struct vb_object *owner, void *scratch,
                              uint32_t next);

static inline const struct vb_tuning *vb_team_tuning(const struct vb_team *team)
{
    return vb_unlikely(team->tuning) ? team->tuning : &vb_job_tuning;
}

/* Whether the short path can try a plan. If so, `*kernel` is the call's. */
VB_INLINE bool vb_coll_call_fits_short_path(const struct vb_coll_call *call, const struct vb_plan *plan,
                                            vb_kernel **kernel)
{
    if (plan->has_repeats || plan->scratch > VB_STACK_SCRATCH || call->error)
        return false;
    *kernel = call->op ? vb_op_kernel(call->op, call->output.type) : NULL;
    return call->op ? vb_coll_call_reduces_on_arrival(call, *kernel)
                    : vb_buffer_is_cpu_copyable(&call->input) && vb_buffer_is_cpu_copyable(&call->output);
}

/* The key of the messages of the team's next collective. */
VB_INLINE struct vb_header vb_team_next_key(struct vb_team *team)
{
    return vb_coll_message_key_counted(team->context, team->sequence++, 0);
}

VB_INLINE vb_status vb_coll_call_unobserved(struct vb_team *team, const struct vb_coll_call *call,
                                            enum vb_coll_mode mode, struct vb_object *owner,
                                            struct vb_request **request)
{
    struct vb_worker *worker = vb_current_worker();
    struct vb_plan_cache *cache = (struct vb_plan_cache *)team->group->caches[worker->index];
    struct vb_cached_plan *cached = NULL;
    vb_kernel *kernel;

    if (vb_likely(mode == VB_COLL_BLOCKING && cache && !team->remote && !team->error))
        cached = vb_plan_cache_find(cache, &call->arguments, vb_team_tuning(team));
    if (vb_unlikely(!cached || !vb_coll_call_fits_short_path(call, &cached->plan, &kernel)))
        return vb_coll_call_in_general(team, call, mode, owner, request);
    _Alignas(VB_CACHE_LINE) char scratch[VB_STACK_SCRATCH];
    char *starts[] = {vb_buffer_start(&call->input), vb_buffer_start(&call->output), scratch};
    struct vb_coll_context context = {worker, team->group, NULL, {vb_team_next_key(team), 0}, starts, kernel};
    vb_status status = VB_OK;

    cached->references++;
    uint32_t next = vb_short_steps(&context, &cached->plan);
    if (vb_unlikely(next < cached->plan.count))
        status = vb_coll_call_resume(&context, &cached->plan, call, owner, scratch, next);
    vb_cached_plan_release(cached);
    return status;
}

/* If set, it is shown each call before that starts. It is always set under VERBENA_CHECK. */
extern VB_HIDDEN void (*vb_coll_observer)(const struct vb_team *team, const struct vb_coll_call *call);

vb_status vb_coll_call_observed(struct vb_team *team, const struct vb_coll_call *call, enum vb_coll_mode mode,
                                struct vb_object *owner, struct vb_request **request);

VB_INLINE vb_status vb_coll_call(struct vb_team *team, const struct vb_coll_call *call,
                                 enum vb_coll_mode mode, struct vb_object *owner, struct vb_request **request)
{
    return vb_unlikely(vb_coll_observer) ? vb_coll_call_observed(team, call, mode, owner, request)
                                         : vb_coll_call_unobserved(team, call, mode, owner, request);
}

static inline struct vb_buffer vb_no_buffer(void)
{
    return vb_bytes(NULL, 0);
}

/* Member by member, because gcc clears a compound literal of this size with `rep stos`, which is slow. */
VB_INLINE struct vb_coll_call vb_coll_call_of(enum vb_collective collective, size_t bytes, int root,
                                              struct vb_buffer input, struct vb_buffer output)
{
    struct vb_coll_call call;

    call.arguments = (struct vb_coll_arguments){bytes, 1, root, .collective = collective};
    call.input = input;
    call.output = output;
    call.op = NULL;
    call.blocks = NULL;
    call.error = NULL;
    return call;
}

/* `count` is that of one rank's result. Both buffers have the reduction's datatype, even if they are empty.
 */
VB_INLINE struct vb_coll_call vb_coll_call_of_reduction(enum vb_collective collective, size_t count, int root,
                                                        struct vb_buffer input, struct vb_buffer output,
                                                        struct vb_op *op)
{
    size_t element_size = output.type->size;
    struct vb_coll_call call = vb_coll_call_of(collective, count * element_size, root, input, output);

    call.arguments.element_size = element_size ? element_size : 1;
    call.arguments.noncommutative = !op->commutative;
    call.op = op;
    return call;
}
