/* SimGrid as the simulator of our plans. Like SimGrid's own collectives, a plan pays for its messages and
 * reductions, and not for local copies. A shm broadcast is a plain message to each reader. */
#include <math.h>
#include <stdlib.h>

#include "../cluster.h"
#include "../events.h"
#include "base/message.h"
#include "platform.h"
#include "transfers.h"

static const char *topology;
static struct vb_plan *plans; /* by rank */
static double limit_in_seconds;

/* The transfers in flight, and the bytes to reduce when each has finished. */
struct pending {
    struct transfer **transfers;
    size_t *to_reduce;
};

static void replay_round(const struct vb_plan *plan, struct vb_plan_cursor *cursor, struct pending pending)
{
    const struct vb_step *step;
    struct vb_step storage;
    size_t deferred = 0;
    int count = 0;

    do {
        step = vb_plan_next_step(cursor, plan, &storage);
        size_t reduced = step->action == VB_STEP_COMBINE || step->action == VB_STEP_REDUCE ? step->length : 0;

        if (vb_step_is_transfer(step)) {
            pending.transfers[count] =
                start_transfer(step->action == VB_STEP_SEND, step->peer, step->tag, step->length);
            pending.to_reduce[count++] = step->deferred ? 0 : reduced;
        }
        if (step->deferred)
            deferred += reduced;
        else if (!vb_step_is_transfer(step))
            charge_reduction(reduced);
    } while (!step->ends_round);
    for (int i = 0; i < count; i++)
        charge_reduction(pending.to_reduce[finish_any_transfer(pending.transfers, count)]);
    charge_reduction(deferred);
}

static void replay_plan(int rank)
{
    const struct vb_plan *plan = &plans[rank];
    struct pending pending = {vb_allocate_or_die((plan->max_round_steps + 1) * sizeof(void *), "a round"),
                              vb_allocate_or_die((plan->max_round_steps + 1) * sizeof(size_t), "a round")};

    for (struct vb_plan_cursor cursor = {0}; !vb_plan_has_ended(&cursor, plan);) {
        replay_round(plan, &cursor, pending);
        give_up_at(limit_in_seconds);
    }
    free(pending.transfers);
    free(pending.to_reduce);
}

static void run_rank(int rank)
{
    move_to_own_core(rank);
    time_call(rank, replay_plan);
}

void configure_simulator(int count, char **arguments)
{
    if (count != 2)
        vb_fatal("usage: %s fat_tree | dragonfly, with cases on standard input", arguments[0]);
    topology = arguments[1];
}

double simulate(struct vb_rank_map *rank_map, const struct vb_coll_arguments *arguments,
                const struct vb_choice *choice, double limit)
{
    double seconds;

    limit_in_seconds = limit * 1e-9;
    if (fork_for_call(&seconds)) {
        plans = vb_allocate_or_die((size_t)rank_map->size * sizeof *plans, "the plans");
        for (int rank = 0; rank < rank_map->size; rank++)
            plans[rank] = plan_of_rank(rank_map, rank, arguments, choice);
        run_ranks(topology, rank_map->size, rank_map->max_ranks_per_node, run_rank);
    }
    if (isnan(seconds))
        vb_fatal("SimGrid has not finished the plans of %s", choice->algorithm->name);
    return seconds < limit_in_seconds ? seconds * 1e9 : limit;
}
