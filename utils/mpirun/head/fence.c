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

static bool has_arrived(const struct head_job *job)
{
    return job->has_fenced || job->fence_arrivals == job->node_count;
}

static void release(struct head_job *job)
{
    struct vb_writer body = {0};

    deaths_flush();
    vb_write_number(&body, job->spec.id);
    vb_write_bytes(&body, job->fence_data.bytes, job->fence_data.length);
    tree_send(MESSAGE_FENCE_RELEASE, EVERY_DAEMON, &body);
    job->has_fenced = true;
    job->fence_arrivals = 0;
    job->fence_data.length = 0;
}

/* After a death in an agreement, a rank of a connected job may have to ask one of these for the decision. */
void fence_release_tolerant_jobs(void)
{
    vb_list_for_each (link, &head.jobs) {
        struct head_job *job = job_of(link);

        if (job->fence_arrivals && has_arrived(job) && connections_all(job, has_arrived))
            release(job);
    }
}

void fence_count_node(struct head_job *job, uint32_t node)
{
    if ((tree.is_fault_tolerant && !mark_arrived(job, node)) || ++job->fence_arrivals < job->node_count)
        return;
    if (tree.is_fault_tolerant)
        fence_release_tolerant_jobs();
    else
        release(job);
}

bool fence_handle_message(struct head_job *job, uint32_t node, struct vb_reader *body)
{
    size_t length;
    const void *data = vb_read_bytes(body, &length);

    vb_write_raw(&job->fence_data, data, length);
    fence_count_node(job, node);
    return !body->failed;
}
