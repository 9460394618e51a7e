/* The stream-ordered allocator. Its memory belongs to a pool and to no context. */
#include "model.h"

enum { MAGIC = 0x706f6f6c };

struct pool_free {
    struct work work;
    uint64_t address, id;
};

static CUmemoryPool default_pools[MAX_GPUS];

static CUmemoryPool pool_of(struct pool_identity identity)
{
    CUmemoryPool pool = handle_create(sizeof *pool, "pool", NULL);
    pool->identity = identity;
    pool->access[identity.location] = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    return pool;
}

static CUmemoryPool new_pool(int location, int handle_types)
{
    static uint32_t last_id;
    return pool_of((struct pool_identity){MAGIC, (uint64_t)getpid() << 32 | ++last_id, traits.node, location,
                                          handle_types});
}

static CUmemoryPool default_pool(int gpu)
{
    if (!default_pools[gpu])
        default_pools[gpu] = new_pool(gpu, CU_MEM_HANDLE_TYPE_NONE);
    return default_pools[gpu];
}

CUresult model_DeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device)
{
    if (!is_device(device))
        return CUDA_ERROR_INVALID_DEVICE;
    *pool = default_pool(gpu_of(device));
    return CUDA_SUCCESS;
}

CUresult model_MemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties)
{
    CUresult result = check_properties(properties->allocType, properties->handleTypes, &properties->location);
    if (result)
        return result;
    if (properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        return CUDA_ERROR_NOT_SUPPORTED;
    *pool = new_pool(location_index(&properties->location), properties->handleTypes);
    return CUDA_SUCCESS;
}

/* Its allocations stay until they are freed. */
CUresult model_MemPoolDestroy(CUmemoryPool pool)
{
    if (!handle_check(pool, "pool") || pool == default_pools[pool->identity.location])
        return CUDA_ERROR_INVALID_VALUE;
    pool->handle.destroyed = true;
    return CUDA_SUCCESS;
}

CUresult model_MemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc *list, size_t length)
{
    if (!handle_check(pool, "pool"))
        return CUDA_ERROR_INVALID_VALUE;
    return grant_access(pool->access, pool->identity.location, list, length);
}

CUresult model_MemPoolGetAccess(int *flags, CUmemoryPool pool, CUmemLocation *location)
{
    if (!handle_check(pool, "pool") || location_index(location) < 0)
        return CUDA_ERROR_INVALID_VALUE;
    *flags = pool->access[location_index(location)];
    return CUDA_SUCCESS;
}

static bool run_free(struct work *work)
{
    const struct pool_free *pending = (struct pool_free *)work;
    struct buffer *buffer = buffer_at(pending->address);
    REQUIRE(buffer && buffer->id == pending->id, "the memory at %#lx was freed twice", pending->address);
    buffer_remove(buffer);
    return true;
}

/* The stream first catches up with its last free, so that the address is used again at once. */
CUresult model_MemAllocFromPoolAsync(CUdeviceptr *address, size_t bytes, CUmemoryPool pool, CUstream name)
{
    CUstream stream = stream_named(name);
    if (!address || !bytes || !handle_check(pool, "pool") || pool->imported)
        return CUDA_ERROR_INVALID_VALUE;
    stream_advance(stream, stream->last_free);
    const struct buffer *buffer =
        device_buffer_create((struct buffer){POOL, .location = pool->identity.location, .pool = pool}, bytes);
    if (!buffer)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *address = buffer->start;
    return CUDA_SUCCESS;
}

CUresult model_MemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream stream)
{
    return model_MemAllocFromPoolAsync(address, bytes,
                                       default_pool(stream_named(stream)->handle.context->gpu), stream);
}

CUresult model_MemFreeAsync(CUdeviceptr address, CUstream name)
{
    CUstream stream = stream_named(name);
    const struct buffer *buffer = buffer_at(address);
    if (!buffer || buffer->start != address || (buffer->kind != POOL && buffer->kind != DEVICE))
        return CUDA_ERROR_INVALID_VALUE;
    struct pool_free *pending = allocate(sizeof *pending);
    *pending = (struct pool_free){.address = address, .id = buffer->id};
    stream->last_free = stream_submit(stream, &pending->work, run_free);
    return CUDA_SUCCESS;
}

CUresult model_MemPoolExportToShareableHandle(void *descriptor, CUmemoryPool pool, int type,
                                              unsigned long long flags)
{
    if (!handle_check(pool, "pool") || flags || !type || type != pool->identity.handle_types)
        return CUDA_ERROR_INVALID_VALUE;
    *(int *)descriptor = memfd_holding("gpu-pool", &pool->identity, sizeof pool->identity);
    return CUDA_SUCCESS;
}

CUresult model_MemPoolImportFromShareableHandle(CUmemoryPool *pool, void *descriptor, int type,
                                                unsigned long long flags)
{
    struct pool_identity identity;
    if (type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR || flags ||
        pread((int)(intptr_t)descriptor, &identity, sizeof identity, 0) != sizeof identity ||
        identity.magic != MAGIC || identity.node != traits.node)
        return CUDA_ERROR_INVALID_VALUE;
    if (!traits.ipc || device_of(identity.location) < 0)
        return CUDA_ERROR_NOT_SUPPORTED;
    *pool = pool_of(identity);
    (*pool)->imported = true;
    return CUDA_SUCCESS;
}

CUresult model_MemPoolExportPointer(CUmemPoolPtrExportData *data, CUdeviceptr address)
{
    const struct buffer *buffer = buffer_starting_at(address, POOL);
    if (!buffer || !buffer->pool->identity.handle_types || buffer->pool->imported)
        return CUDA_ERROR_INVALID_VALUE;
    buffer_export(buffer, buffer->pool->identity.id, data->reserved);
    return CUDA_SUCCESS;
}

CUresult model_MemPoolImportPointer(CUdeviceptr *address, CUmemoryPool pool, CUmemPoolPtrExportData *data)
{
    struct exported_buffer exported;
    memcpy(&exported, data->reserved, sizeof exported);
    bool matches = handle_check(pool, "pool") && pool->imported && exported.pool == pool->identity.id;
    struct backing *backing = matches ? backing_of_export(&exported) : NULL;
    if (!backing)
        return CUDA_ERROR_INVALID_VALUE;
    const struct buffer *buffer =
        buffer_map((struct buffer){POOL, .backing = backing, .pool = pool},
                   exported.start - page_below(exported.start), exported.end - exported.start);
    if (!buffer)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *address = buffer->start;
    return CUDA_SUCCESS;
}
