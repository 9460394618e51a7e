/* Runs coll/consensus.h among a communicator's members, over packets, and keeps its decisions for as long as
 * another member may ask for them. */
#include "mpi/communicator/agree.h"

#include <stdlib.h>

#include "base/message.h"
#include "core/deaths.h"
#include "mpi/communicator/failures.h"
#include "mpi/communicator/members.h"
#include "mpi/communicator/revoke.h"

enum { RADIX = 4 };

/* The agreements on one context id. The last decision may be asked for after the communicator has been freed,
 * so this stays for good. */
struct series {
    struct vb_entry entry;
    uint64_t started; /* by this process, so far */
    uint64_t oldest;  /* every live member has finished those before this one, and they are forgotten */
    struct vb_list rounds;
};

/* One agreement. It is made by the first message if that comes before this process joins. */
struct round {
    struct vb_link link, open_link;
    struct series *series;
    uint64_t number;
    struct vb_consensus consensus;
    struct vb_agreement *agreement; /* from joining until it is completed; the round is then open */
};

/* The payload of a packet. Its header holds the context id and the round's number. */
struct message {
    struct vb_consensus_value value;
    uint32_t kind, sender;
};

static struct {
    struct vb_queue series;
    struct vb_list open_rounds;
    bool has_crossed_jobs;
} agreements;

static struct series *series_of(uint64_t context)
{
    struct vb_header key = {context, 0};
    struct series *series = (struct series *)vb_queue_find(&agreements.series, key);

    if (!series) {
        series = vb_allocate_or_die(sizeof *series, "a communicator's agreements");
        vb_queue_append(&agreements.series, &series->entry, key);
    }
    return series;
}

static struct round *round_of(struct series *series, uint64_t number)
{
    vb_list_for_each (link, &series->rounds)
        if (((struct round *)link)->number == number)
            return (struct round *)link;
    struct round *round = vb_allocate_or_die(sizeof *round, "an agreement");

    *round = (struct round){.series = series, .number = number, .consensus.value = VB_CONSENSUS_NEUTRAL};
    vb_list_append(&series->rounds, &round->link);
    return round;
}

static void send_to_peer(const struct round *round, struct vb_peer *peer, enum vb_consensus_message kind)
{
    struct message message = {round->consensus.value, kind, round->consensus.position};

    vb_packet_post(peer, (struct vb_header){round->series->entry.key.context, round->number},
                   VB_PACKET_CONSENSUS, &message, sizeof message);
}

static void send_to_member(const struct vb_consensus *consensus, uint32_t position,
                           enum vb_consensus_message kind)
{
    const struct round *round = vb_container_of(consensus, struct round, consensus);

    send_to_peer(round, vb_member_peer(vb_members_of(round->agreement->comm), position), kind);
}

/* Only a death that the communicator's lists have, so that a member which is passed over is counted. */
static bool is_dead(const struct vb_consensus *consensus, uint32_t position)
{
    const struct vb_comm *comm = vb_container_of(consensus, struct round, consensus)->agreement->comm;

    return comm->failures && comm->team.error &&
           vb_death_position(vb_member_at(vb_members_of(comm), position)) < comm->failures->reviewed;
}

static const struct vb_consensus_ops ops = {is_dead, send_to_member};

static int side_of(const struct vb_comm *comm, const struct vb_group *group)
{
    return group != vb_members_of(comm).first;
}

uint32_t vb_agreed_dead(const struct vb_agreement *agreement, const struct vb_group *group)
{
    return agreement->decision.dead[side_of(agreement->comm, group)];
}

int vb_agreed_flag(const struct vb_agreement *agreement)
{
    return (int)agreement->decision.flags[side_of(agreement->comm, agreement->comm->peers)];
}

static struct vb_consensus_value deaths_known(const struct vb_comm *comm)
{
    struct vb_members members = vb_members_of(comm);
    struct vb_consensus_value value = VB_CONSENSUS_NEUTRAL;

    value.dead[0] = vb_comm_dead_of(comm, members.first).count;
    value.dead[1] = vb_comm_dead_of(comm, members.second).count;
    return value;
}

static void forget_before(struct series *series, uint64_t number)
{
    series->oldest = vb_max(series->oldest, number);
    vb_list_for_each (link, &series->rounds)
        if (((struct round *)link)->number < series->oldest) {
            vb_list_remove(&series->rounds, link);
            free(link);
        }
}

static void complete(struct round *round)
{
    struct vb_agreement *agreement = round->agreement;

    agreement->decision = round->consensus.value;
    if (agreement->decision.is_revoked)
        vb_revocation_settle(agreement->comm->team.context);
    round->agreement = NULL;
    vb_list_remove(&agreements.open_rounds, &round->open_link);
    forget_before(round->series, agreement->decision.oldest_open);
    vb_complete(agreement->completion);
}

/* For an open round. The decision may count deaths whose announcement has yet to reach this process. */
static void advance(struct round *round)
{
    struct vb_consensus *consensus = &round->consensus;
    struct vb_consensus_value known = deaths_known(round->agreement->comm);

    if (!consensus->is_decided)
        vb_consensus_combine(&consensus->value, &known);
    vb_consensus_advance(consensus);
    if (consensus->is_decided && consensus->value.dead[0] <= known.dead[0] &&
        consensus->value.dead[1] <= known.dead[1])
        complete(round);
}

bool vb_has_agreed_across_jobs(void)
{
    return agreements.has_crossed_jobs;
}

void vb_agreements_advance(void)
{
    vb_list_for_each (link, &agreements.open_rounds)
        advance(vb_container_of(link, struct round, open_link));
}

void vb_agreement_on_packet(struct vb_peer *peer, const struct vb_packet *packet)
{
    const struct message *message = packet->payload;
    struct series *series = series_of(packet->header.context);

    if (packet->header.label < series->oldest)
        return;
    struct round *round = round_of(series, packet->header.label);

    if (vb_consensus_receive(&round->consensus, message->sender, message->kind, &message->value))
        send_to_peer(round, peer, VB_CONSENSUS_DECISION);
    if (round->agreement)
        advance(round);
}

static uint64_t oldest_open_of(const struct series *series)
{
    uint64_t oldest = UINT64_MAX;

    vb_list_for_each (link, &series->rounds)
        if (((struct round *)link)->agreement)
            oldest = vb_min(oldest, ((struct round *)link)->number);
    return oldest;
}

void vb_agreement_start(struct vb_agreement *agreement, uint64_t context)
{
    struct vb_comm *comm = agreement->comm;
    struct vb_members members = vb_members_of(comm);
    struct series *series = series_of(comm->team.context);
    struct round *round = round_of(series, series->started++);
    struct vb_consensus_value own = VB_CONSENSUS_NEUTRAL;

    vb_deaths_review();
    agreements.has_crossed_jobs |= comm->connects_jobs;
    round->agreement = agreement;
    vb_list_append(&agreements.open_rounds, &round->open_link);
    round->consensus.ops = &ops;
    round->consensus.position = vb_members_own_position(members);
    round->consensus.size = vb_members_count(members);
    round->consensus.radix = RADIX;
    if (agreement->flag)
        own.flags[side_of(comm, comm->team.group)] = (uint32_t)*agreement->flag;
    own.acknowledged[side_of(comm, comm->peers)] = comm->failures ? comm->failures->acknowledged : 0;
    own.oldest_open = oldest_open_of(series);
    own.context = context;
    own.is_revoked = comm->team.error == VB_ERR_REVOKED;
    vb_consensus_combine(&round->consensus.value, &own);
    advance(round);
}
