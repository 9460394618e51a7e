/* Keeps a checksum of each pending input, and the ranges of all pending outputs in one tree. */
#include "mpi/instrument/check/buffers.h"

#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "coll/plan/hash.h"
#include "mpi/instrument/check/check.h"
#include "mpi/instrument/check/warning.h"
#include "mpi/instrument/memory_checkers.h"

struct vb_written_range {
    struct vb_address_range range;
    struct vb_pending_buffers *writer;
    size_t offset; /* of its start, in the packed form of the writer's buffer */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *written;

static uint64_t checksum_of(const struct vb_buffer *buffers, int count)
{
    uint64_t sum = 0, words[512];

    for (const struct vb_buffer *buffer = buffers; buffer < buffers + count; buffer++) {
        for (size_t offset = 0, size = vb_buffer_size(buffer); offset < size; offset += sizeof words) {
            size_t length = vb_min(size - offset, sizeof words), word_count = (length + 7) / 8;

            words[word_count - 1] = 0;
            vb_pack(buffer, offset, words, length);
            for (size_t i = 0; i < word_count; i++)
                sum = vb_mix(sum, words[i]);
        }
    }
    return sum;
}

static bool is_mapped(uintptr_t start, size_t length)
{
    uintptr_t page = start & -(uintptr_t)getpagesize();

    return !length || msync((void *)page, start - page + length, MS_ASYNC) == 0;
}

static bool has_mapped_runs(const struct vb_buffer *buffer)
{
    struct vb_cursor cursor = vb_cursor_at(buffer, 0, vb_buffer_size(buffer));

    for (struct vb_run run; vb_cursor_next(&cursor, SIZE_MAX, &run);)
        if (!is_mapped(run.address, run.length))
            return false;
    return true;
}

/* The checker must not crash a program that has freed a buffer too early, and got away with it. */
static bool is_readable(const struct vb_buffer *buffers, int count)
{
    for (const struct vb_buffer *buffer = buffers; buffer < buffers + count; buffer++) {
        struct vb_span span = vb_datatype_span(buffer->type, buffer->count);

        if (!(is_mapped((uintptr_t)buffer->base + (uintptr_t)span.start, span.length) ||
              has_mapped_runs(buffer)) ||
            vb_memory_is_poisoned(buffer))
            return false;
    }
    return true;
}

static void warn_of(struct vb_overlap overlap, const struct vb_site *writer)
{
    vb_check_warn(vb_place_of(overlap.site),
                  "%s memory that %s has not finished writing. Complete that first",
                  overlap.writes ? "writes" : "reads", vb_place_text(vb_place_of(writer)).text);
}

/* A receive often has more room than its message needs, so an overlap with one is judged at its end. */
static void note_overlap(struct vb_overlap overlap, const struct vb_written_range *other, uintptr_t start)
{
    struct vb_pending_buffers *writer = other->writer;

    overlap.offset = other->offset + (vb_max(start, other->range.start) - other->range.start);
    if (!writer->is_receive)
        warn_of(overlap, writer->site);
    else if (!writer->overlap.site || overlap.offset < writer->overlap.offset)
        writer->overlap = overlap;
}

/* Compares an operation's outputs or its inputs with what pending ones write. The outputs of one that is
 * itself pending are added to that. */
static void find_overlaps(const struct vb_user_operation *operation, bool of_outputs)
{
    const struct vb_buffer *buffers = of_outputs ? vb_operation_outputs(operation) : operation->buffers;
    int count = of_outputs ? operation->output_count : operation->input_count;
    struct vb_pending_buffers *pending = of_outputs ? operation->pending : NULL;
    struct vb_run run;
    size_t runs = 0, offset = 0;

    pthread_mutex_lock(&mutex);
    for (const struct vb_buffer *buffer = buffers; buffer < buffers + count && (written || pending);
         buffer++) {
        struct vb_cursor cursor = vb_cursor_at(buffer, 0, vb_buffer_size(buffer));

        for (; runs < VB_CHECKED_RUNS_MAX && vb_cursor_next(&cursor, SIZE_MAX, &run);
             runs++, offset += run.length) {
            struct vb_written_range key = {{run.address, run.address + run.length}, pending, offset};
            struct vb_written_range **found = tfind(&key, &written, vb_compare_ranges);

            if (found) {
                note_overlap((struct vb_overlap){operation->site, .writes = of_outputs}, *found, run.address);
            } else if (pending) {
                pending->ranges[pending->range_count] = key;
                pending->range_count +=
                    tsearch(&pending->ranges[pending->range_count], &written, vb_compare_ranges) != NULL;
            }
        }
    }
    pthread_mutex_unlock(&mutex);
}

static size_t count_runs(const struct vb_buffer *buffers, int count)
{
    struct vb_run run;
    size_t runs = 0;

    for (const struct vb_buffer *buffer = buffers; buffer < buffers + count; buffer++)
        for (struct vb_cursor cursor = vb_cursor_at(buffer, 0, vb_buffer_size(buffer));
             runs < VB_CHECKED_RUNS_MAX && vb_cursor_next(&cursor, SIZE_MAX, &run);)
            runs++;
    return runs;
}

static struct vb_pending_buffers *pending_new(struct vb_user_operation *operation)
{
    size_t inputs =
        operation->site->function == VB_MPI_ISENDRECV_REPLACE ? 0 : (size_t)operation->input_count;
    size_t runs = count_runs(vb_operation_outputs(operation), operation->output_count);
    struct vb_pending_buffers *it = vb_allocate_or_die(
        sizeof *it + inputs * sizeof *it->inputs + runs * sizeof *it->ranges, "the record of an operation");

    it->owner = operation;
    it->is_receive = operation->traits & VB_CALL_RECEIVES;
    it->site = operation->site;
    it->inputs = (struct vb_buffer *)(it + 1);
    it->ranges = (struct vb_written_range *)(it->inputs + inputs);
    for (; (size_t)it->input_count < inputs; it->input_count++) {
        it->inputs[it->input_count] = operation->buffers[it->input_count];
        vb_object_retain(&it->inputs[it->input_count].type->object);
    }
    it->checksum = checksum_of(it->inputs, it->input_count);
    return it;
}

/* Not partitioned ones, whose buffers the program uses while they are under way. */
static bool is_watched(const struct vb_user_operation *operation)
{
    return operation->traits & (VB_CALL_SENDS | VB_CALL_RECEIVES | VB_CALL_COLLECTIVE | VB_CALL_ONE_SIDED);
}

static bool receives_over_its_input(const struct vb_user_operation *operation)
{
    const struct vb_buffer *in = operation->buffers, *out = vb_operation_outputs(operation);
    enum vb_function function = operation->site->function;

    if ((function != VB_MPI_SENDRECV && function != VB_MPI_ISENDRECV) || !operation->input_count ||
        !operation->output_count || !vb_buffer_is_contiguous(in) || !vb_buffer_is_contiguous(out))
        return false;
    uintptr_t read = (uintptr_t)vb_buffer_start(in), written_at = (uintptr_t)vb_buffer_start(out);

    return vb_max(read, written_at) < vb_min(read + vb_buffer_size(in), written_at + vb_buffer_size(out));
}

void vb_check_buffers_start(struct vb_user_operation *operation)
{
    if (!is_watched(operation))
        return;
    find_overlaps(operation, false);
    if (receives_over_its_input(operation))
        vb_check_warn(vb_place_of(operation->site),
                      "has send and receive buffers that overlap. Use MPI_Sendrecv_replace");
    if (vb_caller.current->made_request || operation->traits & (VB_CALL_PERSISTENT | VB_CALL_ONE_SIDED))
        operation->pending = pending_new(operation);
    find_overlaps(operation, true);
}

void vb_pending_buffers_end(struct vb_pending_buffers *pending, bool is_compared)
{
    if (is_compared && (!is_readable(pending->inputs, pending->input_count) ||
                        checksum_of(pending->inputs, pending->input_count) != pending->checksum))
        vb_check_warn(vb_place_of(pending->site),
                      "has had its buffer changed before %s completed it, so what it has "
                      "sent is undefined",
                      vb_place_text(vb_place_of(vb_caller.current->site)).text);
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < pending->range_count; i++)
        tdelete(&pending->ranges[i], &written, vb_compare_ranges);
    pthread_mutex_unlock(&mutex);
    if (pending->overlap.site && pending->overlap.offset < pending->received)
        warn_of(pending->overlap, pending->site);
    for (int i = 0; i < pending->input_count; i++)
        vb_object_release(&pending->inputs[i].type->object);
    if (pending->owner)
        pending->owner->pending = NULL;
    free(pending);
}
