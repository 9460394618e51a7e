/* Finds an AH, or replaces the one that expires first. */
#include "verbs/cm/ah_cache.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"

/* On RoCE an AH holds the port's MAC address, which may change. */
enum { LIFETIME_SECONDS = 10 };

/* On RoCE, ibv_create_ah waits a second for ARP if the other port is down, and the CM thread answers nobody
 * meanwhile. So that port is then left alone for some times as long as the call took. */
enum { UNRESOLVED_PAUSE_FACTOR = 3 };

/* Returns the entry for the port, or else one that may be replaced. The other attributes are the same for all
 * of a rail's datagrams to it. */
static struct vb_cached_ah *find(struct vb_ah_cache *cache, const struct ibv_ah_attr *attributes,
                                 uint64_t now, bool *found)
{
    struct vb_cached_ah *victim = NULL;

    for (struct vb_cached_ah *entry = cache->entries; entry < cache->entries + VB_AH_CACHE_ENTRIES; entry++) {
        *found = now < entry->expires && entry->lid == attributes->dlid &&
                 memcmp(entry->gid.raw, attributes->grh.dgid.raw, sizeof entry->gid.raw) == 0;
        if (*found)
            return entry;
        if (entry->users == 0 && (!victim || entry->expires < victim->expires))
            victim = entry;
    }
    return victim;
}

static void clear_entry(struct vb_cached_ah *entry)
{
    if (entry->handle)
        ibv_destroy_ah(entry->handle);
    *entry = (struct vb_cached_ah){0};
}

struct vb_cached_ah *vb_ah_cache_acquire(struct vb_ah_cache *cache, struct ibv_pd *pd,
                                         struct ibv_ah_attr *attributes)
{
    uint64_t start = vb_nanoseconds();
    bool found = false;
    struct vb_cached_ah *entry = find(cache, attributes, start, &found);

    errno = ETIMEDOUT;
    if (!found) {
        clear_entry(entry);
        entry->gid = attributes->grh.dgid;
        entry->lid = attributes->dlid;
        entry->handle = ibv_create_ah(pd, attributes);
        uint64_t now = vb_nanoseconds();
        entry->expires = entry->handle        ? now + (uint64_t)LIFETIME_SECONDS * VB_SECOND
                         : errno == ETIMEDOUT ? now + UNRESOLVED_PAUSE_FACTOR * (now - start)
                                              : 0;
    }
    entry->users += entry->handle != NULL;
    return entry->handle ? entry : NULL;
}

void vb_ah_cache_clear(struct vb_ah_cache *cache)
{
    for (unsigned i = 0; i < VB_AH_CACHE_ENTRIES; i++)
        clear_entry(&cache->entries[i]);
}
