/* Makes intercommunicators, and merges them. */
#include "mpi/bodies.h"
#include "mpi/communicator/context_bcast.h"
#include "mpi/communicator/create.h"

static vb_status check_local_leader(const struct vb_group *group, int leader)
{
    if (leader < 0 || leader >= group->size)
        return vb_fail(MPI_ERR_RANK, "local_leader is %d, but the local group has %d ranks", leader,
                       group->size);
    return VB_OK;
}

static vb_status find_remote_leader(struct vb_leader_exchange *leaders, const struct vb_group *among,
                                    int rank)
{
    if (rank < 0 || rank >= among->size)
        return vb_fail(MPI_ERR_RANK, "remote_leader is %d, but is to be found among %d ranks", rank,
                       among->size);
    if (vb_group_rank_of(leaders->team->group, vb_group_member(among, rank)) != MPI_UNDEFINED)
        return vb_fail(MPI_ERR_RANK, "remote_leader is %d, which is in the local group: the groups overlap",
                       rank);
    leaders->peer = vb_group_peer(among, rank);
    return VB_OK;
}

static vb_status address_remote_leader(struct vb_leader_exchange *leaders, const struct vb_comm *peer_comm,
                                       int remote_leader, int tag)
{
    if (!peer_comm)
        return vb_fail(MPI_ERR_COMM, "peer_comm is not a valid communicator");
    if (tag < 0)
        return vb_fail(MPI_ERR_TAG, "tag is %d, which is negative", tag);
    leaders->key = vb_coll_message_key(peer_comm->team.context + VB_CONTEXT_SUBGROUP, tag, VB_FOR_LEADERS);
    return find_remote_leader(leaders, peer_comm->peers, remote_leader);
}

vb_status vb_mpi_intercomm_create(struct vb_comm *local_comm, int local_leader, struct vb_comm *peer_comm,
                                  int remote_leader, int tag, struct vb_comm **newintercomm)
{
    struct vb_leader_exchange leaders = {.team = &local_comm->team, .leader = local_leader};
    vb_status status = vb_comm_require_intra(local_comm);

    if (!status)
        status = check_local_leader(local_comm->team.group, local_leader);
    if (status)
        return status;
    if (vb_is_leader(&leaders))
        status = address_remote_leader(&leaders, peer_comm, remote_leader, tag);
    return vb_leaders_create_intercomm(&leaders, status, local_comm->errhandler, newintercomm);
}

static vb_status join_groups(struct vb_group *group, int leader, const struct vb_group *remote,
                             int remote_leader, const char *stringtag, struct vb_errhandler *errhandler,
                             struct vb_comm **made)
{
    struct vb_comm *local; /* a communicator, so that a member's death ends its collectives */
    uint64_t context;
    vb_status status = check_local_leader(group, leader);

    if (!status)
        status = vb_context_bcast_blocking(group, vb_string_tag_key(stringtag, VB_FOR_BOTH_SIDES), &context);
    if (status == VB_ERR_PEER_FAILED) { /* the leader must still tell the other group, so any id will do */
        context = vb_context_mint();
        status = VB_OK;
    }
    if (status || (status = vb_comm_new(errhandler, group, NULL, context, &local)))
        return status;
    struct vb_leader_exchange leaders = {
        .team = &local->team, .leader = leader, .key = vb_string_tag_key(stringtag, VB_FOR_LEADERS)};
    if (vb_is_leader(&leaders))
        status = remote ? find_remote_leader(&leaders, remote, remote_leader)
                        : vb_fail(MPI_ERR_GROUP, "remote_group is not a valid group");
    status = vb_leaders_create_intercomm(&leaders, status, errhandler, made);
    vb_object_release(&local->object);
    return status;
}

vb_status vb_mpi_intercomm_create_from_groups(struct vb_group *local_group, int local_leader,
                                              struct vb_group *remote_group, int remote_leader,
                                              const char *stringtag, struct vb_info *info,
                                              struct vb_errhandler *errhandler, struct vb_comm **newintercomm)
{
    vb_status status = vb_check_parentless(local_group, stringtag, errhandler);

    *newintercomm = NULL;
    if (!status && local_group != &vb_empty_group && remote_group != &vb_empty_group)
        status = join_groups(local_group, local_leader, remote_group, remote_leader, stringtag, errhandler,
                             newintercomm);
    if (!status && *newintercomm)
        status = vb_comm_apply_hints(*newintercomm, info, true);
    return vb_comm_release_on_error(newintercomm, status);
}

vb_status vb_mpi_intercomm_merge(struct vb_comm *intercomm, int high, struct vb_comm **newintracomm)
{
    vb_status status = vb_comm_require_inter(intercomm);

    if (status)
        return status;
    struct vb_leader_exchange leaders = vb_leader_exchange_of(intercomm);
    int32_t ours = high != 0, theirs = 0;
    struct vb_group *local = intercomm->team.group, *remote = intercomm->peers, *merged = NULL;
    status = vb_leaders_swap(&leaders, &ours, sizeof ours, &theirs, sizeof theirs);
    bool low = ours == theirs ? vb_comm_comes_first(intercomm) : !ours;

    *newintracomm = NULL;
    if (!status)
        status = vb_group_union(low ? local : remote, low ? remote : local, &merged);
    if (!status)
        status = vb_comm_new(intercomm->errhandler, merged, NULL, 0, newintracomm);
    vb_group_release(merged);
    return vb_comm_agree_on_context(intercomm, status, newintracomm);
}
