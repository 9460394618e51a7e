/* Sends a window's control packets, and dispatches those that arrive. */
#include "mpi/one_sided/control.h"

#include "base/assert.h"
#include "mpi/communicator/failures.h"
#include "mpi/one_sided/copied/offer.h"
#include "mpi/one_sided/dynamic.h"
#include "mpi/one_sided/epoch.h"
#include "mpi/one_sided/failure.h"
#include "mpi/one_sided/served/serve.h"
#include "mpi/one_sided/targets.h"

static struct vb_queue windows; /* by context id */

/* The payload of GET_INFO, LOOK_UP and INVALIDATE. */
struct request {
    uint64_t address, reply_id;
};

static enum vb_win_packet_type type_of(const struct vb_packet *packet)
{
    return (uint8_t)packet->header.label;
}

static uint32_t number_of(const struct vb_packet *packet)
{
    return (uint32_t)packet->header.label >> VB_WIN_NUMBER_SHIFT;
}

static void on_info(struct vb_target *target, const struct vb_win_info *info, bool grants_lock)
{
    vb_assert(target);
    target->info = *info;
    if (grants_lock)
        target->granted = true;
}

/* The packets that use the sender's target follow one that this rank sent to it, so the target exists. `peer`
 * is NULL for a packet from this rank itself. */
static void handle(struct vb_win *win, struct vb_peer *peer, const struct vb_packet *packet)
{
    enum vb_win_packet_type type = type_of(packet);
    uint32_t number = number_of(packet);
    int from = (int)(packet->header.label >> VB_WIN_RANK_SHIFT);
    const void *payload = packet->payload;
    const struct request *request = payload;

    switch (type) {
    case VB_WIN_PACKET_GET_INFO:
    case VB_WIN_PACKET_LOOK_UP:
        if (win->mode == VB_WIN_SERVED)
            vb_win_send_with_info(win, from, VB_WIN_PACKET_INFO);
        if (type == VB_WIN_PACKET_LOOK_UP)
            vb_dynamic_on_look_up(win, from, request->address);
        vb_rma_reply(peer, request->reply_id);
        break;
    case VB_WIN_PACKET_INFO:
    case VB_WIN_PACKET_GRANT:
        on_info(vb_target_find(win, from), payload, type == VB_WIN_PACKET_GRANT);
        break;
    case VB_WIN_PACKET_INVALIDATE:
        vb_dynamic_on_invalidate(vb_target_find(win, from), request->address);
        vb_rma_reply(peer, request->reply_id);
        break;
    case VB_WIN_PACKET_REGION:
        vb_dynamic_on_region(vb_target_find(win, from), payload);
        break;
    case VB_WIN_PACKET_LOCK_SHARED:
    case VB_WIN_PACKET_LOCK_EXCLUSIVE:
    case VB_WIN_PACKET_UNLOCK:
    case VB_WIN_PACKET_BATCH:
    case VB_WIN_PACKET_PULL:
        if (win->mode == VB_WIN_SERVED)
            vb_serve_on_request(win, from, type, number, payload, packet->length);
        else
            vb_offer_on_arrival(win, peer, from, number, packet, type == VB_WIN_PACKET_PULL);
        break;
    case VB_WIN_PACKET_RELEASED:
        vb_serve_on_released(win, *(const uint64_t *)payload);
        break;
    case VB_WIN_PACKET_APPLIED:
        vb_batch_on_applied(win, vb_target_find(win, from), number, payload);
        break;
    case VB_WIN_PACKET_DECLINED:
        vb_offer_on_declined(vb_target_find(win, from));
        break;
    case VB_WIN_PACKET_POST:
        vb_win_on_post(win, from, win->mode == VB_WIN_SERVED ? payload : NULL);
        break;
    case VB_WIN_PACKET_COMPLETE:
        win->completions_due--;
        break;
    case VB_WIN_PACKET_FAILED:
    case VB_WIN_PACKET_LEAVING:
    case VB_WIN_PACKET_LEFT:
        vb_win_note_failure(win, (vb_status)number);
        if (type != VB_WIN_PACKET_FAILED)
            vb_win_on_leave(win, peer, type == VB_WIN_PACKET_LEAVING);
        break;
    }
}

void vb_win_send_notice(struct vb_peer *peer, uint64_t context, enum vb_win_packet_type type, vb_status error)
{
    vb_packet_post(peer, (struct vb_header){context, (uint64_t)error << VB_WIN_NUMBER_SHIFT | type},
                   VB_PACKET_WINDOW, NULL, 0);
}

/* For a window that has failed or is gone. The senders of the other packets stop waiting when they hear of
 * the failure. */
static void refuse(struct vb_peer *peer, const struct vb_packet *packet)
{
    enum vb_win_packet_type type = type_of(packet);
    uint64_t context = packet->header.context;

    if (type == VB_WIN_PACKET_LEAVING) {
        vb_win_send_notice(peer, context, VB_WIN_PACKET_LEFT, (vb_status)number_of(packet));
    } else if (type == VB_WIN_PACKET_GET_INFO || type == VB_WIN_PACKET_LOOK_UP ||
               type == VB_WIN_PACKET_INVALIDATE) {
        vb_status error = vb_context_error(peer->worker, context, VB_TRAFFIC_COLL);

        vb_win_send_notice(peer, context, VB_WIN_PACKET_FAILED, error ? error : VB_ERR_PEER_FAILED);
        vb_rma_reply(peer, ((const struct request *)packet->payload)->reply_id);
    }
}

static struct vb_win *find(uint64_t context)
{
    struct vb_entry *entry = vb_queue_find(&windows, (struct vb_header){context, 0});

    return entry ? vb_container_of(entry, struct vb_win, entry) : NULL;
}

/* Nobody waits for an UNLOCK, or for an offer that was taken back, so some packets arrive after their window
 * has been freed. */
static void on_packet(struct vb_peer *peer, const struct vb_packet *packet)
{
    struct vb_win *win = find(packet->header.context);

    if (vb_unlikely(!win || (win->error && type_of(packet) < VB_WIN_PACKET_FAILED))) {
        refuse(peer, packet);
        return;
    }
    peer->worker->counters.rma_packets_received++;
    handle(win, peer, packet);
}

static void on_comm_failure(const struct vb_comm *comm)
{
    struct vb_win *win = find(comm->team.context);

    if (win)
        vb_win_note_failure(win, comm->team.error);
}

void vb_windows_attach(void)
{
    vb_packet_set_handler(vb_default_worker(), VB_PACKET_WINDOW, on_packet);
    vb_comm_set_private_observer(on_comm_failure);
}

void vb_win_start_receiving(struct vb_win *win)
{
    vb_queue_append(&windows, &win->entry, (struct vb_header){win->comm->team.context, 0});
    win->receiving = true;
    win->error = win->comm->team.error;
}

void vb_win_stop_receiving(struct vb_win *win)
{
    if (win->receiving)
        vb_queue_remove(&windows, &win->entry);
    win->receiving = false;
    if (vb_queue_oldest(&windows))
        return;
    vb_queue_clear(&windows);
    vb_batch_free_spares();
}

void vb_win_send_numbered(struct vb_win *win, int rank, enum vb_win_packet_type type, uint32_t number,
                          const void *payload, size_t length)
{
    struct vb_header header = vb_win_header(win, type, number);

    if (rank == win->rank) {
        handle(win, NULL, &(struct vb_packet){header, payload, (uint32_t)length, VB_PACKET_WINDOW});
        return;
    }
    win->worker->counters.rma_packets++;
    vb_packet_post(vb_win_peer(win, rank), header, VB_PACKET_WINDOW, payload, length);
}

void vb_win_send_with_info(struct vb_win *win, int rank, enum vb_win_packet_type type)
{
    if (vb_unlikely(win->error))
        return;
    if (win->mode == VB_WIN_SERVED && !win->infos)
        vb_win_note_informed(win, rank);
    vb_win_send(win, rank, type, &win->self->info, win->mode == VB_WIN_SERVED ? sizeof win->self->info : 0);
}

void vb_win_send_request(struct vb_win *win, struct vb_target *to, enum vb_win_packet_type type,
                         uint64_t address)
{
    struct vb_win_fragment *fragment = vb_win_fragment_new(win, to, NULL);
    struct request request = {address, vb_rma_expect_reply(&fragment->rma, vb_target_peer(win, to))};

    vb_assert(!to->local);
    vb_win_send(win, to->rank, type, &request, sizeof request);
}
