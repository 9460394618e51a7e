/* The profile as JSON, and as a page that carries that JSON. docs/profiling.md gives the format. All numbers
 * are integers, which no locale changes. */
#include <errno.h>
#include <inttypes.h>

#include "mpi/instrument/profile/count.h"
#include "mpi/instrument/profile/summary.h"
#include "mpi/instrument/report_file.h"
#include "mpi/instrument/tree.h"

enum { VERSION_OF_FORMAT = 1 };

typedef void row_writer(FILE *stream, const struct vb_tally_row *row);

static void write_text(FILE *stream, const char *key, const char *text)
{
    fprintf(stream, "\"%s\": ", key);
    vb_json_write_string(stream, text);
}

static void write_number(FILE *stream, const char *key, uint64_t number)
{
    fprintf(stream, ", \"%s\": %" PRIu64, key, number);
}

static void write_sums(FILE *stream, const struct vb_tally_row *row)
{
    write_number(stream, "calls", row->count);
    write_number(stream, "bytes", row->bytes);
    write_number(stream, "mpi_ns", row->time);
    write_number(stream, "waiting_ns", row->waiting);
}

static void write_rank(FILE *stream, const struct vb_tally_row *row)
{
    fprintf(stream, "\"rank\": %" PRIu64, row->number);
    write_number(stream, "elapsed_ns", row->elapsed);
    write_sums(stream, row);
}

static void write_waited_for(FILE *stream, const struct vb_tally_row *row)
{
    fprintf(stream, "\"rank\": %" PRIu64, row->number);
    write_number(stream, "waiting_ns", row->time);
}

static void write_function(FILE *stream, const struct vb_tally_row *row)
{
    write_text(stream, "function", vb_function_name(row->detail));
    write_sums(stream, row);
    write_number(stream, "ranks", row->ranks);
    write_number(stream, "least_ns", row->ranks < vb_tree_size() ? 0 : row->least_time);
    write_number(stream, "most_ns", row->most_time);
    write_number(stream, "slowest_rank", row->slowest_rank);
}

static void write_site(FILE *stream, const struct vb_tally_row *row)
{
    write_text(stream, "function", vb_function_name(row->detail));
    fputs(", ", stream);
    write_text(stream, "site", row->text);
    write_sums(stream, row);
}

static void write_label(FILE *stream, const struct vb_tally_row *row)
{
    write_text(stream, "name", row->text);
    write_sums(stream, row);
}

static void write_region(FILE *stream, const struct vb_tally_row *row)
{
    fprintf(stream, "\"region\": %" PRIu64, row->number);
    write_number(stream, "elapsed_ns", row->elapsed);
    write_sums(stream, row);
}

static void write_region_function(FILE *stream, const struct vb_tally_row *row)
{
    write_text(stream, "function", vb_function_name(row->detail));
    write_number(stream, "region", row->number);
    write_sums(stream, row);
}

static void write_size(FILE *stream, const struct vb_tally_row *row)
{
    write_text(stream, "kind", (const char *[]){"point_to_point", "collective", "one_sided"}[row->detail]);
    write_number(stream, "least_bytes", row->number ? UINT64_C(1) << (row->number - 1) : 0);
    write_number(stream, "count", row->count);
    write_number(stream, "bytes", row->bytes);
}

static void write_traffic(FILE *stream, const struct vb_tally_row *row)
{
    fprintf(stream, "\"from\": %" PRIu64, row->number << vb_traffic_shift());
    write_number(stream, "to", (uint64_t)row->detail << vb_traffic_shift());
    write_number(stream, "count", row->count);
    write_number(stream, "bytes", row->bytes);
}

static void write_count(FILE *stream, const struct vb_tally_row *row)
{
    write_text(stream, "name", row->text);
    write_number(stream, "count", row->count);
}

/* Several simulated nodes on one host have all read the same counter. */
static void write_port_error(FILE *stream, const struct vb_tally_row *row)
{
    write_text(stream, "name", row->text);
    write_number(stream, "count", row->count / row->ranks);
}

static const struct {
    const char *key;
    enum vb_profile_table table;
    row_writer *write;
} lists[] = {
    {"functions", VB_PROFILE_FUNCTIONS, write_function},
    {"sites", VB_PROFILE_SITES, write_site},
    {"communicators", VB_PROFILE_LABELS, write_label},
    {"regions", VB_PROFILE_REGIONS, write_region},
    {"region_functions", VB_PROFILE_REGION_FUNCTIONS, write_region_function},
    {"ranks", VB_PROFILE_RANKS, write_rank},
    {"waited_for", VB_PROFILE_WAITED_FOR, write_waited_for},
    {"sizes", VB_PROFILE_SIZES, write_size},
    {"traffic", VB_PROFILE_TRAFFIC, write_traffic},
    {"transports", VB_PROFILE_TRANSPORTS, write_count},
    {"counters", VB_PROFILE_COUNTERS, write_count},
    {"port_errors", VB_PROFILE_PORT_ERRORS, write_port_error},
};

static void write_findings(const struct vb_summary *summary, FILE *stream)
{
    fputs(",\n\"findings\": [", stream);
    for (size_t i = 0; i < summary->finding_count; i++) {
        fputs(i ? ",\n  {" : "\n  {", stream);
        write_text(stream, "kind", summary->findings[i].kind);
        fputs(", ", stream);
        write_text(stream, "text", summary->findings[i].text);
        fputs(", ", stream);
        write_text(stream, "remedy", summary->findings[i].remedy);
        fputc('}', stream);
    }
    fputc(']', stream);
}

void vb_summary_write_json(const struct vb_summary *summary, FILE *stream)
{
    fprintf(stream, "{\"format\": \"verbena-profile\", \"version\": %d,\n\"job\": {", VERSION_OF_FORMAT);
    write_text(stream, "program", program_invocation_short_name);
    write_number(stream, "size", vb_runtime.job.size);
    write_number(stream, "nodes", vb_runtime.job.node_count);
    write_number(stream, "traffic_block", UINT64_C(1) << vb_traffic_shift());
    write_number(stream, "init_ns", vb_summary_table(summary, VB_PROFILE_INIT).rows->most_time);
    write_number(stream, "elapsed_ns", summary->job.elapsed);
    write_sums(stream, &summary->job);
    fputc('}', stream);
    write_findings(summary, stream);
    for (size_t i = 0; i < vb_length_of(lists); i++) {
        struct vb_table table = vb_summary_table(summary, lists[i].table);

        fprintf(stream, ",\n\"%s\": [", lists[i].key);
        vb_table_for_each (row, table) {
            fputs(row == table.rows ? "\n  {" : ",\n  {", stream);
            lists[i].write(stream, row);
            fputc('}', stream);
        }
        fputc(']', stream);
    }
    fputs("}\n", stream);
}

void vb_summary_write_html(const struct vb_summary *summary, FILE *stream)
{
    static const char marker[] = "@profile@", page[] =
#include "profile_page.inc"
        ;
    const char *place = strstr(page, marker);

    fwrite(page, 1, (size_t)(place - page), stream);
    vb_summary_write_json(summary, stream);
    fputs(place + strlen(marker), stream);
}
