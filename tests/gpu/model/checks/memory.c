/* The kinds of memory, and what the driver says about their addresses. */
#include "fixture.h"

#include <sys/resource.h>

static char pageable[3 * PAGE];

FAULTS(the_cpu_cannot_load_device_memory, "")
{
    (void)*(volatile char *)on_device(BYTES, 1);
}

WORKS(each_kind_has_its_attributes, "")
{
    CUdeviceptr managed, pooled, registered = (uintptr_t)pageable + PAGE;
    OK(cuMemAllocManaged(&managed, BYTES, CU_MEM_ATTACH_GLOBAL));
    OK(cuMemAllocAsync(&pooled, BYTES, stream));
    OK(cuMemHostRegister((void *)registered, PAGE, 0));
    struct {
        CUdeviceptr address;
        uint64_t type, has_context, is_managed, ipc, readable;
    } kinds[] = {
        {(uintptr_t)pageable, 0, 0, 0, 0, 1},
        {on_device(BYTES, 0), CU_MEMORYTYPE_DEVICE, 1, 0, 1, 0},
        {managed, CU_MEMORYTYPE_DEVICE, 1, 1, 0, 1},
        {pooled, CU_MEMORYTYPE_DEVICE, 0, 0, 0, 0},
        {(uintptr_t)pinned(BYTES, 0), CU_MEMORYTYPE_HOST, 1, 0, 0, 1},
        {registered, CU_MEMORYTYPE_HOST, 1, 0, 0, 1},
        {in_two_mappings(shareable_on(CU_MEM_LOCATION_TYPE_DEVICE)), CU_MEMORYTYPE_DEVICE, 0, 0, 0, 0},
        {in_two_mappings(shareable_on(CU_MEM_LOCATION_TYPE_HOST_NUMA)), CU_MEMORYTYPE_HOST, 0, 0, 0, 0},
    };
    FOR (i, (int)(sizeof kinds / sizeof *kinds)) {
        CUdeviceptr inside = kinds[i].address + 10;
        CUipcMemHandle handle;
        CHECK(attribute(inside, CU_POINTER_ATTRIBUTE_MEMORY_TYPE) == kinds[i].type);
        CHECK(attribute(inside, CU_POINTER_ATTRIBUTE_CONTEXT) == kinds[i].has_context * (uintptr_t)context);
        CHECK(attribute(inside, CU_POINTER_ATTRIBUTE_IS_MANAGED) == kinds[i].is_managed);
        CHECK(attribute(inside, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE) == kinds[i].ipc);
        CHECK(attribute(inside, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) == (i ? kinds[i].address : 0));
        CHECK(cuIpcGetMemHandle(&handle, inside) == (kinds[i].ipc ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE));
        CHECK(cpu_can_read(inside) == kinds[i].readable);
    }
    FAILS(cuPointerGetAttribute(&managed, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (uintptr_t)pageable),
          INVALID_VALUE);
}

WORKS(a_freed_address_comes_back_with_a_new_id, "")
{
    CUdeviceptr lower = on_device(BYTES, 0), address = on_device(BYTES, 1), again;
    uint64_t id = attribute(address, CU_POINTER_ATTRIBUTE_BUFFER_ID);
    OK(cuMemFree(lower));
    OK(cuMemFree(address));
    FAILS(cuMemFree(address), INVALID_VALUE);
    use_device(1);
    OK(cuMemAlloc(&again, 2 * BYTES));
    CHECK(again == address && attribute(again, CU_POINTER_ATTRIBUTE_BUFFER_ID) > id && peek(again) != 1);
    CHECK(attribute(again, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) == 1 && again % PAGE == 256);
}

WORKS(a_pool_reuses_an_address_in_stream_order, "")
{
    CUdeviceptr address, again;
    OK(cuMemAllocAsync(&address, BYTES, stream));
    OK(cuMemsetD8Async(address, 1, BYTES, stream));
    OK(cuMemFreeAsync(address, stream));
    CHECK(!cuMemAllocAsync(&again, BYTES, stream) && again == address);
}

MISUSE(pool_memory_freed_twice, "", "was freed twice")
{
    CUdeviceptr address;
    OK(cuMemAllocAsync(&address, BYTES, stream));
    FOR (i, 2)
        OK(cuMemFreeAsync(address, stream));
    cuStreamSynchronize(stream);
}

WORKS(device_memory_runs_out, "MEMORY=0x300000")
{
    CUdeviceptr address = on_device(GRANULE, 0), more;
    size_t available, total;
    CHECK(!cuMemGetInfo(&available, &total) && available == 1 << 20);
    FAILS(cuMemAlloc(&more, GRANULE), OUT_OF_MEMORY);
    FAILS(cuMemAlloc(&more, SIZE_MAX), OUT_OF_MEMORY);
    OK(cuMemFree(address));
    OK(cuMemAlloc(&more, GRANULE));
}

WORKS(registered_ranges_may_not_overlap, "")
{
    OK(cuMemHostRegister(pageable + 100, PAGE, 0));
    FAILS(cuMemHostRegister(pageable, 101, 0), HOST_MEMORY_ALREADY_REGISTERED);
    FAILS(cuMemcpyHtoD(on_device(2 * PAGE, 0), pageable + 100, PAGE + 1), INVALID_VALUE);
    FAILS(cuMemHostUnregister(pageable), HOST_MEMORY_NOT_REGISTERED);
    CHECK(gpu_model_count("pinned_bytes") == PAGE);
    OK(cuMemHostUnregister(pageable + 100));
    CHECK(gpu_model_count("pinned_bytes") == 0);
}

WORKS(one_range_spans_several_allocations, "")
{
    CUdeviceptr address = in_two_mappings(shareable_on(CU_MEM_LOCATION_TYPE_DEVICE)),
                second = address + GRANULE, start;
    size_t bytes;
    CHECK(attribute(second, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) == address);
    CHECK(attribute(second, CU_POINTER_ATTRIBUTE_RANGE_SIZE) == 4 * GRANULE);
    CHECK(attribute(second, CU_POINTER_ATTRIBUTE_BUFFER_ID) !=
          attribute(address, CU_POINTER_ATTRIBUTE_BUFFER_ID));
    CHECK(!cuMemGetAddressRange(&start, &bytes, second + 1) && start == second && bytes == GRANULE);
    fill(second - 2, 7, 4);
    CHECK(peek(second - 2) == 7 && peek(second + 1) == 7 && peek(second + 2) != 7);
    FAILS(cuMemsetD8(second, 0, GRANULE + 1), INVALID_VALUE);
    FAILS(cuPointerSetAttribute(&(int){1}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address), NOT_SUPPORTED);
    FAILS(cuMemUnmap(address, PAGE), INVALID_VALUE);
    FAILS(cuMemAddressFree(address, 4 * GRANULE), INVALID_VALUE);
    OK(cuMemUnmap(address, 2 * GRANULE));
    OK(cuMemAddressFree(address, 4 * GRANULE));
    CHECK(gpu_model_count("device_bytes") == 0);
}

WORKS(a_mapping_needs_access_granted, "")
{
    CUdeviceptr address = in_two_mappings(shareable_on(CU_MEM_LOCATION_TYPE_HOST_NUMA));
    CUmemGenericAllocationHandle handle;
    fill(address, 5, 1);
    OK(cuMemRetainAllocationHandle(&handle, (void *)(address + 1)));
    address += 3 * GRANULE;
    OK(cuMemMap(address, GRANULE, 0, handle, 0));
    FAILS(cuMemcpyDtoH(pageable, address, 1), INVALID_VALUE);
    grant(address, GRANULE, CU_MEM_LOCATION_TYPE_HOST_NUMA);
    CHECK(*(char *)address == 5);
}

MISUSE(allocation_released_twice, "", "released more often")
{
    CUmemGenericAllocationHandle handle;
    OK(cuMemRetainAllocationHandle(&handle,
                                   (void *)in_two_mappings(shareable_on(CU_MEM_LOCATION_TYPE_DEVICE))));
    FOR (i, 2)
        cuMemRelease(handle);
}

WORKS(more_allocations_than_descriptors, "")
{
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, limit.rlim_max}) == 0);
    FOR (i, 100)
        CHECK(peek(on_device(1, i)) == i);
}
