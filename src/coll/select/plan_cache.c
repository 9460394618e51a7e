/* Finds or makes the plan cache of a group, and puts plans into it. */
#include "coll/select/plan_cache.h"

#include <stdlib.h>

#include "base/message.h"
#include "coll/select/switches.h"

enum { RECENT_MAX = 16 };

/* The caches that were attached most recently, latest first. The list holds a reference to each. */
static struct vb_plan_cache *recent[RECENT_MAX];

static void release(struct vb_group_cache *group_cache)
{
    struct vb_plan_cache *cache = (struct vb_plan_cache *)group_cache;

    if (!cache || --cache->references > 0)
        return;
    for (size_t i = 0; i < vb_length_of(cache->plans); i++)
        if (cache->plans[i])
            vb_cached_plan_release(cache->plans[i]);
    vb_choice_cache_destroy(&cache->choices);
    vb_rank_map_destroy(&cache->rank_map);
    free(cache);
}

static uint64_t id_of(const void *group, enum vb_level level, int rank)
{
    uint32_t member = vb_group_member(group, rank);

    if (level == VB_LEVEL_NODE)
        return vb_peer_node(member);
    struct vb_peer_locality locality = vb_peer_locality_of(member);
    return (uint32_t)(level == VB_LEVEL_NUMA ? locality.numa : locality.cache);
}

/* This needs the addresses of the members on this node only. All ranks must choose the same algorithm, so
 * they all take rank 0's view of whether the node is oversubscribed. */
static void map_ranks(struct vb_rank_map *rank_map, const struct vb_group *group)
{
    struct vb_rank_locator locator = {id_of, group};

    vb_rank_map_init(rank_map, group->size, locator);
    vb_rank_map_set_rank(rank_map, group->rank, locator);
    vb_switches_add_to(rank_map, group);
    rank_map->oversubscribed =
        rank_map->nodes == 1 && vb_peer_locality_of(vb_group_member(group, 0)).oversubscribed;
}

static bool matches(const struct vb_plan_cache *cache, unsigned worker, int rank,
                    const struct vb_rank_map *rank_map)
{
    return cache && cache->worker == worker && cache->rank == rank &&
           vb_rank_maps_equal(&cache->rank_map, rank_map);
}

/* Takes over `rank_map`, and gives a reference. */
static struct vb_plan_cache *find_or_make(unsigned worker, int rank, struct vb_rank_map rank_map)
{
    int found = 0;

    while (found < RECENT_MAX - 1 && !matches(recent[found], worker, rank, &rank_map))
        found++;
    struct vb_plan_cache *cache = recent[found];
    if (matches(cache, worker, rank, &rank_map)) {
        vb_rank_map_destroy(&rank_map);
    } else {
        release((struct vb_group_cache *)cache);
        cache = vb_allocate_or_die(sizeof *cache, "a team's plans");
        cache->group_cache.release = release;
        cache->references = 1;
        cache->worker = worker;
        cache->rank = rank;
        cache->rank_map = rank_map;
    }
    for (; found > 0; found--)
        recent[found] = recent[found - 1];
    recent[0] = cache;
    cache->references++;
    return cache;
}

/* Fetching a peer's address may wait, on the default worker. Another thread may attach a cache meanwhile. */
struct vb_plan_cache *vb_plan_cache_attach(struct vb_group *group)
{
    struct vb_worker *worker = vb_current_worker();
    struct vb_group_cache **attached = &group->caches[worker->index];
    struct vb_rank_map rank_map;

    vb_enter_worker(vb_default_worker());
    map_ranks(&rank_map, group);
    vb_enter_worker(worker);

    struct vb_lock *nested = vb_lock_nest();
    if (*attached)
        vb_rank_map_destroy(&rank_map);
    else
        *attached = &find_or_make(worker->index, group->rank, rank_map)->group_cache;
    vb_lock_unnest(nested);
    return (struct vb_plan_cache *)*attached;
}

void vb_plan_caches_drop_unused(void)
{
    for (int i = 0; i < RECENT_MAX; i++) {
        release((struct vb_group_cache *)recent[i]);
        recent[i] = NULL;
    }
}

static struct vb_cached_plan *copy_of(const struct vb_plan *plan, const struct vb_coll_arguments *arguments,
                                      const struct vb_tuning *tuning, struct vb_size_range sizes)
{
    size_t length = plan->count * sizeof(struct vb_step);
    struct vb_cached_plan *cached = vb_plan_allocate(sizeof *cached + length);

    *cached = (struct vb_cached_plan){*arguments, tuning->digest, 1, sizes, *plan};
    cached->plan.steps = memcpy(cached->steps, plan->steps, length);
    return cached;
}

struct vb_cached_plan *vb_cached_plan_new(const struct vb_planner *planner, const struct vb_tuning *tuning)
{
    return copy_of(&planner->plan, &planner->arguments, tuning, (struct vb_size_range){1, 0});
}

struct vb_cached_plan *vb_plan_cache_store(struct vb_plan_cache *cache, const struct vb_planner *planner,
                                           const struct vb_tuning *tuning)
{
    struct vb_cached_plan **entry = vb_plan_cache_entry(cache, &planner->arguments);

    if (*entry)
        vb_cached_plan_release(*entry);
    *entry = vb_cached_plan_new(planner, tuning);
    if (planner->is_proportional)
        (*entry)->sizes = vb_sizes_chosen_alike(tuning, &planner->arguments);
    return *entry;
}

static VB_NOINLINE void replace_with_copy(struct vb_cached_plan **entry, const struct vb_tuning *tuning)
{
    struct vb_cached_plan *shared = *entry;

    *entry = copy_of(&shared->plan, &shared->arguments, tuning, shared->sizes);
    vb_cached_plan_release(shared);
}

struct vb_cached_plan *vb_plan_cache_scale(struct vb_cached_plan **entry,
                                           const struct vb_coll_arguments *arguments,
                                           const struct vb_tuning *tuning)
{
    if (!*entry || !vb_size_range_holds((*entry)->sizes, arguments->bytes) ||
        !vb_cached_plan_is_of_kind(*entry, arguments, tuning))
        return NULL;
    if (vb_unlikely((*entry)->references > 1))
        replace_with_copy(entry, tuning);
    struct vb_cached_plan *cached = *entry;
    size_t old_bytes = cached->arguments.bytes;

    cached->arguments.bytes = arguments->bytes;
    cached->arguments.element_size = arguments->element_size;
    vb_plan_scale(&cached->plan, old_bytes, arguments->bytes);
    return cached;
}

void vb_cached_plan_free(struct vb_cached_plan *cached)
{
    free(cached);
}
