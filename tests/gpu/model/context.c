/* Contexts, and each thread's stack of them. A primary context keeps its handle through a reset, but gets a
 * new id. */
#include "model.h"

enum { MAX_DEPTH = 64 };

static CUcontext contexts, primaries[MAX_GPUS];
static uint64_t last_id;
static _Thread_local CUcontext stack[MAX_DEPTH];
static _Thread_local int depth;

CUcontext current_context(void)
{
    return depth ? stack[depth - 1] : NULL;
}

CUresult check_context(void)
{
    return !depth                  ? CUDA_ERROR_INVALID_CONTEXT
           : current_context()->id ? CUDA_SUCCESS
                                   : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

static bool is_context(CUcontext context)
{
    for (CUcontext known = contexts; known; known = known->next)
        if (known == context)
            return known->id || known->primary;
    return false;
}

static CUcontext new_context(int gpu, bool primary)
{
    CUcontext context = allocate(sizeof *context);
    *context = (struct CUctx_st){.next = contexts, .gpu = gpu, .primary = primary};
    return contexts = context;
}

static void activate(CUcontext context)
{
    context->id = ++last_id;
    context->legacy_stream = stream_create(context, true);
    count(COUNT_contexts, 1);
}

static void deactivate(CUcontext context)
{
    if (!context || !context->id)
        return;
    context_finish(context);
    for (int i = buffer_count - 1; i >= 0; i--)
        if (buffers[i]->context == context)
            buffer_remove(buffers[i]);
    for (struct peer_access *peer; (peer = context->peers); free(peer))
        context->peers = peer->next;
    context->id = context->flags = 0;
    count(COUNT_contexts, -1);
}

CUresult model_DevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    if (!is_device(device))
        return CUDA_ERROR_INVALID_DEVICE;
    if (!primaries[device])
        primaries[device] = new_context(gpu_of(device), true);
    *context = primaries[device];
    if (!(*context)->id)
        activate(*context);
    (*context)->retained++;
    return CUDA_SUCCESS;
}

CUresult model_DevicePrimaryCtxRelease(CUdevice device)
{
    if (!is_device(device))
        return CUDA_ERROR_INVALID_DEVICE;
    if (!primaries[device] || !primaries[device]->retained)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (--primaries[device]->retained == 0)
        deactivate(primaries[device]);
    return CUDA_SUCCESS;
}

CUresult model_DevicePrimaryCtxReset(CUdevice device)
{
    if (!is_device(device))
        return CUDA_ERROR_INVALID_DEVICE;
    deactivate(primaries[device]);
    return CUDA_SUCCESS;
}

CUresult model_DevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    if (!is_device(device))
        return CUDA_ERROR_INVALID_DEVICE;
    if (!flags || !active)
        return CUDA_ERROR_INVALID_VALUE;
    *flags = primaries[device] ? primaries[device]->flags : 0;
    *active = primaries[device] && primaries[device]->id;
    return CUDA_SUCCESS;
}

CUresult model_CtxCreate(CUcontext *context, unsigned flags, CUdevice device)
{
    if (!is_device(device))
        return CUDA_ERROR_INVALID_DEVICE;
    *context = new_context(gpu_of(device), false);
    activate(*context);
    (*context)->flags = flags;
    return model_CtxPushCurrent(*context);
}

CUresult model_CtxDestroy(CUcontext context)
{
    if (!is_context(context) || context->primary)
        return CUDA_ERROR_INVALID_CONTEXT;
    deactivate(context);
    depth -= current_context() == context;
    return CUDA_SUCCESS;
}

CUresult model_CtxGetCurrent(CUcontext *context)
{
    *context = current_context();
    return CUDA_SUCCESS;
}

CUresult model_CtxSetCurrent(CUcontext context)
{
    if (context && !is_context(context))
        return CUDA_ERROR_INVALID_CONTEXT;
    depth -= depth > 0;
    return context ? model_CtxPushCurrent(context) : CUDA_SUCCESS;
}

CUresult model_CtxPushCurrent(CUcontext context)
{
    if (!is_context(context))
        return context ? CUDA_ERROR_INVALID_CONTEXT : CUDA_ERROR_INVALID_VALUE;
    REQUIRE(depth < MAX_DEPTH, "this thread has pushed %d contexts and not popped them", depth);
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult model_CtxPopCurrent(CUcontext *context)
{
    if (!depth)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (context)
        *context = current_context();
    depth--;
    return CUDA_SUCCESS;
}

CUresult model_CtxGetId(CUcontext context, unsigned long long *id)
{
    context = context ? context : current_context();
    if (!context)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (!context->id)
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    *id = context->id;
    return CUDA_SUCCESS;
}

CUresult model_CtxGetDevice(CUdevice *device)
{
    *device = device_of(current_context()->gpu);
    return CUDA_SUCCESS;
}

CUresult model_CtxGetFlags(unsigned *flags)
{
    *flags = current_context()->flags;
    return CUDA_SUCCESS;
}

/* As when the attribute is set on one buffer, what is pending completes first. */
CUresult model_CtxSetFlags(unsigned flags)
{
    if (flags & ~current_context()->flags & CU_CTX_SYNC_MEMOPS)
        context_finish(current_context());
    current_context()->flags = flags;
    return CUDA_SUCCESS;
}

CUresult model_CtxSynchronize(void)
{
    context_finish(current_context());
    return CUDA_SUCCESS;
}

bool has_peer_access(CUcontext context, CUcontext owner)
{
    for (const struct peer_access *peer = context->peers; peer; peer = peer->next)
        if (peer->context_id == owner->id)
            return true;
    return false;
}

CUresult model_CtxEnablePeerAccess(CUcontext owner, unsigned flags)
{
    CUcontext context = current_context();
    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    if (!is_context(owner) || !owner->id || owner == context)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (owner->gpu == context->gpu || !traits.peer_access)
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    if (has_peer_access(context, owner))
        return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    struct peer_access *peer = allocate(sizeof *peer);
    *peer = (struct peer_access){context->peers, owner->id};
    context->peers = peer;
    return CUDA_SUCCESS;
}
