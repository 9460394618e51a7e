/* Makes intracommunicators from groups. */
#include <string.h>

#include "mpi/bodies.h"
#include "mpi/communicator/announcement.h"
#include "mpi/communicator/bridge.h"
#include "mpi/communicator/create.h"

static vb_status check_subset(const struct vb_group *group, struct vb_comm *comm)
{
    int outsider = group == comm->team.group ? MPI_UNDEFINED : vb_group_find(group, comm->team.group, false);

    if (outsider != MPI_UNDEFINED)
        return vb_fail(MPI_ERR_GROUP, "rank %d of group is not in the communicator", outsider);
    return VB_OK;
}

static vb_status create_on_both_sides(struct vb_comm *comm, struct vb_group *group, struct vb_comm **made)
{
    vb_status status = check_subset(group, comm);
    bool member = !status && group->rank != MPI_UNDEFINED;
    vb_status split = vb_comm_split(comm, member ? 0 : MPI_UNDEFINED, group->rank, false, made);

    return split ? split : status;
}

vb_status vb_mpi_comm_create(struct vb_comm *comm, struct vb_group *group, struct vb_comm **newcomm)
{
    if (vb_comm_is_inter(comm))
        return create_on_both_sides(comm, group, newcomm);
    uint64_t context;
    vb_status status = vb_comm_agree_on_context(comm, &context);

    *newcomm = NULL;
    if (!status)
        status = check_subset(group, comm);
    if (status || group->rank == MPI_UNDEFINED)
        return status;
    return vb_comm_new(comm->errhandler, group, NULL, context, newcomm);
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
    uint64_t context;
    status = vb_announce(
        group, vb_edge_key(comm->team.context + VB_CONTEXT_CONSTRUCTION, tag, VB_FOR_SUBGROUP), &context);
    return status ? status : vb_comm_new(comm->errhandler, group, NULL, context, newcomm);
}

/* FNV-1a. Only tags in use at one time between one pair of processes have to differ. */
struct vb_header vb_string_tag_key(const char *stringtag, enum vb_purpose purpose)
{
    uint64_t hash = 0xcbf29ce484222325 + purpose;

    while (*stringtag)
        hash = (hash ^ (unsigned char)*stringtag++) * 0x100000001b3;
    return (struct vb_header){VB_CONTEXT_PARENTLESS, hash};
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
        uint64_t context;
        status = vb_announce(group, vb_string_tag_key(stringtag, VB_FOR_SUBGROUP), &context);
        if (!status)
            status = vb_comm_new(errhandler, group, NULL, context, newcomm);
        if (!status)
            status = vb_comm_take_hints(*newcomm, info, true);
    }
    return vb_comm_finish(newcomm, status);
}
