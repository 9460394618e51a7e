/* Draws conclusions from a job's profile. Each has a threshold below which it is not worth a user's time. */
#include <inttypes.h>
#include <stdarg.h>

#include "base/debug/call_history.h"
#include "core/runtime.h"
#include "mpi/instrument/profile/summary.h"

enum {
    WAITING_PERCENT = 10, /* of all the time */
    NAMED_RANKS_MAX = 4,
    CACHE_MISSES_PER_RANK = 100,
    CACHE_MISS_PERCENT = 20,
    UNEXPECTED_PER_RANK = 1000,
    UNEXPECTED_PERCENT = 50,
};

VB_PRINTF(2, 3) static void append(struct vb_finding *finding, const char *format, ...)
{
    size_t used = strlen(finding->text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(finding->text + used, sizeof finding->text - used, format, arguments);
    va_end(arguments);
}

static struct vb_finding *add(struct vb_summary *summary, const char *kind, const char *remedy)
{
    struct vb_finding *finding = &summary->findings[summary->finding_count++];

    *finding = (struct vb_finding){kind, remedy, ""};
    return finding;
}

static uint64_t count_of(const struct vb_summary *summary, enum vb_profile_table table, const char *name)
{
    struct vb_table rows = vb_summary_table(summary, table);

    vb_table_for_each (row, rows)
        if (strcmp(row->text, name) == 0)
            return row->count;
    return 0;
}

static uint64_t counter(const struct vb_summary *summary, const char *name)
{
    return count_of(summary, VB_PROFILE_COUNTERS, name);
}

/* The few ranks that account for most of the waiting, if they stand out from an even share. */
static void name_late_ranks(struct vb_finding *finding, struct vb_table waited_for, uint64_t waiting)
{
    size_t count = 0;
    uint64_t sum = 0;

    while (count < vb_min(waited_for.count, NAMED_RANKS_MAX) && sum <= waiting / 2)
        sum += waited_for.rows[count++].time;
    if (sum <= waiting / 2 || sum < waiting / vb_runtime.job.size * count * 3 / 2) {
        append(finding, " No few ranks stand out as late.");
        return;
    }
    append(finding, " %.0f%% of that is for rank%s ", vb_percent(vb_min(sum, waiting), waiting),
           count > 1 ? "s" : "");
    for (size_t i = 0; i < count; i++)
        append(finding, "%" PRIu64 "%s", waited_for.rows[i].number, i + 1 < count ? ", " : ".");
}

static void find_imbalance(struct vb_summary *summary)
{
    struct vb_table sites = vb_summary_table(summary, VB_PROFILE_SITES);
    const struct vb_tally_row *job = &summary->job, *worst = sites.rows;

    if (vb_percent(job->waiting, job->elapsed) < WAITING_PERCENT)
        return;
    vb_table_for_each (site, sites)
        worst = site->waiting > worst->waiting ? site : worst;
    struct vb_finding *finding = add(summary, "imbalance",
                                     "Spread the work more evenly, or overlap the wait by a nonblocking "
                                     "call. If a late rank has no more work "
                                     "than the others, check its host and its binding.");

    append(finding, "The ranks spend %.0f%% of their time waiting for each other, most of all in %s at %s.",
           vb_percent(job->waiting, job->elapsed), vb_function_name(worst->detail), worst->text);
    name_late_ranks(finding, vb_summary_table(summary, VB_PROFILE_WAITED_FOR), job->waiting);
}

static void find_oversubscription(struct vb_summary *summary)
{
    struct vb_table table = vb_summary_table(summary, VB_PROFILE_OVERSUBSCRIBED);

    if (table.count)
        append(add(summary, "oversubscription", "Run fewer ranks on a host, or give the job more CPUs."),
               "%u ranks are on hosts that have more ranks than CPUs, so much of their waiting is for a CPU.",
               table.rows->ranks);
}

static void find_tcp(struct vb_summary *summary)
{
    uint64_t connections = count_of(summary, VB_PROFILE_TRANSPORTS, "tcp");

    if (connections)
        append(
            add(summary, "tcp",
                "If the hosts have RDMA adapters, VERBENA_TRANSPORTS=shm,verbs says why they are not used."),
            "The job uses TCP, which is much slower than RDMA, between %" PRIu64 " pair%s of ranks.",
            (connections + 1) / 2, connections > 2 ? "s" : "");
}

static void find_cache_misses(struct vb_summary *summary)
{
    uint64_t misses = counter(summary, "verbs_cache_misses"),
             all = misses + counter(summary, "verbs_cache_hits");
    bool is_too_small =
        counter(summary, "verbs_cache_evictions") > counter(summary, "verbs_cache_invalidations");

    if (misses < (uint64_t)CACHE_MISSES_PER_RANK * vb_runtime.job.size ||
        vb_percent(misses, all) < CACHE_MISS_PERCENT)
        return;
    append(add(summary, "registration_cache",
               is_too_small
                   ? "The cache is too small: raise VERBENA_VERBS_CACHE_REGIONS and VERBENA_VERBS_CACHE_SIZE."
                   : "Reuse buffers, rather than allocate one for each message. verbena-info --devices "
                     "says whether the cache can work on a host."),
           "The cache of memory registrations has missed %" PRIu64 " times, which is %.0f%% of its look-ups.",
           misses, vb_percent(misses, all));
}

static void find_unexpected_messages(struct vb_summary *summary)
{
    uint64_t unexpected = counter(summary, "unexpected_messages"), all = counter(summary, "messages_sent");

    if (unexpected >= (uint64_t)UNEXPECTED_PER_RANK * vb_runtime.job.size &&
        vb_percent(unexpected, all) >= UNEXPECTED_PERCENT)
        append(
            add(summary, "unexpected_messages", "Post receives before their messages come, with MPI_Irecv."),
            "%.0f%% of the messages have come before their receives. Each of those is copied once more, or "
            "holds "
            "its sender up.",
            vb_percent(unexpected, all));
}

static void find_retransmissions(struct vb_summary *summary)
{
    uint64_t faults = counter(summary, "verbs_faults");

    if (faults)
        append(add(summary, "retransmissions",
                   "Run verbena-bench links on these hosts to find the link. On a congested fabric, raise "
                   "VERBENA_VERBS_TIMEOUT."),
               "The adapters have given up on a connection %" PRIu64 " times, and %" PRIu64
               " packets were sent again.",
               faults, counter(summary, "verbs_retransmissions"));
}

static void find_port_errors(struct vb_summary *summary)
{
    struct vb_table errors = vb_summary_table(summary, VB_PROFILE_PORT_ERRORS);
    const struct vb_tally_row *worst = errors.rows;

    if (!errors.count)
        return;
    vb_table_for_each (row, errors)
        worst = row->count > worst->count ? row : worst;
    append(add(summary, "port_errors",
               "Show this to the site's administrators: a cable or a switch may be failing, or the fabric "
               "congested."),
           "%zu error counter%s of the adapters rose during the job, most of all %s, by %" PRIu64 ".",
           errors.count, errors.count > 1 ? "s" : "", worst->text, worst->count / worst->ranks);
}

void vb_summary_add_findings(struct vb_summary *summary)
{
    find_imbalance(summary);
    find_oversubscription(summary);
    find_tcp(summary);
    find_cache_misses(summary);
    find_unexpected_messages(summary);
    find_retransmissions(summary);
    find_port_errors(summary);
}
