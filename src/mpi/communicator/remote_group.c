/* Makes an intercommunicator between two groups that know only each other's leader. The leaders swap a
 * summary of their groups. If both groups are of one job and evenly spaced in it, that is all they need.
 * Otherwise their ranges or their table of ranks follow or, between jobs, every member's peer address. */
#include <stdlib.h>
#include <string.h>

#include "base/message.h"
#include "core/closures.h"
#include "core/foreign.h"
#include "core/p2p/coll_message.h"
#include "mpi/communicator/leader_exchange.h"
#include "mpi/object/strings.h"

/* The first message between the leaders. */
struct group_summary {
    uint64_t job; /* the job of all members; 0 if they are not all of the sender's */
    int32_t size;
    union {
        int32_t offset;      /* of a regular group */
        int32_t range_count; /* of any other; 0 if it is a table */
    };
    int32_t stride; /* 0 unless the group is regular */
    vb_status status;
    uint64_t context; /* minted by the sender; the greater of the two carries their further messages */
};

void vb_imported_peer_retain(uint32_t index)
{
    vb_foreign_retain(index);
    vb_foreign_add_dependent(index);
}

void vb_imported_peer_release(uint32_t index)
{
    vb_foreign_remove_dependent(index);
    vb_foreign_release(index);
}

static uint64_t job_of(const struct vb_group *group)
{
    int step = !group->stride || group->size == 1 ? 1 : group->size - 1; /* a regular group's ends decide */

    for (int rank = 0; rank < group->size; rank += step)
        if (vb_group_member(group, rank) >= vb_runtime.job.size)
            return 0;
    return vb_runtime.job.self.job;
}

/* The leader has failed with `status`, which every rank knows already. This adds its error message. */
static vb_status bcast_failure(const struct vb_leader_exchange *leaders, vb_status status)
{
    char text[VB_FAILURE_TEXT_MAX] = "";

    if (vb_is_leader(leaders))
        vb_string_copy(text, sizeof text, vb_failure_text());
    vb_leader_bcast(leaders, text, sizeof text);
    return vb_is_leader(leaders) ? status : vb_fail(status, "at rank %d: %s", leaders->leader, text);
}

/* The bytes of ranges or of table that follow a group's summary. */
static size_t length_of_members(int size, int stride, int range_count)
{
    return stride ? 0 : range_count ? range_count * sizeof(struct vb_range) : size * sizeof(uint32_t);
}

static vb_status group_of_ranges(const struct vb_range *ranges, int size, struct vb_object *session,
                                 struct vb_group **made)
{
    struct vb_group_builder builder;

    vb_group_builder_init(&builder, size);
    for (int rank = 0; rank < size; rank++)
        vb_group_builder_add(&builder, vb_ranges_member(ranges, rank));
    return vb_group_builder_finish(&builder, session, made);
}

/* Within one job, a peer index below the job's size is the same in every process, so indices can be sent as
 * they are.
 *
 * The groups may overlap by mistake, which is only found once the remote group is known. A rank in both takes
 * part on one side only, so this must wait for no rank but the leaders. Hence the ranks cannot agree on a
 * failure here, and one that has no memory for the table ends the job. */
static vb_status receive_group_of_this_job(const struct vb_leader_exchange *leaders,
                                           const struct group_summary *theirs, struct vb_group **remote)
{
    const struct vb_group *group = leaders->team->group;
    void *ours = group->table ? (void *)group->table : group->ranges;
    size_t our_length = length_of_members(group->size, group->stride, group->range_count);
    size_t their_length = length_of_members(theirs->size, theirs->stride, theirs->range_count);

    if (theirs->stride) {
        vb_status status = our_length ? vb_leaders_swap(leaders, ours, our_length, NULL, 0) : VB_OK;
        return status
                   ? status
                   : vb_group_regular(theirs->size, theirs->offset, theirs->stride, group->session, remote);
    }
    void *members = vb_allocate_or_die(their_length, "the remote group");
    vb_status status = vb_leaders_swap(leaders, ours, our_length, members, their_length);
    if (!status)
        status = theirs->range_count ? group_of_ranges(members, theirs->size, group->session, remote)
                                     : vb_group_of(members, theirs->size, group->session, remote);
    free(members);
    return status;
}

/* Peer addresses travel as records of equal width: a 64-bit length, the address, and padding. `ours` has room
 * for the local group's records and one more, in which this rank builds its own. */
static vb_status swap_addresses(const struct vb_leader_exchange *leaders, const void *address,
                                uint64_t length, char *ours, char *theirs, int their_size, uint64_t width)
{
    size_t our_length = leaders->team->group->size * width;
    char *mine = ours + our_length;

    memcpy(mine, &length, sizeof length);
    memcpy(mine + sizeof length, address, length);
    vb_status status = vb_team_allgather(leaders->team, mine, ours, width);
    return status ? status : vb_leaders_swap(leaders, ours, our_length, theirs, their_size * width);
}

/* On return, with or without a failure, the first `*retained` members have been retained. */
static vb_status import_addresses(const char *records, uint64_t width, uint32_t *members, int size,
                                  int *retained)
{
    vb_status status = VB_OK;

    for (int rank = 0; rank < size && !status; rank++, records += width) {
        uint64_t length;
        memcpy(&length, records, sizeof length);
        status = length > width - sizeof length
                     ? vb_fail(MPI_ERR_INTERN, "the address of remote rank %d is damaged", rank)
                     : vb_peer_import(records + sizeof length, length, &members[rank]);
        if (!status)
            vb_imported_peer_retain(members[(*retained)++]);
    }
    return status;
}

/* Two members may have been connected before, and may still be closing that connection. No new one may be
 * opened until every rank of both groups has finished closing. */
static vb_status await_earlier_closes(const struct vb_leader_exchange *leaders, vb_status so_far,
                                      const uint32_t *members, int count)
{
    vb_foreign_sweep();
    for (int rank = 0; rank < count; rank++)
        vb_foreign_settle(members[rank]);
    return vb_leaders_agree(leaders, so_far, NULL);
}

static vb_status receive_group_of_other_jobs(const struct vb_leader_exchange *leaders, int size,
                                             struct vb_group **remote)
{
    const struct vb_group *group = leaders->team->group;
    const void *address = NULL;
    size_t length = 0;
    vb_status status = vb_runtime_open_networks();

    if (!status)
        status = vb_peer_export(vb_runtime.job.self.rank, &address, &length);
    uint64_t width = sizeof(uint64_t) + vb_align_up(length, sizeof(uint64_t));
    vb_status agreed = vb_leaders_agree(leaders, status, &width);
    if (agreed || status)
        return agreed ? agreed : status;

    char *ours = calloc((size_t)group->size + 1, width), *theirs = calloc(size, width);
    uint32_t *members = calloc(size, sizeof *members);
    bool has_memory = ours && theirs && members;
    int retained = 0;
    status =
        vb_leaders_agree(leaders, has_memory ? VB_OK : vb_fail_no_memory("the addresses of a group"), NULL);
    if (has_memory && !status &&
        !(status = swap_addresses(leaders, address, length, ours, theirs, size, width))) {
        status = import_addresses(theirs, width, members, size, &retained);
        status = await_earlier_closes(leaders, status, members, retained);
    }
    if (!status)
        status = vb_group_of(members, size, group->session, remote);
    while (retained > 0)
        vb_imported_peer_release(members[--retained]);
    free(ours);
    free(theirs);
    free(members);
    return status;
}

/* After their first messages the leaders go on in a context of their own. Either can then close that, when a
 * failure in its group has left the other waiting. */
static vb_status meet_other_leader(struct vb_leader_exchange *leaders, struct group_summary *ours,
                                   struct group_summary *theirs, struct vb_derived_context *own)
{
    ours->context = vb_context_mint();
    vb_status status = vb_leaders_sendrecv(leaders, ours, sizeof *ours, theirs, sizeof *theirs);

    if (status)
        return status;
    own->context = vb_max(ours->context, theirs->context);
    own->parent = vb_context_without_variant(leaders->key.context);
    vb_derived_context_add(own);
    leaders->key = vb_coll_message_key(own->context, 0, VB_FOR_LEADERS);
    return VB_OK;
}

/* Gives every local rank the remote group's summary. If the leader has failed, all of them fail. */
static vb_status swap_summaries(struct vb_leader_exchange *leaders, vb_status so_far, uint64_t job,
                                struct group_summary *theirs, struct vb_derived_context *own)
{
    const struct vb_group *group = leaders->team->group;
    struct group_summary ours = {job,
                                 group->size,
                                 {group->stride ? group->offset : group->range_count},
                                 group->stride,
                                 .status = VB_OK};

    if (vb_is_leader(leaders))
        theirs->status = so_far ? so_far : meet_other_leader(leaders, &ours, theirs, own);
    vb_status status = vb_leader_bcast(leaders, theirs, sizeof *theirs);
    return status || !theirs->status ? status : bcast_failure(leaders, theirs->status);
}

static vb_status create_intercomm(struct vb_leader_exchange *leaders, vb_status so_far,
                                  struct vb_derived_context *own, struct vb_errhandler *errhandler,
                                  struct vb_comm **made)
{
    struct vb_group *group = leaders->team->group, *remote = NULL;
    struct group_summary theirs = {0};
    uint64_t job = job_of(group);
    vb_status status = swap_summaries(leaders, so_far, job, &theirs, own);

    *made = NULL;
    if (status)
        return status;
    status = job && job == theirs.job ? receive_group_of_this_job(leaders, &theirs, &remote)
                                      : receive_group_of_other_jobs(leaders, theirs.size, &remote);
    int shared = status ? MPI_UNDEFINED : vb_group_find(group, remote, true);
    if (!status && shared == MPI_UNDEFINED)
        status = vb_comm_new(errhandler, group, remote, 0, made);
    vb_group_release(remote);
    /* Every rank sees an overlap by itself. An agreement would hang, waiting for the rank on both sides. */
    if (shared != MPI_UNDEFINED)
        return vb_fail(MPI_ERR_COMM, "the groups overlap: local rank %d is in the remote group too", shared);
    return vb_leaders_agree_on_context(leaders, status, made);
}

vb_status vb_leaders_create_intercomm(const struct vb_leader_exchange *leaders, vb_status so_far,
                                      struct vb_errhandler *errhandler, struct vb_comm **made)
{
    struct vb_leader_exchange exchange = *leaders;
    struct vb_derived_context own = {0};
    vb_status status = create_intercomm(&exchange, so_far, &own, errhandler, made);

    if (own.context)
        vb_derived_context_remove(&own);
    if (own.context && vb_is_process_failure(status))
        vb_context_close_at(leaders->peer, own.context, VB_ERR_PEER_FAILED);
    if (leaders->retains_peer)
        vb_imported_peer_release(leaders->peer->index);
    return status;
}
