/* How the daemons that one srun has started become a tree. srun's environment, which other users cannot read,
 * carries VERBENA_CALLBACK="PORT:REQUEST_TOKEN:REPLY_TOKEN" with the tokens in hexadecimal.
 *
 * 1. The daemon opens a listening socket, dials mpirun's port, and runs the handshake of
 *    base/socket/handshake.h. It then sends a `struct daemon_identity`, and mpirun answers with one byte.
 * 2. For a child of mpirun, that connection becomes the link. Any other is closed at once.
 * 3. When the daemon's parent has joined the tree, mpirun sends it the address, and it dials the daemon. */
#pragma once

#include "base/job.h"
#include "base/socket/address.h"

enum { TOKEN_DIGITS = 2 * VB_TOKEN_MAX };

/* Connections that have not shown the token are dropped after this time, or when there are too many. */
enum { HANDSHAKE_SECONDS = 10, UNAUTHENTICATED_MAX = 256 };

struct daemon_identity {
    char name[VB_HOST_MAX];     /* by which mpirun knows the node: Slurm's, or VB_ATTACH_NODE_FORMAT */
    char new_name[VB_HOST_MAX]; /* Slurm's, if mpirun does not know that yet; otherwise empty */
    struct vb_listen_address address;
};

enum callback_answer { PARENT_IS_MPIRUN = 'm', PARENT_WILL_DIAL = 'd' };

/* The caller fills in the tokens. */
static inline struct vb_handshake callback_handshake(void)
{
    return (struct vb_handshake){.protocol = UINT64_C(0x31304e5552425621), /* "!VBRUN01" */
                                 .token_size = VB_TOKEN_MAX};
}

/* A parent dials several addresses at once. The one byte of identity marks the connection that it keeps. */
static inline struct vb_handshake parent_handshake(const struct vb_listen_address *child)
{
    return vb_listen_address_handshake(child, UINT64_C(0x3130524150425621), 1); /* "!VBPAR01" */
}
