/* Applies the user's rules, asks the cost model for the rest, and reports the outcome. */
#include "coll/select/select.h"

#include <search.h>
#include <stdio.h>

#include "base/lock.h"
#include "base/message.h"
#include "base/settings.h"
#include "coll/plan/hash.h"
#include "coll/select/size_class.h"

enum { FLAT_PENALTY_DIVISOR = 10, RADIX_PENALTY_DIVISOR = 200, FORWARDED_BYTES_MAX = 32 * VB_MIB };

static const size_t segment_sizes[] = {0,
                                       512 * (size_t)VB_KIB,
                                       256 * (size_t)VB_KIB,
                                       128 * (size_t)VB_KIB,
                                       64 * (size_t)VB_KIB,
                                       32 * (size_t)VB_KIB,
                                       16 * (size_t)VB_KIB,
                                       8 * (size_t)VB_KIB,
                                       4 * (size_t)VB_KIB};

/* What the cost model is asked. It chooses whatever is 0 or NULL here. */
struct query {
    const struct vb_algorithm *algorithm;
    struct vb_algorithm_parameters parameters;
    struct vb_coll_arguments arguments;
    bool reproducible;
};

/* The size that the model is asked about, in place of any other of the same class. */
static inline size_t modelled_size(size_t bytes, int ranks)
{
    size_t longest = ranks <= 64 ? VB_MODEL_BYTES_MAX : 64 * VB_MODEL_BYTES_MAX / (size_t)ranks;

    return vb_size_class(vb_min(bytes, longest)).high;
}

/* A flat algorithm opens network connections from every rank of a node, and a hierarchical one only from the
 * leader. For short messages, saving those is worth a little time. And only the leaders' trees follow the
 * switches. */
static bool prefers_leaders(const struct vb_cost_input *input)
{
    return (input->ranks_per_node > 1 && input->bytes <= VB_KIB && input->collective <= VB_ALLREDUCE) ||
           (input->has_switches && input->collective <= VB_REDUCE);
}

static vb_picoseconds estimate_of(const struct vb_algorithm *algorithm, const struct vb_cost_input *input)
{
    vb_picoseconds estimate = algorithm->cost(input);

    if (input->nodes == 1 || input->collective > VB_REDUCE_SCATTER)
        return estimate;
    if (!(algorithm->traits & VB_HIERARCHICAL) && prefers_leaders(input))
        estimate += estimate / FLAT_PENALTY_DIVISOR;
    /* A higher radix needs more connections too, and its messages meet more often in the switches. */
    return estimate + estimate / RADIX_PENALTY_DIVISOR * (input->radix - 2);
}

static void consider(struct vb_choice *best, const struct vb_algorithm *algorithm,
                     const struct vb_cost_input *input)
{
    vb_picoseconds estimate = algorithm->cost ? estimate_of(algorithm, input) : INT64_MAX;

    if (!best->algorithm || estimate < best->estimate)
        *best = (struct vb_choice){algorithm, {(int)input->radix, (size_t)input->segment_size, 0}, estimate};
}

static void consider_segments(struct vb_choice *best, const struct vb_algorithm *algorithm,
                              const struct query *query, struct vb_cost_input input)
{
    bool is_unset = algorithm->traits & VB_HAS_SEGMENT && !query->parameters.segment_size;

    input.segment_size =
        algorithm->traits & VB_HAS_SEGMENT ? (int64_t)vb_min(query->parameters.segment_size, INT64_MAX) : 0;
    for (size_t i = 0; i < (is_unset ? vb_length_of(segment_sizes) : 1); i++) {
        if (is_unset)
            input.segment_size = (int64_t)segment_sizes[i];
        consider(best, algorithm, &input);
    }
}

static void consider_radices(struct vb_choice *best, const struct vb_algorithm *algorithm,
                             const struct query *query, struct vb_cost_input input)
{
    static const int radices[] = {2, 3, 4, 5, 6, 8, 12, 16, 24, VB_RADIX_MAX};
    bool has_radix = algorithm->traits & VB_HAS_RADIX && !query->reproducible;
    bool is_unset = has_radix && !query->parameters.radix;

    input.radix = has_radix ? query->parameters.radix : 2;
    for (size_t i = 0; i < (is_unset ? vb_length_of(radices) : 1) && (i == 0 || input.radix < input.ranks);
         i++) {
        if (is_unset)
            input.radix = radices[i];
        consider_segments(best, algorithm, query, input);
    }
}

/* node_aware's scratch is a few times all of a rank's cells, and a node has many ranks. */
static bool has_room_for_cells(const struct vb_rank_map *rank_map, size_t cell)
{
    return cell <= FORWARDED_BYTES_MAX / (size_t)rank_map->size;
}

static bool is_candidate(const struct vb_algorithm *algorithm, const struct query *query,
                         const struct vb_rank_map *rank_map)
{
    if (query->algorithm)
        return algorithm == query->algorithm;
    /* Forwarding blocks of unknown size saves connections, of which one node has none. */
    if (rank_map->nodes == 1 && query->arguments.bytes == 0 && query->arguments.collective > VB_GATHER &&
        algorithm != vb_algorithm_next(query->arguments.collective, NULL))
        return false;
    if (algorithm->plan == vb_alltoall_node_aware && !has_room_for_cells(rank_map, query->arguments.bytes))
        return false;
    if (algorithm->traits & VB_HIERARCHICAL && query->parameters.hierarchy == VB_HIERARCHY_NONE)
        return false;
    return !vb_algorithm_why_unusable(algorithm, &query->arguments, rank_map, query->reproducible);
}

static struct vb_cost_input cost_input_of(enum vb_collective collective, size_t bytes,
                                          const struct vb_rank_map *rank_map)
{
    return (struct vb_cost_input){.collective = collective,
                                  .ranks = rank_map->size,
                                  .nodes = rank_map->nodes,
                                  .ranks_per_node = rank_map->max_ranks_per_node,
                                  .fewest_ranks_per_node = rank_map->min_ranks_per_node,
                                  .alignment = rank_map->alignment,
                                  .block_mapped = rank_map->block_mapped,
                                  .oversubscribed = rank_map->oversubscribed,
                                  .bytes = (int64_t)bytes};
}

static VB_NOINLINE struct vb_choice ask_model(const struct query *query, const struct vb_rank_map *rank_map)
{
    const struct vb_coll_arguments *arguments = &query->arguments;
    struct vb_cost_input input = cost_input_of(arguments->collective, arguments->bytes, rank_map);
    struct vb_choice best = {0};

    input.has_switches = rank_map->switches.count && query->parameters.hierarchy == VB_HIERARCHY_DOMAIN;
    for (const struct vb_algorithm *it = NULL; (it = vb_algorithm_next(arguments->collective, it));)
        if (is_candidate(it, query, rank_map))
            consider_radices(&best, it, query, input);
    best.parameters.hierarchy = query->parameters.hierarchy;
    return best;
}

/* Packs everything in the query, except its segment size, into one word. */
static uint64_t encode(const struct query *query)
{
    uint64_t code = query->arguments.bytes;

    code = code << 8 | (query->algorithm ? (uint64_t)(query->algorithm - vb_algorithms) + 1 : 0);
    code = code << 8 | query->arguments.collective;
    code = code << 8 | (uint64_t)query->parameters.radix;
    code = code << 2 | query->parameters.hierarchy;
    return code << 2 | (uint64_t)(query->reproducible << 1 | query->arguments.noncommutative);
}

static int compare_digests(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

static bool is_first_report(uint64_t digest)
{
    static void *reported;
    const void *key = (const void *)(uintptr_t)digest;
    struct vb_lock *nested = vb_lock_nest();
    bool is_first = !tfind(key, &reported, compare_digests) && tsearch(key, &reported, compare_digests);

    vb_lock_unnest(nested);
    return is_first;
}

static uint64_t digest_of_report(struct vb_choice_key key, const struct vb_rule *rule,
                                 const struct vb_rank_map *rank_map)
{
    uint64_t digest = vb_mix(vb_mix(0, key.code), key.segment_size);

    return vb_mix(vb_mix(digest, (uint64_t)rank_map->size << 32 | (uint64_t)rank_map->nodes),
                  (uintptr_t)rule);
}

static VB_COLD void report(const struct vb_choice *choice, const struct vb_rule *rule,
                           const char *why_unusable, const struct vb_coll_arguments *arguments,
                           const struct vb_rank_map *rank_map)
{
    const char *name = vb_collective_name(arguments->collective);
    char radix[32] = "", segment_size[48] = "", source[64] = "the cost model", why[256];

    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every collective has one that always serves */
    if (choice->algorithm->traits & VB_HAS_RADIX)
        snprintf(radix, sizeof radix, " radix=%d", choice->parameters.radix);
    if (choice->parameters.segment_size)
        snprintf(segment_size, sizeof segment_size, " segment=%zu", choice->parameters.segment_size);
    if (rule && rule->algorithm && rule->source == VB_FROM_FILE)
        snprintf(source, sizeof source, "line %d of the tuning file", rule->line);
    else if (rule && rule->algorithm)
        snprintf(source, sizeof source,
                 rule->source == VB_FROM_HINT ? "the communicator's info" : "the environment");
    if (why_unusable)
        snprintf(why, sizeof why, "the cost model, as %s asks for %s, which %s", source,
                 rule->algorithm->name, why_unusable);
    vb_say("coll: %s bytes=%zu ranks=%d nodes=%d: %s%s%s, chosen by %s", name, arguments->bytes,
           rank_map->size, rank_map->nodes, choice->algorithm->name, radix, segment_size,
           why_unusable ? why : source);
}

void vb_report_intercomm(const struct vb_coll_arguments *arguments, int ranks, int remote_ranks)
{
    uint64_t kind = vb_mix(vb_mix(0, arguments->collective), modelled_size(arguments->bytes, ranks));

    if (is_first_report(vb_mix(kind, (uint64_t)ranks << 32 | (uint64_t)remote_ranks)))
        vb_say("coll: %s bytes=%zu ranks=%d remote=%d: between_groups, the only one for an intercommunicator",
               vb_collective_name(arguments->collective), arguments->bytes, ranks, remote_ranks);
}

void vb_report_change(const struct vb_planner *planner, const char *ran, const char *chosen, const char *why)
{
    enum vb_collective collective = planner->arguments.collective;
    int ranks = planner->size, nodes = planner->rank_map->nodes;

    if (vb_settings.report & VB_REPORT_COLL && planner->rank == 0 &&
        is_first_report(vb_mix(vb_mix(vb_mix(0, collective), (uintptr_t)why), (uint64_t)ranks << 32 | nodes)))
        vb_say("coll: %s bytes=0 ranks=%d nodes=%d: %s in place of %s, as %s", vb_collective_name(collective),
               ranks, nodes, ran, chosen, why);
}

void vb_report_direct(const struct vb_planner *planner, const char *chosen, const char *why)
{
    vb_report_change(planner, vb_algorithm_next(planner->arguments.collective, NULL)->name, chosen, why);
}

static const struct vb_rule *rule_for(const struct vb_tuning *tuning,
                                      const struct vb_coll_arguments *arguments,
                                      const struct vb_rank_map *rank_map)
{
    const struct vb_rule *rule = vb_rules_match(&tuning->rules, arguments, rank_map);

    return rule ? rule : vb_rules_match(&vb_file_rules, arguments, rank_map);
}

struct vb_choice vb_select(const struct vb_tuning *tuning, const struct vb_coll_arguments *arguments,
                           const struct vb_rank_map *rank_map, struct vb_choice_cache *choices, bool reports)
{
    const struct vb_rule *rule = rule_for(tuning, arguments, rank_map);
    struct query query = {NULL, tuning->parameters, *arguments,
                          tuning->reproducible && vb_collective_reduces(arguments->collective)};
    const char *why_unusable = NULL;

    if (rule && rule->algorithm)
        why_unusable = vb_algorithm_why_unusable(rule->algorithm, arguments, rank_map, tuning->reproducible);
    if (rule && !why_unusable) {
        query.algorithm = rule->algorithm;
        query.parameters.radix = tuning->parameters.radix ? tuning->parameters.radix : rule->radix;
        query.parameters.segment_size =
            tuning->parameters.segment_size ? tuning->parameters.segment_size : rule->segment_size;
    }
    query.arguments.bytes = modelled_size(arguments->bytes, rank_map->size);

    struct vb_choice_key key = {encode(&query), query.parameters.segment_size};
    struct vb_choice *choice = vb_choice_cache_get(choices, key);
    if (vb_unlikely(!choice->algorithm))
        *choice = ask_model(&query, rank_map);
    if (vb_unlikely(reports) && is_first_report(digest_of_report(key, rule, rank_map)))
        report(choice, rule, why_unusable, arguments, rank_map);
    return *choice;
}

struct vb_size_range vb_sizes_chosen_alike(const struct vb_tuning *tuning,
                                           const struct vb_coll_arguments *arguments)
{
    struct vb_size_range sizes = vb_size_class(arguments->bytes);

    vb_rules_narrow(&tuning->rules, arguments, &sizes);
    vb_rules_narrow(&vb_file_rules, arguments, &sizes);
    return sizes;
}

struct vb_ruling vb_ruling_for(const struct vb_tuning *tuning, const struct vb_coll_arguments *arguments,
                               const struct vb_rank_map *rank_map)
{
    const struct vb_rule *rule = rule_for(tuning, arguments, rank_map);
    struct vb_size_range sizes = {0, SIZE_MAX};

    if (rule && rule->algorithm && !vb_algorithm_why_unusable(rule->algorithm, arguments, rank_map, false))
        return (struct vb_ruling){true, rule->bytes.high};
    vb_rules_narrow(&tuning->rules, arguments, &sizes);
    vb_rules_narrow(&vb_file_rules, arguments, &sizes);
    return (struct vb_ruling){false, sizes.high};
}

/* A direct algorithm sends only the blocks that are not empty, so its time falls with their number. */
bool vb_forwarding_is_quicker(enum vb_collective collective, const struct vb_choice *choice,
                              const struct vb_rank_map *rank_map, size_t cell, size_t mean, uint64_t nonempty)
{
    int ranks = rank_map->size;
    bool has_root = collective < VB_ALLTOALLV;
    struct vb_cost_input forwarded = cost_input_of(collective, modelled_size(cell, ranks), rank_map);
    struct vb_cost_input direct = cost_input_of(collective, modelled_size(mean, ranks), rank_map);
    int64_t blocks = (int64_t)(has_root ? nonempty : nonempty / (uint64_t)ranks); /* of the busiest rank */

    forwarded.radix = choice->parameters.radix;
    return has_room_for_cells(rank_map, cell) &&
           choice->algorithm->cost(&forwarded) <
               (has_root ? vb_cost_linear : vb_cost_pairwise)(&direct) / ranks * blocks;
}

/* Aggregation keeps a handler's neighbours waiting for it, so it must promise a clear gain. */
bool vb_aggregation_is_quicker(const struct vb_rank_map *rank_map, uint64_t edges, uint64_t bytes,
                               uint64_t widest)
{
    struct vb_cost_input input = cost_input_of(VB_NEIGHBOR_ALLTOALLV, bytes / edges, rank_map);
    int64_t edges_of_node = (int64_t)(edges / (uint64_t)rank_map->nodes);

    return 4 * vb_cost_aggregated_edges(&input, edges_of_node, (int64_t)widest) <
           3 * vb_cost_direct_edges(&input, edges_of_node);
}
