/* Frees requests, at once or when their operation ends. */
#include "core/request.h"

#include "core/p2p/sweep.h"

const struct vb_class vb_request_class = {VB_KIND_REQUEST, "request", sizeof(struct vb_request), NULL};

struct vb_request_observer vb_request_observer;

void vb_request_deactivate_flagged(struct vb_request *request)
{
    if (request->flags & VB_REQUEST_IN_BACKGROUND)
        vb_background_end(vb_request_worker(request));
    request->flags &= ~VB_REQUEST_IN_BACKGROUND;
    if (request->flags & VB_REQUEST_OBSERVED)
        vb_request_observer.ends(request);
}

vb_status vb_request_free(struct vb_request *request)
{
    vb_status status = request->type->destroy ? request->type->destroy(request) : VB_OK;

    vb_request_recycle(vb_request_worker(request), request);
    return status;
}

static bool free_ended(struct vb_task *task)
{
    struct vb_worker *worker = vb_container_of(task, struct vb_worker, free_requests);

    for (struct vb_link *link; (link = vb_list_pop(&worker->ended_requests));)
        vb_request_free(vb_container_of(link, struct vb_request, transfer.entry.link));
    return true;
}

/* This runs inside a poll, where a destructor may not, so a task frees the request. */
static void on_abandoned_done(struct vb_completion *completion)
{
    struct vb_request *request = vb_container_of(completion, struct vb_request, completion);
    struct vb_worker *worker = vb_request_worker(request);

    worker->abandoned_sends -= request->type->sends;
    vb_request_deactivate(request);
    vb_list_append(&worker->ended_requests, &request->transfer.entry.link);
    worker->free_requests.run = free_ended;
    vb_task_schedule(worker, &worker->free_requests);
}

void vb_request_abandon(struct vb_request *request)
{
    vb_resume_if_interrupted(&request->completion);
    if (!request->active || request->completion.done) {
        vb_request_free(request);
        return;
    }
    vb_request_worker(request)->abandoned_sends += request->type->sends;
    request->completion.on_done = on_abandoned_done;
}
