/* A call is a complete event, and a message a flow from the call that sends it to the one that ends its
 * receive. */
#include "mpi/instrument/trace/chrome.h"

#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"
#include "core/runtime.h"
#include "mpi/instrument/region.h"
#include "mpi/instrument/report_file.h"
#include "mpi/instrument/trace/event.h"

enum { EVENT_MAX = 320 }; /* bytes, without the site's text */

/* Microseconds, spelt with integers so that the program's locale does not matter. */
#define MICROSECONDS "%" PRIu64 ".%03u"
#define IN_MICROSECONDS(nanoseconds) (nanoseconds) / 1000, (unsigned)((nanoseconds) % 1000)

/* What all the events of a site have in common: their name, and the first of their arguments. */
struct site_text {
    struct vb_reader description; /* as the ranks send it */
    char *text;
    size_t length;
};

void vb_chrome_begin(FILE *stream)
{
    fputs("{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"name\":\"process_sort_index\",\"args\":{\"sort_"
          "index\":0}}",
          stream);
}

static void make_text(struct site_text *it)
{
    struct vb_reader *reader = &(struct vb_reader){it->description.next, it->description.left, false};
    FILE *stream = open_memstream(&it->text, &it->length);
    uint32_t function = vb_read_number(reader), region = vb_read_number(reader);
    struct vb_code_address code = {.offset = vb_read_number(reader)};

    if (!stream)
        vb_fatal("out of memory for the trace");
    code.module = vb_read_string(reader);
    const char *label = vb_read_string(reader);

    fprintf(stream, "\"name\":\"%s\",\"args\":{\"site\":", vb_function_name(function));
    vb_json_write_string(stream, vb_source_text_at(code).text);
    if (*label) {
        fputs(",\"on\":", stream);
        vb_json_write_string(stream, label);
    }
    if (region != VB_NO_REGION)
        fprintf(stream, ",\"region\":%u", region);
    fclose(stream);
}

static int compare_descriptions(const void *left, const void *right)
{
    const struct vb_reader *a = left, *b = right;

    return a->left != b->left ? (a->left > b->left) - (a->left < b->left) : memcmp(a->next, b->next, a->left);
}

/* Most ranks have the same sites, so each is looked up once for the job. */
static const struct site_text *read_site(struct vb_reader *reader)
{
    static void *known;
    struct vb_reader description;

    description.next = vb_read_bytes(reader, &description.left);
    struct site_text **found = tfind(&description, &known, compare_descriptions);

    if (found)
        return *found;
    struct site_text *it = vb_allocate_or_die(sizeof *it + description.left, "the trace");

    it->description = vb_reader_of(memcpy(it + 1, description.next, description.left), description.left);
    make_text(it);
    tsearch(it, &known, compare_descriptions);
    return it;
}

static int write_call(FILE *stream, const struct vb_trace_event *event, const struct site_text *site)
{
    int length = fprintf(stream, "\"ph\":\"X\",\"dur\":" MICROSECONDS ",%s",
                         IN_MICROSECONDS(event->end - event->start), site->text);

    if (event->amount)
        length += fprintf(stream, ",\"%s\":%" PRIu64, event->is_idle_poll ? "calls" : "bytes", event->amount);
    if (event->peer >= 0)
        length += fprintf(stream, ",\"peer\":%d", event->peer);
    if (event->waiting)
        length += fprintf(stream, ",\"waiting_us\":" MICROSECONDS, IN_MICROSECONDS(event->waiting));
    if (event->waiting && event->awaited_rank >= 0)
        length += fprintf(stream, ",\"waited_for\":%d", event->awaited_rank);
    return length + fprintf(stream, "}}");
}

/* Thread ids are unique in the whole trace, as the viewers expect, and 0 means the kernel's idle task. */
static size_t write_event(FILE *stream, uint32_t rank, const struct vb_trace_event *event,
                          const struct site_text *site)
{
    int length =
        fprintf(stream, ",\n{\"pid\":%u,\"tid\":%" PRIu64 ",\"ts\":" MICROSECONDS ",", rank + 1,
                (uint64_t)event->thread * vb_runtime.job.size + rank + 1, IN_MICROSECONDS(event->start));

    if (site)
        length += write_call(stream, event, site);
    else
        length +=
            fprintf(stream, "%s,\"name\":\"message\",\"cat\":\"mpi\",\"id\":\"0x%" PRIx64 "\"}",
                    event->kind == VB_TRACE_LEAVES ? "\"ph\":\"s\"" : "\"ph\":\"f\",\"bp\":\"e\"", event->id);
    return (size_t)length;
}

static size_t write_name(FILE *stream, uint32_t rank, const char *host)
{
    char name[VB_HOST_MAX + 32];
    size_t length = (size_t)snprintf(name, sizeof name, "rank %u on %s", rank, host);

    fprintf(stream, ",\n{\"ph\":\"M\",\"pid\":%u,\"name\":\"process_name\",\"args\":{\"name\":", rank + 1);
    vb_json_write_string(stream, name);
    fputs("}}", stream);
    return EVENT_MAX / 4 + length;
}

bool vb_chrome_write_rank(FILE *stream, uint32_t rank, const struct vb_writer *packed)
{
    struct vb_reader reader = vb_reader_of(packed->bytes, packed->length);
    const char *host = vb_read_string(&reader);
    bool is_complete = !vb_read_number(&reader), fits = true;
    size_t most_sites = reader.left / sizeof(struct vb_trace_event), site_count = 0, length;
    const struct site_text **sites = vb_allocate_or_die((most_sites + 1) * sizeof(void *), "the trace");
    size_t used = vb_trace_share() > EVENT_MAX + VB_HOST_MAX ? write_name(stream, rank, host) : 0;

    for (struct vb_trace_event event; reader.left && fits;) {
        const struct site_text *site = NULL;

        memcpy(&event, vb_read_bytes(&reader, &length), sizeof event);
        if (event.kind == VB_TRACE_CALL)
            site = event.site_number ? sites[event.site_number] : (sites[++site_count] = read_site(&reader));
        if ((fits = used + EVENT_MAX + (site ? site->length : 0) <= vb_trace_share()))
            used += write_event(stream, rank, &event, site);
    }
    free(sites);
    return is_complete && fits;
}

void vb_chrome_end(FILE *stream, uint32_t incomplete_ranks)
{
    fputs("\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"program\":", stream);
    vb_json_write_string(stream, program_invocation_short_name);
    fprintf(stream, ",\"ranks\":%u,\"incomplete_ranks\":%u}}\n", vb_runtime.job.size, incomplete_ranks);
}
