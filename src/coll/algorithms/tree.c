/* Finds a rank's parent and children, in time that grows with the logarithm of the team's size. */
#include "coll/algorithms/tree.h"

struct vb_subgroup vb_subgroup_of_ranks(const struct vb_planner *planner, int root)
{
    return (struct vb_subgroup){planner->size, planner->rank, NULL, root, root, .end = planner->size};
}

static int rank_by_node(const struct vb_subgroup *subgroup, int member)
{
    return vb_domains_item_at(&subgroup->rank_map->levels[VB_LEVEL_NODE], member);
}

struct vb_subgroup vb_subgroup_sorted_by_node(const struct vb_planner *planner, int root)
{
    const struct vb_domains *nodes = &planner->rank_map->levels[VB_LEVEL_NODE];

    return (struct vb_subgroup){.size = planner->size,
                                .me = vb_domains_position_of(nodes, planner->rank),
                                .leader = rank_by_node,
                                .root = vb_domains_position_of(nodes, root),
                                .root_rank = root,
                                .end = planner->size,
                                .rank_map = planner->rank_map};
}

static int rank_of_item(const struct vb_subgroup *subgroup, int member)
{
    return vb_rank_map_rank_of(subgroup->rank_map, subgroup->level, member);
}

/* The ranks that a level divides. If the root is not among them, the first takes its place. */
static struct vb_subgroup subgroup_of_items(const struct vb_planner *planner, enum vb_level level, int root)
{
    const struct vb_rank_map *rank_map = planner->rank_map;
    int size = vb_rank_map_items(rank_map, level), root_item = vb_rank_map_item_of(rank_map, level, root);

    return (struct vb_subgroup){.size = size,
                                .me = vb_rank_map_item_of(rank_map, level, planner->rank),
                                .leader = rank_of_item,
                                .root = root_item < 0 ? 0 : root_item,
                                .root_rank = root_item < 0 ? vb_rank_map_rank_of(rank_map, level, 0) : root,
                                .end = vb_rank_map_rank_of(rank_map, level, size - 1) + 1,
                                .rank_map = rank_map,
                                .level = level};
}

static int leader_of_domain(const struct vb_subgroup *subgroup, int member)
{
    return rank_of_item(
        subgroup, vb_domain_item(&subgroup->rank_map->levels[subgroup->level], member, subgroup->index));
}

static struct vb_subgroup subgroup_of_domains(const struct vb_planner *planner, enum vb_level level, int root)
{
    const struct vb_domains *domains = &planner->rank_map->levels[level];
    struct vb_subgroup subgroup = subgroup_of_items(planner, level, root);

    subgroup.size = domains->count;
    subgroup.me = planner->rank_map->own[level];
    subgroup.leader = leader_of_domain;
    subgroup.root = vb_domain_of(domains, subgroup.root);
    return subgroup;
}

struct vb_subgroup vb_subgroup_of_nodes(const struct vb_planner *planner, int root)
{
    return subgroup_of_domains(planner, VB_LEVEL_NODE, root);
}

struct vb_subgroup vb_subgroup_of_own_node(const struct vb_planner *planner, int root)
{
    return subgroup_of_items(planner, VB_LEVEL_NUMA, root);
}

void vb_tree_init(struct vb_tree *tree, const struct vb_planner *planner)
{
    tree->parent = VB_NO_RANK;
    tree->first = planner->rank;
    tree->end = planner->rank + 1;
    tree->parent_uses_shm_bcast = false;
    tree->count = tree->shm_bcast_children = 0;
}

static void add_subtree(struct vb_tree *tree, const struct vb_subgroup *subgroup, int first, int end)
{
    int leader = vb_subgroup_leader(subgroup, first);
    struct vb_subtree subtree = {first == subgroup->root ? subgroup->root_rank : leader, leader,
                                 vb_subgroup_first_rank(subgroup, end), first < subgroup->me};

    tree->children[tree->count++] = subtree;
    if (subtree.precedes)
        tree->first = subtree.first;
    else
        tree->end = subtree.end;
}

/* Members form aligned ranges of 1, radix, radix^2 and so on. The root leads every range that contains it,
 * and any other range is led by its first member. So every subtree consists of consecutive members, whichever
 * is the root. */
void vb_tree_add_knomial(struct vb_tree *tree, const struct vb_subgroup *subgroup, int radix)
{
    for (int64_t span = 1; span < subgroup->size && tree->parent == VB_NO_RANK; span *= radix) {
        int64_t mine = subgroup->me - subgroup->me % span,
                start = subgroup->me - subgroup->me % (span * radix);
        int end = vb_min_int(start + span * radix, subgroup->size);
        int leader = subgroup->root >= start && subgroup->root < end ? subgroup->root : (int)start;

        if (leader != subgroup->me) {
            tree->parent = vb_subgroup_member(subgroup, leader);
            return;
        }
        for (int64_t first = mine - span; first >= start; first -= span)
            add_subtree(tree, subgroup, (int)first, (int)(first + span));
        for (int64_t first = mine + span; first < end; first += span)
            add_subtree(tree, subgroup, (int)first, vb_min_int(first + span, end));
    }
}

static int after_root(const struct vb_subgroup *subgroup, int distance)
{
    return vb_subgroup_member(subgroup, vb_modulo((int64_t)subgroup->root + distance, subgroup->size));
}

static void add_child(struct vb_tree *tree, int rank)
{
    tree->children[tree->count++] = (struct vb_subtree){.rank = rank};
}

/* The members under one switch, as distances from the root. */
struct run {
    int first, end;
};

static struct run switch_at(const struct vb_subgroup *subgroup, int distance)
{
    const struct vb_domains *switches = subgroup->switches;
    int node = vb_domains_item_at(switches, vb_modulo((int64_t)subgroup->root + distance, subgroup->size));
    int first = distance - vb_domain_index_of(switches, node);

    return (struct run){first, first + vb_domain_size(switches, vb_domain_of(switches, node))};
}

/* Where the second half of the members after `top` begins, or `end` if it is empty. Unless all of them are
 * under the switch of `top`, that is where a switch begins. */
static int second_half(const struct vb_subgroup *subgroup, int top, int end)
{
    int middle = top + 1 + (end - top) / 2;

    if (!subgroup->switches || middle >= end || switch_at(subgroup, top).end >= end)
        return middle;
    struct run run = switch_at(subgroup, middle);
    return run.first > top + 1 && (run.end == end || middle - run.first <= run.end - middle) ? run.first
                                                                                             : run.end;
}

/* A member splits those that follow it into two consecutive halves, one for each child. So most messages go
 * between members that are close together, and stay inside a node. */
void vb_tree_add_binary(struct vb_tree *tree, const struct vb_subgroup *subgroup)
{
    int me = vb_modulo(subgroup->me - subgroup->root, subgroup->size), top = 0, end = subgroup->size;

    if (tree->parent != VB_NO_RANK)
        return;
    while (top != me) {
        int second = second_half(subgroup, top, end);

        tree->parent = after_root(subgroup, top);
        end = me < second ? second : end;
        top = me < second ? top + 1 : second;
    }
    if (end - me > 1)
        add_child(tree, after_root(subgroup, me + 1));
    if (second_half(subgroup, me, end) < end)
        add_child(tree, after_root(subgroup, second_half(subgroup, me, end)));
}

void vb_tree_add_chain(struct vb_tree *tree, const struct vb_subgroup *subgroup)
{
    int me = vb_modulo(subgroup->me - subgroup->root, subgroup->size);

    if (tree->parent != VB_NO_RANK)
        return;
    if (me > 0)
        tree->parent = after_root(subgroup, me - 1);
    if (me + 1 < subgroup->size)
        add_child(tree, after_root(subgroup, me + 1));
}

void vb_tree_init_in_node(struct vb_tree *tree, const struct vb_planner *planner, int root, int radix,
                          bool in_order)
{
    const struct vb_rank_map *rank_map = planner->rank_map;
    struct vb_subgroup subgroup;

    vb_tree_init(tree, planner);
    if (planner->parameters.hierarchy == VB_HIERARCHY_NODE || (in_order && !rank_map->domains_in_order)) {
        subgroup = vb_subgroup_of_own_node(planner, root);
        vb_tree_add_knomial(tree, &subgroup, radix);
    } else {
        for (enum vb_level level = VB_LEVEL_RANK; level > VB_LEVEL_NODE; level--) {
            subgroup = level == VB_LEVEL_RANK ? subgroup_of_items(planner, level, root)
                                              : subgroup_of_domains(planner, level, root);
            vb_tree_add_knomial(tree, &subgroup, radix);
        }
    }
    /* With two ranks on the node, a shm broadcast would have one reader, and save nothing. */
    if (rank_map->levels[VB_LEVEL_NUMA].items > 2) {
        tree->parent_uses_shm_bcast = tree->parent != VB_NO_RANK;
        tree->shm_bcast_children = tree->count;
    }
}
