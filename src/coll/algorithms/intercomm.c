/* Collectives on an intercommunicator. What passes between the groups depends only on the sizes of the groups
 * and of the data, since the two may differ in their settings and datatypes, and know nothing of each other's
 * nodes. Each group then works within itself as suits it. */
#include "coll/algorithms/algorithms.h"
#include "coll/algorithms/exchange.h"

/* A reduction is divided among all ranks only if that gives none a tiny share, or very many peers. */
enum { DIVIDED_BYTES_MIN = 64 * VB_KIB, SHARE_MIN = VB_KIB, SIZE_RATIO_MAX = 64, SHARE_UNIT = 64 };

static const struct vb_location input = {.buffer_id = VB_INPUT}, output = {.buffer_id = VB_OUTPUT};

static int remote(const struct vb_planner *planner, int rank)
{
    return planner->size + rank;
}

/* A plain binomial tree suits every operator, and its order does not depend on placement. */
static void build_binomial_tree(struct vb_tree *tree, const struct vb_planner *planner)
{
    struct vb_subgroup subgroup = vb_subgroup_of_ranks(planner, 0);

    vb_tree_init(tree, planner);
    vb_tree_add_knomial(tree, &subgroup, 2);
}

/* To or from rank 0. In a pipeline, the root of a binomial tree would send each segment most often. */
static void build_tree(struct vb_tree *tree, const struct vb_planner *planner, size_t bytes, bool reduces)
{
    bool is_short_in_one_node = planner->rank_map->nodes == 1 && bytes <= planner->parameters.segment_size;

    /* These plans are written at every call, and a tree of nodes takes longer to build than it saves there.
     */
    if (is_short_in_one_node || (reduces && planner->arguments.noncommutative)) {
        build_binomial_tree(tree, planner);
        return;
    }
    struct vb_subgroup nodes = vb_subgroup_of_nodes_by_switch(planner, 0);

    vb_tree_init_in_node(tree, planner, 0,
                         reduces ? vb_node_fan_in(planner->rank_map, bytes) : VB_NODE_FAN_OUT, false);
    if (bytes > 2 * planner->parameters.segment_size)
        vb_tree_add_binary(tree, &nodes);
    else
        vb_tree_add_knomial_of_nodes(tree, planner, 0, false);
}

/* Moves `data` from `source` to `target`, of which one is this rank, in segments that ignore its elements. */
static void pipe_bytes(struct vb_planner *planner, int source, int target, struct vb_location data,
                       size_t segment_size)
{
    size_t element_size = planner->arguments.element_size;
    struct vb_tree tree;

    vb_tree_init(&tree, planner);
    if (source == planner->rank)
        tree.children[tree.count++] = (struct vb_subtree){.rank = target};
    else
        tree.parent = source;
    planner->arguments.element_size = 1;
    vb_tree_bcast(planner, &tree, data, planner->arguments.bytes, segment_size);
    planner->arguments.element_size = element_size;
}

/* A bcast or a reduce is one pipeline, whose root is the parent of the other group's rank 0. */
static void rooted(struct vb_planner *planner, bool reduces)
{
    const struct vb_coll_arguments *arguments = &planner->arguments;
    bool is_root = arguments->root == MPI_ROOT;
    size_t segment_size =
        (is_root ? planner->remote_size : planner->size) > 1 ? planner->parameters.segment_size : 0;
    int self = planner->rank, first = remote(planner, 0);
    struct vb_tree tree;

    if (is_root) {
        pipe_bytes(planner, reduces ? first : self, reduces ? self : first, output, segment_size);
        return;
    }
    build_tree(&tree, planner, arguments->bytes, reduces);
    /* If the root's segments would split an element, rank 0 needs the whole sum first. */
    if (self == 0 && segment_size % arguments->element_size) {
        struct vb_location sum = vb_tree_reduce(planner, &tree, input, NULL, arguments->bytes, segment_size);

        pipe_bytes(planner, self, remote(planner, arguments->root), sum, segment_size);
        return;
    }
    if (self == 0)
        tree.parent = remote(planner, arguments->root);
    if (reduces)
        vb_tree_reduce(planner, &tree, input, NULL, arguments->bytes, segment_size);
    else
        vb_tree_bcast(planner, &tree, output, arguments->bytes, segment_size);
}

/* Leaves rank 0 the reduction of the other group. */
static void swap_sums(struct vb_planner *planner, struct vb_location to, size_t bytes)
{
    struct vb_tree tree;

    build_tree(&tree, planner, bytes, true);
    struct vb_location sum =
        vb_tree_reduce(planner, &tree, input, NULL, bytes, planner->parameters.segment_size);
    if (planner->rank == 0) {
        vb_plan_send(planner, remote(planner, 0), sum, bytes);
        vb_plan_receive(planner, remote(planner, 0), to, bytes);
    }
}

static bool is_divided(const struct vb_planner *planner, size_t bytes)
{
    size_t larger = vb_max(planner->size, planner->remote_size);

    return larger > 1 && larger <= SIZE_RATIO_MAX * vb_min(planner->size, planner->remote_size) &&
           bytes >= vb_max(DIVIDED_BYTES_MIN, larger * SHARE_MIN);
}

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

/* The shares in which a vector crosses between the groups. They end at whole elements of the usual types. */
static struct vb_partition partition_of_bytes(size_t bytes, int ranks)
{
    return (struct vb_partition){round_up((bytes + (size_t)ranks - 1) / (size_t)ranks, SHARE_UNIT), bytes,
                                 NULL};
}

/* This rank's segment of a vector, and where it lies. */
struct share {
    size_t start, end;
    struct vb_location location;
};

static struct share share_in(const struct vb_planner *planner, const struct vb_partition *partition,
                             struct vb_location location)
{
    return (struct share){vb_partition_offset(partition, planner->rank),
                          vb_partition_offset(partition, planner->rank + 1), location};
}

static struct share share_in_scratch(struct vb_planner *planner, const struct vb_partition *partition)
{
    return share_in(planner, partition,
                    vb_plan_scratch(planner, round_up(partition->chunk, planner->arguments.element_size)));
}

/* What a share has in common with one segment of another partition of the same vector. */
static struct vb_coll_block overlap(struct share share, const struct vb_partition *partition, int segment)
{
    size_t start = vb_max(share.start, vb_partition_offset(partition, segment));
    size_t end = vb_min(share.end, vb_partition_offset(partition, segment + 1));

    return start < end
               ? (struct vb_coll_block){vb_location_after(share.location, start - share.start), end - start}
               : (struct vb_coll_block){share.location, 0};
}

/* Sends `held` to the peers that `targets` gives it to, and receives `wanted` from those that have it by
 * `sources`. The peers are the `count` ranks from `first` on. */
static void redistribute(struct vb_planner *planner, int first, int count, struct share held,
                         const struct vb_partition *targets, struct share wanted,
                         const struct vb_partition *sources)
{
    for (int i = 0; i < count; i++) {
        struct vb_coll_block block = overlap(held, targets, i);

        if (block.length && first + i != planner->rank)
            vb_plan_send_block(planner, first + i, block);
    }
    for (int i = 0; i < count; i++) {
        struct vb_coll_block block = overlap(wanted, sources, i);

        if (first + i == planner->rank)
            vb_plan_copy(planner, block.location, overlap(held, targets, i).location, block.length);
        else if (block.length)
            vb_plan_receive_block(planner, first + i, block);
    }
    vb_plan_end_round(planner);
}

/* This rank's share of its own group's reduction. The partition must not split an element. */
static struct share reduce_to_shares(struct vb_planner *planner, const struct vb_partition *partition)
{
    struct share sum = share_in_scratch(planner, partition);
    struct vb_tree tree;

    if (!planner->arguments.noncommutative) {
        vb_multileader_reduce_scatter(planner, *partition, sum.location);
        return sum;
    }
    build_binomial_tree(&tree, planner);
    struct vb_location all =
        vb_tree_reduce(planner, &tree, input, NULL, partition->total, planner->parameters.segment_size);
    if (tree.parent != VB_NO_RANK)
        all = vb_plan_scratch(planner, vb_tree_held_bytes(&tree, partition));
    vb_tree_scatter(planner, &tree, partition, all, sum.location);
    return sum;
}

/* Leaves each rank its share of the other group's reduction. `even` divides the vector among this group. */
static void swap_shares(struct vb_planner *planner, const struct vb_partition *even, struct share result)
{
    struct vb_partition theirs = partition_of_bytes(even->total, planner->remote_size);
    struct vb_partition whole_elements = {round_up(even->chunk, planner->arguments.element_size), even->total,
                                          NULL};
    struct share sum = reduce_to_shares(planner, &whole_elements);

    if (whole_elements.chunk != even->chunk) {
        struct share reduced = sum;

        sum = share_in_scratch(planner, even);
        redistribute(planner, 0, planner->size, reduced, even, sum, &whole_elements);
    }
    redistribute(planner, remote(planner, 0), planner->remote_size, sum, &theirs, result, &theirs);
}

/* Each rank has its segment in `data` already. */
static void local_allgather(struct vb_planner *planner, const struct vb_partition *partition,
                            struct vb_location data)
{
    struct vb_subgroup ranks = vb_subgroup_of_ranks(planner, 0);

    if (planner->rank_map->block_mapped && planner->rank_map->max_ranks_per_node > 2)
        vb_exchange_through_leaders(
            planner, partition, vb_location_after(data, vb_partition_offset(partition, planner->rank)), data);
    else
        vb_exchange_bruck(planner, &ranks, partition, data, VB_NO_RANK, 2);
}

static void allreduce(struct vb_planner *planner)
{
    size_t bytes = planner->arguments.bytes;
    struct vb_tree tree;

    if (is_divided(planner, bytes)) {
        struct vb_partition even = partition_of_bytes(bytes, planner->size);

        swap_shares(
            planner, &even,
            share_in(planner, &even, vb_location_after(output, vb_partition_offset(&even, planner->rank))));
        local_allgather(planner, &even, output);
        return;
    }
    swap_sums(planner, output, bytes);
    build_tree(&tree, planner, bytes, false);
    vb_tree_bcast(planner, &tree, output, bytes, planner->parameters.segment_size);
}

/* The other group does not know this one's counts, so it sends even shares. */
static void reduce_scatter(struct vb_planner *planner)
{
    struct vb_partition partition = vb_plan_partition_by_rank(planner);
    struct vb_tree tree;

    if (is_divided(planner, partition.total)) {
        struct vb_partition even = partition_of_bytes(partition.total, planner->size);
        struct share share = share_in_scratch(planner, &even);

        swap_shares(planner, &even, share);
        redistribute(planner, 0, planner->size, share, &partition, share_in(planner, &partition, output),
                     &even);
        return;
    }
    build_binomial_tree(&tree, planner);
    struct vb_location held = vb_plan_scratch(planner, vb_tree_held_bytes(&tree, &partition));
    swap_sums(planner, held, partition.total);
    vb_tree_scatter(planner, &tree, &partition, held, output);
}

/* The first remote rank whose block goes to this local rank or a later one. */
static int first_sender(const struct vb_planner *planner, int rank)
{
    return (int)(((int64_t)rank * planner->remote_size + planner->size - 1) / planner->size);
}

/* A block goes to the rank that has the same relative place in the other group, which then shares it. Only
 * the ranks of the smaller group receive in several rounds, and their sends find the receives posted. */
static void allgather(struct vb_planner *planner)
{
    const size_t *offsets = planner->blocks->offsets;
    size_t *received = vb_plan_allocate(((size_t)planner->size + 1) * sizeof *received);
    struct vb_partition partition = {.total = offsets[planner->remote_size], .offsets = received};
    struct vb_location all = vb_plan_scratch(planner, partition.total);

    vb_plan_send_block(planner,
                       remote(planner, (int)((int64_t)planner->rank * planner->remote_size / planner->size)),
                       vb_plan_sent_block(planner, 0));
    for (int first = first_sender(planner, planner->rank), i = first;
         i < first_sender(planner, planner->rank + 1); i++) {
        vb_plan_receive_block(
            planner, remote(planner, i),
            (struct vb_coll_block){vb_location_after(all, offsets[i]), offsets[i + 1] - offsets[i]});
        if ((i - first) % VB_WINDOW == VB_WINDOW - 1)
            vb_plan_end_round(planner);
    }
    vb_plan_end_round(planner);
    for (int rank = 0; rank <= planner->size; rank++)
        received[rank] = offsets[first_sender(planner, rank)];
    local_allgather(planner, &partition, all);
    free(received);
    for (int i = 0; i < planner->remote_size; i++) {
        vb_plan_copy(planner, vb_plan_received_block(planner, i).location, vb_location_after(all, offsets[i]),
                     offsets[i + 1] - offsets[i]);
        vb_plan_end_round(planner);
    }
}

/* Gathers or scatters: the root has a block for each remote rank, and those have one each. */
static void with_root(struct vb_planner *planner, bool gathers)
{
    bool is_root = planner->arguments.root == MPI_ROOT;

    for (int i = 0; i < (is_root ? planner->remote_size : 1); i++) {
        int peer = remote(planner, is_root ? i : planner->arguments.root);

        if (gathers == is_root)
            vb_plan_receive_block(planner, peer, vb_plan_received_block(planner, i));
        else
            vb_plan_send_block(planner, peer, vb_plan_sent_block(planner, i));
        if (i % VB_WINDOW == VB_WINDOW - 1)
            vb_plan_end_round(planner);
    }
}

/* A pairwise exchange modulo the size of the larger group, which skips the ranks that the smaller lacks. */
static void alltoall(struct vb_planner *planner)
{
    int modulus = planner->size > planner->remote_size ? planner->size : planner->remote_size;

    for (int64_t first = 0; first < modulus; first += VB_WINDOW) {
        int end = vb_min_int(first + VB_WINDOW, modulus);

        for (int64_t distance = first; distance < end; distance++) {
            int peer = vb_modulo(planner->rank + distance, modulus);

            if (peer < planner->remote_size)
                vb_plan_send_block(planner, remote(planner, peer), vb_plan_sent_block(planner, peer));
        }
        for (int64_t distance = first; distance < end; distance++) {
            int peer = vb_modulo(planner->rank - distance, modulus);

            if (peer < planner->remote_size)
                vb_plan_receive_block(planner, remote(planner, peer), vb_plan_received_block(planner, peer));
        }
        vb_plan_end_round(planner);
    }
}

void vb_plan_intercomm(struct vb_planner *planner)
{
    enum vb_collective collective = planner->arguments.collective;

    if (planner->arguments.root == MPI_PROC_NULL)
        return;
    switch (collective) {
    case VB_BCAST:
    case VB_REDUCE:
        rooted(planner, collective == VB_REDUCE);
        break;
    case VB_BARRIER:
    case VB_ALLREDUCE:
        allreduce(planner);
        break;
    case VB_REDUCE_SCATTER_BLOCK:
    case VB_REDUCE_SCATTER:
        reduce_scatter(planner);
        break;
    case VB_ALLGATHER:
    case VB_ALLGATHERV:
        allgather(planner);
        break;
    case VB_ALLTOALL:
    case VB_ALLTOALLV:
    case VB_ALLTOALLW:
        alltoall(planner);
        break;
    default:
        with_root(planner, collective == VB_GATHER || collective == VB_GATHERV);
    }
    vb_plan_end_round(planner);
}
