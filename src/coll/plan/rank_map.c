/* Builds a rank map, one level inside the other, and converts between ranks and the items of a level. */
#include "coll/plan/rank_map.h"

int vb_rank_map_items(const struct vb_rank_map *rank_map, enum vb_level level)
{
    return level == VB_LEVEL_NODE ? rank_map->size
                                  : vb_domain_size(&rank_map->levels[level - 1], rank_map->own[level - 1]);
}

int vb_rank_map_rank_of(const struct vb_rank_map *rank_map, enum vb_level level, int item)
{
    for (int outer = (int)level - 1; outer >= VB_LEVEL_NODE; outer--)
        item = vb_domain_item(&rank_map->levels[outer], rank_map->own[outer], item);
    return item;
}

int vb_rank_map_item_of(const struct vb_rank_map *rank_map, enum vb_level level, int rank)
{
    int item = rank;

    for (enum vb_level outer = VB_LEVEL_NODE; outer < level; outer++) {
        if (vb_domain_of(&rank_map->levels[outer], item) != rank_map->own[outer])
            return -1;
        item = vb_domain_index_of(&rank_map->levels[outer], item);
    }
    return item;
}

struct level_locator {
    const struct vb_rank_map *rank_map;
    enum vb_level level;
    struct vb_rank_locator locator;
};

static uint64_t id_of_item(const void *context, int item)
{
    const struct level_locator *it = context;

    return it->locator.id_of(it->locator.context, it->level,
                             vb_rank_map_rank_of(it->rank_map, it->level, item));
}

/* Tells apart the caches of a whole node. */
static uint64_t numa_and_cache_of_item(const void *context, int item)
{
    const struct level_locator *it = context;
    int rank = vb_rank_map_rank_of(it->rank_map, it->level, item);

    return it->locator.id_of(it->locator.context, VB_LEVEL_NUMA, rank) << 32 |
           it->locator.id_of(it->locator.context, VB_LEVEL_CACHE, rank);
}

static void divide(struct vb_domains *domains, const struct vb_rank_map *rank_map, enum vb_level level,
                   vb_domain_id_function *id_of, struct vb_rank_locator locator)
{
    vb_domains_init(domains, vb_rank_map_items(rank_map, level), id_of,
                    &(struct level_locator){rank_map, level, locator});
}

void vb_rank_map_init(struct vb_rank_map *rank_map, int size, struct vb_rank_locator locator)
{
    struct vb_domains *nodes = &rank_map->levels[VB_LEVEL_NODE];

    *rank_map = (struct vb_rank_map){.size = size};
    divide(nodes, rank_map, VB_LEVEL_NODE, id_of_item, locator);
    rank_map->nodes = nodes->count;
    rank_map->min_ranks_per_node = rank_map->max_ranks_per_node = nodes->largest;
    for (int node = 0; node < nodes->count; node++)
        rank_map->min_ranks_per_node = (int)vb_min(rank_map->min_ranks_per_node, vb_domain_size(nodes, node));
    rank_map->alignment = nodes->alignment;
    rank_map->block_mapped = nodes->consecutive;
}

struct switch_locator {
    const struct vb_domains *nodes;
    vb_domain_id_function *id_of;
    const void *context;
};

static uint64_t switch_of_node(const void *context, int node)
{
    const struct switch_locator *it = context;

    return it->id_of(it->context, vb_domain_item(it->nodes, node, 0));
}

void vb_rank_map_add_switches(struct vb_rank_map *rank_map, vb_domain_id_function *id_of, const void *context)
{
    struct vb_domains switches;

    vb_domains_init(&switches, rank_map->nodes, switch_of_node,
                    &(struct switch_locator){&rank_map->levels[VB_LEVEL_NODE], id_of, context});
    if (switches.count > 1 && switches.count < rank_map->nodes)
        rank_map->switches = switches;
    else
        vb_domains_destroy(&switches);
}

static bool has_consecutive_caches(const struct vb_rank_map *rank_map, struct vb_rank_locator locator)
{
    struct vb_domains caches;

    if (rank_map->levels[VB_LEVEL_NUMA].count == 1)
        return rank_map->levels[VB_LEVEL_CACHE].consecutive;
    divide(&caches, rank_map, VB_LEVEL_NUMA, numa_and_cache_of_item, locator);
    vb_domains_destroy(&caches);
    return caches.consecutive;
}

void vb_rank_map_set_rank(struct vb_rank_map *rank_map, int rank, struct vb_rank_locator locator)
{
    for (enum vb_level level = VB_LEVEL_NODE; level < VB_LEVEL_RANK; level++) {
        struct vb_domains *domains = &rank_map->levels[level];

        if (level != VB_LEVEL_NODE) {
            vb_domains_destroy(domains);
            divide(domains, rank_map, level, id_of_item, locator);
        }
        rank_map->own[level] = vb_domain_of(domains, vb_rank_map_item_of(rank_map, level, rank));
    }
    rank_map->domains_in_order =
        rank_map->levels[VB_LEVEL_NUMA].consecutive && has_consecutive_caches(rank_map, locator);
}

void vb_rank_map_destroy(struct vb_rank_map *rank_map)
{
    for (enum vb_level level = VB_LEVEL_NODE; level < VB_LEVEL_RANK; level++)
        vb_domains_destroy(&rank_map->levels[level]);
    vb_domains_destroy(&rank_map->switches);
}

bool vb_rank_maps_equal(const struct vb_rank_map *a, const struct vb_rank_map *b)
{
    for (enum vb_level level = VB_LEVEL_NODE; level < VB_LEVEL_RANK; level++)
        if (!vb_domains_equal(&a->levels[level], &b->levels[level]))
            return false;
    if ((a->switches.count || b->switches.count) && !vb_domains_equal(&a->switches, &b->switches))
        return false;
    return a->domains_in_order == b->domains_in_order && a->oversubscribed == b->oversubscribed;
}
