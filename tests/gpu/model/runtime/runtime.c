/* A stand-in for libcudart, since NVIDIA's needs undocumented parts of the driver. Like that one, it loads
 * the driver at its first call, and gives a thread that has no context the primary one of device 0. */
#include "cuda.h"
#include "cuda_runtime_api.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { MAX_DEVICES = 64 };

static struct {
#define F(name, suffix, since, needs, ...) \
    CUresult (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
    DRIVER_FUNCTIONS(F)
#undef F
} cu;

static int start_result;
static _Thread_local cudaError_t last_error;

static void load_driver(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    start_result = cudaErrorInsufficientDriver;
    if (!driver)
        return;
#define F(name, suffix, ...) cu.name = dlsym(driver, "cu" #name suffix);
    DRIVER_FUNCTIONS(F)
#undef F
    start_result = cu.Init(0);
}

static int start_driver(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);
    return start_result;
}

static cudaError_t noted(int result)
{
    if (result)
        last_error = result;
    return result;
}

/* The runtime holds one reference to each primary context that it has used. After a reset, retaining the
 * context makes it active again. */
static int use_primary_context(CUdevice device)
{
    static _Atomic bool holds[MAX_DEVICES];
    CUcontext context;
    int result = cu.DevicePrimaryCtxRetain(&context, device);
    if (result)
        return result;
    if (atomic_exchange(&holds[device], true))
        cu.DevicePrimaryCtxRelease(device);
    return cu.CtxSetCurrent(context);
}

/* The device of the current context, or else the one that this thread chose last. */
static _Thread_local CUdevice chosen;

static int need_context(void)
{
    int result = start_driver() ? start_driver() : (int)cu.CtxGetDevice(&chosen);
    bool lacks_one = result == CUDA_ERROR_INVALID_CONTEXT || result == CUDA_ERROR_CONTEXT_IS_DESTROYED;
    return lacks_one ? use_primary_context(chosen) : result;
}

/* The result of a call of the driver, which is made once there is a current context. */
#define IN_CONTEXT(call)                         \
    ({                                           \
        int failure = need_context();            \
        noted(failure ? failure : (int)cu.call); \
    })

const char *cudaGetErrorString(cudaError_t error)
{
    const char *text = NULL;
    start_driver();
    return cu.GetErrorString && !cu.GetErrorString((int)error, &text) ? text : "unrecognized error code";
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = 0;
    return noted(start_driver() ? start_driver() : (int)cu.DeviceGetCount(count));
}

cudaError_t cudaGetDevice(int *device)
{
    if (!start_driver())
        cu.CtxGetDevice(&chosen);
    *device = chosen;
    return noted(start_driver());
}

cudaError_t cudaSetDevice(int device)
{
    int result = start_driver() ? start_driver() : use_primary_context(device);
    if (!result)
        chosen = device;
    return noted(result);
}

cudaError_t cudaDeviceReset(void)
{
    int device;
    cudaError_t result = cudaGetDevice(&device);
    return result ? result : noted(cu.DevicePrimaryCtxReset(device));
}

/* Unlike the driver, the runtime allocates no bytes without complaint. */
static cudaError_t nothing_at(void **address)
{
    *address = NULL;
    return noted(need_context());
}

cudaError_t cudaMalloc(void **address, size_t bytes)
{
    return bytes ? IN_CONTEXT(MemAlloc((CUdeviceptr *)address, bytes)) : nothing_at(address);
}

cudaError_t cudaMallocManaged(void **address, size_t bytes, unsigned flags)
{
    return bytes ? IN_CONTEXT(MemAllocManaged((CUdeviceptr *)address, bytes, flags)) : nothing_at(address);
}

cudaError_t cudaMallocHost(void **address, size_t bytes)
{
    return bytes ? IN_CONTEXT(MemAllocHost(address, bytes)) : nothing_at(address);
}

cudaError_t cudaMallocAsync(void **address, size_t bytes, cudaStream_t stream)
{
    return bytes ? IN_CONTEXT(MemAllocAsync((CUdeviceptr *)address, bytes, stream)) : nothing_at(address);
}

/* With unified addresses the pointers give the direction. */
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind)
{
    if (kind > cudaMemcpyDefault)
        return noted(cudaErrorInvalidMemcpyDirection);
    return IN_CONTEXT(Memcpy((uintptr_t)to, (uintptr_t)from, bytes));
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    if (kind > cudaMemcpyDefault)
        return noted(cudaErrorInvalidMemcpyDirection);
    return IN_CONTEXT(MemcpyAsync((uintptr_t)to, (uintptr_t)from, bytes, stream));
}

cudaError_t cudaMemset(void *address, int value, size_t bytes)
{
    return IN_CONTEXT(MemsetD8((uintptr_t)address, value, bytes));
}

cudaError_t cudaFree(void *address)
{
    return IN_CONTEXT(MemFree((uintptr_t)address));
}

cudaError_t cudaFreeHost(void *address)
{
    return IN_CONTEXT(MemFreeHost(address));
}

cudaError_t cudaFreeAsync(void *address, cudaStream_t stream)
{
    return IN_CONTEXT(MemFreeAsync((uintptr_t)address, stream));
}

cudaError_t cudaHostRegister(void *address, size_t bytes, unsigned flags)
{
    return IN_CONTEXT(MemHostRegister(address, bytes, flags));
}

cudaError_t cudaHostUnregister(void *address)
{
    return IN_CONTEXT(MemHostUnregister(address));
}

cudaError_t cudaDeviceSynchronize(void)
{
    return IN_CONTEXT(CtxSynchronize());
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    return IN_CONTEXT(StreamCreate(stream, 0));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    return IN_CONTEXT(StreamCreate(stream, flags));
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return IN_CONTEXT(StreamDestroy(stream));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return IN_CONTEXT(StreamSynchronize(stream));
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    return IN_CONTEXT(EventCreate(event, 0));
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return IN_CONTEXT(EventDestroy(event));
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return IN_CONTEXT(EventRecord(event, stream));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return IN_CONTEXT(EventSynchronize(event));
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    return IN_CONTEXT(EventElapsedTime(milliseconds, start, end));
}
