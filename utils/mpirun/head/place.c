/* Gives each rank of a job its node. */
#include "mpirun/head/head.h"

#include "mpirun/job/placement.h"

#include <stdlib.h>
#include <string.h>

static const struct hosts *hosts_of(const struct program *program)
{
    return program->hosts.count > 0 ? &program->hosts : &head.options->hosts;
}

static struct policy policy_of(const struct job_spec *spec, const struct program *program)
{
    struct policy policy = spec->policy;

    policy.per_node = program->per_node ? program->per_node : policy.per_node;
    return policy;
}

static bool is_placed_alone(const struct program *program)
{
    return program->hosts.count > 0 || program->per_node;
}

/* This machine's daemon can be started without ssh only as a direct child of mpirun. So it is added first,
 * which gives it a low node id. */
static void want_if_own_node(const struct host *host)
{
    if (!tree.simulated_hosts && is_this_machine(host->name))
        node_of(host, true);
}

bool place_request_resources(const struct job_spec *spec)
{
    bool known = true;

    for (const struct program *program = spec->programs; program < spec->programs + spec->program_count;
         program++) {
        const struct hosts *hosts = hosts_of(program);
        struct policy policy = policy_of(spec, program);

        if (!placement_needs_resources(&policy, hosts, program->count > 0))
            continue;
        for (size_t i = 0; i < hosts->count; i++)
            want_if_own_node(hosts->items[i]);
        for (size_t i = 0; i < hosts->count; i++)
            known &= node_of(hosts->items[i], true)->state == NODE_READY;
    }
    return known;
}

/* Only the CPUs that the job's list names count as slots. */
static struct node_resources usable_resources(const struct node *node, const struct policy *policy)
{
    struct node_resources resources = node->resources;

    for (enum level level = LEVEL_CORE; policy->listed_cpus && level < LEVELS; level++)
        resources.count[level] = (uint32_t)vb_min(resources.count[level], policy->listed_cpus);
    return resources;
}

static struct host_usage *list_host_usage(const struct policy *policy, const struct hosts *hosts,
                                          uint64_t *capacity)
{
    struct host_usage *usages = allocate(hosts->count, sizeof *usages);

    *capacity = 0;
    for (size_t i = 0; i < hosts->count; i++) {
        const struct node *node = node_of(hosts->items[i], false);
        bool is_known = node && node->state == NODE_READY;
        struct node_resources resources =
            is_known ? usable_resources(node, policy) : (struct node_resources){0};
        bool has_singleton = head.options->serves_singleton && is_this_machine(hosts->items[i]->name);

        usages[i] = host_usage_of(policy, hosts->items[i], is_known ? &resources : NULL,
                                  (node ? node->load : 0) + has_singleton);
        *capacity += usages[i].capacity;
    }
    return usages;
}

/* Fills in the node ids of that many ranks. Each host's name is looked up once, not once for each rank. */
static void place_on(struct policy policy, const struct hosts *hosts, uint32_t *nodes, uint32_t ranks)
{
    uint64_t capacity;
    struct host_usage *usages = list_host_usage(&policy, hosts, &capacity);
    uint32_t *counts = allocate(hosts->count, sizeof *counts), *ids = allocate(hosts->count, sizeof *ids);

    place_ranks(&policy, hosts, usages, nodes, ranks); /* as indexes of hosts, at first */
    for (uint32_t rank = 0; rank < ranks; rank++)
        if (counts[nodes[rank]]++ == 0)
            want_if_own_node(hosts->items[nodes[rank]]);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        uint32_t host = nodes[rank];

        if (!ids[host]) {
            ids[host] = node_of(hosts->items[host], true)->id;
            node_at(ids[host])->load += counts[host];
        }
        nodes[rank] = ids[host];
    }
    free(ids);
    free(counts);
    free(usages);
}

/* Programs with hosts or a -ppn of their own are placed first, and then all the others together. */
static void place_programs(struct job_spec *spec)
{
    const struct program *end = spec->programs + spec->program_count;
    uint32_t *nodes = spec->nodes, others = 0;

    for (const struct program *program = spec->programs; program < end; nodes += program++->count)
        if (is_placed_alone(program))
            place_on(policy_of(spec, program), hosts_of(program), nodes, program->count);
        else
            others += program->count;
    uint32_t *placed = allocate(others, sizeof *placed), *next = placed;
    place_on(spec->policy, &head.options->hosts, placed, others);
    nodes = spec->nodes;
    for (const struct program *program = spec->programs; program < end; nodes += program++->count)
        if (!is_placed_alone(program)) {
            memcpy(nodes, next, program->count * sizeof *nodes);
            next += program->count;
        }
    free(placed);
}

static vb_status compute_size(struct job_spec *spec)
{
    uint64_t size = 0, capacity;

    for (size_t i = 0; i < spec->program_count; i++) {
        if (spec->programs[i].count == 0) {
            free(list_host_usage(&spec->policy, hosts_of(&spec->programs[i]), &capacity));
            spec->programs[i].count = (uint32_t)vb_min(capacity, RANKS_MAX + 1);
        }
        size += spec->programs[i].count;
    }
    if (size > RANKS_MAX)
        return vb_fail(VB_ERR_ARGUMENT, "the job has more than the limit of %d ranks", RANKS_MAX);
    if (spec->input_rank < NO_RANK && spec->input_rank >= size)
        return vb_fail(VB_ERR_ARGUMENT, "--stdin names rank %u, but the last rank is %u", spec->input_rank,
                       (uint32_t)size - 1);
    spec->size = (uint32_t)size;
    return VB_OK;
}

void place_release_slots(const struct job_spec *spec)
{
    for (uint32_t rank = 0; rank < spec->size; rank++)
        node_at(spec->nodes[rank])->load--;
}

vb_status place_job(struct head_job *job)
{
    struct job_spec *spec = &job->spec;
    vb_status status = compute_size(spec);

    if (status != VB_OK)
        return status;
    spec->nodes = allocate(spec->size, sizeof *spec->nodes);
    place_programs(spec);

    bool *used = allocate(head.node_count + 1, sizeof *used);
    for (uint32_t rank = 0; rank < spec->size; rank++) {
        const struct node *node = node_at(spec->nodes[rank]);

        job->node_count += !used[node->id];
        used[node->id] = true;
        if (node->load > RANKS_PER_HOST_MAX && status == VB_OK)
            status = vb_fail(VB_ERR_ARGUMENT, "%u ranks on %s are more than the limit of %d for one host",
                             node->load, node->name, RANKS_PER_HOST_MAX);
    }
    free(used);
    if (status == VB_OK)
        job->ranks = allocate(spec->size, sizeof *job->ranks);
    else
        place_release_slots(spec);
    return status;
}

uint64_t place_count_slots(void)
{
    uint64_t slots;

    free(list_host_usage(&(struct policy){0}, &head.options->hosts, &slots));
    return slots;
}
