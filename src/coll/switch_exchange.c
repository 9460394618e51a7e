/* The exchange in MPI_Init by which every rank learns the switch of every node: an allreduce along a tree.
 *
 * Only ranks that know their own switch take part, and their addresses say so. A rank leaves out a neighbour
 * in the tree that does not, and marks the result as incomplete. So no rank waits in vain, and the result is
 * complete at all ranks or at none. */
#include "coll/switch_exchange.h"

#include "base/message.h"
#include "coll/algorithms/tree.h"
#include "coll/call.h"
#include "coll/select/switches.h"
#include "core/peer_table.h"
#include "core/worker/failure.h"
#include "pmi/pmi.h"

enum {
    /* The exchange is not counted among the team's collectives, since some ranks may skip it. */
    SWITCHES_TAG = 1 << 27,
    RADIX = 8,
    NODES_MIN = 3,
};

void vb_coll_announce_switch(void)
{
    if (!vb_runtime.started_by)
        vb_runtime.announces_switch = vb_switch_of_own_node() != 0;
}

static bool takes_part(int rank)
{
    return vb_peer_locality_of((uint32_t)rank).announces_switch;
}

/* Returns whether no neighbour had to be left out. */
static bool build_tree(struct vb_tree *tree, const struct vb_planner *planner)
{
    struct vb_subgroup node = vb_subgroup_of_own_node(planner, 0), nodes = vb_subgroup_of_nodes(planner, 0);
    int kept = 0;

    vb_tree_init(tree, planner);
    vb_tree_add_knomial(tree, &node, RADIX);
    vb_tree_add_knomial(tree, &nodes, RADIX);
    for (int i = 0; i < tree->count; i++)
        if (takes_part(tree->children[i].rank))
            tree->children[kept++] = tree->children[i];
    bool has_all = kept == tree->count;
    tree->count = kept;
    if (tree->parent == VB_NO_RANK || takes_part(tree->parent))
        return has_all;
    tree->parent = VB_NO_RANK;
    return false;
}

/* `ids` has one for each node, and then the mark. */
static vb_status exchange(struct vb_team *world, const struct vb_plan_cache *cache, uint32_t *ids,
                          size_t count)
{
    struct vb_buffer buffer = vb_host_buffer(ids, count + 1, vb_datatype_predefined(MPI_UINT32_T));
    struct vb_coll_call call =
        vb_coll_call_of_reduction(VB_ALLREDUCE, count + 1, 0, buffer, buffer, vb_op_predefined(MPI_MAX));
    struct vb_coll_context context = {vb_default_worker(), world->group,
                                      .key.header = vb_coll_message_key(world->context, 0, SWITCHES_TAG)};
    struct vb_location data = vb_location_in(VB_OUTPUT);
    struct vb_planner planner;
    struct vb_tree tree;

    vb_planner_init(&planner, &call.arguments, &cache->rank_map, cache->rank);
    ids[count] = !build_tree(&tree, &planner);
    vb_tree_reduce(&planner, &tree, data, &data, call.arguments.bytes, 0);
    vb_tree_bcast(&planner, &tree, data, call.arguments.bytes, 0);
    vb_status status = vb_execute(&context, &planner.plan, &call, NULL, 0);
    vb_planner_destroy(&planner);
    return status;
}

/* Leaves `*learnt` NULL unless it has every node's switch. */
static vb_status learn_switches(struct vb_team *world, uint32_t **learnt)
{
    const struct vb_job *job = &vb_runtime.job;
    size_t count = 0;

    *learnt = NULL;
    if (!vb_runtime.announces_switch || job->size == job->local_size)
        return VB_OK;
    const struct vb_plan_cache *cache = vb_plan_cache_of(world->group);
    if (cache->rank_map.nodes < NODES_MIN)
        return VB_OK;
    for (uint32_t rank = 0; rank < job->size; rank++)
        count = vb_max(count, vb_pmi_node_of(rank) + 1);
    uint32_t *ids = vb_allocate_or_die((count + 1) * sizeof *ids, "the nodes' switches");
    ids[vb_pmi_node_of(job->self.rank)] = vb_switch_of_own_node();
    vb_status status = exchange(world, cache, ids, count);
    if (status != VB_OK || ids[count])
        free(ids);
    else
        *learnt = ids;
    return status;
}

static void use_switches(const struct vb_team *world, uint32_t *ids)
{
    struct vb_plan_cache *cache = vb_plan_cache_of(world->group);

    vb_switches_set(ids);
    vb_switches_add_to(&cache->rank_map, world->group);
    if (vb_settings.report & VB_REPORT_COLL && cache->rank == 0 && cache->rank_map.switches.count)
        vb_say("coll: %d nodes under %d switches", cache->rank_map.nodes, cache->rank_map.switches.count);
}

vb_status vb_coll_exchange_switches(struct vb_team *world)
{
    uint32_t *ids;
    vb_status status = learn_switches(world, &ids);

    if (ids)
        use_switches(world, ids);
    return status;
}

vb_status vb_coll_exchange_switches_with_survivors(struct vb_team *world, bool (*holds_at_all)(bool))
{
    uint32_t *ids;

    if (vb_runtime.job.node_count < NODES_MIN)
        return VB_OK;
    vb_status status = learn_switches(world, &ids);
    if (holds_at_all(ids))
        use_switches(world, ids);
    else
        free(ids);
    if (status != VB_OK && !vb_is_process_failure(status))
        return status;
    vb_failure_clear();
    return VB_OK;
}
