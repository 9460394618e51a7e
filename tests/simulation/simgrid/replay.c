/* SimGrid as the simulator of our plans. Like SimGrid's own collectives, a plan pays for its messages and
 * reductions, and not for local copies. SimGrid has no shared buffers, so a shm broadcast is a copy in, an
 * empty message to each reader, of which the sender pays for one, and a copy out. With the argument
 * "messages" it is a whole message to each.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../cluster.h"
#include "../events.h"
#include "base/message.h"
#include "platform.h"
#include "transfers.h"

static const char *topology;
static bool has_shm_bcast;
static struct vb_plan *plans; /* by rank */
static double limit_in_seconds;

/* The transfers in flight, and the seconds of work when each has finished. */
struct pending {
    struct transfer **transfers;
    double *work;
};

static void replay_round(const struct vb_plan *plan, struct vb_plan_cursor *cursor, struct pending pending)
{
    const struct vb_step *step;
    struct vb_step storage;
    double deferred = 0;
    int count = 0;

    do {
        step = vb_plan_next_step(cursor, plan, &storage);
        bool reduces = step->action == VB_STEP_COMBINE || step->action == VB_STEP_REDUCE;
        double reduction = reduces ? time_of_reduction(step->length) : 0;

        if (vb_step_is_transfer(step)) {
            bool sends = step->action == VB_STEP_SEND;
            bool is_shared = has_shm_bcast && step->provider && step->length <= VB_SHM_BCAST_MAX;
            double copy = is_shared ? time_of_copy(step->length) : 0;

            if (is_shared && step->reader_count)
                work_for(copy);
            else if (is_shared && sends)
                make_next_send_free();
            pending.transfers[count] =
                start_transfer(sends, step->peer, step->tag, is_shared ? 0 : step->length);
            pending.work[count++] = (sends ? 0 : copy) + (step->deferred ? 0 : reduction);
        }
        if (step->deferred)
            deferred += reduction;
        else if (!vb_step_is_transfer(step))
            work_for(reduction);
    } while (!step->ends_round);
    for (int i = 0; i < count; i++)
        work_for(pending.work[finish_any_transfer(pending.transfers, count)]);
    work_for(deferred);
}

static void replay_plan(int rank)
{
    const struct vb_plan *plan = &plans[rank];
    struct pending pending = {vb_allocate_or_die((plan->max_round_steps + 1) * sizeof(void *), "a round"),
                              vb_allocate_or_die((plan->max_round_steps + 1) * sizeof(double), "a round")};

    for (struct vb_plan_cursor cursor = {0}; !vb_plan_has_ended(&cursor, plan);) {
        replay_round(plan, &cursor, pending);
        give_up_at(limit_in_seconds);
    }
    free(pending.transfers);
    free(pending.work);
}

static void run_rank(int rank)
{
    move_to_own_core(rank);
    time_call(rank, replay_plan);
}

/* SimGrid shares out all links anew at each event, which takes hours with many messages in flight. Events
 * that are close together are then merged. A message may so end a tick early, so one is added for each round.
 */
static void choose_tick(int ranks, double estimate)
{
    enum { MANY_TRANSFERS = 10000, TICKS_IN_ROUND = 100 };
    struct vb_step storage;
    int rounds = 0;

    if ((int64_t)plans[0].max_round_steps * ranks < MANY_TRANSFERS)
        return;
    for (struct vb_plan_cursor cursor = {0}; !vb_plan_has_ended(&cursor, &plans[0]);)
        rounds += vb_plan_next_step(&cursor, &plans[0], &storage)->ends_round;
    make_all_rendezvous(); /* SimGrid searches one list of all eager messages whenever one ends */
    coarsen_clock(estimate / rounds / TICKS_IN_ROUND, rounds);
}

void configure_simulator(int count, char **arguments)
{
    has_shm_bcast = count == 2;
    if (count != 2 && (count != 3 || strcmp(arguments[2], "messages") != 0))
        vb_fatal("usage: %s fat_tree | dragonfly [messages], with cases on standard input", arguments[0]);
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
        if (choice->algorithm->plan == vb_alltoall_pairwise)
            choose_tick(rank_map->size, (double)choice->estimate * 1e-12);
        run_ranks(topology, rank_map->size, rank_map->max_ranks_per_node, run_rank);
    }
    if (isnan(seconds))
        vb_fatal("SimGrid has not finished the plans of %s", choice->algorithm->name);
    return seconds < limit_in_seconds ? seconds * 1e9 : limit;
}
