/* A team is what a collective runs on: a group, a context id and a count of the collectives so far. */
#pragma once

#include "coll/plan/domains.h"
#include "core/group.h"
#include "core/request.h"

struct vb_op;

/* How many blocking calls still go direct without asking whether to forward, and how many did after the last
 * asking; see coll/forwarding.h. */
struct vb_backoff {
    uint8_t calls_left, calls;
};

/* To make one, set its groups and context id, and zero the rest. It holds no reference to the groups. */
struct vb_team {
    struct vb_group *group;
    struct vb_group *remote; /* the other side of an intercommunicator, or NULL */
    uint64_t context;        /* collectives may also use the ids up to context + 3 */
    uint64_t sequence;
    uint64_t side_sequence;        /* of the collectives within one side of an intercommunicator */
    struct vb_tuning *tuning;      /* NULL unless hints have changed the job's */
    vb_status error;               /* that of its closed context, if the team is a communicator's */
    struct vb_backoff backoffs[2]; /* of gatherv and scatterv, and of alltoallv and alltoallw */
};

/* For something that any member may have to do, on the default worker. */
static inline struct vb_waiter vb_for_team(const struct vb_team *team)
{
    return (struct vb_waiter){.worker = vb_default_worker(), .error = &team->error};
}

/* Reads the settings and the tuning file. Called each time before the engine starts. */
vb_status vb_coll_configure(void);

/* MPI_Init calls the first before it starts the engine, and the second before any collective. If a session
 * has started the engine, collectives may have been planned already, so the switches stay unknown. */
void vb_coll_announce_switch(void);
vb_status vb_coll_exchange_switches(struct vb_team *world);

/* Frees what collectives keep for later calls. Called after the engine has stopped. */
void vb_coll_release(void);

/* Releases the team's hints. */
void vb_team_destroy(struct vb_team *team);

/* Whether an info key, such as verbena_coll_bcast, is one for vb_team_hint. */
bool vb_team_takes_hint(const char *key);

/* Applies such a key at this rank. A value that is refused changes nothing. */
vb_status vb_team_hint(struct vb_team *team, const char *key, const char *value);

/* Collective over both sides, after hints may have changed. If the ranks' hints differ, it fails at all of
 * them, and they all go back to the job's settings. */
vb_status vb_team_confirm_hints(struct vb_team *team);

/* How the ranks of `group` are spread over nodes. It lasts as long as the group. */
const struct vb_domains *vb_team_nodes(const struct vb_team *team);

/* The collectives that the library itself uses. They run within `group`, even if there is a remote one. */
vb_status vb_team_barrier(struct vb_team *team);
vb_status vb_team_bcast(struct vb_team *team, void *data, size_t length, int root);
vb_status vb_team_allgather(struct vb_team *team, const void *mine, void *all, size_t length_each);
vb_status vb_team_allreduce(struct vb_team *team, struct vb_buffer in_place, struct vb_op *op);
vb_status vb_team_scan(struct vb_team *team, struct vb_buffer in_place, struct vb_op *op);

/* Each rank sends `out` to the rank `distance` ahead, round the ring, and receives `in` from the one as far
 * behind. An empty buffer takes no message, and no connection. Not for an intercommunicator. */
vb_status vb_team_shift(struct vb_team *team, int distance, struct vb_buffer out, struct vb_buffer in);

/* Waits for all ranks of `group`, in one short allreduce, and fails at all of them if `so_far` is a failure
 * at any. A rank that has not failed itself gets the error class and message of the lowest rank that has.
 * `greatest`, if not NULL, becomes the maximum of the ranks' values. */
vb_status vb_team_agree(struct vb_team *team, vb_status so_far, uint64_t *greatest);
