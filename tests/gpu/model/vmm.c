/* Virtual memory management: reserved ranges, physical allocations, and mappings of those into these. Each
 * mapping is a buffer of its own, and none belongs to a context. */
#include "model.h"

#include <fcntl.h>
#include <sys/mman.h>

/* It is destroyed when it has neither references nor mappings. */
struct allocation {
    struct handle handle;
    struct backing *backing;
    int references, mappings;
};

static struct allocation *allocation_named(CUmemGenericAllocationHandle handle)
{
    struct allocation *allocation = (void *)handle;
    return handle_check(allocation, "allocation") ? allocation : NULL;
}

static CUresult create_allocation(CUmemGenericAllocationHandle *handle, struct backing *backing)
{
    struct allocation *allocation = handle_create(sizeof *allocation, "allocation", NULL);
    allocation->backing = backing;
    allocation->references = 1;
    *handle = (uintptr_t)allocation;
    return CUDA_SUCCESS;
}

static void destroy_if_unused(struct allocation *allocation)
{
    allocation->handle.destroyed = !allocation->references && !allocation->mappings;
    if (allocation->handle.destroyed)
        backing_release(allocation->backing);
}

CUresult check_properties(int type, int handle_types, const CUmemLocation *location)
{
    if (type != CU_MEM_ALLOCATION_TYPE_PINNED ||
        (location->type == CU_MEM_LOCATION_TYPE_HOST && handle_types))
        return CUDA_ERROR_INVALID_VALUE;
    if (location_index(location) < 0)
        return location->type == CU_MEM_LOCATION_TYPE_DEVICE ? CUDA_ERROR_INVALID_DEVICE
                                                             : CUDA_ERROR_INVALID_VALUE;
    return handle_types & ~CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
}

CUresult model_MemGetAllocationGranularity(size_t *bytes, const CUmemAllocationProp *properties, int option)
{
    *bytes = GRANULARITY;
    if (option < 0 || option > 1)
        return CUDA_ERROR_INVALID_VALUE;
    return check_properties(properties->type, properties->requestedHandleTypes, &properties->location);
}

CUresult model_MemAddressReserve(CUdeviceptr *address, size_t bytes, size_t alignment, CUdeviceptr hint,
                                 unsigned long long flags)
{
    if (!bytes || (bytes | hint) % getpagesize() || !powerof2(alignment) || flags)
        return CUDA_ERROR_INVALID_VALUE;
    struct range *range = range_take(bytes, MAX(alignment, GRANULARITY), hint);
    if (!range)
        return CUDA_ERROR_OUT_OF_MEMORY;
    range->reservation = true;
    *address = range->start;
    return CUDA_SUCCESS;
}

CUresult model_MemAddressFree(CUdeviceptr address, size_t bytes)
{
    struct range *range = range_at(address);
    if (!range || !range->reservation || range->start != address || range->end != address + bytes ||
        first_buffer_in(range->start, range->end))
        return CUDA_ERROR_INVALID_VALUE;
    range_give_back(range);
    return CUDA_SUCCESS;
}

CUresult model_MemCreate(CUmemGenericAllocationHandle *handle, size_t bytes,
                         const CUmemAllocationProp *properties, unsigned long long flags)
{
    if (!bytes || bytes % GRANULARITY || flags)
        return CUDA_ERROR_INVALID_VALUE;
    CUresult result =
        check_properties(properties->type, properties->requestedHandleTypes, &properties->location);
    if (result)
        return result;
    struct backing *backing = backing_create(bytes, location_index(&properties->location));
    if (!backing)
        return CUDA_ERROR_OUT_OF_MEMORY;
    backing->header->properties = *properties;
    return create_allocation(handle, backing);
}

CUresult model_MemRelease(CUmemGenericAllocationHandle handle)
{
    struct allocation *allocation = allocation_named(handle);
    if (!allocation)
        return CUDA_ERROR_INVALID_VALUE;
    REQUIRE(allocation->references > 0, "the handle has been released more often than it was obtained");
    allocation->references--;
    destroy_if_unused(allocation);
    return CUDA_SUCCESS;
}

CUresult model_MemMap(CUdeviceptr address, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle,
                      unsigned long long flags)
{
    struct allocation *allocation = allocation_named(handle);
    struct range *range = range_at(address);
    if (!allocation || !range || !range->reservation || !bytes || bytes > range->end - address || flags ||
        (address | bytes) % GRANULARITY || first_buffer_in(address, address + bytes))
        return CUDA_ERROR_INVALID_VALUE;
    struct backing *backing = allocation->backing;
    if (offset || bytes != backing->header->bytes)
        return CUDA_ERROR_NOT_SUPPORTED;
    backing_map(backing, address, bytes);
    backing->users++;
    allocation->mappings++;
    buffer_add((struct buffer){VMM, .start = address, .end = address + bytes, .range = range,
                               .backing = backing, .location = backing->header->location,
                               .allocation = handle});
    return CUDA_SUCCESS;
}

/* The first of the mappings that make up exactly these addresses, or NULL. */
static struct buffer *whole_mappings(uint64_t start, size_t bytes)
{
    struct buffer *first = buffer_starting_at(start, VMM);
    uint64_t end = start + bytes;
    return end > start && buffers_cover(first, end) && buffer_at(end - 1)->end == end ? first : NULL;
}

/* It does not wait for work that uses the memory. */
CUresult model_MemUnmap(CUdeviceptr address, size_t bytes)
{
    if (!whole_mappings(address, bytes))
        return CUDA_ERROR_INVALID_VALUE;
    for (struct buffer *buffer; (buffer = first_buffer_in(address, address + bytes));) {
        struct allocation *allocation = allocation_named(buffer->allocation);
        buffer_remove(buffer);
        allocation->mappings--;
        destroy_if_unused(allocation);
    }
    return CUDA_SUCCESS;
}

CUresult grant_access(int access[LOCATIONS], int owner, const CUmemAccessDesc *list, size_t length)
{
    for (const CUmemAccessDesc *entry = list; entry < list + length; entry++) {
        int location = location_index(&entry->location);
        if (location < 0 || (location == ON_HOST && owner != ON_HOST))
            return CUDA_ERROR_INVALID_VALUE;
        if (!can_access(location, owner))
            return CUDA_ERROR_INVALID_DEVICE;
        access[location] = entry->flags;
    }
    return CUDA_SUCCESS;
}

/* Memory on the host faults for the CPU too, until the host is given access. */
CUresult model_MemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc *list, size_t length)
{
    struct buffer *buffer = whole_mappings(address, bytes);
    CUresult result = buffer ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    for (; !result && buffer && buffer->start < address + bytes; buffer = buffer_at(buffer->end)) {
        result = grant_access(buffer->access, buffer->location, list, length);
        mprotect((void *)buffer->start, buffer->end - buffer->start, protection_for(buffer->access[ON_HOST]));
    }
    return result;
}

CUresult model_MemGetAccess(unsigned long long *flags, const CUmemLocation *location, CUdeviceptr address)
{
    const struct buffer *buffer = buffer_at(address);
    if (!buffer || buffer->kind != VMM || location_index(location) < 0)
        return CUDA_ERROR_INVALID_VALUE;
    *flags = buffer->access[location_index(location)];
    return CUDA_SUCCESS;
}

CUresult model_MemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *address)
{
    const struct buffer *buffer = buffer_at((uintptr_t)address);
    if (!buffer || buffer->kind != VMM)
        return CUDA_ERROR_INVALID_VALUE;
    *handle = buffer->allocation;
    allocation_named(*handle)->references++;
    return CUDA_SUCCESS;
}

CUresult model_MemGetAllocationPropertiesFromHandle(CUmemAllocationProp *properties,
                                                    CUmemGenericAllocationHandle handle)
{
    const struct allocation *allocation = allocation_named(handle);
    if (!allocation)
        return CUDA_ERROR_INVALID_VALUE;
    const struct backing_header *header = allocation->backing->header;
    *properties = header->properties;
    if (header->location != ON_HOST)
        properties->location.id = device_of(header->location);
    return CUDA_SUCCESS;
}

CUresult model_MemExportToShareableHandle(void *descriptor, CUmemGenericAllocationHandle handle, int type,
                                          unsigned long long flags)
{
    const struct allocation *allocation = allocation_named(handle);
    if (!allocation || flags || !type || type != allocation->backing->header->properties.requestedHandleTypes)
        return CUDA_ERROR_INVALID_VALUE;
    *(int *)descriptor = fcntl(allocation->backing->descriptor, F_DUPFD_CLOEXEC, 0);
    return *(int *)descriptor < 0 ? CUDA_ERROR_OPERATING_SYSTEM : CUDA_SUCCESS;
}

CUresult model_MemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *descriptor, int type)
{
    if (type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR || !traits.ipc)
        return CUDA_ERROR_NOT_SUPPORTED;
    struct backing *backing = backing_import(fcntl((int)(intptr_t)descriptor, F_DUPFD_CLOEXEC, 0));
    if (!backing)
        return CUDA_ERROR_INVALID_VALUE;
    if (backing->header->location == ON_HOST || device_of(backing->header->location) >= 0)
        return create_allocation(handle, backing);
    backing_release(backing);
    return CUDA_ERROR_NOT_SUPPORTED;
}
