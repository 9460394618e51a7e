/* Copies and memsets. Even a call without "Async" in its name returns before its bytes have landed wherever
 * the section "API synchronization behavior" of the driver's manual allows that. */
#include "model.h"

struct side {
    uint64_t start, pitch;
    bool pageable, on_device, imported, synchronous;
    bool host_readable;
};

struct copy {
    struct work work;
    struct side to, from;
    size_t width, height;
    uint64_t newest_buffer; /* any buffer with a higher id came after the call */
    bool is_memset;
    unsigned char value;
    char staged[]; /* the source, if the call may return before the copy and the caller reuse it */
};

static bool is_granted(const struct buffer *buffer, int access)
{
    if (buffer->kind != VMM)
        return !buffer->read_only || access == CU_MEM_ACCESS_FLAGS_PROT_READ;
    for (int location = 0; location < LOCATIONS; location++)
        if ((buffer->access[location] & access) == access)
            return true;
    return false;
}

/* False unless the bytes are all pageable, or all within one allocation or adjoining VMM mappings. */
static bool classify(struct side *side, size_t width, size_t height, int access)
{
    uint64_t end = side->start + side->pitch * (height - 1) + width;
    const struct buffer *buffer = buffer_at(side->start);
    side->pageable = side->host_readable = !buffer;
    if (!buffer)
        return side->start && end > side->start && !is_driver_address(side->start);
    side->on_device = buffer->location != ON_HOST;
    side->host_readable = !buffer->backing || !side->on_device;
    side->imported = buffer->backing && buffer->backing->imported;
    side->synchronous = buffer->sync_memops;
    if (end < side->start || !buffers_cover(buffer, end))
        return false;
    for (; buffer; buffer = buffer->end < end ? buffer_at(buffer->end) : NULL)
        if (!is_granted(buffer, access))
            return false;
    return true;
}

/* Where the bytes at an address are now. Shortens `bytes` to what is contiguous there. */
static char *locate(const struct copy *copy, const struct side *side, uint64_t address, size_t *bytes)
{
    if (side->pageable)
        return (char *)address;
    const struct buffer *buffer = buffer_at(address);
    REQUIRE(buffer && buffer->id <= copy->newest_buffer,
            "the memory at %#lx was freed, unmapped, closed or unregistered before the copy had completed",
            address);
    REQUIRE(!buffer_is_stale(buffer), "the IPC mapping at %#lx is stale: its exporter has freed the memory",
            address);
    *bytes = MIN(*bytes, buffer->end - address);
    return buffer_bytes(buffer, address);
}

static bool run_copy(struct work *work)
{
    const struct copy *copy = (struct copy *)work;
    for (size_t row = 0; row < copy->height; row++)
        for (size_t done = 0, bytes; (bytes = copy->width - done); done += bytes) {
            char *to = locate(copy, &copy->to, copy->to.start + row * copy->to.pitch + done, &bytes);
            if (copy->is_memset) {
                memset(to, copy->value, bytes);
                continue;
            }
            const char *from =
                locate(copy, &copy->from, copy->from.start + row * copy->from.pitch + done, &bytes);
            REQUIRE(to + bytes <= from || from + bytes <= to || to == from,
                    "the source and the destination overlap");
            memmove(to, from, bytes);
        }
    return true;
}

static void count_copy(const struct side *to, const struct side *from, int64_t bytes)
{
    static const enum count kinds[2][2] = {{COUNT_bytes_on_host, COUNT_bytes_to_device},
                                           {COUNT_bytes_to_host, COUNT_bytes_on_device}};
    count(COUNT_copies, 1);
    count(kinds[from->on_device][to->on_device], bytes);
    count(COUNT_pageable_bytes, to->pageable || from->pageable ? bytes : 0);
    count(COUNT_ipc_bytes, to->imported || from->imported ? bytes : 0);
}

static bool must_wait(const struct copy *copy, bool asynchronous)
{
    if (asynchronous)
        return !copy->is_memset && !copy->to.on_device && !copy->from.on_device;
    return copy->to.host_readable || (copy->from.host_readable && !copy->from.pageable) ||
           copy->to.synchronous || copy->from.synchronous || current_context()->flags & CU_CTX_SYNC_MEMOPS;
}

static CUresult submit(struct copy wanted, CUstream name, bool asynchronous)
{
    CUstream stream = stream_named(name);
    size_t width = wanted.width, height = wanted.height;
    if (!width || !height)
        return CUDA_SUCCESS;
    if (!classify(&wanted.to, width, height, CU_MEM_ACCESS_FLAGS_PROT_READWRITE) ||
        (wanted.is_memset ? wanted.to.pageable
                          : !classify(&wanted.from, width, height, CU_MEM_ACCESS_FLAGS_PROT_READ)))
        return CUDA_ERROR_INVALID_VALUE;
    if (!wanted.is_memset)
        count_copy(&wanted.to, &wanted.from, (int64_t)(width * height));
    wanted.newest_buffer = last_buffer_id();
    bool waits = must_wait(&wanted, asynchronous), stages = !waits && !asynchronous && wanted.from.pageable;
    struct copy *copy = allocate(sizeof *copy + (stages ? width * height : 0));
    *copy = wanted;
    if (stages) {
        model_StreamSynchronize(name);
        for (size_t row = 0; row < height; row++)
            memcpy(copy->staged + row * width, (char *)wanted.from.start + row * wanted.from.pitch, width);
        copy->from.start = (uintptr_t)copy->staged;
        copy->from.pitch = width;
    }
    uint64_t serial = stream_submit(stream, &copy->work, run_copy);
    if (waits)
        stream_finish(stream, serial);
    return CUDA_SUCCESS;
}

/* Whether memory that the caller declares to be of a CU_MEMORYTYPE can be so. */
static bool has_type(uint64_t address, int type)
{
    const struct buffer *buffer = buffer_at(address);
    if (type == CU_MEMORYTYPE_HOST)
        return !buffer || !buffer->backing || buffer->location == ON_HOST;
    return type == CU_MEMORYTYPE_DEVICE ? buffer != NULL : type == CU_MEMORYTYPE_UNIFIED;
}

static CUresult copy_row(uint64_t to, int to_type, uint64_t from, int from_type, size_t bytes,
                         CUstream stream, bool asynchronous)
{
    if (bytes && (!has_type(to, to_type) || !has_type(from, from_type)))
        return CUDA_ERROR_INVALID_VALUE;
    return submit((struct copy){.to.start = to, .from.start = from, .width = bytes, .height = 1}, stream,
                  asynchronous);
}

#define COPY_FUNCTIONS(name, To, to_type, From, from_type)                                      \
    CUresult model_##name(To to, From from, size_t bytes)                                       \
    {                                                                                           \
        return copy_row((uint64_t)to, to_type, (uint64_t)from, from_type, bytes, NULL, false);  \
    }                                                                                           \
    CUresult model_##name##Async(To to, From from, size_t bytes, CUstream stream)               \
    {                                                                                           \
        return copy_row((uint64_t)to, to_type, (uint64_t)from, from_type, bytes, stream, true); \
    }
COPY_FUNCTIONS(Memcpy, CUdeviceptr, CU_MEMORYTYPE_UNIFIED, CUdeviceptr, CU_MEMORYTYPE_UNIFIED)
COPY_FUNCTIONS(MemcpyHtoD, CUdeviceptr, CU_MEMORYTYPE_DEVICE, const void *, CU_MEMORYTYPE_HOST)
COPY_FUNCTIONS(MemcpyDtoH, void *, CU_MEMORYTYPE_HOST, CUdeviceptr, CU_MEMORYTYPE_DEVICE)
COPY_FUNCTIONS(MemcpyDtoD, CUdeviceptr, CU_MEMORYTYPE_DEVICE, CUdeviceptr, CU_MEMORYTYPE_DEVICE)

static bool fits_pitch(size_t x, size_t pitch, const CUDA_MEMCPY2D *plan)
{
    return pitch <= MAX_PITCH && (x + plan->WidthInBytes <= pitch || (!pitch && plan->Height <= 1));
}

static CUresult copy_rows(const CUDA_MEMCPY2D *plan, CUstream stream, bool asynchronous)
{
    uint64_t to = plan->dstMemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)plan->dstHost : plan->dstDevice;
    uint64_t from = plan->srcMemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)plan->srcHost : plan->srcDevice;
    to += plan->dstY * plan->dstPitch + plan->dstXInBytes;
    from += plan->srcY * plan->srcPitch + plan->srcXInBytes;
    if (!has_type(to, plan->dstMemoryType) || !fits_pitch(plan->dstXInBytes, plan->dstPitch, plan) ||
        !has_type(from, plan->srcMemoryType) || !fits_pitch(plan->srcXInBytes, plan->srcPitch, plan))
        return CUDA_ERROR_INVALID_VALUE;
    return submit((struct copy){.to = {.start = to, .pitch = plan->dstPitch},
                                .from = {.start = from, .pitch = plan->srcPitch},
                                .width = plan->WidthInBytes,
                                .height = plan->Height},
                  stream, asynchronous);
}

CUresult model_Memcpy2D(const CUDA_MEMCPY2D *plan)
{
    return copy_rows(plan, NULL, false);
}

CUresult model_Memcpy2DAsync(const CUDA_MEMCPY2D *plan, CUstream stream)
{
    return copy_rows(plan, stream, true);
}

static struct copy memset_of(uint64_t start, unsigned char value, size_t bytes)
{
    return (struct copy){.to.start = start, .width = bytes, .height = 1, .is_memset = true, .value = value};
}

CUresult model_MemsetD8(CUdeviceptr start, unsigned char value, size_t bytes)
{
    return submit(memset_of(start, value, bytes), NULL, false);
}

CUresult model_MemsetD8Async(CUdeviceptr start, unsigned char value, size_t bytes, CUstream stream)
{
    return submit(memset_of(start, value, bytes), stream, true);
}
