/* Hands each call to the tools. With only the profile on, this is all that a call costs. */
#include "mpi/instrument/call.h"

#include "mpi/instrument/check/check.h"
#include "mpi/instrument/label.h"
#include "mpi/instrument/operation.h"
#include "mpi/instrument/profile/count.h"
#include "mpi/instrument/region.h"
#include "mpi/instrument/trace/trace.h"
#include "mpi/instrument/waiting.h"
#include "mpi/one_sided/window.h"

enum {
    SHORTCUTS_PER_SAMPLE = 17, /* a prime, so that the samples do not fall in step with a loop */
    SHORTCUT_TICKS_MAX = 1000, /* a longer sample was interrupted, and does not stand for the others */
};

static const char no_label[] = "";

/* Each tool but the profile follows every operation from its start to its end. */
VB_INLINE bool wants_operation(const struct vb_mpi_call *call)
{
    return vb_unlikely(vb_tools & ~VB_TOOL_PROFILE || call->traits & VB_CALL_PERSISTENT);
}

VB_INLINE struct vb_site *site_of(const struct vb_mpi_call *call)
{
    const void *address = vb_caller.fortran_site ? vb_caller.fortran_site : vb_caller.site;
    const char *label = call->comm && !(call->traits & VB_CALL_LOCKLESS) ? vb_comm_label(call->comm)
                        : call->file                                     ? vb_file_label(call->file)
                                                                         : no_label;

    vb_caller.fortran_site = NULL;
    return vb_site_find(vb_thread_records(), address, vb_history_at(vb_caller.history, 0), label,
                        atomic_load_explicit(&vb_region, memory_order_relaxed));
}

VB_NOINLINE static void begin_for_other_tools(struct vb_mpi_call *call)
{
    if (vb_tools & VB_TOOL_CHECK)
        vb_check_call_begins(call);
    if (!(call->traits & VB_CALL_COLLECTIVE))
        vb_operation_begin(call);
}

void vb_mpi_call_begin(struct vb_mpi_call *call)
{
    call->site = site_of(call);
    call->start = 0;
    if (!(call->traits & VB_CALL_HAS_SHORTCUT) || vb_tools != VB_TOOL_PROFILE ||
        call->site->calls % SHORTCUTS_PER_SAMPLE == 0)
        vb_mpi_call_start_timing(call);
    call->outer = vb_caller.current;
    call->operation = NULL;
    call->held_sends = NULL;
    call->waiting = call->bytes = 0;
    call->awaited_rank = MPI_PROC_NULL;
    call->has_collective = call->has_polled_in_vain = call->is_held = false;
    vb_caller.current = call;
    if (wants_operation(call))
        begin_for_other_tools(call);
}

static size_t contributed_bytes(const struct vb_coll_call *collective)
{
    const struct vb_coll_blocks *blocks = collective->blocks;
    size_t bytes = vb_buffer_size(&collective->input);

    for (int i = 0; blocks && blocks->buffers && i < blocks->sent; i++)
        bytes += vb_buffer_size(&blocks->buffers[i]);
    if (collective->arguments.collective == VB_BCAST || (collective->arguments.in_place && !bytes))
        return collective->arguments.bytes;
    return bytes;
}

/* The collectives that the library runs for itself come here too, but never first in such a call. */
void vb_mpi_call_note_collective(const struct vb_team *team, const struct vb_coll_call *collective)
{
    struct vb_mpi_call *call = vb_caller.current;

    if (!call || !(call->traits & VB_CALL_COLLECTIVE) || call->has_collective)
        return;
    call->has_collective = true;
    call->bytes = contributed_bytes(collective);
    if (wants_operation(call))
        vb_operation_begin_collective(call, team, collective);
}

/* The short path of a send leaves its store to the ring pending, and so hides the cache miss. Our own stores
 * would queue up behind that one, unless its line is fetched in advance. */
VB_INLINE void count_send(struct vb_mpi_call *call, const struct vb_buffer *data)
{
    int rank = vb_job_rank_of(call->comm, call->dest);
    const struct vb_peer *peer = rank >= 0 ? call->comm->worker->peers[rank] : NULL;

    if (peer && peer->rings->out.ring)
        vb_ring_prefetch(&peer->rings->out);
    call->bytes = vb_buffer_size(data);
    vb_profile_count_message(VB_SIZES_POINT_TO_POINT, rank, call->bytes);
}

/* What a call has moved, in the sense of docs/profiling.md. */
VB_INLINE void count_data(struct vb_mpi_call *call)
{
    const struct vb_buffer *data = call->input.type ? &call->input : &call->output;

    if (call->traits & VB_CALL_PERSISTENT) {
        call->bytes = 0;
    } else if (call->traits & VB_CALL_COLLECTIVE) {
        vb_profile_count_size(VB_SIZES_COLLECTIVE, call->bytes);
    } else if (call->traits & VB_CALL_SENDS && call->dest != MPI_PROC_NULL) {
        count_send(call, data);
    } else if (call->traits & VB_CALL_ONE_SIDED && call->dest != MPI_PROC_NULL) {
        call->bytes = vb_buffer_size(&call->target);
        vb_profile_count_message(VB_SIZES_ONE_SIDED, vb_job_rank_of(call->win->comm, call->dest),
                                 call->bytes);
    } else if (call->status) {
        call->bytes = vb_status_bytes(call->status);
    } else if (call->file && data->type) {
        call->bytes = vb_buffer_size(data);
    }
}

VB_INLINE void record(struct vb_mpi_call *call, vb_status outcome)
{
    struct vb_site *site = call->site;
    uint64_t end = call->start ? vb_ticks() : site->shortcut_ticks;

    vb_waiting_end_call(call, end);
    if (vb_unlikely(!atomic_load_explicit(&vb_is_recording, memory_order_relaxed)))
        return;
    if (vb_likely(outcome == VB_OK))
        count_data(call);
    site->calls++;
    site->bytes += call->bytes;
    if (vb_likely(!call->outer)) { /* or else the time is that call's */
        site->ticks += vb_ticks_between(call->start, end);
        site->waiting_ticks += call->waiting;
    }
    if (vb_unlikely(vb_tools & VB_TOOL_TRACE))
        vb_trace_call(call, end);
}

vb_status vb_mpi_call_end(struct vb_mpi_call *call, vb_status outcome)
{
    if (wants_operation(call))
        vb_operation_end_call(call, outcome);
    if (vb_unlikely(vb_tools & VB_TOOL_CHECK))
        vb_check_call_ends(call, outcome);
    if (vb_tools & VB_TOOLS_THAT_TIME)
        record(call, outcome);
    if (vb_unlikely(call->site->function == VB_MPI_COMM_SET_NAME))
        vb_comm_forget_label(call->comm);
    vb_caller.current = call->outer;
    return outcome;
}

vb_status vb_mpi_call_end_shortcut(struct vb_mpi_call *call)
{
    if (vb_unlikely(call->start))
        call->site->shortcut_ticks = vb_min(vb_ticks_between(call->start, vb_ticks()), SHORTCUT_TICKS_MAX);
    return vb_mpi_call_end(call, VB_OK);
}
