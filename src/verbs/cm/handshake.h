/* What the UD and librdmacm handshakes share: whom they listen to, and their timers. */
#pragma once

#include "verbs/cm/cm.h"

/* For a message that lacks the secret or has another wire version, and is dropped. */
void vb_handshake_count_stray(void);

static inline struct vb_process vb_handshake_process(const struct vb_cm_sender *sender)
{
    return (struct vb_process){sender->job, sender->rank};
}

static inline struct vb_cm_interface *vb_handshake_owner(struct vb_cm *cm, const struct vb_cm_sender *sender)
{
    return &cm->interfaces[sender->index];
}

/* Whether a request is from a dead process, for an endpoint that has been disconnected, or for an interface
 * that is closing. */
bool vb_handshake_is_too_late(struct vb_cm *cm, const struct vb_cm_sender *sender);

/* Whether the connection may have channels with this sender. A request from a later endpoint of the same
 * process shows that the one which the connection knows has left. */
bool vb_handshake_admits(struct vb_cm_connection *connection, const struct vb_cm_sender *sender);

/* When two requests cross, the one from the lower job id and rank is answered. */
bool vb_handshake_wins_tie(const struct vb_cm_connection *connection);

/* The peer has answered that it cannot take the channel yet. */
void vb_handshake_note_busy(struct vb_cm_channel *channel);

/* The peer's request has crossed this one and lost the tie. If the peer was busy, it no longer is. */
void vb_handshake_note_crossing(struct vb_cm_channel *channel);

/* Sends the messages that are due, and destroys the channels that have been given up. Returns the
 * milliseconds until the next message, or -1. */
int vb_handshake_send_due(struct vb_cm *cm);
