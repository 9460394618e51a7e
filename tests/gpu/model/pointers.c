/* What the driver says about an address. */
#include "model.h"

/* The size of the answer, or 0 if there is no such attribute. A boolean takes an int. */
static size_t size_of(int attribute)
{
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CU_POINTER_ATTRIBUTE_MAPPED:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
        return sizeof(int);
    case CU_POINTER_ATTRIBUTE_CONTEXT:
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
        return sizeof(uint64_t);
    default:
        return 0;
    }
}

static CUdevice ordinal_of(const struct buffer *buffer)
{
    CUdevice device = device_of(buffer->location);
    return device >= 0 ? device : buffer->context ? device_of(buffer->context->gpu) : 0;
}

bool is_rdma_capable(const struct buffer *buffer)
{
    if (buffer->kind == VMM)
        return buffer->backing->header->properties.allocFlags.gpuDirectRDMACapable;
    return buffer->kind == DEVICE;
}

static uint64_t value_of(int attribute, const struct buffer *buffer, uint64_t address)
{
    bool vmm = buffer->kind == VMM;
    int access = check_context() ? 0 : buffer_access(buffer, current_context());
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        return (uintptr_t)buffer->context;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return buffer->location == ON_HOST ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return access ? address : 0;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        return !buffer->backing || buffer->access[ON_HOST] ? address : 0;
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
        return buffer->sync_memops;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        return buffer->id;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        return buffer->kind == MANAGED;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return ordinal_of(buffer);
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
        return buffer->kind == DEVICE;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return vmm ? buffer->range->start : buffer->start;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        return vmm ? buffer->range->end - buffer->range->start : buffer->end - buffer->start;
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
        return vmm            ? buffer->backing->header->properties.requestedHandleTypes
               : buffer->pool ? buffer->pool->identity.handle_types
                              : 0;
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
        return is_rdma_capable(buffer);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
        return access;
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
        return (uintptr_t)buffer->pool;
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
        return page_above(buffer->end) - page_below(buffer->start);
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
        return page_below(buffer->start);
    default:
        return attribute == CU_POINTER_ATTRIBUTE_MAPPED;
    }
}

static void answer(void *data, int attribute, uint64_t value)
{
    int narrow = (int)value;
    memcpy(data, size_of(attribute) == sizeof narrow ? (void *)&narrow : &value, size_of(attribute));
}

CUresult model_PointerGetAttributes(unsigned length, int *attributes, void **data, CUdeviceptr address)
{
    const struct buffer *buffer = buffer_at(address);
    if (!length || !attributes || !data)
        return CUDA_ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < length; i++) {
        if (!size_of(attributes[i]) || !data[i])
            return CUDA_ERROR_INVALID_VALUE;
        answer(data[i], attributes[i], buffer ? value_of(attributes[i], buffer, address) : 0);
    }
    return CUDA_SUCCESS;
}

CUresult model_PointerGetAttribute(void *data, int attribute, CUdeviceptr address)
{
    const struct buffer *buffer = buffer_at(address);
    if (!buffer || !data || !size_of(attribute))
        return CUDA_ERROR_INVALID_VALUE;
    if (attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER && check_context())
        return check_context();
    uint64_t value = value_of(attribute, buffer, address);
    if (!value &&
        (attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER || attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER))
        return CUDA_ERROR_INVALID_VALUE;
    answer(data, attribute, value);
    return CUDA_SUCCESS;
}

/* Turning SYNC_MEMOPS on waits for the context's work, and so deadlocks if that work waits for the caller. */
CUresult model_PointerSetAttribute(const void *value, int attribute, CUdeviceptr address)
{
    struct buffer *buffer = buffer_at(address);
    if (!buffer || !value || attribute != CU_POINTER_ATTRIBUTE_SYNC_MEMOPS)
        return CUDA_ERROR_INVALID_VALUE;
    if (buffer->kind == VMM)
        return CUDA_ERROR_NOT_SUPPORTED;
    bool was_on = buffer->sync_memops;
    buffer->sync_memops = *(const unsigned *)value;
    if (buffer->sync_memops && !was_on)
        context_finish(buffer->context ? buffer->context : current_context());
    return CUDA_SUCCESS;
}

CUresult model_MemGetAddressRange(CUdeviceptr *start, size_t *bytes, CUdeviceptr address)
{
    const struct buffer *buffer = buffer_at(address);
    if (!buffer)
        return CUDA_ERROR_NOT_FOUND;
    if (start)
        *start = buffer->start;
    if (bytes)
        *bytes = buffer->end - buffer->start;
    return CUDA_SUCCESS;
}
