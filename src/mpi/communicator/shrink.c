/* Makes a communicator of the survivors. One agreement settles both who has died and the new context id: each
 * member mints one, and the greatest wins. */
#include <stdlib.h>

#include "core/workers.h"
#include "mpi/bodies.h"
#include "mpi/communicator/agree.h"
#include "mpi/communicator/failures.h"

struct shrink {
    struct vb_agreement agreement;
    struct vb_comm *made; /* it has no members until the agreement has ended */
};

static vb_status survivors_of(const struct vb_agreement *agreement, struct vb_group *group,
                              struct vb_group **made)
{
    struct vb_group *dead;
    vb_status status = vb_group_of(vb_comm_dead_of(agreement->comm, group).members,
                                   (int)vb_agreed_dead(agreement, group), NULL, &dead);

    if (status)
        return status;
    status = vb_group_filter(group, dead, false, made);
    vb_group_release(dead);
    return status;
}

static bool has_no_remote_survivor(const struct vb_agreement *agreement)
{
    const struct vb_group *remote = agreement->comm->team.remote;

    return remote && vb_agreed_dead(agreement, remote) == (uint32_t)remote->size;
}

static vb_status finish(const struct shrink *shrink)
{
    const struct vb_team *old = &shrink->agreement.comm->team;
    struct vb_group *group = NULL, *remote = NULL;
    vb_status status = survivors_of(&shrink->agreement, old->group, &group);

    if (!status && old->remote)
        status = survivors_of(&shrink->agreement, old->remote, &remote);
    if (!status)
        vb_comm_fill(shrink->made, group, remote, shrink->agreement.decision.context);
    vb_group_release(group);
    vb_group_release(remote);
    return status;
}

static void start(struct shrink *shrink, struct vb_comm *comm, struct vb_completion *completion)
{
    shrink->agreement = (struct vb_agreement){comm, .completion = completion};
    vb_agreement_start(&shrink->agreement, vb_context_mint_with_worker());
}

/* As MPI_Comm_split does, this gives MPI_COMM_NULL for an intercommunicator with an empty side. */
vb_status vb_mpi_comm_shrink(struct vb_comm *comm, struct vb_comm **newcomm)
{
    struct vb_completion completion = {0};
    struct shrink shrink;
    vb_status status = vb_comm_new(comm->errhandler, &vb_empty_group, NULL, 0, &shrink.made);

    if (status)
        return status;
    start(&shrink, comm, &completion);
    vb_wait(vb_default_worker(), &completion);
    if (has_no_remote_survivor(&shrink.agreement)) {
        vb_object_release(&shrink.made->object);
        return VB_OK;
    }
    *newcomm = shrink.made;
    return vb_comm_release_on_error(newcomm, finish(&shrink));
}

static vb_status report(struct vb_request *request, MPI_Status *status)
{
    const struct shrink *shrink = request->state;

    vb_status_fill(status, &request->completion);
    if (has_no_remote_survivor(&shrink->agreement))
        return vb_fail(MPI_ERR_COMM,
                       "the whole remote group has died, so the new communicator can only be freed");
    vb_status outcome = shrink->made->team.context ? VB_OK : finish(shrink);
    if (!shrink->made->freed_by_user)
        vb_comm_bind(shrink->made);
    return outcome;
}

static vb_status destroy(struct vb_request *request)
{
    struct shrink *shrink = request->state;

    vb_object_release(&shrink->made->object);
    free(shrink);
    return VB_OK;
}

vb_status vb_mpi_comm_ishrink(struct vb_comm *comm, struct vb_comm **newcomm, struct vb_request **request)
{
    static const struct vb_request_type type = {"shrinking of a communicator", .report = report,
                                                .destroy = destroy, .collective = true};
    vb_status status = vb_comm_new(comm->errhandler, &vb_empty_group, NULL, 0, newcomm);

    if (status)
        return status;
    struct shrink *shrink = malloc(sizeof *shrink);
    if (!shrink || !(*request = vb_request_new(&type, &comm->object))) {
        free(shrink);
        return vb_comm_release_on_error(newcomm, vb_fail_no_memory("a request"));
    }
    (*request)->state = shrink;
    shrink->made = *newcomm;
    vb_object_retain(&shrink->made->object);
    start(shrink, comm, &(*request)->completion);
    vb_request_continue_in_background(*request);
    return VB_OK;
}
