/* The leaf switch of each node of the job, where Slurm has told every rank its own. */
#pragma once

#include "coll/plan/rank_map.h"
#include "core/group.h"

/* The id of this node's, from SLURM_TOPOLOGY_ADDR; 0 if that names none. */
uint32_t vb_switch_of_own_node(void);

/* Takes over the ids, by vb_pmi_node_of, for the rest of the process's life. All ranks must do so before they
 * plan a collective, or none. */
void vb_switches_set(uint32_t *ids);

/* Adds the switches to a group's rank map, if they are known for all its members. */
void vb_switches_add_to(struct vb_rank_map *rank_map, const struct vb_group *group);
