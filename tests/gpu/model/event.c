/* Events: each names a place in a stream. */
#include "model.h"

struct CUevent_st {
    struct handle handle;
    unsigned flags;
    CUstream stream; /* NULL before the first cuEventRecord */
    uint64_t serial;
    bool polled;
    double time;
};

struct event_record {
    struct work work;
    CUevent event;
};

struct event_wait {
    struct work work;
    CUstream stream;
    uint64_t serial;
};

CUresult model_EventCreate(CUevent *event, unsigned flags)
{
    if (!event || flags > 7 || (flags & CU_EVENT_INTERPROCESS && !(flags & CU_EVENT_DISABLE_TIMING)))
        return CUDA_ERROR_INVALID_VALUE;
    *event = handle_create(sizeof **event, "event", current_context());
    (*event)->flags = flags;
    count(COUNT_events, 1);
    return CUDA_SUCCESS;
}

CUresult model_EventDestroy(CUevent event)
{
    if (!handle_check(event, "event"))
        return CUDA_ERROR_INVALID_HANDLE;
    event->handle.destroyed = true;
    count(COUNT_events, -1);
    return CUDA_SUCCESS;
}

static bool note_time(struct work *work)
{
    ((struct event_record *)work)->event->time = now();
    return true;
}

CUresult model_EventRecord(CUevent event, CUstream name)
{
    CUstream stream = stream_named(name);
    if (!handle_check(event, "event") || event->handle.context != stream->handle.context)
        return CUDA_ERROR_INVALID_HANDLE;
    struct event_record *record = allocate(sizeof *record);
    record->event = event;
    event->stream = stream;
    event->polled = false;
    event->serial = stream_submit(stream, &record->work, note_time);
    return CUDA_SUCCESS;
}

CUresult model_EventQuery(CUevent event)
{
    if (!handle_check(event, "event"))
        return CUDA_ERROR_INVALID_HANDLE;
    return event->stream ? stream_poll(event->stream, event->serial, &event->polled) : CUDA_SUCCESS;
}

CUresult model_EventSynchronize(CUevent event)
{
    if (!handle_check(event, "event"))
        return CUDA_ERROR_INVALID_HANDLE;
    if (event->stream)
        stream_finish(event->stream, event->serial);
    return CUDA_SUCCESS;
}

static bool has_time(CUevent event)
{
    return handle_check(event, "event") && event->stream && !(event->flags & CU_EVENT_DISABLE_TIMING);
}

CUresult model_EventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    if (!has_time(start) || !has_time(end))
        return CUDA_ERROR_INVALID_HANDLE;
    if (model_EventQuery(start) || model_EventQuery(end))
        return CUDA_ERROR_NOT_READY;
    *milliseconds = (float)((end->time - start->time) * 1000);
    return CUDA_SUCCESS;
}

static bool event_has_come(struct work *work)
{
    const struct event_wait *wait = (struct event_wait *)work;
    return stream_advance(wait->stream, wait->serial);
}

CUresult model_StreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    if (!handle_check(event, "event"))
        return CUDA_ERROR_INVALID_HANDLE;
    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    if (!event->stream)
        return CUDA_SUCCESS;
    struct event_wait *wait = allocate(sizeof *wait);
    *wait = (struct event_wait){.stream = event->stream, .serial = event->serial};
    stream_submit(stream_named(stream), &wait->work, event_has_come);
    return CUDA_SUCCESS;
}

/* As the device's attribute says, events cannot be shared. Open MPI needs the symbol in order to load. */
CUresult model_IpcGetEventHandle(CUipcEventHandle *handle, CUevent event)
{
    (void)handle;
    return handle_check(event, "event") ? CUDA_ERROR_NOT_SUPPORTED : CUDA_ERROR_INVALID_HANDLE;
}
