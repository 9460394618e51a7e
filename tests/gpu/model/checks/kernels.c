/* Modules and launches. GPU_MODEL_KERNELS is a shared object that is made of this file. */
#include "fixture.h"

static const char PTX[] = "// .entry commented_out(\n"
                          ".version 7.0\n.target sm_70\n.address_size 64\n"
                          ".visible .entry add(\n"
                          "    .param .u64 .ptr .align 1 add_param_0,\n"
                          "    .param .align 8 .b8 add_param_1[24],\n"
                          "    .param .u8 add_param_2\n"
                          ")\n{\n    ret;\n}\n"
                          ".visible .entry only_in_ptx()\n{\n    ret;\n}\n";

struct layout {
    uint64_t unused[2], stride;
};

#ifdef WITH_CPU_BUILD
void add_on_cpu(const unsigned grid[3], const unsigned block[3], void **parameters)
{
    char *bytes = *(char **)parameters[0];
    const struct layout *layout = parameters[1];
    FOR (i, (int)(grid[0] * block[0]))
        bytes[i * layout->stride] += *(char *)parameters[2];
}
#endif

static CUmodule module;

static CUfunction loaded(const char *name)
{
    CUfunction function;
    OK(cuModuleLoadData(&module, PTX));
    OK(cuModuleGetFunction(&function, module, name));
    return function;
}

/* Adds 5 to every second of 12 bytes. The parameters are spoilt as soon as the launch has returned. */
static CUresult launch(CUfunction function, CUdeviceptr address, CUstream where)
{
    static struct layout layout;
    char addend = 5;
    layout.stride = 2;
    CUresult result =
        cuLaunchKernel(function, 2, 1, 1, 3, 1, 1, 0, where, (void *[]){&address, &layout, &addend}, NULL);
    layout.stride = 0;
    return result;
}

static void run_on(CUdeviceptr address)
{
    OK(launch(loaded("add"), address, NULL));
    OK(cuCtxSynchronize());
}

WORKS(a_kernel_runs_when_its_stream_reaches_it, "")
{
    CUdeviceptr address = on_device(BYTES, 1);
    OK(launch(loaded("add"), address, stream));
    CHECK(peek(address) == 1);
    OK(cuStreamSynchronize(stream));
    CHECK(peek(address + 10) == 6 && peek(address + 11) == 1 && peek(address + 12) == 1);
    CHECK(!cpu_can_read(address) && gpu_model_count("launches") == 1);
}

WORKS(a_kernel_reaches_pinned_and_vmm_memory, "")
{
    char *host = pinned(BYTES, 1);
    CUdeviceptr across = in_two_mappings(shareable_on(CU_MEM_LOCATION_TYPE_DEVICE)) + GRANULE - 4;
    fill(across, 2, 12);
    run_on((uintptr_t)host);
    run_on(across);
    CHECK(host[10] == 6 && peek(across) == 7 && peek(across + 10) == 7);
}

FAULTS(a_kernel_cannot_reach_another_gpu, "")
{
    CUdeviceptr address = on_device(BYTES, 1);
    use_device(1);
    run_on(address);
}

WORKS(peer_access_lets_it, "")
{
    CUdeviceptr address = on_device(BYTES, 1);
    use_device(1);
    OK(cuCtxEnablePeerAccess(context, 0));
    FAILS(cuCtxEnablePeerAccess(context, 0), PEER_ACCESS_ALREADY_ENABLED);
    run_on(address);
    CHECK(peek(address) == 6);
}

MISUSE(kernel_on_pageable_memory, "", "parameter 0 of add points to pageable host memory")
{
    char bytes[12] = {0};
    run_on((uintptr_t)bytes);
}

MISUSE(pageable_pointer_in_a_structure, "", "byte 8 of parameter 1 of add points to pageable")
{
    CUdeviceptr address = on_device(BYTES, 1);
    struct layout layout = {.unused[1] = (uintptr_t)&address};
    OK(cuLaunchKernel(loaded("add"), 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&address, &layout, "1"}, NULL));
    cuCtxSynchronize();
}

WORKS(a_function_belongs_to_its_context, "")
{
    CUfunction function = loaded("add"), other;
    FAILS(cuModuleGetFunction(&other, module, "commented_out"), NOT_FOUND);
    FAILS(cuLaunchKernel(function, 1, 1, 1, 1025, 1, 1, 0, NULL, (void *[3]){0}, NULL), INVALID_VALUE);
    use_device(1);
    FAILS(launch(function, 0, NULL), INVALID_HANDLE);
    FAILS(launch(loaded("add"), 0, stream), INVALID_HANDLE);
}

WORKS(ptx_can_be_too_new_for_the_driver, "PTX_VERSION=65")
{
    char log[100];
    int options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    FAILS(cuModuleLoadDataEx(&module, PTX, 2, options, (void *[]){log, (void *)sizeof log}),
          UNSUPPORTED_PTX_VERSION);
    CHECK(strstr(log, "newer than the driver"));
}

WORKS(ptx_can_be_too_new_for_the_gpu, "COMPUTE_CAPABILITY=60")
{
    FAILS(cuModuleLoadData(&module, PTX), INVALID_PTX);
    FAILS(cuModuleLoadData(&module, "no PTX"), INVALID_IMAGE);
}

WORKS(a_kernel_can_be_wrong, "BREAK=kernel")
{
    CUdeviceptr address = on_device(BYTES, 1);
    run_on(address);
    CHECK(peek(address) == 1);
}

MISUSE(kernel_without_a_cpu_build, "", "exports only_in_ptx_on_cpu")
{
    loaded("only_in_ptx");
}

MISUSE(unloading_a_module_in_use, "", "was unloaded before the kernel had completed")
{
    OK(launch(loaded("add"), on_device(BYTES, 1), stream));
    OK(cuModuleUnload(module));
    cuStreamSynchronize(stream);
}
