/* The agreement that ends a blocking constructor. Each rank first does all that can fail locally. One
 * allreduce then tells it that all ranks have arrived, whether any has failed, and the new context id: one
 * rank of each group mints an id, the others contribute 0, and the maximum wins. */
#include "core/workers.h"
#include "mpi/communicator/failures.h"
#include "mpi/communicator/leader_exchange.h"

vb_status vb_comm_agree_on_outcome(struct vb_comm *comm, vb_status so_far, uint64_t *greatest)
{
    if (vb_likely(!vb_comm_is_inter(comm)))
        return vb_team_agree(&comm->team, so_far, greatest);
    struct vb_leader_exchange leaders = vb_leader_exchange_of(comm);
    return vb_leaders_agree(&leaders, so_far, greatest);
}

static vb_status assign_context(struct vb_comm **made, uint64_t context, vb_status status)
{
    if (*made && !status) {
        (*made)->team.context = context;
        vb_comm_review_new(*made);
    }
    return vb_comm_release_on_error(made, status);
}

vb_status vb_comm_agree_on_context(struct vb_comm *parent, vb_status so_far, struct vb_comm **made)
{
    uint64_t context = parent->rank == 0 ? vb_context_mint_with_worker() : 0;
    vb_status status = vb_comm_agree_on_outcome(parent, so_far, &context);

    return assign_context(made, context, status);
}

vb_status vb_leaders_agree_on_context(const struct vb_leader_exchange *leaders, vb_status so_far,
                                      struct vb_comm **made)
{
    uint64_t context = vb_is_leader(leaders) ? vb_context_mint_with_worker() : 0;
    vb_status status = vb_leaders_agree(leaders, so_far, &context);

    return assign_context(made, context, status);
}
