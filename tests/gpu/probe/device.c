/* What differs from one card and host to the next: the device's attributes, and GPUDirect RDMA. */
#include "probe.h"

#define SAY_ATTRIBUTE(name) say_attribute(#name, CU_DEVICE_ATTRIBUTE_##name)

static int say_attribute(const char *name, int attribute)
{
    int value = 0;
    if (cu.DeviceGetAttribute(&value, attribute, 0) == CUDA_SUCCESS)
        say("%s: %d", name, value);
    else
        say("%s: unknown", name);
    return value;
}

void probe_device(void)
{
    char text[256];
    unsigned domain, bus, slot, function;
    int version;

    MUST(cu.Init(0));
    MUST(cu.DeviceGetName(text, sizeof text, 0));
    MUST(cu.DriverGetVersion(&version));
    say("%s, CUDA %d.%d", text, version / 1000, version % 1000 / 10);
    SAY_ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR);
    SAY_ATTRIBUTE(COMPUTE_CAPABILITY_MINOR);
    SAY_ATTRIBUTE(MAX_PITCH);
    SAY_ATTRIBUTE(PAGEABLE_MEMORY_ACCESS);
    SAY_ATTRIBUTE(CONCURRENT_MANAGED_ACCESS);
    rely(SAY_ATTRIBUTE(UNIFIED_ADDRESSING), "addresses are unified");
    MUST(cu.DeviceGetPCIBusId(text, sizeof text, 0));
    rely(sscanf(text, "%x:%x:%x.%x", &domain, &bus, &slot, &function) == 4, "the PCI id has four numbers");
    report("cuDeviceGetUuid", cu.DeviceGetUuid(&(CUuuid){0}, 0));
}

static CUresult export_dmabuf(CUdeviceptr memory, size_t bytes)
{
    int descriptor;
    CUresult result =
        cu.MemGetHandleForAddressRange(&descriptor, memory, bytes, CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD, 0);
    if (result == CUDA_SUCCESS)
        close(descriptor);
    return result;
}

void probe_rdma(void)
{
    size_t page = getpagesize();

    start_driver();
    SAY_ATTRIBUTE(GPU_DIRECT_RDMA_SUPPORTED);
    SAY_ATTRIBUTE(GPU_DIRECT_RDMA_WRITES_ORDERING);
    if (SAY_ATTRIBUTE(GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS) & 1)
        rely(!cu.FlushGPUDirectRDMAWrites(CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TARGET_CURRENT_CTX,
                                          CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TO_OWNER),
             "the host can flush RDMA writes");
    if (!SAY_ATTRIBUTE(DMA_BUF_SUPPORTED))
        return;
    FOR (kind, KINDS)
        say("a dmabuf of %s memory: %s", kind_names[kind],
            result_name(export_dmabuf(allocate(kind, GRANULE), GRANULE)));
    CUdeviceptr device = allocate(DEVICE, GRANULE);
    report("a dmabuf of an interior page", export_dmabuf(device + page, page));
    report("a dmabuf that starts inside a page", export_dmabuf(device + 256, page));
    report("a dmabuf of the page around 100 bytes", export_dmabuf(allocate(DEVICE, 100) / page * page, page));
}
