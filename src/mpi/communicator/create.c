/* Makes intracommunicators from groups. */
#include <string.h>

#include "mpi/bodies.h"
#include "mpi/communicator/context_bcast.h"
#include "mpi/communicator/create.h"
#include "mpi/communicator/failures.h"
#include "mpi/communicator/leader_exchange.h"

static vb_status check_subset(const struct vb_group *group, struct vb_comm *comm)
{
    int outsider = group == comm->team.group ? MPI_UNDEFINED : vb_group_find(group, comm->team.group, false);

    if (outsider != MPI_UNDEFINED)
        return vb_fail(MPI_ERR_GROUP, "rank %d of group is not in the communicator", outsider);
    return VB_OK;
}

vb_status vb_mpi_comm_create(struct vb_comm *comm, struct vb_group *group, struct vb_comm **newcomm)
{
    vb_status status = check_subset(group, comm);
    bool is_member = !status && group->rank != MPI_UNDEFINED;

    *newcomm = NULL;
    if (vb_comm_is_inter(comm)) {
        vb_status split = vb_comm_split(comm, is_member ? 0 : MPI_UNDEFINED, group->rank, false, newcomm);
        status = status ? status : split;
    } else if (is_member) {
        status = vb_comm_new(comm->errhandler, group, NULL, 0, newcomm);
    }
    return vb_comm_agree_on_context(comm, status, newcomm);
}

/* Only the members of `group` take part, and they have no context id in common on which to run the closing
 * agreement. So the new id is broadcast first, and the agreement uses a variant of it. A revocation of the
 * parent may keep some members from that agreement, and must then end it for the others. */
static vb_status create_among(struct vb_group *group, struct vb_header key, struct vb_errhandler *errhandler,
                              struct vb_comm **made)
{
    uint64_t context;
    vb_status status = vb_context_bcast_blocking(group, key, &context);

    if (status)
        return status;
    struct vb_team members = {.group = group, .context = context + VB_CONTEXT_AGREEMENT};
    status = vb_comm_new(errhandler, group, NULL, context, made);
    if (!status) {
        (*made)->revoked_with = vb_context_without_variant(key.context);
        vb_comm_review_new(*made);
    }
    status = vb_team_agree(&members, status, NULL);
    if (!status && (*made)->team.error == VB_ERR_REVOKED)
        status = vb_fail(VB_ERR_REVOKED, "the communicator has been revoked");
    if (!status)
        (*made)->revoked_with = 0;
    return vb_comm_release_on_error(made, status);
}

vb_status vb_mpi_comm_create_group(struct vb_comm *comm, struct vb_group *group, int tag,
                                   struct vb_comm **newcomm)
{
    vb_status status = vb_comm_require_intra(comm);

    *newcomm = NULL;
    if (!status)
        status = check_subset(group, comm);
    if (status || group->rank == MPI_UNDEFINED)
        return status;
    return create_among(group,
                        vb_coll_message_key(comm->team.context + VB_CONTEXT_SUBGROUP, tag, VB_FOR_SUBGROUP),
                        comm->errhandler, newcomm);
}

/* Hashes with FNV-1a. Only the tags that one pair of processes uses at one time must hash differently. */
struct vb_header vb_string_tag_key(const char *stringtag, enum vb_purpose purpose)
{
    uint64_t hash = 0xcbf29ce484222325 + purpose;

    while (*stringtag)
        hash = (hash ^ (unsigned char)*stringtag++) * 0x100000001b3;
    return (struct vb_header){VB_CONTEXT_SUBGROUP, hash};
}

vb_status vb_check_parentless(const struct vb_group *group, const char *stringtag,
                              const struct vb_errhandler *errhandler)
{
    if (strnlen(stringtag, MPI_MAX_STRINGTAG_LEN + 1) > MPI_MAX_STRINGTAG_LEN)
        return vb_fail(MPI_ERR_ARG, "stringtag is longer than %d characters", MPI_MAX_STRINGTAG_LEN);
    if (group->size && group->rank == MPI_UNDEFINED)
        return vb_fail(MPI_ERR_GROUP, "the calling process is not in the group");
    return vb_errhandler_check(errhandler, VB_KIND_COMM);
}

vb_status vb_mpi_comm_create_from_group(struct vb_group *group, const char *stringtag, struct vb_info *info,
                                        struct vb_errhandler *errhandler, struct vb_comm **newcomm)
{
    vb_status status = vb_check_parentless(group, stringtag, errhandler);

    *newcomm = NULL;
    if (!status && group->size) {
        status = create_among(group, vb_string_tag_key(stringtag, VB_FOR_SUBGROUP), errhandler, newcomm);
        if (!status)
            status = vb_comm_apply_hints(*newcomm, info, true);
    }
    return vb_comm_release_on_error(newcomm, status);
}
