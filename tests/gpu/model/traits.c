/* The model's settings, its random numbers, and how it reports a misuse. */
#include "model.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

struct traits traits;
static unsigned short random_state[3];

void stop(const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "gpu model, rank %ld, seed %ld: %s: %s\n", traits.rank, traits.seed, current_call,
            text);
    abort();
}

static long number(const char *name, long otherwise, long most)
{
    const char *text = getenv(name);
    char *end;
    if (!text || !*text)
        return otherwise;
    long value = strtol(text, &end, 0);
    REQUIRE(!*end && value >= 0 && value <= most, "%s=%s is not a number from 0 to %ld", name, text, most);
    return value;
}

static enum breakage breakage(const char *name)
{
    static const char *const names[] = {"", "kernel", "ipc", "rdma"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name ? name : "", names[i]) == 0)
            return i;
    stop("GPU_MODEL_BREAK=%s is none of kernel, ipc and rdma", name);
}

/* FNV-1a */
static uint32_t hash(const char *text)
{
    uint32_t value = 2166136261U;
    while (text && *text)
        value = (value ^ (unsigned char)*text++) * 16777619U;
    return value;
}

void traits_read(void)
{
    traits.rank = number("PMIX_RANK", number("PMI_RANK", 0, INT32_MAX), INT32_MAX);
    traits.node = hash(getenv("PMIX_HOSTNAME"));
    traits.seed = number("GPU_MODEL_SEED", 1, LONG_MAX);
    traits.late = number("GPU_MODEL_LATE", 100, 100);
    traits.gpus = number("GPU_MODEL_DEVICES", 2, MAX_GPUS);
    traits.memory = number("GPU_MODEL_MEMORY", 16L << 30, LONG_MAX);
    traits.driver_version = number("GPU_MODEL_DRIVER_VERSION", 13000, 13000);
    traits.ptx_version = number("GPU_MODEL_PTX_VERSION", 90, 999);
    traits.compute_capability = number("GPU_MODEL_COMPUTE_CAPABILITY", 90, 999);
    traits.peer_access = number("GPU_MODEL_PEER_ACCESS", 1, 1);
    traits.ipc = number("GPU_MODEL_IPC", 1, 1);
    traits.dmabuf = number("GPU_MODEL_DMABUF", 1, 1);
    traits.peermem = number("GPU_MODEL_PEERMEM", 0, 1);
    traits.writes_ordering = number("GPU_MODEL_WRITES_ORDERING", 0, 200);
    traits.pageable_access = number("GPU_MODEL_PAGEABLE_ACCESS", 0, 1);
    traits.timeout_ms = number("GPU_MODEL_TIMEOUT_MS", 10000, LONG_MAX);
    traits.report = number("GPU_MODEL_REPORT", 0, 1);
    traits.broken = breakage(getenv("GPU_MODEL_BREAK"));
    traits.kernels = getenv("GPU_MODEL_KERNELS");
    traits.pci_ids = getenv("GPU_MODEL_PCI_IDS");
    faults_read(getenv("GPU_MODEL_FAIL"));
    random_state[0] = traits.rank;
    random_state[1] = traits.seed;
    random_state[2] = traits.seed >> 16;
}

bool chance(long percent)
{
    return erand48(random_state) * 100 < (double)percent;
}

double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void *allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        stop("the model is out of memory");
    return memory;
}
