/* A member that learns of a revocation passes it on, once, to the members 1, 2, 4, 8... positions ahead of
 * it, round the ring. So it reaches all of them in a logarithmic number of steps.
 *
 * Enough deaths could cut all those paths, and so could members that have freed the communicator and cannot
 * pass it on. So each member also answers for its successor: it tells the next one whenever that dies, or
 * replies that it does not know the communicator. The ring of those that matter is then never broken. */
#include "mpi/communicator/revoke.h"

#include "base/message.h"
#include "core/closures.h"
#include "core/deaths.h"
#include "mpi/bodies.h"
#include "mpi/communicator/failures.h"
#include "mpi/communicator/members.h"

/* The label of a packet. Its context is the communicator's. */
enum { TO_NEIGHBOR, TO_SUCCESSOR, NOT_KNOWN };

/* It stays for good. The duty to the successor outlasts the communicator, until an agreement settles it. */
struct revocation {
    struct vb_entry entry;     /* keyed by context id */
    struct vb_members members; /* referenced; none until this process knows the communicator */
    uint32_t successor;        /* its distance; 0 until the revocation has been passed on */
    bool is_settled;
};

static bool advance_all(struct vb_task *task);

static struct {
    struct vb_queue all;
    struct vb_task task;
} revocations = {.task = {.run = advance_all, .suits_background = true}};

static struct revocation *find(uint64_t context)
{
    return (struct revocation *)vb_queue_find(&revocations.all, (struct vb_header){context, 0});
}

static uint32_t member_ahead(const struct revocation *revocation, uint32_t distance)
{
    struct vb_members members = revocation->members;

    return vb_member_at(members, (vb_members_own_position(members) + distance) % vb_members_count(members));
}

/* Returns false if that member is dead. */
static bool tell(const struct revocation *revocation, uint32_t distance, unsigned label)
{
    uint32_t member = member_ahead(revocation, distance);

    if (vb_is_dead(member))
        return false;
    vb_packet_post(vb_peer_at(vb_default_worker(), member),
                   (struct vb_header){revocation->entry.key.context, label}, VB_PACKET_REVOKE, NULL, 0);
    return true;
}

static bool has_successor(const struct revocation *revocation)
{
    return revocation->successor < vb_members_count(revocation->members);
}

static void tell_next_successor(struct revocation *revocation)
{
    do
        revocation->successor++;
    while (has_successor(revocation) && !tell(revocation, revocation->successor, TO_SUCCESSOR));
}

static void advance(struct revocation *revocation)
{
    if (!revocation->members.first)
        return;
    if (revocation->successor) {
        if (has_successor(revocation) && vb_is_dead(member_ahead(revocation, revocation->successor)))
            tell_next_successor(revocation);
        return;
    }
    tell_next_successor(revocation);
    for (uint32_t distance = 2; distance < vb_members_count(revocation->members); distance *= 2)
        if (distance > revocation->successor)
            tell(revocation, distance, TO_NEIGHBOR);
}

void vb_revocations_advance(void)
{
    vb_list_for_each (link, &revocations.all.entries)
        advance((struct revocation *)link);
}

static bool advance_all(VB_UNUSED struct vb_task *task)
{
    vb_revocations_advance();
    return true;
}

bool vb_revocation_reaches(struct vb_comm *comm)
{
    struct revocation *revocation = find(comm->team.context);

    if (revocation && !revocation->members.first && !revocation->is_settled) {
        revocation->members = vb_members_of(comm);
        vb_group_share(comm->team.group);
        if (comm->team.remote)
            vb_group_share(comm->team.remote);
        vb_task_schedule(vb_default_worker(), &revocations.task);
    }
    return revocation || (comm->revoked_with && find(comm->revoked_with));
}

static void add(uint64_t context, bool is_settled)
{
    struct revocation *revocation = vb_allocate_or_die(sizeof *revocation, "a revocation");

    revocation->is_settled = is_settled;
    vb_queue_append(&revocations.all, &revocation->entry, (struct vb_header){context, 0});
    vb_context_close((struct vb_closure){context, VB_ERR_REVOKED, true});
    vb_comms_review_all();
    advance(revocation);
}

void vb_revoke_context(uint64_t context)
{
    if (!find(context))
        add(context, false);
}

/* The caller's communicator still holds the groups, so this frees neither. */
void vb_revocation_settle(uint64_t context)
{
    struct revocation *revocation = find(context);

    if (!revocation) {
        add(context, true);
        return;
    }
    vb_group_release(revocation->members.first);
    vb_group_release(revocation->members.second);
    revocation->members = (struct vb_members){0};
    revocation->is_settled = true;
}

void vb_revocation_on_packet(struct vb_peer *peer, const struct vb_packet *packet)
{
    struct vb_header header = packet->header;

    vb_revoke_context(header.context);
    struct revocation *revocation = find(header.context);
    if (revocation->is_settled)
        return;
    if (header.label == TO_SUCCESSOR && !revocation->members.first)
        vb_packet_post(peer, (struct vb_header){header.context, NOT_KNOWN}, VB_PACKET_REVOKE, NULL, 0);
    else if (header.label == NOT_KNOWN && has_successor(revocation) &&
             member_ahead(revocation, revocation->successor) == peer->index)
        tell_next_successor(revocation);
}

static bool await_empty_backlogs(struct vb_task *task)
{
    struct vb_worker *worker = vb_default_worker();

    if (vb_list_is_empty(&worker->backlogged_peers))
        vb_background_end(worker);
    else
        vb_task_schedule(worker, task);
    return false;
}

/* The caller may compute next, so the progress thread sends the packets that need a new connection. */
vb_status vb_mpi_comm_revoke(struct vb_comm *comm)
{
    static struct vb_task sender = {.run = await_empty_backlogs, .suits_background = true};
    struct vb_worker *worker = vb_default_worker();

    vb_revoke_context(comm->team.context);
    vb_progress(worker);
    if (!vb_list_is_empty(&worker->backlogged_peers) && vb_settings.overlap && !sender.scheduled) {
        vb_background_begin(worker);
        vb_task_schedule(worker, &sender);
    }
    return VB_OK;
}

vb_status vb_mpi_comm_is_revoked(struct vb_comm *comm, int *flag)
{
    if (comm->team.error != VB_ERR_REVOKED)
        vb_progress_or_yield(vb_default_worker());
    *flag = comm->team.error == VB_ERR_REVOKED;
    return VB_OK;
}
