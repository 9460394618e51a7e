/* Which copies work, and which calls wait for work that they have nothing to do with. */
#include "probe.h"

static bool copy_and_poll(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    CUresult result = cu.MemcpyAsync(to, from, bytes, stream);
    if (result)
        return false;
    while ((result = cu.StreamQuery(stream)) == CUDA_ERROR_NOT_READY)
        continue;
    return !result;
}

void probe_copies(void)
{
    CUdeviceptr memory[KINDS];
    char value = 0;

    start_driver();
    CUstream stream = new_stream();
    FOR (kind, KINDS)
        memory[kind] = allocate(kind, GRANULE);
    FOR (from, KINDS) {
        bool arrives = true;
        FOR (to, KINDS) {
            if (!memory[from] || !memory[to])
                continue;
            fill(memory[from] + 1, ++value, 1001);
            arrives &= copy_and_poll(memory[to] + PAGE + 2, memory[from] + 1, 1001, stream) &&
                       byte_at(memory[to] + PAGE + 1002) == value;
        }
        if (memory[from])
            rely(arrives, "a polled copy from %s memory reaches every kind", kind_names[from]);
    }
    MUST(cu.MemHostRegister((void *)memory[PAGEABLE], PAGE, 0));
    report("a copy that runs out of registered memory",
           cu.MemcpyAsync(memory[DEVICE], memory[PAGEABLE], 2 * PAGE, stream));
    MUST(cu.StreamSynchronize(stream));
}

/* Copies rows that lie `pitch` apart to adjacent ones. */
static CUresult pack_rows(CUdeviceptr to, CUdeviceptr from, size_t width, size_t height, size_t pitch)
{
    CUDA_MEMCPY2D plan = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .srcDevice = from,
                          .srcPitch = pitch,
                          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .dstDevice = to,
                          .dstPitch = width,
                          .WidthInBytes = width,
                          .Height = height};
    CUresult result = cu.Memcpy2DAsync(&plan, NULL);
    rely(!cu.CtxSynchronize(), "a 2D copy is refused at once, or works");
    return result;
}

void probe_rows(void)
{
    start_driver();
    CUdeviceptr from = allocate(DEVICE, 8 * MiB), packed = allocate(DEVICE, 4 * MiB);
    fill(from + 1 + 7 * 99, 5, 3);
    for (enum kind kind = PAGEABLE; kind <= PINNED; kind++) {
        CUdeviceptr to = allocate(kind, PAGE);
        if (report(kind_names[kind], pack_rows(to, from + 1, 3, 100, 7)))
            rely(byte_at(to + 3 * 99) == 5, "3 bytes in every 7 arrive, from an odd address");
    }
    report("rows in two VMM mappings", pack_rows(packed, allocate(VMM, 2 * GRANULE), 8, 4, MiB));
    report("a million rows", pack_rows(packed, from, 4, MiB, 8));
    report("a pitch below the width", pack_rows(packed, from, 16, 2, 8));
    report("a last row whose gap lies past the allocation",
           pack_rows(packed, allocate(DEVICE, 24), 8, 2, 16));
}

static void check_independence(CUstream held, const char *name, CUstream own)
{
    CUdeviceptr pinned = allocate(PINNED, PAGE), device = allocate(DEVICE, PAGE);
    hold_stream(held, 5);
    attributes_of(device);
    bool copied = copy_and_poll(pinned, device, PAGE, own) && copy_and_poll(device, pinned, PAGE, own);
    rely(!release_stream() && copied, "queries, and copies on a non-blocking stream, pass work on %s", name);
}

void probe_waits(void)
{
    CUdeviceptr memory;
    void *host;

    start_driver();
    CUstream busy = new_stream(), own = new_stream();
    check_independence(busy, "another such stream", own);
    check_independence(NULL, "the legacy stream", own);
    CUdeviceptr pageable = allocate(PAGEABLE, GRANULE);
    TRY_BESIDE_WORK(busy, "cuMemAlloc", cu.MemAlloc(&memory, GRANULE));
    TRY_BESIDE_WORK(busy, "a copy to pageable memory",
                    cu.MemcpyAsync(pageable, memory, GRANULE, own) ?: cu.StreamSynchronize(own));
    TRY_BESIDE_WORK(busy, "cuIpcGetMemHandle", cu.IpcGetMemHandle(&(CUipcMemHandle){0}, memory));
    TRY_BESIDE_WORK(busy, "setting SYNC_MEMOPS",
                    cu.PointerSetAttribute(&(int){1}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, memory));
    TRY_BESIDE_WORK(busy, "cuMemFree", cu.MemFree(memory));
    TRY_BESIDE_WORK(busy, "cuMemAllocHost", cu.MemAllocHost(&host, GRANULE));
    TRY_BESIDE_WORK(busy, "cuMemFreeHost", cu.MemFreeHost(host));
    TRY_BESIDE_WORK(busy, "cuMemHostRegister", cu.MemHostRegister((void *)pageable, GRANULE, 0));
    TRY_BESIDE_WORK(busy, "cuMemHostUnregister", cu.MemHostUnregister((void *)pageable));
    TRY_BESIDE_WORK(busy, "cuStreamCreate", cu.StreamCreate(&own, CU_STREAM_NON_BLOCKING));
}
