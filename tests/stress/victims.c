/* With STRESS_DEATHS: chooses the ranks that die, and kills them. A timer of the kernel sends the signal, so
 * a rank dies at any instruction. */
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "deaths.h"

struct fate {
    bool is_victim;
    enum occasion occasion;
    int count;       /* it dies after so many of those */
    int nanoseconds; /* and this much later */
};

static struct {
    struct fate fates[RANKS_MAX], own; /* by rank in `original` */
    MPI_Group original;
    int size;
    timer_t timer;
} victims;

static struct fate draw_fate(struct random *common, int steps)
{
    struct fate fate = {true, .occasion = one_in(common, 3)   ? IN_RECOVERY
                                          : one_in(common, 8) ? AT_THE_END
                                                              : IN_A_STEP};

    if (fate.occasion == IN_RECOVERY && one_in(common, 4))
        fate.occasion = IN_A_SPAWN;
    fate.count = random_below(common, fate.occasion == IN_A_STEP     ? steps
                                      : fate.occasion == IN_RECOVERY ? RECOVERY_OCCASIONS * 2
                                                                     : 1);
    fate.nanoseconds =
        1 + random_below(common, 1000 << (fate.occasion == IN_A_SPAWN ? 17 : random_below(common, 12)));
    return fate;
}

/* Half of the victims share the fate of the one before, so that several die at once. */
void choose_victims(struct random common, int steps)
{
    struct fate fate = draw_fate(&common, steps);
    int order[RANKS_MAX], rank;

    MPI_Comm_group(everyone, &victims.original);
    MPI_Comm_size(everyone, &victims.size);
    MPI_Comm_rank(everyone, &rank);
    random_permutation(&common, order, victims.size);
    for (int i = victims.size > 1 ? random_between(&common, 1, victims.size - 1) : 0; i > 0; i--) {
        victims.fates[order[i]] = fate;
        if (one_in(&common, 2))
            fate = draw_fate(&common, steps);
    }
    victims.own = victims.fates[rank];
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL},
                 &victims.timer);
}

void offer_to_die(enum occasion occasion)
{
    struct fate *own = &victims.own;

    if (own->is_victim && own->occasion == occasion && own->count-- == 0) {
        if (occasion == AT_THE_END)
            raise(SIGKILL);
        timer_settime(victims.timer, 0, &(struct itimerspec){.it_value.tv_nsec = own->nanoseconds}, NULL);
    }
    if (occasion == AT_THE_END) { /* a death after MPI_Finalize would fail the job */
        timer_delete(victims.timer);
        MPI_Group_free(&victims.original);
    }
}

void require_only_victims_missing(const struct operation *operation, MPI_Comm comm)
{
    MPI_Group group;

    if (is_replacement(&(struct resumption){0})) /* a failed spawn may have killed others of its job */
        return;
    MPI_Comm_group(comm, &group);
    FOR (rank, victims.size) {
        int now;

        MPI_Group_translate_ranks(victims.original, 1, &rank, group, &now);
        REQUIRE(operation, now != MPI_UNDEFINED || victims.fates[rank].is_victim,
                "rank %d is gone, but was not to be killed", rank);
    }
    MPI_Group_free(&group);
}
