/* Brings the ranks' events to the root. They pass up the tree one rank at a time, so no rank holds more than
 * its own and one other's. */
#include "mpi/instrument/trace/trace.h"

#include <stdlib.h>

#include "base/message.h"
#include "mpi/instrument/report_file.h"
#include "mpi/instrument/trace/chrome.h"
#include "mpi/instrument/trace/clock.h"
#include "mpi/instrument/trace/event.h"
#include "mpi/instrument/tree.h"

static struct vb_report_file file;

/* The clocks are aligned at both ends of the job, which also corrects for their drift. */
static struct vb_moment first;
static double nanoseconds_per_tick;
static uint64_t origin; /* rank 0's `first` */

static uint32_t written_ranks;

void vb_trace_begin(void)
{
    if (vb_tree_is_root())
        vb_report_file_prepare(&file, "VERBENA_TRACE", vb_settings.trace);
    first = vb_clocks_align();
    origin = first.nanoseconds;
    if (!vb_tree_is_root())
        vb_tree_receive(vb_tree_parent(), &origin, sizeof origin);
    vb_tree_for_each_child (child)
        vb_tree_send(child, &origin, sizeof origin);
}

static uint64_t time_of(uint64_t ticks)
{
    uint64_t since_first = (uint64_t)((double)vb_ticks_between(first.ticks, ticks) * nanoseconds_per_tick);

    return vb_ticks_between(origin, first.nanoseconds + since_first);
}

/* A site goes with the first event that has it. */
static void pack_site(struct vb_writer *packed, struct vb_site *site)
{
    static uint32_t count;
    struct vb_writer description = {0};

    site->number = ++count;
    vb_write_number(&description, site->function);
    vb_write_number(&description, site->region);
    vb_write_number(&description, (uint32_t)site->code.offset);
    vb_write_string(&description, site->code.module);
    vb_write_string(&description, site->label);
    vb_write_bytes(packed, description.bytes, description.length);
    free(description.bytes);
}

static void pack_event(struct vb_writer *packed, struct vb_trace_event event)
{
    struct vb_site *site = event.kind == VB_TRACE_CALL ? event.site : NULL;

    event.start = time_of(event.start);
    if (site) {
        event.end = vb_max(time_of(event.end), event.start);
        event.waiting =
            vb_min((uint64_t)((double)event.waiting * nanoseconds_per_tick), event.end - event.start);
        event.site_number = site->number;
    }
    vb_write_bytes(packed, &event, sizeof event);
    if (site && !site->number)
        pack_site(packed, site);
}

/* Oldest first, so that it is the end of the job which a full share cuts off. */
static void pack_and_free_events(struct vb_writer *packed, struct vb_thread_records *records)
{
    struct vb_trace_chunk *reversed = NULL, *chunk;

    while ((chunk = records->newest_chunk)) {
        records->newest_chunk = chunk->next;
        chunk->next = reversed;
        reversed = chunk;
    }
    for (; (chunk = reversed); free(chunk)) {
        reversed = chunk->next;
        for (size_t i = 0; i < chunk->count; i++)
            pack_event(packed, chunk->events[i]);
    }
}

static void pack(struct vb_writer *packed)
{
    vb_write_string(packed, vb_runtime.job.host);
    vb_write_number(packed, vb_trace_is_full());
    vb_for_each_thread_records (records)
        pack_and_free_events(packed, records);
}

/* Returns whether the rank has stayed within its share, as far as this rank can tell. `packed` is empty if a
 * death has lost its events. */
static bool pass_on(uint32_t position, const struct vb_writer *packed)
{
    if (vb_tree_is_root()) {
        written_ranks += packed->length > 0;
        return !file.stream || !packed->length ||
               vb_chrome_write_rank(file.stream, vb_tree_rank_at(position), packed);
    }
    vb_tree_receive(vb_tree_parent(), NULL, 0); /* or short ones would pile up there */
    vb_tree_send_written(vb_tree_parent(), packed);
    return true;
}

static void close_file(uint32_t incomplete_ranks)
{
    uint32_t missing_ranks = vb_runtime.job.size - written_ranks;

    vb_chrome_end(file.stream, incomplete_ranks + missing_ranks);
    if (missing_ranks)
        vb_say("warning: the trace lacks %u of %u ranks, because ranks have died", missing_ranks,
               vb_runtime.job.size);
    if (vb_report_file_close(&file) && incomplete_ranks)
        vb_say("warning: the trace ends early at %u of %u ranks, which have filled their share of "
               "VERBENA_TRACE_LIMIT. Raise that, or trace a part of the job with MPI_Pcontrol",
               incomplete_ranks, vb_runtime.job.size);
}

void vb_trace_end(void)
{
    struct vb_writer packed = {0};

    vb_tree_barrier(); /* a rank that is still computing would stretch the round trips */
    struct vb_moment last = vb_clocks_align();

    nanoseconds_per_tick = (double)vb_ticks_between(first.nanoseconds, last.nanoseconds) /
                           (double)vb_max(vb_ticks_between(first.ticks, last.ticks), 1);
    pack(&packed);
    if (vb_tree_is_root() && !file.path)
        vb_report_file_prepare(&file, "VERBENA_TRACE", vb_settings.trace);
    if (vb_tree_is_root() && vb_report_file_open(&file))
        vb_chrome_begin(file.stream);
    uint32_t incomplete_ranks = !pass_on(vb_tree_position(), &packed);

    vb_tree_for_each_child (child) {
        for (uint32_t position = child; position < vb_tree_end_of(child); position++) {
            vb_tree_send(child, NULL, 0);
            vb_tree_receive_written(child, &packed);
            incomplete_ranks += !pass_on(position, &packed);
        }
    }
    free(packed.bytes);
    if (file.stream)
        close_file(incomplete_ranks);
}
