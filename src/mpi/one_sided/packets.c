/* Sends a window's packets, and hands those that arrive to whom they concern. */
#include "mpi/one_sided/packets.h"

#include "mpi/one_sided/dynamic.h"
#include "mpi/one_sided/epoch.h"
#include "mpi/one_sided/operation.h"

enum { PACKET_KIND = VB_PACKET_FIRST_CLIENT + 8, RANK_SHIFT = 32 };

static struct vb_queue windows;

static void handle(struct vb_win *win, struct vb_target *from, enum vb_rma_verb verb, const void *payload)
{
    switch (verb) {
    case VB_RMA_UPDATE:
    case VB_RMA_FETCH:
        vb_operation_serve(win, verb == VB_RMA_FETCH ? from : NULL, payload);
        break;
    case VB_RMA_LOOK_UP:
        vb_dynamic_on_look_up(win, from, *(const uint64_t *)payload);
        break;
    case VB_RMA_REGION:
        vb_dynamic_on_region(from, payload);
        break;
    case VB_RMA_FORGET:
        vb_dynamic_on_forget(from, *(const uint64_t *)payload);
        break;
    case VB_RMA_ANSWER:
        vb_piece_finish(vb_container_of(vb_list_pop(&from->questions), struct vb_piece, question_link),
                        payload);
        break;
    case VB_RMA_LOCK_SHARED:
    case VB_RMA_LOCK_EXCLUSIVE:
        vb_lock_on_request(win, from, verb == VB_RMA_LOCK_EXCLUSIVE);
        break;
    case VB_RMA_GRANT:
        from->granted = true;
        break;
    case VB_RMA_UNLOCK:
        vb_lock_on_release(win);
        break;
    case VB_RMA_POST:
        from->posts++;
        break;
    case VB_RMA_COMPLETE:
        win->completions_due--;
        break;
    case VB_RMA_CONFIRM:
        break;
    }
    if (verb == VB_RMA_CONFIRM || verb == VB_RMA_LOOK_UP || verb == VB_RMA_FORGET)
        vb_rma_send(win, from, VB_RMA_ANSWER, NULL, 0);
}

/* An UNLOCK has no answer, so it can arrive after the window has been freed. */
static void on_packet(VB_UNUSED struct vb_peer *peer, const struct vb_packet *packet)
{
    struct vb_entry *entry = vb_queue_find(&windows, (struct vb_header){packet->header.context, 0});

    if (entry) {
        struct vb_win *win = vb_container_of(entry, struct vb_win, entry);
        handle(win, &win->targets[packet->header.label >> RANK_SHIFT], (uint32_t)packet->header.label,
               packet->payload);
    }
}

void vb_rma_list(struct vb_win *win)
{
    vb_packet_set_handler(PACKET_KIND, on_packet);
    vb_queue_append(&windows, &win->entry, (struct vb_header){win->comm->team.context, 0});
    win->listed = true;
}

void vb_rma_unlist(struct vb_win *win)
{
    if (win->listed)
        vb_queue_remove(&windows, &win->entry);
    win->listed = false;
    if (!vb_queue_oldest(&windows))
        vb_queue_clear(&windows);
}

void vb_rma_send(struct vb_win *win, struct vb_target *to, enum vb_rma_verb verb, const void *payload,
                 size_t length)
{
    struct vb_header header = {win->comm->team.context, (uint64_t)win->rank << RANK_SHIFT | verb};

    if (to == &win->targets[win->rank]) {
        handle(win, to, verb, payload);
        return;
    }
    vb_counters.rma_packets++;
    vb_packet_post(vb_target_peer(win, to), header, PACKET_KIND, payload, length);
}

void vb_rma_ask(struct vb_piece *piece, enum vb_rma_verb verb, const void *payload, size_t length)
{
    piece->target->unconfirmed = false;
    vb_list_append(&piece->target->questions, &piece->question_link);
    vb_rma_send(piece->win, piece->target, verb, payload, length);
}
