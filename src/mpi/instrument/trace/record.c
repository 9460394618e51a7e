/* Records events in chunks, until they would fill this rank's share of the file. */
#include <stdlib.h>

#include "base/settings.h"
#include "mpi/instrument/region.h"
#include "mpi/instrument/trace/event.h"
#include "mpi/instrument/trace/trace.h"
#include "mpi/one_sided/window.h"

/* About what each takes in the file, and more than it takes in memory. Rank 0 enforces the share exactly. */
enum { CALL_BYTES = 160, ARROW_END_BYTES = 90, HEADER_BYTES = 4 * VB_KIB };

static _Atomic size_t used;

size_t vb_trace_share(void)
{
    return (vb_settings.trace_limit - HEADER_BYTES) / vb_runtime.job.size;
}

bool vb_trace_is_full(void)
{
    return used > vb_trace_share();
}

bool vb_trace_is_recording(void)
{
    return vb_is_recording && !vb_trace_is_full();
}

/* Without memory for more, the trace ends early. */
static void add(struct vb_trace_event event, size_t bytes)
{
    struct vb_thread_records *records = vb_caller.records;
    struct vb_trace_chunk *chunk = records->newest_chunk;

    if (!chunk || chunk->count == VB_TRACE_CHUNK_EVENTS) {
        if (!(chunk = malloc(sizeof *chunk))) {
            used += vb_trace_share() + 1;
            return;
        }
        chunk->next = records->newest_chunk;
        chunk->count = 0;
        records->newest_chunk = chunk;
    }
    event.thread = records->index;
    chunk->events[chunk->count++] = event;
    used += bytes;
}

static int peer_of(const struct vb_mpi_call *call)
{
    if (call->dest == MPI_PROC_NULL && call->source == MPI_PROC_NULL)
        return MPI_PROC_NULL;
    if (call->win)
        return vb_job_rank_of(call->win->comm, call->dest);
    return vb_job_rank_of(call->comm, call->dest != MPI_PROC_NULL ? call->dest : call->source);
}

/* A loop that only tests would fill the trace in a moment, so calls that follow closely become one event. */
static bool extends_last(const struct vb_mpi_call *call, uint64_t end)
{
    struct vb_trace_chunk *chunk = vb_caller.records->newest_chunk;
    struct vb_trace_event *last = chunk ? &chunk->events[chunk->count - 1] : NULL;

    if (!last || !last->is_idle_poll || last->site != call->site || last->end > call->start ||
        call->start - last->end > vb_max(end - call->start, last->end - last->start))
        return false;
    last->end = end;
    last->waiting += call->waiting;
    last->amount++;
    return true;
}

void vb_trace_call(const struct vb_mpi_call *call, uint64_t end)
{
    bool is_idle_poll = call->traits & VB_CALL_POLLS && call->has_polled_in_vain;

    if (vb_trace_is_full() || (is_idle_poll && extends_last(call, end)))
        return;
    add((struct vb_trace_event){call->start, .end = end, .waiting = call->waiting,
                                .amount = is_idle_poll ? 1 : call->bytes, .site = call->site,
                                .peer = peer_of(call), .awaited_rank = call->awaited_rank,
                                .kind = VB_TRACE_CALL, .is_idle_poll = is_idle_poll},
        CALL_BYTES);
}

void vb_trace_message_leaves(uint64_t id)
{
    add((struct vb_trace_event){vb_ticks(), .id = id, .kind = VB_TRACE_LEAVES}, ARROW_END_BYTES);
}

void vb_trace_message_arrives(uint64_t id)
{
    if (vb_trace_is_recording())
        add((struct vb_trace_event){vb_ticks(), .id = id, .kind = VB_TRACE_ARRIVES}, ARROW_END_BYTES);
}
