/* Prints the stacks of ranks that have crashed, met a fatal error or called MPI_Abort. Those that fail within
 * a moment of a job's first are merged with it. Later ones are most likely its consequences, and are dropped
 * unless the job is fault-tolerant. */
#include "mpirun/head/head.h"

#include "mpirun/head/stack_groups.h"

enum { MERGE_MILLISECONDS = 300 };

static struct stack_groups stacks;

void failure_stacks_flush(void)
{
    for (size_t i = 0; i < stacks.count; i++) {
        struct head_job *job = job_with_id(stack_groups_job(&stacks, i));

        if (job && !tree.is_fault_tolerant)
            job->has_shown_failure_stacks = true;
    }
    if (stacks.count > 0)
        stack_groups_print(&stacks, NULL, NULL);
}

static void on_merged(EVENT_PARAMETERS)
{
    failure_stacks_flush();
}

bool failure_stacks_handle_message(struct head_job *job, uint32_t rank, struct vb_reader *body)
{
    if (job->has_shown_failure_stacks)
        return true;
    if (stacks.count == 0)
        loop_after(MERGE_MILLISECONDS, on_merged, NULL);
    stack_groups_add(&stacks, job, rank, vb_read_string(body), body);
    return !body->failed;
}
