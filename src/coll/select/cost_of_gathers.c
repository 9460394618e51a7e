/* The time of the trees that gather or scatter. A parent has all its transfers in flight at once, so the
 * levels overlap, and the time is that of its CPU and its link as they work through them. */
#include "coll/algorithms/algorithms.h"
#include "coll/select/cost_of_round.h"

/* A sender copies its eager messages as it posts them. Each rendezvous goes on when its answer has come and
 * the CPU is free, which is soonest within the node. */
enum pass { EAGER, LOCAL_RENDEZVOUS, NETWORK_RENDEZVOUS, PASSES };

/* A subtree's root, as the sender of a scatter. A gather is the same, backwards. */
struct parent {
    const struct vb_cost_input *input;
    bool gathers;
    enum pass pass;
    vb_picoseconds cpu, link; /* when each is free */
    vb_picoseconds end;       /* when the last rank below it is done */
    vb_picoseconds shared;    /* the longest time that follows a message which takes turns on the link */
};

/* Adds equal children, each of which needs `below` for its own subtree. */
static void add_children(struct parent *parent, struct round round, vb_picoseconds below)
{
    const struct vb_cost_input *input = parent->input;
    struct round one = {round.bytes, 1, .link_messages = round.link_messages > 0};
    vb_picoseconds each = cpu_time_of_message(&one, parent->gathers), start = parent->cpu;
    enum pass pass = parent->gathers || !rendezvous_time(input, &one) ? EAGER
                     : one.link_messages                              ? NETWORK_RENDEZVOUS
                                                                      : LOCAL_RENDEZVOUS;

    if (round.count <= 0 || pass != parent->pass)
        return;
    vb_picoseconds rest = round_time(input, one) - each - link_time(&one) + below;
    parent->cpu += round.count * each;
    if (!round.link_messages) {
        parent->end = larger(parent->end, parent->cpu + rest);
        return;
    }
    bool takes_turns = round.bytes > PACKET;
    parent->link =
        larger(larger(parent->link, (takes_turns && parent->gathers ? parent->cpu : start + each)) +
                   link_time(&round),
               parent->cpu + link_time(&one));
    /* A shorter message that comes later may still take turns with this one. */
    parent->shared = larger(parent->shared, takes_turns ? rest : 0);
    parent->end = larger(parent->end, parent->link + (takes_turns ? parent->shared : rest));
}

static int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    return b ? greatest_common_divisor(b, a % b) : a;
}

/* How many ranks of a subtree of `span` are sure to be on the node of its first. */
static int64_t local_ranks(const struct vb_cost_input *input, int64_t span)
{
    if (input->nodes == 1)
        return span;
    return input->block_mapped ? greatest_common_divisor(input->alignment, span) : 1;
}

/* A subtree of `ranks`, the first `local` of which share a node. Its largest children have `span` ranks, and
 * `of_level` has the time of a whole subtree of each lower level. */
struct subtree {
    int64_t block, radix, ranks, local, span;
    const vb_picoseconds *of_level;
};

static vb_picoseconds subtree_time(const struct vb_cost_input *input, struct subtree tree);

/* `of_last` is the time below the last child, if that has fewer ranks than its like. */
static void add_levels(struct parent *parent, struct subtree tree, vb_picoseconds of_last)
{
    for (int64_t span = tree.span; span > 0; span /= tree.radix, tree.of_level--) {
        int64_t reach = smaller(span * tree.radix, tree.ranks), whole = reach / span - 1, left = reach % span;
        int64_t near = smaller(divide_up(tree.local, span) - 1, whole);

        add_children(parent,
                     (struct round){left * tree.block, left > 0, .link_messages = reach - left >= tree.local},
                     of_last);
        add_children(parent, (struct round){span * tree.block, whole - near, .link_messages = whole - near},
                     *tree.of_level);
        add_children(parent, (struct round){span * tree.block, .count = near}, *tree.of_level);
    }
}

/* A child that has children copies its own block. Its subtree may be slowest on one node, or on several. */
static vb_picoseconds time_below_child(const struct vb_cost_input *input, struct subtree tree, int64_t ranks)
{
    if (ranks < 2)
        return 0;
    tree.local = local_ranks(input, tree.span);
    tree.ranks = ranks;
    for (; tree.span >= ranks; tree.of_level--)
        tree.span /= tree.radix;
    vb_picoseconds time = subtree_time(input, tree);
    if (input->block_mapped && tree.local < smaller(ranks, input->ranks_per_node)) {
        tree.local = input->ranks_per_node;
        time = larger(time, subtree_time(input, tree));
    }
    return time + tree.block * vb_costs.copy_byte;
}

static vb_picoseconds subtree_time(const struct vb_cost_input *input, struct subtree tree)
{
    enum vb_collective collective = input->collective;
    struct parent parent = {input,
                            collective == VB_GATHER || collective == VB_GATHERV || collective >= VB_ALLGATHER,
                            .pass = EAGER};
    vb_picoseconds of_last = time_below_child(input, tree, tree.ranks % tree.span);

    for (; parent.pass < PASSES; parent.pass++)
        add_levels(&parent, tree, of_last);
    return parent.end;
}

vb_picoseconds vb_cost_gather_tree(const struct vb_cost_input *input, int64_t block, int64_t radix)
{
    vb_picoseconds of_level[32] = {0};
    struct subtree tree = {block, radix,   input->ranks, input->block_mapped ? input->ranks_per_node : 1,
                           1,     of_level};

    for (int level = 1; tree.span * radix < input->ranks; level++) {
        tree.span *= radix;
        tree.of_level++;
        of_level[level] = time_below_child(input, tree, tree.span);
    }
    return subtree_time(input, tree);
}

/* The root copies its own block. In a v form it copies every block, to or from its cell, and each of those
 * steps takes about a third of the time of a message. */
static vb_picoseconds work_of_root(const struct vb_cost_input *input)
{
    bool has_cells = input->collective == VB_GATHERV || input->collective == VB_SCATTERV;

    return has_cells ? vb_cost_of_asking(input) +
                           input->ranks * (vb_costs.local_overhead / 3 + input->bytes * vb_costs.copy_byte)
                     : input->bytes * vb_costs.copy_byte;
}

vb_picoseconds vb_cost_gather_knomial(const struct vb_cost_input *input)
{
    return vb_cost_gather_tree(input, input->bytes, input->radix) + work_of_root(input);
}

vb_picoseconds vb_cost_gather_hierarchical(const struct vb_cost_input *input)
{
    struct vb_cost_input node = inside_node(input), leaders = among_leaders(input);
    int64_t of_node = input->bytes * input->ranks_per_node;
    /* A scatter's root copies its own node's blocks before it goes on with a rendezvous. */
    bool is_delayed = input->collective >= VB_SCATTER && input->nodes > 1 && of_node > NETWORK_EAGER;

    return is_delayed * (of_node - input->bytes) * vb_costs.copy_byte +
           vb_cost_gather_tree(&node, input->bytes, VB_WINDOW) + work_of_root(input) +
           vb_cost_gather_tree(&leaders, input->bytes * input->ranks / input->nodes, input->radix);
}
