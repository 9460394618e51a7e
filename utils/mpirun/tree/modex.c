/* A request goes to the neighbour on the way to the rank's daemon, not to that daemon, so that every node on
 * the way can answer it. The reply retraces those steps. */
#include "mpirun/tree/modex.h"

#include "base/list.h"
#include "base/message.h"
#include "mpirun/tree/tree.h"

#include <pmix_common.h>
#include <search.h>
#include <stdlib.h>

struct requester {
    uint32_t node;
    uint32_t request_id; /* if the node is this one */
};

/* One rank's data, or the wait for it. */
struct rank_entry {
    uint32_t rank, owner;
    struct requester *requesters;
    size_t requester_count; /* 0 once the data has come */
    struct vb_writer data;
};

struct job_cache {
    struct vb_link link;
    uint32_t job;
    void *entries; /* a tree of tsearch's */
    size_t own_requests, neighbours_requests, requests_sent, cached_bytes;
};

const struct modex_server *modex_server;

static struct vb_list caches;

static struct job_cache *find_cache(uint32_t job)
{
    vb_list_for_each (link, &caches)
        if (vb_container_of(link, struct job_cache, link)->job == job)
            return vb_container_of(link, struct job_cache, link);
    return NULL;
}

static struct job_cache *cache_of(uint32_t job)
{
    struct job_cache *cache = find_cache(job);

    if (!cache) {
        cache = allocate(1, sizeof *cache);
        cache->job = job;
        vb_list_append(&caches, &cache->link);
    }
    return cache;
}

static int compare_ranks(const void *a, const void *b)
{
    uint32_t first = ((const struct rank_entry *)a)->rank, second = ((const struct rank_entry *)b)->rank;

    return (first > second) - (first < second);
}

static struct rank_entry *find_entry(const struct job_cache *cache, uint32_t rank)
{
    struct rank_entry **found =
        cache ? tfind(&(struct rank_entry){.rank = rank}, &cache->entries, compare_ranks) : NULL;

    return found ? *found : NULL;
}

static void free_entry(void *entry)
{
    free(((struct rank_entry *)entry)->requesters);
    free(((struct rank_entry *)entry)->data.bytes);
    free(entry);
}

static void reply(struct requester to, uint32_t job, uint32_t rank, uint32_t status, const void *data,
                  size_t length)
{
    struct vb_writer body = {0};

    if (to.node == tree.self) {
        modex_server->reply(to.request_id, status, data, length);
        return;
    }
    vb_write_number(&body, job);
    vb_write_number(&body, rank);
    vb_write_number(&body, status);
    vb_write_raw(&body, data, length);
    tree_send(MESSAGE_DMODEX_REPLY, to.node, &body);
}

static uint32_t neighbour_toward(uint32_t node)
{
    while (node != HEAD && tree_parent_of(node) != tree.self)
        node = tree_parent_of(node);
    return node == HEAD ? tree_parent_of(tree.self) : node;
}

static void serve(struct requester requester, uint32_t job, uint32_t rank, uint32_t owner)
{
    struct job_cache *cache = cache_of(job);
    struct rank_entry *entry = find_entry(cache, rank);

    ++*(requester.node == tree.self ? &cache->own_requests : &cache->neighbours_requests);
    if (entry && entry->requester_count == 0) {
        reply(requester, job, rank, 0, entry->data.bytes, entry->data.length);
        return;
    }
    if (!entry && tree_is_dead(owner)) {
        reply(requester, job, rank, (uint32_t)PMIX_ERR_NOT_FOUND, NULL, 0);
        return;
    }
    if (!entry) {
        entry = allocate(1, sizeof *entry);
        entry->rank = rank;
        entry->owner = owner;
        if (!tsearch(entry, &cache->entries, compare_ranks))
            vb_fatal("out of memory");
    }
    for (size_t i = 0; requester.node != tree.self && i < entry->requester_count; i++)
        if (entry->requesters[i].node == requester.node) /* it has repeated its request */
            return;
    entry->requesters = grow(entry->requesters, entry->requester_count, sizeof *entry->requesters);
    entry->requesters[entry->requester_count++] = requester;
    if (entry->requester_count > 1)
        return;
    if (owner == tree.self) {
        modex_server->request(job, rank);
    } else {
        cache->requests_sent++;
        TREE_SEND(MESSAGE_DMODEX_REQUEST, neighbour_toward(owner), job, rank, owner);
    }
}

/* The entries cannot be removed during the walk. */
struct walk {
    uint32_t job;
    uint32_t *dead_ranks;
    size_t dead_count;
};

static void repeat_request(const void *node, VISIT visit, void *argument)
{
    const struct rank_entry *entry = *(struct rank_entry *const *)node;
    struct walk *walk = argument;

    if ((visit != postorder && visit != leaf) || entry->requester_count == 0 || entry->owner == tree.self)
        return;
    if (tree_is_dead(entry->owner)) {
        walk->dead_ranks = grow(walk->dead_ranks, walk->dead_count, sizeof *walk->dead_ranks);
        walk->dead_ranks[walk->dead_count++] = entry->rank;
    } else {
        TREE_SEND(MESSAGE_DMODEX_REQUEST, neighbour_toward(entry->owner), walk->job, entry->rank,
                  entry->owner);
    }
}

void modex_repeat_requests(void)
{
    vb_list_for_each (link, &caches) {
        struct job_cache *cache = vb_container_of(link, struct job_cache, link);
        struct walk walk = {.job = cache->job};

        twalk_r(cache->entries, repeat_request, &walk);
        for (size_t i = 0; i < walk.dead_count; i++)
            modex_answer(walk.job, walk.dead_ranks[i], (uint32_t)PMIX_ERR_NOT_FOUND, NULL, 0);
        free(walk.dead_ranks);
    }
}

void modex_fetch(uint32_t job, uint32_t rank, uint32_t owner, uint32_t request_id)
{
    serve((struct requester){tree.self, request_id}, job, rank, owner);
}

/* A daemon without children keeps nothing: its PMIx server has a copy, and its parent does not ask twice. */
void modex_answer(uint32_t job, uint32_t rank, uint32_t status, const void *data, size_t length)
{
    struct job_cache *cache = find_cache(job);
    struct rank_entry *entry = find_entry(cache, rank);

    if (!entry || entry->requester_count == 0) /* the job has been forgotten */
        return;
    for (size_t i = 0; i < entry->requester_count; i++)
        reply(entry->requesters[i], job, rank, status, data, length);
    if (status != 0 || !tree_has_children()) {
        tdelete(entry, &cache->entries, compare_ranks);
        free_entry(entry);
        return;
    }
    free(entry->requesters);
    *entry = (struct rank_entry){.rank = rank};
    vb_write_raw(&entry->data, data, length);
    cache->cached_bytes += length;
}

bool modex_handle_message(struct tree_message *message)
{
    struct vb_reader *body = &message->body;
    uint32_t job = vb_read_number(body), rank = vb_read_number(body), owner_or_status = vb_read_number(body);

    if (body->failed || (message->type == MESSAGE_DMODEX_REQUEST && owner_or_status == HEAD))
        return false;
    if (message->type == MESSAGE_DMODEX_REQUEST)
        serve((struct requester){.node = message->from}, job, rank, owner_or_status);
    else
        modex_answer(job, rank, owner_or_status, body->next, body->left);
    return true;
}

char *modex_describe(uint32_t job)
{
    const struct job_cache *cache = cache_of(job);

    return format_string(
        "modex at %s: own_requests=%zu neighbours_requests=%zu requests_sent=%zu cached_bytes=%zu",
        tree.self == HEAD ? "mpirun" : tree.host, cache->own_requests, cache->neighbours_requests,
        cache->requests_sent, cache->cached_bytes);
}

void modex_forget(uint32_t job)
{
    struct job_cache *cache = find_cache(job);

    if (!cache)
        return;
    vb_list_remove(&caches, &cache->link);
    tdestroy(cache->entries, free_entry);
    free(cache);
}
