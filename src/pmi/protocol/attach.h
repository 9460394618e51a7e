/* Fault tolerance for ranks that srun has started. Slurm's plugins tell nobody of a death, and its PMIx
 * plugin kills the step when a client dies. So the ranks use the plugin only to pass on one address, leave
 * it, and are served from then on by an mpirun and its daemons, which attach to them:
 *
 * 1. Rank 0 starts mpirun, and gives its vb_attach_address to all ranks.
 * 2. On each node, the rank that binds the node's socket starts the daemon, which calls mpirun.
 * 3. Each rank connects to that socket and sends its number. When all daemons are ready, the daemon answers
 * with its process id, the job's name, and the daemon socket (daemon_socket.h) with its description.
 *
 * Each of the two is run with a stream socket as its standard output, and forks into the background. On that
 * socket the rank sends a vb_attach_request with its own standard error. For mpirun the text of mapping.h
 * follows, and the address comes back. For a daemon a byte follows, with the node's socket.
 *
 * The library and its mpirun are of one installation, so this may change in any release. */
#pragma once

#include "base/job.h"
#include "base/socket/address.h"

#define VB_ATTACH_HEAD_OPTION "--attach-head"
#define VB_ATTACH_DAEMON_OPTION "--attach-daemon"

/* Until its daemon tells its real name, a node is called this, with its number in the job. */
#define VB_ATTACH_NODE_FORMAT "slurm-node-%u"

struct vb_attach_address {
    struct vb_listen_address listeners; /* only for its IP addresses */
    char callback[80];                  /* as in VERBENA_CALLBACK */
    int32_t pid;
};

struct vb_attach_request {
    uint32_t size, node, mapping_length;
    struct vb_attach_address mpirun; /* for a daemon */
};

enum { VB_ATTACH_REPLY_MAX = 1024 };

/* The second number in the name of a node's socket (vb_node_listen). Simulated nodes share a machine. */
static inline uint64_t vb_attach_socket_name(uint32_t node)
{
    return (uint64_t)1 << 32 | node;
}
