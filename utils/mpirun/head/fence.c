/* Counts the nodes that have reached a job's fence, and releases them together. */
#include "mpirun/head/head.h"

/* A fault-tolerant job has one fence, at which a node may arrive again by being lost. Returns false then. */
static bool mark_arrived(struct head_job *job, uint32_t node)
{
    if (!job->fenced_nodes)
        job->fenced_nodes = allocate(HOSTS_MAX / 8 + 1, 1);
    bool is_new = !(job->fenced_nodes[node / 8] >> node % 8 & 1);

    job->fenced_nodes[node / 8] |= (uint8_t)(1 << node % 8);
    return is_new;
}

void fence_count_node(struct head_job *job, uint32_t node)
{
    struct vb_writer release = {0};

    if ((tree.is_fault_tolerant && !mark_arrived(job, node)) || ++job->fence_arrivals < job->node_count)
        return;
    deaths_flush();
    vb_write_number(&release, job->spec.id);
    vb_write_bytes(&release, job->fence_data.bytes, job->fence_data.length);
    tree_send(MESSAGE_FENCE_RELEASE, EVERY_DAEMON, &release);
    job->has_fenced = true;
    job->fence_arrivals = 0;
    job->fence_data.length = 0;
}

bool fence_handle_message(struct head_job *job, uint32_t node, struct vb_reader *body)
{
    size_t length;
    const void *data = vb_read_bytes(body, &length);

    vb_write_raw(&job->fence_data, data, length);
    fence_count_node(job, node);
    return !body->failed;
}
