/* Allocates each kind of memory, and puts into words what the driver says of a pointer. */
#include "probe.h"

#include <sys/mman.h>

const char *const kind_names[KINDS] = {"pageable", "device", "pinned", "registered",
                                       "managed",  "pool",   "VMM",    "host VMM"};

CUresult map_granule(CUdeviceptr address, enum kind kind)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location.type = kind == VMM ? CU_MEM_LOCATION_TYPE_DEVICE
                                                                   : CU_MEM_LOCATION_TYPE_HOST_NUMA};
    CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handle;
    CUresult result = cu.MemCreate(&handle, GRANULE, &properties, 0);
    if (result)
        return result;
    MUST(cu.MemMap(address, GRANULE, 0, handle, 0));
    MUST(cu.MemRelease(handle));
    return cu.MemSetAccess(address, GRANULE, &access, 1);
}

static CUresult try_to_allocate(enum kind kind, size_t bytes, CUdeviceptr *memory)
{
    void *host = NULL;
    CUresult result;
    switch (kind) {
    case PAGEABLE:
    case REGISTERED:
        host = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        *memory = (uintptr_t)host;
        return kind == PAGEABLE
                   ? CUDA_SUCCESS
                   : cu.MemHostRegister(host, bytes,
                                        CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
    case DEVICE:
        return cu.MemAlloc(memory, bytes);
    case PINNED:
        result = cu.MemAllocHost(&host, bytes);
        *memory = (uintptr_t)host;
        return result;
    case MANAGED:
        return cu.MemAllocManaged(memory, bytes, CU_MEM_ATTACH_GLOBAL);
    case POOL:
        return cu.MemAllocAsync(memory, bytes, NULL) ?: cu.StreamSynchronize(NULL);
    default:
        result = cu.MemAddressReserve(memory, bytes, 0, 0, 0);
        for (size_t offset = 0; !result && offset < bytes; offset += GRANULE)
            result = map_granule(*memory + offset, kind);
        return result;
    }
}

CUdeviceptr allocate(enum kind kind, size_t bytes)
{
    CUdeviceptr memory = 0;
    CUresult result = try_to_allocate(kind, bytes, &memory);
    if (kind < MANAGED)
        must(kind_names[kind], result);
    if (result)
        say("there is no %s memory: %s", kind_names[kind], result_name(result));
    return result ? 0 : memory;
}

void fill(CUdeviceptr memory, char value, size_t bytes)
{
    void *source = memset((void *)allocate(PAGEABLE, bytes), value, bytes);
    MUST(cu.Memcpy(memory, (uintptr_t)source, bytes));
    MUST(cu.StreamSynchronize(NULL));
    munmap(source, bytes);
}

int byte_at(CUdeviceptr memory)
{
    char value = 0;
    MUST(cu.Memcpy((uintptr_t)&value, memory, 1));
    return value;
}

CUresult query(CUdeviceptr pointer, struct attributes *it)
{
    int names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                   CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                   CU_POINTER_ATTRIBUTE_CONTEXT,
                   CU_POINTER_ATTRIBUTE_BUFFER_ID,
                   CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                   CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *places[] = {&it->type,    &it->is_managed, &it->allows_ipc, &it->device,
                      &it->context, &it->id,         &it->start,      &it->size};
    *it = (struct attributes){0};
    return cu.PointerGetAttributes(LENGTH(names), names, places, pointer);
}

struct attributes attributes_of(CUdeviceptr pointer)
{
    struct attributes attributes;
    MUST(query(pointer, &attributes));
    return attributes;
}

void describe(const char *what, CUdeviceptr pointer)
{
    struct attributes it = attributes_of(pointer);
    say("%s: type %u, managed %u, IPC %u, device %d, context %s, id %s, byte %llu of %zu", what, it.type,
        it.is_managed, it.allows_ipc, it.device,
        !it.context             ? "none"
        : it.context == primary ? "primary"
                                : "other",
        yes_no(it.id), it.start ? pointer - it.start : 0, it.size);
}
