/* MPIX_Comm_agree and MPIX_Comm_iagree. */
#include <stdlib.h>

#include "mpi/bodies.h"
#include "mpi/communicator/agree.h"

/* The program gets the flag even if the call fails. */
static vb_status deliver(const struct vb_agreement *agreement)
{
    const struct vb_consensus_value *decision = &agreement->decision;

    *agreement->flag = vb_agreed_flag(agreement);
    if (decision->dead[0] > decision->acknowledged[0] || decision->dead[1] > decision->acknowledged[1])
        return vb_fail(VB_ERR_PEER_FAILED, "a rank has died, and not all the others had acknowledged that");
    return VB_OK;
}

vb_status vb_mpi_comm_agree(struct vb_comm *comm, int *flag)
{
    struct vb_completion completion = {0};
    struct vb_agreement agreement = {comm, .completion = &completion, .flag = flag};

    vb_agreement_start(&agreement, 0);
    vb_wait(vb_default_worker(), &completion);
    return deliver(&agreement);
}

static vb_status report(struct vb_request *request, MPI_Status *status)
{
    vb_status_fill(status, &request->completion);
    return deliver(request->state);
}

static vb_status destroy(struct vb_request *request)
{
    free(request->state);
    return VB_OK;
}

vb_status vb_mpi_comm_iagree(struct vb_comm *comm, int *flag, struct vb_request **request)
{
    static const struct vb_request_type type = {"agreement", .report = report, .destroy = destroy,
                                                .collective = true};
    struct vb_agreement *agreement = malloc(sizeof *agreement);

    if (!agreement || !(*request = vb_request_new(&type, &comm->object))) {
        free(agreement);
        return vb_fail_no_memory("a request");
    }
    *agreement = (struct vb_agreement){comm, .completion = &(*request)->completion, .flag = flag};
    (*request)->state = agreement;
    vb_agreement_start(agreement, 0);
    vb_request_continue_in_background(*request);
    return VB_OK;
}
