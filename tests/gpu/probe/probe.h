/* What the probe's sections share. Each section runs in a new process, with the driver loaded but not
 * initialized. What it prints holds no address, id or time, so that two runs can be compared as text. */
#pragma once

#include "../model/driver_api.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))
#define FOR(i, n) for (int i = 0; i < (n); i++) /* NOLINT(bugprone-macro-parentheses): i is declared */

enum { PAGE = 4 << 10, MiB = 1 << 20, GRANULE = 2 * MiB /* of VMM memory */, SECTION_SECONDS = 60 };

/* main.c. A function that the driver lacks returns NOT_SUPPORTED. */
extern struct driver {
#define F(name, suffix, since, needs, ...) \
    CUresult (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
    DRIVER_FUNCTIONS(F)
#undef F
} cu;
extern CUcontext primary;

/* Prints an observation, after the section's name. */
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);
/* Prints what was tried and its result, and returns whether that is success. */
bool report(const char *what, CUresult result);
/* Prints something that the library relies on. If it does not hold, the probe fails. */
__attribute__((format(printf, 2, 3))) void rely(bool holds, const char *format, ...);
const char *result_name(CUresult result);
const char *yes_no(bool condition);
/* For a call that is not itself in question. If it fails, the section says so and ends. */
#define MUST(call) must(#call, (call))
void must(const char *call, CUresult result);
/* Initializes the driver, and makes the primary context of device 0 current. */
void start_driver(void);
/* The exit status of a process that has come to its end. */
int exit_status(void);

/* memory.c */
enum kind { PAGEABLE, DEVICE, PINNED, REGISTERED, MANAGED, POOL, VMM, HOST_VMM, KINDS };
extern const char *const kind_names[KINDS];

/* VMM memory has an allocation for each GRANULE, and access for the device only. A kind that the driver lacks
 * gives 0. */
CUdeviceptr allocate(enum kind kind, size_t bytes);
CUresult map_granule(CUdeviceptr address, enum kind kind);
/* These two wait for the legacy stream. */
void fill(CUdeviceptr memory, char value, size_t bytes);
int byte_at(CUdeviceptr memory);

struct attributes {
    unsigned type, is_managed, allows_ipc;
    int device;
    CUcontext context;
    unsigned long long id;
    CUdeviceptr start;
    size_t size;
};

/* The library's query. */
CUresult query(CUdeviceptr pointer, struct attributes *attributes);
struct attributes attributes_of(CUdeviceptr pointer);
void describe(const char *what, CUdeviceptr pointer);

/* hold.c */
CUstream new_stream(void);
/* Keeps a stream busy until release_stream, or for so long. */
void hold_stream(CUstream stream, double seconds);
/* Ends that, waits for the device, and returns whether the time had run out: a call must have waited. */
bool release_stream(void);
/* Prints whether a call waits for work on a non-blocking stream that it has nothing to do with. */
#define TRY_BESIDE_WORK(stream, what, call) \
    (hold_stream(stream, 0.1), MUST(call), say("%s waits for other work: %s", what, yes_no(release_stream())))

/* The sections. */
void probe_device(void), probe_rdma(void);
void probe_start(void), probe_pointers(void), probe_reuse(void), probe_vmm(void), probe_host_access(void);
void probe_contexts(void), probe_copies(void), probe_rows(void), probe_waits(void);
void probe_kernels(void), probe_ipc(void);
