/* When copies happen, and what orders them. */
#include "fixture.h"

static char pageable[BYTES];

static CUevent recorded_on(CUstream where)
{
    CUevent event;
    OK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    OK(cuEventRecord(event, where));
    return event;
}

static void turn_on_sync_memops(CUdeviceptr address)
{
    OK(cuPointerSetAttribute(&(int){1}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address));
}

WORKS(an_event_completes_only_the_work_before_it, "")
{
    char *first = pinned(BYTES, 0), *second = pinned(BYTES, 0);
    CUdeviceptr source = on_device(BYTES, 1);
    OK(cuMemcpyDtoHAsync(first, source, BYTES, stream));
    CUevent event = recorded_on(stream);
    OK(cuMemcpyDtoHAsync(second, source, BYTES, stream));
    FAILS(cuEventQuery(event), NOT_READY);
    while (cuEventQuery(event) == CUDA_ERROR_NOT_READY)
        CHECK(first[0] == 0);
    CHECK(first[BYTES - 1] == 1 && second[0] == 0);
    FAILS(cuStreamQuery(stream), NOT_READY);
    OK(cuStreamSynchronize(stream));
    CHECK(second[0] == 1 && gpu_model_count("bytes_to_host") == 2 * BYTES);
}

WORKS(an_asynchronous_copy_reads_its_source_late, "")
{
    CUdeviceptr address = on_device(BYTES, 0);
    OK(cuMemcpyHtoDAsync(address, pageable, BYTES, stream));
    pageable[0] = 2;
    OK(cuCtxSynchronize());
    CHECK(peek(address) == 2);
}

WORKS(work_can_be_done_at_once, "LATE=0")
{
    OK(cuMemcpyDtoHAsync(pageable, on_device(BYTES, 1), BYTES, stream));
    CHECK(pageable[0] == 1);
}

WORKS(synchronous_calls_return_before_their_bytes_land, "")
{
    CUdeviceptr staged = on_device(BYTES, 0), copied = on_device(BYTES, 0), set = on_device(BYTES, 0);
    OK(cuMemcpyHtoD(staged, memset(pageable, 3, BYTES), BYTES));
    pageable[0] = 4;
    OK(cuMemcpyDtoD(copied, staged, BYTES));
    OK(cuMemsetD8(set, 5, BYTES));
    CHECK(peek(staged) == 0 && peek(copied) == 0 && peek(set) == 0);
    OK(cuMemcpyHtoD(staged + 1, pinned(1, 6), 1));
    CHECK(peek(staged) == 3 && peek(copied) == 3 && peek(set) == 5 && peek(staged + 1) == 6);
}

WORKS(sync_memops_completes_them, "")
{
    CUdeviceptr address = on_device(BYTES, 0), other = on_device(BYTES, 0);
    OK(cuMemsetD8(address, 1, BYTES));
    turn_on_sync_memops(address);
    CHECK(peek(address) == 1);
    OK(cuMemsetD8(address, 2, BYTES));
    CHECK(peek(address) == 2);
    OK(cuCtxSetFlags(CU_CTX_SYNC_MEMOPS));
    OK(cuMemsetD8(other, 3, BYTES));
    CHECK(peek(other) == 3);
}

WORKS(blocking_streams_and_the_default_stream_wait_for_each_other, "")
{
    CUstream blocking;
    CUdeviceptr first = on_device(1, 0), second = on_device(1, 0), apart = on_device(1, 0);
    OK(cuStreamCreate(&blocking, 0));
    OK(cuMemsetD8Async(apart, 1, 1, stream));
    OK(cuMemsetD8(first, 1, 1));
    OK(cuMemcpyDtoDAsync(second, first, 1, blocking));
    OK(cuMemsetD8Async(first, 2, 1, CU_STREAM_PER_THREAD));
    OK(cuStreamSynchronize(blocking));
    CHECK(peek(second) == 1 && peek(first) == 1);
    OK(cuStreamSynchronize(CU_STREAM_LEGACY));
    CHECK(peek(first) == 2 && peek(apart) == 0);
}

WORKS(a_stream_waits_for_an_event_of_another_context, "")
{
    CUdeviceptr address = on_device(1, 0);
    OK(cuMemsetD8Async(address, 1, 1, stream));
    CUevent event = recorded_on(stream);
    OK(cuStreamDestroy(stream));
    use_device(1);
    FAILS(cuEventRecord(event, NULL), INVALID_HANDLE);
    OK(cuStreamWaitEvent(NULL, event, 0));
    OK(cuMemcpyDtoH(pageable, address, 1));
    CHECK(pageable[0] == 1);
}

WORKS(rows_are_copied_with_their_pitches, "")
{
    CUDA_MEMCPY2D plan = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = "ab.cd.ef.",
                          .srcPitch = 3,
                          .srcY = 1,
                          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .dstDevice = on_device(8, '-'),
                          .dstPitch = 4,
                          .dstXInBytes = 1,
                          .WidthInBytes = 2,
                          .Height = 2};
    OK(cuMemcpy2D(&plan));
    OK(cuMemcpyDtoH(pageable, plan.dstDevice, 8));
    CHECK(strcmp(pageable, "-cd--ef-") == 0);
    plan.dstPitch = 2;
    FAILS(cuMemcpy2DAsync(&plan, stream), INVALID_VALUE);
    plan.dstPitch = 6;
    FAILS(cuMemcpy2DAsync(&plan, stream), INVALID_VALUE);
}

WORKS(a_copy_must_stay_inside_its_allocation, "")
{
    CUdeviceptr address = on_device(BYTES, 0);
    FAILS(cuMemcpyDtoH(pageable, address + 1, BYTES), INVALID_VALUE);
    FAILS(cuMemcpy((uintptr_t)pageable, address - 1, 2), INVALID_VALUE);
    FAILS(cuMemcpyDtoD((uintptr_t)pageable, address, 1), INVALID_VALUE);
}

static uint32_t *hold_stream(void)
{
    uint32_t *flag = (void *)pinned(sizeof *flag, 0);
    OK(cuStreamWaitValue32(stream, (uintptr_t)flag, 1, CU_STREAM_WAIT_VALUE_EQ));
    return flag;
}

WORKS(a_stream_can_be_held, "")
{
    uint32_t *flag = hold_stream();
    FOR (i, 100)
        FAILS(cuStreamQuery(stream), NOT_READY);
    *flag = 1;
    OK(cuStreamSynchronize(stream));
}

MISUSE(sync_memops_while_other_work_waits, "TIMEOUT_MS=20", "cuPointerSetAttribute: deadlock")
{
    CUdeviceptr address = on_device(BYTES, 0);
    hold_stream();
    turn_on_sync_memops(address);
}

MISUSE(awaited_word_goes_away, "", "was freed while a stream waited for it")
{
    CUdeviceptr word;
    OK(cuMemAllocAsync(&word, 4, stream));
    OK(cuStreamWaitValue32(stream, word, 1, 0));
    OK(cuMemFree(word));
    cuStreamSynchronize(stream);
}

MISUSE(unregistering_during_a_copy, "", "before the copy had completed")
{
    OK(cuMemHostRegister(pageable, BYTES, 0));
    OK(cuMemcpyHtoDAsync(on_device(BYTES, 0), pageable, BYTES, stream));
    OK(cuMemHostUnregister(pageable));
    OK(cuMemHostRegister(pageable, BYTES, 0));
    cuStreamSynchronize(stream);
}

MISUSE(overlapping_copy, "", "overlap")
{
    CUdeviceptr address = on_device(BYTES, 0);
    OK(cuMemcpy(address, address + 1, 2));
    cuCtxSynchronize();
}

MISUSE(destroyed_event, "", "the event has been destroyed")
{
    CUevent event = recorded_on(stream);
    OK(cuEventDestroy(event));
    cuEventQuery(event);
}

MISUSE(stream_in_place_of_an_event, "", "is no event")
{
    cuEventQuery((CUevent)stream);
}
