/* A rank's use of the daemon socket (protocol/daemon_socket.h). Private to this folder. */
#pragma once

#include "pmi/client.h"

/* Looks for the socket, and returns whether mpirun has offered one. From here on a rank in a namespace of its
 * own has the daemon open the shared memory of processes outside it. Called once, before the others. */
bool vb_inherited_socket_find(void);

/* Whether the socket is open, and PMIx is known not to work or is not wanted. */
bool vb_inherited_socket_replaces_pmix(void);

/* Makes this rank's connection to the daemon. `*address_file` may be -1. */
vb_status vb_inherited_socket_join(uint32_t rank, int *connection, int *address_file);
