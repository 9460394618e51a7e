/* Makes the records of operations, and tells the tools when each starts and ends. */
#include "mpi/instrument/operation.h"

#include <stdlib.h>

#include "base/message.h"
#include "core/p2p/sweep.h"
#include "mpi/instrument/annotation.h"
#include "mpi/instrument/check/check.h"
#include "mpi/instrument/memory_checkers.h"
#include "mpi/instrument/profile/count.h"
#include "mpi/instrument/region.h"
#include "mpi/instrument/trace/trace.h"
#include "op/operator.h"

/* By the index of a request's handle, since a request has no room for a pointer. Only the pages that are used
 * take memory. */
static struct vb_user_operation **of_requests;

static struct vb_user_operation **slot_of(const struct vb_request *request)
{
    return &of_requests[request->object.handle & VB_HANDLE_INDEX_MASK];
}

static struct vb_user_operation *operation_new(const struct vb_mpi_call *call, int buffers)
{
    struct vb_user_operation *operation = vb_allocate_or_die(
        sizeof *operation + (size_t)buffers * sizeof(struct vb_buffer), "an operation's record");

    operation->site = call->site;
    operation->traits = call->traits;
    operation->comm = call->comm;
    operation->dest = call->dest;
    operation->tag = call->traits & VB_CALL_SENDS ? call->tag : 0;
    operation->bytes = call->bytes;
    return operation;
}

/* All inputs must be added before any output. */
static void add_buffer(struct vb_user_operation *operation, struct vb_buffer buffer, int *count)
{
    if (!buffer.type)
        return;
    if (!(operation->traits & VB_CALL_LOCKLESS))
        vb_object_retain(&buffer.type->object);
    operation->buffers[operation->input_count + operation->output_count] = buffer;
    ++*count;
}

static void operation_free(struct vb_user_operation *operation)
{
    for (int i = 0; i < operation->input_count + operation->output_count; i++)
        if (!(operation->traits & VB_CALL_LOCKLESS))
            vb_object_release(&operation->buffers[i].type->object);
    free(operation);
}

static void annotate_send(struct vb_user_operation *operation)
{
    bool traces = vb_tools & VB_TOOL_TRACE && vb_trace_is_recording();
    int rank = vb_job_rank_of(operation->comm, operation->dest);

    if (rank < 0 || !(traces || vb_tools & VB_TOOL_CHECK))
        return;
    struct vb_annotation annotation = {.id = vb_annotation_next_id()};

    if (vb_tools & VB_TOOL_CHECK)
        vb_check_describe_send(operation, &annotation);
    if ((annotation.is_traced = traces))
        vb_trace_message_leaves(annotation.id);
    vb_annotation_send(operation->comm, operation->dest, operation->tag, &annotation);
}

static void start(struct vb_user_operation *operation)
{
    operation->is_active = true;
    if (vb_tools & VB_TOOL_MEMORY && !operation->uses_copies)
        vb_memory_operation_starts(operation);
    if (vb_tools & VB_TOOL_CHECK && !operation->uses_copies)
        vb_check_buffers_start(operation);
    if (operation->traits & VB_CALL_SENDS && operation->input_count)
        annotate_send(operation);
    if (operation->traits & VB_CALL_RECEIVES && operation->comm && vb_tools & (VB_TOOL_CHECK | VB_TOOL_TRACE))
        vb_progress_make_due(operation->comm->worker); /* the short path would not match its annotation */
}

static void take_annotation(const struct vb_user_operation *operation, const MPI_Status *status)
{
    struct vb_annotation annotation;

    if (!vb_annotation_take(vb_operation_outputs(operation), status, &annotation))
        return;
    if (vb_tools & VB_TOOL_CHECK)
        vb_check_received(operation, &annotation, vb_status_bytes(status));
    if (vb_tools & VB_TOOL_TRACE && annotation.is_traced)
        vb_trace_message_arrives(annotation.id);
}

/* `status` is NULL if the operation has failed, or the program will never learn how it ends. */
static void end(struct vb_user_operation *operation, const MPI_Status *status)
{
    bool has_succeeded = status && !vb_status_is_cancelled(status);
    bool receives = operation->traits & VB_CALL_RECEIVES && operation->output_count;

    if (!operation->is_active)
        return;
    operation->is_active = false;
    if (vb_tools & VB_TOOL_MEMORY && !operation->uses_copies && has_succeeded)
        vb_memory_operation_ends(operation, receives ? vb_status_bytes(status) : SIZE_MAX);
    if (receives && has_succeeded && vb_tools & (VB_TOOL_CHECK | VB_TOOL_TRACE))
        take_annotation(operation, status);
    if (receives && !status && vb_tools & (VB_TOOL_CHECK | VB_TOOL_TRACE) && vb_check_follows_failure())
        vb_annotation_forget(vb_operation_outputs(operation));
    vb_check_operation_ends(operation, has_succeeded,
                            receives && has_succeeded ? vb_status_bytes(status) : 0);
}

/* A truncated receive has still written its buffer, and matched a message. */
static bool has_moved_data(vb_status outcome, const struct vb_user_operation *operation)
{
    return outcome == VB_OK || (outcome == MPI_ERR_TRUNCATE && operation->traits & VB_CALL_RECEIVES);
}

/* A receive that a death has interrupted is still active. */
static bool is_done(const struct vb_request *request)
{
    return request->completion.done && !vb_is_interrupted(&request->completion);
}

static void end_with_request(struct vb_user_operation *operation, struct vb_request *request)
{
    MPI_Status status = {0};
    vb_status outcome = request->completion.error;

    if (!operation->is_active)
        return;
    vb_status_fill(&status, &request->completion);
    if (operation->traits & VB_CALL_SENDS && operation->traits & VB_CALL_RECEIVES && request->completion.done)
        outcome = request->type->report(request, &status); /* its completion is not the receive's */
    end(operation, request->completion.done && has_moved_data(outcome, operation) ? &status : NULL);
}

static void detach(struct vb_request *request)
{
    request->flags &= ~VB_REQUEST_OBSERVED;
    operation_free(*slot_of(request));
    *slot_of(request) = NULL;
}

static void count_start(const struct vb_user_operation *operation)
{
    size_t bytes = operation->input_count ? vb_buffer_size(operation->buffers) : 0;

    if (operation->traits & VB_CALL_COLLECTIVE)
        vb_profile_count_size(VB_SIZES_COLLECTIVE, bytes = operation->bytes);
    else if (operation->input_count)
        vb_profile_count_message(VB_SIZES_POINT_TO_POINT, vb_job_rank_of(operation->comm, operation->dest),
                                 bytes);
    vb_caller.current->bytes += bytes;
}

static void on_request_start(struct vb_request *request)
{
    if (vb_tools & VB_TOOLS_THAT_TIME && vb_is_recording)
        count_start(*slot_of(request));
    start(*slot_of(request));
}

static void on_request_end(struct vb_request *request)
{
    end_with_request(*slot_of(request), request);
    if (!request->type->start || request->object.handle & VB_HANDLE_WITHDRAWN)
        detach(request);
}

/* For buffers that the tools must stop looking at. Whatever the operation receives counts as written now. */
static void let_buffers_go(struct vb_user_operation *operation)
{
    if (vb_tools & VB_TOOL_MEMORY && operation->is_active && !operation->uses_copies)
        vb_memory_define_outputs(operation);
    vb_check_buffers_forget(operation);
    operation->uses_copies = true;
}

static void on_request_using_copies(struct vb_request *request)
{
    let_buffers_go(*slot_of(request));
}

void vb_operations_observe_requests(void)
{
    of_requests = vb_allocate_or_die((VB_HANDLE_INDEX_MASK + 1) * sizeof(void *), "the records of requests");
    vb_request_observer =
        (struct vb_request_observer){on_request_start, on_request_end, on_request_using_copies};
}

/* A freed request ends inside a poll, where no tool may run, so the tools let it go beforehand. */
static void abandon(struct vb_request *request)
{
    vb_request_enter(request);
    if (!(request->flags & VB_REQUEST_OBSERVED) ||
        (request->type->collective && request->active && !request->completion.done))
        return;
    if (vb_tools & (VB_TOOL_CHECK | VB_TOOL_TRACE) && (*slot_of(request))->traits & VB_CALL_RECEIVES &&
        request->type->cancel && request->active && !is_done(request))
        vb_annotation_discard(&request->transfer);
    let_buffers_go(*slot_of(request));
    end_with_request(*slot_of(request), request);
    detach(request);
}

static void begin(struct vb_mpi_call *call, struct vb_user_operation *operation)
{
    call->operation = operation;
    if (!(call->traits & VB_CALL_PERSISTENT))
        start(operation);
}

void vb_operation_begin(struct vb_mpi_call *call)
{
    bool has_dest = call->traits & (VB_CALL_SENDS | VB_CALL_ONE_SIDED), is_mrecv = !call->comm;
    bool reads = !(has_dest && call->dest == MPI_PROC_NULL), writes = true;

    if (call->site->function == VB_MPI_REQUEST_FREE)
        abandon(call->requests[0]);
    if (call->site->function == VB_MPI_CANCEL && vb_request_enter(call->requests[0]) &&
        call->requests[0]->flags & VB_REQUEST_OBSERVED)
        vb_check_operation_cancelled(*slot_of(call->requests[0]));
    if (!call->input.type && !call->output.type)
        return;
    if (call->traits & VB_CALL_ONE_SIDED) {
        writes = reads;
        reads &= call->op != vb_op_predefined(MPI_NO_OP);
    } else if (call->traits & VB_CALL_RECEIVES) {
        writes = is_mrecv || call->source != MPI_PROC_NULL;
    }
    if (!vb_held_lock() && !(call->traits & VB_CALL_LOCKLESS))
        vb_enter_worker(vb_default_worker()); /* to take references */
    struct vb_user_operation *operation = operation_new(call, 2);

    if (reads)
        add_buffer(operation, call->input, &operation->input_count);
    if (writes)
        add_buffer(operation, call->output, &operation->output_count);
    begin(call, operation);
}

/* `ranks` are a neighbourhood collective's, of which some may be MPI_PROC_NULL. */
static void add_blocks(struct vb_user_operation *operation, const struct vb_buffer *blocks, int block_count,
                       const int *ranks, int *count)
{
    for (int i = 0; i < block_count; i++)
        if (vb_buffer_size(&blocks[i]) && (!ranks || ranks[i] != MPI_PROC_NULL))
            add_buffer(operation, blocks[i], count);
}

void vb_operation_begin_collective(struct vb_mpi_call *call, const struct vb_team *team,
                                   const struct vb_coll_call *collective)
{
    const struct vb_coll_arguments *arguments = &collective->arguments;
    const struct vb_coll_blocks *blocks =
        collective->blocks && collective->blocks->buffers ? collective->blocks : NULL;
    struct vb_user_operation *it = operation_new(call, 2 + (blocks ? blocks->sent + blocks->received : 0));
    bool is_bcast_root =
        arguments->collective == VB_BCAST && arguments->root == (team->remote ? MPI_ROOT : team->group->rank);
    bool scatters = arguments->collective == VB_SCATTER || arguments->collective == VB_SCATTERV;

    if (!arguments->in_place || scatters) { /* or else the input is part of the output */
        add_blocks(it, is_bcast_root ? &collective->output : &collective->input, 1, NULL, &it->input_count);
        if (blocks)
            add_blocks(it, blocks->buffers, blocks->sent, blocks->destinations, &it->input_count);
    }
    add_blocks(it, &collective->output, !is_bcast_root, NULL, &it->output_count);
    if (blocks)
        add_blocks(it, blocks->buffers + blocks->sent, blocks->received, blocks->sources, &it->output_count);
    begin(call, it);
}

/* These tell the program that a request is done, and leave it active. */
static bool reports_without_ending(enum vb_function function)
{
    return function == VB_MPI_REQUEST_GET_STATUS || function == VB_MPI_REQUEST_GET_STATUS_ANY ||
           function == VB_MPI_REQUEST_GET_STATUS_ALL || function == VB_MPI_REQUEST_GET_STATUS_SOME;
}

static void end_those_done(const struct vb_mpi_call *call)
{
    for (int i = 0; i < call->request_count; i++) {
        struct vb_request *request = call->requests[i];

        if (request && vb_request_enter(request) && request->flags & VB_REQUEST_OBSERVED && is_done(request))
            end_with_request(*slot_of(request), request);
    }
}

void vb_operation_end_call(struct vb_mpi_call *call, vb_status outcome)
{
    struct vb_user_operation *operation = call->operation;
    struct vb_request *request = call->made_request && outcome == VB_OK ? *call->made_request : NULL;

    if (reports_without_ending(call->site->function))
        end_those_done(call);
    if (!operation)
        return;
    if (vb_tools & VB_TOOL_CHECK && call->traits & VB_CALL_ONE_SIDED && outcome == VB_OK)
        vb_check_one_sided(call, request);
    if (request) {
        *slot_of(request) = operation;
        request->flags |= VB_REQUEST_OBSERVED;
        return;
    }
    end(operation, !has_moved_data(outcome, operation) ? NULL
                   : call->status                      ? call->status
                                                       : &(MPI_Status){0});
    operation_free(operation);
}
