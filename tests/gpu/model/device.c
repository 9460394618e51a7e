/* The node's GPUs, which of them the process sees, and their attributes. */
#include "model.h"

#include <stdio.h>

struct pci_id {
    unsigned domain, bus, slot;
};

static int visible[MAX_GPUS], visible_count;

static CUuuid uuid_of(int gpu)
{
    CUuuid uuid;
    uint32_t word = traits.node + gpu;
    for (size_t i = 0; i < sizeof uuid.bytes; i++) {
        word = word * 2654435761U + 1;
        uuid.bytes[i] = (char)(word >> 24);
    }
    return uuid;
}

static bool uuid_starts_with(int gpu, const char *prefix, size_t length)
{
    CUuuid uuid = uuid_of(gpu);
    char text[48], *end = stpcpy(text, "GPU");
    for (int i = 0; i < 16; i++)
        end += sprintf(end, "%s%02x", i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "",
                       (unsigned char)uuid.bytes[i]);
    return length > strlen("GPU-") && strncmp(text, prefix, length) == 0;
}

/* An entry of CUDA_VISIBLE_DEVICES is an index, or as much of a UUID as makes it unique. */
static int gpu_named(const char *name, size_t length)
{
    char *end;
    long index = strtol(name, &end, 10);
    if (length && end == name + length)
        return index >= 0 && index < traits.gpus ? (int)index : -1;
    int found = -1, matches = 0;
    for (int gpu = 0; gpu < traits.gpus; gpu++)
        if (uuid_starts_with(gpu, name, length)) {
            found = gpu;
            matches++;
        }
    return matches == 1 ? found : -1;
}

/* The list ends at its first invalid entry. */
CUresult devices_find(void)
{
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    visible_count = 0;
    for (int gpu = 0; !list && gpu < traits.gpus; gpu++)
        visible[visible_count++] = gpu;
    for (const char *entry = list; entry && *entry; entry += *entry == ',') {
        size_t length = strcspn(entry, ",");
        int gpu = gpu_named(entry, length);
        if (gpu < 0)
            break;
        if (device_of(gpu) >= 0)
            return CUDA_ERROR_INVALID_DEVICE;
        visible[visible_count++] = gpu;
        entry += length;
    }
    return visible_count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

bool is_device(CUdevice device)
{
    return device >= 0 && device < visible_count;
}

int gpu_of(CUdevice device)
{
    return visible[device];
}

CUdevice device_of(int gpu)
{
    for (CUdevice device = 0; device < visible_count; device++)
        if (visible[device] == gpu)
            return device;
    return -1;
}

int location_index(const CUmemLocation *location)
{
    if (location->type == CU_MEM_LOCATION_TYPE_HOST || location->type == CU_MEM_LOCATION_TYPE_HOST_NUMA)
        return ON_HOST;
    return location->type == CU_MEM_LOCATION_TYPE_DEVICE && is_device(location->id) ? gpu_of(location->id)
                                                                                    : -1;
}

bool can_access(int gpu, int owner)
{
    return gpu == owner || owner == ON_HOST || (gpu != ON_HOST && traits.peer_access);
}

static struct pci_id pci_id_of(int gpu)
{
    struct pci_id id = {0, 0x1b + 0x20 * gpu, 0};
    const char *entry = traits.pci_ids;
    for (int i = 0; entry && i < gpu; i++)
        entry = strchr(entry, ',') ? strchr(entry, ',') + 1 : "";
    REQUIRE(!entry || sscanf(entry, "%x:%x:%x", &id.domain, &id.bus, &id.slot) == 3,
            "GPU_MODEL_PCI_IDS has no id such as 0000:1b:00.0 for GPU %d", gpu);
    return id;
}

static CUresult check_query(const void *answer, CUdevice device)
{
    return !answer ? CUDA_ERROR_INVALID_VALUE : is_device(device) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult model_DeviceGet(CUdevice *device, int ordinal)
{
    CUresult result = check_query(device, ordinal);
    if (!result)
        *device = ordinal;
    return result;
}

CUresult model_DeviceGetCount(int *devices)
{
    CUresult result = check_query(devices, 0);
    if (!result)
        *devices = visible_count;
    return result;
}

CUresult model_DeviceGetName(char *name, int room, CUdevice device)
{
    CUresult result = check_query(name, device);
    if (!result)
        snprintf(name, MAX(room, 0), "Model GPU");
    return result;
}

CUresult model_DeviceGetUuid(CUuuid *uuid, CUdevice device)
{
    CUresult result = check_query(uuid, device);
    if (!result)
        *uuid = uuid_of(gpu_of(device));
    return result;
}

/* In capitals, unlike the names in sysfs. */
CUresult model_DeviceGetPCIBusId(char *text, int room, CUdevice device)
{
    CUresult result = check_query(text, device);
    if (result)
        return result;
    struct pci_id id = pci_id_of(gpu_of(device));
    snprintf(text, MAX(room, 0), "%04X:%02X:%02X.0", id.domain, id.bus, id.slot);
    return CUDA_SUCCESS;
}

CUresult model_DeviceTotalMem(size_t *bytes, CUdevice device)
{
    CUresult result = check_query(bytes, device);
    if (!result)
        *bytes = traits.memory;
    return result;
}

CUresult model_DeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer)
{
    CUresult result = check_query(can, is_device(peer) ? device : peer);
    if (!result)
        *can = device != peer && traits.peer_access;
    return result;
}

static long attribute_of(int attribute, int gpu)
{
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_INTEGRATED:
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_FABRIC_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_IPC_EVENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID:
        return 0;
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM:
    case CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HOST_NUMA_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES:
    case CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS:
        return 1;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
        return 2048;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
        return INT32_MAX;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
        return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
        return MAX_PITCH;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return 4;
    case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT:
        return 2;
    case CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID:
        return pci_id_of(gpu).domain;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID:
        return pci_id_of(gpu).bus;
    case CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID:
        return pci_id_of(gpu).slot;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return traits.compute_capability / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return traits.compute_capability % 10;
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
        return traits.pageable_access;
    case CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WRITES_ORDERING:
        return traits.writes_ordering;
    case CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED:
        return traits.dmabuf;
    default:
        return -1;
    }
}

/* An attribute that the model lacks is refused as by a driver that is too old for it. */
CUresult model_DeviceGetAttribute(int *value, int attribute, CUdevice device)
{
    CUresult result = check_query(value, device);
    if (result)
        return result;
    long answer = attribute_of(attribute, gpu_of(device));
    if (answer < 0)
        return CUDA_ERROR_INVALID_VALUE;
    *value = (int)answer;
    return CUDA_SUCCESS;
}
