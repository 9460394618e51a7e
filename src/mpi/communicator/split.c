/* Splits a communicator. In general that takes an allgather of the ranks' colours and keys. But often the
 * keys never fall as the rank rises, and the colours form a few runs, as in a split by node or into a few
 * components. A large communicator first looks for that, and then gathers only the runs. */
#include <stdlib.h>

#include "mpi/bodies.h"
#include "mpi/communicator/leader_exchange.h"
#include "op/operator.h"

enum { RANKS_ON_STACK = 64, RUNS_MAX = 16 };

/* Once the entries are gathered, those of the right colour are rewritten in place as words to sort. */
union split_entry {
    struct {
        int32_t color, key;
    };
    uint64_t order; /* the key in the high half and the rank in the low, so that equal keys sort by rank */
};

struct selector {
    int color;
    bool by_node;
};

/* Consecutive ranks of one colour, up to the next run. */
struct color_run {
    int32_t first, color;
};

/* `count` is 0 if the runs do not describe the split. */
struct color_runs {
    int count;
    struct color_run list[RUNS_MAX];
};

static bool is_on_selected_node(struct selector selector, uint32_t member)
{
    return !selector.by_node || vb_peer_node(member) == vb_peer_node(vb_runtime.job.self.rank);
}

static int compare_orders(const void *a, const void *b)
{
    uint64_t first = ((const union split_entry *)a)->order, second = ((const union split_entry *)b)->order;

    return (first > second) - (first < second);
}

/* Keys usually rise or fall with the rank, and those two cases need no qsort. */
static void sort(union split_entry *entries, int count)
{
    int rises = 0;

    for (int i = 1; i < count; i++)
        rises += entries[i - 1].order < entries[i].order;
    if (rises == 0) {
        for (int low = 0, high = count - 1; low < high; low++, high--) {
            union split_entry kept = entries[low];
            entries[low] = entries[high];
            entries[high] = kept;
        }
    } else if (rises != count - 1) {
        qsort(entries, count, sizeof *entries, compare_orders);
    }
}

static vb_status select_group(const struct vb_group *group, union split_entry *entries,
                              struct selector selector, struct vb_group **selected)
{
    struct vb_group_builder builder;
    int count = 0;

    for (int rank = 0; rank < group->size; rank++) {
        union split_entry entry = entries[rank];
        if (entry.color != selector.color || !is_on_selected_node(selector, vb_group_member(group, rank)))
            continue;
        entries[count++].order = (uint64_t)((uint32_t)entry.key ^ 1U << 31) << 32 | (uint32_t)rank;
    }
    sort(entries, count);
    vb_group_builder_init(&builder, count);
    for (int i = 0; i < count; i++)
        vb_group_builder_add(&builder, vb_group_member(group, (int)(uint32_t)entries[i].order));
    return vb_group_builder_finish(&builder, group->session, selected);
}

static vb_status select_runs(const struct vb_group *group, const struct color_runs *runs,
                             struct selector selector, struct vb_group **selected)
{
    struct vb_group_builder builder;

    vb_group_builder_init(&builder, group->size);
    for (int i = 0; i < runs->count; i++) {
        int end = i + 1 < runs->count ? runs->list[i + 1].first : group->size;

        for (int rank = runs->list[i].first; runs->list[i].color == selector.color && rank < end; rank++)
            if (is_on_selected_node(selector, vb_group_member(group, rank)))
                vb_group_builder_add(&builder, vb_group_member(group, rank));
    }
    return vb_group_builder_finish(&builder, group->session, selected);
}

/* Each allreduce finds the last run that is not known yet. A scan could number them all at once, but would
 * connect every rank to other nodes, where a short allreduce connects only the leaders. */
static vb_status gather_runs(struct vb_comm *comm, int color, bool begins_run, struct color_runs *runs)
{
    vb_status status = VB_OK;

    runs->list[0].color = color;
    for (int i = runs->count - 1; runs->count > 1 && i >= 0 && !status; i--) {
        uint64_t last = begins_run ? (uint64_t)comm->rank << 32 | (uint32_t)color : 0;

        status = vb_comm_agree_on_outcome(comm, VB_OK, &last);
        runs->list[i] = (struct color_run){(int32_t)(last >> 32), (int32_t)(uint32_t)last};
        begins_run &= runs->list[i].first != comm->rank;
    }
    return status;
}

/* Collective, on an intracommunicator. `runs` is zeroed. Like vb_comm_agree, it fails at all ranks if
 * `so_far` is a failure at any. */
static vb_status find_runs(struct vb_comm *comm, union split_entry own, vb_status so_far,
                           struct color_runs *runs)
{
    union split_entry previous = own;
    vb_status status =
        vb_team_shift(&comm->team, 1, vb_bytes(&own, comm->rank + 1 < comm->size ? sizeof own : 0),
                      vb_bytes(&previous, comm->rank > 0 ? sizeof previous : 0));
    bool begins_run = comm->rank == 0 || own.color != previous.color;

    so_far = so_far ? so_far : status;
    struct {
        int32_t failures, runs, falling_keys;
    } sums = {so_far != VB_OK, begins_run, own.key < previous.key};
    if ((status = vb_team_allreduce(
             &comm->team,
             vb_host_buffer(&sums, sizeof sums / sizeof sums.runs, vb_datatype_predefined(MPI_INT32_T)),
             vb_op_predefined(MPI_SUM))))
        return status;
    if (sums.failures)
        return vb_comm_agree_on_outcome(comm, so_far, NULL);
    if (sums.falling_keys || sums.runs > RUNS_MAX)
        return VB_OK;
    runs->count = sums.runs;
    return gather_runs(comm, own.color, begins_run, runs);
}

static vb_status gather_entries(struct vb_comm *comm, int color, int key, union split_entry *entries)
{
    union split_entry mine = {{color, key}};
    vb_status status = vb_team_allgather(&comm->team, &mine, entries, sizeof mine);

    if (status || !vb_comm_is_inter(comm))
        return status;
    struct vb_leader_exchange leaders = vb_leader_exchange_of(comm);
    return vb_leaders_swap(&leaders, entries, comm->size * sizeof mine, entries + comm->size,
                           comm->peers->size * sizeof mine);
}

/* `entries` has room for the ranks of both groups. It is not touched if there are `runs`. */
static vb_status split(struct vb_comm *comm, struct selector selector, int key, union split_entry *entries,
                       const struct color_runs *runs, struct vb_comm **made)
{
    struct vb_group *group = NULL, *remote = NULL;
    vb_status status = runs ? VB_OK : gather_entries(comm, selector.color, key, entries);

    if (status || selector.color == MPI_UNDEFINED)
        return status;
    if (selector.color < 0)
        return vb_fail(MPI_ERR_ARG, "color is %d, but must be MPI_UNDEFINED or at least 0", selector.color);
    status = runs ? select_runs(comm->team.group, runs, selector, &group)
                  : select_group(comm->team.group, entries, selector, &group);
    if (!status && vb_comm_is_inter(comm))
        status = select_group(comm->peers, entries + comm->size, selector, &remote);
    if (!status && remote != &vb_empty_group)
        status = vb_comm_new(comm->errhandler, group, remote, 0, made);
    vb_group_release(group);
    vb_group_release(remote);
    return status;
}

vb_status vb_comm_split(struct vb_comm *comm, int color, int key, bool by_node, struct vb_comm **made)
{
    struct selector selector = {color, by_node};
    size_t ranks = (size_t)comm->size + (vb_comm_is_inter(comm) ? comm->peers->size : 0);

    *made = NULL;
    if (ranks <= RANKS_ON_STACK) {
        union split_entry entries[RANKS_ON_STACK];
        return split(comm, selector, key, entries, NULL, made);
    }
    union split_entry *entries = malloc(ranks * sizeof *entries);
    struct color_runs runs = {0};
    vb_status status = entries ? VB_OK : vb_fail_no_memory("splitting a communicator");

    status = vb_comm_is_inter(comm) ? vb_comm_agree_on_outcome(comm, status, NULL)
                                    : find_runs(comm, (union split_entry){{color, key}}, status, &runs);
    if (entries && !status)
        status = split(comm, selector, key, entries, runs.count ? &runs : NULL, made);
    free(entries);
    return status;
}

vb_status vb_mpi_comm_split(struct vb_comm *comm, int color, int key, struct vb_comm **newcomm)
{
    return vb_comm_agree_on_context(comm, vb_comm_split(comm, color, key, false, newcomm), newcomm);
}
