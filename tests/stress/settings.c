/* Draws the library's settings: those of the transports for each rank, and those of collectives for the job.
 */
#include <sys/prctl.h>
#include <unistd.h>

#include "stress.h"

struct choice {
    const char *name;
    const char *values[5];
};

static const struct choice of_each_rank[] = {
    {"VERBENA_INJECT_AGAIN", {"2", "20", "50", "90"}},
    {"VERBENA_UNEXPECTED_LIMIT", {"0", "1K", "300K"}},
    {"VERBENA_PROGRESS_THREAD", {"yes", "no"}},
    {"VERBENA_OVERLAP", {"no"}},
    {"VERBENA_WORKERS", {"2", "4", "16"}},
    {"VERBENA_WAIT", {"yield"}},
    {"VERBENA_SHM_RINGS", {"0", "1"}},
    {"VERBENA_SHM_EAGER_LIMIT", {"0", "39", "1000", "1M"}},
    {"VERBENA_SHM_SINGLE_COPY", {"always", "always", "never"}},
    {"VERBENA_RMA_BATCH_LIMIT", {"0", "100", "1M"}},
    {"VERBENA_RMA_WAIT", {"0", "50", "50", "2000"}},
    {"VERBENA_RMA_HCA_LOCK", {"yes", "yes", "no"}},
    {"VERBENA_VERBS_ADAPTERS", {"1"}},
    {"VERBENA_VERBS_RINGS", {"0", "1"}},
    {"VERBENA_VERBS_RING_SIZE", {"16K", "1M"}},
    {"VERBENA_VERBS_RING_MODE", {"immediate"}},
    {"VERBENA_VERBS_INLINE", {"0", "100"}},
    {"VERBENA_VERBS_RELAXED_ORDERING", {"yes", "yes", "no"}},
    {"VERBENA_VERBS_ZERO_COPY", {"yes", "yes", "no"}},
    {"VERBENA_VERBS_INJECT_FAULTS", {"2000"}},
    {"VERBENA_VERBS_RECEIVE_BUFFERS", {"2", "16"}},
    {"VERBENA_VERBS_SEND_BUFFERS", {"2", "8"}},
    {"VERBENA_VERBS_EAGER_LIMIT", {"0", "1000", "200K"}},
    {"VERBENA_VERBS_CACHE_REGIONS", {"0", "3"}},
    {"VERBENA_VERBS_CACHE_SIZE", {"0", "1M"}},
};

static const struct choice of_the_job[] = {
    {"VERBENA_MODEX_WAIT", {"0", "20"}},
    {"VERBENA_COLL_RADIX", {"2", "3", "5"}},
    {"VERBENA_COLL_SEGMENT", {"1000", "8K", "100K"}},
    {"VERBENA_COLL_HIERARCHY", {"node", "none"}},
    {"VERBENA_COLL_REPRODUCIBLE", {"yes", "no"}},
    {"VERBENA_CHECK", {"yes", "no"}},
    {"VERBENA_LAUNCH_SOCKET", {"yes"}},
    {"VERBENA_PROFILE", {"/dev/null"}},
    {"VERBENA_TRACE", {"/dev/null"}},
};

bool is_checked(void)
{
    return getenv("VERBENA_CHECK") && strcmp(getenv("VERBENA_CHECK"), "no") != 0;
}

static void draw_each(struct random *random, const struct choice *choices, int count, int rank)
{
    FOR (i, count) {
        int value_count = 1;

        while (choices[i].values[value_count])
            value_count++;
        if (!one_in(random, 3))
            continue;
        setenv(choices[i].name, choices[i].values[random_below(random, value_count)], false);
        if (getenv("STRESS_TRACE"))
            fprintf(stderr, "rank %d, %s=%s\n", rank, choices[i].name, getenv(choices[i].name));
    }
}

/* The others then send to a rank that has no address yet. With a short VERBENA_MODEX_WAIT, the first rank of
 * its node also publishes without it, or the other nodes stop waiting for that first rank. */
static void draw_late_start(struct random *own)
{
    if (one_in(own, 3))
        usleep(1000 * random_below(own, 200));
}

/* Such a rank keeps its shared memory in System V segments, among peers that may not. Unless they are
 * privileged, CMA then works only from its side. */
static void draw_undumpable(struct random *own)
{
    if (one_in(own, 6))
        prctl(PR_SET_DUMPABLE, 0);
}

/* What Slurm tells a rank. Now and then one is told nothing. */
static void draw_switch(struct random *own)
{
    if (one_in(own, 20))
        return;
    setenv("SLURM_TOPOLOGY_ADDR", one_in(own, 2) ? "left.node" : "right.node", false);
    setenv("SLURM_TOPOLOGY_ADDR_PATTERN", "switch.node", false);
}

/* One job in four keeps every default, which is how users run. */
void draw_settings(uint64_t seed)
{
    const char *rank_text = getenv("PMI_RANK") ? getenv("PMI_RANK") : getenv("PMIX_RANK");
    int rank = rank_text ? atoi(rank_text) : 0;
    struct random shared = {seed}, own = {seed ^ (uint64_t)(rank + 1) << 48};

    if (one_in(&shared, 4))
        return;
    setenv("VERBENA_REORDER", "yes", false); /* few jobs would meet a renumbering if it were drawn too */
    draw_each(&shared, of_the_job, LENGTH(of_the_job), rank);
    draw_each(&own, of_each_rank, LENGTH(of_each_rank), rank);
    draw_late_start(&own);
    if (one_in(&shared, 2))
        draw_switch(&own);
    if (getenv("STRESS_RESTRICT")) {
        draw_undumpable(&own);
        draw_loss_of_cma(&shared, &own);
    }
}
