/* The communicator object, and the steps that its constructors share. */
#pragma once

#include "coll/team.h"
#include "mpi/object/errors.h"

struct vb_context_view;
struct vb_info;

struct vb_comm {
    struct vb_object object;
    struct vb_errhandler *errhandler;
    struct vb_worker
        *worker;         /* of the user's messages and collectives; the library's own use the default one */
    struct vb_team team; /* the communicator holds the references to its groups */
    struct vb_group *peers; /* the group that point-to-point ranks refer to: the remote one if there is one */
    int rank, size;         /* in the local group */
    /* The ranks below these may take the inline paths. Both are the size of `peers`, until a revocation, or
     * for sources also a death, makes them 0. */
    int hot_destinations, hot_sources;
    struct vb_attached_buffer *attached_buffer; /* attached for buffered sends, or NULL */
    struct vb_session *session;                 /* its group's; NULL in the world model */

    uint64_t duplications; /* calls of MPI_Comm_idup so far, which number their broadcasts */
    bool connects_jobs;    /* it has members in other jobs, and has not been disconnected */
    bool freed_by_user;
    bool is_bound;
    bool is_private;       /* of a window or a file */
    uint64_t revoked_with; /* the context id of another, whose revocation ends this one too; or 0 */
    const char *label;     /* see mpi/instrument/label.h */

    /* Each of these may be NULL. */
    struct vb_comm_failures *failures;
    struct vb_attribute *attributes;
    struct vb_virtual_topology *topology;
    struct vb_info *hints; /* those that were accepted */
    char *name;
};

VB_ASSERT_ERRHANDLER_OWNER(struct vb_comm);

/* Their handles are valid only between MPI_Init and MPI_Finalize. */
extern VB_HIDDEN struct vb_comm vb_comm_world, vb_comm_self;

/* In a spawned job, the intercommunicator to the parents for as long as it exists; otherwise NULL. */
extern VB_HIDDEN struct vb_comm *vb_comm_parent;

static inline bool vb_comm_is_inter(const struct vb_comm *comm)
{
    return comm->team.remote;
}

/* True on exactly one side of an intercommunicator. */
bool vb_comm_comes_first(const struct vb_comm *intercomm);

vb_status vb_comm_require_intra(const struct vb_comm *comm);
vb_status vb_comm_require_inter(const struct vb_comm *comm);

/* A communicator in the session of `group`. It takes references of its own; `remote` may be NULL. */
vb_status vb_comm_new(struct vb_errhandler *errhandler, struct vb_group *group, struct vb_group *remote,
                      uint64_t context, struct vb_comm **made);

/* Gives its groups and its context id to one that was made with the empty group. */
void vb_comm_fill(struct vb_comm *comm, struct vb_group *group, struct vb_group *remote, uint64_t context);

/* For a communicator that is being given to the user, and one that the user has freed. The first gives it the
 * worker that its context id names, and does nothing until it has an id. */
void vb_comm_bind(struct vb_comm *comm);
void vb_comm_unbind(struct vb_comm *comm);

/* If `status` is a failure, frees `*made`, if there is one, and sets it to NULL. Returns `status`. */
vb_status vb_comm_release_on_error(struct vb_comm **made, vb_status status);

/* As vb_team_agree, but over both groups of an intercommunicator. */
vb_status vb_comm_agree_on_outcome(struct vb_comm *comm, vb_status so_far, uint64_t *greatest);

/* Collective over all groups of `parent`: waits for all its ranks, and gives `*made`, which may be NULL, a
 * new context id. Disjoint groups get the same one. If `so_far` is a failure at any rank, all fail and free
 * `*made`. */
vb_status vb_comm_agree_on_context(struct vb_comm *parent, vb_status so_far, struct vb_comm **made);

/* Collective: a communicator of the ranks with this colour and, if `by_node`, on this node. It has no context
 * id yet, and a failure may be this rank's alone, so vb_comm_agree_on_context must follow. */
vb_status vb_comm_split(struct vb_comm *comm, int color, int key, bool by_node, struct vb_comm **made);

/* Applies the hints that the library knows. With `may_wait` it is collective; without, it skips the hints
 * that all ranks must agree on. */
vb_status vb_comm_apply_hints(struct vb_comm *comm, const struct vb_info *info, bool may_wait);

/* Collective: the same groups under a new context id, with no attributes, topology or hints. This is the
 * private communicator of a window or a file, which ends it with vb_object_release. If any rank has failed so
 * far, all fail. It is revoked with `comm`, since windows and files cannot be revoked by themselves. */
vb_status vb_comm_dup_private(struct vb_comm *comm, vb_status so_far, struct vb_comm **made);

/* The name that the user gave it, or its predefined one, or "". */
const char *vb_comm_name(const struct vb_comm *comm);

/* For vb_context_set_finder. Returns false if no communicator has this context id. */
bool vb_comm_describe_context(uint64_t context, struct vb_context_view *view);

/* Create MPI_COMM_WORLD and MPI_COMM_SELF, and invalidate their handles. */
vb_status vb_comms_open(void);
void vb_comms_close(void);
