/* Creates and destroys communicator objects, and answers the local queries about one. */
#include "mpi/communicator/comm.h"

#include <stdlib.h>

#include "base/assert.h"
#include "core/workers.h"
#include "mpi/bodies.h"
#include "mpi/communicator/connected_jobs.h"
#include "mpi/communicator/failures.h"
#include "mpi/communicator/virtual_topology.h"
#include "mpi/object/attached_buffer.h"
#include "mpi/object/attributes.h"
#include "mpi/object/info.h"
#include "mpi/object/strings.h"

struct vb_comm vb_comm_world, vb_comm_self, *vb_comm_parent;

static void destroy(struct vb_object *object)
{
    struct vb_comm *comm = (struct vb_comm *)object;

    if (vb_unlikely(comm->connects_jobs))
        vb_comm_remove_connections(comm);
    if (vb_unlikely(comm == vb_comm_parent))
        vb_comm_parent = NULL;
    vb_team_destroy(&comm->team);
    vb_group_release(comm->team.group);
    vb_group_release(comm->team.remote);
    vb_object_release(&comm->errhandler->object);
    if (comm->topology)
        vb_virtual_topology_release(comm->topology);
    if (comm->hints)
        vb_object_release(&comm->hints->object);
    if (comm->name)
        free(comm->name);
    if (vb_unlikely(comm->failures))
        vb_comm_failures_free(comm->failures);
}

static const struct vb_class comm_class = {VB_KIND_COMM, "communicator", sizeof(struct vb_comm), destroy};

void vb_comm_fill(struct vb_comm *comm, struct vb_group *group, struct vb_group *remote, uint64_t context)
{
    comm->team = (struct vb_team){
        .group = vb_group_share(group), .remote = remote ? vb_group_share(remote) : NULL, .context = context};
    comm->peers = remote ? remote : group;
    comm->rank = group->rank;
    comm->size = group->size;
    comm->hot_destinations = comm->hot_sources = comm->peers->size;
    comm->session = (struct vb_session *)group->session;
    if (vb_unlikely(group->has_foreign || comm->peers->has_foreign))
        vb_comm_add_connections(comm);
    vb_comm_review_new(comm);
}

/* Field by field: a compound literal of this size would be cleared with a slow string instruction. */
static void initialise(struct vb_comm *comm, struct vb_errhandler *errhandler, struct vb_group *group,
                       struct vb_group *remote, uint64_t context)
{
    comm->errhandler = vb_errhandler_share(errhandler);
    comm->worker = vb_default_worker();
    comm->attached_buffer = NULL;
    comm->duplications = comm->revoked_with = 0;
    comm->failures = NULL;
    comm->attributes = NULL;
    comm->topology = NULL;
    comm->hints = NULL;
    comm->name = NULL;
    comm->label = NULL;
    comm->connects_jobs = comm->freed_by_user = comm->is_bound = comm->is_private = false;
    vb_comm_fill(comm, group, remote, context);
}

vb_status vb_comm_new(struct vb_errhandler *errhandler, struct vb_group *group, struct vb_group *remote,
                      uint64_t context, struct vb_comm **made)
{
    *made = vb_object_allocate(&comm_class, VB_KIND_COMM);
    if (!*made)
        return VB_ERR_NO_MEMORY;
    initialise(*made, errhandler, group, remote, context);
    return VB_OK;
}

/* The binding holds a use, so that the first and the last use of each message do not touch the references.
 * Only the default worker knows the processes of other jobs. */
void vb_comm_bind(struct vb_comm *comm)
{
    if (comm->is_bound || !comm->team.context)
        return;
    comm->is_bound = true;
    comm->worker = vb_worker_assign(comm->connects_jobs ? 0 : comm->team.context);
    vb_object_use(&comm->object);
}

void vb_comm_unbind(struct vb_comm *comm)
{
    if (!comm->is_bound)
        return;
    vb_worker_unassign(comm->worker);
    vb_enter_worker(comm->worker);
    vb_object_end_use(&comm->object);
    vb_enter_worker(vb_default_worker());
}

vb_status vb_comm_release_on_error(struct vb_comm **made, vb_status status)
{
    if (status && *made) {
        vb_attributes_discard(&(*made)->object, &(*made)->attributes);
        vb_object_release(&(*made)->object);
        *made = NULL;
    }
    return status;
}

static vb_status predefine(struct vb_comm *comm, MPI_Comm handle, uint32_t first, uint32_t size,
                           enum vb_fixed_context context)
{
    struct vb_group *group;
    vb_status status = vb_group_regular((int)size, (int)first, 1, NULL, &group);

    if (status)
        return status;
    vb_object_predefine(&comm->object, VB_KIND_COMM, (uintptr_t)handle);
    initialise(comm, vb_initial_errhandler(), group, NULL, vb_context_fixed(context));
    vb_object_use(&comm->object);
    vb_group_release(group);
    return VB_OK;
}

vb_status vb_comms_open(void)
{
    vb_status status = predefine(&vb_comm_world, MPI_COMM_WORLD, 0, vb_runtime.job.size, VB_CONTEXT_WORLD);

    return status ? status
                  : predefine(&vb_comm_self, MPI_COMM_SELF, vb_runtime.job.self.rank, 1, VB_CONTEXT_SELF);
}

/* The objects are not destroyed, since a request that the user has freed may still be using their groups. */
void vb_comms_close(void)
{
    vb_comm_world.object.handle |= VB_HANDLE_WITHDRAWN;
    vb_comm_self.object.handle |= VB_HANDLE_WITHDRAWN;
}

bool vb_comm_comes_first(const struct vb_comm *intercomm)
{
    vb_assert(vb_comm_is_inter(intercomm));
    struct vb_process ours = vb_peer_process(vb_group_member(intercomm->team.group, 0));
    struct vb_process theirs = vb_peer_process(vb_group_member(intercomm->peers, 0));

    return ours.job != theirs.job ? ours.job < theirs.job : ours.rank < theirs.rank;
}

vb_status vb_comm_require_intra(const struct vb_comm *comm)
{
    return vb_comm_is_inter(comm) ? vb_fail(MPI_ERR_COMM, "this call does not take an intercommunicator")
                                  : VB_OK;
}

vb_status vb_comm_require_inter(const struct vb_comm *comm)
{
    return vb_comm_is_inter(comm) ? VB_OK
                                  : vb_fail(MPI_ERR_COMM, "this call takes only an intercommunicator");
}

vb_status vb_mpi_comm_free(struct vb_comm *comm)
{
    if (vb_object_is_predefined(&comm->object))
        return vb_fail(MPI_ERR_COMM, "%s cannot be freed",
                       comm == &vb_comm_world ? "MPI_COMM_WORLD" : "MPI_COMM_SELF");
    vb_status status = comm->attributes ? vb_attributes_clear(&comm->object, &comm->attributes) : VB_OK;
    if (!status && comm->attached_buffer)
        status = vb_attached_buffer_discard(&comm->attached_buffer);
    comm->freed_by_user = !status;
    return status;
}

vb_status vb_mpi_comm_size(struct vb_comm *comm, int *size)
{
    *size = comm->size;
    return VB_OK;
}

vb_status vb_mpi_comm_rank(struct vb_comm *comm, int *rank)
{
    *rank = comm->rank;
    return VB_OK;
}

vb_status vb_mpi_comm_group(struct vb_comm *comm, struct vb_group **group)
{
    *group = vb_group_share(comm->team.group);
    return VB_OK;
}

vb_status vb_mpi_comm_test_inter(struct vb_comm *comm, int *flag)
{
    *flag = vb_comm_is_inter(comm);
    return VB_OK;
}

vb_status vb_mpi_comm_remote_size(struct vb_comm *comm, int *size)
{
    *size = comm->peers->size;
    return vb_comm_require_inter(comm);
}

vb_status vb_mpi_comm_remote_group(struct vb_comm *comm, struct vb_group **group)
{
    vb_status status = vb_comm_require_inter(comm);

    if (!status)
        *group = vb_group_share(comm->peers);
    return status;
}

vb_status vb_mpi_comm_compare(struct vb_comm *comm1, struct vb_comm *comm2, int *result)
{
    int local = vb_group_compare(comm1->team.group, comm2->team.group);
    int remote = vb_group_compare(comm1->peers, comm2->peers);

    if (comm1 == comm2)
        *result = MPI_IDENT;
    else if (local == MPI_UNEQUAL || remote == MPI_UNEQUAL)
        *result = MPI_UNEQUAL;
    else
        *result = local == MPI_IDENT && remote == MPI_IDENT ? MPI_CONGRUENT : MPI_SIMILAR;
    return VB_OK;
}

const char *vb_comm_name(const struct vb_comm *comm)
{
    if (comm->name)
        return comm->name;
    return comm == &vb_comm_world ? "MPI_COMM_WORLD" : comm == &vb_comm_self ? "MPI_COMM_SELF" : "";
}

vb_status vb_mpi_comm_get_name(struct vb_comm *comm, char *comm_name, int *resultlen)
{
    *resultlen = vb_string_copy(comm_name, vb_string_capacity.object_name,
                                comm ? vb_comm_name(comm) : "MPI_COMM_NULL");
    return VB_OK;
}

vb_status vb_mpi_comm_set_name(struct vb_comm *comm, const char *comm_name)
{
    return vb_name_set(&comm->name, comm_name);
}
