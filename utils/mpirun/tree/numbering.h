/* Keeps a fault-tolerant tree from losing the messages between mpirun and a daemon when a daemon in between
 * is lost. The sender numbers each message, and keeps it until it is acknowledged. The receiver takes only
 * the next in order. Once the path has been repaired, both ends send again what they have kept.
 *
 * Broadcasts have one series of numbers. A message to one daemon is taken only after the broadcasts that came
 * before it, and the first such message tells a new daemon which broadcast is its first. */
#pragma once

#include "mpirun/tree/protocol.h"

/* How much has arrived from the other end. */
struct acknowledgement {
    uint32_t messages, broadcasts;
};

bool numbering_applies(const struct tree_message *message);
void numbering_send(const struct tree_message *message);

/* Takes a MESSAGE_NUMBERED, and delivers what is in it if that is next. */
bool numbering_receive(struct tree_message *envelope);

/* In these, `peer` is a daemon for mpirun, and HEAD for a daemon. */
struct acknowledgement numbering_acknowledge(uint32_t peer);
void numbering_take_acknowledgement(uint32_t peer, struct acknowledgement acknowledgement);
void numbering_resend(uint32_t peer);

/* For mpirun. The first starts afresh with a new daemon. After the second, nothing passes to or from it. */
void numbering_open(uint32_t node);
void numbering_close(uint32_t node);

/* Frees the broadcasts that all daemons have acknowledged. */
void numbering_trim_broadcasts(void);

/* If set, it is called each time that so much has been sent or received that an acknowledgement is due. */
extern void (*numbering_on_much_traffic)(void);
