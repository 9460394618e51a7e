/* Closes the connections to foreign peers that nothing refers to.
 *
 * MPI_Comm_free is local, so the two sides drop their last references at different times, and one may meet
 * the other again in between. So the side without references sends a request, and the other accepts it if it
 * has none either. Otherwise it refuses, and sends a request of its own later. Two requests that cross count
 * as accepted. Either way both sides know that no more messages will come before they close. */
#include "core/foreign.h"

#include "core/p2p/transfer.h"
#include "core/wireup.h"

/* The context of a CLOSE packet's header. */
enum { REQUEST, ACCEPT, REFUSE };

static bool advance_all(struct vb_task *);

static struct {
    struct vb_list active;  /* peers for which this side has a step to take */
    struct vb_list waiting; /* peers whose next packet is awaited */
    struct vb_task task;
} closing = {.task.run = advance_all};

static void move_to(struct vb_list *list, struct vb_foreign *foreign)
{
    if (foreign->list)
        vb_list_remove(foreign->list, &foreign->link);
    foreign->list = list;
    if (list)
        vb_list_append(list, &foreign->link);
    if (list == &closing.active)
        vb_task_schedule(vb_default_worker(), &closing.task);
}

static void start_closing(struct vb_foreign *foreign)
{
    foreign->state = VB_FOREIGN_CLOSING;
    move_to(&closing.active, foreign);
}

static bool is_settled(const struct vb_foreign *foreign)
{
    return foreign->state == VB_FOREIGN_OPEN || foreign->state == VB_FOREIGN_REFUSED;
}

void vb_foreign_retain(uint32_t index)
{
    if (!vb_peer_is_foreign(index))
        return;
    struct vb_foreign *foreign = vb_peer_foreign(index);
    if (foreign->references++ == 0 && is_settled(foreign)) {
        foreign->state = VB_FOREIGN_OPEN;
        move_to(NULL, foreign);
    }
}

void vb_foreign_release(uint32_t index)
{
    if (!vb_peer_is_foreign(index))
        return;
    struct vb_foreign *foreign = vb_peer_foreign(index);
    if (--foreign->references == 0 && foreign->state == VB_FOREIGN_OPEN)
        move_to(&closing.active, foreign);
}

void vb_foreign_add_dependent(uint32_t index)
{
    if (vb_peer_is_foreign(index))
        vb_peer_foreign(index)->dependents++;
}

void vb_foreign_remove_dependent(uint32_t index)
{
    if (vb_peer_is_foreign(index))
        vb_peer_foreign(index)->dependents--;
}

/* Accepting an endpoint that has carried nothing yet makes sure that it is closed in the end. */
bool vb_foreign_is_needed(struct vb_endpoint *endpoint)
{
    if (endpoint->process.job == vb_runtime.job.self.job)
        return true;
    const struct vb_peer *peer = endpoint->peer ? endpoint->peer : vb_wireup_accept(endpoint);
    return vb_peer_foreign(peer->index)->dependents > 0;
}

static bool has_left(const struct vb_peer *peer)
{
    return peer->error || peer->endpoint->transport->has_left(peer->endpoint);
}

bool vb_foreign_has_left(uint32_t index)
{
    const struct vb_peer *peer = vb_peer_is_foreign(index) ? vb_default_worker()->peers[index] : NULL;

    return peer && has_left(peer);
}

void vb_foreign_flush(uint32_t index)
{
    const struct vb_peer *peer = vb_peer_is_foreign(index) ? vb_default_worker()->peers[index] : NULL;

    if (peer) /* nothing more can be delivered to one that fails */
        vb_wait_until(vb_for_peer(peer),
                      !peer->backlogged && peer->endpoint->transport->has_delivered(peer->endpoint));
}

void vb_foreign_on_close(struct vb_peer *peer, const struct vb_packet *packet)
{
    struct vb_foreign *foreign = vb_peer_foreign(peer->index);
    bool in_use = foreign->references > 0;

    if (foreign->state == VB_FOREIGN_CLOSING)
        return;
    if (packet->header.context == REFUSE) {
        foreign->state = in_use ? VB_FOREIGN_OPEN : VB_FOREIGN_REFUSED;
        move_to(in_use ? NULL : &closing.waiting, foreign);
    } else if (foreign->state == VB_FOREIGN_REQUESTED) {
        start_closing(foreign);
    } else {
        vb_packet_post(peer, (struct vb_header){in_use ? REFUSE : ACCEPT, 0}, VB_PACKET_CLOSE, NULL, 0);
        if (!in_use)
            start_closing(foreign);
    }
}

/* The request stays out of the backlog, or MPI_Finalize would wait for a connection that nobody needs. */
static bool request_closing(struct vb_foreign *foreign, struct vb_peer *peer)
{
    const struct vb_transport *transport = peer->endpoint->transport;

    if (has_left(peer)) {
        foreign->state = VB_FOREIGN_CLOSING;
        return true;
    }
    if (peer->backlogged ||
        transport->send(peer->endpoint, (struct vb_header){REQUEST, 0}, VB_PACKET_CLOSE, NULL, 0) != VB_DONE)
        return false;
    foreign->state = VB_FOREIGN_REQUESTED;
    move_to(&closing.waiting, foreign);
    return true;
}

static bool close_connection(struct vb_foreign *foreign, struct vb_peer *peer)
{
    if (peer->backlogged || !peer->endpoint->transport->disconnect(peer->endpoint))
        return false;
    vb_p2p_forget_peer(peer); /* its communicators are gone, so nothing can receive its messages */
    vb_peer_free(peer);
    foreign->state = VB_FOREIGN_OPEN;
    if (foreign->references > 0)
        move_to(NULL, foreign);
    return true;
}

static bool advance(struct vb_foreign *foreign)
{
    struct vb_peer *peer = vb_default_worker()->peers[foreign->index];

    if (peer)
        return (foreign->state == VB_FOREIGN_CLOSING ? close_connection : request_closing)(foreign, peer);
    move_to(NULL, foreign);
    vb_peer_forget(foreign->index);
    return true;
}

static bool advance_all(VB_UNUSED struct vb_task *self)
{
    bool advanced = false;

    vb_list_for_each (link, &closing.active)
        advanced |= advance(vb_container_of(link, struct vb_foreign, link));
    if (!vb_list_is_empty(&closing.active))
        vb_task_schedule(vb_default_worker(), &closing.task);
    return advanced;
}

void vb_foreign_sweep(void)
{
    vb_list_for_each (link, &closing.waiting) {
        struct vb_foreign *foreign = vb_container_of(link, struct vb_foreign, link);

        if (vb_foreign_has_left(foreign->index))
            start_closing(foreign);
    }
}

static bool try_to_settle(struct vb_foreign *foreign)
{
    if (foreign->state == VB_FOREIGN_REQUESTED && vb_foreign_has_left(foreign->index))
        start_closing(foreign);
    return is_settled(foreign);
}

void vb_foreign_settle(uint32_t index)
{
    if (vb_peer_is_foreign(index))
        vb_wait_until(vb_for_operations(vb_default_worker()), try_to_settle(vb_peer_foreign(index)));
}
