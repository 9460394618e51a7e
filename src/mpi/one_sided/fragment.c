/* Keeps track of the fragments that are in flight to each target. */
#include "mpi/one_sided/fragment.h"

#include <stdlib.h>

#include "base/message.h"
#include "mpi/one_sided/failure.h"

enum { FRAGMENTS_MAX = 256, STAGED_MAX = 4 * VB_MIB };

void vb_win_throttle(struct vb_win *win)
{
    vb_wait_until(vb_for_operations(win->worker),
                  win->fragment_count < FRAGMENTS_MAX && win->staged_bytes < STAGED_MAX);
}

void vb_win_request_count_up(struct vb_request *request)
{
    if (request)
        request->state = (void *)((uintptr_t)request->state + 1);
}

void vb_win_request_count_down(struct vb_request *request, vb_status status)
{
    if (!request)
        return;
    if (status != VB_OK)
        request->completion.error = status;
    request->state = (void *)((uintptr_t)request->state - 1);
    if (!request->state)
        vb_complete(&request->completion);
}

static void on_done(struct vb_completion *completion)
{
    struct vb_win_fragment *fragment = vb_container_of(completion, struct vb_win_fragment, rma.completion);
    struct vb_win *win = fragment->win;
    vb_status status = completion->error;

    if (status != VB_OK)
        fragment->target->error = status;
    else if (fragment->result.type && fragment->staging)
        vb_unpack(&fragment->result, fragment->result_offset, fragment->staging, fragment->rma.length);
    if (fragment->result.type)
        vb_object_release(&fragment->result.type->object);
    if (fragment->staging) {
        win->staged_bytes -= fragment->rma.length;
        free(fragment->staging);
    }
    vb_list_remove(&fragment->target->fragments, &fragment->link);
    vb_list_append(&win->free_fragments, &fragment->link);
    win->fragment_count--;
    vb_win_request_count_down(fragment->request, status);
}

struct vb_win_fragment *vb_win_fragment_new(struct vb_win *win, struct vb_target *target,
                                            struct vb_request *request)
{
    struct vb_win_fragment *fragment = (struct vb_win_fragment *)vb_list_pop(&win->free_fragments);

    if (!fragment)
        fragment = vb_allocate_or_die(sizeof *fragment, "a one-sided operation");
    fragment->win = win;
    fragment->target = target;
    fragment->number = ++win->fragments_issued;
    fragment->request = request;
    fragment->result.type = NULL;
    fragment->read_range = (struct vb_byte_range){0};
    fragment->staging = NULL;
    fragment->rma.completion = (struct vb_completion){.on_done = on_done};
    fragment->rma.scope = &target->scope;
    vb_win_request_count_up(request);
    vb_list_append(&target->fragments, &fragment->link);
    win->fragment_count++;
    return fragment;
}

void vb_win_fragment_set_result(struct vb_win_fragment *fragment, const struct vb_buffer *result,
                                size_t offset)
{
    vb_object_retain(&result->type->object);
    fragment->result = *result;
    fragment->result_offset = offset;
}

void *vb_win_fragment_stage(struct vb_win_fragment *fragment)
{
    fragment->win->staged_bytes += fragment->rma.length;
    return fragment->staging = vb_allocate_or_die(fragment->rma.length, "a one-sided operation");
}

void vb_win_free_fragments(struct vb_win *win)
{
    for (struct vb_link *link; (link = vb_list_pop(&win->free_fragments));)
        free(link);
}

/* A target whose scope is empty may have no peer yet, and must not be connected for this. */
void vb_target_start_flush(struct vb_win *win, struct vb_target *target)
{
    if (!target->scope.last.rdma_writes && !target->scope.last.requests)
        return;
    struct vb_peer *peer = vb_target_peer(win, target);

    while (vb_rma_needs_flush(&target->scope, peer))
        vb_rma_flush(&vb_win_fragment_new(win, target, NULL)->rma, peer);
}

vb_status vb_target_await(struct vb_win *win, const struct vb_target *target, uint64_t number)
{
    vb_wait_until(vb_for_operations(win->worker), vb_target_has_reached(target, number));
    return vb_unlikely(target->error) ? vb_win_fail(win, target->error) : vb_win_check(win);
}
