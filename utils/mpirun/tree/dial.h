/* Dials, from the event loop, a daemon that waits for its parent (callback.h), or mpirun (lease.h). */
#pragma once

#include "base/socket/address.h"
#include "base/socket/dialer.h"

struct dial {
    /* Called once, from the loop, unless the dial is cancelled. `socket` is -1 if the dial has failed. */
    void (*on_done)(struct dial *dial, int socket);
    struct vb_dialer dialer;
    struct event *event; /* NULL unless the dial is under way */
    uint64_t started;
};

vb_status dial_start(struct dial *dial, const struct vb_listen_address *address);
vb_status dial_start_as(struct dial *dial, const struct vb_listen_address *address,
                        struct vb_handshake handshake, const void *identity);
void dial_cancel(struct dial *dial);

/* Says what has happened at each address. The caller frees it. */
char *dial_explain(const struct dial *dial);

/* For a process with no event loop. The second closes the dialer, and returns the socket or -1. */
vb_status dial_prepare(struct vb_dialer *dialer, const struct vb_listen_address *address,
                       struct vb_handshake handshake, const void *identity);
int dial_and_wait(struct vb_dialer *dialer, uint64_t milliseconds);
