/* The packets between the ranks of a window. A header holds the window's context id, the sender's rank and a
 * verb. A question gets one ANSWER, and answers come in the order of the questions. */
#pragma once

#include "mpi/one_sided/piece.h"

enum vb_rma_verb {
    VB_RMA_UPDATE,  /* an operation; see remote.c */
    VB_RMA_FETCH,   /* a question: the same, for the former values */
    VB_RMA_CONFIRM, /* a question that only shows all before it to be done */
    VB_RMA_LOOK_UP, /* a question: an address. If it is attached, a REGION goes ahead of the answer */
    VB_RMA_REGION,
    VB_RMA_FORGET, /* a question: the address of memory that is being detached */
    VB_RMA_ANSWER,
    VB_RMA_LOCK_SHARED,
    VB_RMA_LOCK_EXCLUSIVE,
    VB_RMA_GRANT,
    VB_RMA_UNLOCK,
    VB_RMA_POST,
    VB_RMA_COMPLETE,
};

/* Lets packets find the window, and stops that. */
void vb_rma_list(struct vb_win *win);
void vb_rma_unlist(struct vb_win *win);

/* Neither waits. A packet to this rank itself is handled at once. */
void vb_rma_send(struct vb_win *win, struct vb_target *to, enum vb_rma_verb verb, const void *payload,
                 size_t length);
void vb_rma_ask(struct vb_piece *piece, enum vb_rma_verb verb, const void *payload, size_t length);
