/* Requests: the operations that the user holds a handle to. */
#pragma once

#include <mpi.h>

#include "base/counters.h"
#include "base/object.h"
#include "base/settings.h"
#include "core/p2p/transfer.h"
#include "core/progress_thread.h"
#include "core/runtime.h"

struct vb_request;

/* What differs between kinds of request. Every function is optional. */
struct vb_request_type {
    const char *name;
    /* Makes the request persistent. Called with its completion reset. */
    vb_status (*start)(struct vb_request *);
    vb_status (*cancel)(struct vb_request *);
    /* Called each time the user learns that it is done, to fill `status` (never NULL) and give the outcome.
     * Without it both come from the completion. May run the user's code. */
    vb_status (*report)(struct vb_request *, MPI_Status *status);
    /* Releases `state`. Called once, when the request is freed and not under way, and never from inside a
     * transport's poll. May run the user's code. */
    vb_status (*destroy)(struct vb_request *);
    bool
        is_plain; /* after a success the completion is all that `report` would give, and `destroy` succeeds */
    bool sends;   /* a peer depends on it, so the runtime does not stop while it is abandoned */
    bool collective; /* the user may not free it while it is active */
};

enum {
    VB_REQUEST_IN_BACKGROUND = 1, /* it is active, and counts as its worker's background work */
    VB_REQUEST_OBSERVED = 2,      /* vb_request_observer is told of it */
};

/* Whoever runs the operation ends it with vb_complete(&request->completion). `completion.on_done` belongs
 * to whoever holds the request: MPI_Request_free uses it, and so may the library for requests of its own.
 * A request belongs to one worker, whose lock guards it. */
struct vb_request {
    struct vb_object object;
    bool active;     /* started, and the user has not yet learnt of its end */
    uint8_t flags;   /* each of which makes work for vb_request_deactivate, so that one test covers all */
    bool uses_owner; /* it holds a use of `owner`, and not a reference */
    const struct vb_request_type *type;
    struct vb_object *owner; /* whose error handler applies; may be NULL */
    void *state;
    union {
        struct vb_completion completion;
        struct vb_transfer transfer;
    };
};

extern VB_HIDDEN const struct vb_class vb_request_class;

extern VB_HIDDEN struct vb_request_observer {
    void (*starts)(struct vb_request *);      /* before a persistent request is started */
    void (*ends)(struct vb_request *);        /* before any request is deactivated */
    void (*uses_copies)(struct vb_request *); /* its buffers are a binding's copies of the program's */
} vb_request_observer;

VB_INLINE struct vb_worker *vb_request_worker(const struct vb_request *request)
{
    return vb_worker_at(request->object.worker);
}

VB_INLINE struct vb_worker *vb_request_enter(const struct vb_request *request)
{
    return vb_enter_worker(vb_request_worker(request));
}

VB_INLINE struct vb_request *vb_request_allocate(struct vb_worker *worker, const struct vb_request_type *type,
                                                 struct vb_object *owner, bool uses_owner)
{
    struct vb_request *request = vb_object_allocate_from(&worker->requests, &vb_request_class);

    if (vb_unlikely(!request))
        return NULL;
    worker->counters.requests++;
    if (owner)
        (uses_owner ? vb_object_use : vb_object_retain)(owner);
    request->active = !type->start;
    request->flags = 0;
    request->uses_owner = uses_owner;
    request->type = type;
    request->owner = owner;
    request->state = NULL;
    request->completion = (struct vb_completion){.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG};
    return request;
}

/* A request of the default worker, with an empty status. It is active unless its type is persistent. NULL:
 * see vb_object_allocate. */
VB_INLINE struct vb_request *vb_request_new(const struct vb_request_type *type, struct vb_object *owner)
{
    return vb_request_allocate(vb_default_worker(), type, owner, false);
}

/* The same for a communicator's own traffic, on that communicator's worker. */
VB_INLINE struct vb_request *vb_request_new_on(struct vb_worker *worker, const struct vb_request_type *type,
                                               struct vb_object *owner)
{
    return vb_request_allocate(worker, type, owner, true);
}

/* For a request that has just been started. If it is not done, the progress thread advances it whenever the
 * rank computes, until it is deactivated. Without that thread it only takes longer, so a failure is ignored.
 */
static inline void vb_request_continue_in_background(struct vb_request *request)
{
    if (request->completion.done || request->flags & VB_REQUEST_IN_BACKGROUND || !vb_settings.overlap)
        return;
    request->flags |= VB_REQUEST_IN_BACKGROUND;
    vb_background_begin(vb_request_worker(request));
}

void vb_request_deactivate_flagged(struct vb_request *request);

VB_INLINE void vb_request_deactivate(struct vb_request *request)
{
    if (vb_unlikely(request->flags))
        vb_request_deactivate_flagged(request);
    request->active = false;
}

/* Frees a request that is not under way and that the user has no handle to. */
vb_status vb_request_free(struct vb_request *request);

/* The part of that which follows the type's `destroy`. */
VB_INLINE void vb_request_recycle(struct vb_worker *worker, struct vb_request *request)
{
    vb_request_deactivate(request); /* MPI_Comm_disconnect searches the pool for active ones */
    if (request->owner && request->uses_owner)
        vb_object_end_use(request->owner);
    else if (request->owner)
        vb_object_release(request->owner);
    vb_object_recycle(&request->object, &worker->requests);
}

/* Frees such a request once its operation has ended. */
void vb_request_abandon(struct vb_request *request);

/* The private part of an MPI_Status. */
static inline void vb_status_set_bytes(MPI_Status *status, size_t bytes)
{
    status->MPI_internal[0] = (int)(uint32_t)bytes;
    status->MPI_internal[1] = (int)(uint32_t)(bytes >> 32);
}

static inline size_t vb_status_bytes(const MPI_Status *status)
{
    return (size_t)(uint32_t)status->MPI_internal[1] << 32 | (uint32_t)status->MPI_internal[0];
}

static inline void vb_status_set_cancelled(MPI_Status *status, bool cancelled)
{
    status->MPI_internal[2] = cancelled;
}

static inline bool vb_status_is_cancelled(const MPI_Status *status)
{
    return status->MPI_internal[2];
}

/* Leaves MPI_ERROR alone, as the standard asks. `status` may be MPI_STATUS_IGNORE. */
static inline void vb_status_fill(MPI_Status *status, const struct vb_completion *completion)
{
    if (status == MPI_STATUS_IGNORE)
        return;
    status->MPI_SOURCE = completion->source;
    status->MPI_TAG = completion->tag;
    vb_status_set_bytes(status, completion->bytes);
    vb_status_set_cancelled(status, completion->cancelled);
}
