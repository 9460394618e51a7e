/* What a thread without a context can do, and what a reset of the primary context ends. */
#include "probe.h"

#include <pthread.h>

static CUdeviceptr device, pinned;
static CUstream stream;

static CUcontext current_context(void)
{
    CUcontext context;
    MUST(cu.CtxGetCurrent(&context));
    return context;
}

static void *run_other_thread(void *unused)
{
    CUcontext popped;

    rely(attributes_of(device).context == primary, "a new thread can ask about a pointer");
    rely(!current_context(), "it has no context");
    report("with no context, cuIpcGetMemHandle", cu.IpcGetMemHandle(&(CUipcMemHandle){0}, device));
    report("with no context, cuMemcpyAsync on a stream", cu.MemcpyAsync(pinned, device, 1, stream));
    report("with no context, cuStreamSynchronize", cu.StreamSynchronize(stream));
    MUST(cu.CtxPushCurrent(primary));
    rely(!cu.MemcpyAsync(pinned + 1, device, 1, stream) && !cu.StreamSynchronize(stream) &&
             ((char *)pinned)[1] == 5,
         "after a push it can use another thread's stream");
    MUST(cu.CtxPopCurrent(&popped));
    rely(popped == primary && !current_context(), "a pop leaves it as it was");
    return unused;
}

void probe_contexts(void)
{
    pthread_t thread;
    CUcontext again;
    struct attributes after;

    start_driver();
    fill(device = allocate(DEVICE, PAGE), 5, PAGE);
    pinned = allocate(PINNED, PAGE);
    stream = new_stream();
    pthread_create(&thread, NULL, run_other_thread, NULL);
    pthread_join(thread, NULL);

    unsigned long long id = attributes_of(device).id;
    MUST(cu.DevicePrimaryCtxReset(0));
    rely(query(device, &after) || !after.type, "after a reset, a query does not find the context's memory");
    report("then cuMemAlloc", cu.MemAlloc(&device, PAGE));
    MUST(cu.DevicePrimaryCtxRetain(&again, 0));
    MUST(cu.CtxSetCurrent(again));
    say("retained again, it has the same handle: %s", yes_no(again == primary));
    rely(attributes_of(allocate(DEVICE, PAGE)).id != id, "ids do not start again");
}
