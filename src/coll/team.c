/* Sets up the collectives, applies a team's hints, and runs the collectives that the library needs for
 * itself. */
#include "coll/team.h"

#include "coll/call.h"
#include "coll/check/check.h"
#include "coll/exec/scratch.h"
#include "coll/exec/shm_bcast.h"
#include "coll/plan/hash.h"
#include "coll/request.h"

vb_status vb_coll_configure(void)
{
    vb_status status = vb_settings_load();

    if (status == VB_OK)
        status = vb_tuning_load();
    if (status != VB_OK)
        return status;
    vb_runtime_require_agreement(vb_mix(vb_job_tuning.digest, vb_settings_tools()),
                                 "VERBENA_COLL_* settings (the tuning file counts among them), or differs in "
                                 "VERBENA_CHECK or in whether to profile or trace");
    vb_shm_bcast_init(vb_default_worker());
    return VB_OK;
}

void vb_coll_release(void)
{
    vb_plan_caches_drop_unused();
    vb_scratch_release_all();
    vb_tuning_unload();
}

void vb_team_destroy(struct vb_team *team)
{
    if (vb_unlikely(team->tuning))
        vb_tuning_release(team->tuning);
    team->tuning = NULL;
}

bool vb_team_takes_hint(const char *key)
{
    return vb_tuning_is_key(key);
}

vb_status vb_team_hint(struct vb_team *team, const char *key, const char *value)
{
    struct vb_tuning *amended;
    vb_status status = vb_tuning_amend(vb_team_tuning(team), key, value, &amended);

    if (status != VB_OK)
        return status;
    vb_tuning_release(team->tuning);
    team->tuning = amended;
    return VB_OK;
}

vb_status vb_team_confirm_hints(struct vb_team *team)
{
    struct vb_coll_context context = {vb_default_worker(), team->group, team->remote,
                                      .key.header = vb_team_next_key(team)};
    vb_status status = vb_coll_check_now(&context, vb_team_tuning(team)->digest, NULL, VB_COLL_BLOCKING);

    if (status != VB_OK)
        vb_team_destroy(team);
    return status;
}

const struct vb_domains *vb_team_nodes(const struct vb_team *team)
{
    return &vb_plan_cache_of(team->group)->rank_map.levels[VB_LEVEL_NODE];
}

/* The two sides of an intercommunicator may run different collectives within themselves. So those have a
 * context id and a sequence number apart from the collectives that both sides run together. */
static VB_NOINLINE vb_status within_one_side(struct vb_team *team, struct vb_coll_call call)
{
    struct vb_team side = {team->group, NULL, team->context + VB_CONTEXT_ONE_SIDE, team->side_sequence++,
                           .tuning = NULL};

    return vb_coll_call_in_general(&side, &call, VB_COLL_BLOCKING, NULL, NULL);
}

VB_INLINE vb_status within_group(struct vb_team *team, struct vb_coll_call call)
{
    return team->remote ? within_one_side(team, call)
                        : vb_coll_call(team, &call, VB_COLL_BLOCKING, NULL, NULL);
}

vb_status vb_team_barrier(struct vb_team *team)
{
    return within_group(team, vb_coll_call_of(VB_BARRIER, 0, 0, vb_no_buffer(), vb_no_buffer()));
}

vb_status vb_team_bcast(struct vb_team *team, void *data, size_t length, int root)
{
    return within_group(team,
                        vb_coll_call_of(VB_BCAST, length, root, vb_no_buffer(), vb_bytes(data, length)));
}

vb_status vb_team_allgather(struct vb_team *team, const void *mine, void *all, size_t length_each)
{
    struct vb_coll_call call = vb_coll_call_of(VB_ALLGATHER, length_each, 0, vb_bytes(mine, length_each),
                                               vb_bytes(all, length_each * (size_t)team->group->size));

    call.arguments.in_place = mine == (char *)all + length_each * (size_t)team->group->rank;
    return within_group(team, call);
}

VB_INLINE vb_status reduce_in_place(struct vb_team *team, enum vb_collective collective,
                                    struct vb_buffer in_place, struct vb_op *op)
{
    struct vb_coll_call call =
        vb_coll_call_of_reduction(collective, in_place.count, 0, in_place, in_place, op);

    call.arguments.in_place = true;
    return within_group(team, call);
}

vb_status vb_team_allreduce(struct vb_team *team, struct vb_buffer in_place, struct vb_op *op)
{
    return reduce_in_place(team, VB_ALLREDUCE, in_place, op);
}

vb_status vb_team_scan(struct vb_team *team, struct vb_buffer in_place, struct vb_op *op)
{
    return reduce_in_place(team, VB_SCAN, in_place, op);
}

static struct vb_peer *peer_at_distance(const struct vb_group *group, int distance)
{
    return vb_group_peer(group, vb_modulo((int64_t)group->rank + distance, group->size));
}

vb_status vb_team_shift(struct vb_team *team, int distance, struct vb_buffer out, struct vb_buffer in)
{
    const struct vb_group *group = team->group;
    struct vb_header key = vb_team_next_key(team);
    struct vb_transfer send, receive;

    vb_transfer_init(&send, out, NULL);
    vb_transfer_init(&receive, in, NULL);
    if (in.count)
        vb_coll_message_receive(&receive, peer_at_distance(group, -distance), key);
    if (out.count)
        vb_coll_message_send(&send, peer_at_distance(group, distance), key);
    vb_status received = in.count ? vb_wait(vb_default_worker(), &receive.completion) : VB_OK;
    vb_status sent = out.count ? vb_wait(vb_default_worker(), &send.completion) : VB_OK;
    return received || sent
               ? vb_fail(received ? received : sent, "cannot exchange data with the ranks %d away", distance)
               : VB_OK;
}

static VB_COLD vb_status share_failure(struct vb_team *team, const struct vb_failure *own, int first)
{
    struct vb_failure failure = *own;
    vb_status status = vb_team_bcast(team, &failure, sizeof failure, first);

    if (own->status)
        return vb_fail(own->status, "%s", own->text);
    return status ? status : vb_fail(failure.status, "at rank %d: %s", first, failure.text);
}

vb_status vb_team_agree(struct vb_team *team, vb_status so_far, uint64_t *greatest)
{
    int size = team->group->size;

    if (size == 1)
        return so_far || !team->error ? so_far : vb_fail_closed_collective(team->error);
    /* The maximum of the first word identifies the lowest rank that has failed. */
    uint64_t words[] = {so_far ? (uint64_t)(size - team->group->rank) : 0, greatest ? *greatest : 0};
    vb_status status = vb_team_allreduce(
        team, vb_host_buffer(words, vb_length_of(words), vb_datatype_predefined(MPI_UINT64_T)),
        vb_op_predefined(MPI_MAX));

    if (greatest)
        *greatest = words[1];
    if (vb_likely(status || !words[0]))
        return status;
    struct vb_failure own = vb_failure_save();
    own.status = so_far;
    return share_failure(team, &own, size - (int)words[0]);
}
