/* What the model's own tests start from: the primary context of device 0, and a non-blocking stream. */
#pragma once

#include "../driver_api.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
#define OK(call) CHECK((call) == CUDA_SUCCESS)
#define FAILS(call, error) CHECK((call) == CUDA_ERROR_##error)
#define FOR(i, n) for (int i = 0; i < (n); i++) /* NOLINT(bugprone-macro-parentheses): i is declared */

/* A case is a function that main finds by name. test_gpu_model.py reads the other arguments: the settings to
 * run it with, and for a misuse what the model must say as it aborts. FAULTS must end with SIGSEGV. */
#define WORKS(name, settings) void name(void)
#define FAULTS(name, settings) void name(void)
#define MISUSE(name, settings, message) void name(void)

enum { PAGE = 4096, BYTES = 1000, GRANULE = 2 << 20, READ_WRITE = CU_MEM_ACCESS_FLAGS_PROT_READWRITE };

static CUcontext context;
static CUstream stream;

static inline CUcontext use_device(CUdevice device)
{
    CUcontext primary;
    OK(cuDevicePrimaryCtxRetain(&primary, device));
    OK(cuCtxSetCurrent(primary));
    return primary;
}

static inline void start_driver(void)
{
    OK(cuInit(0));
    context = use_device(0);
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
}

static inline void fill(CUdeviceptr address, unsigned char value, size_t bytes)
{
    OK(cuMemsetD8(address, value, bytes));
    OK(cuStreamSynchronize(NULL));
}

static inline CUdeviceptr on_device(size_t bytes, unsigned char value)
{
    CUdeviceptr address;
    OK(cuMemAlloc(&address, bytes));
    fill(address, value, bytes);
    return address;
}

static inline char *pinned(size_t bytes, char value)
{
    static void *memory; /* gcc 12 takes the result for a pointer to a local one */
    OK(cuMemAllocHost(&memory, bytes));
    return memset(memory, value, bytes);
}

/* Reads on a stream of its own, and so waits for no other work. */
static inline char peek(CUdeviceptr address)
{
    CUstream own;
    char byte;
    OK(cuStreamCreate(&own, CU_STREAM_NON_BLOCKING));
    OK(cuMemcpyDtoHAsync(&byte, address, 1, own));
    OK(cuStreamSynchronize(own));
    OK(cuStreamDestroy(own));
    return byte;
}

static inline uint64_t attribute(CUdeviceptr address, int which)
{
    uint64_t value = 0;
    OK(cuPointerGetAttributes(1, &which, (void *[]){&value}, address));
    return value;
}

static inline bool cpu_can_read(CUdeviceptr address)
{
    char byte;
    ssize_t result =
        process_vm_readv(getpid(), &(struct iovec){&byte, 1}, 1, &(struct iovec){(void *)address, 1}, 1, 0);
    CHECK(result == 1 || errno == EFAULT);
    return result == 1;
}

static inline CUmemAllocationProp shareable_on(int location_type)
{
    return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                 .location.type = location_type,
                                 .allocFlags.gpuDirectRDMACapable = 1};
}

static inline void grant(CUdeviceptr address, size_t bytes, int location_type)
{
    OK(cuMemSetAccess(address, bytes, &(CUmemAccessDesc){{location_type, 0}, READ_WRITE}, 1));
}

static inline void map_granule(CUdeviceptr address, CUmemAllocationProp properties)
{
    CUmemGenericAllocationHandle handle;
    OK(cuMemCreate(&handle, GRANULE, &properties, 0));
    OK(cuMemMap(address, GRANULE, 0, handle, 0));
    OK(cuMemRelease(handle));
    grant(address, GRANULE, CU_MEM_LOCATION_TYPE_DEVICE);
}

/* Two granules, each an allocation of its own, at the start of a reservation of four. */
static inline CUdeviceptr in_two_mappings(CUmemAllocationProp properties)
{
    CUdeviceptr address;
    OK(cuMemAddressReserve(&address, 4 * GRANULE, 0, 0, 0));
    FOR (i, 2)
        map_granule(address + i * GRANULE, properties);
    return address;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    void (*run)(void) = dlsym(RTLD_DEFAULT, argv[1]);
    CHECK(run);
    if (!strstr(argv[1], "uninitialized"))
        start_driver();
    run();
    return 0;
}
