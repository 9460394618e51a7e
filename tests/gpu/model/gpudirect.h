/* What the GPU's kernel driver offers an HCA's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Device memory that an HCA may access. */
struct gpu_pin {
    /* Set by the caller. It is told, from any thread, which of the bytes the process has freed since. */
    void (*lost)(struct gpu_pin *pin, uint64_t offset, uint64_t length);
    /* Where this process has the pinned pages, whatever becomes of their device addresses. */
    char *bytes;
    struct pinned_pages *pages;
};

struct gpudirect {
    bool (*is_gpu_memory)(uint64_t address);
    /* These two return 0 or an errno. */
    int (*pin_peer_memory)(struct gpu_pin *pin, uint64_t address, size_t length);
    int (*pin_dmabuf)(struct gpu_pin *pin, int descriptor, uint64_t offset, size_t length);
    void (*unpin)(struct gpu_pin *pin);
};

/* The adapter model defines it, and the GPU model calls it as it is loaded. */
__attribute__((visibility("default"), weak)) void adapter_model_attach_gpu(const struct gpudirect *driver);
