/* The daemon socket: one end of a socket pair that every rank inherits from mpirun's daemon. It reaches the
 * daemon from any namespace, which PMIx, over TCP on loopback, does not.
 *
 * All of a node's ranks, and whatever they start, hold the same end. So it carries only single datagrams to
 * the daemon: a call, the job's name, and the call's fields (wire.h). With each goes one end of a new socket
 * pair, on which the daemon answers. The numbers here are fixed, as in requests.h. */
#pragma once

#include "base/compiler.h"

/* Its value is a vb_daemon_socket_format. Launchers and container tools pass on, or drop, the variables of
 * PMIx as a group, and this one belongs with them. */
#define VB_DAEMON_SOCKET_VARIABLE "PMIX_VERBENA_SOCKET"

/* What decides whether two processes reach each other. A namespace is given by its inode; 0 if unknown. */
struct vb_confinement {
    uint32_t user, group;
    uint32_t network_namespace, user_namespace, pid_namespace, ipc_namespace;
};

struct vb_daemon_socket {
    uint32_t descriptor, inode; /* a wrapper may have closed the descriptor, and used its number again */
    uint32_t has_pmix_server;
    struct vb_confinement daemon;
};

struct vb_confinement vb_own_confinement(void);

/* The caller frees the text. */
char *vb_daemon_socket_format(const struct vb_daemon_socket *socket);
bool vb_daemon_socket_parse(const char *text, struct vb_daemon_socket *socket);

/* The answer to a call is an int32_t, perhaps with a descriptor. A refusal closes the new socket instead. */
enum vb_daemon_call {
    /* Rank. Gives the node's address file if it can, and the new socket becomes the rank's connection. */
    VB_CALL_JOIN = 0,
    /* Process id, descriptor, the low and the high half of an inode. Gives that segment of shared memory, or
     * else an error number. */
    VB_CALL_OPEN_SEGMENT = 1,
    /* Gives the caller's process id in the daemon's PID namespace. */
    VB_CALL_GET_PID = 2,
    /* Rank, and its vb_mpi_thread (stacks.h). The caller is that rank's process, and awaits no answer. */
    VB_CALL_INTRODUCE = 3,
    /* Rank, what has happened to it, lines of details, and its stack. It dies once it has the answer. */
    VB_CALL_FAILURE_STACK = 4,
    /* Rank. The caller is the process whose end is that rank's death. Gives the job's log of deaths. */
    VB_CALL_WATCH = 5,
    /* Rank, exit status. From a rank that has not joined, whose exit would not end a fault-tolerant job. */
    VB_CALL_ABORT = 6,
};

enum { VB_DAEMON_CALL_MAX = 12 * VB_KIB };

/* A connection does what PMIx otherwise does. Each frame is its length, an id that the rank chooses, a code
 * and a body. From the rank, the code is one of these. The answer has the same id, and the code 0 unless it
 * has failed. */
enum vb_frame_code {
    VB_FRAME_DESCRIBE = 0, /* gives the job's size, its universe's, its mapping, and VB_KEY_JOB */
    VB_FRAME_REQUEST = 1,  /* a request of requests.h; gives its answer */
    VB_FRAME_ABORT = 2,    /* exit status */
    VB_FRAME_FENCE = 3,
    VB_FRAME_COMMIT = 4, /* the rank's list of addresses */
    VB_FRAME_FETCH = 5,  /* a rank; gives its list */
    VB_FRAME_LEAVE = 6,  /* a rank of attach.h is exiting. The end of the connection is the answer */
};

/* The id of the one frame that answers nothing, and stands for VB_EVENT_REPORT. */
enum { VB_FRAME_ID_REPORT = 0 };

enum { VB_FRAME_HEADER = 2 * sizeof(uint32_t), VB_FRAME_MAX = 64 * VB_MIB }; /* neither counts the length */
