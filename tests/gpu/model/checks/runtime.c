/* The stand-in for libcudart. */
#include "../runtime/cuda_runtime.h"
#include "fixture.h"

#define DONE(call) CHECK((call) == cudaSuccess)

WORKS(runtime_makes_a_context_while_uninitialized, "")
{
    void *memory;
    int device;
    CHECK(!cudaGetDeviceCount(&device) && device == 2 && gpu_model_count("contexts") == 0);
    DONE(cudaMalloc(&memory, BYTES));
    CHECK(attribute((uintptr_t)memory, CU_POINTER_ATTRIBUTE_CONTEXT) == (uintptr_t)use_device(0));
    CHECK(cudaSetDevice(2) == cudaErrorInvalidDevice && cudaGetLastError() == cudaErrorInvalidDevice);
    CHECK(!cudaGetLastError() && !cudaMalloc(&memory, 0) && !memory);
    use_device(1);
    CHECK(!cudaGetDevice(&device) && device == 1);
}

WORKS(runtime_without_gpus_stays_uninitialized, "DEVICES=0")
{
    int devices;
    CHECK(cudaGetDeviceCount(&devices) == cudaErrorNoDevice && devices == 0);
    CHECK(cudaFree(NULL) == cudaErrorNoDevice && strstr(cudaGetErrorString(cudaErrorNoDevice), "NO_DEVICE"));
}

WORKS(runtime_goes_on_after_a_reset, "")
{
    void *memory;
    DONE(cudaSetDevice(1));
    DONE(cudaMalloc(&memory, BYTES));
    DONE(cudaDeviceReset());
    CHECK(gpu_model_count("device_bytes") == 0 && gpu_model_count("contexts") == 1);
    DONE(cudaMalloc(&memory, BYTES));
    CHECK(attribute((uintptr_t)memory, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) == 1);
}

WORKS(runtime_copies_are_the_drivers, "")
{
    char *device, *host, *managed;
    cudaStream_t own;
    cudaEvent_t start, end;
    float milliseconds;
    CHECK(!cudaMalloc((void **)&device, BYTES) && !cudaMallocHost((void **)&host, BYTES));
    DONE(cudaMallocManaged((void **)&managed, BYTES, cudaMemAttachGlobal));
    CHECK(!cudaStreamCreate(&own) && !cudaEventCreate(&start) && !cudaEventCreate(&end));
    CHECK(!cudaEventRecord(start, own) && !cudaMemset(device, 3, BYTES));
    CHECK(!cudaMemcpyAsync(host, device, BYTES, cudaMemcpyDeviceToHost, own) && host[0] == 0);
    CHECK(!cudaEventRecord(end, own) && cudaEventElapsedTime(&milliseconds, start, end) == cudaErrorNotReady);
    CHECK(!cudaEventSynchronize(end) && host[0] == 3);
    CHECK(!cudaEventElapsedTime(&milliseconds, start, end) && milliseconds > 0);
    CHECK(!cudaMemcpy(managed, device, BYTES, cudaMemcpyDefault) && managed[BYTES - 1] == 3);
    CHECK(!cudaFree(device) && !cudaFree(managed) && !cudaFreeHost(host) && !gpu_model_count("pinned_bytes"));
}
