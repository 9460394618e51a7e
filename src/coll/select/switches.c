/* Reads this node's switch, and keeps those of the job. */
#include "coll/select/switches.h"

#include <string.h>

#include "base/settings.h"
#include "coll/plan/hash.h"
#include "core/runtime.h"
#include "pmi/pmi.h"

static uint32_t *switch_ids;

/* The address lists the switches from the top down and then the node, as in "s4.s0.n7", and its pattern is
 * then "switch.switch.node". A node's name may have dots of its own. */
uint32_t vb_switch_of_own_node(void)
{
    const char *address = vb_foreign_variable("SLURM_TOPOLOGY_ADDR");
    const char *pattern = vb_foreign_variable("SLURM_TOPOLOGY_ADDR_PATTERN");
    uint64_t hash = 0;

    if (!address || !pattern || !strchr(pattern, '.'))
        return 0;
    for (; (pattern = strchr(pattern, '.')); pattern++) {
        while (*address && *address != '.')
            hash = vb_mix(hash, (unsigned char)*address++);
        hash = vb_mix(hash, '.');
        address += *address == '.';
    }
    return (uint32_t)hash | 1;
}

void vb_switches_set(uint32_t *ids)
{
    switch_ids = ids;
}

static uint64_t switch_of_rank(const void *group, int rank)
{
    return switch_ids[vb_pmi_node_of(vb_group_member(group, rank))];
}

void vb_switches_add_to(struct vb_rank_map *rank_map, const struct vb_group *group)
{
    const struct vb_domains *nodes = &rank_map->levels[VB_LEVEL_NODE];

    if (!switch_ids)
        return;
    /* The processes of two jobs never count as sharing a node. */
    for (int node = 0; node < nodes->count; node++)
        if (vb_group_member(group, vb_domain_item(nodes, node, 0)) >= vb_runtime.job.size)
            return;
    vb_rank_map_add_switches(rank_map, switch_of_rank, group);
}
