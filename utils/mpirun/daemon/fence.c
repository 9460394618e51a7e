/* Gathers this node's ranks for the fence of a fault-tolerant job, which counts only the survivors. */
#include "mpirun/daemon/daemon.h"

/* A node arrives once for each job, even if all of its ranks have ended and none waits. */
void fence_count_rank(struct local_process *process)
{
    struct local_job *job = process->job;

    if (!tree.is_fault_tolerant || process->is_fenced)
        return;
    process->is_fenced = true;
    if (++job->fenced_count == job->size)
        TREE_SEND(MESSAGE_FENCE, HEAD, job->spec.id, 0 /* bytes of data */);
}
