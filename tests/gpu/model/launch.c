/* Launches. When its stream reaches one, the kernel's CPU build runs, and for that time the device memory
 * that the context may access is readable and writable. Any other device memory still faults. */
#include "model.h"

#include <sys/mman.h>

enum { MAX_THREADS = 1024, MAX_BLOCK_Z = 64, MAX_GRID_YZ = 65535, MAX_SHARED_BYTES = 48 << 10 };
enum { NEAR_BYTES = 64 << 10 };

struct launch {
    struct work work;
    CUfunction function;
    unsigned grid[3], block[3];
    _Alignas(max_align_t) char parameters[];
};

int protection_for(int access)
{
    return access == CU_MEM_ACCESS_FLAGS_PROT_READWRITE ? PROT_READ | PROT_WRITE
           : access                                     ? PROT_READ
                                                        : PROT_NONE;
}

static void protect_buffers(CUcontext context, bool for_kernel)
{
    for (int i = 0; i < buffer_count; i++) {
        const struct buffer *buffer = buffers[i];
        int access = buffer_access(buffer, context);
        if (!buffer->backing || !access || (for_kernel && buffer_is_stale(buffer)))
            continue;
        mprotect((void *)page_below(buffer->start), page_above(buffer->end) - page_below(buffer->start),
                 protection_for(for_kernel ? access : buffer->access[ON_HOST]));
    }
}

/* The CPU build could use pageable memory unnoticed, so a word of a parameter that points there is refused.
 * One that is near registered memory passes: it may be the origin of displacements into that. */
static void check_pointers(CUfunction function, int index, const uint64_t *words)
{
    for (size_t i = 0; i < function->parameters[index].bytes / sizeof *words; i++) {
        uint64_t address = words[i];
        unsigned char resident;
        bool pageable = address > UINT32_MAX && !is_driver_address(address) &&
                        !first_buffer_in(address - NEAR_BYTES, address + NEAR_BYTES) &&
                        mincore((void *)page_below(address), 1, &resident) == 0;
        REQUIRE(!pageable, "byte %zu of parameter %d of %s points to pageable host memory, at %#lx",
                i * sizeof *words, index, function->name, address);
    }
}

static bool run_kernel(struct work *work)
{
    struct launch *launch = (struct launch *)work;
    CUfunction function = launch->function;
    void *parameters[MAX_PARAMETERS];
    REQUIRE(handle_lives(function), "the module of %s was unloaded before the kernel had completed",
            function->name);
    for (int i = 0; i < function->parameter_count; i++) {
        parameters[i] = launch->parameters + function->parameters[i].offset;
        if (!traits.pageable_access)
            check_pointers(function, i, parameters[i]);
    }
    if (traits.broken == BREAK_KERNEL)
        return true;
    protect_buffers(function->handle.context, true);
    function->on_cpu(launch->grid, launch->block, parameters);
    protect_buffers(function->handle.context, false);
    return true;
}

static bool has_valid_shape(const unsigned grid[3], const unsigned block[3])
{
    double threads = (double)block[0] * block[1] * block[2];
    return grid[0] && grid[1] && grid[2] && grid[0] <= INT32_MAX && MAX(grid[1], grid[2]) <= MAX_GRID_YZ &&
           threads >= 1 && threads <= MAX_THREADS && block[2] <= MAX_BLOCK_Z;
}

CUresult model_LaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                            unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                            CUstream name, void **parameters, void **extra)
{
    CUstream stream = stream_named(name);
    struct launch wanted = {
        .function = function, .grid = {grid_x, grid_y, grid_z}, .block = {block_x, block_y, block_z}};
    if (!handle_check(function, "function") || function->handle.context != current_context() ||
        stream->handle.context != current_context())
        return CUDA_ERROR_INVALID_HANDLE;
    if (extra)
        return CUDA_ERROR_NOT_SUPPORTED;
    if (!has_valid_shape(wanted.grid, wanted.block) || shared_bytes > MAX_SHARED_BYTES ||
        (function->parameter_count && !parameters))
        return CUDA_ERROR_INVALID_VALUE;
    struct launch *launch = allocate(sizeof *launch + function->parameter_bytes);
    *launch = wanted;
    for (int i = 0; i < function->parameter_count; i++)
        memcpy(launch->parameters + function->parameters[i].offset, parameters[i],
               function->parameters[i].bytes);
    count(COUNT_launches, 1);
    stream_submit(stream, &launch->work, run_kernel);
    return CUDA_SUCCESS;
}
