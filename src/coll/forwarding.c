/* Sums up the blocks of a call over its ranks, and decides from that how they travel. */
#include "coll/forwarding.h"

enum {
    FORWARDING_TAG = 1 << 29, /* keeps the allreduce's messages apart from the collective's own */
    LEADERS_RADIX = 4,
    MEANS_IN_CELL = 4, /* so at most a quarter of a gatherv's blocks are longer than a cell */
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

static bool has_root(const struct vb_coll_arguments *arguments)
{
    return arguments->collective == VB_GATHERV || arguments->collective == VB_SCATTERV;
}

/* A rank has a block for each rank, or only one for the root. */
static int peer_of(const struct vb_coll_arguments *arguments, int blocks, int index)
{
    return blocks == 1 ? arguments->root : index;
}

/* An alltoallv in place lists only the blocks that it receives, and sends the same. A root in place lists its
 * own block in one direction, and does not move it. */
static struct vb_block_sizes own_sizes(const struct vb_coll_call *call, int rank)
{
    const struct vb_coll_arguments *arguments = &call->arguments;
    const struct vb_coll_blocks *blocks = call->blocks;
    int sent = has_root(arguments) ? blocks->sent : blocks->received;
    int unmoved = has_root(arguments) && arguments->in_place ? rank : -1;
    struct vb_block_sizes sizes = {0};

    for (int i = 0; i < sent; i++) {
        int peer = peer_of(arguments, sent, i);
        size_t length = peer == unmoved ? 0 : vb_buffer_size(&blocks->buffers[i]);

        sizes.longest = vb_max(sizes.longest, length);
        sizes.total += length;
        sizes.nonempty += length > 0;
        sizes.imbalance += vb_hash_of_block(rank, peer, length);
    }
    for (int i = 0; i < blocks->received; i++) {
        int peer = peer_of(arguments, blocks->received, i);

        if (peer != unmoved)
            sizes.imbalance -=
                vb_hash_of_block(peer, rank, vb_buffer_size(&blocks->buffers[blocks->sent + i]));
    }
    return sizes;
}

struct vb_coll_context vb_forwarding_context(const struct vb_coll_context *context)
{
    return (struct vb_coll_context){
        context->worker, context->group,
        .key.header = {context->key.header.context, context->key.header.label + FORWARDING_TAG}};
}

static struct vb_coll_call allreduce_of(struct vb_block_sizes *sizes)
{
    struct vb_buffer buffer = vb_bytes(sizes, sizeof *sizes);

    return (struct vb_coll_call){{sizeof *sizes, sizeof *sizes, .collective = VB_ALLREDUCE, .in_place = true},
                                 buffer,
                                 buffer,
                                 .op = &summation};
}

/* Only the node leaders use the network, so this opens few connections. */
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

vb_status vb_block_sizes_sum(const struct vb_coll_context *context, struct vb_block_sizes *sizes)
{
    struct vb_coll_call allreduce = allreduce_of(sizes);
    struct vb_coll_context own_context = vb_forwarding_context(context);
    struct vb_cached_plan *cached = plan_allreduce(vb_plan_cache_of(context->group), &allreduce.arguments);
    vb_status status = vb_execute(&own_context, &cached->plan, &allreduce, NULL, 0);

    vb_cached_plan_release(cached);
    return status;
}

vb_status vb_forwarding_start(struct vb_forwarding *forwarding, const struct vb_coll_context *context,
                              const struct vb_coll_call *call, const struct vb_forwarding_option *option,
                              void (*on_done)(struct vb_completion *))
{
    struct vb_coll_call allreduce = allreduce_of(&forwarding->sizes);
    struct vb_coll_context own_context = vb_forwarding_context(context);

    *forwarding = (struct vb_forwarding){.completion.on_done = on_done,
                                         .sizes = own_sizes(call, context->group->rank),
                                         .option = *option,
                                         .sent = call->blocks->sent,
                                         .received = call->blocks->received,
                                         .cache = vb_plan_cache_of(context->group)};
    forwarding->plan = plan_allreduce(forwarding->cache, &allreduce.arguments);
    forwarding->execution = vb_execution_new(&own_context, &forwarding->plan->plan, &allreduce, NULL);
    if (!forwarding->execution)
        return VB_ERR_NO_MEMORY;
    vb_execution_start(forwarding->execution, &forwarding->completion, 0, true);
    return VB_OK;
}

/* The size of the cells in which to forward, or 0 with the reason for not forwarding. */
static size_t choose_cell(const struct vb_forwarding *forwarding, const struct vb_planner *planner,
                          const char **why_not)
{
    const struct vb_block_sizes *sizes = &forwarding->sizes;
    const struct vb_forwarding_option *option = &forwarding->option;
    size_t mean = sizes->total / vb_max(sizes->nonempty, 1);
    size_t cell =
        has_root(&planner->arguments) ? vb_min(sizes->longest, MEANS_IN_CELL * mean) : sizes->longest;

    if (sizes->imbalance)
        *why_not = "a receive count differs from what is sent";
    else if (cell == 0)
        *why_not = "all blocks are empty";
    else if (sizes->longest > option->ruling.longest)
        *why_not = "a block is too long for the rule";
    else if (!option->ruling.is_forced &&
             !vb_forwarding_is_quicker(planner->arguments.collective, &option->choice, planner->rank_map,
                                       cell, mean, sizes->nonempty))
        *why_not = "the blocks are long or few";
    else
        return cell;
    return 0;
}

bool vb_forwarding_plan(const struct vb_forwarding *forwarding, struct vb_planner *planner)
{
    const struct vb_choice *choice = &forwarding->option.choice;
    const char *why_not;
    size_t cell = choose_cell(forwarding, planner, &why_not);

    if (!cell) {
        vb_report_direct(planner, choice->algorithm->name, why_not);
        return false;
    }
    planner->arguments.bytes = cell;
    planner->arguments.allows_short_blocks = false;
    planner->parameters = choice->parameters;
    choice->algorithm->plan(planner);
    return true;
}

void vb_forwarding_destroy(struct vb_forwarding *forwarding)
{
    if (forwarding->execution)
        vb_execution_free(forwarding->execution);
    vb_cached_plan_release(forwarding->plan);
}
