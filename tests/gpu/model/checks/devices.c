/* Initialization, devices, contexts, looking up functions, and injected faults. */
#include "fixture.h"

WORKS(uninitialized_driver_refuses_all_but_a_few_calls, "")
{
    int value;
    const char *name;
    FAILS(cuDeviceGetCount(&value), NOT_INITIALIZED);
    FAILS(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 1), NOT_INITIALIZED);
    CHECK(!cuDriverGetVersion(&value) && value == 13000);
    CHECK(!cuGetErrorName(600, &name) && strcmp(name, "CUDA_ERROR_NOT_READY") == 0);
    CHECK(gpu_model_count("calls") == 4 && gpu_model_count("cuDeviceGetCount") == 1);
    CHECK(gpu_model_count("contexts") == 0);
}

WORKS(uninitialized_node_without_gpus, "DEVICES=0")
{
    FAILS(cuInit(0), NO_DEVICE);
}

WORKS(visible_devices_end_at_an_invalid_entry, "DEVICES=4 CUDA_VISIBLE_DEVICES=3,1,7,0")
{
    int devices;
    char id[16];
    CHECK(!cuDeviceGetCount(&devices) && devices == 2);
    CHECK(!cuDeviceGetPCIBusId(id, sizeof id, 0) && strcmp(id, "0000:7B:00.0") == 0);
    FAILS(cuDeviceGet(&devices, 2), INVALID_DEVICE);
}

WORKS(pci_ids_can_be_chosen, "PCI_IDS=0000:01:00.0,0002:af:03.0")
{
    int value;
    CHECK(!cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, 1) && value == 2);
    CHECK(!cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 1) && value == 0xaf);
    CHECK(!cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 1) && value == 3);
}

MISUSE(too_few_pci_ids, "PCI_IDS=0000:01:00.0", "has no id such as")
{
    char id[16];
    cuDeviceGetPCIBusId(id, sizeof id, 1);
}

void second_gpu_is_the_only_one(void)
{
    int value;
    CHECK(!cuDeviceGetCount(&value) && value == 1);
    CHECK(!cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 0) && value == 0x3b);
}

WORKS(a_device_is_chosen_by_its_uuid, "")
{
    CUuuid uuid;
    char name[16] = "GPU-";
    OK(cuDeviceGetUuid(&uuid, 1));
    FOR (i, 4)
        sprintf(name + 4 + 2 * i, "%02x", (unsigned char)uuid.bytes[i]);
    setenv("CUDA_VISIBLE_DEVICES", name, 1);
    CHECK(execl("/proc/self/exe", "again", "second_gpu_is_the_only_one", NULL) == 0);
}

static void *work_without_a_context(void *memory)
{
    CUdeviceptr address;
    CUcontext current;
    CHECK(!cuCtxGetCurrent(&current) && !current);
    FAILS(cuMemAlloc(&address, 1), INVALID_CONTEXT);
    FAILS(cuMemcpyAsync((uintptr_t)&address, (uintptr_t)memory, 1, stream), INVALID_CONTEXT);
    CHECK(attribute((uintptr_t)memory, CU_POINTER_ATTRIBUTE_CONTEXT) == (uintptr_t)context);
    OK(cuCtxPushCurrent(context));
    OK(cuMemAlloc(&address, 1));
    CHECK(!cuCtxPopCurrent(&current) && current == context);
    FAILS(cuCtxPopCurrent(&current), INVALID_CONTEXT);
    return NULL;
}

WORKS(a_new_thread_has_no_context, "")
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work_without_a_context, (void *)on_device(BYTES, 0)) == 0);
    pthread_join(thread, NULL);
}

WORKS(contexts_form_a_stack, "")
{
    CUcontext other, current;
    CUdevice device;
    OK(cuCtxCreate(&other, 0, 1));
    CHECK(!cuCtxGetDevice(&device) && device == 1);
    OK(cuCtxDestroy(other));
    CHECK(!cuCtxGetCurrent(&current) && current == context);
    FAILS(cuCtxPushCurrent(other), INVALID_CONTEXT);
}

WORKS(a_reset_keeps_the_handle_and_frees_the_memory, "")
{
    unsigned long long before, after;
    CUdeviceptr address = on_device(BYTES, 0);
    OK(cuCtxGetId(NULL, &before));
    OK(cuDevicePrimaryCtxReset(0));
    FAILS(cuCtxSynchronize(), CONTEXT_IS_DESTROYED);
    CHECK(use_device(0) == context && !cuCtxGetId(NULL, &after) && after != before);
    CHECK(attribute(address, CU_POINTER_ATTRIBUTE_MEMORY_TYPE) == 0 && gpu_model_count("device_bytes") == 0);
}

MISUSE(stream_from_before_a_reset, "", "the context of the stream has been destroyed or reset")
{
    OK(cuDevicePrimaryCtxRelease(0));
    use_device(0);
    cuStreamSynchronize(stream);
}

MISUSE(pushing_without_popping, "", "has pushed 64 contexts")
{
    FOR (i, 100)
        cuCtxPushCurrent(context);
}

WORKS(a_child_cannot_use_the_driver, "")
{
    int status;
    if (fork() == 0)
        _exit(cuInit(0) != CUDA_ERROR_NOT_INITIALIZED || cuCtxSynchronize() != CUDA_ERROR_NOT_INITIALIZED);
    CHECK(wait(&status) > 0 && status == 0);
}

static void exit_by_result(void)
{
    _exit(cuCtxSynchronize() != CUDA_ERROR_DEINITIALIZED);
}

WORKS(exit_handler_from_while_uninitialized_finds_the_driver_gone, "")
{
    atexit(exit_by_result);
    start_driver();
    exit(1);
}

WORKS(functions_are_found_by_version, "DRIVER_VERSION=11040")
{
    void *function;
    int status;
    CHECK(!cuGetProcAddress("cuMemAlloc", &function, 11030, 0, &status) && function == cuMemAlloc);
    CHECK(!cuGetProcAddress("cuMemCreate", &function, 10000, 0, &status) && !function);
    CHECK(status == CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
    CHECK(!cuGetProcAddress("cuMemGetHandleForAddressRange", &function, 11040, 0, &status) && !function);
    CHECK(status == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    FAILS(cuGetProcAddress("cuMemAlloc", &function, 12000, 0, &status), INVALID_VALUE);
    CHECK(!dlsym(RTLD_DEFAULT, "cuMemAlloc"));
}

MISUSE(version_with_another_signature, "", "cuCtxGetDevice has other parameters")
{
    void *function;
    cuGetProcAddress("cuCtxGetDevice", &function, 13000, 0, NULL);
}

WORKS(calls_fail_on_request, "FAIL=cuMemAlloc:2:2,cuCtxSynchronize")
{
    CUdeviceptr address;
    OK(cuMemAlloc(&address, 1));
    FAILS(cuMemAlloc(&address, 1), OUT_OF_MEMORY);
    FAILS(cuCtxSynchronize(), NOT_SUPPORTED);
}

MISUSE(fault_in_no_function, "FAIL=cuMemAlloc:x", "is not a short list of")
{
}

MISUSE(setting_out_of_range, "DEVICES=9", "GPU_MODEL_DEVICES=9 is not a number from 0 to 8")
{
}

MISUSE(unknown_count, "", "there is no count called cuNothing")
{
    gpu_model_count("cuNothing");
}
