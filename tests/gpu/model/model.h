/* What the parts of the model share. One lock, which entry.c takes, covers all of it. */
#pragma once

#include "driver_api.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* cuMemAlloc is model_MemAlloc, called once entry.c has checked what the row of the table needs. */
#define F(name, suffix, since, needs, ...) CUresult model_##name(__VA_ARGS__);
DRIVER_FUNCTIONS(F)
#undef F

/* A GPU is one of the node's, numbered from 0. A device is an ordinal among those that the process sees. */
enum { MAX_GPUS = 8, ON_HOST = MAX_GPUS, LOCATIONS, GRANULARITY = 2 << 20, MAX_PITCH = INT32_MAX };

/* traits.c */
enum breakage { BREAK_NOTHING, BREAK_KERNEL, BREAK_IPC, BREAK_RDMA };

extern struct traits {
    long seed, late, gpus, memory, driver_version, ptx_version, compute_capability, peer_access, ipc, dmabuf,
        peermem, writes_ordering, pageable_access, timeout_ms, report, rank;
    uint32_t node;
    enum breakage broken;
    const char *kernels, *pci_ids;
} traits;

void traits_read(void);
bool chance(long percent);
double now(void);
void *allocate(size_t bytes);
/* For what the driver's documentation leaves undefined. Aborts. */
__attribute__((noreturn, format(printf, 1, 2))) void stop(const char *format, ...);
#define REQUIRE(condition, ...) ((condition) ? (void)0 : stop(__VA_ARGS__))

/* entry.c */
/* The function that this thread is in. */
extern _Thread_local const char *current_call;
void model_lock(void);
void model_unlock(void);

/* faults.c */
void faults_read(const char *list);
/* What the call of this number, from 1, is to fail with, or CUDA_SUCCESS. */
CUresult injected_fault(const char *function, uint64_t number);

/* counts.c */
#define COUNTS(X)           \
    X(calls)                \
    X(contexts)             \
    X(streams)              \
    X(events)               \
    X(device_bytes)         \
    X(pinned_bytes)         \
    X(ipc_mappings)         \
    X(stale_ipc_mappings)   \
    X(copies)               \
    X(bytes_to_device)      \
    X(bytes_to_host)        \
    X(bytes_on_device)      \
    X(bytes_on_host)        \
    X(pageable_bytes)       \
    X(ipc_bytes)            \
    X(launches)             \
    X(dmabuf_registrations) \
    X(peermem_registrations)

enum count {
#define X(name) COUNT_##name,
    COUNTS(X)
#undef X
#define F(name, ...) COUNT_cu##name,
        DRIVER_FUNCTIONS(F)
#undef F
            COUNT_KINDS
};

/* Returns the new value. */
uint64_t count(enum count kind, int64_t change);
bool is_function(const char *name);

/* device.c */
CUresult devices_find(void);
bool is_device(CUdevice device);
int gpu_of(CUdevice device);
/* -1 if the process does not see that GPU. */
CUdevice device_of(int gpu);
/* The GPU or ON_HOST, or -1 if there is no such location. */
int location_index(const CUmemLocation *location);
bool can_access(int gpu, int owner);

/* context.c */
struct CUctx_st {
    CUcontext next;
    uint64_t id; /* 0 while it is destroyed, or a primary context that is inactive */
    int gpu, retained;
    unsigned flags;
    bool primary;
    CUstream legacy_stream;
    struct peer_access {
        struct peer_access *next;
        uint64_t context_id;
    } * peers;
};

CUcontext current_context(void);
CUresult check_context(void);
bool has_peer_access(CUcontext context, CUcontext owner);

/* handles.c: streams, events, modules, functions, pools and VMM allocations begin with this. */
struct handle {
    struct handle *next;
    const char *kind;
    CUcontext context; /* or NULL */
    uint64_t context_id;
    bool destroyed;
};

void *handle_create(size_t bytes, const char *kind, CUcontext context);
bool handle_lives(const void *handle);
/* False for NULL. Any other handle that is not a live one of this kind is a misuse. */
bool handle_check(const void *handle, const char *kind);

/* stream.c */
struct work {
    struct work *next;
    uint64_t serial; /* rises through all the work of the process */
    const char *call;
    /* Returns false if the work cannot be done yet. */
    bool (*run)(struct work *work);
    CUstream stream;
};

struct CUstream_st {
    struct handle handle;
    CUstream next;
    bool blocking, per_thread, polled;
    pthread_t thread;
    uint64_t last_free; /* the serial of its last cuMemFreeAsync */
    struct work *head, *tail;
};

CUstream stream_create(CUcontext context, bool blocking);
/* Resolves the default streams in the current context. */
CUstream stream_named(CUstream name);
/* Takes over `work`, which starts a block from allocate(). Returns its serial. */
uint64_t stream_submit(CUstream stream, struct work *work, bool (*run)(struct work *));
/* These three concern the stream's work up to a serial. The first does what it can without waiting. */
bool stream_advance(CUstream stream, uint64_t serial);
void stream_finish(CUstream stream, uint64_t serial);
CUresult stream_poll(CUstream stream, uint64_t serial, bool *polled);
void context_finish(CUcontext context);

/* backing.c: physical memory, as a memfd that begins with a page which all its users share. */
struct backing_header {
    uint64_t magic, serial, bytes;
    uint32_t node;
    pid_t pid;
    int location;
    CUmemAllocationProp properties; /* of cuMemCreate */
    _Atomic bool freed;
    _Atomic int importers;
};

struct backing {
    struct backing *next;
    struct backing_header *header;
    char *bytes;
    int descriptor, users;
    bool imported;
};

/* NULL if the GPU's memory is used up. */
struct backing *backing_create(size_t bytes, int location);
/* Takes over the descriptor. NULL if it is not that of a backing on this node. */
struct backing *backing_import(int descriptor);
void backing_release(struct backing *backing);
/* Maps it without any access for the CPU. */
void backing_map(const struct backing *backing, uint64_t address, size_t bytes);
uint64_t bytes_in_use(int gpu);
int memfd_holding(const char *name, const void *contents, size_t bytes);

/* addresses.c: the part of the address space that the driver keeps for itself. */
struct range {
    struct range *next;
    uint64_t start, end;
    bool reservation; /* of cuMemAddressReserve */
};

/* NULL if there is no room. */
struct range *range_take(size_t bytes, size_t alignment, uint64_t hint);
void range_give_back(struct range *range);
struct range *range_at(uint64_t address);
bool is_driver_address(uint64_t address);
void *map_or_stop(void *address, size_t bytes, int protection, int flags, int descriptor, uint64_t offset);
void make_inaccessible(uint64_t start, size_t bytes);

/* buffers.c: whatever has a buffer id. */
enum kind { DEVICE, MANAGED, PINNED, REGISTERED, POOL, VMM, IPC };

struct buffer {
    enum kind kind;
    uint64_t id, start, end;
    struct range *range;     /* NULL if REGISTERED */
    struct backing *backing; /* if DEVICE, POOL, VMM or IPC; it is mapped from page_below(start) */
    CUcontext context;       /* NULL if POOL or VMM */
    int location;
    bool sync_memops, read_only;
    int access[LOCATIONS];                   /* VMM */
    CUmemGenericAllocationHandle allocation; /* VMM */
    CUmemoryPool pool;
    uint64_t exporter_start; /* IPC */
    int opened;              /* IPC */
};

extern struct buffer **buffers;
extern int buffer_count;

struct buffer *buffer_add(struct buffer buffer);
/* Maps a backing at a new address, `offset` bytes before the buffer's start. NULL if there is no room. */
struct buffer *buffer_map(struct buffer buffer, size_t offset, size_t bytes);
void buffer_remove(struct buffer *buffer);
struct buffer *buffer_at(uint64_t address);
struct buffer *buffer_starting_at(uint64_t address, enum kind kind);
struct buffer *first_buffer_in(uint64_t start, uint64_t end);
/* Whether `first` holds all up to `end`, alone or with the VMM mappings that adjoin it. */
bool buffers_cover(const struct buffer *first, uint64_t end);
/* Where the model itself reads and writes that address. */
char *buffer_bytes(const struct buffer *buffer, uint64_t address);
/* The CU_MEM_ACCESS_FLAGS of kernels in that context. */
int buffer_access(const struct buffer *buffer, CUcontext context);
bool buffer_is_stale(const struct buffer *buffer);
uint64_t last_buffer_id(void);

/* pointers.c */
bool is_rdma_capable(const struct buffer *buffer);

/* memory.c */
struct buffer *device_buffer_create(struct buffer buffer, size_t bytes);

/* ipc.c: what the 64 bytes of an IPC handle, or of an exported pool pointer, hold. */
struct exported_buffer {
    uint64_t magic, serial, start, end, pool;
    pid_t pid;
    int descriptor;
};

void buffer_export(const struct buffer *buffer, uint64_t pool, char handle[64]);
/* NULL if the exporter has freed it or ended, or is on another node. */
struct backing *backing_of_export(const struct exported_buffer *exported);

/* pools.c */
struct pool_identity {
    uint64_t magic, id;
    uint32_t node;
    int location, handle_types;
};

struct CUmemPoolHandle_st {
    struct handle handle;
    struct pool_identity identity;
    bool imported;
    int access[LOCATIONS];
};

/* vmm.c */
CUresult check_properties(int type, int handle_types, const CUmemLocation *location);
CUresult grant_access(int access[LOCATIONS], int owner, const CUmemAccessDesc *list, size_t length);

/* gpudirect.c */
void gpudirect_note_free(const struct buffer *buffer);

/* launch.c */
/* The PROT_ flags for some CU_MEM_ACCESS_FLAGS. */
int protection_for(int access);

/* module.c */
enum { MAX_PARAMETERS = 64 };

struct CUfunc_st {
    struct handle handle;
    CUfunction next;
    char *name;
    void (*on_cpu)(const unsigned grid[3], const unsigned block[3], void **parameters);
    int parameter_count;
    size_t parameter_bytes;
    struct parameter {
        size_t offset, bytes;
    } parameters[MAX_PARAMETERS];
};

static inline uint64_t page_below(uint64_t address)
{
    return address & -(uint64_t)getpagesize();
}

static inline uint64_t page_above(uint64_t address)
{
    return page_below(address + getpagesize() - 1);
}
