/* Communicators. */
#pragma once

#include "coll/team.h"
#include "mpi/environment/errors.h"

struct vb_info;

struct vb_comm {
    struct vb_object object;
    struct vb_errhandler *errhandler;
    struct vb_team team;    /* the communicator holds the references to its groups */
    struct vb_group *peers; /* whom a point-to-point rank names: the remote group if there is one */
    int rank, size;         /* in the local group */
    struct vb_send_buffer *send_buffer; /* attached for buffered sends, or NULL */
    struct vb_session *session;         /* referenced; NULL in the world model */

    /* Each of these may be NULL. */
    struct vb_attribute *attributes;
    struct vb_virtual_topology *topology;
    struct vb_info *hints; /* those that were accepted */
    char *name;
};

VB_ASSERT_FALLIBLE(struct vb_comm);

/* Point-to-point messages use the team's context id itself. These are added to it for other traffic. */
enum { VB_CONTEXT_PARTITIONED = 4, VB_CONTEXT_CONSTRUCTION = 5, VB_CONTEXT_BRIDGE = 6 };

/* Their handles are valid only between MPI_Init and MPI_Finalize. */
extern VB_HIDDEN struct vb_comm vb_comm_world, vb_comm_self;

static inline bool vb_comm_is_inter(const struct vb_comm *comm)
{
    return comm->team.remote;
}

vb_status vb_comm_require_intra(const struct vb_comm *comm);
vb_status vb_comm_require_inter(const struct vb_comm *comm);

/* A communicator with its parent's error handler and session. It takes references of its own to the groups;
 * `remote` may be NULL. */
vb_status vb_comm_new(const struct vb_comm *parent, struct vb_group *group, struct vb_group *remote,
                      uint64_t context, struct vb_comm **made);

/* Collective: the same groups under a new context id, with no attributes, topology or hints. This is the
 * private communicator of a window or a file, which ends it with vb_object_release. */
vb_status vb_comm_clone(struct vb_comm *comm, struct vb_comm **made);

/* Another reference to the local group, fit to be given to the user. */
vb_status vb_comm_group(const struct vb_comm *comm, struct vb_group **group);
