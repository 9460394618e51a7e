/* Follows the log of deaths for each communicator, and lets the program ask about them and acknowledge them.
 */
#include "mpi/communicator/failures.h"

#include <stdlib.h>

#include "base/message.h"
#include "core/closures.h"
#include "core/deaths.h"
#include "core/p2p/coll_message.h"
#include "core/p2p/sweep.h"
#include "mpi/bodies.h"
#include "mpi/communicator/agree.h"
#include "mpi/communicator/revoke.h"
#include "pmi/deaths.h"

static void (*private_observer)(const struct vb_comm *);

void vb_comm_set_private_observer(void (*observer)(const struct vb_comm *))
{
    private_observer = observer;
}

static void add_if_member(struct vb_dead_members *dead, struct vb_group *group, uint32_t index)
{
    if (!group || vb_group_rank_of(group, index) == MPI_UNDEFINED)
        return;
    if (!(dead->members = reallocarray(dead->members, dead->count + 1, sizeof *dead->members)))
        vb_fatal("out of memory for the dead ranks of a communicator");
    dead->members[dead->count++] = index;
}

static void add_new_deaths(struct vb_comm *comm, uint32_t count)
{
    if (!comm->failures)
        comm->failures = vb_allocate_or_die(sizeof *comm->failures, "a communicator's failures");
    for (struct vb_comm_failures *failures = comm->failures; failures->reviewed < count;
         failures->reviewed++) {
        uint32_t index;

        if (vb_peer_find(vb_pmi_death(failures->reviewed), &index)) {
            add_if_member(&failures->local, comm->team.group, index);
            add_if_member(&failures->remote, comm->team.remote, index);
        }
    }
}

/* A team uses a further context id for each 2^32 collectives, and may be about to begin the next. Nobody can
 * work around a death on a private communicator, so that ends its point-to-point messages too. */
static void close_contexts(const struct vb_comm *comm, vb_status error)
{
    const struct vb_team *team = &comm->team;
    uint64_t highest = vb_max(vb_max(team->sequence, team->side_sequence), comm->duplications) + INT32_MAX;

    for (uint64_t number = 0; number <= highest; number += UINT64_C(1) << 32)
        vb_context_close((struct vb_closure){vb_context_counted(team->context, number), error,
                                             error == VB_ERR_REVOKED || comm->is_private});
}

static vb_status error_of(struct vb_comm *comm)
{
    if (vb_revocation_reaches(comm))
        return VB_ERR_REVOKED;
    return comm->failures && comm->failures->local.count + comm->failures->remote.count ? VB_ERR_PEER_FAILED
                                                                                        : VB_OK;
}

void vb_comm_review(struct vb_comm *comm)
{
    uint32_t count = vb_pmi_death_count();

    if (!comm->team.context || comm->team.group == &vb_empty_group) /* it is still being made */
        return;
    if (count)
        add_new_deaths(comm, count);
    vb_status error = error_of(comm);
    if (!error || error == comm->team.error || comm->team.error == VB_ERR_REVOKED)
        return;
    comm->team.error = error;
    comm->hot_sources = 0;
    if (error == VB_ERR_REVOKED)
        comm->hot_destinations = 0;
    close_contexts(comm, error);
    if (comm->is_private && private_observer)
        private_observer(comm);
}

void vb_comms_review_all(void)
{
    for (uint32_t slot = 0; slot < vb_pools[VB_KIND_COMM].length; slot++) {
        struct vb_object *object = vb_object_at(VB_KIND_COMM, slot);

        if (vb_object_is_alive(object))
            vb_comm_review((struct vb_comm *)object);
    }
}

static bool route_around_the_dead(VB_UNUSED struct vb_task *task)
{
    vb_revocations_advance();
    vb_agreements_advance();
    return true;
}

static void on_deaths(void)
{
    static struct vb_task task = {.run = route_around_the_dead, .suits_background = true};

    vb_comms_review_all();
    vb_task_schedule(vb_default_worker(), &task);
}

void vb_comm_failures_attach(void)
{
    static const struct vb_failure_observer observer = {on_deaths, vb_revoke_context};

    vb_deaths_set_observer(&observer);
    vb_packet_set_handler(vb_default_worker(), VB_PACKET_REVOKE, vb_revocation_on_packet);
    vb_packet_set_handler(vb_default_worker(), VB_PACKET_CONSENSUS, vb_agreement_on_packet);
}

struct vb_dead_members vb_comm_dead_of(const struct vb_comm *comm, const struct vb_group *group)
{
    if (!comm->failures || !group)
        return (struct vb_dead_members){0};
    return group == comm->team.group ? comm->failures->local : comm->failures->remote;
}

struct vb_dead_members vb_comm_dead_peers(const struct vb_comm *comm)
{
    return vb_comm_dead_of(comm, comm->peers);
}

bool vb_comm_has_unacknowledged_deaths(const struct vb_comm *comm)
{
    return comm->failures && comm->failures->acknowledged < vb_comm_dead_peers(comm).count;
}

void vb_comm_failures_free(struct vb_comm_failures *failures)
{
    free(failures->local.members);
    free(failures->remote.members);
    free(failures);
}

static vb_status group_of_first_dead(const struct vb_comm *comm, uint32_t count, struct vb_group **made)
{
    return vb_group_of(vb_comm_dead_peers(comm).members, (int)count, comm->peers->session, made);
}

vb_status vb_mpi_comm_get_failed(struct vb_comm *comm, struct vb_group **failedgrp)
{
    vb_progress_or_yield(vb_default_worker()); /* programs call this in a loop */
    vb_deaths_review();
    return group_of_first_dead(comm, vb_comm_dead_peers(comm).count, failedgrp);
}

vb_status vb_mpi_comm_failure_get_acked(struct vb_comm *comm, struct vb_group **failedgrp)
{
    return group_of_first_dead(comm, comm->failures ? comm->failures->acknowledged : 0, failedgrp);
}

/* The sweep resumes the receives from MPI_ANY_SOURCE that those deaths have interrupted. */
vb_status vb_mpi_comm_ack_failed(struct vb_comm *comm, int num_to_ack, int *num_acked)
{
    vb_deaths_review();
    uint32_t count = (uint32_t)vb_min((size_t)num_to_ack, vb_comm_dead_peers(comm).count);
    if (count && count > comm->failures->acknowledged) {
        comm->failures->acknowledged = count;
        vb_p2p_sweep(vb_enter_worker(comm->worker));
        vb_enter_worker(vb_default_worker());
    }
    *num_acked = comm->failures ? (int)comm->failures->acknowledged : 0;
    return VB_OK;
}

vb_status vb_mpi_comm_failure_ack(struct vb_comm *comm)
{
    int count;

    vb_progress_or_yield(vb_default_worker());
    return vb_mpi_comm_ack_failed(comm, INT32_MAX, &count);
}
