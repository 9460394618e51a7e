/* Counts, for each other job, how often its processes occur in this process's communicators, and tells the
 * launcher when the two become connected or disconnected. */
#include "mpi/communicator/connected_jobs.h"

#include <stdlib.h>

#include "base/assert.h"
#include "base/message.h"
#include "core/foreign.h"
#include "mpi/communicator/agree.h"
#include "pmi/pmi.h"

struct connected_job {
    struct vb_entry entry; /* keyed by the job's id */
    size_t memberships;    /* of its processes in this one's communicators */
    bool disconnecting;    /* the program has called MPI_Comm_disconnect on one of those */
};

static struct vb_queue jobs;

bool vb_comm_next_foreign(const struct vb_comm *comm, int *position, uint32_t *index)
{
    const struct vb_group *local = comm->team.group, *remote = comm->team.remote;

    while (*position < local->size + (remote ? remote->size : 0)) {
        int at = (*position)++;

        *index = at < local->size ? vb_group_member(local, at) : vb_group_member(remote, at - local->size);
        if (vb_peer_is_foreign(*index))
            return true;
    }
    return false;
}

void vb_comm_for_each_foreign(const struct vb_comm *comm, void (*visit)(uint32_t index))
{
    uint32_t index;

    for (int position = 0; vb_comm_next_foreign(comm, &position, &index);)
        visit(index);
}

static struct connected_job *job_of(uint32_t index)
{
    struct vb_header key = {vb_peer_process(index).job, 0};
    struct connected_job *job = (struct connected_job *)vb_queue_find(&jobs, key);

    if (!job) {
        job = vb_allocate_or_die(sizeof *job, "a connected job");
        vb_queue_append(&jobs, &job->entry, key);
        vb_pmi_job_connected(key.context);
    }
    return job;
}

static void add_membership(uint32_t index)
{
    job_of(index)->memberships++;
}

static void note_disconnecting(uint32_t index)
{
    job_of(index)->disconnecting = true;
}

/* The launcher lets disconnected jobs outlive each other. After a mere MPI_Comm_free the other job may still
 * be waiting for this one, so the launcher is told only of a collective disconnect. */
static void remove_memberships(struct vb_comm *comm, bool collectively)
{
    uint32_t index;

    for (int position = 0; vb_comm_next_foreign(comm, &position, &index);) {
        struct connected_job *job = job_of(index);

        vb_assert(job->memberships > 0);
        if (--job->memberships > 0)
            continue;
        if (collectively && job->disconnecting)
            vb_pmi_job_disconnected(job->entry.key.context);
        vb_queue_remove(&jobs, &job->entry);
        free(job);
    }
    comm->connects_jobs = false;
}

void vb_comm_add_connections(struct vb_comm *comm)
{
    comm->connects_jobs = true;
    vb_comm_for_each_foreign(comm, vb_foreign_add_dependent);
    vb_comm_for_each_foreign(comm, add_membership);
}

void vb_comm_remove_connections(struct vb_comm *comm)
{
    vb_comm_for_each_foreign(comm, vb_foreign_remove_dependent);
    remove_memberships(comm, !comm->freed_by_user);
}

void vb_comm_begin_disconnect(const struct vb_comm *comm)
{
    vb_comm_for_each_foreign(comm, note_disconnecting);
}

/* On a communicator that has failed there has been no barrier, so the other job may still be in an agreement,
 * and need this process. The launcher then keeps the two connected, and MPI_Finalize waits. */
void vb_comm_end_disconnect(struct vb_comm *comm)
{
    remove_memberships(comm, !comm->team.error || !vb_has_agreed_across_jobs());
}
