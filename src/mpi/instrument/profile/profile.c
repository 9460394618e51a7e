/* Turns a rank's records into a tally, merges the job's, and has it written. */
#include "mpi/instrument/profile/profile.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/message.h"
#include "base/settings.h"
#include "mpi/instrument/profile/count.h"
#include "mpi/instrument/profile/port_errors.h"
#include "mpi/instrument/profile/summary.h"
#include "mpi/instrument/region.h"
#include "mpi/instrument/report_file.h"
#include "mpi/instrument/ticks.h"
#include "mpi/instrument/tree.h"

static struct vb_report_file file;
static uint64_t init_time;
static double nanoseconds_per_tick;

static void prepare_file(void)
{
    if (vb_tree_is_root() && *vb_settings.profile && !file.path)
        vb_report_file_prepare(&file, "VERBENA_PROFILE", vb_settings.profile);
}

void vb_profile_begin(uint64_t init_nanoseconds)
{
    init_time = init_nanoseconds;
    prepare_file();
    if (vb_runtime.job.local_rank == 0)
        vb_port_errors_begin();
}

static uint64_t nanoseconds_of(uint64_t ticks)
{
    return (uint64_t)((double)ticks * nanoseconds_per_tick);
}

static void add_under(struct vb_tally *tally, struct vb_tally_row sums, enum vb_profile_table table,
                      uint32_t detail, uint64_t number, const char *text)
{
    sums.table = table;
    sums.detail = detail;
    sums.number = number;
    sums.text = text;
    vb_tally_add(tally, sums);
}

static void add_site(struct vb_tally *tally, const struct vb_site *site)
{
    struct vb_tally_row sums = {.count = site->calls,
                                .bytes = site->bytes,
                                .time = nanoseconds_of(site->ticks),
                                .waiting = nanoseconds_of(vb_min(site->waiting_ticks, site->ticks))};

    add_under(tally, sums, VB_PROFILE_JOB, 0, 0, NULL);
    add_under(tally, sums, VB_PROFILE_RANKS, 0, vb_runtime.job.self.rank, NULL);
    add_under(tally, sums, VB_PROFILE_FUNCTIONS, site->function, 0, NULL);
    add_under(tally, sums, VB_PROFILE_SITES, site->function, site->code.offset, site->code.module);
    if (*site->label)
        add_under(tally, sums, VB_PROFILE_LABELS, 0, 0, site->label);
    if (site->region == VB_NO_REGION)
        return;
    add_under(tally, sums, VB_PROFILE_REGIONS, 0, site->region, NULL);
    add_under(tally, sums, VB_PROFILE_REGION_FUNCTIONS, site->function, site->region, NULL);
}

static void add_volume(struct vb_tally *tally, struct vb_volume volume, enum vb_profile_table table,
                       uint32_t detail, uint64_t number)
{
    if (volume.count)
        vb_tally_add(tally, (struct vb_tally_row){table, detail, number, .count = volume.count,
                                                  .bytes = volume.bytes});
}

static void add_thread(struct vb_tally *tally, const struct vb_thread_records *records)
{
    const struct vb_job *job = &vb_runtime.job;

    for (size_t i = 0; i <= records->site_mask; i++)
        if (records->sites[i] && records->sites[i]->calls)
            add_site(tally, records->sites[i]);
    for (uint32_t kind = 0; kind < VB_SIZE_KINDS; kind++)
        for (uint32_t bits = 0; bits < VB_SIZE_BINS; bits++)
            add_volume(tally, records->sizes[kind][bits], VB_PROFILE_SIZES, kind, bits);
    for (uint32_t block = 0; block < VB_TRAFFIC_BLOCKS; block++)
        add_volume(tally, records->traffic[block], VB_PROFILE_TRAFFIC, block,
                   job->self.rank >> vb_traffic_shift());
    for (uint32_t rank = 0; records->waited_for && rank < job->size; rank++)
        if (records->waited_for[rank])
            vb_tally_add(tally, (struct vb_tally_row){VB_PROFILE_WAITED_FOR, .number = rank,
                                                      .time = nanoseconds_of(records->waited_for[rank])});
}

static void add_elapsed(struct vb_tally *tally)
{
    for (uint32_t region = 0; region < VB_REGIONS_MAX; region++) {
        struct vb_tally_row sums = {.elapsed = nanoseconds_of(vb_region_ticks[region])};

        if (region != VB_NO_REGION && !sums.elapsed)
            continue;
        add_under(tally, sums, VB_PROFILE_JOB, 0, 0, NULL);
        add_under(tally, sums, VB_PROFILE_RANKS, 0, vb_runtime.job.self.rank, NULL);
        if (region != VB_NO_REGION)
            add_under(tally, sums, VB_PROFILE_REGIONS, 0, region, NULL);
    }
    vb_tally_add(tally, (struct vb_tally_row){VB_PROFILE_INIT, .time = init_time});
}

static void add_conditions(struct vb_tally *tally)
{
    const struct vb_worker *worker = vb_default_worker();

    for (const struct vb_counter *it = vb_counter_table; it < vb_counter_table + vb_counter_count; it++)
        vb_tally_add(tally, (struct vb_tally_row){VB_PROFILE_COUNTERS, .text = it->name,
                                                  .count = vb_counter_read(it)});
    for (uint32_t i = 0; i < worker->peer_count; i++)
        if (worker->peers[i] && worker->peers[i]->is_connected && !worker->peers[i]->is_self)
            vb_tally_add(tally, (struct vb_tally_row){VB_PROFILE_TRANSPORTS, .count = 1,
                                                      .text = worker->peers[i]->endpoint->transport->name});
    if (vb_runtime.job.oversubscribed)
        vb_tally_add(tally, (struct vb_tally_row){.table = VB_PROFILE_OVERSUBSCRIBED});
    if (vb_runtime.job.local_rank == 0)
        vb_port_errors_add(tally, VB_PROFILE_PORT_ERRORS);
}

/* Only the root reads debugging information. */
static void name_sites(struct vb_tally *tally)
{
    struct vb_table sites = vb_tally_table(tally, VB_PROFILE_SITES);

    for (size_t i = 0; i < sites.count; i++)
        vb_tally_row_name_site(&sites.rows[i]);
    vb_tally_combine(tally);
}

static bool write_file(const struct vb_summary *summary)
{
    const char *extension = strrchr(file.path, '.');
    bool is_html = extension && (strcasecmp(extension, ".html") == 0 || strcasecmp(extension, ".htm") == 0);

    if (!vb_report_file_open(&file))
        return false;
    (is_html ? vb_summary_write_html : vb_summary_write_json)(summary, file.stream);
    return vb_report_file_close(&file);
}

/* In one write, so that no other output comes between its lines. */
static void print(const struct vb_summary *summary)
{
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);

    if (!stream)
        return;
    vb_summary_write_text(summary, stream);
    if (fclose(stream) == 0)
        dprintf(STDERR_FILENO, "%s", text);
    free(text);
}

static void report(struct vb_summary *summary)
{
    static const enum vb_profile_table by_time[] = {VB_PROFILE_WAITED_FOR, VB_PROFILE_FUNCTIONS,
                                                    VB_PROFILE_SITES,      VB_PROFILE_LABELS,
                                                    VB_PROFILE_REGIONS,    VB_PROFILE_REGION_FUNCTIONS};

    name_sites(&summary->tally);
    for (size_t i = 0; i < vb_length_of(by_time); i++)
        vb_table_sort_by_time(vb_summary_table(summary, by_time[i]));
    summary->job = *vb_summary_table(summary, VB_PROFILE_JOB).rows;
    if (summary->job.ranks < vb_runtime.job.size)
        vb_say("warning: the profile lacks %u of %u ranks, because ranks have died",
               vb_runtime.job.size - summary->job.ranks, vb_runtime.job.size);
    prepare_file(); /* if rank 0 is one of them */
    vb_summary_add_findings(summary);
    if ((file.path && !write_file(summary)) || vb_settings.report & VB_REPORT_PROFILE)
        print(summary);
}

void vb_profile_end(void)
{
    struct vb_summary summary = {0};

    nanoseconds_per_tick = vb_nanoseconds_per_tick();
    vb_for_each_thread_records (records)
        add_thread(&summary.tally, records);
    add_elapsed(&summary.tally);
    add_conditions(&summary.tally);
    vb_tally_merge(&summary.tally);
    if (vb_tree_is_root())
        report(&summary);
    free(summary.tally.rows);
}
