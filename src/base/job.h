/* Who a process is, and what it knows of the job that it was started in. */
#pragma once

#include "base/compiler.h"

enum { VB_SECRET_BYTES = 16, VB_HOST_MAX = 256 };

struct vb_process {
    uint64_t job;
    uint32_t rank;
};

struct vb_job {
    struct vb_process self;
    uint32_t size, universe_size, app_number;
    uint32_t node, node_count; /* nodes are numbered from 0 within the job */
    uint32_t local_rank, local_size;
    /* The ranks on this machine, on all its simulated nodes, outnumber the CPUs that they may use. */
    bool oversubscribed;
    uint32_t ranks_per_cpu; /* by how much, rounded up; 1 unless oversubscribed */
    bool has_finalized;     /* all its ranks together, and this one has not started the library since */
    bool outlives_ranks;    /* it is fault-tolerant: the death of a process does not end it */
    char host[VB_HOST_MAX];
    /* What another process must present to connect to this process: the job's secret under mpirun, and
     * otherwise a random one that reaches the peers with this process's address. */
    uint8_t secret[VB_SECRET_BYTES];
};

static inline bool vb_process_equal(struct vb_process a, struct vb_process b)
{
    return a.job == b.job && a.rank == b.rank;
}
