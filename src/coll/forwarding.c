/* Sums up the blocks of an alltoallv over its ranks, and decides from that how they travel. */
#include "coll/forwarding.h"

#include "coll/plan/hash.h"

enum {
    FORWARDING_TAG = 1 << 29, /* keeps the allreduce's messages apart from the collective's own */
    LEADERS_RADIX = 4,
};

static void merge(void *out, const void *left, const void *right, VB_UNUSED size_t length)
{
    struct vb_block_sizes a, b;

    memcpy(&a, left, sizeof a);
    memcpy(&b, right, sizeof b);
    a = (struct vb_block_sizes){vb_max(a.longest, b.longest), a.total + b.total, a.nonempty + b.nonempty,
                                a.imbalance + b.imbalance};
    memcpy(out, &a, sizeof a);
}

static vb_kernel *const kernels[VB_NUMBER_COUNT] = {[VB_NUMBER_BYTE] = merge};
static struct vb_op summation = {.kernels = kernels};

static uint64_t hash_of_block(int source, int destination, size_t length)
{
    return length ? vb_mix(vb_mix(vb_mix(0, (uint64_t)source << 32 | (uint64_t)destination), length), 0) : 0;
}

/* A call in place lists only the blocks that it receives. */
static struct vb_block_sizes own_sizes(const struct vb_coll_blocks *blocks, int rank)
{
    struct vb_block_sizes sizes = {0};

    for (int peer = 0; peer < blocks->received; peer++) {
        size_t sent = vb_buffer_size(&blocks->buffers[peer]);
        size_t received = vb_buffer_size(&blocks->buffers[blocks->sent + peer]);

        sizes.longest = vb_max(sizes.longest, sent);
        sizes.total += sent;
        sizes.nonempty += sent > 0;
        sizes.imbalance += hash_of_block(rank, peer, sent) - hash_of_block(peer, rank, received);
    }
    return sizes;
}

/* Only the node leaders use the network, and they are each other's partners in node_aware anyway. */
static struct vb_cached_plan *plan_allreduce(const struct vb_plan_cache *cache,
                                             const struct vb_coll_arguments *arguments)
{
    struct vb_planner planner;

    vb_planner_init(&planner, arguments, &cache->rank_map, cache->rank);
    planner.parameters.radix = LEADERS_RADIX;
    vb_allreduce_hierarchical(&planner);
    struct vb_cached_plan *cached = vb_cached_plan_new(&planner, &vb_job_tuning);
    vb_planner_destroy(&planner);
    return cached;
}

vb_status vb_forwarding_start(struct vb_forwarding *forwarding, const struct vb_coll_context *context,
                              const struct vb_coll_call *call, size_t forced_up_to,
                              void (*on_done)(struct vb_completion *))
{
    const size_t length = sizeof forwarding->sizes;
    struct vb_buffer sizes = vb_bytes(&forwarding->sizes, length);
    struct vb_coll_call allreduce = {
        {length, length, .collective = VB_ALLREDUCE, .in_place = true}, sizes, sizes, .op = &summation};
    struct vb_coll_context own_context = {
        context->worker, context->group,
        .key.header = {context->key.header.context, context->key.header.label + FORWARDING_TAG}};

    *forwarding = (struct vb_forwarding){.completion.on_done = on_done,
                                         .sizes = own_sizes(call->blocks, context->group->rank),
                                         .cache = vb_plan_cache_of(context->group),
                                         .forced_up_to = forced_up_to};
    forwarding->plan = plan_allreduce(forwarding->cache, &allreduce.arguments);
    forwarding->execution = vb_execution_new(&own_context, &forwarding->plan->plan, &allreduce, NULL);
    if (!forwarding->execution)
        return VB_ERR_NO_MEMORY;
    vb_execution_start(forwarding->execution, &forwarding->completion, 0, true);
    return VB_OK;
}

bool vb_forwarding_decide(const struct vb_forwarding *forwarding, struct vb_coll_arguments *arguments)
{
    const struct vb_block_sizes *sizes = &forwarding->sizes;

    if (sizes->imbalance || !sizes->nonempty)
        return false;
    if (forwarding->forced_up_to ? sizes->longest > forwarding->forced_up_to
                                 : !vb_forwarding_is_quicker(&forwarding->cache->rank_map, sizes->longest,
                                                             sizes->total / sizes->nonempty, sizes->nonempty))
        return false;
    arguments->bytes = sizes->longest;
    arguments->allows_short_blocks = false;
    return true;
}

void vb_forwarding_destroy(struct vb_forwarding *forwarding)
{
    if (forwarding->execution)
        vb_execution_free(forwarding->execution);
    vb_cached_plan_release(forwarding->plan);
}
