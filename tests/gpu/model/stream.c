/* Streams. Work waits in its stream until a call needs it done, and then only it and what it depends on are
 * done. The legacy default stream and the blocking streams of a context depend on each other's earlier work.
 */
#include "model.h"

/* Those that live or still have work. */
static CUstream streams;
static uint64_t last_serial;

CUstream stream_create(CUcontext context, bool blocking)
{
    for (CUstream *link = &streams; *link;)
        if (!(*link)->head && !handle_lives(*link))
            *link = (*link)->next;
        else
            link = &(*link)->next;
    CUstream stream = handle_create(sizeof *stream, "stream", context);
    stream->blocking = blocking;
    stream->next = streams;
    return streams = stream;
}

static CUstream per_thread_stream(CUcontext context)
{
    for (CUstream stream = streams; stream; stream = stream->next)
        if (stream->handle.context_id == context->id && stream->per_thread &&
            pthread_equal(stream->thread, pthread_self()))
            return stream;
    CUstream stream = stream_create(context, true);
    stream->per_thread = true;
    stream->thread = pthread_self();
    return stream;
}

CUstream stream_named(CUstream name)
{
    if (!name || name == CU_STREAM_LEGACY)
        return current_context()->legacy_stream;
    if (name == CU_STREAM_PER_THREAD)
        return per_thread_stream(current_context());
    handle_check(name, "stream");
    return name;
}

static bool is_legacy(CUstream stream)
{
    return stream == stream->handle.context->legacy_stream;
}

static bool synchronize_implicitly(CUstream one, CUstream other)
{
    return one != other && one->handle.context == other->handle.context && one->blocking && other->blocking &&
           (is_legacy(one) || is_legacy(other));
}

static bool has_work(CUstream stream, uint64_t serial)
{
    return stream->head && stream->head->serial <= serial;
}

static bool run_head(CUstream stream)
{
    struct work *work = stream->head;
    for (CUstream other = streams; other; other = other->next)
        if (synchronize_implicitly(stream, other) && !stream_advance(other, work->serial))
            return false;
    const char *caller = current_call;
    current_call = work->call;
    bool done = work->run(work);
    current_call = caller;
    if (done) {
        stream->head = work->next;
        free(work);
    }
    return done;
}

bool stream_advance(CUstream stream, uint64_t serial)
{
    while (has_work(stream, serial))
        if (!run_head(stream))
            return false;
    return true;
}

uint64_t stream_submit(CUstream stream, struct work *work, bool (*run)(struct work *))
{
    *work = (struct work){.serial = ++last_serial, .call = current_call, .run = run, .stream = stream};
    *(stream->head ? &stream->tail->next : &stream->head) = work;
    stream->tail = work;
    stream->polled = false;
    if (!chance(traits.late))
        stream_advance(stream, last_serial);
    return last_serial;
}

void stream_finish(CUstream stream, uint64_t serial)
{
    double deadline = now() + (double)traits.timeout_ms / 1000;
    while (!stream_advance(stream, serial)) {
        REQUIRE(now() < deadline,
                "deadlock: it has waited %ld ms for work that is behind a cuStreamWaitValue32",
                traits.timeout_ms);
        model_unlock();
        usleep(100);
        model_lock();
    }
}

/* The first query of pending work says "not ready", and so does every second one after it on average. */
CUresult stream_poll(CUstream stream, uint64_t serial, bool *polled)
{
    bool first = !*polled;
    *polled = true;
    if (has_work(stream, serial) && (first || chance(50)))
        return CUDA_ERROR_NOT_READY;
    return stream_advance(stream, serial) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

/* Waiting drops the lock, so the search starts again after each stream. */
void context_finish(CUcontext context)
{
    uint64_t serial = last_serial;
    for (CUstream stream = streams; stream;) {
        if (stream->handle.context != context || !has_work(stream, serial)) {
            stream = stream->next;
            continue;
        }
        stream_finish(stream, serial);
        stream = streams;
    }
}

CUresult model_StreamCreate(CUstream *stream, unsigned flags)
{
    if (!stream || flags & ~CU_STREAM_NON_BLOCKING)
        return CUDA_ERROR_INVALID_VALUE;
    *stream = stream_create(current_context(), !flags);
    count(COUNT_streams, 1);
    return CUDA_SUCCESS;
}

CUresult model_StreamDestroy(CUstream stream)
{
    if (stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD || !handle_check(stream, "stream"))
        return CUDA_ERROR_INVALID_HANDLE;
    stream->handle.destroyed = true;
    count(COUNT_streams, -1);
    return CUDA_SUCCESS;
}

static bool do_nothing(struct work *work)
{
    (void)work;
    return true;
}

/* Asking about the legacy stream asks about the blocking streams too. */
static CUstream stream_to_wait_for(CUstream name)
{
    CUstream stream = stream_named(name);
    uint64_t covered = stream->head ? stream->tail->serial : 0;
    for (CUstream other = streams; other && is_legacy(stream); other = other->next)
        if (synchronize_implicitly(stream, other) && other->head && other->tail->serial > covered) {
            stream_submit(stream, allocate(sizeof(struct work)), do_nothing);
            break;
        }
    return stream;
}

CUresult model_StreamQuery(CUstream name)
{
    CUstream stream = stream_to_wait_for(name);
    return stream_poll(stream, last_serial, &stream->polled);
}

CUresult model_StreamSynchronize(CUstream name)
{
    CUstream stream = stream_to_wait_for(name);
    stream_finish(stream, last_serial);
    return CUDA_SUCCESS;
}

struct value_wait {
    struct work work;
    uint64_t address;
    uint32_t value;
    bool equal;
};

static bool value_has_come(struct work *work)
{
    const struct value_wait *wait = (struct value_wait *)work;
    const struct buffer *buffer = buffer_at(wait->address);
    REQUIRE(buffer, "the word at %#lx was freed while a stream waited for it", wait->address);
    uint32_t value = atomic_load((_Atomic uint32_t *)buffer_bytes(buffer, wait->address));
    return wait->equal ? value == wait->value : (int32_t)(value - wait->value) >= 0;
}

/* With this a test keeps a stream busy for as long as it likes, as a long kernel would. */
CUresult model_StreamWaitValue32(CUstream stream, CUdeviceptr address, uint32_t value, unsigned flags)
{
    if (!buffer_at(address) || address % sizeof value || flags > CU_STREAM_WAIT_VALUE_EQ)
        return CUDA_ERROR_INVALID_VALUE;
    struct value_wait *wait = allocate(sizeof *wait);
    *wait = (struct value_wait){.address = address, .value = value, .equal = flags};
    stream_submit(stream_named(stream), &wait->work, value_has_come);
    return CUDA_SUCCESS;
}
