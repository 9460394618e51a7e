/* Allocating, registering and freeing the memory that belongs to a context. */
#include "model.h"

#include <sys/mman.h>

enum { SMALL_BYTES = 1 << 20, SMALL_OFFSET = 256 };

/* The driver packs small allocations together, and promises only an alignment of 256 bytes. */
struct buffer *device_buffer_create(struct buffer buffer, size_t bytes)
{
    size_t offset = bytes < SMALL_BYTES ? SMALL_OFFSET : 0;
    if (bytes > (size_t)traits.memory)
        return NULL;
    buffer.backing = backing_create(page_above(offset + bytes), buffer.location);
    return buffer.backing ? buffer_map(buffer, offset, bytes) : NULL;
}

CUresult model_MemAlloc(CUdeviceptr *address, size_t bytes)
{
    CUcontext context = current_context();
    if (!address || !bytes)
        return CUDA_ERROR_INVALID_VALUE;
    const struct buffer *buffer =
        device_buffer_create((struct buffer){DEVICE, .context = context, .location = context->gpu}, bytes);
    if (!buffer)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *address = buffer->start;
    return CUDA_SUCCESS;
}

static CUresult allocate_for_host(enum kind kind, int location, void *address, size_t bytes)
{
    if (!address || !bytes)
        return CUDA_ERROR_INVALID_VALUE;
    struct range *range = range_take(MAX(bytes, page_above(bytes)), getpagesize(), 0);
    if (!range)
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (mmap((void *)range->start, bytes, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_SHARED | MAP_ANONYMOUS, -1,
             0) == MAP_FAILED) {
        range_give_back(range);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    buffer_add((struct buffer){kind, .start = range->start, .end = range->start + bytes, .range = range,
                               .context = current_context(), .location = location});
    memcpy(address, &range->start, sizeof range->start);
    return CUDA_SUCCESS;
}

CUresult model_MemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags)
{
    if (flags != CU_MEM_ATTACH_GLOBAL && flags != CU_MEM_ATTACH_HOST)
        return CUDA_ERROR_INVALID_VALUE;
    return allocate_for_host(MANAGED, current_context()->gpu, address, bytes);
}

CUresult model_MemHostAlloc(void **address, size_t bytes, unsigned flags)
{
    return flags > 7 ? CUDA_ERROR_INVALID_VALUE : allocate_for_host(PINNED, ON_HOST, address, bytes);
}

CUresult model_MemAllocHost(void **address, size_t bytes)
{
    return model_MemHostAlloc(address, bytes, 0);
}

/* Freeing waits for all of the context's work, except for memory from a pool. */
static CUresult free_buffer(uint64_t address, enum kind kind)
{
    struct buffer *buffer = buffer_starting_at(address, kind);
    if (buffer && buffer->context) {
        context_finish(buffer->context);
        buffer = buffer_starting_at(address, kind);
    }
    if (buffer)
        buffer_remove(buffer);
    return buffer || !address ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult model_MemFree(CUdeviceptr address)
{
    const struct buffer *buffer = buffer_at(address);
    return free_buffer(address,
                       buffer && (buffer->kind == MANAGED || buffer->kind == POOL) ? buffer->kind : DEVICE);
}

CUresult model_MemFreeHost(void *address)
{
    return free_buffer((uintptr_t)address, PINNED);
}

CUresult model_MemHostRegister(void *address, size_t bytes, unsigned flags)
{
    uint64_t start = (uintptr_t)address, end = start + bytes;
    bool read_only = flags & CU_MEMHOSTREGISTER_READ_ONLY;
    if (!bytes || flags > 15 || is_driver_address(start))
        return CUDA_ERROR_INVALID_VALUE;
    if (first_buffer_in(start, end))
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    if (madvise((void *)page_below(start), page_above(end) - page_below(start),
                read_only ? MADV_POPULATE_READ : MADV_POPULATE_WRITE) != 0)
        return CUDA_ERROR_INVALID_VALUE;
    buffer_add((struct buffer){REGISTERED, .start = start, .end = end, .context = current_context(),
                               .location = ON_HOST, .read_only = read_only});
    return CUDA_SUCCESS;
}

CUresult model_MemHostUnregister(void *address)
{
    struct buffer *buffer = buffer_starting_at((uintptr_t)address, REGISTERED);
    if (!buffer)
        return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
    buffer_remove(buffer);
    return CUDA_SUCCESS;
}

CUresult model_MemHostGetDevicePointer(CUdeviceptr *on_device, void *address, unsigned flags)
{
    const struct buffer *buffer = buffer_at((uintptr_t)address);
    if (flags || !buffer || buffer->backing)
        return CUDA_ERROR_INVALID_VALUE;
    *on_device = (uintptr_t)address;
    return CUDA_SUCCESS;
}

CUresult model_MemGetInfo(size_t *available, size_t *total)
{
    *total = traits.memory;
    *available = *total - bytes_in_use(current_context()->gpu);
    return CUDA_SUCCESS;
}
