/* The profile as one screen of text. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "base/debug/call_history.h"
#include "core/runtime.h"
#include "mpi/instrument/profile/summary.h"
#include "mpi/instrument/records.h"
#include "mpi/instrument/ticks.h"
#include "mpi/instrument/tree.h"

enum { TOP_ROWS = 6, TOP_RANKS = 4, WIDTH = 108, BITS_IN_A_GROUP = 5, SIZE_GROUPS = 6 };

struct figure {
    char text[24];
};

static struct figure scaled(double value, double step, const char *const units[5])
{
    struct figure it;
    int unit = 0;

    for (; value >= 999.5 && unit < 4 && units[unit + 1]; unit++)
        value /= step;
    snprintf(it.text, sizeof it.text, "%.*f%s",
             !unit || value >= 99.95 ? 0
             : value >= 9.995        ? 1
                                     : 2,
             value, units[unit]);
    return it;
}

static struct figure duration(uint64_t nanoseconds)
{
    return scaled((double)nanoseconds, 1000, (const char *[5]){" ns", " us", " ms", " s"});
}

static struct figure volume(uint64_t bytes)
{
    return scaled((double)bytes, VB_KIB, (const char *[5]){" B", " KiB", " MiB", " GiB", " TiB"});
}

static struct figure number(uint64_t count)
{
    return scaled((double)count, 1000, (const char *[5]){"", " k", " M", " G", " T"});
}

/* A name from the program must not move the terminal's cursor. */
static void write_name(FILE *stream, const char *name)
{
    for (; *name; name++)
        fputc(iscntrl((unsigned char)*name) ? '?' : *name, stream);
}

static void write_overview(const struct vb_summary *summary, FILE *stream)
{
    const struct vb_job *job = &vb_runtime.job;
    const struct vb_tally_row *all = &summary->job;
    struct vb_table ranks = vb_summary_table(summary, VB_PROFILE_RANKS);
    const struct vb_tally_row *least = ranks.rows, *most = ranks.rows;

    vb_table_for_each (rank, ranks) {
        least =
            vb_percent(rank->time, rank->elapsed) < vb_percent(least->time, least->elapsed) ? rank : least;
        most = vb_percent(rank->time, rank->elapsed) > vb_percent(most->time, most->elapsed) ? rank : most;
    }
    fputs("verbena: profile of ", stream);
    write_name(stream, program_invocation_short_name);
    fprintf(stream, ": %u rank%s on %u node%s for %s, after %s in MPI_Init\n", job->size,
            job->size > 1 ? "s" : "", job->node_count, job->node_count > 1 ? "s" : "",
            duration(all->elapsed / job->size).text,
            duration(vb_summary_table(summary, VB_PROFILE_INIT).rows->most_time).text);
    fprintf(stream,
            "  In MPI    %5.1f%% of the time, from %.1f%% at rank %" PRIu64 " to %.1f%% at rank %" PRIu64
            "\n",
            vb_percent(all->time, all->elapsed), vb_percent(least->time, least->elapsed), least->number,
            vb_percent(most->time, most->elapsed), most->number);
    fprintf(stream, "  Transfer  %5.1f%%\n  Waiting   %5.1f%%",
            vb_percent(all->time - all->waiting, all->elapsed), vb_percent(all->waiting, all->elapsed));
    struct vb_table waited_for = vb_summary_table(summary, VB_PROFILE_WAITED_FOR);

    for (size_t i = 0; i < vb_min(waited_for.count, TOP_RANKS); i++) {
        double share = vb_percent(vb_min(waited_for.rows[i].time, all->waiting), all->waiting);

        if (share >= 1)
            fprintf(stream, ", %.0f%%%s for rank %" PRIu64, share, i ? "" : " of it",
                    waited_for.rows[i].number);
    }
    fputc('\n', stream);
}

static void write_heading(FILE *stream, const char *last)
{
    fprintf(stream, "\n  %7s %7s %8s %9s  %s\n", "Time", "Waiting", "Calls", "Data", last);
}

static void write_figures(const struct vb_summary *summary, const struct vb_tally_row *row, FILE *stream)
{
    fprintf(stream, "  %6.1f%% %6.1f%% %8s %9s  ", vb_percent(row->time, summary->job.elapsed),
            vb_percent(row->waiting, summary->job.elapsed), number(row->count).text,
            row->bytes ? volume(row->bytes).text : "");
}

static struct vb_table top_of(const struct vb_summary *summary, enum vb_profile_table which)
{
    struct vb_table table = vb_summary_table(summary, which);

    return (struct vb_table){table.rows, vb_min(table.count, TOP_ROWS)};
}

static void write_tables(const struct vb_summary *summary, FILE *stream)
{
    struct vb_table functions = top_of(summary, VB_PROFILE_FUNCTIONS),
                    sites = top_of(summary, VB_PROFILE_SITES);
    struct vb_table regions = top_of(summary, VB_PROFILE_REGIONS);

    if (functions.count)
        write_heading(stream, "Function, and its least and most time at a rank");
    vb_table_for_each (row, functions) {
        write_figures(summary, row, stream);
        fprintf(stream, "%-26s %8s to %s (rank %u)\n", vb_function_name(row->detail),
                duration(row->ranks < vb_tree_size() ? 0 : row->least_time).text,
                duration(row->most_time).text, row->slowest_rank);
    }
    if (sites.count)
        write_heading(stream, "Call site");
    vb_table_for_each (row, sites) {
        write_figures(summary, row, stream);
        fprintf(stream, "%s at ", vb_function_name(row->detail));
        write_name(stream, row->text);
        fputc('\n', stream);
    }
    if (regions.count)
        write_heading(stream, "Region");
    vb_table_for_each (row, regions) {
        write_figures(summary, row, stream);
        fprintf(stream, "%" PRIu64 ", which takes %.1f%% of the time\n", row->number,
                vb_percent(row->elapsed, summary->job.elapsed));
    }
}

static void write_sizes(const struct vb_summary *summary, FILE *stream)
{
    static const char *const kinds[] = {"point-to-point", "collective", "one-sided"};
    struct vb_table sizes = vb_summary_table(summary, VB_PROFILE_SIZES);
    uint64_t counts[VB_SIZE_KINDS][SIZE_GROUPS] = {0}, totals[VB_SIZE_KINDS] = {0};

    vb_table_for_each (row, sizes) {
        counts[row->detail][vb_min((vb_max(row->number, 1) - 1) / BITS_IN_A_GROUP, SIZE_GROUPS - 1)] +=
            row->count;
        totals[row->detail] += row->count;
    }
    if (sizes.count)
        fprintf(stream, "\n  %-16s %9s %9s %9s %9s %9s %9s\n", "Sizes", "< 32 B", "< 1 KiB", "< 32 KiB",
                "< 1 MiB", "< 32 MiB", "more");
    for (int kind = 0; kind < VB_SIZE_KINDS; kind++) {
        if (!totals[kind])
            continue;
        fprintf(stream, "  %-16s", kinds[kind]);
        for (int group = 0; group < SIZE_GROUPS; group++)
            fprintf(stream, " %9s", counts[kind][group] ? number(counts[kind][group]).text : "-");
        fputc('\n', stream);
    }
}

static void write_wrapped(FILE *stream, const char *first_margin, const char *text)
{
    size_t column = (size_t)fprintf(stream, "%s", first_margin);

    for (size_t length; *text; text += length + (text[length] == ' ')) {
        char word[VB_FINDING_TEXT_MAX];

        length = strcspn(text, " ");
        if (column + 1 + length > WIDTH)
            column = (size_t)fprintf(stream, "\n   ") - 1;
        column += (size_t)snprintf(word, sizeof word, " %.*s", (int)length, text);
        write_name(stream, word);
    }
    fputc('\n', stream);
}

void vb_summary_write_text(const struct vb_summary *summary, FILE *stream)
{
    write_overview(summary, stream);
    write_tables(summary, stream);
    write_sizes(summary, stream);
    fputs(summary->finding_count ? "\n  Findings\n" : "\n  No findings\n", stream);
    for (size_t i = 0; i < summary->finding_count; i++) {
        write_wrapped(stream, "  -", summary->findings[i].text);
        write_wrapped(stream, "   ", summary->findings[i].remedy);
    }
}
