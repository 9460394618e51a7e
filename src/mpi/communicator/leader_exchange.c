/* Moves bytes between two groups, and agrees on a result across them. */
#include "mpi/communicator/leader_exchange.h"

#include <string.h>

#include "base/assert.h"
#include "core/p2p/coll_message.h"

struct vb_leader_exchange vb_leader_exchange_of(struct vb_comm *intercomm)
{
    return (struct vb_leader_exchange){
        .team = &intercomm->team,
        .peer = intercomm->rank == 0 ? vb_group_peer(intercomm->peers, 0) : NULL,
        .key = vb_coll_message_key(intercomm->team.context + VB_CONTEXT_CONSTRUCTION, 0, VB_FOR_BOTH_SIDES),
    };
}

static VB_COLD vb_status fail_transfer(vb_status status)
{
    return vb_fail(status, "the exchange with the other group's leader ended with %s", vb_error_name(status));
}

/* The short path: copies the message straight from the ring, if it arrives there within the spin count. */
static bool receive_in_place(const struct vb_leader_exchange *leaders, void *in, size_t length)
{
    unsigned spins = leaders->peer->worker->spin_count;
    struct vb_packet packet;

    if (!spins || !vb_coll_message_peek(leaders->peer, leaders->key, spins, &packet) ||
        packet.length != length)
        return false;
    memcpy(in, packet.payload, length);
    vb_consume(leaders->peer);
    return true;
}

vb_status vb_leaders_sendrecv(const struct vb_leader_exchange *leaders, const void *out, size_t out_length,
                              void *in, size_t in_length)
{
    vb_assert(vb_is_leader(leaders));
    struct vb_transfer send, receive;
    bool sent = !out_length || vb_coll_message_try_send(leaders->peer, leaders->key, out, out_length);
    vb_status status = VB_OK;

    if (!sent) {
        vb_transfer_init(&send, vb_bytes(out, out_length), NULL);
        vb_coll_message_send(&send, leaders->peer, leaders->key);
    }
    if (in_length && !(sent && receive_in_place(leaders, in, in_length))) {
        vb_transfer_init(&receive, vb_bytes(in, in_length), NULL);
        vb_coll_message_receive(&receive, leaders->peer, leaders->key);
        status = vb_wait(leaders->peer->worker, &receive.completion);
        if (status && status != MPI_ERR_TRUNCATE)
            status = fail_transfer(status);
        else if (status || receive.completion.bytes != in_length)
            status = vb_fail(MPI_ERR_NOT_SAME, "the other group's leader is in a different call");
    }
    vb_status send_status = sent ? VB_OK : vb_wait(leaders->peer->worker, &send.completion);
    return status || !send_status ? status : fail_transfer(send_status);
}

vb_status vb_leader_bcast(const struct vb_leader_exchange *leaders, void *data, size_t length)
{
    return length && leaders->team->group->size > 1
               ? vb_team_bcast(leaders->team, data, length, leaders->leader)
               : VB_OK;
}

static VB_COLD vb_status fail_at_leader(const struct vb_leader_exchange *leaders, vb_status status)
{
    return vb_is_leader(leaders) ? status : fail_transfer(status);
}

/* On an intercommunicator, whatever ends the leaders' exchange also closes the context of the broadcast. A
 * group by itself has to be told. */
vb_status vb_leaders_swap(const struct vb_leader_exchange *leaders, const void *out, size_t out_length,
                          void *in, size_t in_length)
{
    vb_status status =
        vb_is_leader(leaders) ? vb_leaders_sendrecv(leaders, out, out_length, in, in_length) : VB_OK;
    vb_status broadcast = vb_leader_bcast(leaders, in, in_length);

    if (!broadcast && !leaders->team->remote && in_length)
        broadcast = vb_leader_bcast(leaders, &status, sizeof status);
    return status ? fail_at_leader(leaders, status) : broadcast;
}

/* Each group that has failed sends its error message to the other. The call fails anyway, so a failure of
 * this exchange only leaves the message empty. */
static VB_COLD vb_status swap_failures(const struct vb_leader_exchange *leaders, vb_status ours,
                                       vb_status theirs)
{
    struct vb_failure own = vb_failure_save();
    char text[VB_FAILURE_TEXT_MAX] = "";

    vb_leaders_swap(leaders, own.text, ours ? sizeof own.text : 0, text, theirs ? sizeof text : 0);
    return ours ? vb_fail(ours, "%s", own.text) : vb_fail(theirs, "in the remote group: %s", text);
}

vb_status vb_leaders_agree(const struct vb_leader_exchange *leaders, vb_status so_far, uint64_t *greatest)
{
    struct {
        uint64_t value;
        vb_status status, exchange;
    } ours = {.value = greatest ? *greatest : 0}, theirs = {0};

    ours.status = vb_team_agree(leaders->team, so_far, &ours.value);
    if (vb_is_leader(leaders))
        theirs.exchange = vb_leaders_sendrecv(leaders, &ours, sizeof ours, &theirs, sizeof theirs);
    vb_status status = vb_leader_bcast(leaders, &theirs, sizeof theirs);
    if (greatest)
        *greatest = ours.value > theirs.value ? ours.value : theirs.value;
    if (!status && theirs.exchange)
        return fail_at_leader(leaders, theirs.exchange);
    if (status || !(ours.status || theirs.status))
        return status;
    return swap_failures(leaders, ours.status, theirs.status);
}
