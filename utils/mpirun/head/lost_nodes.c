/* What follows when a node of a fault-tolerant job is dead: its ranks are deaths, nothing waits for it any
 * more, and no rank is placed on it again. */
#include "mpirun/head/head.h"

#include "mpirun/tree/numbering.h"

#include <stdlib.h>

enum { RANGES_SHOWN = 12 };

/* Adds those of the job's ranks that die with the node to the report. */
static void lose_ranks(struct head_job *job, const struct node *node, struct vb_writer *report,
                       bool *is_first)
{
    uint32_t *dead = allocate(job->spec.size, sizeof *dead), count = 0;
    bool is_used = false;

    for (uint32_t rank = 0; rank < job->spec.size; rank++) {
        is_used |= job->spec.nodes[rank] == node->id;
        if (job->spec.nodes[rank] != node->id || job->ranks[rank].exited || !job->launched)
            continue;
        job_note_exit(job, rank, EXIT_FAILURE);
        deaths_note_end(job, rank, true);
        if (job->ranks[rank].is_dead) {
            survivors_count_death(job, rank);
            dead[count++] = rank;
        }
    }
    if (count > 0) {
        text_append(report, *is_first ? ", with " : " and ");
        append_ranks(report, dead, count, RANGES_SHOWN);
        if (job->spec.id > 0)
            text_append(report, " of spawned job %u", job->spec.id);
        *is_first = false;
    }
    free(dead);
    if (is_used && (!job->launched || job->spawner.node != HEAD))
        job_fail(job, EXIT_FAILURE, format_string("lost the node %s while the job started", node->name));
    if (is_used && job->launched)
        fence_count_node(job, node->id);
}

void lost_node_declare(struct node *node, const char *reason)
{
    struct vb_writer report = {0};
    bool is_first = true;

    node->state = NODE_LOST;
    numbering_close(node->id);
    tree_detach(node->id, true);
    input_forget_node(node->id);
    text_append(&report, "lost the node %s", node->name);
    vb_list_for_each (link, &head.jobs)
        if (job_of(link)->ranks)
            lose_ranks(job_of(link), node, &report, &is_first);
    text_append(&report, ": %s", reason);
    output_print((char *)report.bytes);
    nodes_give_up_children(node);
    jobs_update();
}

/* Returns whether any is left, if there was one. */
static bool remove_lost_hosts(struct hosts *hosts)
{
    struct hosts rest = {.in_order = hosts->in_order};

    for (size_t i = 0; i < hosts->mention_count; i++) {
        const struct host *host = hosts->items[hosts->mentions[i].host];
        const struct node *node = node_of(host, false);

        if (!node || node->state != NODE_LOST)
            hosts_add_like(&rest, host, hosts->mentions[i].slots);
    }
    if (rest.count == 0)
        return hosts->count == 0;
    hosts_free(hosts);
    *hosts = rest;
    return true;
}

vb_status lost_nodes_avoid(struct job_spec *spec)
{
    if (!tree.is_fault_tolerant)
        return VB_OK;
    bool has_default = remove_lost_hosts(&head.options->hosts);

    for (struct program *program = spec->programs; program < spec->programs + spec->program_count; program++)
        if (program->hosts.count > 0 ? !remove_lost_hosts(&program->hosts) : !has_default)
            return vb_fail(VB_ERR_OTHER, "all the hosts on which %s could run have been lost",
                           program->arguments.items[0]);
    return VB_OK;
}
