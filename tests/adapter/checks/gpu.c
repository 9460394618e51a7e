/* MRs in the memory of the GPU model. */
#include "../../gpu/model/driver_api.h"
#include "fixture.h"

enum { GRANULE = 2 << 20 };

static CUdeviceptr on_gpu(size_t bytes)
{
    CUcontext primary;
    CUdeviceptr address;
    CHECK(!cuInit(0) && !cuDevicePrimaryCtxRetain(&primary, 0) && !cuCtxSetCurrent(primary));
    CHECK(!cuMemAlloc(&address, bytes) && !cuMemsetD8(address, 0, bytes) && !cuCtxSynchronize());
    return address;
}

static char byte_at(CUdeviceptr address)
{
    char byte;
    CHECK(!cuMemcpyDtoH(&byte, address, 1));
    return byte;
}

static int exported(CUdeviceptr address, size_t bytes)
{
    int descriptor;
    CHECK(
        !cuMemGetHandleForAddressRange(&descriptor, address, bytes, CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD, 0));
    return descriptor;
}

static void use_dmabuf(struct end *end, CUdeviceptr address, size_t bytes, uint64_t iova)
{
    int descriptor = exported(address, bytes);
    CHECK((end->mr = ibv_reg_dmabuf_mr(pd, 0, bytes, iova, descriptor, ALL_ACCESS)));
    close(descriptor);
    end->buffer = (char *)iova;
    if (end == &near) {
        list[0] = (struct ibv_sge){iova, 64, end->mr->lkey};
    } else {
        request.wr.rdma.remote_addr = iova;
        request.wr.rdma.rkey = end->mr->rkey;
    }
}

static CUdeviceptr in_two_mappings(bool rdma_capable)
{
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location.type = CU_MEM_LOCATION_TYPE_DEVICE,
                                      .allocFlags.gpuDirectRDMACapable = rdma_capable};
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handle;
    CUdeviceptr address = on_gpu(1);
    CHECK(!cuMemAddressReserve(&address, 2 * GRANULE, 0, 0, 0));
    FOR (i, 2)
        CHECK(!cuMemCreate(&handle, GRANULE, &properties, 0) &&
              !cuMemMap(address + i * GRANULE, GRANULE, 0, handle, 0));
    CHECK(!cuMemSetAccess(address, 2 * GRANULE, &access, 1));
    return address;
}

WORKS(gpu_to_gpu_through_dmabufs, "LATE=0")
{
    CUdeviceptr source = on_gpu(BYTES), target = on_gpu(BYTES);
    CHECK(!cuMemsetD8(source, 7, BYTES) && !cuCtxSynchronize());
    use_dmabuf(&near, source, BYTES, source);
    use_dmabuf(&far, target, BYTES, 0);
    list[0].length = BYTES - 1;
    connect_and_transfer();
    CHECK(byte_at(target + BYTES - 2) == 7 && byte_at(target + BYTES - 1) == 0);
    CHECK(!cuMemFree(target) && gpu_model_count("device_bytes") == 2 * BYTES);
    CHECK(!ibv_dereg_mr(far.mr) && gpu_model_count("device_bytes") == BYTES);
}

WORKS(gpu_dmabuf_spans_mappings, "")
{
    CUdeviceptr address = in_two_mappings(true), middle = address + GRANULE;
    use_dmabuf(&near, address, 2 * GRANULE, address);
    list[0].addr = middle - 32;
    memset(far.buffer, 3, 64);
    request.opcode = IBV_WR_RDMA_READ;
    connect_and_transfer();
    CHECK(byte_at(middle - 32) == 3 && byte_at(middle + 31) == 3 && byte_at(middle + 32) != 3);
}

WORKS(gpu_dmabuf_needs_whole_pages_of_capable_memory, "")
{
    CUdeviceptr small = on_gpu(100), page = small / PAGE * PAGE, pooled;
    int descriptor = exported(page, PAGE), type = CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD;
    CHECK(!ibv_reg_dmabuf_mr(pd, 0, PAGE + 1, page, descriptor, 0) && errno == EINVAL);
    CHECK(!ibv_reg_dmabuf_mr(pd, 0, 100, small, descriptor, 0) && errno == EINVAL);
    CHECK(!ibv_reg_dmabuf_mr(pd, 0, 100, page, -1, 0) && errno == EBADF);
    CHECK(ibv_reg_dmabuf_mr(pd, small - page, 100, small, descriptor, 0));
    CHECK(!cuMemAllocAsync(&pooled, BYTES, NULL));
    CUdeviceptr refused[] = {small, page + PAGE, pooled, in_two_mappings(false), (uintptr_t)near.buffer};
    FOR (i, 5)
        CHECK(cuMemGetHandleForAddressRange(&descriptor, refused[i], PAGE, type, 0) ==
              CUDA_ERROR_INVALID_VALUE);
}

WORKS(gpu_dmabuf_unknown_to_the_hca, "DMABUF=0")
{
    CUdeviceptr address = on_gpu(BYTES);
    CHECK(!ibv_reg_dmabuf_mr(pd, 0, BYTES, address, exported(address, BYTES), 0) && errno == EOPNOTSUPP);
}

WORKS(gpu_memory_without_peermem, "")
{
    CHECK(!ibv_reg_mr(pd, (void *)on_gpu(BYTES), BYTES, ALL_ACCESS) && errno == EFAULT);
}

WORKS(gpu_memory_with_peermem, "LATE=0 GPU_MODEL_PEERMEM=1")
{
    CUdeviceptr address = on_gpu(100), managed;
    use_buffer(&far, (char *)address, 100, ALL_ACCESS);
    memset(near.buffer, 4, 64);
    connect_and_transfer();
    CHECK(byte_at(address + 63) == 4 && gpu_model_count("peermem_registrations") == 1);
    CHECK(!ibv_reg_mr(pd, (void *)address, 2 * PAGE, ALL_ACCESS) && errno == EFAULT);
    CHECK(!cuMemAllocManaged(&managed, PAGE, CU_MEM_ATTACH_GLOBAL));
    CHECK(!ibv_reg_mr(pd, (void *)managed, PAGE, ALL_ACCESS) && errno == EFAULT);
}

WORKS(gpu_rdma_can_miss_its_pages, "LATE=0 GPU_MODEL_BREAK=rdma")
{
    CUdeviceptr address = on_gpu(BYTES);
    use_dmabuf(&far, address, BYTES, address);
    memset(near.buffer, 4, 64);
    connect_and_transfer();
    CHECK(byte_at(address) == 0);
}

MISUSE(gpu_target_freed_and_reused, "", "is stale")
{
    CUdeviceptr address = on_gpu(BYTES);
    use_dmabuf(&far, address, BYTES, 0);
    CHECK(!cuMemFree(address) && on_gpu(BYTES) == address);
    connect_and_transfer();
}

MISUSE(gpu_source_freed_while_posted, "GPU_MODEL_PEERMEM=1", "is stale")
{
    CUdeviceptr address = on_gpu(BYTES);
    use_buffer(&near, (char *)address, BYTES, ALL_ACCESS);
    share_receives();
    connect_ends();
    request.opcode = IBV_WR_SEND;
    post();
    CHECK(!cuMemFree(address));
    post_receive(64);
    await(&near);
}

MISUSE(gpu_dmabuf_of_freed_memory, "", "the dmabuf is stale")
{
    CUdeviceptr address = on_gpu(BYTES);
    int descriptor = exported(address, BYTES);
    CHECK(!cuMemFree(address) && on_gpu(BYTES) == address);
    ibv_reg_dmabuf_mr(pd, 0, BYTES, address, descriptor, 0);
}

MISUSE(gpu_receive_of_a_short_message, "", "would come in the CQE")
{
    CUdeviceptr address = on_gpu(BYTES);
    use_dmabuf(&far, address, BYTES, address);
    connect_ends();
    post_receive(64);
    request.opcode = IBV_WR_SEND;
    list[0].length = 32;
    transfer();
}

MISUSE(gpu_short_read_where_all_is_signalled, "", "would come in the CQE")
{
    use_dmabuf(&near, on_gpu(BYTES), BYTES, 0);
    near.made_with.sq_sig_all = 1;
    request.opcode = IBV_WR_RDMA_READ;
    list[0].length = 8;
    connect_and_transfer();
}
