/* A rank map says how a team's ranks are spread over nodes and, on one rank's own node, over NUMA domains and
 * caches. */
#pragma once

#include "coll/plan/domains.h"

/* Each level divides the ranks of this rank's own domain of the level before it; the first divides the team.
 * The items of a level are those ranks, in ascending order. At VB_LEVEL_RANK each is a domain by itself. */
enum vb_level { VB_LEVEL_NODE, VB_LEVEL_NUMA, VB_LEVEL_CACHE, VB_LEVEL_RANK };

/* Where the ranks run. Below VB_LEVEL_NODE, `id_of` is asked only about the ranks of the own node, and
 * its ids have 32 bits. */
struct vb_rank_locator {
    uint64_t (*id_of)(const void *context, enum vb_level level, int rank);
    const void *context;
};

/* All ranks compute the same map, except for `own`, the levels below VB_LEVEL_NODE, and `domains_in_order`.
 * The ranks of one node agree on the last. */
struct vb_rank_map {
    int size, nodes;
    int min_ranks_per_node, max_ranks_per_node;
    int alignment;         /* the greatest common divisor of the nodes' lowest ranks */
    bool block_mapped;     /* each node holds consecutive ranks */
    bool domains_in_order; /* sorting the own node's ranks by domain keeps them in rank order */
    bool oversubscribed;   /* all ranks are on one node, and outnumber its CPUs; the map's maker sets it */
    struct vb_domains levels[VB_LEVEL_RANK];
    int own[VB_LEVEL_RANK]; /* this rank's domain at each level */
    /* The nodes, by the switch that they are under. It is zeroed unless that tells some nodes from others. */
    struct vb_domains switches;
};

/* Fills in what is the same at all ranks. */
void vb_rank_map_init(struct vb_rank_map *rank_map, int size, struct vb_rank_locator locator);

/* Adds the switches, which must be the same at all ranks too. The items of `id_of` are ranks. */
void vb_rank_map_add_switches(struct vb_rank_map *rank_map, vb_domain_id_function *id_of,
                              const void *context);

/* Fills in the rest, or replaces it. */
void vb_rank_map_set_rank(struct vb_rank_map *rank_map, int rank, struct vb_rank_locator locator);

void vb_rank_map_destroy(struct vb_rank_map *rank_map);

/* Whether one rank would have the same plans under both. */
bool vb_rank_maps_equal(const struct vb_rank_map *a, const struct vb_rank_map *b);

/* How many items a level has. */
int vb_rank_map_items(const struct vb_rank_map *rank_map, enum vb_level level);

/* The rank that is an item of a level, and the item that a rank is, or -1 if it is none. */
int vb_rank_map_rank_of(const struct vb_rank_map *rank_map, enum vb_level level, int item);
int vb_rank_map_item_of(const struct vb_rank_map *rank_map, enum vb_level level, int rank);
