/* One instrumented call. The generated code describes its arguments, and runs its body between
 * vb_mpi_call_begin and vb_mpi_call_end, which hand it to each tool. */
#pragma once

#include "coll/call.h"
#include "mpi/communicator/comm.h"
#include "mpi/instrument/records.h"
#include "mpi/instrument/ticks.h"
#include "mpi/object/arguments.h"

/* These add to those of base/settings.h. No setting turns this one on: the process has loaded a checker. */
enum { VB_TOOL_MEMORY = 8, VB_TOOLS_THAT_TIME = VB_TOOL_PROFILE | VB_TOOL_TRACE };

extern VB_HIDDEN unsigned vb_tools;

enum {
    VB_CALL_SENDS = 1 << 0,    /* a point-to-point message, which is `input` */
    VB_CALL_RECEIVES = 1 << 1, /* one into `output` */
    VB_CALL_COLLECTIVE = 1 << 2,
    VB_CALL_ONE_SIDED = 1 << 3, /* a put, a get or an atomic operation */
    VB_CALL_PARTITIONED = 1 << 4,
    VB_CALL_PERSISTENT = 1 << 5, /* it makes a request, and does not start it */
    VB_CALL_POLLS = 1 << 6,      /* it returns at once, whether or not its condition holds */
    VB_CALL_WAITS_ONLY_FOR_RANKS = 1 << 7,
    VB_CALL_ANYTIME = 1 << 8,
    VB_CALL_LOCKLESS = 1 << 9,
    VB_CALL_HAS_SHORTCUT = 1 << 10,
};

struct vb_mpi_call {
    /* The arguments. A pointer or a type is NULL, and a rank MPI_PROC_NULL, if the function has none. */
    unsigned traits;
    int dest; /* of a message, or the target in a window */
    int source, tag;
    struct vb_comm *comm;
    struct vb_file *file;
    struct vb_win *win;
    struct vb_buffer input, output;
    struct vb_request **requests;
    int request_count;
    struct vb_request **made_request;
    struct vb_object **made_object;
    MPI_Status *status; /* of a blocking receive */

    /* These are set only for a window's functions. */
    struct vb_buffer target;
    MPI_Aint displacement;
    struct vb_op *op;
    struct vb_group *group;

    struct vb_mpi_call *outer; /* the call whose callback has made this one */
    struct vb_site *site;
    struct vb_user_operation *operation;
    struct vb_held_send *held_sends;
    uint64_t start, waiting; /* in ticks */
    size_t bytes;
    int awaited_rank; /* of the job: the last that it has been found to wait for */
    bool has_collective, has_polled_in_vain;
    bool is_held; /* see check/held_send.h */
};

/* Member by member, because gcc clears a structure of this size with `rep stos`, which is slow. */
VB_INLINE void vb_mpi_call_init(struct vb_mpi_call *call, unsigned traits)
{
    call->traits = traits;
    call->dest = call->source = MPI_PROC_NULL;
    call->comm = NULL;
    call->file = NULL;
    call->win = NULL;
    call->input.type = call->output.type = NULL;
    call->request_count = 0;
    call->made_request = NULL;
    call->made_object = NULL;
    call->status = NULL;
    if (traits & VB_CALL_ONE_SIDED)
        call->op = NULL;
}

/* Some buffers are checked only by the body. */
VB_INLINE struct vb_buffer vb_buffer_if_valid(const void *base, MPI_Count count, struct vb_datatype *type)
{
    return vb_user_buffer(base, count, type && vb_is_data(base, count, type) ? type : NULL);
}

void vb_mpi_call_begin(struct vb_mpi_call *call);
vb_status vb_mpi_call_end(struct vb_mpi_call *call, vb_status outcome);

/* Reading the time twice costs more than a shortcut does, and a shortcut never waits. So the profile times
 * only a sample of them, and a call that may take one begins without a `start`. */
vb_status vb_mpi_call_end_shortcut(struct vb_mpi_call *call);

VB_INLINE void vb_mpi_call_start_timing(struct vb_mpi_call *call)
{
    if (!call->start)
        call->start = vb_ticks();
}

/* The observer of collectives. Only their bodies know which buffers matter at this rank. */
void vb_mpi_call_note_collective(const struct vb_team *team, const struct vb_coll_call *collective);

/* The rank in the job of a communicator's peer, or a negative number if it has none there. */
VB_INLINE int vb_job_rank_of(const struct vb_comm *comm, int rank)
{
    uint32_t index =
        (unsigned)rank < (unsigned)comm->peers->size ? vb_group_member(comm->peers, rank) : UINT32_MAX;

    return index < vb_runtime.job.size ? (int)index : MPI_PROC_NULL;
}
