/* Arranges the node leaders by the switch that they are under. */
#include "coll/algorithms/tree.h"

/* NULL if they are unknown or to be ignored. */
static const struct vb_domains *switches_of(const struct vb_planner *planner)
{
    const struct vb_domains *switches = &planner->rank_map->switches;

    return switches->count && planner->parameters.hierarchy == VB_HIERARCHY_DOMAIN ? switches : NULL;
}

static int leader_of_node(const struct vb_subgroup *subgroup, int node)
{
    return vb_domain_item(&subgroup->rank_map->levels[VB_LEVEL_NODE], node, 0);
}

/* The root has changed places with the first node under its switch, which is now at `index`. */
static int leader_in_switch_order(const struct vb_subgroup *subgroup, int member)
{
    return leader_of_node(subgroup, vb_domains_item_at(subgroup->switches,
                                                       member == subgroup->index ? subgroup->root : member));
}

struct vb_subgroup vb_subgroup_of_nodes_by_switch(const struct vb_planner *planner, int root)
{
    struct vb_subgroup nodes = vb_subgroup_of_nodes(planner, root);

    if (!(nodes.switches = switches_of(planner)))
        return nodes;
    int me = vb_domains_position_of(nodes.switches, nodes.me);

    nodes.leader = leader_in_switch_order;
    nodes.index = vb_domains_position_of(nodes.switches, nodes.root);
    nodes.root = nodes.index - vb_domain_index_of(nodes.switches, nodes.root);
    nodes.me = me == nodes.index ? nodes.root : me == nodes.root ? nodes.index : me;
    return nodes;
}

static int leader_under_switch(const struct vb_subgroup *subgroup, int member)
{
    return leader_of_node(subgroup, vb_domain_item(&subgroup->rank_map->switches, subgroup->index, member));
}

/* If the root is not among them, the first takes its place. */
static struct vb_subgroup under_own_switch(const struct vb_subgroup *nodes, const struct vb_domains *switches)
{
    struct vb_subgroup under = *nodes;

    under.leader = leader_under_switch;
    under.index = vb_domain_of(switches, nodes->me);
    under.size = vb_domain_size(switches, under.index);
    under.me = vb_domain_index_of(switches, nodes->me);
    under.end = vb_subgroup_first_rank(nodes, vb_domain_item(switches, under.index, under.size - 1) + 1);
    if (vb_domain_of(switches, nodes->root) == under.index) {
        under.root = vb_domain_index_of(switches, nodes->root);
    } else {
        under.root = 0;
        under.root_rank = vb_subgroup_leader(&under, 0);
    }
    return under;
}

static int leader_of_switch(const struct vb_subgroup *subgroup, int member)
{
    return leader_of_node(subgroup, vb_domain_item(&subgroup->rank_map->switches, member, 0));
}

void vb_tree_add_knomial_of_nodes(struct vb_tree *tree, const struct vb_planner *planner, int root,
                                  bool in_order)
{
    const struct vb_domains *switches = switches_of(planner);
    struct vb_subgroup top = vb_subgroup_of_nodes(planner, root);

    if (switches && (switches->consecutive || !in_order)) {
        struct vb_subgroup under = under_own_switch(&top, switches);

        vb_tree_add_knomial(tree, &under, planner->parameters.radix);
        top.leader = leader_of_switch;
        top.size = switches->count;
        top.me = under.index;
        top.root = vb_domain_of(switches, top.root);
    }
    vb_tree_add_knomial(tree, &top, planner->parameters.radix);
}
