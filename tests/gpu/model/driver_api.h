/* The functions of the CUDA driver that the model implements. A test program that includes this and links
 * with -lcuda needs no toolkit, and runs on a real driver too. */
#pragma once

#include "driver_types.h"

/* A row has the name after "cu", the suffix of its symbol, the CUDA version that introduced that symbol, what
 * must exist before a call (nothing, cuInit, or a current context too), and the parameters. */
#define DRIVER_FUNCTIONS(F) FUNCTIONS_WITH_PARAMETERS(F) F(CtxSynchronize, "", 2000, CONTEXT, void)
#define FUNCTIONS_WITH_PARAMETERS(F)                                                                         \
    F(Init, "", 2000, NOTHING, unsigned)                                                                     \
    F(DriverGetVersion, "", 2020, NOTHING, int *)                                                            \
    F(GetErrorName, "", 6000, NOTHING, CUresult, const char **)                                              \
    F(GetErrorString, "", 6000, NOTHING, CUresult, const char **)                                            \
    F(GetProcAddress, "_v2", 12000, NOTHING, const char *, void **, int, uint64_t, int *)                    \
    F(DeviceGet, "", 2000, INIT, CUdevice *, int)                                                            \
    F(DeviceGetCount, "", 2000, INIT, int *)                                                                 \
    F(DeviceGetName, "", 2000, INIT, char *, int, CUdevice)                                                  \
    F(DeviceGetUuid, "_v2", 11040, INIT, CUuuid *, CUdevice)                                                 \
    F(DeviceGetPCIBusId, "", 4010, INIT, char *, int, CUdevice)                                              \
    F(DeviceGetAttribute, "", 2000, INIT, int *, int, CUdevice)                                              \
    F(DeviceTotalMem, "_v2", 3020, INIT, size_t *, CUdevice)                                                 \
    F(DeviceCanAccessPeer, "", 4000, INIT, int *, CUdevice, CUdevice)                                        \
    F(DevicePrimaryCtxRetain, "", 7000, INIT, CUcontext *, CUdevice)                                         \
    F(DevicePrimaryCtxRelease, "_v2", 11000, INIT, CUdevice)                                                 \
    F(DevicePrimaryCtxReset, "_v2", 11000, INIT, CUdevice)                                                   \
    F(DevicePrimaryCtxGetState, "", 7000, INIT, CUdevice, unsigned *, int *)                                 \
    F(CtxCreate, "_v2", 3020, INIT, CUcontext *, unsigned, CUdevice)                                         \
    F(CtxDestroy, "_v2", 4000, INIT, CUcontext)                                                              \
    F(CtxGetCurrent, "", 4000, INIT, CUcontext *)                                                            \
    F(CtxSetCurrent, "", 4000, INIT, CUcontext)                                                              \
    F(CtxPushCurrent, "_v2", 4000, INIT, CUcontext)                                                          \
    F(CtxPopCurrent, "_v2", 4000, INIT, CUcontext *)                                                         \
    F(CtxGetId, "", 12000, INIT, CUcontext, unsigned long long *)                                            \
    F(CtxGetDevice, "", 2000, CONTEXT, CUdevice *)                                                           \
    F(CtxGetFlags, "", 7000, CONTEXT, unsigned *)                                                            \
    F(CtxSetFlags, "", 12010, CONTEXT, unsigned)                                                             \
    F(CtxEnablePeerAccess, "", 4000, CONTEXT, CUcontext, unsigned)                                           \
    F(PointerGetAttribute, "", 4000, INIT, void *, int, CUdeviceptr)                                         \
    F(PointerGetAttributes, "", 7000, INIT, unsigned, int *, void **, CUdeviceptr)                           \
    F(PointerSetAttribute, "", 6000, INIT, const void *, int, CUdeviceptr)                                   \
    F(MemGetAddressRange, "_v2", 3020, CONTEXT, CUdeviceptr *, size_t *, CUdeviceptr)                        \
    F(MemGetInfo, "_v2", 3020, CONTEXT, size_t *, size_t *)                                                  \
    F(MemAlloc, "_v2", 3020, CONTEXT, CUdeviceptr *, size_t)                                                 \
    F(MemAllocManaged, "", 6000, CONTEXT, CUdeviceptr *, size_t, unsigned)                                   \
    F(MemFree, "_v2", 3020, INIT, CUdeviceptr)                                                               \
    F(MemAllocHost, "_v2", 3020, CONTEXT, void **, size_t)                                                   \
    F(MemHostAlloc, "", 2020, CONTEXT, void **, size_t, unsigned)                                            \
    F(MemFreeHost, "", 2000, INIT, void *)                                                                   \
    F(MemHostRegister, "_v2", 6050, CONTEXT, void *, size_t, unsigned)                                       \
    F(MemHostUnregister, "", 4000, CONTEXT, void *)                                                          \
    F(MemHostGetDevicePointer, "_v2", 3020, CONTEXT, CUdeviceptr *, void *, unsigned)                        \
    F(Memcpy, "", 4000, CONTEXT, CUdeviceptr, CUdeviceptr, size_t)                                           \
    F(MemcpyHtoD, "_v2", 3020, CONTEXT, CUdeviceptr, const void *, size_t)                                   \
    F(MemcpyDtoH, "_v2", 3020, CONTEXT, void *, CUdeviceptr, size_t)                                         \
    F(MemcpyDtoD, "_v2", 3020, CONTEXT, CUdeviceptr, CUdeviceptr, size_t)                                    \
    F(Memcpy2D, "_v2", 3020, CONTEXT, const CUDA_MEMCPY2D *)                                                 \
    F(MemcpyAsync, "", 4000, CONTEXT, CUdeviceptr, CUdeviceptr, size_t, CUstream)                            \
    F(MemcpyHtoDAsync, "_v2", 3020, CONTEXT, CUdeviceptr, const void *, size_t, CUstream)                    \
    F(MemcpyDtoHAsync, "_v2", 3020, CONTEXT, void *, CUdeviceptr, size_t, CUstream)                          \
    F(MemcpyDtoDAsync, "_v2", 3020, CONTEXT, CUdeviceptr, CUdeviceptr, size_t, CUstream)                     \
    F(Memcpy2DAsync, "_v2", 3020, CONTEXT, const CUDA_MEMCPY2D *, CUstream)                                  \
    F(MemsetD8, "_v2", 3020, CONTEXT, CUdeviceptr, unsigned char, size_t)                                    \
    F(MemsetD8Async, "", 3020, CONTEXT, CUdeviceptr, unsigned char, size_t, CUstream)                        \
    F(StreamCreate, "", 2000, CONTEXT, CUstream *, unsigned)                                                 \
    F(StreamDestroy, "_v2", 4000, INIT, CUstream)                                                            \
    F(StreamQuery, "", 2000, CONTEXT, CUstream)                                                              \
    F(StreamSynchronize, "", 2000, CONTEXT, CUstream)                                                        \
    F(StreamWaitEvent, "", 3020, CONTEXT, CUstream, CUevent, unsigned)                                       \
    F(StreamWaitValue32, "_v2", 11070, CONTEXT, CUstream, CUdeviceptr, uint32_t, unsigned)                   \
    F(EventCreate, "", 2000, CONTEXT, CUevent *, unsigned)                                                   \
    F(EventDestroy, "_v2", 4000, INIT, CUevent)                                                              \
    F(EventRecord, "", 2000, CONTEXT, CUevent, CUstream)                                                     \
    F(EventQuery, "", 2000, INIT, CUevent)                                                                   \
    F(EventSynchronize, "", 2000, INIT, CUevent)                                                             \
    F(EventElapsedTime, "", 2000, INIT, float *, CUevent, CUevent)                                           \
    F(IpcGetMemHandle, "", 4010, CONTEXT, CUipcMemHandle *, CUdeviceptr)                                     \
    F(IpcOpenMemHandle, "_v2", 11000, CONTEXT, CUdeviceptr *, CUipcMemHandle, unsigned)                      \
    F(IpcCloseMemHandle, "", 4010, CONTEXT, CUdeviceptr)                                                     \
    F(IpcGetEventHandle, "", 4010, INIT, CUipcEventHandle *, CUevent)                                        \
    F(ModuleLoadData, "", 2000, CONTEXT, CUmodule *, const void *)                                           \
    F(ModuleLoadDataEx, "", 2010, CONTEXT, CUmodule *, const void *, unsigned, int *, void **)               \
    F(ModuleUnload, "", 2000, CONTEXT, CUmodule)                                                             \
    F(ModuleGetFunction, "", 2000, CONTEXT, CUfunction *, CUmodule, const char *)                            \
    F(LaunchKernel, "", 4000, CONTEXT, CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned,         \
      unsigned, unsigned, CUstream, void **, void **)                                                        \
    F(MemGetAllocationGranularity, "", 10020, INIT, size_t *, const CUmemAllocationProp *, int)              \
    F(MemAddressReserve, "", 10020, INIT, CUdeviceptr *, size_t, size_t, CUdeviceptr, unsigned long long)    \
    F(MemAddressFree, "", 10020, INIT, CUdeviceptr, size_t)                                                  \
    F(MemCreate, "", 10020, INIT, CUmemGenericAllocationHandle *, size_t, const CUmemAllocationProp *,       \
      unsigned long long)                                                                                    \
    F(MemRelease, "", 10020, INIT, CUmemGenericAllocationHandle)                                             \
    F(MemMap, "", 10020, INIT, CUdeviceptr, size_t, size_t, CUmemGenericAllocationHandle,                    \
      unsigned long long)                                                                                    \
    F(MemUnmap, "", 10020, INIT, CUdeviceptr, size_t)                                                        \
    F(MemSetAccess, "", 10020, INIT, CUdeviceptr, size_t, const CUmemAccessDesc *, size_t)                   \
    F(MemGetAccess, "", 10020, INIT, unsigned long long *, const CUmemLocation *, CUdeviceptr)               \
    F(MemRetainAllocationHandle, "", 11000, INIT, CUmemGenericAllocationHandle *, void *)                    \
    F(MemGetAllocationPropertiesFromHandle, "", 10020, INIT, CUmemAllocationProp *,                          \
      CUmemGenericAllocationHandle)                                                                          \
    F(MemExportToShareableHandle, "", 10020, INIT, void *, CUmemGenericAllocationHandle, int,                \
      unsigned long long)                                                                                    \
    F(MemImportFromShareableHandle, "", 10020, INIT, CUmemGenericAllocationHandle *, void *, int)            \
    F(DeviceGetDefaultMemPool, "", 11020, INIT, CUmemoryPool *, CUdevice)                                    \
    F(MemPoolCreate, "", 11020, INIT, CUmemoryPool *, const CUmemPoolProps *)                                \
    F(MemPoolDestroy, "", 11020, INIT, CUmemoryPool)                                                         \
    F(MemPoolSetAccess, "", 11020, INIT, CUmemoryPool, const CUmemAccessDesc *, size_t)                      \
    F(MemPoolGetAccess, "", 11020, INIT, int *, CUmemoryPool, CUmemLocation *)                               \
    F(MemAllocAsync, "", 11020, CONTEXT, CUdeviceptr *, size_t, CUstream)                                    \
    F(MemAllocFromPoolAsync, "", 11020, CONTEXT, CUdeviceptr *, size_t, CUmemoryPool, CUstream)              \
    F(MemFreeAsync, "", 11020, CONTEXT, CUdeviceptr, CUstream)                                               \
    F(MemPoolExportToShareableHandle, "", 11020, INIT, void *, CUmemoryPool, int, unsigned long long)        \
    F(MemPoolImportFromShareableHandle, "", 11020, INIT, CUmemoryPool *, void *, int, unsigned long long)    \
    F(MemPoolExportPointer, "", 11020, INIT, CUmemPoolPtrExportData *, CUdeviceptr)                          \
    F(MemPoolImportPointer, "", 11020, INIT, CUdeviceptr *, CUmemoryPool, CUmemPoolPtrExportData *)          \
    F(MemGetHandleForAddressRange, "", 11070, CONTEXT, void *, CUdeviceptr, size_t, int, unsigned long long) \
    F(FlushGPUDirectRDMAWrites, "", 11030, CONTEXT, int, int)

#pragma GCC visibility push(default)
#define F(name, suffix, since, needs, ...) CUresult cu##name(__VA_ARGS__) __asm__("cu" #name suffix);
DRIVER_FUNCTIONS(F)
#undef F

/* The model's own: see docs/internals/gpu-model.md. A program that also runs on a GPU finds it with dlsym. */
uint64_t gpu_model_count(const char *name);
#pragma GCC visibility pop
