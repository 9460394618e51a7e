/* Duplicates of communicators. They share the original's groups and topology, and take none of its hints. */
#include <stdlib.h>

#include "mpi/bodies.h"
#include "mpi/communicator/context_bcast.h"
#include "mpi/communicator/failures.h"
#include "mpi/communicator/leader_exchange.h"
#include "mpi/communicator/virtual_topology.h"
#include "mpi/object/attributes.h"

/* A communicator of the same groups, with no context id yet. */
static vb_status copy_groups(struct vb_comm *comm, struct vb_comm **made)
{
    return vb_comm_new(comm->errhandler, comm->team.group, comm->team.remote, 0, made);
}

vb_status vb_comm_dup_private(struct vb_comm *comm, vb_status so_far, struct vb_comm **made)
{
    *made = NULL;
    vb_status status = so_far ? so_far : copy_groups(comm, made);

    if (*made) {
        (*made)->is_private = true;
        (*made)->revoked_with = comm->team.context;
    }
    return vb_comm_agree_on_context(comm, status, made);
}

static vb_status inherit(struct vb_comm *copy, struct vb_comm *original)
{
    copy->topology = original->topology;
    if (copy->topology)
        copy->topology->references++;
    return original->attributes
               ? vb_attributes_copy(&original->object, original->attributes, &copy->attributes)
               : VB_OK;
}

vb_status vb_mpi_comm_dup(struct vb_comm *comm, struct vb_comm **newcomm)
{
    vb_status status = copy_groups(comm, newcomm);

    return vb_comm_agree_on_context(comm, status ? status : inherit(*newcomm, comm), newcomm);
}

vb_status vb_mpi_comm_dup_with_info(struct vb_comm *comm, struct vb_info *info, struct vb_comm **newcomm)
{
    vb_status status = vb_mpi_comm_dup(comm, newcomm);

    return status ? status : vb_comm_release_on_error(newcomm, vb_comm_apply_hints(*newcomm, info, true));
}

/* MPI_Comm_idup makes the whole communicator in the call. Its request waits only for the context id. */
struct duplication {
    struct vb_context_bcast bcast;
    struct vb_comm *copy; /* referenced */
};

static vb_status end_duplication(struct vb_request *request)
{
    struct duplication *duplication = request->state;

    vb_object_release(&duplication->copy->object);
    free(duplication);
    return VB_OK;
}

static vb_status report_duplication(struct vb_request *request, MPI_Status *status)
{
    const struct duplication *duplication = request->state;
    vb_status error = request->completion.error;

    vb_status_fill(status, &request->completion);
    if (error)
        return vb_fail(error, "the duplication of a communicator ended with %s", vb_error_name(error));
    vb_comm_review_new(duplication->copy);
    if (!duplication->copy->freed_by_user)
        vb_comm_bind(duplication->copy);
    return VB_OK;
}

static const struct vb_request_type duplication_type = {.name = "duplication of a communicator",
                                                        .report = report_duplication,
                                                        .destroy = end_duplication,
                                                        .collective = true};

static vb_status start_duplication(struct vb_comm *comm, struct vb_comm *copy, struct vb_request **request)
{
    struct duplication *duplication = malloc(sizeof *duplication);

    *request = duplication ? vb_request_new(&duplication_type, &comm->object) : NULL;
    if (!*request) {
        free(duplication);
        return vb_fail_no_memory("a request");
    }
    (*request)->state = duplication;
    vb_object_retain(&copy->object);
    duplication->copy = copy;
    duplication->bcast = (struct vb_context_bcast){
        .members = vb_members_of(comm),
        .key = vb_coll_message_key_counted(comm->team.context + VB_CONTEXT_CONSTRUCTION, comm->duplications++,
                                           VB_FOR_DUPLICATE),
        .context = &copy->team.context,
        .completion = &(*request)->completion,
    };
    vb_context_bcast_start(&duplication->bcast);
    vb_request_continue_in_background(*request);
    return VB_OK;
}

vb_status vb_mpi_comm_idup_with_info(struct vb_comm *comm, struct vb_info *info, struct vb_comm **newcomm,
                                     struct vb_request **request)
{
    vb_status status = copy_groups(comm, newcomm);

    if (!status)
        status = start_duplication(comm, *newcomm, request);
    if (status)
        return vb_comm_release_on_error(newcomm, status);
    /* A failure from here on is this rank's alone. The broadcast goes on, since other ranks get the id
     * through this one. */
    status = vb_comm_apply_hints(*newcomm, info, false);
    if (!status)
        status = inherit(*newcomm, comm);
    if (status) {
        vb_request_abandon(*request);
        *request = NULL;
    }
    return vb_comm_release_on_error(newcomm, status);
}

vb_status vb_mpi_comm_idup(struct vb_comm *comm, struct vb_comm **newcomm, struct vb_request **request)
{
    return vb_mpi_comm_idup_with_info(comm, NULL, newcomm, request);
}
