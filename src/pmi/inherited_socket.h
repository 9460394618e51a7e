/* A rank's use of the daemon socket (protocol/daemon_socket.h). Private to this folder. */
#pragma once

#include "pmi/client.h"

/* Looks for the socket, and returns whether mpirun has offered one. From here on a rank in a namespace of its
 * own has the daemon open the shared memory of processes outside it. Called before the others. */
bool vb_inherited_socket_find(void);

/* In its place, for a socket that a daemon has sent (protocol/attach.h). */
bool vb_inherited_socket_take(int descriptor, const char *description, const char *name);

const char *vb_inherited_socket_job_name(void);

/* Whether the socket is open, and PMIx is known not to work or is not wanted. */
bool vb_inherited_socket_replaces_pmix(void);

/* Makes this rank's connection to the daemon. `*address_file` may be -1. */
vb_status vb_inherited_socket_join(uint32_t rank, int *connection, int *address_file);

/* Tells the daemon which process is the rank, as a wrapper may have started it, and that this is its thread.
 */
void vb_inherited_socket_introduce(void);

/* Makes VB_CALL_WATCH. Returns the descriptor of the log of deaths, or -1. */
int vb_inherited_socket_watch(void);

/* Makes VB_CALL_ABORT, if mpirun has started this process. */
void vb_inherited_socket_abort(int exit_status);

/* Returns whether the daemon has taken it. For a rank that is about to die; safe in a signal handler. */
bool vb_inherited_socket_send_stack(const char *what, const char *details, const char *stack);
