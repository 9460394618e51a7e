/* Decides which tools run, connects them to the core's hooks, and has them report at the end. */
#include "mpi/instrument/instrument.h"

#include "base/message.h"
#include "mpi/instrument/annotation.h"
#include "mpi/instrument/check/check.h"
#include "mpi/instrument/memory_checkers.h"
#include "mpi/instrument/operation.h"
#include "mpi/instrument/profile/profile.h"
#include "mpi/instrument/region.h"
#include "mpi/instrument/trace/trace.h"
#include "mpi/instrument/tree.h"
#include "mpi/instrument/waiting.h"
#include "mpi/object/lifetime.h"

unsigned vb_tools;

static uint64_t configured_at;

void vb_instrument_configure(void)
{
    if (vb_instrumented)
        return;
    vb_tools = vb_settings_tools() | (vb_memory_checker_attach() ? VB_TOOL_MEMORY : 0);
    if (!vb_tools)
        return;
    vb_instrumented = true;
    configured_at = vb_nanoseconds();
    vb_ticks_start();
    vb_coll_observer = vb_mpi_call_note_collective;
    vb_operations_observe_requests();
    vb_annotations_prepare(vb_default_worker());
    vb_waiting_prepare(vb_default_worker());
    vb_check_prepare(vb_default_worker());
}

static bool observed_progress(struct vb_worker *worker)
{
    struct vb_mpi_call *call = vb_caller.current;

    if (!call)
        return vb_progress(worker);
    bool advanced = vb_tools & VB_TOOLS_THAT_TIME ? vb_waiting_progress(call, worker) : vb_progress(worker);

    if (vb_tools & VB_TOOL_CHECK && !advanced)
        vb_check_idle(call);
    return advanced;
}

void vb_instrument_attach(void)
{
    if (vb_tools & (VB_TOOL_CHECK | VB_TOOL_TRACE))
        vb_annotations_attach(vb_default_worker());
    if (vb_tools & VB_TOOLS_THAT_TIME)
        vb_waiting_calibrate();
    if (vb_tools & (VB_TOOL_CHECK | VB_TOOLS_THAT_TIME))
        vb_default_worker()->observed_progress = observed_progress;
}

/* The ranks of a program that has only sessions never end together, so nothing could merge their records. */
void vb_instrument_detach(void)
{
    static bool has_said;

    if (!(vb_tools & VB_TOOLS_THAT_TIME) || vb_world_phase != VB_BEFORE_INIT || vb_runtime.job.self.rank ||
        has_said)
        return;
    vb_say(
        "warning: a profile or a trace covers the time from MPI_Init to MPI_Finalize, and this program has "
        "used only sessions so far");
    has_said = true;
}

void vb_instrument_begin_world(int thread_level)
{
    if (vb_tools)
        vb_thread_records(); /* so that the main thread's are the first */
    if (vb_tools & VB_TOOL_CHECK)
        vb_check_begin(thread_level);
    if (vb_tools & VB_TOOL_TRACE)
        vb_trace_begin();
    if (vb_tools & VB_TOOL_PROFILE)
        vb_profile_begin(vb_nanoseconds() - configured_at);
    if (vb_tools & VB_TOOLS_THAT_TIME)
        vb_regions_begin();
}

void vb_instrument_end_world(void)
{
    unsigned tools = vb_tools;

    vb_tools &= ~VB_TOOLS_THAT_TIME;
    if (tools & VB_TOOLS_THAT_TIME)
        vb_regions_end();
    if (tools & (VB_TOOL_CHECK | VB_TOOLS_THAT_TIME))
        vb_tree_drop_the_dead();
    if (tools & VB_TOOL_CHECK)
        vb_check_end();
    if (tools & VB_TOOL_PROFILE)
        vb_profile_end();
    if (tools & VB_TOOL_TRACE)
        vb_trace_end();
}

void vb_instrument_note_null_datatype(void)
{
    vb_thread_records()->has_null_datatype = true;
}
