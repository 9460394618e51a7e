/* MPI_Comm_disconnect. */
#include "base/clock.h"
#include "base/message.h"
#include "core/foreign.h"
#include "core/worker/failure.h"
#include "mpi/bodies.h"
#include "mpi/communicator/connected_jobs.h"

enum { WATCHDOG_SECONDS = 5 };

static bool is_pending_on(const struct vb_request *request, const struct vb_comm *comm)
{
    return vb_object_is_alive(&request->object) && request->owner == &comm->object && request->active &&
           !request->completion.done;
}

/* To keep requests cheap, a communicator has no list of them. This is the one call that needs them, so it
 * searches the pool. */
static void await_requests(const struct vb_comm *comm, struct vb_worker *worker)
{
    vb_enter_worker(worker);
    for (uint32_t slot = VB_HANDLE_PREDEFINED_END; slot < vb_pools[VB_KIND_REQUEST].length; slot++) {
        const struct vb_request *request = (struct vb_request *)vb_object_at(VB_KIND_REQUEST, slot);

        if (request->object.worker == worker->index)
            vb_wait_until(vb_for_operations(worker), !is_pending_on(request, comm));
    }
}

/* A member that has left the closing barrier is free to exit while this process is still inside it, so its
 * exit is no longer fatal here. But a member leaves only after all have entered, and the barrier then ends
 * soon. If it is still running one period after a member was found gone, that member died too early, and this
 * task ends the job. */
struct watchdog {
    struct vb_task task;
    const struct vb_comm *comm;
    uint64_t due;
    bool member_has_left;
};

static bool check_members(struct vb_task *task)
{
    struct watchdog *watchdog = (struct watchdog *)task;
    uint32_t index;

    vb_task_schedule(vb_default_worker(), task);
    if (vb_nanoseconds() < watchdog->due)
        return false;
    watchdog->due = vb_nanoseconds() + (uint64_t)WATCHDOG_SECONDS * VB_SECOND;
    for (int position = 0; vb_comm_next_foreign(watchdog->comm, &position, &index);) {
        if (!vb_foreign_has_left(index))
            continue;
        if (watchdog->member_has_left)
            vb_fatal_lost_peer(
                "rank %u of another job, on %s, has ended without finishing MPI_Comm_disconnect",
                vb_peer_process(index).rank, vb_peer_host(index));
        watchdog->member_has_left = true;
        break;
    }
    return false;
}

/* On a communicator that has failed, each member disconnects alone. */
static vb_status await_members(struct vb_comm *comm)
{
    vb_status status = vb_mpi_barrier(VB_COLL_BLOCKING, comm, NULL, NULL);

    if (!vb_is_process_failure(status))
        return status;
    vb_failure_clear();
    return VB_OK;
}

static vb_status disconnect_from_other_jobs(struct vb_comm *comm)
{
    struct watchdog watchdog = {.task.run = check_members, .comm = comm};

    vb_comm_begin_disconnect(comm);
    vb_comm_for_each_foreign(comm, vb_foreign_remove_dependent);
    vb_task_schedule(vb_default_worker(), &watchdog.task);
    vb_status status = await_members(comm);
    vb_task_cancel(vb_default_worker(), &watchdog.task);
    if (status) {
        vb_comm_for_each_foreign(comm, vb_foreign_add_dependent);
        return status;
    }
    vb_comm_for_each_foreign(comm, vb_foreign_flush);
    vb_comm_end_disconnect(comm);
    return VB_OK;
}

vb_status vb_mpi_comm_disconnect(struct vb_comm *comm)
{
    vb_status status = vb_mpi_comm_free(comm);

    if (status)
        return status;
    await_requests(comm, vb_default_worker()); /* of MPI_Comm_idup, if no others */
    if (comm->connects_jobs)
        return disconnect_from_other_jobs(comm);
    if (comm->worker != vb_default_worker())
        await_requests(comm, comm->worker);
    status = await_members(comm);
    vb_enter_worker(vb_default_worker());
    return status;
}
