/* Which PTX loads, and which memory a kernel reaches. */
#include "probe.h"

static const char OLD_PTX[] = ".version 6.0\n.target sm_50";

/* Adds 1 to a byte, whose address comes in a structure as the library's arguments do. */
static const char INCREMENT[] = ".visible .entry increment(.param .align 8 .b8 argument[8])\n"
                                "{ .reg .u64 %at; .reg .u16 %byte;\n"
                                "  ld.param.u64 %at, [argument];\n"
                                "  ld.u8 %byte, [%at];\n"
                                "  add.u16 %byte, %byte, 1;\n"
                                "  st.u8 [%at], %byte;\n"
                                "  ret; }";

/* The same, for the model. */
__attribute__((visibility("default"))) void increment_on_cpu(const unsigned grid[3], const unsigned block[3],
                                                             void **parameters);

void increment_on_cpu(const unsigned grid[3], const unsigned block[3], void **parameters)
{
    (void)grid, (void)block;
    ++**(char **)parameters[0];
}

/* `header` has the directives that give the version and the target. */
static CUresult load(const char *header, CUfunction *function)
{
    char text[1024];
    CUmodule module;
    snprintf(text, sizeof text, "%s\n.address_size 64\n%s\n", header, INCREMENT);
    return cu.ModuleLoadData(&module, text) ?: cu.ModuleGetFunction(function, module, "increment");
}

static CUresult launch(CUfunction function, CUstream stream, CUdeviceptr argument)
{
    return cu.LaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&argument}, NULL)
               ?: cu.StreamSynchronize(stream);
}

void probe_kernels(void)
{
    CUfunction increment = NULL, other;

    start_driver();
    CUstream busy = new_stream(), own = new_stream();
    report("PTX of a later version", load(".version 99.0\n.target sm_50", &other));
    TRY_BESIDE_WORK(busy, "loading old PTX", load(OLD_PTX, &increment));
    CUdeviceptr first = allocate(DEVICE, PAGE);
    TRY_BESIDE_WORK(busy, "a first launch", launch(increment, own, first));
    for (enum kind kind = DEVICE; kind < KINDS; kind++) {
        CUdeviceptr memory = allocate(kind, GRANULE), for_kernels = memory;
        if (!memory)
            continue;
        if (kind == REGISTERED)
            MUST(cu.MemHostGetDevicePointer(&for_kernels, (void *)memory, 0));
        fill(memory, 1, 1);
        rely(!launch(increment, own, for_kernels) && byte_at(memory) == 2, "a kernel reaches %s memory",
             kind_names[kind]);
    }
}
