/* Modules. Of the PTX the model reads only the version, the target, and each kernel's name and parameters. */
#include "model.h"

#include <dlfcn.h>
#include <stdio.h>

struct CUmod_st {
    struct handle handle;
    CUfunction functions;
};

/* The text without its comments. The caller frees it. */
static char *without_comments(const char *ptx)
{
    char *text = allocate(strlen(ptx) + 1), *end = text;
    while (*ptx) {
        const char *close = strncmp(ptx, "/*", 2) == 0 ? strstr(ptx, "*/") : NULL;
        if (close)
            ptx = close + 2;
        else if (strncmp(ptx, "//", 2) == 0)
            ptx += strcspn(ptx, "\n");
        else
            *end++ = *ptx++;
    }
    return text;
}

/* A declaration such as ".param .u64 .ptr .align 8 name" or ".param .align 8 .b8 name[24]". */
static bool add_parameter(CUfunction function, char *declaration)
{
    size_t bits = 0, length = 1;
    char *rest;
    for (char *word = strtok_r(declaration, " \t\r\n", &rest); word;
         word = strtok_r(NULL, " \t\r\n", &rest)) {
        if (!bits)
            sscanf(word, ".%*c%zu", &bits);
        if (strchr(word, '['))
            sscanf(strchr(word, '['), "[%zu]", &length);
    }
    if (bits < 8 || function->parameter_count == MAX_PARAMETERS)
        return false;
    function->parameters[function->parameter_count++] =
        (struct parameter){function->parameter_bytes, bits / 8 * length};
    function->parameter_bytes += roundup(bits / 8 * length, _Alignof(max_align_t));
    return true;
}

static bool add_function(CUmodule module, const char *entry)
{
    CUfunction function = handle_create(sizeof *function, "function", current_context());
    function->next = module->functions;
    module->functions = function;
    char *list = NULL, *rest;
    bool valid = sscanf(entry, ".entry %m[A-Za-z0-9_$] ( %m[^)]", &function->name, &list) >= 1;
    for (char *one = list ? strtok_r(list, ",", &rest) : NULL; one && valid; one = strtok_r(NULL, ",", &rest))
        valid = add_parameter(function, one);
    free(list);
    return valid;
}

static CUresult read_ptx(CUmodule module, const char *text, const char **complaint)
{
    int major, minor, target;
    *complaint = "the text does not start with .version and .target";
    if (sscanf(text, " .version %d.%d .target sm_%d", &major, &minor, &target) != 3)
        return CUDA_ERROR_INVALID_IMAGE;
    *complaint = "the PTX version is newer than the driver";
    if (major * 10 + minor > traits.ptx_version)
        return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    *complaint = "the target is newer than the GPU";
    if (target > traits.compute_capability)
        return CUDA_ERROR_INVALID_PTX;
    *complaint = "a kernel's declaration cannot be read";
    for (const char *entry = text; (entry = strstr(entry + 1, ".entry"));)
        if (!add_function(module, entry))
            return CUDA_ERROR_INVALID_PTX;
    *complaint = "";
    return CUDA_SUCCESS;
}

static void write_log(const char *complaint, unsigned length, const int *options, void **values)
{
    char *log = NULL;
    size_t room = 0;
    for (unsigned i = 0; i < length; i++)
        if (options[i] == CU_JIT_ERROR_LOG_BUFFER)
            log = values[i];
        else if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
            room = (unsigned)(uintptr_t)values[i];
    if (log)
        snprintf(log, room, "%s", complaint);
}

CUresult model_ModuleLoadDataEx(CUmodule *loaded, const void *image, unsigned length, int *options,
                                void **values)
{
    if (!loaded || !image)
        return CUDA_ERROR_INVALID_VALUE;
    CUmodule module = handle_create(sizeof *module, "module", current_context());
    const char *complaint;
    char *text = without_comments(image);
    CUresult result = read_ptx(module, text, &complaint);
    free(text);
    write_log(complaint, length, options, values);
    if (!result)
        *loaded = module;
    return result;
}

CUresult model_ModuleLoadData(CUmodule *module, const void *image)
{
    return model_ModuleLoadDataEx(module, image, 0, NULL, NULL);
}

CUresult model_ModuleUnload(CUmodule module)
{
    if (!handle_check(module, "module"))
        return CUDA_ERROR_INVALID_HANDLE;
    module->handle.destroyed = true;
    for (CUfunction function = module->functions; function; function = function->next)
        function->handle.destroyed = true;
    return CUDA_SUCCESS;
}

static void *cpu_build_of(const char *kernel)
{
    char symbol[256];
    snprintf(symbol, sizeof symbol, "%s_on_cpu", kernel);
    void *library = traits.kernels && *traits.kernels ? dlopen(traits.kernels, RTLD_NOW) : NULL;
    void *function = library ? dlsym(library, symbol) : NULL;
    function = function ? function : dlsym(RTLD_DEFAULT, symbol);
    REQUIRE(function, "neither the program nor the shared object that GPU_MODEL_KERNELS names exports %s",
            symbol);
    return function;
}

CUresult model_ModuleGetFunction(CUfunction *found, CUmodule module, const char *name)
{
    if (!handle_check(module, "module"))
        return CUDA_ERROR_INVALID_HANDLE;
    CUfunction function = module->functions;
    while (function && strcmp(function->name, name) != 0)
        function = function->next;
    if (!function)
        return CUDA_ERROR_NOT_FOUND;
    function->on_cpu = cpu_build_of(name);
    *found = function;
    return CUDA_SUCCESS;
}
