/* The control packets between the ranks of a window. A header holds the window's context id, the sender's
 * rank, a batch's number and the type. */
#pragma once

#include "mpi/one_sided/fragment.h"

enum vb_win_packet_type {
    /* A served window's infos. The first is sent with vb_win_send_request. */
    VB_WIN_PACKET_GET_INFO, /* an INFO precedes the reply */
    VB_WIN_PACKET_INFO,
    /* Dynamic windows. The first two are sent with vb_win_send_request. */
    VB_WIN_PACKET_LOOK_UP,    /* a REGION, if the address is attached, precedes the reply */
    VB_WIN_PACKET_INVALIDATE, /* the region at this address is being detached */
    VB_WIN_PACKET_REGION,     /* a struct vb_attached_region */
    /* The lock of a served window. */
    VB_WIN_PACKET_LOCK_SHARED,
    VB_WIN_PACKET_LOCK_EXCLUSIVE,
    VB_WIN_PACKET_GRANT,
    VB_WIN_PACKET_UNLOCK,
    VB_WIN_PACKET_RELEASED, /* the sender no longer owns the HCA lock, which the target's CPU was waiting for
                             */
    /* Batches. These have a number. */
    VB_WIN_PACKET_BATCH,
    VB_WIN_PACKET_PULL, /* an offer whose operand the target must fetch */
    VB_WIN_PACKET_APPLIED,
    VB_WIN_PACKET_DECLINED,
    /* MPI_Win_post and MPI_Win_complete. */
    VB_WIN_PACKET_POST,
    VB_WIN_PACKET_COMPLETE,
    /* Notices that the window has failed. Their number is the error, and they have no rank. */
    VB_WIN_PACKET_FAILED,
    VB_WIN_PACKET_LEAVING, /* for these two see failure.c */
    VB_WIN_PACKET_LEFT,
};

/* Has packets and failures reach the windows. It must precede a window's first collective. */
void vb_windows_attach(void);

void vb_win_start_receiving(struct vb_win *win);
void vb_win_stop_receiving(struct vb_win *win);

enum { VB_WIN_NUMBER_SHIFT = 8, VB_WIN_RANK_SHIFT = 32 };

static inline struct vb_header vb_win_header(const struct vb_win *win, enum vb_win_packet_type type,
                                             uint32_t number)
{
    return (struct vb_header){win->comm->team.context, (uint64_t)win->rank << VB_WIN_RANK_SHIFT |
                                                           number << VB_WIN_NUMBER_SHIFT | type};
}

/* These two do not wait. A packet to this rank itself is handled at once. */
void vb_win_send_numbered(struct vb_win *win, int rank, enum vb_win_packet_type type, uint32_t number,
                          const void *payload, size_t length);

static inline void vb_win_send(struct vb_win *win, int rank, enum vb_win_packet_type type,
                               const void *payload, size_t length)
{
    vb_win_send_numbered(win, rank, type, 0, payload, length);
}

void vb_win_send_notice(struct vb_peer *peer, uint64_t context, enum vb_win_packet_type type,
                        vb_status error);

/* Sends an INFO, a GRANT or a POST. In a served window each carries this rank's info, so that an origin which
 * has waited for a lock or a post need not ask for it. */
void vb_win_send_with_info(struct vb_win *win, int rank, enum vb_win_packet_type type);

/* Sends an address to another rank, and adds a fragment that is done when that rank has replied. */
void vb_win_send_request(struct vb_win *win, struct vb_target *to, enum vb_win_packet_type type,
                         uint64_t address);
